"""Cutting a note into words, in any script."""

import re
import unicodedata
from collections.abc import Iterator

# Python's \w leaves out combining marks, which would cut Hindi or Arabic words at each vowel.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x3100)) if unicodedata.category(c)[0] == "M")
# Thai, Lao, Burmese, Khmer, kana and Han are written without spaces: each character is a word.
_UNSPACED = (
    "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
    "\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
)
_SIGNS = "!?\u2600-\u27bf\U0001f300-\U0001faff"  # these carry sentiment
_RUN = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])+"
# The joiners keep "walk-in", "can't" and "98.6" whole.
_WORD = re.compile(rf"[{_UNSPACED}{_SIGNS}]|{_RUN}(?:(?:['’-]|\.(?=\d)){_RUN})*")
_ASCII_WORD = re.compile(r"\w+(?:(?:['-]|\.(?=\d))\w+)*|[!?]", re.ASCII)  # the same, but faster


def _folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().replace("’", "'")


def words(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return [_folded(word) for word in _WORD.findall(text)]


def terms(text: str, ngrams: int) -> list[str]:
    """Every run of up to `ngrams` words."""
    single = words(text)
    found = list(single)
    for n in range(2, ngrams + 1):
        found += map(" ".join, zip(*(single[i:] for i in range(n)), strict=False))
    return found


def placed_terms(text: str, ngrams: int) -> Iterator[tuple[int, int, str]]:
    """`terms`, each with its start and end in the text."""
    matches = list(_WORD.finditer(text))
    single = [_folded(match.group()) for match in matches]
    for n in range(1, ngrams + 1):
        for i in range(len(matches) - n + 1):
            yield matches[i].start(), matches[i + n - 1].end(), " ".join(single[i : i + n])
