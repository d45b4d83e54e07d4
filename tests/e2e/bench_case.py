"""What the tests of equipment share: instruments beside the satellites, and rows of a procedure."""
import json
import os
from pathlib import Path

from harness.fleet import FleetCase, children

STATE = 1
ON, OFF, SET, SLOW, VENT = 1, 2, 3, 4, 5
HEAD = 'action,satellite,command,arguments,together,parameter,method,value,delay_s,timeout_s,on_fail,description,step\n'


def row(command='', **cells):
    cells['command'] = command
    return ','.join(str(cells.get(column, '')) for column in HEAD.strip().split(',')) + '\n'


def guard(parameter, method, value):
    return row(action='guard', parameter=parameter, method=method, value=value)


def wait(seconds, satellite=''):
    return row(action='wait', delay_s=seconds, satellite=satellite)


CLEANUP = row(action='cleanup')


class Bench(FleetCase):
    """Every instrument has `on`, `level` and `amps`. Its commands have the same ids as the satellites'."""

    def setUp(self):
        super().setUp()
        self.equipment, self.maps = [], {}
        self.write('bench-telemetry.csv', f'''
            packet,packet_id,parameter,bit_offset,bit_length,unit
            STATE,{STATE},on,0,8,
            STATE,{STATE},level,8,8,
            STATE,{STATE},amps,16,8,A
            ''')
        self.write('bench-commands.csv', f'''
            command,command_id,data,timeout_s,parameter,method,value
            ON,{ON},,60,on,eq,1
            OFF,{OFF},,60,on,eq,0
            SET,{SET},00,60,level,eq,$level
            SLOW,{SLOW},,60,level,eq,99
            VENT,{VENT},,60,,none,
            ''')
        self.write('bench-arguments.csv', 'command,argument,bit_offset,bit_length\nSET,level,0,8\n')

    def add_equipment(self, name, alias, users, **keys):
        front = self.front_end(period_s=0.02)
        instrument = front.satellite(1, {STATE: bytes(3)})
        instrument.front = front
        instrument.on(ON, lambda command: instrument.put(STATE, 0, b'\x01'))
        instrument.on(OFF, lambda command: instrument.put(STATE, 0, b'\x00'))
        instrument.on(SET, lambda command: instrument.put(STATE, 1, command.data[:1]))
        tables = {table: f'bench-{table}.csv' for table in ('commands', 'arguments', 'telemetry')}
        self.equipment.append({'id': name, **tables, 'links': {'lan': front.link(1, stale_after_s=60)}, **keys})
        for user in users:
            self.maps.setdefault(user, {})[alias] = name
        return instrument

    def write_bench(self, *rows, hold_s=600, plugins=('frame500',), **keys):
        satellites = [{'id': name, 'commands': 'commands.csv', 'telemetry': 'telemetry.csv',
                       'links': {'umbilical': link},
                       'equipment': self.maps.get(name, {})} for name, link in self.links.items()]
        self.write('campaign.yaml', json.dumps({'plugins': list(plugins), 'hold_s': hold_s, 'satellites': satellites,
                                                'equipment': self.equipment, **keys}, indent=1, default=str))
        self.write('procedure.csv', HEAD + ''.join(rows))

    def bench(self, *rows, arguments=(), **options):
        self.write_bench(*rows, **options)
        return self.start_run('run', 'campaign.yaml', 'procedure.csv', *arguments)

    def worker_of(self, run, device):
        """The process that has the device's telemetry port."""
        port = f':{device.front.telemetry_port:04X}'
        sockets = {f'socket:[{line.split()[9]}]' for line in Path('/proc/net/udp').read_text().splitlines()
                   if line.split()[1].endswith(port)}
        return next(pid for pid in children(run.pid) for entry in Path(f'/proc/{pid}/fd').iterdir()
                    if os.readlink(entry) in sockets)
