"""The jobs of the Neural ODE study: fit the models, embed notes for BERT, measure."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

from contime.node import methods
from contime.study.job import Job
from contime.study.node.bert_weights import WEIGHTS
from contime.study.node.checks import check
from contime.study.node.experiments import ODES, datasets, planned
from contime.study.node.fit import Fit

PACKAGE = "contime.study.node"
EMBEDDING_PARTS = 4  # as one job, BERT would be the longest chain of the whole study
# The models that the probes load, and so the only ones that are saved.
PROBED = {
    *((method, "main") for method in ODES),
    ("neural-ode", "whole-visit"),
    ("latent-ode", "plane"),
    ("logistic-regression", "same-words"),
}


def jobs(config: dict[str, Any]) -> list[Job]:
    check(config)
    groups: dict[str, list[Fit]] = defaultdict(list)
    minutes: dict[str, int] = defaultdict(int)
    for fit, place in planned(config):
        name = _job_name(fit, place.job_per)
        groups[name].append(fit)
        minutes[name] = max(minutes[name], place.minutes)
    bert = [fit for fits in groups.values() for fit in fits if fit.method == "bert"]
    return [
        *_bert_jobs(bert, config),
        *(_fit_job(name, fits, minutes[name], config) for name, fits in groups.items()),
        *_measure_jobs(groups, config, has_bert=bool(bert)),
    ]


def _job_name(fit: Fit, fields: tuple[str, ...]) -> str:
    parts = {**asdict(fit), "split": f"split-{fit.split}"}
    # A fixed depth keeps one job's folder from lying inside another's.
    where = fit.dataset if "dataset" in fields else fit.source
    rest = [parts[name] for name in ("method", "variant", "split") if name in fields]
    if fit.method == "bert" and "method" not in fields:
        rest.insert(0, "bert")  # so that no other model waits for the embeddings
    return f"{where}/{'.'.join(rest) or 'all'}"


def _is_frozen_bert(fit: Fit) -> bool:
    return fit.method == "bert" and not fit.settings.get("fine_tune", False)


def _is_probed(fit: Fit, config: dict[str, Any]) -> bool:
    return (fit.method, fit.variant) in PROBED and bool(_probes(fit.dataset, config))


def _probes(dataset: str, config: dict[str, Any]) -> list[str]:
    default = ["words"] if dataset in config["data"]["own"] else []
    return list(config["node"]["probes"].get(dataset, default))


def _fit_job(name: str, fits: list[Fit], minutes: int, config: dict[str, Any]) -> Job:
    needs = {f"embed/{fit.source}" for fit in fits if _is_frozen_bert(fit)}
    needs |= {WEIGHTS for fit in fits if fit.method == "bert"}
    return Job(
        rule="fit",
        name=name,
        runner=f"{PACKAGE}.fit_job:run",
        params={
            "fits": [asdict(fit) for fit in fits],
            "save": [_is_probed(fit, config) for fit in fits],
        },
        datasets=tuple(sorted({fit.dataset for fit in fits})),
        needs=tuple(sorted(needs)),
        code=tuple(sorted({methods.module_name(fit.method) for fit in fits})),
        mem_mb=2500,
        minutes=minutes,
        gpu=any(fit.method in ("neural-ode", "lstm", "bert", "cnn", "vgg") for fit in fits),
    )


def _bert_jobs(fits: list[Fit], config: dict[str, Any]) -> list[Job]:
    if not fits:
        return []
    bert = config["node"]["bert"]
    subsamples: dict[str, dict[str, int | None]] = defaultdict(dict)
    for fit in filter(_is_frozen_bert, fits):
        subsamples[fit.source][fit.dataset] = fit.subsample
    weights = Job(
        rule="embed",
        name="bert-weights",
        runner=f"{PACKAGE}.bert_weights:fetch",
        params={"checkpoint": bert["checkpoint"], "network": True},
    )
    found = [weights]
    for source, sizes in subsamples.items():
        params = {"subsamples": sizes, "seed": config["seed"], "max_tokens": bert["max_tokens"]}
        parts = [
            Job(
                rule="embed",
                name=f"{source}.part-{part}",
                runner=f"{PACKAGE}.embed_job:run",
                params=params | {"part": part, "parts": EMBEDDING_PARTS},
                datasets=tuple(sizes),
                needs=(WEIGHTS,),
                mem_mb=2500,
                minutes=120,
                gpu=True,
            )
            for part in range(EMBEDDING_PARTS)
        ]
        needs = tuple(job.key for job in parts)
        join = Job("embed", source, f"{PACKAGE}.embed_job:join", {}, tuple(sizes), needs=needs)
        found += [*parts, join]
    return found


def _measure_jobs(
    groups: dict[str, list[Fit]], config: dict[str, Any], has_bert: bool
) -> list[Job]:
    found = []
    for info in datasets(config):
        saved = [
            (f"fit/{name}", fit)
            for name, fits in groups.items()
            for fit in fits
            if fit.dataset == info.name and _is_probed(fit, config)
        ]
        probes = [name for name in _probes(info.name, config) if has_bert or name != "attention"]
        if not saved or not probes:
            continue
        needs = {key for key, _ in saved} | ({WEIGHTS} if "attention" in probes else set())
        code = {f"{PACKAGE}.probes.{name}" for name in probes}
        found.append(
            Job(
                rule="measure",
                name=info.name,
                runner=f"{PACKAGE}.measure_job:run",
                params={
                    "dataset": info.name,
                    "probes": probes,
                    "models": [{"job": key, "fit": asdict(fit)} for key, fit in saved],
                    "sizes": config["node"]["measure"],
                    "seed": config["seed"],
                },
                datasets=(info.name,),
                needs=tuple(sorted(needs)),
                code=tuple(sorted(code | {methods.module_name(fit.method) for _, fit in saved})),
                mem_mb=4000,
                minutes=30,
            )
        )
    return found
