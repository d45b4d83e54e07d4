"""`satrun import`: embedded Ruby, formulas, strings, alarms given as conditions, and packets without one APID."""
import os

from import_case import Importing, packet, xtce

START = 'TELEMETRY T P BIG_ENDIAN\nID_ITEM APID 5 11 UINT 1\nITEM A 48 8 INT\nITEM B 56 8 UINT\n'
HALVED = ('<DefaultCalibrator><PolynomialCalibrator><Term coefficient="0.5" exponent="1"/></PolynomialCalibrator>'
          '</DefaultCalibrator>')


def derived(name, code, more=''):
    return f'ITEM {name} 0 0 DERIVED\nGENERIC_READ_CONVERSION_START\n{code}\nGENERIC_READ_CONVERSION_END\n{more}\n'


class Listing(Importing):
    def assert_listed(self, *texts):
        listed = '\n'.join(what for what, in self.table('not_imported', 'what'))
        for text in texts:
            self.assertIn(text, listed)

    def limits(self):
        return self.table('limits', 'parameter', 'red_low', 'yellow_low', 'yellow_high', 'red_high')


class EmbeddedRuby(Listing):
    def setUp(self):
        super().setUp()
        self.write('plugin/plugin.txt', 'VARIABLE cells 1 # of the battery\nVARIABLE apid 3')
        self.write('plugin/lib/names.rb', 'def cell(n); "CELL#{n}"; end')
        self.write('plugin/targets/EPS/target.txt', "REQUIRE 'sizes.rb'\nREQUIRE 'cosmos/absent'")
        self.write('plugin/targets/EPS/lib/sizes.rb', 'CELL_BITS = 8')
        self.write('plugin/targets/EPS/cmd_tlm/_header.txt', 'ID_ITEM APID 5 11 UINT <%= id %>\nITEM REST 16 32 UINT\n')
        self.source = self.write('plugin/targets/EPS/cmd_tlm/tlm.txt', '''\
            <% require 'names'; File.write('ran', ''); puts 'noise' -%>
            # <%= no_such_thing %>
            TELEMETRY <%= target_name %> <%= target_name %>_HK BIG_ENDIAN
            <%= render '_header.txt', locals: {id: apid} %>
            <% (1..cells.to_i).each do |n| %>
              APPEND_ITEM <%= cell(n) %> <%= CELL_BITS %> UINT
            <% end %>
            ''')

    def test_nothing_runs_unasked(self):
        self.assertRegex(self.convert('cosmos', 'plugin', status=2).stderr, r'tlm.txt:1: .* add --erb')
        self.assertFalse((self.source.parent / 'ran').exists())

    def test_expansion(self):
        self.convert('cosmos', 'plugin', '--erb', '--set', 'cells=2')
        self.assertTrue((self.source.parent / 'ran').exists())
        self.assert_values(packet(3, b'\x07\x08'), {'EPS_HK.CELL1': '7', 'EPS_HK.CELL2': '8'})

    def test_faults_name_the_line_that_was_written(self):
        self.source.write_text(self.source.read_text() + 'MISSPELT\n')
        self.write('plugin/targets/EPS/cmd_tlm/_header.txt', '# first\nWRONG')
        said = self.convert('cosmos', 'plugin', '--erb', '--set', 'cells=9', status=2).stderr
        self.assertIn("tlm.txt:8: unknown keyword 'MISSPELT'", said)
        self.assertIn("_header.txt:2: unknown keyword 'WRONG'", said)

    def test_a_fault_in_the_code(self):
        self.source.write_text(self.source.read_text() + '<%= nothing %>\n')
        self.assertRegex(self.convert('cosmos', 'plugin', '--erb', status=2).stderr, 'tlm.txt:8: undefined .*nothing')
        self.assertFalse((self.folder / 'out').exists())

    def test_without_ruby(self):
        run = self.satrun('import', 'cosmos', 'plugin', '--erb', '--out', 'out', status=2,
                          env={**os.environ, 'PATH': '/'})
        self.assertIn('needs the program ruby', run.stderr)

    def test_comments_and_the_name_need_no_ruby(self):
        self.source.write_text('# <% loop do %> and <% more %>\n<%# two\nlines %>\n'
                               'TELEMETRY X <%=target_name%> BIG_ENDIAN\nID_ITEM APID 5 11 UINT 1 # <%= old %>\nMETA a')
        self.assertIn('tlm.txt:6: META', self.convert('cosmos', 'plugin').stderr)
        self.assert_values(packet(1, b'\0'), {'EPS.APID': '1'})

    def test_what_only_looks_like_a_comment(self):
        for line in ('ITEM A 0 8 UINT "no # <%= comment %>"', 'ITEM A 0 8 UINT # <% if x %>'):
            self.assert_refused('cosmos', 't.txt', f'TELEMETRY T P BIG_ENDIAN\n{line}', 't.txt:2: this is embedded')


class CosmosFormulas(Listing):
    def convert_target(self, text, language='ruby'):
        self.write('T/target.txt', f'LANGUAGE {language}')
        self.write('T/cmd_tlm/t.txt', START + text)
        self.convert('cosmos', 'T')

    def test_ruby(self):
        self.convert_target(
            derived('LATER', 'packet.read("HALF") * -2 ** 2 # minus four') + derived('HALF', "packet.read('A') / 2") +
            derived('EXACT', "a = packet.read('a').to_f\nreturn (a -\n1) / 1_0", 'LIMITS DEFAULT 1 ENABLED -9 -8 8 9') +
            derived('BIT', "packet.read('B') >> 1 & 1", 'STATE OFF 0\nSTATE ON 1') +
            'ITEM C 64 8 UINT\nGENERIC_READ_CONVERSION_START\nvalue * 0.5\nGENERIC_READ_CONVERSION_END\n' +
            derived('BOTH', "Math.sqrt(packet.read('C', :RAW)) + packet.read('C')"))
        self.assert_values(packet(1, bytes([0xF9, 2, 9])),
                           {'P.HALF': '-4', 'P.LATER': '16', 'P.EXACT': '-0.8',
                            'P.BIT': 'ON', 'P.C': '4.5', 'P.C_raw': '9', 'P.BOTH': '7.5'})
        self.assertEqual(self.limits(), [('P.EXACT', '-9', '-8', '8', '9')])

    def test_python(self):
        self.convert_target(derived('HALF', "packet.read('A') / 2") + derived('DOWN', "packet.read('A') // 2") +
                            derived('CUT', "int(packet.read('A') / 2)"), 'python')
        self.assert_values(packet(1, bytes([0xF9, 0])), {'P.HALF': '-3.5', 'P.DOWN': '-4', 'P.CUT': '-3'})

    def test_classes(self):
        self.write('T/lib/line.rb', '''
            module OpenC3
              class Line < Conversion
                def initialize(name, gain, offset=1)
                  super()
                  @name = name
                  @gain = gain.to_f
                  @offset = offset.to_i
                end
                def call(value, packet, buffer)
                  packet.read(@name) * @gain - @offset
                end
              end
            end
            ''')
        self.write('T/lib/total.py', '''
            class Total(Conversion):
                def __init__(self):
                    self.sum = 0
                def call(self, value, packet, buffer):
                    self.sum = self.sum + packet.read("A")
                    return self.sum
            ''')
        self.convert_target("ITEM V 0 0 DERIVED\nREAD_CONVERSION line.rb 'B' 0.1\nITEM W 0 0 DERIVED\n"
                            'READ_CONVERSION line.rb V 2 -5\nITEM SUM 0 0 DERIVED\nREAD_CONVERSION total.py')
        self.assert_values(packet(1, bytes([1, 33])), {'P.V': '2.3', 'P.W': '9.6', 'P.SUM': None})
        self.assert_listed('SUM is left out')

    def test_what_is_more_than_arithmetic_is_listed(self):
        codes = ("packet.read('A') > 0 ? 1 : 2", "packet.read('A') / 2", "packet.read('D2')", "packet.read('NONE')",
                 "packet.read('A')\n+ 1", "packet.read('A') + 010", "packet.read('A') && 1", "packet.read('S') + 1",
                 "packet.read('L') + 1", "x = packet.read('A')\n" + 'x = x * x\n' * 40 + 'x', '1 + 1')
        self.convert('cosmos', self.write('t.txt', START + 'ITEM S 0 1 UINT\nSTATE OFF 0\nITEM L 0 2 UINT\n'
                                          'READ_CONVERSION gone.rb\n' +
                                          ''.join(derived(f'D{n}', code) for n, code in enumerate(codes))))
        self.assertEqual({expression for expression, in self.table('telemetry', 'expression')}, {''})
        self.assert_listed(*(f'D{n} is left out' for n in range(len(codes))))


class MibFormulas(Listing):
    def test_synthetic_parameters(self):
        formulas = {'W': 'VAR_1 := V.eng * I; # watts\nreturn(VAR_1);', 'TWICE': '2 * W + V.raw;', 'BARE': 'V + 1;',
                    'APART': 'I + FAR;', 'CHOICE': 'if (I == 0) then 1; else 2; endif;', 'HALF': 'I / 2;'}
        for name, text in formulas.items():
            self.write(f'mib/synthetic/{name}', text)
        tables = {'pid': '0,0,9,0,0,1,,,-1,6;0,0,8,0,0,2,,,-1,6', 'plf': 'V,1,6,0;I,1,7,0;FAR,2,6,0', 'mcf': 'M,,0,0.1',
                  'pcf': 'V,,,,3,4,,,,N,R,M;I,,,,3,4;FAR,,,,3,4' +
                         ''.join(f';{name},,,,5,2,,,,N,D' for name in formulas)}
        self.convert_mib(**tables)
        self.assert_values(packet(9, bytes([33, 3])), {'SPID_1.W': '9.9', 'SPID_1.TWICE': '52.8', 'SPID_1.BARE': None})
        self.assert_listed('BARE is left out: it reads V', 'APART is left out: no packet', 'CHOICE is left out',
                           'HALF is left out')

    def test_raw_limits_on_a_curve_that_turns(self):
        tables = {'pid': '0,0,9,0,0,1,,,-1,6', 'plf': 'TURNS,1,6,0;FALLS,1,7,0', 'mcf': 'T,,0,200,-1;F,,0,-1,-1',
                  'pcf': 'TURNS,,,,3,4,,,,N,R,T;FALLS,,,,3,4,,,,N,R,F', 'ocf': 'TURNS,1,1,U,I;FALLS,1,1,U,I',
                  'ocp': 'TURNS,1,H,10,20;FALLS,1,H,10,20'}
        self.assertNotIn('FALLS', self.convert_mib(**tables).stderr)
        self.assert_listed('these raw limits of TURNS')
        self.assertIn(('SPID_1.FALLS', '-420', '', '', '-110'), self.limits())


def compare(name, sign, value):
    return (f'<Condition><ParameterInstanceRef parameterRef="{name}"/><ComparisonOperator>{sign.replace("<", "&lt;")}'
            f'</ComparisonOperator><Value>{value}</Value></Condition>')


def either(*conditions):
    return f'<BooleanExpression><ORedConditions>{"".join(conditions)}</ORedConditions></BooleanExpression>'


def both(*conditions):
    return f'<BooleanExpression><ANDedConditions>{"".join(conditions)}</ANDedConditions></BooleanExpression>'


def alarmed(attributes='', **levels):
    return (f'<IntegerDataEncoding/><DefaultAlarm {attributes}><AlarmConditions>' +
            ''.join(f'<{level}Alarm>{text}</{level}Alarm>' for level, text in levels.items()) +
            '</AlarmConditions></DefaultAlarm>')


def restricted(name, *conditions):
    return (f'<SequenceContainer name="{name}"><BaseContainer containerRef="P"><RestrictionCriteria>'
            f'{both(*conditions)}</RestrictionCriteria></BaseContainer></SequenceContainer>')


class Xtce(Listing):
    def convert_text(self, text, *options):
        text = text.replace('<SpaceSystem ', '<SpaceSystem xmlns="http://www.omg.org/spec/XTCE/20250214" ')
        self.convert('xtce', self.write('m.xml', text), *options)

    def test_packets_that_only_conditions_tell_apart(self):
        self.convert_text(xtce({'a': '<IntegerDataEncoding/>'}, containers=(
            restricted('ANY', compare('apid', '!=', 0), compare('a', '==', 1)) +
            restricted('FEW', compare('apid', '>', 20), compare('apid', '<=', 22)) +
            restricted('HIGH', compare('apid', '>=', 1000)))), '--apid', '0', '--apid', '5', '--apid', '0x10')
        self.assertEqual(self.decoded(packet(0, b'\1') + packet(5, b'\2') + packet(20, b'\3')), {})
        self.assert_values(packet(5, b'\1') + packet(16, b'\1') + packet(21, b'\4') + packet(22, b'\5'),
                           {'ANY_5.a': '1', 'ANY_16.a': '1', 'FEW_21.a': '4', 'FEW_22.a': '5'})
        self.assert_listed('HIGH is not recognised until you give it a packet_id and match: it allows many APIDs')

    def test_an_encoding_inherits(self):
        base = ('<FloatParameterType name="base"><IntegerDataEncoding sizeInBits="16" '
                f'byteOrder="leastSignificantByteFirst">{HALVED}</IntegerDataEncoding></FloatParameterType>')
        text = xtce({'a': '<IntegerDataEncoding encoding="twosComplement"/>'}, types=base)
        self.convert_text(text.replace('Type name="a"', 'Type name="a" baseType="base"'), '--apid', '1')
        self.assert_values(packet(1, b'\xFC\xFF'), {'P.a': '-2'})

    def test_a_context_of_all_values_but_one(self):
        self.convert_text(xtce({'a': (
            '<IntegerDataEncoding><ContextCalibratorList><ContextCalibrator><ContextMatch><Comparison parameterRef="a" '
            f'comparisonOperator="!=" value="255"/></ContextMatch>{HALVED.replace("Default", "")}</ContextCalibrator>'
            '</ContextCalibratorList></IntegerDataEncoding>')}), '--apid', '1')
        self.assertIn('x ~= 255', self.table('telemetry', 'conversion')[-1][0])

    def test_numbers_without_a_label_get_the_default_level(self):
        labels = ''.join(f'<Enumeration value="{n}" label="L{n}"/>' for n in (1, 2, 4))
        good = ''.join(f'<EnumerationAlarm enumerationLabel="L{n}" alarmLevel="normal"/>' for n in (1, 2, 4))
        self.convert_text(xtce({'a': (
            f'<IntegerDataEncoding/><EnumerationList>{labels}</EnumerationList><DefaultAlarm minConformance="2" '
            f'defaultAlarmLevel="critical"><EnumerationAlarmList>{good}</EnumerationAlarmList></DefaultAlarm>')}),
            '--apid', '1')
        self.assertEqual(self.limits(), [('P.a', '1', '1', '4', '4')])
        self.assert_listed('numbers between the labels of a', 'minConformance of a')

    def test_what_would_give_other_values_is_listed(self):
        count = ('<RepeatEntry><Count><DynamicValue><ParameterInstanceRef parameterRef="a" instance="-1"/>'
                 '</DynamicValue></Count></RepeatEntry>')
        text = xtce({'a': '<IntegerDataEncoding/><EnumerationList><Enumeration value="1" label="SPARE"/>'
                          '<Enumeration value="2" label="SPARE"/></EnumerationList>', 'b': '<IntegerDataEncoding/>'},
                    '<ParameterRefEntry parameterRef="a"/><ContainerRefEntry containerRef="BODY"/>'
                    f'<ParameterRefEntry parameterRef="b">{count}</ParameterRefEntry>',
                    f'<IntegerParameterType name="half"><IntegerDataEncoding>{HALVED}</IntegerDataEncoding>'
                    '</IntegerParameterType>',
                    '<SequenceContainer name="BODY"><EntryList><ParameterRefEntry parameterRef="h"/></EntryList>'
                    '</SequenceContainer><SequenceContainer name="MORE"><BaseContainer containerRef="BODY"/>'
                    '</SequenceContainer>' + restricted('ANY', compare('apid', '==', 1), compare('a', '==', 'SPARE')))
        self.convert_text(text.replace('<ParameterSet>', '<ParameterSet><Parameter name="h" parameterTypeRef="half"/>'))
        self.assert_listed('it depends on an earlier value of a', "no raw value of a stands for 'SPARE'",
                           'keeps any fraction', 'where an entry names BODY')

    def test_strings(self):
        def text(charset, size):
            return f'<StringDataEncoding encoding="{charset}">{size}</StringDataEncoding>'
        fixed = '<SizeInBits><Fixed><FixedValue>24</FixedValue></Fixed>{}</SizeInBits>'
        varying, end = '<Variable maxSizeInBits="64">{}</Variable>', '<TerminationChar>{}</TerminationChar>'
        dictionary = xtce({'a': text('ISO-8859-1', fixed.format(end.format('3B'))),
                           'b': text('UTF-16LE', varying.format(end.format(''))),
                           'c': text('UTF-8', varying.format(end.format('0A'))),
                           'd': text('UTF-16BE', varying.format('<LeadingSize sizeInBitsOfSizeTag="8"/>')),
                           'e': '<IntegerDataEncoding/>',
                           'f': text('UTF-8', varying.format(
                               '<DynamicValue><ParameterInstanceRef parameterRef="e"/><LinearAdjustment slope="8"/>'
                               '</DynamicValue><LeadingSize sizeInBitsOfSizeTag="8"/>')),
                           'g': '<IntegerDataEncoding/>'})
        self.convert_text(dictionary.replace('FloatParameterType', 'StringParameterType'), '--apid', '1')
        self.assert_values(packet(1, b'\xE9;x' + 'AĀ\0'.encode('utf-16-le') + b'ok\n\2' +
                                  '温'.encode('utf-16-be') + b'\4\2hi-\x09'),
                           {'P.a': 'é', 'P.b': 'AĀ', 'P.c': 'ok', 'P.d': '温', 'P.f': 'hi', 'P.g': '9'})

    def test_alarm_conditions(self):
        self.convert_text(xtce({
            'a': alarmed(Warning=either(compare('a', '<', 10), compare('a', '>=', 20)), Critical=compare('a', '>', 30)),
            'b': alarmed(Severe='<Comparison parameterRef="b" value="0"/>'),
            'c': alarmed(Watch=compare('c', '==', 5), Critical=both(compare('c', '>', 5), compare('b', '!=', 1))),
            'd': alarmed('disabled="true"', Critical=compare('d', '>', 1))}), '--apid', '1')
        self.assertEqual(self.limits(), [('P.a', '', '10', '19', '30'), ('P.b', '1', '', '', ''),
                                         ('P.c_alarm', '', '', '0', '1')])
        self.assert_values(b''.join(packet(1, bytes([0, b, c, 0])) for b, c in ((0, 4), (0, 5), (0, 6), (1, 6))),
                           {'P.c_alarm': 'normal warning critical normal'})
        self.assert_listed('it is disabled')

    def test_algorithms(self):
        def algorithm(output, *words):
            terms = ''.join(f'<Operator>{word}</Operator>' if word in '+-*/' else
                            f'<ValueOperand>{word}</ValueOperand>' if word[-1].isdigit() else
                            f'<ParameterInstanceRefOperand parameterRef="{word[0]}" {word[1:]}/>' for word in words)
            return (f'<MathAlgorithm name="{output}"><MathOperation outputParameterRef="{output}">{terms}'
                    '</MathOperation></MathAlgorithm>')
        limited = ('<DefaultAlarm><StaticAlarmRanges><CriticalRange maxInclusive="9"/></StaticAlarmRanges>'
                   '</DefaultAlarm>')
        encoded = '<IntegerDataEncoding><FromBinaryTransformAlgorithm/></IntegerDataEncoding>' + limited
        dictionary = xtce({'a': '<IntegerDataEncoding/>', 'g': encoded, 'x': limited, 'y': '', 'z': '', 'w': ''},
                          '<ParameterRefEntry parameterRef="a"/><ParameterRefEntry parameterRef="g"/>')
        algorithms = (algorithm('y', 'a', 'x', '-2', '-', '-') + algorithm('x', 'a', '2', '/') +
                      algorithm('z', 'a instance="-1"') + algorithm('w', 'g'))
        dictionary = dictionary.replace('</ContainerSet>', f'</ContainerSet><AlgorithmSet>{algorithms}</AlgorithmSet>')
        self.convert_text(dictionary, '--apid', '1')
        self.assert_values(packet(1, b'\7\0'), {'P.x': '3.5', 'P.y': '1.5', 'P.z': None, 'P.w': None})
        self.assertEqual(self.limits(), [('P.x', '', '', '', '9')])
        self.assert_listed('MathAlgorithm z is left out', 'MathAlgorithm w is left out', 'g keeps its raw value')
