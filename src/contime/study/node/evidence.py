"""What the claims are decided on: the estimates and the summary tables."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from contime.study.node.estimates import Estimates, Key
from contime.study.node.roles import Roles
from contime.study.node.stacking import where
from contime.study.node.stored import Stored
from contime.study.node.summaries import dynamics, saliency, scores, training
from contime.study.report.names import listed, method_name

# Drawn as measured. Each shows single rows of the data, so private data never enters them.
DRAWN = ("examples", "field", "along-time", "along-time-images", "along-time-accuracy", "pixels")


class NotRun(Exception):
    """A claim lacks the results that it needs. The message says which, and why."""


@dataclass(frozen=True)
class Evidence:
    estimates: Estimates
    tables: dict[str, pd.DataFrame]
    roles: Roles
    missing: dict[str, str]  # data set, or "bert" → why, and how to get it

    def need(self, *keys: Key) -> None:
        for key in keys:
            if key not in self.estimates:
                trained = where(self.tables["training"], **key._asdict())
                raise NotRun(
                    f"{method_name(key.method)} failed on {key.dataset}: {trained.failure.iloc[0]}"
                    if len(trained)
                    else self._why(key.dataset, f"{method_name(key.method)} ({key.variant})")
                )

    def rows(self, table: str, dataset: str, **values: object) -> pd.DataFrame:
        found = where(self.tables[table], dataset=dataset, **values)
        if found.empty:
            raise NotRun(self._why(dataset, f"The {table} measurement"))
        return found

    def _why(self, dataset: str, what: str) -> str:
        return self.missing.get(dataset, f"{what} was not run on {dataset} in this protocol.")

    def training(self, key: Key) -> pd.Series:
        return self.rows("training", **key._asdict()).iloc[0]

    def data(self, *keys: Key) -> str:
        """The data behind some models, with stand-ins and subsamples marked."""
        titles = listed(list(dict.fromkeys(self.roles.label(key.dataset) for key in keys)))
        reduced = any(self.training(key).subsampled for key in keys)
        stand_in = any(self.roles.info(key.dataset).stand_in for key in keys)
        return titles + ", subsample" * reduced + ": gaps only" * stand_in

    def trained_enough(self, key: Key) -> str:
        """Evidence on undertraining: the end of the validation curve, and a longer run."""
        row = self.training(key)
        text = (
            f"The last third of {method_name(key.method)}'s training added {row.late_gain:.4f} "
            "to its best validation score"
        )
        longer = key._replace(variant="longer")
        if longer in self.estimates:
            long_row = self.training(longer)
            if long_row.subsampled and not row.subsampled:
                key = key._replace(variant="subsample")
            if key in self.estimates:
                metric = "auroc" if self.roles.info(key.dataset).kind == "notes" else "accuracy"
                gap = self.estimates.gap(longer, key, metric)
                text += (
                    f"; {long_row.epochs / self.training(key).epochs:.0f} times the epochs"
                    f"{' on the subsample' * bool(long_row.subsampled)} moves test "
                    f"{'AUROC' if metric == 'auroc' else metric} by {gap.text(signed=True)}"
                )
        return text + "."


def weigh(stored: Stored, config: dict[str, Any], missing: dict[str, str]) -> Evidence:
    resamples, seed = config["bootstrap"], config["seed"]
    estimates = Estimates(stored.predictions, resamples, seed)
    roles = Roles({key.dataset for key in estimates.keys}, config["data"])
    tables = {
        "scores": scores.scores(estimates),
        "gaps": scores.gaps(estimates),
        "training": training.training(stored.fits),
        "convergence": training.curves(stored.fits),
        "words": saliency.top_words(stored.probe("words")),
        "word-agreement": saliency.agreement(stored.probe("words")),
        "deletion": saliency.deletion(stored.probe("deletion"), resamples, seed),
        "attractors": dynamics.attractors(stored.probe("rest")),
        "gradients": dynamics.gradients(stored.probe("gradients")),
        "solvers": dynamics.solvers(stored.probe("solvers")),
        "scaling": dynamics.scaling(stored.probe("scaling")),
        "attention": dynamics.attention(stored.probe("attention")),
        "neighbours": dynamics.neighbours(stored.probe("neighbours")),
    }
    public = [name for name in roles.available if not roles.info(name).private]
    for name in DRAWN:
        table = stored.probe(name)
        tables[name] = table[table["dataset"].isin(public)] if len(table) else table
    bert = {"bert": stored.bert_missing} if stored.bert_missing else {}
    return Evidence(estimates, tables, roles, missing | bert)
