"""A GPU ("ours") against one CPU thread (the baseline), in wall time. Empty without a GPU."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
import transformers

from benchmarks.node import WORDS, notes
from benchmarks.stop_and_hop import WORKS, compile_once, generated
from contime.early.policy.fitting import ENCODER_BATCH
from contime.early.policy.population import GriddedTask, Training, train
from contime.early.policy.rules import Member, Rule
from contime.node.training.tuning import fit

Row = tuple[str, float, float]


def both(name: str, work: Callable[..., object]) -> Row:
    def seconds(device: str) -> float:
        started = time.perf_counter()
        work(device=device)
        torch.cuda.synchronize()
        return time.perf_counter() - started

    seconds("cuda")  # loads the GPU's kernels
    return f"gpu-{name}", seconds("cpu"), seconds("cuda")


def ode_rnn_epoch() -> Row:
    """GRU-D always trains on the CPU, so this is the one early model that a GPU can run."""
    training = Training(steps=48, hidden=20, epochs=1, batch_size=ENCODER_BATCH)
    task = replace(generated(WORKS["stop-and-hop-physionet"]), encoder="ode-rnn")
    problem = GriddedTask.of(task, training)
    return both("ode-rnn-physionet", partial(train, problem, [Member(Rule.PREFIXES)], training))


def text(name: str, method: str, rows: int, **settings: object) -> Row:
    data = notes(rows, 1), notes(rows // 10, 2)
    return both(name, partial(fit, method, *data, n_classes=2, grid={}, settings=settings))


def fine_tuning() -> Row:
    """BERT-base's shape with random weights, which cost the same and need no download."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"w{i}" for i in range(WORDS))]
    with tempfile.TemporaryDirectory() as folder:
        transformers.BertTokenizer(vocab={w: i for i, w in enumerate(words)}).save_pretrained(
            folder
        )
        transformers.BertModel(transformers.BertConfig()).save_pretrained(folder)
        return text("bert-fine-tuning", "bert", 320, checkpoint=folder, fine_tune=True, epochs=1)


def measure() -> list[Row]:
    if not torch.cuda.is_available():
        return []
    compile_once()
    return [
        ode_rnn_epoch(),
        text("neural-ode", "neural-ode", 10_000, words=WORDS, ngrams=1, epochs=3),
        text("latent-ode", "latent-ode", 10_000, words=WORDS, ngrams=1, epochs=3),
        fine_tuning(),
    ]
