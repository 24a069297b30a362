"""Tell from its spelling that a text was decoded in the wrong code page.

chardet cannot tell this from a few names or signs, because it only counts pairs of bytes.
"""

import re

_ACCENTED = "À-ÖØ-öø-ÿŒœŠšŽžŸ"  # the letters that Windows-1252 adds to ASCII
_LETTER = f"[A-Za-z{_ACCENTED}]"
_WESTERN_ALPHABETS = {
    "Catalan and Italian": "àçèéìíïòóùú",
    "Danish and Norwegian": "åæéø",
    "Dutch": "èéëïóöü",
    "Finnish, German and Swedish": "åäéößü",
    "French": "àâçèéêëîïôùûüÿœ",
    "Icelandic": "áæðéíóöúýþ",
    "Portuguese": "àáâãçéêíóôõú",
    "Spanish": "áéíñóúü",
    "names such as Škoda": "áäéíšúýž",
}
# Each example is what Windows-1252 makes of the text in brackets.
_MISSPELLINGS = (
    "[¤¦¨¬¯¸ˆ˜ƒ‚Ÿ]",  # ¤5 (₪5): people hardly use these
    "[¡-ª¬-º¼-¿]{2}",  # ¶° (集): two signs in a row
    rf"(?<!{_LETTER})(?!çà|ää)[{_ACCENTED}]{{2,}}(?!{_LETTER})",  # êã (кг): a word with no plain letter
    rf"(?<!\w)[¹²³]|(?<!m)(?<!ft)(?<!in)(?<={_LETTER})[¹³]",  # z³ (zł): a power of no figure or unit
    rf"{_LETTER}[¡¿£¥¢§¶†‡‰±¼½¾÷]|[a-z]{{2}}[ªº]",  # mo¿e (może): a sign after a letter
    rf"[£¥¢§¶†‡‰¹²³¼½¾€™]{_LETTER}|(?<![\dNn])[ªº]{_LETTER}",  # £ukasz (Łukasz): a sign before a letter
    r"\d[¡¿]|‰[@-~]",  # 5‰~ (5円)
    rf"[a-z][“„•©][a-z]|{_LETTER}”[a-z]|(?<![\d ])×[A-Za-z]{{2}}",  # K”ln (Köln in DOS)
    "[a-z][ÀÊ]|[A-Z]{2}ê[A-Z]",  # nomÊ: (nom : on a Mac)
    "[ìù][a-z]|õ(?!e)|œ(?![iu])|ñ[b-df-np-tv-z]|ÿ(?![a-z])",  # Gergõ (Gergő): a letter where no language has it
)
_NOT_WESTERN = re.compile("|".join(_MISSPELLINGS))
# Genève, naïve, España, São, Østfold. chardet often prefers Genčve, naļve and Espańa, which no language writes.
_ONLY_WESTERN = re.compile(r"[b-df-np-tv-z]è[cglmrv]e|aï[fv]|ñ[aeo]|ão|\bØ[b-df-hj-np-tv-z]")
# Undefined bytes, control codes, private characters, and the lines of DOS boxes.
_NOT_TEXT = re.compile("[\ufffd\x80-\x9f\ue000-\uf8ff\u2500-\u259f]")
_OTHER_ALPHABETS = "[\u0386-\u04ff\u05d0-\u05ea\u0621-\u064a\u0e01-\u0e2e]"  # Greek, Cyrillic, Hebrew, Arabic and Thai
_MIXED_SCRIPTS = re.compile(f"[A-Za-z]{_OTHER_ALPHABETS}|{_OTHER_ALPHABETS}[A-Za-z]")


def is_text(text: str) -> bool:
    """Return whether every character is one that people write."""
    return not _NOT_TEXT.search(text)


def is_garbled(text: str) -> bool:
    """Return whether the text has something that no language writes."""
    from ftfy.badness import is_bad  # it is slow to import

    return not is_text(text) or bool(_MIXED_SCRIPTS.search(text)) or _has_misplaced_capital(text) or is_bad(text)


def is_western(text: str) -> bool:
    """Return whether the text is spelled as Western European languages are."""
    if not is_text(text) or _NOT_WESTERN.search(text) or _has_misplaced_capital(text):
        return False
    return all(_fits_an_alphabet(word) for word in re.findall(f"{_LETTER}+", text.lower()))


def is_only_western(text: str) -> bool:
    """Return whether the text has a spelling that makes no sense in the other Latin code pages."""
    return bool(_ONLY_WESTERN.search(text))


def may_be_turkish_or_baltic(text: str) -> bool:
    """Return whether ð, þ, ý or a lone á may be ğ, ş, š, ž or į, because no vowel marks the text as Icelandic."""
    small = text.lower()
    return bool(re.search(r"[ðþý]|\bá\b", small)) and not re.search("[íóú]", small)


def has_doubtful_letter(word: str) -> bool:
    """Return whether the word has an accented letter that may be another letter in another code page.

    Every Latin code page of Windows has é in the same place. A lone à, è or Ø counts as a sign.
    """
    return word not in ("à", "è", "Ø") and bool(re.search(f"(?![éÉ])[{_ACCENTED}]", word))


def _fits_an_alphabet(word: str) -> bool:
    accented = {letter for letter in word if not letter.isascii()}
    return any(accented <= set(alphabet) for alphabet in _WESTERN_ALPHABETS.values())


def _has_misplaced_capital(text: str) -> bool:
    """Return whether an accented capital stands between a letter and a small letter, as in MŠrz."""
    capitals = {letter for letter in set(text) if letter.isupper() and not letter.isascii()}
    capitals -= set("ÁÉÍÓÚ")  # Irish writes hÉireann
    if not capitals:
        return False
    following = re.findall(rf"[^\W\d_][{''.join(capitals)}](?=(.))", text)
    return any(letter.islower() for letter in following)
