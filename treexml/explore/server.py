"""The web server: its socket, its guards and its routes.

The page is at ``/?token=TOKEN``, and all that it uses lies below ``/TOKEN/``. No cookie is set,
because a browser would also send it to every other port of this machine.
"""

import inspect
import json
import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.resources import files
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import treexml
from treexml import limits
from treexml.errors import OptionError, option
from treexml.explore.runner import Cancelled, Messages, Runner, interruptible, uninterrupted
from treexml.explore.session import SAMPLES, Session, Upload

_HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# The methods of `Session` that the page may call. The reply to a change has the new state.
_CHANGES = (
    *("open_sample", "set_options", "build", "start_by_hand", "apply_options"),
    *("edit", "undo", "redo"),
)
_QUESTIONS = ("state", "picture", "node", "preview", "recipes", "download")
_UPLOADS = ("open_table", "open_model")


@contextmanager
def serve(session: Session, port: int = 0) -> Iterator[str]:
    """Serve the page from another thread, and yield its address. Port 0 is any free one."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        advice = f"choose another, or leave out {option('port')}"
        raise OptionError(
            f"cannot use port {port}: {os.strerror(error.errno or 0)}; {advice}"
        ) from None
    # Without this, each reply's body would wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    routes = _Routes(session, token)
    app = Starlette(routes=routes.all(), middleware=[Middleware(_AccessCheck, port, token)])
    config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none")
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield f"http://{_HOST}:{port}/?token={token}"
    finally:
        routes.runner.job.cancel()
        server.should_exit = True
        thread.join()


class _AccessCheck:
    """Lets in only the page itself, and gives every reply the headers that confine it."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{_HOST}:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        objection = self._objection(Request(scope))
        app = PlainTextResponse(objection, 403) if objection else self._app
        await app(scope, receive, send_with_headers)

    def _objection(self, request: Request) -> str | None:
        host = request.headers.get("host")
        if host not in self._hosts:  # Another site can make its own name lead to this machine.
            return "This server answers only at the address that treexml explore printed."
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return "This server answers only its own page."
        token = request.query_params.get("token") or request.scope["path"][1:].partition("/")[0]
        if not secrets.compare_digest(token.encode(), self._token):
            return "Open the whole address that treexml explore printed, with its token."
        return None


class _Routes:
    def __init__(self, session: Session, token: str) -> None:
        self._session, self._token, self.runner = session, token, Runner()
        self._revision = 0  # It counts the changes, so that a tab can tell that it has missed one.
        # These are all that is ever served, so no request leads to the disk.
        own = [*(files(__package__) / "static").iterdir()]
        own.append(files("treexml") / "export" / "templates" / "page" / "look.css")
        self._files = {file.name: file.read_bytes() for file in own}

    def all(self) -> list[Route | Mount]:
        below_token = [
            Route("/about", self._about),
            Route("/progress", self._progress),
            Route("/cancel", self._cancel, methods=["POST"]),
            Route("/static/{name}", self._static),
            Route("/session/{method}", self._call, methods=["POST"]),
        ]
        return [Route("/", self._page), Mount(f"/{self._token}", routes=below_token)]

    async def _page(self, _: Request) -> Response:
        page = self._files["index.html"].replace(b"{token}", self._token.encode())
        return Response(page, media_type="text/html")

    async def _static(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in self._files:
            raise HTTPException(404)
        return Response(self._files[name], media_type=_MEDIA_TYPES[os.path.splitext(name)[1]])

    async def _about(self, _: Request) -> Response:
        limit = limits.UPLOAD_BYTES
        about = {"samples": SAMPLES, "exports": list(treexml.EXPORT_FORMATS)}
        return JSONResponse(about | {"most_bytes": limit.maximum, "too_large": str(limit.error())})

    async def _progress(self, _: Request) -> Response:
        return JSONResponse(self.runner.job.progress())

    async def _cancel(self, _: Request) -> Response:
        self.runner.job.cancel()
        return Response(status_code=204)

    async def _call(self, request: Request) -> Response:
        """Call a method of the session. The body is its keywords as JSON, or else a file."""
        if (name := request.path_params["method"]) not in (*_CHANGES, *_QUESTIONS, *_UPLOADS):
            raise HTTPException(404)
        method, body = getattr(self._session, name), await _read_body(request)
        if name in _UPLOADS:
            keywords = {"upload": Upload(request.query_params.get("name", ""), body)}
        else:
            try:
                keywords = inspect.signature(method).bind(**json.loads(body)).arguments
            except (TypeError, ValueError) as error:
                raise HTTPException(400, str(error)) from None
        seen = request.query_params.get("revision")
        job = partial(self._reply, partial(method, **keywords), name not in _QUESTIONS, seen)
        reply = await run_in_threadpool(self.runner.run, job)
        return Response(json.dumps(reply, default=str), media_type="application/json")

    def _reply(self, call: Callable[[], Any], is_change: bool, seen: str | None) -> dict[str, Any]:
        """Make a call, unless the revision that its page has `seen` is not the latest."""
        messages, reply = Messages(), dict[str, Any](result=None)
        if is_stale := seen not in (None, str(self._revision)):
            reply["is_stale"] = True  # Its path may now lead to another node, or to another tree.
        else:
            try:
                with messages.collect():
                    reply["result"] = interruptible(call)
            except Cancelled:
                reply["is_cancelled"] = True
            self._revision += is_change
        if is_change or is_stale:
            reply["state"] = uninterrupted(self._session.state)
        return reply | {
            "refusal": messages.refusal,
            "warnings": messages.warnings,
            "revision": self._revision,
        }


async def _read_body(request: Request) -> bytes:
    """Read a body into memory, and stop as soon as it is known to be past the limit."""
    limit, chunks, size = limits.UPLOAD_BYTES, [], 0
    too_large = HTTPException(413, str(limit.error()))
    if int(request.headers.get("content-length", 0)) > limit.maximum:
        raise too_large
    async for chunk in request.stream():
        chunks.append(chunk)
        if (size := size + len(chunk)) > limit.maximum:
            raise too_large
    return b"".join(chunks)
