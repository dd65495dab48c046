"""The names in a query, and a strict reading for where nobody sees a default stand in."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from sparsephase.app.fields import InputError
from sparsephase.app.ui.framing import FRAMING, Framing
from sparsephase.app.ui.page import Page
from sparsephase.app.ui.state import PROJECTOR, THEME, Reading, read_query

#: Parts of a link that change no number.
DRESSING = (THEME.name, PROJECTOR.name, "hide", "token")


def is_dressing(name: str) -> bool:
    """Mail programs and social sites add parts of their own to a link."""
    return name in DRESSING or name.startswith("utm_") or name.endswith("clid")


def public_names(page: Page) -> list[str]:
    """The parameters that a link may set."""
    return [control.parameter.name for control in page.controls() if not control.private]


def stray_names(page: Page, query: Mapping[str, str], framing: Framing) -> list[str]:
    """A message for each name in a link, its pins or its ``hide`` that the page does not know."""
    known = [*(control.parameter.name for control in page.controls()), *DRESSING, *FRAMING]
    hidden = [name for name in query.get("hide", "").split(",") if name not in ("", "all")]
    messages: list[str] = []
    for name in dict.fromkeys([*query, *(name for pin in framing.pins for name in pin), *hidden]):
        if name not in known and not is_dressing(name) and len(messages) < 5:
            near = get_close_matches(name[:40].lower(), known, n=1, cutoff=0.65)
            guess = f" Did you mean {near[0]}?" if near else ""
            messages.append(f"“{name[:40]}” is no setting of this page, and is ignored.{guess}")
    return messages


def check_names(given: Collection[str], known: Collection[str], kind: str) -> None:
    if unknown := [name for name in given if name not in known]:
        choices = f"Choose from {', '.join(known)}." if known else "There are none here."
        raise InputError(f"“{unknown[0][:40]}” is not a {kind}. {choices}")


def checked_reading(page: Page, query: Mapping[str, Any]) -> Reading:
    """The query's meaning, or an InputError that names the first bad name or value."""
    check_names(query, public_names(page), f"setting of the {page.path} page")
    reading = read_query(page.controls(), query)
    for control in page.controls():
        if (name := control.parameter.name) in query:
            reading.shown.get(name, control.parameter).parse(query[name])
    return reading
