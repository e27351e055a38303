"""A model as bytes: safetensors, with its description and a checksum as two more tensors."""

import hashlib
import json
from typing import Any

import numpy as np
import safetensors.numpy

from radiomap.errors import RadioMapError
from radiomap.models.data import Arrays

FORMAT = 1


def pack(about: dict[str, Any], arrays: Arrays) -> bytes:
    text = json.dumps(about | {"format": FORMAT}, sort_keys=True)
    tensors = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    tensors["about"] = np.frombuffer(text.encode(), np.uint8)
    return safetensors.numpy.save(tensors | {"sha256": np.frombuffer(_checksum(tensors), np.uint8)})


def unpack(stored: bytes, name: str) -> tuple[dict[str, Any], Arrays]:
    try:
        tensors = safetensors.numpy.load(stored)
        is_intact = tensors.pop("sha256").tobytes() == _checksum(tensors)
    except (safetensors.SafetensorError, KeyError, ValueError):
        is_intact = False
    if not is_intact:
        raise RadioMapError(f"{name} is damaged, or is not a radiomap model. Train or export it again.")
    about = json.loads(tensors.pop("about").tobytes())
    if about.pop("format") > FORMAT:
        raise RadioMapError(f"{name} was written by a newer radiomap. Upgrade radiomap to use it.")
    return about, tensors


def _checksum(tensors: Arrays) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(tensors.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.data)
    return digest.digest()
