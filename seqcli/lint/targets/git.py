"""Ask git which files belong to a project."""

import os
import subprocess
from pathlib import Path

# A hook inherits these, and they would make git take the folder that we ask about for the top of the work tree.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")


def is_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def list_files(folder: Path) -> dict[Path, bool] | None:
    """Return what git does not ignore under a folder, and whether each is tracked. None if git gives no answer.

    A submodule or another repository inside is one entry.
    """
    # The monitor is a program that the repository's own settings name, and `--static` promises to run none.
    command = ["git", "-c", "core.fsmonitor=", "-C", str(folder), "ls-files", "-z", "-t"]
    command += ["--cached", "--others", "--exclude-standard"]
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATIONS}
    try:
        done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return {folder / entry[2:]: entry[0] != "?" for entry in os.fsdecode(done.stdout).split("\0") if entry}
