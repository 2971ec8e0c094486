"""Turn a source's raw files into its data sets."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from contime.data import catalog, store
from contime.data.catalog import DataConfig
from contime.data.dataset import Dataset
from contime.data.declaration import Source
from contime.data.layout import processed_folder, raw_folder
from contime.data.pipeline import manifest
from contime.errors import InputError


def _build(source: Source, root: Path, data_config: DataConfig) -> Iterable[Dataset]:
    if entry := catalog.own_entries(data_config).get(source.name):
        from contime.data import own

        return [own.build(source, entry)]
    raw = raw_folder(source.name, root)
    if source.full_set and source.private:
        raw = Path((data_config or {})[source.name]).expanduser()
    return catalog.modules()[source.name].build(raw)


def prepare(name: str, root: Path, data_config: DataConfig = None) -> None:
    """Make the source's prepared folder current. Does nothing if it already is."""
    source = catalog.source(name, data_config)
    folder = processed_folder(name, root, source.private)
    with manifest.scratch_folder(folder, root) as scratch:
        if data_config is not None and not source.private:
            # The config names no full set any more, so what came from one must not be loaded.
            shutil.rmtree(processed_folder(name, root, private=True), ignore_errors=True)
        if manifest.is_prepared(name, root, data_config):
            return
        if not manifest.is_fetched(name, root, data_config):
            raise InputError(
                f"{name}: raw files are missing or changed; "
                f"run `python -m contime.data fetch {name}`"
            )
        origin = manifest.processed_origin(source, root, data_config)
        shutil.rmtree(scratch)
        scratch.mkdir(mode=0o700 if source.private else 0o777)
        for dataset in _build(source, root, data_config):
            store.save(dataset, scratch)
        manifest.publish(scratch, folder, origin)
