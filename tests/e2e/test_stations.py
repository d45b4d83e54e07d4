"""Two stations that share their runs, accounts and claims."""
import json
import os
import re
import signal
import socket
import struct
from contextlib import closing

from floor_case import HOLD, LOCKED, MARKUP, PASSWORD, FloorCase, Service, Visitor, wait_for_no_runs_in
from harness import PROGRAM, TIMEOUT_S, preloading, wait_until
from harness.fleet import NOOP, SAFE
from postgresql import find_programs
from station_case import SHORT, StationCase


class Stations(StationCase):
    def test_one_station_starts_steers_and_signs_a_run_of_the_other(self):
        self.assertIn('short.csv', self.west.get('/start', station='east').text)
        self.west.start(station='east', phase=MARKUP)
        run = self.west.wait_for_step('soak')
        with closing(self.west.send('GET', f'/runs/{run}/events')) as connection:
            stream = connection.getresponse()
            wait_until(lambda: b'"snapshot"' in stream.readline(), 'the snapshot')
            self.assertRegex(self.run_at('west', 'short.csv').wait(2).stderr, 'SN-A is held .* on the station east')
            past = {'parameter': 'mode', 'from': 0, 'to': 4000000000, 'points': 10}
            wait_until(lambda: self.west.get(f'/runs/{run}/past', **past).json().get('series'), 'the past values')
            self.west.order(run, 'abort')
            wait_until(lambda: b'"stopped"' in stream.readline(), 'the end')
        digest = self.west.wait_for_run('failed')['digest']
        self.west.post(f'/runs/{run}/sign', digest=digest, meaning='rejected', password=PASSWORD)
        self.assertIn('rejected', self.west.get(f'/runs/{run}/report.html').text)
        self.assertEqual(self.satellites['east'].command_ids(), [NOOP, SAFE])
        self.assertEqual(self.satellites['west'].command_ids(), [])

        wait_for_no_runs_in(self.folder)
        self.run_at('west', 'short.csv').wait(0)
        self.east.wait_for_run('passed', serial='sn-a')
        for path in ('/idle', '/history', '/history/unit', '/history/requirements', '/history/measurements'):
            self.assertIn('SN-A', self.east.get(path, **{'serial': 'SN-A'} if 'unit' in path else {}).text, path)
        self.assertIn('<figure', self.east.get('/history/measurements', text='mode').text)
        self.assertIn('&lt;img', self.east.get('/log').text)
        for statement in ('DELETE FROM log', 'TRUNCATE log'):
            self.assertIn('only grows', self.database.query(statement).stderr)
        (self.folder / 'third').mkdir()
        self.assertIn('already the station', self.satrun('serve', 'third', '--listen', '0', '--station', 'east',
                                                         '--database', self.database.address, status=2).stderr)

    def test_two_people_at_two_stations(self):
        self.write('east/commands.csv', f"""
            command,command_id,hazardous,timeout_s,parameter,method,value
            NOOP,{NOOP},two,60,count,inc,1
            SAFE,{SAFE},two,60,count,inc,1
            """)
        self.write('east/procedure.csv', 'action,command\nsend,NOOP\ncleanup,\nsend,SAFE\n')
        self.east.save_account('ann', 'operator', PASSWORD)
        ann = Visitor(self.services['west'].address).sign_in('ann')
        check = ann.get('/start', station='east', campaign='campaign.yaml', procedure='procedure.csv', only='A',
                        step='check')
        self.assertEqual((check.text.count('two different accounts'), check.text.count('in the cleanup')), (2, 1))
        ann.post('/start', **dict(check.fields()))
        for satellite in (None, 'A'):
            run, question = self.east.wait_for_question('first_person', satellite)
            self.east.order(run, 'answer', choice='yes', **question)
            run, question = self.west.wait_for_question('second_person', satellite)
            self.assertIn('has said yes already', self.west.order(run, 'answer', 400, choice='yes', **question).text)
            self.assertEqual(self.satellites['east'].command_ids(), [])
            ann.order(run, 'answer', choice='yes', **question)
        self.satellites['east'].wait_for_commands(2)
        self.assertEqual(self.satellites['east'].command_ids(), [NOOP, SAFE])

    def test_the_stations_agree_on_which_procedure_is_which(self):
        for station, folder, limits, status in (('east', 'power', '90|99', 1), ('west', 'camera', '0|20', 0),
                                                ('west', 'power', '0|30', 0), ('east', 'camera', '80|99', 1)):
            text = SHORT.replace('0|20', limits)
            # A check that fails takes its whole time.
            self.write(f'{station}/{folder}/test.csv', text.replace(',60', ',1') if status else text)
            self.run_at(station, f'{folder}/test.csv', '--no-claims').wait(status)
        wait_until(lambda: sorted((run['procedure'], run['outcome']) for run in self.east.runs()) ==
                   [(f'{folder}/test.csv', outcome) for folder in ('camera', 'power')
                    for outcome in ('failed', 'passed')], 'the end of all four runs')
        page = self.west.get('/history').text
        self.assertEqual(re.findall(r'<tr><th>(\w+)/test.csv.*<b>(\d+)%.*"n">(\d) of 1', page),
                         [('power', '0', '1'), ('camera', '100', '0')])
        record = next((self.folder / 'east').glob('**/run.db'))
        record.chmod(0o644)
        record.write_text('no record')
        self.west.wait_for_run('changed')

    def test_a_lock_and_equipment_have_one_holder(self):
        campaigns = {}
        for name in ('east', 'west'):
            campaigns[name] = json.loads((self.folder / name / 'campaign.yaml').read_text())
            campaigns[name]['satellites'][0]['serial'] = name
            self.write(f'{name}/campaign.yaml', json.dumps({**campaigns[name], 'floor': ['chamber']}))
            self.write(f'{name}/locked.csv', LOCKED)
        first = self.run_at('east', 'locked.csv')
        self.satellites['east'].wait_for_commands()
        second = self.run_at('west', 'locked.csv')
        second.wait_for_output('on the station east')
        self.cables['east'].state = 'cut'
        first.send_signal(signal.SIGINT)
        first.wait(1)
        self.assertEqual(self.satellites['west'].command_ids(), [])
        self.cables['east'].state = 'whole'
        self.satellites['west'].wait_for_commands()
        second.send_signal(signal.SIGINT)
        second.wait(1)

        for name, campaign in campaigns.items():
            self.links = {}
            self.add_satellite('OVEN')
            self.write_campaign(HOLD, 'oven')
            oven, = json.loads((self.folder / 'oven/campaign.yaml').read_text())['satellites']
            campaign['satellites'][0]['equipment'] = {'oven': 'OVEN'}
            self.write(f'{name}/campaign.yaml', json.dumps({**campaign, 'floor': ['OVN'], 'equipment': [oven]}))
            self.assertIn("did you mean 'OVEN'", self.run_at(name, 'short.csv').wait(2).stderr)
            self.write(f'{name}/campaign.yaml', json.dumps({**campaign, 'floor': ['OVEN'], 'equipment': [oven]}))
        self.wait_until_fresh()
        self.run_at('east', 'procedure.csv')
        self.satellites['east'].wait_for_commands(2)
        self.assertRegex(self.run_at('west', 'short.csv').wait(2).stderr, 'OVEN is held .* on the station east')

    def test_a_satellite_is_claimed_wherever_its_run_lies_in_the_station(self):
        self.east.start()
        self.west.wait_for_step('soak')
        west = self.folder / 'west'
        with self.subTest('in a folder that was once served by itself'):
            (west / 'copied/.satrun-floor').mkdir(parents=True)
            self.write_campaign(SHORT, 'west/copied')
            self.assertIn('SN-A is held', self.run_at('west/copied', 'procedure.csv').wait(2).stderr)
        with self.subTest("where the service is neither the folder's owner nor the user"):
            if os.geteuid() != 0:
                self.skipTest('only root can give a folder away')
            os.chown(west / '.satrun-floor', 54321, -1)
            self.assertIn('SN-A is held', self.run_at('west', 'short.csv').wait(2).stderr)
        with self.subTest('with its id in the list of the floor'):
            self.write_campaign(SHORT, 'west', floor=['A'])
            self.assertIn('SN-A is held', self.run_at('west', 'procedure.csv').wait(2).stderr)

    def test_watchers_at_other_stations_leave_room_for_an_order(self):
        self.east.start()
        run = self.west.wait_for_step('soak')
        for service, sign_ins in ((self.services['east'], 6), (self.services['west'], 3)):
            for _ in range(sign_ins):
                for stream in self.watch(Visitor(service.address).sign_in('kim'), run, 16):
                    # Waits until the watcher is either served or refused.
                    any(b'"snapshot"' in line for line in stream)
        self.east.order(run, 'abort')
        self.satellites['east'].wait_for_commands(2)

    def test_a_backup_is_restored_into_an_empty_database(self):
        self.run_at('east', 'short.csv', '--phase', 'before').wait(0)
        run = self.east.wait_for_run('passed')
        self.east.post(f'/runs/{run["id"]}/sign', digest=run['digest'], meaning='approved', password=PASSWORD)
        self.spawn(find_programs() / 'pg_dump', '--format', 'custom', '--file', 'dump', self.database.address).wait(0)
        self.run_at('west', 'short.csv', '--phase', 'after').wait(0)
        self.east.wait_for_run('passed', phase='after')
        for service in self.services.values():
            service.kill()
        self.assertEqual(self.database.query('DROP SCHEMA public CASCADE; CREATE SCHEMA public').returncode, 0)
        self.spawn(find_programs() / 'pg_restore', '--dbname', self.database.address, 'dump').wait(0)
        for service in self.services.values():
            service.start()
        self.east.wait_for_run('passed', phase='after')
        self.assertEqual([(one['phase'], one['signed']) for one in self.west.runs()],
                         [('after', ''), ('before', 'approved')])
        self.assertIn('only grows', self.database.query('DELETE FROM log').stderr)

    def test_of_stations_that_start_together_one_has_the_first_password(self):
        self.database.query('CREATE DATABASE other')
        address, names = self.database.address.replace('/postgres?', '/other?'), ['one', 'two', 'three']
        for name in names:
            (self.folder / name).mkdir()
        services = [self.start('serve', name, '--listen', '0', '--database', address, '--station', name)
                    for name in names]
        for service in services:
            service.wait_for_output('Ctrl-C')
        file, = [file for name in names for file in (self.folder / name).glob('.satrun-floor/first-password')]
        Visitor(re.search(r'is at (\S+)', service.stdout)[1]).sign_in('lead', file.read_text().strip())

    def test_a_database_on_another_machine_needs_tls(self):
        """With `hostaddr`, the name is never looked up, and the connection stays on loopback."""
        (self.folder / 'north').mkdir()
        address = self.cables['east'].address.replace('127.0.0.1', 'db.invalid') + '?hostaddr=127.0.0.1'
        refused = self.satrun('serve', 'north', '--listen', '0', '--database', address, status=2)
        self.assertIn('SSL was required', refused.stderr)
        Service(self, self.folder / 'north', '--database', address + '&sslmode=disable', '--station', 'north')

    def test_a_database_on_another_machine_must_prove_whose_it_is(self):
        """The server offers TLS, and satrun has nothing to check its certificate against."""
        (self.folder / 'north').mkdir()
        with socket.create_server(('127.0.0.1', 0)) as server:
            server.settimeout(TIMEOUT_S)
            far = f'host=db.invalid\nhostaddr=127.0.0.1\nport={server.getsockname()[1]}\n'
            env = {'PGSERVICEFILE': str(self.write('services', f'[far]\n{far}')), 'PGSSLROOTCERT': 'absent.crt'}
            for query in ('&'.join(far.split()), 'service=far'):
                service = self.start('serve', 'north', '--listen', '0', '--database', f'postgresql://?{query}', env=env)
                with server.accept()[0] as connection:
                    connection.recv(8)
                    connection.sendall(b'S')
                    self.assertIn('absent.crt', service.wait(2).stderr)

    def test_a_station_with_a_wrong_clock_starts_no_run(self):
        """Its failure would count as older than a pass at another station."""
        self.services['west'].kill()
        step = self.write('step', struct.pack('qq', 0, -3600))
        Service(self, self.folder / 'west', *self.services['west'].options,
                env=preloading('clock_step.so', CLOCK_STEP_FILE=str(step)))
        self.assertIn("clock differs from the database's", self.run_at('west', 'short.csv').wait(2).stderr)
        self.assertEqual(self.satellites['west'].command_ids(), [])
        with open(step, 'r+b') as file:
            file.write(struct.pack('qq', 0, -5))
        self.run_at('west', 'short.csv').wait(0)

    def test_a_floor_that_becomes_a_station_keeps_its_signatures(self):
        self.write_campaign(SHORT, 'north')
        alone = Service(self, self.folder / 'north')
        lead = alone.first_lead()
        lead.start()
        run = lead.wait_for_run('passed')
        lead.post(f'/runs/{run["id"]}/sign', digest=run['digest'], meaning='approved',
                  password=(self.folder / 'north/.satrun-floor/first-password').read_text().strip())
        alone.kill()
        Service(self, self.folder / 'north', '--database', self.database.address, '--station', 'north')
        self.assertEqual(self.west.wait_for_run('passed')['signed'], 'approved')


class PlainProgram(FloorCase):
    def test_it_needs_no_libpq(self):
        libraries = self.spawn('ldd', PROGRAM).wait(0).stdout
        self.assertEqual(re.findall(r'libpq|libsqlite3(?=\S* =>)', libraries), ['libsqlite3'])
