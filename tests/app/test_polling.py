"""What a poll costs the server, and when a class counts as a crowd."""

from types import SimpleNamespace

import pytest
from dragging import EmptyStore

from sparsephase.app.fields import InputError
from sparsephase.app.jobs.client import Compiled
from sparsephase.app.pages import recovery, regression
from sparsephase.app.ui import crowd
from sparsephase.app.ui.exchange import answer


class Worker(EmptyStore):
    """Has finished what is in ``done``, and nothing is ever stored."""

    def __init__(self):
        self.asked, self.done, self.error = set(), set(), None

    def compiled(self):
        return Compiled(theory=True, solvers=True, rest=True)

    def calculate(self, calculation, wait=0):
        self.asked.add(calculation.key)
        if self.error:
            raise InputError(self.error)
        return calculation.compute() if calculation.key in self.done else None


def test_a_poll_starts_the_fine_work_and_is_drawn_only_when_there_is_news():
    worker, query = Worker(), {"alpha": "0.61"}
    awaited = answer(regression.PAGE, {"query": query, "changed": ["alpha"]}, worker)["awaited"]
    assert len(awaited) > 1 and not worker.asked

    def poll(**more):
        return answer(regression.PAGE, {"query": query, "awaited": awaited} | more, worker)

    assert poll() == {"unchanged": True} and worker.asked == set(awaited)
    assert poll(awaited=["of another process"])["pending"]
    worker.done = {awaited[0]}
    assert poll(every=True) == {"unchanged": True} and poll()["awaited"] == awaited[1:]
    worker.error = "It failed."
    assert poll(every=True)["errors"] == ["It failed."]


def test_one_busy_visitor_is_no_crowd_and_a_crowd_goes_away(monkeypatch):
    monkeypatch.setattr(crowd, "time", SimpleNamespace(monotonic=lambda: now))
    now, room = 0, crowd.Crowd()
    assert not any(room.is_large(who) for who in ["ann", None] * 50)
    assert [room.is_large(who) for who in ("bob", "cy", "di", None)] == [False, False, True, True]
    now = crowd.SECONDS + 1
    assert not room.is_large("ann")


@pytest.mark.parametrize("page", [regression.PAGE, recovery.PAGE])
def test_in_a_crowd_small_plots_wait_for_the_pause_that_brings_the_fine_map(page, monkeypatch):
    worker, request = Worker(), {"query": {"noise": "0.02"}, "changed": ["noise"]}
    monkeypatch.setattr(crowd.Crowd, "is_large", lambda *_: False)
    alone = answer(page, request, worker)
    monkeypatch.setattr(crowd.Crowd, "is_large", lambda *_: True)
    moving, paused = (answer(page, request | {"changed": c}, worker) for c in (["noise"], []))
    assert not alone["behind"] and paused["panels"].keys() == alone["panels"].keys()
    assert moving["pause"] > 0 == alone["pause"] == paused["pause"]
    assert [*moving["panels"]] == ["plane"] and moving["awaited"]
    assert sorted(["plane", *moving["behind"]]) == sorted(alone["panels"])
