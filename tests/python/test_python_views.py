"""A real PyTorch profile, through every view."""

import gzip
import sys

import pytest
from harness import ATTRIB, REPO, Recording, attrib, line_of
from recorded_scripts import APPS, check_training

sys.path += [str(REPO / "tests" / folder) for folder in ("browse", "web")]

from tmux_terminal import Terminal  # noqa: E402
from web_page import data_of, export  # noqa: E402

SOURCE = APPS / "torch_train.py"
HIDDEN = line_of(SOURCE, "self.hidden(x)")
BACKWARD = line_of(SOURCE, "loss.backward()")
STEP = line_of(SOURCE, "loss = train_step")


@pytest.fixture(scope="module")
def training():
    return Recording(REPO / "tests/fixtures/torch_train.attrib", SOURCE)


def exported(recording, folder, name):
    recording.text("export", "--format", name, "-o", folder / name)
    return (folder / name).read_bytes()


def test_report(training):
    check_training(training)
    assert training.totals["unattributed_ns"] == 0
    assert f"torch_train.py:{BACKWARD}  AddmmBackward0" in training.text()


def test_callers_are_the_users_functions(training):
    rows = training.report("--by", "caller", "--range", "backward")["rows"]
    assert [(row["line"], row["call"]) for row in rows] == [(STEP, "train_step")]


def test_rules_apply_to_python(training):
    def calls(*options):
        return {row["call"]: row["site"] for row in training.report(*options)["rows"]}

    assert calls("--library", "Network")["Network.forward"].startswith("torch_train.py:")
    assert calls("--user", "linear.py")["torch.nn.functional.linear"].startswith("linear.py:")


def test_annotate(training):
    (file,) = training.json("annotate")["files"]
    lines = {line["line"]: line for line in file["lines"]}
    assert sum(line["self_ns"] for line in lines.values()) == training.totals["gpu_ns"]
    in_step = sum(row["gpu_ns"] for row in training.rows if (row["line"] or STEP) <= BACKWARD + 1)
    assert (lines[STEP]["self_ns"], lines[STEP]["total_ns"]) == (0, in_step)
    assert "x = self.hidden(x)" in training.text("annotate")


def test_trace(training):
    lines = training.text("trace", "--format", "csv").splitlines()[1:]
    assert len(lines) == sum(training.totals[kind] for kind in ("launches", "copies", "memsets"))
    assert all("torch_train.py" in line for line in lines)


def test_explain(training):
    text = training.text("explain", "nll_loss_backward_reduce_cuda_kernel_2d")
    assert f"torch_train.py:{BACKWARD}  NllLossBackward0" in text


def test_diff_and_merge(training, tmp_path):
    assert "AddmmBackward0" in training.text("diff", training.profile)
    attrib("merge", "-o", tmp_path / "merged.attrib", training.profile)
    check_training(Recording(tmp_path / "merged.attrib", SOURCE))


def test_exports(training, tmp_path):
    folded = exported(training, tmp_path, "folded").decode().splitlines()
    assert sum(int(line.rpartition(" ")[2]) for line in folded) == training.totals["gpu_ns"]
    assert any(f"torch_train.py:{HIDDEN};torch.nn.Linear;" in line for line in folded)
    assert b"Network.forward" in gzip.decompress(exported(training, tmp_path, "pprof"))
    assert f"torch_train.py:{BACKWARD}".encode() in exported(training, tmp_path, "perfetto")


def test_web_page(training, tmp_path):
    data = str(data_of(export(tmp_path / "page.html", training.profile)))
    for text in ("AddmmBackward0", "Network.forward", "x = self.hidden(x)"):
        assert text in data


def test_browse(training, tmp_path):
    terminal = Terminal(tmp_path, width=140)
    try:
        terminal.start(ATTRIB, "browse", training.profile)
        terminal.wait_for(f"torch_train.py:{BACKWARD}", "AddmmBackward0", "loss.backward()")
        terminal.press("Q")
        assert terminal.finish() == 0
    finally:
        terminal.close()
