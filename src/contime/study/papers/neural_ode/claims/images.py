"""The claims on images: N9, N10 and N11."""

from itertools import pairwise

from contime.study.analysis.claims import Claim, Finding, Part
from contime.study.analysis.results import NO_KNOB, POOLED, Key, Results
from contime.study.analysis.tables import stack, where
from contime.study.analysis.verdicts import BEATS, INCONCLUSIVE, Criterion, within
from contime.study.names import counted, method_name
from contime.study.papers.neural_ode import published
from contime.study.papers.neural_ode.claims.models import finding, trained, trained_enough
from contime.study.papers.neural_ode.published import ODE
from contime.study.papers.neural_ode.tables import dynamics

MRI, METRIC = "alzheimer", "balanced_accuracy"
CARRIES_OVER, DIGITS = 0.05, 0.95


def _nearest(results: Results, variant: str) -> str:
    found = where(results.probes.get("neighbours", stack([])), dataset=MRI, variant=variant)
    if found.empty:
        return ""
    return (
        " Copying the label of the nearest training image, which needs no training, scores "
        f"{dynamics.neighbours(found)[METRIC].item():.3f}."
    )


def _scores(results: Results, keys: list[Key]) -> str:
    return ", ".join(f"{method_name(k.method)} {results.score(k, METRIC).value:.3f}" for k in keys)


def ranking(results: Results) -> Finding:
    keys = [Key(MRI, method) for method in published.MRI]
    text = f"Balanced accuracy: {_scores(results, keys)}."
    vgg = trained(results, Key(MRI, "vgg"))
    narrow = vgg.width < published.VGG_WIDTH
    parts = [
        Part(
            f"{method_name(a.method)} less {method_name(b.method)}",
            results.gap(a, b, METRIC),
            BEATS,
            INCONCLUSIVE if narrow and "vgg" in (a.method, b.method) else "",
        )
        for a, b in pairwise(keys)
    ]
    pairs = "; ".join(f"{p.measure}, {p.text(signed=True)} ({p.verdict})" for p in parts)
    text += (
        f" {pairs}. However long the networks trained, none could pass the SVM by more than "
        f"{1 - results.score(keys[-1], METRIC).value:.3f}.{_nearest(results, 'main')}"
    )
    data = f"{vgg.extent:.0f}×{vgg.extent:.0f} pixels"
    if narrow:
        data += ", narrow VGG"
        text += (
            " The two pairs with the VGG decide nothing, since ours is narrow and not "
            f"pretrained; its training loss ends at {vgg.last_loss:.3f}, and the last third of "
            f"training still added {vgg.late_gain:.3f} to its validation score."
        )
    return Finding(parts, text, [MRI], data)


def new_patients(results: Results) -> Finding:
    by_image, by_subject = Key(MRI, ODE), Key(MRI, ODE, POOLED)
    gap = results.gap(by_subject, by_image, METRIC)
    text = (
        f"The same training scores {results.score(by_image, METRIC).text()} on new images and "
        f"{results.score(by_subject, METRIC).text()} on new subjects, pooled over "
        f"{counted(len(results.points(by_subject)[NO_KNOB]), 'fold')} of five."
    )
    if others := [k for k in results.keys_of(MRI) if k.variant == POOLED and k != by_subject]:
        text += f" Other models on new subjects: {_scores(results, others)}."
    part = Part("balanced accuracy, new subjects less new images", gap, within(CARRIES_OVER))
    text += _nearest(results, POOLED)
    skilled = results.beats_chance(by_image) and results.beats_chance(by_subject)
    return Finding([part], text, [MRI], "model-labelled subjects", at_chance=not skilled)


def digits(results: Results) -> Finding:
    key = Key("mnist", ODE)
    accuracy, row = results.score(key, "accuracy"), trained(results, key)
    text = (
        f"Accuracy {accuracy.text(4)} after {counted(round(row.epochs), 'epoch')} on "
        f"{row.train_rows:,.0f} images. {trained_enough(results, key, 'accuracy')}"
    )
    return finding(results, key, [Part("accuracy", accuracy, Criterion(least=DIGITS))], text)


CLAIMS = [
    Claim(
        "N9",
        "Alzheimer stages: CNN > VGG > Neural ODE > SVM (Table 3)",
        ranking,
        paper=" > ".join(f"{value:.3f}" for value in published.MRI.values()),
        test="Each beats the next in balanced accuracy, with images split at random.",
        figure="node-mri",
        amendment="A pair with a VGG narrower than the paper's decides nothing.",
    ),
    Claim(
        "N10",
        "MRI accuracy carries over to new patients",
        new_patients,
        paper="implied",
        test="Pooled over five folds that cover every subject, balanced accuracy is within "
        f"{CARRIES_OVER} of that on new images.",
        figure="node-subjects",
        amendment="Both models must beat chance.",
        ours_check=True,
    ),
    Claim(
        "N11",
        "It classifies MNIST (Fig. 2)",
        digits,
        paper="no accuracy given",
        test=f"Accuracy is at least {DIGITS}.",
        figure="node-along-time",
        ours_check=True,
    ),
]
