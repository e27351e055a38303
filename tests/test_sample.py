import gzip
from pathlib import Path

from radiomap import RadioMap, sample

COMMITTED = Path(__file__).parents[1] / "sample_db"
LOGS = (sample.REFERENCE_POINTS, sample.TRAINING_WALK, sample.TEST_WALK)


def test_the_committed_sample_is_what_the_simulator_writes(tmp_path):
    sample.write(tmp_path)
    for name in LOGS:
        assert gzip.decompress((tmp_path / name).read_bytes()) == gzip.decompress(
            (COMMITTED / name).read_bytes()
        )


def test_the_sample_has_the_papers_shape(tmp_path):
    with RadioMap(tmp_path / "site.db") as site:
        points, training, test = (site.ingest(COMMITTED / name) for name in LOGS)
        assert (points.aps, points.reference_points, points.scans) == (7, 116, 116 * 120)
        assert (training.trajectories, training.scans) == (1, 19 * 60)
        assert (test.trajectories, test.scans) == (60, 90 * 60)
        assert site.info().trajectory_points == 19 + 90 * 60


def test_the_demo_runs_the_whole_job_and_leaves_nothing(cli, tmp_path):
    output = cli("demo").stdout
    assert "simulated" in output.splitlines()[0]
    assert all(word in output for word in ("sisae-rnn", "posterior", "in radius"))
    assert not list(tmp_path.iterdir())
