"""Vector fields f(t, x): [n, d] → [n, d]. Neither depends on t."""

from torch import Tensor, nn


class ReluField(nn.Module):
    """The paper's field: dx/dt = ReLU(W x + b)."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.linear = nn.Linear(dimensions, dimensions)

    def forward(self, t: Tensor, x: Tensor) -> Tensor:
        return self.linear(x).relu_()


class TanhField(nn.Module):
    """Our field: dz/dt = V tanh(U z + a) + c. It starts at zero, so that nothing moves."""

    def __init__(self, dimensions: int, hidden: int) -> None:
        super().__init__()
        self.inner = nn.Linear(dimensions, hidden)
        self.outer = nn.Linear(hidden, dimensions)
        nn.init.uniform_(self.inner.bias, -1, 1)  # spreads the bends over the range of the state
        nn.init.zeros_(self.outer.weight)
        nn.init.zeros_(self.outer.bias)

    def forward(self, t: Tensor, z: Tensor) -> Tensor:
        return self.outer(self.inner(z).tanh())
