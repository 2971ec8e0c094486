import numpy as np
import pandas as pd
import pytest

from contime import InputError, InputNotice
from contime.data.readers import Reading, read_labelled, read_notes, read_training

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")


def observed(*ids):
    return pd.DataFrame({"id": np.repeat(ids, 2), "time": [0, 1] * len(ids), "x": 0.5})


def labels_of(X, y, **reading):
    return read_training(X, y, reading=Reading(**reading))[1].labels.tolist()


def test_labels_of_a_file_stay_text_and_may_repeat(saved):
    path = saved("Label;ID\n-1;007\nNone;NA\n-1;007\n")
    assert labels_of(observed("007", "NA"), path, missing="-1") == ["-1", "None"]


def test_both_encodings_of_an_accent_are_one_class(saved):
    path = saved("id,label\na,gu\u00e9ri\nb,malade\na,gue\u0301ri\nc,gue\u0301ri\n")
    assert labels_of(observed(*"abc"), path) == ["guéri", "malade", "guéri"]


@pytest.mark.parametrize("kinds", [(0, 1), (False, True), (0.5, 2.0), ("no", "yes")])
def test_labels_in_python_keep_their_type_in_every_form(kinds):
    by_id = dict(zip("ab", kinds, strict=True))
    frame = pd.DataFrame({"id": list("ab"), "label": kinds})
    for y in (by_id, pd.Series(by_id), frame, list(kinds[::-1]), np.array(kinds[::-1])):
        labels = labels_of(observed("b", "a"), y)
        assert labels == list(kinds) and type(labels[0]) is type(kinds[0])
    with pytest.raises(InputError, match="index the labels by id"):
        labels_of(observed("b", "a"), pd.Series(kinds))


def test_later_labels_come_as_those_of_fit_and_may_be_of_one_class(saved):
    path, X = saved("id,label\na,0\nb,1\n"), observed("a", "b")
    from_text, from_numbers = read_training(X, path)[0], read_training(X, [0, 1])[0]
    assert read_labelled(from_text, X, [1, 1]).labels.tolist() == ["1", "1"]
    assert read_labelled(from_text, X, [0.0, 1.0]).labels.tolist() == ["0", "1"]
    assert read_labelled(from_numbers, X, path).labels.tolist() == [0, 1]


def test_positive_sets_one_class_against_the_rest():
    X, y = observed(*"abcd"), ["ADMITTED", "Home", "left", "ADMITTED"]
    schema, cohort = read_training(X, y, reading=Reading(positive="ADMITTED"))
    assert cohort.labels.tolist() == ["ADMITTED", "other", "other", "ADMITTED"]
    assert read_labelled(schema, X, ["Home"] * 4).labels.tolist() == ["other"] * 4
    assert labels_of(X, [0, 1, 1, 0], positive=1) == [0, 1, 1, 0]
    with pytest.raises(InputError, match="no label is 'dead'; give --positive one of 'ADMITTED'"):
        labels_of(X, y, positive="dead")


def test_the_label_may_be_a_column_and_is_then_no_variable():
    X = observed("a", "b").assign(died=[0, None, None, 1])
    schema, cohort = read_training(X, None, reading=Reading(label="died", use="died"))
    assert cohort.labels.tolist() == [0, 1] and schema.variables == ("x",)
    assert cohort.events is None


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,x\nb,y\na,y\n", "line 4: id 'a' has conflicting labels: 'y' here and 'x' on line 2"),
        ("a,x\nb,\n", "line 3: id 'b' has no label"),
        ("a,x\nb,NA\n", "line 3: id 'b' has no label"),
        ("a,x\nb,x\n", "every label is 'x'"),
        ("a,Yes\nb,no\nc,yes\n", "line 4: labels 'yes' and 'Yes' look like one class"),
        ("a,1\nb,0\nc,1.0\n", "line 4: labels '1.0' and '1'"),
    ],
)
def test_unusable_labels(saved, rows, message):
    with pytest.raises(InputError, match=message):
        labels_of(observed(*sorted({row[0] for row in rows.split()})), saved("id,label\n" + rows))


def test_every_series_needs_a_label_but_not_the_reverse(saved):
    X = observed("b", "007")
    with pytest.raises(InputError, match=r"row 2: series '007' has no label .* it is not '7'"):
        labels_of(X, saved("id,label\n7,x\nb,y\n"))
    with pytest.warns(InputNotice, match="no observations: 'c'"):
        assert labels_of(X, saved("id,label\nc,\nb,y\n007,x\n")) == ["x", "y"]


def test_notes_take_their_own_names_patients_and_subgroups(saved):
    notes = saved("Case,Story,Sex\n9,fell,F\n10,cut,M\n2,burn,\n")
    labels = saved("Case,Went,mrn\n2,home,p1\n9,ward,p1\n10,left,\n", "labels.csv")
    reading = Reading(id="case", text="story", label="went", positive="ward", group="mrn")
    assert read_notes(notes, reading, labels=labels, by="sex").to_dict("list") == {
        "id": ["2", "9", "10"],
        "text": ["burn", "fell", "cut"],
        "label": ["other", "ward", "other"],
        "group": ["p1", "p1", "note 10"],
        "by": ["", "F", "M"],
        "position": [2, 0, 1],
    }
    one_class = saved("id,text,label\na,fell,1\n")
    assert read_notes(one_class, classes=(0, 1))["label"].tolist() == [1]


def test_notes_keep_their_commas_quotes_and_line_breaks(saved):
    path = saved(
        'id,text,label\r\nn2,NA,b\r\nn1,"Pale, said ""ow"".\r\n\r\nn9,x,y",a\r\nn3,5" cut,b'
    )
    assert read_notes(path)[["id", "text", "label"]].to_numpy().tolist() == [
        ["n1", 'Pale, said "ow".\n\nn9,x,y', "a"],
        ["n2", "NA", "b"],
        ["n3", '5" cut', "b"],
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('a,"one\ntwo"\nb,pale, sweating\n', "line 4: 3 cells .* needs quotes"),
        ('a,"never closed\nb,fine\n', "line 2: a quote opens"),
        ('a,"stray\nb,fine\nc,"quoted"\n', "line 2: a quote opens"),
        ("a,one\na,two\n", "line 3: id 'a' has conflicting texts"),
        ("a,x\nb," + "y" * 1_000_001, "line 3: .* limit is 1,000,000"),
    ],
    ids=["comma", "open quote", "stray quote", "one id", "too long"],
)
def test_notes_are_never_merged_or_cut_silently(saved, rows, message):
    with pytest.raises(InputError, match=message):
        read_notes(saved("id,text\n" + rows), labelled=False)


def test_positive_does_not_merge_two_classes_that_differ_in_case():
    X = observed(*"abcd")
    with pytest.raises(InputError, match="labels 'a' and 'A' look like one class"):
        labels_of(X, ["A", "a", "B", "B"], positive="A")
    assert labels_of(X, ["1", "1.0", "no", "No"], positive=1) == ["1", "1", "No", "No"]
