import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.script import ScriptDirectory

from radiomap import NotFoundError, RadioMap, RadioMapError
from radiomap.store import database, schema, upgrade


def test_the_expected_revision_is_the_newest():
    assert ScriptDirectory.from_config(upgrade.alembic_config()).get_current_head() == database.REVISION


def test_reading_creates_no_database(tmp_path):
    with pytest.raises(NotFoundError, match="radiomap ingest"):
        RadioMap(tmp_path / "none.db").info()
    assert not list(tmp_path.iterdir())


def test_another_programs_database_is_refused_untouched(site, survey):
    with closing(site.database.location.connect()) as connection:
        connection.execute("CREATE TABLE invoices (id integer)")
        connection.commit()
    with pytest.raises(RadioMapError, match="another program"):
        site.ingest(survey)
    with closing(site.database.location.connect()) as connection, pytest.raises(Exception, match="scans"):
        connection.execute("SELECT * FROM scans")


def test_a_file_that_is_no_database_is_refused_untouched(tmp_path, survey):
    path = tmp_path / "scans.csv"
    path.write_text("bssid,rssi\n" * 100)
    with pytest.raises(RadioMapError, match="not a database"):
        RadioMap(path).ingest(survey)
    assert path.read_text() == "bssid,rssi\n" * 100


def test_a_newer_database_is_refused(db, site, survey):
    site.ingest(survey)
    with site.database.write() as connection:
        connection.exec_driver_sql(f"UPDATE {database.VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(RadioMapError, match="Upgrade radiomap"):
        RadioMap(db).info()


def test_an_older_database_is_backed_up_and_upgraded_whole(trained, tmp_path, monkeypatch):
    before = trained.info()
    trained.close()
    config = upgrade.alembic_config()
    scripts = shutil.copytree(config.get_main_option("script_location"), tmp_path / "migrations")
    # Rebuilding a parent table is what loses rows when foreign keys are on.
    (scripts / "versions" / "next.py").write_text(
        "import sqlalchemy as sa\nfrom alembic import op\n"
        f"revision, down_revision = 'next', '{database.REVISION}'\n"
        "def upgrade():\n"
        "    with op.batch_alter_table('scans', recreate='always') as table:\n"
        "        table.add_column(sa.Column('note', sa.Text))\n"
    )
    config.set_main_option("script_location", str(scripts))
    backup = tmp_path / f"radiomap.db.{database.REVISION}.bak"
    monkeypatch.setattr(upgrade, "alembic_config", lambda: config)
    monkeypatch.setattr(database, "REVISION", "next")
    with RadioMap(tmp_path / "radiomap.db") as site:
        assert site.info() == before
        assert site.snapshots.verify("v1")
        assert site.database.fetch("SELECT count(note) FROM scans") == [(0,)]
    with closing(sqlite3.connect(backup)) as old:
        assert old.execute("SELECT count(*) FROM scans").fetchone() == (before.scans,)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://user:s3cret@/site?host={}",
        "postgres://user:s3@c/r#e%t@/site?host={}",
        "postgresql://user@/site?password=s3cret&host={}",
        "postgresql://user:s3cret@/site?host={}&nonsense=1",
        "mysql://user:s3cret@/site?host={}",
        "host={} password=s3cret",
    ],
)
def test_passwords_are_never_shown(cli, tmp_path, url):
    done = cli("--db", url.format(tmp_path), "info", status=1)
    assert done.stderr.startswith("Error: ")
    assert not any(part in done.stdout + done.stderr for part in ("s3", "r#e"))


def test_a_damaged_model_is_noticed(trained):
    weights = bytearray(trained.models.load().to_bytes())
    weights[len(weights) // 2] ^= 1
    with trained.database.write() as connection:
        connection.execute(schema.models.update().values(weights=bytes(weights)))
    with pytest.raises(RadioMapError, match="m1 is damaged"):
        trained.models.load("m1")
