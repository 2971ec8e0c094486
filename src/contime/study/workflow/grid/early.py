"""The jobs of the Stop&Hop half: data sets × methods × variants × splits, each a population."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from contime.data import catalog
from contime.early import methods
from contime.errors import InputError
from contime.study.workflow.grid import config as configs
from contime.study.workflow.grid.config import Config
from contime.study.workflow.grid.job import Job, JobKey

PREFIXES = "prefix-classifier"  # the GRU-D trained on every prefix, which needs no policy
POLICIES = ("stop-and-hop", "earliest")  # train one model for each λ
KNOBS = {
    **dict.fromkeys(POLICIES, "lambdas"),
    "e-gru": "thresholds",
    "preset": "preset_times",
}
ABLATIONS: dict[str, dict[str, Any]] = {
    "no-hops": {"rule": "steps"},
    "no-prediction": {"sees_prediction": False},
    "no-time": {"sees_time": False},
    "no-exploration": {"explores": False},
}
# A set-up is tuned for itself. Each other variant changes one thing in a tuned set-up.
SETUPS: dict[str, dict[str, Any]] = {
    "main": {},
    "released": {"mean_penalty": True, "detached": True},
    "no-learned-hop": {"first_hop": 0.0},  # where the hop mean's ReLU has no gradient
}
TRAINING = ("steps", "hidden", "epochs", "batch_size", "patience")
SET_B = "physionet-b"  # test stays for PhysioNet's models, and nothing else
LONGER = 3  # times the epochs and the patience, in the check for undertraining


class Variant(NamedTuple):
    name: str
    setup: str = "main"
    changes: tuple[tuple[str, Any], ...] = ()  # to the tuned member


def settings(config: Config, dataset: str, method: str = "", variant: str = "main") -> Config:
    info = catalog.describe(dataset, config["data"])
    return configs.settings(config, "early", info, method, variant)


def jobs(config: Config) -> Iterator[Job]:
    """The sweeps. Each names the tuning that it needs."""
    for info in configs.datasets(config, "early", [*methods.names(), PREFIXES]):
        if info.name == SET_B:
            raise InputError(
                f"config: early.datasets: {SET_B} is for testing alone; see data.set_b"
            )
        for method in config["early"]["methods"]:
            configs.refuse_unknown("early.methods", method, methods.names())
            for variant in _variants(method, settings(config, info.name, method)):
                found = settings(config, info.name, method, variant.name)
                for index in range(0 if found.get("skip") else found["splits"]):
                    yield from _Split(config, info.name, index).sweep(method, variant)


def _variants(method: str, found: Config) -> Iterator[Variant]:
    released = method in POLICIES and found["released"]
    for setup in ["main", "released"] if released else ["main"]:
        yield Variant(setup, setup)
        for sigma in found["sigmas"] if method == "stop-and-hop" else ():
            if sigma != found["sigma"]:
                name = f"{setup}-sigma-{sigma:g}".removeprefix("main-")
                yield Variant(name, setup, (("sigma", sigma),))
    if method == "lookahead":
        yield from map(Variant, ["gru-d", "same-grid"] if found["same_grid"] else ["gru-d"])
    if method in POLICIES and found["longer"]:
        yield Variant("longer")
    if method == "stop-and-hop" and found["ablations"]:
        yield Variant("no-learned-hop", "no-learned-hop")
        yield from (Variant(name, "main", (*each.items(),)) for name, each in ABLATIONS.items())


def first_hops(found: Config) -> list[float]:
    """Starts from which the hop mean learns. Near 0 a hop's size hardly depends on it."""
    return [float(hop) for hop in found["first_hops"] if hop > 0] or [found["steps"] / 10]


def _module(method: str) -> str:
    return f"{methods.__name__}.{method.replace('-', '_')}"


def _of(needs: tuple[Job, ...]) -> dict[str, Any]:
    """A job's result depends on what the jobs that it reads were asked."""
    return {"needs": [job.params for job in needs]}


def _grid(found: Config) -> dict[str, list[float]]:
    axes = {"learning_rate": found["learning_rates"], "weight_decay": found["weight_decays"]}
    return {name: [float(value) for value in values] for name, values in axes.items()}


@dataclass(frozen=True)
class _Split:
    config: Config
    dataset: str
    index: int

    def jobs(
        self,
        method: str,
        variant: str,
        entry: str,
        params: dict[str, Any],
        points: list[Any],
        trains: bool = False,
        needs: tuple[Job, ...] = (),
    ) -> Iterator[Job]:
        """One job for all the `points`, or one per population if each is a model to train."""
        found = settings(self.config, self.dataset, method, variant)
        size = found["population"] if trains else len(points)
        parts = [points[start : start + size] for start in range(0, len(points), size)]
        model = {"dataset": self.dataset, "method": method, "variant": variant, "split": self.index}
        tunes = "tunes" in params
        fresh = self.dataset == "physionet" and self.config["data"].get("set_b")
        for number, part in enumerate(parts):
            split = f"{self.index}.part-{number}" if len(parts) > 1 else str(self.index)
            yield Job(
                "tune" if tunes else "sweep",
                JobKey(self.dataset, method, variant, split),
                f"contime.study.train.{entry}",
                model | {"seed": self.config["seed"], "points": part} | params | _of(needs),
                (self.dataset, SET_B) if fresh and not tunes else (self.dataset,),
                needs,
                modules=() if method == PREFIXES else (_module(method),),
                minutes=found["minutes"],
                mem_mb=found["mem_mb"],
                gpu=trains,
            )

    def tune(self, method: str, setup: str = "main") -> tuple[Job, ...]:
        variant = f"{setup}-tuning".removeprefix("main-")
        found = settings(self.config, self.dataset, method, variant)
        grid, member, needs = _grid(found), dict(SETUPS[setup]), tuple[Job, ...]()
        if method in POLICIES:
            member["knob"] = float(found["tuning_lambda"])
        if method == "stop-and-hop":
            member["sigma"] = found["sigma"]
            grid["first_hop"] = (
                [member["first_hop"]] if "first_hop" in member else first_hops(found)
            )
        if setup == "released" and found["pretrained"]:
            member["frozen"], needs = True, self.tune(PREFIXES)
        params = {
            "tunes": setup,
            "member": member,
            "training": {name: found[name] for name in TRAINING},
            "delay_price": found["delay_price"],
        }
        points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        return tuple(self.jobs(method, variant, "early:tune", params, points, True, needs))

    def sweep(self, method: str, variant: Variant) -> Iterator[Job]:
        found = settings(self.config, self.dataset, method, variant.name)
        knobs = [float(knob) for knob in found[KNOBS.get(method, "earliness")]]
        params = {"delay_price": found["delay_price"]}
        if method in POLICIES:
            return self.sweep_policy(method, variant, found, knobs)
        if (method, variant.name) == ("lookahead", "main"):
            params = {"preset_times": found["preset_times"]}
            return self.jobs(method, variant.name, "lookahead:sweep", params, knobs)
        if variant.name == "same-grid":
            params = {"preset_times": [], "steps": found["steps"]}
            return self.jobs(method, variant.name, "lookahead:sweep", params, knobs)
        if method == "lookahead":
            entry = "lookahead:sweep_on_gru"
        elif method in KNOBS:
            entry, params["gap_fillers"] = "early:sweep_published_rule", found["gap_fillers"]
        else:
            entry, params["grid"] = "early:sweep_added", _grid(found)
        return self.jobs(method, variant.name, entry, params, knobs, needs=self.tune(PREFIXES))

    def sweep_policy(
        self, method: str, variant: Variant, found: Config, knobs: list[float]
    ) -> Iterator[Job]:
        training = {name: found[name] for name in TRAINING}
        tuning = self.tune(method, variant.setup)
        if variant.name == "longer":  # it explores as `main` does, so it passes all its checkpoints
            training |= {name: LONGER * found[name] for name in ("epochs", "patience")}
            training["exploring"] = found["epochs"]
        params = {
            "training": training,
            "changes": dict(variant.changes),
            "delay_price": found["delay_price"],
            "gap_fillers": 0,
        }
        needs = (*tuning[0].needs, *tuning)
        *others, last = self.jobs(
            method, variant.name, "early:sweep_policy", params, knobs, True, needs
        )
        yield from others
        if found["gap_fillers"]:  # the last job sees the whole curve, and fills its gaps
            needs = (*needs, *others)
            filling = _of(needs) | {"gap_fillers": found["gap_fillers"]}
            last = replace(last, needs=needs, params=last.params | filling)
        yield last
