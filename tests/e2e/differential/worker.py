"""A process for the runtimes, which is replaced when one of them crashes or hangs."""

import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

SECONDS_UNTIL_HUNG = 300

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload([f"{__package__}.chains", f"{__package__}.generate"])


class Crash(Exception):
    pass


def _silence():
    """LiteRT logs to standard error, and its exceptions say the same."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _call(function, arguments):
    signal.alarm(SECONDS_UNTIL_HUNG)
    try:
        return function(*arguments)
    finally:
        signal.alarm(0)


class Worker:
    def __init__(self):
        self._start()

    def _start(self):
        self._process = ProcessPoolExecutor(1, CONTEXT, _silence)

    def call(self, function, *arguments):
        try:
            return self._process.submit(_call, function, arguments).result()
        except BrokenProcessPool as error:
            self.close()
            self._start()
            raise Crash from error

    def close(self):
        self._process.shutdown()
