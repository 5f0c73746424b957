"""Local worker processes. They never import the user's script, and each can die alone."""

import os
import pickle
import queue
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any

from evobn.errors import Notice

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class WorkerDied(RuntimeError):
    """A process ended in the middle of a call."""


class LocalWorkers(ThreadPoolExecutor):
    """Each thread makes its calls in a process of its own, and starts another if that one dies."""

    def __init__(self, count: int) -> None:
        super().__init__(count, thread_name_prefix="evobn-worker")
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._starting = threading.Lock()
        self._is_closed = False

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Schedule a call. One that raises ends its process."""
        return super().submit(self._call, fn, args, kwargs)

    def close(self) -> None:
        """Abandon the calls that are not finished, and end the processes."""
        self.shutdown(wait=False, cancel_futures=True)
        with self._starting:
            self._is_closed = True
            for process in list(self._processes.values()):
                process.kill()
        self.shutdown()
        for process in self._processes.values():
            _reap(process)

    def _call(self, *call: Any) -> Any:
        process: Any = self._own_process()
        try:
            pickle.dump(call, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            code = _reap(self._processes.pop(threading.get_ident()))
            raise WorkerDied(f"Its worker process ended with exit code {code}.") from None

    def _own_process(self) -> subprocess.Popen[bytes]:
        with self._starting:
            if self._is_closed:
                raise WorkerDied("The workers were stopped.")
            if threading.get_ident() not in self._processes:
                self._processes[threading.get_ident()] = _start()
            return self._processes[threading.get_ident()]


def _start() -> subprocess.Popen[bytes]:
    search_path = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**dict.fromkeys(THREAD_LIMITS, "1"), **os.environ, "PYTHONPATH": search_path},
        start_new_session=True,  # Ctrl-C is for the parent alone
    )


def _reap(process: subprocess.Popen[bytes]) -> int:
    """Close a process's pipes, and return its exit code."""
    with suppress(OSError), process:
        pass
    return process.wait()


def _serve() -> None:
    """Answer calls from standard input. What a plugin prints goes to standard error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    warnings.simplefilter("ignore", Notice)  # they travel with the outcome
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    while True:
        function, args, kwargs = calls.get()
        reply = function(*args, **kwargs)
        sys.stdout.flush()
        pickle.dump(reply, replies)
        replies.flush()


def _listen(requests: IO[bytes], calls: queue.SimpleQueue[Any]) -> None:
    """Pass calls on, and exit as soon as the parent has gone, even in the middle of one."""
    try:
        while True:
            calls.put(pickle.load(requests))
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve()
