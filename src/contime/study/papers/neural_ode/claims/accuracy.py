"""The claims on how well the model classifies text: N1 to N5, N7, N15 and N16."""

from dataclasses import replace
from functools import partial

from contime.study.analysis.claims import Claim, Finding, Part
from contime.study.analysis.results import Key, Results
from contime.study.analysis.verdicts import BEATS, HOLDS, Criterion, within
from contime.study.names import listed, method_name, method_word, metric_word
from contime.study.papers.neural_ode import published
from contime.study.papers.neural_ode.claims.models import finding, ode_on, trained, trained_enough
from contime.study.papers.neural_ode.published import COSTLY, LINEAR, ODE, OURS, UNDERTRAINED
from contime.study.papers.neural_ode.tables.scores import undertrained

MARGIN, HINDSIGHT = 0.02, 0.03
COMPARABLE = Criterion(least=-MARGIN)
BASELINES = (LINEAR, "lightgbm", *COSTLY)
# `rich` is not among them: its quantities and negation are our own features, which the ODE lacks.
VOCABULARIES = {"same-words": " on the same words", "main": ""}
ROWS = {
    "main": "From triage notes",
    "subsample": "On the subsample",
    "whole-visit": "From whole-visit notes, which decide nothing",
}


def _name(key: Key) -> str:
    return method_word(key.method) + VOCABULARIES.get(key.variant, "")


def _against(
    results: Results, ode: Key, rivals: list[Key], metric: str, criterion: Criterion
) -> dict[Key, Part]:
    """A part for each rival that was run, the best first: to match the best is to match each.

    The best is the one that leads the model by most on the splits that both ran.
    """
    word = "macro F1" if metric == "f1" else metric_word(metric)
    parts = {
        key: Part(f"{word} less that of {_name(key)}", results.gap(ode, key, metric), criterion)
        for key in [key for key in rivals if key in results] or rivals[:1]
    }
    return dict(sorted(parts.items(), key=lambda pair: pair[1].margin))


def _regressions(dataset: str) -> list[Key]:
    return [Key(dataset, LINEAR, variant) for variant in VOCABULARIES]


def _baselines(results: Results, ode: Key) -> list[Key]:
    """Those on the model's rows. The first test took one vocabulary, and any training."""
    keys = [ode._replace(method=method) for method in BASELINES]
    if not results.amended:
        return keys
    keys += _regressions(ode.dataset) if ode.variant == "main" else []
    return [key for key in keys if not undertrained(results, key)]


def comparable(results: Results, task: str) -> Finding:
    """A baseline that could afford only the subsample is compared there."""
    ode, parts, told = ode_on(results, task), [], []
    for variant, heading in ROWS.items():
        key = ode._replace(variant=variant)
        rivals, scores = _baselines(results, key), []
        if variant != "main" and not (key in results and any(k in results for k in rivals)):
            continue
        for metric in ("accuracy", "auroc") if results.amended else ("accuracy",):
            found = _against(results, key, rivals, metric, COMPARABLE)
            best = next(iter(found))
            ours, theirs = (results.score(model, metric).value for model in (key, best))
            scores.append(
                f"{metric_word(metric)} {ours:.3f} against {theirs:.3f} for {_name(best)}, "
                f"{found[best].text(signed=True)}"
            )
            for rival in found if results.amended else [best]:
                only_here = rival.method in COSTLY and rival._replace(variant="main") not in results
                if variant == "main" or (variant == "subsample" and only_here):
                    parts.append(found[rival])
        told.append(f"{heading}: {'; '.join(scores)}.")
    told.append(f"Always naming the majority class scores {trained(results, ode).majority:.3f}.")
    if weak := {k.method for k in results.keys_of(ode.dataset) if undertrained(results, k)}:
        told.append(
            f"Left out as undertrained, being over {UNDERTRAINED} below logistic regression in "
            f"AUROC on admission: {listed(sorted(map(method_name, weak)))}."
        )
    if any(part.verdict != HOLDS for part in parts):
        told.append(trained_enough(results, ode, "accuracy"))
    return replace(
        finding(results, ode, parts, " ".join(told)), at_chance=not results.beats_chance(ode)
    )


def _against_linear(
    results: Results, ode: Key, rivals: list[Key], metric: str, criterion: Criterion
) -> Finding:
    parts = _against(results, ode, rivals, metric, criterion)
    best, shown = next(iter(parts)), [*_regressions(ode.dataset), Key(ode.dataset, OURS)]
    others = [f"{results.score(k, metric).value:.4f} for {_name(k)}" for k in shown if k in results]
    text = (
        f"It scores {results.score(ode, metric).value:.4f}, against {listed(others)}. The gap to "
        f"{_name(best)} is {parts[best].text(4, signed=True)}, and in AUROC "
        f"{results.gap(ode, best, 'auroc').text(signed=True)}."
    )
    found = finding(results, ode, list(parts.values()), text)
    found = found.adding(trained_enough(results, ode, metric))
    return replace(found, at_chance=not results.beats_chance(ode))


def beats_linear(results: Results) -> Finding:
    ode = ode_on(results, "admission")
    rivals = _regressions(ode.dataset)
    return _against_linear(
        results, ode, rivals if results.amended else rivals[:1], "accuracy", BEATS
    )


def sentiment(results: Results) -> Finding:
    same_words = _regressions("goemotions")[:1]
    return _against_linear(results, Key("goemotions", ODE), same_words, "f1", COMPARABLE)


def no_hindsight(results: Results) -> Finding:
    triage = ode_on(results, "admission")
    visit, linear = triage._replace(variant="whole-visit"), triage._replace(method=LINEAR)
    gap = results.gap(triage, visit, "auroc")
    text = (
        f"On admission, AUROC is {results.score(triage, 'auroc').value:.3f} from triage notes "
        f"and {results.score(visit, 'auroc').value:.3f} from whole-visit notes."
    )
    if linear in results and (other := linear._replace(variant="whole-visit")) in results:
        convex = results.gap(linear, other, "auroc").text(signed=True)
        text += f" Logistic regression, whose fit is convex, has a gap of {convex}."
    part = Part("AUROC at triage less whole-visit", gap, within(HINDSIGHT))
    skilled = results.beats_chance(triage) and results.beats_chance(visit)
    return replace(finding(results, triage, [part], text), at_chance=not skilled)


def word_order(results: Results) -> Finding:
    ordered = ode_on(results, "admission")
    shuffled = ordered._replace(variant="shuffled")
    gap = results.gap(ordered, shuffled, "accuracy")
    text = (
        f"Accuracy is {results.score(ordered, 'accuracy').value:.4f} in order and "
        f"{results.score(shuffled, 'accuracy').value:.4f} shuffled."
    )
    if trained(results, ordered).ngrams == 1:
        text += " TF-IDF discards order before the ODE starts, so no training could change this."
    for lstm in results.keys_of(ordered.dataset):
        unshuffled = lstm._replace(variant=lstm.variant.removesuffix("shuffled")[:-1] or "main")
        if lstm.method == "lstm" and lstm.variant.endswith("shuffled"):
            change = results.gap(lstm, unshuffled, "auroc").text(signed=True)
            text += f" The same shuffle moves the LSTM's AUROC by {change}."
    return finding(results, ordered, [Part("accuracy in order less shuffled", gap, BEATS)], text)


def _comparable_claim(number: int, task: str) -> Claim:
    accuracy = {method: values[0] for method, values in published.TEXT[task].items()}
    ode = accuracy.pop(ODE)
    best = max(accuracy, key=accuracy.__getitem__)
    return Claim(
        f"N{number}",
        f"Comparable on {published.TASKS[task]} (Table {published.TABLE[task]})",
        partial(comparable, task=task),
        paper=f"accuracy {ode:.3f}; {method_name(best)} {accuracy[best]:.3f}",
        test=f"Accuracy and AUROC are each within {MARGIN} of the best baseline's, or above.",
        amendment="AUROC counts too, and the best is taken over every baseline and vocabulary.",
        figure=f"node-{task}",
    )


_ADMISSION = published.TEXT["admission"]
CLAIMS = [
    *map(_comparable_claim, (1, 3, 4, 5), published.TASKS),
    Claim(
        "N2",
        "More accurate than logistic regression on admission",
        beats_linear,
        paper=f"{_ADMISSION[ODE][0]:.3f} against {_ADMISSION[LINEAR][0]:.3f}",
        test="It beats the best logistic regression on the same rows in accuracy.",
        amendment="The best logistic regression counts, and not only that on the same words.",
        figure="node-admission",
    ),
    Claim(
        "N7",
        "The scores measure prediction, not hindsight",
        no_hindsight,
        paper="implied",
        test=f"Triage-time AUROC is within {HINDSIGHT} of whole-visit AUROC.",
        figure="node-hindsight",
        amendment="Both models must beat chance.",
        ours_check=True,
    ),
    Claim(
        "N15",
        "It does three-class sentiment (A.7)",
        sentiment,
        paper="no result given",
        test=f"Macro F1 is within {MARGIN} of logistic regression's on the same words, or above.",
        figure="node-sentiment",
        ours_check=True,
    ),
    Claim(
        "N16",
        "It learns the order of words (3.3, 4.1)",
        word_order,
        paper="stated, not measured",
        test="Accuracy on the notes beats accuracy on the same notes with words shuffled.",
        figure="node-order",
    ),
]
