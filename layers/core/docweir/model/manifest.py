"""Reads and writes `manifest.json`, which lists the files of a backfill as `[{"filename": "paper.pdf"}, …]`."""

import json
import re
from collections.abc import Iterable, Iterator

from docweir.errors import Hold
from docweir.model.holds import HoldCode
from docweir.model.record import SIDECAR_SUFFIX
from docweir.model.runs import Line

NAME = "manifest.json"
MAX_BYTES = 100_000_000
MAX_NAMES = 1_000_000
MAX_KEY_BYTES = 1024  # S3's limit
# Looking up a name with one of these raises an error, which would stop the other files of its slice too.
_INVALID_CHARACTER = re.compile(r"[\x00\ud800-\udfff]")


def write(names: Iterable[str]) -> bytes:
    return json.dumps([{"filename": name} for name in names]).encode()


def check_size(size: int) -> None:
    """Raise Hold if a manifest has too many bytes. Call it before the manifest is read."""
    if size > MAX_BYTES:
        raise Hold(
            HoldCode.BAD_MANIFEST, f"The manifest has {size:,} bytes, and the limit is {MAX_BYTES:,}.", "Split it."
        )


def read(data: bytes, folder: str, itself: str | None) -> Iterator[str | Line]:
    """Yield the key that each entry names. For an entry that names no new document, yield a report line that says why.

    `itself` is the key of an uploaded manifest. It is None for one that docweir wrote, whose names are exact keys and
    may contain "//" or "..".
    """
    seen = set()
    for number, entry in enumerate(_entries(data), 1):
        name = _name(entry)
        if name is None:
            yield Line(key="", outcome="failed", reason=f'Entry {number:,} has no "filename" that can be a key.')
            continue
        key = folder + (name.removeprefix("./") if itself else name)
        is_outside = itself and (name.startswith(("/", "s3://")) or ".." in name.split("/"))
        if is_outside or len(key.encode()) > MAX_KEY_BYTES:
            reason = "A name is a path inside the manifest's folder, and a key has at most 1,024 bytes."
            yield Line(key=key[:MAX_KEY_BYTES], outcome="failed", reason=reason)
        elif key.endswith(("/", SIDECAR_SUFFIX)) or key in (folder, itself):
            reason = "It names a folder, a sidecar or the manifest, not a document."
            yield Line(key=key, outcome="skipped", reason=reason)
        elif key in seen:
            yield Line(key=key, outcome="skipped", reason=f"Entry {number:,} repeats this name.")
        else:
            seen.add(key)
            yield key


def _entries(data: bytes) -> list[object]:
    """Parse the manifest. Raises Hold unless it is a JSON list within the limits."""
    if data.count(b"{") + data.count(b"[") > 5 * MAX_NAMES:  # parsing these would take more memory than there is
        raise Hold(
            HoldCode.BAD_MANIFEST, f"The manifest has over {MAX_NAMES:,} names, or too much beside them.", "Split it."
        )
    try:
        entries = json.loads(data)
    except json.JSONDecodeError as error:
        raise _bad(f"breaks at line {error.lineno}, column {error.colno} ({error.msg})") from None
    except UnicodeDecodeError as error:
        raise _bad(f"is not UTF-8 at byte {error.start:,}") from None
    except (RecursionError, ValueError):
        raise _bad("is nested too deeply or has an endless number") from None
    if not isinstance(entries, list):
        raise _bad("is not a list")
    if len(entries) > MAX_NAMES:
        raise Hold(HoldCode.BAD_MANIFEST, f"The manifest has more than {MAX_NAMES:,} names.", "Split it.")
    return entries


def _name(entry: object) -> str | None:
    """Return the name in an entry, which is a string or has "filename" in any case. None means that it has none."""
    names = [entry[key] for key in entry if key.casefold() == "filename"] if isinstance(entry, dict) else [entry]
    match names:
        case [str(name)] if name and not _INVALID_CHARACTER.search(name):
            return name
    return None


def _bad(problem: str) -> Hold:
    return Hold(HoldCode.BAD_MANIFEST, f"The manifest {problem}.", 'Write it in UTF-8, as [{"filename": "paper.pdf"}].')
