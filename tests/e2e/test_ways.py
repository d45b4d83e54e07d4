"""One UDP address for both sides, a front end that connects to satrun, and serial ports."""
import contextlib
import fcntl
import os
import pty
import select
import signal
import socket
import termios

from harness import LONG_LAG_S, TIMEOUT_S, campaign, free_port, outlast, wait_until
from harness.fleet import DEAD, MARK, NOOP, SAFE, FleetCase, children, events, is_alive
from harness.frame500 import FRAME_SIZE, messages
from harness.ways import Answerer, Caller, SerialDevice

# MARK comes first, because an Answerer sends no telemetry before it has had a command.
COUNTING = ('command\n'
            'MARK\n'
            'NOOP\n'
            'NOOP\n')
WITH_CLEANUP = ('action,command\n'
                ',MARK\n'
                ',DEAD\n'
                'cleanup,\n'
                ',SAFE\n')


def told(run, text):
    return any(text in str(event) for kind in ('note', 'alarm', 'link') for event in events(run.folder, kind))


class EveryWay:
    def setUp(self):
        super().setUp()
        self.front = self.make_front_end()
        self.addCleanup(self.front.close)
        self.sat = self.add_satellite(front=self.front)

    def write_campaign(self):
        return self.write('campaign.yaml', campaign(self.links))

    def assert_cleaned_up(self, run):
        self.assertIn(run.verdicts()[-1], ('pass', 'unproven'))  # cleanup waits for no baseline
        self.assertEqual(self.sat.command_ids(), [MARK, DEAD, SAFE])

    def test_two_satellites_are_run_recorded_and_judged_again(self):
        other = self.add_satellite('B', self.front)
        run = self.launch(COUNTING, '--record').wait(0)
        self.assertEqual([(row['verdict'], row['delivery']) for row in run.results('B')],
                         [('unjudged', 'accepted'), ('pass', 'accepted'), ('pass', 'accepted')])
        self.assertEqual([self.sat.command_ids(), other.command_ids()], [[MARK, NOOP, NOOP]] * 2)
        self.assertEqual(self.start_run('rejudge', run.folder).wait(0).verdicts(), run.verdicts())
        commands = self.folder / 'commands.csv'
        commands.write_text(commands.read_text().replace('count,inc,1', 'count,eq,1'))
        again = self.start_run('rejudge', run.folder, '--campaign', 'campaign.yaml').wait(1)
        self.assertEqual(again.verdicts('A')[1], 'pass')
        self.assertNotEqual(again.verdicts('A')[2], 'pass')

    def test_second_run_is_refused_and_a_held_one_is_resumed(self):
        self.links['A']['lag_s'] = LONG_LAG_S
        run = self.launch(WITH_CLEANUP)
        self.sat.wait_for_commands(2)
        self.assertIn('another run', self.launch(WITH_CLEANUP).wait(2).stderr)
        workers = self.kill_supervisor(run)
        self.wait_for_hold()
        self.assertTrue(all(map(is_alive, workers)))
        self.assert_cleaned_up(self.resume(run).wait())

    def test_cleanup_follows_a_crash_of_the_worker(self):
        self.links['A']['lag_s'] = LONG_LAG_S
        run = self.launch(WITH_CLEANUP)
        self.sat.wait_for_commands(2)
        os.kill(children(run.pid)[0], signal.SIGKILL)
        self.assert_cleaned_up(run.wait())


class EveryStream(EveryWay):
    def test_monitor_shows_values_and_keeps_a_run_out(self):
        self.sat.put(0x10, 1, b'\x7B')
        self.write_campaign()
        self.start('monitor', 'campaign.yaml', 'mode', '--every', '0.1').wait_for_output('123')
        self.assertIn('a monitor', self.launch(COUNTING).wait(2).stderr)
        self.assertEqual(self.sat.commands, [])

    def test_link_comes_back_and_no_command_is_repeated(self):
        self.sat.on(MARK, status=None)
        run = self.launch('command,on_fail\n'
                          'MARK,alarm\n'
                          'NOOP,\n')
        self.sat.wait_for_commands()
        self.interrupt(run)
        self.assertEqual([row['delivery'] for row in run.wait().results()], ['unknown', 'accepted'])
        self.assertEqual((run.verdicts()[1], self.sat.command_ids()), ('pass', [MARK, NOOP]))


class UdpAnswers(EveryWay, FleetCase):
    make_front_end = Answerer

    def test_monitor_says_why_it_shows_nothing(self):
        self.write_campaign()
        self.start('monitor', 'campaign.yaml').wait_for_output('answers only commands')

    def test_simulator_answers_the_sender(self):
        address = f'udp://127.0.0.1:{free_port()}'
        self.links['A'].update(command=address, telemetry=address)
        self.write_campaign()
        self.simulator('campaign.yaml')
        for _ in range(2):
            self.assertEqual(self.launch(COUNTING).wait(0).verdicts(), ['unjudged', 'pass', 'pass'])


class TcpListen(EveryStream, FleetCase):
    make_front_end = Caller

    def interrupt(self, run):
        self.front.hang_up()

    def call(self, port, source='127.0.0.1'):
        def attempt():
            with contextlib.suppress(ConnectionRefusedError):
                return socket.create_connection(('127.0.0.1', port), TIMEOUT_S, (source, 0))
        connection = wait_until(attempt, 'satrun to listen')
        self.addCleanup(connection.close)
        return connection

    def assert_turned_away(self, *where):
        with self.assertRaises(ConnectionResetError):
            self.call(*where).recv(1)

    def move_away(self, **keys):
        """Gives the link a port that the front end does not call."""
        port = free_port()
        self.links['A'].update(command=f'tcp-listen://127.0.0.1:{port}', telemetry=f'tcp-listen://127.0.0.1:{port}',
                               **keys)
        return port

    def test_second_connection_is_reset_and_the_first_goes_on(self):
        self.sat.on(MARK, status=None)
        run = self.launch(COUNTING)
        self.sat.wait_for_commands()
        self.assert_turned_away(self.front.command_port)
        self.front.reply(self.sat.commands[0])
        self.assertEqual(run.wait(0).verdicts(), ['unjudged', 'pass', 'pass'])
        self.assertTrue(told(run, 'connected already'))

    def test_only_the_host_in_from_gets_commands(self):
        port = self.move_away(**{'from': '127.0.0.2'})
        run = self.launch(COUNTING)
        self.assert_turned_away(port)
        self.assertEqual(len(self.call(port, '127.0.0.2').recv(FRAME_SIZE, socket.MSG_WAITALL)), FRAME_SIZE)
        wait_until(lambda: told(run, 'not the host'), 'the note')

    def test_command_whose_step_has_ended_reaches_no_later_connection(self):
        port = self.move_away()
        run = self.launch('action,command,timeout_s,on_fail\n'
                          ',SAFE,1.5,alarm\n'
                          ',MARK,,\n')
        run.wait_for_output('SAFE')
        self.wait_for_events(run, 'result')
        with self.call(port).makefile('rb') as stream:
            self.assertEqual(next(messages(stream.read)).id, MARK)
        self.assertTrue(told(run, 'no front end has connected'))

    def test_simulator_connects(self):
        self.move_away()
        self.write_campaign()
        self.simulator('campaign.yaml')
        for _ in range(2):
            self.assertEqual(self.launch(COUNTING).wait(0).verdicts(), ['unjudged', 'pass', 'pass'])

    def test_simulator_connects_again_after_an_outage(self):
        self.move_away()
        self.write_campaign()
        self.write('scenario.csv', 'command,action,duration_s\nMARK,disconnect,0.3\n')
        self.simulator('campaign.yaml', '--scenario', 'scenario.csv')
        run = self.launch('command,delay_s,on_fail\n'
                          'MARK,,alarm\n'
                          'NOOP,1,\n').wait()
        self.assertEqual(run.verdicts()[1], 'pass')
        self.assertIn(2, [row['number'] for row in events(run.folder, 'counter') if row['name'] == 'connections'])


class Serial(EveryStream, FleetCase):
    def make_front_end(self):
        return SerialDevice(self.folder / 'port')

    def interrupt(self, run):
        self.front.unplug()
        self.wait_for_events(run, 'result')
        outlast(0.5)  # so that some attempts find no port
        self.front.plug_in()

    def move_away(self, settings):
        """Gives the link a port that nobody reads."""
        far, port = pty.openpty()
        for descriptor in (far, port):
            self.addCleanup(os.close, descriptor)
        address = f'serial://{os.ttyname(port)}?{settings}'
        self.links['A'].update(command=address, telemetry=address)
        return far, port

    def test_rest_of_a_command_is_thrown_away_when_its_step_ends(self):
        far, _ = self.move_away('baud=250000')
        self.write('commands.csv', f'command,command_id,data,timeout_s,method\nLOAD,{MARK},{"AB" * 200000},1,none\n')
        run = self.launch('action,command,delay_s,on_fail\n'
                          ',LOAD,,alarm\n'
                          'wait,,60,\n')
        run.wait_for_output('LOAD')
        self.wait_for_events(run, 'result')
        self.assertLessEqual(len(os.read(far, 999999)), 4096)  # what the far side had taken already
        self.assertEqual(select.select([far], [], [], 1)[0], [])

    def test_port_is_made_raw_with_its_settings_and_locked(self):
        far, port = self.move_away('baud=9600&parity=odd&stop_bits=2&flow=rtscts')
        self.launch(COUNTING)
        wait_until(lambda: select.select([far], [], [], 0)[0], 'a command')
        inputs, outputs, control, local, _, speed, _ = termios.tcgetattr(port)
        wanted = termios.PARODD | termios.CSTOPB | termios.CRTSCTS
        self.assertEqual((inputs & (termios.ICRNL | termios.IXON), outputs, control & wanted, local, speed),
                         (0, 0, wanted, 0, termios.B9600))
        with self.assertRaises(BlockingIOError):
            fcntl.flock(port, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def test_port_that_another_program_has_locked_gets_nothing(self):
        fcntl.flock(self.front.port, fcntl.LOCK_EX)
        run = self.launch('command,timeout_s\n'
                          'MARK,1\n').wait(1)
        self.assertTrue(told(run, 'another program is using the port'))
        self.assertEqual(self.sat.commands, [])

    def test_command_that_flow_control_held_back_never_leaves(self):
        termios.tcflow(self.front.port, termios.TCOOFF)
        run = self.launch('command,timeout_s,on_fail\n'
                          'SAFE,1,alarm\n'
                          'NOOP,,\n')
        run.wait_for_output('SAFE')
        self.wait_for_events(run, 'result')
        termios.tcflow(self.front.port, termios.TCOON)
        self.assertEqual((run.wait(1).verdicts()[1], self.sat.command_ids()), ('pass', [NOOP]))

    def test_two_names_of_one_port_are_refused(self):
        self.links['A']['telemetry'] = f'serial://{os.ttyname(self.front.port)}?baud=115200'
        self.assertIn('the same port', self.launch(COUNTING).wait(2).stderr)

    def test_file_is_refused(self):
        self.links['A']['command'] = f'serial://{self.folder}/commands.csv?baud=9600'
        self.assertIn('not a serial port', self.launch(COUNTING).wait(2).stderr)

    def test_simulator_refuses_a_file_too(self):
        address = f'serial://{self.folder}/commands.csv?baud=9600'
        self.links['A'].update(command=address, telemetry=address)
        self.write_campaign()
        self.assertIn('not a serial port', self.satrun('sim', 'campaign.yaml', status=2).stderr)
