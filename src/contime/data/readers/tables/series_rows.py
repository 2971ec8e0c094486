"""Looking up what a table says of each series: its label, start, patient or attributes."""

from dataclasses import dataclass

import numpy as np

from contime.data.readers.files.table import Table
from contime.data.readers.names import name_key, patient_columns
from contime.data.readers.values.cells import Cells
from contime.data.readers.values.numbers import decimal_marks
from contime.data.readers.values.times import Times, read_times
from contime.errors import InputError, listed, quoted


@dataclass(frozen=True)
class SeriesRows:
    """The rows of a table that belong to the series `ids`."""

    table: Table
    ids: np.ndarray  # [series]
    owner: np.ndarray  # [rows] an index into `ids`
    spare: tuple[str, ...] = ()  # the table's other ids

    @classmethod
    def of(cls, table: Table, ids: np.ndarray | None = None) -> "SeriesRows":
        """Match a table's rows to the series `ids`, or without them to the table's own."""
        codes, own = table.ids()
        if ids is None:
            return cls(table, own, codes)
        known = positions(own, ids)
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
                f"{quoted(cells[earlier].as_py())} on {self.table.locate(earlier)}; "
                "an id can have only one",
            )
        return first

    def rows(self, column: str) -> np.ndarray:
        """[series] the row that holds its cell, or -1 if its cells are all gaps."""
        cells = Cells.read(self.table, column)
        values = cells.comparable if cells.codes is None else cells.comparable[cells.codes]
        return self.agreed_rows(column, values, cells.filled)

    def texts(self, title: str) -> np.ndarray:
        """[series] each one's cell as a str object, "" for a gap."""
        codes, cells = self.table.text(column := name_key(title))
        return np.array([*cells, ""], object)[np.append(codes, -1)[self.rows(column)]]

    def times(self, column: str, rows: np.ndarray | None = None) -> Times:
        """The time in each of the rows, by default each series' own; missing where that is -1."""
        rows = self.rows(column) if rows is None else rows
        given, dialect = rows >= 0, self.table.reading.dialect
        if not given.any():
            return Times(np.full(len(rows), np.nan))
        table = self.table.take(rows[given], column)
        decimal = decimal_marks(table, [column])[column]
        return read_times(table, column, decimal, dialect.dates).scattered(given)


def holder(tables: list[SeriesRows], title: str) -> SeriesRows | None:
    """The first of the tables that has a column."""
    return next((rows for rows in tables if name_key(title) in rows.table.columns), None)


def require(tables: list[SeriesRows], title: str, flag: str, advice: str = "") -> SeriesRows:
    """The first of the tables that has the column which an option names."""
    if rows := holder(tables, title):
        return rows
    names = " and ".join(dict.fromkeys(rows.table.name for rows in tables))
    titles = listed(list(dict.fromkeys(t for r in tables for t in r.table.titles.values())), 20)
    raise InputError(f"{names}: no column {quoted(title)} for {flag} among {titles}{advice}")


def patient_codes(tables: list[SeriesRows], group: str | None) -> tuple[np.ndarray, str] | None:
    """[series] each one's patient or "", from --group or a conventional column, and its title."""
    spare = [t for r in tables for t in r.table.spare_titles() if not r.table.reading.uses(t)]
    for title in [group] if group else patient_columns(spare):
        if rows := holder(tables, title):
            return rows.texts(title), title
    return None


def positions(names: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """[names] the index of each in `ids`, or -1."""
    position = {name: index for index, name in enumerate(ids)}
    return np.array([position.get(name, -1) for name in names], np.int32)
