"""A deck in which shapes lie on text, near it and behind it, and in which text runs off the slide.

Each hidden passage starts with SECRET, and each that must stay with SHOWN. tests/fixtures/office holds LibreOffice's
copies in the other formats. To make those again, run `python -m tests.unit.readers.office.layered`.
"""

import pptx
from pptx.dml.color import RGBColor
from pptx.enum.shapes import MSO_CONNECTOR, MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE
from pptx.util import Inches, Pt

from tests.unit.readers.office.samples import make_copies, rectangle, text_box

BLACK, WHITE = "000000", "FFFFFF"


def bullets(slide, *points):
    """Fill the body, whose lines are 0.6 inches apart and start 1.8 inches down."""
    frame = slide.placeholders[1].text_frame
    frame.text, frame.auto_size = "\n".join(points), MSO_AUTO_SIZE.NONE
    return frame


def table(slide, rows):
    """Add a table at 1 by 2 inches, with cells of 3 by 0.5."""
    made = slide.shapes.add_table(len(rows), 2, *map(Inches, (1, 2, 6, len(rows) / 2))).table
    for top, row in enumerate(rows):
        for left, text in enumerate(row):
            made.cell(top, left).text = text


def oval(slide, *place):
    drawn = slide.shapes.add_shape(MSO_SHAPE.OVAL, *map(Inches, place))
    drawn.fill.solid()
    drawn.fill.fore_color.rgb = RGBColor(200, 0, 0)


def shapes_in_the_empty_part_of_a_body(slide):
    bullets(slide, "SHOWN one", "SHOWN two")
    rectangle(slide, 1, 5, BLACK, 3, 0.3)
    rectangle(slide, 5, 5, WHITE, 2, 0.6)
    rectangle(slide, 6.5, 1.9, BLACK, 2, 0.3)


def a_bar_on_one_bullet(slide):
    bullets(slide, "SHOWN above", "SECRET point", "SHOWN below")
    rectangle(slide, 2, 2.5, BLACK, 1.5, 0.45)


def bars_on_text_at_the_bottom_of_its_box(slide):
    text_box(slide, 1, 1, "SHOWN above\nSECRET last line", height=4).text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
    rectangle(slide, 1, 1, BLACK, 2, 0.3)
    rectangle(slide, 1, 4.68, BLACK, 1, 0.3)


def a_panel_over_the_last_bullet(slide):
    bullets(slide, "SHOWN first", "", "", "SECRET point")
    rectangle(slide, 0.2, 3, "2266CC", 9.5, 3)


def bars_on_cells(slide):
    table(slide, [["Name", "Pay"], ["SHOWN Ann", "SECRET 91,000"], ["SHOWN Bo", "SHOWN 5"], ["SECRET Cy", "SHOWN 6"]])
    rectangle(slide, 4, 2.5, BLACK, 3, 0.5)
    rectangle(slide, 1, 3.55, BLACK, 0.9, 0.3)


def rows_below_the_slide(slide):
    table(slide, [["SHOWN row" if row < 11 else "SECRET row", str(row)] for row in range(14)])


def bullets_below_the_slide(slide):
    bullets(slide, "SHOWN first", *[""] * 5, "SHOWN low", *[""] * 8, "SECRET pushed off")


def ovals(slide):
    text_box(slide, 3.5, 2.8, "SECRET middle", 2.5, 0.4)
    text_box(slide, 1, 1, "SHOWN", 1.2, 0.4)
    oval(slide, 1, 1, 8, 4)


def white_text_and_thick_lines(slide):
    line = slide.shapes.add_connector(MSO_CONNECTOR.STRAIGHT, *map(Inches, (0, 1.3, 9, 1.3)))
    line.line.width = Pt(50)
    text_box(slide, 1, 1, "SHOWN on a line", height=0.25, colour=WHITE)
    text_box(slide, 1, 2.5, "SECRET far from it", height=0.4, colour=WHITE)


def a_group_that_one_member_fills(slide):
    slide.shapes.add_group_shape([rectangle(slide, 1, 1, "DDEEFF"), text_box(slide, 1.2, 1.2, "SHOWN on a card")])


SCENES = [
    shapes_in_the_empty_part_of_a_body,
    a_bar_on_one_bullet,
    bars_on_text_at_the_bottom_of_its_box,
    a_panel_over_the_last_bullet,
    bars_on_cells,
    rows_below_the_slide,
    bullets_below_the_slide,
    ovals,
    white_text_and_thick_lines,
    a_group_that_one_member_fills,
]


def layered(scenes=SCENES):
    made = pptx.Presentation()
    for scene in scenes:
        scene(made.slides.add_slide(made.slide_layouts[1]))
    return made


if __name__ == "__main__":
    make_copies({"layered.pptx": layered}, {"layered.pptx": ["ppt", "odp"]})
