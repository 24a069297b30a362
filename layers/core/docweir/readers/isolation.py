"""Runs a reader in a child process, so that a crash or a hang costs one file.

Plain pipes to a fresh interpreter work everywhere: `multiprocessing` needs /dev/shm, which Lambda lacks, and `fork` is
unsafe beside threads. A child reads one file after another, so only one starts for each busy thread.
"""

import atexit
import faulthandler
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from docweir.errors import DocweirError, Hold, Misconfigured, Retry
from docweir.model import hidden
from docweir.model.blocks import Block, Extraction
from docweir.model.holds import HoldCode
from docweir.readers.limits import MAX_MEMORY_BYTES, MB, check_reading, too_deep, too_large

_REPAIR = "Check that it opens, then save it again or print it to PDF."
_OUT_OF_MEMORY = too_large(f"Reading the file takes more than {MAX_MEMORY_BYTES // MB:,} MB of memory.")
_BLOCKS_PER_MESSAGE = 1000
_HEAVY = 3  # seconds: a child that worked longer is stopped, because it keeps memory that its caller now needs
_idle: list["_Child"] = []  # `pop` and `append` are atomic, so threads need no lock


def seconds_allowed(size: int) -> float:
    """Return a file's time limit: far more than a good file needs, and less than Lambda's 15 minutes."""
    return min(120 + 20 * size / MB, 720)


def run(reader: str, path: Path, seconds: float, *arguments: object) -> Extraction:
    """Call `reader`, named as "module:function", in a child process, with the path and any other arguments.

    Raises Hold if the child crashes, or takes longer than `seconds`. The reader's own exceptions are raised again here.
    """
    child = _take_child()
    started = time.monotonic()
    try:
        reply = child.ask((reader, seconds, hidden.current_choice(), path.absolute(), *arguments))
    except (EOFError, OSError, pickle.UnpicklingError):
        child.stop()
        if time.monotonic() - started >= seconds:
            raise Hold(HoldCode.READER_TIMEOUT, f"Reading it took over {seconds:.0f} seconds.", _REPAIR) from None
        raise Hold(HoldCode.READER_CRASHED, "The file crashed its reader or used up its memory.", _REPAIR) from None
    except BaseException:
        child.stop()
        raise
    if time.monotonic() - started < _HEAVY:
        _idle.append(child)
    else:
        child.stop()
    if isinstance(reply, Exception):
        raise reply
    return cast(Extraction, reply)


class _Child:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a native panic can quote the document
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},  # Lambda adds layers at run time
        )
        self.requests = cast(IO[bytes], self.process.stdin)
        self.replies = cast(IO[bytes], self.process.stdout)
        if self.replies.read(1) != b".":
            self.stop()
            raise Misconfigured("The process that reads files could not start. Reinstall docweir.")

    def ask(self, request: object) -> object:
        self.requests.write(pickle.dumps(request))
        self.requests.flush()
        reply = pickle.load(self.replies)
        for blocks in iter(lambda: pickle.load(self.replies), []):
            reply.blocks += blocks
        return reply

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:  # closes the pipes and waits
            pass


def _take_child() -> _Child:
    """Return an idle child that is still alive, or a new one."""
    while True:
        try:
            child = _idle.pop()
        except IndexError:
            return _Child()
        if child.process.poll() is None:
            return child
        child.stop()


@atexit.register
def _stop_children() -> None:
    while _idle:
        _idle.pop().stop()


def serve() -> None:
    """Answer requests, as the child. This ends when the parent closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, and must not look like a crash
    if sys.platform == "linux":  # so that this process runs out of memory, and never the whole function
        import resource

        with suppress(ValueError):  # it is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not reach the pipe
    replies.write(b".")
    while True:
        replies.flush()
        reader, seconds, choice, *arguments = pickle.load(sys.stdin.buffer)
        # This watchdog needs no interpreter lock, so it ends native loops too, even after the parent is gone.
        faulthandler.dump_traceback_later(seconds, exit=True)
        _send(_attempt(reader, choice, arguments), replies)
        faulthandler.cancel_dump_traceback_later()


def _send(reply: Extraction | Exception, pipe: IO[bytes]) -> None:
    """Write the reply to the pipe, then its blocks in small batches, then an empty batch.

    It moves the blocks out of `reply`. The batches are small because pickle copies each message.
    """
    blocks: list[Block] = []
    if isinstance(reply, Extraction):
        blocks, reply.blocks = reply.blocks, []
    pickle.dump(reply, pipe)
    for at in range(0, len(blocks), _BLOCKS_PER_MESSAGE):
        pickle.dump(blocks[at : at + _BLOCKS_PER_MESSAGE], pipe)
    pickle.dump([], pipe)


def _attempt(reader: str, choice: hidden.HiddenChoice, arguments: list[object]) -> Extraction | Exception:
    try:
        with hidden.reading(choice) as omissions:
            extraction = cast(Extraction, pkgutil.resolve_name(reader)(*arguments))
            omissions.add_to(extraction)
        check_reading(extraction.blocks)  # here, before the caller has to hold it too
        return extraction
    except DocweirError as error:
        return error
    except MemoryError:
        return _OUT_OF_MEMORY
    except ImportError as error:
        return Misconfigured(f"The library {error.name} is missing. Install docweir's file readers.")
    except RecursionError:
        return too_deep()
    except Exception as error:  # noqa: BLE001  any other failure of a reader would happen again
        if isinstance(error, OSError) and error.errno:
            return Retry(f"The file could not be read from disk: {error.strerror}.")
        return Hold(HoldCode.READER_CRASHED, f"The file made its reader fail with {type(error).__name__}.", _REPAIR)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)  # two parents must not share a pipe
