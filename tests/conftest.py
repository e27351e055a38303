import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

# Test processes run side by side, and threads that wait for a core are far slower than one thread.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
os.environ.pop("RADIOMAP_DB", None)

import numpy as np
import polars as pl
import pytest

from radiomap import RadioMap, sample

QUICK_RECIPE = """
hidden = [32, 32, 48]
pretrain.steps = 5
finetune = { steps = 200, rate = 0.01, batch = 64 }
rnn.steps = 20
cell_network = { steps = 60, batch = 64 }
"""


@pytest.fixture(scope="session")
def require():
    """Skip a test that lacks a program, or fail it in CI."""

    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("RADIOMAP_TEST_EVERYTHING") else pytest.skip)(
                f"{what} is not installed"
            )
        return found

    return check


@pytest.fixture(scope="session")
def shared():
    """Real data, which belongs to others and lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the real data in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def postgres(require):
    """A throw-away cluster on a private socket. Call it for a new database's URL."""
    import psycopg

    candidates = [
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True),
        shutil.which("initdb"),
    ]
    programs = Path(require(candidates[0], "PostgreSQL")).parent
    folder = Path(tempfile.mkdtemp())
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    if user:
        shutil.chown(folder, user)

    def run(program, *words):
        command = [programs / program, "-D", folder / "data", *words]
        subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    def new_database():
        name = f"site_{uuid.uuid4().hex}"
        with psycopg.connect(host=str(folder), user="radiomap", dbname="postgres", autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name}")
        return f"postgresql://radiomap@/{name}?host={folder}"

    run("initdb", "--auth=trust", "--username=radiomap", "--encoding=UTF8", "--no-locale", "--no-sync")
    run("pg_ctl", "-l", folder / "log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off", "-w", "start")
    yield new_database
    run("pg_ctl", "-m", "immediate", "stop")
    shutil.rmtree(folder)


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """Where a new site can go, on each back end."""
    return str(tmp_path / "site.db") if request.param == "sqlite" else request.getfixturevalue("postgres")()


@pytest.fixture
def site(db):
    with RadioMap(db) as site:
        yield site


@pytest.fixture(scope="session")
def quick_recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "quick.toml"
    path.write_text(QUICK_RECIPE)
    return path


@pytest.fixture(scope="session")
def office():
    """Gives wide tables of scans in the simulated office; keywords become constant or per-scan columns."""

    def scans(xy, each=1, seed=0, **columns):
        xy = np.array(xy, float)
        levels = sample.OFFICE.scan(xy, each, np.random.default_rng(seed)).reshape(-1, len(sample.AP_NAMES))
        table = pl.DataFrame(levels, sample.AP_NAMES, orient="row").fill_nan(None)
        columns = {
            name: pl.lit(value) if np.isscalar(value) else pl.Series(value) for name, value in columns.items()
        }
        return table.with_columns(x=xy[:, 0].repeat(each), y=xy[:, 1].repeat(each), **columns)

    return scans


@pytest.fixture(scope="session")
def survey(office):
    return office([(x, y) for x in range(1, 42, 2) for y in (1.2, 4, 7)], each=8)


@pytest.fixture(scope="session")
def walk(office):
    """Along the corridor at 0.6 m/s."""
    steps = np.arange(60)
    return office(
        [(2 + 0.6 * step, 1.2) for step in steps], seed=1, trajectory="walk", timestamp=1_700_000_000 + steps
    )


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory, survey, quick_recipe):
    path = tmp_path_factory.mktemp("trained") / "site.db"
    with RadioMap(path) as site:
        site.ingest(survey)
        for method in ("sisae-rnn", "posterior"):
            site.train(method=method, recipe=quick_recipe)
    return path


@pytest.fixture
def trained(trained_once, tmp_path):
    """`survey` in tmp_path/radiomap.db, with m1 (sisae-rnn) and the active m2 (posterior)."""
    with RadioMap(shutil.copy(trained_once, tmp_path / "radiomap.db")) as site:
        yield site


@pytest.fixture(scope="session")
def command():
    return str(Path(sys.executable).with_name("radiomap"))


@pytest.fixture
def cli(command, tmp_path):
    """Runs the installed command in tmp_path, and checks its exit status."""

    def run(*words, status=0, stdin=None):
        done = subprocess.run(
            [command, *map(str, words)], cwd=tmp_path, input=stdin, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
