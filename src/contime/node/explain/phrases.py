"""Join words into phrases such as "no fever" or "HR 190", and find each class's top phrases."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from contime.node.contract import Inputs
from contime.node.explain.word_saliency import tokenize, word_weights
from contime.node.model import Model
from contime.node.text import vocabulary
from contime.node.text.negation import NOT
from contime.node.text.vocabulary import Privacy
from contime.node.text.words import Tokenized, Word

LONGEST = 5  # words
FAINT = 0.1  # of what one use of the top phrase adds; a phrase below it is not listed
# Two words belong together if their pair is this share of the uses of the rarer and the commoner.
OF_RARER, OF_COMMONER = 0.5, 0.2
_DESCRIPTION = re.compile(r"^no |^a (higher|lower) number( after '| before ')?|' and before '|'$")


@dataclass(frozen=True)
class Phrase:
    words: list[Word]
    weights: np.ndarray  # [classes] what it adds to the evidence of each

    @property
    def name(self) -> str:
        """The phrase without case or punctuation, and with each quantity described in words.

        "96 YOM" is named "a higher number before 'yom'", whatever the value.
        """
        texts = [word.bare for word in self.words]
        number = next((i for i, word in enumerate(self.words) if word.level), None)
        if number is None:
            return " ".join(["no"] * self.words[0].text.startswith(NOT) + texts)
        before, after = (
            " ".join(filter(None, t)) for t in (texts[: number + 1], texts[number + 1 :])
        )
        sides = [f"after '{before}'"] * bool(before) + [f"before '{after}'"] * bool(after)
        return f"a {self.words[number].level} number {' and '.join(sides)}".rstrip()


def quoted_words(name: str) -> set[str]:
    """The words that a phrase's name takes from the notes."""
    return set(_DESCRIPTION.sub(" ", name).split())


def learn_collocations(notes: Inputs, tokens: Tokenized, privacy: Privacy) -> list[str]:
    """Find the pairs of words that mostly come together, and that several patients' notes hold."""
    total = Counter(word.text for note in tokens for word in note)
    rows = (filter(None, pairs) for pairs in map(_pairs, notes, tokens))
    pairs, counts = vocabulary.tally(rows)
    together, collocations = np.asarray(counts.sum(0)).ravel(), []
    for i in privacy.kept(pairs, counts):
        each = [total[word] for word in pairs[i].split(" ")]
        if together[i] >= max(OF_RARER * min(each), OF_COMMONER * max(each)):
            collocations.append(pairs[i])
    return collocations


def _pairs(note: str, tokens: Sequence[Word]) -> list[str]:
    """List each pair of neighbouring words, or "" where more than spaces part them."""
    return [
        "" if note[a.end : b.start].strip(" ") else f"{a.text} {b.text}"
        for a, b in pairwise(tokens)
    ]


def phrases(
    model: Model, notes: Inputs, collocations: Collection[str], tokens: Tokenized | None = None
) -> Iterator[list[Phrase]]:
    """Cut each note into phrases, whose weights add up to the note's saliency."""
    linked, tokens = set(collocations), tokens or tokenize(model, notes)
    weighed = word_weights(model, notes, tokens)
    for note, words, weights in zip(notes, tokens, weighed, strict=True):
        starts = [0] * bool(words)
        for i, pair in enumerate(_pairs(note, words), 1):
            if not (words[i].tied or (pair in linked and i - starts[-1] < LONGEST)):
                starts.append(i)
        parts = (words[a:b] for a, b in pairwise([*starts, len(words)]))
        yield list(map(Phrase, parts, np.add.reduceat(weights, starts) if words else ()))


def top_phrases(
    found: list[list[Phrase]], classes: int, privacy: Privacy, count: int
) -> list[list[tuple[str, float]]]:
    """For each class, the phrases that add most to its evidence, on average over the notes."""
    rows = [[phrase.name for phrase in note] for note in found]
    names, counts = vocabulary.tally(rows)
    column, totals = vocabulary.positions(names), np.zeros((len(names), classes))
    weights = np.reshape([phrase.weights for note in found for phrase in note], (-1, classes))
    np.add.at(totals, np.array([column[name] for row in rows for name in row], int), weights)
    allowed = privacy.kept(names, counts)
    sums, uses = totals[allowed], np.asarray(counts.sum(0)).ravel()[allowed]
    top = []
    for total in sums.T:
        ranked, each = np.argsort(-total, kind="stable"), total / uses
        # Such words as "to" add up by being everywhere, though no use of them tells anything.
        telling = ranked[each[ranked] > FAINT * each[ranked[:1]].max(initial=0)][:count]
        top.append([(names[allowed[i]], float(total[i]) / len(found)) for i in telling])
    return top
