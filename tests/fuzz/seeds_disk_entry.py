"""Files shaped like entries of the disk cache, of the lengths at which the checksum changes method."""


def write(folder):
    for size in (0, 3, 16, 128, 240, 2000):
        (folder / f"entry-{size}").write_bytes(b"v" * size + b"svcache1" + bytes(8))
    (folder / "stamp").write_bytes(b"+02:00\0" + bytes(8) + b"Europe/Berlin\0" + bytes(9))
