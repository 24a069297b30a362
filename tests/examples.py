"""The fenced examples in the manual. A place is a page's file name, or one section of it, as in "api.md#links"."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in (ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*/*.md")))}
FENCE = re.compile(r"(?ms)^```(?P<language>\w*)\n(?P<body>.*?)^```")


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
    return [fence["body"] for fence in FENCE.finditer(text(place)) if fence["language"] == language]


def commands(place):
    """Return the shell lines that call docweir, without their comments."""
    lines = (line for block in blocks(place, "sh") for line in block.replace("\\\n", "").splitlines())
    lines = (re.sub(r" +# .*", "", line).replace(".venv/bin/", "") for line in lines)
    return [line for line in lines if re.search(r"(^|&& )docweir ", line)]


def needs_aws(command):
    return "--stack" in command or "--setup" in command
