"""What `run` prints fits 40 lines, and `report` a terminal. Both lose what matters least."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

import pytest
from harness import ATTRIB, MS, US, attrib
from harness.command import environment
from scripted_profile import Script, in_main

# `run` adds up to two.
LINES = 38


def crowded(notes):
    """A wrapper with 40% of the time, 20 lines of four kernels each, advice, and warnings."""
    script = Script()
    for caller in (10, 11, 12, 13):
        script.launch([("matmul", "app.cu", 5), *in_main(caller)], "gemm", 70 * MS)
    for line in range(20):
        for kernel in range(4):
            script.launch(in_main(100 + line), f"part{kernel}", (10 - line // 2) * MS - line * US)
    script.sync(in_main(150))
    for _ in range(3000):
        script.copy(in_main(200), 4, 100)
        script.allocate(in_main(201), 64, 30 * US)
    for number in range(notes):
        script.note(f"Note {number} of the run.")
    return script


def summary_of(recording, columns):
    env = {"COLUMNS": columns} if columns else {}
    return recording.text("report", "--summary", env=env)


def shares(text):
    return [float(share) for share in re.findall(r"^ *[\d.]+ .?s +([\d.]+)%", text, re.MULTILINE)]


@pytest.mark.parametrize("columns", [80, 100, None])
@pytest.mark.parametrize("notes", [0, 5, 10, 15, 20])
def test_it_fits_and_adds_up_and_keeps_warnings_and_the_top_advice(tmp_path, notes, columns):
    recording = crowded(notes).save(tmp_path)
    text = summary_of(recording, columns)
    width = columns or 100
    assert sum(max(1, -(-len(line) // width)) for line in text.splitlines()) <= LINES
    assert sum(shares(text)) == pytest.approx(100, abs=1)
    assert text.count("warning: Note") == notes
    assert recording.report()["advice"][0]["text"] in " ".join(text.split())


def test_lines_under_rows_go_before_rows_and_a_big_rows_callers_outlast_small_rows(tmp_path):
    roomy, tight = (summary_of(crowded(n).save(tmp_path, f"{n}.attrib"), 100) for n in (0, 15))
    assert len(shares(roomy)) > len(shares(tight)) > 3
    assert not re.search(r"[├└].*part\d", tight)
    assert shares(tight)[:-1] == shares(roomy)[: len(shares(tight)) - 1]
    assert tight.count("from app.cu") == 4


def test_warnings_stay_even_if_they_alone_overflow(tmp_path):
    script = crowded(0)
    for number in range(20):
        script.note(f"Note {number} takes several lines. " * 8)
    text = summary_of(script.save(tmp_path), 100)
    assert text.count("warning: Note") == 20
    assert "app.cu:5" in text
    assert len(shares(text)) == 2


def test_a_short_report_loses_nothing(tmp_path):
    script = Script()
    for caller in (10, 11):
        script.launch([("matmul", "app.cu", 5), *in_main(caller)], "gemm", 70 * MS)
    recording = script.save(tmp_path)
    assert summary_of(recording, 100) == recording.text(env={"COLUMNS": 100})


def test_run_prints_the_summary(standin):
    recording = standin.record("softmax")
    assert recording.text("report", "--summary") in recording.stderr
    assert len(recording.stderr.splitlines()) <= 40


def test_a_callers_function_is_left_out_before_it_takes_a_line(tmp_path):
    script = Script()
    for line in (10, 11):
        caller = ("advance_the_simulation_by_one_step", "a_file_with_a_long_name.cu", line)
        script.launch([("matmul", "app.cu", 5), caller, *in_main(20)], "gemm", MS)
    recording = script.save(tmp_path)
    assert summary_of(recording, 80).count("from a_file_with_a_long_name.cu") == 2
    assert "in advance" not in summary_of(recording, 80)
    assert "in advance" in summary_of(recording, 120)


@pytest.mark.parametrize(("launches", "title"), [(0, "app on"), (1, "app and others on")])
def test_the_title_names_only_programs_that_made_calls(tmp_path, launches, title):
    solver, helper = Script(), Script(host="node2")
    solver.launch(in_main(10), "work", 2 * MS)
    helper.process["command"] = "orted --hnp"
    for _ in range(launches):
        helper.launch(in_main(10), "work", MS)
    profiles = [helper.save(tmp_path, "helper.attrib").profile, solver.save(tmp_path).profile]
    assert attrib("report", *profiles).stdout.startswith(title)


def on_terminal(recording, *options, rows, columns=80):
    reader, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    command = [ATTRIB, "report", *options, recording.profile]
    with subprocess.Popen(command, stdout=terminal, env=environment({"NO_COLOR": 1})) as process:
        os.close(terminal)
        output = b""
        with contextlib.suppress(OSError), open(reader, "rb", buffering=0) as file:
            while chunk := file.read(4096):
                output += chunk
    assert process.returncode == 0
    return output.decode().replace("\r", "")


@pytest.mark.parametrize(("rows", "most"), [(10, 22), (24, 22), (32, 30), (200, 40)])
def test_a_report_fits_its_terminal_and_ends_with_the_way_to_the_rest(tmp_path, rows, most):
    recording = crowded(1).save(tmp_path)
    text = on_terminal(recording, rows=rows)
    assert most - 5 <= len(text.splitlines()) <= most
    assert "--full" in text.splitlines()[-1]
    assert sum(shares(text)) == pytest.approx(100, abs=1)
    assert "warning: Note" in text
    assert recording.report()["advice"][0]["text"] in " ".join(text.split())


def test_a_pipe_and_whoever_chooses_rows_lose_nothing(tmp_path):
    recording = crowded(1).save(tmp_path)
    small = {"COLUMNS": 80, "LINES": 24}
    piped = recording.text("report", env=small)
    assert len(piped.splitlines()) > 40
    assert on_terminal(recording, "--full", rows=24) == piped
    for options in ("--top=22", "--all", "--sort=wait", "--kernel=part", "--format=csv"):
        expected = recording.text("report", options, env=small).replace("\r", "")
        assert on_terminal(recording, options, rows=24) == expected


def test_a_report_that_fits_is_not_cut(tmp_path):
    script = Script()
    script.launch(in_main(10), "only", MS)
    recording = script.save(tmp_path)
    assert on_terminal(recording, rows=24) == recording.text("report", env={"COLUMNS": 80})


def test_why_the_gpu_waits_gives_way_to_the_title(tmp_path):
    script = Script()
    for _ in range(20):
        for line in (10, 11, 12):
            script.launch(in_main(line), "brief", 10 * US)
            script.sleep(MS)
    for number in range(9):
        script.note(f"Note {number} of the run.")
    recording = script.save(tmp_path)
    assert "The GPU waits" in on_terminal(recording, rows=40)
    assert len(on_terminal(recording, rows=24).splitlines()) <= 22


def test_a_wait_whose_column_has_no_room_pushes_no_row_out(tmp_path):
    script = Script()
    engine = ("torch::autograd::Engine::evaluate_function", "/usr/include/engine.h", 1)
    module = ("_call_impl", "/site-packages/torch/nn/modules/module.py", 1)
    for line in range(100, 130):
        frames = in_main(line, "a_model_whose_name_is_long.cu")
        script.launch([*frames, module], "forward_part", 10 * MS)
        script.launch([engine, *frames], "backward_part", 10 * MS)
    script.copy(in_main(200), 4, 100)
    recording = script.save(tmp_path)
    narrow, wide = (on_terminal(recording, rows=24, columns=columns) for columns in (120, 200))
    assert ("host wait" in narrow, "host wait" in wide) == (False, True)
    rows = r"^ *[\d.]+ .?s +<0.1%.* app.cu:200"
    assert re.search(rows, wide, re.MULTILINE)
    assert not re.search(rows, narrow, re.MULTILINE)
