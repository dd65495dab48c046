"""What every result that is a table can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]


class Rows(list[Row]):
    """A list with a dictionary of plain values for each row. ``rows["name"]`` is a column."""

    @classmethod
    def of(cls, columns: Mapping[str, ArrayLike]) -> Self:
        cells = zip(*(np.ravel(values).tolist() for values in columns.values()), strict=True)
        return cls(dict(zip(columns, row, strict=True)) for row in cells)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return np.array([np.nan if row[key] is None else row[key] for row in self])
        return super().__getitem__(key)

    def to_frame(self) -> "pd.DataFrame":
        """The table as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(list(self))

    def __repr__(self) -> str:
        return self.to_frame().to_string(
            max_rows=10, max_cols=10, index=False, show_dimensions=True
        )

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=10, index=False, show_dimensions=True, border=0)


class Tabular(ABC):
    """A result whose arrays are a table. Dataclasses pass ``repr=False``, to keep this one."""

    @abstractmethod
    def columns(self) -> Mapping[str, ArrayLike]:
        """The table's columns by name, all of one shape."""

    def rows(self) -> Rows:
        return Rows.of(self.columns())

    def to_frame(self) -> "pd.DataFrame":
        """The table as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame({name: np.ravel(values) for name, values in self.columns().items()})

    def __repr__(self) -> str:
        columns = self.columns()
        shape = np.shape(next(iter(columns.values())))
        if np.prod(shape) != 1:
            return f"<{type(self).__name__}: {' × '.join(map(str, shape))} of {', '.join(columns)}>"
        cells = (
            f"{k}={v:.4g}" if isinstance(v, float) else f"{k}={v}"
            for k, v in self.rows()[0].items()
        )
        return f"<{type(self).__name__}: {', '.join(cells)}>"
