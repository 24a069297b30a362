"""Tell whether a file may have layers (optional content) or gradients. PDFium has no function for these questions."""

import re
import zlib
from pathlib import Path
from typing import BinaryIO

_CHUNK = 1 << 20  # bytes
_MOST_UNPACKED = 8 << 20  # bytes of one stream of objects
_LAYER_LIST = re.compile(rb"/OCProperties|/O[\w#]*#[\w#]{8,}")  # a name may be spelt with escapes
_PATTERN = re.compile(rb"/PatternType|/(?:P[\w#]*)?#[\w#]{8,}")


def may_have_layers(path: Path) -> bool:
    """Search the file for the list of layers. In doubt, the answer is yes."""
    return _may_contain(path, _LAYER_LIST)


def may_have_gradients(path: Path) -> bool:
    """Search the file for a pattern that fills shapes. In doubt, the answer is yes."""
    return _may_contain(path, _PATTERN)


def _may_contain(path: Path, name: re.Pattern[bytes]) -> bool:
    """Search the file and its compressed objects for a name."""
    object_streams: set[int] = set()
    with path.open("rb") as file:
        for start in range(0, path.stat().st_size, _CHUNK):
            file.seek(start)
            chunk = file.read(_CHUNK + 40)
            if name.search(chunk):
                return True
            object_streams.update(start + found.start() for found in re.finditer(rb"/ObjStm", chunk))
        return any(_stream_may_contain(file, start, name) for start in sorted(object_streams))


def _stream_may_contain(file: BinaryIO, start: int, name: re.Pattern[bytes]) -> bool:
    """Unpack the stream of objects that starts here, and search it for a name."""
    file.seek(start)
    opening = re.search(rb"stream\r?\n", file.read(1000))
    if not opening:
        return True
    file.seek(start + opening.end())
    unpacker = zlib.decompressobj()
    objects = b""
    while not unpacker.eof:
        packed = file.read(1 << 14)
        if not packed or len(objects) >= _MOST_UNPACKED:
            return True
        try:
            objects += unpacker.decompress(packed, _MOST_UNPACKED)
        except zlib.error:
            return True  # encrypted, or packed in another way
    return bool(name.search(objects))
