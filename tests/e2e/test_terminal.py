"""The terminal that a run is started on, its standard output, and scripts on the control socket."""
import fcntl
import getpass
import http.client
import os
import re
import signal
from contextlib import closing

from console_case import ESCAPE, FIRE, HOLD, PING, SAFE, ConsoleCase
from harness import LONG_LAG_S
from tmux import Tmux

ASKING = ('step,command\n'
          'ping,PING\n'
          'fire,FIRE\n'
          'again,FIRE\n')


class Questions(ConsoleCase):
    def test_each_question_names_its_satellite_and_the_others_go_on(self):
        self.prepare('satellite,command\n'
                     'A,FIRE\n'
                     'B,PING\n', 'A', 'B')
        terminal = Tmux(self)
        self.start_in(terminal)
        terminal.wait_for('A asks', 'Type yes')
        terminal.wait_for_row('B', 'complete')
        terminal.enter('yes 天线 is clear')
        terminal.wait_for('status 0')
        self.assertEqual(self.operator_actions(), [('yes', getpass.getuser(), '天线 is clear')])
        terminal.enter('stty -a | grep -c -e -echo[^a-z] -e -icanon; echo "modes $?"')
        terminal.wait_for('modes 1')

    def test_keys_typed_ahead_and_a_stray_enter_confirm_nothing(self):
        self.prepare(ASKING, 'A')
        self.satellites['A'].silent = True
        terminal = Tmux(self)
        self.start_in(terminal)
        terminal.wait_for('SATELLITE')
        terminal.enter('yes\ryes')
        self.satellites['A'].silent = False
        terminal.wait_for('asks at fire')
        terminal.enter('\ry')
        terminal.wait_for('That is no answer')
        self.assertEqual(self.satellites['A'].command_ids(), [PING])
        terminal.enter('yes\ryes\ryes')
        terminal.wait_for('asks at again')
        terminal.press('C-c')
        terminal.wait_for('status 1')
        self.assertEqual(self.satellites['A'].command_ids(), [PING, FIRE])

    def test_a_fleet_fits_a_small_window_and_takes_one_answer(self):
        self.prepare('command\n'
                     'FIRE\n', *(f'S{number:03}' for number in range(200)))
        terminal = Tmux(self, 60, 16)
        self.start_in(terminal)
        screen = terminal.wait_for('200 questions', 'more, which', 'Enter. 200')
        self.assertEqual(screen.count('SATELLITE'), 1)
        terminal.enter('all yes')
        terminal.wait_for('status 0')
        self.assertEqual([satellite.command_ids() for satellite in self.satellites.values()], [[FIRE]] * 200)

    def test_the_runs_own_question_and_the_choices_after_a_failure(self):
        self.prepare('action,command,on_fail\n'
                     'send,DEAD,pause\n'
                     'cleanup,,\n'
                     'send,FIRE,\n', 'A')
        terminal = Tmux(self, 120)
        self.start_in(terminal)
        terminal.wait_for('Run asks', 'FIRE', 'Type yes')
        self.assertEqual(self.satellites['A'].commands, [])
        terminal.enter('yes')
        terminal.wait_for_row('Type', 'skip')
        terminal.enter('skip known fault')
        terminal.wait_for('status 1')
        self.assertEqual(self.verdicts()['A'][-2:], ['skipped', 'pass'])

    def test_a_terminal_without_escapes_can_answer(self):
        self.prepare('command\n'
                     'FIRE\n', 'A')
        terminal = Tmux(self)
        self.start_in(terminal, before='TERM=dumb ')
        self.assertNotIn('SATELLITE', terminal.wait_for('Type yes'))
        terminal.enter('yes')
        terminal.wait_for('status 0')


class LiveLines(ConsoleCase):
    def test_failures_stay_above_the_live_lines_as_text(self):
        self.prepare('step,action,parameter,method,value,when,on_fail,delay_s\n'
                     'look,check,note,eq,fine,before,warn,\n'
                     'soak,wait,,,,,,3600\n', 'A')
        self.satellites['A'].put(0x10, 2, ESCAPE.encode())
        terminal = Tmux(self, 120)
        self.start_in(terminal)
        terminal.wait_for('A fail look', ']2;taken', '1 failed')
        terminal.wait_for_row('A', 'soak', '59 min')
        self.assertNotIn('taken', terminal.tmux('display-message', '-p', '#{pane_title}'))
        terminal.resize(50, 12)
        terminal.press('C-z', 'C-c')
        terminal.wait_for('status 1')

    def test_the_run_outlives_its_terminal(self):
        self.prepare(ASKING, 'A')
        terminal = Tmux(self)
        self.start_in(terminal)
        terminal.wait_for('Type yes')
        terminal.close()
        script = self.attach()
        for step in ('fire FIRE', 'again FIRE'):
            question, = script.wait_until(lambda: [one for one in script.view['questions'] if one['step'] == step])
            self.assertIsNone(script.request('answer', satellite='A', question=question['question'], choice='yes'))
        self.assertEqual(self.verdicts(), {'A': ['pass'] * 3})

    def test_a_background_job_runs_and_asks_once_it_is_in_front(self):
        self.prepare('command\n'
                     'PING\n'
                     'FIRE\n', 'A')
        terminal = Tmux(self)
        self.start_in(terminal, before='stty tostop; ', after=' &')
        script = self.attach()
        script.wait_until(lambda: script.view['questions'])
        self.assertNotIn('SATELLITE', terminal.text())
        terminal.enter('fg; echo "status $?"')
        terminal.wait_for('Type yes')
        terminal.enter('yes')
        terminal.wait_for('status 0')


class PlainLines(ConsoleCase):
    def test_a_line_for_each_result_and_no_escapes(self):
        self.prepare('step,action,command,parameter,method,value,when\n'
                     'ping,send,PING,,,,\n'
                     'look,check,,note,eq,fine,before\n', 'A')
        self.satellites['A'].put(0x10, 2, ESCAPE.encode())
        run = self.start_procedure().wait(1)
        self.assertRegex(run.stdout, r'(?m)^\d{4}-\d\d-\d\d [\d:.]{12} A pass ping PING$')
        self.assertRegex(run.stdout, 'A fail look check: .*taken')
        self.assertNotIn('\x1b', run.stdout)

    def test_output_that_is_blocked_or_closed_stops_nothing(self):
        self.prepare('command\n'
                     'PING\n'
                     'PING\n', 'A')
        for blocked in (True, False):
            with self.subTest(blocked=blocked):
                reading, writing = os.pipe()
                self.addCleanup(os.close, writing)
                os.write(writing, bytes(fcntl.fcntl(writing, getattr(fcntl, 'F_GETPIPE_SZ', 1032))))
                if blocked:
                    self.addCleanup(os.close, reading)
                else:
                    os.close(reading)
                run = self.run_procedure('campaign.yaml', 'procedure.csv', status=0, stdout=writing)
                self.assertEqual(run.verdicts(), ['pass', 'pass'])


class Scripts(ConsoleCase):
    def test_a_resumed_run_shows_its_earlier_results_and_alarms(self):
        self.prepare(HOLD, 'A', lag_s=LONG_LAG_S)
        self.set_volts('A', 250)
        run = self.start_procedure()
        script = self.attach()
        script.wait_until(lambda: script.satellites['A']['counts'] and script.view['alarms']['count'])
        run.send_signal(signal.SIGKILL)
        run.wait()
        self.set_volts('A', 28)
        resumed = self.start('resume', 'out')
        script = self.attach()
        script.wait_until(lambda: script.satellites['A']['step'] == 'soak wait')
        self.assertEqual(script.satellites['A']['counts'], {'pass': '1'})
        self.assertEqual(script.view['alarms']['unacknowledged'], 1)
        self.assertIsNone(script.request('abort', satellite=None))
        script.wait_until(lambda: script.view['run']['state'] != 'running')
        resumed.wait(1)
        self.assertEqual(self.satellites['A'].command_ids(), [PING, SAFE])


class WebConsole(ConsoleCase):
    def test_it_stays_for_a_command_that_was_typed_and_not_for_a_script(self):
        self.prepare('command\nDEAD\n', 'A')
        terminal = Tmux(self, 120, 40)
        self.write('script', 'satrun run campaign.yaml procedure.csv --web\necho "script went on"\n')
        terminal.enter('sh script; satrun run campaign.yaml procedure.csv --web --out out; echo "status $?"')
        screen = terminal.wait_for('script went on', 'Press Enter to close it')
        self.assertEqual(screen.count('Press Enter'), 1)
        port, token = re.findall(r'Web console: +http://127.0.0.1:(\d+)/#(\w+)', screen)[-1]
        with closing(http.client.HTTPConnection('127.0.0.1', int(port))) as connection:
            connection.request('GET', f'/report.html?token={token}')
            self.assertIn(b'Failed', connection.getresponse().read())
        self.run_procedure('campaign.yaml', 'procedure.csv', status=1)  # the satellite is free
        terminal.press('Enter')
        terminal.wait_for('status 1')
