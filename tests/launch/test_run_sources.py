"""A profile holds the lines and text of the binaries that ran, whatever happens to them later."""

import os
import shutil

import pytest
from harness import attrib, children_of, report, run
from launching import (
    SITE,
    attrib_in,
    build,
    copy_source,
    kill_run,
    launches_by_line,
    query,
    started,
    wait_until,
    warnings_of,
)

TEXT = "/* the site */"


def record(folder, *args):
    attrib_in(folder, "run", "-f", "-o", "a.attrib", *args)
    return folder / "a.attrib"


def listing(profile):
    result = attrib("annotate", profile, cwd=profile.parent, env={"COLUMNS": 200})
    return result.stdout + result.stderr


def test_the_profile_and_a_kept_spool_outlive_the_tree(tmp_path):
    tree = tmp_path / "café tree"
    app = build(tree / "app", source=copy_source(tree / "main.c"))
    profile = record(tmp_path, "--keep-spool", app, "launch", 3)
    build(app, source=copy_source(tree / "main.c", shift=5))
    spool = tmp_path / "a.attrib.spool"
    assert launches_by_line(spool) == {SITE: 3}

    shutil.rmtree(tree)
    assert report(spool) == report(profile)
    assert TEXT in listing(profile)
    assert TEXT in listing(spool)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_binary_rebuilt_before_recovery_gives_no_line(tmp_path, build_id):
    flag = f"-Wl,--build-id={build_id}"
    app = build(tmp_path / "app", flag, source=copy_source(tmp_path / "main.c"))
    spool = kill_run(tmp_path, "a.attrib", app, "launch", 3)
    assert launches_by_line(spool) == {SITE: 3}

    build(app, flag, source=copy_source(tmp_path / "main.c", shift=5))
    assert launches_by_line(spool) == {None: 3}
    assert "changed" in warnings_of(spool)


def test_a_program_rebuilt_while_it_runs_keeps_its_lines(tmp_path):
    app = build(tmp_path / "app", source=copy_source(tmp_path / "main.c"))
    with started(tmp_path, "run", app, "launch", 3, "ready", "sleep", 60_000) as process:
        build(app, source=copy_source(tmp_path / "other.c", shift=5))
        process.terminate()
        process.wait()
    assert launches_by_line(tmp_path / "app.1.attrib") == {SITE: 3}


def until_imported(folder, text):
    checkpoint = folder / "app.1.attrib.spool" / "checkpoint"
    wait_until(lambda: checkpoint.exists() and text.encode() in checkpoint.read_bytes())


def go_on(process):
    """Its program is at the step `wait`."""
    process.stdin.write("\n")
    process.stdin.flush()


SOON = {"ATTRIB_SEGMENT_BYTES": 64}


def test_a_program_rebuilt_before_the_import_meets_its_stacks_keeps_its_lines(tmp_path):
    app = build(tmp_path / "app", source=copy_source(tmp_path / "main.c"))
    steps = ["launch", 0, "ready", "wait", "launch", 3, "wait"]
    with started(tmp_path, "run", "--paused", app, *steps, env=SOON) as process:
        wait_until(lambda: "attrib-import" in children_of(process.pid))
        build(app, source=copy_source(tmp_path / "other.c", shift=5))
        attrib_in(tmp_path, "start")
        go_on(process)
        until_imported(tmp_path, "cuLaunchKernel")
        process.communicate("\n")
    assert launches_by_line(tmp_path / "app.1.attrib") == {SITE: 3}


def test_a_plugin_rebuilt_from_an_edited_source_is_pointed_out(tmp_path, app):
    source = copy_source(tmp_path / "plugin.c")
    plugin = build(tmp_path / "plugin.so", "-shared", "-fPIC", source=source)
    steps = ["ready", "plugin", plugin, "wait"]
    with started(tmp_path, "run", app, *steps, *steps, env=SOON) as process:
        until_imported(tmp_path, "plugin.c")
        copy_source(source, shift=7)
        flag = "-Wl,--build-id=0xab01234567890123"
        build(tmp_path / "again.so", "-shared", "-fPIC", flag, source=source).rename(plugin)
        go_on(process)
        until_imported(tmp_path, "ab01234567890123")
        process.communicate("\n")
    assert launches_by_line(tmp_path / "app.1.attrib") == {SITE: 1, SITE + 7: 1}
    assert "plugin.c changed during the run" in warnings_of(tmp_path / "app.1.attrib")


def test_a_source_edited_while_its_program_runs_keeps_its_text(tmp_path):
    source = copy_source(tmp_path / "main.c")
    app = build(tmp_path / "app", source=source)
    plugin = build(tmp_path / "plugin.so", "-shared", "-fPIC")
    steps = ["ready", "launch", 1, "wait", "plugin", plugin]
    with started(tmp_path, "run", app, *steps, env=SOON) as process:
        until_imported(tmp_path, "main.c")
        os.utime(copy_source(source, shift=5), (2**31,) * 2)
        process.communicate("\n")
    files = "SELECT flags FROM files WHERE path LIKE '%/main.c'"
    assert query(tmp_path / "app.1.attrib", files) == [(0,)]


def test_plugins_at_one_address_keep_their_own_lines(tmp_path, app):
    steps = []
    for shift in (10, 20):
        source = copy_source(tmp_path / f"plugin{shift}.c", shift)
        steps += ["plugin", build(source.with_suffix(".so"), "-shared", "-fPIC", source=source)]
    result = attrib_in(tmp_path, "run", app, "launch", 1, *steps, *steps, *steps[:2])

    assert len(set(result.stdout.split()[1:])) == 1
    assert launches_by_line(tmp_path / "app.1.attrib") == {SITE: 1, SITE + 10: 3, SITE + 20: 2}


def test_no_source_keeps_the_text_out_and_notices_an_edit(tmp_path):
    source = copy_source(tmp_path / "main.c")
    app = build(tmp_path / "app", source=source)
    profile = record(tmp_path, "--no-source", "--keep-spool", app, "launch", 1)
    assert TEXT in listing(profile)
    assert "changed" not in listing(profile)

    copy_source(source, shift=1)
    assert "changed" in listing(profile)
    source.unlink()
    assert TEXT not in listing(profile) + listing(tmp_path / "a.attrib.spool")


def test_a_source_map_finds_the_text_and_is_stored(tmp_path):
    source = copy_source(tmp_path / "src/main.c")
    app = build(tmp_path / "app", f"-fdebug-prefix-map={tmp_path}=/builder", source=source)
    assert TEXT not in listing(record(tmp_path, app, "launch", 1))

    profile = record(tmp_path, "--source-map", f"/builder={tmp_path}", app, "launch", 1)
    source.unlink()
    assert TEXT in listing(profile)


def test_a_relative_source_is_found_from_the_binarys_tree(tmp_path):
    tree = tmp_path / "tree"
    source = copy_source(tree / "src/main.c")
    (tree / "out").mkdir()
    app = build(tree / "out/app", f"-fdebug-prefix-map={tree}=.", source="src/main.c", cwd=tree)
    assert report(record(tmp_path, app, "launch", 1))["rows"][0]["file"] == str(source)


def test_a_source_edited_after_the_build_is_pointed_out(tmp_path):
    source = copy_source(tmp_path / "main.c")
    app = build(tmp_path / "app", source=source)
    os.utime(source, (0, app.stat().st_mtime + 60))
    profile = record(tmp_path, app, "launch", 1)
    assert "main.c" in warnings_of(profile)


def test_debug_files_are_found_in_a_debug_dir(tmp_path):
    app = build(tmp_path / "app", "-Wl,--build-id=0xab01234567890123")
    debug = tmp_path / "debug/.build-id/ab/01234567890123.debug"
    debug.parent.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", app, debug)
    run("strip", app)
    assert launches_by_line(record(tmp_path, "--keep-spool", app, "launch", 1)) == {None: 1}

    attrib_in(tmp_path, "recover", "-f", "--debug-dir", "debug", "a.attrib.spool")
    assert launches_by_line(tmp_path / "a.attrib") == {SITE: 1}
    assert launches_by_line(record(tmp_path, "--debug-dir", "debug", app, "launch", 2)) == {SITE: 2}


@pytest.mark.parametrize("by_option", [True, False])
def test_the_rules_of_the_run_travel_with_it(tmp_path, app, by_option):
    if not by_option:
        (tmp_path / ".attribrc").write_text("library ::launch\n")
    options = ["--library", "::launch"] if by_option else []
    spool = kill_run(tmp_path, "a.attrib", app, "launch", 1, options=options)
    (tmp_path / ".attribrc").unlink(missing_ok=True)

    for extra, function in [([], "main"), (["--user", "::launch"], "launch")]:
        (row,) = (row for row in report(*extra, spool)["rows"] if row["launches"])
        assert row["function"] == function


def test_a_large_source_is_read_from_a_spool_where_tmpdir_has_a_long_path(tmp_path):
    far = tmp_path.joinpath(*["a long name " * 20] * 3)
    far.mkdir(parents=True)
    source = copy_source(tmp_path / "large.c")
    with source.open("a") as file:
        file.write(f"// {os.urandom(4 << 20).hex()}\n")  # too much for SQLite's cache
    app = build(tmp_path / "app", source=source)
    attrib_in(tmp_path, "run", "-o", "out.attrib", "--keep-spool", app, "launch", 3)
    shown = attrib_in(tmp_path, "report", "out.attrib.spool", env={"TMPDIR": far}).stdout
    assert f"large.c:{SITE}" in shown
    assert list(far.iterdir()) == []
