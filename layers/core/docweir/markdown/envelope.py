"""Published format 2: the Markdown of format 1, packed so that Bedrock's parser cannot change it.

The parser looks at a file's content. It can take Markdown for HTML, for mail or for Latin-1, and then changes the
text. Base64 under a fixed first line is always plain ASCII to it, and a checksum shows any change that remains.
"""

import base64
import hashlib
import re
import zlib

from docweir.errors import Hold
from docweir.model.holds import HoldCode

MAX_OBJECT_BYTES = 50_000_000  # Bedrock's limit for one file, and so also ours for the unpacked Markdown

_FIRST_LINE = "docweir published format 2"
# A parser may add a byte-order mark, and may change white space.
_OPENING = re.compile(r"[\ufeff\s]*docweir\s*published\s*format\s*2\s*(zlib|text)\s*([0-9a-f]{32})")
_REPAIR = "Let only docweir write to `published/`. Run `docweir retry` to publish the file again."


def pack(markdown: str) -> bytes:
    """Return the object to publish for Markdown of format 1."""
    data = markdown.strip("\n").encode()
    checksum = _checksum(data)
    packed = f"{_FIRST_LINE}\nzlib {checksum}\n".encode() + base64.encodebytes(zlib.compress(data, level=1))
    if len(packed) <= MAX_OBJECT_BYTES:
        return packed
    # Base64 makes text that does not compress a third larger. It goes as it is, and the checksum still protects it.
    return f"{_FIRST_LINE}\ntext {checksum}\n".encode() + data


def unpack(published: str) -> str:
    """Return the Markdown in a published object. Format 1 is returned as it is. Raises Hold if it was changed."""
    opening = _OPENING.match(published)
    if not opening:
        return published
    encoding, checksum = opening.groups()
    body = published[opening.end() :]
    try:
        data = _decompress(body) if encoding == "zlib" else body.replace("\r\n", "\n").strip("\n").encode()
        if _checksum(data) == checksum:
            return data.decode() + "\n"
    except (ValueError, zlib.error):
        pass
    reason = "The published object does not match its checksum, so it was changed after docweir wrote it."
    raise Hold(HoldCode.BAD_HEADER, reason, _REPAIR)


def _decompress(body: str) -> bytes:
    """Decode Base64 and decompress it. Content past the size limit is cut off, and so fails its checksum later."""
    return zlib.decompressobj().decompress(base64.b64decode(body), MAX_OBJECT_BYTES)


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
