"""Studies in scratch folders, each with its own copy of the package to edit and break."""

import hashlib
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

import contime
from contime.study.workflow import scaffold

RAW = b"0123456789" * 20_000
TINY = Path(__file__).with_name("tiny.yaml")
TOY_SOURCE = """
from contime.data.declaration import File, Source
from contime.data.sources import synthetic
from dataclasses import replace

SOURCE = Source(
    name="{name}", kind="series", datasets={{"{dataset}": "A toy"}}, folder="{name}",
    files=(File("raw.bin", "{sha256}", "{url}"),), download_mb=0.2,
)

def build(raw):
    whole = next(synthetic.build(raw))
    units = whole.units[:200].assign(id=lambda units: "{name}" + units["id"])
    series = replace(whole.series.take(list(range(200))), ids=units["id"].to_numpy(object))
    units = units.assign(group=units["id"]).drop(columns="signal_time")
    yield replace(whole, name="{dataset}", units=units, inputs=series)
"""


class Study:
    """A study folder, and Snakemake run in it as a user would."""

    def __init__(self, root):
        self.root = root
        self.package = root / "src/contime"
        # The last ones would silence telemetry that the workflow has to turn off by itself.
        outside = ("CONTIME_", "SNAKEMAKE_", "MLFLOW_", "PYTEST_", "CI", "DO_NOT_TRACK", "DVC_")
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(outside)}
        self.env |= {
            "PYTHONPATH": str(root / "src"),
            "CONTIME_OFFLINE": "1",
            "CONTIME_DATA": "mirror",
        }

    @classmethod
    def create(cls, root):
        scaffold.init(root)
        shutil.copytree(Path(contime.__file__).parent, root / "src/contime")
        config = yaml.safe_load((root / "config.yaml").read_bytes())
        update_config(config, yaml.safe_load(TINY.read_bytes()))
        (root / "config.yaml").write_text(yaml.safe_dump(config))
        return cls(root)

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        return Study(root)

    def command(self, *arguments):
        return [Path(sys.executable).with_name("snakemake"), "--cores", "2", *arguments]

    def run(self, *arguments, ok=True, command=None, **env):
        done = subprocess.run(
            command or self.command(*arguments),
            cwd=self.root,
            env=self.env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert (done.returncode == 0) == ok, done.stdout[-6000:]
        return done.stdout

    def planned(self, *arguments, **env):
        """The jobs that a dry run lists, named as their logs are."""
        return set(re.findall(r"log: .*/logs/(.+)\.log", self.run("--dry-run", *arguments, **env)))

    @contextmanager
    def running(self, *arguments, **env):
        """A run in the background. It and all its jobs get SIGKILL when the block ends."""
        with (self.root / "background.log").open("a") as log:
            process = subprocess.Popen(
                self.command(*arguments),
                cwd=self.root,
                env=self.env | env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def wait_for(self, condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline, self.read("background.log")[-4000:]
            time.sleep(0.02)

    def read(self, path):
        return (self.root / path).read_text()

    def edit(self, module, addition):
        with (self.package / module).open("a") as file:
            file.write(f"\n{addition}\n")

    def configure(self, section, **values):
        config = yaml.safe_load(self.read("config.yaml"))
        (config[section] if section else config).update(values)
        (self.root / "config.yaml").write_text(yaml.safe_dump(config))

    def add_source(self, name, raw=RAW, url="no-address/raw.bin", mirrored=True):
        dataset, sha256 = name.replace("_", "-"), hashlib.sha256(raw).hexdigest()
        source = TOY_SOURCE.format(name=name, dataset=dataset, sha256=sha256, url=url)
        built_in = self.package / f"data/sources/{name}.py"
        (built_in if built_in.exists() else self.root / f"datasets/{name}.py").write_text(source)
        if mirrored:
            (self.root / "mirror" / name).mkdir(parents=True, exist_ok=True)
            (self.root / "mirror" / name / "raw.bin").write_bytes(raw)

    def tracked(self, database="mlflow.db"):
        """(name, status) of each run that MLflow shows."""
        query = "SELECT name, status FROM runs WHERE lifecycle_stage = 'active' ORDER BY name"
        with closing(sqlite3.connect(self.root / database, timeout=60)) as connection:
            return connection.execute(query).fetchall()

    def provenance(self):
        return json.loads(self.read("results/tiny/provenance.json"))


@pytest.fixture(scope="session")
def new_study(tmp_path_factory):
    return lambda: Study.create(tmp_path_factory.mktemp("study") / "a path with spaces")
