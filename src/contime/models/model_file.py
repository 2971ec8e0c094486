"""Model files: safetensors arrays and JSON settings, with a format version and a checksum.

Loading one runs no code from it.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from contime.atomic import atomic_path
from contime.errors import InputError
from contime.models.migrations import Arrays, Settings, to_format_4

FORMAT = 4


def save(path: str | Path, kind: str, arrays: Arrays, settings: Settings) -> None:
    """Write a model of `kind` (such as "early" or "text"). Equal models give equal bytes."""
    # safetensors copies an array's memory as it lies, whatever its strides.
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    # The checksum covers the settings as they will be read back: keys as text, tuples as lists.
    settings = json.loads(json.dumps(settings))
    header = {"format": FORMAT, "kind": kind, "settings": settings}
    header["sha256"] = checksum(arrays, settings)
    content = safetensors.numpy.save(arrays, metadata={"contime": json.dumps(header)})
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)


def load(path: str | Path, kind: str | None = None) -> tuple[Arrays, Settings]:
    """Read and check a model file, of `kind` if one is given, and convert it if it is older."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such model file")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = json.loads(file.metadata()["contime"])
            # A later format may lay out everything else differently.
            if header["format"] > FORMAT:
                raise InputError(
                    f"{path}: model format {header['format']} is newer than this release reads "
                    f"(format {FORMAT}); upgrade contime"
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["sha256"] != checksum(arrays, header["settings"]):
            raise InputError(f"{path}: the model file is damaged (its checksum does not match)")
        if kind not in (None, header["kind"]):
            raise InputError(f"{path}: this model is of kind {header['kind']!r}, not {kind!r}")
        settings = header["settings"]
        if header["format"] < 4:
            to_format_4(header["kind"], arrays, settings, checksum)
        if "card" in settings:
            settings["card"]["format"] = header["format"]
        return arrays, settings
    except (safetensors.SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not a contime model file, or a damaged one") from error


def checksum(arrays: Arrays, settings: Settings) -> str:
    """Compute the SHA-256 of a model's contents."""
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(json.dumps([name, array.dtype.name, array.shape]).encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
