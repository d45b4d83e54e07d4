"""Running satrun, or any other program, with its output in files so that no pipe can fill."""
import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from .files import read_csv
from .waiting import TIMEOUT_S, wait_until

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get('SATRUN_BUILD', SOURCE / 'build')).resolve()
PROGRAM = BUILD / 'bin' / 'satrun'
SANITIZED = os.environ.get('SATRUN_SANITIZE') == '1'


def preloading(library, **variables):
    """The environment that loads a library of tests/plugins into a program."""
    return {'LD_PRELOAD': str(BUILD / 'tests' / 'plugins' / library),
            'ASAN_OPTIONS': os.environ.get('ASAN_OPTIONS', '') + ':verify_asan_link_order=0', **variables}


class Process:
    """A program in a session of its own, hence with no terminal. `folder` is its run's folder, if it makes one."""

    def __init__(self, command, cwd, folder=None, env=None, **popen):
        self.folder = folder
        self._logs = tempfile.TemporaryDirectory(prefix='satrun-output-')
        logs = Path(self._logs.name)
        with open(logs / 'stdout', 'wb') as stdout, open(logs / 'stderr', 'wb') as stderr:
            popen = {'stdin': subprocess.DEVNULL, 'stdout': stdout, 'stderr': stderr, **popen}
            self._child = subprocess.Popen([str(word) for word in command], cwd=cwd, start_new_session=True,
                                           env={**os.environ, **(env or {})}, **popen)
        self.pid = self._child.pid

    def _log(self, name):
        return Path(self._logs.name, name).read_text(encoding='utf-8', errors='replace')

    @property
    def stdout(self):
        return self._log('stdout')

    @property
    def stderr(self):
        return self._log('stderr')

    @property
    def status(self):
        """None while it runs; minus the signal's number if one ended it."""
        return self._child.poll()

    def transcript(self):
        return f'{self._child.args}\n{self.stdout[-4000:]}\n{self.stderr[-4000:]}'

    def send_signal(self, number):
        self._child.send_signal(number)

    def wait(self, status=None, patience_s=TIMEOUT_S):
        """Waits for the end, and demands `status` if one is given."""
        try:
            self._child.wait(patience_s)
        except subprocess.TimeoutExpired:
            raise AssertionError(f'still running after {patience_s} s: {self.transcript()}') from None
        if 'LeakSanitizer' in self.stderr:
            raise AssertionError(f'memory leaked: {self.transcript()}')
        if status is not None and self.status != status:
            raise AssertionError(f'exit status {self.status}, not {status}: {self.transcript()}')
        return self

    def wait_for_output(self, text):
        """Waits until `text` is on standard output or standard error."""
        def seen():
            ended = self.status is not None
            found = text in self.stdout or text in self.stderr
            if ended and not found:
                raise AssertionError(f'ended without saying {text!r}: {self.transcript()}')
            return found
        wait_until(seen, repr(text))

    def results(self, satellite=None):
        """The rows of results.csv."""
        return [row for row in read_csv(self.folder / 'results.csv') if satellite in (None, row['satellite'])]

    def verdicts(self, satellite=None):
        return [row['verdict'] for row in self.results(satellite)]

    def everything_kept(self):
        """The bytes of all files in the run's folder, with the traffic unpacked."""
        return b''.join(subprocess.check_output(['zstd', '-dc', path]) if path.suffix == '.zst' else path.read_bytes()
                        for path in self.folder.rglob('*') if path.is_file())

    def close(self):
        """Ends it and its children, which may have outlived it."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self._child.wait()
        self._logs.cleanup()
