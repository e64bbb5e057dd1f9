"""Entries for runs of files that all have the first one's schema."""

import struct


def write(folder):
    for files, regions in [(1, 0), (2, 1), (16, 3)]:
        outlines = struct.pack("=IIQ", 0, 1, 0) + struct.pack("=IIQ", 0, 1, regions) * (files - 1)
        sizes = struct.pack("=3Q", 100, 2000, 3000) * regions * (files - 1)
        (folder / f"run-{files}").write_bytes(outlines + sizes)
