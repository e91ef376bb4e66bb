"""The import runs beside the program, and must not keep to what it found too early."""

import shutil
import sys

import pytest
from interpreters import record, rows_by_kernel

# The names of functions are made up as it runs, so that no kept source holds them.
WAITING = """\
import glob, os, time
from standin import SHAPE, cuda, kernel
def launch(name):
    cuda.cuLaunchKernel(kernel(name), *SHAPE)
def until_imported(name):
    made = {"launch": launch}
    exec(f"def after_{name}(): launch('mark_{name}')", made)
    made[f"after_{name}"]()
    (spool,) = glob.glob(os.environ["FOLDER"] + "/*.spool")
    path = spool + "/checkpoint"
    while not (os.path.exists(path) and f"after_{name}".encode() in open(path, "rb").read()):
        time.sleep(0.02)
"""
MODEL = """\
from waiting import launch
from torch.nn.modules.module import Module
def load():
    launch("load")
class Net(Module):
    def forward(self):
        launch("forward")
"""


@pytest.fixture
def run_script(standin, tmp_path):
    packages = tmp_path / "site-packages"
    (packages / "zoo").mkdir(parents=True)
    (packages / "waiting.py").write_text(WAITING)
    (packages / "zoo" / "net.py").write_text(MODEL)
    (packages / "zoo" / "saving.py").write_text("import waiting\nwaiting.launch('save')\n")

    def run(script):
        (tmp_path / "a.py").write_text("from waiting import *\n" + script)
        env = {"FOLDER": tmp_path, "ATTRIB_SEGMENT_BYTES": 1024}
        command = sys.executable, tmp_path / "a.py"
        recording = record(standin, tmp_path, *command, env=env, path=[packages])
        shutil.rmtree(packages)
        return recording

    return run


def test_a_package_that_shows_its_model_only_later_has_its_text(run_script):
    recording = run_script("from zoo.net import *\nload()\nuntil_imported('load')\nNet()()")
    assert rows_by_kernel(recording)["forward"]["site"] == "net.py:7"
    assert recording.query("SELECT count(*) FROM files WHERE path LIKE '%/net.py'") == [(1,)]
    assert 'launch("load")' in recording.text("annotate")


def test_a_package_that_showed_its_model_before_the_last_checkpoint_has_its_text(run_script):
    script = "from zoo.net import *\nNet()()\nuntil_imported('forward')\nimport zoo.saving"
    assert "waiting.launch('save')" in run_script(script).text("annotate")


EDIT = """\
import runpy
path = os.environ["FOLDER"] + "/cell.py"
def run(text):
    with open(path, "w") as file:
        file.write("from waiting import launch\\n" + text)
    runpy.run_path(path)
run("launch('first')")
until_imported("first")
run("\\nlaunch('second')")
"""


@pytest.mark.parametrize("ending", ["", "until_imported('second')"], ids=["at_end", "meanwhile"])
def test_a_file_that_is_edited_and_goes_on_running_is_one_file_in_doubt(run_script, ending):
    recording = run_script(EDIT + ending)
    assert "cell.py changed during the run" in recording.warnings
    assert recording.query("SELECT count(*) FROM files WHERE path LIKE '%/cell.py'") == [(1,)]
    assert "launch('first')" in recording.text("annotate")
