"""Tune the networks, and sweep the methods that run on them: the policies and the prefix rules."""

import math
from collections.abc import Iterator
from dataclasses import replace

from contime.early import methods
from contime.early.policy.population import best_of
from contime.early.policy.rules import Member, Rule
from contime.study.train.context import Context, Product, read_runs
from contime.study.train.early import curves, gaps, members
from contime.study.train.early.split import SeriesSplit


def tune(context: Context) -> Iterator[Product]:
    """Train each point of a policy's or a classifier's grid, and keep the best on validation."""
    data, params = SeriesSplit(context), context.params
    trainer = members.MemberTrainer(context, data.task)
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


def sweep_policy(context: Context) -> Iterator[Product]:
    """Train the tuned policy at each λ and seed, and then at λ that fill each seed's gaps."""
    data, params = SeriesSplit(context), context.params
    base = replace(members.tuned(context, "policy").model.member, **params["changes"])
    trainer = members.MemberTrainer(context, data.task)
    halts: list[dict[float, float]] = [{} for _ in range(params["seeds"])]  # on validation, by λ
    for run in read_runs(members.needed(context, "sweep")):  # the other parts of this sweep
        best = int(run.metrics.get("best_epoch", 0))
        halt = run.curves["validation_halt_time"][best - 1] if best else math.nan
        halts[run.replicate][run.params["knob"]] = halt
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
            yield data.tested(run, model, made, model.final_probability(test))
        proposed = enumerate(next(own, None) for own in fillers)
        points = [(replicate, knob) for replicate, knob in proposed if knob is not None]


def sweep_rule(context: Context) -> Iterator[Product]:
    """Trace a rule's curve on the tuned classifier, trained again for each further seed."""
    data, params = SeriesSplit(context), context.params
    method, knobs, best = params["method"], params["points"], members.tuned(context, "classifier")
    module = methods.get(method)
    rule = getattr(module, "RULE", module)  # lookahead's module has an `on` of its own
    classifiers = [best]
    if seeds := [data.seed(replicate) for replicate in range(1, params["seeds"])]:
        trainer = members.MemberTrainer(context, data.task, frozen=False)
        classifiers += trainer.train([replace(best.model.member, seed=seed) for seed in seeds])
    for replicate, trained in enumerate(classifiers):
        run = members.record(data, trained, replicate)
        if trained.failure:
            yield Product(run)
            continue
        model = rule.on(trained.model, data.task)
        if method in curves.PUBLISHED:  # as in the paper, a preset time waits for no first value
            yield from curves.over_thresholds(data, run, replace(model, waits=False), knobs)
        else:
            yield from curves.over_earliness(data, run, model)
