"""Parsing timestamps, as whole microseconds since 1970, and durations, as hours.

Only complete, listed forms are read: a general parser fills in or swaps what it cannot tell.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from contime.errors import InputError, quoted

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in (3, 4, 9)
}

_ISO = re.compile(r"[1-9]\d{3}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[-+][\d:]+)?)?")
# HL7's form, 20240331140500.25+0100, of which all after the minutes is optional.
HL7 = re.compile(
    r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])([01]\d|2[0-3])([0-5]\d)"
    r"([0-5]\d(?:\.\d+)?)?([-+]\d{4})?"
)
_DAY_AND_CLOCK = re.compile(r"(.+?)(?:(?:t|,?\s+(?:at\s)?|:)(\d\d?:\d\d.*))?")
_DIGITS_AND_CLOCK = r"^(?P<day>[\d./-]{6,10}) (?P<clock>\d\d?:\d\d.{0,30})$"
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)")
_DAY_NAME = re.compile(r"(\d\d?)(?:st|nd|rd|th|\.)?[- ]?([a-z]{3,9})[.,]?[- ]?(\d{4}|\d\d)")
_NAME_DAY = re.compile(r"([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})")
_CLOCK = re.compile(
    r"(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?\s*(?:([ap])\.?m\.?)?"
    r"\s*(z|utc|gmt)?(?:([-+])([01]\d)(?::?([0-5]\d))?)?"
)
_DURATION = re.compile(
    r"(?:(-?\d{1,9}) days?,? ?)?(?:([-+]?)(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?"
)


def parse_timestamp(text: str, dates: str | None) -> tuple[int, bool]:
    """Microseconds since 1970, and whether the text names a time zone: then they count in UTC."""
    try:
        if parts := HL7.fullmatch(text):
            text = parts.expand(r"\1-\2-\3T\4:\5:\6\7" if parts[6] else r"\1-\2-\3T\4:\5\7")
        if _ISO.fullmatch(text) and text[11:13] != "24":
            moment = datetime.fromisoformat(text)
            zoned = moment.tzinfo is not None
            return (moment - (_UTC_EPOCH if zoned else _EPOCH)) // _MICROSECOND, zoned
        if len(text) >= 80 or not (parts := _DAY_AND_CLOCK.fullmatch(text.lower())):
            raise ValueError
        day, clock = parts.groups()
        within_day, zoned = _clock(clock) if clock else (0, False)
        return _midnight(day, dates) + within_day, zoned
    except InputError:
        raise
    except (ValueError, KeyError):
        order = f"{dates} " if dates else ""
        raise InputError(
            f"time {quoted(text)} is neither a number nor a valid {order}timestamp, "
            "such as 2024-03-31 14:05 or 2024-03-31T14:05:00+02:00"
        ) from None


def parse_many(cells: pa.Array, dates: str | None) -> tuple[np.ndarray, bool, str | None] | None:
    """`parse_timestamp` of a column at once, and the order of day and month, given or proven.

    None unless all its cells are valid, alike in having a zone, and of the commonest forms.
    """
    if pc.all(pc.match_substring_regex(cells, f"^{_ISO.pattern}$")).as_py():
        for zone in (None, "UTC"):  # Arrow insists on a zone in all cells or in none
            with suppress(pa.ArrowInvalid):
                time = cells.cast(pa.timestamp("us", zone)).cast(pa.int64())
                return time.to_numpy(), bool(zone), dates
    if (parts := pc.extract_regex(cells, _DIGITS_AND_CLOCK)).null_count:
        return None
    # There are far fewer days, and times of day, than timestamps.
    days, clocks = (part.dictionary_encode() for part in parts.flatten())
    dates = dates or proven_order(days.dictionary.to_pylist())
    try:
        midnight = np.array([_midnight(day, dates) for day in days.dictionary.to_pylist()])
        since, zoned = np.array([_clock(text.lower()) for text in clocks.dictionary.to_pylist()]).T
    except ValueError:
        return None
    time = midnight[days.indices.to_numpy()] + since[clocks.indices.to_numpy()]
    return (time, bool(zoned.any()), dates) if zoned.any() == zoned.all() else None


def parse_duration(text: str) -> float | None:
    """The hours in 36:05, -0:30:15 or, as pandas writes them, 1 days 12:05:00; else None."""
    if not text or not (parts := _DURATION.fullmatch(text)):
        return None
    days, sign, hours, minutes, seconds = (part or "" for part in parts.groups())
    clock = int(hours or 0) * 3600 + int(minutes or 0) * 60 + float(seconds or 0)
    return (int(days or 0) * 86400 + (-clock if sign == "-" else clock)) / 3600


def proven_order(texts: Iterable[str]) -> str | None:
    """The order that the first date like 31/01/2024 proves. 31/01/24 might start with its year."""
    for parts in filter(None, map(_YEAR_LAST.match, texts)):
        if len(parts[3]) == 4 and (int(parts[1]) > 12) != (int(parts[2]) > 12):
            return "day-first" if int(parts[1]) > 12 else "month-first"
    return None


def format_timestamp(microseconds: int, zoned: bool) -> str:
    """Write ISO 8601 to the microsecond, as pandas refuses a column with only some fractions."""
    moment = (_UTC_EPOCH if zoned else _EPOCH) + int(microseconds) * _MICROSECOND
    return moment.isoformat(timespec="microseconds")


@lru_cache(maxsize=1 << 14)
def _midnight(text: str, dates: str | None) -> int:
    text = _WEEKDAY.sub("", text)
    if parts := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, parts.groups())
    elif parts := _DAY_NAME.fullmatch(text):
        year, month, day = _year(parts[3]), _MONTHS[parts[2]], int(parts[1])
    elif parts := _NAME_DAY.fullmatch(text):
        year, month, day = int(parts[3]), _MONTHS[parts[1]], int(parts[2])
    elif parts := _YEAR_LAST.fullmatch(text):
        year, month, day = _year(parts[3]), int(parts[1]), int(parts[2])
        if (dates := dates or proven_order([text])) == "day-first":
            month, day = day, month
        elif dates is None and (month != day or len(parts[3]) < 4):
            options = "--dates day-first or --dates month-first"
            raise InputError(f"{quoted(text)} may be day-first or month-first; pass {options}")
    else:
        raise ValueError
    return (datetime(year, month, day) - _EPOCH) // _MICROSECOND


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else datetime.strptime(digits, "%y").year


@lru_cache(maxsize=1 << 17)
def _clock(text: str) -> tuple[int, bool]:
    if not (parts := _CLOCK.fullmatch(text)):
        raise ValueError
    hours, minutes, seconds, fraction, half, utc, sign, zone_hours, zone_minutes = parts.groups("")
    hour = int(hours) % 12 + 12 * (half == "p") if half else int(hours)
    second = hour * 3600 + int(minutes) * 60 + int(seconds or 0)
    if second > 24 * 3600 or (half and int(hours) > 12):
        raise ValueError
    if sign:
        second -= int(sign + "1") * (int(zone_hours) * 3600 + int(zone_minutes or 0) * 60)
    return second * 10**6 + int(fraction[:6].ljust(6, "0")), bool(utc or sign)
