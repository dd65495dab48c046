"""One Chromium for every test that needs one, and output that no empty cache changes."""

import logging
import os

import pytest
from browsing import chromium

# For the test processes, which start later. Side by side, their BLAS threads would mostly wait.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
logging.getLogger("sparsephase.compiler").disabled = True


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched
