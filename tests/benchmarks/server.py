"""Two workers against one, and the time from ``serve`` to the first page."""

import http.client
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.harness import Row
from serving import Server, eventually

from sparsephase.app.store.records import OPERATOR
from sparsephase.app.tasks.recovery import Recovery
from sparsephase.app.tasks.regression import Regression
from sparsephase.theory.jit_cache import kernel_folder

STARTS = 7
JOBS = {
    "recovery": Recovery(penalty="l1", rho=0.1, alpha=(0.3, 0.32, 0.34, 0.36), n=500, trials=400),
    "regression": Regression(
        penalty="scad", a=5, lam=(1, 0.7, 0.5), alpha=0.5, rho=0.2, noise=0.1, n=500, trials=2500
    ),
}


def run(data):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        one, two = (job_times(folder / str(workers), workers) for workers in (1, 2))
        for work in JOBS:
            yield Row(f"Two workers, {work}", two[work], "one worker", one[work], 1.8)
        yield first_page(folder / "start")


def altered(job, **settings):
    return type(job)(**job.settings() | settings)


def job_times(folder, workers):
    """Seconds from submit to done, on a server whose workers are warm."""
    with Server(folder, "--workers", str(workers)) as server:
        server.wait_until_compiled()
        client = server.client()

        def timed(job):
            began = time.perf_counter()
            client.submit(job, OPERATOR)
            while (status := client.status(job.key)).active:
                time.sleep(0.05)
            assert status.state == "done", status.error
            return time.perf_counter() - began

        settle(server)
        for job in JOBS.values():
            timed(altered(job, seed=1, trials=20))
        return {work: timed(job) for work, job in JOBS.items()}


def settle(server):
    """Wait until every process has loaded its kernels."""

    def idle():
        before = processor_seconds(server)
        time.sleep(1.5)
        return processor_seconds(server) - before < 0.03

    eventually(idle)


def processor_seconds(server):
    return sum(sum(process.cpu_times()[:2]) for process in server.family())


def first_page(folder):
    kernels = compiled_files()
    imports, starts = [], []
    for _ in range(STARTS):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import dash, numba, scipy"], check=True)
        imports.append(time.perf_counter() - began)
        began = time.perf_counter()
        with Server(folder) as server:
            connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
            for path in ("/", "/_dash-layout"):
                connection.request("GET", path)
                response = connection.getresponse()
                assert response.status == 200 and response.read()
            starts.append(time.perf_counter() - began)
            settle(server)
    note = "nothing compiled again" if compiled_files() == kernels else "KERNELS COMPILED AGAIN"
    ours, theirs = map(statistics.median, (starts, imports))
    return Row("Start to first page", ours, "three imports", theirs, 0.5, note)


def compiled_files():
    return {(path, path.stat().st_mtime_ns) for path in kernel_folder().rglob("*.nb?")}
