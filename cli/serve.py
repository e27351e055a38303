"""`serve`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from radiomap.cli.context import RecipeOption
from radiomap.cli.output import notice
from radiomap.errors import RadioMapError

if TYPE_CHECKING:
    from socket import socket

HostOption = Annotated[str, typer.Option(help="Where to listen; 0.0.0.0 lets other devices in.")]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]
_EXTRAS = dict.fromkeys(("fastapi", "ifaddr", "segno", "uvicorn"), "server") | {"paho": "mqtt"}


def serve(
    context: typer.Context,
    host: HostOption = "127.0.0.1",
    port: PortOption = 8000,
    store_located: Annotated[
        bool, typer.Option("--store-located", help="Also store the scans that are sent only to be located.")
    ] = False,
    mqtt: Annotated[
        str | None,
        typer.Option(metavar="URL", envvar="RADIOMAP_MQTT", help="Publish positions to mqtt://host/prefix."),
    ] = None,
    method: Annotated[str | None, typer.Option(help="What the page's Train button trains.")] = None,
    recipe: RecipeOption = "default",
) -> None:
    """Serve the web page, the API and the FIND3 protocol. The token is RADIOMAP_TOKEN, or else a new one."""
    from radiomap import training

    training.plan([method] if method else [], recipe)
    options = {"store_located": store_located, "mqtt": mqtt, "method": method, "recipe": recipe}
    run_server(listen(host, port), context.obj, **options)


def listen(host: str, port: int) -> "socket":
    with _extras():
        from radiomap.server import running

    return running.listen(host, port)


def run_server(listener: "socket", db: str | None, **options: Any) -> None:
    """`options` are the other fields of `Settings`."""
    from radiomap.server import running
    from radiomap.server.app import create_app
    from radiomap.server.settings import Settings, new_token

    chosen = os.environ.get("RADIOMAP_TOKEN", "").strip()
    settings = Settings(db, chosen or new_token(), **options)
    with _extras():
        app = create_app(settings, notice)
    address, is_shared = running.address_of(listener)
    # A token that the user chose lasts, and standard output may be a log.
    is_shown = sys.stdout.isatty() or not chosen
    link = running.link(address, settings.token) if is_shown else address
    if is_shared:
        notice("Other devices can connect, over plain HTTP. Beyond a network you trust, add a TLS proxy.")
        if len(settings.token) < 12:
            notice("This token is short enough to guess. Give RADIOMAP_TOKEN at least 12 characters.")
        if is_shown:
            running.show_code(link)
    else:
        notice("Only this computer can connect. For a phone, add --host 0.0.0.0.")
    print(f"Open {link}", flush=True)
    running.run(app, listener)


@contextmanager
def _extras() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        extra = _EXTRAS.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        raise RadioMapError(
            f'This needs an extra: run pip install ".[{extra}]" in radiomap\'s folder.'
        ) from None
