"""Every way of not getting an encoder is one error, of one line."""

import shutil
import subprocess
import sys

import pytest

from contime import InputNotice, TextClassifier
from contime.node.contract import EncoderUnavailableError
from contime.node.networks.encoder import embed
from contime.node.text import pretrained

hub = pytest.importorskip("huggingface_hub")


def refused(checkpoint, cause):
    with pytest.raises(EncoderUnavailableError, match=cause) as caught:
        embed(["fever"], str(checkpoint), 128, False, "cpu")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("pattern", "content", "cause"),
    [
        ("model.safetensors", None, "no .safetensors weights"),
        ("model.safetensors", b"\x40\0\0\0\0\0\0\0{", "SafetensorError"),
        ("model.safetensors", b"\x02\0\0\0\0\0\0\0{}", "weights are missing"),
        ("config.json", b"{", "could not be had"),
        ("tokenizer*", None, "could not be had"),
    ],
)
def test_a_damaged_folder(tiny_bert, tmp_path, pattern, content, cause):
    folder = shutil.copytree(tiny_bert, tmp_path / "bert")
    for file in folder.glob(pattern):
        file.unlink() if content is None else file.write_bytes(content)
    refused(folder, cause)


def test_a_mistyped_folder(tmp_path):
    refused(tmp_path / "bret", "no such folder")


def test_a_failed_transfer(monkeypatch):
    class ProxyError(Exception):
        """As the hub's HTTP client has it: no OSError."""

    def download(*arguments, **options):
        raise ProxyError("403 Forbidden\nand more")

    monkeypatch.setattr(hub, "snapshot_download", download)
    refused("someone/model", "ProxyError: 403 Forbidden")


def test_offline_asks_only_the_cache(monkeypatch):
    def download(name, revision, allow_patterns, local_files_only):
        assert local_files_only
        raise hub.errors.LocalEntryNotFoundError("not cached")

    monkeypatch.setattr(hub, "snapshot_download", download)
    monkeypatch.setenv("CONTIME_OFFLINE", "1")
    with pytest.raises(EncoderUnavailableError, match="CONTIME_OFFLINE"):
        pretrained.folder("someone/model")


def test_a_saved_model_keeps_its_encoders_commit(tiny_bert, tmp_path, monkeypatch):
    snapshot, asked = shutil.copytree(tiny_bert, tmp_path / "c0ffee"), []

    def download(name, revision, **options):
        asked.append((name, revision))
        return str(snapshot)

    monkeypatch.setattr(hub, "snapshot_download", download)
    notes, labels = [f"w{i} fever" if i % 2 else f"w{i} rash" for i in range(40)], [0, 1] * 20
    fitted = TextClassifier("bert", {"checkpoint": "someone/moving"}, holdout=0).fit(notes, labels)
    fitted.save(tmp_path / "model")
    pretrained._downloaded.cache_clear()
    asked.clear()
    loaded = TextClassifier.load(tmp_path / "model")
    assert loaded.predict_proba(notes) == pytest.approx(fitted.predict_proba(notes))
    assert asked == [("someone/moving", "c0ffee")]
    assert loaded.model_.requirements == ["transformers"]


def test_loading_an_encoder_that_has_other_heads_prints_nothing(tiny_bert, tmp_path):
    from transformers import BertForPreTraining

    BertForPreTraining.from_pretrained(tiny_bert).save_pretrained(tmp_path)
    code = f"from contime.node.text.pretrained import load_encoder; load_encoder({str(tmp_path)!r})"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert done.stdout + done.stderr == b""


@pytest.mark.parametrize("method", ["bert", "minilm"])
def test_an_encoder_says_how_many_notes_it_cuts(tiny_bert, method):
    notes = [f"w{i} {'fever' if i % 2 else 'rash'}" + " today" * 6 * (i < 7) for i in range(40)]
    settings = {"checkpoint": tiny_bert, "max_tokens": 9, "epochs": 1}
    with pytest.warns(InputNotice, match="7 of 40 notes are longer"):
        fitted = TextClassifier(method, settings, holdout=0).fit(notes, [0, 1] * 20)
    assert "7 of 40" in fitted.inspect().notes[0]
    with pytest.warns(InputNotice):  # with [CLS] and [SEP], seven words just fit
        found = fitted.evaluate(["today " * 7, "today " * 8, "fever"], [0, 1, 1])
    assert "1 of 3 notes" in found.to_json()["notes"][0]
