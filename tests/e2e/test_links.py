"""Links of every kind, and what goes wrong on them."""
import contextlib
import ctypes
import itertools
import select
import signal
import socket
import struct
import threading
from pathlib import Path

from harness import TIMEOUT_S, Message, frames, free_port, wait_until
from harness.fleet import DEAD, HOUSEKEEPING, MARK, NOOP, FleetCase, children, events, journal_of, stalled, stop
from harness.frame500 import COMMAND, TELEMETRY

TWO_NOOPS = ('command\n'
             'NOOP\n'
             'NOOP\n')


def has_ipv6():
    with contextlib.suppress(OSError), socket.socket(socket.AF_INET6) as probe:
        probe.bind(('::1', 0))
        return True
    return False


def is_connected_to(port):
    """Whether the kernel still has a TCP socket, in any state, whose peer is this port."""
    return any(line.split()[2].endswith(f':{port:04X}') for line in Path('/proc/net/tcp').read_text().splitlines())


def counter(run, name):
    return [event['number'] for event in events(run.folder, 'counter') if event['name'] == name][-1]


class Kinds(FleetCase):
    def one_to_many(self, host, suffix='', **link):
        """Two satellites, each in its own worker, hear the same datagrams. Only the first obeys."""
        fronts = [self.front_end(telemetry_host=host) for _ in range(2)]
        fronts[1].telemetry_port = fronts[0].telemetry_port
        address = f'udp://{host}:{fronts[0].telemetry_port}{suffix}'
        obedient = self.add_satellite('A', fronts[0], telemetry=address, **link)
        deaf = self.add_satellite('B', fronts[1], telemetry=address)
        for satellite in obedient, deaf:
            satellite.on(NOOP)
        run = self.launch('satellite,command,parameter,method\n'
                          'A,NOOP,,\n'
                          'B,NOOP,mode,unchanged\n')
        for satellite in obedient, deaf:
            satellite.wait_for_commands()
        # A's effect comes within B's window, which then ends by a change of B's mode.
        obedient.add(HOUSEKEEPING, 0)
        obedient.wait_rounds(3)
        deaf.put(HOUSEKEEPING, 1, b'\x01')
        run.wait(1)
        self.assertEqual((run.verdicts('A'), run.verdicts('B')), (['pass'], ['fail']))

    def test_broadcast(self):
        self.one_to_many('127.255.255.255')

    def test_multicast(self):
        self.one_to_many('239.255.77.1', '?interface=127.0.0.1')

    def test_broadcast_from_a_named_host(self):
        self.one_to_many('127.255.255.255', **{'from': '127.0.0.1'})

    def test_multicast_from_a_named_host(self):
        self.one_to_many('239.255.77.1', '?interface=127.0.0.1', **{'from': '127.0.0.1'})

    def test_satellites_on_one_broadcast_socket_may_name_different_hosts(self):
        front = self.front_end(telemetry_host='127.255.255.255')
        for name, host in ('A', '127.0.0.9'), ('B', '127.0.0.1'), ('C', '127.0.0.9'):
            self.add_satellite(name, front, **{'from': host})
        run = self.launch('satellite,action,parameter,method,value,timeout_s\n'
                          'B,check,mode,eq,0,60\n').wait()
        self.assertEqual(run.verdicts('B'), ['pass'])

    def test_unknown_interface_is_refused(self):
        self.add_satellite(telemetry=f'udp://239.255.77.1:{free_port()}?interface=127.9.9.9')
        self.assertIn('no interface 127.9.9.9', self.launch(TWO_NOOPS).wait(2).stderr)

    def test_interface_is_refused_where_it_would_be_ignored(self):
        self.add_satellite(telemetry=f'udp://127.255.255.255:{free_port()}?interface=lo')
        self.assertIn('only a multicast group', self.launch(TWO_NOOPS).wait(2).stderr)

    def test_group_that_another_program_joined_is_not_heard(self):
        group = '239.255.77.2'
        front = self.front_end(telemetry_host=group)
        self.add_satellite(front=front, telemetry=f'udp://0.0.0.0:{front.telemetry_port}')
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
            other.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP,
                             socket.inet_aton(group) + socket.inet_aton('127.0.0.1'))
            run = self.launch('action,parameter,method,value,timeout_s\n'
                              'check,mode,eq,0,2\n').wait()
        self.assertEqual(run.verdicts(), ['error'])

    def test_host_name(self):
        front = self.front_end()
        self.add_satellite(front=front, command=f'tcp://localhost:{front.command_port}',
                           telemetry=f'udp://localhost:{front.telemetry_port}')
        self.assertEqual(self.launch(TWO_NOOPS).wait(0).verdicts(), ['pass'] * 2)

    def test_commands_and_telemetry_share_one_connection(self):
        front = self.front_end()
        front.send_datagram = front.send_stream
        for name in 'AB':
            self.add_satellite(name, front, telemetry=f'tcp://127.0.0.1:{front.command_port}')
        run = self.launch(TWO_NOOPS).wait(0)
        self.assertEqual((run.verdicts(), front.connections_seen), (['pass'] * 4, 1))

    def test_telemetry_on_a_connection_of_its_own(self):
        front, downlink = self.front_end(), self.front_end()
        front.send_datagram = downlink.send_stream
        self.add_satellite(front=front, telemetry=f'tcp://127.0.0.1:{downlink.command_port}')
        self.assertEqual(self.launch(TWO_NOOPS).wait(0).verdicts(), ['pass'] * 2)

    def test_udp_commands_over_ipv6(self):
        if not has_ipv6():
            self.skipTest('no IPv6 on loopback')
        uplink = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
        self.addCleanup(uplink.close)
        uplink.bind(('::1', 0))
        downlink = free_port()
        self.links['A'] = {'adapter': 'ccsds', 'command': f'udp://[::1]:{uplink.getsockname()[1]}',
                           'telemetry': f'udp://[::1]:{downlink}', 'stale_after_s': 60}
        self.write('telemetry.csv', 'packet,packet_id,parameter,bit_offset,bit_length,type\nHK,16,mode,48,8,uint\n')
        self.write('commands.csv', 'command,command_id,data,timeout_s,parameter,method,value\n'
                                   'GO,5,AB,60,mode,eq,9\n')
        run = self.launch('command\n'
                          'GO\n', plugins=['ccsds'])
        counts = itertools.count()

        def send(mode):
            uplink.sendto(struct.pack('>HHHB', 16, 0xC000 | next(counts), 0, mode), ('::1', downlink))

        def has_command():
            send(0)
            return select.select([uplink], [], [], 0.05)[0]
        wait_until(has_command, 'the command')
        self.assertEqual(uplink.recv(100)[6:], b'\xAB')
        send(9)
        self.assertEqual([(row['verdict'], row['delivery']) for row in run.wait(0).results()], [('pass', 'sent')])

    def test_satellites_share_a_worker_only_when_they_share_a_socket(self):
        front = self.front_end()
        satellites = [self.add_satellite('A', front), self.add_satellite('B', front), self.add_satellite('C')]
        run = self.launch('command\n'
                          'DEAD\n')
        for satellite in satellites:
            satellite.wait_for_commands()
        self.assertEqual(len(children(run.pid)), 2)

    def test_large_upload_arrives_whole(self):
        satellite = self.add_satellite()
        data = bytes(range(251)) * 8000
        self.write('commands.csv', f'command,command_id,data,timeout_s,method\nLOAD,{MARK},{data.hex()},60,none\n')
        self.launch('command\n'
                    'LOAD\n').wait(0)
        self.assertTrue(satellite.commands[0].data == data)

    def test_recorded_traffic_can_be_decoded(self):
        satellite = self.add_satellite()
        run = self.launch(TWO_NOOPS, '--record').wait(0)
        decoded = self.satrun('decode', 'telemetry.csv', run.folder / 'traffic' / 'A.pcap', '--adapter', 'frame500',
                              '--port', satellite.front.telemetry_port, status=0)
        counts = [line.split(',')[-1] for line in decoded.stdout.splitlines() if ',count,' in line]
        self.assertEqual(sorted(set(counts)), ['0', '1', '2'])


class Faults(FleetCase):
    def test_front_end_that_starts_late(self):
        satellite = self.add_satellite(front=self.front_end(listening=False))
        run = self.launch(TWO_NOOPS)
        run.wait_for_output('refused')
        satellite.front.listen()
        self.assertEqual(run.wait().verdicts(), ['pass'] * 2)

    def test_front_end_that_restarts_gets_nothing_twice(self):
        satellite = self.add_satellite()
        satellite.on(DEAD, lambda command: satellite.front.stop_listening(), status=None)
        run = self.launch('command,on_fail\n'
                          'DEAD,warn\n'
                          'NOOP,\n')
        satellite.wait_for_commands()
        self.wait_for_events(run, 'result')
        satellite.front.listen()
        self.assertEqual([(row['verdict'], row['delivery']) for row in run.wait(1).results()],
                         [('error', 'unknown'), ('pass', 'accepted')])
        self.assertEqual((satellite.command_ids(), counter(run, 'connections')), ([DEAD, NOOP], 2))

    def test_front_end_that_never_reads_is_reset(self):
        listener = socket.socket()
        self.addCleanup(listener.close)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        listener.bind(('127.0.0.1', free_port()))
        listener.listen()
        listener.settimeout(TIMEOUT_S)
        satellite = self.add_satellite(command=f'tcp://127.0.0.1:{listener.getsockname()[1]}')
        satellite.silent = True
        size = 1_000_000
        self.write('commands.csv', f'command,command_id,data,timeout_s,method\nLOAD,{MARK},{"A5" * size},1,none\n')
        # The guard holds LOAD back until the connection is made, which could take longer than its window.
        run = self.launch('action,command,on_fail,delay_s,parameter,method,value\n'
                          'guard,,,,mode,eq,0\n'
                          'send,LOAD,warn,,,,\n'
                          'wait,,,600,,,\n')
        with listener.accept()[0] as connection:
            satellite.silent = False
            hang_up = select.poll()
            hang_up.register(connection, select.POLLHUP)
            self.assertTrue(hang_up.poll(TIMEOUT_S * 1000))
            taken = 0
            with self.assertRaises(ConnectionResetError):
                while data := connection.recv(size):
                    taken += len(data)
        self.assertLess(taken, size / 10)
        self.wait_for_events(run, 'result')
        self.assertEqual([(row['status'], row['delivery']) for row in events(run.folder, 'result')],
                         [('error', 'unknown')])

    def test_lost_command_is_not_repeated_by_the_kernel_after_the_run(self):
        attach_filter, detach_filter = 26, 27
        with socket.create_server(('127.0.0.1', free_port())) as listener:
            listener.settimeout(TIMEOUT_S)
            satellite = self.add_satellite(command=f'tcp://127.0.0.1:{listener.getsockname()[1]}')
            run = self.launch('action,command,parameter,method,value,timeout_s\n'
                              'check,,mode,eq,1,60\n'
                              ',MARK,,,,1\n')
            with listener.accept()[0] as connection:
                drop_all = ctypes.create_string_buffer(struct.pack('HBBI', 0x06, 0, 0, 0))
                program = struct.pack('HP', 1, ctypes.addressof(drop_all))
                connection.setsockopt(socket.SOL_SOCKET, attach_filter, program)
                satellite.put(HOUSEKEEPING, 1, b'\x01')
                self.assertEqual(run.wait(1).results()[1]['delivery'], 'unknown')
                connection.setsockopt(socket.SOL_SOCKET, detach_filter, 0)
                wait_until(lambda: not is_connected_to(listener.getsockname()[1]), "the end of satrun's socket")
                connection.setblocking(False)
                with self.assertRaises((BlockingIOError, ConnectionResetError)):
                    connection.recv(1000)

    def test_link_lost_between_the_intent_and_the_send_is_no_error(self):
        satellite = self.add_satellite()
        # Only a hazardous command waits for the supervisor between its intent and its send.
        self.write('commands.csv', f'''
            command,command_id,hazardous,timeout_s,parameter,method,value
            DEAD,{DEAD},,60,mode,eq,77
            MARK,{MARK},yes,60,,none,
            ''')
        run = self.launch('command\n'
                          'DEAD\n'
                          'MARK\n', '--allow', 'MARK')
        satellite.wait_for_commands()
        journal = journal_of(run.folder)
        stop(run.pid)
        satellite.put(HOUSEKEEPING, 1, bytes([77]))
        header = frames(Message(COMMAND, satellite.number, MARK, 0))[0][:8]
        wait_until(lambda: header in journal.read_bytes(), 'the intent')
        satellite.front.stop_listening()
        wait_until(lambda: not is_connected_to(satellite.front.command_port), 'the worker to close its socket')
        run.send_signal(signal.SIGCONT)
        self.wait_for_events(run, 'link', 2)
        satellite.front.listen()
        self.assertEqual((run.wait().verdicts(), satellite.command_ids()), (['pass', 'unjudged'], [DEAD, MARK]))

    def test_port_in_use_is_refused_before_anything_is_sent(self):
        first, second = self.add_satellite('A'), self.add_satellite('B')
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as taken:
            taken.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            taken.bind(('127.0.0.1', second.front.telemetry_port))
            run = self.launch(TWO_NOOPS).wait(2)
        self.assertIn(f'{second.front.telemetry_port}: Address already in use', run.stderr)
        self.assertEqual((first.front.connections_seen, run.folder.exists()), (0, False))

    def test_always_does_not_hold_across_drops_at_the_end_of_a_backlog(self):
        # Only the drops may make it an error, and not the silence after them.
        satellite = self.add_satellite(stale_after_s=600)
        run = self.launch('command,parameter,method,value,when\n'
                          'NOOP,mode,eq,0,always\n')
        satellite.wait_for_commands()
        satellite.wait_rounds(3)
        with stalled(run):
            satellite.silent = True
            for _ in range(600):
                satellite.front.send_datagram(bytes(60000))
        self.assertEqual(run.wait(1).verdicts(), ['error'])
        self.assertGreater(counter(run, 'dropped by the kernel'), 0)

    def test_flood_does_not_hold_up_a_quiet_satellite(self):
        loud, done = self.add_satellite('LOUD'), threading.Event()
        self.add_satellite('QUIET')
        frame = frames(Message(TELEMETRY, 99, HOUSEKEEPING, 1, bytes(2)))[0]

        def flood():
            for _ in range(2_000_000):
                if done.is_set():
                    return
                loud.front.send_datagram(frame)
        flooder = threading.Thread(target=flood)
        self.addCleanup(flooder.join)
        self.addCleanup(done.set)
        flooder.start()
        run = self.launch('command\n' + 'NOOP\n' * 5)
        wait_until(lambda: run.status is not None, 'the run to end')
        self.assertEqual(run.verdicts('QUIET'), ['pass'] * 5)
