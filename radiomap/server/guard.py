"""What happens to every request before a byte of its body is read."""

import re
import secrets

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from radiomap import plans
from radiomap.server.settings import MAX_BATCH_BYTES, MAX_OUTPUT_BYTES, MAX_SCAN_BYTES

# The page's own files hold no data, and FIND3's routes check the family name themselves.
_OPEN = re.compile(r"/(|page/[\w.-]+|openapi\.json|ping|now|data|classify|(api/v1|view)/location\w*/.+)")
_BODY_LIMITS = {
    "/api/scans": MAX_BATCH_BYTES,
    "/api/locate/batch": MAX_BATCH_BYTES,
    "/api/locate/raw": MAX_OUTPUT_BYTES,
    "/api/plan": plans.MAX_BYTES,
}
_POLICY = b"default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; frame-ancestors 'none'"
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


def is_same(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())


class Guard:
    """A route needs the token unless it is listed as open."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        has_token = self._has_token(scope, headers)
        if scope["type"] == "websocket":
            is_allowed = scope["path"] == "/ws" or (has_token and scope["path"].startswith("/api/"))
            return await (
                self._app(scope, receive, send) if is_allowed else send({"type": "websocket.close"})
            )
        app, limit = self._app, _BODY_LIMITS.get(scope["path"], MAX_SCAN_BYTES)
        if not (has_token or _OPEN.fullmatch(scope["path"])):
            detail = "The token is wrong or missing. Send it as `Authorization: Bearer TOKEN`."
            app = JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        elif int(headers.get("content-length", 0)) > limit:
            app = JSONResponse({"detail": _too_large(limit)}, 413)
        return await app(scope, _limited(receive, limit), _with_headers(send))

    def _has_token(self, scope: Scope, headers: Headers) -> bool:
        # A browser's websocket can send no header but its subprotocols, and a URL ends up in logs.
        if any(
            is_same(name, f"token.{self._token.encode().hex()}") for name in scope.get("subprotocols", ())
        ):
            return True
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and is_same(given.strip(), self._token)


def _limited(receive: Receive, limit: int) -> Receive:
    """For bodies that do not state their length."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise HTTPException(413, _too_large(limit))
        return message

    return counting


def _with_headers(send: Send) -> Send:
    async def adding(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [*message["headers"], *_HEADERS]
        await send(message)

    return adding


def _too_large(limit: int) -> str:
    return f"The body is over the limit of {limit:,} bytes."
