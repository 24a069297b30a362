"""Look up the colours that an XLSX or an XLSB gives by number."""

import importlib
from collections.abc import Mapping, Sequence

from docweir.readers.office.colours import BLACK, UNKNOWN, WHITE, from_rgb, lightened

_THEME_ORDER = ["lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)), "hlink", "folHlink"]
_BLACK_AND_WHITE = {0: BLACK, 1: WHITE, 8: BLACK, 9: WHITE, 64: BLACK, 65: WHITE}
_FIRST_USUAL, _SYSTEM = 8, 64  # the usual palette lies between these. The first eight are the same as the next eight
_EXCEL_97 = 80  # xlrd's number for that version


class Palette:
    """The colours of one workbook. `own` replaces the usual palette, if the file has one."""

    def __init__(self, theme: Mapping[str, str], own: Sequence[str] = ()) -> None:
        self.theme = {"lt1": WHITE, "dk1": BLACK, **theme}
        self._indexed = _BLACK_AND_WHITE | dict(enumerate(own[:_SYSTEM]))

    def themed(self, index: int) -> str:
        return self.theme.get(_THEME_ORDER[index], UNKNOWN) if 0 <= index < len(_THEME_ORDER) else UNKNOWN

    def indexed(self, index: int) -> str:
        if index in self._indexed or not 0 <= index < _SYSTEM:
            return self._indexed.get(index, UNKNOWN)
        usual = importlib.import_module("xlrd.formatting").default_palette[_EXCEL_97]  # few new files need it
        return from_rgb(*usual[index if index < _FIRST_USUAL else index - _FIRST_USUAL])


def tinted(colour: str, tint: float) -> str:
    """Return a variant of the colour. A tint of -1 gives black, and one of 1 gives white."""
    return lightened(colour, 1 - abs(tint), max(tint, 0)) if tint else colour
