"""Colours, as far as they decide whether text can be seen. A colour is six hexadecimal digits, or a constant below."""

import colorsys
import re
from functools import lru_cache

NO_COLOUR = ""  # a fill that lets the background through, or text in the automatic colour
UNKNOWN = "?"  # a picture, a gradient, or a colour that we cannot work out. Text on it counts as visible
WHITE, BLACK = "FFFFFF", "000000"
# Word's sixteen highlighters, by their names in a DOCX. A DOC numbers them from 1, in this order.
HIGHLIGHTS = {"black": BLACK, "blue": "0000FF", "cyan": "00FFFF", "green": "00FF00", "magenta": "FF00FF"}
HIGHLIGHTS |= {"red": "FF0000", "yellow": "FFFF00", "white": WHITE, "darkBlue": "000080", "darkCyan": "008080"}
HIGHLIGHTS |= {"darkGreen": "008000", "darkMagenta": "800080", "darkRed": "800000", "darkYellow": "808000"}
HIGHLIGHTS |= {"darkGray": "808080", "lightGray": "C0C0C0"}
OPAQUE = 1 << 16  # the full opacity of a shape in an Office 97 file or in RTF

_TOLERANCE = 8  # of 255: nobody can read text that differs this little from its background
_HEX = re.compile(r"#?(?:[0-9A-Fa-f]{2})?([0-9A-Fa-f]{6})")  # Excel puts an unused alpha value first


def from_hex(text: str | None) -> str:
    """Return the colour that a file spells as "1F3864", "#1f3864" or "auto"."""
    if not text or text in ("auto", "none", "transparent"):
        return NO_COLOUR
    found = _HEX.fullmatch(text)
    return found[1].upper() if found else UNKNOWN


def from_rgb(red: int, green: int, blue: int) -> str:
    return f"{red & 255:02X}{green & 255:02X}{blue & 255:02X}"


def is_known(colour: str) -> bool:
    return colour not in (NO_COLOUR, UNKNOWN)


def lightened(colour: str, scale: float, offset: float) -> str:
    """Return a lighter or darker variant of a colour: its lightness, from 0 to 1, times `scale` plus `offset`."""
    if not is_known(colour):
        return colour
    hue, lightness, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in bytes.fromhex(colour)))
    lightness = min(max(lightness * scale + offset, 0), 1)
    return from_rgb(*(round(channel * 255) for channel in colorsys.hls_to_rgb(hue, lightness, saturation)))


def shape_fill(colour: int | None, is_filled: bool, pattern: int, opacity: int | None) -> str:
    """Return the fill of a shape in a DOC or in RTF, which both store a colour as a number with red at the low end.

    `pattern` is 0 unless the fill is a picture, a gradient or a pattern.
    """
    if not is_filled or opacity == 0:
        return NO_COLOUR
    if pattern or (opacity is not None and opacity < OPAQUE):
        return UNKNOWN
    if colour is None:
        return WHITE
    is_reference = colour >> 24 not in (0, 2, 4)  # to a colour of the system, or of a scheme
    return UNKNOWN if is_reference else from_rgb(colour, colour >> 8, colour >> 16)


@lru_cache(maxsize=1024)
def blends(colour: str, background: str) -> bool:
    """Return whether text of this colour is invisible on this background."""
    if not is_known(colour) or not is_known(background):
        return False
    channels = zip(bytes.fromhex(colour), bytes.fromhex(background), strict=True)
    return all(abs(ours - theirs) <= _TOLERANCE for ours, theirs in channels)
