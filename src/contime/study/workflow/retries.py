"""Decide whether a step that found its data, weights or server missing is worth running again."""

import os
from pathlib import Path

from contime.atomic import read_json
from contime.data import layout
from contime.data.pipeline.fetch import answers, obtainable, why_offline
from contime.study.workflow.grid import Design
from contime.study.workflow.missing import why_missing


def should_fetch(design: Design, source: str) -> bool:
    """Say whether a missing source can be had now, or raw files that `prepare` needs are gone."""
    if why_missing(design.fetched(source)):
        download = source in design.may_download()
        return obtainable(source, layout.ROOT, design.config["data"], download)
    return not (design.prepared(source).exists() or layout.raw_folder(source, layout.ROOT).exists())


def should_prepare(design: Design, source: str) -> bool:
    """Say whether data from a full set that the config no longer names has to be removed."""
    private = layout.processed_folder(source, layout.ROOT, private=True)
    return not design.sources[source].private and private.exists()


def should_download(design: Design, encoder: str) -> bool:
    """Say whether the weights have left their folder, or a hub that failed now offers them."""
    checkpoint, noted = design.checkpoint(encoder), read_json(design.weights(encoder))
    if "folder" in noted:
        return not Path(noted["folder"]).is_dir()
    offline = why_offline() or os.environ.get("HF_HUB_OFFLINE", "0") not in ("", "0")
    if not noted or offline or checkpoint.startswith((".", "~", "/")):
        return False
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
    name, _, revision = checkpoint.partition("@")
    return answers(f"{hub}/{name}/resolve/{revision or 'main'}/config.json")


def should_track(design: Design) -> bool:
    """Say whether runs still wait for a server, or the local store was deleted."""
    local = not os.environ.get("MLFLOW_TRACKING_URI")
    deleted = local and not os.path.exists("mlflow.db")
    return deleted or bool(why_missing(design.results / "mlflow.json"))
