"""Local worker processes. They never import the user's script, and each can die alone."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import IO, Any

from evobn.errors import Notice

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class WorkerDied(RuntimeError):
    """A process ended in the middle of a call."""


class Worker:
    """One process, which makes one call at a time."""

    def __init__(self, **environment: str) -> None:
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        limits = dict.fromkeys(THREAD_LIMITS, "1")
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**limits, **os.environ, "PYTHONPATH": search_path, **environment},
            start_new_session=True,  # Ctrl-C is for the parent alone
        )
        self._ending = threading.Lock()

    @property
    def is_alive(self) -> bool:
        with self._ending:
            return self._process.poll() is None

    def call(self, function: Callable[..., Any], *args: Any, timeout: float | None = None) -> Any:
        """Make a call there. One that raises, or that outlasts `timeout` seconds, ends it."""
        is_late = threading.Event()

        def expire() -> None:
            is_late.set()
            self.kill()

        timer = threading.Timer(timeout or 0, expire)
        if timeout:
            timer.start()
        try:
            pickle.dump((function, args), self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            code = self.close()
            if is_late.is_set():
                raise WorkerDied(f"It was ended at its time limit, after {timeout:g} s.") from None
            raise WorkerDied(f"Its worker process ended with exit code {code}.") from None
        finally:
            timer.cancel()

    def kill(self) -> None:
        """End it, and any program that it has started. Any thread may call this."""
        with self._ending:
            if self._process.returncode is None:  # or its number may be another's by now
                _kill_group(self._process.pid)

    def close(self) -> int:
        """End it, close its pipes, and return its exit code."""
        self.kill()
        with self._ending:
            with suppress(OSError), self._process:
                pass
            return self._process.wait()


class LocalWorkers(ThreadPoolExecutor):
    """Each thread makes its calls in a process of its own, and starts another if that one dies."""

    def __init__(self, count: int) -> None:
        super().__init__(count, thread_name_prefix="evobn-worker")
        self._workers: dict[int, Worker] = {}
        self._starting = threading.Lock()
        self._is_closed = False

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Schedule a call. One that raises ends its process."""
        return super().submit(lambda: self._worker().call(partial(fn, *args, **kwargs)))

    def close(self) -> None:
        """Abandon the calls that are not finished, and end the processes."""
        self.shutdown(wait=False, cancel_futures=True)
        with self._starting:
            self._is_closed = True
            for worker in self._workers.values():
                worker.kill()
        self.shutdown()
        for worker in self._workers.values():
            worker.close()

    def _worker(self) -> Worker:
        with self._starting:
            if self._is_closed:
                raise WorkerDied("The workers were stopped.")
            worker = self._workers.get(threading.get_ident())
            if worker is None or not worker.is_alive:
                worker = self._workers[threading.get_ident()] = Worker()
            return worker


def _kill_group(leader: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


def _serve() -> None:
    """Answer calls from standard input. What a plugin prints goes to standard error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    warnings.simplefilter("ignore", Notice)  # they travel with the outcome
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    try:
        while True:
            function, args = calls.get()
            reply = function(*args)
            sys.stdout.flush()
            pickle.dump(reply, replies)
            replies.flush()
    except BaseException:  # leave at once, with a code, and wait for no thread
        traceback.print_exc()
        os._exit(1)


def _listen(requests: IO[bytes], calls: queue.SimpleQueue[Any]) -> None:
    """Pass calls on, and exit as soon as the parent has gone, even in the middle of one."""
    try:
        while True:
            calls.put(pickle.load(requests))
    except EOFError:
        _kill_group(os.getpid())
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve()
