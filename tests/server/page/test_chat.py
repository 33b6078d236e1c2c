"""Each stream's chat, and files, in Chromium and Firefox, over a scripted engine."""

import re

import pytest
from playwright.sync_api import expect

from longwatch.engine._base import JournalStats
from support.browser import ask, confirm, expect_notice, expect_picture, open_page, press, tab
from support.cards import noise
from support.clips import numbered_clip
from support.serving import eventually

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)> <b>b</b> *i* $$x$$ ${1+1} &lt; [a](/b)"


def test_the_chat_streams_stops_keeps_text_as_text_and_is_the_streams_own(server, browser):
    backend = server.backend
    backend.pieces = ["Well, ", MARKUP, "\n- more"]
    answer = "".join(backend.pieces)
    for name in ("desk", "yard"):
        server.post_frame(name)
    with tab(browser) as page:
        open_page(page, f"{server.url}/?stream=desk")
        reply = ask(page, MARKUP)
        expect(reply.locator(".lw-facts")).to_be_visible()
        assert reply.locator(".lw-text").inner_text() == answer  # as laid out, line by line
        assert page.locator("#lw-log :is(img, b, em, a)").count() == 0

        backend.looks = (4, 12)
        backend.may_finish.clear()
        expect(ask(page, "Why?")).to_have_text("Looking through frames: 12")
        assert backend.questions[-1].history == ((MARKUP, answer),)
        press(page, "Stop answering")
        expect(reply).to_have_text("Stopped.")
        eventually(lambda: backend.num_answering == 0)

        backend.looks = ()
        page.select_option("#lw-streams", "yard")
        expect(ask(page, "And here?")).to_have_text("Well,")
        assert backend.questions[-1].history == ()
        page.reload()
        expect(page.locator(".lw-asked")).to_have_text(["And here?"])
        backend.may_finish.set()
        expect(reply).to_contain_text("- more")  # the answer went on through the reload
        page.select_option("#lw-streams", "desk")
        expect(page.locator(".lw-asked")).to_have_text([MARKUP, "Why?"])
        confirm(page, "Clear the chat")
        expect(page.locator(".lw-turn")).to_have_count(0)


def test_forget_clears_the_chat_and_every_picture_in_another_tab(server, browser):
    backend = server.backend
    backend.journal, backend.cited, backend.probability = JournalStats(is_on=True), (0,), 0.9
    backend.events = [(0, 0, "A van.")]
    server.watch("desk")
    server.post_frame("desk", noise(0, 50))
    with tab(browser) as page, tab(browser) as other:
        open_page(page, f"{server.url}/?stream=desk")
        ask(page, "What was there?")
        open_page(other, f"{server.url}/?stream=desk")
        for place in ("#lw-log", "#lw-events", "#lw-alerts"):
            expect(other.locator(f"{place} .lw-moment")).to_have_count(1)
        other.locator("#lw-log .lw-moment").click()
        expect_picture(other.locator("#lw-viewer img"), 50)

        confirm(page, "Forget")
        for each in (page, other):
            expect(each.locator(".lw-turn, .lw img[src], dialog[open]")).to_have_count(0)
            expect(each.get_by_text("Show it something")).to_be_visible()
            expect(each.locator("#lw-loss")).to_be_hidden()
        confirm(page, "Delete stream")
        expect(other.locator("#lw-watches li")).to_have_count(0)
        assert server.names() == set()


def test_a_file_is_read_into_its_own_stream_with_progress_and_a_moment_seeks_the_player(
    server, browser, tmp_path
):
    backend = server.backend
    backend.journal, backend.pieces = JournalStats(is_on=True), ["At ", "0:02 and 0:04."]
    server.post_frame("desk")
    with tab(browser) as page:
        open_page(page, f"{server.url}/?stream=desk")
        expect(page.locator("#lw-preview")).to_be_visible()
        backend.max_frames = 6
        page.set_input_files("#lw-file", numbered_clip(tmp_path / "Café walk.webm", seconds=10))
        expect(page.locator("#lw-streams option:checked")).to_have_text("Cafe-walk · reading")
        expect(page.locator("#lw-progress-text")).to_have_text(
            re.compile(r"Read 0:05 of 0:10 · about .* left")
        )
        expect(page.locator("#lw-progress")).to_have_js_property("value", 0.5)
        expect(page.locator("#lw-player")).to_have_js_property("currentTime", 5)

        reply = ask(page, "When?")
        expect(reply).to_contain_text("Saw up to 0:05")
        reply.get_by_role("button", name="0:02").click()
        expect_picture(page.locator("#lw-viewer img"), 96)
        expect(page.locator("#lw-player")).to_have_js_property("currentTime", 2)
        press(page, "Next")
        press(page, "Ask about this moment")
        expect(page.locator("#lw-player")).to_have_js_property("currentTime", 4)
        expect(ask(page, "Who?").locator(".lw-facts")).to_be_visible()
        assert (backend.questions[-1].since, backend.questions[-1].until) == (4, 4)

        backend.max_frames = None
        expect_notice(page, "All of Café walk.webm is read")
        assert [time for _, time in backend.frames_of("Cafe-walk")] == list(range(10))
        assert server.status("desk")["frames_ingested"] == 1

        page.set_input_files(
            "#lw-file", numbered_clip(tmp_path / "old.avi", seconds=3)
        )  # no browser plays it
        expect_notice(page, "All of old.avi is read")
        expect_picture(page.locator("#lw-preview"), 96)


def test_previews_go_on_after_a_change_of_stream_while_one_loads(server, browser):
    server.post_frame("desk")
    server.post_frame("door")
    with tab(browser) as page:
        open_page(page, f"{server.url}/?stream=desk")
        expect_picture(page.locator("#lw-preview"), 64)
        page.evaluate(
            """() => new Promise((done) => {
              const [preview, streams] = ["preview", "streams"].map((id) => window[`lw-${id}`]);
              const choose = (value) => Object.assign(streams, { value }).dispatchEvent(new Event("change"));
              const observer = new MutationObserver(() => {
                if (!preview.src) return;
                observer.disconnect();
                setTimeout(() => done(choose("desk")));
              });
              observer.observe(preview, { attributeFilter: ["src"] });
              choose("door");
            })"""
        )
        expect(page.locator("#lw-streams")).to_have_value("desk")
        expect_picture(page.locator("#lw-preview"), 64)


def test_two_clicks_give_an_answer_about_the_sample(server, browser):
    server.backend.max_frames = 1
    with tab(browser) as page:
        open_page(page, server.url)
        press(page, "Try the sample clip")
        press(page, "Is anyone there now?")
        expect(page.locator(".lw-reply")).to_contain_text("A grey card.")
        expect(page.locator("#lw-ttft")).to_have_text("300 ms")
        expect(page.locator("#lw-watches")).to_contain_text("Tell me when a person appears")
        how_often = page.get_by_role("button", name="How many times")
        expect(how_often).to_be_disabled()
        press(page, "Stop")
        expect_notice(page, "read only up to 0:00")
        server.backend.max_frames = None
        confirm(page, "Read again")
        expect_notice(page, "All read")
        expect(how_often).to_be_enabled()
        expect(page.locator("#lw-player")).to_be_visible()
        expect(page.locator(".lw-turn")).to_have_count(0)
