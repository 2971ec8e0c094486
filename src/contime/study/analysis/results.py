"""Load the outputs of training and of the probes, and estimate scores from them."""

import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from contime.data import catalog, store
from contime.errors import InputError
from contime.evaluation.bootstrap import Bootstrap, Estimate
from contime.study.analysis import metrics
from contime.study.analysis.tables import METRIC_KEY, Row, stack, where
from contime.study.analysis.verdicts import HOLDS, POSITIVE
from contime.study.names import method_name
from contime.study.train.context import read_runs

NO_KNOB = np.inf  # the one operating point of a method that has no knob
POOLED = "by-subject"  # scored as one sample, since most of its folds lack the rarest class
KEY = ["dataset", "method", "variant"]
_MODEL_KEY = METRIC_KEY[:-1]


class NotRun(Exception):
    """Something that a claim or table needs is absent. The message says what, and why."""


class Replicate(NamedTuple):
    """One repetition of a model's training: on this split, from its nth seed."""

    split: int
    seed: int = 0


Points = dict[float, dict[Replicate, pd.DataFrame]]  # by knob: predictions, a row per test unit


class Key(NamedTuple):
    """A method in one variant on one data set, with all its knobs, splits and seeds."""

    dataset: str
    method: str
    variant: str = "main"

    def row(self, knob: float | None = None) -> Row:
        """Give the columns that name this model in a table."""
        shown = {} if knob is None else {"knob": np.nan if knob == NO_KNOB else knob}
        return self._asdict() | shown


@dataclass(frozen=True, eq=False)
class Results:
    """The predictions and measurements of one half of the study.

    Every model of a data set is scored on the same resamples, so their differences are paired.
    """

    config: dict[str, Any]
    predictions: dict[Key, Points] = field(default_factory=dict)
    runs: list[Row] = field(default_factory=list)  # the records of runs.json
    fits: list[Row] = field(default_factory=list)  # those of fits.json
    probes: dict[str, pd.DataFrame] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)  # data set or method → why
    data: Path = Path("data")
    validation: dict[Key, pd.DataFrame] = field(default_factory=dict)  # see `validation_scores`
    preferred: str = "main"  # the variant that stands for a method, where it was trained
    _kept: dict[tuple, Any] = field(default_factory=dict, repr=False)  # see `once`

    def __contains__(self, key: Key) -> bool:
        return key in self.predictions

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(key.dataset for key in self.predictions))

    def keys_of(self, dataset: str) -> list[Key]:
        return [key for key in self.predictions if key.dataset == dataset]

    def info(self, dataset: str) -> catalog.DatasetInfo:
        data = self.config.get("data")
        return self.once((dataset, "info"), lambda: catalog.describe(dataset, data))

    def dataset(self, name: str) -> store.Dataset:
        return self.once((name, "dataset"), lambda: store.load(name, self.data))

    def preferring(self, variant: str) -> "Results":
        return replace(self, preferred=variant)

    def without_fresh(self, dataset: str) -> "Results":
        """Keep only each split's own test rows of a data set, and not those of set B."""

        def filtered() -> Results:
            own = {
                key: {k: {s: r[~r["fresh"]] for s, r in at.items()} for k, at in points.items()}
                for key, points in self.predictions.items()
                if key.dataset == dataset
            }
            return replace(self, predictions=own, _kept={})

        return self.once((dataset, "without fresh"), filtered).preferring(self.preferred)

    def key(self, dataset: str, method: str) -> Key:
        preferred = Key(dataset, method, self.preferred)
        return preferred if preferred in self else Key(dataset, method)

    def runs_of(self, key: Key) -> list[Row]:
        return [run for run in self.runs if key == tuple(run[column] for column in KEY)]

    def points(self, key: Key) -> Points:
        if key in self:
            return self.predictions[key]
        name = method_name(key.method)
        for run in self.runs_of(key):
            if run.get("failure"):
                raise NotRun(f"{name} failed on {self.info(key.dataset).title}: {run['failure']}")
        raise self.absent(f"{name} ({key.variant})", key.dataset)

    def absent(self, what: str, dataset: str) -> NotRun:
        told = f"{what} was not run on {self.info(dataset).title} in this protocol."
        return NotRun(self.missing.get(dataset, told))

    def probe(self, name: str, **values: str) -> pd.DataFrame:
        """A probe's measurements, or those with the given `dataset` and other values."""
        if len(found := where(self.probes.get(name, pd.DataFrame()), **values)):
            return found
        if "dataset" in values:
            raise self.absent(f"The {name} measurement", values["dataset"])
        raise NotRun(f"The {name} measurement was not run in this protocol.")

    def units(self, dataset: str) -> pd.DataFrame:
        """List each split's test units: split, id, group, label, and `fresh` for those of set B."""

        def gather() -> pd.DataFrame:
            tested = {
                (key, at.split): rows
                for key in self.keys_of(dataset)
                for models in self.predictions[key].values()
                for at, rows in models.items()
            }
            return stack(
                rows[["id", "group", "label"]].assign(split=split, fresh=rows.get("fresh", False))
                for (_, split), rows in tested.items()
            ).drop_duplicates(["split", "id"])

        return self.once((dataset, "units"), gather)

    def bootstrap(self, dataset: str) -> Bootstrap:
        def draw() -> Bootstrap:
            seed = self.config["seed"] + zlib.crc32(dataset.encode())
            # Counted by class, the two subjects of the rarest MRI stage would void every interval.
            # UCR's sets are scored by accuracy, to which a rare class matters little.
            by_class = self.info(dataset).source not in ("alzheimer", "ucr")
            return Bootstrap(self.units(dataset), self.config["bootstrap"], seed, by_class)

        return self.once((dataset, "bootstrap"), draw)

    def stacked(self, key: Key, draws: Mapping[Replicate, np.ndarray]) -> np.ndarray:
        """[splits, seeds, 1 + resamples], NaN where a model diverged or was not planned."""
        bootstrap = self.bootstrap(key.dataset)
        stacked = np.full((len(bootstrap.splits), self.seeds(key), 1 + bootstrap.resamples), np.nan)
        for (split, seed), values in draws.items():
            stacked[bootstrap.splits.index(split), seed] = values
        return stacked

    def seeds(self, key: Key) -> int:
        return 1 + max(seed for models in self.points(key).values() for _, seed in models)

    def over_replicates(self, key: Key, draws: Mapping[Replicate, np.ndarray]) -> np.ndarray:
        """[splits, 1 + resamples] each split's mean over its seeds of these draws."""
        return self.bootstrap(key.dataset).over_seeds(self.stacked(key, draws))

    def weights(self, dataset: str, split: int, ids: pd.Series) -> np.ndarray:
        """Give `Bootstrap.weights`, and keep them for the next model if it has the same rows."""
        name, last_ids, weights = self._kept.get(("weights",), (None, None, None))
        if name != (dataset, split) or not ids.array.equals(last_ids):
            weights = self.bootstrap(dataset).weights(split, ids)
            self._kept["weights",] = (dataset, split), ids.array, weights
        return weights

    def model_draws(self, key: Key, metric: str, knob: float, at: Replicate) -> np.ndarray:
        """[1 + resamples] a metric of one trained model, as observed and in each resample."""

        def draw() -> np.ndarray:
            rows = self.points(key)[knob][at]
            return metrics.resampled(metric, rows, self.weights(key.dataset, at.split, rows["id"]))

        return self.once((*key, metric, knob, at), draw)

    def draws(self, key: Key, metric: str, knob: float = NO_KNOB) -> np.ndarray:
        """[splits, 1 + resamples] means over seeds; NaN for a split without a model."""
        models = {at: self.model_draws(key, metric, knob, at) for at in self.points(key)[knob]}
        return self.over_replicates(key, models)

    def score(self, key: Key, metric: str, knob: float = NO_KNOB) -> Estimate:
        draws, bootstrap = self.draws(key, metric, knob), self.bootstrap(key.dataset)
        most = {"brier": 2, "decisions": np.inf}.get(metric, 1)
        estimate = replace(bootstrap.estimate(draws), limits=(0, most))
        if key.variant != POOLED:
            return estimate
        name = (*key, metric, knob, POOLED)
        return replace(estimate, draws=self.once(name, lambda: self._pooled(key, metric, knob)))

    def _pooled(self, key: Key, metric: str, knob: float) -> np.ndarray:
        splits, bootstrap = self.points(key)[knob], self.bootstrap(key.dataset)
        units = [bootstrap.weights(split, rows["id"]) for (split, _), rows in splits.items()]
        folds = bootstrap.split_weights(len(splits)).repeat([len(u) for u in units], axis=0)
        whole = stack(splits.values())
        pooled, moved = (
            metrics.resampled(metric, whole, w) for w in (np.concatenate(units), folds)
        )
        return pooled + moved - moved[0]

    def beats_chance(self, key: Key, metric: str = "auroc", knob: float = NO_KNOB) -> bool:
        return POSITIVE.verdict(self.score(key, metric, knob) - 0.5) == HOLDS

    def gap(self, a: Key, b: Key, metric: str) -> Estimate:
        """a − b on the splits that both have, so that one that diverged biases nothing."""
        if POOLED in (a.variant, b.variant):
            return self.score(a, metric) - self.score(b, metric)
        difference = self.draws(a, metric) - self.draws(b, metric)
        return self.bootstrap(a.dataset).estimate(difference)

    def once(self, name: tuple, make: Callable[[], Any]) -> Any:
        """Compute something once, and keep it under `name`."""
        if name not in self._kept:
            self._kept[name] = make()
        return self._kept[name]


def _with_model_key(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(seed=table.get("seed", 0), knob=table["knob"].fillna(NO_KNOB))


def by_model(tables: Iterable[pd.DataFrame]) -> dict[Key, Points]:
    """Sort tables of predictions into the form of `Results.predictions`."""
    found = {}
    for table in (table for table in tables if len(table)):
        table = _with_model_key(table).dropna(axis="columns", how="all")
        ragged = table.isna().any(axis=None)  # where only some of its models fill a column
        # Repeated in every row, a model's key would double the memory.
        models = table.drop(columns=_MODEL_KEY).groupby([table[name] for name in _MODEL_KEY])
        for (dataset, method, variant, knob, split, seed), rows in models:
            rows = rows.dropna(axis="columns", how="all") if ragged else rows
            found[Key(dataset, method, variant), float(knob), int(split), int(seed)] = rows
    series: dict[tuple[str, int], int] = {}
    predictions: dict[Key, Points] = {}
    for (key, knob, split, seed), rows in sorted(found.items(), key=lambda item: item[0]):
        # Every halting method decides every test series, so a count that differs means lost rows.
        if "halt_time" in rows and len(rows) != series.setdefault((key.dataset, split), len(rows)):
            raise InputError(
                f"{key.dataset}, split {split}: {key.method} ({key.variant}, knob {knob:g}) has "
                f"{len(rows)} predictions where another model has {series[key.dataset, split]}; "
                "delete the shorter file and run again"
            )
        predictions.setdefault(key, {}).setdefault(knob, {})[Replicate(split, seed)] = rows
    return predictions


def validation_scores(
    tables: Iterable[pd.DataFrame], added: Sequence[str] = ()
) -> dict[Key, pd.DataFrame]:
    """Score halting models on their validation rows, by which operating points are chosen.

    Each table is indexed by knob, split and seed, and has accuracy, halt_time and the `added`.
    """
    scored = []
    for table in (table for table in tables if len(table)):
        table = _with_model_key(table)
        table["accuracy"] = metrics.probabilities(table).argmax(axis=1) == table["label"]
        models = table.groupby(_MODEL_KEY)
        scores = models[["accuracy", "halt_time"]].mean()
        for name in added:
            once = (metrics.resampled(name, rows, np.ones((len(rows), 1))) for _, rows in models)
            scores[name] = np.concatenate(list(once))
        scored.append(scores)
    by_key = pd.concat(scored).groupby(KEY) if scored else ()
    return {Key(*key): scores.droplevel(KEY) for key, scores in by_key}


def load(
    config: dict[str, Any],
    models: Iterable[Path],
    probes: Iterable[Path],
    data: Path,
    missing: dict[str, str],
) -> Results:
    """Read the folders of trained models and of probes. Any file in them may be absent."""
    models = sorted(models)

    def files(name: str) -> list[Path]:
        return [path for folder in models if (path := folder / name).exists()]

    runs = [vars(run) for run in read_runs(models)]
    fits = [record for path in files("fits.json") for record in json.loads(path.read_bytes())]
    measured = defaultdict(list)
    for path in sorted(path for folder in probes for path in folder.glob("*.parquet")):
        measured[path.stem].append(pd.read_parquet(path))
    predictions = by_model(map(pd.read_parquet, files("predictions.parquet")))
    validated = (
        where(pd.read_parquet(path), run=swept)  # tuning candidates have validation rows too
        for path in files("validation.parquet")
        if (swept := [n for n, run in enumerate(read_runs([path.parent])) if run.stage == "sweep"])
    )
    validation = validation_scores(validated, config.get("metrics", ()))
    tables = {name: stack(parts) for name, parts in measured.items()}
    return Results(config, predictions, runs, fits, tables, missing, data, validation)
