"""How an operator has set up the web side."""

import ipaddress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class WebOptions:
    #: Needed for every route but the health check. None lets everyone in.
    token: str | None = None
    #: Names besides loopback's that a Host header may hold. None allows any.
    hosts: tuple[str, ...] | None = ()
    #: As it stands in a link, with any %-escapes.
    prefix: str = "/"
    server: str = "gunicorn"
    lessons: Path | None = None
    #: The sites, as scheme://host:port, that may show the pages in a frame.
    framers: tuple[str, ...] = ()
    #: The name by which other machines reach this one. None if they cannot.
    machine: str | None = None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
