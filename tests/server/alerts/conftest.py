import pytest

from longwatch.server._alerts import courier, mqtt, store


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(courier, "FIRST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(courier, "LAST_RETRY_SECONDS", 0.4)
    monkeypatch.setattr(store, "RETRY_SECONDS", 0.05)
    monkeypatch.setattr(mqtt, "TICK_SECONDS", 0.02)
