"""A datagram that Linux drops for its UDP checksum is lost telemetry."""
import ctypes
import fcntl
import socket
import struct
from pathlib import Path

from harness import wait_until
from harness.fleet import HOUSEKEEPING, MARK, NOOP, FleetCase, events

CLONE_NEWNET, SIOCSIFFLAGS, IFF_UP = 0x40000000, 0x8914, 1
BROADCAST = '127.255.255.255'


def send_with_wrong_checksum(host, port):
    data = bytes(500)
    with socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_UDP) as raw:
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        raw.sendto(struct.pack('>4H', 1, port, 8 + len(data), 1) + data, (host, 0))


def all_is_read():
    return all(line.split()[4].endswith(':00000000') for line in Path('/proc/net/udp').read_text().splitlines()[1:])


class LastDatagram(FleetCase):
    def setUp(self):
        # One such datagram would keep the kernel's filter off for every later run on the machine.
        if ctypes.CDLL(None).unshare(CLONE_NEWNET) != 0:
            self.skipTest('needs a network namespace')
        with socket.socket() as control:
            fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack('16sH22x', b'lo', IFF_UP))
        super().setUp()

    def test_on_a_filtered_port_it_is_noticed_though_nothing_follows(self):
        fronts = [self.front_end(period_s=0.02, telemetry_host=BROADCAST) for _ in range(2)]
        fronts[1].telemetry_port = fronts[0].telemetry_port
        sat, neighbour = self.add_satellite('A', fronts[0], stale_after_s=60), self.add_satellite('B', fronts[1])
        neighbour.silent = True

        def crowd(_):
            for _ in range(50):
                neighbour.emit(HOUSEKEEPING)
            sat.add(HOUSEKEEPING, 0)

        def fall_silent(_):
            sat.silent = True
            for _ in range(3):
                sat.emit(HOUSEKEEPING)
            wait_until(all_is_read, 'the worker to read those packets')
            send_with_wrong_checksum(BROADCAST, sat.front.telemetry_port)
        sat.on(NOOP, crowd)
        sat.on(MARK, fall_silent)
        self.write('commands.csv', f'''
            command,command_id,timeout_s,parameter,method,value,when
            CROWD,{NOOP},60,count,inc,1,
            WATCH,{MARK},4,mode,eq,1,never
            ''')
        run = self.launch('satellite,command\n' + 'A,CROWD\n' * 10 + 'A,WATCH\n').wait(1)
        for each in (run, self.rejudge(run)):
            self.assertEqual(each.verdicts('A'), ['pass'] * 10 + ['error'], each.transcript())
            self.assertIn('lost', each.results('A')[-1]['reason'])
        strays = [event['number'] for event in events(run.folder, 'counter')
                  if (event['satellite'], event['name']) == ('A', 'stray frames')]
        self.assertLessEqual(strays[-1], 150)
