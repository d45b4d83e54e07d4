"""When a plugin takes its worker down, the cleanup still goes out."""
import contextlib
import os
import signal
import socket
import threading

from harness import BUILD, TIMEOUT_S, free_port, outlast, wait_until
from harness.fleet import DEAD, HOUSEKEEPING, MARK, NOOP, SAFE, FleetCase, children, state, stop

PLUGINS = ('frame500', BUILD / 'tests' / 'plugins' / 'faulty.so')
COMMAND, REPLY, HELLO, WELCOME, KEEP_ALIVE = range(2, 7)


class FaultyFrontEnd:
    """Speaks the faulty adapter's protocol: accepts each command and log-in, and lists the kinds of all its frames."""

    def __init__(self, case, fault):
        self.kinds = []
        self._listener = socket.create_server(('127.0.0.1', free_port()))
        case.links['A'] = {'adapter': 'faulty', 'command': f'tcp://127.0.0.1:{self._listener.getsockname()[1]}',
                           'options': {'fault': fault}}
        thread = threading.Thread(target=self._serve, daemon=True)
        thread.start()
        case.addCleanup(self._listener.close)
        case.addCleanup(thread.join, TIMEOUT_S)
        case.addCleanup(self._listener.shutdown, socket.SHUT_RDWR)

    def _serve(self):
        with contextlib.suppress(OSError):
            while True:
                connection = self._listener.accept()[0]
                with contextlib.suppress(ConnectionError), connection, connection.makefile('rb') as stream:
                    while head := stream.read(5):
                        kind, command_id, sequence, _, length = head
                        stream.read(length)
                        self.kinds.append(kind)
                        if kind in (COMMAND, HELLO):
                            connection.sendall(bytes([kind + 1, command_id, sequence, 0, 0]))


class CrashCleanup(FleetCase):
    def blamed(self, procedure, word):
        run = self.launch(procedure, plugins=PLUGINS).wait(1)
        reasons = [row['reason'] for row in run.results() if row['verdict'] == 'error']
        self.assertTrue(reasons and 'faulty' in reasons[0] and word in reasons[0], run.results())
        return run

    def test_cleanup_goes_out_after_one_death(self):
        satellite = self.add_satellite()
        for kind, word in (('crash', 'SIGSEGV'), ('exit', 'exit(0)'), ('hang', 'hung'), ('spin', 'hung')):
            with self.subTest(kind):
                satellite.commands.clear()
                run = self.blamed(f'''
                    action,command,parameter,method,value
                    ,NOOP,,,
                    check,,count,faulty,{kind} in sample
                    ,NOOP,,,
                    cleanup,,,,
                    ,MARK,,,
                    ''', word)
                self.assertEqual(run.verdicts(), ['pass', 'error', 'not_run', 'unjudged'])
                self.assertEqual(satellite.command_ids(), [NOOP, MARK])

    def test_worker_that_is_not_let_run_inside_a_plugin_has_not_hung(self):
        satellite = self.add_satellite()
        run = self.launch('command,transform\n'
                          'NOOP,\n'
                          'MARK,faulty(stop in apply)\n', plugins=PLUGINS)
        satellite.wait_for_commands()
        worker = children(run.pid)[0]
        wait_until(lambda: state(worker) == 'T', 'the worker to stand still')
        outlast(8)  # a hang is 5 s, and is looked for once a second
        os.kill(worker, signal.SIGCONT)
        self.assertEqual(run.wait(0).verdicts(), ['pass', 'unjudged'])

    def test_safing_that_only_the_journal_knows_of_is_not_sent_again(self):
        satellite = self.add_satellite()
        run = self.launch('action,command\n'
                          ',DEAD\n'
                          'cleanup,\n'
                          ',SAFE\n')
        satellite.wait_for_commands()
        worker = children(run.pid)[0]
        stop(run.pid)
        satellite.put(HOUSEKEEPING, 1, bytes([77]))
        satellite.wait_for_commands(2)
        os.kill(worker, signal.SIGKILL)
        run.send_signal(signal.SIGCONT)
        rows = run.wait(1).results()
        self.assertEqual(satellite.command_ids(), [DEAD, SAFE])
        self.assertIn([row['delivery'] for row in rows if row['command'] == 'SAFE'], (['accepted'], ['unknown']))

    def test_result_just_before_a_crash_is_kept(self):
        satellite = self.add_satellite()
        run = self.blamed('command,transform\n'
                          'NOOP,\n'
                          'MARK,faulty(crash in apply)\n', 'SIGSEGV')
        self.assertEqual((run.verdicts(), satellite.command_ids()), (['pass', 'error'], [NOOP]))

    def test_cleanup_row_that_always_crashes_is_passed_over(self):
        satellite = self.add_satellite()
        self.blamed('''
            action,command,transform,timeout_s
            ,NOOP,,
            cleanup,,,
            ,SAFE,faulty(crash in apply),
            ,MARK,,3
            ''', 'SIGSEGV')
        satellite.wait_for_commands(2)
        self.assertEqual(satellite.command_ids(), [NOOP, MARK])

    def test_neighbours_in_the_worker_lose_no_cleanup_command(self):
        front = self.front_end()
        satellites = [self.add_satellite(name, front) for name in 'ABC']
        for crashing in ('B', 'A|B|C'):
            with self.subTest(crashing):
                for satellite in satellites:
                    satellite.commands.clear()
                self.blamed(f'''
                    satellite,action,command,transform,timeout_s
                    ,,DEAD,faulty(crash in apply),
                    ,cleanup,,,
                    {crashing},,SAFE,faulty(crash in apply),
                    ,,MARK,,3
                    ''', 'SIGSEGV')
                wait_until(lambda: all(satellite.commands for satellite in satellites), 'the front end to read them')
                self.assertEqual([satellite.command_ids() for satellite in satellites], [[MARK]] * 3)

    def with_adapter(self, fault, word):
        front = FaultyFrontEnd(self, fault)
        run = self.blamed('action,command,timeout_s\n'
                          ',MARK,\n'
                          'cleanup,,\n' + ',MARK,3\n' * 3, word)
        return run, front.kinds.count(COMMAND)

    def test_adapter_that_cannot_take_a_reply_still_sends_all_the_cleanup(self):
        for fault, word in (('crash in receive', 'SIGSEGV'), ('fail in receive', 'failing on purpose')):
            with self.subTest(fault):
                self.assertEqual(self.with_adapter(fault, word)[1], 4)

    def test_adapter_that_can_send_nothing_is_given_up(self):
        for fault in ('crash in connected', 'crash in encode'):
            with self.subTest(fault):
                run, sent = self.with_adapter(fault, 'SIGSEGV')
                self.assertEqual(([row['command'] for row in run.results()].count('MARK'), sent), (4, 0))

    def test_log_in_comes_before_the_first_command(self):
        front = FaultyFrontEnd(self, 'log in connected')
        self.launch('command,delay_s\n'
                    'MARK,3\n'
                    'MARK,\n', plugins=PLUGINS).wait(0)
        self.assertEqual(front.kinds[0], HELLO)
        self.assertIn(KEEP_ALIVE, front.kinds)
