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

import contime
from contime.study import scaffold

RAW = b"0123456789" * 20_000
TOY_MODULES = {
    "toy_a.py": "SIZE = 1\n",
    "toy_b.py": "SIZE = 2\n",
    "study/early/plan.py": "from contime.toy import jobs\n",
    "study/node/plan.py": "def jobs(config):\n    return []\n",
    "study/early/analysis.py": "from contime.toy import analyse\n",
    "study/node/analysis.py": "from contime.toy import analyse\n",
    "study/early/figures.py": "COLOUR = 'blue'\n",
    "study/report/drawing.py": "from contime.toy import draw\n",
    "study/report/notebooks.py": "NOTEBOOKS = ()\nrun_notebook = None\n",
    "study/report/assembly.py": "from contime.toy import assemble\n",
}
TOY_SOURCE = """
from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import File, Source

SOURCE = Source(
    name="{name}", kind="notes", datasets={{"{name}": "A toy"}}, folder="{name}",
    files=(File("raw.bin", "{sha256}", "{url}"),), download_mb=0.2,
)

def build(raw):
    text = (raw / "raw.bin").read_text()[:9]
    yield Dataset("{name}", ("no", "yes"), unit_table([0, 1], [0, 1], text=[text, text]))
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
        """The steps that a dry run lists."""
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
        source = TOY_SOURCE.format(name=name, sha256=hashlib.sha256(raw).hexdigest(), url=url)
        (self.package / f"data/sources/{name}.py").write_text(source)
        if mirrored:
            (self.root / "mirror" / name).mkdir(parents=True, exist_ok=True)
            (self.root / "mirror" / name / "raw.bin").write_bytes(raw)

    def events(self):
        """What the toy's jobs did since the last call."""
        path = self.root / "events.txt"
        events = path.read_text().split() if path.exists() else []
        path.unlink(missing_ok=True)
        return sorted(events)

    def tracked(self, database="mlflow.db"):
        """(name, status) of each run that MLflow shows."""
        query = "SELECT name, status FROM runs WHERE lifecycle_stage = 'active' ORDER BY name"
        with closing(sqlite3.connect(self.root / database, timeout=60)) as connection:
            return connection.execute(query).fetchall()

    def provenance(self, protocol="toy"):
        return json.loads(self.read(f"results/{protocol}/provenance.json"))


@pytest.fixture(scope="session")
def new_study(tmp_path_factory):
    return lambda: Study.create(tmp_path_factory.mktemp("study") / "a path with spaces")


@pytest.fixture(scope="session")
def unrun_toy(new_study):
    """Method a on the data set `left`, method b on `right`."""
    study = new_study()
    for half in ("early", "node"):
        (study.root / f"workflow/schemas/{half}.schema.yaml").write_text("type: object")
        for replaced in ("analysis", "figures"):
            shutil.rmtree(study.package / "study" / half / replaced, ignore_errors=True)
    shutil.copyfile(Path(__file__).with_name("toy.py"), study.package / "toy.py")
    for module, text in TOY_MODULES.items():
        (study.package / module).write_text(text)
    for name in ("left", "right"):
        study.add_source(name)
    toy = {"models": [["left", "a"], ["right", "b"]], "knobs": [1, 2]}
    study.configure(None, protocol="toy", early=toy, node={})
    return study


@pytest.fixture(scope="session")
def finished_toy(unrun_toy, tmp_path_factory):
    study = unrun_toy.copy(tmp_path_factory.mktemp("study") / "a path with spaces")
    study.first_output = study.run("--cores", "32")
    study.first_events = study.events()
    return study


@pytest.fixture
def toy(finished_toy, tmp_path):
    """A finished toy study, moved to a new folder."""
    return finished_toy.copy(tmp_path / "another path")
