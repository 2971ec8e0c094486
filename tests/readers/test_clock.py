"""Which times a table's series are believed to have, and what a timeline learns from them."""

import warnings

import numpy as np
import pytest

from contime import InputError, InputNotice
from contime.data.readers.horizon import fit_timeline
from contime.data.readers.moments import Moments
from contime.data.readers.placement import TimedRows, place, survey
from contime.data.readers.timeline import Timeline
from contime.data.readers.times import Times

STAY = [0, 0.8, 1.2, 4.7, 8.8, 11.3, 13, 16.4, 21.3, 24]
ZERO, FIRST = Timeline(False, "zero", 24), Timeline(False, "first", 24)


def rows(*series, ticks=(), starts=None):
    """Each series is a list of measured times; `ticks` are the first one's valueless rows."""
    owner = np.repeat(np.arange(len(series)), [len(times) for times in series])
    time = np.concatenate([*series, ticks]).astype(float)
    ids, measured = np.arange(len(series)).astype(str), np.arange(len(time)) < len(owner)
    owner = np.append(owner, [0] * len(ticks)).astype(int)
    moments = Moments.of_runs(ids, owner, Times(time), np.arange(len(time) + 1))
    return TimedRows(
        "table",
        ids,
        moments.series,
        moments.times,
        moments.any(measured),
        moments.runs,
        starts=None if starts is None else Times(np.array(starts, float)),
    )


def outcome(timeline, table):
    placed, concerns = survey(timeline, table)
    used = sorted(placed.time[placed.used & table.measured & (table.series == 0)].round(6))
    return used, round(placed.end[0], 6), {name for name, hit in concerns.items() if hit[0]}


@pytest.mark.parametrize("strays", [[2400], [2400, 1e9], [-4e5], [-4e5, -9e3], [-25], [-4e5, 99]])
@pytest.mark.parametrize("length", [2, 3, 10])
def test_strays_move_neither_the_start_nor_the_end(strays, length):
    stay = STAY[:length]
    assert outcome(FIRST, rows(stay + strays)) == (stay, stay[-1], {"stray"})


@pytest.mark.parametrize("tick", [-1e5, -20, -0.5])
def test_a_row_without_a_value_starts_no_clock(tick):
    assert outcome(FIRST, rows(STAY, ticks=[tick])) == (STAY, 24, set())


def test_a_tick_extends_a_series_unless_it_is_astray():
    assert outcome(ZERO, rows([0, 1], ticks=[25]))[1:] == (25, set())
    assert outcome(ZERO, rows([0, 1], ticks=[9999]))[1:] == (1, {"stray"})


@pytest.mark.parametrize("timeline", [ZERO, FIRST])
@pytest.mark.parametrize("factor", [60, 3600])
def test_nothing_is_used_of_a_series_in_a_smaller_unit(timeline, factor):
    assert outcome(timeline, rows(np.multiply(STAY, factor), STAY)) == ([], 0, {"unit"})


def test_a_larger_unit_is_reported():
    timeline = fit_timeline(rows(STAY, STAY))
    assert outcome(timeline, rows(np.divide(STAY, 24)))[2] == {"hurried"}


def test_a_reused_id_is_reported():
    assert outcome(FIRST, rows(STAY + list(np.add(STAY, 900)))) == (STAY, 24, {"second stay"})
    assert outcome(ZERO, rows(STAY + STAY))[2] == {"repeat"}


def test_zero_stays_admission_and_earlier_values_are_known_then():
    table = rows([-130, *STAY], STAY, STAY)
    timeline = fit_timeline(table)
    assert (timeline.origin, timeline.horizon) == ("zero", 24)
    assert outcome(timeline, table) == ([0, *STAY], 24, {"earlier"})


def test_given_starts():
    table = rows([99, 103, 110], [7, 12], starts=[100, 2])
    timeline = fit_timeline(table)
    assert outcome(timeline, table) == ([0, 3, 10], 10, {"earlier"})
    assert outcome(timeline, rows([99, 103], starts=[5000])) == ([], 0, {"empty"})
    with pytest.raises(InputError, match="no start for series '1'"):
        place(timeline, rows([1], [2], starts=[0, np.nan]))


def random_stays(count):
    random = np.random.default_rng(0)
    return [[0, *np.sort(random.uniform(0, 24, 12)), 24] for _ in range(count)]


@pytest.mark.parametrize(
    ("spoil", "every"),
    [
        (lambda stay: [-4e5, *stay], 1),
        (lambda stay: [*stay, 9999], 1),
        (lambda stay: [time * 60 for time in stay], 8),
        (lambda stay: [*stay, *(time + 5000 for time in stay)], 8),
    ],
)
@pytest.mark.parametrize("origin", ["zero", "first"])
def test_faults_in_training_do_not_stretch_the_horizon(spoil, every, origin):
    stays = [stay if i % every else spoil(stay) for i, stay in enumerate(random_stays(64))]
    timeline = fit_timeline(rows(*stays), origin=origin)
    assert timeline.horizon == 24
    assert 4 < timeline.pause < 12


def test_gaps_longer_than_a_short_horizon_are_no_strays_if_training_had_them():
    daily = rows(*[[0, 24, 48, 72]] * 5)
    assert outcome(fit_timeline(daily, 6), daily) == ([0], 72, set())


def test_a_series_is_placed_alike_alone_and_among_others():
    random = np.random.default_rng(1)
    pool = [0, 1, 2, 3, 9, 18, 24, 25, 30, 60, 61, 62, 400, -3, -900]
    series = [random.choice(pool, random.integers(1, 9)) for _ in range(150)]
    for timeline in (ZERO, FIRST):
        table = rows(*series)
        together = survey(timeline, table)[0]
        for index, times in enumerate(series):
            alone, own = survey(timeline, rows(times[::-1]))[0], table.series == index
            assert (alone.starts[0], alone.end[0]) == (together.starts[index], together.end[index])
            assert alone.used.tolist() == together.used[own].tolist()


def test_notices_name_the_series_and_clean_rows_get_none():
    with pytest.warns(InputNotice, match="stray times.* series '1'"):
        place(ZERO, rows(STAY, [*STAY, 2400]))
    with warnings.catch_warnings(action="error"):
        place(ZERO, rows(STAY, STAY))


def test_a_sparsely_measured_series_is_in_no_other_unit():
    timeline = fit_timeline(rows(*[range(49)] * 5))
    assert outcome(timeline, rows(range(0, 200, 6))) == (list(range(0, 49, 6)), 198, set())
    assert outcome(timeline, rows(range(0, 2880, 60)))[2] == {"unit"}
