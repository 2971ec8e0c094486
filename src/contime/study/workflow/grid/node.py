"""Plan the jobs of the Neural ODE half: those that fit models, and those that probe them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace

from contime.data import catalog
from contime.data.catalog import DatasetInfo
from contime.errors import InputError
from contime.node import methods
from contime.study.train.fit import ENCODERS, SUBJECT_FOLDS, Fit
from contime.study.workflow.grid import config as configs
from contime.study.workflow.grid.config import KINDS, Config
from contime.study.workflow.grid.job import ALL, Job, JobKey

ODES = ("neural-ode", "latent-ode")
CHEAP_TEXT = (*ODES, "logistic-regression", "lightgbm")
COSTLY_TEXT = ("lstm", *ENCODERS)
IMAGE_BASELINES = ("svm", "cnn", "vgg")
GPU_METHODS = ("neural-ode", *COSTLY_TEXT, "cnn", "vgg")
# The sources whose visits are written out twice: at triage, and once the visit is over.
VISIT_SOURCES = ("nhamcs", "mimic")
# The paper's model at other learning rates of its field, for the probe of gradients.
FIELD_RATES = ("field-rate-0.3", "field-rate-2")
ON_REQUEST = ("frozen", *FIELD_RATES)  # variants that are left out unless a rule says `skip: false`
# The models that the probes load. BERT's saliency would take longer than all the others'.
PROBED = {
    *((method, "main") for method in (*ODES, "lstm", "minilm")),
    *(("neural-ode", variant) for variant in FIELD_RATES),
    ("neural-ode", "whole-visit"),
    ("latent-ode", "plane"),
    ("logistic-regression", "same-words"),
}
PROBE_KINDS = {
    **{probe: {"notes"} for probe in ("words", "gradients", "attention")},
    **{probe: {"images"} for probe in ("along_time", "neighbours")},
    "field": {"notes", "points"},
}


def jobs(config: Config) -> Iterator[Job]:
    _check_probes(config)
    shared: dict[JobKey, list[tuple[Fit, int]]] = defaultdict(list)
    for fit, found in planned(config):
        key = _job_key(fit, found.get("job_per", ["method"]))
        shared[key].append((fit, found.get("minutes", 60)))
    saved: dict[str, list[tuple[Job, Fit]]] = defaultdict(list)
    for key, timed in shared.items():
        fits = [fit for fit, _ in timed]
        job = Job(
            "fit",
            key,
            "contime.study.train.node:train",
            {"fits": [asdict(fit) for fit in fits]},
            tuple(sorted({fit.dataset for fit in fits})),
            encoders=tuple(sorted({fit.method for fit in fits}.intersection(ENCODERS))),
            modules=tuple(sorted({methods.module_name(fit.method) for fit in fits})),
            minutes=max(minutes for _, minutes in timed),
            mem_mb=8000 if any(fit.method == "bert" and not fit.frozen for fit in fits) else 2500,
            gpu=any(fit.method in GPU_METHODS for fit in fits),
        )
        yield job
        for fit in fits:
            if (fit.method, fit.variant) in PROBED and _probes(fit.dataset, config):
                saved[fit.dataset].append((job, fit))
    yield from (_measure_job(dataset, models, config) for dataset, models in saved.items())


def planned(config: Config) -> Iterator[tuple[Fit, Config]]:
    """Yield every fit that the config asks for, with all that its rules set."""
    node = config["node"]
    built_in = (*CHEAP_TEXT, *COSTLY_TEXT, *IMAGE_BASELINES, "mlp")
    added = tuple(method for method in node["methods"] if method not in built_in)
    for info in configs.datasets(config, "node", methods.names()):
        for method, variant in _variants(info, added):
            if not (found := _rules(config, info, method, variant)):
                continue
            given = {"max_tokens": node[method]["max_tokens"]} if method in ENCODERS else {}
            fit = Fit(
                *(info.name, info.source, method, variant, 0, config["seed"]),
                settings=given | found.get("settings", {}),
                grid=found.get("grid"),
                rows=found.get("rows"),
                tuning_rows=found.get("tuning_rows"),
                subsample=found.get("subsample"),
            )
            most = SUBJECT_FOLDS if variant == "by-subject" else found["splits"]
            for split in range(min(most, found["splits"])):
                yield replace(fit, split=split), found


def _rules(config: Config, info: DatasetInfo, method: str, variant: str) -> Config | None:
    """Return what the config's rules set for a model, or None if it is not to be trained."""
    found = configs.settings(config, "node", info, method, variant)
    if method not in config["node"]["methods"] or found.get("skip", variant in ON_REQUEST):
        return None
    if variant != "bert-rows":
        return found
    # It is trained only where BERT has fewer rows than the others, and on exactly those.
    bert = _rules(config, info, "bert", "main")
    if not bert or not bert.get("rows"):
        return None
    return found | {name: bert.get(name) for name in ("rows", "subsample", "splits")}


def check_settings(config: Config) -> None:
    """Refuse a setting that its method lacks. This loads the methods, and so torch."""
    from contime.node.settings import build

    for fit, _ in planned(config):
        tried = [{name: value} for name, values in (fit.grid or {}).items() for value in values]
        for values in (fit.settings, *tried) if fit.split == 0 else ():
            build(methods.get(fit.method).Settings, values, f"config: node.training: {fit.method}")


def _variants(info: DatasetInfo, added: tuple[str, ...]) -> list[tuple[str, str]]:
    """The (method, variant) pairs that apply to a data set. `added` methods join the cheap ones."""
    if info.kind == "points":
        return [*_each((*ODES, "logistic-regression", "mlp"), "main"), ("latent-ode", "no-flow")]
    if info.kind == "images":
        methods = (*ODES, *IMAGE_BASELINES, *added)
        by_subject = _each(methods, "by-subject") if info.source == "alzheimer" else []
        return [*_each(methods, "main"), *by_subject, ("neural-ode", "longer")]
    cheap = (*CHEAP_TEXT, *added)
    return [
        *_each((*cheap, *COSTLY_TEXT, "mlp"), "main"),
        *(_each((*cheap, "lstm"), "whole-visit") if info.source in VISIT_SOURCES else []),
        *_each((*cheap, *COSTLY_TEXT), "subsample"),
        *_each(("latent-ode", "logistic-regression"), "rich"),
        ("logistic-regression", "same-words"),
        ("latent-ode", "no-flow"),
        ("latent-ode", "plane"),
        ("neural-ode", "longer"),
        ("neural-ode", "convergence"),
        *(("neural-ode", variant) for variant in FIELD_RATES),
        *_each(("neural-ode", "logistic-regression"), "bert-rows"),
        ("bert", "frozen"),
    ]


def _each(methods: tuple[str, ...], variant: str) -> list[tuple[str, str]]:
    return [(method, variant) for method in methods]


def _job_key(fit: Fit, job_per: list[str]) -> JobKey:
    """Fits of one source that agree in the fields `job_per` share a job."""
    # An encoder's fits stay apart, so that no other model waits for its weights.
    apart = {*job_per, "method"} if fit.method in ENCODERS else set(job_per)
    rest = (str(getattr(fit, name)) if name in apart else ALL for name in JobKey._fields[1:])
    return JobKey(fit.dataset if "dataset" in apart else fit.source, *rest)


def _probes(dataset: str, config: Config) -> list[str]:
    default = ["words"] if dataset in config["data"]["own"] else []
    return list(config["node"]["probes"].get(dataset, default))


def _check_probes(config: Config) -> None:
    every = catalog.datasets(config["data"]).values()
    kinds = {info.name: info.kind for info in every if info.kind in KINDS["node"]}
    for dataset, probes in config["node"]["probes"].items():
        configs.refuse_unknown("node.probes", dataset, kinds)
        kind = kinds[dataset]
        if wrong := [name for name in probes if kind not in PROBE_KINDS.get(name, {kind})]:
            raise InputError(f"config: node.probes.{dataset}: {wrong[0]} does not apply to {kind}")


def _measure_job(dataset: str, saved: list[tuple[Job, Fit]], config: Config) -> Job:
    probes = _probes(dataset, config)
    modules = {f"contime.study.probes.{name}" for name in probes}
    return Job(
        "measure",
        JobKey(dataset, ALL, ALL, ALL),
        "contime.study.probes.measure:measure",
        {
            "dataset": dataset,
            "probes": probes,
            "models": [fit.file for _, fit in saved],
            "sizes": config["node"]["measure"],
            "seed": config["seed"],
        },
        (dataset,),
        needs=tuple({job.key: job for job, _ in saved}.values()),
        modules=tuple(sorted(modules | {methods.module_name(fit.method) for _, fit in saved})),
        minutes=30,
        mem_mb=4000,
    )
