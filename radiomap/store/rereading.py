"""A file that was ingested before. However it is read, it stands in the data once."""

from typing import Any

import sqlalchemy as sa

from radiomap.store import changes
from radiomap.store import schema as db


def earlier_imports(connection: sa.Connection, content_hash: str) -> list[Any]:
    imports = db.imports.c
    query = sa.select(*imports["id", "file_name", "options", "is_retracted"]).order_by(imports.id)
    return list(connection.execute(query.where(imports.content_hash == content_hash)))


def reason_to_skip(earlier: list[Any], options: dict[str, Any]) -> str | None:
    """Ingesting a folder again must neither bring back a retracted file nor undo the options given to one."""
    standing = [each for each in earlier if not each.is_retracted]
    if standing:
        given = ", ".join(f"--{name.replace('_', '-')}" for name in standing[-1].options)
        return f"This is import {standing[-1].id}, read with {given}." if given and not options else None
    # A side file of points or waypoints may have been corrected since.
    same = (
        []
        if options.keys() & {"points", "waypoints"}
        else [each for each in earlier if each.options == options]
    )
    return f"This is import {same[-1].id}, which was retracted: `radiomap imports restore`." if same else None


def supersede(connection: sa.Connection, earlier: list[Any]) -> list[str]:
    """Retract the imports of the file that stand, and say so."""
    standing = [each for each in earlier if not each.is_retracted]
    for each in standing:
        description = f"retract import {each.id} ({each.file_name}), read again"
        changes.apply(connection, description, db.imports, {each.id: {"is_retracted": True}})
    return [
        f"This replaces import {each.id}, the same file read another way, now retracted." for each in standing
    ]
