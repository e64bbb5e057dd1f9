"""Runs the program with caps on its memory and CPU time. The kernel ends it if it passes them."""

import os
import resource
import subprocess

from harness import BINARY, IS_SANITIZED

MIB = 2**20


def caps(memory_mib, cpu_seconds):
    def apply():
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds * (10 if IS_SANITIZED else 1),) * 2)
        if not IS_SANITIZED:  # sanitizers reserve terabytes
            resource.setrlimit(resource.RLIMIT_DATA, ((memory_mib + 256) * MIB,) * 2)

    return apply


def run_capped(source, path, *flags, memory_mib=64, cpu_seconds=10, env=None):
    return subprocess.run(
        [BINARY, "cat", "-o", f"threads=2,memory_limit={memory_mib}M", *flags, source, path],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        preexec_fn=caps(memory_mib, cpu_seconds),
    )


def answer(*arguments, **options):
    """What `sievefs cat` prints."""
    done = run_capped(*arguments, **options)
    assert done.returncode == 0, (done.returncode, done.stderr)
    return done.stdout


def refusal(*arguments, **options):
    """What `sievefs cat` says as it fails."""
    done = run_capped(*arguments, **options)
    assert done.returncode in (1, 2) and not done.stdout, (done.returncode, done.stderr)
    return done.stderr
