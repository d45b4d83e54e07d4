"""`satrun console` and `satrun monitor`."""
import contextlib
import getpass
import signal
import sqlite3
import unicodedata

from console_case import ESCAPE, FIRE, HOLD, PING, SAFE, ConsoleCase
from harness import LONG_LAG_S, PROGRAM
from tmux import Tmux


def cells(text):
    return sum(2 if unicodedata.east_asian_width(letter) == 'W' else 1 for letter in text)


class Console(ConsoleCase):
    def open_console(self):
        terminal = Tmux(self)
        terminal.enter('LC_ALL=C satrun console out; echo "status $?"')
        terminal.wait_for('SATELLITE', 'running')
        return terminal

    def test_chinese_names_line_up_and_leaving_changes_nothing(self):
        self.prepare(HOLD.replace('soak', '高温浸泡'), '试验一号', 'B')
        run = self.start_procedure()
        console = self.open_console()
        rows = [console.wait_for_row(name, '高温浸泡', '59 min') for name in self.satellites]
        self.assertEqual(*(cells(row[:row.index('%')]) for row in rows))
        console.press('q')
        console.wait_for('status 0')
        self.assertIsNone(run.status)

    def test_it_follows_its_own_locale_and_takes_answers_in_that_language(self):
        self.prepare(HOLD.replace('PING', 'FIRE'), 'A', 'B')
        run = self.start_procedure('--attended')
        console = Tmux(self, 110, 30)
        console.enter('LANGUAGE=zh_CN satrun console out')
        console.wait_for('2 个问题')
        heading, row = console.wait_for_row('卫星', '状态').rstrip(), console.wait_for_row('A', '等待回答').rstrip()
        self.assertEqual(cells(heading), cells(row))
        self.assertEqual(cells(heading[:heading.index('步骤')]), cells(row[:row.index('first')]))
        console.press('Enter')
        console.wait_for('是: 发送该指令', '有 2 颗卫星')
        console.enter('全部 是，已清场')
        console.wait_for('2 项通过')
        self.assertEqual(self.operator_actions(), [('yes', getpass.getuser(), '已清场')] * 2)
        run.wait_for_output('answer: yes')

    def test_a_typed_line_means_the_same_in_each_locale(self):
        self.prepare('step,action,arguments,description\nfirst,ask,state,How is it?\nsecond,ask,state,And now?\n', 'A')
        run = self.start_procedure('--attended')
        console = self.open_console()
        for question, line in (('How is it?', 'all good'), ('And now?', '中止')):
            console.wait_for(question)
            console.press('Enter')
            console.wait_for('Type the value')
            console.enter(line)
        run.wait_for_output('answer: abort')
        self.assertIn('all good', run.stdout)

    def test_a_script_gets_english_from_a_chinese_run_unless_it_asks(self):
        self.prepare(HOLD.replace('PING', 'FIRE'), 'A', lag_s=LONG_LAG_S)
        run = self.start_procedure('--attended', env={'LANGUAGE': 'zh_CN', 'LC_ALL': 'C.UTF-8'})
        script = self.attach()
        script.wait_until(lambda: script.view['questions'])
        self.assertEqual(script.view['questions'][0]['meanings']['yes'], 'Sends the command.')
        self.assertIn('no satellite', script.request('pause', satellite='Z'))
        self.assertIsNone(script.request('pause', satellite='A'))
        run.wait_for_output('操作：暂停')
        self.assertIn('没有卫星', script.request('pause', satellite='Z', language='zh-CN'))
        script.wait_until(lambda: script.view['questions'][0]['meanings']['yes'] == '发送该指令。')
        self.assertEqual((script.satellites['A']['state'], script.view['questions'][0]['choices']),
                         ('asking', 'yes|no|abort'))
        other = self.attach()
        self.assertIsNone(other.request('abort', satellite=None))
        self.assertEqual(other.wait_until(lambda: other.view['run']['outcome'])['headline'], 'Incomplete')

    def test_abort_waits_for_no_commit(self):
        self.prepare(HOLD, 'A')
        run = self.start_procedure('--attended')
        script = self.attach()
        self.satellites['A'].wait_for_commands()
        with contextlib.closing(sqlite3.connect(run.folder / 'run.db', isolation_level=None, timeout=60)) as record:
            record.execute('BEGIN IMMEDIATE')
            self.assertIsNone(script.request('pause', satellite='A'))
            self.assertIsNone(script.request('abort', satellite='A'))
            self.satellites['A'].wait_for_commands(2)
        self.assertNotIn('cannot write the record', run.wait(1).stderr)

    def test_aborting_one_satellite_and_then_all(self):
        self.prepare(HOLD, 'A', 'B')
        self.start_procedure()
        console = self.open_console()
        console.wait_for('2 passed')
        console.press('Down', 'x')
        console.wait_for('Abort B?')
        console.enter('abort too hot')
        console.wait_for_row('B', 'stopped', 'soak')
        self.assertEqual([satellite.command_ids() for satellite in self.satellites.values()], [[PING], [PING, SAFE]])
        console.press('X')
        console.wait_for('Abort all satellites?')
        console.enter('abort')
        console.wait_for('The run is over')
        self.assertIn(('abort', getpass.getuser(), 'too hot'), self.operator_actions())

    def test_a_question_then_pause_single_step_and_continue(self):
        self.prepare('step,command\n'
                     'one,FIRE\n'
                     'two,PING\n'
                     'three,PING\n'
                     'four,PING\n', 'A')
        self.start_procedure('--web')
        console = self.open_console()
        console.wait_for_row('QUESTION', 'A one FIRE')
        console.press('p', 'Enter', 'Enter')
        console.wait_for('Type yes', 'FIRE: Cuts the cord', 'no: Does not send it')
        console.enter('yes')
        console.wait_for_row('A', 'paused', 'one')
        stray = self.open_console()
        stray.enter('skip\ryes\rc')
        stray.wait_for('No question is waiting')
        console.press('s', 'Enter')
        console.wait_for_row('A', 'paused', 'two')
        self.assertEqual(self.satellites['A'].command_ids(), [FIRE])
        console.press('C', 'Enter')
        console.wait_for('The run is over. Passed', 'Report: out/report.html', '4 passed')
        self.assertEqual([action[0] for action in self.operator_actions()], ['pause', 'yes', 'step', 'continue'])

    def test_an_alarm_is_latched_until_acknowledged(self):
        self.prepare(HOLD, 'A', 'B', lag_s=LONG_LAG_S)
        run = self.start_procedure()
        console = self.open_console()
        self.set_volts('B', 250)
        console.wait_for_row('ALARM', 'B', 'volts')
        self.set_volts('B', 28)
        console.wait_for('(cleared)', '1 new alarm')
        console.press('Tab', 'a', 'Enter')
        console.wait_for_row('acknowledge', 'HK.volts for B', f'by {getpass.getuser()}')
        self.assertNotIn('(cleared)', console.text())
        run.send_signal(signal.SIGSTOP)
        console.press('Tab', 'P', 'Enter')
        console.wait_for('this screen is out of date', "Sent 'pause'. Waiting for the run")
        run.send_signal(signal.SIGCONT)
        console.wait_for('The run has taken it', 'pausing')
        run.send_signal(signal.SIGKILL)
        console.wait_for('The connection is lost')

    def test_a_fleet_scrolls_and_the_window_can_be_resized(self):
        self.prepare(HOLD, *(f'S{number:03}' for number in range(200)), lag_s=LONG_LAG_S)
        self.start_procedure()
        console = self.open_console()
        self.assertNotIn('S199', console.wait_for('S000', 'of 200]'))
        console.press('End')
        self.assertNotIn('S000', console.wait_for('S199'))
        console.resize(12, 3)
        console.resize(130, 50)
        console.wait_for('PROGRESS', 'S160', 'S199')

    def test_says_why_it_cannot_attach(self):
        self.prepare(HOLD, 'A')
        self.assertIn('nowhere', self.satrun('console', 'nowhere', status=2).stderr)
        run = self.start_procedure()
        self.assertIn('needs a terminal', self.satrun('console', 'out', status=2).stderr)
        run.send_signal(signal.SIGKILL)
        run.wait()
        self.assertIn('is over or was interrupted', self.satrun('console', 'out', status=2).stderr)


class Monitor(ConsoleCase):
    def setUp(self):
        super().setUp()
        self.prepare('', 'A', '试验')

    def test_lines_give_age_and_limit_state_and_nothing_is_sent(self):
        self.set_volts('A', 150)
        self.satellites['试验'].silent = True
        monitor = self.start('monitor', 'campaign.yaml', 'vol*', '--every', '0.1')
        monitor.wait_for_output('warning  150 V')
        self.assertRegex(monitor.stdout, r'A +HK\.volts +\d+(\.\d)? s +warning +150 V\n.* 试验 +HK\.volts +- +none\n')
        self.assertNotIn('count', monitor.stdout)
        monitor.send_signal(signal.SIGINT)
        monitor.wait(0)
        self.assertEqual(self.front.connections_seen, 0)

    def test_an_old_value_is_stale(self):
        self.write('campaign.yaml', (self.folder / 'campaign.yaml').read_text('utf-8').replace(': 600', ': 1'))
        monitor = self.start('monitor', 'campaign.yaml', 'HK.volts', '--only', 'A', '--every', '0.1')
        monitor.wait_for_output('ok       28 V')
        self.satellites['A'].silent = True
        monitor.wait_for_output('stale    28 V')

    def test_ends_after_a_count_or_with_its_reader(self):
        self.assertEqual(self.satrun('monitor', 'campaign.yaml', 'HK', '--count', '2', status=0).stdout.count('\n'), 12)
        piped = self.spawn('sh', '-c', '"$0" monitor campaign.yaml --every 0.1 | head -n 1', PROGRAM).wait(0)
        self.assertIn('HK.count', piped.stdout)

    def test_refuses_a_name_that_matches_nothing(self):
        self.assertIn("did you mean 'volts'", self.satrun('monitor', 'campaign.yaml', 'vots', status=2).stderr)

    def test_a_table_on_a_terminal(self):
        self.satellites['A'].put(0x10, 2, ESCAPE.encode())
        terminal = Tmux(self)
        terminal.enter('satrun monitor campaign.yaml; echo "status $?"')
        terminal.wait_for_row('A', 'HK.note', ']2;taken')
        self.set_volts('试验', 250)
        terminal.wait_for_row('试验', 'alarm', '250 V')
        terminal.press('q')
        terminal.wait_for('status 0')
