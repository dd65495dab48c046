"""What every result that is a table can do."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]


class Tabular(ABC):
    """Dataclasses that derive from this pass ``repr=False``, to keep the short form."""

    @abstractmethod
    def columns(self) -> dict[str, ArrayLike]:
        """The table's columns by name, all of one shape."""

    def rows(self) -> list[Row]:
        """The table as one dictionary of plain values for each row."""
        columns = self.columns()
        cells = zip(*(np.ravel(values).tolist() for values in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in cells]

    def to_frame(self) -> "pd.DataFrame":
        """The table as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.rows())

    def __repr__(self) -> str:
        columns = self.columns()
        count = np.size(next(iter(columns.values()), ()))
        return f"<{type(self).__name__}: {count:,} × ({', '.join(columns)})>"
