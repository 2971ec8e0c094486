"""Tabulate every model's scores and the gaps between them, and find undertrained baselines."""

from collections.abc import Iterator

from contime.study.analysis.results import Key, Results
from contime.study.analysis.tables import Row
from contime.study.papers.neural_ode.published import BERT_ROWS, COSTLY, LINEAR, OURS, UNDERTRAINED
from contime.study.papers.neural_ode.roles import Roles

SHOWN = ("accuracy", "f1", "f1_tuned", "balanced_accuracy", "auroc", "auroc_hard")


def undertrained(results: Results, key: Key) -> bool:
    """Whether an LSTM or encoder, so trained, falls short of logistic regression on admission.

    BERT is held to the regression on its own rows. A frozen encoder's head is a convex fit, which
    has no run on admission and is never undertrained.
    """
    model = key._replace(dataset=Roles(results.datasets, results.config["data"]).notes)
    linear = on_rows_of(results, model, LINEAR)
    if key.method not in COSTLY or model not in results or linear not in results:
        return False
    return results.gap(model, linear, "auroc").value < -UNDERTRAINED


def on_rows_of(results: Results, key: Key, method: str) -> Key:
    """The model of `method` that is to be compared with `key`, having trained on the same rows."""
    fewer = Key(key.dataset, method, BERT_ROWS)
    if key[1:] == ("bert", "main") and fewer in results:
        return fewer
    return Key(
        key.dataset, method, "main" if key.variant in ("frozen", "same-words") else key.variant
    )


def scores(results: Results) -> Iterator[Row]:
    for key in results.predictions:
        for metric in SHOWN:
            yield key.row() | {"metric": metric} | results.score(key, metric).columns()


def gaps(results: Results) -> Iterator[Row]:
    """What latent-ode's flow adds in AUROC, over no flow and over a perceptron of its size."""
    for dataset in results.datasets:
        key = Key(dataset, OURS)
        others = {"no-flow": key._replace(variant="no-flow"), "mlp": key._replace(method="mlp")}
        for name, other in others.items():
            if key in results and other in results:
                yield key.row() | {"other": name} | results.gap(key, other, "auroc").columns()
