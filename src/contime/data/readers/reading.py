"""A user's reading options, which a model remembers."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from contime.data.readers.names import cell_text, name_key
from contime.errors import InputError

MAX_VARIABLES = 500
# A column plays one of these roles under its role's own name, unless an option names another.
PLAIN_ROLES = ("id", "time", "variable", "value", "label", "text")
ROLES = (*PLAIN_ROLES, "start", "event_time", "until", "group", "unit")
LISTS = ("ignore", "use", "missing")


def option(role: str) -> str:
    """The command-line option that names a role's column."""
    return "--" + role.replace("_", "-")


@dataclass(frozen=True)
class Dialect:
    """How to read a text file. `decimal` and `dates` are needed only where it leaves them open."""

    encoding: str = "utf-8"
    decimal: str | None = None  # "point" or "comma"
    dates: str | None = None  # "day-first" or "month-first"

    def __post_init__(self) -> None:
        if self.decimal not in (None, "point", "comma"):
            raise InputError(f"decimal must be 'point' or 'comma', not {self.decimal!r}")
        if self.dates not in (None, "day-first", "month-first"):
            raise InputError(f"dates must be 'day-first' or 'month-first', not {self.dates!r}")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise InputError(f"unknown text encoding {self.encoding!r}") from None

    def amended(self, encoding: str | None, decimal: str | None, dates: str | None) -> "Dialect":
        """A copy in which the options that are given replace this one's."""
        return Dialect(encoding or self.encoding, decimal or self.decimal, dates or self.dates)


@dataclass(frozen=True)
class Reading:
    """The reading options of the command line, as docs/files.md describes them."""

    id: str | None = None
    time: str | tuple[str, ...] | None = None
    variable: str | None = None
    value: str | tuple[str, ...] | None = None
    label: str | None = None
    text: str | None = None
    positive: str | None = None
    start: str | None = None
    event_time: str | None = None
    until: str | None = None
    group: str | None = None
    unit: str | None = None
    padding: str | None = None  # "trim" or "keep"; None keeps it, but `fit` may ask
    ignore: tuple[str, ...] = ()
    use: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    dialect: Dialect = Dialect()

    def __post_init__(self) -> None:
        # In Python these come as they are handy: positive=1, ignore="bed", missing=[-1].
        for name in (*ROLES, "positive"):
            given = _texts(getattr(self, name))
            if len(given) > 1 and name not in ("time", "value"):
                raise InputError(f"{option(name)} takes one name, not {len(given)}")
            object.__setattr__(self, name, given[0] if len(given) == 1 else given or None)
        for name in LISTS:
            object.__setattr__(self, name, _texts(getattr(self, name)))
        if self.padding not in (None, "trim", "keep"):
            raise InputError(f"padding must be 'trim' or 'keep', not {self.padding!r}")
        if both := set(map(name_key, self.ignore)) & set(map(name_key, self.use)):
            raise InputError(f"{min(both)!r} is given to both --ignore and --use; choose one")

    def titles(self, role: str) -> tuple[str, ...]:
        """The columns that an option names for a role."""
        return _texts(getattr(self, role))

    def keys(self, role: str) -> tuple[str, ...]:
        """The names that a role's column may have, the user's own first."""
        return (*map(name_key, self.titles(role)), *[role] * (role in PLAIN_ROLES))

    def plain_name(self, name: str) -> str:
        """A variable's name without the unit that --unit has added."""
        return re.sub(r" \[\S+\]$", "", name) if self.unit else name

    def ignores(self, name: str) -> bool:
        """Whether --ignore names a column or a variable."""
        return self._among(name, self.ignore)

    def uses(self, name: str) -> bool:
        """Whether --use names a column or a variable."""
        return self._among(name, self.use)

    def _among(self, name: str, names: tuple[str, ...]) -> bool:
        return any(name_key(n) in (name_key(name), name_key(self.plain_name(name))) for n in names)

    def amended(self, options: Mapping[str, Any]) -> "Reading":
        """A copy with the reading options found among `options`. Lists add to this one's."""
        given = {name: options[name] for name in OPTIONS if _texts(options.get(name))}
        for name in LISTS:
            given[name] = tuple(dict.fromkeys(getattr(self, name) + _texts(given.get(name))))
        dialect = self.dialect.amended(*(given.pop(f.name, None) for f in fields(Dialect)))
        return replace(self, **given, dialect=dialect)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Reading":
        return replace(cls(**stored), dialect=Dialect(**stored["dialect"]))


OPTIONS = tuple(f.name for f in (*fields(Reading), *fields(Dialect)) if f.name != "dialect")


def _texts(given: Any) -> tuple[str, ...]:
    """None, one cell or several, as a tuple of text."""
    many = hasattr(given, "__iter__") and not isinstance(given, str)
    return tuple(map(cell_text, given if many else [] if given is None else [given]))
