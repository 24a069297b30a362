"""Work out the fill that a DOCX table's style gives to each cell."""

from xml.etree.ElementTree import Element

from docweir.readers.office.colours import NO_COLOUR, UNKNOWN
from docweir.readers.office.package import is_true, value
from docweir.readers.office.word.docx_styles import Styles, shading

# The switches of a table's `tblLook`. Word 2007 saves them as these bits, and later versions also by name.
_SWITCHES = {"firstRow": 0x20, "lastRow": 0x40, "firstColumn": 0x80, "lastColumn": 0x100}
_SWITCHES |= {"noHBand": 0x200, "noVBand": 0x400}
_USUAL_SWITCHES = "04A0"
_CORNERS = ("nwCell", "neCell", "swCell", "seCell")


class TableFills:
    def __init__(self, table: Element, styles: Styles) -> None:
        self._whole = NO_COLOUR
        self._parts: dict[str, str] = {}  # by a name such as "firstRow"
        self._has_wide_bands = False
        for style in reversed(styles.chain(value(table, "tblPr/tblStyle"))):
            self._whole = _fill(style) or self._whole
            self._parts |= {part.get("type", ""): _fill(part) for part in style.iterfind("tblStylePr") if _fill(part)}
            sizes = {value(style, f"tblPr/tblStyle{axis}BandSize", "1") for axis in ("Row", "Col")}
            self._has_wide_bands |= sizes != {"1"}
        self._whole = _fill(table) or self._parts.pop("wholeTable", self._whole)
        self._on = _switches(table.find("tblPr/tblLook")) if self._parts else set()

    def of_cell(self, row: int, column: int, is_last_row: bool, is_last_column: bool, is_header: bool) -> str:
        """Return the fill of a cell that has none of its own. Rows and columns count from 0."""
        if not self._parts:
            return self._whole
        on = self._on
        applies = {
            "firstRow": "firstRow" in on and (row == 0 or is_header),
            "lastRow": "lastRow" in on and is_last_row,
            "firstCol": "firstColumn" in on and column == 0,
            "lastCol": "lastColumn" in on and is_last_column,
            f"band{(row + ('firstRow' in on)) % 2 + 1}Horz": "noHBand" not in on,
            f"band{(column + ('firstColumn' in on)) % 2 + 1}Vert": "noVBand" not in on,
        }
        fills = {self._parts[name] for name, is_in_part in applies.items() if is_in_part and name in self._parts}
        is_corner = (row == 0 or is_last_row) and (column == 0 or is_last_column)
        has_corner_fill = is_corner and not self._parts.keys().isdisjoint(_CORNERS)
        if len(fills) > 1 or has_corner_fill or self._has_wide_bands:
            return UNKNOWN  # programs differ in which part wins
        return fills.pop() if fills else self._whole


def _fill(holder: Element) -> str:
    return shading(holder.find("tcPr/shd")) or shading(holder.find("tblPr/shd"))


def _switches(look: Element | None) -> set[str]:
    """Return the options that a `tblLook` element turns on, such as "firstRow"."""
    attributes = {} if look is None else look.attrib
    if attributes.keys() & _SWITCHES:
        return {name for name in _SWITCHES if is_true(attributes.get(name))}
    bits = int(attributes.get("val", _USUAL_SWITCHES), 16)
    return {name for name, bit in _SWITCHES.items() if bits & bit}
