"""Small file systems, mounted where only a test's server sees them."""

import os
import subprocess
import sys

AS_USER = os.geteuid() != 0
UNSHARE = ["unshare", "--mount", *["--map-root-user"] * AS_USER]


def can_mount(folder):
    return subprocess.run([*UNSHARE, "mount", "-t", "tmpfs", "none", folder]).returncode == 0


class Mounts:
    """A mount namespace that outlives the servers in it, which are started with `python_in`."""

    def __init__(self):
        self._holder = subprocess.Popen(
            [*UNSHARE, "sh", "-c", "echo && exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline()
        self._enter = ["nsenter", f"--target={self._holder.pid}", "--mount"]
        self._enter += ["--user", "--preserve-credentials"] * AS_USER
        self._mounted = set()

    def python_in(self, folder):
        """Entering the namespace changes the working folder to /."""
        return (*self._enter, "env", f"--chdir={folder}", sys.executable)

    def succeeds(self, *command):
        return subprocess.run([*self._enter, *map(str, command)]).returncode == 0

    def run(self, *command):
        assert self.succeeds(*command), command

    def add(self, folder, size_mib):
        folder.mkdir(parents=True, exist_ok=True)
        self.run("mount", "-t", "tmpfs", "-o", f"size={size_mib}m", "none", folder)
        self._mounted.add(folder)

    def fill(self, folder, leaving_mib=0):
        """Returns the file that fills it."""
        assert folder in self._mounted, "only a disk of the test's own may be filled"
        disk = os.statvfs(f"/proc/{self._holder.pid}/root{folder}")
        filler = folder / "filler"
        self.run("fallocate", "-l", disk.f_bavail * disk.f_frsize - leaving_mib * 2**20, filler)
        return filler

    def close(self):
        self._holder.communicate()
