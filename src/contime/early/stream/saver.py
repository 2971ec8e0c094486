"""When a stream's state is saved: soon after each change, on request, and at the close."""

import threading
from collections.abc import Callable, Mapping

from contime.early.stream.series import LiveSeries
from contime.early.stream.state import StateFile

SAVE_SECONDS = 0.4  # after a change, which leaves the rest of a second for the writing


class Saver:
    """`progress` gives the stream's line and waiting records. Whoever changes any holds `lock`."""

    def __init__(
        self,
        file: StateFile,
        series: Mapping[str, LiveSeries],
        progress: Callable[[], tuple[int, list[dict]]],
        lock: threading.RLock,
    ) -> None:
        self._file, self._series, self._progress, self._lock = file, series, progress, lock
        self._changed: set[str] = set()
        self._saved_line = 0
        self._timer: threading.Timer | None = None
        self._failure: Exception | None = None

    def touch(self, name: str) -> None:
        """A series is about to change or end. This refuses if its change could not be saved."""
        if self._failure:
            raise self._failure
        self._changed.add(name)
        self._schedule()

    def follow(self) -> None:
        """Save soon if the stream has read on, or has records that it is about to give."""
        line, records = self._progress()
        if records or line != self._saved_line:
            self._schedule()

    def save(self) -> None:
        with self._lock:
            line, records = self._progress()
            if self._timer:
                self._timer.cancel()
            if self._timer or line != self._saved_line:
                changed = {name: self._series.get(name) for name in self._changed}
                self._file.write(line, records, changed)
            self._changed, self._timer, self._saved_line = set(), None, line

    def close(self) -> None:
        with self._lock:
            if not self._file.closed:
                try:
                    self.save()
                finally:
                    self._file.close()
                    self._failure = ValueError("the stream is closed; open another on its state")

    def _schedule(self) -> None:
        if self._timer is None:
            self._timer = threading.Timer(SAVE_SECONDS, self._save_in_background)
            self._timer.start()

    def _save_in_background(self) -> None:
        try:
            self.save()
        except OSError as error:
            self._failure = error  # the next `touch` raises it
