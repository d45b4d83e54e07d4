"""Measures of packets inside transfer frames."""
import binascii
import signal
import struct
import time
from pathlib import Path

import inputs
from files import write_packets
from fleets import start_run
from harness import free_port, read_csv
from links import dropped, recorded_packets, write_flood
from programs import cost, demand, helper, median_cpu_ms, satrun

MARKER = bytes.fromhex('1ACFFC1D')
FRAME_SIZE = 1115
PLAIN = {'format': 'tm', 'bytes': FRAME_SIZE}
CODED = {**PLAIN, 'crc': True, 'asm': True, 'randomised': True}


def random_sequence():
    bits = [1] * 8
    while len(bits) < 8 * FRAME_SIZE:
        bits.append(bits[-1] ^ bits[-3] ^ bits[-5] ^ bits[-8])
    return int(''.join(map(str, bits)), 2)


def tm_frames(packets, coded):
    """Full frames, of packets with equal sizes. The last may lack its end."""
    room, sequence = FRAME_SIZE - 6 - 2 * coded, random_sequence()
    for number, at in enumerate(range(0, len(packets) - room + 1, room)):
        frame = struct.pack('>HBBH', 42 << 4, number % 256, number % 256, 0x1800 | -at % inputs.PACKET_SIZE)
        frame += packets[at:at + room]
        if coded:
            frame += struct.pack('>H', binascii.crc_hqx(frame, 0xFFFF))
            frame = MARKER + (int.from_bytes(frame, 'big') ^ sequence).to_bytes(FRAME_SIZE, 'big')
        yield frame


def write_campaign(telemetry, port=9):
    layers = [{'name': 'frames', 'options': {'telemetry': telemetry}}] if telemetry else []
    inputs.write_campaign([{'adapter': 'ccsds', 'layers': layers, 'telemetry': f'udp://127.0.0.1:{port}'}],
                          ['ccsds', 'frames'], limits='limits.csv')


def framed(scale, random):
    """`decode --stats` of 50,000 packets inside TM frames, as % of the rate of bare packets"""
    count = 50_000 * scale
    write_packets(random, count)
    packets = Path('packets.bin').read_bytes()
    write_campaign(None)
    Path('campaign.yaml').rename('bare.yaml')
    for name, telemetry in ('plain frames', PLAIN), ('with marker, randomiser and CRC', CODED):
        Path('frames.bin').write_bytes(b''.join(tm_frames(packets, telemetry is CODED)))
        write_campaign(telemetry)
        bare, own = median_cpu_ms(lambda: satrun('decode', 'bare.yaml', 'packets.bin', '--stats', output='bare.csv'),
                                  lambda: satrun('decode', 'campaign.yaml', 'frames.bin', '--stats', output='own.csv'),
                                  rounds=5)
        for path in 'bare.csv', 'own.csv':
            demand(int(read_csv(path)[0]['count']) >= count - 3, f'packets are missing from {path}')
        yield name, bare / own * 100


def radio(scale, random):
    """100 Mbit/s of coded TM frames on one UDP link for 4 s, with 50 limits"""
    write_flood(random, 'ccsds')
    rate, port = 100_000_000 * scale // (8 * FRAME_SIZE), free_port()
    count = 4 * 100_000_000 // (8 * FRAME_SIZE) // 32 * 32 * scale
    packets = Path('flood.bin').read_bytes()
    with open('frames.bin', 'wb') as file:
        stream = tm_frames(packets * (count * FRAME_SIZE // len(packets) + 1), True)
        file.writelines(next(stream) for _ in range(count))
    write_campaign(CODED, port)
    inputs.write_procedure(inputs.wait(600))
    with start_run() as run:
        run.wait_until(lambda: dropped(port) is not None)
        time.sleep(0.5)
        before = run.cpu_s()
        cost(helper('flood', 'frames.bin', len(MARKER) + FRAME_SIZE, port, rate, count, output='rate'))
        time.sleep(0.5)
        cpu_s, lost = run.cpu_s() - before, dropped(port)
        run.process.send_signal(signal.SIGINT)
        run.finish(status=1)
    yield 'Mbit/s', float(Path('rate').read_text()) * FRAME_SIZE * 8 / 1e6
    yield 'frames dropped by the kernel', lost
    yield 'packets missing', count * (FRAME_SIZE - 8) // inputs.PACKET_SIZE - recorded_packets()
    yield '% of one core', cpu_s / 4 * 100
