"""A model file as an MLflow model. It is loaded through this module, so nothing is pickled."""

import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

import pandas as pd

from contime.errors import InputError
from contime.models.card import read_card


@contextmanager
def _naming_the_cause() -> Iterator[None]:
    """MLflow's server passes on the message of its own exceptions alone."""
    from mlflow.exceptions import MlflowException

    try:
        yield
    except InputError as error:
        raise MlflowException.invalid_parameter_value(str(error)) from None


@dataclass(frozen=True)
class ServedSeries:
    """Requests hold the rows of `early predict`'s input, with static attributes as columns."""

    predictor: Any

    @property
    def columns(self) -> tuple[list[str], list[str]]:
        """A request's required and optional columns."""
        schema = self.predictor.schema
        reading = schema.reading
        long = [reading.variable or "variable", reading.value or "value"]
        wide = [variable.name for variable in schema.own]
        return [self._id, reading.time or "time"], [*long, *wide, *self._static]

    @property
    def timing(self) -> dict[str, str]:
        clock = "string" if self.predictor.schema.timeline.timestamps else "double"
        return {"halt_time": clock, "stopped": "boolean"}

    @_naming_the_cause()
    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        from contime.data.readers import read_new

        schema, static = self.predictor.schema, None
        if known := [column for column in self._static if column in model_input]:
            static = model_input.groupby(self._id, as_index=False)[known].first()
            timed = [column for column in known if (v := schema.find(column)) and not v.static]
            model_input = model_input.drop(columns=list(set(known) - set(timed)))
        return self.predictor.decide(read_new(schema, model_input, static=static))

    @property
    def _id(self) -> str:
        return self.predictor.schema.reading.id or "id"

    @property
    def _static(self) -> list[str]:
        schema = self.predictor.schema
        attributes = [v.name for v in schema.own if v.origin == "static table"]
        return attributes + [schema.reading.start] * bool(schema.reading.start)


@dataclass(frozen=True)
class ServedNotes:
    """Requests hold the rows of `text predict`'s input."""

    labeller: Any

    @property
    def columns(self) -> tuple[list[str], list[str]]:
        reading = self.labeller.reading
        return [reading.id or "id", reading.text or "text"], []

    @property
    def timing(self) -> dict[str, str]:
        return {}

    @_naming_the_cause()
    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        return self.labeller.decide(self.labeller.read(model_input, labelled=False))


def export_mlflow(save: Callable[[Path], object], folder: str | Path) -> None:
    """`save` writes the model file to the path that it is given."""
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
        # contime is on no package index, so its code travels with the model.
        unneeded = shutil.ignore_patterns("__pycache__", "study", "cli")
        shutil.copytree(Path(__file__).parent, scratch / "contime", ignore=unneeded)
        mlflow.pyfunc.save_model(
            scratch / "model",
            loader_module=__name__,
            data_path=str(model),
            code_paths=[str(scratch / "contime")],
            signature=_signature(_load_pyfunc(model), read_card(model).classes),
            pip_requirements=_requirements(),
        )
        (scratch / "model").replace(folder)


def _load_pyfunc(path: str | Path) -> Any:
    """The name by which MLflow asks a loader module for its model."""
    kind = read_card(path).kind
    if kind == "early":
        from contime.early.predictor import EarlyPredictor

        return ServedSeries(EarlyPredictor.load(path))
    if kind == "text":
        from contime.node.text_predictor import TextPredictor

        return ServedNotes(TextPredictor.load(path))
    raise InputError(f"a model of kind {kind!r} takes no table, so it cannot be exported")


def _signature(served: Any, classes: list[Any]) -> Any:
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    # Cells may be numbers or text, as in a file; the readers check them, and name the cause.
    required, optional = served.columns
    inputs: list[Any] = [
        ColSpec(AnyType(), name, required=name in required)
        for name in dict.fromkeys(required + optional)
    ]
    label = {str: "string", bool: "boolean", int: "long", float: "double"}[type(classes[0])]
    outputs = {"id": "string", "label": label} | served.timing
    outputs |= {f"p_{name}": "double" for name in classes}
    return ModelSignature(
        Schema(inputs), Schema([ColSpec(kind, name) for name, kind in outputs.items()])
    )


def _requirements() -> list[str]:
    """contime's own, at the installed versions without their local part, such as `+cpu`."""
    names = [re.split(r"[^\w.-]", line)[0] for line in requires("contime") or [] if ";" not in line]
    return [f"{name}=={version(name).partition('+')[0]}" for name in names]
