"""Measures of SCPI instruments beside satellites."""
import contextlib
import json
import statistics
import time
from pathlib import Path

import inputs
from fleets import Site, demand_passes, start_run
from harness import free_port
from programs import Player, cost, helper

SPAN_S = 5


class Instruments(Player):
    """`heard` gives how many queries have come, and the median of the microseconds from an answer to the next."""

    def __init__(self, count):
        self.port, self.count = free_port(), count
        super().__init__('instrument', 'serve', self.port, count)

    def add_to_campaign(self, **link):
        """The first satellites get one each."""
        Path('meter-commands.csv').write_text(
            'command,command_id,text,parameter,method,value\nREAD,1,MEAS:VOLT?,volts,eq,28\n')
        Path('meter-telemetry.csv').write_text(
            'packet,packet_id,kind,parameter,field,type\nOUTPUT,1,answer,volts,1,float\n')
        campaign = json.loads(Path('campaign.yaml').read_text())
        campaign['plugins'].append('scpi')
        campaign['equipment'] = []
        for number, satellite in enumerate(campaign['satellites'][:self.count], 257):
            address = f'tcp://127.0.{number >> 8}.{number & 255}:{self.port}'
            satellite['equipment'] = {'meter': f'METER-{number}'}
            campaign['equipment'].append({
                'id': f'METER-{number}', 'commands': 'meter-commands.csv', 'telemetry': 'meter-telemetry.csv',
                'links': {'lan': {'adapter': 'scpi', 'command': address, 'telemetry': address, **link}}})
        Path('campaign.yaml').write_text(json.dumps(campaign))


def polled(scale, random):
    """50 instruments polled at 10 Hz, beside 100 satellites on 10 front ends that are connected and silent"""
    inputs.write_procedure(inputs.wait(60))
    with contextlib.ExitStack() as stack:
        stack.enter_context(Site(random, 100 * scale, 10, packets=0))
        instruments = stack.enter_context(Instruments(50 * scale))
        instruments.add_to_campaign(poll={'READ': 0.1})
        run = stack.enter_context(start_run())
        run.wait_until(lambda: instruments.heard()[0] > 30 * instruments.count)
        cpu_s, queries = run.cpu_s(), instruments.heard()[0]
        time.sleep(SPAN_S)
        yield 'CPU, % of one processor', (run.cpu_s() - cpu_s) / SPAN_S * 100
        yield 'polls of each instrument a second', (instruments.heard()[0] - queries) / SPAN_S / instruments.count


def query(scale, random):
    """from an instrument's answer to the next step's query: 1,000 queries"""
    count = 1000 * scale
    inputs.write_procedure({'action': 'repeat', 'value': count}, {'command': 'meter.READ'}, {'action': 'end'})

    def once(start):
        with Site(random, packets=0), Instruments(1) as instruments:
            instruments.add_to_campaign()
            cost(start(instruments))
            return instruments.heard()[1]
    rounds = [(once(lambda _: start_run()), once(lambda served: helper('instrument', 'ask', served.port, count)))
              for _ in range(5)]
    demand_passes(count)
    own, bare = (statistics.median(side) for side in zip(*rounds))
    yield 'median, µs', own
    yield 'median, times a bare client', own / max(bare, 1)
