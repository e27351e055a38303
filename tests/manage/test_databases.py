import re
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from radiomap import RadioMap, RadioMapError, sample
from radiomap.store import schema
from radiomap.store.database import REVISION, VERSION_TABLE
from radiomap.store.upgrade import alembic_config

ROOT = Path(__file__).parents[2]


def rows(site):
    with site.database.read() as connection:
        return {
            name: connection.execute(sa.select(table).order_by(*table.primary_key)).all()
            for name, table in schema.metadata.tables.items()
        }


def test_the_migrations_build_the_schema(site):
    with site.database.write(create=True) as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []
        for name, table in schema.metadata.tables.items():  # Alembic does not compare these
            key = sa.inspect(connection).get_pk_constraint(name)["constrained_columns"]
            assert key == table.primary_key.columns.keys()
    assert ScriptDirectory.from_config(alembic_config()).get_current_head() == REVISION


def test_the_docs_name_every_column_and_their_queries_run(site, survey):
    text = (ROOT / "docs/schema.md").read_text()
    for name, table in schema.metadata.tables.items():
        line = next(line for line in text.splitlines() if line.startswith(f"| `{name}` |"))
        assert set(table.c.keys()) - {"id"} <= set(re.findall(r"`(\w+)`", line))
    site.ingest(survey)
    queries = re.findall(r"```sql\n(.*?)```", text, re.DOTALL)
    assert queries and all(site.database.fetch(query) for query in queries)


def test_a_copy_to_postgres_and_back_has_every_row(trained, postgres, walk, tmp_path):
    trained.ingest(walk.with_columns(walk[sample.AP_NAMES[0]] - 0.33))
    trained.imports.retract(2)
    trained.aps.merge(*sample.AP_NAMES[:2])
    trained.floors.attach(None, (ROOT / "sample_db" / sample.PLAN).read_bytes(), 0.04)
    url = postgres()
    assert trained.copy(url) == trained.info()
    with RadioMap(url) as there, RadioMap(tmp_path / "back.db") as back:
        there.copy(tmp_path / "back.db")
        assert all(rows(trained).values())
        assert rows(there) == rows(back) == rows(trained)
        assert there.locate(walk) == trained.locate(walk)
        assert there.imports.restore(2).id == 4
        for occupied in (url, tmp_path / "back.db"):
            with pytest.raises(RadioMapError, match="already holds a site"):
                there.copy(occupied)
        assert rows(back) == rows(trained)
