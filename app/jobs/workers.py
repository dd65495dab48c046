"""Warm worker processes on this machine."""

import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from typing import Any

import loky
import psutil

from sparsephase.app.jobs.machine import ONE_THREAD, exit_with

#: Pages come first, then the curves that they wait for, and then simulations.
CURVE_NICENESS, SIMULATION_NICENESS = 10, 15
#: Work is tried this many times before the death of its worker is blamed on it.
ATTEMPTS = 3
DIED = "A worker process died each time it ran this, perhaps for lack of memory."

# loky would take a cached table for a leak, and restart the worker after every trial.
_ENVIRONMENT = ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}


def _start(parent: int, niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    exit_with(parent)
    if sys.platform != "win32":
        os.nice(niceness)
    elif niceness:
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)


class Worker:
    """One process, started on first use and again after its death.

    Each has an executor of its own, since one dead process would break a whole pool. Unlike the
    standard library's, loky's processes do not import the user's ``__main__``.
    """

    def __init__(self, niceness: int) -> None:
        self._arguments = (os.getpid(), niceness)
        self._executor = self._new_executor()

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        try:
            return self._executor.submit(function, *arguments)
        except BrokenExecutor:
            self.restart()
            return self._executor.submit(function, *arguments)

    def restart(self) -> None:
        """Kill the process in the middle of whatever it does."""
        old, self._executor = self._executor, self._new_executor()
        old.shutdown(kill_workers=True)

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)

    def _new_executor(self) -> loky.ProcessPoolExecutor:
        return loky.ProcessPoolExecutor(
            1, initializer=_start, initargs=self._arguments, env=_ENVIRONMENT
        )
