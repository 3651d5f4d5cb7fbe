"""A Slurm cluster of this one machine, on loopback, with all of its files in one folder."""

import contextlib
import getpass
import os
import socket
import subprocess
import tempfile
from pathlib import Path

from support.waiting import wait_for

CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
TmpFS={folder}
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def slurm_cluster():
    """Gives the variables with which srun finds it."""
    with contextlib.ExitStack() as stack:
        # Not under pytest's folder, whose paths are too long for sockets.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        host = socket.gethostname().partition(".")[0]
        ports = (free_port(), free_port())
        config = CONFIG.format(host=host, ports=ports, user=getpass.getuser(), folder=folder)
        (folder / "spool").mkdir()
        (folder / "slurm.conf").write_text(config)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        variables = {"SLURM_CONF": str(folder / "slurm.conf")}
        env = {**os.environ, **variables, "PATH": f"{os.environ['PATH']}:/usr/sbin"}

        def start(*argv):
            daemon = stack.enter_context(subprocess.Popen(argv, env=env, cwd=folder))
            stack.callback(daemon.terminate)

        def is_idle():
            said = subprocess.run(["sinfo", "-ho%t"], env=env, capture_output=True, text=True)
            return said.stdout.strip() == "idle"

        files = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(is_idle, what="Slurm's node")
        yield variables
