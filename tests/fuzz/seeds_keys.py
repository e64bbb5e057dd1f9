"""Keys files for each column that fuzz_keys.c can pick, in its order."""

KEYS = ["1\n-2\n\n 3 \n", "1.5\r\nnan\r\n", "\ufeffa\né", "\\x01\n", "1e40\n7\n", "03:04:05.12\n", "true\n"]


def write(folder):
    for column, text in enumerate(KEYS):
        (folder / str(column)).write_bytes(bytes([column]) + text.encode())
