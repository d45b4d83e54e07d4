"""Mistakes that would give a wrong result without a word, and the sound input that looks like them."""
import socket

from harness import campaign, free_port
from harness.fleet import HOUSEKEEPING, FleetCase

COMMANDS = 'satellite,command,command_id,data,parameter,method,value\n'


class Mistakes(FleetCase):
    def check(self, status, links=None):
        link = {'adapter': 'frame500', 'command': 'tcp://127.0.0.1:9', 'options': {'satellite': 1}}
        self.write('campaign.yaml', campaign(links or {'FM-1': link}, ('frame500', 'ccsds')))
        return self.satrun('check', 'campaign.yaml', status=status).stderr

    def test_a_dictionary_may_serve_other_satellites(self):
        self.write('commands.csv', COMMANDS + 'FM-1|FM-2,X,1,,,none\nFM-10,X,1,,,none\nEM-1,Y,2,,gone,eq,1\n')
        self.assertEqual(self.check(0), "commands.csv:2: warning: satellite 'FM-2', 'FM-10', 'EM-1': "
                                        'not in this campaign, so such rows are not used\n')
        self.write('procedure.csv', 'satellite,command\n'
                                    'FM-1|FM-2,X\n')
        self.assertIn("procedure.csv:2: satellite 'FM-2'",
                      self.satrun('check', 'campaign.yaml', 'procedure.csv', status=2).stderr)

    def test_a_slip_for_one_of_the_ids_is_refused(self):
        for slip in ('fm-1', 'FM1', 'FM_01', 'FM－１', 'FM-1 FM-2', 'FM-2/FM-1'):
            self.write('commands.csv', COMMANDS + f'{slip},X,1,,,none\n')
            self.assertIn(f"commands.csv:2: satellite '{slip}': the campaign has no such", self.check(2))

    def test_hex_data_that_its_column_shows_to_have_lost_zeros(self):
        for cells, status in ((('12', '00A5', '01B0'), 2), (('12', '100'), 2), (('12', '1.00E+05'), 2),
                              (('12', '00A5', '01B0', '0013'), 0), (('12', 'A501'), 2), (('12', '1234'), 2),
                              (('12', 'A5', '0x1234', '12 34'), 0)):
            self.write('commands.csv', COMMANDS + ''.join(f',C{cell},1,{cell},,none\n' for cell in cells))
            self.assertEqual("commands.csv:2: data '12'" in self.check(status), status == 2)

    def test_hex_in_other_columns_that_may_have_lost_zeros(self):
        self.write('telemetry.csv', 'packet,packet_id,parameter,bit_offset,bit_length,type\n'
                   'HK,1,n,0,16\nHK,1,tail,16,,bytes\n')
        self.write('commands.csv', COMMANDS + ',X,1,,,none\n,Y,2,,,none\n')
        link = {'adapter': 'frame500', 'command': 'tcp://127.0.0.1:9', 'telemetry': 'udp://127.0.0.1:9',
                'options': {'satellite': 1}}
        self.write('campaign.yaml', campaign({'FM-1': link}, arguments='arguments.csv'))
        for short, status in (('12', 2), ('0x12', 0)):
            self.write('arguments.csv', 'command,argument,bit_offset,bit_length,type,default\n'
                       f'X,a,0,,bytes,{short}\nY,a,0,8,uint,10\nY,b,8,,bytes,A501\n')
            self.write('procedure.csv', 'action,command_id,data,parameter,method,value\n'
                       f'send,1,{short},tail,ne,A501\n'
                       f'send,1,A501,tail,ne,{short}\n'
                       'check,,,n,eq,10\n')
            said = self.satrun('check', 'campaign.yaml', 'procedure.csv', status=status).stderr
            self.assertEqual([line.split(" '12'")[0] for line in said.splitlines() if 'with 0x: 0x12 if' in line],
                             ['arguments.csv:2: default', 'procedure.csv:2: data', 'procedure.csv:3: value']
                             if status else [], said)
            self.assertNotIn("'10'", said)

    def test_control_characters_are_spelt_out_in_results(self):
        self.add_satellite()
        self.write('commands.csv', COMMANDS + ',X,7,01,,none\n')
        run = self.launch('command,description\nX,red\x1b[31m\n').wait(0)
        self.assertEqual(run.results()[0]['description'], r'red\x1B[31m')

    def test_own_rows_replace_a_name_whose_accent_is_written_apart(self):
        satellite = self.add_satellite('E\u0301')
        self.write('commands.csv', COMMANDS + ',R\u00E9glage,1,01,,none\n\u00C9,Re\u0301glage,1,02,,none\n')
        self.launch('command\n'
                    'R\u00E9glage\n').wait(0)
        self.assertEqual([command.data for command in satellite.commands], [b'\2'])

    def test_own_rows_reach_only_their_satellite(self):
        self.write('telemetry.csv', 'satellite,packet,packet_id,parameter,bit_offset,bit_length,conversion\n'
                   f',HK,{HOUSEKEEPING},mode,8,8\nB,HK,{HOUSEKEEPING},mode,8,8,poly(-1|1)\n')
        self.write('commands.csv', COMMANDS + ',X,7,01,,none\nC,X,7,02,,none\n')
        satellites = [self.add_satellite(name) for name in 'ABCD']
        run = self.launch('action,command,parameter,method,value,when\n'
                          'send,X\n'
                          'check,,mode,eq,0,before\n').wait(1)
        self.assertEqual([run.verdicts(name)[1] for name in 'ABCD'], ['pass', 'fail', 'pass', 'pass'])
        self.assertEqual([satellite.commands[0].data for satellite in satellites], [b'\1', b'\1', b'\2', b'\1'])

    def test_a_match_may_name_its_parameter_in_full(self):
        self.write('commands.csv', 'command\n')
        self.write('telemetry.csv', 'packet,packet_id,match,parameter,bit_offset,bit_length\nP,1,P.kind=3,kind,0,8\n')
        self.assertEqual(self.check(0), '')

    def test_one_address_in_two_spellings(self):
        for host in ('localhost', '0.0.0.0', '[::ffff:127.0.0.1]'):
            links = {name: {'adapter': 'ccsds', 'command': f'tcp://{spelt}:9'}
                     for name, spelt in (('A', '127.0.0.1'), ('B', host))}
            self.assertIn('tcp://127.0.0.1:9', self.check(2, links))

    def test_a_host_name_beside_its_address(self):
        name, port = socket.gethostname(), free_port()
        try:
            address = socket.gethostbyname(name)
        except OSError:
            self.skipTest('this machine cannot look up its own name')
        if name == 'localhost' or not address.startswith('127.'):
            self.skipTest('this machine has no second name for loopback')
        self.links = {id: {'adapter': 'ccsds', 'telemetry': f'tcp://{host}:{port}'}
                      for id, host in (('A', name), ('B', address))}
        run = self.launch('action,parameter,method,value\n'
                          'check,mode,eq,0\n', plugins=['ccsds']).wait(2)
        self.assertIn('write it in one way', run.stderr)

    def test_one_group_on_two_interfaces(self):
        links = {f'S{n}': {'adapter': 'frame500', 'telemetry': f'udp://239.1.2.3:9?interface=eth{n}',
                           'options': {'satellite': n}} for n in (1, 2)}
        self.assertIn("interface 'eth2'", self.check(2, links))

    def test_an_alarm_on_two_links_counts_once(self):
        self.add_satellite('main')
        self.add_satellite('spare')
        self.write('campaign.yaml', campaign({'A': self.links}, limits='limits.csv'))
        self.write('limits.csv', 'parameter,red_low\nmode,1\n')
        self.write('procedure.csv', 'action,link,parameter,method,value\n'
                                    'check,main,mode,eq,0\n'
                                    'check,spare,mode,eq,0\n')
        self.assertRegex(self.run_procedure('campaign.yaml', 'procedure.csv', status=1).stdout, r'\b1 alarm\b')
