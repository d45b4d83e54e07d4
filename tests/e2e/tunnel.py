"""A TCP relay on loopback that can stall, as an SSH tunnel does: it takes bytes and connections, and passes none on."""
import socket
import threading
from contextlib import suppress


class Tunnel:
    """Clear `requests` or `replies` to hold back that direction, and set it to let all that waited through."""

    def __init__(self, case, port):
        self.requests, self.replies = threading.Event(), threading.Event()
        self.resume()
        self._target = ('127.0.0.1', int(port))
        self._sockets = [socket.create_server(('127.0.0.1', 0))]
        self.port = self._sockets[0].getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()
        case.addCleanup(self._close)

    def stall(self):
        self.requests.clear()
        self.replies.clear()

    def resume(self):
        self.requests.set()
        self.replies.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                self._sockets.append(near := self._sockets[0].accept()[0])
                self._sockets.append(far := socket.create_connection(self._target))
                for way in ((near, far, self.requests), (far, near, self.replies)):
                    threading.Thread(target=self._copy, args=way, daemon=True).start()

    @staticmethod
    def _copy(source, sink, gate):
        with suppress(OSError):
            while (data := source.recv(65536)) and gate.wait():
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    def _close(self):
        for one in self._sockets:
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()
        self.resume()
