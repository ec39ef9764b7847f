"""The server of `mpt serve`: the app, and beside it pages that hold no state."""

import asyncio
import gzip
import hashlib
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import panel as pn
from panel.io.server import Server, get_server
from tornado.web import HTTPError, RequestHandler

from mpt_core import MptError
from mpt_explorer.embed import standalone_page
from mpt_explorer.explorers import explorer_of
from mpt_explorer.links import linked_model
from mpt_explorer.live.qr import qr_image

EVERY_ADDRESS = "0.0.0.0"
_CACHED_MODELS = 16
_builder = ThreadPoolExecutor(max_workers=1)  # one at a time, so that each page is built once


@lru_cache(maxsize=_CACHED_MODELS)
def _compressed_page(name: str, packed: str) -> tuple[bytes, str]:
    page = standalone_page(explorer_of(linked_model(name, packed)), served=True).encode()
    return gzip.compress(page), f'W/"{hashlib.sha256(page).hexdigest()}"'


class CachedPage(RequestHandler):
    """`/embed`: an explorer as one compressed page. The page itself reads the other settings."""

    async def get(self) -> None:
        """Send the page, or only word that the visitor's copy is current."""
        model = self.get_argument("model", ""), self.get_argument("eqn", "")
        try:
            body, tag = await asyncio.wrap_future(_builder.submit(_compressed_page, *model))
        except MptError as error:
            self.set_status(400)
            self.set_header("Content-Type", "text/plain; charset=utf-8")
            self.write(str(error))
            return
        self.set_header("Etag", tag)
        self.set_header("Cache-Control", "public, max-age=600")
        self.set_header("Vary", "Accept-Encoding")
        if self.check_etag_header():
            self.set_status(304)
            return
        if "gzip" in self.request.headers.get("Accept-Encoding", ""):
            self.set_header("Content-Encoding", "gzip")
        else:
            body = gzip.decompress(body)
        self.set_header("Content-Length", len(body))
        # With the headers gone first, every visitor's body is the one cached object, not a copy.
        self.flush()
        self.write(body)


class QrCode(RequestHandler):
    """`/qr?link=...`: the QR code that the cached page's share dialog shows."""

    async def get(self) -> None:
        """Send the code as SVG."""
        image = await asyncio.wrap_future(_builder.submit(qr_image, self.get_argument("link")))
        if not image:
            raise HTTPError(414)
        self.set_header("Content-Type", "image/svg+xml")
        self.write(image)


def names_of(address: str) -> list[str]:
    """The names under which visitors reach a server that listens at `address`, best first."""
    if address in ("localhost", "127.0.0.1"):
        return ["localhost", "127.0.0.1"]
    if address != EVERY_ADDRESS:
        return [address]
    name = socket.gethostname()
    try:
        numbers = [n for n in socket.gethostbyname_ex(name)[2] if not n.startswith("127.")]
    except OSError:
        numbers = []
    return [*numbers, name, "localhost", "127.0.0.1"]


def start_server(port: int, address: str, hosts: Sequence[str] = ()) -> Server:
    """A server that listens, and answers once its loop runs. `hosts` are further names for it."""
    pn.state.cache["cached_page"] = "embed"
    _compressed_page("", "")  # so that the first visitor finds everything warm
    try:
        server = get_server(
            {"/": Path(__file__).with_name("main.py")},
            port=port,
            address=address,
            websocket_origin=[*hosts, *(f"{name}:{port}" for name in names_of(address))],
            extra_patterns=[("/embed", CachedPage), ("/qr", QrCode)],
            location=False,
            start=False,
        )
    except OSError as error:
        reason = f"Cannot listen at {address}, port {port}: {error.strerror}."
        raise MptError(f"{reason} Choose another port with --port.") from None
    server.start()
    return server
