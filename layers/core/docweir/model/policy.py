"""The policy: who owns each part of the inbox, who may retrieve it, and how it is read."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)
from pydantic_core import InitErrorDetails

from docweir.model import skipping
from docweir.model.access import MAX_AUDIENCES, Access, Caller, direct_filters_for, filters_for
from docweir.model.attributes import MAX_ATTRIBUTES, Attribute, Key, check_declared
from docweir.model.chunk_limits import is_reserved
from docweir.model.chunk_settings import ChunkSettings
from docweir.model.filters import Filter
from docweir.model.gate import GateSettings
from docweir.model.hidden import HiddenChoice
from docweir.model.moderation import Rules
from docweir.model.native import NativeSource
from docweir.model.parser_specs import StackParser
from docweir.model.parsing import ParseSettings
from docweir.model.prefixes import Prefixes, normalized

DEFAULT_TENANT = "default"
DEFAULT_AUDIENCE = "private"
# Only `docweir check --lifecycle` uses these two.
DRILL_PREFIX = ".docweir-drill/"
DRILL_TENANT = "docweir-drill"

# A change of these keys is no reason to process a document again.
_KEYS_WITHOUT_EFFECT = {
    *("prefix", "file", "include", "exclude", "link"),
    *("owner", "purpose", "retention", "freshness", "rollback_owner", "golden", "on_failed_check"),
    *("start", "run_cap"),
}
_SECONDS_PER_UNIT = {"m": 60, "h": 3600, "d": 86400}
_MAX_DURATION_DIGITS = 12

# A name is short because every chunk carries it in its 1,000 bytes of metadata.
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Duration = Annotated[str, StringConstraints(pattern=r"^[1-9][0-9]*[mhd]$")]


def _check_tenant(tenant: str) -> str:
    if tenant == DRILL_TENANT:
        raise ValueError(f'"{DRILL_TENANT}" is reserved for `docweir check --lifecycle`')
    return tenant


Tenant = Annotated[Name, AfterValidator(_check_tenant)]


def seconds(duration: str) -> int:
    """Return the seconds in a duration such as "15m". An absurd number is cut, so that arithmetic cannot overflow."""
    number, unit = duration[:-1], duration[-1]
    return int(number[:_MAX_DURATION_DIGITS]) * _SECONDS_PER_UNIT[unit]


def _mistake(message: str, *location: str | int) -> ValidationError:
    """Return an error that points at one key, so that the message can name its line."""
    details = InitErrorDetails(type="value_error", loc=location, input=message, ctx={"error": ValueError(message)})
    return ValidationError.from_exception_data("Policy", [details])


def _needs_prefix_or_file(schema: dict[str, Any]) -> None:
    schema["required"].remove("prefix")
    schema["anyOf"] = [{"required": ["prefix"]}, {"required": ["file"]}]


class Strict(BaseModel):
    """A part of a file that a person writes. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Collection(Strict):
    """The files under one prefix, or one file, and the rules for them."""

    model_config = ConfigDict(json_schema_extra=_needs_prefix_or_file)

    # With `file`, `prefix` is set to the same key, so `prefix` names every collection.
    prefix: str = Field(
        description='A key prefix that ends in `/`, or `""` for the whole inbox. The longest match wins. Case counts.'
    )
    file: str | None = Field(default=None, description="One exact key, in place of `prefix`.")
    include: list[Text] = Field(default=[], description="If given, only files that match a pattern are documents.")
    exclude: list[Text] = Field(default=[], description="Files that match one of these patterns are skipped.")
    tenant: Tenant = Field(description="The organization whose callers may retrieve the files.")
    audience: Name | list[Name] = Field(
        description="The group, or the list of groups, within the tenant that may retrieve them."
    )
    link: Text | None = Field(default=None, description="The link of each hit: a URL with `{path}`, or `original`.")
    owner: Text = Field(description="Who is responsible. Notices of held files name this owner.")
    purpose: Text = Field(description="Why the files are indexed.")
    trust: Literal["authoritative", "reviewed", "unreviewed"] = Field(
        description="A label on every chunk. `authoritative` also needs `rollback_owner`, `freshness` and `golden`."
    )
    retention: Annotated[str, StringConstraints(pattern=r"^(forever|[1-9][0-9]*d)$")] = Field(
        description="`forever`, or days from first ingestion, such as `365d`. An expired document leaves search at "
        "once. Its file and its stored text stay until you delete the file."
    )
    sensitivity: Name = Field(
        default="internal", description="A label on every chunk, to filter on. It gives no access."
    )
    freshness: Duration | None = Field(
        default=None, description="How long a change may take to reach the index, such as `15m`, `4h` or `1d`."
    )
    rollback_owner: Text | None = Field(
        default=None, description="Who decides on a rollback, and is named in its notices."
    )
    golden: Text | None = Field(default=None, description="A file of golden cases, relative to the policy's file.")
    on_failed_check: Literal["alarm", "rollback"] = Field(
        default="alarm", description="What happens when the scheduled check fails."
    )
    start: Literal["upload", "manifest"] = Field(
        default="upload", description="With `manifest`, a new file waits for a backfill."
    )
    run_cap: float = Field(
        default=100, ge=0, description="Dollars that an uploaded manifest's backfill may cost before it pauses."
    )
    sidecar: Literal["optional", "required"] = Field(
        default="optional",
        description="`required` holds a file until its sidecar arrives, and lets the sidecar narrow the audiences.",
    )
    hidden: HiddenChoice = Field(default="omit", description="`index` also indexes content that a file's author hid.")
    parser: Literal["auto", "economy", StackParser] = Field(
        default="auto", description="Which pages go to which parser."
    )
    parsing: ParseSettings = Field(default=ParseSettings(), description="What the parser is asked for.")
    spend_cap: float = Field(default=5, ge=0, description="Dollars that one file may cost before it needs approval.")
    gate: GateSettings = Field(default=GateSettings(), description="When a reading is held for review.")
    moderation: Rules = Field(
        default={}, description="By category of harmful content in pictures and recordings: index, review or exclude."
    )
    field_metadata: dict[Text, Text] = Field(
        default={}, description="A parser's fields to filter on, as `metadata key: field name`."
    )
    attributes: dict[Key, Attribute] = Field(
        default={}, max_length=MAX_ATTRIBUTES, description="Metadata for a model to fill in, by key."
    )
    chunking: ChunkSettings = Field(default=ChunkSettings(), description="How the text is cut into chunks.")
    chunk_context: bool = Field(default=False, description="Have a model write one sentence of context for each chunk.")
    native: NativeSource | None = Field(
        default=None, description="Let this parser of Bedrock's read the originals, and Bedrock chunk them."
    )

    @model_validator(mode="before")
    @classmethod
    def _use_file_as_prefix(cls, fields: object) -> object:
        if isinstance(fields, dict) and fields.get("file") is not None:
            return {"prefix": fields["file"]} | fields
        return fields

    @field_validator("prefix", "file")
    @classmethod
    def _normalize_key(cls, key: str | None) -> str | None:
        if key and key.startswith(DRILL_PREFIX):
            raise ValueError(f'"{DRILL_PREFIX}" is reserved for `docweir check --lifecycle`')
        return key and normalized(key)

    @field_validator("include", "exclude")
    @classmethod
    def _check_patterns(cls, patterns: list[str]) -> list[str]:
        if any(pattern.startswith("!") for pattern in patterns):
            raise ValueError('a pattern cannot start with "!": use `include` and `exclude` together')
        return patterns

    @field_validator("audience", mode="wrap")
    @classmethod
    def _normalize_audience(cls, given: object, validate: ValidatorFunctionWrapHandler) -> str | list[str]:
        """Return the audiences sorted and without repeats, or a single one as a string.

        So a new order, or a list of one name, changes no document.
        """
        try:
            audience = validate(given)
        except ValidationError:
            raise ValueError("expected a name of 1 to 64 characters, or a list such as [legal, finance]") from None
        names = sorted(set(audience)) if isinstance(audience, list) else [audience]
        if not 1 <= len(names) <= MAX_AUDIENCES:
            raise ValueError(f"a list has 1 to {MAX_AUDIENCES} names")
        return names if len(names) > 1 else names[0]

    @field_validator("link")
    @classmethod
    def _check_link(cls, link: str | None) -> str | None:
        if link is None or link == "original":
            return link
        has_other_placeholder = "{" in link.replace("{path}", "")
        if "://" not in link or has_other_placeholder or not link.isprintable():
            raise ValueError('expected "original", or a URL such as https://wiki.example.com/{path}')
        return link

    @field_validator("field_metadata")
    @classmethod
    def _check_field_keys(cls, names: dict[str, str]) -> dict[str, str]:
        for key in names:
            if is_reserved(key):
                raise ValueError(f"docweir or Bedrock sets {key}, so a field needs another key")
        return names

    @field_validator("attributes")
    @classmethod
    def _check_attributes(cls, attributes: dict[str, Attribute]) -> dict[str, Attribute]:
        check_declared(attributes)
        return attributes

    @model_validator(mode="after")
    def _check_prefix_or_file(self) -> Self:
        is_folder = not self.prefix or self.prefix.endswith("/")
        if self.file is None:
            if not is_folder or self.prefix.startswith("/"):
                raise _mistake('a prefix ends in "/" and does not start with one, as in "acme/hr/"', "prefix")
        elif self.file != self.prefix:
            raise _mistake("give `prefix` or `file`, not both", "file")
        elif is_folder or self.file.startswith("/"):
            raise _mistake('a file is one exact key, as in "acme/pay.md". For a folder, use `prefix`', "file")
        return self

    @model_validator(mode="after")
    def _check_oversight(self) -> Self:
        missing = [name for name in ("rollback_owner", "freshness", "golden") if not getattr(self, name)]
        if self.trust == "authoritative" and missing:
            raise _mistake(f"an authoritative collection also needs {', '.join(missing)}", "trust")
        if self.on_failed_check == "rollback" and not self.golden:
            raise _mistake("no check can fail until the collection names a golden file", "on_failed_check")
        return self

    @model_validator(mode="after")
    def _check_native(self) -> Self:
        for name in ("parser", "parsing", "gate", "moderation", "field_metadata", "chunking", "chunk_context"):
            if self.native and getattr(self, name) != Collection.model_fields[name].default:
                raise _mistake(f"with `native`, Bedrock parses and chunks, so `{name}` would have no effect", name)
        return self

    @model_validator(mode="after")
    def _check_moderation(self) -> Self:
        if self.moderation and not self.allows_bda:
            reason = f"only BDA moderates, so with `parser: {self.parser}`, `moderation` would have no effect"
            raise _mistake(reason, "moderation")
        return self

    @property
    def allows_bda(self) -> bool:
        """Return whether its files may go to Bedrock Data Automation, which may process them in another Region."""
        return self.parser in ("auto", "economy", "bda") or bool(self.parsing.blueprints_by_modality)

    @property
    def needs_model(self) -> bool:
        return bool(self.attributes) or self.chunk_context

    @property
    def access(self) -> Access:
        names = [self.audience] if isinstance(self.audience, str) else self.audience
        return Access(self.tenant, frozenset(names))

    @property
    def labels(self) -> dict[str, str]:
        """Return the access metadata for the chunks of a document that has all of the collection's audiences."""
        return self.labels_for(self.access)

    def labels_for(self, access: Access) -> dict[str, str]:
        """Return the metadata that the policy puts on the chunks of a document with this access."""
        return access.labels(self.prefix) | {"sensitivity": self.sensitivity, "trust": self.trust}

    @cached_property
    def settings(self) -> str:
        """Return all that decides how a document is processed. When it changes, the document is processed again.

        A key at its default is left out. So adding a key processes nothing again, and neither does changing a default.
        """
        without_effect = set(_KEYS_WITHOUT_EFFECT)
        if self.access.unlabelled_audiences:
            without_effect.remove("prefix")  # one of the labels is made from it
        return self.model_dump_json(exclude=without_effect, exclude_defaults=True)

    def settings_for(self, key: str) -> str:
        """Return the settings of one document. Those of an archive include the patterns that choose its members."""
        if self.member_patterns(key):
            return self.settings + self.model_dump_json(include={"prefix", "include", "exclude"})
        return self.settings

    def has_expired(self, ingested_at: float | None, now: float) -> bool:
        if self.retention == "forever" or ingested_at is None:
            return False
        return now >= ingested_at + seconds(self.retention)

    def path(self, key: str) -> str:
        """Return the part of a key below the prefix. For a collection of one file, that is the file's name."""
        return key.split("/", self.prefix.count("/"))[-1]

    def skips(self, key: str) -> bool:
        """Return whether the collection leaves this key out: by `include` or `exclude`, or as a hidden or system file.

        Only the part of the key below the prefix is checked. A collection of one file never leaves it out.
        """
        if self.file:
            return False
        path = self.path(key)
        if self.include and not skipping.matches(path, self.include):
            return True
        return skipping.is_skipped(path) or skipping.matches(path, self.exclude)

    def member_patterns(self, key: str) -> skipping.MemberPatterns | None:
        """Return the patterns for the members of a ZIP file. Return None for another file, or if there are none."""
        if not key.lower().endswith(".zip") or not (self.include or self.exclude):
            return None
        return skipping.MemberPatterns(self.path(key), tuple(self.include), tuple(self.exclude))


class Policy(Strict):
    """The content of `docweir.yaml`."""

    format: Literal[1] = Field(default=1, description="The version of this file's format.")
    owners: list[Text] | None = Field(
        default=None, description="If given, every `owner` and `rollback_owner` must be one of these."
    )
    collections: list[Collection] = Field(description="The parts of the inbox, each with its rules.")

    @model_validator(mode="after")
    def _check_collections(self) -> Self:
        claimed = set()
        for number, collection in enumerate(self.collections):
            if collection.prefix in claimed:
                kind = "file" if collection.file else "prefix"
                raise _mistake(f'two collections claim the {kind} "{collection.prefix}"', "collections", number, kind)
            claimed.add(collection.prefix)
            for role in ("owner", "rollback_owner"):
                name = getattr(collection, role)
                if name and self.owners is not None and name not in self.owners:
                    raise _mistake(f'"{name}" is not among the policy\'s owners', "collections", number, role)
        return self

    def filters(self, caller: Caller) -> list[Filter]:
        """Return the store filters that find the caller's chunks. There are none if no collection is open to them."""
        return filters_for(caller, self._access_by_prefix)

    def direct_filters(self, caller: Caller) -> list[Filter]:
        """Return the filters with which an application would call Bedrock itself for this caller."""
        return direct_filters_for(caller, self._access_by_prefix)

    def collection(self, key: str) -> Collection | None:
        """Return the collection with the longest prefix of this key.

        Return None if there is none, or if the key seems to be a misspelling of another prefix (see `near_miss`).
        """
        match = self._prefixes.match(key)
        return None if match.meant else match.exact

    def near_miss(self, key: str) -> Collection | None:
        """Return the collection that the key was probably meant for, if a slip in its spelling keeps it out."""
        return self._prefixes.match(key).meant

    def skips(self, key: str) -> bool:
        """Return whether the key is not a document: a hidden or system file, or one that its collection leaves out."""
        collection = self._prefixes.match(key).exact
        return collection.skips(key) if collection else skipping.is_skipped(key)

    def skips_folder(self, prefix: str) -> bool:
        """Return whether it is certain that every key under the prefix is skipped, so that nobody need list them."""
        collection = self._prefixes.match(prefix).exact
        path = (collection.path(prefix) if collection else prefix).rstrip("/")
        is_excluded = collection is not None and bool(path) and skipping.matches(path, collection.exclude)
        if not is_excluded and not skipping.is_skipped(path):
            return False
        return not self._prefixes.has_any_under(prefix)

    @cached_property
    def _prefixes(self) -> Prefixes[Collection]:
        return Prefixes([*self.collections, *_DRILL])

    @cached_property
    def _access_by_prefix(self) -> dict[str, Access]:
        return {prefix: collection.access for prefix, collection in self._prefixes.by_prefix.items()}


class PolicyVersion(BaseModel):
    """An applied policy. Versions count from 1; 0 stands for having none."""

    version: int
    policy: Policy
    approved_by: str = ""
    applied_at: float = 0
    golden: str | None = None  # the key of its golden files, which are kept apart: every search reads this record


_EVERYTHING = Collection(
    prefix="",
    tenant=DEFAULT_TENANT,
    audience=DEFAULT_AUDIENCE,
    owner="nobody",
    purpose="Everything, until a policy is applied",
    trust="unreviewed",
    retention="forever",
)
# These are part of every policy. They are copies because a copy is not validated, so it may use the reserved names.
_DRILL = [
    _EVERYTHING.model_copy(update={"prefix": prefix, "tenant": DRILL_TENANT, "audience": audience, "retention": "1d"})
    for prefix, audience in ((DRILL_PREFIX, "closed"), (f"{DRILL_PREFIX}open/", "open"))
]
_BATCH = _EVERYTHING.model_copy(update={"prefix": "batch/", "start": "manifest"})
NO_POLICY = PolicyVersion(version=0, policy=Policy(collections=[_EVERYTHING, _BATCH]))
