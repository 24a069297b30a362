"""Find the old code page of a text. chardet guesses it, and a guess counts only if other evidence supports it."""

import re

import chardet

from docweir.readers import misspelling

_DOS_AND_MAC = ("cp850", "cp852", "cp866", "mac-roman")
CODE_PAGES = (
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *(f"iso-8859-{part}" for part in (1, 2, 7, 15)),  # chardet honours a page's <meta charset> only if it is listed
    *("gb18030", "big5", "euc-jp", "shift_jis", "iso-2022-jp", "koi8-r"),
    *_DOS_AND_MAC,
)


def find_code_page(data: bytes, guess: chardet.DetectionDict) -> str | None:
    """Return the code page of the text, or None if it is not clear. `guess` is chardet's guess from the whole file."""
    if is_windows_1252(data):
        return "cp1252"
    words = _telling_words(data)
    page = _best_page(words)
    return page if page and _is_confirmed(page, data, words, guess) else None


def _is_confirmed(page: str, data: bytes, words: list[bytes], guess: chardet.DetectionDict) -> bool:
    """Return whether other evidence supports the code page that the telling words point to."""
    file_agrees = _read_alike(data, page, guess["encoding"])
    halves_agree = all(_read_alike(data, page, _best_page(half)) for half in (words[::2], words[1::2]))
    # If all the evidence agrees, the spelling does not count, because a long text may have an odd word.
    if file_agrees and halves_agree and (is_confident(guess) or is_confident(guesses(b" ".join(words), CODE_PAGES)[0])):
        return True
    # Otherwise the reading must be well spelled, and not the Western one, which has failed its own check.
    if misspelling.is_garbled(_passages(data, page)) or _read_alike(data, page, "cp1252"):
        return False
    if is_confident(guess):
        return file_agrees
    # Weak evidence is enough only if the text makes no sense as Western text.
    if misspelling.is_western(_passages(data, "cp1252")):
        return False
    # A unit that comes again and again, such as zł, has no halves. Almost any two bytes would make a Chinese unit.
    is_unit = data.count(words[0]) > 1 and page.startswith("cp125")
    return halves_agree or (file_agrees and is_unit)


def is_windows_1252(data: bytes) -> bool:
    """Return whether the text is spelled well in Windows-1252, and chardet has no better reading.

    That is the usual code page, so it needs no more proof.
    """
    passages = _passages(data, "cp1252")
    if not misspelling.is_western(passages) or misspelling.may_be_turkish_or_baltic(passages):
        return False
    if misspelling.is_only_western(passages):
        return True
    words = _telling_words(data)
    doubtful = [word for word in words if misspelling.has_doubtful_letter(word.decode("cp1252"))]
    if doubtful:  # chardet judges them alone, and again among the file's other words
        context = [word for word in _words(data) if word.isascii()] + doubtful
        fits_context = _prefers_windows_1252(context) or _prefers_windows_1252([data])
        return fits_context and _prefers_windows_1252(doubtful) and not _prefers_baltic(context)
    # Only signs are left, and chardet would take the £ of a price for a Polish letter. But opci—n is opción on a Mac.
    may_be_letter = re.search(rb"[A-Za-z][\x80-\xbf][a-z]|[\x84\x92\x97\xa1]", data)  # or a byte of ä, í or ó
    return not (may_be_letter and _best_page(words) in _DOS_AND_MAC and _best_page(_words(data)) in _DOS_AND_MAC)


def guesses(data: bytes, encodings: tuple[str, ...]) -> list[chardet.DetectionDict]:
    """Return chardet's guesses, the best first."""
    return chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        include_encodings=encodings,
        no_match_encoding=None,
        prefer_superset=True,
        compat_names=False,
    )


def is_confident(guess: chardet.DetectionDict) -> bool:
    return guess["confidence"] > chardet.MINIMUM_THRESHOLD


def _words(data: bytes) -> list[bytes]:
    """Return each word once, without the figures and the punctuation."""
    return list(dict.fromkeys(re.split(rb"[\0-?]+", data)))


def _telling_words(data: bytes) -> list[bytes]:
    """Return the words that are not ASCII. In the whole file, a few names would have no weight."""
    return [word for word in _words(data) if not word.isascii()]


def _passages(data: bytes, page: str) -> str:
    """Return the parts between spaces, commas and semicolons that are not ASCII, decoded."""
    parts = [part for part in dict.fromkeys(re.split(rb"[\s,;]+", data)) if not part.isascii()]
    return b"\n".join(parts).decode(page, "replace")


def _best_page(words: list[bytes]) -> str | None:
    """Return the code page that chardet likes best for these words. Returns None if two tie, and read differently."""
    if not words:
        return None
    sample = b" ".join(words)
    found = guesses(sample, CODE_PAGES)
    if found[0]["confidence"] == 1:  # the top of the scale, where equal figures are no tie
        return found[0]["encoding"]
    tied = [guess["encoding"] for guess in found if guess["confidence"] == found[0]["confidence"]]
    readings = {sample.decode(page, "replace") for page in tied if page}
    return found[0]["encoding"] if sum(map(misspelling.is_text, readings)) == 1 else None


def _prefers_windows_1252(words: list[bytes]) -> bool:
    """Return whether every reading that chardet ranks above that of Windows-1252 is garbled."""
    sample = b" ".join(words)
    for guess in guesses(sample, CODE_PAGES):
        page = guess["encoding"] or "ascii"
        if _read_alike(sample, "cp1252", page):
            return True
        if not misspelling.is_garbled(_passages(sample, page)):
            return False
    return False


def _prefers_baltic(words: list[bytes]) -> bool:
    """Return whether chardet ranks a Baltic reading above the Western one, in which į would pass for á."""
    sample = b" ".join(words)
    best = guesses(sample, ("cp1252", "cp1257"))[0]
    return not _read_alike(sample, "cp1252", best["encoding"])


def _read_alike(data: bytes, one: str, other: str | None) -> bool:
    """Return whether both code pages can read the bytes, and give the same text."""
    try:
        return other is not None and data.decode(one) == data.decode(other)
    except UnicodeDecodeError:
        return False
