"""New virtual environments, for what cannot be tested in this one."""

import os
import subprocess
import venv

from tests.support.processes import ROOT


def run(*command, **settings):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def environment(folder, *requirements):
    """Its `bin` folder."""
    venv.create(folder, with_pip=True)
    run(folder / "bin" / "pip", "install", "--no-compile", "-c", ROOT / "constraints-dev.txt", *requirements)
    return folder / "bin"
