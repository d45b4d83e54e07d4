"""The web console, over HTTP and in a browser."""
import http.client
import json
import re
import socket
from contextlib import closing

from browser import open_browser
from console_case import FIRE, HOLD, MARKUP, PING, SAFE, ConsoleCase
from harness import TIMEOUT_S, free_port, wait_until

ABORT = json.dumps({'request': 'abort', 'satellite': None})


class Served(ConsoleCase):
    def serve(self, *arguments):
        self.run_process = self.start_procedure('--web', *arguments)
        self.run_process.wait_for_output('Watching only')
        (self.port, self.acting), (_, self.watching) = re.findall(r'http://127\.0\.0\.1:(\d+)/#(\w+)',
                                                                  self.run_process.stdout)


class Http(Served):
    def setUp(self):
        super().setUp()
        self.prepare(HOLD, 'A')

    def open(self, path, body=None, **headers):
        connection = http.client.HTTPConnection('127.0.0.1', int(self.port), timeout=TIMEOUT_S)
        self.addCleanup(connection.close)
        connection.request('POST' if body else 'GET', path, body, headers)
        response = connection.getresponse()
        self.addCleanup(response.close)
        return response

    def test_only_the_right_token_host_and_origin_get_in(self):
        self.serve()
        self.satellites['A'].wait_for_commands()
        for token in ('', self.acting[:-1], self.acting + '0', 'f' * 32):
            self.assertEqual(self.open(f'/events?token={token}').status, 403)
            self.assertEqual(self.open(f'/request?token={token}', ABORT).status, 403)
        act = f'/request?token={self.acting}'
        for headers in ({'Host': 'other.invalid'}, {'Host': 'localhost.other.invalid'}, {'Origin': 'null'},
                        {'Origin': 'http://other.invalid'}, {'Origin': 'http://127.0.0.1:1'}):
            self.assertEqual(self.open(act, ABORT, **headers).status, 403)
        self.assertIn(b'may only watch', self.open(f'/request?token={self.watching}', ABORT).read())
        self.assertEqual(self.open(act).status, 404)
        self.assertEqual(self.open(act, 'x', **{'Content-Length': '8193'}).status, 413)
        self.assertIn("default-src 'none'", self.open('/').getheader('Content-Security-Policy'))
        self.assertEqual(self.satellites['A'].command_ids(), [PING])

        # As through a tunnel, which changes the port.
        reply = self.open(act + '&user=li', ABORT, Host='localhost:9', Origin='http://localhost:9')
        self.assertEqual(reply.status, 200)
        self.run_process.wait()
        self.assertEqual(self.operator_actions(), [('abort', 'li (web, 127.0.0.1)', None)])
        for path in self.run_process.folder.iterdir():
            self.assertNotRegex(path.read_bytes(), f'{self.acting}|{self.watching}'.encode())

    def test_idle_connections_and_too_many_streams_leave_the_operator_in(self):
        self.serve()
        streams = [self.open(f'/events?token={self.acting}') for _ in range(33)]
        self.assertEqual([stream.status for stream in streams], [200] * 32 + [503])
        idle = [socket.create_connection(('127.0.0.1', self.port), TIMEOUT_S) for _ in range(150)]
        for connection in idle:
            self.addCleanup(connection.close)
        self.assertEqual(idle[0].recv(1), b'')
        self.assertEqual(self.open(f'/request?token={self.acting}', ABORT).status, 200)
        messages = (json.loads(line[len('data:'):]) for line in streams[0] if line.strip())
        self.assertTrue(any(message['run']['state'] != 'running' for message in messages if 'run' in message))
        self.run_process.wait()

    def test_a_port_can_be_chosen_and_a_busy_one_refuses_the_run(self):
        port = free_port()
        with closing(socket.create_server(('127.0.0.1', port))):
            for listen, message in ((port, 'in use'), ('127.0.0.1:99999', 'ADDRESS:PORT'), (':80', 'ADDRESS:PORT')):
                run = self.run_procedure('campaign.yaml', 'procedure.csv', '--web-listen', listen, status=2)
                self.assertIn(message, run.stderr)
                self.assertFalse(run.folder.exists())
        self.serve('--web-listen', port)
        self.assertEqual(int(self.port), port)


class Page(Served):
    def visit(self, token):
        self.page.visit('about:blank')
        self.page.visit(f'http://127.0.0.1:{self.port}/#{token}')

    def setUp(self):
        super().setUp()
        self.page = open_browser(self)

    def choose(self, choice):
        self.page.click(f'#choices button[value={choice}]:enabled')

    def test_answering_steering_and_the_end(self):
        self.prepare(HOLD.replace('PING', 'FIRE'), 'A', 'B')
        self.serve()
        page = self.page
        self.visit(self.acting)
        page.type('#user', '李')
        page.wait_for_text('#questions', 'and 1 more')
        page.click('#questions button')
        page.type('#reason', 'all clear\n')
        page.type('#whom', 'All')
        self.assertEqual(self.satellites['A'].commands, [])
        self.choose('yes')
        page.wait_for_text('#totals', '2\npassed')

        page.click('#satellites tr:nth-child(2)')
        page.click('[data-order=abort]')
        page.wait_for_text('#dialog-title', 'Abort B?')
        self.choose('abort')
        page.wait_for_text('#satellites tr:nth-child(2)', 'stopped')
        self.assertEqual([satellite.command_ids() for satellite in self.satellites.values()], [[FIRE], [FIRE, SAFE]])
        page.click('#satellites tr:nth-child(2)')
        page.click('[data-order=abort]')
        self.choose('abort')
        page.wait_for_text('#banner', 'The run is over')
        self.run_process.wait()
        self.assertEqual(self.operator_actions()[:2], [('yes', '李 (web, 127.0.0.1)', 'all clear')] * 2)
        self.assertEqual(page.errors(), [])

    def test_alarms_failures_and_plots_with_markup_as_text(self):
        self.prepare('step,action,command,on_fail,delay_s\n'
                     f'{MARKUP},send,DEAD,warn,\n'
                     'soak,wait,,,3600\n', '<b>A</b>')
        self.satellites['<b>A</b>'].put(0x10, 2, MARKUP.encode())
        self.set_volts('<b>A</b>', 250)
        self.serve()
        page = self.page
        self.visit(self.acting)
        page.wait_for_text('#failures', MARKUP)
        page.wait_for_text('#satellites', '<b>A</b>')
        page.click('#alarms button')
        page.wait_for_text('#alarms', 'acknowledged')
        for words, name, reading in (('hk VOL', 'HK.volts', '250 V'), ('note', 'HK.note', MARKUP)):
            page.type('#search', words)
            wait_until(lambda: page.texts('#found button') == [name], 'the search')
            page.click('#found button')
            page.wait_for_text('.readings', reading)
        self.set_volts('<b>A</b>', 77)
        page.wait_for_text('.readings', '77 V')
        page.evaluate("(m = document.querySelector('#matrix'), r = m.getBoundingClientRect(), m.dispatchEvent("
                      "new MouseEvent('mousemove', {clientX: r.x + 100, clientY: r.y + 28})))")
        self.assertEqual(page.texts('#pointed'), [f'<b>A</b> · {MARKUP} DEAD · fail'])
        self.assertEqual(page.texts('img'), [])
        self.assertEqual(page.errors(), [])

    def test_a_watcher_gets_no_controls_and_a_stranger_nothing(self):
        self.prepare('command\n'
                     'FIRE\n', 'A')
        self.serve()
        self.visit(self.watching)
        self.page.wait_for_text('#watching', 'Watching only')
        self.page.wait_for_text('#questions', 'FIRE')
        self.assertEqual(self.page.texts('button'), [])
        self.visit('0' * 32)
        self.page.wait_for_text('#banner', 'refused')
        self.assertEqual(self.page.texts('#satellites tr'), [])
