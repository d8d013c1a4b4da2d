"""Terminals, of which there are none."""

import errno as _errno
import os as _os
from typing import NoReturn

TCSANOW = 0
TCSADRAIN = 1
TCSAFLUSH = 2


class error(Exception):
    pass


def tcgetattr(*args: object) -> NoReturn:
    raise error(_errno.ENOTTY, _os.strerror(_errno.ENOTTY))


tcdrain = tcflush = tcgetwinsize = tcsetattr = tcgetattr
