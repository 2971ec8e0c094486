"""Getting data and pretrained weights. What cannot be had is noted, and stops nothing else."""

import json
import os
from pathlib import Path

from contime.data import catalog, layout
from contime.data.catalog import DataConfig
from contime.data.pipeline import fetch as fetching
from contime.data.pipeline import prepare as preparing
from contime.study.workflow.missing import record, why_missing

DATA = Path("data")


def fetch(source: str, data_config: DataConfig, out: Path, may_download: list[str]) -> None:
    try:
        fetching.fetch(source, DATA, data_config, download=source in may_download)
    except fetching.Unavailable as why:
        record(out, str(why))
    else:
        record(out)


def prepare(source: str, data_config: DataConfig, fetched: Path, manifest: Path) -> None:
    if why := why_missing(fetched):
        record(manifest, why)
    else:
        preparing.prepare(source, DATA, data_config)


def version(prepared: dict[str, Path], out: Path) -> None:
    """Tell DVC about the prepared sources, so that `dvc status` agrees with Snakemake."""
    from contime.data.pipeline import dvc_stages

    sources = [source for source, manifest in prepared.items() if not why_missing(manifest)]
    record(out, stages=dvc_stages.record(sources, DATA))


def download(checkpoint: str, out: Path) -> None:
    """Loading the encoder here finds broken weights before any job depends on them."""
    from contime.node.contract import EncoderUnavailableError
    from contime.node.text import pretrained

    try:
        folder = pretrained.folder(checkpoint)
        pretrained.load_tokenizer(str(folder))
        pretrained.load_encoder(str(folder))
    except EncoderUnavailableError as why:
        record(out, str(why))
    else:
        record(out, folder=str(folder))


def should_fetch_again(
    source: str, data_config: DataConfig, fetched: Path, manifest: Path, download: bool
) -> bool:
    """Whether a missing source can be had now, or raw files that `prepare` needs are gone."""
    if why_missing(fetched):
        return fetching.obtainable(source, DATA, data_config, download)
    needed = bool(catalog.source(source, data_config).files) and not manifest.exists()
    return needed and not layout.raw_folder(source, DATA).exists()


def should_download_again(checkpoint: str, out: Path) -> bool:
    """Whether the weights have left their folder, or a hub that failed now offers them."""
    if not why_missing(out):
        return out.exists() and not Path(json.loads(out.read_bytes())["folder"]).is_dir()
    offline = (os.environ.get(name, "0") for name in ("HF_HUB_OFFLINE", "CONTIME_OFFLINE"))
    if any(value not in ("", "0") for value in offline) or checkpoint.startswith((".", "~", "/")):
        return False
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
    return fetching.answers(f"{hub}/{checkpoint}/resolve/main/config.json")
