"""A frame500 front end and its satellites on loopback, which do just what a test tells them."""
import contextlib
import itertools
import socket
import struct
import threading
import time

from .frame500 import REPLY, TELEMETRY, Message, frames, messages
from .ports import free_port
from .waiting import wait_until


def _seconds_since_data_came(connection):
    """By the kernel: tcpi_last_data_recv."""
    return struct.unpack('52xI', connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 56))[0] / 1000


class Satellite:
    """Sends each of `packets` (bytes by id) every period, unless `silent`. Accepts any command and lists it."""

    def __init__(self, front, number, packets):
        self.number = number
        self.packets = {packet_id: bytearray(data) for packet_id, data in packets.items()}
        self.commands = []
        self.silent = False
        self.rounds = 0
        self._front = front
        self._scripts = {}
        self._numbers = itertools.count(1)

    def on(self, command_id, effect=None, status=0):
        """Calls `effect(command)` when that command comes, then replies with `status`, or never if that is None."""
        self._scripts[command_id] = (effect, status)

    def put(self, packet_id, offset, data):
        with self._front.lock:
            self.packets[packet_id][offset:offset + len(data)] = data

    def add(self, packet_id, offset, amount=1):
        """Adds to one byte, which wraps."""
        with self._front.lock:
            self.packets[packet_id][offset] = (self.packets[packet_id][offset] + amount) % 256

    def emit(self, packet_id, data=None):
        """Sends a packet now: one of its own, or any `data`."""
        with self._front.lock:
            data = bytes(self.packets[packet_id] if data is None else data)
            for frame in frames(Message(TELEMETRY, self.number, packet_id, next(self._numbers), data)):
                self._front.send_datagram(frame)

    def command_ids(self):
        return [command.id for command in self.commands]

    def wait_for_commands(self, count=1):
        wait_until(lambda: len(self.commands) >= count, f'{count} commands to satellite {self.number}')

    def wait_rounds(self, count):
        """Waits until that many more periods have passed."""
        goal = self.rounds + count
        wait_until(lambda: self.rounds >= goal, f'{count} rounds of telemetry')

    def _take(self, command):
        self.commands.append(command)
        effect, status = self._scripts.get(command.id, (None, 0))
        if effect:
            effect(command)
        if status is not None:
            self._front.reply(command, status)

    def _tick(self):
        self.rounds += 1
        if not self.silent:
            for packet_id in self.packets:
                self.emit(packet_id)


class FrontEnd:
    """One TCP port for commands and one UDP destination for telemetry. An effect runs between two packets."""

    def __init__(self, period_s=0.05, telemetry_host='127.0.0.1', listening=True):
        self.command_port, self.telemetry_port = free_port(), free_port()
        self.telemetry_host = telemetry_host
        self.lock = threading.RLock()
        self.connections_seen = 0
        self._satellites = {}
        self._connections = []
        self._faults = []
        self._threads = []
        self._listener = None
        self._round_due, self._longest_stall_s = time.monotonic() + period_s, 0
        self._closing = threading.Event()
        self._udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._udp.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        self._udp.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton('127.0.0.1'))
        self._udp.bind(('127.0.0.1', 0))
        self._background(self._broadcast, period_s)
        if listening:
            self.listen()

    def satellite(self, number, packets):
        with self.lock:
            self._satellites[number] = Satellite(self, number, packets)
            return self._satellites[number]

    def link(self, number, **keys):
        """That satellite's link, for campaign(). `keys` join or replace its own: `stale_after_s=1`."""
        return {'adapter': 'frame500', 'command': f'tcp://127.0.0.1:{self.command_port}',
                'telemetry': f'udp://{self.telemetry_host}:{self.telemetry_port}', 'lag_s': 0.2,
                'options': {'satellite': number}, **keys}

    def later(self, delay_s, action):
        """Calls `action()` after a delay, unless the front end has closed."""
        def delayed():
            if not self._closing.wait(delay_s):
                with self.lock:
                    action()
        self._background(delayed)

    def take_longest_stall(self):
        """The most seconds by which a round of telemetry or a reply has been late since the last call."""
        with self.lock:
            now = time.monotonic()
            self._note_stall(now - self._round_due)
            self._round_due = max(self._round_due, now)  # or the next call would tell of it again
            longest_s, self._longest_stall_s = self._longest_stall_s, 0
        return longest_s

    def send_datagram(self, data):
        self._udp.sendto(data, (self.telemetry_host, self.telemetry_port))

    def send_stream(self, data):
        """Writes any bytes to the open connections."""
        with self.lock:
            for connection in self._connections:
                with contextlib.suppress(OSError):
                    connection.sendall(data)

    def reply(self, command, status=0):
        self.send_stream(frames(command._replace(kind=REPLY, data=b'', status=status))[0])

    def listen(self):
        self._listener = socket.create_server(('127.0.0.1', self.command_port))
        self._background(self._accept, self._listener)

    def hang_up(self):
        """Drops the open connections, and takes new ones."""
        with self.lock:
            for connection in self._connections:
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def stop_listening(self):
        """Drops the open connections, and refuses new ones until listen()."""
        with self.lock:
            if self._listener:
                self._listener.shutdown(socket.SHUT_RDWR)
                self._listener = None
            self.hang_up()

    def close(self):
        """Raises whatever went wrong in the background, such as a bad frame."""
        self._closing.set()
        self.stop_listening()
        for thread in self._threads:
            thread.join()
        self._udp.close()
        if self._faults:
            raise self._faults.pop()

    def _background(self, function, *arguments):
        def guarded():
            try:
                function(*arguments)
            except Exception as fault:
                self._faults.append(fault)
        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        self._threads.append(thread)

    def _note_stall(self, seconds):
        self._longest_stall_s = max(self._longest_stall_s, seconds)

    def _broadcast(self, period_s):
        while not self._closing.wait(period_s):
            with self.lock:
                for satellite in self._satellites.values():
                    satellite._tick()
                now = time.monotonic()
                self._note_stall(now - self._round_due)
                self._round_due = now + period_s

    def _accept(self, listener):
        with listener, contextlib.suppress(OSError):
            while True:
                connection = listener.accept()[0]
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with self.lock:
                    self._connections.append(connection)
                    self.connections_seen += 1
                    self._background(self._serve, connection)
                    if self._listener is not listener:
                        self.hang_up()

    def _serve(self, connection):
        with connection, connection.makefile('rb') as stream:
            with contextlib.suppress(ConnectionError):
                for command in messages(stream.read):
                    with self.lock:
                        self._satellites[command.satellite]._take(command)
                        self._note_stall(_seconds_since_data_came(connection))
            with self.lock:
                self._connections.remove(connection)
