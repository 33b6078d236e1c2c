"""The page's cameras, screens and connections, in Chromium, whose fake devices show what a test chooses."""

import pytest
from playwright.sync_api import expect

from support.browser import WEBCAM_NUMBER, expect_notice, hung_request, open_page, press, tab
from support.clips import frame_number
from support.serving import eventually, scripted_server

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("browser", ["chromium"], indirect=True, scope="module"),
]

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


def newest_frame(server, name="desk"):
    server.wait_for(name, frames=1)
    return server.backend.frames_of(name)[-1][0]


def test_a_shared_screen_is_sent_until_another_source_takes_the_stream(server, browser):
    with tab(browser) as page, tab(browser) as rival:
        page.context.new_page().set_content("<title>Slides</title><body bgcolor=red>")
        open_page(page, f"{server.url}/?stream=desk")
        rival.add_init_script("localStorage.longwatchStream = 'desk'")
        open_page(rival, server.url)
        press(page, "Screen")
        assert server.wait_for("desk", "live", frames=3)["source"] == "webrtc"  # though nothing moves
        red, green, _ = newest_frame(server).mean(axis=(0, 1))
        assert red > 4 * green
        press(rival, "Webcam")
        expect(page.locator("#lw-video-problem")).to_contain_text("Another source took over")
        eventually(lambda: frame_number(newest_frame(server)[:, :384]) == WEBCAM_NUMBER)
        press(rival, "Stop")
        expect(page.locator("#lw-video-problem")).to_be_hidden()


def test_a_refusal_of_the_camera_goes_once_it_is_allowed(server, browser):
    with tab(browser, camera=False) as page:
        open_page(page, server.url)
        press(page, "Webcam")
        expect(page.locator("#lw-video-problem")).to_contain_text("Camera access was denied")
        page.context.grant_permissions(["camera"])
        expect(page.locator("#lw-video-problem")).to_be_hidden()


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
        with hung_request(page, "**/page/status*"):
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


def test_plain_http_away_from_localhost_explains_the_missing_camera(browser):
    with scripted_server(allowed_hosts=("camera.test",)) as server, tab(browser) as page:
        open_page(page, server.url.replace("127.0.0.1", "camera.test"))
        press(page, "Webcam")
        expect(page.locator("#lw-video-problem")).to_contain_text("--tls")
        press(page, "Sample")  # needs no permission
        expect_notice(page, "All read")
        expect(page.locator("#lw-video-problem")).to_be_hidden()
