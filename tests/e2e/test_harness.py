"""The harness itself, since a fault in it could hide one in satrun."""
import io
import socket

from harness import Case, Message, TIMEOUT_S, frames, free_port, outlast
from harness.fleet import stalled
from harness.frame500 import COMMAND, REPLY, messages


class Harness(Case):
    def test_a_long_message_survives_framing(self):
        message = Message(COMMAND, 7, 0x1234, 99, bytes(range(256)) * 4)
        self.assertEqual([len(frame) for frame in frames(message)], [520] * 3)
        self.assertEqual(list(messages(io.BytesIO(b''.join(frames(message))).read)), [message])

    def test_a_damaged_frame_is_noticed(self):
        frame = bytearray(frames(Message(COMMAND, 1, 1, 1, b'x'))[0])
        frame[18] ^= 1
        with self.assertRaises(ValueError):
            list(messages(io.BytesIO(frame).read))

    def test_no_port_is_given_twice(self):
        self.assertEqual(len({free_port() for _ in range(300)}), 300)

    def test_a_scripted_satellite_replies_and_shows_the_effect(self):
        front = self.front_end()
        satellite = front.satellite(3, {0x10: bytes(2)})
        satellite.on(5, lambda command: satellite.put(0x10, 1, command.data), status=9)
        with socket.create_connection(('127.0.0.1', front.command_port), TIMEOUT_S) as connection:
            connection.sendall(frames(Message(COMMAND, 3, 5, 41, b'\x2A'))[0])
            with connection.makefile('rb') as stream:
                self.assertEqual(next(messages(stream.read)), Message(REPLY, 3, 5, 41, b'', 9))
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as telemetry:
            telemetry.settimeout(TIMEOUT_S)
            telemetry.bind(('127.0.0.1', front.telemetry_port))
            self.assertEqual(next(messages(telemetry.recv)).data, b'\x00\x2A')
        self.assertEqual(satellite.command_ids(), [5])

    def test_a_stall_of_the_front_end_brings_a_longer_window(self):
        front, tried = self.front_end(), []
        for window_s in self.windows(0.5):
            if not tried:
                with front.lock:
                    outlast(window_s / 2)
            tried.append(window_s)
        self.assertEqual(tried[:2], [0.5, 1])

    def test_a_stall_of_satrun_brings_a_longer_window(self):
        self.copy_examples()
        self.move_to_free_ports('configs/demo/campaign.yaml')
        simulator, tried = self.simulator('configs/demo/campaign.yaml'), []
        for window_s in self.windows(0.5):
            if not tried:
                with stalled(simulator):
                    outlast(window_s)
            tried.append(window_s)
        self.assertEqual(tried[:2], [0.5, 1])

    def test_a_front_end_can_go_away(self):
        front = self.front_end()
        front.stop_listening()
        with self.assertRaises(ConnectionRefusedError):
            socket.create_connection(('127.0.0.1', front.command_port))
