"""Makes store.tar.xz: a format-1 data folder, and what the release that wrote it reads there.

It runs only in a checkout of commit 142126a, as ``PYTHONPATH=tests python make.py``.
"""

import json
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import requests
from click.testing import CliRunner
from serving import Server, eventually

from sparsephase.app import api
from sparsephase.app.cli import main
from sparsephase.app.requests import decode
from sparsephase.app.tasks.fits import LiteralCv, Paths
from sparsephase.app.tasks.joined import Comparison, Transition
from sparsephase.app.tasks.recovery import Recovery

COOKIES = {"sparsephase-visitor": "the-uploader"}
COMMANDS = [
    "simulate recovery --penalty horseshoe --tau 0.5 --rho 0.1 --alpha 0.2,0.6 --n 40 --trials 3",
    "simulate fpr --penalty l1 --rho 0.1 --alpha 0.6 --n 40 --trials 2",
    "simulate plane --penalty l1 --n 20 --trials 1",
    "simulate noisy-plane --penalty scad --n 20 --trials 1",
    "simulate regression --penalty scad --a 5 --lam 1,0.5 --n 40 --trials 3",
    "simulate regression --penalty mcp --lam 1 --solver amp --signal laplace --n 40 --trials 2",
    "simulate minima --penalty scad --lam 1,0.3 --n 40 --trials 2",
    "simulate best --penalty l1,scad --noise 0.1 --n 40 --trials 2",
]


def command(data, line):
    run = CliRunner().invoke(main, [*line.split(), "--json", "--data-dir", str(data)])
    assert run.exit_code == 0, run.output
    return json.loads(run.stdout)


def table():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((24, 3))
    y = 2 * X[:, 0] + 0.1 * rng.standard_normal(24)
    lines = (",".join(f"{x:.4f}" for x in row) for row in np.c_[y, X])
    return "\n".join(["y,größe,v,w", *lines])


def larger(job):
    """Another job of its kind, too long to finish before it is stopped."""
    if isinstance(job, Paths):
        return replace(job, upload="", shape=(50, 100), a_values=tuple(range(3, 50)))
    if isinstance(job, LiteralCv):
        return replace(job, upload="", shape=(50, 100), folds=None, random_starts=True)
    return replace(job, seed=1, n=(300,) if isinstance(job.n, tuple) else 300, trials=200)


def fill(server):
    """Jobs of every kind, done and cancelled; one that failed, and two that the stop interrupts."""
    client, data, expected = server.client(), server.data_dir, {"commands": {}}
    for line in COMMANDS:
        rows = command(data, line)
        expected["commands"][line] = {"key": client.jobs()[0].key, "rows": rows}
    posted = requests.post(server.url + "upload?name=maße.csv", table().encode(), cookies=COOKIES)
    upload = posted.json()["added"]
    visitor, own = client.uploads.owner(upload), {"upload": upload, "shape": (24, 3)}
    for job, link in [
        (Transition(alpha=(0.3, 0.5), n=(30,), trials=2, fpr_trials=1), "transition?rho=0.1"),
        (Comparison(n=40, trials=2), "penalties?n=40"),
        (Paths(**own, penalty="scad", a_values=(3.7, 10)), "data"),
        (LiteralCv(**own, penalty="scad", lams=(1, 0.1), folds=4), "data"),
        (Paths(**own, target="absent"), "data"),
    ]:
        client.submit(job, visitor, link)
        eventually(lambda job=job: not client.status(job.key).active)
    done = [decode(status.request.encode()) for status in client.jobs() if status.state == "done"]
    for job in map(larger, {type(job): job for job in done}.values()):
        client.submit(job, visitor)
        eventually(lambda job=job: client.status(job.key).done)
        client.cancel(job.key, visitor)
    first, second = (Recovery(penalty="l1", alpha=0.4, n=n, trials=60) for n in (500, 510))
    client.submit(first, visitor)
    eventually(lambda: client.status(first.key).done)
    client.submit(second, visitor)
    server.process.terminate()
    return expected | {"cookies": COOKIES, "upload": {"id": upload, "name": "maße.csv"}}


def record(data):
    jobs = command(data, "store list")
    for job, status in zip(jobs, api.stored_jobs(data), strict=True):
        job["submitted"] = status.submitted  # The list gives local time.
        job["rows"] = api.stored_rows(job["key"], data)
        job["trials"] = command(data, f"store show {job['key']} --trials")
    return {"jobs": jobs, "uploads": command(data, "store uploads"), "table": table()}


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with Server(folder, "--workers", "1") as server:
            server.wait_until_compiled()
            expected = fill(server)
        recorded = Path(folder, "expected.json")
        recorded.write_text(json.dumps(expected | record(server.data_dir)))
        with tarfile.open(Path(__file__).with_name("store.tar.xz"), "w:xz", preset=9) as archive:
            archive.add(server.data_dir, "data", filter=anonymous)
            archive.add(recorded, recorded.name, filter=anonymous)
