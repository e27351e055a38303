"""A site's numbered versions: `RadioMap.snapshots` and `RadioMap.models`."""

from __future__ import annotations

import builtins
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from radiomap.errors import NotFoundError
from radiomap.filters import Filters
from radiomap.records import ModelInfo, SnapshotInfo
from radiomap.store import weights
from radiomap.store.database import Database
from radiomap.store.names import version_number

if TYPE_CHECKING:
    from radiomap.exports import Layout
    from radiomap.health.drift import Difference
    from radiomap.model import Model
    from radiomap.snapshot import Snapshot
    from radiomap.training import Trained


class Snapshots:
    """Frozen copies of the data, named v1, v2, ..."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, filters: Filters | None = None) -> SnapshotInfo:
        """Freeze the current data, or part of it, under the next name."""
        return self._freeze(filters or Filters(), reuse=False)

    def current(self) -> SnapshotInfo:
        """A snapshot of the current data, created only if none has the same content."""
        return self._freeze(Filters(), reuse=True)

    def list(self) -> builtins.list[SnapshotInfo]:
        from radiomap.store import snapshots

        with self._database.read() as connection:
            return snapshots.listing(connection)

    def show(self, name: str) -> SnapshotInfo:
        from radiomap.store import snapshots

        with self._database.read() as connection:
            return snapshots.describe(connection, name)

    def load(self, name: str | None = None) -> Snapshot:
        """A snapshot's scans, or without a name the data as it stands."""
        from radiomap.store import snapshots

        with self._database.read() as connection:
            return (
                snapshots.load(connection, name)
                if name
                else snapshots.current(connection, Filters()).snapshot
            )

    def verify(self, name: str) -> bool:
        """Whether the stored data still has the hash that it was frozen with."""
        return self.load(name).content_hash() == self.show(name).content_hash

    def diff(self, old: str, new: str | None = None) -> Difference:
        """What changed, in the data and in the building, up to `new` or else the current data."""
        from radiomap.health import drift

        return drift.compare(self.load(old), self.load(new))

    def export(
        self, name: str, path: str | os.PathLike[str], layout: Layout = "long", *, normalised: bool = False
    ) -> None:
        """Write .csv, .csv.gz, .parquet or .npz, with the same bytes every time."""
        from radiomap import exports

        exports.write(self.load(name), Path(path), layout, normalised)

    def _freeze(self, filters: Filters, *, reuse: bool) -> SnapshotInfo:
        from radiomap.store import snapshots

        # Readings never change, so the slow part needs no lock.
        with self._database.read() as connection:
            data = snapshots.current(connection, filters)
        content_hash = data.snapshot.content_hash()
        with self._database.write() as connection:
            return snapshots.save(connection, data, content_hash, reuse=reuse)


class Models:
    """Trained models, named m1, m2, ... Where a name is optional, it defaults to the active model."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._loaded: Model | None = None

    def add(self, snapshot: str, models: Sequence[Trained]) -> builtins.list[ModelInfo]:
        """Store the models of one run, all or none, and activate the best."""
        from radiomap.store import registry

        with self._database.write() as connection:
            errors = {
                registry.add(connection, snapshot, trained.model.to_bytes(), trained.lineage): trained.loss
                for trained in models
            }
            names = sorted(errors, key=errors.__getitem__)
            registry.activate(connection, names[0])
            return [registry.describe(connection, name) for name in names]

    def list(self) -> builtins.list[ModelInfo]:
        from radiomap.store import registry

        with self._database.read() as connection:
            return registry.listing(connection)

    def show(self, name: str | None = None) -> ModelInfo:
        from radiomap.store import registry

        with self._database.read() as connection:
            return registry.describe(connection, name)

    def use(self, name: str) -> ModelInfo:
        """Make a model the active one."""
        from radiomap.store import registry

        with self._database.write() as connection:
            return registry.activate(connection, name)

    def delete(self, name: str) -> None:
        from radiomap.store import registry

        with self._database.write() as connection:
            registry.delete(connection, name)
        self._loaded = None

    def export(self, name: str, path: str | os.PathLike[str]) -> None:
        """Write a model as one file that `load` takes, or as ONNX if the path ends in .onnx."""
        from radiomap.onnx_export import to_onnx
        from radiomap.outputs import replacing

        model = self.load(name)
        content = to_onnx(model) if Path(path).suffix.lower() == ".onnx" else model.to_bytes()
        with replacing(Path(path)) as file:
            file.write(content)

    def load(self, name: str | os.PathLike[str] | None = None) -> Model:
        """A stored model, or an exported one by its path. The last stored one to be loaded is kept."""
        from radiomap.model import Model

        if isinstance(name, os.PathLike) or (name and not version_number(name, "m")):
            if not Path(name).exists():
                raise NotFoundError(f"There is no model or file {name}. See `radiomap model list`.")
            return Model.load(name)
        name = name or weights.active_model(self._database)
        if self._loaded is None or self._loaded.name != name:
            name, stored = weights.fetch(self._database, name)
            self._loaded = Model.from_bytes(stored, name)
        return self._loaded
