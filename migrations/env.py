"""Runs the revisions inside the transaction that the store has opened."""

from alembic import context

from radiomap.store.database import VERSION_TABLE
from radiomap.store.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    render_as_batch=True,
    transactional_ddl=True,
)
context.run_migrations()
