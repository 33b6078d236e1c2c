"""A restart in the middle of a visit. The scripted engine's watches come back knowing of no alert."""

import pytest

from support.serving import door, raise_alerts, scripted_server


def see_nothing(server):
    server.backend.probability = 0.1
    server.post_frame("door").raise_for_status()


@pytest.mark.parametrize(("leaves", "num_alerts"), [("never", 1), ("before", 2), ("after", 2)])
def test_only_a_visit_that_goes_on_through_a_restart_has_no_second_alert(tmp_path, leaves, num_alerts):
    with scripted_server(state_dir=tmp_path, streams=door("a dog")) as server:
        raise_alerts(server)
        if leaves == "before":
            see_nothing(server)
    with scripted_server(state_dir=tmp_path, streams=door("a dog")) as server:
        if leaves == "after":
            see_nothing(server)
        raise_alerts(server)
        assert len(server.past_alerts()) == num_alerts
        see_nothing(server), raise_alerts(server)
        assert len(server.past_alerts()) == num_alerts + 1


def test_another_watch_with_the_same_id_still_alerts(tmp_path):
    for condition in ("a dog", "a cat"):
        with scripted_server(state_dir=tmp_path, streams=door(condition)) as server:
            raise_alerts(server)
            alerts = server.past_alerts()
    assert [each["condition"] for each in alerts] == ["a cat", "a dog"]
    assert alerts[0]["watch_id"] == alerts[1]["watch_id"]
