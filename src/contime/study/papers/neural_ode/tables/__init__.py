"""The tables behind the Neural ODE figures, on which many of its claims are decided."""

from collections.abc import Callable

import pandas as pd

from contime.study.analysis.results import Results
from contime.study.papers.neural_ode.tables import dynamics, saliency, scores, training

Table = Callable[[Results], pd.DataFrame]
# Drawn as measured. Each shows single rows of the data, so private data never enters them.
_DRAWN = ("field", "along-time", "along-time-images", "along-time-accuracy")


def _summary(probe: str, summarise: Callable[[pd.DataFrame], pd.DataFrame]) -> Table:
    return lambda results: summarise(results.probe(probe))


def _public(probe: str) -> Table:
    def table(results: Results) -> pd.DataFrame:
        public = [name for name in results.datasets if not results.info(name).private]
        rows = results.probe(probe)
        return rows[rows["dataset"].isin(public)]

    return table


TABLES = {
    "node-scores": scores.scores,
    "node-gaps": scores.gaps,
    "node-training": training.training,
    "node-convergence": training.curves,
    "node-gradient-norms": training.gradient_norms,
    "node-deletion": saliency.deletion,
    "node-words": _summary("words", saliency.top_words),
    "node-attractors": _summary("rest", dynamics.attractors),
    "node-gradients": _summary("gradients", dynamics.gradients),
    "node-scaling": _summary("scaling", dynamics.scaling),
    "node-attention": _summary("attention", dynamics.attention),
    "node-neighbours": _summary("neighbours", dynamics.neighbours),
    **{f"node-{name}": _public(name) for name in _DRAWN},
}
