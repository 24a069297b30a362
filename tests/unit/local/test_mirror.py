"""The local loop on real folders, with a cheap embedder."""

import errno
import os
import shutil

import pytest

from docweir import readers
from docweir.errors import Misconfigured, Retry, UsageError
from docweir.model.record import published_key
from docweir.runtime import loop
from docweir.runtime.store import open_store
from docweir.search.search import Query, search


@pytest.fixture
def store(folder, embedder):
    return open_store(folder / "store", embedder=embedder)


@pytest.fixture
def ingest(store, folder):
    return lambda folder=folder, **options: loop.ingest(store, folder, loop.Progress(), **options)


def states(store):
    return {document.key: document.state for document in store.ledger.documents()}


BOTH_LIVE = {"docs/hr/leave.md": "live", "docs/office.md": "live"}


def test_walk_skips_hidden_files_the_store_pipes_and_loops(store, folder):
    (folder / ".git").mkdir()
    (folder / ".git" / "config").touch()
    (folder / "hr" / "up").symlink_to(folder)
    (folder / "same.md").symlink_to(folder / "office.md")
    os.mkfifo(folder / "pipe")
    assert list(store.inbox.sources(store.inbox.add(folder))) == [*BOTH_LIVE]


def test_a_second_run_does_nothing(ingest, embedder):
    assert ingest().changed == BOTH_LIVE.keys()
    embedder.texts.clear()
    assert (ingest().changed, embedder.texts) == (set(), [])


def test_an_edit_embeds_only_the_changed_chunk(ingest, folder, embedder):
    text = "# Rules\n" + "".join(
        f"\n## Part {n}\n\n" + f"Rule {n} applies to all of the staff. " * 8 + "\n" for n in range(20)
    )
    (folder / "rules.md").write_text(text)
    ingest()
    embedder.texts.clear()
    (folder / "rules.md").write_text(text.replace("Rule 7 applies", "Rule 7 is waived", 1))
    assert ingest().changed == {"docs/rules.md"}
    assert ["waived" in text for text in embedder.texts if "Rule" in text] == [True]


def test_an_edit_that_keeps_size_and_time_is_seen(ingest, store, folder):
    ingest()
    path, before = folder / "hr" / "leave.md", (folder / "hr" / "leave.md").stat()
    path.write_text(path.read_text().replace("27", "30"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    ingest()
    assert "30 days" in search(store, Query(text="annual leave"))[0].text


def test_deleted_text_leaves_no_trace_in_the_store(ingest, store, folder):
    def stored():
        return b"".join(path.read_bytes() for path in (folder / "store").rglob("*") if path.is_file())

    (folder / "pay.md").write_text("# Pay\n\nThe code is zqxjkvbw.\n")
    ingest()
    vector = store.database.value("SELECT vector FROM vectors JOIN chunks USING (id) WHERE text LIKE '%zqxjkvbw%'")
    assert b"qxjkvbw" in stored() and vector in stored()
    (folder / "pay.md").write_text("# Pay\n\nThe code was zqxjkvbw, and the store keeps the last revision.\n")
    ingest()
    (folder / "pay.md").unlink()
    ingest()
    assert b"qxjkvbw" not in stored() and vector not in stored()


def test_an_unreadable_subfolder_deletes_nothing_and_stops_nothing(ingest, store, folder, monkeypatch):
    def scandir(path, real=os.scandir):  # permissions do not stop root
        if path == folder / "hr":
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path)

    ingest()
    (folder / "office.md").rename(folder / "hr.md")
    monkeypatch.setattr(os, "scandir", scandir)
    [problem] = ingest().problems
    assert "hr: Permission denied" in problem
    assert states(store) == {"docs/hr.md": "live", "docs/hr/leave.md": "live", "docs/office.md": "deleted"}
    with pytest.raises(Misconfigured):
        store.inbox.sources("")


@pytest.mark.parametrize("part", [".", "hr"])
def test_a_missing_folder_or_a_broken_link_is_no_deletion(ingest, store, folder, tmp_path, part):
    (folder / "hr").rename(tmp_path / "drive")
    (folder / "hr").symlink_to(tmp_path / "drive")
    ingest(follow_links=True)
    (folder / part).resolve().rename(tmp_path / "unmounted")
    assert ingest().problems
    assert states(store) == BOTH_LIVE
    with pytest.raises(Retry):
        store.inbox.current("docs/hr/leave.md")


def test_another_folder_of_the_same_name_is_refused_unless_it_moved(ingest, store, folder, tmp_path, embedder):
    ingest()
    other = shutil.copytree(folder, tmp_path / "other" / "docs", ignore=shutil.ignore_patterns("store"))
    with pytest.raises(UsageError, match="--moved"):
        ingest(other)
    embedder.texts.clear()
    ingest(other, moved=True)
    assert (states(store), embedder.texts) == (BOTH_LIVE, [])


def test_a_file_that_changes_before_it_is_read_ends_with_its_newest_text(ingest, store, folder, monkeypatch):
    def fetch(key, version, real=store.inbox.fetch):
        if "roof" not in (folder / "office.md").read_text():
            (folder / "office.md").write_text("# Office\n\nThe bicycle store is on the roof.\n")
        return real(key, version)

    monkeypatch.setattr(store.inbox, "fetch", fetch)
    ingest()
    assert "roof" in search(store, Query(text="bicycle store"))[0].text


def test_a_passing_fault_in_one_file_leaves_it_waiting_and_the_rest_live(ingest, store, monkeypatch):
    def read(path, name, *options, real=readers.read):
        if name == "office.md":
            raise Retry("The disk hiccuped.")
        return real(path, name, *options)

    with monkeypatch.context() as patch:
        patch.setattr(readers, "read", read)
        assert ingest().problems == ["The disk hiccuped."]
    assert states(store) == BOTH_LIVE | {"docs/office.md": "processing"}
    ingest()
    assert states(store) == BOTH_LIVE


def test_a_name_that_is_not_text_and_a_stray_sidecar_are_reported(ingest, store, folder):
    (folder / os.fsdecode(b"caf\xe9.md")).write_text("Text")
    (folder / "office.metadata.json").write_text("{}")
    report = ingest()
    assert "not UTF-8" in report.problems[0]
    assert report.notes[0].startswith("docs/office.metadata.json is not used")
    assert states(store) == BOTH_LIVE


def test_a_job_reports_the_document_that_it_cannot_chunk(store):
    store.objects.put(published_key("abc"), b"No header")
    job = store.knowledge_base.job(store.knowledge_base.start_job())
    assert (job.ended, list(job.failures)) == (True, ["abc"])
    assert store.knowledge_base.statuses(["abc"])["abc"].status == "FAILED"
