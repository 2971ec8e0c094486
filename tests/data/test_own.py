import pytest

from contime.data import catalog, store
from contime.data.pipeline import manifest
from contime.data.pipeline.fetch import fetch
from contime.data.pipeline.prepare import prepare
from contime.errors import InputError


def notes_config(folder, ill=10):
    rows = [f"{i},note {i % 35},{'ill' if i < ill else 'well'}" for i in range(40)]
    (folder / "notes.csv").write_text("\n".join(["id,text,label", *rows]))
    return {"own": {"ward": {"notes": str(folder / "notes.csv")}}}


def test_own_series_are_read_with_their_settings(tmp_path):
    rows = [f"{i:03};{time};pulse;{i},5" for i in range(20) for time in (0, 2, 9)]
    (tmp_path / "obs.csv").write_text("\n".join(["id;time;variable;value", *rows]))
    labels = [f"{i:03},{'yes' if i % 2 else 'no'}" for i in reversed(range(20))]
    (tmp_path / "labels.csv").write_text("\n".join(["id,label", *labels]))
    entry = {"observations": str(tmp_path / "obs.csv"), "labels": str(tmp_path / "labels.csv")}
    config = {"own": {"ward": entry | {"horizon": 4, "decimal": "comma"}}}
    prepare("ward", tmp_path, config)
    dataset = store.load("ward", tmp_path)
    assert dataset.horizon == 4 and dataset.series.time.max() == 2
    assert dataset.series.ids[7] == "007" and dataset.series.value[14] == 7.5
    assert [dataset.classes[label] for label in dataset.labels[:2]] == ["no", "yes"]
    assert not manifest.is_prepared("ward", tmp_path, {"own": {"ward": entry}})


def test_own_notes_are_private_and_follow_their_file(tmp_path):
    root, config = tmp_path / "data", notes_config(tmp_path)
    info = catalog.describe("ward", config)
    assert info.private and info.own and info.kind == "notes"
    prepare("ward", root, config)
    dataset, before = store.load("ward", root), manifest.data_hash("ward", root)
    assert dataset.classes == ("well", "ill") and dataset.facts["groups"] == 35
    assert {path.name for path in root.iterdir()} == {"private", ".partial"}
    assert manifest.is_prepared("ward", root, config)
    notes_config(tmp_path, ill=11)
    assert not manifest.is_prepared("ward", root, config)
    prepare("ward", root, config)
    assert manifest.data_hash("ward", root) != before


def test_a_class_too_small_to_split_is_named(tmp_path):
    with pytest.raises(InputError, match=r"notes.csv: class 'ill' has 3"):
        prepare("ward", tmp_path, notes_config(tmp_path, ill=3))


@pytest.mark.parametrize(
    ("name", "entry", "cause"),
    [
        ("../up", {"notes": "x"}, "a name holds"),
        ("MNIST", {"notes": "x"}, "built-in"),
        ("ward", {"labels": "x"}, "`observations`"),
        ("ward", {"notes": "absent.csv"}, "no file absent.csv"),
    ],
)
def test_a_bad_entry_names_its_key(tmp_path, name, entry, cause):
    with pytest.raises(InputError, match=f"data.own.{name}: .*{cause}"):
        fetch(name, tmp_path, {"own": {name: entry}})


def test_own_data_takes_the_reading_options(tmp_path):
    rows = [
        f"{i},{time},{i + time},{int(i < 30)},{i // 2}" for i in range(50) for time in (0, 1, 5)
    ]
    (tmp_path / "obs.csv").write_text("\n".join(["stay,hour,pulse,died,mrn", *rows]))
    for name in ("age", "cut"):
        cells = [f"{i},{1 + i % 3}" for i in range(50)]
        (tmp_path / f"{name}.csv").write_text("\n".join([f"stay,{name}", *cells]))
    entry = {"id": "stay", "time": "hour", "label": "died", "positive": 1, "until": "cut"}
    entry["observations"] = str(tmp_path / "obs.csv")
    entry["static"] = [str(tmp_path / "age.csv"), str(tmp_path / "cut.csv")]
    prepare("ward", tmp_path, {"own": {"ward": entry}})
    dataset = store.load("ward", tmp_path)
    assert dataset.series.variables == ("pulse", "age") and dataset.series.time.max() == 1
    assert dataset.classes == ("0", "1") and dataset.facts["groups"] == 25
