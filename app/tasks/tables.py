"""Requests about a table: what it holds, and the design made from its columns."""

from abc import abstractmethod
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import orjson

from sparsephase.app.fields import Choice
from sparsephase.app.parameters import SEED
from sparsephase.app.requests import Arrays, Calculation, Request
from sparsephase.app.tables.cells import tidy
from sparsephase.app.tables.design import EncodedTable, Selection, make_design
from sparsephase.app.tables.messages import TableError
from sparsephase.app.tables.sources import (
    READER_VERSION,
    example_table,
    uploaded_sheets,
    uploaded_table,
)
from sparsephase.app.tables.table import Reading, Table

EXAMPLE = Choice(
    name="example",
    label="Generated example",
    help="Data made by the program, with a known answer.",
    default="slides",
    options={
        "slides": "Gaussian 50 × 100",
        "correlated": "Correlated 78 × 276",
        "logistic": "Yes/no 200 × 100",
    },
)
S = TypeVar("S", bound="Source")
PREVIEW_COLUMNS = 30
MOST_PREDICTED = 5000
_CUSTOMARY_TARGETS = ("y", "target", "response")


def customary_target(table: Table) -> str | None:
    return next((c.name for c in table.columns if c.name.casefold() in _CUSTOMARY_TARGETS), None)


def pack(document: Any) -> Arrays:
    """Text of any length as an array, which is what the store holds."""
    return {"document": np.frombuffer(orjson.dumps(document), np.uint8)}


def unpack(arrays: Arrays) -> Any:
    return orjson.loads(arrays["document"].tobytes())


@dataclass(frozen=True, kw_only=True)
class Source(Request, Reading):
    """An upload and how to read it, or else a generated example."""

    version = READER_VERSION

    upload: str = ""
    example: str = EXAMPLE.field()
    seed: int = SEED.field()

    def derive(self, kind: type[S], **changes: Any) -> S:
        """Another request about this table, with every field of the nearest class of both."""
        shared: Any = next(base for base in type(self).__mro__ if issubclass(kind, base))
        return kind(**{field.name: getattr(self, field.name) for field in fields(shared)} | changes)

    def table(self) -> Table:
        if not self.upload:
            return example_table(self.example, self.seed)
        stated = {field.name: getattr(self, field.name) for field in fields(Reading)}
        return uploaded_table(self.upload, Reading(**stated))


class Report(Calculation):
    """A document about a table. A refusal is one too, so that it keeps its structure."""

    def compute(self) -> Arrays:
        try:
            return pack(self.document())
        except TableError as error:
            return pack({"refusal": error.message})

    @abstractmethod
    def document(self) -> dict[str, Any]: ...


def read_report(arrays: Arrays) -> dict[str, Any]:
    """What a ``Report`` computed, or its TableError."""
    document = unpack(arrays)
    if refusal := document.get("refusal"):
        raise TableError(refusal["cause"], **refusal["remedies"])
    return document


@dataclass(frozen=True, kw_only=True)
class Sheets(Source, Report):
    kind = "tables.Sheets"

    def document(self) -> dict[str, Any]:
        return {"sheets": uploaded_sheets(self.upload)}


@dataclass(frozen=True, kw_only=True)
class Preview(Source, Report):
    """The top of the columns whose names hold ``search``: of many, the first and the last."""

    kind = "tables.Preview"

    search: str = ""

    def document(self) -> dict[str, Any]:
        table, search = self.table(), self.search.casefold()
        found = [j for j, column in enumerate(table.columns) if search in column.name.casefold()]
        found.sort(key=lambda j: table.columns[j].kind != "extra")  # a matrix's response
        shown = found[: PREVIEW_COLUMNS - 5] + found[PREVIEW_COLUMNS - 5 :][-5:]
        return {
            "shape": table.values.shape,
            "non_zeros": table.values.nnz if table.is_sparse else None,
            "found": len(found),
            "target": customary_target(table),
            "columns": [
                {
                    "name": table.columns[j].name,
                    "kind": table.columns[j].kind,
                    "cells": [cell[:40] for cell in table.top(j)],
                }
                for j in shown
            ],
        }


@dataclass(frozen=True, kw_only=True)
class Variables(Source, Selection):
    """A choice of columns."""

    def variables(self) -> "Variables":
        return self.derive(Variables)

    def design(self) -> EncodedTable:
        return _design(self.variables())


@lru_cache(maxsize=1)
def _design(chosen: Variables) -> EncodedTable:
    return make_design(chosen.table(), chosen)


@dataclass(frozen=True, kw_only=True)
class Outline(Variables, Report):
    """The design's shape, its rows or groups, and what was changed to make it."""

    kind = "tables.Outline"

    def document(self) -> dict[str, Any]:
        design = self.design()
        units = len(design.y) if design.groups is None else int(design.groups.max()) + 1
        changes = {"notices": design.messages, "left_out": design.left_out}
        size = {"shape": design.X.shape, "non_zeros": design.non_zeros, "units": units}
        response = {"loss": design.loss, "classes": list(map(tidy, design.classes or ()))}
        return size | response | changes


@dataclass(frozen=True, kw_only=True)
class Predictions(Variables, Calculation):
    """What one model predicts for the design's first rows, and what they hold."""

    kind = "tables.Predictions"

    constant: float = 0.0
    #: For each column of the model: its name, its coefficient and what fills its gaps.
    terms: tuple[str, ...] = ()
    coef: tuple[float, ...] = ()
    means: tuple[float, ...] = ()

    def compute(self) -> Arrays:
        design, first = self.design(), slice(MOST_PREDICTED)
        places = {name: j for j, name in enumerate(design.names)}
        cells = design.X[first][:, [places[name] for name in self.terms]]
        if isinstance(cells, np.ndarray):
            cells = np.where(np.isnan(cells), self.means, cells)
        return {
            "row": design.row_numbers[first],
            "observed": design.outcome.y[first],
            "predicted": design.outcome.loss.means(self.constant + cells @ np.array(self.coef)),
        }
