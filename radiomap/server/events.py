"""Telling those who listen: websockets and MQTT."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from pydantic_core import to_json

from radiomap.server.settings import MAX_STREAMS

Listener = Callable[[str, Any], None]
"""Called with an event's type and its record."""
_BACKLOG = 1000
_TRY_LATER = 1013


class Events:
    def __init__(self) -> None:
        self.listeners: set[Listener] = set()

    def publish(self, kind: str, record: Any = None) -> None:
        for listener in self.listeners:
            listener(kind, record)

    async def stream(self, socket: WebSocket, render: Callable[[str, Any], Any]) -> None:
        """Send what `render` makes of each event, unless that is None, until the client leaves."""
        backlog = asyncio.Queue[Any](_BACKLOG)

        def listener(kind: str, record: Any) -> None:
            if (message := render(kind, record)) is not None:
                if backlog.full():  # A slow client loses old events, and holds nobody up.
                    backlog.get_nowait()
                backlog.put_nowait(message)

        if len(self.listeners) >= MAX_STREAMS:
            return await socket.close(_TRY_LATER)
        self.listeners.add(listener)
        sender = None
        try:
            await socket.accept("radiomap" if "radiomap" in socket.scope["subprotocols"] else None)
            sender = asyncio.create_task(_send_all(socket, backlog))
            while (await socket.receive())["type"] != "websocket.disconnect":
                pass
        finally:
            self.listeners.discard(listener)
            if sender:
                sender.cancel()
        return None


async def _send_all(socket: WebSocket, backlog: asyncio.Queue[Any]) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        while True:
            await socket.send_text(to_json(await backlog.get()).decode())
