import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime.data.dataset import Dataset, unit_table
from contime.errors import InputError
from contime.study.splits import split


def dataset(labels, groups=None, by_group=False, **columns):
    units = unit_table(range(len(labels)), labels, groups, **columns)
    return Dataset("made-up", ("a", "b", "c"), units, split_by_group=by_group)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 30)), min_size=1, max_size=80),
    st.booleans(),
    st.integers(0, 2**31),
)
def test_sides_partition_the_rows_and_test_sets_are_disjoint(rows, by_group, seed):
    labels, groups = np.array(rows).T
    splits = [split(dataset(labels, groups, by_group), index, seed) for index in range(10)]
    assert sorted(np.concatenate([s.test for s in splits])) == list(range(len(rows)))
    for s in splits:
        sides = (s.train, s.validation, s.test)
        assert sorted(np.concatenate(sides)) == list(range(len(rows)))
        if by_group:
            assert sum(len(set(groups[side])) for side in sides) == len(set(groups))


def test_every_side_has_the_prevalence_of_the_whole():
    data = dataset(np.arange(1000) < 100)
    for index in range(5):
        s = split(data, index, seed=1)
        counts = [np.bincount(data.labels[r]).tolist() for r in (s.train, s.validation, s.test)]
        assert counts == [[729, 81], [81, 9], [90, 10]]


def test_the_seed_alone_fixes_the_split():
    data = dataset(np.arange(200) % 2)
    assert np.array_equal(split(data, 2, 5).validation, split(data, 2, 5).validation)
    assert not np.array_equal(split(data, 2, 5).test, split(data, 2, 6).test)


def test_subject_folds_cover_everyone_and_always_train_on_a_class_of_two_subjects():
    subjects = np.repeat(np.arange(40), 4)
    data = dataset(np.where(subjects < 2, 2, subjects % 2), subjects)
    folds = [split(data, index, 3, "subject") for index in range(5)]
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(160))
    for fold in folds:
        assert not set(subjects[fold.test]) & set(subjects[[*fold.train, *fold.validation]])
        assert 2 in data.labels[fold.train]
    by_image = split(data, 0, 3)
    assert set(subjects[by_image.test]) & set(subjects[by_image.train])


def test_a_cut_in_time_is_the_same_for_every_index():
    data = dataset([0, 1, 0, 1], part=["train", "train", "validation", "test"])
    for index in (0, 17):
        s = split(data, index, seed=index)
        assert (list(s.train), list(s.validation), list(s.test)) == ([0, 1], [2], [3])


def test_a_split_that_does_not_exist_is_refused():
    with pytest.raises(InputError, match="10 test sets"):
        split(dataset([0, 1]), 10, 0)
    with pytest.raises(InputError, match="'patient'"):
        split(dataset([0, 1]), 0, 0, "patient")
