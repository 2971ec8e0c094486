"""Fetch a source's raw files: from the mirror that CONTIME_DATA names, then the publisher."""

import os
import shutil
import sys
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from contime.data import catalog
from contime.data.catalog import DataConfig
from contime.data.declaration import File, Source
from contime.data.layout import raw_folder
from contime.data.pipeline import manifest
from contime.errors import InputError
from contime.hashing import digest, file_hash

TIMEOUT = (5, 30)  # seconds to connect, and of silence during a download


class Unavailable(Exception):
    """A source cannot be obtained now. The message is one line: why, and how to get it."""


def _is_intact(path: Path, file: File, source: Source) -> bool:
    if file_hash(path) == file.sha256:
        return True
    try:
        module = catalog.modules()[source.name]
        return bool(file.content) and module.content_digest(path) == file.content
    except Exception:  # each format of archive has errors of its own
        return False


def _unavailable(source: Source, why: str) -> Unavailable:
    files = source.published or source.files
    address = " and ".join(sorted({f.url.removesuffix(f.name) for f in files if f.url}))
    mirror = os.environ.get("CONTIME_DATA")
    lacks = f"the mirror {mirror} lacks it" if mirror else "CONTIME_DATA names no mirror"
    cure = f"Run again with a network, or put the files from {address}"
    return Unavailable(
        f"{lacks} and {why}. {cure if address else 'Put its files'} "
        f"({source.download_mb:g} MB) in $CONTIME_DATA/{source.folder}/ (see docs/data.md)."
    )


def _download(url: str, scratch: Path, source: Source) -> Path:
    """Download into `scratch`, unless an earlier run finished that. The caller verifies it."""
    import pooch  # only a download pays for these imports
    import requests

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT, chunk_size=1 << 16)
    try:
        return Path(pooch.retrieve(url, None, digest(url), scratch, downloader=downloader))
    except requests.RequestException as error:
        if isinstance(error, requests.HTTPError) and error.response is not None:
            outcome = f"answered with HTTP {error.response.status_code}"
        elif isinstance(error, requests.exceptions.ChunkedEncodingError):
            outcome = "broke off the download"
        else:
            outcome = "could not be reached"
        raise _unavailable(source, f"{urlsplit(url).hostname} {outcome}") from error


def _accept(found: Path, file: File, source: Source, target: Path) -> bool:
    """Copy the file to `target`, out of `found` if that is its archive. Is the copy right?"""
    target.parent.mkdir(parents=True, exist_ok=True)
    if file.in_zip and found.name != target.name:
        try:
            with zipfile.ZipFile(found) as members:
                names = {PurePosixPath(name).name: name for name in members.namelist()}
                target.write_bytes(members.read(names[target.name]))
        except (zipfile.BadZipFile, zlib.error, KeyError):
            return False
    else:
        shutil.copyfile(found, target)
    return _is_intact(target, file, source)


def _mirrored(file: File, source: Source) -> Path | None:
    """Return the mirror's copy of the file, or of the archive that holds it."""
    if not (mirror := os.environ.get("CONTIME_DATA")):
        return None
    names = [file.name, *([PurePosixPath(file.url).name] if file.in_zip and file.url else [])]
    paths = (Path(mirror).expanduser() / source.folder / name for name in names)
    return next(filter(Path.is_file, paths), None)


def _on_disk(file: File, source: Source, root: Path) -> bool:
    return bool(_mirrored(file, source)) or (raw_folder(source.name, root) / file.name).is_file()


def _files_to_fetch(source: Source, root: Path) -> tuple[File, ...]:
    if all(_on_disk(file, source, root) for file in source.files):
        return source.files
    return source.published or source.files


def why_offline(download: bool = True) -> str | None:
    """Say why the network may not be used, if it may not."""
    if os.environ.get("CONTIME_OFFLINE", "0") not in ("", "0"):
        return "CONTIME_OFFLINE forbids downloads"
    return None if download else "this protocol does not download it"


def _obtain(file: File, source: Source, scratch: Path, root: Path, offline: str | None) -> None:
    """Put a verified copy of the file in scratch/files."""
    kept, target = raw_folder(source.name, root) / file.name, scratch / "files" / file.name
    if kept.is_file() and _accept(kept, file, source, target):
        return
    if mirrored := _mirrored(file, source):
        if not _accept(mirrored, file, source, target):
            raise InputError(f"{mirrored}: wrong checksum; replace or delete this file")
    elif file.url and not offline:
        download = _download(file.url, scratch, source)
        if not _accept(download, file, source, target):
            download.unlink()
            raise InputError(f"{file.url}: wrong checksum for {file.name}; download discarded")
    elif kept.is_file():
        raise InputError(f"{kept}: wrong checksum, and no copy to restore it from; delete it")
    else:
        raise _unavailable(source, offline or "it has no public address")
    if kept.is_file():
        print(f"warning: {kept} had changed; replacing it with a verified copy", file=sys.stderr)


def fetch(name: str, root: Path, data_config: DataConfig = None, download: bool = True) -> None:
    """Make raw/<name>/ whole and verified. Raises `Unavailable`, or `InputError` for a bad file."""
    source = catalog.source(name, data_config)
    catalog.check_inputs(source, data_config)
    if not source.files:
        return
    folder = raw_folder(name, root)
    with manifest.scratch_folder(folder, root) as scratch:
        if manifest.is_fetched(name, root, data_config):
            return
        shutil.rmtree(scratch / "files", ignore_errors=True)
        for file in _files_to_fetch(source, root):
            _obtain(file, source, scratch, root, why_offline(download))
        manifest.publish(scratch / "files", folder, manifest.raw_origin(source))
        shutil.rmtree(scratch)


def obtainable(
    name: str, root: Path, data_config: DataConfig = None, download: bool = True
) -> bool:
    """Say whether a `fetch` is worth trying again. This asks the network for one header at most."""
    source = catalog.source(name, data_config)
    lacking = [file for file in _files_to_fetch(source, root) if not _on_disk(file, source, root)]
    if not lacking:
        return True
    url = lacking[0].url
    return not why_offline(download) and url is not None and answers(url)


def answers(url: str) -> bool:
    """Say whether a server offers this address."""
    import requests

    try:
        return requests.head(url, timeout=2, allow_redirects=True).ok
    except requests.RequestException:
        return False
