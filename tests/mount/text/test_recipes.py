"""Runs each recipe that comes with files: a program, a configuration, and commands with their output."""

import os
import subprocess

import pytest
from manual import JOBS, at_mount, examples
from recipes import SAMPLE


@pytest.mark.parametrize("blocks", JOBS.values(), ids=[heading for _, heading in JOBS])
def test_job(blocks, tmp_path, mount):
    files = {block.kind.split()[1]: block.text for block in blocks if " " in block.kind}
    (session,) = [block for block in blocks if " " not in block.kind]
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    view = mount(SAMPLE, "-c", tmp_path / "sievefs.ini")
    ((command, expected),) = examples(session)
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", at_mount(command, view)],
        cwd=tmp_path,
        env={**os.environ, "LC_ALL": "C.UTF-8"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr, done.stdout) == (0, "", expected)
