"""How methods and metrics are called in figures, tables and prose."""

_METHODS = {
    "stop-and-hop": "Stop&Hop",
    "earliest": "EARLIEST",
    "e-gru": "E-GRU",
    "preset": "Preset",
    "lookahead": "lookahead (ours)",
    "oracle": "Oracle",
    "neural-ode": "Neural ODE",
    "latent-ode": "latent-ode (ours)",
    "logistic-regression": "Logistic regression",
    "lightgbm": "LightGBM",
    "lstm": "LSTM",
    "bert": "BERT",
    "minilm": "MiniLM",
    "mlp": "MLP",
    "svm": "SVM",
    "cnn": "CNN",
    "vgg": "VGG",
}
_METRICS = {
    "accuracy": "Accuracy",
    "auroc": "AUROC",
    "auroc_hard": "AUROC from hard labels",
    "auroc_final": "AUROC at the end of the timeline",
    "decisions": "Decisions per series",
    "f1": "F1",
    "f1_tuned": "F1 at its own threshold",
    "balanced_accuracy": "Balanced accuracy",
    "auprc": "AUPRC",
    "brier": "Brier score",
    "halt_time": "Mean halting time",
    "area": "Area under the curve",
    "harmonic_mean": "Harmonic mean of accuracy and earliness",
}
_ENCODERS = {"gru-d": "GRU-D", "ode-rnn": "ODE-RNN", "lookahead-classifier": "our trees"}


def method_name(method: str) -> str:
    return _METHODS.get(method, method)


def encoder_name(encoder: str) -> str:
    return _ENCODERS.get(encoder, encoder)


def model_name(method: str, variant: str = "main") -> str:
    """Name a halting method with its variant, such as `Preset on ODE-RNN`."""
    if variant in _ENCODERS:
        return f"{method_name(method)} on {_ENCODERS[variant]}"
    ours = " (ours)" * (variant in ("time-priced", "no-hops"))
    return method_name(method) + f", {variant}{ours}" * (variant != "main")


def metric_name(metric: str) -> str:
    if metric.startswith("cost@"):
        return f"Cost at price {metric.removeprefix('cost@')}"
    return _METRICS.get(metric, metric)


def _uncapitalised(name: str) -> str:
    return name.lower() if name[1:].islower() else name


def method_word(method: str) -> str:
    """Name a method within a sentence, such as `logistic regression` or `LightGBM`."""
    return _uncapitalised(method_name(method))


def metric_word(metric: str) -> str:
    return _uncapitalised(metric_name(metric))


def knob_text(knob: float) -> str:
    """Write a knob briefly, such as `3e-6` or `0.01`."""
    return f"{knob:g}".replace("e-0", "e-")


def listed(words: list[str]) -> str:
    """Join words, such as `a, b and c`."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str) -> str:
    """Count a noun, such as `1 split` or `5 splits`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_list(title: str) -> str:
    """Rid a title of the comma that would split it in a list: `Walking (users pooled)`."""
    name, _, rest = title.partition(", ")
    return f"{name} ({rest})" if rest else name
