"""Front ends that carry commands and telemetry at one `address`, each in another way."""
import contextlib
import io
import os
import pty
import select
import socket
import tty

from .frame500 import messages
from .front_end import FrontEnd

LOOK_S = 0.02


class OneAddress(FrontEnd):
    def __init__(self):
        super().__init__(period_s=0.02, listening=False)

    def link(self, number, **keys):
        return super().link(number, **{'command': self.address, 'telemetry': self.address, **keys})

    def send_datagram(self, data):
        self.send_stream(data)

    def _take_all(self, read):
        for command in messages(read):
            with self.lock:
                self._satellites[command.satellite]._take(command)


class Answerer(OneAddress):
    """Sends everything to where the last command came from."""

    def __init__(self):
        self._peer = None
        super().__init__()
        self.address = 'udp://%s:%d' % self._udp.getsockname()
        self._background(self._answer)

    def send_stream(self, data):
        if self._peer:
            self._udp.sendto(data, self._peer)

    def _answer(self):
        while not self._closing.is_set():
            if select.select([self._udp], [], [], LOOK_S)[0]:
                data, self._peer = self._udp.recvfrom(9999)
                self._take_all(io.BytesIO(data).read)


class Caller(OneAddress):
    """Connects to satrun, and again whenever it has no connection."""

    def __init__(self):
        super().__init__()
        self.address = f'tcp-listen://127.0.0.1:{self.command_port}'
        self._background(self._call)

    def _call(self):
        while not self._closing.wait(LOOK_S):
            with contextlib.suppress(ConnectionError):
                connection = socket.create_connection(('127.0.0.1', self.command_port))
                with self.lock:
                    self._connections.append(connection)
                    if self._closing.is_set():
                        self.hang_up()
                self._serve(connection)


class SerialDevice(OneAddress):
    """A pseudo-terminal behind a symbolic link, as in /dev/serial/by-id. `port` is satrun's side of it."""

    def __init__(self, path):
        self.path, self._far = path, None
        self._ports = []  # kept open, or another test could get a name that this run still claims
        super().__init__()
        self.address = f'serial://{path}?baud=115200'
        self.plug_in()

    def plug_in(self):
        with self.lock:
            self._far, self.port = pty.openpty()
            self._ports.append(self.port)
            tty.setraw(self.port)
            os.set_blocking(self._far, False)
            self.path.symlink_to(os.ttyname(self.port))
            self._background(self._take_all, self._read)

    def unplug(self):
        with self.lock:
            self.path.unlink()
            os.close(self._far)
            self._far = None

    def send_stream(self, data):
        with self.lock, contextlib.suppress(BlockingIOError):
            if self._far:
                os.write(self._far, data)

    def close(self):
        self.unplug()
        for port in self._ports:
            os.close(port)
        super().close()

    def _read(self, size):
        data = b''
        while self._far and not self._closing.wait(0.002) and len(data) < size:
            with self.lock, contextlib.suppress(BlockingIOError):
                data += os.read(self._far, size - len(data)) if self._far else b''
        return data
