"""How an operator has set up the background work."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What one visitor's job may ask of a server. Commands and Python are not bound by these."""

    n: int = 20_000
    trials: int = 200_000
    hours: float = 24.0
    queue: int = 64
    queue_each: int = 8
    disk_gb: float = 20.0


@dataclass(frozen=True, kw_only=True)
class Settings:
    data_dir: Path
    workers: int
    scheduler: str | None = None
    limits: Limits = field(default_factory=Limits)
