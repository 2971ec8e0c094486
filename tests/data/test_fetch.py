"""Fetching, against a publisher on loopback."""

import hashlib
import io
import socket
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from contime.data import catalog, store
from contime.data.__main__ import UNAVAILABLE, main
from contime.data.declaration import File
from contime.data.pipeline import manifest
from contime.data.pipeline.fetch import Unavailable, fetch, obtainable
from contime.data.pipeline.prepare import prepare
from contime.data.sources import nhamcs
from contime.errors import InputError

FILES = {name: f"I like {name}\t18\t{name}\n".encode() for name in ("train", "dev", "test")}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        body = self.server.files.get(self.path[1:])
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()

    def do_GET(self):
        name = self.path[1:]
        self.server.asked.append(name)
        self.do_HEAD()
        self.wfile.write(self.server.files.get(name, b"")[: 4 if name == self.server.cut else None])

    def log_message(self, *args):
        pass


@pytest.fixture
def publisher(monkeypatch):
    """GoEmotions' place in the catalog, taken by three one-line files on loopback."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.asked, server.cut = dict(FILES), [], None
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def declare(*files, name="goemotions", **fields):
        source = replace(catalog.source(name), files=files, **fields)
        monkeypatch.setattr(catalog.modules()[name], "SOURCE", source)

    server.declare = declare
    declare(*(File(name, sha256(data), f"{server.url}/{name}") for name, data in FILES.items()))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("CONTIME_DATA", raising=False)
    monkeypatch.delenv("CONTIME_OFFLINE", raising=False)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def mirror(publisher, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("mirror") / "goemotions"
    folder.mkdir()
    monkeypatch.setenv("CONTIME_DATA", str(folder.parent))
    return folder


def test_the_mirror_comes_first_and_nothing_is_fetched_twice(publisher, mirror, tmp_path):
    (mirror / "train").write_bytes(FILES["train"])
    fetch("goemotions", tmp_path)
    fetch("goemotions", tmp_path)
    assert publisher.asked == ["dev", "test"]
    assert {name: (tmp_path / "raw/goemotions" / name).read_bytes() for name in FILES} == FILES


def test_a_corrupt_download_is_refused_and_tried_again(publisher, tmp_path):
    publisher.files["dev"] = b"<html>Sign in to the wifi</html>"
    with pytest.raises(InputError, match="wrong checksum for dev"):
        fetch("goemotions", tmp_path)
    assert not (tmp_path / "raw").exists()
    publisher.files["dev"] = FILES["dev"]
    fetch("goemotions", tmp_path)
    assert manifest.is_fetched("goemotions", tmp_path)
    assert publisher.asked == ["train", "dev", "dev", "test"]


def test_a_truncated_download_never_looks_complete(publisher, tmp_path):
    publisher.cut = "test"
    with pytest.raises(Unavailable, match="broke off"):
        fetch("goemotions", tmp_path)
    assert not (tmp_path / "raw").exists()
    with pytest.raises(InputError, match="fetch goemotions"):
        prepare("goemotions", tmp_path)


def test_a_corrupt_mirror_is_an_error_and_not_a_reason_to_download(publisher, mirror, tmp_path):
    (mirror / "train").write_bytes(b"other data")
    assert main(["fetch", "goemotions", "--root", str(tmp_path)]) == 1
    assert publisher.asked == []


def test_offline_says_why_and_how_without_a_request(publisher, tmp_path, monkeypatch, capsys):
    assert obtainable("goemotions", tmp_path)
    assert not obtainable("goemotions", tmp_path, download=False)
    monkeypatch.setenv("CONTIME_OFFLINE", "1")
    assert not obtainable("goemotions", tmp_path)
    assert main(["fetch", "goemotions", "--root", str(tmp_path)]) == UNAVAILABLE
    (line,) = capsys.readouterr().err.splitlines()
    assert "CONTIME_OFFLINE" in line and publisher.url in line and "$CONTIME_DATA/goemo" in line
    assert publisher.asked == []


def test_a_missing_file_or_a_dead_host_is_unavailable(publisher, tmp_path):
    del publisher.files["train"]
    assert not obtainable("goemotions", tmp_path)
    with pytest.raises(Unavailable, match="HTTP 404"):
        fetch("goemotions", tmp_path)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        publisher.declare(File("a", sha256(b""), f"http://127.0.0.1:{deaf.getsockname()[1]}/a"))
        with pytest.raises(Unavailable, match="could not be reached"):
            fetch("goemotions", tmp_path)


@pytest.mark.parametrize("mirrored", [False, True])
def test_members_come_out_of_one_larger_archive(publisher, mirror, tmp_path, mirrored):
    archive = zipped({f"users/{name}": data for name, data in {**FILES, "extra": b""}.items()})
    publisher.files["all.zip"] = archive
    if mirrored:
        (mirror / "all.zip").write_bytes(archive)
    url = f"{publisher.url}/all.zip"
    publisher.declare(*(File(name, sha256(data), url, in_zip=True) for name, data in FILES.items()))
    fetch("goemotions", tmp_path)
    assert publisher.asked == ([] if mirrored else ["all.zip"])
    assert {path.name for path in (tmp_path / "raw/goemotions").iterdir()} == {
        *FILES,
        "manifest.json",
    }


def test_other_bytes_pass_only_with_the_same_content(publisher, tmp_path):
    ours = tmp_path / "ours.zip"
    ours.write_bytes(zipped({"visits": b"123"}))
    url, content = f"{publisher.url}/a.zip", nhamcs.content_digest(ours)
    publisher.declare(File("a.zip", sha256(ours.read_bytes()), url, content=content), name="nhamcs")
    for wrong in (zipped({"visits": b"124"}), ours.read_bytes()[:-9]):
        publisher.files["a.zip"] = wrong
        with pytest.raises(InputError, match="wrong checksum"):
            fetch("nhamcs", tmp_path)
    publisher.files["a.zip"] = zipped({"VISITS": b"123"})
    fetch("nhamcs", tmp_path)
    assert manifest.is_fetched("nhamcs", tmp_path)


def test_the_published_copy_serves_where_no_mirror_has_the_files(publisher, tmp_path):
    published = catalog.source("goemotions").files
    publisher.declare(File("mirror-only", sha256(b"")), published=published)
    fetch("goemotions", tmp_path)
    assert publisher.asked == list(FILES)


def test_changed_files_are_not_current_and_are_restored(publisher, tmp_path, monkeypatch):
    fetch("goemotions", tmp_path)
    prepare("goemotions", tmp_path)
    before = manifest.data_hash("goemotions", tmp_path)
    for damaged in ("raw/goemotions/dev", "processed/goemotions/goemotions.units.parquet"):
        (tmp_path / damaged).touch()
        assert manifest.is_prepared("goemotions", tmp_path)
        (tmp_path / damaged).write_bytes(b"cut")
        assert not manifest.is_prepared("goemotions", tmp_path)
        fetch("goemotions", tmp_path)
        prepare("goemotions", tmp_path)
        assert len(store.load("goemotions", tmp_path)) == 3
    assert manifest.data_hash("goemotions", tmp_path) == before
    (tmp_path / "raw/goemotions/dev").write_bytes(b"cut")
    monkeypatch.setenv("CONTIME_OFFLINE", "1")
    with pytest.raises(InputError, match="dev: wrong checksum"):
        fetch("goemotions", tmp_path)


def test_a_new_release_of_the_raw_data_changes_the_data_hash(publisher, tmp_path):
    hashes = set()
    for text in (b"Good\t18\ta\n", b"Bad\t2\ta\n"):
        publisher.files["train"] = text
        publisher.declare(File("train", sha256(text), f"{publisher.url}/train"))
        assert not manifest.is_prepared("goemotions", tmp_path)
        fetch("goemotions", tmp_path)
        prepare("goemotions", tmp_path)
        hashes.add(manifest.data_hash("goemotions", tmp_path))
    assert len(hashes) == 2
