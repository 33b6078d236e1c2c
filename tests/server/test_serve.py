"""How the server listens and stops."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.serving import ScriptedBackend, eventually, scripted_server


def test_a_kept_connection_gets_its_replies_without_delay(server):
    seconds = [server.get("/healthz").elapsed.total_seconds() for _ in range(30)]
    assert min(seconds[20:]) < 0.035  # a delayed acknowledgement takes 40 ms


class StoppingBackend(ScriptedBackend):
    async def stop(self):
        self.may_finish.set()  # as the engine ends the answers of closed streams


@pytest.mark.parametrize("is_saved", [False, True])
def test_requests_in_flight_are_told_to_come_back(tmp_path, is_saved):
    backend = StoppingBackend()
    with (
        scripted_server(backend, state_dir=tmp_path if is_saved else None) as server,
        ThreadPoolExecutor(4) as pool,
    ):
        server.post_frame("door")
        backend.may_finish.clear()
        backend.may_ingest.clear()
        whole, streamed = (pool.submit(server.ask, "door", stream=each) for each in (False, True))
        taken = pool.submit(server.post_frame, "door")
        eventually(lambda: backend.num_ingesting and backend.num_answering == 2)
        dropped = server.status("door")["frames_dropped"]
        with ThreadPoolExecutor(1) as another:
            posts = [each.submit(server.post_frame, "door") for each in (pool, another)]
            eventually(lambda: server.status("door")["frames_dropped"] > dropped)  # so the other one waits
            server.stop()
        [waiting] = [each for each in posts if each.result().status_code != 200]
        if is_saved:  # the last save waits for the frame under way
            backend.may_ingest.set()
            assert taken.result().json()["ingested"]
        for request in (whole, waiting) if is_saved else (whole, waiting, taken):
            reply = request.result()
            assert (reply.status_code, reply.json()["error"]["code"]) == (503, "stopping")
            assert reply.headers["Retry-After"]
        assert '"code": "stopping"' in streamed.result().text


def test_removing_a_watch_opens_no_stream_in_an_engine_that_is_still_loading(clip):
    backend = ScriptedBackend()
    backend.may_load.clear()
    with scripted_server(backend, sources=(f"door={clip}",)) as server:
        reply = server.delete("/v1/streams/door/watches/1")
        assert (reply.status_code, reply.json()["error"]["code"]) == (404, "watch_not_found")
        assert not backend.frames  # the real backend would stop the event loop until the model is there
