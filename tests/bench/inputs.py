"""Dictionaries, packets and campaigns, made from a seed."""
import csv
import math
import struct
from pathlib import Path
from typing import NamedTuple

from harness import campaign

HEADER_BITS = 48
PACKET_SIZE = 512
# Ten such groups make a packet.
MIXED = [(32, 'float')] * 4 + [(bits, 'uint') for bits in (1, 2, 5, 8, 10, 14, 16, 16, 32, 32)] + [
    (bits, 'int') for bits in (8, 12, 12, 16, 16, 32)]
WIDE = [(64, 'float'), (64, 'uint'), (64, 'int')] * 2


class Field(NamedTuple):
    name: str
    offset: int
    bits: int
    type: str
    terms: tuple
    bounds: tuple  # red low, yellow low, yellow high, red high


def span(bits, kind):
    return {'float': (-5000, 5000), 'uint': (0, 2**bits - 1), 'int': (-2**(bits - 1), 2**(bits - 1) - 1)}[kind]


def layout(random, group=MIXED):
    """A packet's fields. A quarter have a polynomial, and another quarter have limits."""
    shapes = [shape for _ in range(10) for shape in group[:4] + random.sample(group[4:], len(group) - 4)]
    fields, offset = [], HEADER_BITS
    for index, (bits, kind) in enumerate(shapes):
        low, high = span(bits, kind)
        terms = (random.randrange(-999, 999) / 100, random.randrange(1, 999) / 1000, 2e-5) if index % 4 == 0 else ()
        edges = [low + (high - low) * percent // 100 for percent in (4, 8, 92, 96)]
        bounds = (edges[0] - 1.5, edges[1] - 0.5, edges[2] + 1.5, edges[3] + 2.5) if index % 4 == 3 else ()
        fields.append(Field(f'p{index}', offset, bits, kind, terms, bounds))
        offset += bits
    return fields


def payload(fields, random, order='be', healthy=False, nan_share=0):
    """A packet with a blank header. A healthy one is within its limits."""
    whole = 0
    for field in fields:
        low, high = span(field.bits, field.type)
        if healthy and field.bounds:
            low, high = math.ceil(field.bounds[1]), min(high, math.floor(field.bounds[2]) - 1)
        if field.type == 'float':
            real = math.nan if random.random() < nan_share else random.uniform(low, high)
            bits = int.from_bytes(struct.pack('>f' if field.bits == 32 else '>d', real), 'big')
        else:
            bits = random.randint(low, high) % 2**field.bits
        whole |= bits << (field.offset if order == 'le' else PACKET_SIZE * 8 - field.offset - field.bits)
    return whole.to_bytes(PACKET_SIZE, 'little' if order == 'le' else 'big')


def space_packet(apid, count, body):
    return struct.pack('>HHH', apid, 0xC000 | count % 2**14, len(body) - 7) + body[6:]


def write_csv(path, header, rows):
    with open(path, 'w', newline='') as file:
        file.write(header and header + '\n')
        csv.writer(file, lineterminator='\n').writerows(rows)


def polynomial(terms):
    return 'poly({}|{}|{})'.format(*terms)


def write_dictionary(layouts, order='be', conversion=polynomial, counter=False):
    """The packets K1, K2, ... for satrun, and in table.csv for the bare loops. `counter` adds K1.commands."""
    named = [(number, f'k{number}_{field.name}', field) for number, own in enumerate(layouts, 1) for field in own]
    write_csv('telemetry.csv', 'packet,packet_id,parameter,bit_offset,bit_length,type,byte_order,conversion', [
        (f'K{number}', number, name, field.offset, field.bits, field.type, order,
         conversion(field.terms) if field.terms else '') for number, name, field in named
    ] + [('K1', 1, 'commands', 0, 32, 'counter', '', '')] * counter)
    write_csv('limits.csv', 'parameter,red_low,yellow_low,yellow_high,red_high',
              [(name, *field.bounds) for _, name, field in named if field.bounds])
    write_csv('table.csv', '', [(name, field.offset, field.bits, field.type, *(field.bounds[1:3] or ('', '')),
                                 *field.terms) for _, name, field in named])


def write_campaign(links, plugins=('frame500',), **keys):
    """With the command PING, which K1.commands counts."""
    Path('commands.csv').write_text('command,command_id,timeout_s,parameter,method,value\nPING,1,20,commands,inc,1\n')
    Path('campaign.yaml').write_text(
        campaign({f'SAT-{number}': link for number, link in enumerate(links, 1)}, plugins, **keys))


def frame500_links(port, satellites, front_ends=1, broadcast=False):
    """To the addresses of front_end.c. `broadcast` may be 'named', for links that have `from`."""
    places = [f'127.0.{number >> 8}.{number & 255}:{port}' for number in range(1, front_ends + 1)]
    return [{'adapter': 'frame500', 'command': f'tcp://{places[index % front_ends]}',
             'telemetry': f'udp://127.255.255.255:{port}' if broadcast else f'udp://{places[index % front_ends]}',
             **({'from': places[index % front_ends].split(':')[0]} if broadcast == 'named' else {}),
             'options': {'satellite': index + 1}} for index in range(satellites)]


def write_procedure(*rows):
    """Each row is a dict by column."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    write_csv('procedure.csv', ','.join(columns), [[row.get(column) for column in columns] for row in rows])


def pings(count):
    return {'action': 'repeat', 'value': count}, {'command': 'PING'}, {'action': 'end'}


def wait(seconds):
    return {'action': 'wait', 'delay_s': seconds}
