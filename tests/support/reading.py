"""The ways in which programs read a file. Each returns its bytes, or None if it gave up."""

import fcntl
import mmap
import os
import random
import subprocess
import time

from numbered import read_without_stat


def read_at_random(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        offsets = list(range(0, os.lseek(descriptor, 0, os.SEEK_END), 30_011))
        blocks = {at: os.pread(descriptor, 30_011, at) for at in random.sample(offsets, len(offsets))}
        return b"".join(blocks[at] for at in offsets)
    finally:
        os.close(descriptor)


def read_mapped(path):
    """The kernel does the copying, so a failed page is EFAULT here and not SIGBUS."""
    with (
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), os.fstat(file.fileno()).st_size, access=mmap.ACCESS_READ) as mapped,
        open(os.memfd_create("copy"), "w+b") as copy,
    ):
        copy.write(mapped)
        copy.seek(0)
        return copy.read()


def read_beyond_the_end_first(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        return os.pread(descriptor, 100, 1 << 24) + b"".join(iter(lambda: os.read(descriptor, 1 << 16), b""))
    finally:
        os.close(descriptor)


def read_stream(path):
    return read_without_stat(path.with_name("stream.csv"))


def kill_midway(path):
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as job:
        time.sleep(random.random() / 100)
        job.kill()


WAYS = [read_without_stat, read_at_random, read_mapped, read_beyond_the_end_first, read_stream, kill_midway]
