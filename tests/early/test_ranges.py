"""A change of unit is reported once; illness and typing errors are not."""

import json
from dataclasses import replace

import numpy as np
import pytest

from contime.data.series import SeriesSet
from contime.early.scoring.ranges import RangeWatch, range_notes
from contime.evaluation.shift import Profile

NAMES = ("temperature", "glucose", "weight")


def stays(count, seed):
    random = np.random.default_rng(seed)
    series, time, variable = np.indices((count, 6, 3)).reshape(3, -1)
    level = random.normal(size=(count, 3))[series, variable] + random.normal(0, 0.3, len(series))
    value = np.choose(variable, [37 + 0.6 * level, 130 * 1.4**level, 80 * 1.2**level])
    return SeriesSet.build(np.arange(count).astype(str), series, time, variable, value, NAMES)


PROFILE = Profile.from_json(json.loads(json.dumps(Profile.of(stays(500, 0)).to_json())))


def reports(series):
    """A stream, which is given the same values one by one, must report the same variables."""
    live = []
    watch = RangeWatch(PROFILE, NAMES, live.append)
    for row in zip(series.ids[series.owner], series.variable, series.value, strict=True):
        watch.see(*row)
    notes = range_notes(PROFILE, series)
    assert [note.split()[0] for note in live] == [note.split()[0] for note in notes]
    return notes


@pytest.mark.parametrize(
    ("variable", "convert", "count"),
    [(0, lambda c: c * 1.8 + 32, 1), (1, lambda mg: mg / 18, 1), (2, lambda kg: kg * 2.2, 30)],
)
def test_a_change_of_unit_is_reported_once(variable, convert, count):
    new = stays(count, 1)
    value = np.where(new.variable == variable, convert(new.value), new.value)
    (message,) = reports(replace(new, value=value))
    assert message.startswith(f"'{NAMES[variable]}' has left its training range")


@pytest.mark.parametrize("share", [0.05, 0.5])
def test_a_mix_of_two_units_is_reported(share):
    new = stays(200, 1)
    other = (new.variable == 0) & (np.random.default_rng(0).random(len(new.value)) < share)
    (message,) = reports(replace(new, value=np.where(other, new.value * 1.8 + 32, new.value)))
    assert "'temperature'" in message and "of 1,200 values" in message


def test_a_stream_notices_a_change_after_a_long_time():
    said = []
    watch = RangeWatch(PROFILE, NAMES, said.append)
    for number, value in enumerate([37.0] * 50_000 + [98.6] * 30):
        watch.see(str(number), 0, value)
    assert len(said) == 1


def test_new_patients_a_fever_and_a_typing_error_are_not():
    new = stays(3000, 2)
    new.value[:18:3], new.value[100] = 41.5, 999999
    assert reports(new) == []


def test_ranges_are_round_and_need_several_patients():
    assert PROFILE.ranges["glucose"][0] % 10 == PROFILE.ranges["glucose"][1] % 10 == 0
    assert Profile.of(stays(9, 0)).ranges == {}
