"""Decide whether a step that found its data, weights or server missing is worth running again."""

import json
import os
from pathlib import Path

from contime.data import layout
from contime.data.pipeline.fetch import answers, obtainable
from contime.study.workflow.grid import Design
from contime.study.workflow.missing import why_missing


def should_fetch(design: Design, source: str) -> bool:
    """Say whether a missing source can be had now, or raw files that `prepare` needs are gone."""
    if why_missing(design.fetched(source)):
        download = source in design.may_download()
        return obtainable(source, layout.ROOT, design.data_config(source), download)
    return not (design.prepared(source).exists() or layout.raw_folder(source, layout.ROOT).exists())


def should_prepare(design: Design, source: str) -> bool:
    """Say whether data from a full set that the config no longer names has to be removed."""
    private = layout.processed_folder(source, layout.ROOT, private=True)
    return not design.sources[source].private and private.exists()


def should_download(design: Design, encoder: str) -> bool:
    """Say whether the weights have left their folder, or a hub that failed now offers them."""
    checkpoint, out = design.checkpoint(encoder), design.weights(encoder)
    if not why_missing(out):
        return out.exists() and not Path(json.loads(out.read_bytes())["folder"]).is_dir()
    offline = (os.environ.get(name, "0") for name in ("HF_HUB_OFFLINE", "CONTIME_OFFLINE"))
    if any(value not in ("", "0") for value in offline) or checkpoint.startswith((".", "~", "/")):
        return False
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
    return answers(f"{hub}/{checkpoint}/resolve/main/config.json")


def should_track(design: Design) -> bool:
    """Say whether runs still wait for a server, or the local store was deleted."""
    local = not os.environ.get("MLFLOW_TRACKING_URI")
    deleted = local and not os.path.exists("mlflow.db")
    return deleted or bool(why_missing(design.results / "mlflow.json"))
