"""A base for tests of whole runs: satellites with a counter and a mode, and commands that move them."""
import contextlib
import os
import resource
import signal
import sqlite3
from pathlib import Path

from .case import Case
from .files import campaign
from .stalls import children
from .waiting import wait_until

HOUSEKEEPING = 0x10
NOOP, SAFE, DEAD, MARK = 1, 2, 3, 4


def state(pid):
    """The letter that ps shows, or None once the process is gone."""
    with contextlib.suppress(OSError):
        return Path(f'/proc/{pid}/stat').read_text().rpartition(')')[2].split()[0]
    return None


def is_alive(pid):
    return state(pid) not in (None, 'Z', 'X')


@contextlib.contextmanager
def stalled(process):
    """Keeps a run and its workers stopped."""
    family = [process.pid, *children(process.pid)]
    os.killpg(process.pid, signal.SIGSTOP)
    try:
        wait_until(lambda: all(state(pid) == 'T' or not is_alive(pid) for pid in family), 'the run to stop')
        yield
    finally:
        os.killpg(process.pid, signal.SIGCONT)


def limited(which, soft, hard):
    """Options that start a process with a limit of `resource`."""
    return {'preexec_fn': lambda: resource.setrlimit(which, (soft, hard))}


def stop(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: state(pid) == 'T', 'the process to stop')


def events(folder, kind):
    """The record's events of one kind so far, each a dict by the columns of the `log` view."""
    with contextlib.closing(sqlite3.connect(f'file:{folder}/run.db?mode=ro', uri=True)) as record:
        record.row_factory = sqlite3.Row
        return [dict(row) for row in record.execute('SELECT * FROM log WHERE kind = ?', (kind,))]


def journal_of(folder):
    with contextlib.closing(sqlite3.connect(f'file:{folder}/run.db?mode=ro', uri=True)) as record:
        return Path(f"/dev/shm/satrun-{os.geteuid()}-{record.execute('SELECT id FROM run').fetchone()[0]}")


class FleetCase(Case):
    """NOOP raises `count`, SAFE sets `mode` to 9, DEAD does nothing, and MARK, which has data, needs no evidence."""

    def setUp(self):
        super().setUp()
        self.links = {}
        self.write('telemetry.csv', f'''
            packet,packet_id,parameter,bit_offset,bit_length,type
            HK,{HOUSEKEEPING},count,0,8,counter
            HK,{HOUSEKEEPING},mode,8,8,uint
            ''')
        self.write('commands.csv', f'''
            command,command_id,data,timeout_s,parameter,method,value,when
            NOOP,{NOOP},,60,count,inc,1,
            SAFE,{SAFE},,60,mode,eq,9,once
            DEAD,{DEAD},,60,mode,eq,77,
            MARK,{MARK},00,60,,none,,
            ''')

    def add_satellite(self, name='A', front=None, **link):
        """Adds a satellite, on a front end of its own unless one is given."""
        front = front or self.front_end(period_s=0.02)
        satellite = front.satellite(len(self.links) + 1, {HOUSEKEEPING: bytes(2)})
        satellite.front = front
        satellite.on(NOOP, lambda command: satellite.add(HOUSEKEEPING, 0))
        satellite.on(SAFE, lambda command: satellite.put(HOUSEKEEPING, 1, b'\x09'))
        self.links[name] = front.link(satellite.number, **{'stale_after_s': 60, **link})
        return satellite

    def launch(self, procedure, *arguments, plugins=('frame500',), tables=None, **options):
        """Starts a run of this procedure's text on the satellites so far."""
        self.write('campaign.yaml', campaign(self.links, plugins, **tables or {}))
        self.write('procedure.csv', procedure)
        return self.start_run('run', 'campaign.yaml', 'procedure.csv', *arguments, **options)

    def wait_for_events(self, run, kind, count=1):
        wait_until(lambda: len(events(run.folder, kind)) >= count, f'{count} events of kind {kind}')

    def kill(self, run):
        """kill -9 of all the run's processes."""
        workers = children(run.pid)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        wait_until(lambda: not any(map(is_alive, workers)), 'the workers to end')

    def kill_supervisor(self, run):
        """Gives the workers, which may live on."""
        workers = children(run.pid)
        run.send_signal(signal.SIGKILL)
        run.wait()
        return workers

    def wait_for_hold(self):
        """Until the workers of a killed supervisor hold their satellites. Gives what a new run is then told."""
        def refusal():
            said = self.run_procedure('campaign.yaml', 'procedure.csv', status=2).stderr
            return 'is held' in said and said
        return wait_until(refusal, 'the hold')

    def resume(self, run, *arguments, **options):
        return self.start('resume', run.folder, *arguments, folder=run.folder, **options)
