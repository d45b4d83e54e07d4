"""Starting programs, and finding out what they cost."""
import contextlib
import os
import signal
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from harness import BUILD, PROGRAM

HELPERS = BUILD / 'tests' / 'bench'


class Failure(Exception):
    """The job went wrong, so its time means nothing."""


def demand(condition, complaint):
    if not condition:
        raise Failure(complaint)


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float


class Job:
    """A program with its children. Leaving the `with` block ends them."""

    def __init__(self, *command, output=os.devnull, **popen):
        self._errors = Path(f'errors-{id(self)}').resolve()
        self._start = time.monotonic()
        with open(output, 'wb') as stdout, open(self._errors, 'wb') as stderr:
            self.process = subprocess.Popen([str(word) for word in command], start_new_session=True, **{
                'stdin': subprocess.DEVNULL, 'stdout': stdout, 'stderr': stderr, **popen})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def _demand_status(self, status):
        if self.process.poll() != status:
            raise Failure(f'`{" ".join(self.process.args[1:])}` ended with {self.process.returncode}. '
                          + self._errors.read_text(errors='replace')[:1000])

    def finish(self, status=0):
        _, ending, usage = os.wait4(self.process.pid, 0)
        self.process.returncode = os.waitstatus_to_exitcode(ending)
        self._demand_status(status)
        return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - self._start)

    def wait_until(self, condition):
        while not condition():
            self._demand_status(None)
            time.sleep(0.02)

    def _total(self, read):
        self._demand_status(None)
        own = Path(f'/proc/{self.process.pid}')
        children = (own / 'task' / own.name / 'children').read_text().split()
        total = 0
        for folder in [own] + [own.parent / child for child in children]:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                total += read(folder)
        return total

    def cpu_s(self):
        """So far, of those processes that still run."""
        return self._total(lambda folder: sum(
            int(thread.read_text().split()[0]) for thread in folder.glob('task/*/schedstat'))) / 1e9

    def memory_kb(self):
        """A page that n processes share counts as 1/n in each."""
        return self._total(lambda folder: sum(
            int(line.split()[1]) for line in (folder / 'smaps_rollup').read_text().splitlines()
            if line.startswith('Pss:')))

    def descriptors(self):
        return self._total(lambda folder: len(os.listdir(folder / 'fd')))


def satrun(*arguments, **options):
    return Job(PROGRAM, *arguments, **options)


def helper(name, *arguments, **options):
    return Job(HELPERS / name, *arguments, **options)


class Player:
    """A helper that plays satrun's peers for the length of a `with` block, and says what it has heard."""

    def __init__(self, name, *arguments):
        self._name = name
        self._job = helper(name, *arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def __enter__(self):
        self.heard()
        return self

    def __exit__(self, *_):
        self._job.__exit__()

    def heard(self):
        self._job.process.stdin.write(b'\n')
        answer = self._job.process.stdout.readline()
        demand(answer, f'the helper {self._name} has ended')
        return [int(word) for word in answer.split()]


def cost(job):
    with job:
        return job.finish()


def median_cpu_ms(*starters, rounds=3):
    """For each function that starts a job. They take turns, so that all meet the same load."""
    times = [[cost(start()).cpu_s * 1000 for start in starters] for _ in range(rounds)]
    return [statistics.median(own) for own in zip(*times)]
