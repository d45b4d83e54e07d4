"""`satrun import`. What it writes is tried on packets with `satrun decode`."""
import struct

from import_case import SEEDS, Importing, packet, xtce

HOUSEKEEPING = 'TELEMETRY T P BIG_ENDIAN\nID_ITEM APID 5 11 UINT 1\nITEM MODE 48 8 UINT\n'


class Xtce(Importing):
    def test_packets(self):
        run = self.convert('xtce', SEEDS / 'xtce/mission.xml')
        self.assertIn('mission.xml:55: parameter unplaced is left out', run.stderr)
        self.assertIn('Not carried over, or changed: 1.', run.stdout)
        self.assertEqual(self.table('not_imported', 'line'), [('55',)])
        self.assert_values(
            packet(5, bytes.fromhex('00 2C01 00 81')) + packet(5, bytes.fromhex('02 0000 00 05 1E FC 00 03 02 0708'
                                                                                '02 6869 FFFF 2A')),
            {'HK.volts': '4', 'HK.mode': 'A|B', 'LONG.mode': 'BUSY', 'LONG.cells[0].heat': '10',
             'LONG.cells[0].trim': '-3', 'LONG.cells[1].heat': '-5', 'LONG.sample': '7 8', 'LONG.note': 'hi',
             'LONG.sum': '42'})
        self.assertEqual(self.table('limits', 'parameter', 'red_low', 'yellow_low', 'yellow_high', 'red_high',
                                    'persistence')[:2],
                         [('LONG.volts', '', '3', '5', '6', '2'), ('LONG.n', '1', '', '', '8', '1')])

    def test_a_choice_of_apids(self):
        either = ''.join('<Condition><ParameterInstanceRef parameterRef="apid"/><ComparisonOperator>=='
                         f'</ComparisonOperator><Value>{apid}</Value></Condition>' for apid in (3, 4))
        self.convert('xtce', self.write('m.xml', xtce({'a': '<IntegerDataEncoding/>'}, containers=(
            '<SequenceContainer name="Q"><BaseContainer containerRef="P"><RestrictionCriteria><BooleanExpression>'
            f'<ORedConditions>{either}</ORedConditions></BooleanExpression></RestrictionCriteria></BaseContainer>'
            '</SequenceContainer>'))))
        self.assert_values(packet(3, b'\x01') + packet(4, b'\x02'), {'Q_3.a': '1', 'Q_4.a': '2'})

    def test_commands(self):
        self.convert('xtce', SEEDS / 'xtce/mission.xml')
        self.assertEqual(
            self.table('commands', 'command', 'command_id', 'data', 'hazardous', 'timeout_s', 'parameter', 'method',
                       'value', 'when'),
            [('SET', '33', '0x07', '', '62.5', 'LONG.n', 'inc', '1', ''),
             ('SET', '', '', '', '', 'LONG.cells[1].trim', 'eq', '-3', 'never'),
             ('SET', '', '', '', '', 'LONG.n', 'lt', '4', 'before'),
             ('FIRE', '33', '0x09', 'yes', '', '', '', '', '')])
        self.assertEqual(self.table('arguments', 'argument', 'bit_offset', 'min', 'max', 'default'),
                         [('level', '8', '1', '9', '3')])
        self.assertIn('secondary_header: true', (self.folder / 'out/campaign.yaml').read_text())

    def test_a_lost_constraint_makes_a_command_hazardous(self):
        text = (SEEDS / 'xtce/mission.xml').read_text().replace('<Comparison parameterRef="n"',
                                                                '<Comparison parameterRef="unplaced"')
        self.assertIn('SET is marked hazardous', self.convert('xtce', self.write('m.xml', text)).stderr)
        self.assertEqual(self.table('commands', 'command', 'hazardous')[0], ('SET', 'yes'))

    def test_number_codes(self):
        double = ('<DefaultCalibrator><PolynomialCalibrator><Term exponent="1" coefficient="2"/>'
                  '</PolynomialCalibrator></DefaultCalibrator>')
        cases = {
            'short': ('<FloatDataEncoding encoding="MILSTD_1750A"/>', '9FFFFF04', -12.000002),
            'long': ('<FloatDataEncoding encoding="MILSTD_1750A" sizeInBits="48"/>', 'A00000FF0000', -0.375),
            'half': ('<FloatDataEncoding sizeInBits="16"/>', 'C500', -5),
            'single': ('<FloatDataEncoding byteOrder="1,0,3,2"/>', '00003FC0', 1.5),
            'digits': ('<IntegerDataEncoding encoding="packedBCD" sizeInBits="16"/>', '1984', 1984),
            'signed': (f'<IntegerDataEncoding encoding="signMagnitude">{double}</IntegerDataEncoding>', '83', -6),
        }
        self.convert('xtce', self.write('m.xml', xtce({name: case[0] for name, case in cases.items()})), '--apid', '7')
        values = self.decoded(packet(7, bytes.fromhex(''.join(case[1] for case in cases.values()))))
        for name, case in cases.items():
            self.assertAlmostEqual(float(values[f'P.{name}']), case[2], places=5, msg=name)

    def test_math_operations(self):
        def encoding(words):
            tokens = ''.join('<ThisParameterOperand/>' if word == 'x' else f'<ValueOperand>{word}</ValueOperand>'
                             if word[-1].isdigit() else f'<Operator>{word}</Operator>' for word in words.split())
            return (f'<IntegerDataEncoding sizeInBits="32"><DefaultCalibrator><MathOperationCalibrator>{tokens}'
                    '</MathOperationCalibrator></DefaultCalibrator></IntegerDataEncoding>')
        cases = {'line': ('x -2 - 4 /', 8, 2.5), 'square': ('-3 x ^', 2, 9), 'decades': ('x log 1/x', 100, 0.5),
                 'cube': ('x x * x * 1e27 /', 10**9, 1), 'growth': ('x ln e^x', 7, 7), 'angle': ('x acos', 1, 0),
                 'unknown': ('x x!', 4, 4), 'lacking': ('x +', 5, 5), 'spare': ('x 1', 6, 6)}
        self.convert('xtce', self.write('m.xml', xtce({name: encoding(case[0]) for name, case in cases.items()})),
                     '--apid', '7')
        values = self.decoded(packet(7, b''.join(struct.pack('>I', case[1]) for case in cases.values())))
        for name, case in cases.items():
            self.assertAlmostEqual(float(values[f'P.{name}']), case[2], msg=name)
        self.assertEqual([name for name, unit in self.table('telemetry', 'parameter', 'unit') if unit == 'raw'],
                         ['unknown', 'lacking', 'spare'])

    def test_contexts_on_the_own_raw_value(self):
        def context(sign, slope):
            return ('<ContextCalibrator><ContextMatch><Comparison parameterRef="own" '
                    f'comparisonOperator="{sign}" value="10"/></ContextMatch><Calibrator><PolynomialCalibrator>'
                    f'<Term exponent="1" coefficient="{slope}"/></PolynomialCalibrator></Calibrator>'
                    '</ContextCalibrator>')
        encoding = (f'<IntegerDataEncoding><ContextCalibratorList>{context("==", 2)}{context(">=", -3)}'
                    '</ContextCalibratorList></IntegerDataEncoding>')
        run = self.convert('xtce', self.write('m.xml', xtce({'own': encoding, 'other': encoding})), '--apid', '7')
        self.assertIn('other keeps its raw value', run.stderr)
        self.assert_values(b''.join(packet(7, bytes([raw, 10])) for raw in (9, 10, 11)),
                           {'P.own': '9 20 -33', 'P.other': '10 10 10'})

    def test_what_is_lost_takes_along_what_depends_on_it(self):
        contextual = ('<UnitSet><Unit>V</Unit></UnitSet><IntegerDataEncoding><ContextCalibratorList>'
                      '<ContextCalibrator/></ContextCalibratorList></IntegerDataEncoding><DefaultAlarm>'
                      '<StaticAlarmRanges><WarningRange minInclusive="1"/></StaticAlarmRanges><Novelty a="1"/>'
                      '</DefaultAlarm>')
        run = self.convert('xtce', self.write('m.xml', xtce({'a': contextual, 'b': '', 'c': '<IntegerDataEncoding/>'})))
        for words in ('a keeps its raw value', 'the limits of a are left out', 'Novelty of a is left out',
                      'b is left out', 'c is left out of P: it follows something of unknown size', '--apid'):
            self.assertIn(words, run.stderr)
        self.assertEqual(self.table('telemetry', 'packet_id', 'parameter', 'unit')[3:], [('65536', 'a', 'raw')])
        self.assertEqual(self.table('limits', 'parameter'), [])

    def test_refusals(self):
        again = '<ContainerRefEntry containerRef="C{}"/>'
        doubling = ''.join(f'<SequenceContainer name="C{i}"><EntryList>{again.format(i + 1) * 2}</EntryList>'
                           '</SequenceContainer>' for i in range(40)) + '<SequenceContainer name="C40"/>'
        for text, message in (
                ('<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><SpaceSystem name="&e;"/>', 'm.xml:1: a DOCTYPE'),
                ('<SpaceSystem name="S">\n<A></SpaceSystem>', 'm.xml:2: not well-formed'),
                ('', 'm.xml: the file is empty'),
                ('<html/>', 'not XTCE'),
                *(('<!-- -->\n<SpaceSystem ' + ' '.join(f'a{i}=""' for i in range(count)) + '/>',
                   'm.xml:2: this tag is too large') for count in (101, 700000)),
                ('<SpaceSystem name="S"/>', 'no packet or command'),
                ('<SpaceSystem>' * 101 + '</SpaceSystem>' * 101, 'more than 100 deep'),
                (xtce({}, '<ContainerRefEntry containerRef="P"/><ContainerRefEntry containerRef="P"/>',
                      containers='<SequenceContainer name="Q"><BaseContainer containerRef="P"/></SequenceContainer>'),
                 'refers to itself'),
                (xtce({}, again.format(0), containers=doubling), 'more than 2000000')):
            with self.subTest(message):
                self.assert_refused('xtce', 'm.xml', text, message)

    def test_nothing_is_overwritten(self):
        mine = self.write('out/limits.csv', 'mine')
        self.assertIn('limits.csv', self.convert('xtce', SEEDS / 'xtce/mission.xml', status=2).stderr)
        self.assertEqual(list(mine.parent.iterdir()), [mine])
        self.assertEqual(mine.read_text(), 'mine')


class Cosmos(Importing):
    def test_packets(self):
        self.write('plugin/targets/SAT/cmd_tlm/all.txt', (SEEDS / 'cosmos/target.txt').read_bytes())
        self.write('plugin/plugin.txt', 'TARGET SAT SAT')
        self.assertIn('all.txt:19: TWICE is left out', self.convert('cosmos', 'plugin').stderr)
        self.assert_values(packet(5, bytes.fromhex('2F F1 04 FEFF 0100 02 6869 06 FFFF 2A')),
                           {'HK.BITS': '18', 'HK.MODE': 'BAD', 'HK.CELL[0]': '-2', 'HK.CELL[1]': '1', 'HK.NAME': 'hi',
                            'HK.VOLTS': '4', 'HK.SUM': '42'})
        self.assertEqual(self.table('limits', 'parameter', 'set', 'red_low', 'yellow_low', 'yellow_high', 'red_high'),
                         [('HK.MODE', '', '', '', '0', '0'), ('HK.SIZE', '', '1', '2', '9', '19'),
                          ('HK.VOLTS', '', '1', '2', '5', '6'), ('HK.VOLTS', 'COLD', '0', '1', '5', '6')])

    def test_commands(self):
        self.convert('cosmos', SEEDS / 'cosmos/target.txt')
        self.assertEqual(self.table('commands', 'command', 'command_id', 'data', 'hazardous', 'when'),
                         [('ARM', '33', '0x07', 'yes', 'once')])
        self.assertEqual(self.table('arguments', 'argument', 'bit_offset', 'byte_order', 'conversion', 'default'),
                         [('HOW', '8', '', 'enum(0=DRY|1=LIVE)', 'DRY'), ('LEVEL', '16', 'le', 'to_raw(0|100)', '2.5'),
                          ('KEY', '32', '', '', 'AB 00 00')])

    def test_segments(self):
        self.convert('cosmos', self.write('t.txt', '''
            TELEMETRY T P BIG_ENDIAN
              ID_ITEM APID 5 11 UINT 1
              ARRAY_ITEM X 48 8 UINT 24
                SEG_POLY_READ_CONVERSION 50 0 0 1
                SEG_POLY_READ_CONVERSION 10 1 -2
        '''))
        self.assert_values(packet(1, bytes([0, 49, 50])), {'P.X[0]': '1', 'P.X[1]': '-97', 'P.X[2]': '2500'})

    def test_macros(self):
        self.convert('cosmos', self.write('t.txt', HOUSEKEEPING + '''
            MACRO_APPEND_START 10 9 "%s_%02d"
              APPEND_ITEM V 8 UINT
                POLY_READ_CONVERSION 0 2
            MACRO_APPEND_END
            APPEND_ITEM LAST 8 UINT
        '''))
        self.assert_values(packet(1, bytes([0, 1, 2, 3])), {'P.V_10': '2', 'P.V_09': '4', 'P.V': None, 'P.LAST': '3'})

    def test_later_lines_replace_states_and_settle_limits(self):
        self.convert('cosmos', self.write('t.txt', HOUSEKEEPING + '''
              STATE ON 1
              STATE ON 2
            APPEND_ITEM V 32 FLOAT
              LIMITS DEFAULT 1 DISABLED 1 2 3 4
              LIMITS HOT 3 ENABLED 5 6 7 8
        '''))
        self.assertIn(('MODE', 'enum(2=ON)'), self.table('telemetry', 'parameter', 'conversion'))
        self.assertEqual(self.table('limits', 'set', 'persistence'), [('', '3'), ('HOT', '3')])

    def test_subfolders_of_cmd_tlm_are_read(self):
        self.write('T/cmd_tlm/a.txt', 'COMMAND T C BIG_ENDIAN\nAPPEND_ID_PARAMETER ID 8 UINT 1 1 1')
        self.write('T/cmd_tlm/site/a.txt', 'SELECT_COMMAND T C\nHAZARDOUS')
        self.convert('cosmos', 'T/cmd_tlm')
        self.assertEqual(self.table('commands', 'command', 'hazardous'), [('C', 'yes')])

    def test_no_command_takes_the_name_of_the_common_criteria(self):
        self.write('T/cmd_tlm/a.txt', 'COMMAND T ＊ BIG_ENDIAN\nAPPEND_ID_PARAMETER ID 8 UINT 1 1 1\nHAZARDOUS')
        self.convert('cosmos', 'T/cmd_tlm')
        self.assertEqual(self.table('commands', 'command', 'hazardous'), [('T_＊', 'yes')])

    def test_names_that_a_cell_would_make_one_stay_apart(self):
        items = ('\ufeff', 'A', 'A\u200b', '\u00e9', 'e\u0301')
        self.write('T/cmd_tlm/a.txt', 'TELEMETRY T P BIG_ENDIAN\nID_ITEM APID 5 11 UINT 1\n'
                   + ''.join(f'ITEM {name} {48 + 8 * i} 8 UINT\n' for i, name in enumerate(items))
                   + ''.join(f'COMMAND T {name} BIG_ENDIAN\nAPPEND_ID_PARAMETER ID 8 UINT {i} {i} {i}\n'
                             for i, name in enumerate(('GO', 'GO\u200b'), 1)))
        self.convert('cosmos', 'T/cmd_tlm')
        self.assertEqual([name for name, in self.table('telemetry', 'parameter')],
                         ['APID', '_', 'A', 'A_2', '\u00e9', '\u00e9_2'])
        self.assertEqual(self.table('commands', 'command'), [('T_GO',), ('T_GO_2',)])

    def test_a_limit_set_without_a_name_is_not_the_default_set(self):
        run = self.convert('cosmos', self.write('t.txt', HOUSEKEEPING + 'LIMITS \u200b 1 ENABLED 1 5 20 30'))
        self.assertIn('the limits of MODE are left out: their set has no name', run.stderr)
        self.assertEqual(self.table('limits', 'parameter'), [])

    def test_folders_too_deep_to_read_are_refused(self):
        self.write('T/cmd_tlm/a.txt', 'COMMAND T C BIG_ENDIAN\nAPPEND_ID_PARAMETER ID 8 UINT 1 1 1')
        self.write('T/cmd_tlm/' + 'site/' * 9 + 'a.txt', 'SELECT_COMMAND T C\nHAZARDOUS')
        self.assertIn('folders nest more than 8 deep', self.convert('cosmos', 'T/cmd_tlm', status=2).stderr)

    def test_target_txt_chooses_and_orders_the_files(self):
        self.write('T/cmd_tlm/a.txt', 'SELECT_TELEMETRY T P\nSELECT_ITEM MODE\nSTATE ON 1')
        self.write('T/cmd_tlm/b.txt', HOUSEKEEPING)
        self.write('T/cmd_tlm/old.txt', HOUSEKEEPING.replace('48 8', '56 8'))
        self.write('T/target.txt', 'TELEMETRY gone.txt')
        self.assertIn('target.txt:1: TELEMETRY: cmd_tlm has no', self.convert('cosmos', 'T', status=2).stderr)
        self.write('T/target.txt', 'IGNORE_ITEM APID\nTELEMETRY b.txt\nTELEMETRY a.txt\nCOMMANDS b.txt')
        self.assertIn('old.txt:1: this file is left out', self.convert('cosmos', 'T').stderr)
        self.assert_values(packet(1, bytes([1, 0])), {'P.MODE': 'ON'})

    def test_refusals(self):
        start = 'COMMAND T C BIG_ENDIAN\n'
        for text, message in ((start + '<%= render "_header.txt" %>', 't.txt:2: this is embedded Ruby'),
                              (start + 'HAZARDUS', "t.txt:2: unknown keyword 'HAZARDUS'"),
                              (start + 'APPEND_PARAMETER A 8 UINT 0 1', 't.txt:2: APPEND_PARAMETER takes 6'),
                              (start + 'APPEND_PARAMETER A 8 UINT 0 1 0\nSTATE ON 1 HAZARD', 't.txt:3: STATE'),
                              (start + 'MACRO_APPEND_START 1 2', 't.txt:2: MACRO_APPEND_START has no'),
                              (start + 'MACRO_APPEND_END', 't.txt:2: MACRO_APPEND_END has no'),
                              (start + 'MACRO_APPEND_START 1 2 %s%', 'needs one %s'),
                              (start.encode() + b'# \xB0C', '--encoding')):
            with self.subTest(message):
                self.assert_refused('cosmos', 't.txt', text, message)


class Mib(Importing):
    def setUp(self):
        super().setUp()
        for table in ('pid.dat\n' + (SEEDS / 'mib/tables').read_text()).split('\n='):
            name, rows = table.split('\n', 1)
            self.write(f'mib/{name.upper()}', rows.replace('\n', '\r\n').replace('Bus', 'Bus °').encode('latin-1'))
        self.imported = self.convert('mib', 'mib', '--encoding', 'ISO-8859-1')

    def test_packets(self):
        self.assert_values(packet(9, bytes.fromhex('10 03 19 00 0001 32 F2 0A')) +
                           packet(9, bytes.fromhex('10 03 19 00 0002 02 FF00 0164 00000001 80')),
                           {'HK.VOLTS': '5 9', 'HK.MODE': 'ON', 'SPID_101.TRIM': '-1 3', 'SPID_101.VOLTS': '10 0',
                            'SPID_101.TIME': '1.5'})
        self.assertIn(('VOLTS', 'Bus °'), self.table('telemetry', 'parameter', 'description'))
        self.assertEqual(self.table('limits', 'parameter', 'red_low', 'red_high')[0], ('HK.VOLTS', '1', '9'))

    def test_commands(self):
        self.assertEqual(self.table('commands', 'command_id', 'data', 'hazardous', 'timeout_s')[0],
                         ('9', '18 08 01 10', 'yes', '30'))
        self.assertEqual(self.table('commands', 'parameter', 'value', 'when'),
                         [('SPID_102.command_sequence', '$sequence', 'once'),
                          ('SPID_103.command_sequence', '$sequence', 'never'),
                          ('HK.MODE', 'ON', ''), ('HK.MODE', 'OFF', 'before')])
        self.assertEqual(self.table('arguments', 'argument', 'bit_offset', 'default', 'count'),
                         [('COUNT', '32', '2', ''), ('UNIT', '40', 'LEFT', 'COUNT'), ('POWER', '48', '16', '')])
        self.write('p.csv', 'command,arguments\n'
                            'FIRE,POWER=5\n')
        self.assertIn('POWER', self.satrun('check', 'out/campaign.yaml', 'p.csv', status=2).stderr)


class MibRules(Importing):
    def test_padding_comes_before_the_value(self):
        self.convert_mib(pcf='N,,,,3,4,16;V,,,,3,0,8;DEDUCED,,,,11,0,8;LAST,,,,3,4',
                         vpd='1,1,N,1;1,2,V;1,3,DEDUCED;1,4,LAST')
        self.assert_values(packet(9, bytes.fromhex('FF02 F1 F2 FF 07')),
                           {'SPID_1.N': '2', 'SPID_1.V': '1 2', 'SPID_1.LAST': '7'})

    def test_the_curve_says_whether_it_is_extended(self):
        self.convert_mib(pcf='A,,,,3,4,,,,N,R,OPEN,F;B,,,,3,4,,,,N,R,SHUT,P;C,,,,3,4,,,,N,R,OLD,P',
                         plf='A,1,6,0;B,1,6,0;C,1,6,0', caf='OPEN,,R,U,D,,2,P;SHUT,,R,U,D,,2,;OLD,,R,U,D,,2',
                         cap='OPEN,0,0;OPEN,1,2;SHUT,0,0;SHUT,1,2;OLD,0,0;OLD,1,2')
        self.assert_values(packet(9, b'\x05'), {'SPID_1.A': '10', 'SPID_1.B': 'nan', 'SPID_1.C': '10'})

    def test_expected_states(self):
        run = self.convert_mib(pcf='A,,,,2,8,,,,S,R,T;B,,,,2,8,,,,S,R,T', plf='A,1,6,0;B,1,6,0', txf='T,,U,3',
                               txp='T,0,0,OFF;T,1,3,WARM;T,4,4,ON', ocf='A,1,3,C,A;B,1,2,C,A',
                               ocp='A,1,H,ON,0;A,2,H,OFF;A,3,H,WARM;B,1,H,OFF;B,2,H,ON')
        self.assertEqual(self.table('limits', 'parameter', 'red_low', 'red_high'), [('SPID_1.A', '0', '4')])
        self.assertIn('ocp.dat:1: OCP_HVALU is left out', run.stderr)
        self.assertIn('the hard check of B is left out', run.stderr)

    def test_command_elements_follow_each_other(self):
        run = self.convert_mib(ccf='GO,,,,N', cpc='P,,3,12,U,D,,N', cdf='GO,F,,8,0,0,P,R,258;GO,A,,8,32,0,,R,FF')
        self.assertEqual(self.table('commands', 'data'), [('01 02 FF',)])
        self.assertIn('cdf.dat:1: P has the length of its type', run.stderr)
        self.assertIn('cdf.dat:2: this element follows', run.stderr)
