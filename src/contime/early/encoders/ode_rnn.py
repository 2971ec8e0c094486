"""ODE-RNN (Rubanova et al. 2019): a neural ODE between observations, and a GRU cell at each."""

import torch
from torch import Tensor, nn
from torchdiffeq import odeint


class Encoder(nn.Module):
    def __init__(self, variables: int, hidden: int) -> None:
        super().__init__()
        self.inner, self.outer = nn.Linear(hidden, hidden), nn.Linear(hidden, hidden)
        self.cell = nn.GRUCell(2 * variables, hidden)

    def field(self, t: Tensor, h: Tensor) -> Tensor:
        """dh/dt = W₂ tanh(W₁ h + b₁) + b₂: [batch, hidden]."""
        return self.outer(self.inner(h).tanh())

    def forward(self, values: Tensor, mask: Tensor, time: Tensor) -> Tensor:
        inputs, observed = torch.cat([values, mask], -1), mask.bool().any(-1, keepdim=True)
        spans = torch.cat([time.new_zeros(1), time]).unfold(0, 2, 1)
        h, embeddings = values.new_zeros(len(values), self.cell.hidden_size), []
        for x, seen, span in zip(inputs.unbind(1), observed.unbind(1), spans, strict=True):
            # An adaptive solver would share its steps over the batch, and so couple its series.
            h = odeint(self.field, h, span, method="euler")[1]
            h = torch.where(seen, self.cell(x, h), h)
            embeddings.append(h)
        return torch.stack(embeddings, 1)
