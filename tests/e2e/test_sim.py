"""`satrun sim` on real sockets."""
import io
import signal
import socket

from harness import Case, Message, TIMEOUT_S, campaign, frames, free_port
from harness.frame500 import COMMAND, REPLY, messages


class Simulator(Case):
    def setUp(self):
        super().setUp()
        self.command_port, self.telemetry_port = free_port(), free_port()
        self.write('telemetry.csv', '''
            packet,packet_id,parameter,bit_offset,bit_length,type
            HK,0x10,accepted,48,8,counter
            HK,0x10,level,56,8,uint
            ''')
        self.write('commands.csv', '''
            command,command_id,data,timeout_s,parameter,method,value
            *,,,,accepted,inc,1
            RAISE,1,05 00,60,level,inc,5
            CLEAR,1,06 00,60,level,eq,0
            ''')
        self.write('procedure.csv', 'command,on_fail\n'
                                    'RAISE,warn\n'
                                    'CLEAR,warn\n')
        self.write('campaign.yaml', campaign({'A': self.link(1), 'B': self.link(2)}))

    def link(self, number, **keys):
        return {'adapter': 'frame500', 'command': f'tcp://127.0.0.1:{self.command_port}', 'lag_s': 0.2,
                'telemetry': f'udp://127.0.0.1:{self.telemetry_port}', 'options': {'satellite': number},
                'stale_after_s': 60, **keys}

    def rehearse(self, *options, status):
        simulator = self.simulator('campaign.yaml', *options)
        run = self.run_procedure('campaign.yaml', 'procedure.csv', status=status)
        simulator.send_signal(signal.SIGINT)
        simulator.wait(0)
        return run

    def packets(self, *options, count):
        """The first packets of satellite A, as an independent receiver sees them."""
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as telemetry:
            telemetry.settimeout(TIMEOUT_S)
            telemetry.bind(('127.0.0.1', self.telemetry_port))
            simulator = self.simulator('campaign.yaml', '--only', 'A', '--period', '0.01', *options)
            stream = messages(telemetry.recv)
            packets = [next(stream).data for _ in range(count)]
            simulator.send_signal(signal.SIGTERM)
            simulator.wait(0)
        return packets

    def test_a_right_procedure_passes(self):
        self.assertEqual(self.rehearse(status=0).verdicts(), ['pass'] * 4)

    def test_each_adapter_and_transport(self):
        tcp, udp = f'tcp://127.0.0.1:{self.command_port}', f'udp://127.0.0.1:{self.command_port}'
        links = [self.link(1, telemetry=tcp),
                 self.link(1, telemetry=f'tcp://127.0.0.1:{self.telemetry_port}'),
                 self.link(1, telemetry=f'udp://127.255.255.255:{self.telemetry_port}'),
                 self.link(1, adapter='ccsds', options={'crc': True}, telemetry=tcp),
                 self.link(1, adapter='cfs', options={}, command=udp)]
        for link in links:
            with self.subTest(link=link):
                self.write('campaign.yaml', campaign({'A': link}, plugins=[link['adapter']]))
                self.assertEqual(self.rehearse(status=0).verdicts(), ['pass'] * 2)

    def test_each_front_end_broadcasts_from_its_own_socket(self):
        address, second = ('127.255.255.255', self.telemetry_port), f'tcp://127.0.0.1:{free_port()}'
        to_all = {'telemetry': 'udp://{}:{}'.format(*address)}
        self.write('campaign.yaml', campaign({'A': self.link(1, **to_all), 'B': self.link(2, **to_all),
                                              'C': self.link(3, command=second, **to_all)}))
        senders = {}
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as telemetry:
            telemetry.settimeout(TIMEOUT_S)
            telemetry.bind(address)
            self.simulator('campaign.yaml', '--period', '0.01')
            while len(senders) < 3:
                frame, sender = telemetry.recvfrom(1000)
                senders[next(messages(io.BytesIO(frame).read)).satellite] = sender
        self.assertTrue(senders[1] == senders[2] != senders[3], senders)

    def test_one_satellite_ignores_and_all_refuse(self):
        # Commands act in order, so the packet that shows MARK also shows all that RAISE did.
        self.correct('commands.csv', 'CLEAR,', 'MARK,1,07 00,60,mark,eq,1\nCLEAR,')
        self.write('campaign.sim.csv', 'action,parameter,value\nset,level,10\n')
        self.correct('telemetry.csv', 'HK,0x10,level', 'HK,0x10,mark,64,8,uint\nHK,0x10,level')
        self.write('procedure.csv', '''
            action,command,dictionary_criteria,parameter,method,value,when,timeout_s,on_fail
            send,RAISE,no,,none,,,,
            send,MARK,no,mark,eq,1,,,
            check,,,level,eq,15,before,60,warn
            send,CLEAR,,,,,,,warn
            ''')
        run = self.rehearse('--ignore', 'B:RAISE', '--refuse', 'CLEAR', status=1)
        self.assertEqual(run.verdicts('A'), ['unjudged', 'pass', 'pass', 'error'])
        self.assertEqual(run.verdicts('B'), ['unjudged', 'pass', 'fail', 'error'])
        self.assertEqual([row['delivery'] for row in run.results('B') if row['command']],
                         ['accepted', 'accepted', 'refused'])

    def test_names_in_options_are_utf8_in_any_locale(self):
        refused = self.satrun('sim', 'campaign.yaml', '--ignore', '加热', env={'LC_ALL': 'C'}, status=2)
        self.assertIn("'加热': commands.csv has no such command", refused.stderr)

    def test_a_command_acts_late(self):
        first = self.rehearse('--delay', 'A:RAISE=0.7', status=0).results('A')[0]
        self.assertGreaterEqual(float(first['elapsed_ms']), 700)

    def test_a_dropped_connection_comes_back(self):
        self.write('campaign.yaml', campaign({'A': self.link(1)}))
        self.write('faults.csv', 'command,action,duration_s\nRAISE,disconnect,0.2\n')
        self.simulator('campaign.yaml', '--scenario', 'faults.csv')
        with socket.create_connection(('127.0.0.1', self.command_port), TIMEOUT_S) as connection:
            connection.sendall(frames(Message(COMMAND, 1, 1, 77, b'\x05\x00'))[0])
            with connection.makefile('rb') as stream:
                self.assertEqual(list(messages(stream.read)), [Message(REPLY, 1, 1, 77)])
        self.write('procedure.csv', 'command\n'
                                    'CLEAR\n')
        self.assertEqual(self.run_procedure('campaign.yaml', 'procedure.csv').verdicts(), ['pass'])

    def test_a_scenario_gives_an_unconfigured_command_its_effect(self):
        self.write('campaign.sim.csv', 'command_id,data,action,parameter,value\n,,set,level,2\n9,AB,add,level,40\n')
        self.write('procedure.csv', '''
            action,command_id,data,timeout_s,parameter,method,value
            send,9,AB CD,60,,none,
            send,9,AC,60,,none,
            check,,,60,level,eq,42
            ''')
        self.simulator('campaign.yaml')
        run = self.run_procedure('campaign.yaml', 'procedure.csv', status=0)
        self.assertEqual(run.verdicts('A'), ['unjudged', 'unjudged', 'pass'])

    def test_transforms_are_undone(self):
        self.write('campaign.yaml', campaign({'A': self.link(1)}, plugins=['frame500', 'checksum']))
        self.write('procedure.csv', 'command,transform\n'
                                    'RAISE,cltu\n'
                                    'CLEAR,\n')
        self.assertEqual(self.rehearse('--transform', 'cltu', status=0).verdicts(), ['pass'] * 2)

    def test_the_seed_decides_the_noise(self):
        self.write('campaign.sim.csv', 'action,parameter,value\nset,level,100\nnoise,level,50\n')
        first, again, other = (self.packets('--seed', seed, count=10) for seed in (5, 5, 6))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)
        self.assertTrue(all(50 <= packet[7] <= 150 for packet in first))

    def test_it_keeps_to_loopback(self):
        # The simulator would only listen at this address, which no machine has, so nothing can be sent to it.
        self.write('campaign.yaml', campaign({'A': self.link(1, command=f'tcp://192.0.2.1:{self.command_port}')}))
        self.assertIn('--any-address', self.satrun('sim', 'campaign.yaml', status=2).stderr)

    def test_a_port_in_use_is_named(self):
        self.simulator('campaign.yaml')
        self.assertIn(str(self.command_port), self.satrun('sim', 'campaign.yaml', status=2).stderr)

    def test_every_fault_is_reported_in_one_go(self):
        self.write('bad.csv', '''
            satellite,command,action,parameter,value,duration_s
            ,,set,levle,1,
            ,,set,level,300,
            ,,ramp,level,3,
            ,RAISE,set,level,$none,
            Z,,silence,,,
            ,,loss,,2,
            ,,ignore,,,
            ,,explode,,,
            ,,hold,level,4,
            ''')
        said = self.satrun('sim', 'campaign.yaml', '--scenario', 'bad.csv', '--ignore', 'RAIZE', '--delay', 'CLEAR',
                           status=2).stderr
        for line in range(2, 11):
            self.assertIn(f'bad.csv:{line}: ', said)
        for text in ("did you mean 'level'", "did you mean 'RAISE'", 'COMMAND=SECONDS'):
            self.assertIn(text, said)
        self.assertIn('--period', self.satrun('sim', 'campaign.yaml', '--period', '0', status=2).stderr)
