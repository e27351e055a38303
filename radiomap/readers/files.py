"""Which files are logs."""

import re
from collections.abc import Iterable
from pathlib import Path

from radiomap.errors import LogError

_NO_LOG = re.compile(
    r"\.(png|jpe?g|gif|bmp|tiff?|webp|heic|svg|pdf|md|rst|html?|docx?|py|pyc|ipynb|m|sh|toml|ya?ml|geojson|"
    r"db|db-wal|db-shm|db-journal|sqlite3?|bak)$|~$|^~\$|^(readme|licen[cs]e|copying|changelog)\b|"
    r"^(floor_info\.json|geojson_map\.json|desktop\.ini|__macosx|__pycache__)$|^\.",
    re.IGNORECASE,
)
_SPLIT_PART = re.compile(r"(rss|crd|tms|ids)(?=\.(csv|txt)(\.gz)?$)", re.IGNORECASE)


def find_logs(paths: Iterable[Path]) -> list[Path]:
    """The files given, and the logs within the folders given, sorted by path within each."""
    found: list[Path] = []
    for path in paths:
        logs = _logs_in(path) if path.is_dir() else [path]
        if not logs:
            raise LogError(f"{path}: the folder holds no logs.")
        found += logs
    unique = dict.fromkeys(found)
    return [path for path in unique if (rss := _sibling(path, "rss")) == path or rss not in unique]


def _logs_in(folder: Path) -> list[Path]:
    def is_log(path: Path) -> bool:
        return not any(_NO_LOG.search(part) for part in path.relative_to(folder).parts) and path.is_file()

    return sorted(filter(is_log, folder.rglob("*")))


def _sibling(path: Path, part: str) -> Path | None:
    match = _SPLIT_PART.search(path.name)
    if match is None:
        return None
    return path.with_name(_SPLIT_PART.sub(part.upper() if match[1].isupper() else part, path.name))


def split_companion(path: Path, part: str) -> Path | None:
    """For `trn01rss.csv`, the name of `trn01crd.csv` or `trn01tms.csv`; None for any other file."""
    return _sibling(path, part) if _sibling(path, "rss") == path else None
