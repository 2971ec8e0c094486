"""Each of Stop&Hop's equations against a value worked out by hand."""

import math

import pytest
import torch
from torch import tensor

from contime.early.policy import equations

# The policy's input is [h, ŷ₀, ŷ₁, t]; its outputs are stop logit, hop mean and baseline.
POLICY = {
    "policy.weight": tensor([[1.0, 1, 1], [2, 0, 0], [0, 0, 0], [-4, -8, 0]]),
    "policy.bias": tensor([0.5, 0, 2]),
}


def state(t):
    return equations.state(tensor([3.0]), tensor([0.25, 0.75]), tensor(t))


def test_a_decay_never_grows_a_value():
    p = {"input_decay.weight": tensor([2.0, -2]), "input_decay.bias": tensor([0.0, 0])}
    assert equations.input_decay(tensor([0.5, 0.5]), p).tolist() == pytest.approx([1 / math.e, 1])


def test_a_missing_value_fades_from_the_previous_one_to_the_mean():
    x, m, previous, mean = tensor([7.0, 7]), tensor([1.0, 0]), tensor(4.0), tensor(8.0)
    assert equations.imputation(x, m, previous, mean, tensor(0.25)).tolist() == [7, 7]
    assert equations.imputation(x, m, previous, mean, tensor(0.75)).tolist() == [7, 5]


def test_the_policies_are_a_sigmoid_and_a_relu_of_the_state():
    assert equations.stopping_policy(state(1.0), POLICY) == 0.5
    assert equations.hopping_policy(state(0.25), POLICY) == 1
    assert equations.hopping_policy(state(1.0), POLICY) == 0
    assert equations.baseline(state(1.0), POLICY) == 5


def test_a_hop_is_the_size_of_a_normal_sample_and_pulls_the_mean_towards_it():
    mu = tensor(1.0, requires_grad=True)
    hop, log_pi = equations.hop_size(mu, tensor(2.0), tensor(-1.5))
    assert hop == 2
    assert torch.autograd.grad(log_pi, mu)[0] == -0.75  # (a − μ) / σ²


def test_only_the_decisions_taken_count_in_the_loss():
    taken, p_stop = tensor([True, True, False]), tensor([0.5, 0.25, 0.1])
    r = equations.reward(tensor([0.2, 0.8]).log(), tensor(0), tensor(4.0), 0.0)
    policy = equations.reinforce(tensor([-1.0, -2, -3]), r, tensor([0.0, 1, 5]), taken)
    waiting = equations.wait_penalty(p_stop, taken)
    assert (r, policy) == (-1, (1 - 1) + (4 - 4))
    assert waiting == pytest.approx(math.log(8))
    assert equations.loss(tensor(1.0), tensor(2.0), tensor(3.0), tensor(0.5)) == 4.5
