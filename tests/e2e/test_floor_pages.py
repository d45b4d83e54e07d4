"""The floor in a browser: what each role sees, does, and is not offered."""
import html
import re
import signal

from browser import open_browser
from floor_case import MARKUP, PASSWORD, FloorCase, Visitor, wait_for_no_runs_in
from harness import wait_until
from harness.fleet import NOOP

PROCEDURE = '''
    step,action,command,arguments,parameter,method,value,timeout_s,when
    ,input,,least=1,,,,
    skipped,case,,,,,,
    other,send,NOOP,,,,,
    chosen,case,,,,,,
    fire,send,FIRE,,,,,
    level,check,,,mode,ge,$least,60,before
    '''


class Roles(FloorCase):
    def enter(self, page, name, address=None, password=PASSWORD):
        page.command('DELETE', '/cookie')
        page.visit((address or self.service.address) + 'sign-in')
        page.type('[name=name]', name)
        page.type('[name=password]', password)
        page.click('#sign-in button')
        page.wait_for_text('#who', name)

    def test_from_the_start_to_the_signature(self):
        satellite = self.add_satellite(lag_s=0.05)
        self.write('commands.csv', f'''
            command,command_id,data,hazardous,timeout_s,parameter,method,value
            NOOP,{NOOP},0x00,,60,count,inc,1
            FIRE,{NOOP},0x01,yes,60,count,inc,1
            ''')
        self.write_campaign(PROCEDURE, serials={'A': MARKUP})
        self.serve()
        for name, role in (('vi', 'viewer'), ('ann', 'operator'), ('kim', 'lead')):
            self.account(name, role)
        page = open_browser(self)

        self.enter(page, 'ann')
        self.assertEqual(page.texts('#menu > a'), ['Floor', 'Start', 'Runs', 'History', 'Log'])
        page.click('a[href="/start"]')
        page.click('#files button')
        page.click('.toggle')
        page.click('[name=case][value=chosen]')
        page.type('[name="input.least"]', '5')
        page.type('[name=phase]', 'ambient')
        page.click('#choices > button')
        page.wait_for_text('#start', 'hazardous FIRE')
        page.click('#start button')
        page.wait_for_text('#questions', 'is hazardous')
        run, question = self.lead.wait_for_question('hazardous')

        self.enter(page, 'vi')
        self.assertEqual(page.texts('#menu > a'), ['Floor', 'Runs', 'History', 'Log'])
        page.wait_for_text('.tile', MARKUP)
        page.wait_for_text('.call', 'FIRE')
        page.click_place('.call')
        page.wait_for_text('#questions', 'is hazardous')
        self.assertEqual([text for text in page.texts('button') if re.search('(?i)yes|abort|pause', text)], [])
        self.assertEqual(satellite.command_ids(), [])

        self.enter(page, 'ann')
        Visitor(self.service.address).sign_in('ann').order(run, 'answer', choice='yes', **question)
        page.wait_for_text('#idle .tile', 'failed')
        page.click_place('#idle .tile')
        page.wait_for_text('.failure', '5')
        self.assertEqual(page.texts('main form'), [])
        self.assertEqual(satellite.command_ids(), [NOOP])

        self.enter(page, 'kim')
        page.visit(f'{self.service.address}runs/{run}')
        page.type('[name=reference]', 'NCR-1')
        page.type('.failure [name=reason]', MARKUP)
        page.click('.failure button')
        page.wait_for_text('.failure', MARKUP)
        page.type('[name=password]', PASSWORD)
        page.click('[action$=sign] button')
        page.wait_for_text('main', 'Signed as reviewed')
        self.assertEqual(page.evaluate('document.images.length'), 0)
        self.assertEqual([error for error in page.errors() if '/past' not in error], [])

        page.click('a[href="/accounts"]')
        page.type('#account [name=name]', 'ann')
        page.type('[name=role]', 'viewer')
        page.type('#account [name=password]', PASSWORD)
        page.click('#account button')
        page.wait_for_text('tr', 'ann\tviewer')
        for name, path, role in (('ann', 'start', 'operator'), ('vi', 'accounts', 'lead')):
            self.enter(page, name)
            page.visit(self.service.address + path)
            page.wait_for_text('.notice', f'needs the role {role}')
        page.click('#who button')
        page.wait_for_text('#sign-in')
        page.visit(f'{self.service.address}runs/{run}')
        page.type('[name=name]', 'vi')
        page.type('[name=password]', PASSWORD)
        page.click('#sign-in button')
        page.wait_for_text('main', 'Signed as reviewed')
        self.assertEqual(page.texts('main form'), [])

        page.visit(self.service.address)
        self.service.kill()
        page.wait_for_text('#lost', 'stale')

    def test_the_demo_has_a_history_and_its_pages_fit_a_phone(self):
        demo = self.start('demo', '--serve', '--out', 'demo')
        demo.wait_for_output('Ctrl-C')
        lead = Visitor(re.search(r'is at (\S+)', demo.stdout)[1])
        password = re.search(r'with the password (\S+)', demo.stdout)[1]
        lead.sign_in('lead', password)
        wait_until(lambda: len(lead.runs()) == 4, 'the history')
        self.assertIn('camera-on CAMERA_ON', lead.get('/history').text)
        self.assertEqual(re.findall(r'value="([^"]*yaml)', lead.get('/start').text), ['floor/campaign.yaml'])
        lead.start(campaign='floor/campaign.yaml', procedure='floor/deployment.csv', only='FM-1')
        wait_until(lambda: [run for run in lead.live() if run.get('questions')], 'the question')

        page = open_browser(self)
        self.enter(page, 'lead', lead.address, password)
        page.emulate(360, 740, dark=True)
        run = lead.runs(outcome='failed')[0]['id']
        for path in ('', 'start', 'start?campaign=floor/campaign.yaml&procedure=floor/functional.csv', 'runs',
                     f'runs/{run}', f'runs/{run}/plot', 'history', 'history/unit?serial=SN-0102',
                     'history/requirements', 'history/measurements', 'log', 'accounts', 'account'):
            page.visit(lead.address + path)
            self.assertLessEqual(page.evaluate('document.documentElement.scrollWidth'), 360, path)
            self.assertEqual(page.evaluate("""[...document.querySelectorAll('input:not([type=checkbox]), select')]
                .filter(field => field.checkVisibility() && field.offsetWidth < 80).map(field => field.name)"""), [])
        page.visit(lead.address + 'history')
        page.type('[name=serial]', 'SN-0102')
        page.click('#search button')
        page.wait_for_text('h1', 'SN-0102')
        self.assertEqual(page.errors(), [])
        demo.send_signal(signal.SIGINT)
        wait_for_no_runs_in(self.folder)

    def test_no_english_is_left_on_a_chinese_page(self):
        self.add_satellite(lag_s=0.05)
        self.write_campaign('''
            step,action,command,parameter,method,value,timeout_s,on_fail,requirement,description,when
            S1,check,,mode,between,5|9,60,warn,R1,,before
            S2,prompt,,,,,,,,请确认
            ''')
        self.serve()
        english = Visitor(self.service.address)
        english.headers = dict(self.lead.headers)
        self.lead.headers['Accept-Language'] = 'zh-CN,zh;q=0.9'

        def check(*paths, status=200):
            for path in paths:
                text = html.unescape(re.sub('<[^>]*>', ' ', self.lead.get(path, status).text))
                own = r'satrun\S*|\S+\.(csv|yaml)|UTC|SN-A|umbilical|HK|prompt|check|mode|lead|--\S+|[0-9a-f]{64}'
                self.assertEqual(re.findall('[A-Za-z]{2,}', re.sub(own, '', text)), [], path)

        wait_until(lambda: 'SN-A' in self.lead.get('/idle').text, 'the satellite that was never tested')
        check('/idle')
        english.start()
        run, question = self.lead.wait_for_question('prompt')
        check('/', f'/runs/{run}')
        self.lead.order(run, 'answer', choice='continue', **question)
        self.lead.wait_for_run('failed')
        self.assertEqual(self.lead.get('/idle').text.count('SN-A'), 1)
        files = '/start?campaign=campaign.yaml&procedure=procedure.csv'
        check('/idle', '/start', files, files + '&step=check&only=A', '/runs', f'/runs/{run}', '/history',
              f'/runs/{run}/plot?parameters=mode', '/history/unit?serial=SN-A', '/history/requirements',
              '/history/measurements', '/log', '/accounts', '/account', '/sign-in')
        check('/absent', '/runs/absent', status=404)
        for visitor, words in ((self.lead, 'mode：期望'), (english, 'mode: wanted')):
            for path in ('', '/report.html'):
                self.assertIn(words, visitor.get(f'/runs/{run}{path}').text)
