"""Instruments that answer in order, on loopback or on a pseudo-terminal, and can be made to answer late."""
import contextlib
import os
import pty
import socket
import struct
import threading
import tty


class Instrument:
    """`heard` lists its requests. `before` is called with each, and may block, or give the answer itself."""

    def __init__(self, case, serial):
        self.heard, self.before = [], lambda request: None
        if serial:
            ours, theirs = pty.openpty()
            tty.setraw(theirs)
            case.addCleanup(os.close, theirs)
            self.address = f'serial://{os.ttyname(theirs)}?baud=115200'
            threading.Thread(target=self._serve, args=(ours,), daemon=True).start()
        else:
            listener = socket.create_server(('127.0.0.1', 0))
            case.addCleanup(listener.close)
            case.addCleanup(listener.shutdown, socket.SHUT_RDWR)
            self.address = f'tcp://127.0.0.1:{listener.getsockname()[1]}'
            threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                self._serve(listener.accept()[0].detach())

    def _serve(self, descriptor):
        with contextlib.suppress(OSError), open(descriptor, 'rb') as stream:
            while request := self.read(stream):
                self.heard.append(request)
                answer = self.before(request)
                os.write(descriptor, self.execute(request) if answer is None else answer)


class Supply(Instrument):
    """SCPI. It takes up to 30 V."""

    def __init__(self, case, serial=False):
        self.volts, self.errors = 0.0, []
        self.answers = {'*IDN?': 'ACME,PS30,A1207,1.04', 'MEAS:CURR?': '+5.0E-01', 'TEMP?': '21', '*OPC?': '1'}
        super().__init__(case, serial)

    def read(self, stream):
        return stream.readline().decode().strip()

    def execute(self, line):
        answers = []
        for part in line.split(';'):
            word, _, value = part.lstrip(':').partition(' ')
            if word == 'SYST:ERR?':
                answers.append(self.errors.pop(0) if self.errors else '+0,"No error"')
            elif word == 'MEAS:VOLT?':
                answers.append(f'{self.volts:+.4E}')
            elif word in self.answers:
                answers.append(self.answers[word])
            elif word == 'VOLT' and float(value) > 30:
                self.errors += ['-222,"Data out of range"', '-200,"Execution error"']
            elif word == 'VOLT':
                self.volts = float(value)
            elif word not in ('OUTP', 'DISP:TEXT'):
                self.errors.append('-113,"Undefined header"')
        return (';'.join(answers) + '\r\n').encode() if answers else b''


def with_crc(frame):
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return frame + struct.pack('<H', crc)


class Chamber(Instrument):
    """Modbus, with the functions 3 and 6. A request is (unit, function, register, number)."""

    def __init__(self, case, serial=False):
        self.registers, self.rtu, self.transaction = {100: 220, 101: 55, 300: 0}, serial, b''
        super().__init__(case, serial)

    def read(self, stream):
        frame = stream.read(8 if self.rtu else 12)
        self.transaction = frame[:2]
        return frame and struct.unpack('>BBHh', frame[:6] if self.rtu else frame[6:])

    def execute(self, request):
        unit, function, register, number = request
        if function not in (3, 6) or register not in self.registers:
            answer = bytes([unit, function | 0x80, 2 if function in (3, 6) else 1])
        elif function == 3:
            answer = struct.pack('>BBBh', unit, 3, 2, self.registers[register])
        else:
            self.registers[100] = number
            answer = struct.pack('>BBHh', *request)
        return with_crc(answer) if self.rtu else self.transaction + struct.pack('>I', len(answer)) + answer
