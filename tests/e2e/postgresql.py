"""A PostgreSQL of the test's own, on a private socket, and loopback cables to it that can be cut or stalled."""
import atexit
import contextlib
import functools
import os
import pwd
import selectors
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

from harness import BUILD, wait_until


def find_programs():
    """The server's folder of programs, or None."""
    found = shutil.which('initdb') or max(Path('/usr/lib/postgresql').glob('*/bin/initdb'), default=None)
    return Path(found).resolve().parent if found and list(BUILD.glob('lib*/**/satrun/postgresql.so')) else None


def new_folder():
    """A folder, and the options that run a program in it as its owner. The server refuses to run as root."""
    folder = Path(tempfile.mkdtemp(prefix='satrun-db-'))
    options = {'cwd': folder, 'stdout': subprocess.DEVNULL, 'stderr': subprocess.DEVNULL}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam('nobody')
        os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        options.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
    return folder, options


@functools.cache
def empty_data():
    """Made once, because a copy is much faster than initdb."""
    folder, options = new_folder()
    atexit.register(shutil.rmtree, folder)
    subprocess.run([find_programs() / 'initdb', '-D', 'data', '-U', 'floor', '-A', 'trust', '-E', 'UTF8', '--no-sync',
                    '--no-locale'], check=True, **options)
    return folder / 'data'


class PostgreSQL:
    def __init__(self):
        self._programs = find_programs()
        self.folder, self._options = new_folder()
        subprocess.run(['cp', '-a', empty_data(), 'data'], check=True, **self._options)
        self.address = f'postgresql://floor@/postgres?host={self.folder}'
        self.start()

    def start(self):
        self._server = subprocess.Popen([self._programs / 'postgres', '-D', 'data', '-k', self.folder, '-h', '', '-F',
                                         '-N', '200'], **self._options)
        wait_until(lambda: self.query('SELECT 1').returncode == 0, 'PostgreSQL')

    def query(self, statement):
        return subprocess.run([self._programs / 'psql', '-XAtc', statement, self.address], capture_output=True,
                              text=True)

    def crash(self):
        """SIGQUIT ends all its processes at once, with nothing saved."""
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait()

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)


class Cable:
    """Set `state` to 'whole', 'cut' or 'stalled'. What was sent into a stalled one comes late."""

    def __init__(self, database):
        self.state = 'whole'
        self._target = str(database.folder / '.s.PGSQL.5432')
        self._listener = socket.create_server(('127.0.0.1', 0))
        self.address = f'postgresql://floor@127.0.0.1:{self._listener.getsockname()[1]}/postgres'
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._carry)
        self._thread.start()

    def _carry(self):
        with selectors.DefaultSelector() as selector, self._listener:
            def drop(*ends):
                for end in ends:
                    with contextlib.suppress(KeyError, ValueError):
                        selector.unregister(end)
                    end.close()

            def drop_all():
                drop(*[key.fileobj for key in selector.get_map().values() if key.data])

            selector.register(self._listener, selectors.EVENT_READ)
            while not self._closing.wait(0.02 if self.state == 'stalled' else 0):
                if self.state == 'cut':
                    drop_all()
                for key, _ in selector.select(0.02):
                    if self.state == 'stalled':
                        break
                    near, far = (key.fileobj, key.data) if key.data else (self._listener.accept()[0],
                                                                          socket.socket(socket.AF_UNIX))
                    try:
                        if not key.data:
                            far.connect(self._target)
                            selector.register(near, selectors.EVENT_READ, far)
                            selector.register(far, selectors.EVENT_READ, near)
                        elif data := near.recv(1 << 16):
                            far.sendall(data)
                        else:
                            drop(near, far)
                    except OSError:
                        drop(near, far)
            drop_all()

    def close(self):
        self._closing.set()
        self._thread.join()
