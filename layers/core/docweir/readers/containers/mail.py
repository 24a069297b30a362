"""Read EML and mbox: each message's text, then each of its attachments under a heading."""

import email.policy
import mimetypes
import re
from collections.abc import Iterator
from email.errors import CloseBoundaryNotFoundDefect, StartBoundaryNotFoundDefect
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage
from functools import partial
from pathlib import Path
from typing import Any, cast

from docweir.chunking import read_plain
from docweir.model import hidden
from docweir.model.blocks import Block, Extraction
from docweir.readers import limits
from docweir.readers.containers.bundle import Bundle, one_line
from docweir.readers.detection import detect
from docweir.readers.html import hidden_pictures, read_html
from docweir.readers.text import decode, without_terminal_codes

_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_SHOWN_HEADERS = ("From", "To", "Cc", "Date")
_MESSAGE_START = re.compile(
    rb"(?:\xef\xbb\xbf)?From \S+(?: at \S+)? +\w{3},? [\w ]+ \d\d?:\d\d"
)  # Mailman writes " at "
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)  # a mailbox quotes lines that would start a message
_BEFORE_SIGNATURE = "-- "
_EXPUNGED = 0x8  # in Thunderbird's X-Mozilla-Status

# Addresses are shown as they were written, because Python's parser fails on some that mail programs accept.
_headers = HeaderRegistry()
for _name in (*_SHOWN_HEADERS, "Bcc"):
    _headers.map_to_type(_name, cast(Any, UnstructuredHeader))
_POLICY = email.policy.default.clone(header_factory=_headers)


def read_eml(bundle: Bundle, path: Path) -> None:
    _read_message(bundle, _parse(path.read_bytes()))


def read_signed_content(bundle: Bundle, data: bytes) -> None:
    """Add the text and the attachments of a signed Outlook message, which keeps them in this form."""
    _read_content(bundle, _parse(data))


def read_mbox(bundle: Bundle, path: Path) -> None:
    """Add each message of an mbox file to the bundle. One that cannot be read becomes a note.

    Only one message is in memory at a time.
    """
    for number, data in enumerate(_boxed_messages(path), 1):
        bundle.add_part(f"message {number}", partial(_read_boxed, data=data), "message")


def add_head(bundle: Bundle, subject: str, fields: dict[str, str]) -> None:
    """Add a message's subject to the bundle, as its title and a heading, and a line for each field with a value."""
    bundle.title = one_line(subject) or None
    if bundle.title:
        bundle.blocks.append(Block("heading", bundle.title, 1))
    lines = [f"{name}: {one_line(value)}" for name, value in fields.items() if value.strip()]
    if lines:
        bundle.blocks.append(Block("paragraph", "\n".join(lines)))


def read_body(text: str, is_html: bool) -> Extraction:
    """Read a message's HTML or plain text body.

    The result has its own notes, since another body may be used instead.
    """
    with hidden.reading() as omissions:
        body = read_html(text) if is_html else Extraction(read_plain(without_terminal_codes(text)))
        omissions.add_to(body)
    return body


def hidden_content_ids(html: str) -> set[str]:
    """Return the ids of the attached pictures that the body shows only inside hidden elements."""
    if "cid:" not in html:
        return set()
    with hidden.reading():
        return {address.removeprefix("cid:") for address in hidden_pictures(html)} - {""}


def _parse(data: bytes) -> EmailMessage:
    return email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=_POLICY)


def _boxed_messages(path: Path) -> Iterator[bytes]:
    """Yield the bytes of each message in an mbox file.

    Python's `mailbox` is not used. It starts a message at any line that begins with "From ", which loses sentences.
    """
    message = bytearray()
    with path.open(encoding="latin-1", newline="") as file:  # as text, so that a lone CR ends a line too
        for text in file:
            line = text.encode("latin-1")
            if not _MESSAGE_START.match(line):
                message += line
                continue
            if message.strip():
                yield bytes(message)
            message.clear()
    yield bytes(message)


def _read_boxed(bundle: Bundle, data: bytes) -> None:
    limits.check_format_size(len(data), "eml")
    message = _parse(_QUOTED_FROM.sub(rb"\1", data))
    if _is_deleted(message) and hidden.leave_out("deleted message"):
        return
    if not one_line(message["subject"] or ""):  # without a heading it would continue the message before it
        bundle.blocks.append(Block("heading", "(no subject)", 1))
    _read_message(bundle, message)


def _is_deleted(message: EmailMessage) -> bool:
    """Return whether the message is marked as deleted. It stays in the file until the mail program compacts that."""
    status = re.fullmatch("[0-9a-fA-F]{4}", str(message["x-mozilla-status"]).strip())
    return bool(status and int(status[0], 16) & _EXPUNGED) or "D" in (message["x-status"] or "")


def _read_message(bundle: Bundle, message: EmailMessage) -> None:
    limits.check_nesting(bundle.depth, limits.MAX_NESTED_MAIL)
    if message.get_content_type() in _ENCRYPTED:
        raise limits.encrypted()
    add_head(bundle, message["subject"] or "", {name: message[name] or "" for name in _SHOWN_HEADERS})
    if one_line(message["bcc"] or ""):
        hidden.mark_unread()
    _read_content(bundle, message)


def _read_content(bundle: Bundle, message: EmailMessage) -> None:
    attachments, hidden_ids = [], set()
    for part, body in _parts(message):
        if body is None:
            attachments.append(part)
            continue
        bundle.add_text(body, below=1)
        if part.get_content_subtype() == "html" and message.is_multipart():
            hidden_ids |= hidden_content_ids(_text(part))
    for number, part in enumerate(attachments, 1):
        is_hidden = str(part["content-id"] or "").strip("<> ") in hidden_ids
        if not (is_hidden and hidden.leave_out("hidden picture")):
            _add_attachment(bundle, part, number)


def _parts(part: EmailMessage, styles: str = "") -> Iterator[tuple[EmailMessage, Extraction | None]]:
    """Yield each MIME part that holds no others, with its extraction if it is a body, or else with None.

    Of alternative bodies, only the best is yielded. `styles` has <style> elements to add to an HTML body.
    """
    if any(isinstance(defect, CloseBoundaryNotFoundDefect | StartBoundaryNotFoundDefect) for defect in part.defects):
        raise limits.damaged("The message is cut short.")
    if part.get_content_type() in _SIGNATURES:
        return
    if part.get_content_maintype() != "multipart":
        is_html = part.get_content_subtype() == "html"
        yield part, read_body(_text(part) + styles * is_html, is_html) if _is_body(part) else None
        return
    inner = cast(list[EmailMessage], list(part.iter_parts()))
    if part.get_content_subtype() == "related":  # a saved web page has its style sheets in parts of their own
        sheets = [child for child in inner if child.get_content_type() == "text/css"]
        styles += "".join(f"<style>{_text(sheet)}</style>" for sheet in sheets)
        inner = [child for child in inner if child.get_content_type() != "text/css"]
    children = [list(_parts(child, styles)) for child in inner]
    richest = max(reversed(children), key=_richness, default=None)
    for child in children:
        keeps_bodies = child is richest or part.get_content_subtype() != "alternative"
        yield from ((leaf, body) for leaf, body in child if body is None or keeps_bodies)


def _richness(parts: list[tuple[EmailMessage, Extraction | None]]) -> int:
    """Rank one of a message's alternative bodies: HTML is highest, then other text, then nothing.

    HTML whose text is all hidden still ranks first, or the plain alternative would bring that text back.
    """
    kinds = {part.get_content_subtype() for part, body in parts if body and (body.blocks or body.has_omissions)}
    return 2 if "html" in kinds else len(kinds)


def _is_body(part: EmailMessage) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html")
    return is_text and not part.is_attachment() and not part.get_filename()


def _add_attachment(bundle: Bundle, part: EmailMessage, number: int) -> None:
    media_type = part.get_content_type()
    name = part.get_filename() or f"part {number}{mimetypes.guess_extension(media_type) or ''}"
    if media_type == "message/delivery-status":
        bundle.add_part(name, partial(_read_delivery_status, part=part), "attachment")
    elif part.is_multipart():  # a forwarded message
        bundle.add_part(name, partial(_read_message, message=cast(EmailMessage, part.get_payload(0))), "attachment")
    else:
        is_inline = not part.is_attachment() and bool(part["content-id"] or part["content-location"])
        bundle.add_file(name, partial(_save, part, name), "attachment", is_inline=is_inline)


def _read_delivery_status(bundle: Bundle, part: EmailMessage) -> None:
    for group in cast(list[EmailMessage], part.get_payload()):
        add_head(bundle, "", dict(group.items()))


def _save(part: EmailMessage, name: str, path: Path) -> None:
    path.write_bytes(_bytes(part))
    if part.get_content_charset() and detect(path, name) in ("table", "plain", "markdown", "calendar", "transcript"):
        path.write_bytes(_text(part).encode())  # the charset is in the header, which the file's reader never sees


def _text(part: EmailMessage) -> str:
    text = decode(_bytes(part), part.get_content_charset())
    if part.get_content_type() == "text/plain" and str(part.get_param("format")).lower() == "flowed":
        return _unwrapped(text, space_is_added=str(part.get_param("delsp")).lower() == "yes")
    return text


def _unwrapped(text: str, space_is_added: bool) -> str:
    """Join the lines that the sender's program wrapped, as RFC 3676 says. It may do so inside a word or a number."""
    pieces = []
    open_quotes = None  # the quote marks of the line that goes on
    for line in text.split("\n"):
        words = line.lstrip(">")
        quotes = line.removesuffix(words)
        words = words.removeprefix(" ")
        if quotes != open_quotes or words == _BEFORE_SIGNATURE:
            pieces.append(f"\n{quotes} " if quotes else "\n")
        goes_on = words.endswith(" ") and words != _BEFORE_SIGNATURE
        pieces.append(words[:-1] if goes_on and space_is_added else words)
        open_quotes = quotes if goes_on else None
    return "".join(pieces).removeprefix("\n")


def _bytes(part: EmailMessage) -> bytes:
    return cast(bytes, part.get_payload(decode=True) or b"")
