"""Judge the paper's claims on how well the model classifies text: N1 to N5, N7, N15 and N16."""

import math
from functools import partial

from contime.study.analysis.claims import Claim, Finding, Part
from contime.study.analysis.results import Key, Results
from contime.study.analysis.verdicts import (
    BEATS,
    HOLDS,
    INCONCLUSIVE,
    UNBOUNDED,
    Bounded,
    Criterion,
    within,
)
from contime.study.names import listed, method_name, method_word, metric_word
from contime.study.papers.neural_ode import published
from contime.study.papers.neural_ode.claims.models import finding, ode_on, trained, trained_enough
from contime.study.papers.neural_ode.published import BERT_ROWS, LINEAR, ODE, OURS, UNDERTRAINED
from contime.study.papers.neural_ode.tables.scores import on_rows_of, undertrained

MARGIN, HINDSIGHT = 0.02, 0.03
COMPARABLE = Criterion(least=-MARGIN)
METRICS = ("accuracy", "auroc")
BASELINES = (LINEAR, "lightgbm", "lstm", "bert")  # the paper's
# `rich` is not among them: its quantities and negation are our own features, which the ODE lacks.
VOCABULARIES = ("same-words", "main")
QUALIFIERS = {
    "same-words": " on the same words",
    "rich": " with our richer terms",
    "frozen": " as a frozen encoder",
    "subsample": " on the subsample",
    "whole-visit": " on whole-visit notes",
}


def _name(key: Key) -> str:
    return method_word(key.method) + QUALIFIERS.get(key.variant, "")


def _lead(results: Results, rival: Key, metric: str, criterion: Criterion = UNBOUNDED) -> Part:
    """The neural ODE's lead over a rival, when both have trained on the same rows."""
    ode = on_rows_of(results, rival, ODE)
    word = "macro F1" if metric == "f1" else metric_word(metric)
    rows = ", both on its rows" * (ode.variant == BERT_ROWS)
    measure = f"lead in {word} over {_name(rival)}{rows}"
    return Part(measure, results.gap(ode, rival, metric), criterion)


def _score(results: Results, key: Key, metric: str) -> Part:
    return Part(f"{metric_word(metric)} of {_name(key)}", results.score(key, metric))


def _regressions(results: Results, dataset: str) -> list[Key]:
    """The logistic regressions that were run, or else the usual one, whose absence is reported."""
    keys = [Key(dataset, LINEAR, variant) for variant in VOCABULARIES]
    return [key for key in keys if key in results] or keys[-1:]


def _baselines(results: Results, dataset: str) -> list[Key]:
    """Each of the paper's baselines that was run, in the fullest form that was afforded."""
    keys = _regressions(results, dataset)
    for method in BASELINES[1:]:
        forms = (Key(dataset, method, variant) for variant in ("main", "frozen", "subsample"))
        keys += [key for key in forms if key in results][:1]
    return keys


def comparable(results: Results, task: str) -> Finding:
    """Test that accuracy and AUROC are near every baseline's. BERT must be among those."""
    ode = ode_on(results, task)
    beside = [_score(results, ode, metric) for metric in METRICS]
    run = _baselines(results, ode.dataset)
    rivals = [key for key in run if not undertrained(results, key)]
    parts = [_lead(results, key, metric, COMPARABLE) for metric in METRICS for key in rivals]
    told = []
    if weak := [_name(key) for key in run if key not in rivals]:
        told.append(
            f"Left out as undertrained, being over {UNDERTRAINED} below logistic regression in "
            f"AUROC on admission: {listed(weak)}."
        )
    if any(part.verdict != HOLDS for part in parts):
        told.append(trained_enough(results, ode, "accuracy"))
    if not any(key.method == "bert" for key in rivals):
        parts.append(Part("lead over BERT", Bounded(math.nan), COMPARABLE, INCONCLUSIVE))
        told.append("It cannot hold without a comparison with BERT, the paper's best model.")
    majority = Part("accuracy of the majority class", Bounded(trained(results, ode).majority))
    whole = [key._replace(variant="whole-visit") for key in run if key.variant == "main"]
    if ode._replace(variant="whole-visit") in results:
        beside += [_lead(results, key, "auroc") for key in whole if key in results]
    beside, at_chance = [majority, *beside], not results.beats_chance(ode)
    return finding(results, ode, parts, " ".join(told), beside=beside, at_chance=at_chance)


def _against_linear(results: Results, ode: Key, metric: str, criterion: Criterion) -> Finding:
    """Test the neural ODE against each logistic regression, and so against the best."""
    rivals = _regressions(results, ode.dataset)
    parts = [_lead(results, key, metric, criterion) for key in rivals]
    ours = Key(ode.dataset, LINEAR, "rich"), ode._replace(method=OURS)
    shown = [key for key in (ode, *rivals, *ours) if key in results]
    beside, at_chance = [_score(results, k, metric) for k in shown], not results.beats_chance(ode)
    text = trained_enough(results, ode, metric)
    return finding(results, ode, parts, text, beside=beside, at_chance=at_chance)


def beats_linear(results: Results) -> Finding:
    return _against_linear(results, ode_on(results, "admission"), "accuracy", BEATS)


def no_hindsight(results: Results) -> Finding:
    triage = ode_on(results, "admission")
    visit, linear = triage._replace(variant="whole-visit"), triage._replace(method=LINEAR)
    gap = results.gap(triage, visit, "auroc")
    part = Part("AUROC at triage less whole-visit", gap, within(HINDSIGHT))
    beside = [_score(results, key, "auroc") for key in (triage, visit)]
    if linear in results and (other := linear._replace(variant="whole-visit")) in results:
        gap = results.gap(linear, other, "auroc")
        beside.append(Part("the same gap for logistic regression", gap))
    text = "Whole-visit notes add the diagnoses and drugs, which are not known at triage."
    skilled = results.beats_chance(triage) and results.beats_chance(visit)
    return finding(results, triage, [part], text, at_chance=not skilled, beside=beside)


def word_order(results: Results) -> Finding:
    ordered = ode_on(results, "admission")
    gap = results.gap(ordered, ordered._replace(variant="shuffled"), "accuracy")
    beside, text = [_score(results, ordered, "accuracy")], ""
    if trained(results, ordered).ngrams == 1:
        text = "TF-IDF discards order before the ODE starts, so no training could change this."
    if (shuffled := Key(ordered.dataset, "lstm", "shuffled")) in results:
        change = results.gap(Key(ordered.dataset, "lstm"), shuffled, "auroc")
        beside.append(Part("the LSTM's AUROC in order less shuffled", change))
    part = Part("accuracy in order less shuffled", gap, BEATS)
    return finding(results, ordered, [part], text, beside=beside)


def _comparable_claim(number: int, task: str) -> Claim:
    accuracy = {method: values[0] for method, values in published.TEXT[task].items()}
    ode = accuracy.pop(ODE)
    best = max(accuracy, key=accuracy.__getitem__)
    return Claim(
        f"N{number}",
        f"Comparable on {published.TASKS[task]} (Table {published.TABLE[task]})",
        partial(comparable, task=task),
        paper=f"accuracy {ode:.3f}; {method_name(best)} {accuracy[best]:.3f}",
        test=f"Accuracy and AUROC are each within {MARGIN} of every baseline's, BERT's included, "
        "or above.",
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
        figure="node-admission",
    ),
    Claim(
        "N7",
        "The scores measure prediction, not hindsight",
        no_hindsight,
        paper="implied",
        test=f"Triage-time AUROC is within {HINDSIGHT} of whole-visit AUROC.",
        figure="node-hindsight",
        ours_check=True,
    ),
    Claim(
        "N15",
        "It does three-class sentiment (A.7)",
        partial(_against_linear, ode=Key("goemotions", ODE), metric="f1", criterion=COMPARABLE),
        paper="no result given",
        test=f"Macro F1 is within {MARGIN} of the best logistic regression's, or above.",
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
