"""A page that is ready for the search: scaled to the size of its text, and split into paper and ink."""

import math
from collections.abc import Sequence
from statistics import median

from PIL import Image, ImageChops, ImageStat

from docweir.model.blocks import Box
from docweir.readers.ink.shapes import Pixels, padded, percentile, with_gaps_filled

LINE = 12  # pixels. Each page is scaled so that a word of its text is this high.

_USUAL_DENSITY, _USUAL_DARKNESS = 75, 190  # of black print, in grey levels
_SAMPLED_WORDS = 50


class Sheet:
    def __init__(self, page: Image.Image, line_height: float, read: Sequence[Box]) -> None:
        scale = LINE / line_height
        size = math.ceil(page.width * scale), math.ceil(page.height * scale)
        self.grey = page.resize(size, Image.Resampling.BOX if scale < 1 else Image.Resampling.BILINEAR)
        self.paper = _paper(self.grey)
        self.ink = ImageChops.subtract(self.paper, self.grey)
        self.words = [self.pixels(box) for box in read]

        self.outside_words = Image.new("L", size, 255)
        for word in self.words:
            self.outside_words.paste(0, padded(word, 2, 1))
        self.unread_ink = ImageChops.darker(self.ink, self.outside_words)

        # What the text that was read looks like. Ink is faint or dark only in comparison with it.
        sample = [word for word in self.words if word[2] - word[0] >= LINE and word[3] > word[1]]
        sample = sample[:: len(sample) // _SAMPLED_WORDS + 1]
        inks = [self.ink.crop(word) for word in sample]
        self.print_density = median([1.25 * ImageStat.Stat(ink).mean[0] for ink in inks] or [_USUAL_DENSITY])
        self.print_darkness = median([percentile(ink, 0.95) for ink in inks] or [_USUAL_DARKNESS])
        self.print_paper = median([ImageStat.Stat(self.paper.crop(word)).mean[0] for word in sample] or [255])

    def pixels(self, box: Box) -> Pixels:
        """Convert a box from shares of the page to pixels."""
        left, top, right, bottom = (min(1, max(0, share)) for share in box)
        width, height = self.grey.size
        return int(left * width), int(top * height), math.ceil(right * width), math.ceil(bottom * height)

    def box(self, area: Pixels) -> Box:
        """Convert a box from pixels to shares of the page."""
        left, top, right, bottom = area
        width, height = self.grey.size
        return left / width, top / height, right / width, bottom / height


def _paper(grey: Image.Image) -> Image.Image:
    """Return the page as it would be without its writing. Shadows and large areas of colour stay."""
    coarse = grey.reduce(LINE // 3)
    paper = with_gaps_filled(coarse, 6, 6)  # this fills in whatever is thinner than four lines
    return paper.resize(grey.size, Image.Resampling.BILINEAR)
