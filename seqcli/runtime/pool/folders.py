"""Each worker's scratch folder. The parent makes it, since each change that a worker makes waits for the supervisor."""

import os
import shutil
import tempfile

from seqcli.runtime.tasks import SUBFOLDERS


def make_folder(scratch: str) -> str:
    folder = tempfile.mkdtemp(dir=scratch)
    for name in SUBFOLDERS:
        os.mkdir(os.path.join(folder, name))
    return folder


def remove_folder(folder: str) -> None:
    try:
        # Most workers leave nothing, and this takes a tenth of the system calls.
        for name in SUBFOLDERS:
            os.rmdir(os.path.join(folder, name))
        os.rmdir(folder)
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)
