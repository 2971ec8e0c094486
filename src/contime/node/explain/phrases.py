"""Words joined into the phrases that a reader sees: "came by ambulance", "no fever", "HR 190"."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from contime.node.contract import Inputs
from contime.node.explain.highlight import word_weights
from contime.node.explain.saliency import saliency_by_class
from contime.node.model import Model
from contime.node.text import vocabulary
from contime.node.text.corpus import Corpus
from contime.node.text.negation import NOT
from contime.node.text.vocabulary import Privacy
from contime.node.text.words import Word, gaps

LONGEST = 5  # words
FAINT = 0.1  # of what one use of the top phrase adds; a phrase below it is not listed
# Two words belong together if their pair is this share of the uses of the rarer and the commoner.
OF_RARER, OF_COMMONER = 0.5, 0.2


@dataclass(frozen=True)
class Phrase:
    words: list[Word]
    weights: np.ndarray  # [classes] what it adds to the evidence of each

    @property
    def name(self) -> str:
        """Without case or punctuation. A quantity is "(high)" or "(low)", whatever its value."""
        names = [
            f"{w.text.rstrip('0123456789.,')}({w.level})" if w.level else w.text for w in self.words
        ]
        return " ".join(["no"] * names[0].startswith(NOT) + [n.removeprefix(NOT) for n in names])


def learn_links(model: Model, notes: Inputs, privacy: Privacy) -> list[str]:
    """The pairs of words that mostly come together, and that several patients' notes hold."""
    total: Counter[str] = Counter()
    rows = []
    for note in notes:
        placed = model.features.read(note)
        total.update(word.text for word in placed)
        rows.append(list(filter(None, _pairs(note, placed))))
    pairs, counts = vocabulary.tally(rows)
    together, links = np.asarray(counts.sum(0)).ravel(), []
    for i in privacy.kept(pairs, counts):
        each = [total[word] for word in pairs[i].split(" ")]
        if together[i] >= max(OF_RARER * min(each), OF_COMMONER * max(each)):
            links.append(pairs[i])
    return links


def _pairs(note: str, placed: Sequence[Word]) -> list[str]:
    """[words − 1] each pair of neighbours, or "" where more than spaces part them."""
    between = gaps(note, placed)[1:]
    return [
        "" if gap.strip(" ") else f"{a.text} {b.text}"
        for (a, b), gap in zip(pairwise(placed), between, strict=True)
    ]


def weighed_words(model: Model, notes: Inputs) -> Iterator[tuple[list[Word], np.ndarray]]:
    """Each note's words, and what they add to each class: [words, classes]."""
    scores = saliency_by_class(model, Corpus.of(notes))
    for row, note in enumerate(notes):
        placed = model.features.read(note)
        yield placed, word_weights(model, note, placed, scores, row)


def phrases(model: Model, notes: Inputs, links: Collection[str]) -> Iterator[list[Phrase]]:
    """Every word of a note is in one phrase, so their weights add up to the note's saliency."""
    linked = set(links)
    for note, (placed, weights) in zip(notes, weighed_words(model, notes), strict=True):
        starts = [0] * bool(placed)
        for i, pair in enumerate(_pairs(note, placed), 1):
            if not (placed[i].tied or (pair in linked and i - starts[-1] < LONGEST)):
                starts.append(i)
        bounds = pairwise([*starts, len(placed)])
        yield [Phrase(placed[a:b], weights[a:b].sum(0)) for a, b in bounds]


def top_phrases(
    model: Model, notes: Inputs, links: Collection[str], privacy: Privacy, count: int
) -> list[list[tuple[str, float]]]:
    """For each class, the phrases that add most to its evidence, on average over the notes."""
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(model.classes))
    rows = []
    for note in phrases(model, notes, links):
        rows.append([phrase.name for phrase in note])
        for name, phrase in zip(rows[-1], note, strict=True):
            totals[name] += phrase.weights
    names, counts = vocabulary.tally(rows)
    allowed = privacy.kept(names, counts)
    sums = np.reshape([totals[names[i]] for i in allowed], (-1, model.classes))
    uses = np.asarray(counts.sum(0)).ravel()[allowed]
    top = []
    for total in sums.T:
        ranked, each = np.argsort(-total, kind="stable"), total / uses
        # Such words as "to" add up by being everywhere, though no use of them tells anything.
        telling = ranked[each[ranked] > FAINT * each[ranked[:1]].max(initial=0)][:count]
        top.append([(names[allowed[i]], float(total[i]) / len(notes)) for i in telling])
    return top
