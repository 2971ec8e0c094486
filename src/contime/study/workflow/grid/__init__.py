"""From the config to the wildcards and params of Snakemake's rules. Imports nothing heavy."""

from itertools import accumulate
from pathlib import Path

from contime.data import catalog, layout
from contime.errors import InputError
from contime.study.workflow.grid import early, node, together
from contime.study.workflow.grid.config import Config, checked
from contime.study.workflow.grid.job import Job

DATA = Path("data")
HALVES = {"early": ("tune", "sweep"), "node": ("embed", "fit", "measure")}  # their rules


class Design:
    """Every training job of a protocol, and the data that they read."""

    def __init__(self, config: Config) -> None:
        self.config = config = checked(config)
        self.results = Path("results", config["protocol"])
        asked = [*early.jobs(config), *node.jobs(config)]
        self.jobs = {job.folder: job for each in asked for job in (*each.needs, each)}
        self.makers = together.makers(self.jobs, config.get("together", {}))
        self.scheduled = {job.folder: job for job in self.makers.values()}
        known = catalog.datasets(config["data"])
        self.datasets = {name: known[name] for job in self.jobs.values() for name in job.datasets}
        self.trained_on = [name for name in self.datasets if name != early.SET_B]
        self.sources = {
            info.source: catalog.source(info.source, config["data"])
            for info in self.datasets.values()
        }
        for name, source in self.sources.items():
            for path in source.inputs:
                if not Path(path).is_file():
                    section = "data.own" if name in config["data"]["own"] else "data"
                    raise InputError(f"config: {section}.{name}: no file {path}")
        self.encoders = sorted({name for job in self.jobs.values() for name in job.encoders})

    def select(self, *rules: str, dataset: str | None = None) -> list[Job]:
        jobs = (job for job in self.jobs.values() if job.rule in rules)
        return [job for job in jobs if dataset is None or dataset in job.datasets]

    def model_folders(self, dataset: str) -> dict[str, str]:
        """Each folder with models of the data set → that of its maker, which names its log."""
        jobs = self.select("tune", "sweep", "fit", dataset=dataset)
        return {job.folder: self.makers[job.folder].folder for job in jobs}

    def holding(self, dataset: str, method: str, variant: str, split: int) -> list[Job]:
        """The jobs whose predictions have this model's among them."""
        if variant == "lookahead-classifier":
            method, variant = "lookahead", "main"
        model = {"dataset": dataset, "method": method, "variant": variant, "split": split}
        return [
            job
            for job in self.select("sweep", "fit", dataset=dataset)
            if any(model.items() <= each.items() for each in job.params.get("fits", [job.params]))
        ]

    def prepared(self, source: str) -> Path:
        """The manifest of a source's prepared data, which lists each file's checksum."""
        folder = layout.processed_folder(source, DATA, self.sources[source].private)
        return folder / layout.MANIFEST

    def may_download(self) -> list[str]:
        """The sources that fit the download limit, which the smallest fill first."""
        limit = self.config.get("download_mb")
        names = sorted(self.sources, key=lambda name: (self.sources[name].download_mb, name))
        totals = accumulate(self.sources[name].download_mb for name in names)
        return [
            name for name, mb in zip(names, totals, strict=True) if limit is None or mb <= limit
        ]

    def data_config(self, source: str) -> Config:
        """The part of the config's `data` that shapes this source."""
        data = self.config["data"]
        if source in data["own"]:
            return {"own": {source: data["own"][source]}}
        return {source: data[source]} if data.get(source) else {}
