"""Store a stream's series on disk.

It is an SQLite file with one row per series, so a save costs only what has changed, is whole or
absent after a kill, and keeps a second process out.
"""

import json
import sqlite3
import threading
import time
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from contime.early.stream import migration
from contime.early.stream.series import LiveSeries
from contime.errors import InputError
from contime.models import model_file

SAVE_SECONDS = 0.4  # after a change, which leaves the rest of a second for the writing
# A slow save is followed by a pause this many times as long. A backlog over very many ids would
# otherwise spend most of its time saving each again and again.
PAUSE = 3
FORMAT = 2
_APPLICATION = int.from_bytes(b"ctme")
_facts = attrgetter(*(f.name for f in fields(LiveSeries) if f.name != "monitor"))
_CREATE = f"""
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE stream (model TEXT, line INTEGER, records TEXT);
    CREATE TABLE series (id TEXT PRIMARY KEY, facts BLOB, monitor BLOB, checksum INTEGER);
"""


class StateFile:
    """An open state file, which is locked against other streams and belongs to one predictor.

    It saves `series` and `records` soon after they change, with the stream's `line()`. Whoever
    changes any of them holds `lock`.
    """

    def __init__(
        self, path: Path, predictor: Any, line: Callable[[], int], lock: threading.RLock
    ) -> None:
        self._path, self._predictor, self._line, self._lock = path, predictor, line, lock
        self.series: dict[str, LiveSeries] = {}
        self.held: list[tuple] = []  # lines that a file of format 1 had not yet applied
        self._changed: dict[str, None] = {}  # a set that keeps its order
        self._timer: threading.Timer | None = None
        self._pause, self._closed = SAVE_SECONDS, False
        self._failure: Exception | None = None
        self._model = _fingerprint(predictor)
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: the state must be an ordinary file")
        if not path.exists() or not path.stat().st_size:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)  # it holds patients' data
            path.chmod(0o600)
        try:
            self._db = sqlite3.connect(path.absolute(), timeout=2, check_same_thread=False)
            self._claim()
            self.resumed, records = self._db.execute("SELECT line, records FROM stream").fetchone()
            self.records: deque[dict] = deque(json.loads(records))  # not yet given
            query = "SELECT id, CAST(facts AS BLOB), monitor, checksum FROM series ORDER BY rowid"
            for row in self._db.execute(query):
                self._load(*row)
        except (sqlite3.Error, InputError, ValueError, TypeError) as error:
            raise self._refusal(error) from None

    def touch(self, name: str) -> None:
        """Mark a series that is about to change or end, and refuse if saving has failed."""
        if self._failure:
            raise self._failure
        self._changed[name] = None
        self.save_soon()

    def save_soon(self) -> None:
        if self._timer is None and not self._closed:
            self._timer = threading.Timer(self._pause, self._save_in_background)
            self._timer.start()

    def save(self) -> None:
        with self._lock:
            if not self._closed:
                self._write(self._line())

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                try:  # a run that read nothing leaves the line of the last run that did
                    self._write(self._line() or self.resumed)
                finally:
                    self._db.close()
                    self._closed = True
                    self._failure = ValueError("the stream is closed; open another on its state")

    def _save_in_background(self) -> None:
        try:
            self.save()
        except OSError as error:
            self._failure = error  # the next `touch` raises it

    def _write(self, line: int | None) -> None:
        """Write the changed series in one transaction, and erase those that have ended."""
        if self._timer:
            self._timer.cancel()
        began, series = time.monotonic(), self.series
        ended = [(name,) for name in self._changed if name not in series]
        rows = (_pack(name, series[name]) for name in self._changed if name in series)
        try:
            with self._db:
                self._db.executemany("DELETE FROM series WHERE id = ?", ended)
                self._db.executemany("REPLACE INTO series VALUES (?, ?, ?, ?)", rows)
                progress = self._model, line, json.dumps(list(self.records))
                self._db.execute("UPDATE stream SET model = ?, line = ?, records = ?", progress)
                self._db.execute(f"PRAGMA user_version = {FORMAT}")
        except sqlite3.Error as error:
            raise OSError(f"{self._path}: the state cannot be saved ({error})") from None
        self._changed, self._timer = {}, None
        self._pause = max(SAVE_SECONDS, PAUSE * (time.monotonic() - began))

    def _claim(self) -> None:
        """Lock the file, create its tables if it is new, and check that it is this model's."""
        db = self._db
        db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
        # An ended series must leave nothing behind, in the file or in its journal.
        db.executescript("PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 0;")
        if not db.execute("SELECT * FROM sqlite_master").fetchone():
            first = f"INSERT INTO stream VALUES ('{self._model}', NULL, '[]');"  # hexadecimal
            db.executescript(f"BEGIN; {_CREATE} {first} COMMIT;")
        if db.execute("PRAGMA application_id").fetchone() != (_APPLICATION,):
            raise sqlite3.DatabaseError("another program's database")
        (self._format,) = db.execute("PRAGMA user_version").fetchone()
        if self._format > FORMAT:
            raise InputError(f"{self._path}: a later release wrote this state; upgrade contime")
        model = self._model if self._format == FORMAT else self._predictor.earlier_checksum
        if db.execute("SELECT model FROM stream").fetchone() != (model,):
            raise InputError(
                f"{self._path}: this state belongs to another model or operating point; "
                "use that model, or a new state file"
            )

    def _refusal(self, error: Exception) -> InputError:
        if hasattr(self, "_db"):
            self._db.close()
        if isinstance(error, InputError):
            return error
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            return InputError(f"{self._path}: another stream is using this state; stop it first")
        return InputError(
            f"{self._path}: not a usable state file ({error}); to start afresh, name a new one"
        )

    def _load(self, name: str, facts: bytes, memory: bytes | None, checksum: int) -> None:
        if checksum != _checksum(name, facts, memory):
            raise ValueError("it is damaged")
        model, timeline = self._predictor.model, self._predictor.schema.timeline
        if self._format == 1:
            series, held = migration.convert(facts, timeline, model.monitor(name))
            self.held += [(name, series, *line) for line in held]
            self._changed[name] = None
        else:
            series = LiveSeries(*msgspec.msgpack.decode(facts))
            series.reported = set(series.reported)
        if memory is not None:
            series.monitor = model.monitor(name)
            series.monitor.restore(np.frombuffer(memory, "<f8").astype(np.float64))
        self.series[name] = series


def _pack(name: str, series: LiveSeries) -> tuple[str, bytes, bytes | None, int]:
    facts, monitor = msgspec.msgpack.encode(_facts(series)), series.monitor
    memory = None if monitor is None else np.asarray(monitor.state(), "<f8").tobytes()
    return name, facts, memory, _checksum(name, facts, memory)


def _checksum(name: str, facts: bytes, memory: bytes | None) -> int:
    return zlib.crc32(memory or b"", zlib.crc32(name.encode() + facts))


def _fingerprint(predictor: Any) -> str:
    """Hash the model and its operating point, which a saved state is valid for."""
    (arrays, model), point = predictor.model.export(), predictor.card.operating_point
    settings = {"model": model, "variables": predictor.schema.variables, "at": point}
    return model_file.checksum(arrays, json.loads(json.dumps(settings)))
