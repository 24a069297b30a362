"""Count how text without a declared encoding is read: right, held, or misread.

The samples come from the translations and place names that a Linux system has in /usr/share, so the figures vary a
little between machines. Run `python -m benchmarks.decoding SEED... [--beside FOLDER]`.
"""

import argparse
import gettext
import json
import os
import pickle
import random
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from docweir.errors import Hold
from docweir.readers.text import decode

LANGUAGES = {
    "cp1252": "de_DE fr_FR es_ES pt_BR sv_SE",
    "cp1250": "pl_PL cs_CZ hu_HU",
    "cp1251": "ru_RU uk_UA",
    "cp1253": "el_GR",
    "cp1254": "tr_TR",
    "cp1257": "lt_LT",
    "cp932": "ja_JP",
    "gbk": "zh_CN",
    "big5": "zh_TW",
    "cp949": "ko_KR",
}
MORE_NAMES = {"cp1252": "da_DK nb_NO fi_FI is_IS", "cp1250": "hr_HR sk_SK", "cp1255": "he_IL", "cp1257": "lv_LV"}
DOS_AND_MAC = {"cp850": "de_DE fr_FR es_ES", "mac_roman": "de_DE fr_FR es_ES", "cp852": "pl_PL", "cp866": "ru_RU"}
SIGNS = {  # a figure takes the place of #
    "cp1252": "£#|€#|# €|#\xa0€|¥#|#¢|#°C|# m²|# m³|# cm³|# µg|±#|#×4|#½|§ #|Nº #|# ‰|1\xa0#|# – 9",
    "cp1250": "# zł|# Kč|# €|#°C",
    "cp1251": "€#|# руб.|# р.|# грн|№ #|# кг",
    "cp1253": "# €|# τεμ.",
    "cp1255": '₪#|# ש"ח',
    "cp1256": "# ر.س",
    "cp1258": "#₫|# đ",
    "cp874": "฿#|# บาท",
    "cp932": "#円|￥#|#℃|#個",
    "gbk": "#元|￥#|#℃",
    "big5": "#元|#℃",
    "cp949": "#원|￦#|#㎡",
    "iso8859-15": "€#",
    "cp850": "£#|#°C|# m²",
    "mac_roman": "£#|# €|#°C",
}
SAMPLES = 51  # texts for each language
TABLES = 12  # tables of names for each language
LINES = (1, 1, 2, 3, 5, 20)
STRAYS = "’\xa0–é£…°"
OUTCOMES = ("right", "held", "misread")


class Sample(NamedTuple):
    kind: str
    data: bytes
    text: str


def fits(text: str, encoding: str) -> bool:
    return text.encode(encoding, "ignore").decode(encoding) == text


def translations(language: str, pattern: str) -> Iterator[str]:
    for folder in (language, language[:2]):
        for path in Path("/usr/share/locale", folder, "LC_MESSAGES").glob(pattern):
            with path.open("rb") as file, suppress(OSError, ValueError, IndexError):
                yield from vars(gettext.GNUTranslations(file))["_catalog"].values()


@cache
def sentences(language: str, encoding: str) -> list[str]:
    found = set(translations(language, "*.mo")) - set(translations(language, "iso*.mo"))  # those are lists of names
    return sorted(text.strip() for text in found if is_prose(text) and fits(text, encoding))


def is_prose(text: str) -> bool:
    has_markup = "%" in text or "\n" in text or "--" in text
    return 8 < len(text) < 120 and not has_markup


@cache
def names(language: str, encoding: str) -> list[str]:
    """Return the names of all countries in this language, and of the regions of its own country."""
    regions = json.loads(Path("/usr/share/iso-codes/json/iso_3166-2.json").read_bytes())["3166-2"]
    found = {region["name"] for region in regions if region["code"].startswith(language[-2:])}
    found.update(translations(language, "iso_3166-1.mo"))
    return sorted(name for name in found if not name.isascii() and "\n" not in name and fits(name, encoding))


def texts(chance: random.Random, lines: list[str], wanted: int) -> Iterator[str]:
    """Yield texts of 1 to 20 lines that are not plain ASCII. Every third is a CSV file."""
    count = 0
    while count < wanted:
        chosen = chance.sample(lines, LINES[count % len(LINES)])
        if count % 3 == 2:
            chosen = ["id;text;amount", *(f"{at};{line};{chance.randint(1, 9999)}" for at, line in enumerate(chosen))]
        text = "\n".join(chosen)
        if not text.isascii():
            count += 1
            yield text


def table(chance: random.Random, cells: list[str]) -> str:
    """Return a CSV file that is plain ASCII, except for these cells."""
    column = cells + ["none"] * chance.choice((0, 5, 40))
    chance.shuffle(column)
    labels = chance.choice((["A", "B"], ["Customer", "Order"], ["Blue widget", "Sent by post", "Smith", "London"]))
    rows = [f"{at};{chance.choice(labels)};{cell};{chance.randint(1, 9999)}" for at, cell in enumerate(column)]
    return "\n".join(["id;item;detail;amount", *rows])


def each(languages: dict[str, str]) -> list[tuple[str, str]]:
    return [(language, encoding) for encoding, listed in languages.items() for language in listed.split()]


def prose_samples(chance: random.Random) -> Iterator[Sample]:
    for language, encoding in each(LANGUAGES):
        for text in texts(chance, sentences(language, encoding), SAMPLES):
            yield Sample("Text in its old code page", text.encode(encoding), text)
            at, stray = chance.randrange(len(text) + 1), chance.choice(STRAYS)
            data = text[:at].encode() + stray.encode("cp1252") + text[at:].encode()
            yield Sample("UTF-8 with a stray byte", data, text[:at] + stray + text[at:])


def mixed_samples(chance: random.Random) -> Iterator[Sample]:
    for language, encoding in each(LANGUAGES):
        lines = [line for line in sentences(language, encoding) if not line.isascii()]
        for new_lines, old_lines in ((1, 1), (5, 1), (30, 1), (8, 3), (30, 10), (2, 10)):
            new = "\n".join(chance.sample(lines, new_lines)) + "\n"
            old = "\n".join(chance.sample(lines, old_lines))
            yield Sample("UTF-8, then lines in a code page", new.encode() + old.encode(encoding), new + old)


def table_samples(chance: random.Random) -> Iterator[Sample]:
    for language, encoding in each(LANGUAGES) + each(MORE_NAMES):
        kind = "CSV with a few names, " + ("Windows-1252" if encoding == "cp1252" else "other code pages")
        for _ in range(TABLES):
            text = table(chance, chance.sample(names(language, encoding), chance.choice((1, 2, 3, 8))))
            yield Sample(kind, text.encode(encoding), text)
    for encoding, signs in SIGNS.items():
        kind = "CSV with one sign, " + ("Windows-1252" if encoding == "cp1252" else "other code pages")
        for sign in signs.split("|"):
            for rows in (1, 4, 30):
                text = table(chance, [sign.replace("#", str(chance.randint(1, 999))) for _ in range(rows)])
                yield Sample(kind, text.encode(encoding), text)


def dos_and_mac_samples(chance: random.Random) -> Iterator[Sample]:
    for language, encoding in each(DOS_AND_MAC):
        tables = [table(chance, chance.sample(names(language, encoding), count)) for count in (1, 2, 3, 8)]
        for text in [*tables, *texts(chance, sentences(language, encoding), 2 * len(LINES))]:
            yield Sample("DOS and Mac code pages", text.encode(encoding), text)


def samples(seed: int) -> list[Sample]:
    chance = random.Random(seed)
    return [*prose_samples(chance), *mixed_samples(chance), *table_samples(chance), *dos_and_mac_samples(chance)]


def outcome(data: bytes, text: str) -> str:
    try:
        return "right" if decode(data) == text else "misread"
    except Hold:
        return "held"


def outcomes_of_release(folder: Path, chosen: list[Sample]) -> list[str]:
    """Return the outcomes of the docweir in another checkout, which needs a process of its own."""
    program = (
        "import pickle, sys; from benchmarks.decoding import outcome\n"
        "for data, text in pickle.load(sys.stdin.buffer): print(outcome(data, text))"
    )
    pairs = pickle.dumps([(sample.data, sample.text) for sample in chosen])
    environment = os.environ | {"PYTHONPATH": str(folder / "layers" / "core")}
    return subprocess.check_output([sys.executable, "-c", program], input=pairs, env=environment).decode().split()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=[0])
    parser.add_argument("--beside", type=Path, help="a checkout of another release, to compare with")
    options = parser.parse_args()
    chosen = [sample for seed in options.seeds for sample in samples(seed)]
    theirs = outcomes_of_release(options.beside, chosen) if options.beside else [""] * len(chosen)
    counts = defaultdict[str, Counter[str]](Counter)
    for sample, other in zip(chosen, theirs, strict=True):
        ours = outcome(sample.data, sample.text)
        counts[sample.kind].update([ours, f"other {other}", f"{other} to {ours}"])
    for kind, count in sorted(counts.items()):
        print(f"{kind}:", ", ".join(f"{count[name]} {name}" for name in OUTCOMES))
        if options.beside:
            print("  the other release:", ", ".join(f"{count['other ' + name]} {name}" for name in OUTCOMES))
            print("  held there and misread here:", count["held to misread"])


if __name__ == "__main__":
    main()
