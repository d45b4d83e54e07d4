"""Whatever else goes on at the service, an operator can still abort a run or send its cleanup."""
import errno
import json
import os
import select
import socket
from contextlib import closing, suppress

from floor_case import HOLD, FloorCase, Visitor, kill_runs_in, wait_for_no_runs_in
from harness import TIMEOUT_S, wait_until
from harness.fleet import NOOP, SAFE

CHECK = '/start?campaign=campaign.yaml&procedure=slow.csv'


class Steering(FloorCase):
    def setUp(self):
        super().setUp()
        self.satellite = self.add_satellite(lag_s=0.05)
        self.write_campaign(HOLD, floor=['chamber'])
        self.serve()

    def start_soak(self):
        self.lead.start()
        return self.lead.wait_for_step('soak')

    def assert_safed(self):
        self.satellite.wait_for_commands(2)
        self.assertEqual(self.satellite.command_ids(), [NOOP, SAFE])

    def begin_slow_checks(self, count):
        """They wait for a called procedure, which is a pipe. Gives their sockets."""
        self.write('slow.csv', 'action,value\ncall,pipe\n')
        os.mkfifo(self.folder / 'pipe')
        connections = [self.lead.send('GET', CHECK) for _ in range(count)]
        for connection in connections:
            self.addCleanup(connection.close)

        def open_pipe():
            try:
                return open(os.open(self.folder / 'pipe', os.O_WRONLY | os.O_NONBLOCK), 'w')
            except OSError as error:
                self.assertEqual(error.errno, errno.ENXIO)
        self.addCleanup(wait_until(open_pipe, 'a check').close)
        return [connection.sock for connection in connections]

    def test_those_who_watch_leave_room_for_an_operator(self):
        run = self.start_soak()
        self.assertEqual([one.status for one in self.watch(self.account('vi', 'viewer'), run, 17)], [200] * 16 + [503])
        for _ in range(5):
            streams = self.watch(Visitor(self.service.address).sign_in('vi'), run, 16)
        self.assertEqual(streams[0].status, 503)
        self.assertEqual(self.watch(self.lead, run, 1)[0].status, 200)
        self.lead.order(run, 'abort')
        self.assert_safed()

    def test_idle_connections_keep_nobody_out(self):
        run = self.start_soak()
        stream, = self.watch(self.lead, run, 1)
        idle = []
        for _ in range(520):
            idle.append(socket.create_connection(('127.0.0.1', self.service.port), TIMEOUT_S))
            self.addCleanup(idle[-1].close)
        self.lead.order(run, 'abort')
        self.assertEqual(idle[0].recv(1), b'')
        self.assertTrue(any(b'"stopped"' in line for line in stream))

    def test_slow_pages_hold_back_no_cleanup(self):
        run = self.start_soak()
        kill_runs_in(self.folder)
        self.lead.wait_for_run('interrupted')
        checks = self.begin_slow_checks(8)
        self.lead.post(f'/runs/{run}/resume', cleanup='yes')
        self.assert_safed()
        self.assertEqual(select.select(checks, [], [], 0)[0], [])

    def test_orders_arrive_after_the_lock_file_was_removed(self):
        run = self.start_soak()
        (self.folder / 'relay.lock').unlink()
        wait_until(lambda: self.lead.order(run, 'abort', None).status == 200, 'the order')
        self.assert_safed()

    def test_a_slow_question_about_claims_holds_up_no_run(self):
        with closing(socket.socket(socket.AF_UNIX)) as slow:
            slow.connect(str(self.folder / '.satrun-floor/claims.sock'))
            run = self.start_run('run', 'campaign.yaml', 'procedure.csv')

            def drip():
                with suppress(OSError):
                    slow.send(b' ')
                return self.satellite.commands or run.status is not None
            wait_until(drip, 'the first command')
        self.satellite.wait_for_commands()

    def test_only_a_cleanup_goes_on_without_a_lock_of_which_the_floor_says_nothing(self):
        other = self.add_satellite('B')
        self.write_campaign('''
            action,command,value,satellite,description
            prompt,,,,Go on
            lock,,oven,B,
            send,NOOP,,B,
            unlock,,oven,B,
            cleanup,,,,
            lock,,chamber,,
            send,SAFE,,,
            unlock,,chamber,,
            ''', floor=['chamber', 'oven'])
        self.lead.start(only=['A', 'B'])
        questions = [self.lead.wait_for_question('prompt', name) for name in 'AB']
        self.service.kill()
        with closing(socket.socket(socket.AF_UNIX)) as control:
            control.connect(str(self.folder / 'satrun-runs/one/control.sock'))
            for _, question in questions:
                control.sendall(json.dumps({'request': 'answer', 'choice': 'continue', **question}).encode() + b'\n')
            self.satellite.wait_for_commands()
        self.assertEqual((self.satellite.command_ids(), other.command_ids()), ([SAFE], []))
        self.service.start()
        other.wait_for_commands(2)
        self.lead.wait_for_run('failed')
        wait_for_no_runs_in(self.folder)
        self.assertEqual((self.folder / 'satrun-runs/one/satrun.log').read_text().count('A alarm: cleanup goes on'), 1)
