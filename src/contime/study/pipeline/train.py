"""The step that runs one of the study's jobs and keeps its run records."""

import json
import os
from pathlib import Path
from pkgutil import resolve_name

from contime.study.context import Context
from contime.study.pipeline.folder import atomic_folder
from contime.study.pipeline.manifest import Manifest, digest
from contime.study.pipeline.step import DATA, Outcome, Plan, Step

RUNS = "runs.json"
MISSING = "missing.txt"  # a download job's way to say why it got nothing


def run(step: Step, plan: Plan) -> Outcome | None:
    needs = [plan.steps[key] for key in step.needs]
    data = [Manifest.require(need.manifest).content for need in needs if need.rule == "prepare"]
    cache = cache_folder(step, plan)
    cache.mkdir(parents=True, exist_ok=True)
    with atomic_folder(job_folder(step)) as out:
        context = Context(
            params=step.params["params"],
            out=out,
            needs={need.params["job"]: job_folder(need) for need in needs if need.half},
            data=DATA,
            cache=cache,
            fingerprint=digest([step.code, data]),
            device=plan.config["device"],
            threads=int(os.environ.get("OMP_NUM_THREADS", 1)),
        )
        runs = resolve_name(step.params["runner"])(context)
        # NumPy's scalars and arrays are welcome in a record.
        text = json.dumps([vars(run) for run in runs], default=lambda value: value.tolist())
        (out / RUNS).write_text(text, encoding="utf-8")
        missing = out / MISSING
        return Outcome(missing.read_text(encoding="utf-8").strip()) if missing.exists() else None


def job_folder(step: Step) -> Path:
    return Path(step.outputs[0])


def cache_folder(step: Step, plan: Plan) -> Path:
    return Path(plan.results / "cache" / step.params["job"])


def hub_is_back(step: Step, plan: Plan, manifest: Manifest) -> bool:
    """Whether a download job got nothing, and the model hub answers now."""
    offline = (os.environ.get(name, "0") for name in ("HF_HUB_OFFLINE", "CONTIME_OFFLINE"))
    if not manifest.notice or any(value not in ("", "0") for value in offline):
        return False
    import requests

    try:
        requests.head(os.environ.get("HF_ENDPOINT", "https://huggingface.co"), timeout=2)
    except requests.RequestException:
        return False
    return True
