"""Read the formatting that places text in an ODP."""

from xml.etree.ElementTree import Element

from docweir.readers.office.opendocument.styles import Properties, Styles, points
from docweir.readers.office.slides.content import Spacing, TextBox

_USUAL_SIZE = "18pt"
_ANCHORS = {"top": 0.0, "middle": 0.5, "bottom": 1.0}
_ALIGNMENTS = {"start": 0.0, "left": 0.0, "justify": 0.0, "center": 0.5, "end": 1.0, "right": 1.0}
_SIDES = ("left", "top", "right", "bottom")


def text_box(properties: Properties) -> TextBox | None:
    """Return how a shape or a cell places its text, or None if the text is turned, stretched, moving or in columns."""
    options = {name.removeprefix("graphic:"): setting for name, setting in properties.items()}
    anchor = _ANCHORS.get(options.get("textarea-vertical-align", "top"))
    modes = (options.get("writing-mode", ""), options.get("paragraph:writing-mode", ""))
    is_turned = any(mode.startswith(("tb", "bt")) for mode in modes) or "table-cell:rotation-angle" in options
    fit = options.get("fit-to-size", "false")
    shrinks = options.get("shrink-to-fit") == "true" or fit == "shrink-to-fit"
    is_stretched = fit != "false" and not shrinks
    is_moving = options.get("animation", "none") != "none"
    has_columns = options.get("column-count", "1") not in ("0", "1")
    if anchor is None or is_turned or is_stretched or is_moving or has_columns:
        return None
    return TextBox(
        anchor,
        margins=tuple(points(options.get(f"padding-{side}") or options.get("padding")) for side in _SIDES),
        wraps=options.get("wrap-option") != "no-wrap" and options.get("auto-grow-width") != "true",
        shrinks=shrinks,
        is_shifted=options.get("textarea-horizontal-align") in ("center", "right"),
    )


def spacing(paragraph: Element, level: int, of_shape: Properties, styles: Styles) -> Spacing:
    """Return the spacing of a paragraph at this level of a list."""
    properties = styles.properties("graphic", "") | of_shape
    for name in (of_shape.get("name", ""), of_shape.get("parent-style-name", "")):
        if level and name.endswith("-outline1"):  # each level of a slide's body has a style of its own
            properties |= styles.properties("presentation", f"{name.removesuffix('1')}{level + 1}")
    properties |= styles.properties("paragraph", paragraph.get("style-name"))

    inherited = properties.get("text:font-size", _USUAL_SIZE)
    spans = [styles.properties("text", span.get("style-name")) for span in paragraph.iter("span")]
    sizes = {points(span.get("text:font-size", inherited)) for span in spans}
    if not spans or paragraph.text or any(child.tail for child in paragraph):
        sizes.add(points(inherited))
    line = properties.get("paragraph:line-height", "")
    return Spacing(
        sizes=sizes if all(sizes) else (),
        before=points(properties.get("paragraph:margin-top")),
        after=points(properties.get("paragraph:margin-bottom")),
        line_share=float(line.removesuffix("%")) / 100 if line.endswith("%") else 1,
        line_height=points(line),
        indent=points(properties.get("paragraph:margin-left")),
        alignment=_ALIGNMENTS.get(properties.get("paragraph:text-align", "")),
    )
