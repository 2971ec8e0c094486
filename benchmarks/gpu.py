"""A GPU ("ours") against one CPU thread (the baseline), in wall time. Empty without a GPU."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
import transformers

from benchmarks.node import WORDS, notes
from benchmarks.stop_and_hop import WORKS, compile_once, generated, population, study_config
from contime.early.policy.population import GriddedTask, train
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


def one_epoch(work: str) -> Row:
    members, training = population(WORKS[work], study_config())
    training = replace(training, epochs=1)
    problem = GriddedTask.of(generated(WORKS[work]), training)
    return both(work, partial(train, problem, members, training))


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
        one_epoch("stop-and-hop-physionet"),
        text("neural-ode", "neural-ode", 10_000, words=WORDS, ngrams=1, epochs=3),
        text("latent-ode", "latent-ode", 10_000, words=WORDS, ngrams=1, epochs=3),
        fine_tuning(),
    ]
