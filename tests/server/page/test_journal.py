"""Events, search, alerts, zones and the memory's bands, in Chromium and Firefox."""

import dataclasses
import datetime
import time

import pytest
from playwright.sync_api import expect

from longwatch.engine import Engine
from longwatch.engine._base import EngineConfig, JournalStats
from longwatch.server._backends import local
from support import staged
from support.browser import add_watch, ask, expect_picture, open_page, press, tab
from support.cards import noise
from support.serving import eventually, raise_alerts, threaded_server

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)> <b>a dog</b> ${1+1}"
DAY = 24 * 3600
VISITS = {"a dog": [(10, 13), (DAY + 40, DAY + 45)], "a van": [(25, 28)]}
UNNAMED = """[...document.querySelectorAll(".lw :is(button, input, select, [tabindex])")]
  .filter((each) => each.type !== "file" && !each.querySelector("[alt]:not([alt=''])"))
  .filter((each) => !(each.ariaLabel || each.labels?.length || each.textContent.trim()))
  .map((each) => each.outerHTML)"""


@pytest.fixture(scope="module")
def yard(tiny_model, _tiny_index_folder, tmp_path_factory):
    """The real engine, with a staged minute from each of the two days before this one."""
    folder, options = tmp_path_factory.mktemp("state"), {"model": str(tiny_model), "budget": 200}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("longwatch.engine._journal.index.INDEX_MODEL", _tiny_index_folder)
        patch.setattr("longwatch.engine._journal.index.load_referee", lambda _: None)
        staged.stage(patch)
        with Engine(**options) as engine:
            stream = engine.open_stream()
            stream.add_frames(staged.frames(VISITS, [*range(35), *range(DAY + 30, DAY + 55)]))
            stream.note["started_at"] = int(time.time()) - 3 * DAY
            stream.save(folder / "yard.snapshot")
        with threaded_server(local.LocalBackend(EngineConfig(**options), 2), state_dir=folder) as server:
            yield server


def test_a_visit_is_found_opened_and_asked_about_from_the_keyboard(yard, browser):
    yard.delete("/page/chats/yard")
    with tab(browser) as page:
        open_page(page, f"{yard.url}/?stream=yard")
        expect(page.locator("#lw-events .lw-moment")).to_contain_text(["A dog.", "A van.", "A dog."])
        expect(page.locator("#lw-events .lw-day")).not_to_have_count(0)
        page.get_by_role("tab", name="Events").press("ArrowRight")
        page.keyboard.press("Tab")
        page.keyboard.type("a dog")
        page.keyboard.press("Enter")
        visits = page.locator("#lw-sightings .lw-moment")
        expect(visits).to_contain_text(["5\xa0s", "3\xa0s"])
        expect(page.locator("#lw-search-note")).to_contain_text("2 visits of “a dog”")

        visits.first.press("Enter")
        expect_picture(page.locator("#lw-viewer img"), 64)
        expect(page.locator("#lw-viewer-place")).to_have_text("2 of 2")
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#lw-viewer-time")).to_contain_text("for 3\xa0s")
        page.get_by_role("button", name="Ask about this moment").press("Enter")
        expect(page.get_by_label("Question", exact=True)).to_be_focused()
        expect(page.locator("#lw-chat")).to_be_in_viewport(ratio=0.99)
        expect(ask(page, "Is there a dog?")).to_contain_text("Yes, I saw a dog at")
        page.get_by_role("button", name="Ask about the whole video again").press("Enter")

        reply = ask(page, "When did the van come?")
        expect(reply.locator(".lw-facts")).to_be_visible()
        reply.locator(".lw-link").first.press("Enter")  # a time of day, with its date
        expect_picture(page.locator("#lw-viewer img"), 64)
        shown = page.locator("#lw-viewer img").get_attribute("src")
        assert 25 <= float(shown.partition("at=")[2].partition("&")[0]) < 26
        page.keyboard.press("Escape")
        expect(reply.locator(".lw-link").first).to_be_focused()
        assert page.evaluate(UNNAMED) == []


def test_a_day_of_events_is_fetched_a_stretch_at_a_time(server, browser):
    backend = server.backend
    backend.events = [(start, start + 9, f"{MARKUP} {start}") for start in range(100, DAY, 100)]
    started_at = server.post_frame("yard").json()["started_at"]
    [stream] = backend.streams
    stream.status = dataclasses.replace(stream.status, seen_until=DAY, journal=JournalStats(True, 1, 1, DAY))
    with tab(browser) as page:
        open_page(page, f"{server.url}/?stream=yard")
        events = page.locator("#lw-events .lw-moment")
        expect(events).to_have_count(18)
        expect(events.first).to_contain_text(f"{MARKUP} {DAY - 100}")
        press(page, "Show earlier events")
        expect(events).to_have_count(36)
        assert min(since for since, _ in backend.periods) == DAY - 3600

        minute = datetime.datetime.fromtimestamp(started_at + 5010).replace(second=0, microsecond=0)
        page.get_by_label("Up to").fill(f"{minute:%Y-%m-%dT%H:%M}")
        press(page, "Show")
        expect(events.first).to_contain_text(f"{MARKUP} 5000")
        press(page, "Latest")
        expect(events.first).to_contain_text(f"{MARKUP} {DAY - 100}")


def test_a_zone_is_drawn_a_watch_shows_its_state_and_all_its_alerts_open(server, browser):
    backend = server.backend
    with tab(browser) as page:
        open_page(page, f"{server.url}/?stream=door")
        press(page, "Webcam")
        press(page, "Draw a zone")
        drawing = page.locator("#lw-drawing").bounding_box()

        def move_to(across, down):
            page.mouse.move(drawing["x"] + across * drawing["width"], drawing["y"] + down * drawing["height"])

        move_to(0.6, 0.7)
        page.mouse.down()
        move_to(0.1, 0.2)
        page.mouse.up()
        for key in ("ArrowRight", "Shift+ArrowDown", "Enter"):
            page.keyboard.press(key)
        add_watch(page, MARKUP)
        expect(page.locator(".lw-condition")).to_have_text(MARKUP)
        [watch] = server.listed("door", "watches")
        assert watch["zone"] == pytest.approx([0.15, 0.2, 0.65, 0.75], abs=0.01)
        expect(page.locator(".lw-zone")).to_have_text([MARKUP])
        expect(page.locator(".lw-watch-state")).to_contain_text("Not now")
        backend.probability = 0.9
        expect(page.locator(".lw-watch-state")).to_contain_text("True now")
        expect(page.locator("#lw-toast")).to_contain_text(MARKUP)
        backend.max_frames = 0  # the model falls behind
        eventually(lambda: backend.num_held)
        [stream] = backend.streams
        stream.status = dataclasses.replace(stream.status, seen_until=-600)
        expect(page.locator(".lw-watch-state")).to_contain_text("min ago")
        backend.max_frames = None
        press(page, "Stop")
        expect(page.locator(".lw-watch-state")).to_contain_text("No video")

        server.post("/v1/streams/door/forget")
        raise_alerts(server, 25)
        page.reload()
        alerts = page.locator("#lw-alerts .lw-moment")
        expect(alerts).to_have_count(20)
        press(page, "Show earlier alerts")
        expect(alerts).to_have_count(25)
        alerts.last.click()
        expect(page.locator("#lw-viewer-place")).to_have_text("1 of 25")
        expect_picture(page.locator("#lw-viewer img"), 48)
        press(page, "Close")
        page.get_by_role("button", name="Remove watch").click()
        eventually(lambda: server.listed("door", "watches") == [])


def test_the_memorys_bands_are_a_second_view(server, browser):
    for width in (40, 50, 60):  # a picture's width tells which it is
        server.post_frame("desk", noise(width, width))
    with tab(browser) as page:
        open_page(page, f"{server.url}/?stream=desk&__theme=dark")
        expect(page.locator("#lw-events-note")).to_contain_text("has no journal")
        page.get_by_role("tab", name="Memory").click()
        expect(page.locator("#lw-held")).to_contain_text("3 moments")
        for _ in range(2):
            page.locator("#lw-bands").press("ArrowLeft")
        expect(page.locator("#lw-peek span")).to_have_text(["Sensory 25%", "Working 50%", "Long-term 100%"])
        page.keyboard.press("Enter")
        expect_picture(page.locator("#lw-viewer img"), 50)
        expect(page.locator("#lw-ask-about")).to_be_hidden()  # which needs the journal
