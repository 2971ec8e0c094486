"""Trained members on disk, so that a new grid point trains alone and a rerun repeats nothing."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from contime import modelfile
from contime.early.gru import model
from contime.early.gru.population import Problem, Trained, Training, train
from contime.early.gru.rules import Member
from contime.errors import InputError
from contime.study.context import Context


def save(path: Path, trained: Trained) -> None:
    arrays, settings = trained.model.export()
    outcome = {name: value for name, value in vars(trained).items() if name != "model"}
    modelfile.save(path, "member", arrays, {"model": settings, "outcome": outcome})


def load(path: Path) -> Trained:
    arrays, settings = modelfile.load(path, "member")
    return Trained(model.load(arrays, settings["model"]), **settings["outcome"])


def train_new(
    context: Context, problem: Problem, members: list[Member], training: Training
) -> list[Trained]:
    """Every member trained, the ones not yet in the cache as one population."""
    split = [context.params[name] for name in ("dataset", "split", "seed")]
    shared = [context.fingerprint, context.device == "cuda", split, asdict(training)]
    paths, found = {}, {}
    for member in members:
        key = hashlib.sha256(json.dumps([shared, asdict(member)]).encode()).hexdigest()
        # Beside the job's own cache: regrouping moves a member to another job of this folder.
        paths[member] = context.cache.parent / f"{key[:24]}.safetensors"
        with suppress(InputError):  # absent or damaged
            found[member] = load(paths[member])
    new = [member for member in paths if member not in found]
    print(f"training {len(new)} of {len(members)} members: knobs {[m.knob for m in new]}")
    if new:
        for member, trained in zip(new, train(problem, new, training, context.device), strict=True):
            save(paths[member], trained)
            found[member] = trained
    return [found[member] for member in members]
