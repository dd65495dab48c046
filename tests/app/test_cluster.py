"""A real Dask scheduler and two workers on loopback, with TLS."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import psutil
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from serving import environment, eventually
from toy_server import (
    ENV,
    Browser,
    Diary,
    Rolls,
    ToyServer,
    ended,
    kill,
    start_command,
    undisturbed,
)


def tls_settings(path):
    """Dask's variables for one self-signed certificate that every party shares."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    valid = now - timedelta(days=1), now + timedelta(days=1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid)
    pem = serialization.Encoding.PEM
    path.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        + certificate.sign(key, hashes.SHA256()).public_bytes(pem)
    )
    names = ["CA_FILE", "SCHEDULER__CERT", "WORKER__CERT", "CLIENT__CERT"]
    return {f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(path) for name in names}


@contextmanager
def dask(folder, tls, *arguments, installed=True):
    loopback = ["--host", "127.0.0.1", "--protocol", "tls", "--no-dashboard"]
    shared = ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
    command = [sys.executable, "-m", "dask", *arguments, *loopback, *shared]
    (hiding := folder / "hiding").mkdir(exist_ok=True)
    (hiding / "sparsephase.py").write_text("raise ModuleNotFoundError('No sparsephase here')")
    env = environment(**ENV if installed else {"PYTHONPATH": str(hiding)}, **tls)
    process = psutil.Popen(command, cwd=folder, env=env, stdin=subprocess.DEVNULL)
    try:
        yield process
    finally:
        kill(process)
        process.wait()


@contextmanager
def running_cluster(folder, tls, port=0, size=2, installed=True):
    """The scheduler never has sparsephase."""
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", "."]
    (folder / "scheduler.json").unlink(missing_ok=True)

    def address():
        with suppress(OSError, ValueError):
            return json.loads((folder / "scheduler.json").read_text())["address"]

    with ExitStack() as stack:
        arguments = ("scheduler", "--port", str(port))
        scheduler = stack.enter_context(dask(folder, tls, *arguments, installed=False))
        workers = [
            stack.enter_context(dask(folder, tls, *worker, installed=installed))
            for _ in range(size)
        ]
        stack.callback(kill, scheduler)  # first, with its chunks still running
        yield SimpleNamespace(
            address=eventually(address), tls=tls, scheduler=scheduler, workers=workers
        )


@pytest.fixture
def cluster(tmp_path):
    with running_cluster(tmp_path, tls_settings(tmp_path / "tls.pem")) as cluster:
        yield cluster


def test_a_job_waits_for_a_cluster_that_is_stopped_or_lost(tmp_path):
    diary, tls = Diary(tmp_path), tls_settings(tmp_path / "tls.pem")
    job = Rolls(trials=6, seconds=0.26, **diary.held)
    with running_cluster(tmp_path, tls, size=2) as first:
        command = start_command(tmp_path / "data", job, scheduler=first.address, **tls)
        eventually(lambda: len(diary.entries()) == 2)
        kill(*first.workers)
        assert any("no workers" in line for line in command.stderr)
        first.scheduler.terminate()
        first.scheduler.wait()
    port, begun = first.address.rpartition(":")[2], len(diary.entries())
    with running_cluster(tmp_path, tls, port, size=1):
        eventually(lambda: len(diary.entries()) > begun or command.poll() is not None)
    diary.release()
    with running_cluster(tmp_path, tls, port, size=1):
        output, messages = command.communicate()
    assert output and json.loads(output) == undisturbed(job), messages


def test_a_worker_without_sparsephase_is_named_as_the_cause(tmp_path):
    tls = tls_settings(tmp_path / "tls.pem")
    with running_cluster(tmp_path, tls, size=1, installed=False) as cluster:
        command = start_command(tmp_path / "data", Rolls(), scheduler=cluster.address, **tls)
        message = command.communicate(timeout=100)[1]
    assert command.returncode == 1 and "Traceback" not in message
    assert "No sparsephase here" in message and "on every worker" in message


def test_commands_and_servers_get_the_local_results_even_if_a_worker_is_lost(cluster, tmp_path):
    diary = Diary(tmp_path)
    quick = Rolls(points=4, trials=100, adaptive=True)
    command = start_command(tmp_path / "other", quick, scheduler=cluster.address, **cluster.tls)
    strangers = tls_settings(tmp_path / "stranger.pem")
    refused = start_command(tmp_path / "third", Rolls(), scheduler=cluster.address, **strangers)

    with ToyServer(tmp_path, "--scheduler", cluster.address, env=cluster.tls) as server:
        assert json.loads(command.communicate()[0]) == undisturbed(quick)
        assert "Cannot connect to --scheduler" in refused.communicate()[1]

        client, job = server.client(), Rolls(trials=8, seconds=0.26, held_from=4, **diary.held)
        client.submit(job, "ann")
        eventually(lambda: sum(int(entry[2:]) >= 4 for entry in diary.entries()) == 2)
        held = [diary.process_at(entry) for entry in diary.entries() if int(entry[2:]) >= 4]
        assert {process.pid for process in held} == {worker.pid for worker in cluster.workers}
        eventually(lambda: client.status(job.key).done > 0)
        kept = client.read(job.plan(client.read)[0])["trial"]
        held[0].kill()
        diary.release()
        assert ended(client, job).state == "done"
        assert job.rows(client.read) == undisturbed(job)
        assert all(diary.entries().count(f"0/{trial}") == 1 for trial in kept)

        ann = Browser(server)
        private = Rolls(upload=ann("upload", table="1"), trials=1, **diary.watched)
        ann("submit", **private.settings())
        assert ended(client, private).state == "done"
        assert diary.process_at("0/0") in server.family()
