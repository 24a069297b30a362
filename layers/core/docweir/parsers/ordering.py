"""Finds the stored jobs that have read the wanted pages of a file, and makes new jobs only for the other pages."""

import re
from functools import cached_property

from pydantic import BaseModel

from docweir.model.blocks import Extraction
from docweir.model.files import File, on_disk
from docweir.model.parsing import ParseJob
from docweir.model.record import digest
from docweir.parsers import jobs, reuse
from docweir.parsers.planning import document_format
from docweir.ports import Parsers, Ports
from docweir.storage.readings import DOCUMENTS, quarantined, stored_keys

_READING_NAME = re.compile(r"[0-9a-f]+\.json")


class _StoredReading(BaseModel):
    """The one field of a stored reading that is needed here."""

    scans_hash: str = ""


class Ordering:
    """Chooses the jobs for one file. `ours` is our own reading of it, and `content_folder` is where that is stored."""

    def __init__(self, ports: Ports, parsers: Parsers, ours: Extraction, file: File, content_folder: str) -> None:
        self._ports = ports
        self._parsers = parsers
        self._ours = ours
        self._file = file
        self._content_folder = content_folder
        self._scan_names = reuse.scan_names(ours)
        self._stored: dict[str, dict[str, ParseJob]] = {}  # by the folder of their parser and settings
        self._hidden_words: dict[int, set[str] | None] = {}  # by page. None means that it has no hidden text.
        self._usable: dict[str, dict[int, int]] = {}  # by the job's folder

    def jobs_for(self, wanted: list[ParseJob]) -> list[ParseJob]:
        """Return the jobs that give the wanted pages, each with its folder. Nothing is stored or started yet."""
        chosen = {job.folder: job for each in wanted for job in self._jobs_for_one(each)}
        return sorted(chosen.values(), key=lambda job: job.pages[0] if job.pages else 0)

    def _jobs_for_one(self, wanted: ParseJob) -> list[ParseJob]:
        settings = digest(wanted.settings.model_dump(exclude_defaults=True))
        parent = quarantined(f"{self._content_folder}{wanted.parser}-{settings}/")
        if parent not in self._stored:
            self._stored[parent] = jobs.stored_under(self._ports, parent)
        stored = self._stored[parent]
        paid = [job for job in stored.values() if job.is_paid_for]

        chosen = []
        uncovered = set(wanted.pages or [])
        # Whole jobs come first, so that a file which they cover reads as it did before.
        for earlier in paid:
            if uncovered.intersection(earlier.pages or []) and self._is_usable_whole(earlier):
                chosen.append(earlier)
                uncovered.difference_update(earlier.pages or [])
        for earlier in paid:
            if earlier.done and uncovered.intersection(self._pages_now(earlier).values()):
                excerpt = self._excerpt(earlier, uncovered, parent)
                chosen += [excerpt] if excerpt.pages else []
                uncovered.difference_update(excerpt.pages or [])
        if uncovered or wanted.pages is None:
            new = self._on_pages(wanted, sorted(uncovered))
            differences = [each for each in (new.hidden_text_pages, new.scan_names) if each]
            new.folder = f"{parent}{digest([new.pages, *differences] if differences else new.pages)}/"
            chosen.append(stored.get(new.folder, new))
        return chosen

    def _is_usable_whole(self, earlier: ParseJob) -> bool:
        return self._usable_pages(earlier) == dict(enumerate(earlier.pages or [], 1))

    def _excerpt(self, earlier: ParseJob, wanted_pages: set[int], parent: str) -> ParseJob:
        """Return a finished job that costs nothing, with what the earlier job's reply can give of the wanted pages."""
        usable = self._usable_pages(earlier)
        numbers = {number for number, page in usable.items() if page in wanted_pages}
        if numbers:
            numbers = reuse.separable(jobs.reply_of(self._parsers, earlier), numbers)
        excerpt = self._on_pages(earlier, [usable[number] for number in sorted(numbers)])
        excerpt.excerpt_of = earlier
        excerpt.excerpt_pages = sorted(numbers)
        excerpt.price = 0
        excerpt.folder = f"{parent}{digest(earlier.folder, excerpt.excerpt_pages, excerpt.pages)}/"
        return excerpt

    def _on_pages(self, job: ParseJob, pages: list[int]) -> ParseJob:
        """Return a copy of the job for these pages."""
        copy = job.model_copy()
        copy.pages = pages or None
        copy.hidden_text_pages = list(self._hidden_words_on(pages))
        copy.scan_names = [self._scan_names[page] for page in pages if page in self._scan_names]
        return copy

    def _usable_pages(self, earlier: ParseJob) -> dict[int, int]:
        """Return `_pages_now`, without the pages on which the job's parser may have read hidden text."""
        if earlier.folder not in self._usable:
            pages = self._pages_now(earlier)
            exposed = self._hidden_words_on([page for page in pages.values() if page not in earlier.hidden_text_pages])
            reply = jobs.reply_of(self._parsers, earlier) if exposed and earlier.done else None
            self._usable[earlier.folder] = {
                number: page
                for number, page in pages.items()
                if page not in exposed or (reply and not reuse.shows_any(reply, number, exposed[page]))
            }
        return self._usable[earlier.folder]

    def _pages_now(self, earlier: ParseJob) -> dict[int, int]:
        """Return the page of our reading for each page of a job's reply, if it still has one."""
        if earlier.scan_names:
            page_of = {name: page for page, name in self._scan_names.items()}
            return {number: page_of[name] for number, name in enumerate(earlier.scan_names, 1) if name in page_of}
        if self._ours.has_inner_scans and not self._scans_never_changed:
            return {}  # release 0.3.0 did not name a job's scans, so nobody knows which ones these were
        return dict(enumerate(earlier.pages or [], 1))

    @cached_property
    def _scans_never_changed(self) -> bool:
        """Whether every stored reading of this content found the same scans, if it found any."""
        for key in stored_keys(self._ports, self._content_folder.removeprefix(DOCUMENTS)):
            if not _READING_NAME.fullmatch(quarantined(key).removeprefix(quarantined(self._content_folder))):
                continue
            reading = _StoredReading.model_validate_json(self._ports.objects.get(key) or "{}")
            if reading.scans_hash not in ("", self._ours.scans_hash):
                return False
        return True

    def _hidden_words_on(self, pages: list[int]) -> dict[int, set[str]]:
        """Return the words that show hidden text in a reply, for each of these pages that has hidden text."""
        if not pages or not self._may_have_hidden_text:
            return {}
        from docweir.readers.pdf.concealment import hidden_texts  # only the extract function has its libraries

        unseen = [page for page in pages if page not in self._hidden_words]
        self._hidden_words |= dict.fromkeys(unseen)
        for page, text in hidden_texts(on_disk(self._file), unseen).items():
            self._hidden_words[page] = reuse.telltale_words(text.passages, text.visible_text)
        found = {page: self._hidden_words[page] for page in pages}
        return {page: words for page, words in found.items() if words is not None}

    @cached_property
    def _may_have_hidden_text(self) -> bool:
        ours = self._ours
        return ours.has_omissions and not ours.has_inner_scans and document_format(on_disk(self._file)) == "pdf"
