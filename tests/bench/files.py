"""Measures that open no socket. A measure yields (name, figure) at the scale 1 or 10."""
import csv
import math
import struct
import subprocess
from pathlib import Path

import foreign
import inputs
from harness import read_csv
from harness.workbook import workbook
from programs import cost, demand, helper, median_cpu_ms, satrun


def write_packets(random, count, group=inputs.MIXED, order='be', conversion=inputs.polynomial, nan_share=0,
                  distinct=2000):
    """packets.bin and its dictionary. Returns the `distinct` packets that it repeats."""
    fields = inputs.layout(random, group)
    inputs.write_dictionary([fields], order, conversion)
    packets = [inputs.space_packet(1, number, inputs.payload(fields, random, order, nan_share=nan_share))
               for number in range(distinct)]
    Path('packets.bin').write_bytes(b''.join(packets) * (count // distinct))
    return packets


def decode_beside_loop(count, order='be', rounds=3):
    """The CPU times of satrun and the plain loop, which must agree."""
    times = median_cpu_ms(
        lambda: satrun('decode', 'telemetry.csv', 'packets.bin', '--limits', 'limits.csv', '--stats', output='own.csv'),
        lambda: helper('bare', 'decode', 'table.csv', 'packets.bin', order, output='bare.csv'), rounds=rounds)
    own, bare = read_csv('own.csv'), list(csv.reader(Path('bare.csv').read_text().splitlines()))
    demand(len(own) == len(bare), 'satrun and the plain loop have different parameters')
    for row, (name, *wanted, _) in zip(own, bare):
        found = [float(row[column] or 0) for column in ('min', 'max', 'out_of_limits')]
        demand(int(row['count']) == count and all(math.isclose(a, float(b), rel_tol=1e-5, abs_tol=1e-4)
                                                  for a, b in zip(found, wanted)), f'{name}: {found}, not {wanted}')
    return times


def decode(scale, random):
    """`decode --stats` with limits: 50,000 packets of 200 parameters"""
    count = 50_000 * scale
    write_packets(random, count)
    own, bare = decode_beside_loop(count, rounds=5)
    yield 'CPU, ms', own
    yield 'packets a CPU second', count / own * 1000
    yield 'times a plain C loop', own / bare


def layouts(scale, random):
    """the same with other fields, as times a plain C loop"""
    def formula(terms):
        return 'lua({} + x * ({} + x * {}))'.format(*terms)
    for name, count, options in [('little-endian', 50_000, {'order': 'le'}),
                                 ('60 fields of 64 bits', 50_000, {'group': inputs.WIDE}),
                                 ('one float in 20 not a number', 50_000, {'nan_share': 0.05}),
                                 ('Lua in place of polynomials, 10,000 packets', 10_000, {'conversion': formula}),
                                 ('the same, with 10 values of each parameter', 10_000,
                                  {'conversion': formula, 'distinct': 10})]:
        write_packets(random, count * scale, **options)
        own, bare = decode_beside_loop(count * scale, options.get('order', 'be'))
        yield name, own / bare


def pcap_record(packet):
    datagram = struct.pack('>4H', 7000, 7002, 8 + len(packet), 0) + packet
    frame = struct.pack('>BBHIBBHII', 0x45, 0, 20 + len(datagram), 0, 64, 17, 0, 0x7F000001, 0x7F000001) + datagram
    return struct.pack('<4I', 0, 0, len(frame), len(frame)) + frame


def csv_output(scale, random):
    """`decode` to full CSV: 10,000 packets, 2 million rows"""
    count, raw_ip = 10_000 * scale, 101
    packets = write_packets(random, count)
    Path('packets.pcap').write_bytes(struct.pack('<IHH4I', 0xA1B2C3D4, 2, 4, 0, 0, 65535, raw_ip)
                                     + b''.join(map(pcap_record, packets)) * (count // len(packets)))
    for name, path in ('a raw stream', 'packets.bin'), ('a pcap file', 'packets.pcap'):
        with satrun('decode', 'telemetry.csv', path, stdout=subprocess.PIPE) as job:
            lines = sum(block.count(b'\n') for block in iter(lambda: job.process.stdout.read(1 << 20), b''))
            job.finish()
        demand(lines == 200 * count + 1, f'{path} gave {lines} lines')
        # A run of its own, as a pipe would add to the time.
        yield f'CPU from {name}, ms', cost(satrun('decode', 'telemetry.csv', path)).cpu_s * 1000


def start_check():
    return satrun('check', 'campaign.yaml', 'procedure.csv')


def write_large_dictionary(scale, random):
    inputs.write_dictionary([inputs.layout(random) for _ in range(250 * scale)], counter=True)
    inputs.write_campaign(inputs.frame500_links(7001, 1), limits='limits.csv')
    inputs.write_procedure(*inputs.pings(1))


def load(scale, random):
    """`check` of a dictionary with limits: 50,000 parameters"""
    write_large_dictionary(scale, random)
    own, bare = median_cpu_ms(start_check, lambda: helper('bare', 'split', 'table.csv'), rounds=5)
    yield 'CPU, ms', own
    yield 'times an unchecked split', own / bare


def sheets(scale, random):
    """`check` of the dictionary of `load`, as two sheets of a workbook"""
    write_large_dictionary(scale, random)
    from_csv = median_cpu_ms(start_check)[0]
    tables, text = {}, Path('campaign.yaml').read_text()
    for name in 'telemetry', 'limits':
        with open(f'{name}.csv', newline='') as file:
            tables[name] = [[float(cell) if cell[-1:].isdigit() and not cell[0].isalpha() else cell for cell in row]
                            for row in csv.reader(file)]
        text = text.replace(f'{name}.csv', f'book.xlsx#{name}')
    Path('book.xlsx').write_bytes(workbook(tables))
    Path('campaign.yaml').write_text(text)
    own = median_cpu_ms(start_check)[0]
    yield 'CPU, ms', own
    yield 'times the same in CSV', own / from_csv


def check(scale, random):
    """`check` of a procedure: 100,000 rows, 20 satellites"""
    fields = inputs.layout(random)
    inputs.write_dictionary([fields], counter=True)
    inputs.write_campaign(inputs.frame500_links(7001, 20))
    plain = [field for field in fields if not field.terms]
    inputs.write_procedure(*[
        {'step': f's{row}', 'action': 'check' if row % 2 else 'send', 'command': None if row % 2 else 'PING',
         'parameter': f'k1_{random.choice(plain).name}', 'method': 'eq', 'value': random.randrange(2)}
        for row in range(100_000 * scale)])
    yield 'CPU, ms', median_cpu_ms(start_check)[0]


def importers(scale, random):
    """`import`: 50,000 parameters"""
    packets = [inputs.layout(random) for _ in range(250 * scale)]
    for write in foreign.xtce, foreign.cosmos, foreign.mib:
        folder = Path(f'from-{write.__name__}')
        spent = cost(satrun('import', write.__name__, write(packets), '--out', folder))
        for name, least in ('telemetry.csv', 200 * len(packets)), ('limits.csv', 50 * len(packets)):
            demand((folder / name).read_bytes().count(b'\n') > least, f'{folder / name} lacks rows')
        yield f'CPU for {write.__name__}, ms', spent.cpu_s * 1000
