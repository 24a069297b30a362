"""The gate decides whether a file's text is indexed, shown to a person first, or rejected. No I/O."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from docweir.model import fields
from docweir.model.blocks import CONFIDENCE_BANDS, Band, Block, Extraction, PageScore, Part, Word, band
from docweir.model.holds import HoldCode
from docweir.model.parser_specs import PARSERS, Parser

Outcome = Literal["auto_index", "review", "reject"]

AUTO_INDEX, REVIEW = CONFIDENCE_BANDS
ANY_TYPE = "*"  # in `required_fields`, stands for every blueprint
PASSED = "passed"  # the code of a decision that holds nothing
UNREAD_WORDS = 4  # fewer scattered marks with no text may be a signature or specks

# A wrong encoding garbles the whole file, so its first runs of non-ASCII characters are enough to judge it. Correct
# text can have one odd pair, such as "Å²", so both a number and a share of the runs must be garbled.
JUDGED_RUNS = 500
GARBLED_RUNS = 3
GARBLED_SHARE = 0.1
_NON_ASCII_RUN = re.compile(r"[ -~]{0,2}[^\0-\x7f]{1,200}[ -~]{0,2}")  # with the letters around it

_LISTED_PAGES = 10
_REVIEW_IT = "Approve or correct it with `docweir review`, or upload a clearer copy."
_SEVERITY: dict[Outcome, int] = {"auto_index": 0, "review": 1, "reject": 2}
_OUTCOMES: dict[Band, Outcome] = {"high": "auto_index", "unscored": "auto_index", "medium": "review", "low": "reject"}


def _by_blueprint(value: object) -> object:
    return {ANY_TYPE: value} if isinstance(value, list) else value


class GateSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    auto_index: float = Field(
        default=AUTO_INDEX, ge=0, le=1, description="The lowest score that is indexed without a review (band `high`)."
    )
    review: float = Field(
        default=REVIEW,
        ge=0,
        le=1,
        description="The lowest score that is worth a review (band `medium`). Below it the band is `low`.",
    )
    required_fields: Annotated[dict[str, list[str]], BeforeValidator(_by_blueprint)] = Field(
        default={},
        description="One list of field names, or lists by blueprint name. `lines.amount` means every row's amount.",
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.review > self.auto_index:
            raise ValueError(f"review ({self.review}) must not be above auto_index ({self.auto_index})")
        return self

    def band(self, score: float | None) -> Band:
        return band(score, (self.auto_index, self.review))

    def is_doubtful(self, score: float | None) -> bool:
        """Return whether this score is too low to be indexed without a review."""
        return self.band(score) in ("medium", "low")


@dataclass(frozen=True)
class Decision:
    """What the gate decided, and why. It is logged, so it holds no document text."""

    outcome: Outcome
    code: str  # a HoldCode, or PASSED
    reason: str
    repair: str = ""
    band: Band = "unscored"
    score: float | None = None
    document_type: str | None = None
    weakest: str | None = None  # a field's name, "page 3" or "second 300"


def score_words(parser: Parser, words: Iterable[Word], page: int | None, start: float | None = None) -> PageScore:
    """Score a page, or a stretch of a recording, by the parser's confidence in its words."""
    score = PageScore(page, 0, start_seconds=start)
    for word in words:
        is_weak = word.confidence < PARSERS[parser].weak_word
        if word.box and not is_weak:
            score.sound.append(word.box)
        if word.text and not any(map(str.isalnum, word.text)):
            continue  # specks and ruled lines are read as punctuation, so it does not count
        score.words += 1
        if is_weak:
            score.weak.append(word)
    return score


def stamp(blocks: list[Block], scores: list[PageScore]) -> None:
    """Set each block's confidence to its page's score, in place. Chunks then show the score that the gate judged."""
    by_page = {page.page: page.score for page in scores}
    for block in blocks:
        block.confidence = by_page.get(block.page)


def decide(extraction: Extraction, settings: GateSettings) -> Decision:
    """Return the most severe finding. Among equals, a missing text or field comes first, and then the lowest score."""
    scored = [*_page_scores(extraction, settings), *_field_scores(extraction.parts, settings)]
    unscored = Decision("auto_index", PASSED, "Nothing has a score, and the fidelity checks hold.")
    weakest = min(scored, key=lambda finding: finding.score or 0, default=unscored)
    findings = [
        *_unread_content(extraction),
        *_text_faults(extraction),
        *_field_faults(extraction.parts, settings),
        weakest,
        *scored,
    ]
    decision = max(findings, key=lambda finding: _SEVERITY[finding.outcome])
    types = (part.document_type for part in extraction.parts if part.document_type)
    document_type = decision.document_type or next(types, extraction.modality)
    return replace(decision, band=weakest.band, score=weakest.score, document_type=document_type)


def _unread_content(extraction: Extraction) -> Iterator[Decision]:
    """Yield a finding for a recording or for pages that no parser has read."""
    choose_parser = "Give its collection a parser."
    if extraction.awaits_transcript:
        yield Decision("reject", HoldCode.NEEDS_PARSER, "The recording has not been transcribed.", choose_parser)
    unread = extraction.unread_pages
    if not unread:
        return
    if extraction.parser:
        reason = f"The parser did not read {_name_pages(unread)}."
        repair = "Upload a new copy, or choose another parser."
        yield Decision("reject", HoldCode.PAGES_UNREAD, reason, repair, weakest=f"page {unread[0]}")
    else:
        reason = f"There is no usable text on {_name_pages(unread)}, and no parser was used."
        yield Decision("reject", HoldCode.NEEDS_PARSER, reason, choose_parser, weakest=f"page {unread[0]}")


def _text_faults(extraction: Extraction) -> Iterator[Decision]:
    """Yield a finding for text that is garbled, or missing from the file or from a page."""
    if _is_garbled(extraction.blocks):
        reason = "Its accents and signs are garbled, as when UTF-8 is taken for another encoding."
        repair = "Open it as UTF-8, fix any broken character and save it, or approve it with `docweir review`."
        yield Decision("review", HoldCode.GARBLED_TEXT, reason, repair)

    has_text = any(text.strip() for text in _texts(extraction.blocks))
    if not has_text and not any(page.weak for page in extraction.scores):
        repair = "Upload a copy with content, or delete it."
        yield Decision("reject", HoldCode.EMPTY, "No text was found in the file.", repair)

    empty = _pages_with_no_result(extraction)
    if empty:
        reason = f"The parser returned nothing for {_name_pages(empty)}."
        yield Decision("review", HoldCode.EMPTY_PAGE, reason, _REVIEW_IT, weakest=f"page {empty[0]}")


def _pages_with_no_result(extraction: Extraction) -> list[int]:
    """Return the parsed pages with no block and no score. A score of no words says that a page is blank."""
    with_result = {score.page for score in extraction.scores}
    for block in extraction.blocks:
        with_result.update(block.pages)
    parsed = [hard.page for hard in extraction.hard_pages if hard.read_by and not hard.has_usable_text]
    return [page for page in parsed if page not in with_result]


def _texts(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        yield block.text
        for row in block.rows or []:
            yield from row


def _is_garbled(blocks: list[Block]) -> bool:
    """Check for UTF-8 that was read in another encoding. Text on pages is left to the PDF reader's own check."""
    texts = _texts(block for block in blocks if block.page is None)
    matches = chain.from_iterable(_NON_ASCII_RUN.finditer(text) for text in texts if not text.isascii())
    runs = [match[0] for match in islice(matches, JUDGED_RUNS)]
    if len(runs) < GARBLED_RUNS:
        return False
    from ftfy import fix_encoding  # slow to import

    garbled = sum(len(fix_encoding(run)) < len(run) for run in runs)  # a misread character became two or more
    return garbled >= max(GARBLED_RUNS, GARBLED_SHARE * len(runs))


def _page_scores(extraction: Extraction, settings: GateSettings) -> Iterator[Decision]:
    """Yield a finding for each page, or stretch of a recording, that has a score."""
    for page in extraction.scores:
        if page.score is None:
            continue
        place = f"page {page.page}" if page.page else f"second {page.start_seconds or 0:.0f}"
        where = f"On {place}" if page.page else f"From {place}"
        finding = _judge_score(page.score, settings, HoldCode.WEAK_WORDS, place)
        unread_words = sum(not word.text for word in page.weak)
        if page.lost_lines or unread_words >= UNREAD_WORDS:
            reason = f"{where}, writing yielded no text: it is illegible, or in a script that the engine lacks."
            outcome = "review" if finding.outcome == "auto_index" else finding.outcome
            yield replace(finding, outcome=outcome, code=HoldCode.UNREAD_INK, reason=reason, repair=_REVIEW_IT)
        else:
            yield replace(finding, reason=f"{where}, {len(page.weak)} of {page.words} words are weak.")


def _required(parts: list[Part], settings: GateSettings) -> Iterator[tuple[str, list[Part]]]:
    """Yield the name of each required field, with the parts of which at least one must have it."""
    for name in settings.required_fields.get(ANY_TYPE, []):
        yield name, parts
    for part in parts:
        for name in settings.required_fields.get(part.document_type or "", []):
            yield name, [part]


def _field_scores(parts: list[Part], settings: GateSettings) -> Iterator[Decision]:
    """Yield a finding for each value of a required field that has a confidence."""
    for name, candidates in _required(parts, settings):
        for part in candidates:
            for field in fields.named(part.fields, name):
                if field.value != "" and field.confidence is not None:
                    finding = _judge_score(field.confidence, settings, HoldCode.WEAK_FIELD, name)
                    reason = f"The required field {name} scores {field.confidence:.2f}."
                    yield replace(finding, reason=reason, document_type=part.document_type)


def _field_faults(parts: list[Part], settings: GateSettings) -> Iterator[Decision]:
    """Yield a finding if no blueprint matched, and for each field that is missing or that has two values."""
    blueprints = settings.required_fields.keys() - {ANY_TYPE}
    if blueprints and not any(part.document_type for part in parts):
        reason = "The file matches none of its collection's blueprints."
        yield Decision("review", HoldCode.NO_BLUEPRINT, reason, _REVIEW_IT)
    for name, candidates in _required(parts, settings):
        if not any(_has_value(part, name) for part in candidates):
            reason = f"The required field {name} was not found."
            blueprint = candidates[0].document_type if candidates else None
            yield Decision("review", HoldCode.MISSING_FIELD, reason, _REVIEW_IT, document_type=blueprint, weakest=name)
    for field in fields.disagreements(parts):
        reason = f"BDA and Textract disagree on the field {field.name}."
        yield Decision("review", HoldCode.PARSERS_DISAGREE, reason, _REVIEW_IT, weakest=field.name)


def _has_value(part: Part, name: str) -> bool:
    return any(field.value != "" for field in fields.named(part.fields, name))


def _judge_score(score: float, settings: GateSettings, code: HoldCode, weakest: str) -> Decision:
    """Return the finding for one score. The caller adds the reason.

    `code` is the hold code to use if the score is too low. `weakest` names the page, second or field that has it.
    """
    score_band = settings.band(score)
    if score_band == "high":
        return Decision("auto_index", PASSED, "", "", score_band, score, weakest=weakest)
    return Decision(_OUTCOMES[score_band], code, "", _REVIEW_IT, score_band, score, weakest=weakest)


def _name_pages(pages: list[int]) -> str:
    listed = ", ".join(map(str, pages[:_LISTED_PAGES]))
    if len(pages) > _LISTED_PAGES:
        listed += f" and {len(pages) - _LISTED_PAGES} more"
    return f"page {listed}" if len(pages) == 1 else f"pages {listed}"
