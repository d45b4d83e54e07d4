"""The base of end-to-end tests: a scratch folder, and processes and front ends that end with the test."""
import contextlib
import itertools
import os
import re
import shutil
import tempfile
import textwrap
import unittest
from pathlib import Path

from .front_end import FrontEnd
from .ports import free_port
from .program import PROGRAM, SOURCE, Process
from .stalls import StallWatch
from .waiting import WINDOWS_S


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix='satrun-test-')
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.addCleanup(self._remove_journals)
        self._run_numbers = itertools.count(1)
        self._front_ends = []

    def _remove_journals(self):
        """Those of the runs that the test has killed. Each names its run's folder near its start."""
        for path in Path('/dev/shm').glob(f'satrun-{os.geteuid()}-*'):
            with contextlib.suppress(OSError), open(path, 'rb') as journal:
                if os.fsencode(self.folder) in journal.read(4096):
                    path.unlink()

    def write(self, name, content):
        """Writes bytes as they are, or text as UTF-8 without its indentation and leading line break."""
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip('\n').encode()
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def correct(self, name, old, new):
        text = (self.folder / name).read_text(encoding='utf-8')
        self.assertIn(old, text)
        self.write(name, text.replace(old, new))

    def copy_examples(self):
        """Copies configs/ and procedures/ here."""
        for name in ('configs', 'procedures'):
            shutil.copytree(SOURCE / name, self.folder / name)

    def move_to_free_ports(self, name):
        """Replaces each loopback port in a file with a free one."""
        path = self.folder / name
        address = re.compile(r'(?<=127\.0\.0\.1:)\d+')
        text = path.read_text(encoding='utf-8')
        moved = {port: str(free_port()) for port in set(address.findall(text))}
        path.write_text(address.sub(lambda found: moved[found[0]], text), encoding='utf-8')

    def spawn(self, *command, **options):
        """Starts any program in the scratch folder. The options are those of Process."""
        process = Process(command, **{'cwd': self.folder, **options})
        self.addCleanup(process.close)
        return process

    def start(self, *arguments, **options):
        return self.spawn(PROGRAM, *arguments, **options)

    def satrun(self, *arguments, status=None, **options):
        """Runs satrun to its end."""
        return self.start(*arguments, **options).wait(status)

    def start_run(self, *arguments, **options):
        """Starts a subcommand that takes --out, with a new folder for it."""
        folder = self.folder / f'run-{next(self._run_numbers)}'
        return self.start(*arguments, '--out', folder, folder=folder, **options)

    def run_procedure(self, campaign, procedure, *arguments, status=None, **options):
        return self.start_run('run', campaign, procedure, *arguments, **options).wait(status)

    def rejudge(self, run, *arguments, status=None, **options):
        return self.start_run('rejudge', run.folder, *arguments, **options).wait(status)

    def simulator(self, campaign, *arguments):
        """Starts `satrun sim`, and returns once it listens."""
        process = self.start('sim', campaign, *arguments)
        process.wait_for_output('Ready')
        return process

    def front_end(self, **options):
        front = FrontEnd(**options)
        self.addCleanup(front.close)
        self._front_ends.append(front)
        return front

    def windows(self, shortest_s=1):
        """For a run with a step that lasts its window, and needs packets or a reply within it.

            for window_s in self.windows():
                run = ...   # to its end, on new satellites; assert after the loop

        If satrun, the test or a front end has stalled for a quarter of the window, the loop goes round again with a
        longer one. What the run made of it plays no part, so a wrong verdict gets no second chance.
        """
        def longest_stall():
            return max([front.take_longest_stall() for front in self._front_ends], default=0)
        longest_stall()
        for window_s in WINDOWS_S[WINDOWS_S.index(shortest_s):]:
            watch = StallWatch()
            self.addCleanup(watch.close)
            yield window_s
            if max(watch.close(), longest_stall()) < window_s / 4:
                return
