"""Decide when a stream's state is saved: soon after each change, on request, and at the close."""

import threading
import time
from collections.abc import Callable, Mapping

from contime.early.stream.series import LiveSeries
from contime.early.stream.state import StateFile

SAVE_SECONDS = 0.4  # after a change, which leaves the rest of a second for the writing
# While input keeps coming, saves are spaced to write no more series than this in a second. A
# backlog over very many ids would otherwise spend most of its time saving each again and again.
SERIES_PER_SECOND = 10_000


class Saver:
    """Track which series have changed, and write them to the state file in the background.

    `progress` gives the stream's line and waiting records. Whoever changes any holds `lock`.
    """

    def __init__(
        self,
        file: StateFile,
        series: Mapping[str, LiveSeries],
        progress: Callable[[], tuple[int, list[dict]]],
        lock: threading.RLock,
        earlier_line: int | None,
    ) -> None:
        self._file, self._series, self._progress, self._lock = file, series, progress, lock
        self._earlier_line = earlier_line
        self._changed: dict[str, None] = {}  # a set that keeps its order
        self._saved_line, self._saved_at = 0, time.monotonic()
        self._timer: threading.Timer | None = None
        self._failure: Exception | None = None

    def begin(self, rewrite: bool) -> None:
        """Record line 0, so that a run killed before its first save names no earlier run's line."""
        self._changed = dict.fromkeys(self._series if rewrite else ())
        self._write(*self._progress())

    def touch(self, name: str) -> None:
        """Mark a series that is about to change or end, and refuse if saving has failed."""
        if self._failure:
            raise self._failure
        self._changed[name] = None
        if self._timer is None:
            self._schedule()

    def follow(self) -> None:
        """Save soon if the stream has read on, or has records that it is about to give."""
        line, records = self._progress()
        if self._timer is None and (records or line != self._saved_line):
            self._schedule()

    def save(self) -> None:
        with self._lock:
            line, records = self._progress()
            if self._timer or line != self._saved_line:
                self._write(line, records)

    def close(self) -> None:
        with self._lock:
            if not self._file.closed:
                line, records = self._progress()
                try:  # a run that read nothing leaves the line of the last run that did
                    self._write(line or self._earlier_line, records)
                finally:
                    self._file.close()
                    self._failure = ValueError("the stream is closed; open another on its state")

    def _write(self, line: int | None, records: list[dict]) -> None:
        if self._timer:
            self._timer.cancel()
        self._file.write(line, records, {name: self._series.get(name) for name in self._changed})
        self._changed, self._timer = {}, None
        self._saved_line, self._saved_at = line or 0, time.monotonic()

    def _schedule(self) -> None:
        self._timer = threading.Timer(SAVE_SECONDS, self._save_in_background, self._progress()[:1])
        self._timer.start()

    def _save_in_background(self, scheduled_at_line: int) -> None:
        with self._lock:
            if self._file.closed:
                return
            busy = self._progress()[0] != scheduled_at_line
            if busy and len(self._changed) > SERIES_PER_SECOND * (
                time.monotonic() - self._saved_at
            ):
                self._schedule()
                return
            try:
                self.save()
            except OSError as error:
                self._failure = error  # the next `touch` raises it
