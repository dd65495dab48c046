"""One job's progress: which trials are missing, and which go into its next chunk."""

import heapq
from collections.abc import MutableMapping
from typing import NamedTuple

import numpy as np

from sparsephase.app.jobs.limits import Estimate
from sparsephase.app.requests import Experiment, Job
from sparsephase.app.store.records import JobStatus, person
from sparsephase.app.store.trials import Trials

#: Chunks start short, so that points appear at once, and grow to the longer time.
FIRST_SECONDS, CHUNK_SECONDS = 0.01, 0.5
CHUNK_BYTES = 32 * 2**20
#: Charged to each trial, for what it costs to hand out and store.
_LEAST_SECONDS = 5e-5


class Series:
    """An experiment's trials. Jobs that use the same experiment share one, and so merge."""

    def __init__(self, experiment: Experiment) -> None:
        self.key, self.encoded, self.cost = experiment.key, experiment.encode(), experiment.cost()
        self.experiment = experiment
        self.guess = max(self.cost.seconds, _LEAST_SECONDS)
        self.stored = np.zeros(0, bool)
        self.running: set[int] = set()
        self.timed, self.seconds = 0, 0.0

    def refresh(self, trials: Trials, wanted: int) -> None:
        numbers = trials.stored(self.key)["trial"]
        stored = np.zeros(max(wanted, len(self.stored)), bool)
        stored[numbers[numbers < len(stored)]] = True
        self.stored = stored

    def missing(self, wanted: int) -> int:
        return wanted - int(np.count_nonzero(self.stored[:wanted]))

    def free(self, wanted: int) -> np.ndarray:
        """The trials below ``wanted`` that are neither stored nor running."""
        free = ~self.stored[:wanted]
        free[[trial for trial in self.running if trial < wanted]] = False
        return np.flatnonzero(free)


class Share(NamedTuple):
    """The trials of one series that are in a chunk."""

    series: Series
    trials: list[int]


class Progress:
    def __init__(self, job: Job, status: JobStatus) -> None:
        self.job, self.status = job, status
        self.wanted: dict[Series, int] = {}
        self.chunks = 0
        self.last_turn = 0
        #: Workers lost since a chunk last came back, and the most that the job has had.
        self.deaths, self.most_workers = 0, 1
        self.left = Estimate(0, 0.0, 0, 0, 0)
        self._guessed = self._measured = 0.0

    @property
    def visitor(self) -> str:
        """Whose turns it uses."""
        return person(next(iter(self.status.waiting), ""))

    def plan(self, trials: Trials, shared: MutableMapping[str, Series]) -> bool:
        """Ask the job what it wants now. True if that has changed."""
        before = self.wanted
        while True:
            last, was_complete = self.wanted, self.complete()
            self._ask(trials, shared)
            # Another process may have completed a round just after the job looked at it.
            if not self.complete() or (was_complete and self.wanted == last):
                break
        return self.wanted != before

    def _ask(self, trials: Trials, shared: MutableMapping[str, Series]) -> None:
        wanted: dict[Series, int] = {}
        for experiment, count in self.job.plan(trials.read):
            if (series := shared.get(experiment.key)) is None:
                series = shared[experiment.key] = Series(experiment)
                trials.forget(series.key)
            wanted[series] = max(count, wanted.get(series, 0))
            self.status.versions[experiment.kind] = experiment.version
        for series, count in wanted.items():
            series.refresh(trials, count)
        self.wanted = wanted

    def complete(self) -> bool:
        return not any(series.missing(count) for series, count in self.wanted.items())

    def handed_out(self) -> bool:
        return not any(len(series.free(count)) for series, count in self.wanted.items())

    def longest_trial(self) -> float:
        return max(map(self._trial_seconds, self.wanted), default=0.0)

    def _estimate(self) -> Estimate:
        """What is left to do, with an adaptive job's later rounds taken to be like its first."""
        left = {series: series.missing(count) for series, count in self.wanted.items()}
        later = self._later_trials() / max(sum(self.wanted.values()), 1)
        needed = {s: left[s] + later * count for s, count in self.wanted.items()}
        return Estimate(
            trials=round(sum(needed.values())),
            seconds=sum(count * self._trial_seconds(s) for s, count in needed.items()),
            memory_bytes=max((s.cost.memory_bytes for s in left if left[s]), default=0),
            result_bytes=round(sum(count * s.cost.result_bytes for s, count in needed.items())),
            n=max((s.cost.n for s in left), default=0),
        )

    def report(self, workers: float) -> None:
        """Bring the status up to date, for a job that has so many workers to itself."""
        self.left = left = self._estimate()
        self.status.total = sum(self.wanted.values()) + self._later_trials()
        self.status.done = self.status.total - left.trials
        self.status.memory_bytes = left.memory_bytes
        self.status.seconds_left = left.seconds / min(workers, max(left.trials, 1))

    def next_seconds(self, workers: int) -> float:
        """How long the next chunk should take. The last ones shrink, to end together."""
        growing = FIRST_SECONDS * 3.0 ** min(self.chunks // workers, 9)
        left = self.status.seconds_left or 0.0
        return min(growing, CHUNK_SECONDS, max(left / 2, 5 * FIRST_SECONDS))

    def next_chunk(self, seconds: float) -> list[Share]:
        """About ``seconds`` of free trials, from the batches that are furthest behind."""
        behind = []
        for order, (series, count) in enumerate(self.wanted.items()):
            if len(free := series.free(count)):
                behind.append((count - len(free), order, series, free))
        heapq.heapify(behind)
        shares: list[Share] = []
        room = CHUNK_BYTES
        while behind:
            begun, order, series, free = heapq.heappop(behind)
            each, size = self._trial_seconds(series), max(series.cost.result_bytes, 1)
            fit = min(int(seconds / each), room // size)
            if shares and fit < 1:
                break
            # Growing by half keeps the batches level, in few pieces.
            taken = free[: max(1, min(fit, begun // 2))].tolist()
            shares.append(Share(series, taken))
            seconds, room = seconds - each * len(taken), room - size * len(taken)
            if len(taken) < len(free):
                heapq.heappush(behind, (begun + len(taken), order, series, free[len(taken) :]))
        return shares

    def learn(self, series: Series, trials: int, seconds: float) -> None:
        series.timed += trials
        series.seconds += seconds
        # Older times fade, since the first may include loading or compiling kernels.
        self._guessed = 0.97 * self._guessed + trials * series.guess
        self._measured = 0.97 * self._measured + seconds

    def _trial_seconds(self, series: Series) -> float:
        """The series' own mean time, pulled towards its guess as corrected by the whole job."""
        corrected = series.guess * (self._measured / self._guessed if self._guessed else 1.0)
        return max((series.seconds + 3 * corrected) / (series.timed + 3), _LEAST_SECONDS)

    def _later_trials(self) -> int:
        if self.complete():
            return 0
        return max((self.job.expected_trials() or 0) - sum(self.wanted.values()), 0)
