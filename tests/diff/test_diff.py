"""`attrib diff` on a small program that is edited and rebuilt in another folder."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import MS, attrib, run
from harness.backend import FAKE_CUDA_LIB

PRELUDE = """
#include <cuda.h>
static CUfunction spin;
#define SPIN(us) cuLaunchKernel(spin, 1, 1, 1, 1, 1, 1, 0, 0, (void *[]){&(long){us * 1000}}, 0)
static void work(void);
int main(void)
{
    CUcontext context;
    CUmodule module;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuModuleLoadData(&module, "");
    cuModuleGetFunction(&spin, module, "spin");
    work();
    return cuCtxSynchronize();
}
"""


@pytest.fixture
def record(standin, tmp_path):
    def build_and_run(*statements, file="app.c", options=(), environment=None):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        body = "\n".join(statements)
        (folder / file).write_text(
            f"{PRELUDE}#include <stdlib.h>\nvoid work(void) {{\n{body}\n}}\n"
        )
        include = Path(shutil.which("nvcc")).parents[1] / "include"
        link = [f"-L{FAKE_CUDA_LIB}", f"-Wl,-rpath,{FAKE_CUDA_LIB}", "-lcuda"]
        run("cc", "-g", f"-I{include}", file, *link, "-o", "app", cwd=folder)
        standin.attrib("run", *options, "-o", "app.attrib", "./app", cwd=folder, env=environment)
        return folder / "app.attrib"

    return build_and_run


def changes(old, new):
    """(old ms, new ms) of each site with GPU work, None where it is absent."""
    document = json.loads(attrib("diff", "--format", "json", old, new).stdout)
    rows = document["rows"]
    assert sum(row["gpu_change_ns"] for row in rows) == document["totals"]["gpu_change_ns"]
    pairs = [[row[side] and row[side]["gpu_ns"] / MS for side in ("old", "new")] for row in rows]
    return {tuple(pair) for pair in pairs if any(pair)}


A, B, C = "SPIN(1000);", "SPIN(2000);", "SPIN(4000);"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param([A, B], ["", A, B], {(1, 1), (2, 2)}, id="moved onto each other's lines"),
        pytest.param([A, B], [B, "  " + A], {(1, 1), (2, 2)}, id="swapped and indented"),
        pytest.param([A, B], [C, A, B], {(None, 4), (1, 1), (2, 2)}, id="one added"),
        pytest.param([A, B, C], [A, C], {(1, 1), (2, None), (4, 4)}, id="one removed"),
        pytest.param([A, B], ["", A, C], {(1, 1), (2, 4)}, id="one edited"),
    ],
)
def test_sites_follow_their_statements(record, before, after, expected):
    assert changes(record(*before), record(*after)) == expected


def test_equal_statements_are_told_apart_by_their_neighbours(record):
    def step(us):
        return [f"{{ long us = {us};", "SPIN(us);", "}", "(void)0;"]

    old = record("(void)0;", *step(1000), *step(2000), "(void)0;")
    new = record("(void)0;", *step(4000), *step(1000), *step(2000), "(void)0;")
    assert changes(old, new) == {(None, 4), (1, 1), (2, 2)}


def test_sites_match_in_a_renamed_file(record):
    assert changes(record(A, B), record("", B, A, file="new.c")) == {(1, 1), (2, 2)}


def test_sites_match_by_order_without_source(record):
    old, new = (record(*lines, options=["--no-source"]) for lines in ([A, B], ["", A, B]))
    for profile in (old, new):
        (profile.parent / "app.c").unlink()
    assert changes(old, new) == {(1, 1), (2, 2)}


def test_different_lines_of_an_unchanged_file_never_match(record):
    lines = ['if (getenv("FIRST"))', A, "else", B]
    old, new = record(*lines, environment={"FIRST": "1"}), record(*lines)
    assert changes(old, new) == {(1, None), (None, 2)}


def test_the_text_shows_new_gone_and_moved_sites(record):
    old, new = record(A, "cuMemsetD8(0, 0, 0);", B, B), record("", A, C)
    text = attrib("diff", old, new, env={"COLUMNS": 80}).stdout
    assert "(was 20)" in text
    assert text.count(" gone ") == 3
    assert " new " in text.split("site")[1]
    assert max(len(line) for line in text.splitlines() if "app.attrib" not in line) <= 80


def test_the_gate_trips_on_growth_but_not_on_a_tiny_site(record):
    old = record("SPIN(20000);", "SPIN(20);")
    noisy, slower = record("SPIN(20000);", "SPIN(60);"), record("SPIN(23000);", "SPIN(20);")
    assert "Passed" in attrib("diff", "--fail-over", "10", old, noisy).stdout
    assert "Failed" in attrib("diff", "--fail-over", "10%", old, slower, status=3).stdout
    attrib("diff", "--fail-over", "20", old, slower)
    attrib("diff", "--fail-over", "10", slower, old)
    attrib("diff", "--fail-over", "10", "--floor", "0.1", old, noisy, status=3)
    assert "no GPU time" in attrib("diff", "--fail-over", "10", old, record(), status=1).stderr
    assert "percentage" in attrib("diff", "--fail-over", "2,5", old, noisy, status=2).stderr
