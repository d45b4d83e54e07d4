"""What end-to-end tests share. test_harness.py shows each part in use.

    class Power(Case):
        def test_switching_on(self):
            front = self.front_end()
            satellite = front.satellite(1, {0x10: bytes(4)})
            satellite.on(0x01, lambda command: satellite.put(0x10, 0, b'\\x01'))
            self.write('campaign.yaml', campaign({'A': front.link(1)}))
            ...
            run = self.run_procedure('campaign.yaml', 'procedure.csv', status=0)
            self.assertEqual(run.verdicts(), ['pass'])
"""
from .case import Case
from .files import campaign, query, read_csv
from .frame500 import Message, frames
from .front_end import FrontEnd, Satellite
from .ports import free_port
from .program import BUILD, PROGRAM, SANITIZED, SOURCE, Process, preloading
from .waiting import LONG_LAG_S, TIMEOUT_S, outlast, wait_until

__all__ = ['BUILD', 'Case', 'FrontEnd', 'LONG_LAG_S', 'Message', 'TIMEOUT_S', 'PROGRAM', 'Process', 'SANITIZED',
           'SOURCE', 'Satellite', 'campaign', 'frames', 'free_port', 'outlast', 'preloading', 'query', 'read_csv',
           'wait_until']
