import pytest


@pytest.fixture
def journaling(make_engine, tiny_index):
    return make_engine(journal_mb=256, policy="episodic", budget=200)
