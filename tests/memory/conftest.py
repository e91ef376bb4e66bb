import pytest
from memory_recordings import MemoryReplay


@pytest.fixture(scope="session")
def recorded(shared_folder):
    return MemoryReplay(shared_folder)
