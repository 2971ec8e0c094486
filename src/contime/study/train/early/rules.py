"""Sweep a halting rule over the shared prefix classifier, which the rule leaves unchanged."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from contime.data.series import SeriesSet
from contime.early import methods
from contime.early.policy.stopping import setting
from contime.study.train.context import Context, Product
from contime.study.train.early import curves, members
from contime.study.train.early.split import SeriesSplit

# The papers' rules take their knob as it is. Any other rule is asked for an earliness.
PUBLISHED = {"e-gru": "threshold", "preset": "deadline"}


def sweep(context: Context) -> Iterator[Product]:
    """Trace the rule's curve on the tuned classifier, trained again for each further seed."""
    data, params = SeriesSplit(context), context.params
    method, knobs, best = params["method"], params["points"], members.tuned(context, "classifier")
    module = methods.get(method)
    rule = getattr(module, "RULE", module)  # lookahead's module has an `on` of its own
    classifiers = [best]
    if seeds := [data.seed(replicate) for replicate in range(1, params["seeds"])]:
        trainer = members.MemberTrainer(context, data.task)
        classifiers += trainer.train([replace(best.model.member, seed=seed) for seed in seeds])
    for replicate, trained in enumerate(classifiers):
        run = members.record(data, trained, replicate)
        if trained.failure:
            yield Product(run)
        elif method in PUBLISHED:
            model = partial(_published, rule, trained.model, PUBLISHED[method])
            paths = partial(_at_any_knob, rule.published(trained.model), PUBLISHED[method])
            yield from curves.over_thresholds(data, run, paths, knobs, model)
        else:
            yield from curves.over_earliness(data, run, rule.on(trained.model, data.task), knobs)


def _published(rule: Any, classifier: Any, name: str, knob: float) -> Any:
    return rule.published(classifier, **{name: knob})


def _at_any_knob(model: Any, name: str, series: SeriesSet) -> curves.AtKnob:
    paths = model.paths(series)
    return lambda knob: paths.decide(setting(**{name: knob}))
