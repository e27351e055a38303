"""Connections and transactions.

SQLAlchemy takes longer to import than a scan takes to locate, so it loads only when a transaction opens.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from radiomap.errors import DatabaseError, NotFoundError, RadioMapError
from radiomap.store.location import SqliteFile, parse_location

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine

REVISION = "0001"
"""The newest revision in `migrations/`."""
VERSION_TABLE = "radiomap_version"
_POSTGRES_WRITE_LOCK = int.from_bytes(b"radiomap")


class Database:
    """One site's database. Readers see one consistent state; writers take turns."""

    def __init__(self, db: str | os.PathLike[str] | None = None) -> None:
        self.location = parse_location(db)
        self.is_sqlite = isinstance(self.location, SqliteFile)
        self._is_current = False

    @contextmanager
    def read(self) -> Iterator[Connection]:
        self._prepare(create=False)
        with self._transaction(write=False) as connection:
            yield connection

    @contextmanager
    def write(self, *, create: bool = False) -> Iterator[Connection]:
        """A transaction that is stored whole or not at all."""
        self._prepare(create)
        with self._transaction(write=True) as connection:
            yield connection

    def fetch(self, sql: str) -> list[Any]:
        """The rows of one statement, straight from the driver."""
        self._prepare(create=False)
        return self._fetch(sql)

    def close(self) -> None:
        if "_engine" in vars(self):
            self._engine.dispose()

    @cached_property
    def _engine(self) -> Engine:
        import sqlalchemy as sa

        return sa.create_engine(
            f"{self.location.dialect}://",
            creator=self.location.connect,
            poolclass=sa.QueuePool,
            max_overflow=-1,
            pool_pre_ping=not self.is_sqlite,
        )

    def _fetch(self, sql: str) -> list[Any]:
        with self._plain_errors(), closing(self.location.connect()) as connection:
            cursor = connection.execute(sql) if self.is_sqlite else connection.execute(sql, binary=True)
            return list(cursor)

    @contextmanager
    def _transaction(self, *, write: bool, foreign_keys: bool = True) -> Iterator[Connection]:
        if not self.is_sqlite:
            lock = f"SELECT pg_advisory_xact_lock({_POSTGRES_WRITE_LOCK})"
            opening = [lock if write else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"]
        else:
            opening = [f"PRAGMA foreign_keys = {foreign_keys:d}", "BEGIN IMMEDIATE" if write else "BEGIN"]
        with self._plain_errors(), self._engine.begin() as connection:
            for statement in opening:
                connection.exec_driver_sql(statement)
            yield connection

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        driver_error = self.location.driver_error()
        try:
            yield
        except Exception as error:
            cause = getattr(error, "orig", error)
            if not isinstance(cause, driver_error):
                raise
            reason = str(cause).strip().partition("\n")[0]
            raise DatabaseError(f"Cannot use the database {self.location}: {reason}") from error

    def _prepare(self, create: bool) -> None:
        """Make sure that the database is ours and at this release's schema."""
        if self._is_current:
            return
        revision = self._revision()
        if revision is None and not create:
            raise NotFoundError(
                f"There is no radiomap database at {self.location}. "
                "Create it with `radiomap ingest FILE`, or name another with --db."
            )
        if revision != REVISION:
            from radiomap.store import upgrade

            upgrade.prepare(self.location, revision)
            # With foreign keys on, SQLite's rebuild of a table would act on its children.
            with self._transaction(write=True, foreign_keys=False) as connection:
                upgrade.migrate(connection)
        self._is_current = True

    def _revision(self) -> str | None:
        if not self.location.exists():
            return None
        listing = (
            "SELECT name FROM sqlite_master WHERE type = 'table'"
            if self.is_sqlite
            # Tables that belong to an extension, such as PostGIS, do not make a database someone else's.
            else "SELECT relname::text FROM pg_class WHERE relkind = 'r'"
            " AND relnamespace = current_schema()::regnamespace"
            " AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')"
        )
        tables = {name for (name,) in self._fetch(listing)}
        if not tables:
            return None
        if VERSION_TABLE not in tables:
            raise RadioMapError(
                f"{self.location} holds another program's tables and was left untouched. "
                "Name a new or a radiomap database with --db."
            )
        return "".join(revision for (revision,) in self._fetch(f"SELECT version_num FROM {VERSION_TABLE}"))
