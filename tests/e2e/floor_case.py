"""What the floor's tests share: a service, and people who use it over HTTP."""
import html
import http.client
import json
import os
import re
import signal
import ssl
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from harness import TIMEOUT_S, campaign, free_port, wait_until
from harness.fleet import FleetCase

PASSWORD = 'correct horse battery'
MARKUP = '<img src=x onerror=alert(1)>\'"; DROP TABLE runs; --'
HOLD = '''
    step,action,command,delay_s
    first,send,NOOP,
    soak,wait,,3600
    ,cleanup,,
    last,send,SAFE,
    '''
LOCKED = '''
    step,action,command,value,delay_s
    take,lock,,chamber,
    first,send,NOOP,,
    soak,wait,,,3600
    ,unlock,,chamber,
    '''


class Reply:
    def __init__(self, response):
        self.status, self.headers, self.text = response.status, response.headers, response.read().decode()

    def json(self):
        return json.loads(self.text)

    def fields(self):
        """What a form on the page would send unchanged."""
        return [(html.unescape(name), html.unescape(value)) for name, value in
                re.findall(r'<input type="(?:hidden|checkbox)" name="([^"]*)" value="([^"]*)"', self.text)]


class Visitor:
    """A browser without a screen, or with a `token` a script."""

    def __init__(self, address, token=None, certificate=None):
        self.address = address
        self.headers = {'Authorization': f'Bearer {token}'} if token else {'Origin': address.rstrip('/')}
        self._certificate = certificate

    def send(self, method, path, body=None, **headers):
        place = urlsplit(self.address).netloc
        connection = (http.client.HTTPSConnection(place, timeout=TIMEOUT_S,
                                                  context=ssl.create_default_context(cafile=self._certificate))
                      if self._certificate else http.client.HTTPConnection(place, timeout=TIMEOUT_S))
        connection.request(method, path, body,
                           {name: value for name, value in {**self.headers, **headers}.items() if value})
        return connection

    def ask(self, method, path, body=None, status=None, **headers):
        connection = self.send(method, path, body, **headers)
        try:
            reply = Reply(connection.getresponse())
        finally:
            connection.close()
        if status not in (None, reply.status):
            raise AssertionError(f'{method} {path}: {reply.status}, not {status}: {reply.text[-1500:]}')
        return reply

    def get(self, path, status=200, **query):
        return self.ask('GET', path + ('?' + urlencode(query, True) if query else ''), status=status)

    def post(self, path, status=303, **form):
        return self.ask('POST', path, urlencode(form, True), status)

    def sign_in(self, name, password=PASSWORD):
        self.headers['Cookie'] = self.post('/sign-in', name=name, password=password).headers['Set-Cookie'].split(';')[0]
        self._password = password
        return self

    def save_account(self, name, role='', new='', status=303):
        return self.post('/accounts', status, name=name, role=role, new=new, password=self._password)

    def runs(self, **query):
        return self.get('/api/runs', **query).json()['runs']

    def wait_for_run(self, outcome, **query):
        def found():
            reply = self.get('/api/runs', None, outcome=outcome, **query)
            return reply.status == 200 and reply.json()['runs']
        return wait_until(found, f'a run that is {outcome}')[0]

    def live(self):
        return [run for station in self.get('/api/floor').json()['stations'] for run in station.get('runs', [])]

    def wait_for_step(self, step):
        return wait_until(lambda: [run for run in self.live() if not run['silent'] and run['satellites'] and all(
            one['step'].startswith(step) for one in run['satellites'])], f'the step {step}')[0]['id']

    def order(self, run, request, status=200, satellite=None, **members):
        return self.ask('POST', f'/runs/{run}/request',
                        json.dumps({'request': request, 'satellite': satellite, **members}), status)

    def wait_for_question(self, kind, satellite='A'):
        """Gives its run, and the members of an answer. The run's own questions have no satellite."""
        return wait_until(lambda: [(run['id'], {key: one[key] for key in ('satellite', 'question')})
                                   for run in self.live() for one in run.get('questions', [])
                                   if (one['kind'], one['satellite'] or None) == (kind, satellite)],
                          f'the question {kind}')[0]

    def start(self, name='one', status=303, **form):
        return self.post('/start', status, name=name,
                         **{'campaign': 'campaign.yaml', 'procedure': 'procedure.csv', 'only': 'A', **form})


class Service:
    def __init__(self, case, folder, *options, **popen):
        self.case, self.folder, self.options, self.port, self._popen = case, folder, options, free_port(), popen
        self.start()

    def start(self):
        self.process = self.case.start('serve', self.folder, '--listen', self.port, *self.options, **self._popen)
        self.process.wait_for_output('Ctrl-C')
        self.address = re.search(r'The floor is at (\S+)', self.process.stdout)[1]

    def kill(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()

    def first_lead(self, **options):
        password = (self.folder / '.satrun-floor/first-password').read_text().strip()
        return Visitor(self.address, **options).sign_in('lead', password)


def processes_in(folder):
    """The runs that a service has started there, which outlive it."""
    for entry in Path('/proc').glob('[0-9]*'):
        try:
            if (entry / 'cwd').readlink().is_relative_to(folder) and b'--attended' in (entry / 'cmdline').read_bytes():
                yield int(entry.name)
        except OSError:
            pass


def wait_for_no_runs_in(folder):
    """The floor has a run's outcome before that run has let go of its satellites, or written all its output."""
    wait_until(lambda: not list(processes_in(folder)), 'the runs to end')


def kill_runs_in(folder):
    for pid in list(processes_in(folder)):
        try:
            os.kill(pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
    wait_for_no_runs_in(folder)


class FloorCase(FleetCase):
    def setUp(self):
        super().setUp()
        self.folder = self.folder.resolve()
        self.addCleanup(kill_runs_in, self.folder)

    def write_campaign(self, procedure, place='.', serials=None, **top):
        text = json.loads(campaign(self.links, commands=f'{self.folder / place}/commands.csv',
                                   telemetry=f'{self.folder / place}/telemetry.csv'))
        for satellite in text['satellites']:
            satellite['serial'] = (serials or {}).get(satellite['id'], f'SN-{satellite["id"]}')
        for name in ('commands.csv', 'telemetry.csv'):
            self.write(f'{place}/{name}', (self.folder / name).read_bytes())
        self.write(f'{place}/campaign.yaml', json.dumps({**text, **top}))
        self.write(f'{place}/procedure.csv', procedure)

    def serve(self, *options):
        self.service = Service(self, self.folder, *options)
        self.lead = self.service.first_lead()

    def watch(self, visitor, run, count):
        """Opens consoles until the test ends, and gives their streams."""
        streams = []
        for _ in range(count):
            connection = visitor.send('GET', f'/runs/{run}/events')
            self.addCleanup(connection.close)
            streams.append(connection.getresponse())
            self.addCleanup(streams[-1].close)
        return streams

    def account(self, name, role):
        self.lead.save_account(name, role, PASSWORD)
        return Visitor(self.service.address).sign_in(name)
