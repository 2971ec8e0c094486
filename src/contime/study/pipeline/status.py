"""Which steps are out of date, decided by content and never by a file's age."""

import os
from collections.abc import Mapping
from pkgutil import resolve_name

from contime.study.pipeline.manifest import Manifest, digest
from contime.study.pipeline.step import Plan, Step


def read_manifests(plan: Plan) -> dict[str, Manifest]:
    """The manifest of each step that has one."""
    found = {key: Manifest.read(step.manifest) for key, step in plan.steps.items()}
    return {key: manifest for key, manifest in found.items() if manifest}


def made_from(step: Step, manifests: Mapping[str, Manifest]) -> dict[str, str]:
    """Hashes of all that the step's result depends on, given its needs' manifests."""
    needs = {key: manifests[key].content for key in step.needs}
    return {
        "params": digest(step.params),
        "code": step.code,
        "inputs": digest([needs, {path: _version(path) for path in step.watches}]),
    }


def change(step: Step, plan: Plan, manifest: Manifest | None, wanted: dict[str, str]) -> str | None:
    """Why the step has to run, if it has: params, code, inputs, output or availability."""
    if manifest is None:
        return "output"
    for part, value in wanted.items():
        if manifest.made_from.get(part) != value:
            return part
    if manifest.damaged():
        return "output"
    if step.probe and resolve_name(step.probe)(step, plan, manifest):
        return "availability"
    return None


def outdated(plan: Plan, manifests: Mapping[str, Manifest]) -> dict[str, str]:
    """Step key → why it has to run."""
    changes: dict[str, str] = {}
    for key, step in plan.steps.items():
        if any(need in changes for need in step.needs):
            changes[key] = "inputs"
        elif found := change(step, plan, manifests.get(key), made_from(step, manifests)):
            changes[key] = found
    return changes


def notices(plan: Plan, manifests: Mapping[str, Manifest]) -> list[str]:
    """What was left undone, said once for each cause."""
    return [
        f"{plan.steps[key].name} is not available: {manifest.notice}"
        for key, manifest in manifests.items()
        if manifest.notice and plan.steps[key].probe
    ]


def _version(path: str) -> list[int] | None:
    # Outside files can be tens of gigabytes. A touched one costs a new `prepare`, and if that
    # writes the same bytes nothing is retrained.
    try:
        stat = os.stat(path)
    except FileNotFoundError:
        return None
    return [stat.st_size, stat.st_mtime_ns]
