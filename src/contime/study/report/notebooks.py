"""Running the report's notebooks, which are kept as plain text, through papermill."""

import tempfile
from pathlib import Path

from contime.atomic import atomic_path
from contime.errors import InputError

NOTEBOOKS = ("summary", "stop_and_hop", "neural_ode", "own_data")  # in the report's order


def executed(results: Path, name: str) -> Path:
    return results / "notebooks" / f"{name}.ipynb"


def run_notebook(source: Path, results: Path) -> Path:
    """Run a jupytext notebook on a folder of results whose figures have been drawn."""
    import jupytext
    import papermill
    from traitlets.config import Config

    if not source.is_file():
        raise InputError(f"{source}: no such notebook; run this from the study's folder")
    notebook = jupytext.read(source)
    notebook.metadata["kernelspec"] = {
        "name": "python3",
        "display_name": "Python 3",
        "language": "python",
    }
    target = executed(results, source.stem)
    with tempfile.TemporaryDirectory() as folder, atomic_path(target) as scratch:
        converted = Path(folder) / target.name
        jupytext.write(notebook, converted)
        # papermill would only warn, and then report on the notebook's default folder.
        if "results" not in papermill.inspect_notebook(converted):
            raise InputError(f"{source}: no cell tagged `parameters` sets `results`")
        papermill.execute_notebook(
            converted,
            scratch,
            parameters={"results": str(results.resolve())},
            progress_bar=False,
            request_save_on_cell_execute=False,
            # Sockets in a folder of our own: open ports would show private results to other users.
            config=Config(KernelManager={"transport": "ipc", "ip": f"{folder}/k"}),
            shutdown_kernel="immediate",
        )
    return target
