"""The same equations as a plain PyTorch loop.

With one member this is the one-model loop: the compiled engine's test oracle and benchmark
baseline. With several, stacked on a leading dimension, it is the GPU path.
Shapes below leave that dimension out.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from contime.device import resolve
from contime.early.gru import kernels
from contime.early.gru.network import BASELINE, pack, unpack
from contime.early.gru.population import Problem
from contime.early.gru.rules import (
    GRADIENT_LIMIT,
    HOPS,
    MAX_DECISIONS,
    OBSERVATIONS,
    PREFIXES,
    RANDOM_STOPS,
    TINY,
    Member,
    records,
)

Parameters = dict[str, Tensor]  # weights [inputs, outputs]; vectors [1, size]


class Batch(NamedTuple):
    rows: Tensor  # [batch, steps, 4, variables], zero where a step has no observation
    end: Tensor  # [batch] in steps
    labels: Tensor
    draws: Tensor  # [batch, decisions, 2]


def linear(x: Tensor, p: Parameters, name: str) -> Tensor:
    return x @ p[f"{name}.weight"] + p[f"{name}.bias"]


def decay(argument: Tensor) -> Tensor:
    return torch.exp(-argument.relu())


def encode(rows: Tensor, p: Parameters) -> Tensor:
    """GRU-D's state after each step: [batch, steps, hidden]."""
    h = rows.new_zeros(*rows.shape[:-3], p["dense.bias"].shape[-1])
    states = []
    for row in rows.unbind(-3):
        last, mean, elapsed, m = row.unbind(-2)
        gamma = decay(p["input_decay.weight"] * elapsed + p["input_decay.bias"])
        imputed = m * last + (1 - m) * (gamma * last + (1 - gamma) * mean)
        decayed = decay(linear(elapsed, p, "hidden_decay")) * h
        x_r, x_z, x_n = (linear(imputed, p, "values") + m @ p["masks.weight"]).chunk(3, -1)
        h_r, h_z, h_n = linear(decayed, p, "recurrent").chunk(3, -1)
        candidate = torch.tanh(x_n + torch.sigmoid(x_r + h_r) * h_n)
        updated = torch.lerp(candidate, decayed, torch.sigmoid(x_z + h_z))
        h = torch.where(m.any(-1, keepdim=True), updated, h)
        states.append(h)
    return torch.stack(states, -2)


def classify(h: Tensor, p: Parameters) -> Tensor:
    """log ŷ: [batch, classes]."""
    return linear(linear(h, p, "dense").relu(), p, "logits").log_softmax(-1)


def state_at(states: Tensor, t: Tensor) -> Tensor:
    index = (t.long() - 1).clamp(0, states.shape[-2] - 1)
    return states.take_along_dim(index[..., None, None], -2).squeeze(-2)


def cross_entropy(log_y: Tensor, labels: Tensor) -> Tensor:
    return -log_y.take_along_dim(labels[..., None], -1).squeeze(-1)


def prefix_loss(batch: Batch, p: Parameters) -> Tensor:
    """[batch] the mean cross entropy over each series' prefixes."""
    states = encode(batch.rows, p)
    steps = states.shape[-2]
    log_y = classify(states.flatten(-3, -2), p).unflatten(-2, (-1, steps))
    reached = torch.arange(steps, device=states.device) <= batch.end[..., None]
    return (cross_entropy(log_y, batch.labels[..., None]) * reached).sum(-1) / reached.sum(-1)


def _next_observation(rows: Tensor, t: Tensor) -> Tensor:
    steps = rows.shape[-3]
    step = torch.arange(1, steps + 1, device=rows.device)
    later = rows[..., 3, :].any(-1) & (step > t[..., None])
    return torch.where(later, step, steps).amin(-1).double()


def policy_loss(batch: Batch, p: Parameters, rule: int, s: Parameters) -> tuple[Tensor, Tensor]:
    """[batch] the loss and the objective. `s` holds the fields of `Member`, and ε."""
    states = encode(batch.rows, p)
    steps = states.shape[-2]
    t = torch.ones_like(batch.end)
    if rule == OBSERVATIONS:
        t = _next_observation(batch.rows, t - 1)
    halted, taken = torch.zeros_like(t, dtype=torch.bool), []
    for n in range(MAX_DECISIONS):
        deciding = ~halted & (t < steps) & (t <= batch.end)
        if not deciding.any():
            break
        h = state_at(states, t)
        with torch.no_grad():
            y = classify(h, p).exp() * s["sees_prediction"][..., None]
        state = torch.cat([h, y, (t.float() / steps * s["sees_time"])[..., None]], -1)
        logit, hop, _ = linear(state, p, "policy").double().unbind(-1)
        baseline = linear(state.detach(), p, "policy")[..., BASELINE].double()
        p_stop = (1 - s["epsilon"]) * logit.sigmoid() + s["epsilon"] * RANDOM_STOPS / steps
        stop = batch.draws[..., n, 0] < p_stop
        log_action = (torch.where(stop, p_stop, 1 - p_stop) + TINY).log()
        if rule == HOPS:
            mean, sigma = hop.relu(), s["sigma"] * steps
            sample = mean.detach() + sigma * batch.draws[..., n, 1]
            log_action = log_action - ~stop * 0.5 * ((sample - mean) / sigma) ** 2
            later = t + sample.abs()
        else:
            later = _next_observation(batch.rows, t) if rule == OBSERVATIONS else t + 1
        taken.append(torch.stack([log_action, p_stop, baseline, deciding]))
        halted = halted | (deciding & stop)
        t = torch.where(deciding & ~stop, later, t)
    log_y = classify(state_at(states, torch.where(halted, t, steps)), p)
    entropy = cross_entropy(log_y, batch.labels)
    reward = torch.where(log_y.argmax(-1) == batch.labels, 1.0, -1.0)
    if not taken:
        return entropy, entropy - reward
    log_action, p_stop, baseline, mask = torch.stack(taken, 1)
    advantage = reward - baseline
    reinforce = (mask * (advantage**2 - advantage.detach() * log_action)).sum(0)
    penalty = s["knob"] * (mask * -(p_stop + TINY).log()).sum(0)
    return entropy + reinforce + penalty, entropy - reward + penalty


class AutogradEngine:
    def __init__(
        self,
        problem: Problem,
        members: list[Member],
        weights: np.ndarray,
        batch_size: int,
        device: str = "cpu",
    ) -> None:
        self.problem, self.members, self.batch_size = problem, members, batch_size
        self.weights, self.device = weights.copy(), resolve(device)
        self.parameters = [
            {
                name: self._tensor(np.atleast_2d(value)).requires_grad_()
                for name, value in unpack(vector, problem.shape).items()
            }
            for vector in weights
        ]
        self._optimisers = [
            torch.optim.Adam(p.values(), m.learning_rate, weight_decay=m.weight_decay, fused=True)
            for p, m in zip(self.parameters, members, strict=True)
        ]
        rows, variables = problem.train, problem.shape.variables
        dense = np.zeros((len(rows.end), rows.steps, 4, variables), np.float32)
        owner = np.repeat(np.arange(len(rows.end)), np.diff(rows.offsets))
        dense[owner, rows.step - 1] = rows.features[..., :variables]
        end = rows.end * rows.steps / rows.horizon
        self._data = [self._tensor(array) for array in (dense, end, problem.train_labels)]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.device)

    def losses(
        self, active: np.ndarray, index: np.ndarray, streams: np.ndarray, epsilon: float
    ) -> tuple[Tensor, Tensor]:
        """[active, batch] loss and objective on the series `index` [active, batch]."""
        members, lead = [self.members[m] for m in active], 0 if len(active) == 1 else slice(None)
        (rule,) = {member.rule for member in members}
        draws = np.zeros((*index.shape, MAX_DECISIONS, 2))
        for keys, stream, out in zip(self.problem.train.keys[index], streams, draws, strict=True):
            kernels.draws(keys, stream, out)
        chosen = self._tensor(index[lead])
        rows, end, labels = (tensor[chosen] for tensor in self._data)
        batch, p = Batch(rows, end, labels, self._tensor(draws[lead])), self.parameters[active[0]]
        if len(active) > 1:
            p = {name: torch.stack([self.parameters[m][name] for m in active]) for name in p}
        if rule == PREFIXES:
            loss = objective = prefix_loss(batch, p)
        else:
            table = records(members, epsilon)
            names = ("knob", "sigma", "epsilon", "sees_prediction", "sees_time")
            settings = {name: self._tensor(table[name][:, None][lead].copy()) for name in names}
            loss, objective = policy_loss(batch, p, rule, settings)
        return loss.reshape(index.shape), objective.reshape(index.shape)

    def epoch(
        self, active: np.ndarray, orders: np.ndarray, streams: np.ndarray, epsilon: float
    ) -> np.ndarray:
        sums = np.zeros(len(self.members))
        for start in range(0, orders.shape[1], self.batch_size):
            index = orders[active, start : start + self.batch_size]
            loss, objective = self.losses(active, index, streams[active], epsilon)
            loss.mean(1).sum().backward()
            sums[active] += objective.detach().sum(1).cpu().numpy()
            for m in active:
                *network, weight, bias = self.parameters[m].values()  # the policy comes last
                torch.nn.utils.clip_grad_norm_(network, GRADIENT_LIMIT)
                torch.nn.utils.clip_grad_norm_([weight, bias], GRADIENT_LIMIT)
                self._optimisers[m].step()
                self._optimisers[m].zero_grad()
        for m in active:
            named = {
                name: value.detach().cpu().numpy() for name, value in self.parameters[m].items()
            }
            self.weights[m] = pack(named, self.problem.shape)
        return sums
