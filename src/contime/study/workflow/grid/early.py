"""Plan the jobs of the Stop&Hop half: data sets × methods × variants × splits."""

import symtable
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cache, partial
from itertools import product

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
ABLATIONS = {"prediction": "sees_prediction", "time": "sees_time", "exploration": "explores"}
SETTABLE = [each.name for each in fields(Member) if each.name not in ("rule", "knob", "seed")]


@dataclass(frozen=True)
class Variant:
    """One way to run a method. It is tuned for itself, or changes a variant that is."""

    name: str
    changes: Config = field(default_factory=dict)  # to the fields of a policy's `Member`
    base: "Variant | None" = None  # whose tuning it takes
    encoder: str | None = None  # None: the method's own

    @property
    def tuning(self) -> str:
        """The variant in the folder of its tuning jobs."""
        return f"{self.name}-tuning".removeprefix("main-")


MAIN = Variant("main")


def jobs(config: Config) -> Iterator[Job]:
    """Yield the sweeps, each of which names the tuning jobs that it needs."""
    known = methods.names()
    for info in configs.datasets(config, "early", [*known, CLASSIFIER]):
        if info.name == SET_B:
            raise InputError(f"config: early.datasets: {SET_B} is for testing alone (data.set_b)")
        values = cache(partial(configs.settings, config, "early", info))
        for method in config["early"]["methods"]:
            configs.refuse_unknown("early.methods", method, known)
            for variant in _variants(method, values(method, "main")):
                found = values(method, variant.name)
                for split in range(0 if found.get("skip") else found["splits"]):
                    yield from _Model(config, values, info.name, split, method, variant).sweep()


def _variants(method: str, found: Config) -> list[Variant]:
    """List the method's built-in variants that the config asks for, and then the user's."""
    variants = [MAIN, *(_policy_variants(method, found) if method in POLICIES else ())]
    if method == "lookahead" and found["same_grid"]:
        variants.append(Variant("same-grid"))
    for name in found["encoders"]:
        configs.refuse_unknown("early.encoders", name, encoders.names())
        if method in POLICIES:
            variants.append(Variant(name, {"frozen": found["frozen"]}, encoder=name))
        elif method == "lookahead" or _is_rule(method):
            variants.append(Variant(name, encoder=name))
    added = found["variants"].get(method, {}).keys() - {variant.name for variant in variants}
    return variants + [Variant(name) for name in sorted(added)]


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
        yield from (Variant(f"no-{name}", {key: False}, MAIN) for name, key in ABLATIONS.items())


def _is_rule(method: str) -> bool:
    """Tell whether the method is a `RULE` on the shared classifier, without importing it."""
    path = methods.path(method)
    try:
        names = symtable.symtable(path.read_text("utf-8-sig"), str(path), "exec")
    except (SyntaxError, UnicodeError) as error:
        raise InputError(f"{path}: {error}") from None
    return method not in POLICIES and "RULE" in names.get_identifiers()


def _floats(values: list[float]) -> list[float]:
    """Make 0 and 0.0 one value, in a job's hash and in the cache of trained networks."""
    return [float(value) for value in values]


def _optimiser(found: Config) -> Config:
    return {name: _floats(found[f"{name}s"]) for name in ("learning_rate", "weight_decay")}


@dataclass(frozen=True)
class _Model:
    """Plans the jobs of one variant of a method, on one split of one data set."""

    config: Config
    values: Callable[..., Config]  # of a method, and the names of a variant
    dataset: str
    split: int
    method: str
    variant: Variant

    def sweep(self) -> list[Job]:
        """Return the jobs that trace its curve."""
        method, variant = self.method, self.variant
        found = self.values(method, variant.name)
        params = {"role": "sweep", "seeds": found["seeds"], "gap_fillers": found["gap_fillers"]}
        params["points"] = _floats(found[KNOBS.get(method, "earliness")])
        if method in POLICIES:
            return self._sweep_policy(found, params)
        if variant.encoder or _is_rule(method):
            needs = self._classifier()
            params["training"] = needs[0].params["training"]
            return self._jobs("networks:sweep_rule", found, params, needs)
        baselines = found["baselines"] if variant == MAIN else []
        params |= {name: found.get(name) for name in ("settings", "grid", "delay_price", "steps")}
        params["optimiser"] = _optimiser(found)
        params["baselines"] = {name: _floats(found[KNOBS[name]]) for name in baselines}
        params["same_grid"] = (method, variant.name) == ("lookahead", "same-grid")
        return self._jobs("fitted:sweep", found, params, [])

    def _sweep_policy(self, found: Config, params: Config) -> list[Job]:
        training = {name: found[name] for name in TRAINING}
        if self.variant.name == "longer":  # it explores as `main` does, to pass all its checkpoints
            training |= {name: LONGER * found[name] for name in ("epochs", "patience")}
            training["exploring"] = found["epochs"]
        params |= {"training": training, "changes": self.variant.changes | found["settings"]}
        tuning = replace(self, variant=self.variant.base or self.variant)._tune()
        needs = [*tuning[0].needs, *tuning]
        plan = partial(self._jobs, "networks:sweep_policy", found)
        others = plan(params | {"gap_fillers": 0}, needs)[:-1]
        # The last job sees the whole curve, and fills its gaps.
        return [*others, plan(params, needs + others if found["gap_fillers"] else needs)[-1]]

    def _classifier(self) -> list[Job]:
        """Return the tuning of the shared classifier, or of a rule's own if the config asks so."""
        encoder = self.variant.encoder
        shared = replace(self, method="", variant=Variant(encoder or "main", encoder=encoder))
        own = _is_rule(self.method) and self._tuning()[1] != shared._tuning()[1]
        return (self if own else replace(shared, method=CLASSIFIER))._tune()

    def _tuning(self) -> tuple[Config, Config]:
        """Return the config's values for its tuning, and the params that they give the job."""
        found = self.values(self.method, self.variant.name, self.variant.tuning)
        member, grid = {}, _optimiser(found)
        if self.method in POLICIES:
            member["knob"] = float(found["tuning_lambda"])
        if self.method == "stop-and-hop":
            member["sigma"] = found["sigma"]
            grid["first_hop"] = _floats(found["first_hops"]) or [0.0, found["steps"] / 10]
        fixed = self.variant.changes | found["settings"]
        grid = {k: axis for k, axis in (grid | found.get("grid", {})).items() if k not in fixed}
        return found, {
            "role": "policy" if self.method in POLICIES else "classifier",
            "member": member | fixed,
            "training": {name: found[name] for name in TRAINING},
            "delay_price": found["delay_price"],
            "points": [dict(zip(grid, point, strict=True)) for point in product(*grid.values())],
        }

    def _tune(self) -> list[Job]:
        found, params = self._tuning()
        needs = self._classifier() if params["member"].get("frozen") else []
        return self._jobs("networks:tune", found, params | {"tunes": self.variant.name}, needs)

    def _jobs(self, entry: str, found: Config, params: Config, needs: list[Job]) -> list[Job]:
        """Make one job for all `points`, or one per population if each is a network to train."""
        dataset, method, encoder = self.dataset, self.method, self.variant.encoder
        points, tunes = params["points"], "tunes" in params
        variant, size = self.variant.tuning if tunes else self.variant.name, len(points)
        if tunes or method in POLICIES:
            size = found["population"]
            for name in (*found["settings"], *found.get("grid", {})):
                configs.refuse_unknown(f"early: the settings and grid of {method}", name, SETTABLE)
        params = params | {"dataset": dataset, "method": method, "variant": variant}
        params |= {"split": self.split, "seed": self.config["seed"], "encoder": encoder}
        # A job's result depends on what the jobs that it reads were asked.
        params |= {"needs": [job.params for job in needs], "device": found.get("device")}
        fresh = dataset == "physionet" and self.config["data"].get("set_b") and not tunes
        modules = [] if method == CLASSIFIER else [methods.module_name(method)]
        # The compiled GRU-D and lookahead's trees are faster on a CPU.
        gpu = entry == "fitted:sweep" and method != "lookahead"
        if encoder not in (None, encoders.DEFAULT):
            modules, gpu = [*modules, encoders.module_name(encoder)], True
        split, whole = str(self.split), size >= len(points)
        return [
            Job(
                "tune" if tunes else "sweep",
                JobKey(dataset, method, variant, split if whole else f"{split}.part-{number}"),
                f"contime.study.train.early.{entry}",
                params | {"points": points[start : start + size]},
                (dataset, SET_B) if fresh else (dataset,),
                tuple(needs),
                modules=tuple(modules),
                minutes=found["minutes"],
                mem_mb=found["mem_mb"],
                gpu=gpu,
                process=f"{dataset}.{method}.{split}" if whole and found["together"] else "",
            )
            for number, start in enumerate(range(0, len(points), size))
        ]
