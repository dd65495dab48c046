"""Whether so many people are moving sliders that first pictures should be coarser."""

import threading
import time

#: So many tabs on one web process, each with a change in the last so many seconds.
TABS, SECONDS = 4, 2.0


class Crowd:
    def __init__(self) -> None:
        self._moved: dict[str, float] = {}
        self._lock = threading.Lock()

    def is_large(self, mover: str | None) -> bool:
        """``mover`` names the tab that has just changed something, if one has."""
        now = time.monotonic()
        with self._lock:
            self._moved = {who: at for who, at in self._moved.items() if now - at < SECONDS}
            if mover:
                self._moved[mover] = now
            return len(self._moved) >= TABS
