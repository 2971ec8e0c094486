"""GRU-D (Che et al. 2018): a GRU whose state and missing inputs decay between observations.

This is the reference in PyTorch. Training and prediction run its twin in `policy/compiled/`.
"""

import numpy as np
import torch
from torch import Tensor, nn

from contime.early.policy import equations
from contime.early.policy.network import Widths, initial, is_encoder


def history(values: Tensor, mask: Tensor, time: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Give each variable's latest value, its mean so far and the time since it was last seen."""
    step = torch.arange(len(time), device=time.device)[:, None]
    latest = values.gather(1, (step * mask.long()).cummax(1).values)
    seen = (time[:, None] * mask).cummax(1).values
    before = torch.cat([torch.zeros_like(seen[:, :1]), seen[:, :-1]], 1)
    return latest, values.cumsum(1) / mask.cumsum(1).clamp(min=1), time[:, None] - before


class Encoder(nn.Module):
    def __init__(self, variables: int, hidden: int) -> None:
        super().__init__()
        self.hidden, rng = hidden, np.random.default_rng(torch.initial_seed())
        for name, value in initial(Widths(variables, hidden, 1), 0.0, rng).items():
            layer, part = name.split(".")
            if is_encoder(name):
                if not hasattr(self, layer):
                    self.add_module(layer, nn.Module())
                getattr(self, layer).register_parameter(part, nn.Parameter(torch.tensor(value)))

    def forward(self, values: Tensor, mask: Tensor, time: Tensor) -> Tensor:
        p: equations.Parameters = dict(self.named_parameters())
        latest, mean, s = history(values, mask, time)
        x_hat = equations.imputation(values, mask, latest, mean, equations.input_decay(s, p))
        h, embeddings = values.new_zeros(len(values), self.hidden), []
        inputs = x_hat, mask, equations.hidden_decay(s, p)
        for x, m, gamma in zip(*(each.unbind(1) for each in inputs), strict=True):
            updated = equations.prefix_embedding(x, m, h, gamma, p)
            h = torch.where(m.any(-1, keepdim=True), updated, h)
            embeddings.append(h)
        return torch.stack(embeddings, 1)
