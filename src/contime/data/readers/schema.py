"""All that a series model remembers of its input. It holds no patient's data."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

from contime.data.readers.names import MISSING_VALUE, NO_VALUE, name_key, with_unit
from contime.data.readers.reading import Reading
from contime.data.readers.timeline import Timeline
from contime.data.readers.values.cells import Cell, missing_codes
from contime.data.readers.values.numbers import to_number
from contime.data.readers.values.variables import Variable, titles
from contime.errors import InputError, listed, quoted


@dataclass(frozen=True)
class Schema:
    """How a model reads its input: the options, the timeline and the variables."""

    reading: Reading
    timeline: Timeline
    variables: tuple[str, ...]  # the model's inputs
    own: tuple[Variable, ...] = ()  # the user's variables behind them; by default, one number each
    left_out: dict[str, str] = field(default_factory=dict)  # a name, and the reason
    classes: tuple[Any, ...] = ()  # so that later labels come out as those of `fit` did
    label_turns: bool = False  # each row has a label, which turns positive at the event

    def __post_init__(self) -> None:
        if not self.own:
            own = tuple(Variable(name, index) for index, name in enumerate(self.variables))
            object.__setattr__(self, "own", own)

    @cached_property
    def static(self) -> tuple[int, ...]:
        """The inputs that are attributes."""
        return tuple(index for v in self.own if v.static for index in v.inputs)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """[variables] the user's own variable behind each: a category's indicators share one."""
        named = zip(self.own, titles(self.own), strict=True)
        return tuple(self.variables[i] if v.pair else title for v, title in named for i in v.inputs)

    @property
    def measured(self) -> list[str]:
        """The names of the variables that are measured over time."""
        return list(dict.fromkeys(c for i, c in enumerate(self.columns) if i not in self.static))

    @property
    def attributes(self) -> list[str]:
        """The names of the variables that are known from the start."""
        return list(dict.fromkeys(self.columns[index] for index in self.static))

    @property
    def needs_static(self) -> bool:
        return any(variable.origin == "static table" for variable in self.own)

    def require_static(self) -> None:
        """Refuse data that comes with no static table, if the model was fitted with one."""
        if names := [variable.name for variable in self.own if variable.origin == "static table"]:
            raise InputError(
                f"the model uses the attributes {listed(names)}; pass their table as --static"
            )

    def find(self, name: str, static: bool = False) -> Variable | None:
        """The variable of a row with a time, or with `static` the attribute, of that name."""
        return (self._attributes if static else self._timed).get(name_key(name))

    def knows(self, name: str) -> bool:
        """Whether `fit` saw this name, whether it then used it or not."""
        key = name_key(name)
        plain = name_key(self.reading.plain_name(name))
        return key in self._timed or key in self._attributes or bool({key, plain} & self._unused)

    def encode(
        self, variable: str, cell: Any, static: bool = False, unit: Any = None
    ) -> list[tuple[int, float]]:
        """One live observation as (input, value) pairs, by the rules of `read_new`."""
        if self.reading.unit:
            variable = with_unit(variable, unit)
        found = self.find(variable, static)
        return found.encode(self._cell(cell), self.reading.dialect.decimal) if found else []

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Schema":
        return cls(
            Reading.from_json(stored["reading"]),
            Timeline(**stored["timeline"]),
            tuple(stored["variables"]),
            tuple(Variable(**v | {"words": tuple(v["words"])}) for v in stored["own"]),
            stored["left_out"],
            tuple(stored["classes"]),
            stored["label_turns"],
        )

    def _cell(self, given: Any) -> Cell:
        words, numbers = missing_codes(self.reading.missing)
        if isinstance(given, str):
            text, decimal = given.strip(), self.reading.dialect.decimal
            if text.lower() in MISSING_VALUE or text.lower() in words:
                return None
            # One cell cannot prove its decimal mark, so a comma needs --decimal.
            given = to_number(text, decimal or "point") if decimal or "," not in text else None
            if given is None:
                return text
        if given is not None and not isinstance(given, Real) and not hasattr(given, "__float__"):
            if str(given) in ("<NA>", "NaT"):  # pandas' gaps
                return None
            raise InputError(f"value {quoted(given)} is neither a number nor text")
        if given is None or given != given or given in numbers:
            return None
        return float(min(max(given, -1e300), 1e300))

    @cached_property
    def _unused(self) -> frozenset[str]:
        return frozenset(name_key(name) for name, why in self.left_out.items() if why != NO_VALUE)

    @cached_property
    def _attributes(self) -> dict[str, Variable]:
        return {name_key(v.name): v for v in self.own if v.static}

    @cached_property
    def _timed(self) -> dict[str, Variable]:
        """An attribute may come with a time too, as on a stream."""
        attributes = {key: v for key, v in self._attributes.items() if key not in self._unused}
        return attributes | {name_key(v.name): v for v in self.own if not v.static}
