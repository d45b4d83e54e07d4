"""`satrun check` and `satrun generate`, as a user meets them."""
import csv
import io

from harness import Case

CAMPAIGN = '''
    plugins: [frame500]
    encoding: {encoding}
    defaults:
      commands: commands.csv
      arguments: arguments.csv
      telemetry: telemetry.csv
      links:
        main:
          adapter: frame500
          command: tcp://127.0.0.1:9
          telemetry: udp://127.0.0.1:9
          options: {{satellite: $n}}
    satellites:
      - {{id: A, vars: {{n: 1}}}}
      - {{id: B, vars: {{n: 2}}}}
'''
TELEMETRY = 'packet,packet_id,parameter,bit_offset,bit_length,type\nHK,1,level,0,8,uint\n'
COMMANDS = '''
    satellite,command,command_id,data,hazardous,parameter,method,value,description
    ,加热,1,,,level,eq,1,=1+1
    ,SET,2,,,level,changed
    ,FIRE,3,00,yes,level,changed
    ,POKE,3,,,level,changed
    ,NEW,4
    B,SPARE,5,,,level,changed
'''
ARGUMENTS = '''
    command,argument,bit_offset,bit_length,type,conversion,min,max,default
    SET,volts,0,8,uint,poly(0|0.3),1,5
    SET,mode,8,8,uint,enum(2=SAFE|3=RUN)
    SET,trim,16,8,int,,,,-1
    SET,key,24,16,bytes
    POKE,word,0,8,uint
'''


class Files(Case):
    def write_campaign(self, encoding='UTF-8'):
        self.write('campaign.yaml', CAMPAIGN.format(encoding=encoding))
        for name, text in (('telemetry', TELEMETRY), ('commands', COMMANDS), ('arguments', ARGUMENTS)):
            path = self.write(f'{name}.csv', text)
            path.write_bytes(path.read_text(encoding='utf-8').encode(encoding))


class Check(Files):
    def test_sound_files_pass_with_notes_on_what_a_run_will_ask(self):
        self.write_campaign()
        self.write('procedure.csv', 'command\n'
                                    '加热\n'
                                    'FIRE\n'
                                    'NEW\n')
        said = self.satrun('check', 'campaign.yaml', 'procedure.csv', status=0).stdout
        self.assertIn('No faults in the campaign (2 satellites) or the procedure.', said)
        self.assertIn('procedure.csv:3: note: FIRE is hazardous', said)
        self.assertIn('procedure.csv:4: note: NEW has no criteria', said)

    def test_faults_of_every_file_come_in_one_go(self):
        self.write_campaign()
        self.write('telemetry.csv', TELEMETRY + 'HK,1,wide,8,65,uint\n')
        self.write('arguments.csv', 'command,argument,bit_offset,bit_length,type\nSTE,n,0,8,uint\n')
        self.write('procedure.csv', 'command\n'
                                    'NWE\n')
        done = self.satrun('check', 'campaign.yaml', 'procedure.csv', '--only', 'C', '--only', 'A', status=2)
        places = [line.split(': ')[0] for line in done.stderr.splitlines()]
        self.assertEqual(places, ['arguments.csv:2', 'campaign.yaml', 'procedure.csv:2', 'telemetry.csv:3'])
        self.assertEqual(done.stdout, '')

    def test_the_encoding_option_replaces_the_campaigns(self):
        self.write_campaign('GB18030')
        self.write('campaign.yaml', CAMPAIGN.format(encoding='UTF-8'))
        self.assertIn('commands.csv:2: this is not UTF-8', self.satrun('check', 'campaign.yaml', status=2).stderr)
        self.satrun('check', 'campaign.yaml', '--encoding', 'GB18030', status=0)

    def test_a_missing_campaign_is_refused(self):
        self.assertIn("cannot read 'absent.yaml'", self.satrun('check', 'absent.yaml', status=2).stderr)


class Generate(Files):
    def steps(self, *options):
        text = self.satrun('generate', 'campaign.yaml', *options, status=0).stdout
        self.write('traversal.csv', text)
        self.satrun('check', 'campaign.yaml', 'traversal.csv', status=0)
        rows = list(csv.DictReader(io.StringIO(text.lstrip('\ufeff'))))
        self.cases = [row['step'] for row in rows if row['action'] == 'case']
        return {row['command']: row for row in rows if row['action'] == 'send'}

    def test_it_tries_all_but_the_hazardous(self):
        self.write_campaign()
        steps = self.steps()
        self.assertEqual({name: row['satellite'] for name, row in steps.items()},
                         {'加热': '', 'SET': '', 'NEW': '', 'SPARE': 'B'})
        self.assertEqual(steps['SET']['arguments'], 'volts=1.2|mode=SAFE|key=0000')
        self.assertEqual(steps['加热']['description'], "'=1+1")

    def test_a_command_comes_while_its_precondition_holds(self):
        self.write_campaign()
        self.write('arguments.csv', 'command,argument,bit_offset,bit_length,type\n')
        self.write('commands.csv', '''
            command,command_id,hazardous,parameter,method,value,when
            ON,1,,level,eq,1,
            OFF,2,,level,eq,0,
            USE,3,,level,eq,1,before
            FIRE,4,yes,level,eq,1,before
            STOW,5,,level,eq,0,before
            ALONE,6,,,none,,
            ''')
        self.assertEqual(list(self.steps('--hazardous')), ['ON', 'USE', 'OFF', 'FIRE', 'STOW', 'ALONE'])
        self.assertEqual(self.cases, ['ON', 'ALONE'])

    def test_options_choose_the_commands_and_satellites(self):
        self.write_campaign()
        steps = self.steps('--hazardous', '--configured', '--only', 'A')
        self.assertEqual(list(steps), ['加热', 'SET', 'FIRE', 'POKE'])
        self.assertEqual({row['satellite'] for row in steps.values()}, {'A'})

    def test_a_file_is_in_the_campaigns_encoding_and_never_overwritten(self):
        for encoding, start in (('UTF-8', b'\xef\xbb\xbfstep'), ('GB18030', b'step'), ('UTF-16', b'\xff\xfes\0')):
            self.write_campaign(encoding)
            said = self.satrun('generate', 'campaign.yaml', '--out', encoding, status=0).stderr
            self.assertIn('POKE is left out: its bytes spell out a hazardous command', said)
            written = (self.folder / encoding).read_bytes()
            self.assertTrue(written.startswith(start))
            self.satrun('check', 'campaign.yaml', encoding, status=0)
            self.satrun('generate', 'campaign.yaml', '--hazardous', '--out', encoding, status=2)
            self.assertEqual((self.folder / encoding).read_bytes(), written)
