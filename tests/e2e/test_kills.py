"""Kills at random moments."""
import contextlib
import os
import random
import signal

from bench_case import CLEANUP, Bench, row
from harness import wait_until
from harness.fleet import MARK, children, events

KILLS = int(os.environ.get('SATRUN_KILLS', 12))


class RandomKills(Bench):
    """Each command carries its own number, from a variable. So a second send, a lost result or a wrong value shows.

    The commands go in turn to the satellite, to its own supply, and together to a chamber that all share."""

    COMMANDS = 'MARK', 'psu.MARK', 'oven.MARK'

    def setUp(self):
        super().setUp()
        self.random = random.Random(1)
        shared = self.front_end()
        self.satellites = {'A': self.add_satellite('A', shared), 'B': self.add_satellite('B', shared),
                           'C': self.add_satellite('C')}
        # Each with those who command it, and their command.
        self.devices = [(self.add_equipment('TVAC', 'oven', 'ABC'), 'ABC', 'oven.MARK')]
        for name, satellite in self.satellites.items():
            supply = self.add_equipment(f'PSU-{name}', 'psu', name)
            self.devices += [(satellite, name, 'MARK'), (supply, name, 'psu.MARK')]
        for prefix in '', 'bench-':
            self.write(f'{prefix}commands.csv', f'command,command_id,data,timeout_s,method\nMARK,{MARK},0000,60,none\n')
            self.write(f'{prefix}arguments.csv', 'command,argument,bit_offset,bit_length\nMARK,n,0,16\n')

    def numbered(self, number, arguments):
        command = self.COMMANDS[number % len(self.COMMANDS)]
        return row(command, arguments=arguments, description=number, on_fail='warn',
                   together='yes' if command == 'oven.MARK' else '')

    def launch_numbered(self, steps):
        """The cleanup has a command for each of the three."""
        count_on = row(action='set', arguments='n=$n+1')
        return self.bench(row(action='set', arguments='n=0'),
                          *(self.numbered(number, 'n=$n') + count_on for number in range(steps)), CLEANUP,
                          *(self.numbered(number, f'n={number}') for number in range(steps, steps + 3)),
                          defaults={'arguments': 'arguments.csv'})

    def wait_a_while(self, run):
        """Until some commands later, unless the run ends first."""
        satellite = self.satellites['C']
        goal = len(satellite.commands) + self.random.randint(1, 8)
        wait_until(lambda: len(satellite.commands) >= goal or run.status is not None, 'more commands')

    def assert_accounted_for(self, run, steps):
        results = [row for row in run.results() if row['action'] == 'send']
        for name in self.satellites:
            self.assertEqual(sorted(int(row['description']) for row in results if row['satellite'] == name),
                             list(range(steps + 3)))
        for device, users, sent_as in self.devices:
            got = [int.from_bytes(command.data, 'big') for command in device.commands]
            # Not their order: the front end may read a new connection before it has emptied the old one.
            self.assertEqual(sorted(got), sorted(set(got)), 'each command goes at most once')
            rows = [row for row in results if row['satellite'] in users and row['command'] == sent_as]
            accepted, unknown = ({int(row['description']) for row in rows if row['delivery'] == delivery}
                                 for delivery in ('accepted', 'unknown'))
            self.assertLessEqual(accepted, set(got))
            self.assertLessEqual(set(got), accepted | unknown)
            self.assertIn(max(int(row['description']) for row in rows), accepted | unknown, 'its cleanup goes out')

    def test_supervisor(self):
        steps = KILLS * 50
        run = self.launch_numbered(steps)
        for _ in range(KILLS):
            self.wait_a_while(run)
            self.random.choice([self.kill, self.kill_supervisor])(run)
            if events(run.folder, 'run_ended'):
                self.satrun('report', run.folder)
                break
            resumes = len(events(run.folder, 'run_resumed'))
            run = self.resume(run)
            # A command of the killed run may come late, and would not show that this one has begun.
            self.wait_for_events(run, 'run_resumed', resumes + 1)
        self.wait_a_while(run)
        run.send_signal(signal.SIGTERM)
        self.assert_accounted_for(run.wait(), steps)
        # A kill loses the last traffic. That may cost a verdict, but must never better one.
        again = self.start_run('rejudge', run.folder).wait(1)
        self.assertEqual(len(again.verdicts()), len(run.verdicts()))
        self.assertLessEqual({new for old, new in zip(run.verdicts(), again.verdicts()) if new != old}, {'error'})

    def test_worker(self):
        steps = 45
        for _ in range(KILLS):
            for device, _, _ in self.devices:
                device.commands.clear()
            run = self.launch_numbered(steps)
            self.wait_a_while(run)
            with contextlib.suppress(ProcessLookupError, IndexError):
                os.kill(self.random.choice(children(run.pid)), signal.SIGKILL)
            self.assert_accounted_for(run.wait(), steps)
