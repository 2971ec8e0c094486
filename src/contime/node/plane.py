"""A note's path through the field, laid on a plane and scaled to a drawing."""

from dataclasses import dataclass

import numpy as np

from contime.node.model import Model
from contime.node.trajectories import flow_network, velocity

WIDTH, HEIGHT, CELL = 300, 180, 30


@dataclass(frozen=True)
class Drawing:
    """SVG coordinates. The note's class wins to the right of `boundary`, its rival to the left."""

    path: np.ndarray  # [times, 2]
    tails: np.ndarray  # [arrows, 2]
    tips: np.ndarray  # [arrows, 2]
    boundary: float


def plane_axes(normal: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """[d, 2], orthonormal: across the class boundary, then the rest of the note's movement."""
    axes = np.zeros((len(normal), 2))
    found = np.linalg.qr(np.column_stack([normal, moved]))[0]
    axes[:, : found.shape[1]] = found
    return axes * np.where([axes[:, 0] @ normal < 0, axes[:, 1] @ moved < 0], -1, 1)


def draw(model: Model, states: np.ndarray, winner: int, rival: int) -> Drawing:
    """The plane holds both ends of the path `states` [times, d], and the field is cut along it."""
    head = flow_network(model).head
    weight, bias = head.weight.detach().cpu().numpy(), head.bias.detach().cpu().numpy()
    normal = weight[winner] - weight[rival]
    axes = plane_axes(normal, states[-1] - states[0])
    path = (states - states[0]) @ axes
    lead = states[0] @ normal + bias[winner] - bias[rival]
    boundary = -lead / max(float(np.linalg.norm(normal)), 1e-9)

    shown = np.vstack([path, [boundary, 0]])
    size, centre = np.array([WIDTH, HEIGHT]), (shown.min(0) + shown.max(0)) / 2
    zoom = 0.7 * np.min(size / np.maximum(np.ptp(shown, axis=0), 1e-6)) * np.array([1, -1])
    tails = np.mgrid[CELL / 2 : WIDTH : CELL, CELL / 2 : HEIGHT : CELL].reshape(2, -1).T
    grid = states[0] + ((tails - size / 2) / zoom + centre) @ axes.T
    arrows = velocity(model, grid) @ axes * np.sign(zoom)
    arrows *= 0.7 * CELL / max(np.linalg.norm(arrows, axis=1).max(), 1e-9)
    placed = (shown - centre) * zoom + size / 2
    return Drawing(placed[:-1], tails - arrows / 2, tails + arrows / 2, float(placed[-1, 0]))


def arrow_strokes(drawing: Drawing) -> str:
    """All arrows as the data of one SVG path."""
    strokes = []
    for tail, tip in zip(drawing.tails, drawing.tips, strict=True):
        back = (tail - tip) * 0.3
        side = back[::-1] * [0.5, -0.5]
        corners = [points([tail, tip]), points([tip + back + side, tip, tip + back - side])]
        strokes.append("M{}M{}".format(*corners))
    return "".join(strokes)


def points(places: np.ndarray | list[np.ndarray]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
