"""Tune a network's optimiser, and sweep the wait penalty λ of Stop&Hop and EARLIEST."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace

from contime.early import methods
from contime.early.policy.population import best_of
from contime.early.policy.rules import Member, Rule
from contime.study.train.context import Context, Product
from contime.study.train.early import gaps, members
from contime.study.train.early.split import SeriesSplit


def tune(context: Context) -> Iterator[Product]:
    """Train each point of a policy's or a classifier's grid, and keep the best on validation."""
    data, params = SeriesSplit(context), context.params
    trainer = _trainer(context, data)
    rule = methods.get(params["method"]).RULE if params["role"] == "policy" else Rule.PREFIXES
    base = Member(rule, seed=data.seed(0), **params["member"])
    results = trainer.train([replace(base, **point) for point in params["points"]])
    if any(not result.failure for result in results):
        members.save(context.out / members.BEST, best_of(results, params["delay_price"]))
    for point, result in zip(params["points"], results, strict=True):
        run = members.record(data, result, variant=params["tunes"], stage="tune")
        run = replace(run, params=run.params | point)
        if result.failure:
            yield Product(run)
        else:
            yield data.validated(run, result.model.decide_rows(trainer.problem.validation))


def sweep(context: Context) -> Iterator[Product]:
    """Train the tuned policy at each λ and seed, and then at λ that fill each seed's gaps."""
    data, params = SeriesSplit(context), context.params
    base = replace(members.tuned(context, "policy").model.member, **params["changes"])
    trainer, halts = _trainer(context, data), _earlier_halts(context)
    validation, test = trainer.problem.validation, trainer.rows(data.test)
    fillers = [gaps.fillers(own, gaps.between_lambdas, params["gap_fillers"]) for own in halts]
    points = [(replicate, knob) for replicate in range(len(halts)) for knob in params["points"]]
    while points:
        population = [replace(base, knob=knob, seed=data.seed(r)) for r, knob in points]
        for (replicate, knob), result in zip(points, trainer.train(population), strict=True):
            halts[replicate][knob] = math.nan if result.failure else result.halt_time
            run, model = members.record(data, result, replicate), result.model
            if result.failure:
                yield Product(run)
                continue
            made = model.decide_rows(validation), model.decide_rows(test)
            yield data.tested(run, model.decide, *made, model, model.final_probability(test))
        proposed = enumerate(next(own, None) for own in fillers)
        points = [(replicate, knob) for replicate, knob in proposed if knob is not None]


def _trainer(context: Context, data: SeriesSplit) -> members.MemberTrainer:
    frozen = members.needed(context, "classifier")
    pretrained = members.tuned(context, "classifier").model if frozen else None
    return members.MemberTrainer(context, data.task, pretrained)


def _earlier_halts(context: Context) -> list[dict[float, float]]:
    """Give each seed's mean validation halt by λ, from the other jobs that share this sweep."""
    halts: list[dict[float, float]] = [{} for _ in range(context.params["seeds"])]
    for folder in members.needed(context, "sweep"):
        for run in json.loads((folder / "runs.json").read_bytes()):
            best = int(run["metrics"].get("best_epoch", 0))
            halt = run["curves"]["validation_halt_time"][best - 1] if best else math.nan
            halts[run["replicate"]][run["params"]["knob"]] = halt
    return halts
