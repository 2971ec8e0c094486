"""Export a model file as an MLflow model, and answer its requests.

The model is loaded through this module, so nothing is pickled.
"""

import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

import pandas as pd

from contime.data.readers import Cohort, Schema, collected_notes, name_key, read_new
from contime.errors import InputError
from contime.models.card import read_card


@dataclass(frozen=True)
class Served:
    """A model as MLflow's server calls it. Each row of a reply carries the request's `notes`."""

    answer: Callable[[pd.DataFrame], pd.DataFrame]
    outputs: dict[str, str]  # the columns of an answer, and MLflow's name for the type of each
    requirements: tuple[str, ...] = ()  # beyond contime's own

    def predict(self, model_input: Any, params: Any = None) -> pd.DataFrame:
        from mlflow.exceptions import MlflowException

        request = model_input if isinstance(model_input, pd.DataFrame | dict) else list(model_input)
        try:
            with collected_notes() as notes:
                reply = self.answer(pd.DataFrame(request))
        except InputError as error:  # the server passes on the message of its own exceptions alone
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return reply.assign(notes=[list(dict.fromkeys(notes))] * len(reply))


def _serve_early(path: str | Path) -> Served:
    """Answer with the rows of `early predict`."""
    from contime.early.predictor import EarlyPredictor

    predictor = EarlyPredictor.load(path)
    timing = {"halt_time": _time_type(predictor.schema), "stopped": "boolean"}
    return Served(
        lambda request: predictor.decide(_read_series(predictor.schema, request)),
        _label_outputs(predictor.classes, timing),
    )


def _serve_risk(path: str | Path) -> Served:
    """Answer with each stay's current risk, which is its last row of `risk predict`."""
    from contime.risk.predictor import RiskPredictor

    predictor = RiskPredictor.load(path)

    def answer(request: pd.DataFrame) -> pd.DataFrame:
        rows = predictor.predict(_read_series(predictor.schema, request))
        return rows.drop_duplicates("id", keep="last", ignore_index=True)

    time = _time_type(predictor.schema)
    return Served(answer, {"id": "string", "time": time, "risk": "double", "alarm": "boolean"})


def _serve_text(path: str | Path) -> Served:
    """Answer with the rows of `text predict`."""
    from contime.node.text_predictor import TextPredictor

    predictor = TextPredictor.load(path)
    return Served(
        lambda request: predictor.decide(predictor.read(request, labelled=False)),
        _label_outputs(read_card(path).classes, {}),
        tuple(predictor.model.requirements),
    )


def _read_series(schema: Schema, request: pd.DataFrame) -> Cohort:
    """Read a request, whose columns of attributes, start and cut-off make up its static table."""
    reading, titles = schema.reading, {name_key(str(title)): title for title in request}
    roles = {*reading.keys("start"), *reading.keys("until")}
    known = [title for key, title in titles.items() if key in roles or schema.find(key, True)]
    ids = [titles[key] for key in reading.keys("id") if key in titles][:1]
    if not known or not ids:
        return read_new(schema, request)
    timed = [title for title in known if (found := schema.find(title)) and not found.static]
    static = request.groupby(ids, as_index=False)[known].first()
    return read_new(schema, request.drop(columns=list({*known} - {*timed})), static=static)


def _time_type(schema: Schema) -> str:
    return "string" if schema.timeline.timestamps else "double"


def _label_outputs(classes: list[Any], timing: dict[str, str]) -> dict[str, str]:
    label = {str: "string", bool: "boolean", int: "long", float: "double"}[type(classes[0])]
    return {"id": "string", "label": label} | timing | {f"p_{name}": "double" for name in classes}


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
        served = _load_pyfunc(model)
        # contime is on no package index, so its code travels with the model.
        unneeded = shutil.ignore_patterns("__pycache__", "study", "cli")
        shutil.copytree(Path(__file__).parent, scratch / "contime", ignore=unneeded)
        mlflow.pyfunc.save_model(
            scratch / "model",
            loader_module=__name__,
            data_path=str(model),
            code_paths=[str(scratch / "contime")],
            signature=_signature(served),
            pip_requirements=_requirements(served),
        )
        (scratch / "model").replace(folder)


def _load_pyfunc(path: str | Path) -> Served:
    """Load the served model. MLflow asks a loader module for it by this name."""
    loaders = {"early": _serve_early, "risk": _serve_risk, "text": _serve_text}
    if (kind := read_card(path).kind) not in loaders:
        raise InputError(f"a model of kind {kind!r} takes no table, so it cannot be exported")
    return loaders[kind](path)


def _signature(served: Served) -> Any:
    """Name the outputs alone. With named inputs, MLflow would drop any column spelt otherwise."""
    from mlflow.models import ModelSignature
    from mlflow.types import schema

    columns = [schema.ColSpec(kind, name) for name, kind in served.outputs.items()]
    notes = schema.ColSpec(schema.Array(schema.DataType.string), "notes")
    return ModelSignature(outputs=schema.Schema([*columns, notes]))


def _requirements(served: Served) -> list[str]:
    """List the packages needed, at the installed versions without a local part such as `+cpu`."""
    names = [re.split(r"[^\w.-]", line)[0] for line in requires("contime") or [] if ";" not in line]
    return [f"{name}=={version(name).partition('+')[0]}" for name in (*names, *served.requirements)]
