"""The web console, over HTTP."""
import http.client
import json
import socket
from contextlib import closing

from console_case import FIRE, HOLD, PING, ConsoleCase
from harness import TIMEOUT_S, free_port

ABORT = json.dumps({'request': 'abort', 'satellite': None})


class Http(ConsoleCase):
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
        self.assertNotRegex(self.run_process.everything_kept(), f'{self.acting}|{self.watching}'.encode())

    def test_an_answer_needs_a_name_and_a_scripted_run_ends_by_itself(self):
        self.write('procedure.csv', 'command\nFIRE\n')
        self.serve()
        control = self.attach()
        question, = control.wait_until(lambda: control.view['questions'])
        yes = json.dumps({'request': 'answer', 'satellite': 'A', 'question': question['question'], 'choice': 'yes'})
        act = f'/request?token={self.acting}'
        for user in ('', '&user=', '&user=%20'):
            self.assertIn(b'needs your name', self.open(act + user, yes).read())
        self.assertEqual(self.open(f'/close?token={self.acting}', '{}').status, 404)
        self.assertEqual(self.open(f'/report.html?token={self.watching}').status, 404)
        for query in ('', 'parameter=--help&from=1&to=2&points=9', 'parameter=volts&from=x&to=2&points=9'):
            self.assertEqual(self.open(f'/past?token={self.acting}&{query}').status, 400)
        script = self.open(f'/events?token={self.acting}')
        self.open(f'/events?token={self.watching}&page=')
        self.assertEqual(self.open(act + '&user=li', yes).status, 200)
        self.run_process.wait(0)
        self.assertIn(b'"headline":"Passed"', script.read())
        self.assertEqual(self.satellites['A'].command_ids(), [FIRE])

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
