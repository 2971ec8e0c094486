"""Which models the Neural ODE study trains. Light enough for the Snakefile to import."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from contime.data.catalog import DatasetInfo, describe
from contime.study.node.fit import SUBJECT_FOLDS, Fit

ODES = ("neural-ode", "latent-ode")
CHEAP_TEXT = (*ODES, "logistic-regression", "lightgbm")
COSTLY_TEXT = ("lstm", "bert")
IMAGE_BASELINES = ("svm", "cnn", "vgg")
# The sources whose visits are written out twice: at triage, and once the visit is over.
VISIT_SOURCES = ("nhamcs", "mimic")


@dataclass(frozen=True)
class Placement:
    """How a fit is run, which has no bearing on its result."""

    job_per: tuple[str, ...]  # fits of one source that agree in these fields share a job
    minutes: int


def datasets(config: dict[str, Any]) -> list[DatasetInfo]:
    """The configured data sets, then the user's own notes."""
    own = [name for name, entry in config["data"]["own"].items() if "notes" in entry]
    names = dict.fromkeys([*config["node"]["datasets"], *own])
    return [describe(name, config["data"]) for name in names]


def planned(config: dict[str, Any]) -> Iterator[tuple[Fit, Placement]]:
    """Every fit that the config asks for."""
    node = config["node"]
    added = tuple(
        m for m in node["methods"] if m not in (*CHEAP_TEXT, *COSTLY_TEXT, *IMAGE_BASELINES)
    )
    for info in datasets(config):
        for method, variant in _variants(info, added):
            if method not in node["methods"]:
                continue
            fit = Fit(info.name, info.source, method, variant, 0, config["seed"])
            rules = [rule for rule in node["training"] if _selects(rule, fit, info)]
            last = {key: value for rule in rules for key, value in rule.items()}
            if last.get("skip"):
                continue
            settings = {"max_tokens": node["bert"]["max_tokens"]} if method == "bert" else {}
            for rule in rules:
                settings |= rule.get("settings", {})
            fit = replace(
                fit,
                settings=settings,
                grid=last.get("grid"),
                rows=last.get("rows"),
                tuning_rows=last.get("tuning_rows"),
                subsample=last.get("subsample"),
            )
            count = min(config["splits"], last.get("splits", config["splits"]))
            place = Placement(tuple(last.get("job_per", ["method"])), last.get("minutes", 60))
            for split in range(min(count, SUBJECT_FOLDS) if variant == "by-subject" else count):
                yield replace(fit, split=split), place


def _variants(info: DatasetInfo, added: tuple[str, ...]) -> list[tuple[str, str]]:
    """The (method, variant) pairs that apply to a data set. `added` methods join the cheap ones."""
    if info.kind == "points":
        return [*_each((*ODES, "logistic-regression"), "main"), ("latent-ode", "no-flow")]
    if info.kind == "images":
        methods = (*ODES, *IMAGE_BASELINES, *added)
        by_subject = _each(methods, "by-subject") if info.source == "alzheimer" else []
        return [*_each(methods, "main"), *by_subject, ("neural-ode", "longer")]
    cheap = (*CHEAP_TEXT, *added)
    return [
        *_each(cheap, "main"),
        *(_each(cheap, "whole-visit") if info.source in VISIT_SOURCES else []),
        *_each((*cheap, *COSTLY_TEXT), "subsample"),
        ("logistic-regression", "same-words"),
        ("latent-ode", "no-flow"),
        ("latent-ode", "plane"),
        ("neural-ode", "longer"),
        ("neural-ode", "convergence"),
    ]


def _each(methods: tuple[str, ...], variant: str) -> list[tuple[str, str]]:
    return [(method, variant) for method in methods]


def _selects(rule: dict[str, Any], fit: Fit, info: DatasetInfo) -> bool:
    # The demo and the credentialed MIMIC share their names but want different budgets.
    if rule.get("stand_in", bool(info.stand_in)) != bool(info.stand_in):
        return False
    values = {
        "datasets": fit.dataset,
        "kinds": info.kind,
        "methods": fit.method,
        "variants": fit.variant,
    }
    return all(
        any(fnmatchcase(value, pattern) for pattern in rule.get(key, ["*"]))
        for key, value in values.items()
    )
