"""The inbox as one walk of its folders found it, made safe against folders that only seem to be empty."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from docweir.errors import UsageError
from docweir.local.inbox import FolderInbox, source_of
from docweir.local.walking import Folder
from docweir.model.mass_deletion import is_mass_deletion
from docweir.model.policy import DRILL_PREFIX
from docweir.model.record import SIDECAR_SUFFIX, Document, Source, document_id
from docweir.ports import Ledger


@dataclass
class Survey:
    """What the folders hold, and what a person should be told about them."""

    sources: dict[str, Source] = field(default_factory=dict)
    skipped: int = 0
    notes: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # by the key of a file or folder
    spared: set[str] = field(default_factory=set)  # the documents that a mass deletion would have taken


class Listing:
    """An inbox that answers from one walk of the local folders.

    A folder that cannot be read, or has suddenly lost most of its files, looks unchanged, so nothing in it is deleted.
    """

    def __init__(self, inbox: FolderInbox, ledger: Ledger, prefix: str, *, allow_mass_deletion: bool = False) -> None:
        self._inbox = inbox
        self._ledger = ledger
        self._prefix = prefix
        self._allow_mass_deletion = allow_mass_deletion

    @cached_property
    def survey(self) -> Survey:
        """Walk the folders. It happens on first use, because many commands never look at the inbox."""
        survey = Survey()
        for folder in self._inbox.folders(self._prefix):
            self._add(folder, survey)
        return survey

    @property
    def problems(self) -> dict[str, str]:
        return self.survey.problems

    def _add(self, folder: Folder, survey: Survey) -> None:
        found = self._inbox.walk(folder)
        survey.sources |= {key: source_of(entry.stat()) for key, entry in found.files.items()}
        survey.skipped += found.skipped
        survey.notes += found.notes
        for key, problem in found.problems.items():
            survey.problems[key] = f"{problem} Nothing there was changed or deleted."

        if not found.problems and not self._has_lost_documents(folder, survey):
            return  # the usual case, in which no record need be read
        known = [document for document in self._ledger.documents(f"{folder.name}/") if document.source]
        unreached = tuple(f"{key}/" for key in found.problems)
        for key, source in _recorded_sources(known).items():
            if f"{key}/".startswith(unreached):
                survey.sources[key] = source
        if not self._allow_mass_deletion and f"{folder.name}/" != DRILL_PREFIX:
            self._prevent_mass_deletion(folder, known, survey)

    def _has_lost_documents(self, folder: Folder, survey: Survey) -> bool:
        policy = self._ledger.policy().policy
        suspects = []
        for key in self._ledger.keys(f"{folder.name}/"):
            if key not in survey.sources or policy.near_miss(key):
                suspects.append(document_id(key))
        return any(document.source for document in self._ledger.get_many(suspects).values())

    def _prevent_mass_deletion(self, folder: Folder, known: list[Document], survey: Survey) -> None:
        policy = self._ledger.policy().policy
        lost = []
        for document in known:
            if document.key not in survey.sources or (document.wanted and policy.near_miss(document.key)):
                lost.append(document)
        if not is_mass_deletion(len(lost), len(known)):
            return
        survey.sources |= _recorded_sources(lost)
        survey.spared.update(document.key for document in lost)
        survey.problems[f"{folder.name}/"] = (
            f"This would delete {len(lost):,} of the {len(known):,} documents of {folder.path}, so none was deleted. "
            f"Their files, such as {min(document.key for document in lost)}, are missing or are now excluded. "
            "If the folder is a share, check that it is mounted. To delete them, run `docweir ingest` with --yes."
        )

    def current(self, key: str) -> Source | None:
        return self.survey.sources.get(key)

    def sources(self, prefix: str) -> dict[str, Source]:
        return {key: source for key, source in self.survey.sources.items() if key.startswith(prefix)}

    def erase(self, key: str) -> int:
        # One missing file may be the work of an `erase` that was killed. With more, the original may still exist.
        spared = self.survey.spared
        if key in spared and len(spared) > 1 and not self._inbox.current(key):
            raise UsageError(
                f"{key} was not erased, because all or most of its folder's files are missing. If the folder is a "
                "share, check that it is mounted. If the files are deleted, run `docweir ingest` with --yes first."
            )
        self.survey.sources.pop(key, None)
        return self._inbox.erase(key)

    def fetch(self, key: str, version: str) -> AbstractContextManager[Path]:
        return self._inbox.fetch(key, version)

    def address(self, key: str) -> str | None:
        return self._inbox.address(key)

    def link(self, key: str, version: str, *, exact: bool) -> str | None:
        return self._inbox.link(key, version, exact=exact)

    def stray_sidecars(self) -> list[str]:
        """Return the sidecars that belong to no file."""
        sources = self.survey.sources
        return [key for key in sources if key.removesuffix(SIDECAR_SUFFIX) not in sources]


def _recorded_sources(documents: Iterable[Document]) -> dict[str, Source]:
    """Return the files and sidecars of these documents as the ledger last saw them, by key."""
    sources = {}
    for document in documents:
        if document.source:
            sources[document.key] = document.source
        if document.sidecar:
            sources[document.key + SIDECAR_SUFFIX] = document.sidecar
    return sources
