"""A real server for tests and benchmarks, on a free port and a folder of the caller's."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from sparsephase.app.jobs.client import Client

COMMAND = [sys.executable, "-m", "sparsephase.app"]


def eventually(condition, seconds=120.0):
    """The first true value of ``condition()``."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return value


def environment(**more):
    """This process's, without the user's own settings."""
    return {k: v for k, v in os.environ.items() if not k.startswith("SPARSEPHASE_")} | more


def on_small_disk(folder, then=":"):
    """A command whose data folder is a file system of 40 MB, which only it can see."""
    (folder / "data").mkdir(exist_ok=True)
    script = f'mount -t tmpfs -o size=40m small "$0" && cd "$0" && ({then}; :) && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if sys.platform != "linux" or subprocess.run([*wrapper, "mount -t tmpfs x /mnt"]).returncode:
        pytest.skip("needs Linux's user namespaces")
    return [*wrapper, script, str(folder / "data"), *COMMAND]


class Server:
    """``link`` is what it printed, token and all; ``url`` ends in a slash."""

    def __init__(self, folder, *options, env=None, command=COMMAND):
        self.data_dir = Path(folder) / "data"
        self._log = Path(folder) / "server.log"
        self._log.parent.mkdir(parents=True, exist_ok=True)
        fixed = ["serve", "--port", "0", "--no-browser", "--data-dir", str(self.data_dir)]
        with self._log.open("w") as log:
            self.process = psutil.Popen(
                [*command, *fixed, *options],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment(**env or {}),
                process_group=0,
            )
        self.link = eventually(self._printed_link)[1]
        self.url = self.link.partition("?")[0]

    def log(self):
        return self._log.read_text()

    def client(self):
        return Client(self.data_dir)

    def wait_until_compiled(self, stages=3):
        client = self.client()
        eventually(lambda: all(client.compiled()[:stages]), 550)

    def family(self):
        return [self.process, *self.process.children(recursive=True)]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        with suppress(psutil.NoSuchProcess):
            self.process.terminate()
        self.process.wait(60)
        print(self.log())  # pytest shows it when a test fails

    def _printed_link(self):
        assert self.process.poll() is None, self.log()
        return re.search(r"is at (\S+)\n", self.log())


@contextmanager
def serving(folder, *options, compiled=True, env=None):
    """Yields the URL of a server that keeps its results in ``folder / "data"``."""
    with Server(folder, *options, env=env) as server:
        if compiled:
            server.wait_until_compiled(stages=2)
        yield server.url
