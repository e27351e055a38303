"""Listening, and saying where."""

import gc
import ipaddress
import socket
import sys
from contextlib import suppress
from urllib.parse import quote

import ifaddr
import segno
import uvicorn
from fastapi import FastAPI

from radiomap.errors import RadioMapError


def listen(host: str, port: int) -> socket.socket:
    """Bound before the link is printed, so that the link works at once and a taken port is a plain error."""
    if not host.strip():  # An unset shell variable must not mean every network.
        raise RadioMapError("--host takes an address, such as 127.0.0.1 or 0.0.0.0.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise RadioMapError(
            f"Cannot listen on {host} port {port}: {reason}. Change --host or --port."
        ) from None
    # Connections inherit it. Without it, an answer's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> tuple[str, bool]:
    """The server's URL, and whether other devices can reach it."""
    host, port = listener.getsockname()[:2]
    bound = ipaddress.ip_address(host)
    host = _own_address(listener.family) if bound.is_unspecified else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/", not bound.is_loopback


def link(address: str, token: str) -> str:
    """Browsers never send what follows the #, so the token reaches no proxy's log."""
    return f"{address}#token={quote(token, safe='')}"


def show_code(link: str) -> None:
    segno.make_qr(link).terminal(compact=sys.stdout.encoding.lower().startswith("utf"), border=2)


def run(app: FastAPI, listener: socket.socket) -> None:
    gc.freeze()  # Or each full collection would walk every imported module, in the middle of a request.
    # No access log, and no line per websocket: FIND3's URLs hold the token.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        ws_max_size=4096,
        timeout_graceful_shutdown=5,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _own_address(family: socket.AddressFamily) -> str:
    """The address that a phone on the same network most likely reaches."""
    found = [
        (adapter.name, ipaddress.ip_address(each.ip if isinstance(each.ip, str) else each.ip[0]))
        for adapter in ifaddr.get_adapters()
        for each in adapter.ips
        if each.is_IPv4 == (family == socket.AF_INET)
    ]
    # Wi-Fi first, then cables; bridges and tunnels come last.
    found.sort(key=lambda pair: (not pair[0].startswith("wl"), not pair[0].startswith(("en", "eth"))))
    usable = (str(address) for _, address in found if not (address.is_loopback or address.is_link_local))
    return next(usable, "localhost")
