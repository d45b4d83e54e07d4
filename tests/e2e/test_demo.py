"""`satrun demo` and `satrun init`."""
import os
import signal
from pathlib import Path

from harness import Case, wait_until


def session_of(process):
    """The ids of the live processes that it started, and its own."""
    members = []
    for status in Path('/proc').glob('[0-9]*/stat'):
        try:
            state, _, _, session = status.read_text().rpartition(')')[2].split()[:4]
        except OSError:
            continue
        if int(session) == process.pid and state != 'Z':
            members.append(int(status.parent.name))
    return members


class Demo(Case):
    def test_two_at_once_pass_and_say_that_they_were_simulated(self):
        for demo in [self.start_run('demo'), self.start_run('demo', '--record')]:
            demo.wait(0)
            others = [(row['step'], row['delivery']) for row in demo.results() if row['verdict'] != 'pass']
            self.assertEqual(others, [('room', 'not_sent')] * 2)
            self.assertEqual([len(demo.verdicts(f'SAT-{letter}')) for letter in 'ABC'], [40] * 3)
            self.assertIn('report.html', demo.stdout)
            self.assertNotIn('warning', demo.stdout.lower() + demo.stderr.lower())
            self.assertIn('simulated', (demo.folder / 'report.html').read_text(encoding='utf-8').lower())
            self.assertRegex((demo.folder / 'report.html').read_text(encoding='utf-8'), 'PSU-B.*simulator.*PS-1002')
            self.assertEqual(session_of(demo), [])

    def test_faults_show_as_a_failure_an_error_and_an_alarm(self):
        demo = self.start_run('demo', '--faults').wait(1)
        wrong = {(row['satellite'], row['step'], row['verdict']) for row in demo.results()
                 if row['verdict'] not in ('pass', 'unjudged')}
        self.assertEqual(wrong, {('SAT-B', 'camera-on', 'fail'), ('SAT-C', 'thermostat', 'error')})
        self.assertIn('computer_temp', demo.stdout)

    def test_the_simulator_serves_the_cleanup_after_ctrl_c(self):
        demo = self.start_run('demo', '--only', 'SAT-A')
        demo.wait_for_output('HEATER_ON')
        os.killpg(demo.pid, signal.SIGINT)
        last = demo.wait().results()[-1]
        self.assertEqual((last['step'], last['delivery']), ('room', 'accepted'))

    def test_the_simulator_dies_with_it(self):
        demo = self.start_run('demo')
        demo.wait_for_output('PING')
        demo.send_signal(signal.SIGKILL)
        wait_until(lambda: not session_of(demo), 'the simulator to end')


class Init(Case):
    def test_what_it_writes_runs_against_the_simulator(self):
        self.satrun('init', 'new/place', status=0)
        self.move_to_free_ports('new/place/campaign.yaml')
        self.simulator('new/place/campaign.yaml')
        run = self.run_procedure('new/place/campaign.yaml', 'new/place/procedure.csv', status=0)
        self.assertEqual(run.verdicts(), ['pass'] * 5)
        self.assertEqual(run.stderr, '')

    def test_it_overwrites_nothing(self):
        mine = self.write('place/limits.csv', 'mine')
        self.assertIn('limits.csv', self.satrun('init', 'place', status=2).stderr)
        self.assertEqual(list(mine.parent.iterdir()), [mine])
        self.assertEqual(mine.read_text(), 'mine')
