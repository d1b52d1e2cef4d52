"""The entry points of the two commands."""

import signal
import sys

from . import _native


def client() -> int:
    """Runs `curling`."""
    _leave_ctrl_c_to_rust()
    return _native.run_client(sys.argv)


def server() -> int:
    """Runs `curling-server`."""
    _leave_ctrl_c_to_rust()
    return _native.run_server(sys.argv)


def _leave_ctrl_c_to_rust() -> None:
    """Python's handler would only take note of it, until the command had run to its end."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
