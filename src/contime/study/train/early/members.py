"""Train, store and describe the networks of a population, which are called its members."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from contime.atomic import write_text
from contime.data.series import SeriesSet
from contime.early.contract import Task
from contime.early.policy import model
from contime.early.policy.compiled.rows import Binned
from contime.early.policy.population import GriddedTask, TrainedMember, Training, best_of, train
from contime.early.policy.rules import Member, Rule
from contime.errors import InputError
from contime.hashing import digest
from contime.models import model_file
from contime.study.train.context import Context, Run
from contime.study.train.early.split import SeriesSplit

BEST = "best.safetensors"  # of a tuning job; empty if all its models diverged


def save(path: Path, trained: TrainedMember) -> None:
    """Write a network with its learning curves."""
    arrays, settings = trained.model.export()
    outcome = {name: value for name, value in vars(trained).items() if name != "model"}
    model_file.save(path, "member", arrays, {"model": settings, "outcome": outcome})


def load(path: Path) -> TrainedMember:
    """Read what `save` wrote."""
    arrays, settings = model_file.load(path, "member")
    return TrainedMember(model.load(arrays, settings["model"]), **settings["outcome"])


def needed(context: Context, role: str) -> list[Path]:
    """List the folders of the jobs that this one reads as its `classifier`, `policy` or `sweep`."""
    needs = zip(context.needs, context.params["needs"], strict=True)
    return [folder for folder, job in needs if job["role"] == role]


def tuned(context: Context, role: str) -> TrainedMember:
    """Load the best `classifier` or `policy` of the tuning jobs that this one reads."""
    paths = [folder / BEST for folder in needed(context, role)]
    price = next(job["delay_price"] for job in context.params["needs"] if job["role"] == role)
    return best_of([load(path) for path in paths if path.stat().st_size], price)


def record(data: SeriesSplit, trained: TrainedMember, replicate: int = 0, **fields: Any) -> Run:
    """Describe a trained member by its settings and its learning curves."""
    member = trained.model.member
    names = ["knob"] * member.rule.learns_policy + ["learning_rate", "weight_decay"]
    names += ["sigma", "first_hop"] * (member.rule is Rule.HOPS)
    metrics = {"validation_loss": trained.objective, "best_epoch": trained.best_epoch + 1.0}
    return data.run(
        {name: getattr(member, name) for name in names} | data.params["training"],
        replicate,
        metrics={} if trained.failure else metrics,
        curves=trained.curves,
        failure=trained.failure,
        **fields,
    )


class MemberTrainer:
    """Trains one job's members, except those that an earlier job left in the cache.

    With `frozen`, they learn on the encoder of the classifier that the job reads, if it reads one.
    """

    def __init__(self, context: Context, task: Task, frozen: bool = True) -> None:
        self._context, self._device, self._pretrained = context, task.device, None
        self._training = Training(**context.params["training"])
        self.problem = GriddedTask.of(task, self._training)
        key = [context.params[name] for name in ("dataset", "split", "seed", "encoder", "training")]
        if frozen and needed(context, "classifier"):
            self._pretrained = tuned(context, "classifier").model
            self.problem = self.problem.embedded(self._pretrained)
            key.append(model_file.checksum(*self._pretrained.export()))
        self._shared = digest([context.fingerprint, key])
        # Snakemake repeats a job's last request only if it was forced or lost its outputs.
        self._last = context.cache / f"{digest(str(context.out))[:24]}.txt"
        self._request = digest([self._shared, context.params, context.beside])
        self._forced = self._last.exists() and self._last.read_text("utf-8") == self._request

    def rows(self, series: SeriesSet) -> Binned:
        """Prepare further series as those of `problem` are, once for all members."""
        rows = self.problem.grid.rows(series)
        return self._pretrained.embed(rows) if self._pretrained else rows

    def train(self, members: list[Member]) -> list[TrainedMember]:
        """Return the members trained. Those that are not cached train as one population."""
        keys = {member: digest([self._shared, asdict(member)])[:24] for member in members}
        paths = {member: self._context.cache / f"{key}.safetensors" for member, key in keys.items()}
        found = {}
        for member, path in () if self._forced else paths.items():
            with suppress(InputError):  # absent or damaged
                found[member] = load(path)
        new = [member for member in paths if member not in found]
        print(f"training {len(new)} of {len(members)} members: knobs {[m.knob for m in new]}")
        if new:
            start = self._pretrained
            results = train(self.problem, new, self._training, self._device, pretrained=start)
            for member, trained in zip(new, results, strict=True):
                save(paths[member], trained)
                found[member] = trained
        write_text(self._last, self._request)
        return [found[member] for member in members]
