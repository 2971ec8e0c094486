"""Plan the jobs of the Stop&Hop half: data sets × methods × variants × splits."""

import symtable
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

from contime.data.catalog import describe
from contime.early import encoders, methods
from contime.early.policy.rules import Member
from contime.errors import InputError
from contime.study.workflow.grid import config as configs
from contime.study.workflow.grid.config import Config
from contime.study.workflow.grid.job import Job, JobKey

CLASSIFIER = "prefix-classifier"  # an encoder trained on every prefix, which the rules share
POLICIES = ("stop-and-hop", "earliest")  # train one model for each λ
# The config's key for the points of a method's curve. Other methods take `earliness`.
KNOBS = {**dict.fromkeys(POLICIES, "lambdas"), "e-gru": "thresholds", "preset": "preset_times"}
TRAINING = ("steps", "hidden", "epochs", "batch_size", "patience")
SET_B = "physionet-b"  # test stays for PhysioNet's models, and nothing else
LONGER = 3  # times the epochs and the patience, in the check for undertraining
TIME_PRICE = 25.0  # times λ for each step, in `time-priced`; chosen on BiModal's validation data
ABLATIONS = {
    "no-prediction": "sees_prediction",
    "no-time": "sees_time",
    "no-exploration": "explores",
}


@dataclass(frozen=True)
class Variant:
    """One way to run a method. It is tuned for itself, or changes a variant that is."""

    name: str
    changes: dict[str, Any] = field(default_factory=dict)  # to the fields of a policy's `Member`
    base: "Variant | None" = None  # whose tuning it takes
    encoder: str | None = None  # None: the method's own


MAIN = Variant("main")


def settings(config: Config, dataset: str, method: str = "", variant: str = "main") -> Config:
    """Return the values that the config gives one model."""
    return configs.settings(config, "early", describe(dataset, config["data"]), method, variant)


def jobs(config: Config) -> Iterator[Job]:
    """Yield the sweeps, each of which names the tuning jobs that it needs."""
    known = methods.names()
    for info in configs.datasets(config, "early", [*known, CLASSIFIER]):
        if info.name == SET_B:
            raise InputError(
                f"config: early.datasets: {SET_B} is for testing alone; see data.set_b"
            )
        values = cache(partial(configs.settings, config, "early", info))
        for method in config["early"]["methods"]:
            configs.refuse_unknown("early.methods", method, known)
            for variant in _variants(method, values(method, "main")):
                found = values(method, variant.name)
                for index in range(0 if found.get("skip") else found["splits"]):
                    yield from _Split(config, values, info.name, index).sweep(method, variant)


def _variants(method: str, found: Config) -> list[Variant]:
    variants = [MAIN, *(_policy_variants(method, found) if method in POLICIES else ())]
    if method == "lookahead" and found["same_grid"]:
        variants.append(Variant("same-grid"))
    for name in found["encoders"]:
        configs.refuse_unknown("early.encoders", name, encoders.names())
        if method in POLICIES:
            variants.append(Variant(name, {"frozen": found["frozen"]}, encoder=name))
        # A rule's `main` is already on the default encoder.
        elif method == "lookahead" or (_is_rule(method) and name != encoders.DEFAULT):
            variants.append(Variant(name, encoder=name))
    taken = {variant.name for variant in variants}
    return variants + [
        Variant(name) for name in found["variants"].get(method, {}) if name not in taken
    ]


def _policy_variants(method: str, found: Config) -> Iterator[Variant]:
    choices = {"mean_penalty": True, "detached": True, "frozen": found["pretrained"]}
    released = [Variant("released", choices)] if found["released"] else []
    yield from released
    if found["longer"]:
        yield Variant("longer", base=MAIN)
    if method != "stop-and-hop":
        return
    for base, sigma in product([MAIN, *released], found["sigmas"]):
        if sigma != found["sigma"]:
            name = f"{base.name}-sigma-{sigma:g}".removeprefix("main-")
            yield Variant(name, {"sigma": sigma}, base)
    if found["hop_variants"]:
        learned = {"first_hop": found["steps"] / 10}
        yield Variant("learned-hop", learned)
        yield Variant("time-priced", learned | {"time_price": TIME_PRICE})
    if found["hop_variants"] or found["ablations"]:
        yield Variant("no-learned-hop", {"first_hop": 0.0})  # the hop's ReLU has no gradient there
        yield Variant("no-hops", {"rule": "steps"}, MAIN)
    if found["ablations"]:
        yield from (Variant(name, {part: False}, MAIN) for name, part in ABLATIONS.items())


def first_hops(found: Config) -> list[float]:
    """List the hop means before training, in steps, among which tuning chooses."""
    return [float(hop) for hop in found["first_hops"]] or [0.0, found["steps"] / 10]


def _is_rule(method: str) -> bool:
    """Tell whether the method's module has a `RULE`, without importing it."""
    path = methods.path(method)
    return "RULE" in _top_level_names(path, path.read_bytes())


@cache
def _top_level_names(path: Path, source: bytes) -> set[str]:
    try:
        return set(
            symtable.symtable(source.decode("utf-8-sig"), str(path), "exec").get_identifiers()
        )
    except (SyntaxError, UnicodeError) as error:
        raise InputError(f"{path}: {error}") from None


def _optimiser(found: Config) -> dict[str, list[float]]:
    axes = {"learning_rate": found["learning_rates"], "weight_decay": found["weight_decays"]}
    return {name: [float(value) for value in values] for name, values in axes.items()}


def _member_fields(method: str, values: dict[str, Any]) -> dict[str, Any]:
    """Return a network's `settings` or `grid`, once its names are found to be known."""
    known = [each.name for each in fields(Member) if each.name not in ("rule", "knob", "seed")]
    for name in values:
        configs.refuse_unknown(f"early: the settings and grid of {method}", name, known)
    return values


def _tuning_request(method: str, variant: Variant, found: Config) -> dict[str, Any]:
    """Return the params of a tuning job: the values that all its members share, and its grid."""
    member, grid = {}, _optimiser(found)
    if method in POLICIES:
        member["knob"] = float(found["tuning_lambda"])
    if method == "stop-and-hop":
        member["sigma"], grid["first_hop"] = found["sigma"], first_hops(found)
    grid |= _member_fields(method, found.get("grid", {}))
    fixed = variant.changes | _member_fields(method, found["settings"])
    grid = {name: values for name, values in grid.items() if name not in fixed}
    return {
        "role": "policy" if method in POLICIES else "classifier",
        "tunes": variant.name,
        "member": member | fixed,
        "training": {name: found[name] for name in TRAINING},
        "delay_price": found["delay_price"],
        "points": [dict(zip(grid, point, strict=True)) for point in product(*grid.values())],
    }


def _reading(needs: tuple[Job, ...]) -> dict[str, Any]:
    """Put what the needed jobs were asked into a job's params, since its result depends on it."""
    return {"needs": [job.params for job in needs]}


@dataclass(frozen=True)
class _Split:
    """Plans the jobs on one split of one data set."""

    config: Config
    values: Callable[..., Config]  # of a method, and the names of a variant
    dataset: str
    index: int

    def sweep(self, method: str, variant: Variant) -> Iterator[Job]:
        """Yield the jobs that trace one curve."""
        found = self.values(method, variant.name)
        params = {"role": "sweep", "seeds": found["seeds"], "gap_fillers": found["gap_fillers"]}
        params["points"] = [float(knob) for knob in found[KNOBS.get(method, "earliness")]]
        if method in POLICIES:
            return self._sweep_policy(method, variant, found, params)
        if variant.encoder or _is_rule(method):
            needs = self._classifier(method, variant)
            params["training"] = needs[0].params["training"]
            return self._jobs(method, variant, found, "rules:sweep", params, needs)
        baselines = found["baselines"] if variant == MAIN else []
        params |= {
            "settings": found["settings"],
            "grid": found.get("grid"),
            "optimiser": _optimiser(found),
            "delay_price": found["delay_price"],
            "baselines": {name: [float(knob) for knob in found[KNOBS[name]]] for name in baselines},
            "steps": found["steps"],
            "same_grid": (method, variant.name) == ("lookahead", "same-grid"),
        }
        return self._jobs(method, variant, found, "fitted:sweep", params)

    def _sweep_policy(
        self, method: str, variant: Variant, found: Config, params: dict[str, Any]
    ) -> Iterator[Job]:
        training = {name: found[name] for name in TRAINING}
        if variant.name == "longer":  # it explores as `main` does, so it passes all its checkpoints
            training |= {name: LONGER * found[name] for name in ("epochs", "patience")}
            training["exploring"] = found["epochs"]
        changes = variant.changes | _member_fields(method, found["settings"])
        params |= {"training": training, "changes": changes, "gap_fillers": 0}
        tuning = self._tune(method, variant.base or variant)
        needs = (*tuning[0].needs, *tuning)
        *others, last = self._jobs(method, variant, found, "policies:sweep", params, needs)
        yield from others
        if found["gap_fillers"]:  # the last job sees the whole curve, and fills its gaps
            needs = (*needs, *others)
            filling = _reading(needs) | {"gap_fillers": found["gap_fillers"]}
            last = replace(last, needs=needs, params=last.params | filling)
        yield last

    def _classifier(self, method: str, variant: Variant) -> tuple[Job, ...]:
        """Return the tuning of the shared classifier, or of a rule's own if the config asks so."""
        encoder = None if variant.encoder == encoders.DEFAULT else variant.encoder
        shared = Variant(encoder or "main", encoder=encoder)
        if method not in (*POLICIES, "lookahead"):
            own = _tuning_request(method, shared, self._tuning_settings(method, variant))
            if own != _tuning_request(method, shared, self._tuning_settings("", shared)):
                return self._tune(method, variant)
        return self._tune(CLASSIFIER, shared)

    def _tuning_settings(self, method: str, variant: Variant) -> Config:
        return self.values(method, variant.name, _tuning_name(variant))

    def _tune(self, method: str, variant: Variant) -> tuple[Job, ...]:
        found = self._tuning_settings(method, variant)
        params = _tuning_request(method, variant, found)
        needs = self._classifier(method, variant) if params["member"].get("frozen") else ()
        named = replace(variant, name=_tuning_name(variant))
        return tuple(self._jobs(method, named, found, "policies:tune", params, needs))

    def _jobs(
        self,
        method: str,
        variant: Variant,
        found: Config,
        entry: str,
        params: dict[str, Any],
        needs: tuple[Job, ...] = (),
    ) -> Iterator[Job]:
        """Yield one job for all `points`, or one per population if each is a network to train."""
        dataset, points, tunes = self.dataset, params["points"], "tunes" in params
        size = found["population"] if entry.startswith("policies:") else len(points)
        parts = [points[start : start + size] for start in range(0, len(points), size)]
        params = params | {"dataset": dataset, "method": method, "variant": variant.name}
        params |= {"split": self.index, "seed": self.config["seed"], "encoder": variant.encoder}
        params |= _reading(needs) | ({"device": found["device"]} if "device" in found else {})
        fresh = dataset == "physionet" and self.config["data"].get("set_b") and not tunes
        modules = [] if method == CLASSIFIER else [methods.module_name(method)]
        # The compiled GRU-D and lookahead's trees are faster on a CPU.
        gpu = entry == "fitted:sweep" and method != "lookahead"
        if variant.encoder not in (None, encoders.DEFAULT):
            modules, gpu = [*modules, encoders.module_name(variant.encoder)], True
        for number, part in enumerate(parts):
            split = f"{self.index}.part-{number}" if len(parts) > 1 else str(self.index)
            yield Job(
                "tune" if tunes else "sweep",
                JobKey(dataset, method, variant.name, split),
                f"contime.study.train.early.{entry}",
                params | {"points": part},
                (dataset, SET_B) if fresh else (dataset,),
                needs,
                modules=tuple(modules),
                minutes=found["minutes"],
                mem_mb=found["mem_mb"],
                gpu=gpu,
            )


def _tuning_name(variant: Variant) -> str:
    return f"{variant.name}-tuning".removeprefix("main-")
