"""Getting a source's raw files: from the mirror that CONTIME_DATA names, then the publisher."""

import hashlib
import importlib
import os
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from contime.atomic import atomic_path
from contime.data import catalog, stamps
from contime.data.catalog import DataConfig
from contime.data.declaration import File, Source
from contime.data.layout import raw_folder
from contime.data.staging import publish, scratch_folder
from contime.errors import InputError

TIMEOUT = (5, 30)  # seconds to connect, and of silence during a download
UNREADABLE = (
    ValueError,
    LookupError,
    EOFError,
    OSError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


class Unavailable(Exception):
    """A source cannot be obtained now. The message is one line: why, and how to get it."""


def _is_intact(path: Path, file: File, source: Source) -> bool:
    if not path.is_file():
        return False
    if stamps.file_hash(path) == file.sha256:
        return True
    if file.content is None:
        return False
    module = importlib.import_module(f"contime.data.sources.{source.name}")
    try:
        return module.content_digest(path) == file.content
    except UNREADABLE:
        return False


def _unavailable(source: Source, why: str) -> Unavailable:
    files = source.published or source.files
    address = " and ".join(sorted({f.url.removesuffix(f.name) for f in files if f.url}))
    mirror = os.environ.get("CONTIME_DATA")
    lacks = f"the mirror {mirror} lacks it" if mirror else "CONTIME_DATA names no mirror"
    return Unavailable(
        f"{lacks} and {why}. Run again with a network, or put the files from {address} "
        f"({source.download_mb:g} MB) in $CONTIME_DATA/{source.folder}/ (see docs/data.md)."
    )


def _download(url: str, scratch: Path, source: Source) -> Path:
    """Download into `scratch`, unless an earlier run finished that. The caller verifies it."""
    import pooch  # only a download pays for these imports
    import requests

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT, chunk_size=1 << 16)
    name = hashlib.sha256(url.encode()).hexdigest()
    try:
        return Path(pooch.retrieve(url, None, name, scratch, downloader=downloader))
    except requests.RequestException as error:
        if isinstance(error, requests.HTTPError) and error.response is not None:
            outcome = f"answered with HTTP {error.response.status_code}"
        elif isinstance(error, requests.exceptions.ChunkedEncodingError):
            outcome = "broke off the download"
        else:
            outcome = "could not be reached"
        raise _unavailable(source, f"{urlsplit(url).hostname} {outcome}") from error


def _unzip(archive: Path, target: Path) -> None:
    """Extract the member named like `target`, if the archive is whole and has one."""
    try:
        with zipfile.ZipFile(archive) as members:
            names = {PurePosixPath(name).name: name for name in members.namelist()}
            target.write_bytes(members.read(names[target.name]))
    except (zipfile.BadZipFile, zlib.error, KeyError):
        target.unlink(missing_ok=True)


def _mirrored(file: File, source: Source) -> Path | None:
    mirror = os.environ.get("CONTIME_DATA")
    path = Path(mirror).expanduser() / source.folder / file.name if mirror else None
    return path if path and path.is_file() else None


def _at_hand(file: File, source: Source, root: Path) -> bool:
    return bool(_mirrored(file, source)) or (raw_folder(source.name, root) / file.name).is_file()


def _wanted(source: Source, root: Path) -> tuple[File, ...]:
    if all(_at_hand(file, source, root) for file in source.files):
        return source.files
    return source.published or source.files


def _refusal(download: bool) -> str | None:
    """Why the network may not be used, if it may not."""
    if os.environ.get("CONTIME_OFFLINE", "0") not in ("", "0"):
        return "CONTIME_OFFLINE forbids downloads"
    return None if download else "this protocol does not download it"


def _obtain(file: File, source: Source, scratch: Path, root: Path, refusal: str | None) -> None:
    """Put a verified copy of the file in scratch/files."""
    kept = raw_folder(source.name, root) / file.name
    with atomic_path(scratch / "files" / file.name) as copy:
        if _is_intact(kept, file, source):
            shutil.copyfile(kept, copy)
        elif mirrored := _mirrored(file, source):
            if not _is_intact(mirrored, file, source):
                raise InputError(f"{mirrored}: wrong checksum; replace or delete this file")
            shutil.copyfile(mirrored, copy)
        elif refusal and kept.exists():
            raise InputError(f"{kept}: wrong checksum, and no copy to restore it from; delete it")
        elif refusal or file.url is None:
            raise _unavailable(source, refusal or "it has no public address")
        else:
            arrived = download = _download(file.url, scratch, source)
            if file.in_zip:
                arrived = scratch / PurePosixPath(file.name).name
                _unzip(download, arrived)
            if not _is_intact(arrived, file, source):
                download.unlink()
                raise InputError(f"{file.url}: wrong checksum for {file.name}; download discarded")
            shutil.copyfile(arrived, copy)


def fetch(name: str, root: Path, data_config: DataConfig = None, download: bool = True) -> None:
    """Make raw/<name>/ whole and verified. Raises `Unavailable`, or `InputError` for a bad file."""
    source = catalog.source(name, data_config)
    if source.private:
        for path in source.inputs:
            if not Path(path).is_file():
                key = f"data.own.{name}" if name in catalog.own_entries(data_config) else None
                raise InputError(f"{key or f'data.{name}'}: no file {path}")
    if not source.files:
        return
    folder = raw_folder(name, root)
    with scratch_folder(folder, root) as scratch:
        if stamps.is_fetched(name, root, data_config):
            return
        shutil.rmtree(scratch / "files", ignore_errors=True)
        for file in _wanted(source, root):
            _obtain(file, source, scratch, root, _refusal(download))
        publish(scratch / "files", folder, stamps.raw_origin(source))
        shutil.rmtree(scratch)


def obtainable(
    name: str, root: Path, data_config: DataConfig = None, download: bool = True
) -> bool:
    """Whether a `fetch` is worth trying again. Changes nothing, and asks for one header at most."""
    source = catalog.source(name, data_config)
    lacking = [file for file in _wanted(source, root) if not _at_hand(file, source, root)]
    if not lacking:
        return True
    if _refusal(download) or lacking[0].url is None:
        return False
    import requests

    try:
        return requests.head(lacking[0].url, timeout=2, allow_redirects=True).ok
    except requests.RequestException:
        return False
