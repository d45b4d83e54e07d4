"""Layers in `check`, `run`, `sim`, `rejudge` and `decode`. The unit tests have the layers' own cases."""
import csv
import io
import json
import signal
import socket
import struct
import threading

from harness import BUILD, LONG_LAG_S, Case, campaign, free_port, wait_until

PLUGINS = ('ccsds', 'frames', 'stuffing', 'framing', 'checksum')
FAULTY_LAYER, FAULTY = (BUILD / 'tests/plugins' / name for name in ('faulty_layer.so', 'faulty.so'))
RADIO = 'configs/radio/campaign.yaml'
TELEMETRY = 'packet,packet_id,parameter,bit_offset,bit_length,type\nHK,9,taken,48,8,counter\n'
COMMANDS = '''
    command,command_id,data,parameter,method,value,timeout_s
    PING,1,01,taken,inc,1,30
    SAFE,1,02,taken,inc,1,30
    ASK,1,03,,none,,30
    '''
COP1 = {'name': 'frames', 'options': {'telemetry': {'format': 'tm', 'bytes': 17},
                                      'command': {'spacecraft': 42, 'cop1': True, 'repeat_s': 0.2}}}


class Recipes(Case):
    def test_the_radio_link_runs_and_is_judged_and_decoded_again(self):
        self.copy_examples()
        self.move_to_free_ports(RADIO)
        self.simulator(RADIO)
        run = self.run_procedure(RADIO, 'configs/radio/procedure.csv', '--record', status=0)
        self.assertEqual(run.verdicts(), ['pass'] * 4)
        self.assertEqual([row['delivery'] for row in run.results() if row['command']], ['accepted'] * 3)
        self.assertEqual(self.start_run('rejudge', run.folder).wait(0).verdicts(), run.verdicts())
        decoded = self.satrun('decode', RADIO, run.folder / 'traffic/SAT-1.pcap', '--stats', status=0)
        most = {row['parameter']: row['max'] for row in csv.DictReader(io.StringIO(decoded.stdout))}
        self.assertEqual((most['accepted'], most['next_frame']), ('3', '3'))

    def test_a_reboot_starts_the_farm_again_and_silence_stops_the_clcw(self):
        self.copy_examples()
        self.move_to_free_ports(RADIO)
        with open(self.folder / 'configs/radio/commands.csv', 'a') as commands:
            commands.write('REBOOT,0x11,,,,none\nHUSH,0x12,,,,none\n')
        self.write('scenario.csv', 'command,delay_s,action\nREBOOT,1,reboot\nHUSH,1,silence\n')
        self.simulator(RADIO, '--scenario', 'scenario.csv')
        self.write('procedure.csv', 'action,command,parameter,method,value,when,timeout_s,delay_s\n'
                   'send,REBOOT\ncheck,,next_frame,eq,0,,,3\nsend,HUSH\ncheck,,next_frame,eq,1,once,1,3\n')
        run = self.run_procedure(RADIO, 'procedure.csv', status=1)
        self.assertEqual(run.verdicts(), ['unjudged', 'pass', 'unjudged', 'error'], run.transcript())

    def test_csp_over_kiss_on_a_serial_line(self):
        self.copy_examples()
        path = self.folder / 'configs/csp/campaign.yaml'
        path.write_text(path.read_text().replace('/dev/ttyUSB0', str(self.folder / 'line')))
        self.simulator(path)
        self.assertEqual(self.run_procedure(path, 'configs/csp/procedure.csv', status=0).verdicts(), ['pass'] * 5)


class Farm:
    """A satellite on UDP that counts the commands that it takes, but for ASK. It misses numbered frames if `deaf`."""

    def __init__(self, lockout=False, deaf=lambda frames: False):
        self.lockout, self.deaf, self.expected, self.frames, self.taken = lockout, deaf, 255, [], []
        self.port, self._socket = free_port(), socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(('127.0.0.1', 0))
        self._socket.settimeout(0.02)
        self.link = {'adapter': 'ccsds', 'layers': [COP1], 'lag_s': 0.5, 'telemetry': f'udp://127.0.0.1:{self.port}',
                     'command': f'udp://127.0.0.1:{self._socket.getsockname()[1]}'}
        self._stop, self._thread = threading.Event(), threading.Thread(target=self._serve)
        self._thread.start()

    def close(self):
        self._stop.set()
        self._thread.join()
        self._socket.close()

    def _take(self, frame):
        self.frames.append(frame)
        if frame[0] & 0x20:
            self.taken.append(frame[-1])
        elif not self.lockout and not self.deaf(self.frames) and frame[4] == self.expected:
            self.expected = (self.expected + 1) % 256
            self.taken.append(frame[-1])

    def _serve(self):
        count = 0
        while not self._stop.is_set():
            try:
                self._take(self._socket.recv(2000))
            except socket.timeout:
                pass
            count += 1
            packet = struct.pack('>3HB', 9, 0xC000 | count % 2**14, 0, len(self.taken) - self.taken.count(3))
            self._socket.sendto(struct.pack('>HBBH', 0x02A1, count % 256, count % 256, 0x1800) + packet
                                + bytes([1, 0, self.lockout << 5, self.expected]), ('127.0.0.1', self.port))


class Layered(Case):
    def prepare(self, links, procedure='command\nPING\n', plugins=PLUGINS):
        self.write('campaign.yaml', campaign(links, plugins))
        self.write('telemetry.csv', TELEMETRY)
        self.write('commands.csv', COMMANDS)
        self.write('procedure.csv', procedure)


class Cop1(Layered):
    def run_against(self, procedure, status, poll=None, lag_s=0.5, **behaviour):
        farm = Farm(**behaviour)
        self.addCleanup(farm.close)
        self.prepare({'A': {**farm.link, 'lag_s': lag_s, **({'poll': poll} if poll else {})}}, procedure)
        run = self.run_procedure('campaign.yaml', 'procedure.csv', status=status)
        return farm, run, [row['delivery'] for row in run.results()]

    def test_lost_frames_are_repeated_and_each_command_acts_once(self):
        farm, _, deliveries = self.run_against('command\nPING\nPING\n', 0, deaf=lambda frames: len(frames) < 3)
        self.assertEqual((deliveries, farm.taken, farm.frames[:3]), (['accepted'] * 2, [1, 1], farm.frames[:1] * 3))

    def test_the_command_after_an_unanswered_one_takes_its_number(self):
        for window_s in self.windows():
            farm, _, deliveries = self.run_against(f'''
                command,timeout_s,on_fail
                PING,{2 * window_s},warn
                SAFE,,
                ''', None, lag_s=window_s, deaf=lambda frames: frames[-1][-1] == 1)
        self.assertEqual((deliveries, farm.taken), (['unknown', 'sent'], [2]))

    def test_commands_take_turns_with_polls_that_keep_the_link_full(self):
        farm, _, deliveries = self.run_against('command\n' + 'PING\n' * 3, 0, poll={'ASK': 0.01},
                                               deaf=lambda frames: len(frames) % 2)
        self.assertEqual((deliveries, farm.taken.count(1)), (['accepted'] * 3, 3))
        self.assertIn(3, farm.taken)

    def test_lockout_refuses_a_command_and_lets_safing_through(self):
        farm, run, deliveries = self.run_against('''
            action,command
            send,PING
            cleanup,
            send,SAFE
            ''', 1, lag_s=LONG_LAG_S, lockout=True)
        self.assertEqual((run.verdicts(), deliveries, farm.taken), (['error', 'pass'], ['not_sent', 'sent'], [2]))
        self.assertIn('the CLCW shows lockout', run.results()[0]['reason'])

    def test_a_command_to_equipment_waits_for_its_layer_too(self):
        for window_s in self.windows():
            farm = Farm(deaf=lambda frames: frames[-1][-1] == 1)
            self.addCleanup(farm.close)
            self.prepare({'A': {'adapter': 'ccsds', 'telemetry': f'udp://127.0.0.1:{free_port()}'}},
                         f'command,timeout_s,on_fail\nradio.PING,{2 * window_s},warn\nradio.ASK,,\n')
            link = {**farm.link, 'lag_s': window_s}
            setup = json.loads((self.folder / 'campaign.yaml').read_text())
            setup['equipment'] = [{**setup['satellites'][0], 'id': 'R', 'links': {'bus': link}}]
            setup['satellites'][0]['equipment'] = {'radio': 'R'}
            self.write('campaign.yaml', json.dumps(setup))
            run = self.run_procedure('campaign.yaml', 'procedure.csv')
        self.assertEqual(([row['delivery'] for row in run.results()], farm.taken), (['unknown', 'sent'], [3]))

    def test_a_resume_does_not_send_the_open_command_again(self):
        farm = Farm(deaf=lambda frames: True)
        self.addCleanup(farm.close)
        self.prepare({'A': farm.link}, 'action,command\nsend,PING\ncleanup,\nsend,SAFE\n')
        run = self.start_run('run', 'campaign.yaml', 'procedure.csv')
        wait_until(lambda: farm.frames, 'the first frame')
        run.send_signal(signal.SIGKILL)
        run.wait()
        self.satrun('resume', run.folder, status=1)
        wait_until(lambda: farm.taken, 'the cleanup')
        self.assertEqual((farm.taken, farm.frames[-1][-1]), ([2], 2))


class Refusals(Layered):
    def refusal(self, layers, procedure='command\nPING\n', **link):
        self.prepare({'A': {'adapter': 'ccsds', 'layers': layers, 'command': 'tcp://127.0.0.1:1',
                            'telemetry': 'tcp://127.0.0.1:1', **link}}, procedure)
        return self.satrun('check', 'campaign.yaml', 'procedure.csv', status=2).stderr

    def test_bad_layers_are_named_with_their_line(self):
        def frames(**options):
            return [{'name': 'frames', 'options': options}]
        endless = {'name': 'framing', 'options': {'protocol': {'frame': [{'field': 'data'}]}}}
        for layers, complaint in (
                ('kiss', 'layers'), (['kis'], "unknown layer 'kis'.*kiss"), (['kiss'] * 9, 'at most 8'),
                (['frames'], 'needs the option telemetry'),
                (frames(telemetry={'format': 'tm', 'bytes': 9}), 'least 13'),
                (frames(command={'spacecraft': 1, 'cop1': True}), 'cop1 needs the option telemetry'),
                (frames(command={'spacecraft': 1, 'ctlu': True}), "unknown option 'ctlu'"),
                ([endless], "layer 'framing' cannot find the ends")):
            with self.subTest(layers):
                self.assertRegex(self.refusal(layers), rf'campaign.yaml:\d+: .*{complaint}')
        self.assertIn('cop1 needs a telemetry address', self.refusal([COP1], telemetry=''))

    def test_the_transform_cltu_is_refused_inside_a_space_packet(self):
        self.assertRegex(self.refusal([], 'command,transform\nPING,randomise|cltu\n'),
                         "procedure.csv:2: transform 'cltu'.*the layer 'frames'")

    def test_a_command_that_no_frame_holds_is_refused_before_the_run(self):
        procedure = f'command_id,data,method\n1,{"AB" * 1013},none\n1,{"AB" * 1014},none\n'
        self.assertRegex(self.refusal([COP1], procedure), r'\A[^\n]*procedure.csv:3: .* and 1013 bytes')

    def test_links_on_one_socket_need_the_same_layers(self):
        def link(number, layers):
            return {'adapter': 'frame500', 'layers': layers, 'command': 'tcp://127.0.0.1:1',
                    'telemetry': 'tcp://127.0.0.1:1', 'options': {'satellite': number}}
        for first, second, status, text in ((['kiss'], ['kiss'], 0, ''), (['kiss'], [], 2, 'need the same layers'),
                                            ([COP1], [COP1], 2, "layer 'frames' does not tell satellites apart")):
            self.prepare({'A': link(1, first), 'B': link(2, second)}, plugins=('frame500', 'stuffing', 'frames'))
            self.assertIn(text, self.satrun('check', 'campaign.yaml', 'procedure.csv', status=status).stderr)


class Stacks(Layered):
    def test_replies_and_log_ins_go_through_layers_on_a_shared_socket(self):
        layers = [{'name': 'hdlc', 'options': {'fcs': True}}, 'kiss']
        for adapter, plugin, options in (('frame500', 'frame500', {'A': {'satellite': 1}, 'B': {'satellite': 2}}),
                                         ('faulty', FAULTY, {'A': {'fault': 'log in connected'}})):
            with self.subTest(adapter):
                address = f'tcp://127.0.0.1:{free_port()}'
                self.prepare({name: {'adapter': adapter, 'layers': layers, 'command': address, 'telemetry': address,
                                     'options': own} for name, own in options.items()}, plugins=(plugin, 'stuffing'))
                self.simulator('campaign.yaml')
                run = self.run_procedure('campaign.yaml', 'procedure.csv', status=0)
                self.assertEqual([row['delivery'] for row in run.results()], ['accepted'] * len(options))

    def test_a_secret_is_hidden_in_the_form_that_the_layers_give_it(self):
        with socket.socket(type=socket.SOCK_DGRAM) as front:
            front.bind(('127.0.0.1', 0))
            layers = ['hdlc', {'name': 'frames', 'options': {'command': {'spacecraft': 1, 'cltu': True}}}]
            link = {'adapter': 'repeating', 'layers': layers, 'command': f'udp://127.0.0.1:{front.getsockname()[1]}'}
            for window_s in self.windows():
                self.prepare({'A': link}, f'command_id,method,timeout_s\n1,none,{0.3 * window_s}\n',
                             (BUILD / 'tests/plugins/repeating.so', 'stuffing', 'frames'))
                run = self.run_procedure('campaign.yaml', 'procedure.csv', '--record', status=1,
                                         env={'REPEATING_PASSWORD': 'Q~' * 10})
            self.assertIn(b'Q}^Q}^', front.recv(2000, socket.MSG_DONTWAIT))
        self.assertIn(b'*' * 20, run.everything_kept())
        self.assertNotIn(b'Q}^Q}^', run.everything_kept())


class Faults(Layered):
    def test_plugin_test_finds_each_flaw(self):
        self.satrun('plugin', 'test', FAULTY_LAYER, status=0)
        for fault, finding in (('repeat in receive', 'is delivered 2 times'),
                               ('lie in receive', 'impossible size or time'),
                               ('pass in wrap', 'used a link outside'), ('nothing in wrap', 'as no bytes at all'),
                               ('crash in receive', 'SIGSEGV'), ('fail in open', 'its example: .*on purpose')):
            with self.subTest(fault):
                tested = self.satrun('plugin', 'test', FAULTY_LAYER, f'--example=layer=fault: {fault}', status=1)
                self.assertRegex(tested.stdout, f'FAILED +layer faulty: .*{finding}')

    def test_a_crash_is_laid_on_the_layer_and_not_on_its_adapter(self):
        for fault in 'crash in open', 'crash in receive':
            with self.subTest(fault):
                farm = Farm()
                self.addCleanup(farm.close)
                layers = [{'name': 'faulty', 'options': {'fault': fault}}, COP1]
                self.prepare({'A': {**farm.link, 'layers': layers}}, plugins=('ccsds', 'frames', FAULTY_LAYER))
                run = self.run_procedure('campaign.yaml', 'procedure.csv', status=1)
                self.assertEqual((run.verdicts()[0], farm.frames), ('error', []))
                self.assertIn('faulty_layer.so', run.results()[0]['reason'])
