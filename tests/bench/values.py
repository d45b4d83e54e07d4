"""Measures of procedures with values."""
import statistics
from pathlib import Path

import inputs
from fleets import Site, demand_passes, start_run
from programs import cost

CHUNK = 1024


def add_arguments(site):
    inputs.write_campaign(inputs.frame500_links(site.port, 1), arguments='arguments.csv')
    Path('arguments.csv').write_text('command,argument,bit_offset,bit_length,type,default\n'
                                     'PING,at,0,32,uint,\nPING,bytes,32,,bytes,00\n')


def loop(value, arguments):
    return ({'action': 'for', 'arguments': 'n', 'value': value}, {'command': 'PING', 'arguments': arguments},
            {'action': 'end'})


def computed(scale, random):
    """turnaround with a computed argument, beside a literal one: 500 commands"""
    count = 500 * scale
    first, send, end = inputs.pings(count)
    procedures = {'literal': (first, {**send, 'arguments': 'at=7'}, end),
                  'computed': ({'action': 'set', 'arguments': 'n=3'}, first, {**send, 'arguments': 'at=$n*2+1'}, end),
                  "computed from a loop's variable": loop(f'range(1|{count})', 'at=$n*2+1')}

    def once(rows):
        inputs.write_procedure(*rows)
        with Site(random) as site:
            add_arguments(site)
            cost(start_run())
            demand_passes(count)
            return site.heard().median_us
    rounds = [[once(rows) for rows in procedures.values()] for _ in range(7)]
    for index, name in enumerate(procedures):
        yield f'{name}, median, µs', statistics.median(one[index] for one in rounds)
        if index:
            yield f'{name}, times a literal', statistics.median(one[index] / one[0] for one in rounds)


def memory_figures(random, rounds, *rows):
    inputs.write_procedure(*rows, inputs.wait(1))
    samples = []
    with Site(random) as site:
        add_arguments(site)
        with start_run() as run:
            for tenths in range(2, 11):
                run.wait_until(lambda: site.heard().commands >= rounds * tenths // 10)
                samples.append(run.memory_kb() / 1000)
            yield 'time, s', run.finish().wall_s
    demand_passes(rounds)
    yield 'memory after a fifth, MB', samples[0]
    yield 'memory at most from then on, MB', max(samples)


def rounds(scale, random):
    """memory through 5,000 rounds of a `for`"""
    return memory_figures(random, 5000 * scale, *loop(f'range(1|{5000 * scale})', 'at=$n*2'))


def image(scale, random):
    """memory while a file of 1.6 MB goes up in chunks of 1 kB"""
    count = 1600 * scale
    Path('image.bin').write_bytes(random.randbytes(count * CHUNK))
    return memory_figures(random, count, *loop(f'chunks(image.bin|{CHUNK})', 'at=$n.offset|bytes=$n'))
