"""A collection's settings for parsers, and the job that every parser runs. No I/O."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from docweir.errors import Hold
from docweir.model.blocks import Modality
from docweir.model.holds import HoldCode
from docweir.model.parser_specs import PARSERS, Parser
from docweir.model.raised_hold import RaisedHold

BLUEPRINT_NAME = r"[A-Za-z0-9][\w-]{0,59}"

_Blueprint = Annotated[str, StringConstraints(pattern=rf"^(?-u:{BLUEPRINT_NAME})(@[1-9][0-9]*)?$")]
_QueryText = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[ -~]+$", max_length=200)]


class ParseSettings(BaseModel):
    """Blueprints go to BDA, and forms, queries, signatures and expenses to Textract. Given both, the two must agree."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    blueprints: list[_Blueprint] = Field(
        default=[],
        max_length=40,
        description="BDA: blueprints for documents, each a name for the LIVE stage, or a version such as `invoice@3`.",
    )
    image_blueprint: _Blueprint | None = Field(default=None, description="BDA: the blueprint for pictures.")
    audio_blueprint: _Blueprint | None = Field(default=None, description="BDA: the blueprint for audio files.")
    video_blueprint: _Blueprint | None = Field(default=None, description="BDA: the blueprint for videos.")
    forms: bool = Field(default=False, description="Textract: find keys and values.")
    queries: dict[_QueryText, _QueryText] = Field(
        default={},
        max_length=30,
        description="Textract: questions in English, by field name. Each is asked of every page.",
    )
    signatures: bool = Field(default=False, description="Textract: find signatures.")
    expenses: bool = Field(
        default=False, description="Textract: find the fields and line items of invoices and receipts in English."
    )
    prompt: str = Field(default="", max_length=10_000, description="The model: text that is added to its instructions.")

    @classmethod
    def with_blueprint(cls, modality: Modality, name: str) -> "ParseSettings":
        """Return settings that have only this blueprint."""
        if modality == "document":
            return cls(blueprints=[name])
        return cls.model_validate({f"{modality}_blueprint": name})

    @property
    def blueprints_by_modality(self) -> dict[Modality, list[str]]:
        """The blueprints for each modality that has any."""
        found: dict[Modality, list[str]] = {"document": self.blueprints} if self.blueprints else {}
        for modality in ("image", "audio", "video"):
            name = getattr(self, f"{modality}_blueprint")
            if name:
                found[modality] = [name]
        return found

    def of(self, parser: Parser) -> "ParseSettings":
        """Return only the settings that this parser is told, so that a change for one never pays another again."""
        values = self.model_dump() | {"blueprints": sorted(set(self.blueprints)), "prompt": self.prompt.strip()}
        return ParseSettings(**{name: values[name] for name in PARSERS[parser].settings})

    @property
    def field_parsers(self) -> list[Parser]:
        """The parsers that these settings ask for fields."""
        return [name for name, spec in PARSERS.items() if spec.finds_fields and self.of(name) != ParseSettings()]


class ParseJob(BaseModel):
    """One parser's work on some pages of one content. It is stored in its `folder` before it starts."""

    format: Literal[1, 2, 3] = 3  # format 1 stored `failure` as one sentence, and 3 added scan names and excerpts
    parser: Parser
    settings: ParseSettings = ParseSettings()
    pages: list[int] | None = None  # None for a recording, or a file with no pages of its own
    file_format: str = ""
    hidden_text_pages: list[int] = []  # of a PDF: they are sent as pictures, which release 0.2.0 did not do
    scan_names: list[str] = []  # in a message or an archive: which scan each of its pages is
    excerpt_of: "ParseJob | None" = None  # an earlier job. This one never runs, and takes a part of that one's reply.
    excerpt_pages: list[int] = []  # the pages of that reply that it takes, one for each of its own pages
    price: float = 0  # dollars for each page, or for the whole job if it has no pages
    folder: str = ""  # holds all that the parser is sent and all that it writes
    token: str = ""  # the service's client token, so that starting twice makes one job
    retries: int = 0  # how often `docweir retry` had been run on the document when this attempt began
    id: str | None = None  # the service's id for the job, once it has started
    started_at: float = 0
    timeouts: int = 0  # how often we have given up waiting for the job with this id
    done: bool = False
    failure: RaisedHold | None = None

    @property
    def usd(self) -> float:
        return self.price * len(self.pages) if self.pages else self.price

    @property
    def is_paid_for(self) -> bool:
        """Whether the job has started, and has given or may still give its result.

        A job that timed out once may only have waited in the service's queue, where it cannot be cancelled.
        """
        return bool(self.id) and (not self.failure or self.timeouts == 1)


class Plan(BaseModel):
    """What is to be sent to parsers for one file."""

    jobs: list[ParseJob] = []
    fields_only: list[Parser] = []  # the parsers whose fields are used, but not their text
    notes: list[str] = []


def failed(parser: Parser, why: str) -> Hold:
    """Return the hold for a job that failed through no fault of the file."""
    reason = f"The job of {PARSERS[parser].title} failed: {_sentence(why)}"
    return Hold(HoldCode.PARSER_FAILED, reason, "Run `docweir retry` on it.")


def refused(parser: Parser, why: str, repair: str = "Save the file again, or choose another parser.") -> Hold:
    """Return the hold for a file that the parser does not take."""
    reason = f"The file cannot be read by {PARSERS[parser].title}: {_sentence(why)}"
    return Hold(HoldCode.PARSER_REFUSED, reason, repair)


def _sentence(text: str) -> str:
    return " ".join(text.split()).rstrip(".") + "."
