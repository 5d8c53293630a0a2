import pytest

from tests.promises import surface


@pytest.fixture(scope="module")
def facts():
    return set(surface.current())


def test_nothing_that_was_promised_has_gone_or_changed(facts):
    assert sorted(set(surface.recorded()) - facts) == []


def test_what_is_new_has_been_recorded(facts):
    assert sorted(facts - set(surface.recorded())) == [], "Run `python -m tests.promises.surface`."
