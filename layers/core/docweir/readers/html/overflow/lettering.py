"""How much room text takes. The viewer's fonts are not known, so text is measured in the narrowest likely one."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from docweir.markdown import css
from docweir.markdown.css import Style

PIXEL = 0.75  # points
FAR = 1e6  # points. No length is larger, and an unknown distance counts as this

_UNSPACED = "\u0e00-\u0eff\u2e80-\u9fff\uac00-\ud7af"  # scripts in which a line may end after any letter
PIECE = re.compile(rf"\n|[ \t\r\f]+|[{_UNSPACED}]|[^ \t\r\f\n{_UNSPACED}]+")  # a line's end, a space, or a word
SPACES = " \t\r\f\n"
_WORD_START = re.compile(r"^([^\w\xa0]*+[\w\xa0]+[^\w\xa0]*)")

# The letters of Times and of Arial, by their width as a share of the font size.
_TIMES = {0.18: "'|", 0.25: " ,.", 0.28: "/:;\\ijlt", 0.33: "!()-I[]`fr", 0.39: 'Js"', 0.44: "?acez^{}"}
_TIMES |= {0.5: "#$*0123456789_bdghknopquvxy~", 0.56: "+<=>FPS", 0.61: "ELTZ", 0.67: "BCR", 0.72: "ADGHKNOQUVXYw"}
_TIMES |= {0.78: "&m%M@W"}
_ARIAL = {0.19: "'|", 0.22: "ijl", 0.28: " !,./:;I[\\]ft", 0.33: '()-`r{}"*', 0.5: "Jcksvxyz", 0.61: "FTZ"}
_ARIAL |= {0.56: "#$0123456789?L_abdeghnopqu+<=>~", 0.67: "&ABEKPSVXY", 0.72: "CDHNRUw", 0.78: "GOQ", 0.83: "Mm%W@"}
_TIMES_WIDTHS = {letter: width for width, letters in _TIMES.items() for letter in letters}
_ARIAL_WIDTHS = {letter: width for width, letters in _ARIAL.items() for letter in letters}
_SLACK = 0.97  # for kerning, italics, and the font that stands in on another system

# From the narrowest to the widest.
_CONDENSED, _UNKNOWN, _LIKE_CALIBRI, _LIKE_TIMES, _LIKE_ARIAL, _MONOSPACE = range(6)
_FAMILIES = {
    _LIKE_CALIBRI: "calibri|carlito|aptos|candara|corbel|lato|source sans pro|system-ui|segoe ui|-apple-system",
    _LIKE_TIMES: "serif|times|times new roman|georgia|cambria|tahoma|blinkmacsystemfont|ui-sans-serif|ubuntu",
    _LIKE_ARIAL: "sans-serif|arial|helvetica|helvetica neue|verdana|roboto|open sans|noto sans|inter|trebuchet ms",
    _MONOSPACE: "monospace|courier|courier new|consolas|menlo|monaco|ui-monospace",
}
_FAMILY_BY_NAME = {name: family for family, names in _FAMILIES.items() for name in names.split("|")}
_NAMED_CONDENSED = re.compile("narrow|cond|compress|gothic|script|icon|symbol")
_SHARE_OF_TIMES = {_CONDENSED: 0.7, _UNKNOWN: 0.88, _LIKE_CALIBRI: 0.98}

_NAMED_SIZES = {"xx-small": 9, "x-small": 10, "small": 13, "medium": 16, "large": 18, "x-large": 24, "xx-large": 32}
_RELATIVE_SIZES = {"smaller": "0.83em", "larger": "1.2em"}
_DEPENDS_ON_VIEWER = re.compile(r"%|v[whmib]|ch|ex")
_NUMBER = re.compile(r"\d{0,4}\.?\d+")


class Viewer(NamedTuple):
    """One guess at what the page does not say. Lengths are in points."""

    screen: float  # its width
    stretch: float  # how much wider than the narrowest its letters are
    unknown_size: float  # of a font whose size cannot be worked out
    unknown_rem: float


class Lettering(NamedTuple):
    """What text inherits that decides how much room it takes. Lengths are in points."""

    viewer: Viewer
    size: float = css.USUAL_POINTS
    rem: float = css.USUAL_POINTS
    is_browser_size: bool = True  # the size follows from the browser's setting, and from no length of the page
    fonts: str = "serif"
    line_height: str = "normal"  # or a factor, or a length in points
    letter_spacing: float = 0
    word_spacing: float = 0
    white_space: str = "normal"
    text_transform: str = "none"
    direction: str = "ltr"
    indent: str = "0"
    is_vertical: bool = False
    breaks_words: bool = False

    @classmethod
    def under_unknown_sheet(cls, viewer: Viewer) -> "Lettering":
        size = max(viewer.unknown_size, 12 * PIXEL)
        return cls(viewer, size, viewer.unknown_rem, fonts="unknown", line_height="1")

    def inside(self, tag: str, style: Style) -> "Lettering":
        """Return the lettering inside an element with this style."""
        style = {name: value for name, value in style.items() if value != "inherit"}
        inner = self._resized(style.get("font-size", "1em"))._replace(fonts=style.get("font-family", self.fonts))
        return inner._replace(
            rem=inner.size if tag == "html" and "font-size" in style else self.rem,
            line_height=inner._line_height(style.get("line-height", self.line_height)),
            letter_spacing=inner._spacing(style.get("letter-spacing"), self.letter_spacing),
            word_spacing=inner._spacing(style.get("word-spacing"), self.word_spacing),
            white_space=style.get("white-space", self.white_space),
            text_transform=style.get("text-transform", self.text_transform),
            direction=style.get("direction", self.direction),
            indent=style.get("text-indent", self.indent),
            is_vertical=self.is_vertical or style.get("writing-mode", "horizontal-tb") != "horizontal-tb",
            breaks_words=self.breaks_words or style.get("word-break") == "break-all" or style.get("hyphens") == "auto",
        )

    def length(self, text: str, whole: float | None = None) -> float | None:
        """Return a length in points, or None if it is not known. `whole` is what a percentage refers to."""
        if text.endswith("%") and whole is not None:
            length = css.points(text, whole)
        elif _DEPENDS_ON_VIEWER.search(text):
            length = None
        elif text.endswith("rem"):
            length = css.points(text.replace("rem", "em"), self.rem)
        else:
            length = css.points(text, self.points)
        return None if length is None else min(max(length, -FAR), FAR)

    @property
    def points(self) -> float:
        """The size of the letters. Browsers have a smaller setting for plain `monospace`."""
        if self.is_browser_size and self.fonts == "monospace":
            return self.size * 13 / 16
        return self.size

    @property
    def _drawn_points(self) -> float:
        return _whole_pixels(self.points) if self.fonts == "monospace" else self.points  # browsers may round it down

    @property
    def wraps(self) -> bool:
        return self.white_space not in ("nowrap", "pre")

    @property
    def keeps_line_ends(self) -> bool:
        return self.white_space in ("pre", "pre-wrap", "pre-line", "break-spaces")

    @property
    def line(self) -> float:
        """The height of a line."""
        if self.line_height == "normal":
            factor = 1.1 if _family(self.fonts) <= _UNKNOWN else 1.15
            return _whole_pixels(factor * math.sqrt(self.viewer.stretch) * self._drawn_points)
        if self.line_height.endswith("pt"):
            return float(self.line_height.removesuffix("pt"))
        return float(self.line_height) * self.points

    def width(self, text: str) -> float:
        if self.text_transform != "none":
            text = text.upper() if self.text_transform == "uppercase" else text.lower()
        ems, letters = _measured(text, _family(self.fonts))
        spacing = letters * self.letter_spacing + (self.word_spacing if text == " " else 0)
        return max(ems * self._drawn_points * self.viewer.stretch + spacing, 0)

    def part_widths(self, word: str) -> list[float]:
        """Return the widths of a word's letters, or else of its start and of what follows a hyphen or a slash."""
        if self.breaks_words:
            return list(map(self.width, word))
        return [self.width(part) for part in _WORD_START.split(word, maxsplit=1) if part]

    def _resized(self, text: str) -> "Lettering":
        if text in _NAMED_SIZES:
            return self._replace(size=_NAMED_SIZES[text] * PIXEL, is_browser_size=True)
        text = _RELATIVE_SIZES.get(text, text)
        size = self._replace(is_browser_size=False).length(text, self.size)
        if size is None:
            return self._replace(size=self.viewer.unknown_size)
        is_relative = text.endswith(("em", "%")) and not text.endswith("rem")
        return self._replace(size=max(size, 0), is_browser_size=self.is_browser_size and is_relative)

    def _line_height(self, text: str) -> str:
        if text == "normal" or _NUMBER.fullmatch(text):
            return text
        length = self.length(text, self.points)
        return "0.8" if length is None else f"{max(length, 0)}pt"

    def _spacing(self, text: str | None, inherited: float) -> float:
        if text is None:
            return inherited
        length = 0 if text == "normal" else self.length(text)
        return -0.05 * self.points if length is None else length


def _whole_pixels(points: float) -> float:
    return math.floor(points / PIXEL) * PIXEL


@lru_cache(maxsize=256)
def _family(fonts: str) -> int:
    """Return the narrowest family in a list of fonts, because the viewer may have any of them."""
    if _NAMED_CONDENSED.search(fonts):
        return _CONDENSED
    return min(_FAMILY_BY_NAME.get(name.strip(" \"'"), _UNKNOWN) for name in fonts.split(","))


@lru_cache(maxsize=16384)
def _measured(text: str, family: int) -> tuple[float, int]:
    """Return the width of the text as a multiple of the font size, and how many of its characters take room."""
    widths = [_letter_width(letter, family) for letter in unicodedata.normalize("NFD", text)]
    return sum(widths), sum(map(bool, widths))


@lru_cache(maxsize=4096)
def _letter_width(letter: str, family: int) -> float:
    if unicodedata.category(letter)[0] in "MC" or "\u1160" <= letter <= "\u11ff":  # the end of a Korean syllable
        return 0
    if unicodedata.east_asian_width(letter) in "WF" and letter.isalpha():
        return 0.85
    if family == _MONOSPACE and letter.isascii():
        return 0.55  # as in Consolas
    widths = _ARIAL_WIDTHS if family == _LIKE_ARIAL else _TIMES_WIDTHS
    width = widths.get(letter, 0.35 if letter.isalnum() else 0.2) * _SHARE_OF_TIMES.get(family, 1)
    if letter.isupper():  # pairs of capitals are set closer, and those of Roboto and Calibri are narrow
        width *= {_LIKE_TIMES: 0.95, _LIKE_ARIAL: 0.9}.get(family, 0.83)
    return width * _SLACK
