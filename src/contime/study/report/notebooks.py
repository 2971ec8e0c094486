"""Run the report's notebooks, which are kept as plain text, through papermill."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jupytext
import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat.v4 import new_code_cell, new_markdown_cell
from traitlets.config import Config

from contime.atomic import atomic_path
from contime.errors import InputError
from contime.study.report.prose import OPENERS

_FILL = "import contime.study.report.prose as _prose\n_prose.show(_prose.filled({!r}, globals()))"


class ThisPython(AsyncKernelManager):
    """A kernel in the Python that runs the workflow, whatever kernels the user has installed."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        assert self.kernel_spec
        self.kernel_spec.env["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"


def executed(folder: Path, name: str) -> Path:
    """Return the path of an executed notebook."""
    return folder / "notebooks" / f"{name}.ipynb"


def run_notebook(source: Path, folder: Path) -> Path:
    """Run a jupytext notebook on a folder of results whose figures have been drawn.

    A Markdown cell with `{{ expressions }}` runs as code, so that it sees the notebook's
    variables, and is stored as Markdown with their values.
    """
    if not source.is_file():
        raise InputError(f"{source}: no such notebook; run this from the study's folder")
    notebook = jupytext.read(source)
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    notebook.metadata.kernelspec.language = "python"
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown" and any(opener in cell.source for opener in OPENERS):
            code = _FILL.format(cell.source)
            notebook.cells[index] = new_code_cell(code, metadata={"prose": True})
    try:
        notebook = _execute(notebook, source, folder)
    except papermill.PapermillExecutionError as error:
        cause = f"{error.ename}: {error.evalue}"
        raise InputError(f"{source}: {cause}, in this cell:\n{error.source}") from error
    for index, cell in enumerate(notebook.cells):
        if cell.metadata.get("prose"):
            notebook.cells[index] = new_markdown_cell(cell.outputs[-1].data["text/markdown"])
    with atomic_path(target := executed(folder, source.stem)) as scratch:
        nbformat.write(notebook, scratch)
    return target


def _execute(notebook: nbformat.NotebookNode, source: Path, folder: Path) -> nbformat.NotebookNode:
    # A socket's path holds about 100 characters at most, which TMPDIR alone may pass.
    with TemporaryDirectory() as scratch, TemporaryDirectory(dir="/tmp") as sockets:
        nbformat.write(notebook, converted := Path(scratch) / "notebook.ipynb")
        # papermill would only warn, and then report on the notebook's default folder.
        if "results" not in papermill.inspect_notebook(converted):
            raise InputError(f"{source}: no cell tagged `parameters` sets `results`")
        return papermill.execute_notebook(
            converted,
            None,
            parameters={"results": str(folder.resolve())},
            progress_bar=False,
            kernel_manager_class=ThisPython,
            # Sockets in a folder of our own: open ports would show private results to other users.
            config=Config(KernelManager={"transport": "ipc", "ip": f"{sockets}/k"}),
            shutdown_kernel="immediate",
        )
