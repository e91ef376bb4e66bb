"""The pprof and folded exports, read by the real pprof and checked against `report`."""

import re
import shutil
from collections import Counter

import pytest
from harness import REPO, attrib, run


@pytest.fixture
def pprof(tmp_path):
    if not shutil.which("go"):
        pytest.skip("needs Go's pprof")

    def read(recording, *options, export=()):
        path = tmp_path / "gpu.pb.gz"
        recording.text("export", "--format", "pprof", "-o", path, *export)
        result = run("go", "tool", "pprof", "-nodefraction=0", *options, path)
        assert result.stderr == ""
        return result.stdout

    return read


@pytest.mark.parametrize("export", [(), ("--all",)])
@pytest.mark.parametrize(
    ("sample_type", "metric", "unit"),
    [("gpu", "gpu_ns", "ns"), ("launches", "launches", ""), ("wait", "wait_ns", "ns")],
)
def test_totals_equal_the_reports(softmax, pprof, export, sample_type, metric, unit):
    options = [f"-sample_index={sample_type}", *([f"-unit={unit}"] if unit else [])]
    top = pprof(softmax, "-top", *options, export=export)
    assert f"of {softmax.totals[metric]}{unit} total" in top


@pytest.mark.parametrize("export", [(), ("--all",)])
def test_each_site_has_its_time_on_its_line(softmax, pprof, export):
    top = pprof(softmax, "-top", "-lines", "-unit=ns", export=export)
    found = re.findall(r"(\d+)ns +\S+% +\S.*softmax\.cu:(\d+)(?: \(\S+\))?$", top, re.MULTILINE)
    inclusive = {int(line): int(ns) for ns, line in found}
    for row in softmax.rows:
        if row["gpu_ns"]:
            assert inclusive[row["line"]] == row["gpu_ns"]


def test_list_shows_the_source(softmax, pprof):
    row = softmax.rows[0]
    paths = ["-trim_path=/src/attrib", f"-source_path={REPO}"]
    listing = pprof(softmax, "-unit=ns", *paths, f"-list={row['function']}")
    assert re.search(rf"{row['gpu_ns']}ns +{row['line']}:.*max_element", listing)


def test_inline_frames_and_whole_names_are_kept(softmax, pprof):
    assert re.search(r"thrust::max_element.*\(inline\)", pprof(softmax, "-top", export=["--all"]))
    assert re.search(r"void cub::.{300,}", pprof(softmax, "-tags"))


def folded(recording, *options):
    lines = recording.text("export", "--format", "folded", "-o", "-", *options).splitlines()
    return {stack: int(ns) for stack, ns in (line.rsplit(" ", 1) for line in lines)}


def test_folded_stacks_add_up_to_each_site(softmax):
    by_line = Counter()
    for stack, ns in folded(softmax).items():
        assert stack.startswith("main softmax.cu:")
        by_line[int(re.findall(r"softmax\.cu:(\d+)", stack)[-1])] += ns
    assert by_line == {row["line"]: row["gpu_ns"] for row in softmax.rows if row["gpu_ns"]}
    assert sum(folded(softmax, "--all").values()) == softmax.totals["gpu_ns"]


def test_an_export_never_overwrites_a_profile(softmax, tmp_path):
    precious = shutil.copy(softmax.profile, tmp_path / "saved")
    result = attrib("export", "--format", "folded", "-o", precious, softmax.profile, status=2)
    assert "names a profile" in result.stderr
    assert precious.read_bytes() == softmax.profile.read_bytes()


def test_the_format_and_the_file_name_default_to_each_other(softmax, tmp_path):
    attrib("export", "--format", "folded", softmax.profile, cwd=tmp_path)
    attrib("export", "-o", "named.folded", softmax.profile, cwd=tmp_path)
    assert (tmp_path / "softmax.folded").read_text() == (tmp_path / "named.folded").read_text()
    assert "add --format" in attrib("export", "-o", "x.txt", softmax.profile, status=2).stderr


def test_a_failed_write_is_an_error(softmax):
    result = attrib("export", "--format", "perfetto", "-o", "/dev/full", softmax.profile, status=1)
    assert "No space left" in result.stderr
