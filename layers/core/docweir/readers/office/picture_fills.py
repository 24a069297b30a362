"""Tell whether a picture hides what is behind it."""

import io

from docweir.readers.office.colours import NO_COLOUR, UNKNOWN, blends, from_rgb
from docweir.readers.office.package import Package

_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF")
_PREVIEW = 64, 64
_MOST_PIXELS = 16_000_000  # a larger picture is judged by its header


def picture_fill(data: bytes) -> str:
    """Return a plain picture's colour, UNKNOWN for any other opaque one, and NO_COLOUR if text may show through."""
    from PIL import Image  # few files have a picture over their text

    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            image.draft(None, _PREVIEW)  # a JPEG is then read at a fraction of its size
            if image.width * image.height > _MOST_PIXELS:
                return NO_COLOUR if image.has_transparency_data else UNKNOWN
            # A screenshot has an alpha channel even if it is opaque, so the pixels must decide.
            histograms = [channel.histogram() for channel in image.convert("RGBA").split()]
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return NO_COLOUR  # a drawing, or a broken picture
    red, green, blue, alpha = ([level for level, count in enumerate(each) if count] for each in histograms)
    if alpha != [255]:
        return NO_COLOUR
    darkest, lightest = from_rgb(red[0], green[0], blue[0]), from_rgb(red[-1], green[-1], blue[-1])
    return darkest if blends(darkest, lightest) else UNKNOWN


def part_fill(package: Package, part: str) -> str:
    """Return `picture_fill` of the picture in this part (a file in the ZIP), or NO_COLOUR if it is missing."""
    return picture_fill(package.read(part)) if part in package else NO_COLOUR
