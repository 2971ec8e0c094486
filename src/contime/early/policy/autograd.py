"""Train networks in PyTorch, by the equations of `equations.py` and any encoder.

For GRU-D this is the reference to which the compiled engine is held.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from contime.device import resolve
from contime.early.policy import embedding, equations, rules
from contime.early.policy.compiled.noise import hop_draw, mix, stop_draw
from contime.early.policy.compiled.rows import Binned
from contime.early.policy.equations import Parameters
from contime.early.policy.model import Network
from contime.early.policy.network import Weights, is_encoder, is_policy
from contime.early.policy.rules import MAX_DECISIONS, Member, Rule


class Batch(NamedTuple):
    """Embedded series, with time counted in steps."""

    embeddings: Tensor  # [batch, steps, hidden]
    observed: Tensor  # [batch, steps] whether the step holds an observation
    end: Tensor  # [batch]
    labels: Tensor


class Action(NamedTuple):
    """One decision, each [batch]; or all of an episode's, each [decisions, batch]."""

    stop: Tensor
    p_stop: Tensor
    log_pi: Tensor
    hop: Tensor
    baseline: Tensor


def held(embeddings: Tensor, observed: Tensor) -> Tensor:
    """Let each observed step's embedding stand until the next. Before the first it is zero."""
    step = torch.arange(observed.shape[1], device=observed.device)
    latest = (step * observed).cummax(1).values[..., None].expand_as(embeddings)
    return torch.where(observed.cummax(1).values[..., None], embeddings.gather(1, latest), 0.0)


def prefix_loss(batch: Batch, p: Parameters) -> Tensor:
    """Average the cross entropy over each series' prefixes: [batch]."""
    log_y = equations.prefix_classifier(batch.embeddings, p)
    reached = torch.arange(log_y.shape[1], device=log_y.device) <= batch.end[:, None]
    entropy = equations.cross_entropy(log_y, batch.labels[:, None])
    return (entropy * reached).sum(1) / reached.sum(1)


def _at(embeddings: Tensor, t: Tensor) -> Tensor:
    """Pick each series' embedding at its time t: [batch, hidden]."""
    index = (t.long() - 1).clamp(0, embeddings.shape[1] - 1)
    return embeddings.take_along_dim(index[:, None, None], 1).squeeze(1)


def _next_observation(observed: Tensor, t: Tensor) -> Tensor:
    """Find each series' first observed step after t, or else the last step."""
    steps = observed.shape[1]
    step = torch.arange(1, steps + 1, device=observed.device)
    return torch.where(observed & (step > t[:, None]), step, steps).amin(1).double()


def act(
    embeddings: Tensor, t: Tensor, draws: Tensor, p: Parameters, member: Member, epsilon: float
) -> Action:
    """Sample Stop or Wait at time t, and how many steps to wait."""
    h, steps = _at(embeddings, t), embeddings.shape[1]
    with torch.no_grad():
        y_hat = equations.prefix_classifier(h, p).exp() * member.sees_prediction
    h = h.detach() if member.detached else h
    state = equations.state(h, y_hat, t.float() / steps * member.sees_time)
    p_stop = equations.stopping_policy(state, p)
    p_stop = equations.epsilon_greedy(p_stop, epsilon * member.explores, rules.RANDOM_STOPS / steps)
    stop, hop = draws[:, 0] < p_stop, torch.ones_like(t)
    log_pi = (torch.where(stop, p_stop, 1 - p_stop) + rules.TINY).log()
    if member.rule is Rule.HOPS:
        mu = equations.hopping_policy(state, p)
        hop, log_pi_hop = equations.hop_size(mu, member.sigma * steps, draws[:, 1])
        log_pi = log_pi + ~stop * log_pi_hop
    return Action(stop, p_stop, log_pi, hop, equations.baseline(state, p))


def episode(
    batch: Batch, draws: Tensor, p: Parameters, member: Member, epsilon: float
) -> tuple[Tensor, Action, Tensor]:
    """Give the halting time τ [batch], the actions, and which were taken [decisions, batch].

    `draws` [batch, decisions, 2] are uniform for the stop, and standard normal for the hop.
    """
    steps, t = batch.observed.shape[1], torch.ones_like(batch.end)
    halted, taken = torch.zeros_like(t, dtype=torch.bool), []
    actions: list[Action] = []
    for draw in draws.unbind(1):
        if member.rule is Rule.OBSERVATIONS:
            t = _next_observation(batch.observed, t - 1)
        deciding = ~halted & (t < steps) & (t <= batch.end)
        if actions and not deciding.any():
            break
        action = act(batch.embeddings, t, draw, p, member, epsilon)
        halted = halted | (deciding & action.stop)
        t = torch.where(deciding & ~action.stop, t + action.hop, t)
        actions.append(action)
        taken.append(deciding)
    stacked = Action(*map(torch.stack, zip(*actions, strict=True)))
    return torch.where(halted, t, steps), stacked, torch.stack(taken)


def policy_loss(
    batch: Batch, draws: Tensor, p: Parameters, member: Member, epsilon: float
) -> tuple[Tensor, Tensor]:
    """Give the loss, and the objective that it stands for, in which REINFORCE is −r: [batch]."""
    tau, actions, taken = episode(batch, draws, p, member, epsilon)
    log_y = equations.prefix_classifier(_at(batch.embeddings, tau), p)
    entropy, price = equations.cross_entropy(log_y, batch.labels), member.time_price * member.knob
    r = equations.reward(log_y, batch.labels, tau.minimum(batch.end), price)
    policy = equations.reinforce(actions.log_pi, r, actions.baseline, taken)
    waiting = equations.wait_penalty(actions.p_stop, taken)
    if member.mean_penalty:
        waiting = waiting / taken.sum(0).clamp(min=1)
    return (
        equations.loss(entropy, policy, waiting, member.knob),
        equations.loss(entropy, -r, waiting, member.knob),
    )


class AutogradLearner:
    """Trains one member in PyTorch."""

    def __init__(self, network: Network, batch_size: int, device: str = "cpu") -> None:
        self._network, self._batch_size, self._device = network, batch_size, resolve(device)
        member, sizes = network.member, (network.variables, network.shape.hidden)
        self.encoder = embedding.restore(network.encoder, *sizes, network.weights)
        self.encoder.to(self._device).train(not member.frozen).requires_grad_(not member.frozen)
        self.head: Parameters = {
            name: nn.Parameter(self._tensor(value), is_policy(name) or not member.frozen)
            for name, value in network.weights.items()
            if not is_encoder(name)
        }
        policy = [value for name, value in self.head.items() if is_policy(name)]
        classifier = [value for name, value in self.head.items() if not is_policy(name)]
        self._optimiser = torch.optim.Adam(
            [{"params": policy}, {"params": [*self.encoder.parameters(), *classifier]}],
            member.learning_rate,
            weight_decay=member.weight_decay,
            fused=True,
        )

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self._device)

    def weights(self) -> Weights:
        head = {name: value.detach().cpu().numpy().copy() for name, value in self.head.items()}
        return embedding.weights_of(self._network.encoder, self.encoder) | head

    def losses(
        self, rows: Binned, labels: np.ndarray, index: np.ndarray, seed: int, epsilon: float
    ) -> tuple[Tensor, Tensor]:
        """Give the loss and the objective of the series at `index`, each [batch]."""
        member, values = self._network.member, embedding.dense(rows, self._network.variables, index)
        x, mask, time = embedding.inputs(values, rows.steps, self._device)
        observed, end = mask.amax(-1) > 0, rows.end[index] * rows.steps / rows.horizon
        embeddings = held(self.encoder(x, mask, time), observed)
        batch = Batch(embeddings, observed, self._tensor(end), self._tensor(labels[index]))
        if not member.rule.learns_policy:
            loss = prefix_loss(batch, self.head)
            return loss, loss
        keyed = mix(rows.keys[index, None], np.array([seed])), np.arange(MAX_DECISIONS)
        draws = self._tensor(np.stack([stop_draw(*keyed), hop_draw(*keyed)], -1))
        return policy_loss(batch, draws, self.head, member, epsilon)

    def epoch(
        self, rows: Binned, labels: np.ndarray, order: np.ndarray, seed: int, epsilon: float
    ) -> float:
        """Train once on the series of `order`, and give the sum of their objectives."""
        total, size = 0.0, self._batch_size
        with embedding.seeded(seed):  # for an encoder with dropout
            for index in np.split(order, range(size, len(order), size)):
                loss, objective = self.losses(rows, labels, index, seed, epsilon)
                self._optimiser.zero_grad()
                loss.mean().backward()
                for group in self._optimiser.param_groups:  # the policy and the rest separately
                    nn.utils.clip_grad_norm_(group["params"], rules.GRADIENT_LIMIT)
                self._optimiser.step()
                total += objective.sum().item()
        return total
