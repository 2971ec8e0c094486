"""A user's tables together: the observations, and the labels and static table that go with them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from contime.data.readers.assembly import clock_rows
from contime.data.readers.groups import numbered
from contime.data.readers.keyed import Keyed
from contime.data.readers.labels import Labels, label_table
from contime.data.readers.measurements import Measurements
from contime.data.readers.messages import listed, notify, quoted
from contime.data.readers.names import name_key
from contime.data.readers.outcomes import Outcomes, read_outcomes
from contime.data.readers.placement import TimedRows
from contime.data.readers.reading import Reading, option
from contime.data.readers.schema import Schema
from contime.data.readers.sources import Source, is_path, read_table
from contime.data.readers.table import no_column
from contime.data.readers.times import Times
from contime.data.readers.variables import Find
from contime.errors import InputError


@dataclass(frozen=True)
class Export:
    reading: Reading
    found: Measurements
    static: Keyed | None
    labels: Keyed | None  # None where they are a column of the observations, or not wanted
    typed: bool  # labels that are numbers stay numbers: those of a file are text

    @classmethod
    def read(
        cls,
        found: Measurements,
        static: Source | None,
        y: Any,
        reading: Reading,
        typed: bool,
    ) -> "Export":
        attributes = labels = None
        if isinstance(static, list):
            (static,) = static
        if static is not None:
            attributes = Keyed.of(
                read_table(static, ("id",), reading, name="static"), found.moments.ids
            )
            _require_ids(attributes)
        if y is not None:
            ids = found.moments.ids[found.moments.appearance]
            labels = Keyed.of(
                label_table(y, ids, reading, found.positional, found.container), found.moments.ids
            )
        return cls(reading, found, attributes, labels, typed)

    @classmethod
    def for_model(cls, schema: Schema, X: Any, static: Source | None, y: Any = None) -> "Export":
        """Only the columns that the model remembers are read."""
        channels = sum(not variable.static for variable in schema.own)
        found = Measurements.read(X, schema.reading, lambda n: bool(schema.find(n)), channels)
        export = cls.read(found, static, y, schema.reading, not is_path(X if y is None else y))
        if static is None and not found.moments.times.missing.any():
            schema.require_static()
        return export

    def holder(self, column: str) -> Keyed | None:
        """The table that has a column: the labels, the static table or the observations."""
        for keyed in (self.labels, self.static):
            if keyed and name_key(column) in keyed.table.columns:
                return keyed
        return self._observed if name_key(column) in self.found.table.columns else None

    def require(self, column: str, flag: str) -> Keyed:
        if keyed := self.holder(column):
            return keyed
        tables = [keyed.table for keyed in (self.labels, self.static) if keyed] or [
            self.found.table
        ]
        titles = list(dict.fromkeys(title for table in tables for title in table.titles.values()))
        raise InputError(
            f"{' and '.join(dict.fromkeys(table.name for table in tables))}: no column "
            f"{quoted(column)} for {flag} among {listed(titles, shown=20)}; "
            "pass the table that has it as --static"
        )

    def times(self, role: str) -> Times | None:
        """[series] the start or the event time, where a column is named for it."""
        if (title := getattr(self.reading, role)) is None:
            return None
        keyed, column = self.require(title, option(role)), name_key(title)
        return keyed.times(column, keyed.rows(column, self.reading.missing), self.reading)

    def patients(self, key: str | None = None) -> np.ndarray:
        """[series] a number for each patient of --group, or else of the column `key`."""
        title = self.reading.group or key
        if title is None or (keyed := self.holder(title)) is None:
            return np.arange(len(self.found.moments.ids))
        codes = keyed.texts(name_key(title), self.reading.missing)
        return numbered(codes, codes != "")

    def subgroups(self, title: str) -> np.ndarray:
        return self.require(title, "--by").texts(name_key(title))

    def outcomes(self, classes: tuple[Any, ...] | None, label_turns: bool = False) -> Outcomes:
        keyed = self.labels or self._observed
        if "label" not in keyed.table.roles:
            header = list(keyed.table.titles.values())
            cause = no_column(keyed.table.name, header, ["label"], self.reading)
            raise InputError(f"{cause}, or give a table of labels")
        labels = Labels.read(keyed, self.typed, self.reading.positive)
        labels.require_all(self._observed)
        outcomes = read_outcomes(
            labels, self.reading, self.times("event_time"), classes, label_turns
        )
        if outcomes.events is not None:
            _require_one_clock(outcomes.events, self.found.moments.times, outcomes.source)
        return outcomes

    def timed(self, outcomes: Outcomes | None) -> np.ndarray:
        """[moments] whether it has a time, and one before its series' event."""
        times = self.found.moments.times
        if outcomes is None or outcomes.events is None or outcomes.events.missing.all():
            return ~times.missing
        events = outcomes.events.take(self.found.moments.series)
        return ~times.missing & (events.missing | (times.values < events.values))

    def clock_rows(self, find: Find, outcomes: Outcomes | None) -> TimedRows:
        return clock_rows(self.found, find, self.timed(outcomes), self.times("start"))

    @cached_property
    def _observed(self) -> Keyed:
        return self.found.keyed()


def _require_ids(static: Keyed) -> None:
    absent = static.ids[static.first_rows() < 0]
    if len(absent) == len(static.ids):
        raise InputError(
            f"{static.table.name}: none of its ids ({listed(static.spare)}) is that of a series "
            f"({listed(list(absent))}); ids are compared as text"
        )
    if len(absent):
        notify(f"{static.table.name}: no row, and so no attributes, for {listed(list(absent))}")


def _require_one_clock(events: Times, times: Times, source: str) -> None:
    if events.missing.all():
        return
    if (events.kind == "timestamps") != (times.kind == "timestamps"):
        raise InputError(
            f"{source}: the event times are {events.kind}, but the observations' are {times.kind}; "
            "write both alike"
        )
    if events.zoned != times.zoned:
        raise InputError(
            f"{source}: of the event times and the observations', only one has a time zone; "
            "give it for both or for neither"
        )
