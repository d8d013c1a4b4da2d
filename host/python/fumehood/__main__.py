"""The `fumehood` command."""

import signal
import sys

from fumehood import _native


def main() -> None:
    # Python's own handler would only note a Ctrl-C until the command was over.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["fumehood", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
