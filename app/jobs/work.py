"""What worker processes do. They write nothing: results go back to the coordinator."""

import time
import traceback
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from threadpoolctl import threadpool_limits

from sparsephase.app import plugins
from sparsephase.app.fields import InputError
from sparsephase.app.requests import Arrays, Experiment, decode
from sparsephase.app.store.codec import pack
from sparsephase.app.store.uploads import uploads_in


class Failure(NamedTuple):
    """An exception, in a form that always survives the way back."""

    message: str
    details: str = ""

    @classmethod
    def of(cls, error: Exception, doing: str) -> "Failure":
        if isinstance(error, InputError):
            return cls(str(error))
        details = "".join(traceback.format_exception(error))
        return cls(f"{doing} failed: {type(error).__name__}: {error}", details)


class Surroundings(NamedTuple):
    """What a worker needs besides its requests."""

    uploads: str
    loaded: tuple[plugins.Plugin, ...]

    @classmethod
    def here(cls, uploads: Path) -> "Surroundings":
        return cls(str(uploads), plugins.active())

    def enter(self) -> AbstractContextManager[Any]:
        plugins.use(self.loaded)
        return uploads_in(self.uploads)


class Piece(NamedTuple):
    """Some trials of one encoded experiment."""

    experiment: bytes
    trials: list[int]


class Finished(NamedTuple):
    """The first ``done`` trials of a piece."""

    packed: bytes
    done: int
    seconds: float


def decode_current(encoded: bytes) -> Any:
    request = decode(encoded)
    if request.version != orjson.loads(encoded)["version"]:
        raise InputError(
            "The workers run another version of sparsephase. Install the same one everywhere, "
            "and restart the server or cluster."
        )
    return request


def calculate(encoded: bytes, around: Surroundings) -> bytes | Failure:
    try:
        with around.enter():
            return pack(decode_current(encoded).compute())
    except Exception as error:
        return Failure.of(error, "The calculation")


def run_chunk(
    pieces: list[Piece], seconds: float, around: Surroundings
) -> tuple[list[Finished], Failure | None]:
    """Run the trials in order: at least one, and no more once ``seconds`` have passed."""
    deadline = time.perf_counter() + seconds
    finished, failure = [], None
    for encoded, trials in pieces:
        started = time.perf_counter()
        results: list[Arrays] = []
        try:
            try:
                with around.enter():
                    experiment = _experiment(encoded)
                    for trial in trials:
                        results.append(experiment.run(trial) | {"trial": np.asarray(trial)})
                        if time.perf_counter() > deadline:
                            break
            finally:
                if results:
                    stacked = {name: np.stack([r[name] for r in results]) for name in results[0]}
                    elapsed = time.perf_counter() - started
                    finished.append(Finished(pack(stacked), len(results), elapsed))
        except Exception as error:
            failure = Failure.of(error, f"Trial {trials[min(len(results), len(trials) - 1)]}")
        if failure or time.perf_counter() > deadline:
            break
    return finished, failure


def _experiment(encoded: bytes) -> Experiment:
    experiment = decode_current(encoded)
    _one_blas_thread(experiment.kind)
    return experiment


@cache
def _one_blas_thread(kind: str) -> None:
    """For a cluster's workers, once for each kind, since its import may load another BLAS."""
    threadpool_limits(1)
