"""What `satrun compare` lists, and what its threshold leaves out."""
from harness.fleet import HOUSEKEEPING, NOOP, FleetCase


class Compare(FleetCase):
    def setUp(self):
        super().setUp()
        self.sat = self.add_satellite()
        self.write('telemetry.csv', f"""
            packet,packet_id,parameter,bit_offset,bit_length,type,conversion,unit
            HK,{HOUSEKEEPING},count,0,8,counter,,
            HK,{HOUSEKEEPING},mode,8,8,uint,enum(1=IDLE|9=SAFE),
            HK,{HOUSEKEEPING},amps,16,16,uint,poly(0|0.001),A
            HK,{HOUSEKEEPING},board,32,16,uint,,
            HK,{HOUSEKEEPING},name,48,32,string,,
            """)

    def measure(self, mode=1, milliamps=1000, board=5001, name=b'0102'):
        self.sat.put(HOUSEKEEPING, 1, bytes([mode]) + milliamps.to_bytes(2, 'big') + board.to_bytes(2, 'big') + name)
        self.sat.wait_rounds(2)
        return self.launch('step,action,parameter,method,value,timeout_s\n'
                           'draw,check,amps,between,0|20,60\n'
                           'mode,record,mode,,,\n'
                           'board,record,board,,,\n'
                           'name,record,name,,,\n').wait(0).folder

    def test_a_drift_shows_under_a_generous_criterion(self):
        before, after = self.measure(), self.measure(milliamps=1046, board=5002)
        usual = self.satrun('compare', before, after, status=0).stdout
        self.assertIn('HK.amps 1 A -> 1.046 A (+4.6%)', usual)
        self.assertNotIn('board', usual)
        self.assertNotIn('amps', self.satrun('compare', before, after, '--threshold', '5%', status=0).stdout)
        self.assertIn('5001 -> 5002', self.satrun('compare', before, after, '--threshold', '0', status=0).stdout)
        for wrong in '-1', 'nan', '1,5', '':
            self.assertIn('percentage', self.satrun('compare', before, after, '--threshold', wrong, status=2).stderr)

    def sweep(self, *milliamps):
        values = iter(milliamps)
        self.sat.on(NOOP, lambda _: (self.sat.put(HOUSEKEEPING, 2, next(values).to_bytes(2, 'big')),
                                     self.sat.add(HOUSEKEEPING, 0)))
        return self.launch(f'action,command,parameter,value\nrepeat,,,{len(milliamps)}\n'
                           'send,NOOP,,\nrecord,,amps,\nend,,,\n').wait(0).folder

    def test_a_sweep_is_compared_round_by_round(self):
        before = self.sweep(1000, 2000, 3000, 4000, 5000)
        for after, words in (((1046, 2093, 3138, 4183, 5230), '5 A -> 5.23 A (+4.6%); it moved in 5 of 5 rounds'),
                             ((1000, 2001, 3000, 3999, 5500), '5 A -> 5.5 A (+10%); it moved in 1 of 5 rounds')):
            self.assertIn(words, self.satrun('compare', before, self.sweep(*after), status=0).stdout)

    def test_noise_is_named_but_not_called_a_move(self):
        found = self.satrun('compare', self.sweep(1000, 1060, 950, 1020, 980), self.sweep(1050, 970, 1030, 960, 1040),
                            status=0).stdout
        self.assertRegex(found, 'possibly noise:\n.*HK.amps 1 A -> 1.03 A')
        self.assertNotRegex(found, 'but moved:\n.*HK.amps')

    def test_changed_texts_are_listed(self):
        before, after = self.measure(), self.measure(mode=9, name=b'102\0')
        found = self.satrun('compare', before, after, status=0).stdout
        self.assertIn('HK.mode "IDLE" -> "SAFE"', found)
        self.assertIn('HK.name "0102" -> "102"', found)
        self.assertNotIn('but moved', found)
        self.assertIn('0 texts changed', self.satrun('compare', before, before, status=0).stdout)

    def test_a_new_alarm_is_worse(self):
        self.write('limits.csv', 'parameter,red_high\nboard,6000\n')
        runs = []
        for board in (5001, 7000):
            self.sat.put(HOUSEKEEPING, 4, board.to_bytes(2, 'big'))
            self.sat.wait_rounds(2)
            runs.append(self.launch('command\nNOOP\n', tables={'limits': 'limits.csv'}).wait().folder)
        clean, alarmed = runs
        found = self.satrun('compare', clean, alarmed, status=1).stdout
        self.assertIn('Alarms where there were none:\n  A: 1\n', found)
        for pair in ((alarmed, clean), (alarmed, alarmed)):
            self.assertNotIn('Alarms where', self.satrun('compare', *pair, status=0).stdout)
