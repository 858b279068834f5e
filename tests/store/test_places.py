"""A full disk, a read-only folder, and a project that was moved or zipped."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from core import api
from tests.helpers import BAGWISE, births, decide, exported, import_records, write_lines

posix = pytest.mark.skipif(sys.platform == "win32", reason="it takes POSIX limits and permissions to stage this")


def run(*arguments, before=(), **options):
    command = [*before, *BAGWISE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def refusal(result):
    assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
    return result.stderr.splitlines()[-1]


@posix
@pytest.mark.parametrize("command", ["import", "decide", "export", "train"])
def test_a_full_disk_is_named_and_changes_nothing(folder, tmp_path, command):
    """No file may grow past 40 kB, which fails a write as a full disk does."""
    import resource

    import_records(folder, births(900))
    decide(folder, [{"id": "s0", "relations": []}])
    before, out = exported(folder), write_lines(tmp_path / "out.jsonl", ["an earlier export"])
    arguments = {
        "import": [write_lines(tmp_path / "more.jsonl", births(900, 900))],
        "decide": [write_lines(tmp_path / "said.jsonl", [{"id": f"s{n}", "relations": []} for n in range(900)])],
        "export": [out],
        "train": ["--epochs", 1],
    }
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))  # noqa: E731
    assert "the disk is full" in refusal(run(command, folder, *arguments[command], preexec_fn=limit))
    assert api.check(folder).ok and exported(folder) == before and api.info(folder).runs == 0
    assert out.read_text() == "an earlier export\n" and not list(tmp_path.glob(".*partial"))


@posix
def test_a_read_only_project_can_be_read_and_says_why_it_cannot_be_changed(trained, tmp_path):
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if as_user and (not shutil.which("setpriv") or subprocess.call([*as_user, "true"])):
        pytest.skip("root ignores permissions, and cannot give that up here")
    decide(trained, [{"id": "s002", "relations": []}])
    subprocess.run(["chmod", "-R", "a-w", trained], check=True)
    try:
        assert json.loads(run("info", trained, "--json", before=as_user).stdout)["decisions"] == 1
        for arguments in (["evaluate", trained, "att"], ["export", trained, tmp_path / "out"], ["check", trained]):
            assert run(*arguments, before=as_user).returncode == 0
        for arguments in (["decide", trained, tmp_path / "decisions.jsonl"], ["train", trained]):
            assert "read-only. Copy it" in refusal(run(*arguments, before=as_user))
    finally:
        subprocess.run(["chmod", "-R", "u+w", trained], check=True)


def test_a_project_that_was_zipped_and_moved_opens_whole(trained, tmp_path):
    decide(trained, [{"id": "s002", "relations": []}])
    before, auc = exported(trained), api.evaluate(trained, "att").auc
    archive = shutil.make_archive(tmp_path / "archive", "zip", trained)
    shutil.rmtree(trained)
    shutil.unpack_archive(archive, moved := tmp_path / "other place" / "Zoë's 100% 项目 #1")
    assert api.check(moved).ok and exported(moved) == before and api.evaluate(moved, "att").auc == auc
    assert api.undo(moved) == 1 and api.train(moved, resume="att", epochs=9).run
