"""Detect a file's format: by its first bytes, or else by its extension, or else by what its text looks like."""

import importlib
import re
from pathlib import Path, PurePosixPath
from typing import Any

from docweir.readers import limits

_HEAD_BYTES = 8192
_SCRAP_BYTES = 200  # text this short under a binary format's name is the error message of a failed download

_PICTURE = rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0\0\0\0|RIFF....WEBP"
_RECORDING = (
    rb"RIFF....(?:WAVE|AVI )|fLaC[\0\x80]|OggS\0|ID3[\2-\4]|\xff[\xe2\xe3\xf1-\xf3\xf9-\xfb]"
    rb"|\0...(?:ftyp|moov|mdat|wide)|\x1aE\xdf\xa3|#!AMR"
)
_SIGNATURES = {
    "pdf": rb"(?:\xef\xbb\xbf)?\s*%PDF-",
    "zip": rb"PK\x03\x04",
    "ole": rb"\xd0\xcf\x11\xe0",
    "rtf": rb"\{\\rtf",
    "media": _PICTURE + b"|" + _RECORDING,
}
_EMPTY_ZIP = b"PK\x05\x06"
_EXTENSIONS = {
    "markdown": "md markdown mdx mdown",
    "html": "html htm xhtml",
    "eml": "eml mht mhtml",
    "table": "csv tsv tab psv",
    "json": "json jsonl ndjson",
    "notebook": "ipynb",
    "calendar": "ics ical",
    "transcript": "vtt srt",
    "binary": "pdf docx docm doc pptx ppt xlsx xlsm xls odt ods odp epub png jpg jpeg gif tif tiff webp "
    "mp3 wav flac ogg m4a mp4 mov mkv webm avi zip msg",
}
_LANGUAGES = (  # each language, which is also an extension, and then its other extensions
    "bash sh, c h, cpp cc hpp, csharp cs, css scss, dart, dockerfile, go, graphql, hcl tf, ini, java, "
    "javascript js jsx mjs, jsonc, kotlin kt, lua, makefile, perl pl, php, powershell ps1, proto, python py pyi, r, "
    "ruby rb, rust rs, scala, sql, swift, toml, typescript ts tsx, vue, xml, yaml yml"
)
# Zipped formats whose members are a program's own data, not documents.
_NOT_ARCHIVES = {"jar", "war", "apk", "whl", "pages", "numbers", "key", "sketch", "pbix", "npz", "pt"}
# Office's single XML files, by their first element. Read as source code, they would show what their authors hid.
_OFFICE_XML = {
    rb"<(?:\w+:)?Workbook\s[^>]*urn:schemas-microsoft-com:office:spreadsheet": "a spreadsheet in Excel 2003's XML",
    rb"<w:wordDocument\s": "a document in Word 2003's XML",
    rb"<pkg:package\s": "an Office document that was saved as one XML file",
}
_FLAT_OPENDOCUMENT = re.compile(rb"<office:document\s[^>]*office:mimetype=")

_HTML = re.compile(r"(?is)\s*(?:<[?!](?!doctype)[^>]*>\s*)*<(?:(?:!doctype html|html|head|body)\b|table\b.*<t[dh]\b)")
_MAIL_HEADER = re.compile(r"^(from|to|subject|date|mime-version|received|message-id|content-type):", re.I | re.M)
_MBOX = re.compile(r"\s*From \S+ .*\d\d:\d\d.*[\r\n][\w-]+:")
_TRANSCRIPT = re.compile(r"WEBVTT\b|\s*\d+\s*\n[\d:,.]+ ?--> ?[\d:,.]+")
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')


def _kinds_by_extension() -> dict[str, str]:
    kinds: dict[str, str] = {}
    for names in map(str.split, _LANGUAGES.split(", ")):
        kinds.update(dict.fromkeys(names, names[0]))
    for kind, extensions in _EXTENSIONS.items():
        kinds.update(dict.fromkeys(extensions.split(), kind))
    return kinds


_KINDS = _kinds_by_extension()


def detect(path: Path, name: str) -> str:
    """Return the file's format or, for source code, its language."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head or head.startswith(_EMPTY_ZIP):
        raise limits.empty()
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    extension = _extension(name)
    if extension == "pdf" and b"%PDF-" in head[:1024]:  # viewers allow that much before it
        return "pdf"
    if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<?xml"):
        for namespace, what in _OFFICE_XML.items():
            if re.search(namespace, head):
                raise limits.unsupported(what)
        if _FLAT_OPENDOCUMENT.search(head):
            return "flat-odf"
    named = _KINDS.get(extension)
    if named and named not in ("binary", "table", "json"):
        return named

    start = head.replace(b"\0", b"").decode("ascii", "ignore")  # every mark that we look for is ASCII
    looks_like = _kind_by_look(start, extension)
    if looks_like:
        return "json" if (looks_like, named) == ("table", "json") else looks_like
    if named != "binary":
        return named or "plain"
    if "urn:schemas-microsoft-com:office:spreadsheet" in start:  # without the line that starts XML
        raise limits.unsupported("a spreadsheet in Excel 2003's XML")
    if len(head) < _SCRAP_BYTES or re.search(rb"[\0-\x08\x0e-\x1a]", head):
        raise limits.damaged(f"The file's content is not the {extension.upper()} that its name promises.")
    return "plain"


def starts_like_recording(head: bytes) -> bool:
    return bool(re.match(_RECORDING, head, re.DOTALL))


def container_kind(path: Path, name: str) -> str | None:
    """Return "eml", "mbox", "msg" or "archive" for a file that holds other files, and None for any other."""
    kind = detect(path, name)
    if kind == "zip":
        return "archive" if _is_archive(path, _extension(name)) else None
    if kind == "ole":
        return "msg" if _is_outlook_message(path) else None
    return kind if kind in ("eml", "mbox") else None


def _extension(name: str) -> str:
    return PurePosixPath(name).name.rpartition(".")[2].lower()


def _kind_by_look(start: str, extension: str) -> str | None:
    if _HTML.match(start):
        return "html"
    if _MBOX.match(start):
        return "mbox"
    if _is_mail(start):
        return "eml"
    if start.lstrip()[:15].upper() == "BEGIN:VCALENDAR":
        return "calendar"
    if _TRANSCRIPT.match(start):
        return "transcript"
    if _JSON.match(start):
        return "json" if extension in _KINDS else "json-or-plain"
    return "table" if _is_table(start, extension) else None


def _is_mail(start: str) -> bool:
    header = re.split(r"\n\r?\n", start)[0]
    names = {name.lower() for name in _MAIL_HEADER.findall(header)}
    was_sent = not names.isdisjoint({"mime-version", "received", "message-id"})
    return bool(re.match(r"[\w-]+: |From ", start)) and len(names) > 1 and was_sent


def _is_table(start: str, extension: str) -> bool:
    from docweir.readers.delimited import agreement

    lines = start.rpartition("\n")[0].replace("\r", "")
    if extension in ("xls", "xlsx"):  # many programs' "Excel export" is text
        return any(agreement(lines, delimiter) > 0.5 for delimiter in "\t;,")
    is_indent_or_list = re.match(r"\W{0,3}\w{0,2}\W?\t", lines[:6])
    return lines.count("\n") > 1 and not is_indent_or_list and agreement(lines, "\t") == 1


def _is_archive(path: Path, extension: str) -> bool:
    """Return whether a ZIP file is a plain archive, and not a document such as DOCX or EPUB.

    It is False for a file that cannot be opened. The Office reader then says what is wrong with it.
    """
    import zipfile

    if extension in _NOT_ARCHIVES:
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        return False
    names = {member.filename.lower().replace("\\", "/").lstrip("/") for member in members}
    # If no member starts the file, its end is cut off, and the list that was found belongs to a member.
    is_whole = any(member.header_offset == 0 for member in members)
    return is_whole and names.isdisjoint({"mimetype", "[content_types].xml", "_rels/.rels"})


def _is_outlook_message(path: Path) -> bool:
    olefile: Any = importlib.import_module("olefile")  # it has no types
    try:
        with olefile.OleFileIO(str(path)) as file:
            return bool(file.exists("__properties_version1.0"))
    except (OSError, ValueError, LookupError, ArithmeticError):
        return False
