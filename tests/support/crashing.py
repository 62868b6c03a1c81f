"""Running an operation in a child process that is killed, or refused by the disk, at a chosen write step."""

import errno
import itertools
import os
import traceback

import pytest

from memory_skill import StorageError

WRITE_STEPS = ("replace", "fsync", "unlink", "mkdir", "chmod")
FINISHED, INTERRUPTED, BROKEN = 0, 1, 2


def kill():
    os.kill(os.getpid(), 9)  # SIGKILL, and as final on Windows


def fill_the_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def run_until(step, fault, operation):
    """Whether the fault struck before the operation had finished."""
    if not hasattr(os, "fork"):
        pytest.skip("Windows has no fork")
    if not (child := os.fork()):
        os._exit(run_here(step, fault, operation))
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code != BROKEN, f"an unclear error at step {step}"
    return code != FINISHED


def run_here(step, fault, operation):
    steps = itertools.count()

    def watched(call):
        def write(*arguments, **options):
            if next(steps) == step:
                fault()
            return call(*arguments, **options)

        return write

    for name in WRITE_STEPS:
        setattr(os, name, watched(getattr(os, name)))
    try:
        operation()
    except StorageError:
        return INTERRUPTED
    except BaseException:
        traceback.print_exc()
        return BROKEN
    return INTERRUPTED if next(steps) > step else FINISHED
