"""Read the formatting that places text in a PPTX."""

from xml.etree.ElementTree import Element

from docweir.readers.office.drawings import fraction
from docweir.readers.office.package import is_true
from docweir.readers.office.runs import Run
from docweir.readers.office.slides.content import EMUS_IN_POINT, Spacing, TextBox

_USUAL_SIZE = "1800"  # hundredths of a point
_USUAL_MARGINS = {"l": "91440", "t": "45720", "r": "91440", "b": "45720"}
_ANCHORS = {"t": 0.0, "ctr": 0.5, "b": 1.0}
_ALIGNMENTS = {"l": 0.0, "just": 0.0, "ctr": 0.5, "r": 1.0}
_FITS = ("noAutofit", "normAutofit", "spAutoFit")
_POINTS_IN = {"mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72, "pt": 1, "pc": 12, "pi": 12}


def points(length: str) -> float:
    """Convert a length to points. It is in EMUs unless it names a unit."""
    unit = _POINTS_IN.get(length[-2:])
    return float(length[:-2]) * unit if unit else float(length) / EMUS_IN_POINT


def text_box(settings: list[Element]) -> TextBox | None:
    """Return how a shape places its text, or None if the text is turned, bent or in columns.

    `settings` has the shape's own `bodyPr`, then those that it inherits from.
    """
    options = _merged(settings)
    children = [child for each in settings for child in each]
    is_bent = any(child.tag == "prstTxWarp" and child.get("prst") != "textNoShape" for child in children)
    is_turned = options.get("vert", "horz") != "horz" or options.get("rot", "0") != "0"
    anchor = _ANCHORS.get(options.get("anchor", "t"))
    if is_bent or is_turned or anchor is None or options.get("numCol", "1") != "1":
        return None
    fit = next((child.tag for child in children if child.tag in _FITS), "")
    return TextBox(
        anchor,
        margins=tuple(points(options.get(f"{side}Ins") or usual) for side, usual in _USUAL_MARGINS.items()),
        wraps=options.get("wrap") != "none",
        shrinks=fit == "normAutofit",
        is_shifted=is_true(options.get("anchorCtr")),
    )


def cell_box(cell: Element) -> TextBox | None:
    options = _merged(cell.findall("tcPr"))
    anchor = _ANCHORS.get(options.get("anchor", "t"))
    if anchor is None or options.get("vert", "horz") != "horz":
        return None
    margins = tuple(points(options.get(f"mar{side.upper()}") or usual) for side, usual in _USUAL_MARGINS.items())
    return TextBox(anchor, margins, is_shifted=is_true(options.get("anchorCtr")))


def spacing(paragraph: Element, runs: list[Run], lists: list[Element | None], fit: Element | None = None) -> Spacing:
    """Return a paragraph's spacing.

    `lists` has the lists of levels that it inherits from, the nearest first. `fit` says how far it has been shrunk.
    """
    styles = paragraph.findall("pPr")
    level = f"lvl{int(_merged(styles).get('lvl', 0)) + 1}pPr"
    styles += [style for each in lists if each is not None for style in each.findall(level)]
    options = _merged(styles)
    shrinking = {} if fit is None else fit.attrib

    own_sizes = [run.look.size for run in runs if run.text.strip()]
    defaults = [] if own_sizes else [*paragraph.iter("rPr"), *paragraph.findall("endParaRPr")]
    defaults += [each for style in styles for each in style.findall("defRPr")]
    inherited = float(_merged(defaults).get("sz") or _USUAL_SIZE) / 100
    scale = fraction(shrinking.get("fontScale", "100%"))
    sizes = {(size or inherited) * scale for size in own_sizes or [inherited]}

    line_height, line_share = _length_or_share(styles, "lnSpc")
    before, share_before = _length_or_share(styles, "spcBef")
    after, share_after = _length_or_share(styles, "spcAft")
    return Spacing(
        sizes,
        before=before + share_before * max(sizes),
        after=after + share_after * max(sizes),
        line_share=(line_share or 1) * (1 - fraction(shrinking.get("lnSpcReduction", "0"))),
        line_height=line_height,
        indent=points(options.get("marL") or "0") + max(points(options.get("indent") or "0"), 0),
        alignment=None if is_true(options.get("rtl")) else _ALIGNMENTS.get(options.get("algn", "l")),
    )


def _merged(elements: list[Element]) -> dict[str, str]:
    """Return the attributes of all the elements. The first element that has one wins."""
    return {name: setting for element in reversed(elements) for name, setting in element.items()}


def _length_or_share(styles: list[Element], tag: str) -> tuple[float, float]:
    """Return a setting that is given either in points or as a share of a line. The other one is 0."""
    for style in styles:
        setting = style.find(tag)
        if setting is not None and len(setting):
            amount = setting[0].get("val") or "0"
            return (float(amount) / 100, 0) if setting[0].tag == "spcPts" else (0, fraction(amount))
    return 0, 0
