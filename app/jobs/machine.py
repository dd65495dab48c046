"""The processors and memory that this process may use, within a container's limits."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

#: A generous size for one of our processes, with its libraries and kernels loaded.
PROCESS_BYTES = 200 * 2**20

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL", "NUMBA")} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}

#: By the controller that /proc names: version 2 has none, and version 1 a tree for each.
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def memory_bytes(
    cgroups: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")
) -> int:
    """The least of the machine's memory and the limits of our cgroup and of those above it."""
    groups = dict.fromkeys(_LIMIT_FILES, "/")
    with suppress(OSError):
        groups |= dict(line.split(":", 2)[1:] for line in membership.read_text().splitlines())
    limits = [psutil.virtual_memory().total]
    for controller, name in _LIMIT_FILES.items():
        own = Path(groups[controller].lstrip("/"))
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):  # absent, or "max"
                limits.append(int((cgroups / controller / group / name).read_text()))
    return min(limits)


def default_workers() -> int:
    """One for each processor, as far as memory allows."""
    from loky import cpu_count  # It knows of affinity and cgroups, and is slow to import.

    return max(1, min(cpu_count(), memory_bytes() // (4 * PROCESS_BYTES)))


def curve_workers(workers: int) -> int:
    """How many curve workers go with so many simulation workers."""
    return 1 if memory_bytes() < 8 * PROCESS_BYTES else min(max(2, workers // 2), 4)


def web_workers(workers: int) -> int:
    """A browser stays with one, so with more of them a slow view holds up fewer people."""
    return curve_workers(workers) * (1 if memory_bytes() < 30 * PROCESS_BYTES else 2)


def trial_memory(workers: int) -> int:
    """What is left for running trials, once every process has its share."""
    processes = workers + curve_workers(workers) + web_workers(workers) + 2
    return max(int(0.9 * memory_bytes()) - processes * PROCESS_BYTES, PROCESS_BYTES // 2)


def exit_with(parent: int) -> None:
    """End this process when its parent ends, however that comes about."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
