"""A pseudo-terminal to give a program, and what appeared on it."""

import os
import select
import subprocess

from rig import BINARY
from wire import PATIENCE


class Screen:
    """Runs `cmdbridge ARGS...` with standard output and error on a terminal."""

    def __init__(self, site, *args, env=None):
        self.fd, theirs = os.openpty()
        self.process = site.spawn([BINARY, *args], env, stdout=theirs, stderr=theirs)
        os.close(theirs)
        self.shown = b""

    def _read(self):
        assert select.select([self.fd], [], [], PATIENCE)[0], f"nothing came after {self.shown!r}"
        try:
            self.shown += os.read(self.fd, 65536)
        except OSError:  # the program has closed its side
            return False
        return True

    def expect(self, text):
        while text not in self.shown:
            assert self._read(), f"{text!r} is not in {self.shown!r}"

    def finish(self):
        """The exit status, once all is read."""
        while self._read():
            pass
        os.close(self.fd)
        return self.process.wait(PATIENCE)


def run_in_little_memory(site, *args, env=None):
    """Runs `cmdbridge ARGS...` with 16 MiB for data, and returns the size of its output."""
    argv = ["prlimit", f"--data={16 << 20}", BINARY, *args]
    process = site.spawn(argv, env, stdout=subprocess.PIPE)
    with process.stdout as output:
        size = sum(map(len, iter(lambda: output.read(1 << 20), b"")))
    assert process.wait(PATIENCE) == 0
    return size
