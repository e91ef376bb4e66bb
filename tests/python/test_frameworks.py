"""Real frameworks on a real GPU. Each test makes one recording, so they can run side by side."""

import shutil

import pytest
from harness import line_of, read_marks, run
from recorded_scripts import APPS, callers_of, need, record_script

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize(
    "package, script",
    [
        ("torch", "torch_compiled.py"),
        ("torch", "torch_train.py"),
        ("torch", "torch_graph.py"),
        ("torch", "torch_threads.py"),
        ("cupy", "cupy_arrays.py"),
        ("numba", "numba_kernels.py"),
        ("triton", "triton_kernels.py"),
        ("jax", "jax_arrays.py"),
    ],
)
def test_each_statement_has_its_own_kernels(gpu, package, script):
    need(package)
    record_script(gpu, script).check_marks()


def test_a_data_loader_with_workers(gpu):
    need("torch")
    recording = record_script(gpu, "torch_workers.py", "loader", name="loader")
    recording.check_marks()
    assert (recording.row("upload")["copies"], recording.row("relu")["launches"]) == (16, 16)


@pytest.mark.parametrize("method", ["fork", "spawn", "ranks"])
def test_no_process_goes_missing(gpu, method):
    need("torch")
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    launcher = torchrun if method == "ranks" else []
    recording = record_script(gpu, "torch_workers.py", method, launcher=launcher, name=method)
    recording.check_marks()
    assert recording.row("work")["untimed"] == 0
    launches = [row["launches"] for row in recording.report("--by", "process")["rows"]]
    assert sorted(filter(None, launches)) == [10, 20]


def test_an_extension_has_its_own_line(gpu, tmp_path):
    need("torch")
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    source, library = APPS / "torch_extension.cu", tmp_path / "extension.so"
    run("nvcc", "-O2", "-g", "-arch=native", "-shared", "-Xcompiler=-fPIC", source, "-o", library)
    recording = record_script(gpu, "torch_extension.py", library)
    recording.source = source
    recording.check_marks()
    line = line_of(APPS / "torch_extension.py", "launch_halve")
    assert callers_of(recording, *read_marks(source)) == {f"torch_extension.py:{line}"}
