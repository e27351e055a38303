"""The application: its routes, its errors, and what runs beside it."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from radiomap import __version__
from radiomap.collect.scanners import Tell
from radiomap.errors import DatabaseError, NotFoundError, RadioMapError
from radiomap.server import api_routes, find3, page_routes
from radiomap.server.guard import Guard
from radiomap.server.hub import Hub
from radiomap.server.replay import replay
from radiomap.server.schemas import first_fault
from radiomap.server.settings import Settings

_PAGE = Path(__file__).with_name("page")


def create_app(settings: Settings, tell: Tell = print) -> FastAPI:
    """Creates the database if there is none."""
    publisher = None
    if settings.mqtt:
        from radiomap.server.mqtt import Publisher

        publisher = Publisher(settings.mqtt, tell)
    hub = Hub(settings, tell)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.callback(hub.close)
            stack.push_async_callback(hub.trainer.cancel)
            for job in (hub.watch_model(), replay(hub, settings.replay)):
                stack.callback(asyncio.create_task(job).cancel)
            if publisher:
                publisher.start()
                stack.callback(publisher.close)
                hub.events.listeners.add(publisher)
            yield

    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="radiomap", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    app.state.hub = hub
    for routes in (api_routes, page_routes, find3):
        app.include_router(routes.router)
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and modules would not load.
    app.mount("/page", StaticFiles(directory=_PAGE))
    app.get("/", include_in_schema=False)(lambda: FileResponse(_PAGE / "index.html"))
    for kind in (RadioMapError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _plain_error)
    app.add_middleware(Guard, token=settings.token)
    _document_guard(app)
    return app


async def _plain_error(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        return JSONResponse({"detail": first_fault(error.errors())}, 422)
    status = 404 if isinstance(error, NotFoundError) else 503 if isinstance(error, DatabaseError) else 400
    return JSONResponse({"detail": str(error)}, status)


def _document_guard(app: FastAPI) -> None:
    schema = app.openapi()
    components = schema["components"]
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    components["schemas"]["HTTPValidationError"]["properties"] = {"detail": {"type": "string"}}
    del components["schemas"]["ValidationError"]
    for path in schema["paths"].values():
        for operation in path.values():
            operation["security"] = [] if "FIND3" in operation["tags"] else [{"token": []}]
