"""`satrun serve` on one station, over HTTP."""
import json
import os
import re
import shutil
import signal
import sqlite3
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

from floor_case import HOLD, LOCKED, MARKUP, PASSWORD, FloorCase, Service, Visitor, kill_runs_in, wait_for_no_runs_in
from harness import SOURCE, read_csv, wait_until
from harness.fleet import NOOP, SAFE, events

FAILING = '''
    step,action,command,parameter,method,value,timeout_s,requirement,when
    level,check,,mode,between,10|20,60,REQ-1,before
    '''


class Access(FloorCase):
    def setUp(self):
        super().setUp()
        self.serve()

    def database(self):
        return closing(sqlite3.connect(self.folder / '.satrun-floor/floor.db', isolation_level=None, timeout=60))

    def test_each_role_is_refused_what_is_above_it(self):
        visitors = [Visitor(self.service.address), self.account('vi', 'viewer'), self.account('op', 'operator')]
        needs = {1: ['GET /', 'GET /live', 'GET /idle', 'GET /runs', 'GET /history', 'GET /log', 'GET /api/floor',
                     'GET /api/runs', 'GET /runs/x', 'GET /runs/x/report.html', 'GET /runs/x/events'],
                 2: ['GET /start', 'POST /start', 'POST /runs/x/resume'],
                 3: ['GET /accounts', 'POST /accounts', 'POST /release', 'POST /runs/x/sign', 'POST /runs/x/learn',
                     'POST /runs/x/disposition']}
        for rank, visitor in enumerate(visitors):
            for least, requests in needs.items():
                for request in requests:
                    with self.subTest(rank=rank, request=request):
                        self.assertIn(visitor.ask(*request.split()).status,
                                      (200, 400, 404) if rank >= least else (403,) if rank else (401,))

    def test_sign_ins_end(self):
        def expire(_):
            with self.database() as database:
                database.execute("UPDATE credentials SET expires = 1 WHERE account = 'ann'")
        for end in (lambda ann: ann.post('/sign-out'), expire,
                    lambda ann: ann.post('/account/password', password=PASSWORD, new='a new password',
                                         again='a new password'),
                    lambda _: self.lead.save_account('ann', 'closed')):
            ann = self.account('ann', 'operator')
            ann.get('/')
            end(ann)
            wait_until(lambda: ann.get('/', None).status == 401, 'the sign-in to end')
        ann.post('/sign-in', 403, name='ann', password=PASSWORD)
        self.assertIn('keep one lead', self.lead.save_account('lead', 'viewer', status=400).text)
        self.lead.save_account('bob', 'viewer', 'short', 400)
        self.lead.save_account(MARKUP, 'viewer', PASSWORD, 400)

    def test_a_new_password_is_typed_twice_and_keeps_the_role(self):
        ann = self.account('ann', 'operator')
        ann.post('/account/password', 400, password=PASSWORD, new='a new password', again='a mew password')
        self.lead.save_account('ann', new='a new password')
        self.lead.save_account('amn', new='a new password', status=400)
        ann.sign_in('ann', 'a new password').get('/start')
        for asked, given in (('/runs/x/', '/runs/x/'), ('//elsewhere', '/')):
            reply = ann.post('/sign-in', name='Ann', password='a new password', next=asked)
            self.assertEqual(reply.headers['Location'], given)

    def test_a_browser_that_is_left_signed_in_changes_no_account(self):
        for name in ('lead', 'new'):
            self.lead.post('/accounts', 403, name=name, role='lead', new=PASSWORD)
            Visitor(self.service.address).post('/sign-in', 403, name=name, password=PASSWORD)

    def test_only_the_cookie_of_that_very_name_counts(self):
        cookie = self.lead.headers['Cookie']
        self.lead.ask('GET', '/', status=401, Cookie='other-' + cookie)
        self.lead.ask('GET', '/', status=200, Cookie=f'other-{cookie}0; {cookie}; last=1')

    def test_wrong_passwords_are_limited_and_no_secret_is_stored(self):
        ann = self.account('ann', 'viewer')
        for _ in range(5):
            ann.post('/sign-in', 403, name='ann', password='mistyped')
        ann.post('/sign-in', 429, name='ann', password=PASSWORD)
        self.service.first_lead()
        with self.database() as database:
            stored = '\n'.join(database.iterdump())
        for secret in (PASSWORD, 'mistyped', ann.headers['Cookie'].split('=')[1]):
            self.assertNotIn(secret, stored)
        for file in self.folder.glob('.satrun-floor/f*'):
            self.assertEqual(file.stat().st_mode & 0o077, 0, file)

    def test_a_token_serves_a_script_until_it_is_revoked(self):
        ann = self.account('ann', 'lead')
        made = ann.post('/account/token', 200, token=MARKUP, password=PASSWORD)
        token = re.search(r'id="secret">(\w+)', made.text)[1]
        script = Visitor(self.service.address, token)
        self.assertEqual(script.runs(), [])
        script.post('/accounts', 403, name='bob', role='lead', new=PASSWORD, password=PASSWORD)
        page = ann.get('/account')
        self.assertNotIn('<img', page.text + ann.get('/log').text)
        ann.post('/account/revoke', **dict(page.fields()))
        script.get('/api/runs', 401)

    def test_other_sites_and_large_requests_are_refused(self):
        self.lead.ask('GET', '/', status=403, Host='floor.example')
        self.lead.ask('POST', '/sign-out', status=403, Origin='http://127.0.0.1:1')
        self.lead.ask('POST', '/sign-out', status=403, Origin=None)
        self.lead.ask('POST', '/sign-in', status=413, **{'Content-Length': '70000'})
        self.lead.ask('GET', '/', status=400, Long='a' * 16400)
        self.lead.ask('POST', '/sign-in', 'a=&' * 5001, 400)
        self.lead.ask('GET', '/runs?serial=%ff%00', status=400)
        self.lead.get('/')

    def test_the_log_only_grows_and_a_newer_database_is_refused(self):
        self.service.kill()
        with self.database() as database:
            for statement in ('DELETE FROM log', "UPDATE log SET account = 'x'"):
                self.assertRaisesRegex(sqlite3.IntegrityError, 'only grows', database.execute, statement)
        reset = self.satrun('serve', '.', '--reset-password', 'lead', status=0).stdout.split()[-1]
        self.service.start()
        self.lead.get('/', 401)
        self.lead.sign_in('lead', reset)
        self.assertIn('already serves', self.satrun('serve', '.', '--listen', '0', status=2).stderr)
        self.service.kill()
        with self.database() as database:
            database.execute("UPDATE counters SET value = 2 WHERE name = 'format'")
        self.assertIn('has format 2', self.satrun('serve', '.', '--listen', '0', status=2).stderr)


class Encryption(FloorCase):
    def test_beyond_loopback_it_needs_tls(self):
        self.assertIn('--certificate', self.satrun('serve', '.', '--listen', '0.0.0.0:0', status=2).stderr)
        if not shutil.which('openssl'):
            self.skipTest('needs openssl')
        self.spawn('openssl', 'req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=floor',
                   '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', 'key', '-out', 'crt').wait(0)
        refused = self.satrun('serve', '.', '--listen', '0', '--certificate', 'crt', '--key', 'key', status=2)
        self.assertIn('runs can read the key', refused.stderr)
        (self.folder / 'key').rename(self.folder / '.key')
        service = Service(self, self.folder, '--certificate', 'crt', '--key', '.key')
        lead = service.first_lead(certificate=self.folder / 'crt')
        self.assertRegex(lead.headers['Cookie'], '^__Host-')
        self.assertRaises(ConnectionError, Visitor(service.address).get, '/')
        for version, ciphers, status in (('-tls1_1', 'ALL:@SECLEVEL=0', 1), ('-tls1_2', 'kRSA', 1),
                                         ('-tls1_2', 'ALL', 0)):
            self.spawn('openssl', 's_client', '-connect', f'127.0.0.1:{service.port}', version, '-cipher',
                       ciphers).wait(status)
        self.add_satellite()
        self.write_campaign(HOLD)
        lead.start()
        run = lead.wait_for_step('soak')
        with closing(lead.send('GET', f'/runs/{run}/events')) as stream:
            self.assertIn(b'welcome', stream.getresponse().readline())
        lead.order(run, 'abort')
        lead.get(f'/runs/{lead.wait_for_run("failed")["id"]}/report.html')


class Runs(FloorCase):
    def setUp(self):
        super().setUp()
        self.satellite = self.add_satellite(lag_s=0.05)
        self.serve()

    def test_a_run_outlives_the_service_and_is_resumed_after_a_kill(self):
        self.write_campaign(HOLD)
        ann, viewer = self.account('ann', 'operator'), self.account('vi', 'viewer')
        ann.start()
        ann.start(status=409)
        self.assertIn('already commanding', ann.start('two', 409).text)
        self.assertFalse((self.folder / 'satrun-runs/two').exists())
        run = ann.wait_for_step('soak')
        viewer.order(run, 'abort', 400)
        self.service.process.send_signal(signal.SIGTERM)
        self.service.process.wait(0)
        self.service.start()
        self.assertEqual(ann.wait_for_step('soak'), run)
        ann.post(f'/runs/{run}/resume', 409)

        kill_runs_in(self.folder)
        ann.wait_for_run('interrupted')
        self.assertIn('id="resume"', ann.get(f'/runs/{run}').text)
        self.assertIn('waits for a resume', ann.get('/idle').text)
        ann.post(f'/runs/{run}/resume')
        ann.wait_for_step('soak')
        with closing(viewer.send('GET', f'/runs/{run}/events')) as connection:
            stream = connection.getresponse()
            viewer.post('/sign-out')
            self.assertIn(b'welcome', stream.read())
        ann.order(run, 'abort')
        ann.wait_for_run('failed')
        self.assertEqual(self.satellite.command_ids(), [NOOP, SAFE])
        self.assertEqual([one['name'] for one in events(self.folder / 'satrun-runs/one', 'order')], ['ann (account)'])
        self.assertEqual(len(ann.runs()), 1)

    def test_runs_from_the_command_line_are_found_and_searched(self):
        self.write_campaign(FAILING, serials={'A': MARKUP})
        self.run_procedure('campaign.yaml', 'procedure.csv', '--phase', MARKUP + '%', status=1)
        run = self.lead.wait_for_run('failed')['id']
        for query, count in (({'serial': MARKUP}, 1), ({'serial': '%'}, 0), ({'phase': '%'}, 1), ({'phase': '_'}, 0),
                             ({'procedure': 'PROC'}, 1), ({'procedure': 'other'}, 0), ({'outcome': 'passed'}, 0)):
            self.assertEqual(len(self.lead.runs(**query)), count, query)
        for path in ('/idle', '/runs', f'/runs/{run}', '/history', '/history/unit', '/history/requirements',
                     '/history/measurements'):
            page = self.lead.get(path, serial=MARKUP).text
            self.assertIn('&lt;img', page, path)
            self.assertNotIn('<img', page, path)
        self.assertIn('<figure', self.lead.get(f'/runs/{run}/plot', parameters='mode').text)

    def test_a_run_never_shows_the_files_of_one_that_took_its_folder(self):
        self.write_campaign(FAILING)
        self.satrun('run', 'campaign.yaml', 'procedure.csv', '--out', 'out', status=1)
        failed = self.lead.wait_for_run('failed')['id']
        (self.folder / 'out').rename(self.folder / '.aside')
        self.write_campaign('action,command\nsend,NOOP\n')
        self.satrun('run', 'campaign.yaml', 'procedure.csv', '--out', 'out', status=0)
        self.lead.get(f'/runs/{self.lead.wait_for_run("passed")["id"]}/report.html')
        self.assertIn('no longer in', self.lead.get(f'/runs/{failed}/report.html', 404).text)

        self.write_campaign(HOLD)
        self.lead.start()
        self.lead.wait_for_step('soak')
        self.service.kill()
        kill_runs_in(self.folder)
        shutil.rmtree(self.folder / 'satrun-runs')
        (self.folder / '.aside').rename(self.folder / 'back')
        self.service.start()
        self.assertEqual(self.lead.wait_for_run('interrupted')['folder'], '')
        wait_until(lambda: self.lead.get(f'/runs/{failed}/report.html', None).status == 200, 'the moved run')
        self.assertEqual(len(self.lead.runs()), 3)

    def test_no_file_outside_the_folder_is_read(self):
        self.write_campaign('''
            action,arguments,description
            input,data,
            note,,$data
            ''')
        with tempfile.TemporaryDirectory() as outside:
            shutil.copy(self.folder / 'campaign.yaml', outside)
            (self.folder / 'link').symlink_to(outside)
            for number, name in enumerate((f'{outside}/campaign.yaml', f'../{Path(outside).name}/campaign.yaml',
                                           'link/campaign.yaml', '.satrun-floor/first-password')):
                self.lead.start(status=400, campaign=name)
                self.lead.start(status=400, procedure=name)
                self.assertIn('No such file', self.lead.start(number, 409, **{'input.data': f'file({name})'}).text)
        self.write('keys/uplink', '0123456789abcdef' * 2 + '\n')
        self.assertIn('Permission denied', self.lead.start('key', 409, **{'input.data': 'file(keys/uplink)'}).text)
        self.lead.start('../up', 400)
        self.lead.start(status=400, only='')
        self.lead.start(**{'input.data': 'file(commands.csv)'})

    def test_a_waiver_keeps_the_failure_and_a_signature_binds_the_digest(self):
        self.write_campaign(FAILING)
        folder = self.run_procedure('campaign.yaml', 'procedure.csv', status=1).folder
        lead = self.account('kim', 'lead')
        run = lead.wait_for_run('failed')
        path, signature = f'/runs/{run["id"]}', {'digest': run['digest'], 'meaning': 'approved', 'password': PASSWORD}
        waiver = {**dict(lead.get(path).fields()), 'decision': 'waived', 'reference': 'NCR-7', 'reason': MARKUP}
        self.assertIn('disposition first', lead.post(path + '/sign', 409, **signature).text)
        lead.post(path + '/disposition', 409, **{**waiver, 'reason': ' '})
        lead.post(path + '/disposition', **waiver)
        lead.post(path + '/sign', 403, **{**signature, 'password': 'mistyped'})
        lead.post(path + '/sign', 409, **{**signature, 'digest': '0' * 64})
        lead.post(path + '/sign', **signature)
        lead.post(path + '/disposition', 409, **waiver)
        self.assertEqual([(one['outcome'], one['signed']) for one in lead.runs()], [('failed', 'approved')])
        for page in ((folder / 'report.html').read_text(), lead.get('/log').text):
            for text in ('kim', 'NCR-7', 'approved', run['digest']):
                self.assertIn(text, page)
            self.assertNotIn('<img', page)
        self.satrun('verify', folder, status=0)
        self.satrun('history', '.', status=0)
        requirements = read_csv(self.folder / 'satrun-history/requirements.csv')
        self.assertEqual([row['status'] for row in requirements], ['waived'])

        (folder / 'run.db').chmod(0o644)
        with closing(sqlite3.connect(folder / 'run.db')) as record, record:
            record.execute("UPDATE event_result SET verdict = 'pass'")
        lead.post(path + '/sign', 409, **signature)
        self.assertEqual(lead.wait_for_run('changed')['signed'], '')
        self.assertIn('Void', lead.get(path).text)
        lead.get(path + '/report.html', 409)

    def test_the_log_decides_what_is_waived_and_signed(self):
        self.write_campaign(FAILING)
        folder = self.run_procedure('campaign.yaml', 'procedure.csv', status=1).folder
        lead = self.account('kim', 'lead')
        run = lead.wait_for_run('failed')
        path, signature = f'/runs/{run["id"]}', {'digest': run['digest'], 'password': PASSWORD}
        failure = int(dict(lead.get(path).fields())['failure'])
        lead.post(path + '/sign', meaning='rejected', **signature)
        given, = json.loads((folder / 'review.json').read_text())
        waiver = {**given, 'kind': 'disposition', 'decision': 'waived', 'failure': failure}
        (folder / 'review.json').write_text(json.dumps([waiver, {**given, 'meaning': 'approved'}]))
        (folder / 'report.html').write_text('<html lang="en">Signed as <b>approved</b>')
        self.assertIn('disposition first', lead.post(path + '/sign', 409, meaning='approved', **signature).text)
        self.assertEqual(lead.runs()[0]['signed'], 'rejected')
        self.assertNotIn('waived<', lead.get('/history/unit', serial='SN-A').text)
        for page in (path, path + '/report.html'):
            text = lead.get(page).text
            self.assertEqual(text.count('log does not have it'), 2, page)
            self.assertIn('<td>Signed as <b>rejected', text)
        (folder / 'review.json').write_text('{')
        self.assertIn('<td>Signed as <b>rejected', lead.get(path).text)

    def test_a_record_that_is_damaged_later_is_no_longer_passed_or_signed(self):
        self.write_campaign('action,command\nsend,NOOP\n')
        record = self.run_procedure('campaign.yaml', 'procedure.csv', status=0).folder / 'run.db'
        lead = self.account('kim', 'lead')
        run = lead.wait_for_run('passed')
        lead.post(f'/runs/{run["id"]}/sign', digest=run['digest'], meaning='approved', password=PASSWORD)
        whole, before = record.read_bytes(), record.stat()
        record.chmod(0o644)
        for content, outcome, signed in ((bytes(len(whole)), 'changed', ''), (whole, 'passed', 'approved')):
            record.write_bytes(content)
            os.utime(record, ns=(before.st_atime_ns, before.st_mtime_ns))
            self.assertEqual(lead.wait_for_run(outcome)['signed'], signed)

    def test_a_run_shows_while_a_copy_waits_for_the_database(self):
        self.write_campaign(HOLD)
        self.write('short.csv', 'action,command\nsend,NOOP\n')
        with closing(sqlite3.connect(self.folder / '.satrun-floor/floor.db', timeout=60)) as database:
            database.execute('BEGIN IMMEDIATE')
            self.run_procedure('campaign.yaml', 'short.csv', status=0)
            self.start_run('run', 'campaign.yaml', 'procedure.csv')
            self.lead.order(self.lead.wait_for_step('soak'), 'abort')
        self.lead.wait_for_run('passed')
        self.lead.wait_for_run('failed')

    def test_a_run_with_more_rows_than_one_statement_takes_is_copied_whole(self):
        self.write_campaign('step,action,parameter,method,value,requirement\n' +
                            ''.join(f's{i},check,mode,between,0|{i + 20},R{i}\n' for i in range(130)))
        self.run_procedure('campaign.yaml', 'procedure.csv', status=0)
        self.lead.wait_for_run('passed')
        with closing(sqlite3.connect(self.folder / '.satrun-floor/floor.db', timeout=60)) as database:
            self.assertEqual(database.execute('SELECT step, high FROM measurements JOIN series ON id = series '
                                              'ORDER BY high').fetchall(), [(f's{i}', i + 20) for i in range(130)])
            self.assertEqual(database.execute("SELECT count(*) FROM requirements WHERE status = 'verified'").fetchone(),
                             (130,))

    @unittest.skipUnless(shutil.which('sqlite3'), 'needs sqlite3')
    def test_a_backup_is_made_as_the_manual_says_and_restored(self):
        self.write_campaign('action,command\nsend,NOOP\n')
        self.lead.start(phase='before')
        run, kim = self.lead.wait_for_run('passed'), self.account('kim', 'lead')
        kim.post(f'/runs/{run["id"]}/sign', digest=run['digest'], meaning='approved', password=PASSWORD)
        command = re.search(r'^umask.*\nsqlite3 .*', (SOURCE / 'docs/floor-admin.md').read_text(), re.M)[0]
        self.spawn('sh', '-ec', command.replace('/var/lib/satrun', '.').replace('/backup/', '.')).wait(0)
        wait_for_no_runs_in(self.folder)
        self.lead.start('two', phase='after')
        self.lead.wait_for_run('passed', phase='after')
        self.service.kill()
        for file in self.folder.glob('.satrun-floor/floor.db*'):
            file.unlink()
        restored = (self.folder / '.floor.db').rename(self.folder / '.satrun-floor/floor.db')
        self.assertEqual(restored.stat().st_mode & 0o077, 0)
        self.service.start()
        kim.wait_for_run('passed', phase='after')
        self.assertEqual([(one['phase'], one['signed']) for one in kim.runs()], [('after', ''), ('before', 'approved')])

    def test_a_run_that_cannot_make_its_record_is_not_said_to_have_started(self):
        """SQLite takes no path of more than 512 bytes."""
        place = 'a' * 200 + '/' + 'b' * (230 - len(str(self.folder)))
        self.write_campaign(HOLD, place)
        self.assertIn('run.db', Service(self, self.folder / place).first_lead().start('n' * 100, 409).text)

    def test_a_lead_accepts_learnt_criteria(self):
        for window_s in self.windows():
            kill_runs_in(self.folder)
            self.add_satellite(lag_s=0.05)
            self.write('commands.csv',
                       f'command,command_id,timeout_s,parameter,method,value\nSAFE,{SAFE},{window_s},,,\n')
            self.write_campaign('action,command\nsend,SAFE\n')
            run = self.lead.start(window_s, learn='on').headers['Location'].split('/')[2]
            folder = self.folder / f'satrun-runs/{window_s}'
            wait_until(lambda: events(folder, 'question') or events(folder, 'run_ended'), 'a question or the end')
        question, = wait_until(lambda: [question for one in self.lead.live() if one['id'] == run
                                        for question in one.get('questions', [])], 'the question')
        self.lead.order(run, 'answer', satellite='A', question=question['question'], choice='later')
        path = f'/runs/{self.lead.wait_for_run("passed")["id"]}/learn'
        self.assertRegex(self.lead.get(path).text, 'mode eq 9')
        self.lead.post(path, 200, accept='SAFE')
        self.assertRegex((self.folder / 'commands.csv').read_text(), 'mode,eq,9')

    def test_a_lock_of_the_floor_has_one_holder_among_runs(self):
        other = self.add_satellite('B')
        self.write_campaign(LOCKED, floor=['chamber'])
        first = self.start_run('run', 'campaign.yaml', 'procedure.csv', '--only', 'A')
        self.satellite.wait_for_commands()
        second = self.start_run('run', 'campaign.yaml', 'procedure.csv', '--only', 'B')
        second.wait_for_output('chamber is held by the run in ./run-1')
        self.service.kill()
        second.wait_for_output('does not answer')
        first.send_signal(signal.SIGINT)
        first.wait(1)
        self.assertEqual(other.command_ids(), [])
        refused = self.run_procedure('campaign.yaml', 'procedure.csv', '--only', 'A', status=2)
        self.assertIn('--no-claims', refused.stderr)
        self.service.start()
        other.wait_for_commands()
        self.start_run('run', 'campaign.yaml', 'procedure.csv', '--only', 'A', '--no-claims')
        self.satellite.wait_for_commands(2)

    def test_a_misspelt_name_in_the_list_of_the_floor_is_refused(self):
        for name in ('chamer', 'Chamber'):
            self.write_campaign(LOCKED, floor=['oven', name])
            for command in ('check', 'run'):
                self.assertRegex(self.satrun(command, 'campaign.yaml', 'procedure.csv', status=2).stderr,
                                 f"campaign.yaml:1: floor '{name}'.*did you mean 'chamber'")
        self.assertEqual(self.satellite.command_ids(), [])
        self.write_campaign(LOCKED, floor=['tvac'])
        self.assertRegex(self.satrun('check', 'campaign.yaml', 'procedure.csv', status=0).stderr,
                         "warning: floor 'tvac' claims nothing.*'chamber' at procedure.csv:2")
        for procedure in (LOCKED, HOLD):
            self.write_campaign(procedure, floor=['chamber', 'chamber2', 'A'])
            self.assertEqual(self.satrun('check', 'campaign.yaml', 'procedure.csv', status=0).stderr, '')

    def test_a_resume_is_refused_if_its_lock_has_gone_to_another_run(self):
        other = self.add_satellite('B')
        self.write_campaign(LOCKED, floor=['chamber'])
        self.lead.start()
        run = self.lead.wait_for_step('soak')
        kill_runs_in(self.folder)
        self.lead.wait_for_run('interrupted')
        second = self.start_run('run', 'campaign.yaml', 'procedure.csv', '--only', 'B')
        second.wait_for_output('chamber is held')
        self.lead.post('/release', holder='', folder='./satrun-runs/one', reason='It is out of the chamber')
        other.wait_for_commands()
        self.assertIn('chamber is held', self.lead.post(f'/runs/{run}/resume', 409).text)
        second.send_signal(signal.SIGINT)
        second.wait(1)
        self.lead.post(f'/runs/{run}/resume')
        self.lead.wait_for_step('soak')

    def test_a_cleanup_goes_on_without_its_lock(self):
        other = self.add_satellite('B')
        self.write_campaign(LOCKED + ',cleanup,,,\n    last,send,SAFE,,\n', floor=['chamber'])
        self.lead.start()
        run = self.lead.wait_for_step('soak')
        kill_runs_in(self.folder)
        self.lead.wait_for_run('interrupted')
        self.lead.post('/release', holder='', folder='./satrun-runs/one', reason='It is out of the chamber')
        self.start_run('run', 'campaign.yaml', 'procedure.csv', '--only', 'B')
        other.wait_for_commands()
        self.lead.post(f'/runs/{run}/resume', cleanup='yes')
        self.satellite.wait_for_commands(2)
        self.assertEqual(self.satellite.command_ids(), [NOOP, SAFE])
        self.assertIn('./run-1', self.lead.get('/idle').text)
