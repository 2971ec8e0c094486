"""Split a note into words, in any script."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from contime.node.text.negation import NOT

# plain: words alone. signs: also +, −, < and the like. rich: also numbers apart from their units.
Terms = Literal["plain", "signs", "rich"]

# Thai, Lao, Burmese, Khmer, kana and Han are written without spaces: each character is a word.
_UNSPACED = (
    "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
    "\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
)
_SENTIMENT = "!?\u2600-\u27bf\U0001f300-\U0001faff"
_MINUS = "[-−–－]"
# A minus between two words is a hyphen, unless it spells "-ve".
_SIGN = (
    rf"(?:[+＋]|{_MINUS})[vV][eE]\b|[<>＜＞]=?|[≤≥≠±↑↓⁺⁻]|[+＋]{{1,4}}"
    rf"|(?<!\w){_MINUS}|{_MINUS}(?!\w)"
)
NUMBER = r"[0-9]+(?:[.,][0-9]+)*"
_ALIKE = str.maketrans({"’": "'", "−": "-", "–": "-", "≤": "<=", "≥": ">="})


@dataclass(slots=True)
class Word:
    start: int
    end: int
    text: str  # without case, as the vocabulary has it
    tied: bool = False  # whether it makes sense only with the word before
    level: str = ""  # "higher" or "lower" than the median, for a number read as a quantity
    quantity: str = ""  # then also the quantity's name, such as "hr #", and its value
    value: float = 0.0
    ramps: tuple[int, ...] = ()  # and the model's columns that it raises

    @property
    def bare(self) -> str:
        """The text without its mark of denial, and without its value if it is a quantity."""
        text = self.text.removeprefix(NOT)
        return text.rstrip("0123456789.,-") if self.level else text  # "hr190" keeps its name


Tokenized = Sequence[list[Word]]  # each note's words


@cache
def _pattern(terms: Terms, ascii_only: bool) -> re.Pattern[str]:
    run, single = r"\w+", "[!?]"
    if not ascii_only:
        # Python's \w leaves out combining marks, which would cut Hindi words at each vowel.
        letters = map(chr, range(0x300, 0x3100))
        marks = "".join(c for c in letters if unicodedata.category(c)[0] == "M")
        run, single = rf"(?:[^\W{_UNSPACED}]|[{marks}])+", f"[{_UNSPACED}{_SENTIMENT}]"
    hyphen = "-" if terms == "plain" else r"-(?![vV][eE]\b)"
    # The joiners keep "walk-in", "can't" and "98.6" whole.
    word = rf"{single}|{run}(?:(?:['’]|{hyphen}|\.(?=\d)){run})*"
    choices = {"plain": word, "signs": f"{word}|{_SIGN}", "rich": f"{NUMBER}|{word}|{_SIGN}"}
    return re.compile(f"({choices[terms]})", re.ASCII if ascii_only else re.UNICODE)


def _folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().translate(_ALIKE)


def words(text: str, terms: Terms = "plain") -> list[str]:
    return words_and_gaps(text, terms)[0]


def words_and_gaps(text: str, terms: Terms) -> tuple[list[str], list[str]]:
    """Split a note into its words, and the spaces and punctuation before each."""
    if text.isascii():
        pieces = _pattern(terms, True).split(text.lower())
        return pieces[1::2], pieces[:-1:2]
    pieces = _pattern(terms, False).split(text)
    return list(map(_folded, pieces[1::2])), pieces[:-1:2]


def words_with_offsets(text: str, terms: Terms = "plain") -> list[Word]:
    """Split a note into words that know their start and end in the text."""
    fold = str.lower if text.isascii() else _folded
    matches = _pattern(terms, text.isascii()).finditer(text)
    return [Word(*match.span(), fold(match[0])) for match in matches]


def ngrams_of(single: Sequence[str], ngrams: int) -> list[str]:
    """List every run of up to `ngrams` words."""
    found = list(single)
    for n in range(2, ngrams + 1):
        found += map(" ".join, zip(*(single[i:] for i in range(n)), strict=False))
    return found


def ngrams_with_offsets(tokens: Sequence[Word], ngrams: int) -> Iterator[tuple[int, int, str]]:
    """Yield every run of up to `ngrams` words, with its start and end in the text."""
    single = [word.text for word in tokens]
    for n in range(1, ngrams + 1):
        for i in range(len(tokens) - n + 1):
            yield tokens[i].start, tokens[i + n - 1].end, " ".join(single[i : i + n])


def gaps(text: str, tokens: Sequence[Word]) -> list[str]:
    """The text that stands between each word and the one before."""
    ends = [0, *(word.end for word in tokens)]
    return [text[end : word.start] for end, word in zip(ends, tokens, strict=False)]
