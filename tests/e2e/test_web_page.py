"""The web console, in a browser."""
import getpass
import re

from browser import share_browser
from console_case import FIRE, HOLD, MARKUP, PING, SAFE, ConsoleCase
from harness import LONG_LAG_S, wait_until
from tunnel import Tunnel

POINT_ALONG_THE_LAST_ROW = """(m = document.querySelector('#matrix'), r = m.getBoundingClientRect(),
    Array.from({length: 100}, (_, i) => (
        m.dispatchEvent(new MouseEvent('mousemove', {clientX: r.x + 4 * i, clientY: r.bottom - 12})),
        document.querySelector('#pointed').textContent)))"""
SOAK = 'action,delay_s\nwait,3600\n'


class Page(ConsoleCase):
    def setUp(self):
        super().setUp()
        self.page = share_browser(self)

    def visit(self, token, port=None):
        self.page.visit('about:blank')
        self.page.visit(f'http://127.0.0.1:{port or self.port}/#{token}')

    def open(self):
        self.serve()
        self.visit(self.acting)
        return self.page

    def choose(self, choice):
        self.page.click(f'#choices button[value={choice}]:enabled')

    def answer(self, choice):
        self.page.click('#questions button:enabled')
        self.choose(choice)

    def plot(self, name, words=None):
        self.page.paste('#search', words or name)
        wait_until(lambda: self.page.texts('#found button') == [name], 'the search')
        self.page.click('#found button')

    def orders(self):
        return [action[0] for action in self.operator_actions()]

    def test_the_outcome_and_report_stay_until_the_operator_leaves(self):
        self.prepare('action,command,description\n'
                     'prompt,,Ready?\n'
                     'send,DEAD,\n', 'A')
        page = self.open()
        page.type('#user', 'li')
        self.answer('continue')
        page.wait_for_text('#headline', 'Failed')
        page.reload()
        page.wait_for_text('#headline', 'Failed')
        self.assertEqual(page.texts('#status'), ['Failed'])
        page.wait_for_text('#totals', 'failed')  # drawn with the rows, a frame later
        self.assertNotIn('complete', page.texts('#satellites')[0])
        self.assertEqual(page.texts('[data-order]'), [])
        report = page.evaluate("fetch(document.querySelector('#report').href).then(reply => reply.text())")
        self.assertEqual(report, (self.folder / 'out' / 'report.html').read_text())
        self.assertIsNone(self.run_process.status)
        page.click('#close')
        self.run_process.wait(1)
        page.wait_for_text('#report-path', 'The console has closed. The report is out/report.html')

    def test_the_demo_waits_for_its_page(self):
        demo = self.start('demo', '--web', '--out', 'demo')
        self.read_addresses(demo)
        demo.wait_for_output('starts when you open')
        self.assertNotIn('pass', demo.stdout)
        self.visit(self.acting)
        demo.wait_for_output('pass alive')
        self.page.click('[data-order=abort]')
        self.choose('abort')
        self.page.wait_for_text('#report', 'Open the report')
        self.assertIn('on simulated satellites', self.page.texts('#counts')[0])
        self.page.leave()
        demo.wait()

    def test_a_stall_is_shown_and_an_abort_gets_through_once(self):
        self.prepare(HOLD, 'A', lag_s=LONG_LAG_S)
        self.serve()
        tunnel, page = Tunnel(self, self.port), self.page
        self.visit(self.acting, tunnel.port)
        page.wait_for_text('#satellites', 'soak')
        page.click('[data-order=pause]')
        page.wait_for_text('#notices', 'Pause all satellites: pending')
        page.wait_for_text('#satellites', 'pause pending')
        page.click('[data-order=continue]')
        page.wait_for_text('#notices', 'nothing is paused')

        tunnel.stall()
        page.click('[data-order=abort]')
        self.choose('abort')
        page.wait_for_text('#banner', 'This page is out of date')
        page.wait_for_text('#notices', 'Abort all satellites: NOT CONFIRMED')
        self.assertEqual(page.texts('#status'), ['Not connected'])
        wait_until(lambda: float(page.texts('#satellites td')[5].split()[0]) > 3, 'the age of the telemetry to grow')
        tunnel.resume()
        page.wait_for_text('#notices', 'Abort all satellites: the procedure is stopped')
        self.assertEqual(self.verdicts()['A'][-1], 'pass')
        self.assertEqual(self.satellites['A'].command_ids(), [PING, SAFE])
        self.assertEqual(self.orders(), ['pause', 'continue', 'abort'])

    def test_an_order_does_not_undo_what_the_operator_has_not_seen(self):
        self.prepare(HOLD, 'A')
        self.serve()
        tunnel, page, colleague = Tunnel(self, self.port), self.page, self.attach()
        self.visit(self.acting, tunnel.port)
        self.set_volts('A', 150)
        page.wait_for_text('#alarms', 'warning')
        tunnel.replies.clear()
        self.set_volts('A', 250)
        colleague.wait_until(lambda: [one for one in colleague.view['alarms']['list'] if one['level'] == 'alarm'])
        self.assertIsNone(colleague.request('pause', satellite='A', reason='door is open'))
        page.click('#acknowledge')
        page.click('[data-order=continue]')
        tunnel.resume()
        page.wait_for_text('#notices', 'Acknowledge all alarms: NOT DONE: an alarm of A came after what you saw')
        page.wait_for_text('#notices', 'Continue all satellites: NOT DONE: A was told to pause after what you saw')
        page.wait_for_text('#actions', 'door is open')
        page.click('#acknowledge')
        page.wait_for_text('#actions', 'acknowledge')
        page.click('[data-order=continue]')
        page.wait_for_text('#actions', 'continue')
        self.assertEqual(self.orders(), ['pause', 'acknowledge', 'continue'])

    def test_a_reload_does_not_hide_an_order_that_is_not_confirmed(self):
        self.prepare(HOLD, 'A')
        self.serve()
        tunnel, page = Tunnel(self, self.port), self.page
        self.visit(self.acting, tunnel.port)
        page.wait_for_text('#satellites', 'soak')
        page.click('[data-order=abort]')
        tunnel.stall()
        page.wait_for_text('#dialog', 'This page is out of date')
        page.evaluate('(window.fetch = () => Promise.reject(), null)')
        self.choose('abort')
        page.wait_for_text('#notices', 'NOT CONFIRMED')
        tunnel.resume()
        page.reload()
        page.wait_for_text('#notices .trouble', 'Abort all satellites: not confirmed')

    def test_an_order_gets_through_when_other_tabs_hold_every_connection(self):
        self.prepare(HOLD, 'A')
        page = self.open()
        page.wait_for_text('#satellites', 'soak')
        page.evaluate("""Promise.all(Array.from({length: 5}, (_, i) => new Promise((resolve) =>
            (window[`tab${i}`] = new EventSource(`events?token=${arguments[0]}`)).onopen = () => resolve(i))))""",
                      self.acting)
        page.click('[data-order=pause]')
        page.wait_for_text('#notices', 'Pause all satellites: pending')
        self.assertEqual(page.texts('#banner'), [])

    def test_a_snapshot_that_was_held_up_is_not_fresh(self):
        self.prepare(HOLD, 'A')
        self.open().wait_for_text('#satellites', 'soak')
        stale = self.page.evaluate("""import('./link.js').then((link) => {
            const snapshot = JSON.stringify({...link.view, type: 'snapshot'}), now = Date.now;
            let stream;
            window.EventSource = class extends EventTarget {
                constructor() { super(); stream = this; }
                close() {}
            };
            link.watch({});
            Date.now = () => now() + 20000;
            stream.dispatchEvent(new MessageEvent('message', {data: snapshot}));
            return link.isStale();
        })""")
        self.assertTrue(stale)

    def test_a_satellite_that_is_not_safe_is_red(self):
        self.prepare(HOLD, 'A')
        self.open().wait_for_text('#satellites', 'soak')
        tag = self.page.evaluate("""Promise.all([import('./lists.js'), import('./link.js')]).then(([{Row}, {view}]) => {
            const row = new Row('A');
            row.show({...view.satellites[0], finished: true, state: 'not safe'}, 0);
            return [row.state.textContent, row.state.className];
        })""")
        self.assertEqual(tag, ['not safe', 'tag trouble'])

    def test_a_key_that_is_held_down_gives_one_order(self):
        self.prepare(HOLD, 'A')
        page = self.open()
        page.wait_for_text('#satellites', 'soak')
        page.hold_enter('[data-order=step]')
        page.wait_for_text('#actions', 'step')
        page.click('[data-order=continue]')
        page.wait_for_text('#actions', 'continue')
        self.assertEqual(self.orders(), ['step', 'continue'])

    def test_a_refusal_stays_and_says_who_came_first(self):
        self.prepare(HOLD.replace('PING', 'FIRE'), 'A', 'B', 'C')
        page = self.open()
        page.wait_for_text('#questions', 'and 2 more')
        page.click('#questions button:enabled')
        page.type('#whom', 'All')
        page.type('#reason', 'door is open')
        colleague, place = self.attach(), page.box('#choices')
        questions = colleague.wait_until(lambda: colleague.view['questions'])
        self.assertIsNone(colleague.request('answer', satellite='A', question=questions[0]['question'], choice='yes',
                                            reason='looks clear'))
        page.wait_for_text('#dialog-warning', 'will not count for: A.')
        self.assertEqual(page.box('#choices'), place)
        self.choose('no')
        page.wait_for_text('#notices', 'NOT DONE for 1 of 3')
        page.wait_for_text('#actions', 'door is open')
        page.wait_for_text('#actions', 'looks clear')
        page.click('[data-order=continue]')
        page.wait_for_text('#notices .good', 'Continue')
        self.assertRegex(page.texts('#notices .trouble')[0], r'\w+ answered yes for A')

    def test_a_slip_of_the_hand_gives_no_order(self):
        self.prepare(HOLD.replace('PING', 'FIRE'), 'A', 'B')
        for name in self.satellites:
            self.set_volts(name, 250)
        page = self.open()
        wait_until(lambda: len(page.texts('#alarms button:enabled')) == 2, 'both alarms')
        for name in self.satellites:
            self.set_volts(name, 28)
        wait_until(lambda: page.texts('#alarms')[0].count('cleared') == 2, 'both to clear')
        page.wait_for_text('#alarms li:first-child button:enabled')
        page.double_click('#alarms button', lambda: wait_until(
            lambda: len(page.texts('#alarms li')) == 1 and page.texts('#alarms button:enabled'), 'the next to move up'))

        for _ in range(2):
            page.click('#satellites tr:nth-child(2)')
        page.reload()
        page.wait_for_text('#satellites .selected', 'B')
        page.double_click('[data-order=step]')
        page.wait_for_text('#notices .good', 'Single step B')
        page.wait_for_text('#actions', 'step')
        self.assertEqual(self.orders(), ['acknowledge', 'step'])

        self.answer('yes')
        page.wait_for_text('#dialog-warning', 'Type your name')
        self.assertIn('FIRE: Cuts the cord', page.texts('#dialog-text')[0])
        self.assertIn('The step is skipped', page.texts('#choices')[0])
        page.type('#signature', 'li')
        self.choose('yes')
        page.wait_for_text('#actions', 'By li (web')

    def test_a_plot_can_be_read_and_keeps_its_past(self):
        names = [f'SAT-{number}' for number in range(9)]
        self.prepare(SOAK, *names)
        self.set_volts('SAT-8', 77)
        page = self.open()
        self.plot('HK.volts')
        page.wait_for_text('.readings tr:last-child', '77 V')
        wait_until(lambda: page.texts('.readings td:first-child') == names, 'a row for each satellite')
        self.set_volts('SAT-8', 93)
        page.wait_for_text('.readings tr:last-child', '93 V')
        self.set_volts('SAT-8', 50)
        page.wait_for_text('.readings tr:last-child', '50 V')
        wait_until(lambda: ',93' in self.satrun('values', 'out', 'volts', '--only', 'SAT-8').stdout, 'the file')

        # As after a resume with another dictionary.
        page.evaluate("import('./parts.js').then(({kept}) => kept('plots', kept('plots').replace('[', arguments[0])))",
                      '["HK.gone",')
        page.reload()
        page.wait_for_text('.readings tr:last-child', '50 V\t50\t93')
        self.assertEqual(page.texts('figcaption bdi'), ['HK.gone', 'HK.volts (V)'])
        page.click('figure button')
        page.wait_for_text('.readings tr:last-child', '50 V\t50\t93')

        page.evaluate("document.querySelector('figure').scrollIntoView({block: 'end'})")
        box = page.box('figure canvas')
        places = [(x, box['top'] + 25) for x in range(int(box['right']) - 2, int(box['left']), -6)]
        page.mouse(places[0])
        page.wait_for_text('.readings th', 'At ')
        wait_until(lambda: any(page.mouse(place) or '\t93' in page.texts('.readings tr')[-1] for place in places), '93')
        self.assertRegex(page.texts('.readings th')[1], r'At \d\d:\d\d:\d\d\.\d')
        page.mouse(places[0], 'down', places[3], 'up', (5, 5))
        page.wait_for_text('#unzoom')
        page.wait_for_text('.readings tr:last-child', '\t50\t50')
        page.click('#unzoom')
        page.wait_for_text('.readings tr:last-child', '\t50\t93')
        self.assertEqual(page.errors(), [])

    def test_a_line_breaks_at_a_silence_and_thinning_keeps_a_spike(self):
        self.prepare(SOAK, 'A')
        breaks, past_breaks, count, highest = self.open().evaluate("""
            import('./series.js').then(({Series, extremes}) => {
            const live = new Series(), past = new Series(), long = new Series();
            const point = (at, value) => ({from: at, at, value, low: value, high: value, text: ''});
            const times = [1, 2, 3, 4, 5, 20, 21];
            for (const at of times) live.add(point(at, 1), 100);
            past.setPast([...times.map((at) => [at * 1000, 1]), [21500, null], [22000, 1]], {}, 0.1);
            for (let at = 1; at < 9999; at++) long.add(point(at, at == 77 ? 9 : 1), 120);
            const breaks = (series) => series.within(0, 99).filter((one) => one.broken).map((one) => one.at);
            return [breaks(live), breaks(past), long.live.length, extremes(long.within(0, 200))[1]];
        })""")
        self.assertEqual((breaks, past_breaks, highest), ([20], [20, 22], 9))
        self.assertLessEqual(count, 120)

    def test_texts_are_whole_and_a_phone_shows_trouble_first(self):
        reason = ' '.join(f'cell {number} is at 3.14159 V;' for number in range(40))
        names = [f'Constellation-plane-{number}-flight-model-after-vibration' for number in (7, 8)]
        self.prepare('action,parameter,method,value,timeout_s,on_fail,description\n'
                     f'fail,,,,,warn,{reason}\n'
                     'check,volts,eq,28,2,pause,\n'
                     'prompt,,,,,,"First line\nSecond line"\n', names[0])
        self.set_volts(names[0], 210)
        page = self.open()
        page.emulate(390, 760)
        page.wait_for_text('#failures', reason)
        page.wait_for_text('#questions', 'did not pass')
        self.assertLess(page.box('#failures li')['top'], 700)
        self.assertLessEqual(page.evaluate('document.documentElement.scrollWidth'), 390)
        for volts, course in ((250, 'Latest 250 V. Highest 250 V.'), (220, 'Latest 220 V. Highest 250 V.')):
            self.set_volts(names[0], volts)
            page.wait_for_text('#alarms', course)
        self.set_volts(names[0], 28)
        page.wait_for_text('#alarms', 'cleared')
        page.type('#user', 'li')
        self.answer('judge')
        page.wait_for_text('#failures li:first-child', 'passed later')
        self.assertEqual(len(page.texts('#failures .trouble')), 1)
        page.wait_for_text('#questions', 'First line\nSecond line')
        short = page.evaluate("import('./matrix.js').then(m => m.shortened(arguments[0], text => text.length < 16))",
                              names)
        self.assertEqual(short, ['Cons…lane-7-fl…', 'Cons…lane-8-fl…'])

    def test_answering_steering_and_the_end(self):
        self.prepare(HOLD.replace('PING', 'FIRE'), 'A', 'B')
        self.serve()
        page = self.page
        self.visit(self.acting)
        page.type('#user', '李')
        page.wait_for_text('#questions', 'and 1 more')
        page.click('#questions button:enabled')
        page.type('#reason', 'all clear\n')
        page.type('#whom', 'All')
        self.assertEqual(self.satellites['A'].commands, [])
        self.choose('yes')
        page.wait_for_text('#totals', '2\npassed')

        page.click('#satellites tr:nth-child(2)')
        page.click('[data-order=abort]')
        page.wait_for_text('#dialog-title', 'Abort B?')
        self.choose('abort')
        page.wait_for_text('#satellites tr:nth-child(2)', 'stopped')
        self.assertEqual([satellite.command_ids() for satellite in self.satellites.values()], [[FIRE], [FIRE, SAFE]])
        page.type('#target', 'All')
        page.click('[data-order=abort]')
        self.choose('abort')
        page.wait_for_text('#headline', 'Incomplete')
        page.leave()
        self.run_process.wait()
        self.assertEqual(self.operator_actions()[:2], [('yes', '李 (web, 127.0.0.1)', 'all clear')] * 2)
        self.assertEqual(page.errors(), [])

    def test_alarms_failures_and_plots_with_markup_as_text(self):
        self.prepare('step,action,command,on_fail,delay_s,timeout_s,parameter,method,value,when\n'
                     f'{MARKUP},send,DEAD,warn,,60,volts,lt,1,before\n'
                     'soak,wait,,,3600\n', '<b>A</b>')
        self.satellites['<b>A</b>'].put(0x10, 2, MARKUP.encode())
        self.set_volts('<b>A</b>', 250)
        self.serve()
        page = self.page
        self.visit(self.acting)
        page.wait_for_text('#failures', MARKUP)
        page.wait_for_text('#satellites', '<b>A</b>')
        page.click('#alarms button:enabled')
        page.wait_for_text('#alarms', 'acknowledged')
        for words, name, reading in (('hk VOL', 'HK.volts', '250 V'), ('note', 'HK.note', MARKUP)):
            self.plot(name, words)
            page.wait_for_text('.readings', reading)
        self.set_volts('<b>A</b>', 77)
        page.wait_for_text('.readings', '77 V')
        self.assertIn(f'<b>A</b> · {MARKUP} DEAD · fail', page.evaluate(POINT_ALONG_THE_LAST_ROW))
        self.assertEqual(page.texts('img'), [])
        self.assertEqual(page.errors(), [])

    def test_each_console_has_its_own_language(self):
        self.prepare('step,action,command,on_fail,timeout_s,parameter,method,value,when\n'
                     '一,send,DEAD,warn,60,volts,lt,1,before\n'
                     '二,send,FIRE,,\n', 'A')
        self.set_volts('A', 250)
        self.page.ask_for('zh-CN,zh,en')
        self.addCleanup(self.page.ask_for, 'en')
        page, script = self.open(), self.attach()
        self.plot('HK.volts')
        page.wait_for_text('.readings', '250 V')
        page.wait_for_text('#alarms', '最高 250 V')
        page.click('#questions button:enabled')
        page.wait_for_text('#choices', '发送该指令')
        self.assertEqual(page.evaluate('document.documentElement.lang'), 'zh-CN')
        question, = script.wait_until(lambda: script.view['questions'])
        self.assertEqual(question['meanings']['yes'], 'Sends the command.')
        self.assertIsNone(script.request('answer', satellite='A', question=question['question'], choice='no'))
        page.wait_for_text('#notices', '已不再等待回答')
        page.wait_for_text('#headline', '未通过')
        # All else is the user's own text.
        own = r'satrun|procedure|csv|DEAD|FIRE|HK|volts|count|out/report\.html|' + getpass.getuser()
        self.assertEqual(re.findall('[A-Za-z]{2,}', re.sub(own, '', page.texts('body')[0])), [])
        self.run_process.wait_for_output('answer: no')
        page.ask_for('en')
        page.reload()
        page.wait_for_text('#headline', 'Failed')
        page.wait_for_text('#failures', 'wanted')

    def test_a_watcher_gets_no_controls_and_a_stranger_nothing(self):
        self.prepare('command\n'
                     'FIRE\n', 'A')
        self.serve()
        self.visit(self.watching)
        self.page.wait_for_text('#who', 'Watching only')
        self.page.wait_for_text('#questions', 'FIRE')
        self.assertEqual(self.page.texts('button'), [])
        self.visit('0' * 32)
        self.page.wait_for_text('#banner', 'refused')
        self.assertEqual(self.page.texts('#satellites tr'), [])
