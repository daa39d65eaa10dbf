"""Indices of each kind of outcome, and the cache of tiles that decisions read them from."""
