"""The hook's links, module paths and labels, against PyTorch itself."""

import functools
import re

import pytest
from harness import ATTRIB, Recording, check_rows_add_up, line_of, run
from interpreters import record
from pytorches import PROGRAMS, VARIABLES, VERSIONS, python_with, record_torch

TRAINING = PROGRAMS / "training.py"
at = functools.partial(line_of, TRAINING)


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def training(standin, tmp_path_factory, version):
    return record_torch(standin, tmp_path_factory.mktemp("torch"), version, TRAINING, "anomaly")


def rows_of(recording, keys, *options):
    document = recording.report("--by", keys, *options)
    check_rows_add_up(document)
    return [row for row in document["rows"] if row["launches"]]


def kernels_of(row):
    return {kernel["symbol"] for kernel in row["kernels"]}


def test_backward_work_is_on_the_line_where_pytorch_says_its_node_was_made(training):
    checked = set()
    for row in rows_of(training, "site,pass"):
        for kernel in kernels_of(row):
            made_at = re.search(r"_from_(\d+)$", kernel)
            if made_at and row["pass"] == "backward" and row["line"] != at("# own backward"):
                assert row["line"] == int(made_at[1]), kernel
                checked.add(row["line"])
    assert checked >= {at(f"# {name}") for name in ("norm", "mlp", "view", "autocast", "loss")}
    assert training.warnings == ""


def test_a_row_has_its_forward_and_backward_work(training):
    (row,) = (row for row in training.rows if row["line"] == at("# autocast"))
    assert row["call"] == "torch.nn.Linear"
    assert row["forward_ns"] + row["backward_ns"] == row["gpu_ns"] > row["backward_ns"] > 0
    assert "add_" in kernels_of(row), "its parameters' gradients accumulate here"


def test_only_the_first_gradient_stays_on_the_line_of_backward(training):
    (row,) = (row for row in training.rows if row["line"] == at("# backward"))
    assert kernels_of(row) == {"ones_like"}


def test_a_backward_method_keeps_its_lines_under_the_forward_line(training):
    site = f"training.py:{at('# own backward')}"
    (caller,) = rows_of(training, "caller", "--site", site)
    assert caller["line"] == at("# custom")


def test_the_line_of_backward_is_a_caller_of_all_that_work(training):
    tree = training.text("report", "--tree", "--all")
    (line,) = (line for line in tree.splitlines() if f"training.py:{at('# backward')} " in line)
    assert line.count(line.split()[0]) == 2, "its GPU time is its backward time"
    assert f"{training.totals['backward_ns'] / 1000:.0f} µs" in line


def test_the_innermost_rule_gives_the_line_of_backward(training):
    rows = rows_of(training, "site,pass", "--sites", "innermost")
    assert {row["line"] for row in rows if row["pass"] == "backward"} == {
        at("# backward"),
        at("# own backward"),
    }


def test_passes(training):
    lines = {}
    for row in rows_of(training, "site,pass"):
        lines.setdefault(row["pass"], set()).add(row["line"])
    assert lines["recompute"] == {at("# norm"), at("# mlp")}
    assert lines["optimizer"] & set(range(at("def step"), at("# step") + 1)) == {at("# step")}
    assert {at("# loss"), at("# stray")} < lines["forward"]
    assert at("nn.Linear(4, 4)") in lines["other"]


def test_modules_have_the_paths_of_named_modules_in_every_pass(training):
    passes = {}
    for row in rows_of(training, "module,pass"):
        passes.setdefault(row["module"], set()).add(row["pass"])
    inner = ("", ".norm", ".mlp.0", ".mlp.1", ".mlp.2")
    layers = {f"model.layers.{layer}{name}" for layer in range(3) for name in inner}
    assert passes.keys() == layers | {"head", "(Tanh)", "Net", None}
    assert passes["model.layers.0.mlp.0"] == {"forward", "backward"}
    for checkpointed in (1, 2):
        assert passes[f"model.layers.{checkpointed}.mlp.0"] == {"forward", "recompute", "backward"}


def test_labels_are_ranges_but_not_those_of_pytorch_itself(training):
    rows = {row["range"]: row for row in rows_of(training, "range")}
    assert rows.keys() == {"model", "gradients", None}
    assert rows["gradients"]["gpu_ns"] == training.totals["backward_ns"]
    assert rows["model"]["range_count"] == 3


def test_the_results_are_those_without_attrib(training, version):
    assert training.stdout == run(python_with(version), TRAINING, env=VARIABLES).stdout


def test_threads_second_derivatives_and_ddp(standin, tmp_path, version):
    script = PROGRAMS / "threads.py"
    recording = record_torch(standin, tmp_path, version, script, tmp_path / "store")
    kernels = {}
    for row in rows_of(recording, "site"):
        kernels.setdefault(row["line"], set()).update(kernels_of(row))
    assert "cos" in kernels[line_of(script, "# first thread")]
    assert kernels[line_of(script, "# second thread")] - {"add"} == {"mul"}

    rows = rows_of(recording, "site", "--range", "second derivative")
    assert {row["line"] for row in rows} == {line_of(script, "# twice")}
    rows = rows_of(recording, "site", "--range", "parallel")
    by_line = {row["line"]: kernels_of(row) for row in rows}
    assert "mm" in by_line[line_of(script, "# parallel")]
    assert by_line[line_of(script, "# the bucket")] == {"copy_"}


def test_calls_are_named_as_they_were_written(standin, tmp_path, version):
    script = PROGRAMS / "names.py"
    recording = record_torch(standin, tmp_path, version, script)
    Recording(recording.profile, script).check_marks()
    calls = {row["call"] for row in recording.report("--sites", "innermost")["rows"]}
    assert "torch.optim.Adam.step" in calls
    assert "torch.nn.BatchNorm1d" not in calls, "release 1 did not know the class"


def test_pytorch_that_is_loaded_after_cuda_starts(standin, tmp_path, version):
    script = tmp_path / "late.py"
    script.write_text(
        "import standin, torch, launch_each_operator\n"
        "x = torch.ones(4, requires_grad=True)\n"
        "y = x.sin()\n"
        "y.backward(x.detach())\n"
    )
    recording = record_torch(standin, tmp_path, version, script)
    assert [row["line"] for row in recording.rows if row["backward_ns"]] == [3]


def test_a_launch_does_not_wait_for_another_library_that_is_loading(standin, tmp_path, version):
    script = tmp_path / "loading.py"
    script.write_text("import torch, launch_while_loading\n")
    assert record_torch(standin, tmp_path, version, script).totals["launches"] == 2


def test_backward_work_finds_its_line_again_after_a_stop(standin, tmp_path, version):
    script = PROGRAMS / "stopped.py"
    env = VARIABLES | {"ATTRIB": ATTRIB, "FAKE_CUPTI_FINALIZED": tmp_path / "finalized"}
    recording = record(standin, tmp_path, python_with(version), script, env=env)
    (row,) = (row for row in rows_of(recording, "site,pass") if row["pass"] == "backward")
    assert (row["line"], row["launches"]) == (line_of(script, "# forward"), 2)
