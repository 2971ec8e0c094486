"""Reading a column of labels, and matching its spellings to classes."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from contime.data.readers.files.sources import is_frame, is_path, read_table
from contime.data.readers.files.table import Table
from contime.data.readers.messages import notify
from contime.data.readers.names import MISSING_LABEL, cell_text, name_key
from contime.data.readers.reading import Reading
from contime.data.readers.tables.observations import Observations
from contime.data.readers.tables.series_rows import SeriesRows
from contime.errors import InputError, listed, quoted


@dataclass(frozen=True)
class Labels:
    """A label column, in which labels that differ only in how they were saved are one."""

    by_id: SeriesRows
    codes: np.ndarray  # [rows] an index into `names`; -1 for a gap
    names: list[str]
    typed: bool  # they were numbers in Python, and stay so

    @classmethod
    def read(cls, by_id: SeriesRows, typed: bool, data: list[SeriesRows]) -> "Labels":
        """Read a label for each series in the tables of `data`.

        With --positive, two spellings are one class where that does no harm.
        """
        table, column = by_id.table, by_id.table.roles["label"]
        positive, (codes, written) = table.reading.positive, table.text(column)
        spelling: dict[str, str] = {}
        # An accent can be stored in two ways that look the same.
        cells = [unicodedata.normalize("NFC", cell) for cell in written]
        for cell, code in sorted((cell, code) for code, cell in enumerate(cells)):
            if cell.lower() in MISSING_LABEL:
                continue
            other = spelling.setdefault(key := loosely(cell), cell)
            # 1 and 1.0 are surely one label, but A and a may be two.
            harmless = positive is not None and (key.isdigit() or key != loosely(positive))
            if other != cell and not harmless:
                raise table.error(
                    np.argmax(codes == code),
                    f"labels {quoted(cell)} and {quoted(other)} look like one class; "
                    "spell it one way, or rename one if they are two",
                )
        position = {key: index for index, key in enumerate(spelling)}
        merged = [-1 if c.lower() in MISSING_LABEL else position[loosely(c)] for c in cells]
        codes = np.array(merged, np.int32)[codes]
        _require_all(by_id, codes >= 0, data)
        return cls(by_id, codes, list(spelling.values()), typed and not table.is_text(column))

    def code_of(self, label: Any) -> int:
        """The index of a label in `names`, or their number if it is not among them."""
        keys = [loosely(name) for name in self.names]
        return [*keys, key := loosely(cell_text(label))].index(key)

    def per_series(self) -> np.ndarray:
        """[series] an index into `names`."""
        column = self.by_id.table.roles["label"]
        return self.codes[self.by_id.agreed_rows(column, self.codes, self.codes >= 0)]

    def classes(self, positive: str | None) -> tuple[Any, ...]:
        """The classes to fit, sorted."""
        if positive is not None and self.code_of(positive) == len(self.names):
            raise self.no_positive(f"no label is {quoted(positive)}")
        if len(self.names) < 2:
            raise one_class(self.by_id.table.name, self.names[0])
        if positive is not None and len(self.names) > 2:
            name = self.names[self.code_of(positive)]
            return tuple(sorted((name, "rest" if loosely(name) == "other" else "other")))
        return tuple(sorted(self._given()))

    def no_positive(self, cause: str) -> InputError:
        """The error that asks for the positive label."""
        names = listed(sorted(self.names), shown=20)
        return InputError(f"{self.by_id.table.name}: {cause}; give --positive one of {names}")

    def as_classes(self, classes: tuple[Any, ...], positive: str | None) -> np.ndarray:
        """[names] each as the one of `classes` that it is; any other stays as it was given."""
        known = {loosely(cell_text(label)): label for label in classes}
        text = not self.typed or any(isinstance(label, str) for label in classes)
        others = self.names if text else self._given()
        if positive is not None and classes:
            others = [sides(classes, positive)[0]] * len(self.names)
        labels = [known.get(loosely(n), other) for n, other in zip(self.names, others, strict=True)]
        return class_array(labels)

    def _given(self) -> list[Any]:
        if not self.typed:
            return self.names
        cells = self.by_id.table.columns[self.by_id.table.roles["label"]]
        return [cells[int(np.argmax(self.codes == c))].as_py() for c in range(len(self.names))]


def _require_all(by_id: SeriesRows, given: np.ndarray, data: list[SeriesRows]) -> None:
    """Check that every series in the tables of `data` has a label."""
    table = by_id.table
    if len(lacking := np.flatnonzero(by_id.first_rows(given) < 0)):
        name, row = by_id.ids[lacking[0]], by_id.first_rows()[lacking[0]]
        more = f", nor have {len(lacking) - 1:,} others" * (len(lacking) > 1)
        if row >= 0:
            cell = cell_text(table.columns[table.roles["label"]][row].as_py())
            marker = f" ({quoted(cell)} marks a gap)" if cell else ""
            raise table.error(row, f"id {quoted(name)} has no label{marker}{more}")
        alike = [other for other in by_id.spare if loosely(other) == loosely(name)]
        advice = "add it, or remove its rows"
        if alike:
            advice = f"ids are compared as text, so it is not {quoted(alike[0])}"
        holder = next(rows for rows in data if lacking[0] in rows.owner)
        raise holder.table.error(
            holder.first_rows()[lacking[0]],
            f"series {quoted(name)} has no label in {table.name}{more}; {advice}",
        )
    if by_id.spare:
        message = f"ignoring {len(by_id.spare):,} ids that have no observations"
        notify(message, table.name, by_id.spare)


def class_array(labels: Any) -> np.ndarray:
    """Labels as an array: of str objects if any is text."""
    if any(isinstance(label, str) for label in labels):
        return np.array([cell_text(label) for label in labels], object)
    return np.array(labels)


def sides(classes: tuple[Any, ...], positive: str) -> tuple[Any, Any]:
    """Two classes as (negative, positive)."""
    first, second = classes
    return (second, first) if loosely(cell_text(first)) == loosely(positive) else (first, second)


def one_class(source: str, label: Any) -> InputError:
    """The error for labels that are all the same."""
    return InputError(f"{source}: every label is {quoted(label)}; at least two classes are needed")


def label_table(y: Any, found: Observations, reading: Reading) -> Table:
    """Read `y`, in any of its forms, as a table. Labels without ids follow the order of `found`."""
    ids = found.points.ids[found.points.appearance]
    if is_path(y) or (is_frame(y) and not (found.container and y.shape[1] == 1)):
        required = ("id",) if reading.event_time and not reading.label else ("id", "label")
        return read_table(y, required, reading, name="y")
    import pandas as pd

    if isinstance(y, pd.Series) and not found.positional:
        if not isinstance(y.index, pd.RangeIndex) or y.index.name is not None:
            ids = y.index.to_numpy()
        elif not found.container:  # row numbers could silently match the ids 0, 1, 2, …
            raise InputError("y: index the labels by id, as in labels.set_index('id')['label']")
    elif isinstance(y, Mapping):
        ids, y = np.array(list(y), object), list(y.values())
    labels = np.asarray(y, None if hasattr(y, "dtype") else object)
    if labels.shape not in (ids.shape, (*ids.shape, 1)):
        raise InputError(
            f"y: expected one label for each of the {len(ids):,} series, "
            f"and got shape {labels.shape}"
        )
    frame = pd.DataFrame({"id": ids, "label": labels.ravel()}).infer_objects()
    return read_table(frame, ("id", "label"), Reading(positive=reading.positive), name="y")


def loosely(text: str) -> str:
    """The form in which labels are compared: "1" for 1.0, and "yes" for Yes."""
    number = re.fullmatch(r"0*(\d+)(?:[.,]0*)?", text)
    return number[1] if number else name_key(text).rstrip(".")
