"""Finds the lines of writing that yielded no text, because they are blurred, faded, covered or were passed over."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from PIL import Image, ImageChops, ImageFilter, ImageOps, ImageStat

from docweir.model.blocks import Box, PageScore, Word
from docweir.readers.ink.judge import StripJudge
from docweir.readers.ink.legible import guess_words
from docweir.readers.ink.remnants import covered_lines
from docweir.readers.ink.shapes import percentile, touches_any
from docweir.readers.ink.sheet import Sheet
from docweir.readers.ink.strips import thick_strips, thin_strips

_WORD_WIDTH = 2.5  # in line heights
_MOST_LINES = 150  # that fit across a page. This limits the work, whatever the boxes of a reply say.
_USUAL_LINES = (70, 35)  # line heights across a page, to try when no box gives the size of the text
_HUGE_LETTERS = 8  # that fit across a page
_LOOSE_BOX = 0.7  # a box is loose if its letters take less of its height
_FAINTEST_INK = 4  # grey levels below the paper
_DARK_PAGE = 100  # a grey level. Text on a darker ground is light.


def with_lost_lines(score: PageScore, page: Image.Image, read: Sequence[Box] | None) -> PageScore:
    """Return the page's score, lowered for each line of writing in its picture that the parser missed.

    Such a line counts as empty words with no confidence, as many as fit its width. `read` has the boxes of the text
    that the parser was sure of. It is None if the parser gives no boxes.
    """
    doubted = [word.box for word in score.weak if word.text and word.box]
    lines = find_lost_lines(page, read, doubted)
    if not lines:
        return score
    weak = [word for word in score.weak if word.text or not word.box or not touches_any(word.box, lines)]
    for line in lines:
        weak += [Word("", 0, box) for box in _cut_into_words(line, page)]
    words = score.words + len(weak) - len(score.weak)
    return replace(score, words=words, weak=weak, lost_lines=max(score.lost_lines, len(lines)))


def find_lost_lines(page: Image.Image, read: Sequence[Box] | None, doubted: Sequence[Box] = ()) -> list[Box]:
    """Return the boxes of the lines of writing outside `read`, the boxes of the text that the parser was sure of.

    If `read` is None, every sharp line counts as read. `doubted` has the boxes of the words read with low confidence.
    """
    page = page.convert("L")
    if read:
        read = [box for box in read if not _is_blur_taken_for_a_letter(page, box)]
    if _ground(page, read or []) < _DARK_PAGE:
        page = ImageOps.invert(page)
    has_boxes = read is not None
    scribbles: list[Box] = []
    if read is None:
        read, scribbles = guess_words(page)
    if not _is_sideways(page, read):
        lost = _lost_lines(page, read, doubted, has_boxes)
        return lost + [box for box in scribbles if not touches_any(box, lost)]
    page = page.transpose(Image.Transpose.TRANSPOSE)
    return _transposed(_lost_lines(page, _transposed(read), _transposed(doubted), has_boxes))


def has_faint_writing(page: Image.Image) -> bool:
    """Check a grey page that looks empty for lines that are faded or blurred."""
    # Most such pages are empty. Their paper is even, once its grain is averaged out, and that is quick to see.
    smooth = page.reduce(4)
    ink = ImageChops.subtract(smooth.filter(ImageFilter.BoxBlur(8)), smooth)
    if sum(ink.histogram()[_FAINTEST_INK:]) < 8:
        return False
    return bool(find_lost_lines(page, []) or find_lost_lines(page.transpose(Image.Transpose.TRANSPOSE), []))


def _lost_lines(page: Image.Image, read: Sequence[Box], doubted: Sequence[Box], has_boxes: bool) -> list[Box]:
    """Return the boxes of the missed lines, on a page whose text is dark and horizontal.

    `has_boxes` is False if `read` was guessed from the picture, and not given by the parser.
    """
    lost: list[Box] = []
    for sheet in _sheets(page, read):
        judge = StripJudge(sheet, [sheet.pixels(box) for box in doubted], list(thick_strips(sheet)), has_boxes)
        found = [
            *filter(judge.is_lost_writing, judge.strips),
            *filter(judge.is_rest_of_covered_line, thin_strips(sheet)),
        ]
        areas = [strip.area for strip in found]
        if has_boxes:  # a guess at the words is too rough to tell a tip of a letter from them
            areas += covered_lines(sheet, judge.weak_words)
        for box in map(sheet.box, areas):
            if not touches_any(box, lost):
                lost.append(box)
    return lost


def _sheets(page: Image.Image, read: Sequence[Box]) -> Iterator[Sheet]:
    """Yield the page at each size at which it is searched."""
    heights = _line_heights(page, read)
    for height in heights:
        yield Sheet(page, height, read)
    share = _inked_share(page, read)
    if share < _LOOSE_BOX and len(heights) == 1:
        # Loose boxes make the letters seem larger than they are, and cover a part of the lines above and below.
        yield Sheet(page, max(heights[0] * share, _across(page) / _MOST_LINES), [_tightened(box) for box in read])


def _tightened(box: Box) -> Box:
    left, top, right, bottom = box
    margin = (bottom - top) * (1 - _LOOSE_BOX) / 2
    return left, top + margin, right, bottom - margin


def _line_heights(page: Image.Image, read: Sequence[Box]) -> list[float]:
    """Return the sizes of text to look for, in pixels."""
    usual = [_across(page) / count for count in _USUAL_LINES]
    if not read:
        return usual
    height = median(bottom - top for _, top, _, bottom in read) * page.height
    if height > 1.5 * max(usual):  # only a title may have been read
        return [height, *usual]
    return [max(height, _across(page) / _MOST_LINES)]


def _inked_share(page: Image.Image, read: Sequence[Box]) -> float:
    """Return how much of a box's height its letters take. Local OCR leaves a wide margin around them."""
    shares = []
    for word in _sampled_words(page, read):
        rows = word.resize((1, word.height), Image.Resampling.BOX).tobytes()
        limit = max(rows) - (max(rows) - min(rows)) / 10
        shares.append(sum(shade <= limit for shade in rows) / len(rows))
    return median(shares or [1])


def _is_blur_taken_for_a_letter(page: Image.Image, box: Box) -> bool:
    """Check for a huge box with nothing sharp in it. OCR reads three blurred lines as 三, with full confidence."""
    area = _cut_out(page, box)
    if min(area.size) < _across(page) / _HUGE_LETTERS:
        return False
    strokes = ImageChops.difference(area, area.filter(ImageFilter.GaussianBlur(3)))
    darkest, lightest = percentile(area, 0.001), percentile(area, 0.999)
    return percentile(strokes, 0.999) < 0.15 * (lightest - darkest)


def _cut_into_words(line: Box, page: Image.Image) -> list[Box]:
    left, top, right, bottom = line
    width, height = (right - left) * page.width, (bottom - top) * page.height
    if height > width:
        return _transposed(_cut_into_words(_transposed([line])[0], page.transpose(Image.Transpose.TRANSPOSE)))
    count = max(1, round(width / height / _WORD_WIDTH))
    edges = [round(left + (right - left) * index / count, 4) for index in range(count + 1)]
    return [(edges[index], round(top, 4), edges[index + 1], round(bottom, 4)) for index in range(count)]


def _ground(page: Image.Image, read: Sequence[Box]) -> float:
    """Return the grey level of the background behind the text in `read`, from 0 for black to 255 for white."""
    return median([ImageStat.Stat(word).median[0] for word in _sampled_words(page, read or [(0, 0, 1, 1)])] or [255])


def _sampled_words(page: Image.Image, read: Sequence[Box]) -> list[Image.Image]:
    words = [_cut_out(page, box) for box in read[:: len(read) // 50 + 1]]
    return [word for word in words if min(word.size) >= 2]


def _cut_out(page: Image.Image, box: Box) -> Image.Image:
    left, top, right, bottom = (min(1, max(0, share)) for share in box)
    width, height = page.size
    return page.crop((left * width, top * height, max(left, right) * width, max(top, bottom) * height))


def _is_sideways(page: Image.Image, read: Sequence[Box]) -> bool:
    widths = sum(right - left for left, _, right, _ in read) * page.width
    heights = sum(bottom - top for _, top, _, bottom in read) * page.height
    return heights > 1.5 * widths


def _across(page: Image.Image) -> float:
    """Return the page's size in pixels, to estimate its text size: the shorter side, or an eighth of the longer one.

    The larger of the two counts. So a long receipt is measured by its width, unless it is very long.
    """
    return max(min(page.size), max(page.size) / 8)


def _transposed(boxes: Sequence[Box]) -> list[Box]:
    return [(top, left, bottom, right) for left, top, right, bottom in boxes]
