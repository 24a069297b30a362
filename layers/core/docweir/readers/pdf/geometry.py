"""Text and rules (drawn lines) on a page, in points from its top left corner, and how pieces of text make lines."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from docweir.model.blocks import Box

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")  # Thai, Chinese and Japanese
BULLET = "[-–—*•·∙◦▪▫■□●○◆◇❖♦►▶▸▹➢➤➔»›✓‣⁃\ue000-\uf8ff]"
# What starts an item of a list: a bullet, "a)", "(iv)", "2.1" or "[3]".
MARKER = re.compile(
    rf"{BULLET}|o|\(?(?:\d{{1,3}}|[a-zA-Z]|[ivx]+|[IVX]+)[.)]|(?:\d{{1,2}}|[A-Z])(?:\.\d{{1,2}})+\.?|\[\d+\]"
)
CLAUSE = re.compile(rf"(?:(?i:clause|article|section|rule|art\.) |§ ?)?(?:{MARKER.pattern}|\d{{1,3}}[A-Za-z]?)")
CAPTION = re.compile(r"(?i)(?:table|figure|fig\.|exhibit|chart|表|图|図)\s*[A-Z]{0,2}[-.]?\d|(?:sources?|notes?)\s*:")
LEADER = re.compile(r"(?: ?[.…·]){4,}|…{2,}")  # the dots that lead from a label to its value
INDEX_ENTRY = re.compile(r"\D, \d{1,4}(?:(?:, |[-–])\d{1,4})*$")  # such as "valves, 12, 40"
HYPHENS = "-‐"
LINE_END = "\xad"  # follows a hyphen that may only break a word, until `hyphens.py` has decided
HEADER, FOOTER = 0.075, 0.93  # shares of the page's height, outside which a lone line is no part of the body
LARGE = 30  # points: the least height of a watermark
DROP_CAPITAL_SCALE = 1.8  # a drop capital is at least this many times as large as the text
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())
by_left = attrgetter("left")


@dataclass(slots=True)
class Word:
    """One word of a run, with its place on the run's line."""

    left: float
    right: float
    text: str

    def split(self) -> list["Word"]:
        """Return the single words. A subclass can stand for a whole phrase until they are needed."""
        return [self]


@dataclass(slots=True, eq=False)
class Run:
    """A word, a phrase or a whole line, with its box on the page. Without text it is a plain box."""

    left: float
    top: float
    right: float
    bottom: float
    text: str = ""
    size: float = 0
    bold: bool = False
    mono: bool = False
    own_words: Sequence[Word] = ()  # of a run as it was read from the file
    parts: Sequence["Run"] = ()  # of a run that was joined from others

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def words(self) -> list["Run"]:
        """Return a run for each word, from left to right."""
        if self.parts:
            words = []
            for part in self.parts:
                words += part.words()
            return sorted(words, key=by_left)
        self.split_own_words()
        if len(self.own_words) < 2:
            return [self]
        style = self.size, self.bold, self.mono
        return [Run(word.left, self.top, word.right, self.bottom, word.text, *style) for word in self.own_words]

    def split_own_words(self) -> None:
        words = []
        for word in self.own_words:
            words += word.split()
        self.own_words = words

    def is_crossed_by(self, xs: Iterable[float], margin: float = 0) -> bool:
        """Check whether a vertical line at any of these places runs through this run, further in than the margin."""
        return any(self.left + margin < x < self.right - margin for x in xs)

    def is_level_with(self, ys: Iterable[float]) -> bool:
        """Check whether any of these heights lies between this run's top and its bottom."""
        return any(self.top < y < self.bottom for y in ys)

    def holds(self, other: "Run") -> bool:
        """Check whether the middle of another run lies in this one."""
        is_level = self.top < (other.top + other.bottom) / 2 < self.bottom
        return is_level and self.left < other.x < self.right


class Rule(NamedTuple):
    """A horizontal or vertical line: where it lies, and where it starts and ends along the other axis."""

    at: float
    start: float
    end: float


@dataclass(slots=True)
class Page:
    """A page, rotated so that its text is upright. On a right-to-left page every x is negated, to mirror it."""

    number: int
    width: float
    height: float
    runs: list[Run]
    turned: list[Run]  # text outside the flow: stamps, typed notes, axis labels and turned column names
    across: list[Rule]
    down: list[Rule]
    drawings: list[Run]  # the bounds of shapes with curves
    turn: int = 0  # how far the text is turned clockwise on the displayed page
    mirrored: bool = False
    signs: list[Run] = field(default_factory=list)  # small drawings, which are read only in a table's cell
    charts: list[Run] = field(default_factory=list)  # found during layout
    has_lost_letters: bool = False  # a word or a number has a glyph without text
    has_tall_formula: bool = False  # such as a matrix
    has_loose_table: bool = False  # layout saw a table that it could not read

    def text(self) -> str:
        return " ".join([run.text for run in self.runs + self.turned])

    def displayed_box(self, run: Run) -> Box:
        """Return a run's box on the page as it is displayed, in fractions of the page's width and height."""
        left, right = (-run.right, -run.left) if self.mirrored else (run.left, run.right)
        left, top, right, bottom = (
            left / self.width,
            run.top / self.height,
            right / self.width,
            run.bottom / self.height,
        )
        for _ in range(self.turn // 90):
            left, top, right, bottom = 1 - bottom, left, 1 - top, right
        return _share(left), _share(top), _share(right), _share(bottom)


def _share(value: float) -> float:
    return round(min(max(value, 0), 1), 4)


def count_letters(text: str) -> int:
    """Count the letters and the digits in the text. A lone "o" does not count, because it is a bullet."""
    rest = text.encode(errors="ignore").translate(None, _ASCII_SIGNS).decode()
    return len(rest if rest.isascii() else re.sub(r"\W", "", rest)) - f" {text} ".count(" o ")


def is_near(value: float, others: Iterable[float], reach: float) -> bool:
    """Check whether any of the other values lies closer to this one than the reach."""
    return any(abs(value - other) < reach for other in others)


def bounds(runs: Sequence[Run]) -> Run:
    """Return the smallest box that holds these runs."""
    return Run(
        min([run.left for run in runs]),
        min([run.top for run in runs]),
        max([run.right for run in runs]),
        max([run.bottom for run in runs]),
    )


def join(runs: Sequence[Run]) -> Run:
    """Join neighbours on one line into one run, in the style of the longest."""
    if len(runs) == 1:
        return runs[0]
    runs = sorted(runs, key=by_left)
    text = _spell(runs)
    if runs[0].right < 0 or (not text.isascii() and RIGHT_TO_LEFT.search(text)):
        text = _spell_both_ways(runs)
    main = max(runs, key=lambda run: len(run.text))
    bold = runs[0].bold and main.bold
    mono = all(run.mono for run in runs)
    right = max([run.right for run in runs])
    return Run(runs[0].left, main.top, right, main.bottom, text, main.size, bold, mono, parts=runs)


def _spell(runs: Sequence[Run]) -> str:
    """Join the texts of runs, with a space wherever there is a gap."""
    text = runs[0].text
    for before, run in pairwise(runs):
        gap = max(run.left - before.right, before.left - run.right)
        height = min(run.height, before.height)
        is_apart = gap > 0.12 * height or gap < -0.5 * height
        # Digits in another size or on another baseline must not become a part of the number before them.
        is_other_number = run.text[0].isdigit() and text[-1].isdigit() and abs(run.y - before.y) > 0.1 * height
        text += " " + run.text if is_apart or is_other_number or _changes_script(text, run.text) else run.text
    return text


def _changes_script(before: str, after: str) -> bool:
    if before[-1].isascii() == after[0].isascii() or not (before[-1].isalpha() and after[0].isalpha()):
        return False
    return bool(RIGHT_TO_LEFT.search(before[-1] + after[0]))


def _spell_both_ways(runs: Sequence[Run]) -> str:
    """Join runs that mix left-to-right and right-to-left text into one text, in reading order.

    The words follow the page's own direction, and a passage in the other direction is reversed.
    """
    words = Run(0, 0, 0, 0, parts=runs).words()
    is_mirrored = words[0].right < 0
    # A word without letters, such as a number, runs against the page only between two words that do.
    against: list[bool | None] = [
        bool(RIGHT_TO_LEFT.search(word.text)) != is_mirrored if any(map(str.isalpha, word.text)) else None
        for word in words
    ]
    lettered = [index for index, value in enumerate(against) if value is not None]
    for before, after in pairwise(lettered):
        if against[before] and against[after]:
            against[before:after] = [True] * (after - before)
    ordered: list[Run] = []
    for is_against, group in groupby(zip(against, words, strict=True), key=lambda pair: bool(pair[0])):
        passage = [word for _, word in group]
        ordered += reversed(passage) if is_against else passage
    return _with_paired_brackets(_spell(ordered))


def _with_paired_brackets(text: str) -> str:
    """Return right-to-left text with its brackets swapped if they face outwards, as in ")text("."""
    for opener, closer in ("()", "[]"):
        if -1 < text.find(closer) < text.find(opener) and text.count(opener) == text.count(closer):
            text = text.translate(str.maketrans(opener + closer, closer + opener))
        text = text.replace(f"{opener} ", opener).replace(f" {closer}", closer)
    return text


def lines_of(runs: Iterable[Run]) -> list[Run]:
    """Join the runs that are at the same height into lines, and return the lines from the top down."""
    groups: list[list[Run]] = []
    top = bottom = longest = 0.0  # of the longest run in the current line
    for run in sorted(runs, key=lambda run: run.top + run.bottom):
        overlap = min(bottom, run.bottom) - max(top, run.top)
        is_level = overlap > 0.55 * min(run.bottom - run.top, bottom - top)
        if groups and is_level and not _lies_under(run, groups[-1]):
            groups[-1].append(run)
            if len(run.text) <= longest:
                continue
        else:
            groups.append([run])
        top, bottom, longest = run.top, run.bottom, len(run.text)
    return [join(group) for group in groups]


def _lies_under(run: Run, line: list[Run]) -> bool:
    """Return whether a run lies under a part of `line`, as a cell's second line does, and so is not in that line."""
    ceiling = run.top - 0.6 * (run.bottom - run.top)
    if line[0].top >= ceiling:
        return False
    return any(other.top < ceiling and other.bottom < run.y and other.left < run.x < other.right for other in line)


def pieces(line: Run, gap: float = 1) -> list[Run]:
    """Split a line at each gap that is wider than `gap` times its height."""
    if len(line.parts) < 2:
        return [line]
    groups = [[line.parts[0]]]
    for before, run in pairwise(line.parts):
        if run.left - before.right > gap * line.height:
            groups.append([])
        groups[-1].append(run)
    return [join(group) for group in groups] if len(groups) > 1 else [line]


def wrap(before: str, after: str) -> str:
    """Join two lines of text, usually with a space.

    A hyphen that may only break a word gets the LINE_END mark after it, so that `hyphens.py` can decide later.
    """
    if not before or not after:
        return before or after
    last = before[-2:-1]
    if before[-1] in HYPHENS and ((last.islower() and after[0].isalpha()) or (last.isupper() and after[:2].isupper())):
        return before + LINE_END + after
    is_unspaced = UNSPACED.match(before[-1]) and UNSPACED.match(after)
    ends_in_dash = before[-1] in "-‐–" and last.isalnum()
    return before + after if is_unspaced or ends_in_dash else f"{before} {after}"
