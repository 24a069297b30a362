"""Read one page: its visible text as runs, its drawn lines and its pictures, and what was hidden."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache

import pypdfium2
from PIL import Image

from docweir.model import hidden
from docweir.model.blocks import Box
from docweir.readers.pdf.content.annotations import Annotations, open_flattened
from docweir.readers.pdf.content.corrections import find_corrections, lifted
from docweir.readers.pdf.content.doubts import Sorted
from docweir.readers.pdf.content.formulas import has_tall_formula, inline_formulas
from docweir.readers.pdf.content.fragments import cut_at_walls
from docweir.readers.pdf.content.gradients import mark_gradients
from docweir.readers.pdf.content.graphics import Graphics, joined_rules, read_graphics
from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.lost_letters import mark_lost_letters, restore_ligatures, without_lost_letters
from docweir.readers.pdf.content.objects import PageObjects, boxes_of
from docweir.readers.pdf.content.overprints import hide_overprinted, whiten_wiped_out
from docweir.readers.pdf.content.replacements import remove_false_replacements
from docweir.readers.pdf.content.scripts import each_with_its_script, respell_small_figures, with_scripts_in_place
from docweir.readers.pdf.content.snapshots import Camera
from docweir.readers.pdf.content.spelling import drop_repeated_syllables, spell
from docweir.readers.pdf.content.strikes import (
    mark_struck,
    odd_strokes,
    pictured_strokes,
    thick_strokes,
    without_typed_strokes,
)
from docweir.readers.pdf.content.symbols import read_symbols
from docweir.readers.pdf.content.typed_notes import is_visible
from docweir.readers.pdf.content.visibility import sort_by_visibility
from docweir.readers.pdf.content.words import level_runs, turned_runs, without_repeats
from docweir.readers.pdf.geometry import RIGHT_TO_LEFT, Page, Rule, Run, Word, lines_of, pieces

_SHORTEST_LINE = 30  # points
_UNREADABLE = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")


@dataclass(slots=True)
class Content:
    """An open page, with its text grouped by whether a person can see it."""

    number: int
    native: pypdfium2.PdfPage
    annotations: Annotations
    objects: PageObjects
    letters: Letters
    graphics: Graphics
    text: Sorted

    @property
    def turn(self) -> int:
        """How far the text is turned clockwise on the displayed page."""
        return int(self.native.get_rotation() - self.letters.angle) % 360

    @property
    def is_ocr_layer(self) -> bool:
        """Whether most of the page's text is an OCR layer over a scan."""
        return bool(self.text.scanned) and _length(self.text.scanned) > _length(self.text.visible)

    @property
    def unreadable_share(self) -> float:
        """The share of the visible letters that map to no real character. A few, such as bullets, do not count."""
        if self.letters.text.replace("\r\n", "").isprintable() and "\ufffd" not in self.letters.text:
            return 0
        shown = "".join(self.letters.text[fragment.start : fragment.stop] for fragment in self.text.visible)
        count = len(_UNREADABLE.findall(shown))
        return count / len(shown.replace(" ", "")) if count > 5 else 0

    @property
    def has_unreported_lines(self) -> bool:
        """Whether the page has only vertical lines in a font that is not in the file. PDFium skips such lines."""
        if self.letters.text:
            return False
        boxes = boxes_of(self.objects.texts()[0])
        return any(left == right and top - bottom > _SHORTEST_LINE for left, bottom, right, top in boxes)

    @property
    def hidden_text(self) -> list[tuple[str, Fragment]]:
        """The hidden fragments with letters or digits, each with how it is hidden.

        Shadows of visible text are left out.
        """
        worded = [(way, fragment) for way, fragment in self.text.hidden if any(map(str.isalnum, fragment.text))]
        visible: dict[str, list[Fragment]] = {}
        for fragment in self.text.visible if worded else ():
            visible.setdefault(self.letters.text[fragment.start : fragment.stop], []).append(fragment)
        return [(way, each) for way, each in worded if not any(map(each.is_copy_of, visible.get(each.text, ())))]


@contextmanager
def open_content(
    document: pypdfium2.PdfDocument, number: int, has_layers: bool, has_gradients: bool = True
) -> Iterator[Content]:
    """Open the page with this number, counted from 1, and find out which of its text a person can see.

    The two flags say what the file may have. Where one is false, a slow check is skipped.
    """
    native, annotations = open_flattened(document, number - 1)
    with closing(native), ExitStack() as text_pages:
        objects = PageObjects(native, has_layers)

        def new_text_page() -> pypdfium2.PdfTextPage:
            text_page: pypdfium2.PdfTextPage = native.get_textpage()
            text_pages.callback(text_page.close)
            return text_page

        def read_letters() -> Letters:
            return _read_letters(native, new_text_page(), objects)

        letters, false_replacements = remove_false_replacements(document, read_letters)
        annotations.hidden_text += false_replacements
        if whiten_wiped_out(letters, objects):
            letters = read_letters()
        graphics = read_graphics(objects, letters.to_upright)
        if has_gradients:
            mark_gradients(native, letters, objects, graphics.shapes)
        redactions = [letters.to_upright.box(box) for box in annotations.redactions]
        text = sort_by_visibility(native, letters, objects, graphics.areas, redactions)
        corrections = find_corrections(text, letters, objects)
        if corrections:
            with lifted(corrections):
                text_page = new_text_page()
            letters = _read_letters(native, text_page, objects)
            text = sort_by_visibility(native, letters, objects, graphics.areas, redactions)
        hide_overprinted(text, letters)
        _hide_unseen_notes(annotations, native, letters)
        yield Content(number, native, annotations, objects, letters, graphics, text)


def _hide_unseen_notes(annotations: Annotations, native: pypdfium2.PdfPage, letters: Letters) -> None:
    """Move the typed notes that a person cannot see to the annotations' hidden text."""
    notes, annotations.typed = annotations.typed, []
    for note in notes:
        if is_visible(note, native, letters):
            annotations.typed.append(note)
        else:
            annotations.hidden_text.append((note.box, note.text))


def _read_letters(native: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage, objects: PageObjects) -> Letters:
    letters = Letters(native, text_page, objects)
    respell_small_figures(letters)
    mark_lost_letters(letters)
    drop_repeated_syllables(letters)
    return letters


def to_page(content: Content) -> Page:
    """Make the page that layout works on, and report its hidden text."""
    letters, graphics = content.letters, content.graphics
    down = joined_rules(graphics.down)
    fragments, across = _with_struck_marked(_fragments_to_read(content), content)
    fragments = cut_at_walls(fragments, down, letters)
    fragments = spell(fragments, letters, content.objects)
    restore_ligatures(fragments, letters)
    fragments, has_lost_letters = without_lost_letters(fragments, letters)
    level = [fragment for fragment in fragments if not fragment.style.angle]
    level, across = inline_formulas(with_scripts_in_place(level, letters), across, letters)
    page = Page(
        number=content.number,
        width=letters.width,
        height=letters.height,
        runs=[],
        turned=turned_runs([fragment for fragment in fragments if fragment.style.angle], letters),
        across=joined_rules(across),
        down=down,
        drawings=[],
        turn=content.turn,
        has_lost_letters=has_lost_letters,
        has_tall_formula=has_tall_formula(level, letters),
    )
    has_right_to_left = bool(RIGHT_TO_LEFT.search(letters.text))
    if has_right_to_left:
        # The order of the file says nothing about such text, so each word is placed by itself.
        page.runs = [run for word in each_with_its_script(level) for run in level_runs(word, letters)]
    else:
        page.runs = level_runs(level, letters)
    _add_annotations(page, content)
    _add_symbols(page, content)
    if has_right_to_left:
        _arrange_right_to_left(page)
    return page


def _fragments_to_read(content: Content) -> list[Fragment]:
    place = f"page {content.number}"
    extra = [fragment for way, fragment in content.hidden_text if not hidden.leave_out(way, place)]
    extra += content.text.scanned
    fragments = content.text.visible
    if extra:
        fragments = sorted(fragments + extra, key=lambda fragment: fragment.start)
    fragments = [fragment for fragment in fragments if fragment.style.size > 0]
    return without_repeats(fragments, content.letters) if extra or content.text.has_overlap else fragments


def _length(fragments: list[Fragment]) -> int:
    return sum([len(fragment.text) - fragment.text.count(" ") for fragment in fragments])


def _with_struck_marked(fragments: list[Fragment], content: Content) -> tuple[list[Fragment], list[Rule]]:
    """Return the fragments with the crossed-out ones marked, and the horizontal lines that cross nothing out."""
    letters, graphics = content.letters, content.graphics
    fragments, typed = without_typed_strokes(fragments) if content.text.has_overlap else (fragments, [])
    pictured = pictured_strokes(graphics.shapes, fragments, content.native, letters, content.objects)
    annotated = [_middle_line(letters.to_upright.box(box)) for box in content.annotations.strike_outs]
    no_rules = {*typed, *annotated, *pictured, *odd_strokes(graphics.shapes), *thick_strokes(graphics.shapes, letters)}
    fragments, unused = mark_struck(fragments, [*graphics.across, *no_rules], letters, graphics)
    return fragments, [stroke for stroke in unused if stroke not in no_rules]


def _middle_line(box: Box) -> Rule:
    left, top, right, bottom = box
    return Rule(top + 0.55 * (bottom - top), left, right)


def _add_annotations(page: Page, content: Content) -> None:
    """Add to `page` the notes, form values and tick boxes that were not merged into the PDF page's content."""
    to_upright = content.letters.to_upright
    typed = [(note.box, note.text) for note in content.annotations.typed]
    if content.annotations.hidden_text and not hidden.leave_out("hidden notes or form fields", f"page {page.number}"):
        typed = typed + content.annotations.hidden_text
    for box, text in typed:
        page.turned.append(Run(*to_upright.box(box), text))
    for box, text in content.annotations.fields:
        place = Run(*to_upright.box(box))
        # The field takes the height of its label, so that it joins the label's line.
        level = [run for run in page.runs if place.top < run.y < place.bottom]
        label = min(level, key=lambda run: min(abs(run.left - place.right), abs(place.left - run.right)), default=place)
        is_before_label = 0 < label.left - place.right < 2 * label.height
        right = label.left - 0.3 * label.height if is_before_label else place.right
        page.runs.append(Run(place.left, label.top, right, label.bottom, text, label.size or place.height))


def _add_symbols(page: Page, content: Content) -> None:
    """Add drawn bullets, ticks and crosses to the page's text, and list the other drawings."""

    @cache
    def whole_page() -> tuple[Camera, Image.Image]:
        camera = Camera(content.native, content.letters, (0, 0, page.width, page.height))
        return camera, camera.take()

    def picture_of(box: Box) -> Image.Image:
        camera, picture = whole_page()
        return camera.crop(picture, box)

    shapes = content.graphics.shapes
    signs, page.signs, used = read_symbols(shapes, page.runs, picture_of)
    page.runs += signs
    # One or two slopes are more likely to divide a table's corner cell than to be the line of a chart.
    has_chart_line = sum(shape.slopes for shape in shapes if shape not in used) > 4
    drawn = [shape for shape in shapes if shape.has_curves or (shape.slopes and has_chart_line)]
    page.drawings = [Run(*shape.box) for shape in drawn if shape not in used]


def _arrange_right_to_left(page: Page) -> None:
    """Regroup the page's runs by their positions, for a page with right-to-left text.

    If most of the text is right-to-left, first negate every x, so that layout can work from left to right.
    """
    text = page.text()
    page.mirrored = 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))
    if page.mirrored:
        for run in (*page.runs, *page.turned, *page.drawings, *page.signs):
            run.left, run.right = -run.right, -run.left
        page.across = sorted(Rule(rule.at, -rule.end, -rule.start) for rule in page.across)
        page.down = sorted(Rule(-rule.at, rule.start, rule.end) for rule in page.down)
    phrases = []
    for line in lines_of(page.runs):
        for phrase in pieces(line, 0.6):
            words = [Word(word.left, word.right, word.text) for word in phrase.words()]
            phrases.append(replace(phrase, own_words=words, parts=()))
    page.runs = phrases
