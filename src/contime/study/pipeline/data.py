"""The data steps. They call the same functions as DVC's stages."""

from contime.data import catalog
from contime.data import fetch as fetching
from contime.data import prepare as preparing
from contime.study.pipeline.manifest import Manifest
from contime.study.pipeline.step import DATA, Outcome, Plan, Step


def fetch(step: Step, plan: Plan) -> Outcome | None:
    try:
        fetching.fetch(step.name, DATA, plan.config["data"], may_download(step.name, plan))
    except fetching.Unavailable as why:
        return Outcome(str(why), skipped=True)
    return None


def is_obtainable(step: Step, plan: Plan, manifest: Manifest) -> bool:
    """Whether a source that was missing can be had now."""
    return manifest.skipped and fetching.obtainable(
        step.name, DATA, plan.config["data"], may_download(step.name, plan)
    )


def may_download(source: str, plan: Plan) -> bool:
    """Whether the source fits the download limit, which the smallest sources fill first."""
    limit = plan.config.get("download_mb")
    known = catalog.sources(plan.config["data"])
    sizes = sorted((known[name].download_mb, name) for name in set(plan.sources.values()))
    own = (known[source].download_mb, source)
    return limit is None or sum(entry[0] for entry in sizes if entry <= own) <= limit


def prepare(step: Step, plan: Plan) -> None:
    preparing.prepare(step.name, DATA, plan.config["data"])


def version(step: Step, plan: Plan) -> None:
    """Tell DVC about the prepared sources, so that `dvc status` agrees with Snakemake."""
    from contime.data.dvc_stages import record

    needs = [plan.steps[key] for key in step.needs]
    made = [need.name for need in needs if not Manifest.require(need.manifest).skipped]
    record(made, DATA)
