"""An example encoder: a plain GRU that reads each time bin's values, mask and time."""

import torch
from torch import Tensor, nn


class Encoder(nn.Module):
    def __init__(self, variables: int, hidden: int) -> None:
        super().__init__()
        self.gru = nn.GRU(2 * variables + 1, hidden, batch_first=True)

    def forward(self, values: Tensor, mask: Tensor, time: Tensor) -> Tensor:
        """Map [batch, steps, variables] to [batch, steps, hidden], without looking ahead."""
        clock = time[:, None].expand(len(values), -1, 1)
        return self.gru(torch.cat([values, mask, clock], -1))[0]
