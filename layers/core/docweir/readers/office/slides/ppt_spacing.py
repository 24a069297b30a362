"""Read the formatting that places text in a PPT. Codes are those of Microsoft's [MS-PPT] and [MS-ODRAW]."""

import io

from docweir.readers.office.binary import Record, number
from docweir.readers.office.runs import Run
from docweir.readers.office.slides.content import EMUS_IN_POINT, Spacing, TextBox

Styles = dict[tuple[int, int], dict[str, int]]  # formatting, by the kind of text and the paragraph's level

UNITS_IN_POINT = 8
# The fields of a run's and a paragraph's formatting in their stored order: the mask that announces each, and its size.
_RUN_FIELDS = {"style": (0xFFFF, 2), "font": (1 << 16, 2), "asian font": (1 << 21, 2), "latin font": (1 << 22, 2)}
_RUN_FIELDS |= {"symbol font": (1 << 23, 2), "size": (1 << 17, 2), "colour": (1 << 18, 4), "shift": (1 << 19, 2)}
_PARAGRAPH_FIELDS = {"bullet": (0xF, 2), "bullet sign": (1 << 7, 2), "bullet font": (1 << 4, 2)}
_PARAGRAPH_FIELDS |= {"bullet size": (1 << 6, 2), "bullet colour": (1 << 5, 4), "alignment": (1 << 11, 2)}
_PARAGRAPH_FIELDS |= {"line": (1 << 12, 2), "before": (1 << 13, 2), "after": (1 << 14, 2), "indent": (1 << 8, 2)}
_PARAGRAPH_FIELDS |= {"first indent": (1 << 10, 2), "tab size": (1 << 15, 2), "tab stops": (1 << 20, 2)}
_AFTER_TABS = [(1 << 16, 2), (7 << 17, 2), (1 << 21, 2)]
_MASTER_STYLE, _LEVELS = 0x0FA3, 5
_BASE_KINDS = {5: 1, 6: 0, 7: 1, 8: 1}  # these kinds of text are variants of the title, 0, or of the body, 1
_ALIGNMENTS = {0: 0.0, 1: 0.5, 2: 1.0, 3: 0.0}
# Among a shape's properties.
_MARGINS = {0x81: 91_440, 0x82: 45_720, 0x83: 91_440, 0x84: 45_720}  # with their usual values
_WRAPPING, _ANCHOR, _TEXT_FLOW, _TEXT_TURN, _LINE_WIDTH, _LINE_SWITCHES = 0x85, 0x87, 0x88, 0x89, 0x1CB, 0x1FF
_NO_WRAPPING = 2
_ANCHORS = (0, 0.5, 1, 0, 0.5, 1)  # in the last three, the text is also centred sideways
_HAS_LINE, _IS_LINE_SET = 0x8, 0x80000


def run_fields(stored: io.BytesIO, mask: int) -> dict[str, bytes]:
    return {name: stored.read(size) for name, (bits, size) in _RUN_FIELDS.items() if mask & bits}


def paragraph_fields(stored: io.BytesIO, mask: int) -> dict[str, int]:
    fields = {}
    for name, (bits, size) in _PARAGRAPH_FIELDS.items():
        if mask & bits:
            fields[name] = number(stored.read(size), is_signed=True)
    stored.read(4 * max(fields.get("tab stops", 0), 0))
    stored.read(sum(size for bits, size in _AFTER_TABS if mask & bits))
    if mask & 1:
        fields["has bullet"] = fields["bullet"] & 1
    return fields


def master_styles(environment: Record, master: Record) -> Styles:
    """Return the formatting that the document's environment and a master give to each kind of text."""
    styles: Styles = {}
    for record in [*environment.children(_MASTER_STYLE), *master.children(_MASTER_STYLE)]:
        kind = record.instance
        stored = io.BytesIO(record.body)
        count = number(stored.read(2))
        for level in range(_LEVELS):
            inherited = styles.get((_BASE_KINDS[kind], level) if kind in _BASE_KINDS else (kind, level - 1), {})
            own = _level_style(stored, kind) if level < count else {}
            styles[kind, level] = inherited | own
    return styles


def _level_style(stored: io.BytesIO, kind: int) -> dict[str, int]:
    stored.read(2 if kind in _BASE_KINDS else 0)  # the level's number
    fields = paragraph_fields(stored, number(stored.read(4)))
    of_runs = run_fields(stored, number(stored.read(4)))
    if "size" in of_runs:
        fields["size"] = number(of_runs["size"])
    return fields


def spacing(runs: list[Run], fields: dict[str, int]) -> Spacing:
    """Return a paragraph's spacing. `fields` has its own formatting and that of its master."""
    inherited = fields.get("size", 0)
    sizes = {run.look.size or inherited for run in runs} or {inherited}

    def gap(stored: int) -> float:
        """A negative number is a length, and a positive one is a percentage of a line."""
        return -stored / UNITS_IN_POINT if stored < 0 else stored / 100 * max(sizes)

    line = fields.get("line", 100)
    return Spacing(
        sizes=sizes if all(sizes) else (),
        before=gap(fields.get("before", 0)),
        after=gap(fields.get("after", 0)),
        line_share=line / 100 if line > 0 else 1,
        line_height=gap(line) if line < 0 else 0,
        indent=fields.get("indent", 0) / UNITS_IN_POINT,
        alignment=_ALIGNMENTS.get(fields.get("alignment", -1)),
    )


def text_box(options: dict[int, int]) -> TextBox | None:
    """Return how a shape with these properties places its text, or None if the text is turned."""
    anchor = options.get(_ANCHOR, 0)
    if options.get(_TEXT_FLOW) or options.get(_TEXT_TURN) or anchor >= len(_ANCHORS):
        return None
    margins = tuple(options.get(code, usual) / EMUS_IN_POINT for code, usual in _MARGINS.items())
    if max(margins) * EMUS_IN_POINT >= 1 << 31:  # a negative one
        return None
    return TextBox(_ANCHORS[anchor], margins, wraps=options.get(_WRAPPING) != _NO_WRAPPING, is_shifted=anchor >= 3)


def line_width(options: dict[int, int]) -> float:
    is_off = options.get(_LINE_SWITCHES, 0) & (_HAS_LINE | _IS_LINE_SET) == _IS_LINE_SET
    return 0 if is_off else options.get(_LINE_WIDTH, 0) / EMUS_IN_POINT
