"""The jobs of the Stop&Hop half: splits × data sets × methods × grids."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product
from typing import Any

from contime.data import catalog
from contime.early import methods
from contime.errors import InputError
from contime.study.job import Job

# The GRU-D methods: whose tuning each takes, and the setting that lists its knobs.
_GRU = {
    "stop-and-hop": ("stop-and-hop", "lambdas"),
    "earliest": ("earliest", "lambdas"),
    "e-gru": ("prefix-classifier", "thresholds"),
    "preset": ("prefix-classifier", "preset_times"),
}
_ABLATIONS = {
    "no-hops": {"hops": False},
    "no-prediction": {"sees_prediction": False},
    "no-time": {"sees_time": False},
    "no-exploration": {"explores": False},
}
_TRAINING = ("steps", "hidden", "epochs", "batch_size", "patience")
_LONGER = 3  # times the epochs and the patience, in the check for undertraining


def settings(config: dict[str, Any], dataset: str) -> dict[str, Any]:
    """The `early` section, with the overrides that match the data set."""
    merged = dict(config["early"])
    for override in merged["overrides"]:
        if any(fnmatchcase(dataset, pattern) for pattern in override["datasets"]):
            merged |= override
    return merged


def _module(method: str) -> str:
    return f"contime.early.methods.{method.replace('-', '_')}"


@dataclass(frozen=True)
class _Split:
    dataset: str
    index: int
    seed: int
    settings: dict[str, Any]

    @property
    def training(self) -> dict[str, int]:
        return {name: self.settings[name] for name in _TRAINING}

    def job(
        self, rule: str, family: str, name: str, runner: str, params: dict[str, Any], **rest: Any
    ) -> Job:
        return Job(
            rule,
            f"{self.dataset}/{family}/split-{self.index}/{name}",
            f"contime.study.early.{runner}",
            {"dataset": self.dataset, "split": self.index, "seed": self.seed} | params,
            (self.dataset,),
            minutes=self.settings["minutes"],
            mem_mb=self.settings["mem_mb"],
            **rest,
        )

    def populations(self, points: list[Any]) -> Iterator[tuple[int, list[Any]]]:
        size = self.settings["population"]
        return enumerate(points[start : start + size] for start in range(0, len(points), size))

    def tune(self, family: str) -> list[Job]:
        s, learns = self.settings, family != "prefix-classifier"
        grid = {"learning_rate": s["learning_rates"], "weight_decay": s["weight_decays"]}
        if family == "stop-and-hop":
            grid["first_hop"] = s["first_hops"]
        points = [
            dict(zip(grid, map(float, values), strict=True)) for values in product(*grid.values())
        ]
        params = {
            "method": family,
            "training": self.training,
            "knob": float(s["tuning_lambda"]) if learns else 0.0,
            "sigma": s["sigma"] if family == "stop-and-hop" else 0.0,
            "delay_price": s["delay_price"],
        }
        code = (_module(family),) if learns else ()
        return [
            self.job(
                "tune",
                family,
                f"grid-{n}",
                "jobs:tune",
                params | {"grid": part},
                code=code,
                gpu=True,
            )
            for n, part in self.populations(points)
        ]

    def variants(self, method: str) -> dict[str, dict[str, Any]]:
        """Each variant's changes to the tuned member."""
        s = self.settings
        found: dict[str, dict[str, Any]] = {"main": {}}
        if s["longer"] and _GRU[method][1] == "lambdas":
            found["longer"] = {}
        if method == "stop-and-hop":
            found |= {f"sigma-{x:g}": {"sigma": x} for x in s["sigmas"] if x != s["sigma"]}
            if s["ablations"]:
                found |= _ABLATIONS | {"learned-hops": {"first_hop": float(max(s["first_hops"]))}}
        return found

    def sweep(self, method: str) -> Iterator[Job]:
        family, knob_name = _GRU[method]
        needs, trains = tuple(job.key for job in self.tune(family)), knob_name == "lambdas"
        knobs = [float(knob) for knob in self.settings[knob_name]]
        for variant, changes in self.variants(method).items():
            training = self.training
            if variant == "longer":
                training |= {name: _LONGER * training[name] for name in ("epochs", "patience")}
            params = {
                "method": method,
                "variant": variant,
                "changes": changes,
                "training": training,
                "delay_price": self.settings["delay_price"],
            }
            for n, part in self.populations(knobs) if trains else [(0, knobs)]:
                name, code = f"{variant}-{n}", (_module(method),)
                yield self.job(
                    "sweep",
                    method,
                    name,
                    "jobs:sweep",
                    params | {"knobs": part},
                    needs=needs,
                    code=code,
                    gpu=trains,
                )

    def lookahead(self) -> Job:
        s = self.settings
        params = {name: s[name] for name in ("earliness", "preset_times", "delay_price")}
        needs = tuple(job.key for job in self.tune("prefix-classifier"))
        return self.job("sweep", "lookahead", "main", "lookahead_job:run", params, needs=needs)

    def other(self, method: str) -> Job:
        params = {"method": method, "earliness": self.settings["earliness"]}
        return self.job("sweep", method, "main", "method_job:run", params, code=(_module(method),))


def jobs(config: dict[str, Any]) -> list[Job]:
    known, chosen = catalog.datasets(config["data"]), config["early"]["methods"]
    series = [name for name, info in known.items() if info.kind == "series"]
    for key, valid in (("datasets", series), ("methods", methods.names())):
        for name in config["early"][key]:
            if name not in valid:
                raise InputError(f"early.{key}: unknown {name!r}; choose from {', '.join(valid)}")
    own = [name for name in series if known[name].own]
    families = [_GRU[method][0] for method in chosen if method in _GRU]
    families += ["prefix-classifier"] * ("lookahead" in chosen)
    planned: list[Job] = []
    for dataset in dict.fromkeys([*config["early"]["datasets"], *own]):
        found = settings(config, dataset)
        for index in range(min(config["splits"], found.get("splits", config["splits"]))):
            split = _Split(dataset, index, config["seed"], found)
            for family in dict.fromkeys(families):
                planned += split.tune(family)
            for method in chosen:
                if method in _GRU:
                    planned += split.sweep(method)
                else:
                    planned.append(
                        split.lookahead() if method == "lookahead" else split.other(method)
                    )
    return planned
