"""The real server and workers, with the toy tasks and dashboard of ``app/toy``."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import requests
from serving import COMMAND, Server, environment, eventually

from sparsephase.app import tasks

TOY = Path(__file__).parent / "app" / "toy"
ENV = {"PYTHONPATH": str(TOY)}

tasks.__path__.append(str(TOY / "tasks"))
from sparsephase.app.tasks.toys import Roll, Rolls, Square  # noqa: E402

tasks.__path__.pop()

__all__ = ["Roll", "Rolls", "Square"]


class ToyServer(Server):
    def __init__(self, folder, *options, env=None, command=COMMAND):
        workers = () if "--workers" in options else ("--workers", "1")
        super().__init__(folder, *workers, *options, env=ENV | (env or {}), command=command)


class Browser(requests.Session):
    """Calls the toy dashboard, and keeps its cookies."""

    def __init__(self, server):
        super().__init__()
        self.trust_env, self.url = False, server.url
        self.headers["Connection"] = "close"  # or the server's stop would wait for it
        self.get(server.link).raise_for_status()

    def ask(self, action, **arguments):
        return self.post(self.url + action, json=arguments).json()

    def __call__(self, action, **arguments):
        return self.ask(action, **arguments)["result"]


class Diary:
    """What the toys have computed, and in which processes."""

    def __init__(self, folder):
        self._file, self._gate = folder / "diary", folder / "gate"
        self._file.touch()
        self.watched = {"diary": str(self._file)}
        self.held = self.watched | {"gate": str(self._gate)}

    def release(self):
        self._gate.touch()

    def entries(self):
        return [line.split()[0] for line in self._file.read_text().splitlines()]

    def process_at(self, entry):
        """The process that last began this entry, once one has."""
        eventually(lambda: entry in self.entries())
        pids = dict(line.split() for line in self._file.read_text().splitlines())
        return psutil.Process(int(pids[entry]))


def undisturbed(job):
    """The job's table, computed here with no store, workers or chunks."""

    def read(batch):
        roll = batch.experiment
        plain = Roll(seed=roll.seed, n=roll.n, point=roll.point)
        draws = [plain.run(trial)["draws"] for trial in range(batch.trials)]
        return {"trial": np.arange(batch.trials), "draws": np.array(draws)}

    return job.rows(read)


def ended(client, job):
    eventually(lambda: not client.status(job.key).active)
    return client.status(job.key)


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def start_command(data_dir, job, workers=None, scheduler=None, **env):
    """Run a job as ``simulate`` does, from a script with no ``__main__`` guard."""
    script = Path(data_dir).parent / f"{job.key}.py"
    script.write_text(
        "import json, signal, click\n"
        # As in a terminal. Tests run in a shell's background would pass on an ignored Ctrl-C.
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from sparsephase.app.cli.running import run_job\n"
        "from sparsephase.app.tasks.toys import Rolls\n"
        f"job = {job!r}\n"
        f"run = lambda: run_job(job, {str(data_dir)!r}, {workers!r}, {scheduler!r})\n"
        "click.command('simulate')(lambda: print(json.dumps(job.rows(run()))))()\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, script]
    return psutil.Popen(command, env=environment(**ENV, **env), process_group=0, **pipes)
