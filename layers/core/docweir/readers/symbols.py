"""Read the fonts that draw signs in place of letters: in Symbol, the stored "5 mm" may show as "5 μm"."""

from collections import Counter
from string import ascii_letters

GREEK = dict(zip(ascii_letters, "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True))
_MATHEMATICAL = dict(zip("£³´¸¹»¥®¬·¢ÖåÒÓÔ¾", "≤≥×÷≠≈∞→←•′√∑®©™—", strict=True))
_UNCHANGED = {sign: sign for sign in "0123456789 !#%&()+-,./:;<=>?[]_{|}°±"}
_FONTS = {
    "Symbol": GREEK | _MATHEMATICAL | _UNCHANGED,
    "Wingdings": dict(zip(" üûþýx¨oqàèß§lnØJL", " ✓✗☒☒☒☐☐☐→→←▪●■➢☺☹", strict=True)),
    "Wingdings 2": dict(zip(" OPQRST£", " ✗✓☒☒☒☒☐", strict=True)),
}
SYMBOL_FONTS = ("Symbol", "Wingdings", "Webdings")
_PRIVATE_AREA = 0xF000  # Word stores a sign either at its own code, or this much higher


def symbols(text: str, font: str, unread: Counter[str]) -> str:
    """Return the text as a symbol font shows it, such as "μ" for "m". Text in any other font is unchanged.

    A sign that we do not know is dropped, and counted in `unread`.
    """
    if not font.startswith(SYMBOL_FONTS):
        return text
    signs = _FONTS.get(font, {})
    shown = []
    for character in text:
        code = ord(character)
        if _PRIVATE_AREA <= code <= _PRIVATE_AREA + 0xFF:
            code -= _PRIVATE_AREA
        if code > 0xFF or character.isspace():
            shown.append(character)
        elif chr(code) in signs:
            shown.append(signs[chr(code)])
        else:
            unread["symbol"] += 1
    return "".join(shown)
