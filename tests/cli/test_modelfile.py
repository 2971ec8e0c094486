import json
from pathlib import Path

import numpy as np
import pytest

from contime import InputError
from contime.models import model_file

ARRAYS = {"strided": np.arange(6.0).reshape(2, 3).T, "scalar": np.array(7), "none": np.zeros(0)}


@pytest.fixture
def path(tmp_path):
    model_file.save(tmp_path / "model", "early", ARRAYS, {"horizon": 48, "names": ("é",)})
    return tmp_path / "model"


def test_round_trip(path):
    arrays, settings = model_file.load(path, "early")
    assert settings == {"horizon": 48, "names": ["é"]}
    assert arrays.keys() == ARRAYS.keys()
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)


def test_no_cut_or_changed_byte_gives_another_model(path):
    content = path.read_bytes()
    for position in range(len(content)):
        changed = content[:position] + bytes([content[position] ^ 4]) + content[position + 1 :]
        for damaged in (content[:position], changed):
            path.write_bytes(damaged)
            with pytest.raises(InputError):
                model_file.load(path, "early")


def test_newer_formats_and_other_kinds_are_named(path, monkeypatch):
    with pytest.raises(InputError, match="of kind 'early', not 'text'"):
        model_file.load(path, "text")
    with monkeypatch.context() as later_release:
        later_release.setattr(model_file, "FORMAT", 5)
        model_file.save(path, "early", ARRAYS, {})
    with pytest.raises(InputError, match=r"format 5 is newer .* upgrade"):
        model_file.load(path, "early")


HERE = Path(__file__).parent
# What release 0.3 wrote into a stream's state for each model.
CHECKSUMS = json.loads((HERE / "stream-checksums.json").read_text())


@pytest.mark.parametrize(("name", "checksum"), CHECKSUMS.items(), ids=CHECKSUMS)
def test_an_older_model_is_still_the_one_that_a_streams_state_was_saved_for(name, checksum):
    assert model_file.load(HERE / f"{name}.model")[1]["earlier_checksum"] == checksum
