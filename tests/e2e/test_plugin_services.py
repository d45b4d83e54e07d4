"""What ABI 1.1 offers an adapter, and what it keeps any adapter from doing."""
import contextlib
import socket
import threading

from harness import BUILD, LONG_LAG_S, wait_until
from harness.fleet import MARK, SAFE, FleetCase, events

PLUGINS = BUILD / 'tests' / 'plugins'
PASSWORD = 'correct-horse'


class LineFrontEnd:
    """Lists the lines of the adapter `repeating`, and echoes a log-in. It accepts a command if `hears(lines)`."""

    def __init__(self, case, hears, **options):
        self.lines = []
        self._hears = hears
        self._listener = socket.create_server(('127.0.0.1', 0))
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        case.addCleanup(self._listener.close)
        case.links['A'] = {'adapter': 'repeating', 'command': f'tcp://127.0.0.1:{self._listener.getsockname()[1]}',
                           'options': options}

    def _serve(self):
        with contextlib.suppress(OSError), self._listener.accept()[0] as connection:
            for line in connection.makefile():
                self.lines.append(line.strip())
                if line.startswith('LOGIN'):
                    connection.sendall(line.encode())
                elif self._hears(self.lines):
                    connection.sendall(f'R {line.split()[4]}\n'.encode())

    def all_lines(self):
        wait_until(lambda: not self._thread.is_alive(), 'the connection to end')
        return self.lines


class Repeats(FleetCase):
    def check_nothing_leaves_after_the_step(self, plugin, by):
        for window_s in self.windows():
            front = LineFrontEnd(self, lambda lines: False, by=by)
            run = self.launch('action,command,timeout_s,on_fail,delay_s\n'
                              f',MARK,{window_s / 2},warn,\n'
                              f'wait,,,,{window_s / 2}\n', plugins=[PLUGINS / plugin]).wait()
        result, repeats = events(run.folder, 'result')[0], events(run.folder, 'repeat')
        during = [repeat for repeat in repeats if repeat['sequence'] < result['sequence']]
        self.assertEqual((result['status'], result['delivery']), ('error', 'unknown'))
        self.assertTrue(during)
        self.assertEqual((len(front.all_lines()), len(repeats)), (1 + len(during), len(during) + 1))
        self.assertIn('not allowed to repeat command number 1', run.stdout)
        self.assertIn('repeat refused', (run.folder / 'report.html').read_text(encoding='utf-8'))
        return run

    def test_through_the_host(self):
        run = self.check_nothing_leaves_after_the_step('repeating.so', 'host')
        self.assertEqual([note['text'] for note in events(run.folder, 'plugin_note')], ['1 left', '1 expired'])

    def test_abi_1_0_adapter_that_sends_the_frame_as_its_own(self):
        self.check_nothing_leaves_after_the_step('repeating_frozen.so', 'send')

    def test_abi_1_0_adapter_that_flags_its_repeats(self):
        self.check_nothing_leaves_after_the_step('repeating_frozen.so', 'flagged')

    def test_plugin_test_finds_an_adapter_that_never_gives_up(self):
        for plugin, by in (('repeating.so', 'host'), ('repeating_frozen.so', 'send')):
            run = self.satrun('plugin', 'test', PLUGINS / plugin, '--example', f'repeating=by: {by}', status=1)
            self.assertIn('tries to send a command again that has expired', run.stdout)

    def test_repeat_makes_up_for_a_lost_frame(self):
        front = LineFrontEnd(self, lambda lines: len(lines) > 1)
        run = self.launch('command\nMARK\nMARK\n', plugins=[PLUGINS / 'repeating.so']).wait()
        self.assertEqual([row['delivery'] for row in run.results()], ['accepted'] * 2)
        self.assertEqual(front.all_lines()[:2], [f'C0 id {MARK} no 1'] * 2)
        self.assertEqual([note['text'] for note in events(run.folder, 'plugin_note')][:3],
                         ['1 left', '1 finished', '2 left'])


class Secrets(FleetCase):
    def start_logging_in(self, **options):
        front = LineFrontEnd(self, lambda lines: True, **options)
        return front, self.launch('command\nMARK\n', '--record', '--verbose', plugins=[PLUGINS / 'repeating.so'],
                                  env={'REPEATING_PASSWORD': PASSWORD})

    def test_secret_is_on_the_wire_and_nowhere_else(self):
        front, run = self.start_logging_in()
        run.wait()
        self.assertEqual(front.all_lines()[:2], [f'LOGIN {PASSWORD}', f'C0 id {MARK} no 1 {PASSWORD}'])
        kept = run.everything_kept()
        self.assertNotIn(PASSWORD.encode(), kept + run.stdout.encode())
        self.assertNotIn(PASSWORD.encode().hex(), run.stdout.lower().replace(' ', ''))
        self.assertEqual(kept.count(b'LOGIN ' + b'*' * len(PASSWORD) + b'\n'), 2)

    def test_secret_in_the_campaign_is_refused(self):
        _, run = self.start_logging_in(password=PASSWORD)
        self.assertIn('option password holds a secret', run.wait(2).stderr)


class Reconnection(FleetCase):
    def test_cleanup_gets_a_new_connection_from_a_front_end_that_stopped_answering(self):
        for window_s in self.windows():
            satellite, connections = self.add_satellite(lag_s=LONG_LAG_S), []
            satellite.on(MARK, status=None)
            satellite.on(SAFE, lambda command: (connections.append(satellite.front.connections_seen),
                                                satellite.put(0x10, 1, b'\x09')))
            run = self.launch('action,command,timeout_s\n'
                              f',MARK,{window_s}\n'
                              'cleanup,,\n'
                              ',SAFE,\n').wait()
        self.assertEqual((run.verdicts(), connections), (['error', 'pass'], [2]))
        self.assertIn('the front end has stopped answering', run.stdout)
