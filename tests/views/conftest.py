import pytest
import scripted_programs


@pytest.fixture(scope="session")
def scripted(tmp_path_factory):
    """A folder with solver.attrib, sizes.attrib, crash.attrib and rank0.attrib to rank3.attrib."""
    folder = tmp_path_factory.mktemp("scripted")
    for name in ("solver", "sizes", "crash"):
        getattr(scripted_programs, name)().save(folder, f"{name}.attrib")
    for number in range(4):
        scripted_programs.rank(number).save(folder, f"rank{number}.attrib")
    return folder
