"""Every timing, one after another: `python -m benchmarks`. docs/performance.md has the results."""

import subprocess
import sys

TIMED = [
    *("index", "normal", "staged", "decisions", "simulation", "clinical", "combinations"),
    *("serving", "features", "pages", "files", "verification", "endurance"),
]

if __name__ == "__main__":
    failed = []
    for name in TIMED:
        print(f"\n# benchmarks.{name}\n", flush=True)
        sizes = ["100000", "1000000"] if name == "files" else []
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *sizes]).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")
