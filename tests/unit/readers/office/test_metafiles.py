"""The words in the picture of an embedded object."""

import struct

import pytest

from docweir.readers.office.metafiles import metafile_text

WMF_HEADER = b"\1\0\x09\0" + bytes(14)
EMF_HEADER = struct.pack("<II32x4s", 1, 44, b" EMF")


def wmf(kind, body):
    body += bytes(len(body) % 2)
    return struct.pack("<IH", 3 + len(body) // 2, kind) + body


def wmf_font(name, character_set=0):
    return wmf(0x02FB, bytes(13) + bytes([character_set]) + bytes(4) + name.encode() + b"\0")


def wmf_select(number):
    return wmf(0x012D, struct.pack("<H", number))


def wmf_text(left, top, data):
    return wmf(0x0521, struct.pack("<H", len(data)) + data + bytes(len(data) % 2) + struct.pack("<hh", top, left))


def wmf_spaced_text(left, top, data):
    """Each letter is 10 units wide."""
    widths = struct.pack("<h", 10) * len(data)
    return wmf(0x0A32, struct.pack("<hhHH", top, left, len(data), 0) + data + bytes(len(data) % 2) + widths)


def emf_text(left, top, words, options=0):
    header = struct.pack("<II28xiiIII16xI", 84, 76 + 2 * len(words), left, top, len(words), 76, options, 0)
    return header + words.encode("utf-16-le")


def emf_font(name):
    return struct.pack("<III28x64s", 82, 104, 1, name.encode("utf-16-le")) + struct.pack("<III", 37, 12, 1)


PEN, DELETE_FIRST = wmf(0x02FA, bytes(10)), wmf(0x01F0, bytes(2))
PICTURES = {
    "rows": (WMF_HEADER + wmf_text(90, 40, b"40") + wmf_text(0, 0, b"Item") + wmf_text(0, 40, b"Jam"), "Item\nJam 40"),
    "one word in pieces": (WMF_HEADER + wmf_spaced_text(0, 0, b"1,2") + wmf_spaced_text(30, 0, b"50"), "1,250"),
    "two numbers": (WMF_HEADER + wmf_spaced_text(0, 0, b"12") + wmf_spaced_text(40, 0, b"50"), "12 50"),
    "code page": (WMF_HEADER + PEN + wmf_font("Arial", 204) + wmf_select(1) + wmf_text(0, 0, b"\xe4\xe0"), "да"),
    "font in a freed place": (
        WMF_HEADER + PEN + DELETE_FIRST + wmf_font("Symbol", 2) + wmf_select(0) + wmf_text(0, 0, b"m"),
        "μ",
    ),
    "enhanced rows": (
        EMF_HEADER + emf_text(9, 4, "40") + emf_text(0, 0, "Item") + emf_text(0, 4, "Jam"),
        "Item\nJam 40",
    ),
    "enhanced font": (EMF_HEADER + emf_font("Symbol") + emf_text(0, 0, "m"), "μ"),
    "glyph numbers": (EMF_HEADER + emf_text(0, 0, "7U", options=0x10), ""),
    "cut short": (EMF_HEADER + emf_text(0, 0, "Item")[:40], ""),
    "another format": (b"\x89PNG", ""),
}


@pytest.mark.parametrize(("picture", "words"), PICTURES.values(), ids=PICTURES)
def test_a_picture_gives_the_words_that_it_draws(picture, words):
    assert metafile_text(picture) == words
