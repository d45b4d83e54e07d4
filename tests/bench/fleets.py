"""Measures of whole runs, with the record on and default settings."""
import contextlib
import os
import pty
import re
import shutil
import statistics
import subprocess
import threading
import time
import urllib.request
from pathlib import Path
from typing import NamedTuple

import inputs
from harness import free_port
from programs import Player, cost, demand, helper, satrun

ROUNDS = 80
LEAST_S = ROUNDS * 0.1


class Heard(NamedTuple):
    commands: int
    median_us: int
    p99_us: int
    longest_us: int


def write_site(random, satellites, front_ends, packets, broadcast=False, limits=False, **link):
    """A campaign with packets of 200 parameters, of which 50 may have limits. Returns its port."""
    port, fields = free_port(), inputs.layout(random)
    inputs.write_dictionary([fields] * max(packets, 1), counter=True)
    inputs.write_campaign([{**own, **link} for own in inputs.frame500_links(port, satellites, front_ends, broadcast)],
                          **{'limits': 'limits.csv'} if limits else {})
    Path('payloads.bin').write_bytes(b''.join(inputs.payload(fields, random, healthy=True)[:500] for _ in range(101)))
    return port


class Site(Player):
    """A campaign, and its front ends."""

    def __init__(self, random, satellites=1, front_ends=1, packets=1, period_ms=0, broadcast=False, limits=False,
                 **link):
        self.port = write_site(random, satellites, front_ends, packets, broadcast, limits, **link)
        super().__init__('front_end', self.port, front_ends, satellites, packets, period_ms, int(bool(broadcast)),
                         'payloads.bin')

    def heard(self):
        return Heard(*super().heard())


def start_run(*options, **popen):
    shutil.rmtree('out', ignore_errors=True)
    return satrun('run', 'campaign.yaml', 'procedure.csv', '--out', 'out', *options, **popen)


def demand_passes(count, folder='out'):
    with open(Path(folder, 'results.csv'), 'rb') as results:
        passes = sum(b',pass,' in line for line in results)
    demand(passes == count, f'{passes} steps passed, not {count}')


def guard_to_cleanup_us(random, rows):
    """The first command's own count breaks the guard, so the front end times one wait in each run. That needs a free
    core: after the cleanup's command, the worker is busy recording the rows that it left out."""
    inputs.write_procedure({'action': 'guard', 'parameter': 'commands', 'method': 'unchanged'},
                           {'command': 'PING'}, *[{'command': 'PING'}] * rows, {'action': 'cleanup'},
                           {'command': 'PING'})
    waits = []
    for _ in range(9):
        with Site(random) as site, start_run() as run:
            run.finish(status=1)
            heard = site.heard()
        demand(heard.commands == 2, f'{heard.commands} commands came, not the first and that of the cleanup')
        waits.append(heard.median_us)
    return statistics.median(waits)


def turnaround(scale, random):
    """from the deciding packet to the next command: 1,000 commands"""
    count = 1000 * scale
    inputs.write_procedure(*inputs.pings(count))

    def once(start):
        with Site(random) as site:
            cost(start(site))
            return site.heard()
    rounds = [(once(lambda _: start_run()), once(lambda site: helper('bare', 'command', site.port, count)))
              for _ in range(5)]
    demand_passes(count)
    for name, member in ('median', 'median_us'), ('99th percentile', 'p99_us'):
        own, bare = (statistics.median(getattr(heard, member) for heard in side) for side in zip(*rounds))
        yield f'{name}, µs', own
        yield f'{name}, times a bare client', own / bare
    yield 'longest, µs', statistics.median(own.longest_us for own, _ in rounds)
    own = guard_to_cleanup_us(random, 5 * count)
    yield 'broken guard to cleanup, 5,000 rows left out, µs', own
    yield 'that, times a bare client', own / statistics.median(bare.median_us for _, bare in rounds)


def paced_run(random, satellites, front_ends, rounds=ROUNDS, **site_options):
    """Each satellite sends 4 packets 10 times a second, so a command takes 0.1 s at least."""
    inputs.write_procedure(*inputs.pings(rounds))
    with Site(random, satellites, front_ends, 4, 100, **site_options) as site, start_run() as run:
        run.wait_until(lambda: site.heard().commands >= satellites * rounds // 2)
        memory_kb = run.memory_kb()
        spent = run.finish()
    demand_passes(satellites * rounds)
    return spent, memory_kb


def paced_figures(random, satellites, front_ends, **site_options):
    spent, memory_kb = paced_run(random, satellites, front_ends, **site_options)
    yield 'CPU, s', spent.cpu_s
    yield 'time with start-up and reports, times the least', spent.wall_s / LEAST_S
    yield 'memory for each satellite, kB', memory_kb / satellites


def fleet(scale, random):
    """100 satellites on 10 front ends, each with 40 packets and 10 commands a second"""
    return paced_figures(random, 100 * scale, 10)


def stations(scale, random):
    """the same for 25 satellites, each with its own front end and worker"""
    return paced_figures(random, 25 * scale, 25 * scale)


def limits(scale, random):
    """the fleet's run with 200 limits on each satellite"""
    return paced_figures(random, 100 * scale, 10, limits=True)


def broadcast(scale, random):
    """3 s of such a run, with all telemetry on one broadcast port"""
    for name, satellites, front_ends in (('50 satellites on 5 front ends', 50 * scale, 5),
                                         ('5 satellites, each with its own', 5 * scale, 5 * scale)):
        yield f'CPU for {name}, s', paced_run(random, satellites, front_ends, 30, broadcast=True)[0].cpu_s
        yield f'{name}, with `from`, s', paced_run(random, satellites, front_ends, 30, broadcast='named')[0].cpu_s


def upload(scale, random):
    """a run of one command with 1 MB of data"""
    inputs.write_procedure({'command_id': 2, 'data': random.randbytes(1_000_000 * scale).hex(),
                            'parameter': 'commands', 'method': 'inc', 'value': 1})
    with Site(random):
        spent = cost(start_run())
    demand_passes(1)
    yield 'CPU, ms', spent.cpu_s * 1000
    yield 'time, ms', spent.wall_s * 1000


def learning(scale, random):
    """`run --learn`: 8 commands among 600 noisy parameters, each sent 50 times a second"""
    inputs.write_procedure(*[{'command': f'NEW_{number}', 'command_id': number, 'timeout_s': 0.3}
                             for number in range(2, 10)])
    with Site(random, packets=3 * scale, period_ms=20, lag_s=0.1):
        spent = cost(start_run('--learn'))
    demand('commands' in Path('out/proposals.csv').read_text(), 'the command counter was not proposed')
    yield 'CPU, ms', spent.cpu_s * 1000


def drain(stream):
    def read():
        with stream, contextlib.suppress(OSError):
            while stream.read(1 << 16):
                pass
    threading.Thread(target=read, daemon=True).start()


def attach_consoles(run):
    """Reads the web console's stream as a browser would, and returns the terminal console's job."""
    def address():
        return re.search(r'(http://127\.0\.0\.1:\d+)/#(\w+)', Path('log').read_text())
    run.wait_until(lambda: address() and Path('out/control.sock').exists())
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    drain(direct.open('{}/events?token={}&parameters=k1_p0'.format(*address().groups())))
    screen, terminal = pty.openpty()
    with open(terminal, 'wb') as device:
        subprocess.run(['stty', 'rows', '50', 'columns', '160'], stdin=device, check=True)
        drain(open(screen, 'rb', buffering=0))
        return satrun('console', 'out', stdin=device, stdout=device, env={**os.environ, 'TERM': 'xterm'})


def consoles(scale, random):
    """the fleet's run with the web console and the terminal console attached"""
    satellites = 100 * scale
    inputs.write_procedure(*inputs.pings(ROUNDS))
    with Site(random, satellites, 10, 4, 100) as site, start_run('--web', output='log') as run:
        with attach_consoles(run) as console:
            run.wait_until(lambda: site.heard().commands >= satellites * (ROUNDS - 5))
            demand(console.process.poll() is None, 'the terminal console has ended')
            console_s = console.cpu_s()
            spent = run.finish()
    demand_passes(satellites * ROUNDS)
    yield 'CPU of the run, s', spent.cpu_s
    yield 'CPU of the terminal console, s', console_s
    yield 'time with start-up and reports, times the least', spent.wall_s / LEAST_S


def simulator(scale, random):
    """the fleet's run against `satrun sim`"""
    satellites = 100 * scale
    write_site(random, satellites, 10, 4)
    inputs.write_procedure(*inputs.pings(ROUNDS))
    with satrun('sim', 'campaign.yaml', output='log') as sim:
        sim.wait_until(lambda: 'Ready' in Path('log').read_text())
        spent = cost(start_run())
        yield 'CPU of the simulator, s', sim.cpu_s()
        yield 'memory of the simulator, MB', sim.memory_kb() / 1000
    demand_passes(satellites * ROUNDS)
    yield 'time with start-up and reports, times the least', spent.wall_s / LEAST_S


def idle(scale, random):
    """a run that waits, with 10 satellites that are connected and silent"""
    inputs.write_procedure(inputs.wait(60))
    with Site(random, 10 * scale, 10 * scale, packets=0), start_run() as run:
        run.wait_until(Path('out/control.sock').exists)
        time.sleep(2)
        before = run.cpu_s()
        time.sleep(4)
        yield 'CPU, % of one processor', (run.cpu_s() - before) / 4 * 100
