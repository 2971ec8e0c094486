"""Store a stream's series on disk.

It is an SQLite file with one row per series, so a save costs only what has changed, is whole or
absent after a kill, and keeps a second process out.
"""

import json
import sqlite3
import zlib
from dataclasses import dataclass, fields
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from contime.early.stream import migration
from contime.early.stream.fields import Values
from contime.early.stream.series import LiveSeries
from contime.errors import InputError
from contime.models import model_file

FORMAT = 2
_APPLICATION = int.from_bytes(b"ctme")
_facts = attrgetter(*(f.name for f in fields(LiveSeries) if f.name not in ("monitor", "stamp")))
_CREATE = f"""
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE stream (model TEXT, line INTEGER, records TEXT);
    CREATE TABLE series (id TEXT PRIMARY KEY, facts BLOB, monitor BLOB, checksum INTEGER);
"""


@dataclass(frozen=True)
class Saved:
    """The contents of a state file."""

    line: int | None  # reached by the last run that read any
    records: list[dict]  # not yet given
    series: dict[str, LiveSeries]
    unread: list[tuple[str, float, Values]]  # lines that the file holds, still to be applied
    outdated: bool  # if so, the next write must hold every series


class StateFile:
    """An open state file, which is locked against other streams and belongs to one predictor."""

    def __init__(self, path: Path, predictor: Any, operating_point: tuple[float, ...]) -> None:
        self._path, self._predictor, self.closed = path, predictor, False
        self._model = _fingerprint(predictor, operating_point)
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: the state must be an ordinary file")
        if not path.exists() or not path.stat().st_size:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)  # it holds patients' data
            path.chmod(0o600)
        try:
            self._db = sqlite3.connect(path.absolute(), timeout=2, check_same_thread=False)
        except sqlite3.Error as error:
            raise self._refusal(error) from None
        try:
            self._claim()
        except (sqlite3.Error, InputError) as error:
            raise self._refusal(error) from None

    def read(self) -> Saved:
        try:
            line, records = self._db.execute("SELECT line, records FROM stream").fetchone()
            query = "SELECT id, CAST(facts AS BLOB), monitor, checksum FROM series ORDER BY rowid"
            series, unread, outdated = {}, [], self._format < FORMAT
            for row in self._db.execute(query):
                series[row[0]] = self._unpack(*row)
                unread += migration.held_lines(*row[:2]) if outdated else []
            return Saved(line, json.loads(records), series, unread, outdated)
        except (sqlite3.Error, ValueError, TypeError) as error:
            raise self._refusal(error) from None

    def write(
        self, line: int | None, records: list[dict], changed: dict[str, LiveSeries | None]
    ) -> None:
        """Write the changed series in one transaction. None stands for one that has ended."""
        ended = [(name,) for name, series in changed.items() if series is None]
        rows = (_pack(name, series) for name, series in changed.items() if series is not None)
        try:
            with self._db:
                self._db.executemany("DELETE FROM series WHERE id = ?", ended)
                self._db.executemany("REPLACE INTO series VALUES (?, ?, ?, ?)", rows)
                progress = self._model, line, json.dumps(records)
                self._db.execute("UPDATE stream SET model = ?, line = ?, records = ?", progress)
                self._db.execute(f"PRAGMA user_version = {FORMAT}")
        except sqlite3.Error as error:
            raise OSError(f"{self._path}: the state cannot be saved ({error})") from None

    def close(self) -> None:
        self._db.close()
        self.closed = True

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
        model = (
            self._model
            if self._format == FORMAT
            else self._predictor.earlier_checksum
        )
        if db.execute("SELECT model FROM stream").fetchone() != (model,):
            raise InputError(
                f"{self._path}: this state belongs to another model or operating point; "
                "use that model, or a new state file"
            )

    def _refusal(self, error: Exception) -> InputError:
        if hasattr(self, "_db"):
            self.close()
        if isinstance(error, InputError):
            return error
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            return InputError(f"{self._path}: another stream is using this state; stop it first")
        return InputError(
            f"{self._path}: not a usable state file ({error}); to start afresh, name a new one"
        )

    def _unpack(self, name: str, facts: bytes, memory: bytes | None, checksum: int) -> LiveSeries:
        if checksum != _checksum(name, facts, memory):
            raise ValueError("it is damaged")
        model = self._predictor.model
        if self._format == 1:
            series = migration.series_of(facts, self._predictor.schema.timeline)
            if memory is None and series.decided_at is None:
                series.monitor = migration.monitor_of(series, model.monitor(name))
        else:
            series = LiveSeries(*msgspec.msgpack.decode(facts))
            series.reported = set(series.reported)
        if memory is not None:
            series.monitor = model.monitor(name)
            series.monitor.restore(np.frombuffer(memory, "<f8").astype(np.float64))
        return series


def _pack(name: str, series: LiveSeries) -> tuple[str, bytes, bytes | None, int]:
    facts, monitor = msgspec.msgpack.encode(_facts(series)), series.monitor
    memory = None if monitor is None else np.asarray(monitor.state(), "<f8").tobytes()
    return name, facts, memory, _checksum(name, facts, memory)


def _checksum(name: str, facts: bytes, memory: bytes | None) -> int:
    return zlib.crc32(memory or b"", zlib.crc32(name.encode() + facts))


def _fingerprint(predictor: Any, operating_point: tuple[float, ...]) -> str:
    arrays, model = predictor.model.export()
    settings = {"model": model, "variables": predictor.schema.variables, "at": operating_point}
    return model_file.checksum(arrays, json.loads(json.dumps(settings)))
