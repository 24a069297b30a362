"""The review page's web server. It listens only on loopback, and answers only below a secret path."""

import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import PurePosixPath
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ValidationError

from docweir.errors import DocweirError, Hold, UsageError
from docweir.model.record import Document
from docweir.readers.limits import MAX_TEXT_BYTES
from docweir.review.decisions import held
from docweir.review.originals import Originals, recording_type
from docweir.review.service import Decision, ReviewService
from docweir.review.views import queue_row

_RANGE = re.compile(r"bytes=(\d{1,15})-(\d{0,15})")
_STATIC_FILES = {file.name: file for file in (files(__package__) / "static").iterdir()}
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src blob: data:; "
        "media-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Reply:
    body: bytes
    media_type: str
    content_range: str | None = None  # if the body is only a part of a recording


class _FileRequest(BaseModel):
    """Names the held file that the page shows."""

    key: str
    generation: int | None = None
    page: int = 1
    wait: bool = False  # for a file that a stack is about to hold again
    texts: dict[int, str] = {}


class ReviewServer(ThreadingHTTPServer):
    """Serves the page and its requests. `target` is the name of the stack or store, which the page shows."""

    def __init__(self, service: ReviewService, target: str, port: int) -> None:
        self.service = service
        self.target = target
        self.reviewer = service.reviewer()
        self.originals = Originals(service.ports.inbox)
        self.token = secrets.token_urlsafe(24)
        super().__init__(("127.0.0.1", port), _Handler)

    def server_close(self) -> None:
        super().server_close()
        self.originals.close()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/{self.token}/"

    def get(self, name: str, query: dict[str, str], byte_range: str = "") -> Reply | None:
        """Answer a GET request. None means that there is no such page."""
        static_file = _STATIC_FILES.get(name or "index.html")
        if static_file:
            media_type = _MEDIA_TYPES[PurePosixPath(static_file.name).suffix]
            return Reply(static_file.read_bytes(), f"{media_type}; charset=utf-8")
        if name == "queue":
            rows = [queue_row(document) for document in self.service.queue()]
            return _json({"target": self.target, "reviewer": self.reviewer, "queue": rows})
        if name not in ("document", "page", "recording"):
            return None

        request = _FileRequest.model_validate(query)
        if request.wait:
            self.service.wait_until_judged(request.key)
        document = held(self.service.ports, request.key, request.generation)
        if name == "page":
            return Reply(self.originals.page(document, request.page), "image/jpeg")
        if name == "recording":
            return self._part_of_recording(document, byte_range)
        return _json(self.service.view(document))

    def _part_of_recording(self, document: Document, byte_range: str) -> Reply:
        """Answer a player's request. It may get less than it asked for, and then asks for the rest."""
        asked = _RANGE.fullmatch(byte_range)
        if not asked:
            raise UsageError("A recording is served only in parts. Send a header such as `Range: bytes=0-`.")
        start = int(asked[1])
        end = int(asked[2]) + 1 if asked[2] else None
        body, size = self.originals.recording(document, start, end)
        return Reply(body, recording_type(document.key), f"bytes {start}-{start + len(body) - 1}/{size}")

    def post(self, name: str, body: bytes) -> Reply | None:
        """Answer a POST request. None means that there is no such page."""
        if name == "preview":
            request = _FileRequest.model_validate_json(body)
            document = held(self.service.ports, request.key, request.generation)
            edited = self.service.require_editor(document).edited(request.texts)
            return _json(self.service.preview(document, edited))
        if name == "decide":
            document = self.service.decide(Decision.model_validate_json(body))
            self.originals.forget()
            return _json(queue_row(document))
        return None


def _json(value: object) -> Reply:
    return Reply(json.dumps(value).encode(), "application/json")


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 60

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        token, slash, name = address.path.removeprefix("/").partition("/")
        has_token = slash and secrets.compare_digest(token.encode(), self.server.token.encode())
        if not has_token or not self._is_from_our_page():
            return self._refuse(HTTPStatus.FORBIDDEN, "Open the whole address that `docweir review` printed.")
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or len(length) > 9 or int(length) > MAX_TEXT_BYTES:
            return self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The correction is too large to publish.")
        try:
            if self.command == "POST":
                reply = self.server.post(name, self.rfile.read(int(length)))
            else:
                reply = self.server.get(name, dict(parse_qsl(address.query)), self.headers.get("Range", ""))
        except ValidationError as error:
            first = error.errors()[0]
            return self._refuse(HTTPStatus.BAD_REQUEST, " ".join([*map(str, first["loc"]), first["msg"]]))
        except DocweirError as error:
            return self._refuse(HTTPStatus.CONFLICT, error.reason if isinstance(error, Hold) else str(error))
        if not reply:
            return self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        return self._send(HTTPStatus.PARTIAL_CONTENT if reply.content_range else HTTPStatus.OK, reply)

    do_POST = do_GET

    def _is_from_our_page(self) -> bool:
        """Check Host against DNS rebinding, and Origin against requests from another site."""
        host = self.headers.get("Host")
        origin = self.headers.get("Origin")
        if host not in [f"{name}:{self.server.server_port}" for name in ("127.0.0.1", "localhost")]:
            return False
        return origin == f"http://{host}" or (origin is None and self.command == "GET")

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send(status, Reply(message.encode(errors="replace"), "text/plain; charset=utf-8"))

    def _send(self, status: HTTPStatus, reply: Reply) -> None:
        headers = _HEADERS | {"Content-Type": reply.media_type, "Content-Length": str(len(reply.body))}
        if reply.content_range:
            headers |= {"Content-Range": reply.content_range, "Accept-Ranges": "bytes"}
        with suppress(ConnectionError):  # the reviewer has moved on
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, because every path contains the secret."""
