"""Judge the paper's claims on classifying images: N9, N10 and N11."""

from itertools import pairwise

from contime.study.analysis.claims import Claim, Finding, Part
from contime.study.analysis.results import NO_KNOB, POOLED, Key, Results
from contime.study.analysis.verdicts import BEATS, INCONCLUSIVE, Criterion, within
from contime.study.names import counted, method_name, method_word
from contime.study.papers.neural_ode import published
from contime.study.papers.neural_ode.claims.models import finding, trained, trained_enough
from contime.study.papers.neural_ode.published import ODE

MRI, METRIC = "alzheimer", "balanced_accuracy"
CARRIES_OVER, DIGITS = 0.05, 0.95


def _scores(results: Results, keys: list[Key], rows: str = "") -> list[Part]:
    return [
        Part(f"balanced accuracy of {method_word(key.method)}{rows}", results.score(key, METRIC))
        for key in keys
    ]


def ranking(results: Results) -> Finding:
    keys = [Key(MRI, method) for method in published.MRI]
    beside = _scores(results, keys)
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
    text = (
        "However long the networks trained, none could pass the SVM by more than "
        f"{1 - results.score(keys[-1], METRIC).value:.3f}. The VGG is not pretrained, and ran on "
        f"{counted(int(vgg.splits), 'split')}; its training loss ends at {vgg.last_loss:.3f}."
    )
    data = f"{vgg.extent:.0f}×{vgg.extent:.0f} pixels"
    if narrow:
        data += ", narrow VGG"
        text += " It is narrower than the paper's, so its two pairs decide nothing."
    return Finding(parts, text, [MRI], data, beside=beside)


def new_patients(results: Results) -> Finding:
    by_image, by_subject = Key(MRI, ODE), Key(MRI, ODE, POOLED)
    gap = results.gap(by_subject, by_image, METRIC)
    part = Part("balanced accuracy, new subjects less new images", gap, within(CARRIES_OVER))
    held_out = [key for key in results.keys_of(MRI) if key.variant == POOLED]
    beside = _scores(results, [by_image], " on new images")
    beside += _scores(results, held_out, " on new subjects")
    folds = counted(len(results.points(by_subject)[NO_KNOB]), "fold")
    text = f"The scores on new subjects are pooled over {folds} of five."
    skilled = results.beats_chance(by_image) and results.beats_chance(by_subject)
    data = "model-labelled subjects"
    return Finding([part], text, [MRI], data, at_chance=not skilled, beside=beside)


def digits(results: Results) -> Finding:
    key = Key("mnist", ODE)
    accuracy, row = results.score(key, "accuracy"), trained(results, key)
    text = (
        f"It trained for {counted(round(row.epochs), 'epoch')} on "
        f"{row.train_rows:,.0f} images. {trained_enough(results, key, 'accuracy')}"
    )
    return finding(results, key, [Part("accuracy", accuracy, Criterion(least=DIGITS))], text)


CLAIMS = [
    Claim(
        "N9",
        "Alzheimer stages: CNN > VGG > Neural ODE > SVM (Table 3)",
        ranking,
        paper=" > ".join(f"{value:.3f}" for value in published.MRI.values()),
        test="Each beats the next in balanced accuracy, with images split at random and VGG at "
        "its full width.",
        figure="node-mri",
    ),
    Claim(
        "N10",
        "MRI accuracy carries over to new patients",
        new_patients,
        paper="implied",
        test="Pooled over five folds that cover every subject, balanced accuracy is within "
        f"{CARRIES_OVER} of that on new images.",
        figure="node-subjects",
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
