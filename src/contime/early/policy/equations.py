"""Stop&Hop's equations (Hartvigsen et al. 2022), in the paper's order and words.

`autograd.py` trains with these, and `agreement.py` holds the compiled engine to them. Shapes leave
out the leading dimensions, such as the batch.
"""

import torch
from torch import Tensor

from contime.early.policy.network import BASELINE, HOP, STOP
from contime.early.policy.rules import TINY

Parameters = dict[str, Tensor]  # weights [inputs, outputs]; biases [outputs]


def linear(x: Tensor, p: Parameters, name: str) -> Tensor:
    return x @ p[f"{name}.weight"] + p[f"{name}.bias"]


# The prefix encoder: GRU-D (Che et al. 2018)


def input_decay(s: Tensor, p: Parameters) -> Tensor:
    """γₓ = exp(−max(0, W s + b)), with a diagonal W. s [variables] is the time since last seen."""
    return torch.exp(-torch.relu(p["input_decay.weight"] * s + p["input_decay.bias"]))


def hidden_decay(s: Tensor, p: Parameters) -> Tensor:
    """γₕ = exp(−max(0, W s + b)): [variables] → [hidden]."""
    return torch.exp(-torch.relu(linear(s, p, "hidden_decay")))


def imputation(x: Tensor, m: Tensor, x_prev: Tensor, x_mean: Tensor, gamma: Tensor) -> Tensor:
    """x̂ = m x + (1 − m)(γₓ x_prev + (1 − γₓ) x̃), all [variables]. x̃ is the mean so far."""
    return m * x + (1 - m) * (gamma * x_prev + (1 - gamma) * x_mean)


def prefix_embedding(x_hat: Tensor, m: Tensor, h: Tensor, gamma: Tensor, p: Parameters) -> Tensor:
    """h′ = GRU([x̂, m], γₕ ⊙ h): [hidden]."""
    h = gamma * h
    x_r, x_z, x_n = (linear(x_hat, p, "values") + m @ p["masks.weight"]).chunk(3, -1)
    h_r, h_z, h_n = linear(h, p, "recurrent").chunk(3, -1)
    reset, update = torch.sigmoid(x_r + h_r), torch.sigmoid(x_z + h_z)
    return torch.lerp(torch.tanh(x_n + reset * h_n), h, update)


# The prefix classifier


def prefix_classifier(h: Tensor, p: Parameters) -> Tensor:
    """log ŷ = log softmax(W₂ ReLU(W₁ h + b₁) + b₂): [hidden] → [classes]."""
    return linear(linear(h, p, "dense").relu(), p, "logits").log_softmax(-1)


# The halting policy network


def state(h: Tensor, y_hat: Tensor, t: Tensor) -> Tensor:
    """What the policies see: [h, ŷ, t], with t as a fraction of the timeline."""
    return torch.cat([h, y_hat, t[..., None]], -1)


def stopping_policy(state: Tensor, p: Parameters) -> Tensor:
    """π_stop = sigmoid(W h + U ŷ + V t + b), the probability of Stop."""
    return linear(state, p, "policy")[..., STOP].double().sigmoid()


def hopping_policy(state: Tensor, p: Parameters) -> Tensor:
    """μ = ReLU(W h + U ŷ + V t + b), in grid steps."""
    return linear(state, p, "policy")[..., HOP].double().relu()


def hop_size(mu: Tensor, sigma: float, noise: Tensor) -> tuple[Tensor, Tensor]:
    """Δt = |a| for a ~ N(μ, σ²), from standard normal `noise`; and log π_hop(a) less a constant."""
    a = mu.detach() + sigma * noise
    return a.abs(), -0.5 * ((a - mu) / sigma) ** 2


def epsilon_greedy(p_stop: Tensor, epsilon: float, random_stop: float) -> Tensor:
    """The probability of Stop when a share ε of the actions is random, and biased to Wait."""
    return (1 - epsilon) * p_stop + epsilon * random_stop


def reward(log_y_hat: Tensor, y: Tensor, tau: Tensor, price: float) -> Tensor:
    """r = ±1 − price × τ, with +1 when ŷ is accurate. The paper has no price."""
    return torch.where(log_y_hat.argmax(-1) == y, 1.0, -1.0) - price * tau


def baseline(state: Tensor, p: Parameters) -> Tensor:
    """The reward to expect, as in EARLIEST. Its error does not train the encoder."""
    return linear(state.detach(), p, "policy")[..., BASELINE].double()


# Training. The first dimension of `taken` and its fellows is the decision's number.


def cross_entropy(log_y_hat: Tensor, y: Tensor) -> Tensor:
    """−Σ_c y_c log ŷ_c, for y given as a class number."""
    return -log_y_hat.take_along_dim(y[..., None], -1).squeeze(-1)


def reinforce(log_pi: Tensor, r: Tensor, b: Tensor, taken: Tensor) -> Tensor:
    """Σ −(r − b)(log π_stop + log π_hop) over the decisions taken, and b's squared error."""
    return (taken * ((r - b) ** 2 - (r - b).detach() * log_pi)).sum(0)


def wait_penalty(p_stop: Tensor, taken: Tensor) -> Tensor:
    """Σ −log π_stop over the decisions taken."""
    return (taken * -torch.log(p_stop + TINY)).sum(0)


def loss(entropy: Tensor, policy: Tensor, waiting: Tensor, lam: float) -> Tensor:
    """The final loss: cross entropy + α (REINFORCE + λ × wait penalty), with the paper's α = 1."""
    return entropy + policy + lam * waiting
