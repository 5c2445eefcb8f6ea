"""Run the command and scripts in real processes."""

import os
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def python(*arguments, env=None, check=True, **settings):
    path = os.pathsep.join(filter(None, [str(ROOT), str(ROOT / "src"), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1"} | (env or {})
    command = [sys.executable, *map(str, arguments)]
    # A session of its own, since the launcher signals whole process groups.
    settings |= {"start_new_session": True, "stdin": subprocess.DEVNULL, "timeout": 600}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, **settings)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def two_processes(*arguments, **settings):
    """`--multi_gpu` is how accelerate is told to start several processes, on a CPU too."""
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2, "--num_machines", 1]
    address = ["--main_process_ip", "127.0.0.1", "--main_process_port", free_port()]
    return python(*launch, *address, *arguments, env={"GLOO_SOCKET_IFNAME": "lo"}, **settings)
