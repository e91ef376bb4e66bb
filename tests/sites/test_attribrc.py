"""Where rules come from, and which of them wins."""

import pytest
from harness import attrib, report


@pytest.fixture
def vendored(standin):
    return standin.record("libraries/frameworks", "vendored").profile


def launch_files(document):
    return {row["file"].rpartition("/")[2] for row in document["rows"] if row["launches"]}


def test_the_nearest_attribrc_applies_and_options_override_it(vendored, tmp_path):
    (tmp_path / ".attribrc").write_bytes(b"\xef\xbb\xbf# ours\r\n  User = third_party/ \r\n")
    below = tmp_path / "build" / "release"
    below.mkdir(parents=True)
    assert launch_files(report(vendored, cwd=below)) == {"launcher.cuh"}
    assert launch_files(report("--library", "framework", vendored, cwd=below)) == {"frameworks.cu"}

    (below / ".attribrc").write_text("")
    assert launch_files(report(vendored, cwd=below)) == {"frameworks.cu"}


def test_an_option_that_matches_nothing_is_named(vendored, tmp_path):
    (tmp_path / ".attribrc").write_text("library of_another_program")
    options = ["--library", "framewrok", "--library", "framework", "--user", "third_party"]
    (warning,) = report(*options, vendored, cwd=tmp_path)["warnings"]
    assert warning.startswith("--library framewrok matches no function")


def test_a_profile_keeps_the_rules_of_its_run(standin, tmp_path):
    (tmp_path / ".attribrc").write_text("user framework\n")
    profile = tmp_path / "p.attrib"
    app = standin.app("libraries/frameworks")
    standin.attrib("run", "-o", profile, app, "vendored", cwd=tmp_path)
    (tmp_path / ".attribrc").unlink()
    assert launch_files(report(profile, cwd=tmp_path)) == {"launcher.cuh"}


def test_a_mistake_stops_a_run_before_it_starts(standin, vendored, tmp_path):
    (tmp_path / ".attribrc").write_text("library a\nlibary b\n")
    ran = tmp_path / "ran"
    result = standin.attrib("run", "touch", ran, cwd=tmp_path, status=125)
    assert ".attribrc:2: 'libary b' is not a rule" in result.stderr
    assert not ran.exists()
    assert ".attribrc:2" in attrib("report", vendored, cwd=tmp_path, status=1).stderr
