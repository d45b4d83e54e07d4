"""Only the live stream is evidence, a restart is seen, and an unreachable host refuses a command."""
import contextlib
import itertools
import socket
import struct
import threading

from harness import Case, free_port
from harness.fleet import events

OURS, NEIGHBOUR = '127.0.0.2', '127.0.0.3'
OPEN = ('command,timeout_s\n'
        'OPEN,{}\n')


class Streams(Case):
    """A satellite with one valve, which speaks space packets over UDP."""

    def setUp(self):
        super().setUp()
        self.port, self.command_port, self.commands = free_port(), free_port(), []
        self.write('telemetry.csv', '''
            packet,packet_id,parameter,bit_offset,bit_length,type
            HK,9,valve,48,8,uint
            ''')
        self.write('commands.csv', '''
            command,command_id,data,timeout_s,parameter,method,value
            OPEN,1,01,60,valve,eq,1
            MARK,2,02,60,,none,
            ''')

    def send(self, count, valve, host=OURS):
        """Each packet comes from a new port, which must not matter."""
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            sender.bind((host, 0))
            sender.sendto(struct.pack('>HHHB', 9, 0xC000 | count % 0x4000, 0, valve), ('127.0.0.1', self.port))

    def serve(self, tick, listen=True):
        """Takes commands, and calls `tick(n)` every 50 ms until the test ends."""
        uplink, ended = socket.socket(socket.AF_INET, socket.SOCK_DGRAM), threading.Event()
        uplink.setblocking(False)
        uplink.bind((OURS, self.command_port if listen else 0))

        def loop():
            for n in itertools.count():
                if ended.wait(0.05):
                    return
                with contextlib.suppress(BlockingIOError):
                    self.commands.append(uplink.recv(100))
                tick(n)

        thread = threading.Thread(target=loop)
        thread.start()
        for cleanup in (uplink.close, thread.join, ended.set):
            self.addCleanup(cleanup)

    def describe(self, keys='', host=OURS):
        self.write('campaign.yaml', f'''
            plugins: [ccsds]
            satellites:
              - id: A
                commands: commands.csv
                telemetry: telemetry.csv
                links:
                  bus: {{adapter: ccsds, {keys} lag_s: 0.2, command: 'udp://{host}:{self.command_port}',
                        telemetry: 'udp://127.0.0.1:{self.port}'}}
            ''')

    def judge(self, procedure, *verdicts, **link):
        """Runs it, and judges its capture to the same verdicts. A `{}` is a window that needs packets."""
        self.describe(**link)
        for window_s in self.windows():
            self.commands.clear()
            self.write('procedure.csv', procedure.format(2 * window_s))
            run = self.run_procedure('campaign.yaml', 'procedure.csv', '--record')
        self.assertIn(run.verdicts(), verdicts, run.transcript())
        again = self.start_run('rejudge', run.folder).wait()
        self.assertEqual(again.verdicts(), run.verdicts(), again.transcript())
        for text in ('other streams on bus', 'has restarted'):
            self.assertEqual(self.told(again, text), self.told(run, text), text)
        return run

    @staticmethod
    def told(run, text):
        return sum(text in str(event) for kind in ('alarm', 'note') for event in events(run.folder, kind))

    def test_playback_is_counted_and_warned_of_once(self):
        since = []

        def tick(n):
            self.send(5000 + n, 0)
            since[:] = (since or [n]) if self.commands else []
            if since and n > since[0] + 5:
                self.send(1400 + n, 1)

        self.serve(tick)
        run = self.judge(OPEN, ['fail'], ['error'])
        self.assertEqual(self.told(run, 'other streams on bus'), 1)
        self.assertIn('packets of other streams', (run.folder / 'report.html').read_text())

    def test_commands_host_wins_over_a_neighbour_that_sends_first(self):
        self.serve(lambda n: (self.send(n, 1, NEIGHBOUR), self.send(n, len(self.commands))))
        self.judge(OPEN.format(60), ['pass'])

    def test_from_names_the_sender(self):
        self.serve(lambda n: (self.send(n, 1), self.send(n, len(self.commands), NEIGHBOUR)))
        self.judge(OPEN.format(60), ['pass'], keys=f'from: {NEIGHBOUR},')

    def test_telemetry_may_come_from_another_host_and_be_filtered(self):
        self.serve(lambda n: self.send(16000 + 100 * n, len(self.commands), NEIGHBOUR))
        self.judge(OPEN.format(60), ['pass'])

    def test_two_streams_from_the_start_are_an_error(self):
        self.serve(lambda n: (self.send(5000 + n, 0), self.send(1400 + n, 0)))
        run = self.judge(OPEN, ['error'])
        self.assertIn('live', run.results()[0]['reason'])

    def test_restart_is_no_proof(self):
        counts = itertools.count()
        self.serve(lambda n: self.send(next(counts), 1) if self.commands else self.send(5000 + n, 0))
        run = self.judge(OPEN.format(60), ['error'])
        self.assertEqual(self.told(run, 'has restarted'), 1)

    def test_simulated_reboot_restarts_the_counts(self):
        self.describe(host='127.0.0.1')
        self.write('scenario.csv', '''
            command,action
            OPEN,reboot
            ''')
        self.write('commands.csv', '''
            command,command_id,data,parameter,method,value
            OPEN,1,01,,none,
            ''')
        self.simulator('campaign.yaml', '--scenario', 'scenario.csv')
        for window_s in self.windows():  # in which the counts rise far enough for a restart to show
            self.write('procedure.csv', f'''
                action,command,parameter,method,value,timeout_s,delay_s
                wait,,,,,,{window_s}
                send,OPEN,valve,eq,2,60,
                ''')
            run = self.run_procedure('campaign.yaml', 'procedure.csv', status=1)
        self.assertEqual((run.verdicts(), self.told(run, 'has restarted')), (['error'], 1))

    def test_unreachable_cleanup_stays_owed_in_its_order(self):
        self.serve(lambda n: self.send(n, 0), listen=False)
        self.describe()
        self.write('procedure.csv', '''
            action,command,parameter,method,value,timeout_s
            check,,valve,eq,0,60
            cleanup,,,,,
            send,MARK,,,,
            send,OPEN,,,,1
            ''')
        run = self.start_run('run', 'campaign.yaml', 'procedure.csv', '--record')
        run.wait_for_output('unreachable')
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as uplink:
            uplink.bind((OURS, self.command_port))
            run.wait(1)
            self.assertEqual([uplink.recv(100, socket.MSG_DONTWAIT)[-1] for _ in range(2)], [2, 1])
            self.assertRaises(BlockingIOError, uplink.recv, 100, socket.MSG_DONTWAIT)
        self.assertEqual([row['delivery'] for row in run.results()[-3:]], ['refused', 'sent', 'sent'])
        self.assertEqual(self.start_run('rejudge', run.folder).wait(1).verdicts(), run.verdicts())

    def test_unreachable_command_is_refused_and_the_next_one_leaves(self):
        self.serve(lambda n: self.send(n, 0), listen=False)
        self.describe()
        self.write('procedure.csv', '''
            action,command,parameter,method,value,timeout_s,on_fail
            send,MARK,,,,,warn
            check,,valve,eq,7,60,
            send,MARK,,,,,
            ''')
        run = self.start_run('run', 'campaign.yaml', 'procedure.csv')
        run.wait_for_output('unreachable')
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as uplink:
            uplink.bind((OURS, self.command_port))
            self.send = lambda count, valve, send=self.send: send(count, 7)
            run.wait()
            self.assertEqual(uplink.recv(100, socket.MSG_DONTWAIT)[-1], 2)
        self.assertEqual([row['delivery'] for row in run.results()[::2]], ['refused', 'sent'])
        self.assertNotIn('front end', run.results()[0]['reason'])
