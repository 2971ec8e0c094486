"""Labels: one class for each id."""

import re
import unicodedata

import numpy as np
import pandas as pd

from contime.data.readers.dialect import DEFAULT, Dialect
from contime.data.readers.messages import listed, notify, quoted
from contime.data.readers.names import MISSING_LABEL, name_key
from contime.data.readers.observations import Observations
from contime.data.readers.table import Source, Table, read_table
from contime.errors import InputError


def read_labels(source: Source, dialect: Dialect = DEFAULT) -> pd.Series:
    """Read `id,label` as text labels indexed by id. The series is named after its source."""
    table = read_table(source, ("id", "label"), dialect)
    owner, ids = table.ids()
    labels = label_column(table, owner, ids)
    return pd.Series(labels, pd.Index(ids, dtype=object, name="id"), object, table.name)


def labels_for(observations: Observations, labels: pd.Series) -> np.ndarray:
    """[series] the label of each of `observations.ids`."""
    position = labels.index.get_indexer(observations.ids)
    spare = list(labels.index.difference(observations.ids, sort=False))
    if (position < 0).any():
        series = int(np.argmax(position < 0))
        name, others = observations.ids[series], int((position < 0).sum()) - 1
        alike = [other for other in spare if _loosely(other) == _loosely(name)]
        raise InputError(
            f"{observations.locate(series)}: series {quoted(name)} has no label in {labels.name}"
            + (f", nor have {others:,} others" if others else "")
            + (f"; ids are compared as text, so it is not {quoted(alike[0])}" if alike else "")
        )
    if spare:
        notify(f"{labels.name}: ignoring ids that have no observations: {listed(spare)}")
    chosen = labels.to_numpy()[position]
    _require_two_classes(str(labels.name), chosen)
    return chosen


def label_column(table: Table, owner: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """[ids] labels, checked to be present, consistent and of two classes or more."""
    codes, written = table.text("label")
    # An accent can be stored in two ways that look the same.
    composed = np.array([unicodedata.normalize("NFC", cell) for cell in written], object)
    merged, cells = pd.factorize(composed)
    codes = merged[codes]
    spelling: dict[str, str] = {}
    for code, cell in enumerate(cells):
        if cell.lower() in MISSING_LABEL:
            row = np.argmax(codes == code)
            marker = f" ({quoted(cell)} marks a gap)" if cell else ""
            raise table.error(row, f"id {quoted(ids[owner[row]])} has no label{marker}")
        if (other := spelling.setdefault(_loosely(cell), cell)) != cell:
            raise table.error(
                np.argmax(codes == code),
                f"labels {quoted(cell)} and {quoted(other)} look like one class; spell it one way",
            )
    labels = cells[one_per_id(table, "label", codes, owner, ids)]
    _require_two_classes(table.name, labels)
    return labels


def one_per_id(
    table: Table, column: str, codes: np.ndarray, owner: np.ndarray, ids: np.ndarray
) -> np.ndarray:
    """[ids] a column's codes. An id may be repeated only with the same cell."""
    first_row = np.unique(owner, return_index=True)[1]
    if (differs := codes != codes[first_row][owner]).any():
        row = int(np.argmax(differs))
        earlier, cells = int(first_row[owner[row]]), table.columns[column]
        raise table.error(
            row,
            f"id {quoted(ids[owner[row]])} has conflicting {column}s: {quoted(cells[row].as_py())} "
            f"here and {quoted(cells[earlier].as_py())} on {table.place(earlier)}",
        )
    return codes[first_row]


def _require_two_classes(source: str, labels: np.ndarray) -> None:
    if len(set(labels)) < 2:
        raise InputError(
            f"{source}: every label is {quoted(labels[0])}; at least two classes are needed"
        )


def _loosely(text: str) -> str:
    """What is left of a cell after a spreadsheet, or a second typist, has been at it."""
    number = re.fullmatch(r"0*(\d+)(?:[.,]0*)?", text)
    return number[1] if number else name_key(text).rstrip(".")
