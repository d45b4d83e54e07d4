"""Measures of one busy link."""
import contextlib
import signal
import socket
import sqlite3
import time
from pathlib import Path

import inputs
from fleets import demand_passes, start_run
from harness import Message, frames, free_port
from harness.frame500 import TELEMETRY
from programs import cost, demand, helper

# A round of the flood is a whole cycle of space packet counts, so no packet looks like a late copy.
ROUND = 2**14
TRIAL_S = 0.5


def write_flood(random, adapter, kinds=1):
    """flood.bin, with packets that are within their limits, and their dictionary. Returns the size of one."""
    fields = inputs.layout(random)
    inputs.write_dictionary([fields] * kinds, counter=True)
    bodies = [inputs.payload(fields, random, healthy=True) for _ in range(257)]
    stream = [(number, number % kinds + 1, bodies[number % len(bodies)]) for number in range(ROUND * kinds)]
    datagrams = [inputs.space_packet(kind, number // kinds, body) if adapter == 'ccsds' else
                 frames(Message(TELEMETRY, 1, kind, number, body[:500]))[0] for number, kind, body in stream]
    Path('flood.bin').write_bytes(b''.join(datagrams))
    return len(datagrams[0])


def dropped(port):
    """How many datagrams the kernel has dropped at this port, or None if nothing listens there."""
    sockets = [line.split() for line in Path('/proc/net/udp').read_text().splitlines()]
    return next((int(columns[-1]) for columns in sockets if columns[1].endswith(f':{port:04X}')), None)


def recorded_packets():
    with contextlib.closing(sqlite3.connect('out/run.db')) as record:
        return record.execute("SELECT sum(most) FROM (SELECT max(number) AS most FROM log WHERE kind = 'counter' "
                              "AND name = 'packets' GROUP BY satellite)").fetchone()[0]


class Flood:
    def __init__(self, port, size):
        self.port, self.size, self.sent = port, size, 0

    def lossless_rate(self, rate):
        """The rate that the sender reached, or 0 if a datagram was lost."""
        count, before = round(rate * TRIAL_S / ROUND) * ROUND, dropped(self.port)
        cost(helper('flood', 'flood.bin', self.size, self.port, int(rate), count, output='rate'))
        self.sent += count
        return float(Path('rate').read_text()) if dropped(self.port) == before else 0

    def search(self, receiver):
        """The highest lossless rate, by bisection, and the receiver's CPU time for a packet at that rate."""
        receiver.wait_until(lambda: dropped(self.port) is not None)
        time.sleep(0.5)
        low, high, best = 100_000, 12_800_000, None
        while high / low > 1.05:
            rate = (low * high)**0.5
            # A second try forgives one stall of the machine.
            for _ in range(2):
                cpu_s, sent = receiver.cpu_s(), self.sent
                if reached := self.lossless_rate(rate):
                    best = max(best or (), (reached, (receiver.cpu_s() - cpu_s) / (self.sent - sent) * 1e9))
                    break
            low, high = (rate, high) if reached > 0.97 * rate else (low, rate)
        demand(best, f'datagrams were lost even at {high:,.0f} a second')
        return best


def link(scale, random):
    """the highest rate that one UDP link takes without loss: one kind of packet, with 50 limits"""
    inputs.write_procedure(inputs.wait(600))
    size, port = write_flood(random, 'ccsds', scale), free_port()
    with helper('bare', 'receive', port) as bare:
        bare_rate, bare_ns = Flood(port, size).search(bare)
    yield 'bare recvmmsg loop, packets a second', bare_rate
    yield 'bare recvmmsg loop, CPU for a packet, ns', bare_ns
    for adapter, options in ('ccsds', {}), ('frame500', {'satellite': 1}):
        flood = Flood(port, write_flood(random, adapter, scale))
        inputs.write_campaign([{'adapter': adapter, 'telemetry': f'udp://127.0.0.1:{port}', 'options': options}],
                              [adapter], limits='limits.csv')
        with start_run() as run:
            rate, cpu_ns = flood.search(run)
            arrived = flood.sent - dropped(port)
            run.process.send_signal(signal.SIGINT)
            run.finish(status=1)
        # After a hole, or where a trial starts the round again, a few packets look like late copies.
        demand(recorded_packets() > 0.98 * arrived, f'{recorded_packets()} of {arrived} packets were taken')
        yield f'{adapter}, packets a second', rate
        yield f'{adapter}, CPU for a packet, ns', cpu_ns
        yield f'{adapter}, % of the bare rate', rate / bare_rate * 100


RULES = {'a built-in method': {'parameter': 'k1_p1', 'method': 'between', 'value': '-5000|5000'},
         "the rule 'spread'": {'parameter': 'k1_p1|k1_p2|k1_p3', 'method': 'spread', 'value': 10000},
         'a Lua expression': {'method': 'lua', 'value': 'abs(k1_p1 - k1_p2) + abs(k1_p3) < 15000'}}


def rules(scale, random):
    """a run with a guard that judges 130,000 packets, which come over TCP"""
    write_flood(random, 'ccsds')
    packets = Path('flood.bin').read_bytes()
    with open('telemetry.csv', 'a') as dictionary:
        dictionary.write('END,2,end,48,8,uint,,\n')
    for name, rule in RULES.items():
        inputs.write_procedure({'action': 'guard', **rule},
                               {'action': 'check', 'parameter': 'end', 'method': 'eq', 'value': 0, 'timeout_s': 600})
        with socket.create_server(('127.0.0.1', 0)) as server:
            server.settimeout(30)
            inputs.write_campaign([{'adapter': 'ccsds', 'telemetry': f'tcp://127.0.0.1:{server.getsockname()[1]}'}],
                                  ['ccsds', 'signal', 'lua'])
            with start_run() as run, server.accept()[0] as connection:
                for _ in range(8 * scale):
                    connection.sendall(packets)
                connection.sendall(inputs.space_packet(2, 0, bytes(7)))
                spent = run.finish()
        demand_passes(1)
        yield f'CPU with {name}, ms', spent.cpu_s * 1000
