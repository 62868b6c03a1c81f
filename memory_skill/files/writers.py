"""Waiting for other programs that have a file open for writing, such as a shell in the middle of `>>`."""

import sys
import time

_POLL_SECONDS = 0.005
_GRACE_SECONDS = 0.02


def _has_writer(descriptor: int) -> bool | None:
    """Whether a process has the file open for writing, or None if the system cannot tell.

    Linux refuses a read lease while any process may write to the file.
    """
    if sys.platform != "linux":
        return None
    import fcntl
    import signal

    try:
        # Should someone open the file just now, we get a signal that is ignored, and not one that would end us.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return True
    except OSError:  # another user's file, or a file system without leases
        return None
    return False


def wait_for_writers(descriptor: int, seconds: float, grace: bool = False) -> bool:
    """Wait until no process has the file open for writing. False if one still has after this long.

    Where that is unknown, `grace` waits a moment.
    """
    deadline = time.monotonic() + seconds
    while has_writer := _has_writer(descriptor):
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    if has_writer is None and grace:
        time.sleep(_GRACE_SECONDS)
    return True
