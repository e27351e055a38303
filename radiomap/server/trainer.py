"""Training in a child process, so that the server stays quick and never imports torch."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

from fastapi import HTTPException

from radiomap.errors import RadioMapError
from radiomap.server.events import Events
from radiomap.server.schemas import TrainingState
from radiomap.server.settings import Settings


class Trainer:
    def __init__(self, settings: Settings, events: Events, on_trained: Callable[[], Awaitable[None]]) -> None:
        self._settings, self._events, self._on_trained = settings, events, on_trained
        self._task: asyncio.Task[None] | None = None
        self.state = TrainingState()

    def start(self) -> None:
        if self.state.status == "running":
            raise HTTPException(409, "Training is already running.")
        self._show(TrainingState("running", "Starting"))
        self._task = asyncio.create_task(self._run())

    async def cancel(self) -> None:
        if self._task and self._task.cancel():
            await asyncio.wait([self._task])
            self._show(TrainingState())

    async def _run(self) -> None:
        state = TrainingState("failed", "Training stopped early. The server's terminal may say why.")
        try:
            state = await self._follow_child() or state
            await self._on_trained()
        except (OSError, RadioMapError) as error:
            state = TrainingState("failed", str(error))
        self._show(state)

    async def _follow_child(self) -> TrainingState | None:
        """The state that it ended in, if it said."""
        pipe, job = asyncio.subprocess.PIPE, self._settings
        # -P keeps the current folder's files from being imported.
        command = (sys.executable, "-P", "-m", "radiomap.server.training_job")
        child = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
        assert child.stdin and child.stdout
        try:
            # Not as arguments, which every user can list: the URL may hold a password.
            child.stdin.write(json.dumps([job.db, job.method, job.recipe]).encode() + b"\n")
            async for line in child.stdout:
                with suppress(ValueError):
                    state = TrainingState(*json.loads(line))
                    if state.status != "running":
                        return state
                    self._show(state)
        finally:
            with suppress(ProcessLookupError):
                child.terminate()
            await child.wait()
        return None

    def _show(self, state: TrainingState) -> None:
        self.state = state
        self._events.publish("training", state)
