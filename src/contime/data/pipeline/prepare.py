"""Turning a source's raw files into its data sets."""

import importlib
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from contime.data import catalog
from contime.data.catalog import DataConfig
from contime.data.declaration import Source
from contime.data.layout import processed_folder, raw_folder
from contime.data.pipeline import stamps
from contime.data.pipeline.staging import publish, scratch_folder
from contime.errors import InputError

if TYPE_CHECKING:  # a step with nothing to do should not wait for pandas
    from contime.data.dataset import Dataset


def _build(source: Source, root: Path, data_config: DataConfig) -> Iterable["Dataset"]:
    if entry := catalog.own_entries(data_config).get(source.name):
        from contime.data import own

        return [own.build(source, entry)]
    raw = raw_folder(source.name, root)
    if source.private:
        raw = Path((data_config or {})[source.name]).expanduser()
    return importlib.import_module(f"contime.data.sources.{source.name}").build(raw)


def prepare(name: str, root: Path, data_config: DataConfig = None) -> None:
    """Make the source's prepared folder current. Does nothing if it already is."""
    source = catalog.source(name, data_config)
    folder = processed_folder(name, root, source.private)
    with scratch_folder(folder, root) as scratch:
        if data_config is not None and not source.private:
            # The config names no full set any more, so what came from one must not be loaded.
            shutil.rmtree(processed_folder(name, root, private=True), ignore_errors=True)
        if stamps.is_prepared(name, root, data_config):
            return
        if not stamps.is_fetched(name, root, data_config):
            raise InputError(
                f"{name}: raw files are missing or changed; "
                f"run `python -m contime.data fetch {name}`"
            )
        from contime.data import store

        origin = stamps.processed_origin(source, root, data_config)
        shutil.rmtree(scratch)
        scratch.mkdir(mode=0o700 if source.private else 0o777)
        for dataset in _build(source, root, data_config):
            store.save(dataset, scratch)
        publish(scratch, folder, origin)
