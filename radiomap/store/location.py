"""Where a site's database is, and how to reach it without ever showing its password."""

import os
import re
import sqlite3
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from radiomap.errors import RadioMapError

# Writers queue behind each other, and a large ingest holds the lock for minutes.
_BUSY_TIMEOUT_S = 3600
_QUERY_PASSWORD = re.compile(r"(?<=[?&])password=([^&]*)&?")
# Greedy, since people paste passwords with @, / or # in them unescaped.
_URL = re.compile(r"(?P<scheme>[\w+]+)://(?:(?P<user>[^:/]*)(?::(?P<password>.*))?@)?(?P<rest>.*)", re.DOTALL)


@dataclass(frozen=True)
class SqliteFile:
    path: Path
    dialect = "sqlite"

    def __str__(self) -> str:
        return str(self.path)

    def exists(self) -> bool:
        return self.path.exists()

    def connect(self) -> Any:
        # Without `isolation_level`, the driver would begin transactions late, and none for DDL or SELECT.
        connection = sqlite3.connect(
            self.path, timeout=_BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA foreign_keys = ON")
        return connection

    def driver_error(self) -> type[Exception]:
        return sqlite3.Error


@dataclass(frozen=True)
class PostgresDatabase:
    url: str
    password: str | None = field(repr=False)
    dialect = "postgresql+psycopg"

    def __str__(self) -> str:
        return self.url

    def exists(self) -> bool:
        return True

    def connect(self) -> Any:
        return _psycopg().connect(
            self.url, password=self.password, connect_timeout=10, client_encoding="utf8"
        )

    def driver_error(self) -> type[Exception]:
        error: type[Exception] = _psycopg().Error
        return error


Location = SqliteFile | PostgresDatabase


def parse_location(db: str | os.PathLike[str] | None) -> Location:
    """A path or a URL; by default `RADIOMAP_DB`, else radiomap.db in the current folder."""
    text = os.fspath(db or os.environ.get("RADIOMAP_DB") or "radiomap.db")
    query_password = _QUERY_PASSWORD.search(text)
    url = _URL.fullmatch(_QUERY_PASSWORD.sub("", text).rstrip("?&"))
    if text.startswith("sqlite:///") or not (url or re.search(r"password\s*=|^postgres\S*:", text)):
        return SqliteFile(Path(text.removeprefix("sqlite:///")).expanduser())
    if not url or url["scheme"].partition("+")[0] not in ("postgres", "postgresql"):
        raise RadioMapError("The database must be a file's path or a URL like postgresql://user@host/name.")
    password = query_password[1] if query_password else url["password"]
    user = f"{url['user']}@" if url["user"] else ""
    return PostgresDatabase(f"postgresql://{user}{url['rest']}", unquote(password) if password else None)


def _psycopg() -> Any:
    try:
        import psycopg
    except ImportError:
        raise RadioMapError(
            'Postgres needs an extra: run pip install ".[postgres]" in radiomap\'s folder.'
        ) from None
    return psycopg
