"""Creating a database, and bringing an older one up to date."""

import sqlite3
import time
from contextlib import closing
from importlib.resources import files

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from radiomap.errors import DatabaseError, RadioMapError
from radiomap.store.location import Location, SqliteFile


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(files("radiomap.migrations")).replace("%", "%%"))
    return config


def prepare(location: Location, revision: str | None) -> None:
    """Refuse a schema from a newer release, and back up an older SQLite file beside itself."""
    known = {script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()}
    if revision is not None and revision not in known:
        raise RadioMapError(
            f"{location} was written by a newer radiomap (schema {revision}) and was left untouched. "
            "Upgrade radiomap to open it."
        )
    if not isinstance(location, SqliteFile):
        return
    try:
        with closing(location.connect()) as database:
            if revision is None:
                _use_write_ahead_log(database)
            else:
                with closing(sqlite3.connect(f"{location.path}.{revision}.bak")) as backup:
                    database.backup(backup)
    except sqlite3.Error as error:
        raise DatabaseError(f"Cannot write the database {location}: {error}") from error


def migrate(connection: Connection) -> None:
    config = alembic_config()
    config.attributes["connection"] = connection
    command.upgrade(config, "head")


def _use_write_ahead_log(database: sqlite3.Connection) -> None:
    """So that locating and serving go on during a long ingest."""
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            # This pragma ignores the busy timeout when two processes create the file at once.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            time.sleep(0.01)
