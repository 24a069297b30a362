"""Tell whether a file may have layers (optional content). PDFium has no function for this question."""

import re
import zlib
from pathlib import Path
from typing import BinaryIO

_CHUNK = 1 << 20  # bytes
_MOST_UNPACKED = 8 << 20  # bytes of one stream of objects
_LAYER_LIST = re.compile(rb"/OCProperties|/O[\w#]*#[\w#]{8,}")  # a name may be spelt with escapes


def may_have_layers(path: Path) -> bool:
    """Search the file and its compressed objects for the list of layers. In doubt, the answer is yes."""
    object_streams: set[int] = set()
    with path.open("rb") as file:
        for start in range(0, path.stat().st_size, _CHUNK):
            file.seek(start)
            chunk = file.read(_CHUNK + 40)
            if _LAYER_LIST.search(chunk):
                return True
            object_streams.update(start + found.start() for found in re.finditer(rb"/ObjStm", chunk))
        return any(_stream_may_have_layers(file, start) for start in sorted(object_streams))


def _stream_may_have_layers(file: BinaryIO, start: int) -> bool:
    """Unpack the stream of objects that starts here, and search it for the list of layers."""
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
    return bool(_LAYER_LIST.search(objects))
