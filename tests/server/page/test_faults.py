"""The page when things go wrong or get small, in Chromium and Firefox, over a scripted engine."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import add_watch, ask, expect_notice, open_page, press, tab, type_question
from support.cards import noise
from support.serving import ScriptedBackend, door, free_port, scripted_server

pytestmark = pytest.mark.slow

LIKE_IOS = """
addEventListener("loadeddata", (event) => event.stopImmediatePropagation(), true);
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
  play.call(this).catch(() => {});
  return new Promise(() => {});
};
"""
NOTE_OFFER = """{
  const own = fetch;
  window.fetch = (path, options) => {
    if (options?.method === "POST" && path.startsWith("/whip/")) window.offer = options.body;
    return own(path, options);
  };
}"""
CAMERA = "document.getElementById('lw-video').srcObject.getVideoTracks()[0]"


def test_the_tests_camera_connects_on_loopback_alone(server, browser):
    with tab(browser) as page:
        open_page(page, f"{server.url}/?stream=desk")
        page.evaluate(f"() => {NOTE_OFFER}")
        press(page, "Webcam")
        assert server.wait_for("desk", "live", frames=1)["source"] == "webrtc"
        assert set(re.findall(r"a=candidate:(?:\S+ ){4}(\S+)", page.evaluate("offer"))) <= {"127.0.0.1"}


def test_a_restart_keeps_the_page_its_chat_and_its_camera_and_says_that_the_memory_is_gone(browser):
    port = free_port()
    with tab(browser) as page:
        with scripted_server(port=port) as server:
            open_page(page, f"{server.url}/?stream=desk")
            press(page, "Webcam")
            expect(ask(page, "Before?").locator(".lw-facts")).to_contain_text("Saw up to")
            expect(page.locator("#lw-tokens")).not_to_have_text(re.compile("^0 "))
            page.evaluate(f"void (window.camera = {CAMERA})")
            server.backend.may_finish.clear()
            expect(ask(page, "Meanwhile?")).to_contain_text("A")
        expect_notice(page, "Offline")
        type_question(page, "After?")
        expect(page.locator("#lw-chat-problem")).to_contain_text("can't be reached")
        expect(page.locator("#lw-loss")).to_be_hidden()

        with scripted_server(port=port) as server:
            assert server.wait_for("desk", "live", frames=1)["source"] == "webrtc"
            expect(page.locator("#lw-loss")).to_contain_text(
                "memory and watches are gone. Start it with --state-dir"
            )
            expect(page.locator("#lw-chat-problem")).to_be_hidden()
            expect(page.locator("#lw-notice")).to_be_hidden()
            press(page, "Ask")  # what was typed is still there
            expect(page.locator(".lw-asked")).to_have_text(["Before?", "Meanwhile?", "After?"])
            expect(page.locator(".lw-facts")).to_contain_text(["a memory that is gone", "Saw up to"])
            assert server.backend.questions[-1].history == ()
            assert page.evaluate(f"window.camera === {CAMERA} && camera.readyState") == "live"
            press(page, "Dismiss")
            expect(page.locator("#lw-loss")).to_be_hidden()


def test_a_later_visit_is_told_of_a_lost_memory_but_not_of_a_saved_one(browser, tmp_path):
    port = free_port()
    with tab(browser) as page:
        with scripted_server(port=port, state_dir=tmp_path) as server:
            server.post_frame("desk")
            open_page(page, f"{server.url}/?stream=desk")
            expect(ask(page, "Before?").locator(".lw-facts")).to_be_visible()
        expect_notice(page, "Offline")
        with scripted_server(port=port, state_dir=tmp_path) as server:
            expect_notice(page, "You can still ask")
            expect(page.locator("#lw-loss")).to_be_hidden()
            expect(page.locator(".lw-facts")).to_contain_text(["Saw up to"])
            page.goto("about:blank")
        with scripted_server(port=port) as server:
            open_page(page, f"{server.url}/?stream=desk")
            expect(page.locator("#lw-loss")).to_contain_text("The server restarted")


def test_a_chat_from_before_a_restart_goes_with_a_stream_that_is_deleted_and_made_again(browser, tmp_path):
    options = {"port": free_port(), "state_dir": tmp_path, "streams": door("a dog")}
    with tab(browser) as page:
        with scripted_server(**options) as server:
            server.post_frame("door")
            open_page(page, f"{server.url}/?stream=door")
            expect(ask(page, "Before?").locator(".lw-facts")).to_be_visible()
        expect_notice(page, "Offline")
        with scripted_server(**options) as server:
            server.post_frame("door")
            expect(page.locator("#lw-notice")).not_to_contain_text("Offline")
            expect(ask(page, "After?").locator(".lw-facts")).to_be_visible()
            server.delete("/v1/streams/door").raise_for_status()
            expect(page.locator(".lw-asked", has_text="After?")).to_have_count(0)
            assert page.locator(".lw-turn").count() == 0


def test_signing_in_waiting_for_the_model_and_logging_out(browser):
    loading = ScriptedBackend()
    loading.may_load.clear()
    with scripted_server(loading, token="open-sesame") as server, tab(browser) as page:
        page.goto(f"{server.url}/?stream=desk")
        page.get_by_label("Enter this server's token").fill("open-sesame")
        press(page, "Sign in")
        expect_notice(page, "The model is loading")
        type_question(page, "Ready?")
        expect(page.locator("#lw-chat-problem")).to_contain_text("still loading")
        loading.may_load.set()
        expect(page.locator("#lw-chat-problem")).to_be_hidden()
        expect(page.locator("#lw-notice")).to_be_hidden()

        press(page, "Log out")
        expect(page.get_by_label("Enter this server's token")).to_be_visible()
        assert page.url.endswith("/login?stream=desk")
        assert page.evaluate("fetch('/v1/streams').then((reply) => reply.status)") == 401


def test_the_picker_shows_which_streams_are_live_and_names_a_new_one(browser, clip):
    with scripted_server(sources=(f"yard={clip}",)) as server, tab(browser) as page:
        server.watch("attic")
        open_page(page, server.url)
        expect(page.locator("#lw-log-out")).to_be_hidden()  # there is no token
        expect(page.locator("#lw-streams option")).to_contain_text(["yard · live", "attic · idle", "· empty"])
        press(page, "Open yard, which is live")
        expect(page.locator("#lw-preview")).to_have_js_property("naturalWidth", 96)

        press(page, "New stream")
        for name, problem in (("a/b", "Use only letters"), ("yard", "has that name"), ("front door", None)):
            page.get_by_label("Name", exact=True).fill(name)
            expect(page.locator("#lw-name-problem")).to_be_hidden()
            page.keyboard.press("Enter")
            if problem:
                expect(page.locator("#lw-name-problem")).to_contain_text(problem)
        press(page, "Webcam")
        expect(page.locator("#lw-streams option:checked")).to_contain_text("front-door · live")
        assert server.status("front-door")["source"] == "webrtc"


def test_a_message_goes_when_its_cause_does(server, browser, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    with tab(browser) as page:
        open_page(page, f"{server.url}/?stream=desk")
        type_question(page, "Anything?")
        expect(page.locator("#lw-chat-problem")).to_contain_text("No video has arrived yet")
        server.post_frame("desk")
        expect(page.locator("#lw-chat-problem")).to_be_hidden()

        type_question(page, "x" * 2001)
        expect(page.locator("#lw-chat-problem")).to_contain_text("the limit is 2,000")
        page.keyboard.press("Backspace")
        expect(page.locator("#lw-chat-problem")).to_be_hidden()
        add_watch(page, " ")
        expect(page.locator("#lw-watch-problem")).to_contain_text("the condition is empty")
        page.get_by_label("What to watch for").fill("a dog")
        expect(page.locator("#lw-watch-problem")).to_be_hidden()

        page.set_input_files("#lw-file", tmp_path / "notes.mp4")
        expect(page.locator("#lw-video-problem")).to_contain_text("not a video")
        assert server.names() == {"desk"} and server.status("desk")["seen_until"] is not None
        server.backend.frame_error = MemoryError()
        server.post_frame("desk")
        expect_notice(page, "out of memory")
        server.post("/v1/streams/desk/forget")
        expect(page.locator("#lw-notice")).to_be_hidden()
        press(page, "Webcam")
        expect(page.locator("#lw-video-problem")).to_be_hidden()


def test_a_phone_shows_its_camera_the_box_and_the_answer_together_with_no_loadeddata(server, browser):
    server.backend.cited = (0, 0, 0)
    with tab(browser, width=360, height=640) as page:
        page.add_init_script(LIKE_IOS)
        open_page(page, f"{server.url}/?stream=desk")
        press(page, "Webcam")
        assert server.wait_for("desk", "live", frames=1)["source"] == "webrtc"
        server.post_frame("desk", noise(0))
        for question in ("One?", "Two?", "Three?"):
            reply = ask(page, question)
            expect(reply.locator(".lw-facts")).to_be_attached()
        for height in (640, 480):  # and with some of it lost to a keyboard
            page.set_viewport_size({"width": 360, "height": height})
            for part in (page.locator("#lw-video"), reply.locator(".lw-text"), page.locator("#lw-ask")):
                expect(part).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
