"""Repeat fuzz tests with new random seeds until the CPU time is used or one fails. Other arguments go to pytest."""

import argparse
import os
import random
import re
import subprocess
import sys
import time


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=float)
    options, tests = parser.parse_known_args()
    pytest = [sys.executable, "-m", "pytest", "-q", "--hypothesis-profile=long", "--hypothesis-show-statistics", *tests]
    start, examples, cpu = time.monotonic(), 0, 0
    while cpu < options.minutes:
        seed = f"--hypothesis-seed={random.getrandbits(64)}"
        done = subprocess.run([*pytest, seed], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{done.stdout}{done.stderr}\nFailed with {seed}")
        examples += sum(map(int, re.findall(r"(\d+) passing", done.stdout)))
        wall, cpu = (time.monotonic() - start) / 60, (os.times().children_user + os.times().children_system) / 60
        print(f"{examples:,} examples passed in {wall:.1f} minutes ({cpu:.1f} of CPU time)", flush=True)


if __name__ == "__main__":
    main()
