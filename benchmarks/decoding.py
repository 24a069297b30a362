"""Count how text without a declared encoding is read: right, held, or misread.

The samples are lines from the translations that a Linux system has in /usr/share/locale, so the figures vary a
little between machines. Run `python -m benchmarks.decoding [SEED]`.
"""

import gettext
import random
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from docweir.errors import Hold
from docweir.readers.text import decode

LANGUAGES = {
    "cp1252": "de fr es pt sv",
    "cp1250": "pl cs hu",
    "cp1251": "ru uk",
    "cp1253": "el",
    "cp1254": "tr",
    "cp1257": "lt",
    "cp932": "ja",
    "gbk": "zh_CN",
    "big5": "zh_TW",
    "cp949": "ko",
}
SAMPLES = 51  # for each language
LINES = (1, 1, 2, 3, 5, 20)
STRAYS = "’\xa0–é£…°"


def sentences(language: str, encoding: str) -> list[str]:
    found = set()
    for path in Path("/usr/share/locale", language, "LC_MESSAGES").glob("*.mo"):
        with path.open("rb") as file, suppress(OSError, ValueError, IndexError):
            if "iso" not in path.name:  # those are lists of names
                found.update(vars(gettext.GNUTranslations(file))["_catalog"].values())
    prose = [text.strip() for text in found if is_prose(text)]
    return sorted(text for text in prose if text.encode(encoding, "ignore").decode(encoding) == text)


def is_prose(text: str) -> bool:
    has_markup = "%" in text or "\n" in text or "--" in text
    return 8 < len(text) < 120 and not has_markup


def samples(chance: random.Random, lines: list[str]) -> Iterator[str]:
    """Yield texts of 1 to 20 lines that are not plain ASCII. Every third is a CSV file."""
    count = 0
    while count < SAMPLES:
        chosen = chance.sample(lines, LINES[count % len(LINES)])
        if count % 3 == 2:
            chosen = ["id;text;amount", *(f"{at};{line};{chance.randint(1, 9999)}" for at, line in enumerate(chosen))]
        text = "\n".join(chosen)
        if not text.isascii():
            count += 1
            yield text


def outcome(data: bytes, text: str) -> str:
    try:
        return "right" if decode(data) == text else "misread"
    except Hold:
        return "held"


def main(seed: int) -> None:
    chance = random.Random(seed)
    short, long, strays = Counter[str](), Counter[str](), Counter[str]()
    for encoding, languages in LANGUAGES.items():
        for language in languages.split():
            for text in samples(chance, sentences(language, encoding)):
                code_pages = long if text.count("\n") + 1 >= max(LINES) else short
                code_pages[outcome(text.encode(encoding), text)] += 1
                at, stray = chance.randrange(len(text) + 1), chance.choice(STRAYS)
                data = text[:at].encode() + stray.encode("cp1252") + text[at:].encode()
                strays[outcome(data, text[:at] + stray + text[at:])] += 1
    print("In a code page, 1 to 5 lines:", dict(short))
    print("In a code page, 20 lines:", dict(long))
    print("UTF-8 with a stray byte:", dict(strays))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
