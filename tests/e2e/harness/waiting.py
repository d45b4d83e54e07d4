"""Tests wait for conditions, so that a loaded machine only makes them slower."""
import time

TIMEOUT_S = 120
# For a step that has to last its window: each is tried only if a stall has spoilt the one before.
WINDOWS_S = (0.5, 1, 4, 16, 32)
# After a stop, a cleanup step waits for telemetry only as long as the lag. This one is for tests of that step.
LONG_LAG_S = 60


def wait_until(condition, what='the condition', patience_s=TIMEOUT_S):
    """Returns the first true result of `condition()`."""
    deadline = time.monotonic() + patience_s
    while True:
        result = condition()
        if result:
            return result
        if time.monotonic() > deadline:
            raise AssertionError(f'waited {patience_s} s in vain for {what}')
        time.sleep(0.01)


def outlast(seconds):
    """Lets one of satrun's own times run out, in which it must not act. Any longer wait must give the same result."""
    time.sleep(seconds)
