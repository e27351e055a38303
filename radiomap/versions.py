"""A site's numbered versions: `RadioMap.snapshots` and `RadioMap.models`."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import TYPE_CHECKING

from radiomap.records import ModelInfo, SnapshotInfo
from radiomap.store import weights
from radiomap.store.database import Database

if TYPE_CHECKING:
    from radiomap.model import Model
    from radiomap.snapshot import Snapshot
    from radiomap.training import Trained


class Snapshots:
    """Frozen copies of the data, named v1, v2, ..."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self) -> SnapshotInfo:
        """Freeze the current data under the next name."""
        return self._freeze(reuse=False)

    def current(self) -> SnapshotInfo:
        """A snapshot of the current data, created only if none has the same content."""
        return self._freeze(reuse=True)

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
            return snapshots.load(connection, name) if name else snapshots.current(connection)[0]

    def verify(self, name: str) -> bool:
        """Whether the stored data still has the hash that it was frozen with."""
        return self.load(name).content_hash() == self.show(name).content_hash

    def _freeze(self, *, reuse: bool) -> SnapshotInfo:
        from radiomap.store import snapshots

        # Readings never change, so the slow part needs no lock.
        with self._database.read() as connection:
            snapshot, sources = snapshots.current(connection)
        content_hash = snapshot.content_hash()
        with self._database.write() as connection:
            same = snapshots.with_hash(connection, content_hash) if reuse else None
            return same or snapshots.save(connection, snapshot, sources, content_hash)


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

    def load(self, name: str | None = None) -> Model:
        """A model that locates without the database. The last one loaded is kept."""
        from radiomap.model import Model

        name = name or weights.active_model(self._database)
        if self._loaded is None or self._loaded.name != name:
            name, stored = weights.fetch(self._database, name)
            self._loaded = Model.from_bytes(stored, name)
        return self._loaded
