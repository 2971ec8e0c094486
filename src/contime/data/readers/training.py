"""Reading training data, which settles how a model reads all later data."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from contime.data.readers import questions
from contime.data.readers.alignment import fit_timeline
from contime.data.readers.cohort import Cohort, gather
from contime.data.readers.files.sources import is_frame, is_path
from contime.data.readers.files.table import require_named
from contime.data.readers.messages import collected_notes, notify
from contime.data.readers.names import NO_VALUE, name_key
from contime.data.readers.reading import Reading, option
from contime.data.readers.schema import Schema
from contime.data.readers.tables.assembly import unobserved
from contime.data.readers.tables.inputs import Inputs
from contime.data.readers.tables.labels import one_class
from contime.data.readers.tables.observations import Observations
from contime.data.readers.tables.outcomes import Outcomes, read_outcomes
from contime.data.readers.tables.selection import VariableSelector, candidates, report_left_out
from contime.data.readers.tables.series_rows import require
from contime.data.readers.timeline import Horizon, Timeline
from contime.data.readers.values.variables import in_order, input_names
from contime.errors import InputError, listed, quoted


def read_training(
    X: Any,
    y: Any,
    *,
    static: Any = None,
    reading: Reading | None = None,
    horizon: Horizon = None,
    origin: str = "auto",
    rolling: bool = False,
) -> tuple[Schema, Cohort]:
    """Read series and their labels, and settle the schema. With `y` None, `X` has the labels.

    With `rolling`, stays are read whole for a model of rolling risk, which has no horizon.
    """
    with collected_notes(anonymous=True) as notes:
        inputs = Inputs.read(X, y, static, reading or Reading())
        source = inputs.observations.table.name
        _check_options(inputs, named_labels=y is None or is_path(y) or is_frame(y))
        outcomes = read_outcomes(inputs, None, rolling)
        patients, column = inputs.patients
        if not inputs.reading.group and patients.max() + 1 < len(patients):
            notify(f"series with one {quoted(column)} stay on one side of every split", source)

        schema = _choose_variables(inputs, outcomes)
        timeline, cohort = gather(
            schema, inputs, outcomes, lambda times: fit_timeline(times, horizon, origin, rolling)
        )
        if (unusable := np.isinf(cohort.series.first)).all():
            raise InputError(f"{source}: nothing is measured before the horizon")
        schema, cohort = _without_unobserved(schema, cohort.without(unusable))
        assert cohort.labels is not None
        if len(present := set(cohort.labels.tolist())) < 2 and not rolling:
            raise one_class(f"{outcomes.source}, of the series that can be used", *present)
        _report_events(schema, inputs.observations)
        report_left_out(source, schema.left_out)
    classes = tuple(label for label in schema.classes if rolling or label in present)
    return replace(schema, timeline=timeline, classes=classes), replace(cohort, notes=tuple(notes))


def _choose_variables(inputs: Inputs, outcomes: Outcomes) -> Schema:
    """Settle all of the schema but its timeline, or stop with the data's questions."""
    found, labels = inputs.observations, np.unique(outcomes.labels, return_inverse=True)[1]
    timed = inputs.before_cutoff & outcomes.before_event(found.points)
    times = np.bincount(found.points.series[timed], minlength=len(labels))
    selector, asked = VariableSelector(inputs), list[str]()
    for candidate in candidates(inputs, timed):
        if variable := selector.consider(candidate):
            asked += questions.about_variable(variable, candidate, labels, times)
    own = selector.variables()
    schema = Schema(
        replace(inputs.reading, positive=outcomes.positive),
        Timeline(False, "zero", math.inf),
        input_names(own),
        own,
        selector.left_out,
        outcomes.classes,
        outcomes.label_turns,
    )
    for part in found.parts:
        asked += [*questions.about_dates(schema, part), *questions.about_units(schema, part)]
    asked += questions.about_padding(schema, found, timed, labels)
    if asked := [*asked, *questions.about_prediction_time(inputs)]:
        heading = [f"{len(asked)} questions before training:"] if len(asked) > 1 else []
        raise InputError("\n".join(heading + asked))
    if not schema.measured:
        why = "; ".join(f"{quoted(n)}: {r}" for n, r in list(schema.left_out.items())[:5])
        raise InputError(
            f"{found.table.name}: no variable is left to use besides id and time"
            + (f" ({why}); --use takes one in" if why else "")
        )
    return schema


def _check_options(inputs: Inputs, named_labels: bool) -> None:
    """Refuse a misspelt option, since what it was meant to leave out would be used."""
    found = inputs.observations
    for part in found.parts:
        require_named(part.table, () if part.container else ("id", "time", "variable", "value"))
    if named_labels:
        require_named(inputs.label_holder.table, ("label",))
    for role in ("group", "until"):
        for title in inputs.reading.titles(role):
            require(inputs.tables, title, option(role))
    if inputs.reading.unit and not any("variable" in part.table.roles for part in found.parts):
        raise InputError(f"{found.table.name}: --unit is for a long table, and this one is wide")
    names = [name for part in found.parts for name in part.names + part.unread]
    names += [title for rows in inputs.tables for title in rows.table.titles.values()]
    known = {name_key(name) for name in (*names, *map(found.table.reading.plain_name, names))}
    for table in (rows.table for rows in inputs.tables):
        for flag, given in (("--use", table.reading.use), ("--ignore", table.reading.ignore)):
            if unknown := [name for name in given if name_key(name) not in known]:
                among = listed(list(dict.fromkeys(names)), shown=20)
                raise InputError(f"{found.table.name}: {flag} {listed(unknown)} is none of {among}")


def _report_events(schema: Schema, found: Observations) -> None:
    """Name the variables that have no value, since their results may be in another column."""
    for part in found.parts:
        names = [n for n in part.names if (v := schema.find(n)) and v.coded and not v.static]
        if names and (spare := part.table.spare_titles()):
            notify(
                f"rows of {listed(names)} have no value, and are read as events; "
                f"if one of {listed(spare, shown=20)} has their results, add it with --value",
                part.table.name,
            )


def _without_unobserved(schema: Schema, cohort: Cohort) -> tuple[Schema, Cohort]:
    """Leave out the variables that no usable series has within the horizon."""
    if not (unseen := unobserved(schema, cohort.series)):
        return schema, cohort
    kept = [variable for variable in schema.own if variable not in unseen]
    own, renumbered = in_order(kept), np.zeros(len(schema.variables), np.int32)
    for old, new in zip(kept, own, strict=True):
        renumbered[old.inputs] = new.inputs
    left_out = schema.left_out | {variable.name: NO_VALUE for variable in unseen}
    schema = replace(schema, variables=input_names(own), own=own, left_out=left_out)
    series = replace(cohort.series, variable=renumbered[cohort.series.variable])
    series = replace(series, variables=schema.variables, static=schema.static)
    return schema, replace(cohort, series=series)
