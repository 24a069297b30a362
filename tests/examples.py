"""The fenced examples in the manual. A place is a page's file name, or one section of it, as in "api.md#links"."""

import re
from itertools import pairwise
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in (ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*/*.md")))}
GUIDES = [name for name, path in PAGES.items() if path.parent.name in ("how-to", "reference", "explanation")]
FENCE = re.compile(r"(?ms)^ *```(?P<language>\w*)\n(?P<body>.*?)^ *```")  # indented, if it is in a list


def headings(page):
    """Return the anchor, the level and the position of each heading in a page's text."""
    without_code = FENCE.sub(lambda fence: " " * len(fence[0]), page)
    found = []
    for heading in re.finditer(r"(?m)^(#+) (.*)", without_code):
        anchor = re.sub(r"[^\w -]", "", heading[2]).lower().replace(" ", "-")
        found.append((anchor, len(heading[1]), heading.start()))
    return found


def text(place):
    """Return the text of a page, or of one section with its subsections."""
    name, _, wanted = place.partition("#")
    page = PAGES[name].read_text()
    if not wanted:
        return page
    level, start = next((level, start) for anchor, level, start in headings(page) if anchor == wanted)
    ends = [position for _, other, position in headings(page) if position > start and other <= level]
    return page[start : min(ends, default=len(page))]


def blocks(place, language):
    return [dedent(fence["body"]) for fence in FENCE.finditer(text(place)) if fence["language"] == language]


def commands(place):
    """Return the shell lines that call docweir, without their comments."""
    lines = (line for block in blocks(place, "sh") for line in block.replace("\\\n", "").splitlines())
    lines = (re.sub(r" +# .*", "", line).replace(".venv/bin/", "") for line in lines)
    return [line for line in lines if re.search(r"(^|&& )docweir ", line)]


def steps(place):
    """Return each shell block, with the output that is shown in the next block, or None if none is shown."""
    fences = [*FENCE.finditer(text(place)), None]
    found = []
    for fence, following in pairwise(fences):
        if fence["language"] == "sh":
            is_output = following and following["language"] == "text"
            found.append((fence["body"], following["body"] if is_output else None))
    return found


def assert_shown(shown, printed):
    """Compare a page's output with the real one. `…` stands for any text, and alone in a line for any lines."""
    pattern = ""
    for line in shown.splitlines():
        pattern += r"(?:.*\n)*?" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + r"\n"
    assert re.fullmatch(pattern, printed), f"The page shows:\n{shown}\nThe command printed:\n{printed}"


def needs_aws(command):
    return "--stack" in command or "--setup" in command
