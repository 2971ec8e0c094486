"""A stream's series on disk.

It is an SQLite file with one row per series, so a save costs only what has changed, is whole or
absent after a kill, and keeps a second process out.
"""

import json
import sqlite3
import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from contime.data.readers.clock import Clock, Line
from contime.early.predictor import EarlyPredictor
from contime.early.stream.series import LiveSeries
from contime.errors import InputError
from contime.models import model_file

FORMAT = 1
_APPLICATION = int.from_bytes(b"ctme")
_CLOCK = [field.name for field in fields(Clock) if field.name != "timeline"]
_SERIES = [f.name for f in fields(LiveSeries) if f.name not in ("clock", "monitor", "stamp")]
_CREATE = f"""
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE stream (model TEXT, line INTEGER, records TEXT);
    CREATE TABLE series (id TEXT PRIMARY KEY, facts TEXT, monitor BLOB, checksum INTEGER);
"""


class StateFile:
    def __init__(self, path: Path, predictor: EarlyPredictor) -> None:
        self._path, self._predictor, self.closed = path, predictor, False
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
            self._claim(_fingerprint(predictor))
        except (sqlite3.Error, InputError) as error:
            raise self._refusal(error) from None

    def read(self) -> tuple[int | None, list[dict], dict[str, LiveSeries]]:
        """The line reached, if any; the records not yet given; and the series."""
        try:
            line, records = self._db.execute("SELECT line, records FROM stream").fetchone()
            rows = self._db.execute("SELECT * FROM series ORDER BY rowid")
            return line, json.loads(records), {row[0]: self._unpack(*row) for row in rows}
        except (sqlite3.Error, ValueError, TypeError) as error:
            raise self._refusal(error) from None

    def write(self, line: int, records: list[dict], changed: dict[str, LiveSeries | None]) -> None:
        """None stands for a series that has ended."""
        ended = [(name,) for name, series in changed.items() if series is None]
        rows = (_pack(name, series) for name, series in changed.items() if series is not None)
        try:
            with self._db:
                self._db.executemany("DELETE FROM series WHERE id = ?", ended)
                self._db.executemany("REPLACE INTO series VALUES (?, ?, ?, ?)", rows)
                progress = line, json.dumps(records)
                self._db.execute("UPDATE stream SET line = ?, records = ?", progress)
        except sqlite3.Error as error:
            raise OSError(f"{self._path}: the state cannot be saved ({error})") from None

    def close(self) -> None:
        self._db.close()
        self.closed = True

    def _claim(self, model: str) -> None:
        db = self._db
        db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
        # An ended series must leave nothing behind, in the file or in its journal.
        db.executescript("PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 0;")
        if not db.execute("SELECT * FROM sqlite_master").fetchone():
            first = f"INSERT INTO stream VALUES ('{model}', NULL, '[]');"  # hexadecimal digits
            db.executescript(f"BEGIN; {_CREATE} {first} COMMIT;")
        if db.execute("PRAGMA application_id").fetchone() != (_APPLICATION,):
            raise sqlite3.DatabaseError("another program's database")
        if db.execute("PRAGMA user_version").fetchone() != (FORMAT,):
            raise InputError(f"{self._path}: a later release wrote this state; upgrade contime")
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

    def _unpack(self, name: str, facts: str, memory: bytes | None, checksum: int) -> LiveSeries:
        if checksum != _checksum(name, facts, memory):
            raise ValueError("it is damaged")
        of_clock, of_series = json.loads(facts)
        clock = Clock(self._predictor.schema.timeline, *of_clock)
        clock.held = [Line(*line) for line in clock.held]
        series = LiveSeries(clock, *of_series)
        if memory is not None:
            series.monitor = monitor = self._predictor.model.monitor(name)
            monitor.restore(np.frombuffer(memory, "<f8").astype(np.float64))
        return series


def _pack(name: str, series: LiveSeries) -> tuple[str, str, bytes | None, int]:
    of_clock = [getattr(series.clock, field) for field in _CLOCK]
    facts = json.dumps([of_clock, [getattr(series, field) for field in _SERIES]])
    monitor: Any = series.monitor
    memory = None if monitor is None else np.asarray(monitor.state(), "<f8").tobytes()
    return name, facts, memory, _checksum(name, facts, memory)


def _checksum(name: str, facts: str, memory: bytes | None) -> int:
    return zlib.crc32(memory or b"", zlib.crc32(f"{name}{facts}".encode()))


def _fingerprint(predictor: EarlyPredictor) -> str:
    arrays, model = predictor.model.export()
    settings = {"model": model, "schema": predictor.schema.to_json(), "flags": predictor.weights}
    return model_file.checksum(arrays, json.loads(json.dumps(settings)))
