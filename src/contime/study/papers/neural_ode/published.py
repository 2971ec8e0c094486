"""The values that the Neural ODE paper prints, and the constants that our tables share."""

LINEAR, ODE, OURS = "logistic-regression", "neural-ode", "latent-ode"
ENCODERS = ("bert", "minilm")  # pretrained; the paper's is the first
COSTLY = ("lstm", *ENCODERS)
BERT_ROWS = "bert-rows"  # the variant that trains on the rows that BERT could afford
FIRST_UPDATES, GROWTH = 10, 100  # a gradient explodes past this multiple of its norm in those
UNDERTRAINED = 0.02  # in AUROC on admission, below logistic regression
TOP = 5  # words of a class

TASKS = {
    "admission": "admission",
    "discharge": "discharge location",
    "mortality": "mortality",
    "icu": "ICU need",
}
TABLE = {"admission": 1, "discharge": 4, "mortality": 5, "icu": 6}
# Task → method → accuracy, F1 and AUROC.
TEXT = {
    "admission": {
        "logistic-regression": (0.913, 0.914, 0.963),
        "lightgbm": (0.928, 0.929, 0.980),
        "lstm": (0.932, 0.933, 0.929),
        "bert": (0.940, 0.943, 0.948),
        "neural-ode": (0.930, 0.932, 0.937),
    },
    "discharge": {
        "logistic-regression": (0.655, 0.654, 0.702),
        "lightgbm": (0.656, 0.655, 0.818),
        "lstm": (0.671, 0.672, 0.753),
        "bert": (0.737, 0.738, 0.799),
        "neural-ode": (0.731, 0.721, 0.7209),
    },
    "mortality": {
        "logistic-regression": (0.971, 0.095, 0.768),
        "lightgbm": (0.973, 0.127, 0.815),
        "lstm": (0.965, 0.067, 0.512),
        "bert": (0.988, 0.072, 0.546),
        "neural-ode": (0.970, 0.069, 0.529),
    },
    "icu": {
        "logistic-regression": (0.835, 0.427, 0.807),
        "lightgbm": (0.877, 0.545, 0.818),
        "lstm": (0.881, 0.543, 0.799),
        "bert": (0.898, 0.572, 0.870),
        "neural-ode": (0.880, 0.552, 0.728),
    },
}
# Table 3: balanced accuracy, from best to worst.
MRI = {"cnn": 0.781, "vgg": 0.729, "neural-ode": 0.689, "svm": 0.611}
VGG_WIDTH = 64  # channels in the first layer of a full VGG
# Table 2, spelt as printed.
WORDS = {
    "admitted": ("old", "complaint", "diagnostic", "ambulance", "insurance"),
    "home": ("patient", "recieved", "17", "walk-in", "medications"),
}
