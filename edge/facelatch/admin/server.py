"""Serves the web pages: HTTPS, unless only this machine can reach them."""

import os
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from facelatch.admin import tls
from facelatch.admin.app import create_app
from facelatch.admin.recent import RecentEvents
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.settings import Settings, SettingsError, load_settings, render_settings
from facelatch.settings.admin import AdminSettings

NICENESS = 10


class Server(uvicorn.Server):
    """Answers those who wait for an event before it stops, so that they need not be cut off."""

    def __init__(self, config: uvicorn.Config, events: RecentEvents) -> None:
        super().__init__(config)
        self._events = events

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._events.ended = True
        await super().shutdown(sockets)


def saved_settings(home: Home, warn: Callable[[str], None]) -> AdminSettings:
    """A slip in the file must not cost the owner unlock and lockdown after the next power cut."""
    try:
        settings = load_settings(home).admin
    except SettingsError as error:
        if not home.last_good_admin.exists():
            raise
        warn(f"{error}. The web pages start as they did last time.")
        return load_settings(home, home.last_good_admin).admin
    with suppress(OSError):
        home.write(home.last_good_admin, render_settings(Settings(admin=settings)).encode())
    return settings


def serve(home: Home, settings: AdminSettings, announce: Callable[[str], None]) -> None:
    """Runs until a signal stops it."""
    certificate, key = _certificate(home, settings) if settings.https else (None, None)
    # However busy the pages get, the door's processes come first.
    os.nice(max(0, NICENESS - os.nice(0)))
    app = create_app(home)
    config = uvicorn.Config(
        app,
        ssl_certfile=certificate,
        ssl_keyfile=key,
        ws="none",
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_level="warning",
        timeout_graceful_shutdown=2,
    )
    with _listen(settings) as listener, suppress(KeyboardInterrupt):
        announce(f"The web pages are at {_address(settings, listener.getsockname()[1])}")
        if certificate and not settings.certificate:
            announce(
                "A browser warns until you install the door's certificate from Settings. "
                f"Go on if the SHA-256 fingerprint that it shows is {tls.fingerprint(certificate)}"
            )
        Server(config, app.state.shared.events).run([listener])


def _certificate(home: Home, settings: AdminSettings) -> tuple[Path, Path]:
    if not settings.certificate:
        tls.ensure_certificate(home)
        return home.tls_certificate, home.tls_key
    certificate, key = home.path / settings.certificate, home.path / settings.key
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except (OSError, ValueError) as error:
        raise FacelatchError(
            f"{certificate} and {key} must be a readable PEM certificate and its key, with no "
            f"passphrase ({error})"
        ) from None
    return certificate, key


def _listen(settings: AdminSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server(
            (settings.host, settings.port), family=family, dualstack_ipv6=settings.host == "::"
        )
    except OSError as error:
        raise FacelatchError(
            f"Cannot listen on {settings.host}, port {settings.port} "
            f"({os.strerror(error.errno or 0)}); choose another with --host or --port"
        ) from None
    # Connections inherit this. Without it, every answer but the first waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(settings: AdminSettings, port: int) -> str:
    host = tls.local_name() if settings.host in ("0.0.0.0", "::") else settings.host
    scheme = "https" if settings.https else "http"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"
