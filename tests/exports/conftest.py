import pytest
from harness import REPO, Recording


@pytest.fixture(scope="session")
def softmax():
    """A recording from a real GPU."""
    return Recording(REPO / "tests/fixtures/softmax.attrib")
