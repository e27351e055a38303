import pytest

from radiomap import RadioMap


@pytest.fixture
def site(tmp_path):
    """The checks see only snapshots, so one back end is enough."""
    with RadioMap(tmp_path / "radiomap.db") as site:
        yield site


@pytest.fixture(scope="session")
def grid():
    return [(x, y) for x in range(1, 42, 2) for y in range(1, 11, 2)]
