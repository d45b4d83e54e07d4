"""The floor in a browser: what each role sees, does, and is not offered."""
import re

from browser import open_browser
from floor_case import MARKUP, PASSWORD, FloorCase, Visitor
from harness import wait_until
from harness.fleet import NOOP

PROCEDURE = '''
    step,action,command,arguments,parameter,method,value,timeout_s
    ,input,,least=1,,,,
    skipped,case,,,,,,
    other,send,NOOP,,,,,
    chosen,case,,,,,,
    fire,send,FIRE,,,,,
    level,check,,,mode,ge,$least,0.3
    '''


class Roles(FloorCase):
    def enter(self, page, name):
        page.command('DELETE', '/cookie')
        page.visit(self.service.address + 'sign-in')
        page.type('[name=name]', name)
        page.type('[name=password]', PASSWORD)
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
        page.click('[name=case][value=skipped]')
        page.type('[name="input.least"]', '5')
        page.type('[name=phase]', 'ambient')
        page.click('#choices button')
        page.wait_for_text('#start', 'hazardous FIRE')
        page.click('#start button')
        page.wait_for_text('body', 'is hazardous')
        run = self.lead.live()[0]

        self.enter(page, 'vi')
        self.assertEqual(page.texts('#menu > a'), ['Floor', 'Runs', 'History', 'Log'])
        page.wait_for_text('.tile', MARKUP)
        page.wait_for_text('.call', 'FIRE')
        page.click('.call')
        page.wait_for_text('body', 'is hazardous')
        self.assertEqual([text for text in page.texts('button') if re.search('(?i)yes|abort|pause', text)], [])
        self.assertEqual(satellite.command_ids(), [])

        self.enter(page, 'ann')
        question = run['questions'][0]['question']
        Visitor(self.service.address).sign_in('ann').order(run['id'], 'answer', satellite='A', question=question,
                                                           choice='yes')
        page.wait_for_text('#idle .tile', 'failed')
        page.click('#idle .tile')
        page.wait_for_text('.failure', '5')
        self.assertEqual(page.texts('main form'), [])
        self.assertEqual(satellite.command_ids(), [NOOP])

        self.enter(page, 'kim')
        page.visit(f'{self.service.address}runs/{run["id"]}')
        page.type('[name=reference]', 'NCR-1')
        page.type('.disposition [name=reason]', MARKUP)
        page.click('.disposition button')
        page.wait_for_text('.failure', MARKUP)
        page.type('.sign [name=password]', PASSWORD)
        page.click('.sign button')
        page.wait_for_text('main', 'Signed as reviewed')
        self.assertEqual(page.evaluate('document.images.length'), 0)
        self.assertEqual([error for error in page.errors() if '/past' not in error], [])

        page.visit(self.service.address)
        self.service.kill()
        page.wait_for_text('#lost', 'stale')

    def test_the_demo_has_a_history(self):
        demo = self.start('demo', '--serve', '--out', 'demo')
        demo.wait_for_output('Ctrl-C')
        lead = Visitor(re.search(r'is at (\S+)', demo.stdout)[1])
        lead.sign_in('lead', (self.folder / 'demo/.satrun-floor/first-password').read_text().strip())
        wait_until(lambda: len(lead.runs()) == 4, 'the history')
        self.assertIn('camera-on CAMERA_ON', lead.get('/history').text)
        lead.start(campaign='floor/campaign.yaml', procedure='floor/deployment.csv', only='FM-1')
        wait_until(lambda: [run for run in lead.live() if run.get('questions')], 'the question')
