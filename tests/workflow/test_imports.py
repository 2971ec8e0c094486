"""Imports run one way: cli and study → risk → early and node → evaluation, models and data."""

import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from contime.hashing import PACKAGE, CodeIndex

MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in PACKAGE.rglob("*.py")
}
WORKFLOW = {"snakemake", "mlflow", "dvc", "papermill"}
LAYERS = [("data", "evaluation", "models"), ("early", "node"), ("risk",), ("study",), ("cli",)]
FORBIDDEN = {
    part: {f"contime.{name}" for above in LAYERS[index + 1 :] for name in above}
    | (set() if part == "study" else WORKFLOW)
    for index, layer in enumerate(LAYERS[:-1])
    for part in layer
}
FORBIDDEN["early"].add("contime.node")
FORBIDDEN["node"].add("contime.early")


@pytest.fixture(scope="module")
def code():
    return CodeIndex()


@pytest.mark.parametrize("part", FORBIDDEN)
def test_direction(part, code):
    modules = [name for name in MODULES if name.startswith(f"contime.{part}")]
    wrong = [
        f"{module} imports {imported}"
        for module in modules
        for imported in code.imports(module)
        if any(f"{imported}.".startswith(f"{banned}.") for banned in FORBIDDEN[part])
    ]
    assert modules and wrong == []


def test_no_import_runs_in_a_circle(code):
    graph = {module: code.imports(module) & MODULES for module in MODULES}
    assert len([*TopologicalSorter(graph).static_order()]) == len(graph)


def loaded_by(program):
    command = [sys.executable, "-c", f"{program}; import sys; print(*sys.modules)"]
    return set(subprocess.check_output(command, text=True).split())


def test_a_job_sets_its_threads_before_any_library_reads_them():
    assert "numpy" not in loaded_by("import contime.study.__main__")


def test_planning_loads_nothing_heavier_than_pandas():
    program = "from contime.study.workflow import retries, session, steps; "
    loaded = loaded_by(program + "from contime.data import catalog; catalog.datasets()")
    assert not loaded & {"torch", "numba", "mlflow", "matplotlib", "sklearn", "scipy", "requests"}
