"""bzip2, which fails only when it is used, since packages such as networkx import it regardless."""

from sandbox import unsupported

_refuse = unsupported.refusing(f"bzip2: {unsupported.NATIVE}")


class BZ2Compressor:
    __init__ = _refuse


class BZ2Decompressor:
    """It can be made, since tarfile tries one on every archive, and expects only reading to fail."""

    eof = False
    needs_input = True
    decompress = _refuse
