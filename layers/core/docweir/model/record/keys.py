"""A document's id, and the keys that are made from it."""

import hashlib
import json
import re

from docweir.model.native import NATIVE_PREFIX

SIDECAR_SUFFIX = ".metadata.json"
SOURCE_URL = "source_url"  # the sidecar attribute that gives a file its own link
PUBLISHED_PREFIX = "published/"
CONTROL_ID = "c" * 32  # of the control file, which has no record; see `indexing/suspects.py`
_PICTURE = r"picture-[0-9a-f]{32}-\d+\.jpg"
_OURS = rf"{PUBLISHED_PREFIX}(?=\w+\.(?:md$|{_PICTURE}))|{NATIVE_PREFIX}[a-z]+/"
PUBLISHED_NAME = re.compile(rf"(?:{_OURS})([0-9a-f]{{32}})\.(?:{_PICTURE}|[a-z]+)(?:\.metadata\.json)?")


def digest(*parts: object) -> str:
    """Return a 128-bit hash of JSON values, in hexadecimal."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def document_id(key: str) -> str:
    return digest(key)


def published_key(document_id: str) -> str:
    return f"{PUBLISHED_PREFIX}{document_id}.md"


def pictures_prefix(document_id: str) -> str:
    return f"{PUBLISHED_PREFIX}{document_id}.picture-"


def picture_key(document_id: str, revision_id: str, number: int) -> str:
    """Return the key of a published picture. It names the revision, so it never gets another revision's sidecar."""
    return f"{pictures_prefix(document_id)}{revision_id}-{number}.jpg"


def is_picture_key(uri: str) -> bool:
    return re.search(rf"\.{_PICTURE}$", uri) is not None


def document_id_in(uri: str) -> str | None:
    """Return the document id in a published object's key or URI. None means that docweir did not name it."""
    found = PUBLISHED_NAME.search(uri)
    return found[1] if found else None
