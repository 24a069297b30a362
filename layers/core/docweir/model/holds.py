"""Every reason for which a file can be held, and what lifts the hold. To add a hold code, add one row."""

from enum import Flag, StrEnum, auto
from typing import Self


class Trait(Flag):
    """What is true of a kind of hold."""

    NONE = 0
    RETRY = auto()  # it may pass although nothing has changed, so `docweir retry` accepts it
    REVIEW = auto()  # a person may approve, correct or reject the text
    APPROVE = auto()  # a person may approve it, but there is no text to correct
    PARSER_FAILED = auto()  # it counts in the ParserFailures metric
    TAKES_DOWN = auto()  # the file's earlier text leaves the index, because its author may have removed it on purpose


_UPLOAD = "Upload a better copy."
_SPLIT = "Split the file, and upload the parts."
_REVIEW = "Approve or correct it with `docweir review`, or upload a better copy."
_RETRY = "Run `docweir retry`."
_SIDECAR = "Correct the sidecar."
_POLICY = "Change the policy, and run `docweir apply`."


class HoldCode(StrEnum):
    """A kind of hold. `cause` and `repair` are general, for the docs. A `Hold` has the exact ones for its file."""

    cause: str
    repair: str
    traits: Trait

    def __new__(cls, code: str, cause: str = "", repair: str = "", traits: Trait = Trait.NONE) -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.cause = cause
        member.repair = repair
        member.traits = traits
        return member

    # The policy and the sidecar
    NO_COLLECTION = "no-collection", "No collection of the policy covers the key.", _POLICY
    NEAR_MISS = (
        "near-miss",
        "The key nearly matches a prefix, such as `HR/` for `hr/`.",
        "Rename the file or its folder to match the collection's prefix exactly.",
    )
    EXPIRED = "expired", "The collection's `retention` has run out.", _POLICY
    SLOW_PATTERN = "slow-pattern", "A pattern in `chunking` took too long.", _POLICY
    SIDECAR_MISSING = "sidecar-missing", "The collection requires a sidecar.", "Upload a sidecar beside the file."
    SIDECAR_DISAGREES = "sidecar-disagrees", "The sidecar names other access than the policy.", _SIDECAR
    BAD_SIDECAR = "bad-sidecar", "The sidecar is not valid.", _SIDECAR
    BAD_METADATA = "bad-metadata", "Bedrock would refuse an attribute.", _SIDECAR
    METADATA_TOO_LARGE = "metadata-too-large", "A chunk's metadata does not fit.", "Use fewer or shorter attributes."
    BAD_MANIFEST = "bad-manifest", "The manifest cannot be read.", "Correct the manifest."
    ROLLED_BACK = (
        "rolled-back",
        "A rollback restored earlier content.",
        "Upload a new version, or run `docweir rollback --release`.",
    )
    SPEND_CAP = (
        "spend-cap",
        "Parsing would cost more than `spend_cap`.",
        "Approve the cost with `docweir review`, or raise the cap.",
        Trait.APPROVE,
    )

    # Reading the file
    ARCHIVED = (
        "archived",
        "The object is in an archive storage class.",
        "Restore the object in S3, and run `docweir retry`.",
        Trait.RETRY,
    )
    UNREADABLE = (
        "unreadable",
        "The file's permissions forbid reading it.",
        "Let docweir read the file, and run `docweir retry`.",
        Trait.RETRY,
    )
    UNSUPPORTED = "unsupported", "docweir does not read this format.", "Save it in a format that docweir reads."
    DAMAGED = "damaged", "The file is malformed.", _UPLOAD
    TRUNCATED = "truncated", "The PDF is cut short.", _UPLOAD
    PASSWORD = "password", "The file is encrypted.", "Upload a copy without the password."
    UNKNOWN_ENCODING = "unknown-encoding", "The text's encoding cannot be told.", "Save it as UTF-8."
    TOO_LARGE = "too-large", "The file is past a limit of size.", _SPLIT
    TOO_MANY_CELLS = "too-many-cells", "The file is past the limit of cells.", _SPLIT
    TOO_MANY_PAGES = "too-many-pages", "The PDF is past the limit of pages.", _SPLIT
    TOO_DEEP = "too-deep", "The file is past a limit of nesting.", "Upload a copy with less nesting."
    EMPTY = (
        "empty",
        "The file has no content.",
        "Upload a copy with content, or delete it.",
        Trait.REVIEW | Trait.TAKES_DOWN,
    )
    NO_TEXT = (
        "no-text",
        "It has only pictures that no parser reads, or one too small for a word.",
        _REVIEW,
        Trait.REVIEW | Trait.TAKES_DOWN,
    )
    READER_CRASHED = "reader-crashed", "The reader failed, or ran out of memory.", _UPLOAD, Trait.PARSER_FAILED
    STEP_FAILED = (
        "step-failed",
        "A step keeps failing on this file.",
        "Fix the cause, or split the file, and run `docweir retry`.",
        Trait.RETRY,
    )
    READER_TIMEOUT = "reader-timeout", "Reading took too long.", _RETRY, Trait.RETRY | Trait.PARSER_FAILED

    # Parsers and models
    NEEDS_PARSER = (
        "needs-parser",
        "A page or a recording has no usable text, and no parser ran.",
        "Set up a parser, or type the text with `docweir review`.",
        Trait.REVIEW,
    )
    PARSER_FAILED = (
        "parser-failed",
        "The parser's job failed, or took over 8 hours.",
        _RETRY,
        Trait.RETRY | Trait.PARSER_FAILED,
    )
    PARSER_REFUSED = "parser-refused", "The parser does not take this file.", _UPLOAD, Trait.PARSER_FAILED
    BAD_REPLY = "bad-reply", "The parser's reply cannot be read.", _UPLOAD, Trait.PARSER_FAILED
    NEEDS_MODEL = (
        "needs-model",
        "The collection needs a model, and none is set up.",
        "Set up a model, or remove the collection's attributes.",
    )
    MODEL_CUT_OFF = "model-cut-off", "The model's answer was cut off.", _UPLOAD
    MODEL_REFUSED = "model-refused", "The model declined, or its answer was filtered.", _UPLOAD
    NO_ANSWER = "no-answer", "The model gave no readable attributes.", _RETRY, Trait.RETRY

    # The gate
    WEAK_WORDS = "weak-words", "The worst page scores under a threshold.", _REVIEW, Trait.REVIEW
    UNREAD_INK = "unread-ink", "A page has writing that gave no text.", _REVIEW, Trait.REVIEW
    GARBLED_TEXT = "garbled-text", "The text looks wrongly decoded, as in `Ã©`.", _REVIEW, Trait.REVIEW
    EMPTY_PAGE = "empty-page", "The parser returned nothing for a page that may not be blank.", _REVIEW, Trait.REVIEW
    PAGES_UNREAD = (
        "pages-unread",
        "The parser skipped a page that has no usable text.",
        _REVIEW,
        Trait.REVIEW | Trait.PARSER_FAILED,
    )
    WEAK_FIELD = "weak-field", "A required field scores under a threshold.", _REVIEW, Trait.REVIEW
    MISSING_FIELD = "missing-field", "A required field is empty.", _REVIEW, Trait.REVIEW
    NO_BLUEPRINT = "no-blueprint", "No blueprint matched the file.", _REVIEW, Trait.REVIEW
    PARSERS_DISAGREE = "parsers-disagree", "BDA and Textract gave different values for a field.", _REVIEW, Trait.REVIEW
    MODERATION = (
        "moderation",
        "BDA found harmful content in a picture or a recording.",
        "Look at it, and approve or reject it with `docweir review`.",
        Trait.REVIEW,
    )
    MODERATION_EXCLUDED = (
        "moderation-excluded",
        "BDA found content of a category that the collection excludes.",
        "Delete the file, or change the collection's `moderation` and run `docweir apply`.",
    )
    CORRECTION_OUTDATED = (
        "correction-outdated",
        "A corrected file now reads differently.",
        "Approve or correct the new text with `docweir review`.",
        Trait.REVIEW,
    )
    REJECTED = "rejected", "A reviewer rejected the file.", _REVIEW, Trait.REVIEW

    # The index
    BAD_HEADER = (
        "bad-header",
        "The published object was changed.",
        "Let only docweir write to `published/`, and run `docweir retry`.",
        Trait.RETRY,
    )
    INDEX_REFUSED = (
        "index-refused",
        "Bedrock would not index the file.",
        "Fix what Bedrock names, and run `docweir retry`.",
        Trait.RETRY,
    )
    NOT_RETRIEVABLE = "not-retrievable", "The job ended, but retrieval does not find the file.", _RETRY, Trait.RETRY
    NATIVE_FORMAT = (
        "native-format",
        "Bedrock's parser does not read this format, or its scans.",
        "Save it in a format that Bedrock reads, or move it to another collection.",
    )
    NATIVE_HIDDEN = (
        "native-hidden",
        "Bedrock would index the file's hidden content.",
        "Remove the hidden content, or move it to a collection without `native`.",
    )
    NATIVE_FALLBACK = (
        "native-fallback",
        "Bedrock's parser lost the file's scans or figures.",
        "Run `docweir retry`, or approve it.",
        Trait.RETRY | Trait.APPROVE,
    )
    NATIVE_MISSING = (
        "native-missing",
        "The collection's data source is not in the stack.",
        "Add the data source to the stack, and run `docweir retry`.",
        Trait.RETRY,
    )
    NATIVE_QUOTA = (
        "native-quota",
        "The data source has 1,000 files.",
        "Make room in the data source, and run `docweir retry`.",
        Trait.RETRY,
    )


def has_trait(code: str, trait: Trait) -> bool:
    """Return whether a stored code has the trait. A code that this release does not know has none."""
    try:
        return trait in HoldCode(code).traits
    except ValueError:
        return False
