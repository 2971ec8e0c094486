"""Training by `equations.py`, as a plain PyTorch loop.

With one member this is the one-model loop: the compiled engine's test oracle and benchmark
baseline. With several, stacked on a leading dimension, it is the GPU path.
Shapes below leave that dimension out.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from contime.device import resolve
from contime.early.policy import compiled, equations
from contime.early.policy.compiled import Binned
from contime.early.policy.equations import Parameters
from contime.early.policy.network import Weights, Widths, is_policy
from contime.early.policy.rules import (
    GRADIENT_LIMIT,
    MAX_DECISIONS,
    RANDOM_STOPS,
    TINY,
    Member,
    Rule,
)


class Batch(NamedTuple):
    rows: Tensor  # [batch, steps, 4, variables]: see `histories`
    end: Tensor  # [batch] in steps
    labels: Tensor
    draws: Tensor  # [batch, decisions, 2]: uniform for the stop, standard normal for the hop


class Knobs(NamedTuple):
    """The fields of `Member` that the policy reads, each [1], and its ε."""

    knob: Tensor
    sigma: Tensor
    sees_prediction: Tensor
    sees_time: Tensor
    mean_penalty: Tensor
    detached: Tensor
    epsilon: Tensor


class Action(NamedTuple):
    """One decision, each [batch]; or all of an episode's, each [decisions, batch]."""

    stop: Tensor
    p_stop: Tensor
    log_pi: Tensor
    hop: Tensor
    baseline: Tensor


def histories(rows: Binned, variables: int) -> Tensor:
    """[series, steps, 4, variables] latest value, mean so far, time since last seen, and mask."""
    dense = np.full((len(rows.end), rows.steps, variables), np.nan, np.float32)
    dense[rows.owner, rows.step - 1] = rows.features[:, :variables]
    x, m = torch.from_numpy(np.nan_to_num(dense)), torch.from_numpy(~np.isnan(dense))
    step = torch.arange(1, rows.steps + 1)[:, None]
    seen = (step * m).cummax(1).values  # the step of the latest value, or 0
    before = torch.cat([torch.zeros_like(seen[:, :1]), seen[:, :-1]], 1)
    latest, mean = x.gather(1, (seen - 1).clamp(min=0)), x.cumsum(1) / m.cumsum(1).clamp(min=1)
    return torch.stack([latest, mean, (step - before) / rows.steps, m], 2)


def encode(rows: Tensor, p: Parameters) -> Tensor:
    """[batch, steps, hidden] the embedding after each step. Only an observation updates it."""
    h = rows.new_zeros(*rows.shape[:-3], p["dense.bias"].shape[-1])
    embeddings = []
    for row in rows.unbind(-3):
        latest, mean, s, m = row.unbind(-2)  # `latest` is x where m is 1, and x_prev elsewhere
        x_hat = equations.imputation(latest, m, latest, mean, equations.input_decay(s, p))
        updated = equations.prefix_embedding(x_hat, m, h, equations.hidden_decay(s, p), p)
        h = torch.where(m.any(-1, keepdim=True), updated, h)
        embeddings.append(h)
    return torch.stack(embeddings, -2)


def prefix_loss(batch: Batch, p: Parameters) -> Tensor:
    """[batch] the mean cross entropy over each series' prefixes."""
    embeddings = encode(batch.rows, p)
    steps = embeddings.shape[-2]
    log_y = equations.prefix_classifier(embeddings.flatten(-3, -2), p).unflatten(-2, (-1, steps))
    reached = torch.arange(steps, device=embeddings.device) <= batch.end[..., None]
    entropy = equations.cross_entropy(log_y, batch.labels[..., None])
    return (entropy * reached).sum(-1) / reached.sum(-1)


def _at(embeddings: Tensor, t: Tensor) -> Tensor:
    index = (t.long() - 1).clamp(0, embeddings.shape[-2] - 1)
    return embeddings.take_along_dim(index[..., None, None], -2).squeeze(-2)


def _next_observation(rows: Tensor, t: Tensor) -> Tensor:
    steps = rows.shape[-3]
    step = torch.arange(1, steps + 1, device=rows.device)
    later = rows[..., 3, :].any(-1) & (step > t[..., None])
    return torch.where(later, step, steps).amin(-1).double()


def act(
    embeddings: Tensor, t: Tensor, draws: Tensor, p: Parameters, rule: Rule, k: Knobs
) -> Action:
    """Sample Stop or Wait at time t, and how many steps to wait."""
    h, steps = _at(embeddings, t), embeddings.shape[-2]
    with torch.no_grad():
        y_hat = equations.prefix_classifier(h, p).exp() * k.sees_prediction[..., None]
    h = torch.where(k.detached[..., None], h.detach(), h)
    state = equations.state(h, y_hat, t.float() / steps * k.sees_time)
    p_stop = equations.stopping_policy(state, p)
    p_stop = equations.epsilon_greedy(p_stop, k.epsilon, RANDOM_STOPS / steps)
    stop, hop = draws[..., 0] < p_stop, torch.ones_like(t)
    log_pi = (torch.where(stop, p_stop, 1 - p_stop) + TINY).log()
    if rule is Rule.HOPS:
        mu = equations.hopping_policy(state, p)
        hop, log_pi_hop = equations.hop_size(mu, k.sigma * steps, draws[..., 1])
        log_pi = log_pi + ~stop * log_pi_hop
    return Action(stop, p_stop, log_pi, hop, equations.baseline(state, p))


def episode(
    embeddings: Tensor, batch: Batch, p: Parameters, rule: Rule, k: Knobs
) -> tuple[Tensor, Action, Tensor]:
    """The halting time τ [batch], the actions, and which of them were taken [decisions, batch]."""
    steps, t = embeddings.shape[-2], torch.ones_like(batch.end)
    halted, taken = torch.zeros_like(t, dtype=torch.bool), []
    actions: list[Action] = []
    for draws in batch.draws.unbind(-2):
        if rule is Rule.OBSERVATIONS:
            t = _next_observation(batch.rows, t - 1)
        deciding = ~halted & (t < steps) & (t <= batch.end)
        if actions and not deciding.any():
            break
        action = act(embeddings, t, draws, p, rule, k)
        halted = halted | (deciding & action.stop)
        t = torch.where(deciding & ~action.stop, t + action.hop, t)
        actions.append(action)
        taken.append(deciding)
    stacked = Action(*map(torch.stack, zip(*actions, strict=True)))
    return torch.where(halted, t, steps), stacked, torch.stack(taken)


def policy_loss(batch: Batch, p: Parameters, rule: Rule, k: Knobs) -> tuple[Tensor, Tensor]:
    """[batch] the loss, and the objective that it stands for, in which REINFORCE is −r."""
    embeddings = encode(batch.rows, p)
    tau, actions, taken = episode(embeddings, batch, p, rule, k)
    log_y = equations.prefix_classifier(_at(embeddings, tau), p)
    entropy, r = equations.cross_entropy(log_y, batch.labels), equations.reward(log_y, batch.labels)
    policy = equations.reinforce(actions.log_pi, r, actions.baseline, taken)
    waiting = equations.wait_penalty(actions.p_stop, taken)
    waiting = torch.where(k.mean_penalty, waiting / taken.sum(0).clamp(min=1), waiting)
    return (
        equations.loss(entropy, policy, waiting, k.knob),
        equations.loss(entropy, -r, waiting, k.knob),
    )


class AutogradEngine:
    def __init__(
        self,
        rows: Binned,
        labels: np.ndarray,
        members: list[Member],
        weights: list[Weights],
        batch_size: int,
        device: str = "cpu",
    ) -> None:
        self.members, self.batch_size, self.device = members, batch_size, resolve(device)
        self.shape, self._keys = Widths.of(weights[0]), rows.keys
        self.parameters = [
            {
                name: self._tensor(np.atleast_2d(value)).requires_grad_(
                    is_policy(name) or not member.frozen
                )
                for name, value in named.items()
            }
            for member, named in zip(members, weights, strict=True)
        ]
        self._optimisers = [
            torch.optim.Adam(p.values(), m.learning_rate, weight_decay=m.weight_decay, fused=True)
            for p, m in zip(self.parameters, members, strict=True)
        ]
        inputs = histories(rows, self.shape.variables).to(self.device)
        self._data = (
            inputs,
            self._tensor(rows.end * rows.steps / rows.horizon),
            self._tensor(labels),
        )

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.array(array, order="C")).to(self.device)

    def weights(self, member: int) -> Weights:
        return {
            name: self.parameters[member][name].detach().cpu().numpy().reshape(size).copy()
            for name, size in self.shape.sizes().items()
        }

    def losses(
        self, active: np.ndarray, index: np.ndarray, streams: np.ndarray, epsilon: float
    ) -> tuple[Tensor, Tensor]:
        """[active, batch] loss and objective on the series `index` [active, batch]."""
        members, lead = [self.members[m] for m in active], 0 if len(active) == 1 else slice(None)
        (rule,) = {member.rule for member in members}
        keyed = zip(self._keys[index], streams, strict=True)
        draws = np.stack([compiled.draws(keys, stream, MAX_DECISIONS) for keys, stream in keyed])
        chosen = self._tensor(index[lead])
        rows, end, labels = (tensor[chosen] for tensor in self._data)
        batch, p = Batch(rows, end, labels, self._tensor(draws[lead])), self.parameters[active[0]]
        if len(active) > 1:
            p = {name: torch.stack([self.parameters[m][name] for m in active]) for name in p}
        if rule.learns_policy:
            table = [vars(m) | {"epsilon": epsilon * m.explores} for m in members]
            columns = (np.array([[row[name]] for row in table]) for name in Knobs._fields)
            knobs = Knobs(*(self._tensor(column[lead]) for column in columns))
            loss, objective = policy_loss(batch, p, rule, knobs)
        else:
            loss = objective = prefix_loss(batch, p)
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
                for policy in (False, True):
                    part = [
                        v for name, v in self.parameters[m].items() if is_policy(name) == policy
                    ]
                    torch.nn.utils.clip_grad_norm_(part, GRADIENT_LIMIT)
                self._optimisers[m].step()
                self._optimisers[m].zero_grad()
        return sums
