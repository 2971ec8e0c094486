"""Measure the time and memory of the neural ODE and of BERT on one long text (section 5.3)."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import torch
from torch import Tensor, nn
from transformers import BertConfig, BertModel

from contime.node.networks.batches import to_batch
from contime.node.ode.solver import Solver
from contime.study.probes.cost import cpu_seconds, peak_megabytes
from contime.study.probes.measure import SavedModels

TOKENS = (128, 512)
NOTES = 512  # joined, they make a text that is long enough


def measure(saved: SavedModels) -> dict[str, pd.DataFrame]:
    samples = list(saved.load([("neural-ode", "main")], NOTES, first_split=True))
    if not samples:
        return {}
    model, words = samples[0].model, " ".join(samples[0].inputs).split()
    encoder = BertModel(BertConfig()).eval()  # bert-base, whose cost does not depend on its weights
    network = model.network
    network.solver = Solver()  # as published, and far costlier than the solver that we train with

    def ode(text: str) -> Tensor:
        return network(to_batch(model.features.transform([text]), model.device))

    def bert(text: str) -> Tensor:
        """One token per word, the fewest that a text can have."""
        return encoder(torch.arange(len(text.split()))[None]).last_hidden_state.mean(1)

    records = []
    for tokens in TOKENS:
        text = " ".join(words[:tokens])
        for method, module, forward in ("neural-ode", network, ode), ("bert", encoder, bert):
            weights = sum(p.nbytes for p in module.parameters()) / 1e6
            for task in "predict", "train":
                work = partial(_run, module, forward, text, train=task == "train")
                peak = weights + peak_megabytes(work)  # this also warms it up
                case = {"method": method, "task": task, "tokens": tokens, "megabytes": peak}
                times = cpu_seconds(work, saved.sizes["repeats"])
                records += [case | {"seconds": seconds} for seconds in times]
    return {"attention": pd.DataFrame(records)}


def _run(module: nn.Module, forward: Callable[[str], Tensor], text: str, train: bool) -> None:
    with torch.set_grad_enabled(train):
        output = forward(text).sum()
    if train:
        torch.autograd.grad(output, list(module.parameters()), allow_unused=True)
