#!/usr/bin/env python
"""The same as the `nextarm` command."""

from nextarm.cli import main

if __name__ == "__main__":
    main()
