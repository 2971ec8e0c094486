"""The contract that every module in contime.data.sources meets. A new one is picked up here."""

import re

import numpy as np
import pytest
from scipy import stats

from contime.data import catalog, store
from contime.data.pipeline import manifest
from contime.data.pipeline.prepare import prepare
from contime.errors import InputError
from contime.study.splits import split

SOURCES = catalog.sources()
EMBEDDED = [name for source in SOURCES.values() if not source.files for name in source.datasets]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for name, source in SOURCES.items():
        if not source.files:
            prepare(name, root)
    return root


@pytest.mark.parametrize("name", SOURCES)
def test_a_source_can_verify_each_of_its_files(name):
    module, source = catalog.modules()[name], SOURCES[name]
    for file in source.files + source.published:
        assert re.fullmatch("[0-9a-f]{32,64}", file.sha256 or file.content)
        assert file.content is None or callable(module.content_digest)
    assert bool(source.files) == bool(source.folder) == bool(source.download_mb)


def test_data_set_names_are_unique():
    assert sum(len(source.datasets) for source in SOURCES.values()) == len(catalog.datasets())


def test_unknown_and_unprepared_data_sets_are_named(tmp_path):
    with pytest.raises(InputError, match=r"'physio'.*physionet"):
        catalog.describe("physio")
    with pytest.raises(InputError, match="'moons' is not prepared"):
        store.load("moons", tmp_path)


@pytest.mark.parametrize("name", EMBEDDED)
def test_an_embedded_data_set_meets_the_contract(name, root):
    dataset, kind = store.load(name, root), catalog.describe(name).kind
    assert dataset.units["id"].is_unique and dataset.units["group"].notna().all()
    if kind == "series":
        assert list(dataset.series.ids) == list(dataset.units["id"])
        assert np.isfinite(dataset.series.value).all()
        assert 0 <= dataset.series.time.min() <= dataset.series.time.max() <= dataset.horizon
    elif kind == "notes":
        assert (dataset.units["text"].str.len() > 0).all()
    elif kind == "images":
        assert dataset.array.dtype == np.uint8 and dataset.array.ndim == 3
    else:
        assert dataset.array.shape == (len(dataset), 2)
    for rows in vars(split(dataset, 0, seed=0)).values():
        assert set(dataset.labels[rows]) == set(range(len(dataset.classes)))


def test_preparing_again_gives_the_same_bytes(root, tmp_path):
    for name in EMBEDDED:
        prepare(catalog.describe(name).source, tmp_path)
        assert manifest.data_hash(name, tmp_path) == manifest.data_hash(name, root)


@pytest.mark.parametrize(
    ("name", "cdf"),
    [
        ("uniform", stats.uniform.cdf),
        ("early", stats.norm(0.25, 0.1).cdf),
        ("late", stats.norm(0.75, 0.1).cdf),
        ("bimodal", lambda t: (stats.norm.cdf(t, 0.25, 0.1) + stats.norm.cdf(t, 0.75, 0.1)) / 2),
    ],
)
def test_synthetic_sets_follow_the_paper(name, cdf, root):
    dataset = store.load(name, root)
    series, signal = dataset.series, dataset.series.value != 0
    assert np.bincount(dataset.labels).tolist() == [2500, 2500]
    assert (np.diff(series.offsets) == 10).all()
    np.testing.assert_array_equal(series.value[signal], 2 * dataset.labels - 1)
    np.testing.assert_array_equal(series.time[signal], dataset.units["signal_time"])
    for label in (0, 1):
        assert stats.kstest(series.time[signal][dataset.labels == label], cdf).statistic < 0.04


def test_planted_words_decide_the_label(root):
    notes = store.load("planted-notes", root)
    home, admitted = (
        notes.units["text"].str.lower().str.contains("|".join(notes.facts["planted"][name]))
        for name in notes.classes
    )
    assert (home != admitted).all()
    assert (admitted == notes.labels).mean() == pytest.approx(0.95, abs=0.015)
