"""Satellites with rows of their own: each is checked and run by its own, and memory does not grow with them."""
import os
import subprocess
import unittest

from harness import PROGRAM, SANITIZED, Case
from harness.fleet import HOUSEKEEPING, FleetCase

LINK = "{adapter: frame500, command: 'tcp://127.0.0.1:9', options: {satellite: $n}, telemetry: 'udp://127.0.0.1:9'}"
HEADERS = {'telemetry': 'satellite,packet,packet_id,parameter,bit_offset,bit_length,conversion',
           'limits': 'satellite,parameter,red_high',
           'commands': 'satellite,command,command_id,data,hazardous,parameter,method,value',
           'arguments': 'satellite,command,argument,bit_offset,bit_length,conversion,max'}
SHARED = {'telemetry': ',HK,1,volts,0,16,poly(0|1)', 'limits': ',volts,9', 'commands': ',SET,1,,,volts,eq,$level',
          'arguments': ',SET,level,0,16,,'}
OWN = {'telemetry': 'S{n},HK,1,volts,0,16,poly(-{n}|1.{n})', 'limits': 'S{n},volts,{n}',
       'commands': 'S{n},SET,{n},,,volts,eq,$level', 'arguments': 'S{n},SET,level,0,16,,2{n:04}'}


def write_fleet(case, count, own, procedure):
    """`own` has further rows, by file."""
    case.write('campaign.yaml', 'plugins: [frame500, lua]\ndefaults:\n'
               + ''.join(f'  {name}: {name}.csv\n' for name in HEADERS) + f'  links: {{main: {LINK}}}\nsatellites:\n'
               + ''.join(f'- {{id: S{n}, vars: {{n: {n}}}}}\n' for n in range(count)))
    for name, header in HEADERS.items():
        case.write(f'{name}.csv', '\n'.join([header, SHARED[name], *own.get(name, ())]))
    case.write('procedure.csv', '\n'.join(['action,command,arguments,parameter,method,value,timeout_s', *procedure]))


def for_each(count, form):
    return [form.format(n=n) for n in range(count)]


@unittest.skipIf(SANITIZED, 'freed memory is held back')
class Memory(Case):
    def assert_small(self, own, satellites=200):
        forms = ('send,SET,level={0},,,,{0}', 'check,,,volts,gt,{0}.5,{0}', 'send,SET,level={0},volts,lua,volts > 1,')
        write_fleet(self, satellites, {name: for_each(satellites, form) for name, form in own.items()},
                    [forms[n % 3].format(n) for n in range(1, 10001)])
        with subprocess.Popen([PROGRAM, 'check', 'campaign.yaml', 'procedure.csv'], cwd=self.folder,
                              stdout=subprocess.DEVNULL) as check:
            _, status, usage = os.wait4(check.pid, 0)
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss, 100 * 1024)

    def test_own_rows_in_each_file(self):
        for name, form in OWN.items():
            with self.subTest(name):
                self.assert_small({name: form})

    def test_own_rows_in_all_files(self):
        self.assert_small(OWN)

    def test_steps_that_must_be_compiled_for_each_satellite(self):
        self.assert_small({'arguments': 'S{n},SET,level,0,16,poly(-{n}|1),'}, satellites=30)


class Faults(Case):
    def test_a_fault_that_only_the_last_satellite_has(self):
        for name, row, step, message in (
                ('telemetry', 'S5,HK,1,volts,0,16,poly(0|0.001)', 'check,,,volts,gt,70', 'can never be true'),
                ('telemetry', 'S5,HK,1,volts,0,16,poly(0|0.001)', 'send,SET,level=70', 'can never be true'),
                ('telemetry', 'S5,HK,1,volts,0,16,poly(0|0.001)', 'check,,,volts,inc,70', 'can never be true'),
                ('telemetry', 'S5,HK,1,volts,0,4,poly(0|1)', 'check,,,volts,eq,70', 'can never be true'),
                ('arguments', 'S5,SET,level,0,16,,60', 'send,SET,level=70', 'above the max'),
                ('arguments', 'S5,SET,level,0,16,poly(0|4),', 'send,SET,level=70', 'procedure.csv:2: arguments'),
                ('arguments', 'S5,SET,level,0,4,,', 'send,SET,level=70', 'procedure.csv:2: arguments'),
                ('commands', 'S5,SET,70000,,,volts,eq,$level', 'send,SET,level=70', 'takes ids up to'),
                ('commands', 'S5,SET,5,,,volts,lt,$level', 'send,SET,level=0', 'can never be true')):
            with self.subTest(row=row, step=step):
                own = {key: for_each(5, form) for key, form in OWN.items()}
                own['telemetry'] = for_each(5, 'S{n},HK,1,volts,0,16,poly(0|1.{n})')
                write_fleet(self, 5, own, [step])
                self.satrun('check', 'campaign.yaml', 'procedure.csv', status=0)
                write_fleet(self, 6, {**own, name: own[name] + [row]}, [step])
                said = self.satrun('check', 'campaign.yaml', 'procedure.csv', status=2).stderr
                self.assertIn(message, said)

    def test_a_hazard_that_only_the_last_satellite_has(self):
        write_fleet(self, 6, {'commands': for_each(6, OWN['commands']) + ['S5,FIRE,5,00 46,yes,,none']},
                    ['send,SET,level=70'])
        refusal = self.satrun('run', 'campaign.yaml', 'procedure.csv', status=2).stderr
        self.assertIn("'SET' has the bytes of the hazardous command FIRE", refusal)


class Runs(FleetCase):
    def test_each_satellite_is_run_by_its_own_rows(self):
        """With more steps than a runner keeps, and a guard that outlasts them."""
        satellites = [self.add_satellite(f'S{n}') for n in range(5)]
        self.write('telemetry.csv', '\n'.join([
            HEADERS['telemetry'], *for_each(5, f'S{{n}},HK,{HOUSEKEEPING},volts,8,8,poly({{n}}|1)')]))
        self.write('commands.csv', '\n'.join([
            HEADERS['commands'] + ',description', *for_each(5, 'S{n},SET,2{n},,,,none,,for S{n}')]))
        self.write('arguments.csv', '\n'.join([HEADERS['arguments'], *for_each(5, 'S{n},SET,level,0,8,poly(-{n}|1),')]))
        procedure = ['action,command,arguments,parameter,method,value,when', 'guard,,,volts,lua,volts < 9,',
                     *for_each(100, 'send,SET,level={n},,,,'), 'check,,,volts,lua,volts < 4,before',
                     'send,SET,level=100,,,,']
        run = self.launch('\n'.join(procedure), '--record', plugins=('frame500', 'lua'),
                          tables={'arguments': 'arguments.csv'}).wait(1)
        again = self.start_run('rejudge', run.folder).wait(1)
        for n, satellite in enumerate(satellites):
            count = 100 if n == 4 else 101
            satellite.wait_for_commands(count)
            self.assertEqual(satellite.command_ids(), [20 + n] * count)
            self.assertEqual([command.data[0] for command in satellite.commands], list(range(n, n + count)))
            for judged in (run, again):
                rows = judged.results(f'S{n}')
                self.assertEqual([row['verdict'] for row in rows if row['action'] == 'check'],
                                 ['fail' if n == 4 else 'pass'])
                self.assertEqual({(row['description'], row['link']) for row in rows if row['action'] == 'send'},
                                 {(f'for S{n}', 'umbilical')})
