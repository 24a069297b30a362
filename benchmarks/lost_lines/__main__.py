"""Count the damaged lines that the gate finds, beside the sound pages that it holds.

python -m benchmarks.lost_lines SHARED [--photos FOLDER] [--part tuning] [--seed TEXT] [--save FOLDER]

The part `held-out` has other fonts, PDFs and photos than `tuning`. The few pages with real replies or real OCR are in
both. The rules were chosen with no `--seed`, on `tuning` and then on the mistakes of `held-out`, so give a seed to
measure on lines that they were not fitted to. No parser runs: a damaged line's boxes are taken away. "No boxes" stands
for a model that leaves a line out and does not mark it.
"""

import argparse
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from statistics import fmean

from PIL import Image, ImageChops, ImageDraw

from benchmarks.lost_lines import pages
from benchmarks.lost_lines.damage import DAMAGE, MARGIN, Damage, Writing
from benchmarks.lost_lines.pages import Page
from docweir.errors import Hold
from docweir.model.blocks import Box
from docweir.readers import read
from docweir.readers.ink.lost_lines import find_lost_lines
from docweir.readers.ink.shapes import touches_any

MODES = ("word boxes", "no boxes")
LINES_AT_ONCE = 4  # damaged on one page, far apart. Each counts only if it is found at its own place.


class Tally:
    def __init__(self, save: Path | None) -> None:
        self.save = save
        self.results: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def search(self, page: Page) -> Iterator[tuple[str, list[Box]]]:
        for mode, words in zip(MODES, (page.words, None), strict=True):
            start = time.process_time()
            found = find_lost_lines(page.picture, words)
            self.seconds[mode].append(time.process_time() - start)
            yield mode, found

    def sound(self, group: str, page: Page) -> None:
        for mode, found in self.search(page):
            self.results[f"HELD: {group}"][mode].append(bool(found))
            if found:
                self.keep(f"held {mode} {page.name}", page, found)

    def damaged(self, page: Page, places: list[tuple[str, Box]]) -> None:
        for mode, found in self.search(page):
            for kind, place in places:
                is_found = touches_any(place, found)
                self.results[f"FOUND: {kind}"][mode].append(is_found)
                if not is_found:
                    self.keep(f"missed {mode} {kind.replace('/', '-')} {page.name}", page, [place])

    def keep(self, name: str, page: Page, boxes: list[Box]) -> None:
        """Save the page with these boxes drawn on it, for a person to look at."""
        if not self.save:
            return
        picture = page.picture.convert("RGB")
        for box in boxes:
            left, top, right, bottom = pixels(box, picture)
            ImageDraw.Draw(picture).rectangle((left - 6, top - 6, right + 6, bottom + 6), outline="red", width=2)
        picture.save(self.save / f"{name}.jpg")

    def print(self) -> None:
        print(f"{'':48}", *(f"{mode:>11}" for mode in MODES))
        for row, by_mode in sorted(self.results.items()):
            print(f"{row:48}", *(f"{sum(by_mode[mode]):>7}/{len(by_mode[mode]):<3}" for mode in MODES))
        print(f"{'CPU seconds a page':48}", *(f"{fmean(self.seconds[mode]):11.2f}" for mode in MODES))


def pixels(box: Box, picture: Image.Image) -> list[int]:
    return [round(share * side) for share, side in zip(box, picture.size * 2, strict=True)]


def around(words: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*words, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def lines_of(page: Page) -> list[list[Box]]:
    """Return the level lines of at least four words."""
    lines: list[list[Box]] = []
    for word in page.words:
        last = lines[-1][-1] if lines else None
        if last and last[1] < word[3] and word[1] < last[3] and -0.005 < word[0] - last[2] < 0.025:
            lines[-1].append(word)
        else:
            lines.append([word])
    return [line for line in lines if len(line) >= 4]


def harm(page: Page, line: list[Box], damage: Damage, chance: random.Random) -> Box:
    """Damage a line or a part of it, take its words away, and return its place."""
    longer_half = sorted(line, key=lambda word: word[0] - word[2])[: len(line) // 2]
    word = chance.choice(longer_half)
    words = {"line": line, "half": line[len(line) // 2 :]}.get(damage.part, [word])
    gone = line if damage.part == "short line" else words
    _, line_top, _, line_bottom = around(line)
    place = around(words)[0], line_top, around(words)[2], line_bottom

    left, top, right, bottom = pixels(place, page.picture)
    crop = page.picture.crop((left - 1, top - 1, right + 1, bottom + 1))
    shades = sorted(crop.tobytes())
    paper = max(1, shades[len(shades) * 3 // 4])
    margin = MARGIN * (bottom - top)
    alone = Image.new("L", (crop.width + 2 * margin, crop.height + 2 * margin), 255)
    alone.paste(crop.point(lambda shade: min(255, shade * 255 // paper)), (margin, margin))

    gone_left, _, gone_right, _ = pixels(around(gone), page.picture)
    page.picture.paste(paper, (gone_left - 1, top - 1, gone_right + 1, bottom + 1))
    layer = Image.new("L", page.picture.size, 255)
    layer.paste(damage.effect(Writing(alone, bottom - top), chance), (gone_left - 1 - margin, top - 1 - margin))
    page.picture.paste(ImageChops.multiply(page.picture, layer))
    page.words[:] = [word for word in page.words if word not in gone]
    return around(gone)[0], line_top, around(gone)[0] + place[2] - place[0], line_bottom


def measure_damage(tally: Tally, page: Page, kinds: Iterator[str], chance: random.Random) -> None:
    copy = Page(page.name, page.picture.copy(), list(page.words), page.is_scan)
    lines = lines_of(page)
    places: list[tuple[str, Box]] = []
    for line in chance.sample(lines, len(lines)):
        is_far = all(abs(line[0][1] - place[1]) > 0.12 for _, place in places)
        if is_far and len(places) < LINES_AT_ONCE:
            kind = next(kinds)
            places.append((kind, harm(copy, line, DAMAGE[kind], chance)))
    if places:
        tally.damaged(pages.scanned(copy, chance), places)


def counts_as_blank(page: Page, folder: Path) -> bool:
    """Return whether the PDF reader would pass over this scan, so that no parser sees it."""
    page.picture.save(folder / "page.pdf", resolution=137, quality=90)
    try:
        return not read(folder / "page.pdf", "page.pdf").unread_pages
    except Hold:  # a file of blank pages is held as empty
        return True


def measure_faint_pages(tally: Tally, made: list[Page], folder: Path, chance: random.Random) -> None:
    for page in made:
        faint = pages.scanned(pages.with_contrast(page, chance.uniform(0.1, 0.18)), chance)
        is_blank = counts_as_blank(faint, folder)
        for mode, found in tally.search(faint):
            tally.results["FOUND: a whole PDF page faded to 10-18%"][mode].append(bool(found) and not is_blank)

        contrast = chance.uniform(0.02, 0.07)
        tally.sound(
            "notes whose back shows through", pages.scanned(pages.showing_through(page, made[0], contrast), chance)
        )
        back = pages.scanned(pages.showing_through(page, pages.with_contrast(page, 0), contrast), chance)
        is_blank = counts_as_blank(back, folder)
        for mode in MODES:
            tally.results["HELD: empty sheets whose back shows through"][mode].append(not is_blank)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder with corpus/, tables/ and aws/")
    parser.add_argument("--photos", type=Path, help="a folder of photos, such as scikit-image's data")
    parser.add_argument("--part", choices=list(pages.FONTS), default="held-out")
    parser.add_argument("--seed", default="", help="any text. It chooses other pages of the PDFs, and other lines")
    parser.add_argument("--save", type=Path, help="a folder for pictures of the misses and the false holds")
    options = parser.parse_args()
    cache = Path(tempfile.gettempdir(), "docweir-lost-lines")
    cache.mkdir(exist_ok=True)

    chance = random.Random(options.part + options.seed)
    made = list(pages.made(options.part, chance))
    choice_of_pages = random.Random(options.part + options.seed)
    groups = {
        "made notes and letters": made,
        "typed pages, drawn as scans": pages.typed(options.shared, options.part, choice_of_pages),
        "pages with Textract's replies": pages.textract(options.shared),
        "pages with BDA's reply": pages.bda(options.shared),
        "the corpus's scans": pages.corpus_scans(options.shared, cache),
        "photos, alone and in a note": pages.photos(options.photos, options.part, made[0]) if options.photos else [],
    }
    tally = Tally(options.save)
    kinds = cycle(DAMAGE)
    for group, members in groups.items():
        for page in members:
            tally.sound(group, pages.scanned(page, chance))
            if not group.startswith("photos"):
                measure_damage(tally, page, kinds, chance)
    measure_faint_pages(tally, made, cache, chance)
    tally.print()


if __name__ == "__main__":
    main()
