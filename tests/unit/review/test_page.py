"""The review page in headless Chromium, with slow loads and fast input."""

import io
import wave
from dataclasses import replace
from itertools import pairwise

import pytest
from filelock import FileLock

from docweir.errors import Hold
from docweir.model.blocks import Block, Extraction, Field, HardPage, Harm, PageScore, Part, Word
from docweir.pipeline.stage import hold
from tests.browser import chromium, new_page, sees, shows
from tests.unit.review.scans import KEY, READING, film, pdf, plant
from tests.world import WORLDS

pytestmark = pytest.mark.browser

on_a_stack_too = pytest.mark.parametrize("world", WORLDS, indirect=True)


@pytest.fixture
def world(request):
    """Most of the page is the same whichever store is behind it."""
    with WORLDS[getattr(request, "param", "local")]() as made:
        yield made


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser, server):
    with new_page(browser) as made:
        yield made


def opened(page, server):
    page.goto(server.url)
    shows(page)


def decisions(world, *keys):
    reviews = [world.document(key).review for key in keys]
    return [review and review.decision for review in reviews]


def selection(page):
    return page.evaluate("[document.activeElement.selectionStart, document.activeElement.selectionEnd]")


def hold_back(page, name):
    """Keep the page's next requests for this name waiting. Returns a function that lets them through."""
    waiting = []
    page.route(f"**/{name}?*", lambda route: waiting.append(route))

    def release():
        while not waiting:
            page.wait_for_timeout(20)
        page.unroute(f"**/{name}?*")

    return release


@on_a_stack_too
def test_a_reviewer_corrects_rejects_and_approves_by_keyboard(world, target, server, page):
    for key in ("in/a.pdf", "in/b.pdf", "in/c.pdf"):
        plant(world, key)
    opened(page, server)
    sees(page, "img[alt='Page 2']")  # the weakest
    sees(page, ".chunk", "th1rty")
    page.locator("#picture img").evaluate("picture => picture.decode()")
    picture, box = (page.locator(selector).bounding_box() for selector in ("#picture img", ".box.weak"))
    assert (box["x"] - picture["x"]) / picture["width"] == pytest.approx(0.25, abs=0.01)
    assert (box["y"] - picture["y"]) / picture["height"] == pytest.approx(0.2, abs=0.01)
    page.keyboard.press("z")
    assert page.locator(".box.weak").bounding_box()["width"] > 2 * box["width"]
    if not target.stack:
        with FileLock(target.store / "docweir.lock", timeout=0):
            pass

    page.keyboard.press("w")
    page.keyboard.type("thirty")  # its r must not reject
    sees(page, ".chunk", "within thirty days")
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowLeft")
    sees(page, "img[alt='Page 1']")
    page.get_by_label("field total").fill("128")
    page.keyboard.press("Control+Enter")
    page.on("dialog", lambda dialog: dialog.accept())  # the doubt on page 1 of the last file is not looked at
    for key, letter in (("in/b.pdf", "r"), ("in/c.pdf", "a")):
        shows(page, key)
        page.keyboard.press(letter)
    sees(page, "#status", "Approved in/c.pdf")

    if target.stack:
        world.drain()
    a, b, c = (world.document(f"in/{name}.pdf") for name in "abc")
    assert [(each.state, each.review.decision) for each in (a, b, c)] == [
        ("live", "corrected"),
        ("held", "rejected"),
        ("live", "approved"),
    ]
    assert "within thirty days" in str(world.texts())


def test_a_documents_text_stays_text(world, server, page):
    markup = "<img src=x onerror=document.title=1><i>"
    reading = replace(
        READING,
        blocks=[Block("heading", markup, 1, page=1), Block("paragraph", f"</textarea>{markup}", page=1)],
        scores=[PageScore(1, 4, [Word(markup + "(", 0.1, (0, 0, 1, 1))])],
        parts=[Part("bda", markup, fields=[Field(markup, markup)])],
    )
    plant(world, f"in/{markup}.pdf", reading)
    policy = page.goto(server.url).headers["content-security-policy"]
    for selector in ("h1", "#queue", "#facts", ".chips", ".field", ".chunk"):
        sees(page, selector, markup)
    assert (page.locator("i, img[src=x]").count(), page.title()) == (0, "docweir review")
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_typing_in_unread_writing_decides_nothing(world, server, page):
    plant(world, reading=replace(READING, scores=[PageScore(2, 4, [Word("", 0, (0, 0, 1, 1))])]))
    opened(page, server)
    sees(page, ".box.weak")
    page.keyboard.type("warrant")
    sees(page, ".chunk", "arrant")
    assert world.document(KEY).review is None


def test_a_page_left_open_cannot_approve_a_newer_file(world, server, page):
    plant(world, reading=ONE_PAGE)
    opened(page, server)
    sees(page, "#picture img")
    plant(world, body=pdf("second scan"))
    page.keyboard.press("a")
    sees(page, "#status.error", "has changed")
    assert world.document(KEY).review is None


def plant_recording(world):
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16000 * 70))
    said = Block("utterance", "Wreck a nice beach", start_seconds=61, end_seconds=64)
    weak = [PageScore(None, 4, [Word("Wreck", 0.2, start_seconds=61)], 60)]
    plant(world, "in/a.wav", Extraction([said], modality="audio", parser="speech", scores=weak), sound.getvalue())


def test_recordings_costs_and_repairs_each_have_their_view(world, server, page):
    plant_recording(world)
    hold(world.ports, world.upload("in/b.txt", "Dear.").work, Hold("spend-cap", "It costs $9.", "Approve it."))
    hold(world.ports, world.upload("in/d.pdf", "x").work, Hold("damaged", "It is cut short.", "Upload all of it."))
    opened(page, server)
    sees(page, "audio")
    sees(page, "#texts", "at 1:01")
    page.get_by_role("button", name="Wreck").click()
    assert page.locator("audio").evaluate("audio => audio.currentTime") >= 60
    # Both in one turn, so that the player is gone before the sound can begin.
    page.evaluate("""() => {
        const button = (text) => [...document.querySelectorAll("button")].find((one) => one.innerText.includes(text));
        document.querySelector("audio").pause();
        button("Wreck").click();
        document.querySelector("audio").pause();
        button("in/d.pdf").click();
    }""")
    sees(page, "#repair", "Upload all of it.")
    assert not page.locator("#approve").is_visible()
    shows(page, "in/d.pdf")
    page.get_by_role("button", name="in/b.txt").click()
    sees(page, "#reason", "It costs $9.")
    shows(page, "in/b.txt")
    page.locator("#approve").click()
    sees(page, "#status", "in/b.txt. It is live.")


A, B, C = "in/a.pdf", "in/b.pdf", "in/c.pdf"
ONE_PAGE = Extraction(
    [
        Block("paragraph", "Pay 10 now and 10 later.", page=1, box=(0.1, 0.1, 0.9, 0.12)),
        Block("paragraph", "Signed by the bvyer.", page=1, box=(0.1, 0.8, 0.5, 0.82)),
    ],
    pages=1,
    parser="bda",
    scores=[PageScore(1, 8, [Word("10", 0.4, (0.6, 0.1, 0.65, 0.12)), Word("bvyer.", 0.4, (0.4, 0.8, 0.5, 0.82))])],
)


def plant_all(world, *keys, reading=ONE_PAGE):
    for key in keys:
        plant(world, key, reading)


@pytest.mark.parametrize(("button", "next_button"), [("#approve",) * 2, ("#reject",) * 2, ("#correct", "#approve")])
def test_a_double_click_decides_one_file(world, server, page, button, next_button):
    plant_all(world, A, B)
    opened(page, server)
    if button == "#correct":
        page.locator("textarea").fill("Edited")
    page.locator(button).hover()
    # The second click comes from the page itself, the moment that the next file's picture is there.
    page.evaluate(
        """(button) => new MutationObserver((_, observer) => {
            if (document.querySelector("h1").textContent.endsWith("b.pdf") && document.querySelector("#picture img")) {
                observer.disconnect();
                setTimeout(() => document.querySelector(button).click(), 100);
            }
        }).observe(document.body, {childList: true, subtree: true})""",
        next_button,
    )
    page.locator(button).click()
    shows(page, B)
    assert [bool(decision) for decision in decisions(world, A, B)] == [True, False]


def test_a_key_pressed_while_the_next_file_loads_decides_nothing(world, server, page):
    plant_all(world, A, B)
    opened(page, server)
    release = hold_back(page, "document")
    page.keyboard.type("ja")
    release()
    shows(page, B)
    assert decisions(world, A, B) == [None, None]


def test_typing_that_began_during_a_load_never_runs_as_shortcuts(world, server, page):
    plant_all(world, A, B)
    opened(page, server)
    release = hold_back(page, "page")
    page.keyboard.type("aeti")
    release()
    page.keyboard.type("rar" * 5, delay=60)
    shows(page, B)
    assert decisions(world, A, B) == ["approved", None]


@pytest.mark.parametrize("typed", ["wrap", "trap"], ids=["W finds no weak word", "E was forgotten"])
def test_typing_outside_a_text_never_runs_as_shortcuts(world, server, page, typed):
    plant(world, A, replace(ONE_PAGE, scores=[], hard_pages=[HardPage(2, "scan", read_by="bda")], pages=2))
    opened(page, server)
    page.keyboard.type(typed)
    sees(page, "body[data-state=shown] #status", "ignored")
    assert decisions(world, A) == [None]


def test_typing_after_e_does_not_approve_a_cost(world, server, page):
    hold(world.ports, world.upload(A, "Dear.").work, Hold("spend-cap", "It costs $9.", "Approve it."))
    opened(page, server)
    page.keyboard.type("ea")
    sees(page, "body[data-state=shown] #status", "ignored")
    assert world.document(A).held.code == "spend-cap"


def test_a_caret_that_enters_a_text_during_a_load_types_there(world, server, page):
    plant_all(world, A)
    release = hold_back(page, "page")
    page.goto(server.url)
    page.locator("textarea").focus()
    release()
    sees(page, "body:not([data-state=loading])")
    page.keyboard.type("a")
    assert page.locator("#correct").is_visible()
    assert decisions(world, A) == [None]


def test_a_rejected_file_does_not_open_when_the_rest_are_done(world, server, page):
    plant_all(world, A, B)
    opened(page, server)
    page.keyboard.press("r")
    shows(page, B)
    page.keyboard.press("a")
    sees(page, "#nothing", "Nothing left to review")
    page.keyboard.press("a")
    page.keyboard.press("j")
    shows(page, A)
    sees(page, "#reason", "2 of 8 words are weak")
    assert decisions(world, A, B) == ["rejected", "approved"]


def test_an_approval_can_be_undone(world, server, page):
    plant_all(world, A, B)
    opened(page, server)
    page.keyboard.press("a")
    shows(page, B)
    page.keyboard.press("u")
    shows(page, A)
    assert (world.document(A).held.code, world.texts()) == ("weak-words", [])


def test_search_returns_a_correction_as_it_was_typed(world, server, page):
    typed = ["2*3*4", "__init__.py", "+44 20", "> 50 kg", "<a few words>"]
    plant_all(world, A)
    opened(page, server)
    page.get_by_label("page 1", exact=True).fill("\n\n".join(typed))
    page.keyboard.press("Control+Enter")
    sees(page, "#nothing")
    found = "\n".join(world.texts())
    assert [text for text in typed if text not in found] == []


def test_plain_text_is_shown_without_backslashes(world, server, page):
    text = "2*3*4 in __init__.py, <a few words> and [more]"
    plant(world, A, replace(ONE_PAGE, blocks=[Block("paragraph", text, page=1)]))
    opened(page, server)
    assert page.locator("textarea").input_value() == text


@pytest.mark.parametrize("keys", [["a"], ["e", "x", "Control+Enter"]], ids=["approve", "correct"])
def test_saving_warns_of_doubts_that_were_not_seen(world, server, page, keys):
    blocks = [Block("paragraph", f"Page {number} has a w0rd.", page=number) for number in range(1, 6)]
    scores = [PageScore(number, 4, [Word("w0rd.", 0.3)] if number in (2, 4, 5) else []) for number in range(1, 6)]
    plant(world, A, Extraction(blocks, pages=5, parser="bda", scores=scores))
    opened(page, server)
    assert [text[:6] for text in page.locator("#doubts button").all_inner_texts()] == ["Page 2", "Page 4", "Page 5"]
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        for key in keys:
            page.keyboard.press(key)
    assert "page 4, 5" in asked.value.message
    sees(page, "#texts", "page 4")
    page.keyboard.press("ArrowRight")
    sees(page, "#texts", "page 5")
    assert decisions(world, A) == [None]


def test_a_click_on_a_weak_word_selects_that_occurrence(world, server, page):
    plant_all(world, A)
    opened(page, server)
    page.locator(".box.weak").first.click()
    page.keyboard.type("16")
    assert page.locator("textarea").input_value().startswith("Pay 10 now and 16 later.")


def test_a_mark_keeps_its_word_after_an_edit_above_it(world, server, page):
    plant_all(world, A)
    opened(page, server)
    page.locator(".box.weak").first.click()
    page.keyboard.type("ten thousand")
    page.locator(".box.weak").last.click()
    page.keyboard.type("buyer.")
    assert page.locator("textarea").input_value() == "Pay 10 now and ten thousand later.\n\nSigned by the buyer."


@pytest.mark.parametrize(("top", "line"), [(0.01, 0), (0.4, 1), (0.9, 3)])
def test_unread_writing_gets_a_caret_where_it_is_missing(world, server, page, top, line):
    plant(world, A, replace(ONE_PAGE, scores=[PageScore(1, 4, [Word("", 0, (0.1, top, 0.5, top + 0.02))])]))
    opened(page, server)
    page.locator(".box.weak").click()
    page.keyboard.type("Missing")
    lines = page.locator("textarea").input_value().split("\n")
    assert lines[line] == "Missing"
    assert [each for each in lines if each not in ("", "Missing")] == [block.text for block in ONE_PAGE.blocks]


@pytest.mark.parametrize(("top", "line"), [(0.01, 0), (0.3, 1), (0.9, 3)])
def test_two_lost_lines_in_one_gap_are_typed_one_below_the_other(world, server, page, top, line):
    lost = [Word("", 0, (0.1, edge, 0.5, edge + 0.02)) for edge in (top, top + 0.03)]
    plant(world, A, replace(ONE_PAGE, scores=[PageScore(1, 4, lost)]))
    opened(page, server)
    for text in ("First", "Second"):
        page.keyboard.type(f"w{text}")
        page.keyboard.press("Escape")
    lines = page.locator("textarea").input_value().split("\n")
    assert lines[line : line + 2] == ["First", "Second"]


def test_a_lost_line_is_one_mark(world, server, page):
    pieces = [Word("", 0, (left, 0.4, right, 0.42)) for left, right in pairwise([0.1, 0.3, 0.5, 0.7])]
    plant(world, A, replace(ONE_PAGE, scores=[PageScore(1, 11, pieces, lost_lines=1)]))
    opened(page, server)
    assert page.locator("#weak button").all_inner_texts() == ["unread writing"]


def test_each_mark_of_a_model_selects_its_own_place(world, server, page):
    blocks = [Block("paragraph", "Pay [illegible] by [illegible].", page=1)]
    scores = [PageScore(1, 4, [Word("[illegible]", 0)] * 2, lost_lines=2)]
    plant(world, A, replace(ONE_PAGE, blocks=blocks, scores=scores))
    opened(page, server)
    page.keyboard.type("wwMay")
    assert page.locator("textarea").input_value() == "Pay [illegible] by May."


def test_discarding_edits_asks_first(world, server, page):
    plant_all(world, A)
    opened(page, server)
    page.locator("textarea").fill("Edited")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.locator("#discard").click()
    assert page.locator("textarea").input_value() == "Edited"


def test_a_note_is_kept_while_another_file_is_shown(world, server, page):
    plant_all(world, A, B)
    opened(page, server)
    page.locator("#note").fill("Ask the owner")
    page.keyboard.press("Escape")
    for letter, key in (("j", B), ("k", A)):
        page.keyboard.press(letter)
        shows(page, key)
    assert page.locator("#note").input_value() == "Ask the owner"


def test_a_second_w_moves_to_the_next_weak_word(world, server, page):
    plant_all(world, A)
    opened(page, server)
    page.keyboard.type("ww")
    start, end = selection(page)
    assert page.locator("textarea").input_value()[start:end] == "bvyer."
    assert not page.locator("#correct").is_visible()


def test_enter_lets_a_correction_start_with_w(world, server, page):
    plant_all(world, A)
    opened(page, server)
    page.keyboard.type("w\nwhatever")
    assert "and whatever later" in page.locator("textarea").input_value()


def test_the_keys_still_work_after_a_click_on_the_player(world, server, page):
    plant_recording(world)
    plant_all(world, B)
    opened(page, server)
    page.locator("audio").click(position={"x": 25, "y": 27})
    page.wait_for_function("() => !document.querySelector('audio').paused")
    page.keyboard.press(" ")
    assert page.locator("audio").evaluate("audio => audio.paused")
    page.keyboard.press("j")
    shows(page, B)


def test_a_file_that_needs_a_repair_shows_its_path_and_the_command(world, server, page):
    hold(world.ports, world.upload(A, "x").work, Hold("password", "It is locked.", "Remove the password."))
    page.goto(server.url)
    sees(page, "#nothing")
    page.keyboard.press("j")
    sees(page, "#repair code", world.ports.inbox.address(A))
    sees(page, "#repair code", f"docweir ingest {world.ports.inbox.address(A).removesuffix('/a.pdf')} --store")


def test_garbled_text_shows_its_path_and_the_command(world, server, page):
    garbled = Extraction([Block("paragraph", "The cafÃ© in MÃ¼nchen serves crÃ¨me brÃ»lÃ©e.")])
    plant(world, "in/a.txt", garbled, b"text")
    opened(page, server)
    sees(page, "#picture code", world.ports.inbox.address("in/a.txt"))
    sees(page, "#picture code", "docweir ingest")


def test_a_flagged_video_is_blurred_and_cannot_be_approved_until_it_is_shown(world, server, page):
    harms = [Harm(["Violence", "Weapons"], 0.93, 75)]
    reading = Extraction(
        [Block("paragraph", "A parade.", start_seconds=0)], modality="video", parser="bda", harms=harms
    )
    plant(world, "in/a.mp4", reading, film())
    opened(page, server)
    sees(page, "#reason", "Violence > Weapons (0.93, at 1:15)")
    player = page.locator("video")
    assert player.evaluate("video => [video.currentTime, video.paused]") == [75, True]
    assert "blur" in player.evaluate("video => getComputedStyle(video).filter")
    page.keyboard.type("av")
    assert player.evaluate("video => getComputedStyle(video).filter") == "none"
    assert decisions(world, "in/a.mp4") == [None]
    page.keyboard.press("a")
    sees(page, "#status", "It is live.")


def test_a_player_gets_a_recording_in_parts(world, server, page, monkeypatch):
    monkeypatch.setattr("docweir.review.originals.PART_BYTES", 100_000)
    plant_recording(world)
    sizes = []
    page.on("response", lambda reply: "recording?" in reply.url and sizes.append(reply.headers["content-length"]))
    opened(page, server)
    page.get_by_role("button", name="Wreck").click()
    page.wait_for_function("() => document.querySelector('audio').currentTime > 60.6")
    assert max(map(int, sizes)) == 100_000


def test_a_scan_with_nothing_readable_cannot_be_approved(world, server, page):
    plant(world, A, replace(ONE_PAGE, blocks=[], scores=[PageScore(1, 4, [Word("", 0, (0, 0, 1, 0.1))] * 4)]))
    opened(page, server)
    sees(page, "#chunks", "docweir ingest")
    assert not page.locator("#approve").is_visible()


def test_an_error_does_not_stay_under_the_next_file(world, server, page):
    plant_all(world, A, B)
    opened(page, server)
    plant(world, A, ONE_PAGE, body=pdf("second scan"))
    page.keyboard.press("a")
    sees(page, "#status.error")
    page.keyboard.press("j")
    shows(page, B)
    assert page.locator("#status").inner_text() == ""


@pytest.mark.parametrize("size", [(1280, 720), (640, 360)], ids=["720p", "zoomed to 200%"])
def test_the_word_its_picture_and_the_key_help_are_in_view_together(world, server, page, size):
    filler = [Block("paragraph", f"Line {number}.", page=1, box=(0.1, 0.3, 0.9, 0.4)) for number in range(40)]
    plant(world, A, replace(ONE_PAGE, blocks=[ONE_PAGE.blocks[0], *filler, ONE_PAGE.blocks[1]]))
    page.set_viewport_size({"width": size[0], "height": size[1]})
    opened(page, server)
    page.keyboard.type("ww")
    footer = page.locator("main > footer").bounding_box()
    header = page.locator("#about").bounding_box()
    for typed in ("", "buyer" + "\n" * 25 + "End"):
        page.keyboard.type(typed)  # the mark grows with the text, so its lower edge is at the caret
        for selector in ("mark >> nth=-1", ".box.chosen"):
            box = page.locator(selector).bounding_box()
            assert header["y"] + header["height"] < box["y"] + box["height"] <= footer["y"] + 1, selector
    keys = page.locator("#keys").bounding_box()
    assert keys["y"] + keys["height"] <= size[1] + 1
