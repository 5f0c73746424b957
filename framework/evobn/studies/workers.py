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
from time import perf_counter
from typing import IO, Any

from evobn.errors import Notice

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class WorkerDied(RuntimeError):
    """A process ended in the middle of a call."""


class Worker(subprocess.Popen[bytes]):
    """One process, which makes one call at a time."""

    stdin: IO[bytes]
    stdout: IO[bytes]

    def __init__(self, **environment: str) -> None:
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        limits = dict.fromkeys(THREAD_LIMITS, "1")
        super().__init__(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**limits, **os.environ, "PYTHONPATH": search_path, **environment},
            start_new_session=True,  # Ctrl-C is for the parent alone
        )

    def call(self, task: Callable[[], Any], timeout: float = threading.TIMEOUT_MAX) -> Any:
        """Make a call there. One that raises, or that outlasts `timeout` seconds, ends it."""
        due, timer = perf_counter() + timeout, threading.Timer(timeout, self.kill)
        timer.start()
        try:
            pickle.dump(task, self.stdin)
            self.stdin.flush()
            return pickle.load(self.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            if perf_counter() >= due:
                raise WorkerDied(f"It was ended at its time limit, after {timeout:g} s.") from None
            raise WorkerDied(f"Its worker process ended with exit code {self.wait()}.") from None
        finally:
            timer.cancel()

    def kill(self) -> None:
        """End it, and any program that it has started. Any thread may call this."""
        if self.returncode is None:  # or its number may be another's by now
            _kill_group(self.pid)

    def close(self) -> None:
        """End it, close its pipes, and wait for it."""
        with suppress(OSError), self:
            self.kill()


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
            if worker is None or worker.poll() is not None:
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
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, tasks), daemon=True).start()
    try:
        while True:
            task = tasks.get()
            reply = task()
            sys.stdout.flush()
            pickle.dump(reply, replies)
            replies.flush()
    except BaseException:  # leave at once, with a code, and wait for no thread
        traceback.print_exc()
        os._exit(1)


def _listen(requests: IO[bytes], tasks: queue.SimpleQueue[Any]) -> None:
    """Pass calls on, and exit as soon as the parent has gone, even in the middle of one."""
    try:
        while True:
            tasks.put(pickle.load(requests))
    except EOFError:
        _kill_group(os.getpid())
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve()
