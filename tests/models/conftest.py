import pytest

from radiomap import RadioMap
from radiomap.surveys import surveys_of


@pytest.fixture
def arrays_of(tmp_path_factory):
    """Tables as the `Survey` that a model would be trained on."""

    def convert(*tables, part="position"):
        with RadioMap(tmp_path_factory.mktemp("site") / "site.db") as site:
            for table in tables:
                site.ingest(table)
            return surveys_of(site.snapshots.load()).parts[part]

    return convert
