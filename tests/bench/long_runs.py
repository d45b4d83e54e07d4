"""Measures of runs with very many steps."""
import contextlib
import hashlib
import sqlite3
import statistics
import time
from pathlib import Path

import inputs
from equipment import Instruments
from fleets import Site, demand_passes, start_run
from links import recorded_packets
from programs import cost, demand, helper, satrun

SATELLITES = 100


def record_figures(random, steps):
    """The run is killed in a wait before its last round, and resumed."""
    inputs.write_procedure(*inputs.pings(steps // SATELLITES - 1), {'action': 'sync'}, inputs.wait(3), *inputs.pings(1),
                           inputs.wait(0.5))
    with Site(random, SATELLITES, 2) as site:
        with start_run('--record') as run:
            run.wait_until(lambda: site.heard().commands == steps - SATELLITES)
            time.sleep(1)
            yield 'CPU of the run with --record, s', run.cpu_s()
        with satrun('resume', 'out') as run:
            run.wait_until(lambda: site.heard().commands == steps)
            yield 'CPU of resume up to its first commands, s', run.cpu_s()
            run.finish()
    yield 'size of the record, MB', Path('out/run.db').stat().st_size / 1e6
    yield 'CPU of report, s', cost(satrun('report', 'out')).cpu_s
    demand_passes(steps)
    yield 'CPU of rejudge with its reports, s', cost(satrun('rejudge', 'out', '--out', 'again')).cpu_s
    demand_passes(steps, 'again')


def records(scale, random):
    """`resume`, `report` and `rejudge`: 10,000 steps"""
    return record_figures(random, 10_000 * scale)


def million(scale, random):
    """the same for 100,000 steps"""
    return record_figures(random, 100_000 * scale)


def past(scale, random):
    """`values` in 2.4 hours of 40 packets a second, whose traffic is made up for a short run"""
    seconds = 8640 * scale
    inputs.write_procedure(*inputs.pings(1))
    with Site(random, packets=4):
        cost(start_run())
    for part in Path('out/traffic').iterdir():
        part.unlink()
    start = int(time.time())
    cost(helper('old_traffic', Path('out/traffic').resolve(), 'SAT-1', start, seconds, 'payloads.bin'))
    with contextlib.closing(sqlite3.connect('out/run.db')) as record, record:
        record.execute('DELETE FROM traffic_files')
        record.executemany('INSERT INTO traffic_files VALUES (?, ?)',
                           ((part.name, hashlib.sha256(part.read_bytes()).hexdigest())
                            for part in Path('out/traffic').iterdir()))
    yield 'size of the traffic, MB', sum(part.stat().st_size for part in Path('out/traffic').iterdir()) / 1e6
    costs = []
    for first in (start + random.randrange(seconds - 60) for _ in range(9)):
        times = '--from', f'@{first}', '--to', f'@{first + 60}'
        costs.append(cost(satrun('values', 'out', 'k1_p1', *times, output='values.csv')))
        demand(len(Path('values.csv').read_text().splitlines()) == 602, 'the minute lacks values')
    yield 'CPU for one minute of it, ms', statistics.median(own.cpu_s for own in costs) * 1000
    yield 'time for that, ms', statistics.median(own.wall_s for own in costs) * 1000
    yield 'CPU for a plot of all of it, s', cost(satrun('values', 'out', 'k1_p1', '--json')).cpu_s


def soak(scale, random):
    """memory and descriptors through 100,000 steps and 2 million packets, with limits, guards, meters and variables"""
    blocks = 100 * scale
    steps, pings = blocks * 10 * SATELLITES, blocks * 9 * SATELLITES
    inputs.write_procedure({'action': 'guard', 'parameter': 'k1_p1', 'method': 'between', 'value': '-5000|5000'},
                           {'action': 'guard', 'parameter': 'meter.volts', 'method': 'lt', 'value': 30},
                           {'action': 'set', 'arguments': 'sum=0'},
                           {'action': 'for', 'arguments': 'n', 'value': f'range(1|{blocks})'},
                           {'command': 'meter.READ'}, {'action': 'set', 'arguments': 'sum=$sum+@meter.volts*$n'},
                           *inputs.pings(9), {'action': 'end'}, {'action': 'sync'}, inputs.wait(1))
    samples = []
    with contextlib.ExitStack() as stack:
        # A command takes a period, in which each satellite sends 20 packets. After the meter, it also waits a lag.
        site = stack.enter_context(Site(random, SATELLITES, 4, packets=20, period_ms=20, limits=True, lag_s=0.02))
        stack.enter_context(Instruments(SATELLITES)).add_to_campaign(poll={'READ': 0.5}, lag_s=0)
        run = stack.enter_context(start_run())
        for tenths in range(2, 11):
            run.wait_until(lambda: site.heard().commands >= pings * tenths // 10)
            samples.append((run.memory_kb() / 1000, run.descriptors()))
        run.finish()
    demand_passes(steps)
    yield 'packets taken', recorded_packets()
    for name, series in zip(('memory, MB,', 'descriptors'), zip(*samples)):
        yield f'{name} after a fifth of the steps', series[0]
        yield f'{name} at most from then on', max(series)
