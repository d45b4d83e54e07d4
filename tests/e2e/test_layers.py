"""Layers in `check`, `run`, `sim`, `rejudge` and `decode`. The unit tests have the layers' own cases."""
import socket
import struct
import threading

from harness import Case, campaign, free_port

PLUGINS = ('ccsds', 'frames', 'stuffing', 'framing', 'checksum')
RADIO = 'configs/radio/campaign.yaml'
TELEMETRY = 'packet,packet_id,parameter,bit_offset,bit_length,type\nHK,9,taken,48,8,counter\n'
COMMANDS = '''
    command,command_id,data,parameter,method,value,timeout_s
    PING,1,01,taken,inc,1,30
    SAFE,1,02,taken,inc,1,30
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


class Farm:
    """A satellite on UDP that counts the commands that it takes. It does not hear numbered frames while `deaf`."""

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
            packet = struct.pack('>3HB', 9, 0xC000 | count % 2**14, 0, len(self.taken))
            self._socket.sendto(struct.pack('>HBBH', 0x02A1, count % 256, count % 256, 0x1800) + packet
                                + bytes([1, 0, self.lockout << 5, self.expected]), ('127.0.0.1', self.port))


class Layered(Case):
    def prepare(self, links, procedure='command\nPING\n', plugins=PLUGINS):
        self.write('campaign.yaml', campaign(links, plugins))
        self.write('telemetry.csv', TELEMETRY)
        self.write('commands.csv', COMMANDS)
        self.write('procedure.csv', procedure)


class Cop1(Layered):
    def run_against(self, procedure, status, **behaviour):
        farm = Farm(**behaviour)
        self.addCleanup(farm.close)
        self.prepare({'A': farm.link}, procedure)
        run = self.run_procedure('campaign.yaml', 'procedure.csv', status=status)
        return farm, run, [row['delivery'] for row in run.results()]

    def test_lost_frames_are_repeated_and_each_command_acts_once(self):
        farm, _, deliveries = self.run_against('command\nPING\nPING\n', 0, deaf=lambda frames: len(frames) < 3)
        self.assertEqual((deliveries, farm.taken, farm.frames[:3]), (['accepted'] * 2, [1, 1], farm.frames[:1] * 3))

    def test_the_command_after_an_unanswered_one_takes_its_number(self):
        farm, _, deliveries = self.run_against('''
            command,timeout_s,on_fail
            PING,2,warn
            SAFE,,
            ''', None, deaf=lambda frames: frames[-1][-1] == 1)
        self.assertEqual((deliveries, farm.taken), (['unknown', 'accepted'], [2]))

    def test_lockout_refuses_a_command_and_lets_safing_through(self):
        farm, run, deliveries = self.run_against('''
            action,command
            send,PING
            cleanup,
            send,SAFE
            ''', 1, lockout=True)
        self.assertEqual((run.verdicts(), deliveries, farm.taken), (['error', 'pass'], ['not_sent', 'sent'], [2]))
        self.assertIn('the CLCW shows lockout', run.results()[0]['reason'])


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
