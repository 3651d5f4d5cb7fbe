"""Disks, databases and files that fail while a kernel is under the real nsys."""

import contextlib
import sqlite3
from pathlib import Path

from support.exports import Export
from support.faults import Subject, counts_in, kill_daemon, suspended
from support.jupyter import Server
from support.mounts import Mounts, can_mount
from support.waiting import wait_for

DISK_FAULTS = ("full_folder", "read_only_folder", "little_tmp")
STORAGE_FAULTS = (
    *DISK_FAULTS,
    *("missing_folder", "locked_database", "newer_database", "damaged_database", "changed_report"),
)
TMP_MIB = 400


@contextlib.contextmanager
def storage_subject(folder):
    """On a server of its own. Its `mounts` is None if this machine allows no mount namespace."""
    with contextlib.ExitStack() as stack:
        mounts, options = None, {}
        if can_mount(folder):
            mounts = stack.enter_context(contextlib.closing(Mounts()))
            mounts.add(folder / "tmp", TMP_MIB)
            mounts.add(folder / "root" / "small", 32)
            options = {
                "python": mounts.python_in(folder / "root"),
                "env": {"TMPDIR": str(folder / "tmp")},
            }
        # Jupyter looks for a dead kernel every three seconds unless told otherwise.
        server = Server(folder, "--KernelRestarter.time_to_dead=0.3", **options)
        stack.callback(server.close)
        yield StorageSubject(server.start(), mounts)


class StorageSubject(Subject):
    """Each method in STORAGE_FAULTS is a context in which the fault holds. It gives the status and
    reason with which a new capture is refused, or None."""

    def __init__(self, server, mounts):
        super().__init__(server)
        self.mounts = mounts
        self.tmp = Path(server.env["TMPDIR"])
        self.database = server.data / "cellsight" / "cellsight.db"

    def can_suffer(self, fault):
        return self.mounts is not None or fault not in DISK_FAULTS

    @contextlib.contextmanager
    def missing_folder(self):
        with contextlib.suppress(OSError):  # Never made, or the report was quicker.
            self.folder.rmdir()
        yield None

    @contextlib.contextmanager
    def filled(self, folder, leaving_mib=0):
        filler = self.mounts.fill(folder, leaving_mib)
        try:
            yield
        finally:
            self.mounts.run("rm", filler)

    @contextlib.contextmanager
    def full_folder(self):
        with self.filled(self.folder):
            yield 507, "disk_full"

    @contextlib.contextmanager
    def read_only_folder(self):
        wait_for(lambda: self.mounts.succeeds("mount", "-o", "remount,ro", self.folder))
        try:
            yield 422, "output_folder_unusable"
        finally:
            self.mounts.run("mount", "-o", "remount,rw", self.folder)

    @contextlib.contextmanager
    def little_tmp(self):
        with self.filled(self.tmp, leaving_mib=100):
            yield 507, "tmp_full"

    @contextlib.contextmanager
    def _exclusive(self):
        with contextlib.closing(sqlite3.connect(self.database, 60, isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            yield

    @contextlib.contextmanager
    def locked_database(self):
        with self._exclusive():
            yield 503, "database_locked"

    @contextlib.contextmanager
    def _database_becoming(self, change, warning):
        # Closing any descriptor of the file would drop our lock on it.
        with self.database.open("r+b", buffering=0) as file, self._exclusive():
            sound = file.read()
            file.seek(0)
            file.write(change(sound))
        try:
            yield None
            assert warning in self.server.get("status")["warnings"][0]
            assert self.database.read_bytes() == change(sound)
        finally:
            self.database.write_bytes(sound)
            kill_daemon(self.server)

    def newer_database(self):
        # The header has a count of changes at byte 24, and user_version at byte 60.
        def migrate(file):
            return file[:24] + b"\x7f" + file[25:60] + (999).to_bytes(4, "big") + file[64:]

        return self._database_becoming(migrate, "newer Cellsight")

    def damaged_database(self):
        return self._database_becoming(lambda file: b"?" * len(file), "is damaged")

    @contextlib.contextmanager
    def changed_report(self):
        """An open report is replaced, then has its index damaged, then is deleted."""
        server, file = self.server, self.server.root / "changing.sqlite"

        def write(count):
            with Export(file) as export:
                for n in range(count):
                    export.range("changing", 100 * n, 100 * n + 50)

        write(2)
        report_id = server.add_report(file)["id"]
        write(3)
        assert counts_in(server, report_id) == {"changing": 3}
        damaged = 0
        for index in (server.folder / "cache" / "cellsight" / "indexes").iterdir():
            with contextlib.suppress(OSError):  # Other imports come and go.
                if b"changing" in (whole := index.read_bytes()):
                    damaged += index.write_bytes(whole[: len(whole) // 2])
        assert damaged
        assert counts_in(server, report_id) == {"changing": 3}
        file.unlink()
        assert server.get(f"reports/{report_id}/summary", expect=404)["reason"] == "file_not_found"
        yield None
        write(4)
        assert counts_in(server, report_id) == {"changing": 4}

    def suffer(self, fault, state):
        if fault not in STORAGE_FAULTS:
            super().suffer(fault, state)
            return
        name = "small" if fault in ("full_folder", "read_only_folder") else f"out{self.captures}"
        self.folder = self.server.root / name
        self.server.patch("settings", {"outputDirectory": name})
        report_id, expected = (None, None) if state == "ready" else self.capture(state)
        with contextlib.ExitStack() as harm:
            with suspended(self.part_of_nsys("--start-agent")):  # Lest it finish first.
                refusal = harm.enter_context(getattr(self, fault)())
            if report_id is not None:
                self._finish(fault, state, report_id)
            if refusal is None:
                self.check_capture()
            else:
                assert self.kernel.post("start", expect=refusal[0])["reason"] == refusal[1]
            self.assert_variables_kept()
        self.server.patch("settings", {"outputDirectory": None})
        if report_id is not None:
            wait_for(lambda: self.server.get(f"reports/{report_id}")["state"] != "working")
            assert counts_in(self.server, report_id) == expected
        self.check_settled()

    def _finish(self, fault, state, report_id):
        body = {"report_id": report_id}
        if fault == "locked_database":
            assert self.kernel.post("stop", body, expect=503)["reason"] == "database_locked"
            return
        if fault == "little_tmp":
            wait_for(lambda: self.kernel.get()["state"] != "collecting")
        self.kernel.post("stop", body, wait=False, expect=202)
        reply = self.kernel.post("stop", body)
        if state == "collecting":
            elsewhere = fault in ("full_folder", "read_only_folder")
            folder = Path(reply["report"]["file"]).parent
            assert folder == (self.server.root if elsewhere else self.folder)
            assert ("could not be written" in reply["tool_output"]) == elsewhere
            assert ("stopped early" in reply["tool_output"]) == (fault == "little_tmp")
