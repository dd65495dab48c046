"""One Chromium for every test that needs one, and output that no empty cache changes."""

import logging

import pytest
from browsing import chromium

logging.getLogger("sparsephase.compiler").disabled = True


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched
