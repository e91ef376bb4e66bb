"""What every command shares: help, wrong usage and completion."""

import re
import subprocess

import pytest
from harness import attrib


def commands():
    listing = attrib("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", listing, re.MULTILINE)


def test_every_command_has_help_with_an_example_within_80_columns():
    assert {"run", "report", "annotate", "trace", "doctor"} <= set(commands())
    for command in commands():
        text = attrib(command, "--help").stdout
        assert f"attrib {command}" in text.split("\nExamples:\n")[1]
        assert [line for line in text.splitlines() if len(line) > 80] == []
        assert attrib("help", command).stdout == text


def test_the_overview_has_one_lower_case_line_for_each_command():
    text = attrib("--help").stdout
    assert re.findall(r"^  (\w+)  +[a-z]", text, re.MULTILINE) == commands()
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["./app"], "To profile it: attrib run ./app"),
        (["old.attrib"], "To read it: attrib report old.attrib"),
        (["explain", "old.attrib"], "give a kernel name before the profile"),
        (["repot"], "'attrib --help' lists them"),
        (["report", "--nonsense"], "unknown option --nonsense"),
        (["report", "--top"], "--top needs a value"),
        (["report", "--top", "-3"], "takes a whole number"),
        (["report", "--format", "xml"], "one of text, csv, json; not 'xml'"),
        (["report", "--format", "\x1b[2J"], r"not '\x1b[2J'"),
    ],
)
def test_wrong_usage_names_the_mistake(arguments, message):
    assert message in attrib(*arguments, status=2).stderr


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("attrib ann", ["annotate"]),
        ("attrib report --form", ["--format"]),
        ("attrib report --format ''", ["text", "csv", "json"]),
        ("attrib run -o ''", []),
    ],
)
def test_bash_completion(words, offered):
    script = f"""{attrib("help", "bash").stdout}
        COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _attrib; echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == offered
