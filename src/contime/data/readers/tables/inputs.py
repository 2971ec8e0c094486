"""Reading one command's tables together: observations, static tables and labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from contime.data.readers.files.sources import is_path, read_table
from contime.data.readers.files.table import stack_rows
from contime.data.readers.files.table_list import ListedTable, TableList
from contime.data.readers.groups import numbered
from contime.data.readers.messages import notify
from contime.data.readers.names import name_key, patient_columns
from contime.data.readers.reading import Reading, option
from contime.data.readers.schema import Schema
from contime.data.readers.tables.labels import label_table
from contime.data.readers.tables.observations import Observations
from contime.data.readers.tables.series_rows import SeriesRows, holder, patient_codes, require
from contime.data.readers.values.cells import Cells
from contime.data.readers.values.times import Times
from contime.errors import InputError, listed, quoted


@dataclass(frozen=True)
class Inputs:
    """All that a user has given about some series, matched by id."""

    reading: Reading  # the options that hold for all tables
    observations: Observations
    static: list[SeriesRows]
    labels: SeriesRows | None  # None where they are a column of the observations, or not given
    typed: bool  # labels that are numbers stay numbers: those of a file are text

    @classmethod
    def read(
        cls, X: Any, y: Any, static: Any, reading: Reading, schema: Schema | None = None
    ) -> "Inputs":
        """Read the tables for `fit`, or for the fitted model whose `schema` is given."""
        tables = TableList.of(X, y, static)
        amended = reading.amended(tables.options)
        if schema:  # a tables.yaml may rename columns, but the model keeps what it was taught
            reading = replace(amended, positive=reading.positive, padding=reading.padding)
        else:  # the command's own options win
            reading = amended.amended(vars(reading))
        parts = [Observations.read(t, reading.amended(o), schema) for t, o in tables.observations]
        found = Observations.join(parts, reading)
        points, labels = found.points, None
        if points.times.dates:  # one new patient's dates may not prove their order
            reading = reading.amended({"dates": reading.dialect.dates or points.times.dates})
        attributes = read_attributes(tables.static, reading, points.ids)
        if tables.labels:
            y, options = tables.labels
            labels = SeriesRows.of(label_table(y, found, reading.amended(options)), points.ids)
        if schema and not attributes and not points.times.missing.any():
            timed = [variable for name in found.names if (variable := schema.find(name))]
            if not any(variable.static for variable in timed):
                schema.require_static()
        return cls(reading, found, attributes, labels, typed=not is_path(y if labels else X))

    @cached_property
    def tables(self) -> list[SeriesRows]:
        """Every table, in the order in which a series' start, patient and the like are sought."""
        return [*filter(None, [self.labels]), *self.static, *self.observed]

    @property
    def label_holder(self) -> SeriesRows:
        """The table in which the label is sought."""
        labelled = (rows for rows in self.observed if "label" in rows.table.roles)
        return self.labels or next(labelled, self.observed[0])

    def times(self, role: str) -> Times | None:
        """[series] the start, the event time or the cut-off, where a column is named for it."""
        if (title := getattr(self.reading, role)) is None:
            return None
        rows = require(self.tables, title, option(role), "; pass its table as --static")
        times = rows.times(name_key(title))
        both = f"{quoted(title)} and the observations' times"
        times.require_like(self.observations.points.times, rows.table.name, both)
        return times

    @cached_property
    def patients(self) -> tuple[np.ndarray, str | None]:
        """[series] a number for each patient, and the name of the column that tells them."""
        found, count = self.observations, len(self.observations.points.ids)
        if patients := patient_codes(self.tables, self.reading.group):
            return numbered(patients[0], patients[0] != ""), patients[1]
        for name in patient_columns(n for n in found.names if not found.table.reading.uses(n)):
            column = next(column for column in found.columns if name in column.names)
            own = np.flatnonzero(column.which == column.names.index(name))
            keys, owner = np.full(count, np.nan), found.points.spread(found.points.series)
            np.fmax.at(keys, owner[own], column.values(own))
            return numbered(keys, ~np.isnan(keys)), name
        return np.arange(count), None

    @cached_property
    def before_cutoff(self) -> np.ndarray:
        """[time points] whether it has a time, and one that is not after its series' cut-off."""
        points, title = self.observations.points, self.reading.until
        if title is None:
            return ~points.times.missing
        until = self.times("until") if holder(self.tables, title) else None
        until = until or Times(np.full(len(points.ids), np.nan))
        if len(lacking := points.ids[until.missing]):
            message = f"{len(lacking):,} series have no cut-off in {quoted(title)}"
            notify(f"{message}, and are used whole", self.observations.table.name, lacking)
        until = until.take(points.series)
        return ~points.times.missing & (until.missing | (points.times.values <= until.values))

    @cached_property
    def observed(self) -> list[SeriesRows]:
        """The rows of each table of observations."""
        return [part.by_series(self.observations.points.ids) for part in self.observations.parts]


def read_attributes(
    listed_tables: list[ListedTable], reading: Reading, ids: np.ndarray | None
) -> list[SeriesRows]:
    """Read static tables and join them by id: for the series `ids`, or for all that they name."""
    tables = [read_table(t, ("id",), reading.amended(own), "static") for t, own in listed_tables]
    if ids is None:
        every = np.array(sorted({name for table in tables for name in table.ids()[1]}), object)
        return _join_by_id([SeriesRows.of(table, every) for table in tables])
    found = [SeriesRows.of(table, ids) for table in tables]
    if found and not any(len(rows.owner) for rows in found):
        raise InputError(
            f"{tables[0].name}: none of its ids ({listed(found[0].spare)}) is that of a series "
            f"({listed(list(ids))}); ids are compared as text"
        )
    for rows in found:
        if len(absent := ids[rows.first_rows() < 0]):
            message = f"no row, and so no attributes, for {len(absent):,} series"
            notify(message, rows.table.name, absent)
    return _join_by_id(found)


def _join_by_id(tables: list[SeriesRows]) -> list[SeriesRows]:
    """Move each column that several tables share into a table of its own, with all their cells.

    Every column is then in one table, where an id's cells must agree.
    """
    holders: dict[str, list[SeriesRows]] = {}
    for rows in tables:
        for key, title in rows.table.titles.items():
            if key != rows.table.roles["id"] and not rows.table.reading.ignores(title):
                holders.setdefault(key, []).append(rows)
    shared = {key: parts for key, parts in holders.items() if len(parts) > 1}
    joined = []
    for rows in tables:
        columns = rows.table.columns.items()
        own = {k: cells for k, cells in columns if k not in shared or k == rows.table.roles["id"]}
        joined.append(replace(rows, table=replace(rows.table, columns=own)))
    for key, parts in shared.items():
        filled = [(p, np.flatnonzero(Cells.read(p.table, key).filled)) for p in parts]
        owner = np.concatenate([part.owner[rows] for part, rows in filled])
        table = stack_rows([(part.table, rows) for part, rows in filled], key)
        joined.append(SeriesRows(table, parts[0].ids, owner))
    return joined
