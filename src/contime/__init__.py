"""Continuous-time classifiers for healthcare: the four estimators, and their errors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from contime.data.readers import Dialect as Dialect
    from contime.data.readers import InputNotice as InputNotice
    from contime.early.estimator import EarlyClassifier as EarlyClassifier
    from contime.errors import InputError as InputError
    from contime.node.estimators import ImageClassifier as ImageClassifier
    from contime.node.text_estimator import TextClassifier as TextClassifier
    from contime.risk.estimator import RiskModel as RiskModel

# Imported on first use: torch and scikit-learn would add seconds to every command and job.
_HOMES = {
    "Dialect": "contime.data.readers",
    "EarlyClassifier": "contime.early.estimator",
    "ImageClassifier": "contime.node.estimators",
    "InputError": "contime.errors",
    "InputNotice": "contime.data.readers",
    "RiskModel": "contime.risk.estimator",
    "TextClassifier": "contime.node.text_estimator",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'contime' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
