"""Ways to make writing yield no text. Each takes a picture of the writing alone, with a margin of white around it."""

import random
from collections.abc import Callable
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFilter

MARGIN = 2  # in heights of the writing


class Writing(NamedTuple):
    picture: Image.Image
    height: int  # of the letters, in pixels

    @property
    def area(self) -> tuple[int, int, int, int]:
        margin = MARGIN * self.height
        return margin, margin, self.picture.width - margin, self.picture.height - margin


Effect = Callable[[Writing, random.Random], Image.Image]


def blurred(share: float) -> Effect:
    return lambda writing, _: writing.picture.filter(ImageFilter.GaussianBlur(share * writing.height))


def smeared(writing: Writing, chance: random.Random) -> Image.Image:
    return writing.picture.filter(ImageFilter.BoxBlur((writing.height * chance.uniform(0.5, 1.5), 1)))


def faded(writing: Writing, chance: random.Random) -> Image.Image:
    contrast = chance.uniform(0.1, 0.18)
    return writing.picture.point(lambda shade: 255 - (255 - shade) * contrast)


def pixelated(writing: Writing, _: random.Random) -> Image.Image:
    blocks = writing.picture.reduce(max(2, round(writing.height * 0.45)))
    return blocks.resize(writing.picture.size, Image.Resampling.NEAREST)


def blacked_out(writing: Writing, chance: random.Random) -> Image.Image:
    ImageDraw.Draw(writing.picture).rectangle(writing.area, chance.randrange(70))
    return writing.picture


def scribbled_over(writing: Writing, chance: random.Random) -> Image.Image:
    left, top, right, bottom = writing.area
    points = [(across, chance.uniform(top, bottom)) for across in range(left, right, max(2, writing.height // 4))]
    ImageDraw.Draw(writing.picture).line(points, chance.randrange(60), max(2, writing.height // 8))
    return writing.picture


def covered_in_white(writing: Writing, chance: random.Random) -> Image.Image:
    """Leave only the top or the bottom of the letters, as a strip of correction tape does."""
    left, top, right, bottom = writing.area
    visible = writing.height * chance.uniform(0.3, 0.42)
    cover = chance.choice([(left, top + visible, right, bottom + 2), (left, top - 2, right, bottom - visible)])
    ImageDraw.Draw(writing.picture).rectangle(cover, 255)
    return writing.picture


def passed_over(writing: Writing, _: random.Random) -> Image.Image:
    return writing.picture


class Damage(NamedTuple):
    effect: Effect
    part: str = "line"  # or "half", "word", or "short line", which is a line that has only one word


DAMAGE = {
    "blurred by 1/8 of its height": Damage(blurred(1 / 8)),
    "blurred by 1/4": Damage(blurred(1 / 4)),
    "blurred by 1/2": Damage(blurred(1 / 2)),
    "smeared sideways": Damage(smeared),
    "faded to 10-18%": Damage(faded),
    "pixelated": Damage(pixelated),
    "blacked out": Damage(blacked_out),
    "scribbled over": Damage(scribbled_over),
    "mostly covered in white": Damage(covered_in_white),
    "half a line blurred": Damage(blurred(1 / 4), "half"),
    "one word blurred": Damage(blurred(1 / 5), "word"),
    "one word blacked out": Damage(blacked_out, "word"),
    "a one-word line blurred": Damage(blurred(1 / 5), "short line"),
    "a one-word line faded": Damage(faded, "short line"),
    "sharp, but skipped": Damage(passed_over),
}
