"""The jobs of the methods on the shared GRU-D: tune lr × weight decay, then sweep the knob."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from contime.early import methods, tuning
from contime.early.contract import Decisions, EarlyModel, Goal
from contime.early.policy.compiled import Binned
from contime.early.policy.model import GruModel
from contime.early.policy.population import TrainedMember, best_of
from contime.early.policy.rules import Member, Rule
from contime.early.policy.stopping import setting
from contime.early.prefix_rule import PrefixRule
from contime.study.train import gaps, members
from contime.study.train.context import Context, Product, Run
from contime.study.train.series import SeriesSplit

BEST = "best.safetensors"  # of a tuning job; empty if all its models diverged


def tune(context: Context) -> Iterator[Product]:
    """Train each point of the grid, and keep the best on validation data."""
    data, params = SeriesSplit(context), context.params
    method, trainer = params["method"], _trainer(context, data)
    rule = Rule.PREFIXES if method == "prefix-classifier" else methods.get(method).RULE
    base = Member(rule, seed=data.task.seed, **params["member"])
    results = trainer.train([replace(base, **point) for point in params["points"]])
    if any(not result.failure for result in results):
        members.save(context.out / BEST, best_of(results, params["delay_price"]))
    for result in results:
        run = _run(data, result, params["training"], variant=params["tunes"], stage="tune")
        if result.failure:
            yield Product(run)
        else:
            yield data.product(run, result.model.decide_rows(trainer.problem.validation))


def tuned(context: Context, method: str = "prefix-classifier") -> TrainedMember:
    """The best model of that method's tuning jobs, which this job needs."""
    paths = [folder / BEST for folder in _needed(context, method, tuning=True)]
    results = [members.load(path) for path in paths if path.stat().st_size]
    return best_of(results, context.params["delay_price"])


def sweep_policy(context: Context) -> Iterator[Product]:
    """One model per λ, with the tuned settings and the variant's `changes`; then fill the gaps."""
    data, params = SeriesSplit(context), context.params
    base = replace(tuned(context, params["method"]).model.member, **params["changes"])
    trainer, halts = _trainer(context, data), _earlier_halts(context)
    validation, test = trainer.problem.validation, trainer.problem.grid.rows(data.test)
    fillers = gaps.fillers(halts, gaps.between_lambdas, params["gap_fillers"])
    for knobs in chain([params["points"]], ([knob] for knob in fillers)):
        for result in trainer.train([replace(base, knob=knob) for knob in knobs]):
            halts[result.model.member.knob] = math.nan if result.failure else result.halt_time
            run = _run(data, result, params["training"])
            yield (
                Product(run) if run.failure else _watched(data, run, result.model, validation, test)
            )


def sweep_published_rule(context: Context) -> Iterator[Product]:
    """Thresholds and preset times train nothing: they share the one prefix classifier."""
    data, params, classifier = SeriesSplit(context), context.params, tuned(context)
    name = "deadline" if params["method"] == "preset" else "threshold"
    run = _run(data, classifier, params["needs"][0]["training"])
    model = methods.get(params["method"]).RULE.published(classifier.model)
    validation, test = model.paths(data.task.validation), model.paths(data.test)
    final, halts = _final(test.decide(setting()).probability), dict[float, float]()
    fillers = gaps.fillers(halts, gaps.between_thresholds, params["gap_fillers"])
    for knob in chain(params["points"], fillers):
        made = [paths.decide(setting(**{name: knob})) for paths in (validation, test)]
        halts[knob] = made[0].halt_time.mean() / data.task.horizon
        yield _with(data.product(replace(run, params=run.params | {"knob": knob}), *made), final)


def sweep_added(context: Context) -> Iterator[Product]:
    """A method that the study has no job for: one model per wanted earliness."""
    data, params = SeriesSplit(context), context.params
    module, task, knobs = methods.get(params["method"]), data.task, params["points"]
    if isinstance(rule := getattr(module, "RULE", None), PrefixRule):
        ruled = rule.on(tuned(context).model, task)
        for knob, chosen in zip(knobs, ruled.settings([*map(Goal, knobs)]), strict=True):
            yield _tested(data, data.run({"knob": knob}), ruled.under(chosen))
        return

    def fit(earliness: float, point: dict[str, Any]) -> EarlyModel:
        return module.fit(task, earliness, lambda stage, fraction: None, **point)

    points, middle = tuning.candidates(module, params["grid"]), sorted(knobs)[len(knobs) // 2]
    best, lowest = points[0], float("inf")
    for point in points if len(points) > 1 else ():
        decided = fit(middle, point).decide(task.validation)
        yield data.product(data.run({"knob": middle} | point, stage="tune"), decided)
        cost = tuning.cost(decided, task.validation_labels, task.horizon, params["delay_price"])
        if cost < lowest:
            best, lowest = point, cost
    for knob in knobs:
        yield _tested(data, data.run({"knob": knob} | best), fit(knob, best))


def _needed(context: Context, method: str, tuning: bool) -> list[Path]:
    needs = zip(context.needs, context.params["needs"], strict=True)
    return [path for path, job in needs if (job["method"], "tunes" in job) == (method, tuning)]


def _trainer(context: Context, data: SeriesSplit) -> members.MemberTrainer:
    frozen = _needed(context, "prefix-classifier", tuning=True)
    return members.MemberTrainer(context, data.task, tuned(context).model if frozen else None)


def _earlier_halts(context: Context) -> dict[float, float]:
    """λ → mean halt on validation data, from the other jobs of a sweep that is spread over many."""
    halts = {}
    for folder in _needed(context, context.params["method"], tuning=False):
        for run in json.loads((folder / "runs.json").read_bytes()):
            best = int(run["metrics"].get("best_epoch", 0))
            halt = run["curves"]["validation_halt_time"][best - 1] if best else math.nan
            halts[run["params"]["knob"]] = halt
    return halts


def _watched(
    data: SeriesSplit, run: Run, model: GruModel, validation: Binned, test: Binned
) -> Product:
    """A policy's rows also count its decisions, and say what it would answer at the very end."""
    if model.member.rule is Rule.HOPS and len(mu := model.hop_mean(validation)):
        run = replace(run, metrics=run.metrics | {"hop_mean": mu.mean(), "hop_spread": mu.std()})
    watched = model.watch(test)
    made = Decisions(watched.halt_time, watched.probability, watched.stopped)
    columns = {"decisions": watched.decisions} | _final(model.final_probability(test))
    return _with(data.product(run, model.decide_rows(validation), made), columns)


def _final(probability: np.ndarray) -> dict[str, np.ndarray]:
    return {f"final_{c}": column for c, column in enumerate(probability.T)}


def _with(product: Product, columns: dict[str, np.ndarray]) -> Product:
    predictions = product.rows["predictions"].assign(**columns)
    return replace(product, rows=product.rows | {"predictions": predictions})


def _tested(data: SeriesSplit, run: Run, model: EarlyModel) -> Product:
    return data.product(run, model.decide(data.task.validation), model.decide(data.test))


def _run(data: SeriesSplit, trained: TrainedMember, training: dict[str, int], **fields: Any) -> Run:
    member = trained.model.member
    names = ["knob", "learning_rate", "weight_decay"]
    names += ["sigma", "first_hop"] * (member.rule == Rule.HOPS)
    metrics = {"validation_loss": trained.objective, "best_epoch": trained.best_epoch + 1.0}
    return data.run(
        {name: getattr(member, name) for name in names} | training,
        metrics={} if trained.failure else metrics,
        curves=trained.curves,
        failure=trained.failure,
        **fields,
    )
