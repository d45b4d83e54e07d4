"""The plugins checksum, cipher, signal, lua and framing in real runs."""
import binascii
import functools
import os
import signal
import struct

from harness import BUILD, SOURCE, Case, campaign, free_port, wait_until
from harness.fleet import events

KEY = '8d3f61c09be24a75f01c5ed7a9364b28'
HOUSEKEEPING = 0x10
HEAT, SET, LOAD = 1, 2, 3

TELEMETRY = '''
    packet,packet_id,parameter,bit_offset,bit_length,type,conversion
    HK,0x10,mode,0,8,uint,enum(0=OFF|1=WARMUP|2=ON)
    HK,0x10,level,8,8,uint,
    HK,0x10,cell1,16,16,uint,poly(0|0.01)
    HK,0x10,cell2,32,16,uint,lua(x * 0.01)
    HK,0x10,温度,48,16,uint,lua(1 / (1.129148e-3 + 2.34125e-4 * ln(x) + 8.76741e-8 * ln(x)^3) - 273.15)
    HK,0x10,ratio,64,32,float,
    HK,0x10,ticks,8,8,counter,poly(0|0.5)
    SLOW,0x11,relay,0,8,uint,
'''
COMMANDS = '''
    command,command_id,data,timeout_s,parameter,method,value
    HEAT,1,,60,mode,sequence,OFF|WARMUP|ON
    SET,2,00,60,,lua,level == $to and level > before(level)
    LOAD,3,313233343536373839,60,,none,
'''
ARGUMENTS = '''
    command,argument,bit_offset,bit_length,type
    SET,to,0,8,uint
'''


class PluginCase(Case):
    def setUp(self):
        super().setUp()
        for name, text in (('telemetry', TELEMETRY), ('commands', COMMANDS), ('arguments', ARGUMENTS)):
            self.write(f'{name}.csv', text)
        self.new_satellite()

    def new_satellite(self):
        self.front = self.front_end()
        self.satellite = self.front.satellite(1, {HOUSEKEEPING: struct.pack('>BBHHHf', 0, 0, 410, 415, 10000, 1)})
        self.satellite.on(SET, lambda command: self.satellite.put(HOUSEKEEPING, 1, command.data))
        self.write_campaign()

    def write_campaign(self, link=None, adapter='frame500', cipher=None):
        plugins = [adapter, 'signal', 'lua', 'checksum', {'name': 'cipher', 'options': cipher or {}}]
        link = link or self.front.link(1, stale_after_s=60)
        self.write('campaign.yaml', campaign({'A': link}, plugins, arguments='arguments.csv'))

    def run_steps(self, text, status=None, **options):
        self.write('procedure.csv', text)
        return self.run_procedure('campaign.yaml', 'procedure.csv', status=status, **options)


class Rules(PluginCase):
    def test_rules_judge_commands_and_checks(self):
        def warm_up(_):
            for mode in (1, 2):
                self.satellite.put(HOUSEKEEPING, 0, bytes([mode]))
                self.satellite.emit(HOUSEKEEPING)
        self.satellite.on(HEAT, warm_up)
        self.write('steady.lua', '''
            local seen = 0
            return function()
                seen = seen + 1
                if seen < 3 then return undecided end
                return $1 == 7
            end
        ''')
        run = self.run_steps('''
            action,command,arguments,parameter,method,value,timeout_s
            send,HEAT,,,,,
            send,SET,to=7,,,,
            and,,,level,holds,$to|3,
            check,,,cell1|cell2,spread,0.05,60
            check,,,温度,settles,25+-0.01|0.2,60
            check,,,cell2,slope,-0.1..0.1|over_s=0.2,60
            check,,,,lua,abs(HK.温度 - 25) < 0.01 and cell2 == 4.15 and mode == "ON",60
            check,,,level,lua,steady.lua,60
        ''', status=0)
        self.assertEqual(run.verdicts(), ['pass'] * 7)

    def test_a_failure_says_what_was_seen(self):
        for window_s in self.windows():
            run = self.run_steps(f'''
                action,parameter,method,value,timeout_s,on_fail
                check,cell1|cell2,spread,0.04,{window_s / 2},warn
                check,,lua,cell1 > cell2,{window_s / 2},warn
                check,level,monotonic,rising,{2 * window_s},warn
            ''')
        self.assertEqual(run.wait(1).verdicts(), ['fail'] * 3)
        reasons = [row['reason'] for row in run.results()]
        self.assertIn('from cell1 = 4.1 to cell2 = 4.15', reasons[0])
        self.assertIn('cell1 = 4.1, cell2 = 4.15', reasons[1])
        self.assertIn('from 0 to 0', reasons[2])
        self.assertEqual([reason.count('wanted') for reason in reasons[:2]], [1, 1])

    def test_a_script_is_recorded_and_resume_notices_a_change(self):
        self.write('rules/idle.lua', 'return function() return level == 0 end')
        self.write('procedure.csv', 'action,command,on_fail,value,method,timeout_s\n'
                                    ',HEAT,warn,,,\n'
                                    'check,,,rules/idle.lua,lua,60\n')
        run = self.start_run('run', 'campaign.yaml', 'procedure.csv')
        self.satellite.wait_for_commands(1)
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        self.write('rules/idle.lua', 'return function() return level == "misspelt')
        wait_until(lambda: 'idle.lua: has changed' in self.satrun('resume', run.folder, status=2).stderr, 'a refusal')
        self.satrun('resume', run.folder, '--inputs', 'recorded')
        self.assertEqual(run.verdicts()[-1], 'pass')

    def test_failed_steps_can_be_repeated_with_a_mended_script(self):
        self.write('idle.lua', 'return function() return level == 1 end')
        run = self.run_steps('action,value,method,when,timeout_s\n'
                             'check,idle.lua,lua,before,60\n', status=1)
        self.write('idle.lua', 'return function() return level == 0 end')
        self.run_procedure('campaign.yaml', 'procedure.csv', '--failed', run.folder, status=0)

    def test_an_integral_is_an_error_when_telemetry_stops(self):
        def send_the_last_packets(satellite, _):
            for _ in range(5):
                satellite.emit(HOUSEKEEPING)
            satellite.silent = True
        for window_s in self.windows():
            self.new_satellite()
            self.satellite.on(LOAD, functools.partial(send_the_last_packets, self.satellite))
            run = self.run_steps(f'''
                action,command,parameter,method,value,timeout_s
                record,,cell1,,,60
                send,LOAD,cell1,integral,0..1000,{window_s}
            ''')
        self.assertEqual(run.wait(1).verdicts(), ['error'])
        self.assertIn('the telemetry has a gap', run.results()[0]['reason'])

    def test_the_wrap_of_a_counter_is_no_falling_slope(self):
        def wrap(_):
            for value in (250, 255, 255, 4):
                self.satellite.put(HOUSEKEEPING, 1, bytes([value]))
                self.satellite.emit(HOUSEKEEPING)
        self.satellite.put(HOUSEKEEPING, 1, bytes([250]))
        self.satellite.on(LOAD, wrap)
        run = self.run_steps('''
            command,parameter,method,value,timeout_s
            LOAD,ticks,slope,..0,60
        ''', status=1)
        self.assertEqual(run.verdicts(), ['error'])
        self.assertIn('wrapped or was reset', run.results()[0]['reason'])

    def test_not_a_number_breaks_never(self):
        run = self.run_steps('''
            action,method,value,when,timeout_s
            check,lua,level / level > 5,never,60
        ''', status=1)
        self.assertEqual(run.verdicts(), ['fail'])

    def test_a_value_from_before_the_command_is_no_evidence(self):
        for window_s in self.windows():
            self.new_satellite()
            self.write('procedure.csv', f'''
                action,command,arguments,parameter,method,value,timeout_s
                check,,,relay,eq,1,60
                send,SET,to=7,,lua,level == 7 and relay == 1,{window_s}
            ''')
            run = self.start_run('run', 'campaign.yaml', 'procedure.csv')
            wait_until(lambda: self.front.connections_seen and events(run.folder, 'window'), 'the check to begin')
            # There is only this one, so none can be on its way when the command goes out.
            self.satellite.emit(0x11, b'\x01')
            run.wait()
        self.assertEqual(run.wait(1).verdicts(), ['pass', 'error'])
        self.satellite.wait_for_commands()

    def test_misspelt_names_are_refused_before_anything_is_sent(self):
        run = self.run_steps('''
            command,parameter,method,value
            LOAD,,lua,true or levle > 0
            LOAD,,lua,mode ~= "WARMPU"
            LOAD,mode,holds,OM|3
        ''', status=2)
        self.assertRegex(run.stderr, r"procedure.csv:2: .*levle.*did you mean 'level'")
        self.assertRegex(run.stderr, r'procedure.csv:3: .*WARMPU')
        self.assertRegex(run.stderr, r'procedure.csv:4: .*OM')
        self.assertEqual(self.satellite.commands, [])


class Transforms(PluginCase):
    def assert_key_is_nowhere(self, run):
        for content in (run.stdout + run.stderr).encode(), run.everything_kept():
            for form in (KEY.encode(), KEY.upper().encode(), bytes.fromhex(KEY), bytes.fromhex(KEY).hex(' ').encode()):
                self.assertNotIn(form, content)

    def test_transforms_apply_from_left_to_right(self):
        self.run_steps('''
            command,transform
            LOAD,crc16
            LOAD,sum8|crc32(le)
            LOAD,randomise|cltu
        ''', status=0)
        crc16, chained, cltu = (command.data for command in self.satellite.commands)
        self.assertEqual(crc16, b'123456789\x29\xB1')
        self.assertEqual(chained, b'123456789\xDD' + struct.pack('<I', binascii.crc32(b'123456789\xDD')))
        self.assertEqual((cltu[:4].hex(), len(cltu)), ('eb90ce0b', 26))

    def test_nonces_differ_across_runs_and_the_key_is_recorded_nowhere(self):
        self.write('uplink.key', KEY + '\n')
        self.write_campaign(cipher={'key_file': 'uplink.key'})
        for _ in range(2):
            self.assert_key_is_nowhere(self.run_steps('command,transform\n'
                                                      'LOAD,aes-gcm\n'
                                                      'LOAD,aes-gcm\n', status=0))
        self.assertEqual([len(command.data) for command in self.satellite.commands], [12 + 9 + 16] * 4)
        self.assertEqual(len({command.data[:12] for command in self.satellite.commands}), 4)

    def test_a_pasted_key_stops_the_run_and_is_not_shown(self):
        for transform in (f'aes-gcm({KEY})', f'aes-gcm(key_file={KEY})', f'crc16|aes-gcm(key_env={KEY})',
                          f'aes-gmc({KEY})', f'aes-gcm({KEY}', f'aes-gcm {KEY}'):
            with self.subTest(transform):
                self.assert_key_is_nowhere(self.run_steps('command,transform\n'
                                                          f'LOAD,{transform}\n', status=2))
        self.write_campaign(cipher={'key_file': KEY})
        self.assert_key_is_nowhere(self.run_steps('command\n'
                                                  'LOAD\n', status=2))


class Framing(PluginCase):
    def write_framing_campaign(self, example, link):
        """The example joins the campaign's JSON, which is YAML too, in a block of its own."""
        protocol = (SOURCE / 'plugins/framing/examples' / example).read_text().replace('\n', '\n        ')
        link = {**link, 'adapter': 'framing', 'stale_after_s': 60}
        satellites = campaign({'A': link}, arguments='arguments.csv').replace('\n', '')
        self.write('campaign.yaml', f'''plugins:
  - signal
  - lua
  - checksum
  - cipher
  - name: framing
    options:
      mine:
        {protocol}
{satellites[satellites.index('"satellites"'):-1]}
''')

    def test_it_speaks_to_a_frame500_front_end(self):
        self.write_framing_campaign('frame500.yaml', self.front.link(1, options={'protocol': 'mine', 'satellite': 1}))
        self.satellite.on(LOAD, status=9)
        run = self.run_steps('command,arguments\n'
                             'SET,to=5\n'
                             'LOAD,\n', status=1)
        self.assertEqual([(row['verdict'], row['delivery']) for row in run.results()],
                         [('pass', 'accepted'), ('error', 'refused')])

    def test_the_simulator_plays_a_serial_bridge_that_takes_encrypted_commands(self):
        address = f'tcp://127.0.0.1:{free_port()}'
        self.write_framing_campaign('serial-bridge.yaml', {'command': address, 'telemetry': address, 'lag_s': 0.2,
                                                           'options': {'protocol': 'mine'}})
        self.write('uplink.key', KEY)
        self.write('commands.csv', 'command,command_id,data,timeout_s,parameter,method,value\n'
                                   'SET,2,00,60,level,eq,$to\n')
        self.write('procedure.csv', 'command,arguments,transform\n'
                                    'SET,to=5,crc16|aes-gcm(key_file=uplink.key)\n')
        self.simulator('campaign.yaml', '--transform', 'crc16|aes-gcm(key_file=uplink.key)')
        run = self.run_procedure('campaign.yaml', 'procedure.csv', status=0)
        self.assertEqual([(row['verdict'], row['delivery']) for row in run.results()], [('pass', 'accepted')])


class Conformance(Case):
    def test_each_plugin_conforms(self):
        for name in ('checksum', 'cipher', 'signal', 'lua', 'framing'):
            with self.subTest(name):
                path, = BUILD.glob(f'lib*/**/{name}.so')
                self.assertIn('conforms', self.satrun('plugin', 'test', path, status=0).stdout)
