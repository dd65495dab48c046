"""One real server for the browser tests."""

import pytest
from browsing import Tab
from serving import serving


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), "--workers", "1") as address:
        yield address


@pytest.fixture
def tab(browser, url):
    """A new visitor. The test fails if the console is not empty, or another host is asked."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        opened = Tab(context.new_page(), url)
        yield opened
        assert opened.console == []
        assert opened.foreign_requests == []
