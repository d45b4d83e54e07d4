"""The frame500 protocol, written apart from the adapter so that each checks the other."""
import binascii
import struct
from typing import NamedTuple

COMMAND, REPLY, TELEMETRY = 1, 2, 3
SYNC = b'\xEB\x90'
ROOM = 500
BODY = struct.Struct(f'>2sBBHHIHHH{ROOM}s')
FRAME_SIZE = BODY.size + 2


class Message(NamedTuple):
    kind: int
    satellite: int
    id: int
    number: int
    data: bytes = b''
    status: int = 0


def _crc(body):
    return binascii.crc_hqx(body, 0xFFFF).to_bytes(2, 'big')


def frames(message):
    """The message's frames, in order."""
    pieces = [message.data[at:at + ROOM] for at in range(0, len(message.data), ROOM)] or [b'']
    bodies = [BODY.pack(SYNC, message.kind, message.status, message.satellite, message.id, message.number % 2**32,
                        index, len(pieces), len(piece), piece) for index, piece in enumerate(pieces)]
    return [body + _crc(body) for body in bodies]


def messages(read):
    """Yields the messages of a stream, given its `read(size)`. It is strict, as it reads what satrun wrote."""
    pieces = {}
    while len(frame := read(FRAME_SIZE)) == FRAME_SIZE:
        sync, kind, status, satellite, message_id, number, index, count, length, data = BODY.unpack(frame[:-2])
        own = pieces.setdefault((satellite, number), [])
        if sync != SYNC or frame[-2:] != _crc(frame[:-2]) or index != len(own) or any(data[length:]):
            raise ValueError(f'a bad frame: {frame.hex()}')
        own.append(data[:length])
        if len(own) == count:
            yield Message(kind, satellite, message_id, number, b''.join(pieces.pop((satellite, number))), status)
