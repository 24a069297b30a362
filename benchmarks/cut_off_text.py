"""Compare the words that docweir reads from boxes that cut off their content with the words that Chromium shows.

Run `python -m benchmarks.cut_off_text [SEED] [PAGES]`. It needs Chromium, and Debian's fonts-liberation,
fonts-crosextra-carlito, fonts-roboto-unhinted and fonts-dejavu-core. The pages load nothing.
"""

import random
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from playwright.sync_api import sync_playwright

from docweir.readers.html import visible_tree


class Viewer(NamedTuple):
    width: int  # pixels
    serif: str
    sans: str
    monospace: str


# Liberation has the letter widths of Times, Arial and Courier.
VIEWERS = [
    Viewer(1366, "Liberation Serif", "Liberation Sans", "Liberation Mono"),
    Viewer(1920, "Liberation Serif", "Liberation Sans", "Liberation Mono"),
    Viewer(1920, "DejaVu Serif", "DejaVu Sans", "DejaVu Sans Mono"),
    Viewer(820, "Liberation Serif", "Liberation Sans", "Liberation Mono"),
    Viewer(360, "DejaVu Serif", "Roboto", "DejaVu Sans Mono"),
]
# Gives how many pixels each word would have to move to show. It shows if a third of its height and three pixels of its
# width are inside the box.
DISTANCES = """html => {
  document.open(); document.write(html); document.close();
  const box = document.querySelector('[data-box]'), outer = box.getBoundingClientRect();
  const left = outer.left + box.clientLeft, top = outer.top + box.clientTop;
  const distance = part => Math.max(
    0, left + 3 - part.right, part.left + 3 - left - box.clientWidth,
    top + part.height / 3 - part.bottom, part.top + part.height / 3 - top - box.clientHeight);
  const distances = {}, walker = document.createTreeWalker(box, NodeFilter.SHOW_TEXT), range = new Range();
  while (walker.nextNode()) {
    for (const word of walker.currentNode.data.matchAll(/\\S+/g)) {
      range.setStart(walker.currentNode, word.index);
      range.setEnd(walker.currentNode, word.index + word[0].length);
      distances[word[0]] = Math.min(...[...range.getClientRects()].map(distance));
    }
  }
  return distances;
}"""
EDGE = 40  # pixels, or two lines
LETTERS = "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrrddddlllluuucccmmwwffggyyppbvk"
FAMILIES = ["serif", "sans-serif", "Arial, sans-serif", "Calibri, sans-serif", "Georgia, serif", "monospace"]
FAMILIES += ["'Brand Sans', Helvetica, sans-serif"]
PICTURE = "data:image/svg+xml,%3Csvg xmlns=%22http://www.w3.org/2000/svg%22/%3E"


class Page:
    """A random page with one box, in which no word occurs twice."""

    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.words: set[str] = set()
        self._rules: list[str] = []
        self.kind = self.random.choice(["prose", "prose", "blocks", "blocks", "one line", "side by side", "moved"])
        box = self._box()
        around = self._some(0.4, "max-width:{}px", 480, 600, 800, 1100) + self._lettering()
        body = self._element("div", around, box)
        doctype = self._some(0.8, "<!doctype html>").strip(";")
        reset = self._some(0.15, "*{{margin:0;padding:0;box-sizing:border-box}}").strip(";")
        self.html = f"{doctype}<style>{reset}{''.join(self._rules)}</style>{body}"

    def _box(self) -> str:
        choice = self.random.choice
        style = "overflow:hidden;position:relative;" + self._lettering() + self._spacing()
        if self.kind == "one line":
            style += f"white-space:nowrap;width:{self.random.randint(40, 900)}px"
            return self._element("div", style, self._text(), "data-box")
        height = choice([self.random.randint(12, 120), self.random.randint(12, 300), self.random.randint(300, 700)])
        style += f"{choice(['height', 'max-height'])}:{choice([f'{height}px', f'{height / 16:.1f}em'])};"
        style += self._some(0.6, "width:{}", "150px", "240px", "320px", "500px", "700px", "20em", "50%")
        parts = {"prose": self._prose, "blocks": self._block, "side by side": self._row, "moved": self._moved}
        makers = [choice([parts[self.kind], self._prose]) for _ in range(self.random.randint(1, 3 + height // 60))]
        return self._element("div", style, "".join(make() for make in [parts[self.kind], *makers]), "data-box")

    def _prose(self) -> str:
        if self.random.random() < 0.25:
            return self._text() + self.random.choice([" ", "<br>", "<br><br>"])
        return self._element(self.random.choice(["p", "div"]), self._lettering(0.1), self._text())

    def _block(self) -> str:
        tag = self.random.choice(["h1", "h2", "h3", "ul", "ol", "blockquote", "pre", "div", "div", "img", "hr"])
        if tag in ("img", "hr"):
            return "<hr>" if tag == "hr" else f"<img src='{PICTURE}' width=120 height={self.random.randint(10, 90)}>"
        if tag in ("ul", "ol"):
            inside = "".join(f"<li>{self._text(12)}</li>" for _ in range(self.random.randint(2, 6)))
        elif tag == "pre":
            inside = "\n".join(self._text(6) for _ in range(self.random.randint(2, 6)))
        else:
            inside = self._text(6) if tag[0] == "h" else self._prose() + self._prose()
        style = self._spacing() + self._lettering(0.1) + self._some(0.1, "height:{}px", 20, 60, 150)
        return self._element(tag, style, inside)

    def _row(self) -> str:
        choice, count = self.random.choice, self.random.randint(2, 6)
        if self.random.random() < 0.25:
            rows = ["".join(f"<td>{self._text(8)}</td>" for _ in range(3)) for _ in range(count)]
            return f"<table cellpadding={choice([0, 4])}><tr>{'</tr><tr>'.join(rows)}</tr></table>"
        outer, inner = choice(
            [
                ("display:flex;gap:10px", choice(["flex:1", "", "flex:0 0 100%", "width:200px;flex-shrink:0"])),
                ("display:flex;flex-wrap:wrap", choice(["width:50%", "width:140px", "flex:1 1 200px"])),
                (
                    f"display:flex;{choice(['align-items:center', 'flex-direction:column', 'flex-flow:row-reverse'])}",
                    "",
                ),
                (
                    f"display:grid;gap:8px;grid-template-columns:{choice(['1fr 2fr', 'repeat(3, 1fr)', '90px auto'])}",
                    "",
                ),
                ("", f"float:{choice(['left', 'right'])};width:{choice(['30%', '50%', '120px'])}"),
                ("", "display:inline-block;vertical-align:top;width:130px"),
                ("columns:2", ""),
            ]
        )
        items = [self._element("div", f"{inner};{self._spacing()}", self._text(20)) for _ in range(count)]
        return self._element("div", outer, "".join(items))

    def _moved(self) -> str:
        ways = ["margin-top:{}px", "position:relative;top:{}px", "position:relative;left:{}px"]
        ways += ["position:absolute;left:0;top:{}px", "transform:translateY({}px)", "position:absolute;bottom:{}px"]
        style = self.random.choice(ways).format(self.random.randint(-150, 400))
        return self._element("div", style, self._text())

    def _lettering(self, chance: float = 0.4) -> str:
        style = self._some(chance, "font-family:{}", *FAMILIES)
        style += self._some(chance, "font-size:{}", "11px", "13px", "14px", "18px", "10pt", "0.9em", "1.25rem", "small")
        style += self._some(chance, "line-height:{}", "1", "1.2", "1.5", "20px", "140%", "normal")
        others = ["font-weight:bold", "font-style:italic", "letter-spacing:-0.5px", "text-transform:uppercase"]
        return style + self._some(chance / 2, "{}", *others, "text-align:center", "font:12px/18px Arial")

    def _spacing(self) -> str:
        style = self._some(0.3, "padding:{}", "4px", "10px", "1em", "8px 20px")
        style += self._some(0.3, "margin:{}", "0", "10px", "0 0 1.5em", "20px auto")
        return style + self._some(0.2, "border:{}px solid", 1, 3) + self._some(0.15, "box-sizing:border-box")

    def _some(self, chance: float, pattern: str, *values: object) -> str:
        return pattern.format(self.random.choice(values or [""])) + ";" if self.random.random() < chance else ""

    def _element(self, tag: str, style: str, inside: str, attributes: str = "") -> str:
        if self.random.random() < 0.5:
            return f'<{tag} {attributes} style="{style}">{inside}</{tag}>'
        self._rules.append(f".c{len(self._rules)}{{{style}}}")
        return f"<{tag} {attributes} class=c{len(self._rules) - 1}>{inside}</{tag}>"

    def _text(self, most: int = 50) -> str:
        words = [self._word() for _ in range(self.random.randint(1, most))]
        tag = self.random.choice(["b", "i", "small", "code", "span", "span"])
        marked = self.random.randrange(len(words))
        words[marked] = f"<{tag}>{words[marked]}</{tag}>"
        return f" {' '.join(words)} "

    def _word(self) -> str:
        while True:
            word = "".join(self.random.choices(LETTERS, k=self.random.randint(2, 9)))
            forms = [word, word.title(), f"{word},", f"{word}-up", str(len(self.words))]
            word = self.random.choices(forms, weights=[16, 2, 2, 1, 1])[0]
            if word not in self.words:
                self.words.add(word)
                return word


@contextmanager
def browser_tab() -> Iterator[Any]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        tab = browser.new_context(offline=True).new_page()
        tab.route("**/*", lambda route: route.abort())
        yield tab


def distances(pages: list[Page], viewer: Viewer) -> list[dict[str, float]]:
    with browser_tab() as tab:
        fonts = {"standard": viewer.serif, "serif": viewer.serif, "sansSerif": viewer.sans, "fixed": viewer.monospace}
        tab.context.new_cdp_session(tab).send("Page.setFontFamilies", {"fontFamilies": fonts})
        tab.set_viewport_size({"width": viewer.width, "height": 900})
        return [tab.evaluate(DISTANCES, page.html) for page in pages]


def read_words(page: Page) -> set[str]:
    body = visible_tree(page.html).body
    return set(body.text(separator=" ").split()) if body else set()


def group_of(word_distances: list[float]) -> str:
    if min(word_distances) == 0:
        return "shown to every viewer" if max(word_distances) == 0 else "shown to some viewers"
    return "cut off for all, near the edge" if min(word_distances) <= EDGE else "cut off for all, far from the edge"


def main(seed: str = "1", count: str = "1000") -> None:
    pages = [Page(f"{seed}-{number}") for number in range(int(count))]
    views = [distances(pages, viewer) for viewer in VIEWERS]
    words: Counter[tuple[str, str]] = Counter()
    left_out: Counter[tuple[str, str]] = Counter()
    for page, *page_views in zip(pages, *views, strict=True):
        read = read_words(page)
        for word in page.words:
            group = group_of([view[word] for view in page_views])
            for kind in ("all", page.kind):
                words[kind, group] += 1
                left_out[kind, group] += word not in read
    print(f"{'Content':14}{'Words that are':36}{'Count':>8}{'Left out':>10}")
    for kind, group in sorted(words):
        print(f"{kind:14}{group:36}{words[kind, group]:8,}{left_out[kind, group]:10,}")


if __name__ == "__main__":
    main(*sys.argv[1:])
