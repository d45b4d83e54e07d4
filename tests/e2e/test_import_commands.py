"""An imported command sends the bytes that its source system sends, or is left out."""
import csv
import io
import re
import socket

from harness import campaign, read_csv
from import_case import SEEDS, Importing

TABLES = {'commands': 'out/commands.csv', 'arguments': 'out/arguments.csv', 'telemetry': 'out/telemetry.csv'}


def cfs_command(name, function, hazardous=False, checksum_first=False, stream=0x1810):
    codes = [f'APPEND_PARAMETER FUNCTION 8 UINT MIN MAX {function}', 'APPEND_PARAMETER CHECKSUM 8 UINT MIN MAX 0']
    return '\n'.join([f'COMMAND SAT {name} BIG_ENDIAN', 'HAZARDOUS' * hazardous,
                      f'APPEND_ID_PARAMETER STREAM 16 UINT MIN MAX {stream}',
                      'APPEND_PARAMETER SEQUENCE 16 UINT MIN MAX 0xC000', 'APPEND_PARAMETER LENGTH 16 UINT MIN MAX 2',
                      *(reversed(codes) if checksum_first else codes), 'APPEND_PARAMETER HOW 8 UINT 0 9 1', ''])


class Imported(Importing):
    def procedure(self, steps):
        """Each step is a command, a space and its arguments."""
        text = io.StringIO()
        csv.writer(text).writerows([('command', 'arguments', 'method'),
                                    *((*step.partition(' ')[::2], 'none') for step in steps)])
        return self.write('procedure.csv', text.getvalue())

    def assert_sends(self, wanted):
        front = self.front_end()
        satellite = front.satellite(1, {})
        self.write('campaign.yaml', campaign({'A': front.link(1)}, **TABLES))
        self.run_procedure('campaign.yaml', self.procedure(wanted), status=0)
        sent = [command.data.hex(' ').upper() for command in satellite.commands]
        self.assertEqual(dict(zip(wanted, sent)), wanted)

    def assert_refuses(self, wanted):
        lines = self.satrun('check', 'out/campaign.yaml', self.procedure(wanted), status=2).stderr.splitlines()
        for number, words in enumerate(wanted.values(), 2):
            self.assertIn(words, ''.join(line for line in lines if f'procedure.csv:{number}:' in line))

    def assert_left_out(self, run, *names):
        kept = {row['command'] for row in read_csv(self.folder / 'out/commands.csv')}
        for name in names:
            self.assertNotIn(name, kept)
            self.assertIn(f'command {name} is left out', run.stderr)


class Bytes(Imported):
    def test_xtce(self):
        run = self.convert('xtce', SEEDS / 'xtce/commands.xml')
        self.assert_left_out(run, 'ENCODED', 'MIRRORED', 'CHECKED', 'COVERED')
        self.assert_sends({
            'CALIBRATED a=50|b=2|c=1': '01 01 F4 00 0B 00 5A',
            'TWICE a=9': '02 09 09',
            'TEXTS b=é|c=é!': '03 20 61 20 00 E9 3B 04 E9 00 21 00',
            'SIZED d=01020304': '04 02 01 02 03 04 EE',
            'SIZED d=0102|n=1': '04 01 01 02 EE',
            'TABLE rows.id[0]=1|rows.id[1]=2|rows.value[1]=3': '05 02 01 00 07 02 00 03 EE',
            'TABLE n=0': '05 00 EE',
            'GRANDCHILD b=1': '02 09 09 01'})
        self.assert_refuses({
            'CALIBRATED a=0.05|b=2|c=1': 'no raw value',
            'TWICE a=9|a_2=8': 'fixed',
            'TEXTS b=€|c=a': 'ISO-8859-1 lacks',
            'SIZED d=010203': 'size(',
            'SIZED d=0102|n=2': 'fixed',
            'WHOLE p.id=1': "needs 'p.value'"})
        self.assertIn('rows.id=0', self.satrun('generate', 'out/campaign.yaml', status=0).stdout)

    def test_cosmos(self):
        run = self.convert('cosmos', SEEDS / 'cosmos/commands.txt')
        self.assert_left_out(run, 'CHECKED', 'DERIVING', 'MISCOUNTED')
        self.assert_sends({
            'NUMBERS': '01 0A 05 00 1C',
            'NUMBERS MODE=ELEVEN|LEVEL=1.239': '01 0A 0B 00 7B',
            'TEXTS': '02 20 61 20 00 DE 00 AD 24 4F 50 00 20 30',
            'TEXTS SWITCH=on': '02 20 61 20 00 DE 00 AD 24 4F 50 00 31 00',
            'OVERLAID': '03 1F',
            'OVERLAID WHOLE=0x22': '03 22',
            'SIZED': '04 03 61 62 63 EE',
            'SIZED PATH=z': '04 01 7A EE',
            'FILLED': '05 EE',
            'FILLED WORDS[0]=1|WORDS[1]=2': '05 00 01 00 02 EE'})
        self.assert_refuses({'TEXTS SWITCH=2': 'none of the choices'})

    def test_what_an_xtce_command_inherits(self):
        def command(name, base='', assign='', arguments='', entries=''):
            if assign:
                assign = f'<ArgumentAssignment argumentName="a" argumentValue="{assign}"/>'
            if base:
                base = (f'<BaseMetaCommand metaCommandRef="{base}"><ArgumentAssignmentList>{assign}'
                        '</ArgumentAssignmentList></BaseMetaCommand>')
            if arguments:
                arguments = f'<ArgumentList><Argument name="a" argumentTypeRef="{arguments}"/></ArgumentList>'
                entries = '<ArgumentRefEntry argumentRef="a"/>'
            return (f'<MetaCommand name="{name}">{base}{arguments}<CommandContainer name="{name}">'
                    f'<EntryList>{entries}</EntryList></CommandContainer></MetaCommand>')
        commands = (command('SIGNED', arguments='signed') + command('AGAIN', 'SIGNED', arguments='word') +
                    command('FIVE', 'SIGNED', 5) + command('SIX', 'FIVE', 6) + command('RANGED', arguments='ranged') +
                    command('ODD', arguments='odd') + command('RING', arguments='ring') +
                    command('LIVE', entries='<ParameterRefEntry parameterRef="p"/>'))
        run = self.convert('xtce', self.write('m.xml', f'''<SpaceSystem name="S"><TelemetryMetaData>
            <ParameterTypeSet><IntegerParameterType name="t"><IntegerDataEncoding/></IntegerParameterType>
            </ParameterTypeSet><ParameterSet><Parameter name="p" parameterTypeRef="t"/></ParameterSet>
            </TelemetryMetaData><CommandMetaData><ArgumentTypeSet>
            <IntegerArgumentType name="word"><IntegerDataEncoding sizeInBits="16" byteOrder="leastSignificantByteFirst">
              <DefaultCalibrator><PolynomialCalibrator><Term coefficient="2" exponent="1"/></PolynomialCalibrator>
              </DefaultCalibrator></IntegerDataEncoding></IntegerArgumentType>
            <IntegerArgumentType name="signed" baseType="word"><IntegerDataEncoding encoding="twosComplement"/>
            </IntegerArgumentType>
            <IntegerArgumentType name="ring" baseType="ring"><IntegerDataEncoding/></IntegerArgumentType>
            <EnumeratedArgumentType name="ranged"><IntegerDataEncoding/><EnumerationList>
              <Enumeration value="2" maxValue="5" label="R"/></EnumerationList></EnumeratedArgumentType>
            <BinaryArgumentType name="odd"><BinaryDataEncoding><SizeInBits><FixedValue>12</FixedValue></SizeInBits>
              </BinaryDataEncoding></BinaryArgumentType>
            </ArgumentTypeSet><MetaCommandSet>{commands}</MetaCommandSet></CommandMetaData></SpaceSystem>'''))
        self.assert_left_out(run, 'AGAIN', 'SIX', 'RANGED', 'ODD')
        self.assertIn('p is now an argument', run.stderr)
        self.assert_sends({'SIGNED a=-2': 'FC FF', 'FIVE': '0A 00', 'RING a=1': '01'})

    def test_negative_numbers_in_sign_magnitude_are_left_out(self):
        def command(name, kind, more=''):
            return (f'<MetaCommand name="{name}"><ArgumentList><Argument name="a" argumentTypeRef="{kind}"/>'
                    f'</ArgumentList><CommandContainer name="{name}"><EntryList><ArgumentRefEntry argumentRef="a"/>'
                    f'{more}</EntryList></CommandContainer></MetaCommand>')

        def assigned(name, value):
            return (f'<MetaCommand name="{name}"><BaseMetaCommand metaCommandRef="ANY"><ArgumentAssignmentList>'
                    f'<ArgumentAssignment argumentName="a" argumentValue="{value}"/></ArgumentAssignmentList>'
                    '</BaseMetaCommand></MetaCommand>')
        code = '<IntegerDataEncoding encoding="signMagnitude"/>'
        run = self.convert('xtce', self.write('m.xml', f'''<SpaceSystem name="S"><CommandMetaData><ArgumentTypeSet>
            <IntegerArgumentType name="number">{code}</IntegerArgumentType>
            <EnumeratedArgumentType name="way">{code}<EnumerationList><Enumeration value="-1" label="BACK"/>
              <Enumeration value="1" label="ON"/></EnumerationList></EnumeratedArgumentType></ArgumentTypeSet>
            <MetaCommandSet>{command('ANY', 'number')}{command('WAY', 'way')}{assigned('UP', 3)}{assigned('DOWN', -3)}
              {assigned('ZERO', 0)}{command('MORE', 'number', '<ContainerRefEntry containerRef="END"/>')}
            </MetaCommandSet><CommandContainerSet><CommandContainer name="END"><EntryList>
              <FixedValueEntry binaryValue="EE" sizeInBits="8"/></EntryList></CommandContainer></CommandContainerSet>
            </CommandMetaData></SpaceSystem>'''))
        self.assert_left_out(run, 'WAY', 'DOWN')
        self.assertIn('a takes no negative numbers', run.stderr)
        self.assertIn('MORE has the bytes of this entry', run.stderr)
        self.assert_refuses({'ANY a=-5': 'below the min of 0'})
        self.assert_sends({'ANY a=5': '05', 'ANY a=0': '00', 'UP': '03', 'ZERO': '00', 'MORE a=1': '01 EE'})

    def test_a_time_in_a_mib_takes_the_number_that_goes_out(self):
        tables = {'pid': '', 'ccf': 'AT,,,,N;NOW,,,,N', 'cpc': 'T,,9,17,A,D,,N',
                  'cdf': 'AT,E,,48,0,0,T,R;NOW,F,,48,0,0,T,R,258'}
        self.assertIn('T is now T_raw', self.convert_mib(**tables).stderr)
        self.assert_refuses({'AT T=1.5': "no argument 'T'"})
        self.assert_sends({'AT T_raw=0x18000': '00 00 00 01 80 00', 'NOW': '00 00 00 00 01 02'})

    def test_cosmos_structures_and_text(self):
        part = 'BIG_ENDIAN\nVIRTUAL\nAPPEND_PARAMETER X 16 UINT 0 9 3\n'
        commands = {'WHOLE': 'APPEND_STRUCTURE S 24 CMD T PART\nAPPEND_PARAMETER Z 8 UINT 0 9 7',
                    'SMALL': 'APPEND_STRUCTURE S 8 CMD T PART',
                    'OPEN': 'APPEND_STRUCTURE S 0 CMD T PART\nAPPEND_PARAMETER Z 8 UINT 0 9 7',
                    'DELETED': 'APPEND_STRUCTURE S DEFINED CMD T PART\nDELETE_PARAMETER S.X',
                    'CHANGED': 'APPEND_STRUCTURE S DEFINED CMD T PART\nSELECT_PARAMETER S.X\nDEFAULT_VALUE 4',
                    'LATER': 'APPEND_STRUCTURE S DEFINED CMD T OTHER\nSELECT_COMMAND T OTHER',
                    'LITERAL': 'APPEND_PARAMETER A 32 BLOCK ""\nDEFAULT_VALUE 0x41',
                    'JOINED': '# 5 V+\n# more\nAPPEND_PARAMETER A 24 STRING "a" +\n"b"'}
        run = self.convert('cosmos', self.write('c.txt', f'COMMAND T PART {part}COMMAND T OTHER {part}' + ''.join(
            f'COMMAND T {name} BIG_ENDIAN\n{lines}\n' for name, lines in commands.items())))
        self.assert_left_out(run, 'SMALL', 'OPEN', 'DELETED', 'CHANGED', 'LATER')
        self.assertEqual(re.findall(r'c.txt:(\d+): satrun reads this line by itself', run.stderr), ['31'])
        self.assert_sends({'WHOLE': '00 03 00 07', 'LITERAL': '30 78 34 31', 'JOINED': '61 0A 62'})

    def test_text_that_a_cell_would_compose(self):
        commands = {'TEXT': 'APPEND_PARAMETER A 32 STRING "e\u0301"',
                    'LABEL': 'APPEND_PARAMETER A 8 UINT 0 9 2\nSTATE \u00e9 1\nSTATE e\u0301 2',
                    'CHOICE': 'APPEND_PARAMETER A 32 STRING "a"\nSTATE ON "e\u0301"'}
        run = self.convert('cosmos', self.write('c.txt', ''.join(
            f'COMMAND T {name} BIG_ENDIAN\n{lines}\n' for name, lines in commands.items())))
        self.assert_sends({'TEXT': '65 CC 81 00', 'LABEL': '02', 'LABEL A=\u00e9': '01'})
        self.assert_left_out(run, 'CHOICE')

    def test_such_text_keeps_its_encoding(self):
        self.write('c.txt', 'COMMAND T TEXT BIG_ENDIAN\nAPPEND_PARAMETER A 24 STRING "\uf92c"'.encode('gbk'))
        self.convert('cosmos', 'c.txt', '--encoding', 'GBK')
        self.assert_sends({'TEXT': 'FD 9C 00'})

    def test_a_command_for_each_apid(self):
        self.write('c.txt', '''COMMAND T PING BIG_ENDIAN
            APPEND_PARAMETER FLAGS 5 UINT 0 3 3
            APPEND_PARAMETER APID 11 UINT 0 2047 0
              REQUIRED
            APPEND_PARAMETER REST 32 UINT MIN MAX 0xC0000000
            APPEND_ID_PARAMETER CODE 8 UINT 0 255 17''')
        for apids, wanted in (((), []), ((4, 4), [('PING', '4')]), ((4, 9), [('PING_4', '4'), ('PING_9', '9')])):
            self.satrun('import', 'cosmos', 'c.txt', '--out', f'o{len(wanted)}', *(f'--apid={n}' for n in apids),
                        status=0)
            rows = read_csv(self.folder / f'o{len(wanted)}/commands.csv')
            self.assertEqual([(row['command'], row['command_id']) for row in rows], wanted)

    def test_mib_groups_nest(self):
        tables = {'pid': '', 'ccf': 'GO,,,,N', 'cpc': 'N,,3,4,U,D,,N;M,,3,4,U,D,,N;V,,3,12,U,D,,N',
                  'cdf': 'GO,E,,8,0,3,N,R,1;GO,A,,8,8,0,,R,AA;'
                         'GO,E,,8,16,1,M,R,1;GO,E,,16,24,0,V,R,5;GO,A,,8,40,0,,R,EE'}
        self.convert_mib(**tables)
        self.assert_sends({'GO': '01 AA 01 00 05 EE', 'GO V=6': '01 AA 01 00 06 EE',
                           'GO M[0]=0|V[1][1]=7': '02 AA 00 AA 02 00 05 00 07 EE'})

    def test_the_list_is_written_when_every_command_is_left_out(self):
        self.convert('cosmos', self.write('c.txt', 'COMMAND SAT C BIG_ENDIAN\nTEMPLATE "{}"\n'))
        self.assertIn('command C is left out', read_csv(self.folder / 'out/not_imported.csv')[0]['what'])

    def test_a_header_that_no_adapter_would_write_stays_in_the_data(self):
        text = cfs_command('ODD', 3).replace('0xC000', '0x4000')
        self.assertIn('ODD keeps its primary header', self.convert('cosmos', self.write('c.txt', text)).stderr)
        self.assert_sends({'ODD SEQUENCE=0x4001': '18 10 40 01 00 02 03 00 01'})


class CoreFlightSystem(Imported):
    def setUp(self):
        super().setUp()
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.addCleanup(self.socket.close)
        self.socket.bind(('127.0.0.1', 0))
        self.socket.settimeout(10)

    def send(self, step, status=0, **options):
        link = {'adapter': 'cfs', 'command': 'udp://%s:%d' % self.socket.getsockname(), 'options': options}
        self.write('campaign.yaml', campaign({'A': link}, plugins=['cfs'], **TABLES))
        run = self.run_procedure('campaign.yaml', self.procedure([step]), status=status)
        return run.stderr if status else self.socket.recv(99).hex(' ').upper()

    def test_the_checksum_goes_where_the_dictionary_has_it(self):
        self.convert('cosmos', self.write('c.txt', cfs_command('PING', 2, checksum_first=True)))
        self.assertEqual(self.send('PING'), '18 10 C0 01 00 02 37 02 01')
        self.assertIn("overwrite argument 'FUNCTION' of PING", self.send('PING', status=2, checksum_first=False))

    def test_a_byte_of_the_data_is_not_overwritten(self):
        self.convert('cosmos', self.write('c.txt', cfs_command('PING', 2)))
        self.assertEqual(self.send('PING'), '18 10 C0 01 00 02 02 37 01')
        self.write('out/commands.csv', 'command,command_id,data\nPING,16,00 02\n')
        self.write('out/arguments.csv', 'command,argument\n')
        self.assertIn('overwrite byte 1 of the data of PING', self.send('PING', status=2))
        self.assertEqual(self.send('PING', checksum_first=True), '18 10 C0 01 00 01 35 02')

    def test_nor_is_a_byte_that_a_procedure_spells_out_or_a_transform_makes(self):
        self.convert('cosmos', self.write('c.txt', cfs_command('PING', 2)))
        link = {'adapter': 'cfs', 'command': 'udp://%s:%d' % self.socket.getsockname()}
        self.write('campaign.yaml', campaign({'A': link}, plugins=['cfs', 'checksum'], **TABLES))
        for row, status, words in (('16,02 07,', 2, 'overwrite byte 1 of the data of 0x0010'),
                                   ('16,02,crc16', 1, 'transform has filled byte 1'), ('16,02 00 05,', 0, '')):
            self.write('procedure.csv', f'command_id,data,transform,method\n{row},none\n')
            run = self.run_procedure('campaign.yaml', 'procedure.csv', status=status)
            self.assertIn(words, run.stdout + run.stderr)
        self.assertEqual(self.socket.recv(99).hex(' ').upper(), '18 10 C0 01 00 02 02 33 05')

    def test_a_stored_command_does_not_hide_a_hazard(self):
        self.convert('cosmos', self.write('c.txt', cfs_command('PING', 0)))
        self.write('out/commands.csv', 'command,command_id,data,hazardous\nREBOOT,16,02,yes\nSTORE,17,01 00,\n')
        self.write('out/arguments.csv', 'command,argument,bit_offset,bit_length,type\n'
                   'STORE,at,16,64,float\nSTORE,packet,80,,bytes\n')
        for at in '5', 'now() + 5':
            self.assertIn('hazardous command REBOOT',
                          self.send(f'STORE at={at}|packet=18 10 C0 00 00 01 02 34', status=2))

    def test_another_checksum_does_not_hide_a_hazard(self):
        self.convert('cosmos', self.write('c.txt', cfs_command('PING', 0)))
        self.write('out/commands.csv', 'command,command_id,data,hazardous,method\nREBOOT,16,02,yes,none\n'
                   'OTHER,16,,,none\n')
        self.write('out/arguments.csv', 'command,argument,bit_offset,bit_length,default,fixed\n'
                   'REBOOT,checksum,8,8,0,yes\nOTHER,function,0,8,2\nOTHER,checksum,8,8,1\n')
        self.assertIn('hazardous command REBOOT', self.send('OTHER', status=2))

    def test_a_hazard_stays_with_its_function_code(self):
        self.convert('cosmos', self.write('c.txt', cfs_command('PING', 0) + cfs_command('REBOOT', 2, hazardous=True)))
        self.assertEqual(self.send('PING'), '18 10 C0 01 00 02 00 35 01')
        self.assertIn('give --allow REBOOT', self.send('REBOOT HOW=2', status=2))
        self.assertIn("'PING' has the bytes of the hazardous command REBOOT",
                      self.send('PING FUNCTION=2|HOW=3', status=2))


class Chinese(Imported):
    def test_only_the_messages_change(self):
        for kind, path in (('xtce', 'xtce/commands.xml'), ('cosmos', 'cosmos/commands.txt')):
            for language in ('en', 'zh_CN'):
                run = self.satrun('import', kind, str(SEEDS / path), '--out', f'{kind}/{language}', status=0,
                                  env={'LANGUAGE': language, 'LC_ALL': 'C.UTF-8'})
            self.assertIn('已略去指令 CHECKED：', run.stderr)
            self.assertNotRegex(run.stdout + run.stderr, r'\b(is|its?|with)\b')
            for name in ('telemetry.csv', 'limits.csv', 'commands.csv', 'arguments.csv', 'campaign.yaml'):
                self.assertEqual(*((self.folder / kind / each / name).read_bytes() for each in ('en', 'zh_CN')))
