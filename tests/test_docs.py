import re
import runpy
from pathlib import Path

import pytest

from radiomap.recipe_files import load_recipe

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


def test_the_command_reference_is_current():
    """It cannot be generated if a command or an option lacks help. Run `make docs` after a change."""
    reference = runpy.run_path(ROOT / "docs/generate_cli.py")["reference"]()
    assert reference + "\n" == (ROOT / "docs/cli.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        if not target.exists() or anchor not in ["", *anchors]:
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sample_db").symlink_to(ROOT / "sample_db")
    names = {}
    exec(block("python.md", "python"), names)
    assert (names["fix"].status, len(names["walk"])) == ("ok", 5400)


def test_the_example_recipe_loads(tmp_path):
    (tmp_path / "example.toml").write_text(block("methods.md", "toml"))
    assert load_recipe(tmp_path / "example.toml").pretrain.epochs == 100
