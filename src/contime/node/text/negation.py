"""Mark the words that an English note denies, after NegEx (Chapman et al. 2001)."""

import re
from collections.abc import Sequence

NOT = "¬"  # before a denied word, which makes it a term of its own
SCOPE = 6  # words
_LISTING = {"denies", "denied", "deny", "denying"}  # these govern a whole list
_CUES = {"no", "not", "without", "never", "neither", "cannot", *_LISTING}
_CUE_PAIRS = {("negative", "for"), ("neg", "for"), ("free", "of"), ("absence", "of"), ("w", "o")}
_SECONDS = {second for _, second in _CUE_PAIRS}
_CUE_WORDS = _CUES | {first for first, _ in _CUE_PAIRS}
_EITHER = {"or", "nor"}
_TURNS = {"but", "however", "although", "though", "except", "with", "has", "reports", "dx", ">"}
_CLAUSE_END = re.compile(r"[.;:\n()]")
_LOOK_AHEAD = 12  # words, for the "or" that closes a list


def mark_denied(texts: list[str], gaps: Sequence[str]) -> list[int]:
    """Put `NOT` before each word in the scope of a cue such as "no", in place.

    Returns where each scope starts.
    """
    if _CUE_WORDS.isdisjoint(texts) and "n't" not in " ".join(texts):  # as in most notes
        return []
    scopes = [
        _scope(texts, gaps, i)
        for i, text in enumerate(texts)
        if text in _CUES
        or ("'" in text and text.endswith("n't"))
        or (text in _SECONDS and i and (texts[i - 1], text) in _CUE_PAIRS)
    ]
    for j in (j for scope in scopes for j in scope):
        if texts[j][0].isalpha() and texts[j] not in _CUES:
            texts[j] = NOT + texts[j]
    return [scope.start for scope in scopes if scope]


def _scope(texts: Sequence[str], gaps: Sequence[str], cue: int) -> range:
    """Find the words that a cue denies.

    They run to the end of the clause. A comma ends them too, except in "no fever, cough or rash".
    """
    end, limit = cue + 1, min(len(texts), cue + 1 + _LOOK_AHEAD)
    while end < limit and texts[end] not in _TURNS and not _CLAUSE_END.search(gaps[end]):
        end += 1
    clause = range(cue + 1, end)
    if texts[cue] in _LISTING:
        return clause
    last_or = max((j for j in clause if texts[j] in _EITHER), default=cue)
    breaks = (j for j in clause if j > last_or and ("," in gaps[j] or texts[j] == "-"))
    return range(cue + 1, min(next(breaks, end), last_or + 1 + SCOPE))
