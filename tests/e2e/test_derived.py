"""Derived parameters and strings in other encodings, wherever a parameter is used."""
import struct

from console_case import ControlClient
from harness import Case, read_csv
from harness.fleet import HOUSEKEEPING, FleetCase

LOAD = 7


class Runs(FleetCase):
    """LOAD raises the current from 0 to 3 A."""

    def setUp(self):
        super().setUp()
        self.write('telemetry.csv', f'''
            packet,packet_id,parameter,bit_offset,bit_length,conversion,expression,unit
            HK,{HOUSEKEEPING},volts,0,8,lua(x / 10),,V
            HK,{HOUSEKEEPING},amps,8,8,,,A
            HK,{HOUSEKEEPING},watts,,,,@volts * @amps,W
            HK,{HOUSEKEEPING},ohms,,,,@volts / @amps,ohm
            ''')
        self.write('commands.csv', f'command,command_id,timeout_s\nLOAD,{LOAD},60\n')
        self.new_satellite()

    def new_satellite(self):
        satellite = self.add_satellite(lag_s=0)
        satellite.put(HOUSEKEEPING, 0, b'\x21\x00')
        satellite.on(LOAD, lambda command: satellite.put(HOUSEKEEPING, 1, b'\x03'))

    def run_rows(self, rows, *arguments, status, **options):
        return self.launch('action,command,parameter,method,value,timeout_s,delay_s\n' + rows, *arguments,
                           plugins=('frame500', 'lua'), **options).wait(status)

    def test_a_verdict_is_judged_again_and_its_values_are_kept(self):
        run = self.run_rows('send,LOAD,watts,eq,9.9,60\n', '--record', status=0)
        self.assertEqual(run.verdicts(), ['pass'])
        self.assertIn(',9.9,W', self.satrun('values', str(run.folder), 'watts', status=0).stdout)
        self.write('telemetry.csv', (self.folder / 'telemetry.csv').read_text().replace('* @amps', '* @amps * 2'))
        self.satrun('rejudge', str(run.folder), '--campaign', 'campaign.yaml', '--out', 'again', status=1)

    def test_a_division_by_zero_satisfies_nothing(self):
        self.assertNotIn('pass', self.run_rows('check,,ohms,ne,5,0.3\n', status=1).verdicts())

    def test_a_guard_and_a_limit(self):
        self.write('limits.csv', 'parameter,red_high\nwatts,9\n')
        run = self.run_rows('guard,,watts,lt,5,\nsend,LOAD,amps,eq,3,60\nwait,,,,,,600\n', status=1,
                            tables={'limits': 'limits.csv'})
        self.assertIn('fail', run.verdicts())
        self.assertRegex(run.stdout, r'(?i)alarm.*watts.*9\.9 W')

    def test_a_console_watches_it(self):
        run = self.launch('action,command,delay_s,parameter,method,value\nsend,LOAD,,amps,eq,3\nwait,,60,,,\n',
                          plugins=('frame500', 'lua'))
        client = ControlClient(self, run.folder)
        self.assertIsNone(client.request('watch', satellite='A', parameters='watts'))
        client.wait_until(lambda: [one for one in client.view.get('values', []) if one['value'] == 9.9])

    def test_learn_proposes_it(self):
        for window_s in self.windows():
            self.new_satellite()
            run = self.run_rows(f'check,,volts,gt,0,\nsend,LOAD,,,,{window_s}\n', '--learn', status=None)
        run.wait(0)
        self.assertIn('watts', ' '.join(row['parameter'] for row in read_csv(run.folder / 'proposals.csv')))


class Simulated(Case):
    def test_the_simulator_moves_the_inputs(self):
        self.write('telemetry.csv', '''
            packet,packet_id,parameter,bit_offset,bit_length,type,conversion,expression,terminator,encoding,match
            HK,1,volts,0,16,,poly(0|0.001),,,,
            HK,1,amps,16,16,,poly(0|0.001),,,,
            HK,1,high,32,8,,,,,,
            HK,1,low,40,8,,,,,,
            HK,1,watts,,,,,@volts * @amps,,,
            HK,1,word,,,uint,,@high * 256 + @low,,,
            HK,1,tag,48,,string,,,3B,,tag=HK
            HK,1,mode,after(tag),,string,,,00 00,UTF-16LE,
            HK,1,last,after(mode),8,,,,,,
            ''')
        self.write('limits.csv', 'parameter,red_low,red_high\nvolts,24,32\nwatts,1,99\n')
        self.write('commands.csv', '''
            command,command_id,parameter,method,value
            LOAD,1,watts,between,70|72
            LOAD,,volts,eq,25
            SEEK,2,word,eq,65281
            NAME,3,mode,eq,正常
            NAME,,last,eq,9
            ''')
        self.write('campaign.yaml', '''
            plugins: [frame500]
            satellites:
              - {id: A, telemetry: telemetry.csv, commands: commands.csv, limits: limits.csv,
                 links: {main: {adapter: frame500, options: {satellite: 1}, lag_s: 0.1,
                                command: 'tcp://127.0.0.1:7001', telemetry: 'udp://127.0.0.1:7002'}}}
            ''')
        self.move_to_free_ports('campaign.yaml')
        self.simulator('campaign.yaml')
        self.write('procedure.csv', 'action,command\nsend,LOAD\nsend,SEEK\nsend,NAME\n')
        run = self.run_procedure('campaign.yaml', 'procedure.csv', status=0)
        self.assertEqual(run.verdicts(), ['pass'] * 3)


class Decoding(Case):
    def test_values_and_statistics(self):
        self.write('telemetry.csv', '''
            packet,packet_id,parameter,bit_offset,bit_length,expression
            P,1,a,48,8,
            P,1,third,,,@a / 3
            ''')
        self.write('packets.bin', b''.join(struct.pack('>HHHB', 1, 0xC000 + a, 0, a) for a in (0, 1, 6)))
        rows = self.satrun('decode', 'telemetry.csv', 'packets.bin', status=0).stdout.splitlines()
        self.assertEqual([row.split(',')[-1] for row in rows if 'third' in row], ['0', '0.3333333333333333', '2'])
        self.assertIn('third,3,0,2,', self.satrun('decode', 'telemetry.csv', 'packets.bin', '--stats', status=0).stdout)
