"""Count Word's automatic numbers. A file holds only the rules, so "4.2(a)" has to be counted out as Word does."""

import re
from dataclasses import dataclass, field

from docweir.model.marks import TICKED, UNTICKED, numeral

_NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_WORDS = {
    "cardinalText": "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve",
    "ordinalText": "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth",
}
_RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"
_KANA = "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン"
_IROHA = "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセス"
_SERIES = {  # the signs for 1, 2, 3 and so on
    "russianLower": _RUSSIAN,
    "russianUpper": _RUSSIAN.upper(),
    "aiueo": _KANA,
    "aiueoFullWidth": _KANA,
    "iroha": _IROHA,
    "irohaFullWidth": _IROHA,
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    "ideographLegalTraditional": "壹貳參肆伍陸柒捌玖拾",
    "chineseLegalSimplified": "壹贰叁肆伍陆柒捌玖拾",
    "hebrew1": "אבגדהוזחטי",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "chicago": "*†‡§",
}
_IDEOGRAPHIC = ("chineseCounting", "japaneseCounting", "taiwaneseCounting", "ideographDigital")
_IDEOGRAPHIC_DIGITS = ["", *"一二三四五六七八九"]
# DOC and RTF give each form a number.
_FORMS = {1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 5: "ordinal", 6: "cardinalText"}
_FORMS |= {7: "ordinalText", 18: "decimalEnclosedCircle", 22: "decimalZero", 23: "bullet", 255: "none"}
_FORMS |= dict.fromkeys((10, 11, 33, 37), "chineseCounting")
_FORMS |= {9: "chicago", 12: "aiueo", 13: "iroha", 20: "aiueo", 21: "iroha", 24: "ganada", 25: "chosung"}
_FORMS |= {30: "ideographTraditional", 31: "ideographZodiac", 34: "ideographLegalTraditional", 39: "chineseCounting"}
_FORMS |= {38: "chineseLegalSimplified", 45: "hebrew1", 47: "hebrew2", 58: "russianLower", 59: "russianUpper"}
_TICK_BOXES = {"☐": UNTICKED} | dict.fromkeys("☑☒\uf0fd\uf0fe", TICKED)  # the last two are in Wingdings
_PLACEHOLDER = re.compile(r"%([1-9])")


@dataclass(frozen=True)
class Level:
    """The rule for one level of a list."""

    start: int = 0
    form: str = "decimal"  # by its name in DOCX, such as "lowerRoman" or "bullet"
    pattern: str = ""  # such as "%1.%2"
    is_legal: bool = False  # whether the levels above it show as digits
    restarts_under: int = 9  # an item of a level above this one restarts it
    indent: float = 0  # points
    style: str = ""  # the paragraph style that takes this level


@dataclass(frozen=True)
class NoteRule:
    """How footnotes or endnotes are numbered."""

    start: int
    form: str
    restarts_in_sections: bool = False


@dataclass
class ListRule:
    scheme: str  # lists of one scheme count on from each other
    levels: dict[int, Level]
    restarts: dict[int, int] = field(default_factory=dict)  # by level, the number that its first use starts from


class Numbering:
    def __init__(self, rules: dict[str, ListRule]) -> None:
        self.rules = rules  # by list id
        self._counts: dict[str, dict[int, int]] = {}  # by scheme, then by level

    def level(self, list_id: str, depth: int) -> Level | None:
        return self.rules[list_id].levels.get(depth) if list_id in self.rules else None

    def next_label(self, list_id: str, depth: int) -> str:
        """Count one paragraph. Returns its number as it is shown, "-" for a bullet, or "" if it has none."""
        level = self.level(list_id, depth)
        if not level:
            return ""
        rule = self.rules[list_id]
        counts = self._count(rule, depth)
        if level.form == "bullet":
            return bullet(level.pattern)

        def number(placeholder: re.Match[str]) -> str:
            its_depth = int(placeholder[1]) - 1
            form = rule.levels.get(its_depth, Level()).form
            if level.is_legal and form != "decimalZero":
                form = "decimal"
            return spell(counts.get(its_depth, 1), form)

        return _PLACEHOLDER.sub(number, level.pattern).strip()

    def _count(self, rule: ListRule, depth: int) -> dict[int, int]:
        counts = self._counts.setdefault(rule.scheme, {})
        for each in range(min(depth, 8) + 1):
            if each in rule.restarts:
                counts[each] = rule.restarts.pop(each)
            elif each not in counts:
                counts[each] = rule.levels.get(each, Level()).start
            elif each == depth:
                counts[each] += 1
        for deeper in list(counts):
            if depth < deeper and depth < rule.levels.get(deeper, Level()).restarts_under:
                del counts[deeper]
        return counts


def form_named(code: int) -> str:
    """Return the name of the form that DOC and RTF know by this number."""
    return _FORMS.get(code, "decimal")


def bullet(sign: str) -> str:
    """Return the label of an item with this bullet. A list of tasks has tick boxes for bullets."""
    return f"- {_TICK_BOXES[sign]}" if sign in _TICK_BOXES else "-"


def spell(number: int, form: str) -> str:
    """Write a number in a form that has its name from DOCX, such as "lowerRoman"."""
    if 0 < number <= len(_SERIES.get(form, "")):
        return _SERIES[form][number - 1]
    if form == "none":
        return ""
    if form == "decimalZero":
        return f"{number:02}"
    if form == "ordinal":
        ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
        return f"{number}{ending}"
    if form in _WORDS and 0 < number <= 12:
        return _WORDS[form].split()[number - 1]
    if form.startswith(_IDEOGRAPHIC) and 0 < number < 100:
        tens, ones = divmod(number, 10)
        return (_IDEOGRAPHIC_DIGITS[tens] if tens > 1 else "") + ("十" if tens else "") + _IDEOGRAPHIC_DIGITS[ones]
    if form.startswith("decimalEnclosedCircle") and 0 < number <= 20:
        return chr(ord("①") + number - 1)
    return numeral(number, _NUMERALS.get(form, "1"))
