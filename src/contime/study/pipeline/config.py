"""Checking the config against the schemas, before anything is planned."""

import difflib
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match

from contime.errors import InputError
from contime.study.pipeline.step import HALVES

SCHEMAS = Path("workflow/schemas")

# JSON Schema counts 5.0 as an integer and YAML's .nan as a number; the code that reads them cannot.
_TYPES = Draft202012Validator.TYPE_CHECKER.redefine_many(
    {
        "integer": lambda _, value: type(value) is int,
        "number": lambda _, value: type(value) in (int, float) and math.isfinite(value),
    }
)
_Validator = validators.extend(Draft202012Validator, type_checker=_TYPES)


def check(config: dict[str, Any], schemas: Path = SCHEMAS) -> None:
    """Raise an InputError that names the first bad or unknown key."""
    _check_keys(config, [])
    _check(config, schemas / "config.schema.yaml", [])
    for half in HALVES:
        _check(config[half], schemas / f"{half}.schema.yaml", [half])


def _check_keys(value: Any, place: list[Any]) -> None:
    """YAML reads keys such as `1` and `no` as a number and a truth value; schemas expect text."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(value, dict) and not isinstance(key, str):
                raise InputError(f"config: {_key([*place, str(key)])}: put this key in quotes")
            _check_keys(inner, [*place, key])


def _check(section: Any, path: Path, prefix: list[str]) -> None:
    schema = yaml.safe_load(path.read_text(encoding="utf-8"))
    errors: Iterator[ValidationError] = _Validator(schema).iter_errors(section)
    if error := best_match(errors):
        place = [*prefix, *error.absolute_path]
        raise InputError(f"config: {_explain(error, place)}")


def _explain(error: ValidationError, place: list[Any]) -> str:
    if error.validator == "additionalProperties":
        patterns = " ".join(error.schema.get("patternProperties", {}))  # such as ^(a|b)$
        known = [*error.schema.get("properties", {}), *re.findall(r"\w+", patterns)]
        unknown = next(str(key) for key in error.instance if key not in known)
        close = difflib.get_close_matches(unknown, known, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
        return f"{_key([*place, unknown])}: unknown key; {hint}"
    message = error.message
    if isinstance(error.instance, str) and re.fullmatch(r"[\d.]+[eE][-+]?\d+", error.instance):
        message += f"; YAML reads it as text, so write it as {float(error.instance):.1e}"
    return f"{_key(place)}: {message}" if place else message


def _key(place: list[Any]) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
    return "".join(parts).lstrip(".")
