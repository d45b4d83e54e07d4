"""The adapter scpi, and polls."""
import signal

from harness import outlast, query, wait_until
from harness.instruments import Supply
from instrument_case import HEAD, InstrumentCase


class Scpi(InstrumentCase):
    ADAPTER = 'scpi'
    COMMANDS = '''
        command,command_id,text,hazardous,parameter,method,value
        READ,1,MEAS:VOLT?;:MEAS:CURR?,,,none,
        VOLTS,2,VOLT $volts,,volts,eq,$volts
        SET,3,VOLT $volts;*OPC?,,,none,
        OFF,4,OUTP OFF,,,none,
        WHO,5,*IDN?,,model,eq,PS30
        SHOW,6,"DISP:TEXT ""$words""",,,none,
        TEMP,7,TEMP?,,temp,lt,50
        AMPS,8,MEAS:CURR?,,current,eq,0.5
        OUTPUT,9,OUTP $state,,,none,
        ON,10,OUTP ON,yes,,none,
        '''
    ARGUMENTS = '''
        command,argument,type
        VOLTS,volts,float
        SET,volts,float
        SHOW,words,string
        OUTPUT,state,string
        '''
    TELEMETRY = '''
        packet,packet_id,kind,parameter,field,type
        OUTPUT,1,,volts,1,
        OUTPUT,1,,amps,2,
        IDENTITY,5,answer,model,2,string
        HEAT,7,answer,temp,1,int
        CURRENT,8,answer,current,1,
        '''

    def supply(self, keys='poll: {READ: 0.02}'):
        supply = Supply(self, self.serial)
        self.describe(supply.address, keys)
        return supply

    def test_commands_and_queries_between_polls(self):
        supply = self.supply()
        run = self.expect('pass pass pass pass pass pass', 'send,VOLTS,volts=27.5', 'send,WHO', 'send,TEMP',
                          'send,AMPS', 'send,TEMP', 'check,,,model,eq,PS30')
        self.assertEqual((supply.heard.count('VOLT 27.5'), supply.heard.count('TEMP?')), (1, 2))
        decoded = self.satrun('decode', 'campaign.yaml', run.folder / 'traffic' / 'A.pcap', status=0).stdout
        self.assertEqual((decoded.count('HEAT'), decoded.count('CURRENT')), (2, 1), decoded)
        self.assertIn('27.5', decoded)
        self.assertEqual(query(run.folder / 'run.db', 'SELECT text FROM event_identity'), [('ACME,PS30,A1207,1.04',)])

    def test_an_error_is_that_of_its_own_command(self):
        supply = self.supply()
        supply.errors.append('-410,"From yesterday"')
        supply.before = lambda line: supply.errors.append('-230,"From a query"') if line == 'TEMP?' else None
        run = self.expect('unjudged pass unjudged error unjudged error unjudged',
                          'send,OFF', 'send,TEMP', 'send,OFF', 'send,VOLTS,volts=45,,,,,,warn', 'send,OFF',
                          'send,SET,volts=45,,,,,,warn', 'send,SET,volts=5')
        self.assertEqual([row['delivery'] for row in run.results()].count('refused'), 2)
        self.assertIn('-222,"Data out of range"', run.results()[3]['reason'])

    def test_an_error_query_may_give_a_bare_number(self):
        supply = self.supply('options: {error_query: "*ESR?"}')
        supply.before = lambda line: None if line != '*ESR?' else b'16\n' if supply.heard[-2] == 'OUTP OFF' else b'0\n'
        self.expect('unjudged pass error', 'send,SET,volts=5', 'send,TEMP', 'send,OFF')

    def test_a_late_answer_is_not_the_next_querys(self):
        for window_s in self.windows():
            supply = self.supply('')
            supply.answers.update({'TEMP?': '0.5', 'MEAS:CURR?': '7'})
            run = self.run_with_a_late_answer(supply, 'TEMP?', 'send,WHO', f'send,TEMP,,,,,{0.3 * window_s},,warn',
                                              f'send,AMPS,,,,,{2 * window_s},,warn')
        self.assertIn('TEMP?', supply.heard)
        self.assert_verdicts(run, 'pass error fail')

    def test_a_query_without_an_answer_does_not_shift_the_others(self):
        supply = self.supply()
        del supply.answers['TEMP?']
        self.expect('pass error pass unjudged', 'send,WHO', 'send,TEMP,,,,,0.3,,warn', 'send,AMPS', 'send,OFF')

    def test_an_earlier_answer_does_not_stand_for_one_that_never_came(self):
        for window_s in self.windows():
            supply = self.supply()
            supply.before = lambda line: b'' if line == 'MEAS:CURR?' and supply.heard.count(line) > 1 else None
            self.write('commands.csv', self.COMMANDS.replace('current,eq,0.5', ',none,'))
            run = self.begin('send,AMPS', 'check,,,current,eq,0.5,60', f'send,AMPS,,,,,{0.3 * window_s},,warn',
                             'check,,,current,eq,0.5,1').wait()
        self.assert_verdicts(run, 'unjudged pass error error')

    def test_a_lost_answer_is_asked_for_again_before_its_packet_is_stale(self):
        supply = self.supply('poll: {READ: 0.02}, stale_after_s: 6')
        supply.before = lambda line: b'' if ';' in line and supply.heard.count(line) == 3 else None
        self.write('commands.csv', self.COMMANDS.replace('hazardous', 'timeout_s').replace('yes', '')
                   .replace('CURR?,,,none', 'CURR?,600,,none'))
        self.begin('wait,,,,,,,600')
        wait_until(lambda: supply.heard.count('MEAS:VOLT?;:MEAS:CURR?') > 3, 'the next poll')

    def test_silence_between_slow_polls_is_no_proof(self):
        # A poll's answer is awaited for a third of stale_after_s. The silence after a missed one would be real.
        for window_s in self.windows():
            supply = self.supply(f'poll: {{READ: {2 * window_s}}}, stale_after_s: {window_s}')
            supply.volts = 5
            run = self.begin('send,WHO', f'wait,,,,,,,{1.2 * window_s}', f'send,VOLTS,volts=5,,,,{3 * window_s}').wait()
        self.assertIn(run.verdicts()[1], ('unproven', 'error'))
        self.assertIn('goes stale between the polls', run.stderr)

    def test_another_instrument_gets_only_cleanup(self):
        def swap(line):
            if line == 'TEMP?':
                supply.answers['*IDN?'] = 'ACME,PS30,B9,1.04'

        for answer_s, window_s in self.answer_times(0.5):
            supply = self.supply(f'options: {{answer_s: {answer_s}}}')
            del supply.answers['TEMP?']
            supply.before = swap
            run = self.begin(f'send,TEMP,,,,,{2 * window_s},,warn', f'send,SET,volts=28,,,,{4 * window_s},,warn',
                             'cleanup', 'send,OFF').wait(1)
        self.assertEqual(run.verdicts(), ['error'] * 3)
        self.assertIn('another instrument', run.results()[2]['reason'])
        wait_until(lambda: 'OUTP OFF' in supply.heard, 'the cleanup')
        self.assertEqual((supply.volts, supply.heard.count('OUTP OFF')), (0, 1))

    def test_the_first_instrument_is_taken_back(self):
        def swap_once(line):
            return b'ACME,PS30,B9,1\n' if line == '*IDN?' and supply.heard.count(line) == 3 else None

        for answer_s, window_s in self.answer_times(0.5):
            supply = self.supply(f'options: {{answer_s: {answer_s}}}')
            del supply.answers['TEMP?']
            supply.before = swap_once
            run = self.begin(f'send,TEMP,,,,,{2 * window_s},,warn', 'send,AMPS,,,,,60').wait()
        self.assert_verdicts(run, 'error pass')

    def test_a_part_of_an_answer_is_no_answer(self):
        for window_s in self.windows():
            supply = self.supply('')
            supply.before = lambda line: b'0.5\n0.5\n' if ';' in line else None
            supply.answers['MEAS:CURR?'] = '7'
            run = self.begin('send,READ,,volts,eq,0.5,,,warn', f'send,AMPS,,,,,{window_s},,warn').wait()
        self.assert_verdicts(run, 'error fail')

    def test_what_is_no_number_passes_nothing(self):
        supply = self.supply('')
        for answer in ('9.91E37', 'OVLD', '21.5', '21 C'):
            supply.answers['TEMP?'] = answer
            for window_s in self.windows(0.5):
                run = self.begin('send,WHO', f'send,TEMP,,,,,{window_s}').wait()
            self.assert_verdicts(run, 'pass fail')
            self.assertIn('not a number', run.results()[1]['reason'])

    def test_polls_do_not_pile_up_nor_hold_back_cleanup(self):
        for window_s in self.windows(0.5):
            supply = self.supply('poll: {READ: 0.02}, stale_after_s: 600')
            supply.before = lambda line: b'' if line != '*IDN?' and len(supply.heard) > 4 else None
            self.write('commands.csv', (self.folder / 'commands.csv').read_text().replace('hazardous', 'timeout_s')
                       .replace('CURR?,,,none', 'CURR?,600,,none').replace('yes', ''))
            run = self.begin('wait,,,,,,,600', 'cleanup', f'send,OFF,,,,,{0.4 * window_s}')
            wait_until(lambda: len(supply.heard) == 5, 'the poll that gets no answer')
            outlast(0.3)  # many periods of the poll
            run.send_signal(signal.SIGINT)
            run.wait()
        wait_until(lambda: len(supply.heard) >= 7, 'the cleanup')
        self.assertEqual(supply.heard[5:7], ['OUTP OFF', 'SYST:ERR?'])

    def test_the_simulator_plays_it(self):
        self.describe(self.simulated_address(), 'poll: {READ: 0.02}')
        self.simulator('campaign.yaml', '--refuse', 'OFF')
        self.expect('pass pass pass error pass', 'send,VOLTS,volts=12.5', 'send,WHO', 'send,AMPS',
                    'send,OFF,,,,,,,warn', 'send,VOLTS,volts=3')


class ScpiInput(InstrumentCase):
    ADAPTER, COMMANDS, ARGUMENTS, TELEMETRY = Scpi.ADAPTER, Scpi.COMMANDS, Scpi.ARGUMENTS, Scpi.TELEMETRY

    def test_text_stays_text(self):
        supply = Supply(self)
        self.describe(supply.address)
        self.refused('start another command', 'send,OUTPUT,state=OFF;VOLT 30')
        self.refused('start another command', 'send,OUTPUT,state=OFF?')
        self.refused('start another command', 'send,SHOW,"words=a"";OUTP ON;""b"')
        self.expect('unjudged', 'send,SHOW,words=is it on?')
        self.assertIn('DISP:TEXT "is it on?"', supply.heard)

    def test_a_hazardous_line_is_known_under_any_name(self):
        self.describe('tcp://127.0.0.1:9')
        for state in 'on', '1':
            self.assertIn('bytes of the hazardous command ON,', self.begin(f'send,OUTPUT,state={state}').wait(2).stderr)

    def test_bad_polls_are_refused(self):
        for poll, words in (('ON: 1', 'cannot be hazardous'), ('REED: 1', "did you mean 'READ'"),
                            ('READ: 0', 'at least 0.001'), ('VOLTS: 1', "needs 'volts'")):
            self.describe('tcp://127.0.0.1:9', f'poll: {{{poll}}}')
            self.refused(words, 'send,OFF')
        self.describe('udp://127.0.0.1:9')
        self.refused('needs one tcp:// or serial:// address', 'send,OFF')

    def test_a_poll_cannot_answer_for_another_query(self):
        self.describe('tcp://127.0.0.1:9', 'poll: {READ: 1}')
        self.write('commands.csv', self.COMMANDS.replace('MEAS:VOLT?;:MEAS:CURR?', 'MEAS? (@$channel)')
                   .replace('AMPS,8', 'AMPS,1'))
        self.write('arguments.csv', 'command,argument,type,default\nREAD,channel,uint,1\nVOLTS,volts,,\nSET,volts,,\n'
                                    'SHOW,words,string,\nOUTPUT,state,string,\n')
        self.write('procedure.csv', HEAD + 'send,READ,channel=1\n')
        self.satrun('check', 'campaign.yaml', 'procedure.csv', status=0)
        for row in 'send,READ,channel=2', 'send,READ,channel=@temp', 'send,AMPS':
            self.refused('procedure.csv:2: the poll READ has this command_id', row)
        self.write('campaign.yaml', (self.folder / 'campaign.yaml').read_text().replace('READ: 1', 'READ: 1, AMPS: 1'))
        self.refused('has the command_id of the poll READ', 'send,OFF')

    def test_what_nobody_asks_for_cannot_be_watched(self):
        self.describe('tcp://127.0.0.1:9', 'poll: {READ: 1}')
        rows = 'action,parameter,method,value,when\nguard,current,lt,2,\ncheck,temp,lt,50,always\n'
        self.write('procedure.csv', rows)
        said = self.satrun('check', 'campaign.yaml', 'procedure.csv', status=2).stderr
        self.assertIn('procedure.csv:2: warning: no poll asks for CURRENT', said)
        self.assertIn('procedure.csv:3: no poll asks for HEAT', said)

    def test_bad_rows_are_refused(self):
        for name, old, new, words in (
                ('commands', 'VOLT $volts,', ',', "arguments.csv:2: argument 'volts': it needs a bit_offset"),
                ('commands', 'VOLT $volts,', 'VOLT $vols,', 'names no argument of this command'),
                ('commands', 'OUTP OFF', "OUTP 'OFF", 'a quote is not closed'),
                ('commands', '8,MEAS:CURR?', '8,temp?', 'it sends the same as TEMP'),
                ('telemetry', 'volts,1,', 'volts,0,', "telemetry.csv:2: field '0'"),
                ('telemetry', 'temp,1,int', 'temp,1,counter', 'has the type float, int, uint or string'),
                ('telemetry', '7,answer', '7,held', 'it cannot be held'),
                ('telemetry', '7,answer', '7,anser', "did you mean 'answer'")):
            self.describe('tcp://127.0.0.1:9')
            self.write(f'{name}.csv', getattr(self, name.upper()).replace(old, new))
            self.refused(words, 'send,VOLTS,volts=3')

    def test_monitor_polls_and_says_so(self):
        supply = Supply(self)
        self.describe(supply.address, 'poll: {READ: 0.05}')
        monitor = self.start('monitor', 'campaign.yaml')
        monitor.wait_for_output('monitor sends the poll READ every')
        wait_until(lambda: supply.heard.count('MEAS:VOLT?;:MEAS:CURR?') > 2, 'polls')
