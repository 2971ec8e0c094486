import pandas as pd
import pytest

from contime import InputError, InputNotice
from contime.data.readers import labels_for, read_labels, read_notes, read_observations


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        (tmp_path / "in.csv").write_bytes(content.encode())
        return tmp_path / "in.csv"

    return saved


def test_labels_stay_text_and_may_repeat(saved):
    labels = read_labels(saved("Label;ID\n-1;007\nNone;NA\n-1;007\n"))
    assert labels.to_dict() == {"007": "-1", "NA": "None"}


def test_both_encodings_of_an_accent_are_one_class(saved):
    labels = read_labels(saved("id,label\na,gu\u00e9ri\nb,malade\na,gue\u0301ri\nc,gue\u0301ri\n"))
    assert labels.to_dict() == {"a": "guéri", "b": "malade", "c": "guéri"}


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
        read_labels(saved("id,label\n" + rows))


def test_every_series_needs_a_label_but_not_the_reverse(saved):
    found = read_observations(pd.DataFrame({"id": ["b", "007"], "time": 0, "x": 1}))
    with pytest.raises(InputError, match=r"row 1: series '007' has no label .* it is not '7'"):
        labels_for(found, read_labels(saved("id,label\n7,x\nb,y\n")))
    with pytest.warns(InputNotice, match="no observations: 'c'"):
        labels = labels_for(found, read_labels(saved("id,label\nc,x\nb,y\n007,x\n")))
    assert list(labels) == ["x", "y"]


def test_notes_keep_their_commas_quotes_and_line_breaks(saved):
    path = saved(
        'id,text,label\r\nn2,NA,b\r\nn1,"Pale, said ""ow"".\r\n\r\nn9,x,y",a\r\nn3,5" cut,b'
    )
    assert read_notes(path).to_numpy().tolist() == [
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
