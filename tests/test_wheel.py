import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = {
    "radiomap": "radiomap",
    "cli": "radiomap/cli",
    "models": "radiomap/models",
    "migrations": "radiomap/migrations",
}


def test_the_wheel_holds_every_source_file_and_creates_a_database(tmp_path):
    source = tmp_path / "source"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    wanted = {
        f"{package}/{path.relative_to(source / folder)}"
        for folder, package in FOLDERS.items()
        for path in (source / folder).rglob("*.*")
    }
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted
        wheel.extractall(tmp_path / "site-packages")

    script = (
        "import sys, radiomap.migrations as m; radiomap.RadioMap().ingest(sys.argv[1]); print(m.__file__)"
    )
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            f"import radiomap; {script}",
            ROOT / "sample_db/simulated-training-walk.csv.gz",
        ],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site-packages")},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.startswith(str(tmp_path))
    assert (tmp_path / "radiomap.db").exists()
