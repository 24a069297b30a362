"""Decides which strips of ink are writing that the parser missed, and which are rules, charts, logos or photos.

A strip is a long, narrow area of ink outside the words that were read.
"""

from dataclasses import dataclass
from itertools import pairwise
from statistics import quantiles

from PIL import ImageStat

from docweir.readers.ink.shapes import Pixels, padded, percentile, touches_any
from docweir.readers.ink.sheet import LINE, Sheet
from docweir.readers.ink.strips import Strip

_LONG = 10 * LINE  # a shorter strip counts only if it is part of the text, because it may be a logo or a signature
_SIGNATURE_HEIGHT = 1.4 * LINE  # a signature or a logo is higher than this, and a line of the text is not
_THICKEST_COVER = 2.5 * LINE
_SHARP = 0.17  # the least share of legible writing's ink that lies in fine strokes
_SOFT = 0.33  # the most hardness of blurred writing. Printed shapes have more.
_EVEN = 0.035  # the most unevenness of a printed shape
_FLAT = 0.005  # writing is less even than this, however blurred it is
_MARGIN = 0.08  # of the page's height, at its top and at its bottom

# In shares of the print that was read.
_SHOWS_THROUGH = 0.075  # fainter writing is on the back of the sheet
_FADED = 0.27

# In grey levels.
_COVER_DARKNESS = 90  # a lighter bar is a table's stripe or a form's field
_SHADED_PAPER = 70  # an area that is so much darker than the text's paper is a photo
_PLAIN_PAPER = 8  # the most that paper varies around one line


@dataclass(frozen=True)
class StripJudge:
    sheet: Sheet
    weak_words: list[Pixels]
    strips: list[Strip]  # all the thick ones
    has_boxes: bool  # False if the parser gave none, so that the sheet's words are only a guess

    def is_lost_writing(self, strip: Strip) -> bool:
        """Return whether a strip that is as high as letters is writing that the parser did not read."""
        stands_out = strip.density - strip.surroundings
        if stands_out < max(3, _SHOWS_THROUGH * self.sheet.print_density, 0.5 * strip.density):
            return False
        if strip.thickness < 0.4 * LINE or self._is_behind_words(strip) or self._shows_through(strip):
            return False
        if strip.length < _LONG and touches_any(strip.area, self.weak_words):
            return False
        if _is_bar(strip):
            return self._is_cover(strip)
        if strip.unevenness < _FLAT and strip.detail < _SHARP:
            return False
        if strip.detail >= _SHARP and strip.darkness >= _FADED * self.sheet.print_darkness:
            return self.has_boxes and self._is_skipped_writing(strip)
        if strip.detail >= _SHARP or strip.hardness < _SOFT:
            return self._is_faded_or_blurred_writing(strip)
        return self._is_smeared_writing(strip)

    def is_rest_of_covered_line(self, strip: Strip) -> bool:
        """Return whether a thin strip is the tops or the bottoms of the letters of a line that is partly covered.

        Those are many small marks, and less regular than dots or dashes.
        """
        inked = sum(end - start for start, end in strip.marks)
        if len(strip.marks) < max(8, strip.length / (2 * LINE)) or inked > 0.85 * strip.length:
            return False
        distances = [after[0] - before[0] for before, after in pairwise(strip.marks)]
        first, middle, last = quantiles(distances)
        if last - first < 0.3 * middle:
            return False
        if strip.darkness < _FADED * self.sheet.print_darkness or strip.neighbours > 0.3 * strip.density:
            return False
        is_in_text = self._starts_a_line(strip) or (self.has_boxes and self._is_line_by_itself(strip))
        return is_in_text and self._lies_on_paper(strip) and not self._has_weak_words(strip)

    def _is_faded_or_blurred_writing(self, strip: Strip) -> bool:
        if self._is_long_line_of_text(strip):
            return True
        if strip.length < max(2 * LINE, 2 * strip.thickness):
            return False
        if self._is_blurred_word(strip):
            return True
        if not self._lies_on_paper(strip):
            return False
        if strip.length < _LONG and strip.surroundings > 0.3 * strip.density:
            return False  # a darker spot of a pattern or a stain
        if strip.length < _LONG and not self.has_boxes and strip.neighbours > 0.45 * strip.density:
            return False  # a soft part of something that is sharp enough to count as read
        if self._is_faded_word(strip):
            return True
        if strip.length < _LONG and strip.hardness >= _SOFT and len(strip.marks) < 2:
            return False  # faded letters that are still sharp have gaps between them
        if self._is_in_text(strip) or self._is_line_by_itself(strip):
            return True
        is_apart = strip.neighbours < 0.4 * strip.density
        return is_apart and strip.length >= 3 * max(LINE, strip.thickness) and self._is_near_text(strip)

    def _is_faded_word(self, strip: Strip) -> bool:
        """Return whether the strip has the size and the strokes of a word, and stands alone on clean paper."""
        if not (self.has_boxes and self.sheet.words):
            return False
        has_strokes = strip.detail >= _SHARP and strip.unevenness > 2 * _EVEN
        is_word_sized = LINE / 2 < strip.thickness <= LINE and strip.length >= 3 * LINE
        return has_strokes and is_word_sized and strip.neighbours < 0.25 * strip.density

    def _is_blurred_word(self, strip: Strip) -> bool:
        """Return whether the strip is a very blurred word, on a page whose other words were read."""
        is_apart = strip.neighbours < 0.4 * strip.density
        if not (self.has_boxes and self.sheet.words and _is_very_soft(strip) and is_apart):
            return False
        return strip.thickness <= _SIGNATURE_HEIGHT and (bool(self._words_beside(strip)) or self._lies_on_paper(strip))

    def _is_smeared_writing(self, strip: Strip) -> bool:
        """Return whether a strip that has edges but no strokes is a smeared or pixelated line, and not a drawing."""
        is_filled = strip.darkness < 2.2 * strip.density  # a chart's lines are dark, with paper between them
        is_apart = strip.neighbours < 0.6 * strip.density
        if not is_filled or not is_apart or strip.length < 6 * max(LINE, strip.thickness):
            return False
        if strip.thickness <= LINE / 2 and (not self.has_boxes or strip.neighbours > 0.4 * strip.density):
            return False  # an underline, or the rim of a shaded cell
        if self._is_long_line_of_text(strip):
            return True
        return self._lies_on_paper(strip) and (self._is_in_text(strip) or self._is_line_by_itself(strip))

    def _is_skipped_writing(self, strip: Strip) -> bool:
        """Return whether a sharp and dark strip is writing, such as a scribbled-over line or another script."""
        has_letters = len(strip.marks) > strip.length / (2 * LINE) or strip.darkness < 3.2 * strip.density
        if strip.length < 4 * LINE or not has_letters or self._has_weak_words(strip) or self._has_slipped_boxes(strip):
            return False
        is_in_paragraph = self._starts_a_line(strip) and strip.thickness <= _SIGNATURE_HEIGHT
        if is_in_paragraph and strip.length >= _LONG:
            return True
        return (is_in_paragraph or self._is_line_by_itself(strip)) and self._lies_on_paper(strip)

    def _is_cover(self, bar: Strip) -> bool:
        """Check whether a bar hides text: it is dark, as high as a line, and where a line or a word would be."""
        if (
            bar.density < _COVER_DARKNESS
            or not 0.65 * LINE <= bar.thickness <= _THICKEST_COVER
            or bar.length < 2 * LINE
        ):
            return False
        if bar.density < 0.8 * bar.darkness:
            return False  # a frame, or a curve
        beside = self._words_beside(bar)
        if not beside and self._starts_a_line(bar):
            return bar.length >= 3 * LINE and self._lies_on_paper(bar)
        if not beside and (bar.length < _LONG or bar.thickness < LINE or not self._is_near_text(bar)):
            return False
        if bar.length >= _LONG and self._is_in_margin(bar):
            return False  # the ornament of a header or a footer
        if bar.length < 4 * LINE and not any(word[0] < bar.area[0] for word in beside):
            return False  # the key of a chart has a short bar before each label
        if any(self._shade_around(word) > 0.7 * bar.density for word in beside):
            return False  # a table's dark header row, with light words on it
        if any(_are_bars_of_one_chart(bar, other) for other in self.strips):
            return False
        is_between_words = len({word[0] < bar.area[0] for word in beside}) == 2
        return is_between_words or self._lies_on_paper(bar)

    def _shade_around(self, word: Pixels) -> int:
        """Return the darkness of the background just above or just below a word, whichever is darker."""
        left, top, right, bottom = word
        edges = (left, top - 1, right, top), (left, bottom, right, bottom + 1)
        return max(percentile(self.sheet.ink.crop(edge), 0.5) for edge in edges)

    def _shows_through(self, strip: Strip) -> bool:
        """Check for letters so much fainter than the words that were read that they are on the back of the sheet."""
        is_faint = strip.darkness < _SHOWS_THROUGH * self.sheet.print_darkness
        return bool(self.sheet.words) and strip.detail >= _SHARP and is_faint

    def _is_behind_words(self, strip: Strip) -> bool:
        """Check whether the strip goes on behind a word, as a banner or a table's stripe does."""
        if _is_very_soft(strip):
            return False  # a banner has an edge
        for word in self._words_beside(strip):
            is_on_strip = strip.area[0] < word[0] and word[2] < strip.area[2]
            if is_on_strip or percentile(self.sheet.ink.crop(word), 0.2) > 0.6 * strip.density:
                return True
        return False

    def _lies_on_paper(self, strip: Strip) -> bool:
        """Check for plain paper around the strip. A streak in a photo, or a shadow at the page's edge, has none."""
        width, height = self.sheet.grey.size
        if strip.area[1] < LINE / 2 or strip.area[3] > height - LINE / 2:
            return False
        left, top, right, bottom = padded(strip.area, 2 * LINE, 2 * LINE)
        around = max(0, left), max(0, top), min(width, right), min(height, bottom)
        paper = ImageStat.Stat(self.sheet.paper.crop(around))
        if paper.stddev[0] > _PLAIN_PAPER or paper.mean[0] < self.sheet.print_paper - _SHADED_PAPER:
            return False
        # Paper shows between the letters of the lines nearby. A printed pattern has ink everywhere.
        return percentile(self.sheet.ink.crop(around), 0.3) <= min(_PLAIN_PAPER, 1 + strip.density / 4)

    def _is_long_line_of_text(self, strip: Strip) -> bool:
        """Return whether the strip is long, and starts at the same margin as a line nearby that the parser read."""
        return self.has_boxes and strip.length >= _LONG and self._starts_a_line(strip)

    def _is_in_margin(self, strip: Strip) -> bool:
        middle = (strip.area[1] + strip.area[3]) / 2
        return not _MARGIN < middle / self.sheet.grey.height < 1 - _MARGIN

    def _is_in_text(self, strip: Strip) -> bool:
        return self._starts_a_line(strip) or bool(self._words_beside(strip))

    def _is_near_text(self, strip: Strip) -> bool:
        return touches_any(padded(strip.area, 4 * LINE, 3 * LINE), self.sheet.words)

    def _is_line_by_itself(self, strip: Strip) -> bool:
        """Check whether the strip is so long and slim that it looks like writing even with no text near it."""
        return strip.length >= max(_LONG, 8 * strip.thickness)

    def _has_weak_words(self, strip: Strip) -> bool:
        """Return whether words that were read with low confidence cover over a third of the strip.

        Such a strip is not lost, because the page's score already counts those words.
        """
        left, top, right, bottom = strip.area
        covered = 0
        for word_left, word_top, word_right, word_bottom in self.weak_words:
            if word_top < bottom and top < word_bottom:
                covered += max(0, min(right, word_right) - max(left, word_left))
        return covered > strip.length / 3

    def _has_slipped_boxes(self, strip: Strip) -> bool:
        """Check whether the strip was read, but its boxes are too high or too low. BDA's can be off by a whole line."""
        if strip.neighbours > 0.6 * strip.density:
            return True
        reach = padded(strip.area, 0, LINE)
        near = [word for word in self.sheet.words if touches_any(word, [reach])]
        empty = [word for word in near if percentile(self.sheet.ink.crop(word), 0.85) < 0.2 * strip.darkness]
        return sum(right - left for left, _, right, _ in empty) > strip.length / 3

    def _starts_a_line(self, strip: Strip) -> bool:
        """Check whether the strip starts at the same margin as a line just above or below it."""
        left, top, _, bottom = strip.area
        words = self.sheet.words
        for word_left, word_top, _, word_bottom in words:
            gap = max(word_top - bottom, top - word_bottom)
            if abs(word_left - left) <= LINE and -LINE < gap <= 3 * LINE:
                before_word = word_left - 2 * LINE, word_top + LINE / 3, word_left - LINE / 2, word_bottom - LINE / 3
                if not touches_any(before_word, words):
                    return True
        return False

    def _words_beside(self, strip: Strip) -> list[Pixels]:
        """Return the words that lie on the strip, or next to one of its ends."""
        left, top, right, bottom = strip.area
        middle = (top + bottom) / 2
        centre_line = left - LINE, middle, right + LINE, middle
        return [word for word in self.sheet.words if touches_any(centre_line, [word])]


def _are_bars_of_one_chart(bar: Strip, other: Strip) -> bool:
    """Check for a second bar of the same thickness that starts at the same axis, a little above or below."""
    if not _is_bar(other) or touches_any(other.area, [bar.area]):
        return False
    is_near = abs(other.area[1] - bar.area[1]) <= 8 * LINE
    return is_near and abs(other.area[0] - bar.area[0]) <= 2 and abs(other.thickness - bar.thickness) <= LINE / 3


def _is_very_soft(strip: Strip) -> bool:
    """Check for ink that has no edge and changes along its length, as blurred writing does."""
    return strip.hardness < 0.6 * _SOFT and strip.unevenness > _EVEN


def _is_bar(strip: Strip) -> bool:
    """Return whether the strip is a solid bar: one shade, with a hard edge.

    Writing is uneven, or has a blurred edge.
    """
    return strip.unevenness < _EVEN and strip.hardness >= _SOFT and strip.detail < _SHARP
