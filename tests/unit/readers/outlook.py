"""Writes small Outlook messages for tests: a compound file with one stream for each property."""

import struct

_END, _FREE, _SECTOR = 0xFFFFFFFE, 0xFFFFFFFF, 512


def message(streams, numbers=None, header=32):
    """`streams` maps tags such as "0037001F" to text or bytes, and names of storages to what this function returns."""
    fixed = b"".join(struct.pack("<HHIQ", 3, key, 6, value) for key, value in (numbers or {}).items())
    entries = {"__properties_version1.0": bytes(header) + fixed}
    for tag, value in streams.items():
        name = tag if tag.startswith("__") else f"__substg1.0_{tag}"
        entries[name] = value.encode("utf-16-le") if isinstance(value, str) else value
    return entries


def attachment(number, streams):
    return {f"__attach_version1.0_#{number:08X}": message(streams, header=8)}


def compound_file(tree):
    """Streams under 4,096 bytes go into the file's stream of small sectors, as the format demands."""
    directory, small, small_table, large = [], bytearray(), [], []

    def add(name, value, kind):
        entry = {"name": name, "kind": kind, "right": _FREE, "child": _FREE, "start": _END, "size": 0}
        directory.append(entry)
        if isinstance(value, dict):
            previous, link = entry, "child"
            for child in sorted(value, key=lambda child: (len(child), child.upper())):
                previous[link] = len(directory)
                previous, link = add(child, value[child], 1 if isinstance(value[child], dict) else 2), "right"
        elif len(value) >= 4096:
            large.append((entry, value))
        elif value:
            entry |= {"start": _chain(small_table, len(value), 64), "size": len(value)}
            small.extend(_padded(value, 64))
        return entry

    root = add("Root Entry", tree, 5)
    table = []
    for entry, value in [*large, (root, small)]:
        entry |= {"start": _chain(table, len(value), _SECTOR), "size": len(value)}
    small_table_start = _chain(table, 4 * len(small_table), _SECTOR)
    small_table_sectors = len(table) - small_table_start
    directory_start = _chain(table, 128 * len(directory), _SECTOR)
    own_sectors = range(len(table), len(table) - (-len(table) // 127))  # the table comes last, and lists itself too
    table += [0xFFFFFFFD] * len(own_sectors)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16) + struct.pack("<5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    fields = [0, len(own_sectors), directory_start, 0, 4096, small_table_start, small_table_sectors, _END, 0]
    header += struct.pack(f"<{9 + len(own_sectors)}I", *fields, *own_sectors)
    parts = [_padded(header, _SECTOR, b"\xff"), *(value for _, value in large), bytes(small), _numbers(small_table)]
    return b"".join(_padded(part, _SECTOR) for part in [*parts, b"".join(map(_entry, directory)), _numbers(table)])


def _chain(table, size, sector):
    start = len(table)
    table.extend([*range(start + 1, start - (-size // sector)), _END])
    return start


def _entry(entry):
    name = entry["name"].encode("utf-16-le")
    links = (_FREE, entry["right"], entry["child"])
    return struct.pack("<64sHBB3I36xIQ", name, len(name) + 2, entry["kind"], 1, *links, entry["start"], entry["size"])


def _numbers(table):
    return _padded(struct.pack(f"<{len(table)}I", *table), _SECTOR, b"\xff")


def _padded(data, size, filler=b"\0"):
    return data + filler * (-len(data) % size)
