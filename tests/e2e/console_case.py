"""What the consoles' tests share: a few satellites to operate, and a run to watch."""
import json
import os
import re
import signal
import socket
import sqlite3
from contextlib import closing, suppress

from harness import TIMEOUT_S, Case, campaign, read_csv, wait_until

FIRE, PING, SAFE = 1, 2, 3
MARKUP = '<img src=x onerror=alert(1)>'
ESCAPE = '\x1b]2;taken\x07\x1b[2J'
HOLD = ('step,action,command,delay_s\n'
        'first,send,PING,\n'
        'soak,wait,,3600\n'
        ',cleanup,,\n'
        'last,send,SAFE,\n')
# Sends one request to the socket in the present folder, as the user and group that it is given.
AS_ANOTHER = """
import json, os, socket, sys
os.setgroups([]), os.setgid(int(sys.argv[2])), os.setuid(int(sys.argv[1]))
with socket.socket(socket.AF_UNIX) as run:
    run.connect('control.sock')
    run.sendall(sys.argv[3].encode() + b'\\n')
    print(next(one for one in map(json.loads, run.makefile('rb')) if one['type'] == 'reply'))
"""


class ConsoleCase(Case):
    """FIRE (hazardous), PING and SAFE each add one to HK.count. DEAD does nothing. HK.volts is red above 200."""

    HAZARD = 'yes'

    def prepare(self, procedure, *names, **link):
        self.front = self.front_end(period_s=0.05 if len(names) < 10 else 0.5)
        self.satellites = {}
        for number, name in enumerate(names, 1):
            satellite = self.satellites[name] = self.front.satellite(number, {0x10: bytes([0, 28]) + bytes(64)})
            for command in (FIRE, PING, SAFE):
                satellite.on(command, lambda _, satellite=satellite: satellite.add(0x10, 0))
        links = {name: self.front.link(each.number, stale_after_s=600, **link)
                 for name, each in self.satellites.items()}
        self.write('campaign.yaml', campaign(links, limits='limits.csv'))
        self.write('telemetry.csv', '''
            packet,packet_id,parameter,bit_offset,bit_length,type,unit
            HK,0x10,count,0,8,counter,
            HK,0x10,volts,8,8,uint,V
            HK,0x10,note,16,512,string,
            ''')
        self.write('commands.csv', f'''
            command,command_id,hazardous,timeout_s,parameter,method,value,description
            FIRE,{FIRE},{self.HAZARD},60,count,inc,1,Cuts the cord
            PING,{PING},,60,count,inc,1
            SAFE,{SAFE},,60,count,inc,1
            DEAD,4,,1,count,inc,1
            ''')
        self.write('limits.csv', 'parameter,yellow_high,red_high\nvolts,100,200\n')
        self.write('procedure.csv', procedure)

    def set_volts(self, name, volts):
        self.satellites[name].put(0x10, 1, bytes([volts]))

    def start_procedure(self, *arguments, **options):
        run = self.start('run', 'campaign.yaml', 'procedure.csv', '--out', 'out', *arguments,
                         folder=self.folder / 'out', **options)
        wait_until(lambda: (run.folder / 'control.sock').exists() or run.status is not None, 'the control socket')
        return run

    def serve(self, *arguments):
        self.run_process = self.start_procedure('--web', *arguments)
        self.read_addresses(self.run_process)

    def read_addresses(self, run):
        run.wait_for_output('Watching only')
        (self.port, self.acting), (_, self.watching) = re.findall(r'http://127\.0\.0\.1:(\d+)/#(\w+)', run.stdout)

    def start_in(self, terminal, before='', after='; echo "status $?"'):
        """Starts the run from a terminal's shell. It ends with the test, even if it outlives the terminal."""
        self.write('start', 'echo $$ > pid\nexec satrun run campaign.yaml procedure.csv --out out\n')
        terminal.enter(f'clear; {before}sh start{after}')
        self.addCleanup(self._end_started_run)

    def _end_started_run(self):
        if (self.folder / 'out' / 'control.sock').exists():
            with suppress(ProcessLookupError):
                os.kill(int((self.folder / 'pid').read_text()), signal.SIGKILL)

    def attach(self):
        wait_until((self.folder / 'out' / 'control.sock').exists, 'the control socket')
        return ControlClient(self, self.folder / 'out')

    def verdicts(self):
        """Waits for the run's results, and gives them by satellite."""
        wait_until((self.folder / 'out' / 'results.csv').exists, 'results.csv')
        rows = read_csv(self.folder / 'out' / 'results.csv')
        return {name: [row['verdict'] for row in rows if row['satellite'] == name] for name in self.satellites}

    def operator_actions(self):
        """From the record: what was chosen or ordered, by whom and why."""
        with closing(sqlite3.connect(f'file:{self.folder}/out/run.db?mode=ro', uri=True)) as record:
            return record.execute("SELECT status, name, text FROM log WHERE kind IN ('answer', 'order')").fetchall()


class ControlClient:
    """A script on the control socket."""

    def __init__(self, case, folder):
        self._socket = socket.socket(socket.AF_UNIX)
        case.addCleanup(self._socket.close)
        self._socket.settimeout(TIMEOUT_S)
        wait_until(lambda: self._socket.connect_ex(str(folder / 'control.sock')) == 0, 'a connection')
        self._lines = self._socket.makefile('rb')
        case.addCleanup(self._lines.close)
        self.view, self.satellites = {}, {}

    def _receive(self):
        message = json.loads(self._lines.readline())
        self.view.update(message)
        self.satellites.update({one['id']: one for one in message.get('satellites', [])})
        return message

    def wait_until(self, condition):
        """Takes in updates, of which there is one a second at least, until the condition holds."""
        return wait_until(lambda: self._receive() and condition())

    def request(self, request, **members):
        self._socket.sendall(json.dumps({'request': request, **members}).encode() + b'\n')
        return wait_until(lambda: self._receive()['type'] == 'reply') and self.view.pop('error', None)
