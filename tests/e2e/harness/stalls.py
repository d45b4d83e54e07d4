"""Noticing that the test, or a satrun that it started, has been kept from running."""
import contextlib
import os
import threading
import time
from pathlib import Path

LOOK_S = 0.02


def children(pid):
    """The processes that `pid` has started and not yet reaped."""
    with contextlib.suppress(OSError):
        return [int(word) for word in Path(f'/proc/{pid}/task/{pid}/children').read_text().split()]
    return []


def _awake(parent):
    """Each satrun below `parent` that is neither asleep nor dead, with the CPU time that it has had."""
    for pid in children(parent):
        with contextlib.suppress(OSError):
            name, _, rest = Path(f'/proc/{pid}/stat').read_text().rpartition(')')
            fields = rest.split()
            if name.endswith('(satrun'):
                if fields[0] not in 'SZX':
                    yield pid, fields[11], fields[12]
                yield from _awake(pid)


class StallWatch:
    """A process has stalled for as long as it was not asleep and got no CPU time: stopped, starved or on the disk."""

    def __init__(self):
        self._longest_s, self._since, self._looked = 0, {}, time.monotonic()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def close(self):
        """Gives the longest stall, in seconds."""
        self._closing.set()
        self._thread.join()
        return self._longest_s

    def _watch(self):
        while not self._closing.wait(LOOK_S):
            self._look()
        self._look()

    def _look(self):
        now = time.monotonic()
        self._longest_s = max(self._longest_s, now - min([self._looked + LOOK_S, *self._since.values()]))
        self._since = {each: self._since.get(each, now) for each in _awake(os.getpid())}
        self._looked = now
