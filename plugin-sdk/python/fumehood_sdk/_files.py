"""Text files as people save them."""

import gzip
import io
from os import PathLike


def read_text(path: str | PathLike[str]) -> str:
    """Reads a UTF-8 file: unpacked if it is gzip, with no byte order mark, and with \\n line ends."""
    with open(path, "rb") as file:
        data = file.read()
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        message = f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8"
        raise ValueError(message) from None
