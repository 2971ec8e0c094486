import io
import tarfile

import pandas as pd

from contime.data import store
from contime.data.sources import physionet, physionet_b
from contime.study.train.context import Context
from contime.study.train.early.split import SeriesSplit

STAYS = {
    7: "00:00,RecordID,7 00:00,Age,54 00:00,Height,-1 01:30,HR,80 01:30,HR,82 02:00,pH,735",
    3: "00:00,RecordID,3 00:00,Gender,0 48:00,Temp,37.5 10:00,Temp,-17.8",
    9: "00:00,RecordID,9",
}


def pack(path, stays, newline="\n"):
    with tarfile.open(path, "w:gz") as archive:
        for stay, lines in stays.items():
            body = newline.join(["Time,Parameter,Value", *lines.split(), ""]).encode()
            member = tarfile.TarInfo(f"set-a/{stay}.txt")
            member.size = len(body)
            archive.addfile(member, io.BytesIO(body))
    return path


def test_stays_keep_only_possible_measurements(tmp_path):
    pack(tmp_path / "set-a.tar.gz", STAYS)
    (tmp_path / "Outcomes-a.txt").write_text("RecordID,In-hospital_death\n9,0\n7,1\n3,0\n")
    (dataset,) = physionet.build(tmp_path)
    s = dataset.series
    names = [s.variables[index] for index in s.variable]
    assert list(zip(s.ids[s.owner], s.time, names, s.value, strict=True)) == [
        ("3", 0, "Gender", 0),
        ("3", 48, "Temp", 37.5),
        ("7", 0, "Age", 54),
        ("7", 1.5, "HR", 80),
        ("7", 1.5, "HR", 82),
    ]
    assert list(s.ids) == ["3", "7", "9"] and list(dataset.labels) == [0, 1, 0]
    assert len(s.variables) == 41 and "RecordID" not in s.variables
    assert dataset.facts["impossible_values"] == 2


def test_a_repacked_archive_has_the_same_content_and_an_edited_one_does_not(tmp_path):
    original = physionet.content_digest(pack(tmp_path / "a", STAYS))
    repacked = pack(tmp_path / "b", dict(reversed(STAYS.items())), "\r\n")
    edited = pack(tmp_path / "c", STAYS | {7: STAYS[7].replace("82", "83")})
    assert physionet.content_digest(repacked) == original != physionet.content_digest(edited)


def test_set_b_joins_the_test_side_and_no_other(tmp_path):
    (folder := tmp_path / "processed/made-up").mkdir(parents=True)
    for letter, stays, source in ("a", range(40), physionet), ("b", range(50, 60), physionet_b):
        pack(tmp_path / f"set-{letter}.tar.gz", {stay: f"01:00,HR,{60 + stay}" for stay in stays})
        outcomes = pd.DataFrame({"RecordID": stays, "In-hospital_death": [n % 2 for n in stays]})
        outcomes.to_csv(tmp_path / f"Outcomes-{letter}.txt")
        store.save(*source.build(tmp_path), folder)
    params = {"dataset": "physionet", "split": 0, "seed": 0}
    alone, joined = (
        SeriesSplit(Context(params, tmp_path, datasets=names, data=tmp_path))
        for names in (["physionet"], ["physionet", "physionet-b"])
    )
    for side in "train", "validation":
        assert list(getattr(joined.task, side).ids) == list(getattr(alone.task, side).ids)
    assert list(joined.test.ids) == list(joined.test_units["id"])
    assert list(joined.test.value[4:]) == list(range(110, 120))
    assert list(joined.test_units["fresh"]) == [False] * 4 + [True] * 10
