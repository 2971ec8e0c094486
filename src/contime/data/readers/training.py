"""Reading training data, which settles how a model reads all later data."""

from dataclasses import replace
from typing import Any

import numpy as np

from contime.data.readers.arrays import distinct
from contime.data.readers.assembly import unobserved
from contime.data.readers.cohort import Cohort, before_events, gather
from contime.data.readers.containers import ARRAY
from contime.data.readers.export import Export
from contime.data.readers.groups import numbered, with_copies
from contime.data.readers.horizon import fit_timeline
from contime.data.readers.labels import one_class
from contime.data.readers.learning import Learner, report_left_out
from contime.data.readers.measurements import Measurements, marks_of, value_columns, wide_sheets
from contime.data.readers.messages import listed, notify, quoted
from contime.data.readers.names import name_key
from contime.data.readers.outcomes import Outcomes
from contime.data.readers.reading import Reading
from contime.data.readers.schema import Schema
from contime.data.readers.sheets import Sheet
from contime.data.readers.sources import Source, is_frame, is_path
from contime.data.readers.table import require_named
from contime.data.readers.timeline import Horizon
from contime.data.readers.variables import MAX_VARIABLES, NO_VALUE, Variable, in_order, input_names
from contime.errors import InputError


def read_training(
    X: Any,
    y: Any,
    *,
    static: Source | None = None,
    reading: Reading | None = None,
    horizon: Horizon = None,
    origin: str = "auto",
    rolling: bool = False,
) -> tuple[Schema, Cohort]:
    """With `y` None, the label is a column of `X`."""
    reading = reading or Reading()
    ignored = set(map(name_key, reading.ignore))
    found = Measurements.read(X, reading, lambda name: name_key(name) not in ignored)
    _check_count(found, ignored)
    if dates := found.moments.times.dates:  # one new patient's dates may not prove it
        reading = replace(reading, dialect=replace(reading.dialect, dates=dates))
    export = Export.read(found, static, y, reading, typed=not is_path(X if y is None else y))
    _check_options(export, labels_are_table=is_path(y) or is_frame(y))
    outcomes = export.outcomes(classes=None)

    patients = export.patients()
    learner = _learn(export, outcomes, patients)
    if not reading.group and (key := _patient_key(learner)):
        codes = learner.patient_keys[key]
        patients = numbered(codes, ~np.isnan(codes))
        learner = _learn(export, outcomes, patients)  # a word's holders are now fewer
        notify(f"{found.table.name}: series with one {quoted(key)} count as one patient's")
    else:
        key = None
    own = learner.variables()
    timed = {name_key(variable.name): variable for variable in own if not variable.static}
    if not timed:
        why = "; ".join(f"{quoted(n)}: {r}" for n, r in list(learner.left_out.items())[:5])
        raise InputError(
            f"{found.table.name}: no variable is left to use besides id and time"
            + (f" ({why}); --use takes one in" if why else "")
        )
    rows = export.clock_rows(lambda name: timed.get(name_key(name)), outcomes)
    schema = Schema(
        replace(reading, positive=outcomes.positive),
        fit_timeline(rows, horizon, origin),
        input_names(own),
        own,
        learner.left_out,
        outcomes.classes,
        outcomes.label_turns,
        key,
    )
    cohort = gather(schema, export, rows, outcomes)
    cohort = replace(cohort, groups=with_copies(patients, cohort.series))
    cohort = before_events(cohort, outcomes, schema)
    if (empty := np.isinf(cohort.series.first)).all():
        raise InputError(f"{found.table.name}: nothing is measured before the horizon")
    schema, cohort = _without_unobserved(schema, cohort.without(empty))
    assert cohort.labels is not None
    if len(present := set(cohort.labels.tolist())) < 2:
        raise one_class(f"{outcomes.source}, of the series that can be used", *present)
    learner.report()
    report_left_out(found.table.name, schema.left_out)
    return replace(schema, classes=tuple(c for c in schema.classes if c in present)), cohort


def _check_count(found: Measurements, ignored: set[str]) -> None:
    """Event codes are not counted: of those, the commonest are kept."""
    names = [name for sheet in found.sheets for name in sheet.valued()]
    if (count := sum(name_key(name) not in ignored for name in names)) > MAX_VARIABLES:
        raise InputError(
            f"{found.table.name}: {count:,} variables, and the limit is {MAX_VARIABLES}; "
            "keep the rows or columns that matter"
        )


def _check_options(export: Export, labels_are_table: bool) -> None:
    """A misspelt option must not pass: what it was meant to leave out would be used."""
    reading, found = export.reading, export.found
    if not found.container:
        require_named(found.table, ("id", "time", "variable", "value"), reading)
    if labels_are_table or export.labels is None:
        require_named(export.labels.table if export.labels else found.table, ("label",), reading)
    if reading.group:
        export.require(reading.group, "--group")
    names = [name for sheet in found.sheets for name in sheet.names] + found.unread
    names += export.static.table.titles.values() if export.static else []
    known = set(map(name_key, names))
    for flag, given in (("--use", reading.use), ("--ignore", reading.ignore)):
        for name in given:
            if name_key(name) not in known and (flag == "--use" or not export.holder(name)):
                raise InputError(
                    f"{found.table.name}: {flag} {quoted(name)} is none of "
                    f"{listed(names, shown=20)}"
                )


def _learn(export: Export, outcomes: Outcomes, patients: np.ndarray) -> Learner:
    found, reading = export.found, export.reading
    labels = np.unique(outcomes.labels, return_inverse=True)[1]
    learner = Learner(reading, patients, labels, by_position=found.table.name == ARRAY)
    owner = found.keyed().owner
    timed = np.flatnonzero(found.moments.spread(export.timed(outcomes)))
    timeless = np.flatnonzero(found.moments.spread(found.moments.times.missing))
    for sheet in found.sheets:
        learner.learn(sheet, sheet.variables(timed), owner, "timed rows")
    if static := export.static:
        table, columns = static.table, value_columns(static.table)
        read = [key for key in columns if key not in map(name_key, reading.ignore)]
        sheets = wide_sheets(table, read, marks_of(table, read, reading), reading)
        for column, sheet in zip(read, sheets, strict=True):
            rows = static.rows(column, reading.missing)
            learner.learn(sheet, sheet.variables(rows[rows >= 0]), static.owner, "static table")
        learner.ignore([table.titles[key] for key in columns if key not in read])
    if len(timeless):
        for sheet in found.sheets:
            learner.learn(sheet, _attributes(sheet, timed, timeless, owner), owner, "timeless rows")
    learner.ignore(found.unread)
    return learner


def _attributes(
    sheet: Sheet, timed: np.ndarray, timeless: np.ndarray, owner: np.ndarray
) -> list[tuple[str, np.ndarray]]:
    """The variables of rows with no time, but for those that have only lost it here and there."""
    measured = {name: len(distinct(owner[rows])) for name, rows in sheet.variables(timed)}
    return [
        (name, rows)
        for name, rows in sheet.variables(timeless)
        if not measured[name]
        or 2 * len(distinct(owner[rows[sheet.cells.filled()[rows]]])) > measured[name]
    ]


def _patient_key(learner: Learner) -> str | None:
    """An identifier that several series share is their patient's, if it leaves enough groups."""
    counts = {}
    for name, codes in learner.patient_keys.items():
        given = codes[~np.isnan(codes)]
        if max(10, len(codes) / 20) <= (count := len(np.unique(given))) < len(given):
            counts[name] = count + len(codes) - len(given)
    return min(counts, key=lambda name: counts[name], default=None)


def _without_unobserved(schema: Schema, cohort: Cohort) -> tuple[Schema, Cohort]:
    if not (unseen := unobserved(schema, cohort.series)):
        return schema, cohort
    kept: list[Variable] = [variable for variable in schema.own if variable not in unseen]
    own, renumbered = in_order(kept), np.zeros(len(schema.variables), np.int32)
    for old, new in zip(kept, own, strict=True):
        renumbered[old.inputs] = new.inputs
    left_out = schema.left_out | {variable.name: NO_VALUE for variable in unseen}
    schema = replace(schema, variables=input_names(own), own=own, left_out=left_out)
    variable = renumbered[cohort.series.variable]
    series = replace(
        cohort.series, variable=variable, variables=schema.variables, static=schema.static
    )
    return schema, replace(cohort, series=series)
