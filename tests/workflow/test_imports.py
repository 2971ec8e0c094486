"""Imports run one way: cli and study → early and node → evaluation and data."""

import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from contime.codehash import CodeIndex

WORKFLOW = {"snakemake", "mlflow", "dvc", "papermill"}
FORBIDDEN = {
    "data": {
        "contime.early",
        "contime.node",
        "contime.study",
        "contime.cli",
        "snakemake",
        "mlflow",
    },
    "evaluation": {"contime.early", "contime.node", "contime.study", "contime.cli", *WORKFLOW},
    "early": {"contime.node", "contime.study", "contime.cli", *WORKFLOW},
    "node": {"contime.early", "contime.study", "contime.cli", *WORKFLOW},
    "study": {"contime.cli"},
}


@pytest.fixture(scope="module")
def code():
    return CodeIndex()


@pytest.mark.parametrize("part", FORBIDDEN)
def test_direction(part, code):
    modules = code.under(f"contime.{part}")
    wrong = [
        f"{module} imports {imported}"
        for module in modules
        for imported in code.imports(module)
        if any(f"{imported}.".startswith(f"{banned}.") for banned in FORBIDDEN[part])
    ]
    assert modules and wrong == []


def test_no_import_runs_in_a_circle(code):
    graph = {module: code.imports(module) & code.files.keys() for module in code.files}
    assert len([*TopologicalSorter(graph).static_order()]) == len(graph)


def test_planning_and_starting_a_job_load_nothing_heavy():
    modules = [
        "__main__",
        "workflow.grid",
        "workflow.obtain",
        "workflow.session",
        "papers",
        "report.registry",
    ]
    program = "".join(f"import contime.study.{module};" for module in modules)
    command = [sys.executable, "-c", f"{program} import sys; print(*sys.modules)"]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert not loaded & {"numpy", "pandas", "torch", "numba", "mlflow", "matplotlib", "sklearn"}
