"""List a protocol's jobs from its config, for Snakemake's rules and the steps that they run."""

from itertools import accumulate
from pathlib import Path

from contime import extensions
from contime.data import catalog, layout
from contime.errors import InputError
from contime.hashing import CodeIndex
from contime.study.workflow.grid import early, node, together
from contime.study.workflow.grid.config import Config, checked
from contime.study.workflow.grid.job import OUTPUTS, Job

HALVES = {"early": ("tune", "sweep"), "node": ("fit", "measure")}  # their rules
# Training calls AUROC to choose among models. Its meaning is fixed, and the tests hold it to that.
NOT_TRAINING = ["contime.evaluation.scores"]


class Design:
    """Every training job of a protocol, and the data that they read."""

    def __init__(self, config: Config) -> None:
        self.config = config = checked(config)
        self.results = Path("results", config["protocol"])
        self.code = CodeIndex(cache_file=Path(".snakemake/code.json"))
        asked = [*early.jobs(config), *node.jobs(config)]
        self.jobs = {job.folder: job for each in asked for job in (*each.needs, each)}
        for job in self.select("sweep"):
            if job.key.variant.endswith("tuning"):  # by this the rules tell their jobs apart
                raise InputError(f"config: {job.key.variant}: no variant may end in `tuning`")
        self.makers = together.makers(self.jobs, config.get("together", {}))
        self.scheduled = {job.folder: job for job in self.makers.values()}
        known = catalog.datasets(config["data"])
        self.datasets = {name: known[name] for job in self.jobs.values() for name in job.datasets}
        self.trained_on = [name for name in self.datasets if name != early.SET_B]
        self.sources = {
            info.source: catalog.source(info.source, config["data"])
            for info in self.datasets.values()
        }
        for source in self.sources.values():
            catalog.check_inputs(source, config["data"])
        self.encoders = sorted({name for job in self.jobs.values() for name in job.encoders})

    def code_hash(self, job: Job) -> str:
        """Hash the code that a training job runs."""
        return self.code.hash(["contime.study.train.job", job.module, *job.modules], NOT_TRAINING)

    def device(self, job: Job) -> str:
        """Return the device that the config gives a job's method, or else the whole study."""
        return str(job.params.get("device") or self.config["device"])

    def metric_modules(self) -> list[str]:
        """Return the modules of the config's added metrics."""
        return [extensions.module_name("metrics", name) for name in self.config["metrics"]]

    def outputs(self, job: Job) -> list[Path]:
        """Return the files and folders that a job writes."""
        parts = job.parts or [job]
        return [self.results / each.folder / name for each in parts for name in OUTPUTS[each.rule]]

    def select(self, *rules: str, dataset: str | None = None) -> list[Job]:
        """Return the jobs of these rules, on one data set or on all."""
        jobs = (job for job in self.jobs.values() if job.rule in rules)
        return [job for job in jobs if dataset is None or dataset in job.datasets]

    def model_folders(self, dataset: str) -> dict[str, str]:
        """Map each folder with models of the data set to the name of the log of its job."""
        jobs = self.select("tune", "sweep", "fit", dataset=dataset)
        return {job.folder: self.makers[job.folder].folder for job in jobs}

    def holding(self, dataset: str, method: str, variant: str, split: int) -> list[Job]:
        """Return the jobs whose predictions have this model's among them."""
        if variant.endswith("-classifier"):  # preset halting on another method's classifier
            method, variant = variant.removesuffix("-classifier"), "main"
        model = {"dataset": dataset, "method": method, "variant": variant, "split": split}
        return [
            job
            for job in self.select("sweep", "fit", dataset=dataset)
            if any(model.items() <= each.items() for each in job.params.get("fits", [job.params]))
        ]

    def obtained(self, jobs: list[Job]) -> dict[str, Path]:
        """Return the files that say whether each data set and encoder of these jobs was had."""
        sources = {name: self.datasets[name].source for job in jobs for name in job.datasets}
        weights = {name: self.weights(name) for job in jobs for name in job.encoders}
        return {name: self.prepared(source) for name, source in sources.items()} | weights

    def checkpoint(self, encoder: str) -> str:
        """Return the name or folder of a text encoder's pretrained weights."""
        return str(self.config["node"][encoder]["checkpoint"])

    def weights(self, encoder: str) -> Path:
        """Return the file that says where a text encoder's weights are."""
        return self.results / "encoders" / f"{encoder}.json"

    def fetched(self, source: str) -> Path:
        """Return the file that says whether a source was fetched."""
        return layout.ROOT / "fetched" / f"{source}.json"

    def prepared(self, source: str) -> Path:
        """Return the manifest of a source's prepared data, which lists each file's checksum."""
        folder = layout.processed_folder(source, layout.ROOT, self.sources[source].private)
        return folder / layout.MANIFEST

    def may_download(self) -> list[str]:
        """Return the sources that fit the download limit, which the smallest fill first."""
        limit = self.config.get("download_mb")
        names = sorted(self.sources, key=lambda name: (self.sources[name].download_mb, name))
        totals = accumulate(self.sources[name].download_mb for name in names)
        return [
            name for name, mb in zip(names, totals, strict=True) if limit is None or mb <= limit
        ]
