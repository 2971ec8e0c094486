"""Build trade-off curves of a score against halting time, and compare them by area."""

from dataclasses import dataclass, replace

import numpy as np

from contime.evaluation.bootstrap import LEVEL, TOLERANCE, Bootstrap, Estimate
from contime.evaluation.scores import defined_mean
from contime.study.analysis.results import Key, Results

NARROWEST = 0.05  # of the timeline; curves that share less are two points, not two curves
FEWEST_TO_CHOOSE = 100  # training series; fewer leave too few validation series to choose on
DRAWN_TIMES = 31  # at most, along a mean curve
Line = tuple[np.ndarray, np.ndarray]  # halting times and scores, each [points, draws]


def axis(results: Results, dataset: str) -> str:
    """Name the metric that a data set's curves show, as its literature does."""
    balanced = results.info(dataset).source.startswith(("synthetic", "ucr"))
    return "accuracy" if balanced else "auroc"


def can_choose(results: Results, dataset: str) -> bool:
    """Say whether a data set has enough training series to choose operating points on."""
    tested = results.units(dataset).query("not fresh").groupby("split").size().mean()
    return len(results.dataset(dataset)) - tested >= FEWEST_TO_CHOOSE


def upper_hull(halt: np.ndarray, score: np.ndarray) -> np.ndarray:
    """[points] True for each point that no lottery between two points beats at its time."""
    before, after = halt[:, None, None], halt[None, :, None]
    width = after - before
    share = np.divide(halt - before, width, out=np.zeros((len(halt),) * 3), where=width > 0)
    chord = score[:, None, None] * (1 - share) + score[None, :, None] * share
    between = (before <= halt) & (halt <= after)
    return ~(between & (chord > score + TOLERANCE)).any(axis=(0, 1))


@dataclass(frozen=True, eq=False)
class Curves:
    """One method's operating points: a curve for each split and seed, and a point for each knob."""

    knobs: np.ndarray  # [points], rising
    halt: np.ndarray  # [splits, seeds, points, 1 + resamples]; NaN where a model is absent
    score: np.ndarray  # the same shape
    bootstrap: Bootstrap

    @classmethod
    def of(cls, results: Results, key: Key, metric: str) -> "Curves":
        """Take every point, including those that only some splits have."""
        points = results.points(key)

        def at_knob(name: str, knob: float) -> np.ndarray:
            draws = {at: results.model_draws(key, name, knob, at) for at in points[knob]}
            return results.stacked(key, draws)

        halt, score = (
            np.stack([at_knob(name, knob) for knob in points], axis=2)
            for name in ("halt_time", metric)
        )
        return cls(np.array(list(points)), halt, score, results.bootstrap(key.dataset))

    @classmethod
    def compared(cls, results: Results, key: Key) -> "Curves":
        """Take the points under which areas are measured, and which the figures draw.

        A lottery between two models reaches any accuracy on the chord between them. So a curve of
        accuracy keeps the models on its upper concave hull, which is found on validation data.
        """
        metric = axis(results, key.dataset)
        curves = cls.of(results, key, metric)
        if metric != "accuracy" or not can_choose(results, key.dataset):
            return curves
        kept = np.zeros(curves.halt.shape[:3], bool)
        for (split, seed), rows in results.validation[key].groupby(["split", "seed"]):
            hull = upper_hull(rows["halt_time"].to_numpy().round(6), rows["accuracy"].to_numpy())
            knobs = rows.index.get_level_values("knob")[hull]
            kept[curves.bootstrap.splits.index(split), seed] = np.isin(curves.knobs, knobs)
        return replace(curves, halt=np.where(kept[..., None], curves.halt, np.nan))

    @classmethod
    def common(cls, results: Results, key: Key, metric: str = "halt_time") -> "Curves":
        """Take the knobs that most splits and seeds were trained with, whose means are of use."""
        curves = cls.of(results, key, metric)
        models = np.isfinite(curves.halt[..., 0]).sum(axis=(0, 1))
        kept = models > models.max() / 2
        halt, score = curves.halt[:, :, kept], curves.score[:, :, kept]
        return cls(curves.knobs[kept], halt, score, curves.bootstrap)

    @property
    def present(self) -> np.ndarray:
        """[splits, seeds, points]"""
        return np.isfinite(self.halt[..., 0] + self.score[..., 0])

    def line(self, split: int, seed: int) -> Line:
        """One curve. Seeds repeat, so that a method with one is paired with each of another's."""
        seed %= self.halt.shape[1]
        return _ordered(self.halt[split, seed], self.score[split, seed])

    def mean(self, draws: np.ndarray, out_of: int | None = None) -> Estimate:
        """Average draws [splits, seeds, 1 + resamples]; NaN unless most of the curves have any."""
        enough = np.isfinite(draws[..., 0]).sum() > (out_of or self.present.any(axis=2).sum()) / 2
        by_split = self.bootstrap.over_seeds(draws if enough else draws * np.nan)
        return self.bootstrap.estimate(by_split)

    def _sampled(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give times that most curves cover, and each curve's heights and cover at those times.

        The heights are [splits, seeds, times, 1 + resamples], and the cover lacks the last axis.
        """
        shape, times = self.halt.shape[:2], self.halt[..., 0][self.present].round(6)
        if len(times):
            times = np.unique(np.quantile(times, np.linspace(0, 1, DRAWN_TIMES), method="nearest"))
        lines = [self.line(*at) for at in np.ndindex(shape)]
        heights = np.array([_heights(x, y, times) for x, y in lines])
        covered = np.array([(x[0, 0] <= times) & (times <= x[-1, 0]) for x, _ in lines])
        most = covered.sum(axis=0) > self.present.any(axis=2).sum() / 2
        heights, covered = (v.reshape(*shape, *v.shape[1:])[:, :, most] for v in (heights, covered))
        return times[most], heights, covered

    def mean_heights(self) -> dict[float, Estimate]:
        """Average the curves' heights, which is what areas compare, at times that most cover."""
        times, heights, covered = self._sampled()
        heights = np.where(covered[..., None], heights, np.nan)
        return {time: self.mean(heights[:, :, n]) for n, time in enumerate(times)}

    def by_split(self) -> tuple[np.ndarray, np.ndarray]:
        """Average the halting times and the scores over seeds: [splits, points, 1 + resamples]."""
        return self.bootstrap.over_seeds(self.halt), self.bootstrap.over_seeds(self.score)

    @property
    def latest(self) -> float:
        """The knob that halts latest. No label is consulted."""
        return float(self.knobs[defined_mean(self.by_split()[0][..., 0]).argmax()])

    def saturation(self, margin: float) -> Estimate:
        """Find the time at which the curves' mean height first comes within `margin` of its top.

        Every curve counts at every time, or the mean would jump wherever a poor one ends.
        """
        times, heights, _ = self._sampled()

        def first(y: np.ndarray) -> float:
            if not len(times) or times[-1] - times[0] < NARROWEST or np.isnan(y).any():
                return np.nan
            level = y.max() - margin
            near = int((y >= level).argmax())
            pair = slice(max(near - 1, 0), near + 1)
            return float(np.interp(level, y[pair], times[pair]))

        by_split = self.bootstrap.over_seeds(heights)
        means = self.bootstrap.average(by_split).T, by_split[..., 0]
        draws, splits = (np.array(list(map(first, each))) for each in means)
        return Estimate(draws, splits, self.bootstrap.units, (0, 1))


def _ordered(halt: np.ndarray, score: np.ndarray) -> Line:
    """[points, draws] with each column in order of halting time.

    Points that halt together count by their mean, and an absent point repeats the latest one.
    """
    if (present := np.isfinite(halt).any(axis=1)).any():
        halt, score = halt[present], score[present]
    known = np.isfinite(halt + score)
    x = np.where(known, halt.round(6), np.nan)
    together = x[:, None] == x
    with np.errstate(invalid="ignore"):
        y = np.einsum("ijk,jk->ik", together, np.nan_to_num(score)) / together.sum(axis=1)
    rank = np.minimum(np.arange(len(x))[:, None], known.sum(axis=0) - 1)
    order = np.take_along_axis(x.argsort(axis=0), rank, axis=0)
    return np.take_along_axis(x, order, axis=0), np.take_along_axis(y, order, axis=0)


def _heights(x: np.ndarray, y: np.ndarray, times: np.ndarray) -> np.ndarray:
    """[times, draws] each line's height. Beyond its ends a line is level."""
    left = (x <= times[:, None, None]).sum(axis=1).clip(1) - 1
    right = np.minimum(left + 1, len(x) - 1)
    (x0, y0), (x1, y1) = (
        [np.take_along_axis(v, at, axis=0) for v in (x, y)] for at in (left, right)
    )
    share = np.divide(times[:, None] - x0, x1 - x0, out=np.zeros_like(x0), where=x1 > x0)
    return y0 + (y1 - y0) * share.clip(0)


def _area(x: np.ndarray, y: np.ndarray, start: float, stop: float) -> np.ndarray:
    """[draws] each line's mean height from `start` to `stop`. Beyond its ends a line is level."""
    usable = (x[-1] > x[0]) & (stop - start >= NARROWEST)
    x, y = np.concatenate([x[:1] - 1, x, x[-1:] + 1]), np.concatenate([y[:1], y, y[-1:]])
    left, right = np.clip(x[:-1], start, stop), np.clip(x[1:], start, stop)
    with np.errstate(invalid="ignore", divide="ignore"):  # a segment of no width adds nothing
        height = y[:-1] + np.diff(y, axis=0) / np.diff(x, axis=0) * ((left + right) / 2 - x[:-1])
        area = np.nansum(height * (right - left), axis=0) / (stop - start)
    return np.where(usable, area, np.nan)


@dataclass(frozen=True)
class Gap:
    """One method's area, and its lead over another's, over the halting times that both cover."""

    area: Estimate
    difference: Estimate  # NaN if most pairs of curves share too little
    start: float
    stop: float
    left_out: int  # pairs of curves that share too little

    def columns(self, level: float = LEVEL) -> dict[str, float]:
        return replace(self.difference, level=level).columns() | {
            "start": self.start,
            "stop": self.stop,
        }


def gap(first: Curves, second: Curves) -> Gap:
    """Compare areas for each split and seed, on that pair's own shared range, and average."""
    shape = len(first.halt), max(first.halt.shape[1], second.halt.shape[1])
    areas, ranges = np.empty((2, *shape, first.halt.shape[-1])), np.empty((*shape, 2))
    for split, seed in np.ndindex(shape):
        a, b = first.line(split, seed), second.line(split, seed)
        # Every resample is held to the range of the first draw, which is the observed one.
        shared = np.maximum(a[0][0, 0], b[0][0, 0]), np.minimum(a[0][-1, 0], b[0][-1, 0])
        areas[:, split, seed] = _area(*a, *shared), _area(*b, *shared)
        ranges[split, seed] = shared
    usable = np.isfinite(areas[..., 0]).all(axis=0)
    areas[:, ~usable] = np.nan
    pairs = int(np.isfinite(ranges[..., 0]).sum())
    area = replace(first.mean(areas[0], pairs), limits=(0, 1))
    difference = replace(first.mean(areas[0] - areas[1], pairs), limits=(-1, 1))
    start, stop = defined_mean(ranges[usable & np.isfinite(area.value)])
    return Gap(area, difference, start, stop, pairs - int(usable.sum()))


def lead(results: Results, a: Key, b: Key) -> Gap:
    """Measure a's lead in area over b."""
    return results.once(
        (*a, "lead", b), lambda: gap(Curves.compared(results, a), Curves.compared(results, b))
    )
