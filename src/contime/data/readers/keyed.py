"""Looking up what a table says of each series: its label, start, patient or attributes."""

from dataclasses import dataclass

import numpy as np

from contime.data.readers.cells import Cells
from contime.data.readers.messages import quoted
from contime.data.readers.numbers import decimal_marks
from contime.data.readers.reading import Reading
from contime.data.readers.table import Table
from contime.data.readers.times import Times, read_times


@dataclass(frozen=True)
class Keyed:
    """The rows of a table that belong to the series `ids`."""

    table: Table
    ids: np.ndarray  # [series]
    owner: np.ndarray  # [rows] an index into `ids`
    spare: tuple[str, ...] = ()  # the table's other ids

    @classmethod
    def of(cls, table: Table, ids: np.ndarray | None = None) -> "Keyed":
        """Without `ids`, the table's own are the series."""
        codes, own = table.ids()
        if ids is None:
            return cls(table, own, codes)
        position = {name: index for index, name in enumerate(ids)}
        known = np.array([position.get(name, -1) for name in own], np.int32)
        if (known >= 0).all():
            return cls(table, ids, known[codes])
        rows = np.flatnonzero(known[codes] >= 0)
        return cls(table.take(rows), ids, known[codes[rows]], tuple(own[known < 0]))

    def first_rows(self, chosen: np.ndarray | None = None) -> np.ndarray:
        """[series] each one's first row among the `chosen`; -1 where it has none."""
        rows = np.arange(len(self.owner)) if chosen is None else np.flatnonzero(chosen)
        first = np.full(len(self.ids), len(self.owner))
        np.minimum.at(first, self.owner[rows], rows)
        return np.where(first < len(self.owner), first, -1)

    def agreed_rows(self, column: str, codes: np.ndarray, filled: np.ndarray) -> np.ndarray:
        """[series] a row with its one cell in a column, or -1. `codes` are equal for like cells."""
        first = self.first_rows(filled)
        if (differs := filled & (codes != codes[first[self.owner]])).any():
            row = int(np.argmax(differs))
            earlier, cells = int(first[self.owner[row]]), self.table.columns[column]
            raise self.table.error(
                row,
                f"id {quoted(self.ids[self.owner[row]])} has conflicting "
                f"{self.table.titles[column].lower()}s: {quoted(cells[row].as_py())} here and "
                f"{quoted(cells[earlier].as_py())} on {self.table.place(earlier)}; "
                "an id can have only one",
            )
        return first

    def rows(self, column: str, missing: tuple[str, ...] = ()) -> np.ndarray:
        """[series] the row that holds its cell, or -1 if its cells are all gaps."""
        filled = Cells.read(self.table, column, "point", missing).filled()
        return self.agreed_rows(column, self.table.text(column)[0], filled)

    def texts(self, column: str, missing: tuple[str, ...] = ()) -> np.ndarray:
        """[series] str objects, "" for a gap."""
        codes, cells = self.table.text(column)
        return np.array([*cells, ""], object)[np.append(codes, -1)[self.rows(column, missing)]]

    def times(self, column: str, rows: np.ndarray, reading: Reading) -> Times:
        """[series] the time in each one's row of `rows`; missing where that is -1."""
        given, dialect = rows >= 0, reading.dialect
        if not given.any():
            return Times(np.full(len(rows), np.nan))
        table = self.table.take(rows[given], column)
        decimal = dialect.decimal or decimal_marks(table, [column])[column]
        return read_times(table, column, decimal, dialect.dates).scattered(given)
