"""The page in real Chromium. The engine is scripted here; test_end_to_end.py uses the real model."""

import numpy as np
import pytest
from playwright.sync_api import expect

from longwatch.engine._base import JournalStats
from support.browser import add_watch, ask, chromium, expect_picture, open_page, tab
from support.cards import noise
from support.clips import frame_number, numbered_clip, numbered_frame
from support.serving import ScriptedBackend, eventually, free_port, scripted_server

pytestmark = pytest.mark.slow

WEBCAM_NUMBER = 1234
# Chromium's capture of a still tab is like this, but only now and then.
LATE_SCREEN = """
const screenCanvas = Object.assign(document.createElement("canvas"), { width: 1920, height: 1080 });
navigator.mediaDevices.getDisplayMedia = async () => screenCanvas.captureStream();
window.startPainting = () => setInterval(() => screenCanvas.getContext("2d").fillRect(0, 0, 9, 9), 200);
"""
COUNT_PLAYS = """() => {
  const video = document.getElementById("lw-video"), play = video.play.bind(video);
  window.plays = 0;
  video.play = () => (window.plays++, play());
}"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    picture = np.kron(numbered_frame(WEBCAM_NUMBER), np.ones((4, 4, 1), np.uint8))
    with chromium(tmp_path_factory.mktemp("webcam"), picture) as browser:
        yield browser


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_notice(page, text):
    expect(page.locator("#lw-notice")).to_contain_text(text)


def newest_frame(server, name="desk"):
    server.wait_for(name, frames=1)
    return server.backend.frames_of(name)[-1][0]


def test_two_clicks_give_an_answer_at_phone_width_and_a_reload_finds_the_stream(server, browser):
    with tab(browser, camera=False, width=360) as page:
        open_page(page, server.url)
        press(page, "Play the sample clip")
        press(page, "What is happening right now?")
        reply = page.locator("#lw-log [data-testid=bot]")
        expect(reply).to_contain_text("A grey card.")
        expect(reply.locator("time")).to_contain_text(":")
        expect(page.locator("#lw-ttft")).to_have_text("300 ms")
        expect(page.locator("#lw-state")).to_have_text("Live")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        [stream] = server.get("/v1/streams").json()["data"]
        assert stream["source"] == "webrtc"

        page.reload()
        expect_notice(page, "You can still ask")
        expect(page.locator("#lw-streams")).to_have_value(stream["name"])
        expect(page.locator("#lw-preview")).to_be_visible()
        expect(ask(page, "And before?")).to_contain_text("A grey card.")

        page.once("dialog", lambda dialog: dialog.accept())
        press(page, "Forget")
        expect(page.get_by_text("Show it something")).to_be_visible()
        assert server.status(stream["name"])["seen_until"] is None


def test_the_timeline_an_answers_moments_and_a_watch_are_shown_until_forgotten(server, browser):
    backend, markup = server.backend, "<img src=x onerror=alert(1)> <b>a dog</b> ${1+1}"
    with tab(browser, width=360) as page:
        open_page(page, f"{server.url}/?stream=desk")
        add_watch(page, " ")
        expect(page.locator("#lw-watch-problem")).to_contain_text("the condition is empty")
        add_watch(page, markup)
        expect(page.locator("#lw-watches li span")).to_have_text(markup)
        expect(page.locator("#lw-watch-problem")).to_be_hidden()

        for width, probability in ((40, 0.1), (50, 0.9), (60, 0.1)):  # a picture's width tells which it is
            backend.probability = probability
            server.post_frame("desk", noise(width, width))
        expect(page.locator("#lw-alerts strong")).to_have_text(markup)
        expect(page.locator("#lw-toast strong")).to_have_text(markup)
        expect(page.locator("#lw-alerts small").first).to_have_text("A grey card.")
        expect_picture(page.locator("#lw-alerts img"), 50)
        expect(page.locator("#lw-held")).to_contain_text("3 moments")
        expect_picture(page.locator("#lw-film img").last, 60)
        for _ in range(2):
            page.locator("#lw-bands").press("ArrowLeft")
        expect(page.locator("#lw-peek span")).to_have_text(["Sensory 25%", "Working 50%", "Long-term 100%"])
        expect_picture(page.locator("#lw-peek img"), 50)

        backend.cited = (1, 0, 2)
        moments = ask(page, "What was there?").locator(".lw-moment")
        expect(moments.locator("time")).to_contain_text([":"] * 3)
        expect_picture(moments.first.locator("img"), 50)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        page.once("dialog", lambda dialog: dialog.accept())
        press(page, "Forget")
        expect(page.locator("#lw-held")).to_have_text("Empty")
        expect(page.locator("#lw-panels img, #lw-log img")).to_have_count(0)
        server.post_frame("desk")
        expect(ask(page, "And now?")).to_contain_text("A grey card.")
        assert backend.questions[-1].history == ()
        page.get_by_role("button", name="Remove watch").click()
        expect(page.locator("#lw-watches li")).to_have_count(0)
        assert server.listed("desk", "watches") == []


def test_the_chat_streams_stops_follows_up_and_keeps_text_as_text(server, browser):
    backend = server.backend
    with tab(browser) as page:
        open_page(page, f"{server.url}/?stream=desk")
        expect(ask(page, "Anything?")).to_contain_text("No video has arrived yet")
        server.post_frame("desk")

        markup = "<img src=x onerror=alert(1)> <b>b</b> *i* $$x$$ ${1+1} &lt; [a](/b)"
        backend.pieces = ["Well, ", markup]
        expect(ask(page, markup).locator(".lw-text")).to_have_text(f"Well, {markup}")
        assert page.locator("#lw-log .message :is(img, b, em, a)").count() == 0
        expect(page.locator("#lw-question .submit-button")).to_be_visible()

        backend.may_finish.clear()
        reply = ask(page, "Why?")
        expect(reply).to_have_text("Well,")
        assert backend.questions[-1].history == ((markup, f"Well, {markup}"),)
        page.locator("#lw-question .stop-button").click()
        expect(reply).to_contain_text("Stopped.")
        eventually(lambda: backend.num_answering == 0)

        expect(ask(page, "x" * 2001)).to_contain_text("the limit is 2,000")
        expect(ask(page, markup)).to_have_text("Well,")
        assert backend.questions[-1].history == ()
    eventually(lambda: backend.num_answering == 0)  # closing the tab cancelled the last answer


def test_a_search_shows_progress_stops_and_gives_a_list_that_follow_ups_get_plain(server, browser):
    backend = server.backend
    backend.journal, backend.cited = JournalStats(is_on=True), (0,)
    backend.pieces = ["Two things:", "\n- 0:07:", " A <b>van</b>.", "\n- 0:31:", " A dog."]
    listed = "".join(backend.pieces)
    server.post_frame("desk", noise(0, 50))
    with tab(browser) as page:
        open_page(page, f"{server.url}/?stream=desk")
        backend.looks = (4, 12)
        backend.may_finish.clear()
        reply = ask(page, "Did a cat come by?")
        expect(reply).to_have_text("Looking through frames: 12")
        page.locator("#lw-question .stop-button").click()
        expect(reply).to_have_text("Stopped.")
        eventually(lambda: backend.num_answering == 0)

        backend.may_finish.set()
        for question in ("What happened?", "When?", "For how long?", "How often?", "Who?", "When?"):
            reply = ask(page, question)
            expect(reply.locator(".lw-facts")).to_be_visible()
        assert reply.locator(".lw-text").inner_text() == listed  # as laid out, line by line
        expect_picture(reply.locator("img"), 50)
        earlier = ["What happened?", "For how long?", "How often?", "Who?"]
        assert backend.questions[-1].history == tuple((question, listed) for question in earlier)


def test_files_play_in_the_browser_or_else_on_the_server(server, browser, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    with tab(browser, camera=False) as page:
        open_page(page, f"{server.url}/?stream=desk")
        press(page, "Webcam")
        expect_notice(page, "Camera access was denied")
        page.set_input_files("#lw-file", tmp_path / "notes.mp4")
        expect_notice(page, "not a video")
        for video, source, shape in (
            (numbered_clip(tmp_path / "phone.mp4", seconds=200, rotation=90), "webrtc", (96, 64, 3)),
            (numbered_clip(tmp_path / "old.avi", seconds=200), "upload", (64, 96, 3)),
        ):
            page.set_input_files("#lw-file", video)
            expect(page.locator("#lw-state")).to_have_text("Live")
            assert server.status("desk")["source"] == source
            press(page, "Stop")
            expect_notice(page, "You can still ask")
            assert newest_frame(server).shape == shape

        page.set_input_files("#lw-file", tmp_path / "phone.mp4")
        expect(page.locator("#lw-state")).to_have_text("Live")
        page.dispatch_event("#lw-video", "error")  # as at a damaged packet
        eventually(lambda: page.wait_for_timeout(50) or server.status("desk")["source"] == "upload")


def test_a_shared_screen_is_sent_until_another_source_takes_the_stream(server, browser, tmp_path):
    video = numbered_clip(tmp_path / "long.avi", seconds=600)
    with tab(browser) as page:
        page.context.new_page().set_content("<title>Slides</title><body bgcolor=red>")
        open_page(page, f"{server.url}/?stream=desk")
        press(page, "Screen")
        assert server.wait_for("desk", "live", frames=3)["source"] == "webrtc"  # though nothing moves
        red, green, _ = newest_frame(server).mean(axis=(0, 1))
        assert red > 4 * green
        server.post("/page/uploads/desk", content=video.read_bytes())
        expect_notice(page, "Another source took over")
        assert server.status("desk")["source"] == "upload"


def test_a_screen_with_no_first_frame_until_it_is_connected_is_sent_and_scaled_down(server, browser):
    with tab(browser) as page:
        page.add_init_script(LATE_SCREEN)
        open_page(page, f"{server.url}/?stream=desk")
        press(page, "Screen")
        server.wait_for("desk", "stalled")
        expect(page.locator("#lw-video")).to_have_js_property("videoWidth", 0)
        page.evaluate("startPainting()")
        eventually(lambda: newest_frame(server).shape == (720, 1280, 3))


def test_the_page_does_not_take_its_own_lost_connection_for_another_source(server, browser):
    def is_offer(reply):
        return reply.request.method == "POST" and reply.url.endswith("/whip/desk")

    with tab(browser) as page:
        open_page(page, f"{server.url}/?stream=desk")
        with page.expect_response(is_offer) as first:
            press(page, "Webcam")
        expect(page.locator("#lw-state")).to_have_text("Live")
        with page.expect_request("**/page/status*"):
            page.route("**/page/status*", lambda route: None, times=1)  # it hangs, as in a network fault
        with page.expect_response(is_offer):
            server.delete(first.value.headers["location"]).raise_for_status()
        assert server.wait_for("desk", "live")["source"] == "webrtc"


def test_frames_go_over_http_when_webrtc_cannot_connect(server, browser):
    def lose_the_candidates(route):
        reply = route.fetch(post_data=without_candidates(route.request.post_data))
        route.fulfill(response=reply, body=without_candidates(reply.text()))

    def without_candidates(sdp):
        return "".join(line for line in sdp.splitlines(keepends=True) if "candidate" not in line)

    with tab(browser) as page:
        page.route("**/whip/desk", lose_the_candidates)
        open_page(page, f"{server.url}/?stream=desk")
        press(page, "Webcam")
        expect_notice(page, "frames are sent over HTTP")
        assert frame_number(newest_frame(server)) == WEBCAM_NUMBER
        assert server.wait_for("desk", "live", frames=3)["source"] is None

        page.evaluate(COUNT_PLAYS)
        server.wait_for("desk", frames=server.status("desk")["frames_ingested"] + 3)
        assert page.evaluate("plays") == 0  # each change of phase plays the video and renders the page
        page.evaluate("document.getElementById('lw-video').pause()")
        expect(page.locator("#lw-video")).to_have_js_property("paused", False)


def test_the_page_signs_in_waits_for_the_model_and_outlives_a_restart(browser, clip):
    loading = ScriptedBackend()
    loading.may_load.clear()
    options = {"port": free_port(), "token": "open-sesame", "sources": (f"yard={clip}",)}
    with tab(browser) as page:
        with scripted_server(loading, **options) as server:
            page.goto(f"{server.url}/?stream=desk")
            page.get_by_label("Enter this server's token").fill("open-sesame")
            press(page, "Sign in")
            expect_notice(page, "The model is loading")
            expect(ask(page, "Ready?")).to_contain_text("still loading")
            press(page, "Webcam")
            loading.may_load.set()
            assert frame_number(newest_frame(server)) == WEBCAM_NUMBER
        expect_notice(page, "connection to the server was lost")
        with scripted_server(**options) as server:
            assert frame_number(newest_frame(server)) == WEBCAM_NUMBER
            expect(ask(page, "Back?")).to_contain_text("A grey card.")

            page.select_option("#lw-streams", "yard")
            expect(page.locator("#lw-preview")).to_have_js_property("naturalWidth", 96)
            expect(page.locator("#lw-preview")).to_be_visible()
            server.wait_for("desk", "idle")


def test_plain_http_away_from_localhost_explains_the_missing_camera(browser):
    with scripted_server(allowed_hosts=("camera.test",)) as server, tab(browser) as page:
        open_page(page, server.url.replace("127.0.0.1", "camera.test"))
        press(page, "Webcam")
        expect_notice(page, "--tls")
        press(page, "Sample")  # needs no permission, and this browser now hides its own address
        expect(page.locator("#lw-state")).to_have_text("Live")
