"""A user's variable, and the model's inputs that stand for it."""

import itertools
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from contime.data.readers.names import cell_text, name_key
from contime.data.readers.values.cells import MAX_VALUE, Cell
from contime.data.readers.values.numbers import implied, looks_like_number, not_a_number, to_pair
from contime.errors import InputError, quoted

OTHER_WORD = "(other)"  # stands for the words that were too rare to keep, and for new ones
Origin = Literal["timed rows", "timeless rows", "static table"]


def word_key(cell: float | str) -> str:
    """The form in which words are compared, whatever their case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", cell_text(cell)).casefold().split())


@dataclass(frozen=True)
class Variable:
    """How a user's variable becomes inputs: its number or two, then an indicator for each word.

    With none of these it is an event: a code that comes with no value, and whose one input is 1.
    A code that has a value only now and then is `bare`, and has that input last.
    """

    name: str
    first: int = 0  # the index of its first input
    numeric: bool = True
    words: tuple[str, ...] = ()
    origin: Origin = "timed rows"
    bare: bool = False
    pair: bool = False  # each cell is two numbers, such as 120/80

    @property
    def static(self) -> bool:
        return self.origin != "timed rows"

    @property
    def event(self) -> bool:
        return not (self.numeric or self.words or self.pair)

    @property
    def coded(self) -> bool:
        """Whether a row of it that has no value is an observation."""
        return self.event or self.bare

    @property
    def suffixes(self) -> list[str]:
        """What each of its inputs adds to its name."""
        words = [*self.words, *["(no value)"] * self.bare]
        numbers = [" (1st)", " (2nd)"] if self.pair else [""] * (self.numeric or self.event)
        return numbers + [f"={word}" for word in words]

    @property
    def inputs(self) -> range:
        return range(self.first, self.first + len(self.suffixes))

    def encode(self, cell: Cell, decimal: str | None) -> list[tuple[int, float]]:
        """The (input, value) pairs of one observation. `decimal` is its mark, if that is known."""
        if self.event:
            return [] if cell == 0 or word_key(cell or "") == "false" else [(self.first, 1.0)]
        if cell is None:
            return [(self.inputs[-1], 1.0)] if self.bare else []
        if self._is_word(cell, decimal):
            return self._indicators(cell)
        numbers = self._numbers(cell, decimal)
        if max(map(abs, numbers)) > MAX_VALUE:
            raise InputError(not_a_number(cell, self.name, MAX_VALUE))
        return list(enumerate(numbers, self.first))

    def is_new(self, cell: Cell, decimal: str | None) -> bool:
        """Whether a cell is a word for which the model has no input at all."""
        if cell is None or OTHER_WORD in self.words or not self._is_word(cell, decimal):
            return False
        return word_key(cell) not in self._positions

    def _is_word(self, cell: float | str, decimal: str | None) -> bool:
        if not (self.words and self.numeric and isinstance(cell, str)):
            return bool(self.words and not self.numeric)
        number = looks_like_number(cell, decimal) or implied(cell, decimal) is not None
        return word_key(cell) in self._positions or not number

    def _numbers(self, cell: float | str, decimal: str | None) -> tuple[float, ...]:
        advice = ", as all its values were at fit; blank it, or fit with --missing"
        if self.pair:
            if (pair := to_pair(str(cell), decimal)) is None:
                cause = f"{quoted(cell_text(cell))} in {quoted(self.name)} is not two numbers"
                raise InputError(f"{cause} such as 120/80{advice}")
            return pair
        if not isinstance(cell, str):
            return (cell,)
        if (number := implied(cell, decimal)) is None:
            cause = not_a_number(cell, self.name, MAX_VALUE)
            raise InputError(cause if looks_like_number(cell) else cause + advice)
        return (number,)

    @cached_property
    def _positions(self) -> dict[str, int]:
        positions = {word_key(word): position for position, word in enumerate(self.words)}
        # True and False are words in CSV, and numbers in a frame.
        truth = {"0": "false", "1": "true"}
        return {n: positions[word] for n, word in truth.items() if word in positions} | positions

    def _indicators(self, cell: float | str) -> list[tuple[int, float]]:
        """1 for the cell's word and 0 for the others, so that each category ends the last."""
        chosen = self._positions.get(word_key(cell), self._positions.get(OTHER_WORD))
        first = self.first + self.numeric
        return [(first + index, float(index == chosen)) for index in range(len(self.words))]


def in_order(variables: Sequence[Variable]) -> tuple[Variable, ...]:
    """The variables with their inputs numbered end to end."""
    firsts = itertools.accumulate((len(variable.suffixes) for variable in variables), initial=0)
    return tuple(replace(v, first=first) for v, first in zip(variables, firsts, strict=False))


def titles(variables: Sequence[Variable]) -> list[str]:
    """The variables' names for people, which tell a weight at triage from one charted later."""
    timed = {name_key(variable.name) for variable in variables if not variable.static}
    return [v.name + " (static)" * (v.static and name_key(v.name) in timed) for v in variables]


def input_names(variables: Sequence[Variable]) -> tuple[str, ...]:
    named = zip(variables, titles(variables), strict=True)
    return tuple(title + suffix for variable, title in named for suffix in variable.suffixes)
