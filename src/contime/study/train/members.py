"""Trained members on disk, so that a new grid point trains alone."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from contime.atomic import write_text
from contime.codehash import digest
from contime.early.contract import Task
from contime.early.policy import model
from contime.early.policy.model import GruModel
from contime.early.policy.population import GriddedTask, TrainedMember, Training, train
from contime.early.policy.rules import Member
from contime.errors import InputError
from contime.models import model_file
from contime.study.train.context import Context


def save(path: Path, trained: TrainedMember) -> None:
    arrays, settings = trained.model.export()
    outcome = {name: value for name, value in vars(trained).items() if name != "model"}
    model_file.save(path, "member", arrays, {"model": settings, "outcome": outcome})


def load(path: Path) -> TrainedMember:
    arrays, settings = model_file.load(path, "member")
    return TrainedMember(model.load(arrays, settings["model"]), **settings["outcome"])


class MemberTrainer:
    """Trains one job's members, but for those that it finds in the cache."""

    def __init__(self, context: Context, task: Task, pretrained: GruModel | None = None) -> None:
        self._context, self._pretrained = context, pretrained
        self._training = Training(**context.params["training"])
        self.problem = GriddedTask.of(task, self._training)
        split = [context.params[name] for name in ("dataset", "split", "seed")]
        start = [value.tolist() for value in pretrained.weights.values()] if pretrained else None
        cuda = context.device == "cuda"
        self._shared = digest([context.fingerprint, cuda, split, asdict(self._training), start])
        # Snakemake repeats a job's last request only if it was forced or lost its outputs.
        self._last = context.cache / f"{digest(str(context.out))[:24]}.txt"
        self._request = digest([self._shared, context.params, context.beside])
        self._forced = self._last.exists() and self._last.read_text("utf-8") == self._request

    def train(self, members: list[Member]) -> list[TrainedMember]:
        """The new ones train as one population."""
        keys = {member: digest([self._shared, asdict(member)])[:24] for member in members}
        paths = {member: self._context.cache / f"{key}.safetensors" for member, key in keys.items()}
        found = {}
        for member, path in () if self._forced else paths.items():
            with suppress(InputError):  # absent or damaged
                found[member] = load(path)
        new = [member for member in paths if member not in found]
        print(f"training {len(new)} of {len(members)} members: knobs {[m.knob for m in new]}")
        if new:
            device, start = self._context.device, self._pretrained
            results = train(self.problem, new, self._training, device, pretrained=start)
            for member, trained in zip(new, results, strict=True):
                save(paths[member], trained)
                found[member] = trained
        write_text(self._last, self._request)
        return [found[member] for member in members]
