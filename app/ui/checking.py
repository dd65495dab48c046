"""A query read strictly, where nobody is looking at a page to see a default stand in."""

from collections.abc import Collection, Mapping
from typing import Any

from sparsephase.app.fields import InputError
from sparsephase.app.ui.page import Page
from sparsephase.app.ui.state import Reading, read_query


def public_names(page: Page) -> list[str]:
    """The parameters that a link may set."""
    return [control.parameter.name for control in page.controls() if not control.private]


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
