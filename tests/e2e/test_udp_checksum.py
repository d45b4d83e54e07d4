"""A datagram that Linux drops for its UDP checksum is lost telemetry."""
import ctypes
import fcntl
import socket
import struct
from pathlib import Path

from broadcast_case import BROADCAST, BroadcastCase
from harness import wait_until
from harness.fleet import HOUSEKEEPING, MARK, NOOP

CLONE_NEWNET, SIOCSIFFLAGS, IFF_UP = 0x40000000, 0x8914, 1


def send_with_wrong_checksum(host, port):
    data = bytes(500)
    with socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_UDP) as raw:
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        raw.sendto(struct.pack('>4H', 1, port, 8 + len(data), 1) + data, (host, 0))


def all_is_read():
    return all(line.split()[4].endswith(':00000000') for line in Path('/proc/net/udp').read_text().splitlines()[1:])


class LastDatagram(BroadcastCase):
    def setUp(self):
        # One such datagram would keep the kernel's filter off for every later run on the machine.
        if ctypes.CDLL(None).unshare(CLONE_NEWNET) != 0:
            self.skipTest('needs a network namespace')
        with socket.socket() as control:
            fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack('16sH22x', b'lo', IFF_UP))
        super().setUp()

    def test_on_a_filtered_port_it_is_noticed_though_nothing_follows(self):
        sat = self.sat

        def fall_silent(_):
            sat.silent = True
            for _ in range(3):
                sat.emit(HOUSEKEEPING)
            wait_until(all_is_read, 'the worker to read those packets')
            send_with_wrong_checksum(BROADCAST, sat.front.telemetry_port)
        sat.on(MARK, fall_silent)
        self.write('commands.csv', f'''
            command,command_id,timeout_s,parameter,method,value,when
            CROWD,{NOOP},60,count,inc,1,
            WATCH,{MARK},4,mode,eq,1,never
            ''')
        run, again = self.run_until_an_error('WATCH')
        for each in (run, again):
            self.assertIn('lost', each.results('A')[-1]['reason'])
        self.assertLessEqual(self.strays(run), 150)
