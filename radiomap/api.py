"""`RadioMap`: one site, from logs to positions.

Methods import what they need when called: locating must not wait for SQLAlchemy, polars or torch.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from radiomap.corrections import Aps, Floors, History, Imports, Points
from radiomap.errors import LogError
from radiomap.progress import Progress, silent
from radiomap.records import Finding, Fix, Ingested, ModelInfo, SiteInfo
from radiomap.sources import Levels, Source, as_log, given_options
from radiomap.store.database import Database
from radiomap.versions import Models, Snapshots

if TYPE_CHECKING:
    from radiomap.evaluation.comparison import Comparison
    from radiomap.evaluation.metrics import Evaluation
    from radiomap.health.coverage import Suggestion
    from radiomap.health.staleness import Fit
    from radiomap.model import Tracking
    from radiomap.read_options import ReadOptions
    from radiomap.recipe_files import RecipeSource
    from radiomap.report.page import Report


class RadioMap:
    """A site in a SQLite file or a Postgres database. Nothing is opened, or created, until it is needed."""

    def __init__(self, db: str | os.PathLike[str] | None = None, *, progress: Progress = silent) -> None:
        self.database = Database(db)
        self.progress = progress
        self.snapshots, self.models = Snapshots(self.database), Models(self.database)
        self.imports, self.points = Imports(self.database), Points(self.database)
        self.aps, self.floors = Aps(self.database), Floors(self.database)
        self.history = History(self.database)

    def __repr__(self) -> str:
        return f"RadioMap({str(self.database.location)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def ingest(
        self, source: Source, options: ReadOptions | None = None, *, dry_run: bool = False
    ) -> Ingested:
        """Store a log's new scans, all or none. Creates the database if there is none."""
        from radiomap.store import ingest

        incoming = ingest.examine(as_log(source, options, self.progress))
        if dry_run:
            return incoming.summary
        with self.database.write(create=True) as connection:
            return ingest.store(connection, incoming, given_options(options), self.progress)

    def ingest_all(
        self,
        paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        options: ReadOptions | None = None,
        *,
        dry_run: bool = False,
    ) -> Iterator[Ingested]:
        """Ingest files and folders one log at a time. A log that is refused does not stop the others."""
        from radiomap.readers import find_logs

        for path in find_logs(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths)):
            try:
                yield self.ingest(path, options, dry_run=dry_run)
            except LogError as error:
                yield Ingested(path.name, "refused", error=str(error))

    def info(self) -> SiteInfo:
        from radiomap.store import site

        with self.database.read() as connection:
            return site.info(connection)

    def copy(self, db: str | os.PathLike[str]) -> SiteInfo:
        """Copy the whole site, as of one moment, into a new SQLite file or an empty Postgres database."""
        from radiomap.store import copying

        with RadioMap(db) as target:
            with self.database.read() as source, target.database.write(create=True) as destination:
                copying.copy(source, destination, self.progress)
            return target.info()

    def train(
        self,
        snapshot: str | None = None,
        *,
        method: str | None = None,
        recipe: RecipeSource = "default",
        seed: int = 0,
    ) -> list[ModelInfo]:
        """Train on a snapshot, by default of the current data, and return the new models, the active first.

        Without a `method`, both `sisae-rnn` and `posterior` are trained, and the better becomes active.
        """
        from radiomap import training

        plan = training.plan([method] if method else [], recipe, seed)
        frozen = self.snapshots.load(snapshot or self.snapshots.current().name)
        return self.models.add(frozen.name, training.train(frozen, plan, self.progress))

    def locate(
        self,
        scans: Source | Levels,
        options: ReadOptions | None = None,
        *,
        model: str | None = None,
        tracking: Tracking = "track",
    ) -> list[Fix]:
        """A fix per scan of a log, or for one scan given as `{ap: rss_dbm}`."""
        return self.models.load(model).locate(scans, options, tracking=tracking)

    def evaluate(
        self,
        test: Source,
        options: ReadOptions | None = None,
        *,
        models: Sequence[str] = (),
        tracking: Tracking = "track",
        storey_m: float = 0.0,
    ) -> list[Evaluation]:
        """Test stored models, by default the active one, on a labelled log. The log is not stored."""
        from radiomap.evaluation import testing

        chosen = [self.models.show(name) for name in ([models] if isinstance(models, str) else models)] or [
            self.models.show()
        ]
        log, results = as_log(test, options, self.progress), []
        for info in chosen:
            model = self.models.load(info.name)
            scans = testing.labelled_scans(log, model.origin)
            result = testing.evaluate_model(model, f"{info.name} {info.method}", scans, tracking, storey_m)
            overlap = testing.overlap_notices(scans, self.snapshots.load(info.snapshot), info.snapshot)
            results.append(replace(result, notices=log.notices + overlap))
        return results

    def cross_validate(
        self,
        hold_out: str | None = None,
        snapshot: str | None = None,
        *,
        methods: Sequence[str] = (),
        folds: int = 1,
        recipe: RecipeSource = "default",
        seed: int = 0,
        tracking: Tracking = "track",
        storey_m: float = 0.0,
    ) -> list[Evaluation]:
        """Train without some `points`, `walks`, `devices` or `days`, and test on those. Stores nothing."""
        from radiomap import training
        from radiomap.evaluation import holding_out

        plan, data = (
            training.plan(methods or ("posterior", "wknn"), recipe, seed),
            self.snapshots.load(snapshot),
        )
        masks = holding_out.held_out_masks(data.table, hold_out, seed)[:folds]
        return holding_out.cross_validate(data, masks, plan, tracking, storey_m, self.progress)

    def compare(
        self,
        test: Source,
        options: ReadOptions | None = None,
        *,
        snapshot: str | None = None,
        recipe: RecipeSource = "default",
        seeds: int = 3,
        storey_m: float = 0.0,
    ) -> Comparison:
        """Train every method of the paper, and test each on a labelled log. Stores nothing."""
        from radiomap.evaluation import comparison, testing
        from radiomap.recipe_files import load_recipe

        settings, data = load_recipe(recipe), self.snapshots.load(snapshot)
        scans = testing.labelled_scans(as_log(test, options, self.progress), data.origin)
        return comparison.compare(data, scans, settings, seeds, storey_m, self.progress)

    def check(self, snapshot: str | None = None) -> list[Finding]:
        """What is wrong with a snapshot, by default of the current data, worst first. Stores nothing."""
        from radiomap.health import checks
        from radiomap.health.spots import Spots

        return checks.check(Spots(self.snapshots.load(snapshot)), self.points.of_scans())

    def check_model(
        self, recent: Source, options: ReadOptions | None = None, *, model: str | None = None
    ) -> Fit:
        """Whether a stored model still fits the building, from recent scans that need no labels."""
        from radiomap.health import staleness

        info, scans = self.models.show(model), as_log(recent, options, self.progress).scans()
        return staleness.judge(self.models.load(info.name), self.snapshots.load(info.snapshot), scans)

    def where_to_survey(self, count: int = 5, snapshot: str | None = None) -> list[Suggestion]:
        """The positions where a new point should gain the most, the best first."""
        from radiomap.health import coverage

        return coverage.where_to_survey(self.snapshots.load(snapshot), count)

    def report(self, snapshot: str | None = None, *, tested: Sequence[Evaluation] = ()) -> Report:
        """A page to `save`, on a snapshot or the current data. `tested` adds results of `evaluate`."""
        from radiomap.report import contents

        return contents.gather(self, snapshot, tested)
