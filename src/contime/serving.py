"""Export a model file as an MLflow model, and answer its requests.

The model is loaded through this module, so nothing is pickled.
"""

import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import requires, version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from contime.data.readers import Cohort, Schema, collected_notes, name_key, notify, read_new
from contime.errors import InputError
from contime.models.card import read_card

_PREDICTORS = {
    "early": "contime.early.predictor:EarlyPredictor",
    "risk": "contime.risk.predictor:RiskPredictor",
    "text": "contime.node.text_predictor:TextPredictor",
}


class Served:
    """A model as MLflow's server calls it. Each row of a reply carries the request's `notes`."""

    def __init__(self, path: str | Path) -> None:
        self.card = read_card(path)
        if self.card.kind not in _PREDICTORS:
            raise InputError(
                f"a model of kind {self.card.kind!r} takes no table, so it cannot be exported"
            )
        self.predictor = resolve_name(_PREDICTORS[self.card.kind]).load(path)

    def predict(self, model_input: Any, params: Any = None) -> pd.DataFrame:
        from mlflow.exceptions import MlflowException

        request = model_input if isinstance(model_input, pd.DataFrame | dict) else list(model_input)
        try:
            with collected_notes() as notes:
                reply = self._answer(pd.DataFrame(request))
        except InputError as error:  # the server passes on the message of its own exceptions alone
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return reply.assign(notes=[list(dict.fromkeys(notes))] * len(reply))

    def _answer(self, request: pd.DataFrame) -> pd.DataFrame:
        """Give the rows of `predict`; of a risk only each stay's last, which is its current one."""
        if self.card.kind == "text":
            return self.predictor.decide(self.predictor.read(request, labelled=False))
        cohort = _read_series(self.predictor.schema, request)
        if self.card.kind == "early":
            return self.predictor.decide(cohort)
        return self.predictor.predict(cohort).drop_duplicates("id", keep="last", ignore_index=True)

    def outputs(self) -> dict[str, str]:
        """Name the columns of an answer, with MLflow's name for the type of each."""
        kind, classes = self.card.kind, self.card.classes
        time = (
            "string" if kind != "text" and self.predictor.schema.timeline.timestamps else "double"
        )
        if kind == "risk":
            return {"id": "string", "time": time, "risk": "double", "alarm": "boolean"}
        label = {str: "string", bool: "boolean", int: "long", float: "double"}[type(classes[0])]
        timing = {"halt_time": time, "stopped": "boolean"} if kind == "early" else {}
        return {"id": "string", "label": label} | timing | {f"p_{c}": "double" for c in classes}


_load_pyfunc = Served  # MLflow asks a loader module for its model by this name


def _read_series(schema: Schema, request: pd.DataFrame) -> Cohort:
    """Read a request, whose columns of attributes, start and cut-off make up its static table."""
    reading, titles = schema.reading, {name_key(str(title)): title for title in request}
    roles = {*reading.keys("start"), *reading.keys("until")}
    known = [title for key, title in titles.items() if key in roles or schema.find(key, True)]
    ids = [titles[key] for key in reading.keys("id") if key in titles][:1]
    if not known or not ids:
        return read_new(schema, request)
    changes = request.groupby(ids)[known].transform("nunique") > 1
    static = request[known].mask(changes).groupby(request[ids[0]]).first().reset_index()
    kept = []  # an attribute that changes stays on its rows, where each value has its own time
    for title in known:
        if (found := schema.find(title)) and (changes[title].any() or not found.static):
            kept.append(title)
        elif changes[title].any():
            raise InputError(f"the column {title!r} must have one value for each series")
    return read_new(schema, request.drop(columns=list({*known} - {*kept})), static=static)


def export_mlflow(save: Callable[[Path], object], folder: str | Path) -> None:
    """Write an MLflow model to `folder`, from the model file that `save(path)` writes."""
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: it exists already; name a new or empty folder")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    try:
        import mlflow.pyfunc
    except ModuleNotFoundError:
        raise InputError("exporting needs MLflow: pip install mlflow") from None

    folder.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as name,
        warnings.catch_warnings(),
    ):
        # An example would have to be a patient's rows.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        scratch = Path(name)
        save(model := scratch / "contime.model")
        served = Served(model)
        encoder = getattr(getattr(served.predictor.model, "settings", None), "checkpoint", None)
        if encoder and Path(encoder).is_dir():
            notify(f"the export leaves out the encoder's folder, so its server needs {encoder} too")
        # contime is on no package index, so its code travels with the model.
        unneeded = shutil.ignore_patterns("__pycache__", "study", "cli")
        shutil.copytree(Path(__file__).parent, scratch / "contime", ignore=unneeded)
        mlflow.pyfunc.save_model(
            scratch / "model",
            loader_module=__name__,
            data_path=str(model),
            code_paths=[str(scratch / "contime")],
            signature=_signature(served),
            pip_requirements=_requirements(getattr(served.predictor.model, "requirements", ())),
        )
        (scratch / "model").replace(folder)


def _signature(served: Served) -> Any:
    """Name the outputs alone. With named inputs, MLflow would drop any column spelt otherwise."""
    from mlflow.models import ModelSignature
    from mlflow.types import schema

    columns = [schema.ColSpec(kind, name) for name, kind in served.outputs().items()]
    notes = schema.ColSpec(schema.Array(schema.DataType.string), "notes")
    return ModelSignature(outputs=schema.Schema([*columns, notes]))


def _requirements(further: Sequence[str]) -> list[str]:
    """List the packages needed, at the installed versions without a local part such as `+cpu`."""
    names = [re.split(r"[^\w.-]", line)[0] for line in requires("contime") or [] if ";" not in line]
    return [f"{name}=={version(name).partition('+')[0]}" for name in (*names, *further)]
