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


def flood(receiver, port, size, rate):
    """The rate that the sender reached, the receiver's CPU time for a packet and their number; or None if the kernel
    dropped any."""
    receiver.wait_until(lambda: dropped(port) is not None)
    time.sleep(0.3)
    count, cpu_s = round(rate * TRIAL_S / ROUND) * ROUND, receiver.cpu_s()
    cost(helper('flood', 'flood.bin', size, port, int(rate), count, output='rate'))
    time.sleep(0.1)  # for what is still in the receiver's buffer
    if dropped(port):
        return None
    return float(Path('rate').read_text()), (receiver.cpu_s() - cpu_s) / count * 1e9, count


def flood_bare(port, size, rate):
    with helper('bare', 'receive', port) as bare:
        return flood(bare, port, size, rate)


def flood_run(port, size, rate):
    """Each trial has its own run: after a loss at such a rate, the counts do not show which stream is live."""
    with start_run() as run:
        result = flood(run, port, size, rate)
        run.process.send_signal(signal.SIGINT)
        run.finish(status=1)
    return result if result and recorded_packets() == result[2] else None


def search(trial, port, size):
    """The highest lossless rate, by bisection, and the receiver's CPU time for a packet at that rate."""
    low, high, best = 100_000, 12_800_000, ()
    while high / low > 1.05:
        rate = (low * high)**0.5
        # A second try forgives one stall of the machine.
        result = trial(port, size, rate) or trial(port, size, rate) or ()
        best = max(best, result)
        low, high = (rate, high) if result and result[0] > 0.97 * rate else (low, rate)
    demand(best, f'packets were lost even at {high:,.0f} a second')
    return best[:2]


def link(scale, random):
    """the highest rate that one UDP link takes without loss: one kind of packet, with 50 limits"""
    inputs.write_procedure(inputs.wait(600))
    port = free_port()
    bare_rate, bare_ns = search(flood_bare, port, write_flood(random, 'ccsds', scale))
    yield 'bare recvmmsg loop, packets a second', bare_rate
    yield 'bare recvmmsg loop, CPU for a packet, ns', bare_ns
    for adapter, options in ('ccsds', {}), ('frame500', {'satellite': 1}):
        size = write_flood(random, adapter, scale)
        inputs.write_campaign([{'adapter': adapter, 'telemetry': f'udp://127.0.0.1:{port}', 'options': options}],
                              [adapter], limits='limits.csv')
        rate, cpu_ns = search(flood_run, port, size)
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
