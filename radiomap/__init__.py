"""Wi-Fi fingerprints, radio maps and indoor positions. Start at `RadioMap`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from radiomap.api import RadioMap
    from radiomap.errors import DatabaseError, LogError, NotFoundError, RadioMapError
    from radiomap.filters import Filters
    from radiomap.model import Model
    from radiomap.read_options import ReadOptions
    from radiomap.records import Fix

__version__ = "0.1.0"
__all__ = [
    "DatabaseError",
    "Filters",
    "Fix",
    "LogError",
    "Model",
    "NotFoundError",
    "RadioMap",
    "RadioMapError",
    "ReadOptions",
]

# Loaded on first use, so that a command pays only for what it needs.
_MODULES = {
    "Filters": "filters",
    "Fix": "records",
    "Model": "model",
    "RadioMap": "api",
    "ReadOptions": "read_options",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'radiomap' has no attribute {name!r}")
    return getattr(import_module(f"radiomap.{_MODULES.get(name, 'errors')}"), name)
