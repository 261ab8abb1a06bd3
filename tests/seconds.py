"""Changes that fall within one second, and a disk that cannot tell them apart by their times."""

import contextlib
import os
import subprocess
import time

import pytest


def begin_a_second():
    """So that what follows is likely to share a time in whole seconds. File times lag by a tick."""
    time.sleep(1.02 - time.time() % 1)


@contextlib.contextmanager
def whole_second_disk(folder, *others):
    """Mounts ext4 with small inodes, here and in the mount namespaces of the processes `others`."""
    if os.geteuid() != 0:
        pytest.skip("only root can mount a disk")
    image = folder.with_suffix(".image")
    folder.mkdir()
    subprocess.run(["mkfs.ext4", "-q", "-I", "128", image, "16M"], check=True, capture_output=True)
    with contextlib.ExitStack() as cleanup:
        for process in map(str, [os.getpid(), *others]):
            if subprocess.run(["mount", "-N", process, "-o", "loop", image, folder]).returncode != 0:
                pytest.skip("needs a loop device")
            cleanup.callback(subprocess.check_call, ["umount", "-N", process, "--lazy", folder])
        yield folder
