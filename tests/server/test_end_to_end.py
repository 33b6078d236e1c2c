"""`longwatch serve` as a process, with the real engine."""

import io
import re
import signal
import subprocess

import openai
import pytest
from PIL import Image
from playwright.sync_api import expect

from support.browser import add_watch, ask, chromium, expect_picture, open_page, press, tab
from support.cards import card
from support.serving import LONGWATCH, OWN_POLICY, eventually, prometheus, serve_command

pytestmark = pytest.mark.slow


@pytest.mark.real_model
def test_the_page_reads_remembers_and_watches_a_webcam_and_prometheus_sees_it(default_model, tmp_path):
    with (
        serve_command(default_model, "--journal-mb", 64, token="open-sesame") as server,
        prometheus(server.url, tmp_path, token="open-sesame") as query,
        chromium(tmp_path, card("TIGER")) as browser,
        tab(browser) as page,
    ):
        assert server.metric("time_to_first_token_seconds_count") == 0  # warm-up is not counted
        page.request.post(f"{server.url}/login", form={"token": "open-sesame"})
        open_page(page, server.url)
        for condition in ("Tell me when a word is written", "Tell me when a dog appears"):
            add_watch(page, condition)
            expect(page.locator("#lw-watches li").last).to_contain_text(condition)
        page.get_by_role("button", name="Webcam").click()
        reply = ask(page, "What word is written on the card?")
        expect(reply.locator(".lw-facts")).to_be_visible()
        assert "tiger" in reply.inner_text().lower()
        [stream] = server.get("/v1/streams").json()["data"]
        assert stream["source"] == "webrtc"
        press(page, "Stop")
        page.get_by_role("tab", name="Memory").click()

        written, dog = server.listed(stream["name"], "watches")
        assert (written["alerts"], dog["alerts"]) == (1, 0), (written, dog)
        expect(page.locator("#lw-alerts .lw-moment")).to_contain_text([written["condition"]])
        for pictures in (reply.locator("img"), page.locator("#lw-film img"), page.locator("#lw-alerts img")):
            pictures.first.scroll_into_view_if_needed()
            expect_picture(pictures.first, 160)
        expect(reply.locator(".lw-moment time").first).to_contain_text(":")
        expect(page.locator("#lw-legend")).to_be_visible()  # the answer's moments are on the timeline

        for name in ("time_to_first_token_seconds", "time_per_output_token_seconds"):
            eventually(lambda name=name: query(f"longwatch_{name}_count") == [1])
            assert query(f"longwatch_{name}_sum")[0] > 0
        assert query("longwatch_kv_cache_bytes")[0] > 0
        eventually(lambda: query("longwatch_alerts_total") == [1])

        for question, verdict in (("Did a dog come by?", "No"), ("Did you see a word?", "Yes")):
            reply = ask(page, question)
            expect(reply.locator(".lw-facts")).to_be_visible()
            assert reply.inner_text().strip().startswith(verdict)
        expect_picture(reply.locator("img").first, 160)
        assert server.metric("answers_total", scope="past") == 2
        [sighting] = server.listed(stream["name"], "sightings", q="a word")
        assert Image.open(io.BytesIO(server.get(sighting["picture"]).content)).width > 160
        eventually(lambda: query("longwatch_journal_bytes")[0] > 0)

        check_the_samples_examples(page)


def check_the_samples_examples(page):
    """People are in view from 0:09 to 0:15, and a woman in a black coat from 0:21 to the end."""
    press(page, "Sample")
    expect(page.locator("#lw-notice")).to_contain_text("All read", timeout=600_000)
    answers = {
        "Is anyone there now?": "^Yes",
        "When did someone first appear?": "^At 0:09",
        "How many times did someone come by?": "^2 times: at 0:09 and 0:21",
        "Who is there now?": "woman.*black",
    }
    expect(page.locator("#lw-examples button")).to_have_text(list(answers))
    for count, (question, answer) in enumerate(answers.items(), 1):
        press(page, question)
        expect(page.locator(".lw-facts")).to_have_count(count)
        assert re.search(answer, page.locator(".lw-reply .lw-text").last.inner_text())
    expect(page.locator("#lw-alerts time")).to_have_text(["0:21", "0:09"])


def test_the_openai_client_against_a_users_policy_and_a_clean_exit(tiny_model, tmp_path):
    (tmp_path / "my_module.py").write_text(OWN_POLICY)
    with (
        serve_command(tiny_model, "--policy", "my_module:Newest", cwd=tmp_path) as server,
        openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused", max_retries=0) as client,
    ):

        def chat(text="What is <image> on the <end_of_utterance> card?", **fields):
            messages = [{"role": "user", "content": text}]
            return client.chat.completions.create(model="door", messages=messages, **fields)

        status = server.post_frame("door", card("TIGER")).json()
        whole = chat(max_tokens=6)
        pieces = [chunk.choices[0].delta.content or "" for chunk in chat(max_tokens=6, stream=True)]
        assert "".join(pieces) == whole.choices[0].message.content
        assert whole.longwatch["seen_until"] == status["seen_until"]
        assert chat(max_tokens=100_000, stream=True).close() is None
        eventually(lambda: server.metric("questions_waiting") == 0)
        assert server.status("door")["memory_tokens"] == status["memory_tokens"] > 0

        server.delete("/v1/streams/door")
        assert server.post_frame("door").json()["frames_ingested"] == 1
        assert server.get("/page/status").json()["model"]["policy"] == "my_module:Newest"
        unfinished = chat(max_tokens=100_000, stream=True)
        server.process.send_signal(signal.SIGTERM)
        with pytest.raises(openai.APIError, match="server is stopping"):
            list(unfinished)
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.log()


def test_a_model_that_cannot_load_ends_the_server_with_one_line(tmp_path):
    command = [*LONGWATCH, "serve", "--port", "0", "--model", str(tmp_path)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    [line] = result.stderr.splitlines()
    assert result.returncode == 2 and str(tmp_path) in line
