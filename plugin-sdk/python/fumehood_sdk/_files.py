"""Text files as people save them."""

import codecs
import gzip
from os import PathLike


def read_text(path: str | PathLike[str]) -> str:
    """Reads UTF-8, or UTF-16 with a byte order mark: unpacked if it is gzip, and with CRLF as LF."""
    with open(path, "rb") as file:
        data = file.read()
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_wide else "utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        cause = "the file is not UTF-8, or UTF-16 with a byte order mark"
        raise ValueError(f"{path}: {cause}; save it as UTF-8") from None
    if "\r" in text:
        cause = "a carriage return (CR) has no line feed after it"
        raise ValueError(f"{path}: {cause}; end lines with LF or CRLF")
    return text
