"""The sepsis cohort and the UCR archive, on small tables with known answers."""

import numpy as np
import pandas as pd
import pytest

from contime.data.sources import sepsis, ucr
from contime.errors import InputError
from contime.study.splits import split


def stay(patient, hours, first_positive=None, start=1):
    hour = np.arange(1, hours + 1)
    columns = {"patient": patient, "HR": 60.0 + hour, "Lactate": np.where(hour == 3, 2.0, np.nan)}
    label = (hour >= (first_positive or np.inf)).astype(int)
    descriptors = dict.fromkeys(sepsis.DESCRIPTORS, 1)
    return pd.DataFrame(columns | descriptors | {"ICULOS": hour + start - 1, "SepsisLabel": label})


def test_sepsis_keeps_the_first_day_of_stays_that_were_not_yet_septic(tmp_path):
    stays = [
        stay("short", 23),
        stay("early", 30, 24),
        stay("later", 30, 25),
        stay("well", 24, start=5),
    ]
    table = pd.concat(stays)
    table.sample(frac=1, random_state=0).to_parquet(tmp_path / "training_setA.parquet")
    (found,) = sepsis.build(tmp_path)
    assert dict(zip(found.units["id"], found.labels, strict=True)) == {"later": 1, "well": 0}
    series = found.series
    assert set(series.variables) == {"HR", "Lactate", *sepsis.DESCRIPTORS}
    assert np.diff(series.offsets).tolist() == [24 + 1 + 5] * 2 and series.end.tolist() == [24, 24]
    pulse = series.variable == series.variables.index("HR")
    np.testing.assert_array_equal(series.value[pulse], 60 + series.time[pulse])
    table[table.columns[::-1]].to_parquet(tmp_path / "other.parquet")
    assert len({sepsis.content_digest(path) for path in tmp_path.iterdir()}) == 1


def rows(count, seed=0):
    values = np.random.default_rng(seed).normal(3, 2, (count, 30))
    return np.column_stack([np.resize([-1, 1], count), values])


@pytest.mark.parametrize(("training", "validation"), [(99, 0), (100, 20)])
def test_ucr_keeps_the_official_test_series(training, validation):
    found = ucr.from_tables("Toy", rows(training), rows(7, seed=1))
    parts = split(found, 3, seed=5)
    assert parts.test.tolist() == list(range(training, training + 7))
    assert (len(parts.train), len(parts.validation)) == (training - validation, validation)
    assert found.classes == ("-1", "1") and found.facts == {"normalised": False}


def test_ucr_reads_the_publisher_s_folders_with_gaps_and_padding(tmp_path):
    table = rows(4)
    table[0, 5], table[1, 21:] = np.nan, np.nan
    values = table[:, 1:]
    values -= np.nanmean(values, axis=1, keepdims=True)
    values /= np.nanstd(values, axis=1, keepdims=True)
    (tmp_path / "Toy").mkdir()
    for part in ucr.PARTS:
        np.savetxt(tmp_path / f"Toy/Toy_{part}.tsv", table, delimiter="\t")
    (found,) = ucr.build(tmp_path)
    assert (found.name, found.horizon, found.facts) == ("ucr-Toy", 30, {"normalised": True})
    assert found.series.end[:3].tolist() == [30, 20, 30]
    assert np.diff(found.series.offsets)[:3].tolist() == [29, 20, 30]
    (tmp_path / "Toy/Toy_TEST.tsv").write_text("1\tabc\n")
    with pytest.raises(InputError, match=r"Toy_TEST\.tsv: not a table"):
        list(ucr.build(tmp_path))
