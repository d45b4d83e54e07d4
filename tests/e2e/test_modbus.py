"""The adapter modbus."""
import struct

from harness import BUILD, free_port, read_csv
from harness.instruments import Chamber, with_crc
from instrument_case import InstrumentCase


class Modbus(InstrumentCase):
    ADAPTER = 'modbus'
    COMMANDS = '''
        command,command_id,data,parameter,method,value
        READ,1,03 00 64 00 01,,none,
        SET,2,06 01 2C 00 00,temp,eq,$celsius
        NOWHERE,3,06 7F 00 00 01,,none,
        DAMP,4,03 00 65 00 01,humidity,eq,55
        COILS,5,01 00 00 00 0A,lamp,eq,1
        LAMP,6,05 00 09 FF 00,,none,
        BOTH,7,10 01 2C 00 02 04 00 0A 00 14,temp,eq,1
        MARK,8,06 01 2C 00 01,,none,
        '''
    ARGUMENTS = '''
        command,argument,bit_offset,bit_length,type,conversion
        SET,celsius,24,16,int,poly(0|0.1)
        '''
    TELEMETRY = '''
        packet,packet_id,kind,parameter,bit_offset,bit_length,type,byte_order,conversion
        AIR,1,,temp,0,16,int,,poly(0|0.1)
        WATER,4,answer,humidity,0,16,,,
        SWITCHES,5,answer,lamp,9,1,,le,
        '''
    KEYS = 'poll: {READ: 0.02}, options: {unit: 7}'
    STEPS = ('send,SET,celsius=-20', 'send,DAMP', 'send,NOWHERE,,,,,,,warn', 'send,DAMP', 'check,,,temp,eq,-20')

    def test_reads_writes_and_exceptions(self):
        chamber = Chamber(self, self.serial)
        self.describe(chamber.address, self.KEYS)
        run = self.expect('pass pass error pass pass', *self.STEPS)
        self.assertIn('code 2 (illegal data address)', run.results()[2]['reason'])
        decoded = self.satrun('decode', 'campaign.yaml', run.folder / 'traffic' / 'A.pcap', status=0).stdout
        self.assertEqual(decoded.count('WATER'), 2, decoded)
        self.assertEqual(chamber.heard.count((7, 6, 300, -200)), 1)

    def test_a_late_answer_is_not_the_next_reads(self):
        for window_s in self.windows():
            chamber = Chamber(self, self.serial)
            chamber.registers.update({100: 55, 101: 99})
            self.describe(chamber.address, f'options: {{answer_s: {0.45 * window_s}}}')
            run = self.run_with_a_late_answer(chamber, (1, 3, 100, 1), 'send,NOWHERE,,,,,,,warn',
                                              f'send,READ,,,,,{0.3 * window_s},,warn',
                                              f'send,DAMP,,,,,{2 * window_s},,warn')
        self.assertIn((1, 3, 100, 1), chamber.heard)
        self.assert_verdicts(run, 'error error fail')

    def test_a_dead_unit_does_not_stop_the_others(self):
        chamber = Chamber(self, self.serial)
        chamber.before = lambda request: b'' if request[0] == 8 else None
        self.describe(chamber.address, self.KEYS)
        text = (self.folder / 'campaign.yaml').read_text()
        dead = text[text.index('  - id'):].replace('id: A', 'id: B').replace('unit: 7', 'unit: 8, answer_s: 0.1')
        self.write('campaign.yaml', text + dead)
        for window_s in self.windows():
            chamber.registers[100] = 220
            run = self.begin(f'send,DAMP,,,,,{3 * window_s}', 'send,SET,celsius=3').wait()
        self.assertEqual((run.verdicts('A'), run.verdicts('B')), (['pass', 'pass'], ['error', 'not_run']))

    def test_the_simulator_plays_it(self):
        self.describe(self.simulated_address(), self.KEYS)
        self.simulator('campaign.yaml', '--refuse', 'NOWHERE')
        self.expect('pass pass error pass pass pass', *self.STEPS, 'send,COILS')

    def test_against_libmodbus(self):
        peer = self.spawn(BUILD / 'tests' / 'modbus_peer', 'rtu' if self.serial else free_port())
        peer.wait_for_output('\n')
        self.describe(peer.stdout.strip(), self.KEYS)
        run = self.expect('pass pass error pass pass unjudged pass pass', *self.STEPS, 'send,LAMP', 'send,COILS',
                          'send,BOTH')
        self.assertEqual(read_csv(run.folder / 'results.csv')[2]['delivery'], 'refused')


class ModbusOnSerialLine(Modbus):
    serial = True

    def test_the_echo_of_a_write_is_not_its_answer(self):
        chamber = Chamber(self, serial=True)
        chamber.before = lambda request: with_crc(struct.pack('>BBHh', *request)) + chamber.execute(request)
        self.describe(chamber.address, self.KEYS)
        run = self.expect('pass error pass', 'send,DAMP', 'send,NOWHERE,,,,,,,warn', 'send,SET,celsius=3')
        self.assertEqual([row['delivery'] for row in run.results()], ['accepted', 'refused', 'accepted'])

    def test_a_first_write_is_accepted_only_if_a_device_answers(self):
        def echo(request):
            return with_crc(struct.pack('>BBHh', *request))
        probe, write = (1, 1, 0, 1), (1, 6, 300, 1)
        lines = {'an echo alone': (echo, 'unknown'),
                 'an echo and a device': (lambda request: echo(request) + chamber.execute(request), 'accepted'),
                 'a device': (lambda request: None, 'accepted'),
                 'a device that ignores the probe': (lambda request: b'' if request[1] != 6 else None, 'accepted')}
        for name, (line, delivery) in lines.items():
            for head in ([], ['cleanup']):
                with self.subTest(name, cleanup=bool(head)):
                    for answer_s, window_s in self.answer_times():
                        chamber = Chamber(self, serial=True)
                        chamber.before = line
                        self.describe(chamber.address, f'options: {{answer_s: {answer_s}}}')
                        timeout_s = 60 if delivery == 'accepted' else 1.5 * window_s
                        run = self.begin(*head, f'send,MARK,,,,,{timeout_s}').wait()
                    self.assert_verdicts(run, 'unjudged' if delivery == 'accepted' else 'error')
                    self.assertEqual(run.results()[0]['delivery'], delivery)
                    self.assertEqual(chamber.heard.count(write), 1)
                    self.assertEqual(chamber.heard[0], write if head else probe)

    def test_one_missing_echo_does_not_make_echoes_answers(self):
        def echo(request):
            return with_crc(struct.pack('>BBHh', *request))

        def damaged(request):
            return echo(request)[:-1] + b'?'

        def answered(request):
            return echo(request) + chamber.execute(request)

        def damaged_and_answered(request):
            return damaged(request) + chamber.execute(request)
        # After what is listed, the line only echoes.
        cases = {'a silent line at the probe': ([lambda request: b''], []),
                 'a silent line at a read': ([lambda request: b''], ['send,READ,,,,,{},,warn']),
                 'a damaged echo of the probe': ([damaged], []),
                 'one like the start of a long answer': ([lambda request: b'\1\1\x80' + echo(request)[3:]], []),
                 'a damaged echo before an answer': ([damaged_and_answered], []),
                 'the same after a good one': ([answered, damaged_and_answered], ['send,READ', 'send,READ,,,,,,,warn']),
                 'a damaged echo after the write': ([echo, damaged], ['cleanup'])}
        for name, (replies, head) in cases.items():
            with self.subTest(name):
                for answer_s, window_s in self.answer_times():
                    chamber, left = Chamber(self, serial=True), list(replies)
                    chamber.before = lambda request, left=left: (left.pop(0) if left else echo)(request)
                    self.describe(chamber.address, f'options: {{answer_s: {answer_s}}}')
                    rows = (row.format(0.8 * window_s) for row in head)
                    run = self.begin(*rows, f'send,MARK,,,,,{2 * window_s}').wait()
                self.assertEqual(run.results()[-1]['delivery'], 'unknown')
                self.assertEqual(chamber.heard.count((1, 6, 300, 1)), 1)

    def test_nothing_holds_across_a_damaged_answer(self):
        chamber = Chamber(self, serial=True)
        self.describe(chamber.address, 'poll: {READ: 0.02}, options: {answer_s: 0.1}')
        self.write('procedure.csv', 'action,parameter,method,value,when,timeout_s\n'
                                    'check,temp,eq,22,,\n'
                                    'check,temp,eq,22,always,60\n')
        run = self.start_run('run', 'campaign.yaml', 'procedure.csv')
        run.wait_for_output('pass')
        chamber.before = lambda request: chamber.execute(request)[:-1] + b'?'
        for each in (run.wait(), self.rejudge(run)):
            self.assertIn('Telemetry was lost', each.results()[1]['reason'])

    def test_a_parity_error_is_lost_telemetry(self):
        chamber = Chamber(self, serial=True)
        self.describe(chamber.address, self.KEYS)
        run, errors = self.begin_with_line_errors('action,parameter,method,value,when,timeout_s\n'
                                                  'check,temp,eq,22,,\n'
                                                  'check,temp,eq,22,always,60\n')
        run.wait_for_output('pass')
        errors.write_bytes(b'old, new')
        self.assertIn('lost', run.wait().results()[1]['reason'])
        self.assertIn('lost', self.start_run('rejudge', run.folder).wait().results()[1]['reason'])
