"""report.html as a reviewer meets it: on a laptop, on a phone and on paper. The tests share runs and a browser."""
import functools
import re
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

import report_runs
from browser import open_browser
from firefox import print_in_firefox
from harness import Case
from report_runs import LONG_NAME, LONG_STEP

IN_VIEW = '''(box => box.top >= 0 && box.bottom <= innerHeight && box.width > 0)
             (document.querySelector(":target").getBoundingClientRect())'''


class Page(unittest.TestCase):
    maxDiff = None

    @classmethod
    def new_case(cls):
        case = Case()
        case.setUp()
        cls.addClassCleanup(case.doCleanups)
        return case

    @classmethod
    def setUpClass(cls):
        cls.case = cls.new_case()
        cls.page = open_browser(cls.case, scripts=False)

    @classmethod
    @functools.cache
    def run_of(cls, make):
        case = cls.new_case()
        run = make(case)
        shutil.copy(run.folder / 'report.html', cls.case.folder / f'{make.__name__}.html')
        summary = run.stdout
        # Its satellites would go on sending.
        case.doCleanups()
        return (cls.case.folder / f'{make.__name__}.html').as_uri(), summary

    def open(self, make, width=1280):
        """Shows the run's report, and gives the terminal's output."""
        self.url, summary = self.run_of(make)
        self.page.emulate(width, 800)
        self.page.visit('about:blank')
        self.page.visit(self.url)
        self.assertEqual(self.page.evaluate('[...document.links].map(a => a.hash)'
                                            '.filter(hash => !document.querySelector(hash))'), [])
        return summary

    def text(self, selector):
        return '\n'.join(' '.join(text.split()) for text in self.page.texts(selector))

    def follow(self, selector, words):
        """Clicks the first link in the first such element that has these words."""
        self.page.evaluate('[...document.querySelectorAll(arguments[0])]'
                           '.find(e => e.textContent.includes(arguments[1])).querySelector("a").click()',
                           selector, words)
        self.assertTrue(self.page.evaluate(IN_VIEW))

    def path_of(self, selector):
        """The pieces of a line, each a list of points."""
        path = self.page.evaluate('document.querySelector(arguments[0]).getAttribute("d")', selector)
        return [[tuple(map(float, point.split())) for point in piece.split('L')] for piece in path.split('M')[1:]]

    def test_a_trend_moves_when_the_value_did_and_breaks_where_none_came(self):
        self.open(report_runs.troubled)
        self.follow('#alarms tbody tr', 'HK.cell')
        self.assertIn('HK.cell in V', self.text(':target figcaption'))
        self.assertEqual(sorted(self.page.texts(':target text.limit')), ['3 V', '3.3 V'])
        commands = self.page.evaluate('[...document.querySelectorAll(":target path.command")]'
                                      '.map(line => [line.textContent, line.getBBox().x])')
        self.assertLessEqual({'LOAD', 'HEAT', 'DROP'}, {name for name, _ in commands})
        self.assertRegex(self.text(':target text.x'), r'^\d\d:\d\d:\d\d\n')
        points = self.path_of(':target > svg .line.c0')
        self.assertGreater(len(points), 1)
        points = [point for piece in points for point in piece]
        fall = next(index for index, (_, y) in enumerate(points) if y != points[0][1])
        alarm = self.page.evaluate('document.querySelector(":target .raised").getBBox().x') + 5
        self.assertAlmostEqual(points[fall][0], alarm, delta=1)
        self.assertGreater(points[fall - 1][0], max(x for name, x in commands if name == 'HEAT'))
        self.assertEqual(len({y for _, y in points}), 2)
        self.assertLessEqual({'SAFE', 'ARMED'}, set(self.page.texts('#trends text.y')))

    def test_each_satellite_has_its_own_failure_and_an_alarm_its_peak(self):
        summary = self.open(report_runs.troubled)
        top = self.text('#attention tr')
        for words in (summary, top):
            self.assertRegex(words, r'\bA\b.*HK.amps: wanted.*; 0.3 A at the end')
            self.assertRegex(words, r'\bB\b.*HK.amps: wanted.*; 1.9 A at the end')
            self.assertRegex(words, LONG_NAME + r'.*HK.count: wanted up by 1; 0 before; 0 at the end')
            self.assertIn('46 °C is above the red limit of 45 °C; its highest was 90 °C', words)
        self.assertIn('its highest was 90 °C', self.text('#alarms'))

    def test_an_alarm_has_the_extremes_of_the_warning_before_it(self):
        self.open(report_runs.cold_then_hot)
        self.assertIn('its highest was 46 °C; its lowest was 2 °C', self.text('#alarms'))

    def test_users_text_stays_text(self):
        self.open(report_runs.cold_then_hot)
        self.assertEqual(self.page.texts('u'), [])
        for part in 'header', '#attention', '#matrix', '#steps', '#steps figcaption', '#trends', '#log', '#sources':
            self.assertIn(report_runs.MARKUP, self.text(part))

    def test_a_resend_a_kill_and_a_resume_show(self):
        summary = self.open(report_runs.resent_and_resumed)
        self.assertEqual(self.text('#outcome strong'), 'Passed only after a resend')
        self.assertRegex(summary, r'(?s)A, deaf DEAF: Passed only after.*Resumed.*\nPassed only after a resend:')
        self.assertEqual(self.text('#matrix td.retried'), '↻')
        self.assertIn('commands 7', self.text('#links'))
        self.assertEqual([event for event in self.page.texts('#log td b') if event],
                         ['started', 'interrupted', 'resumed', 'ended'])
        gap = self.page.evaluate('(box => box.x + box.width / 2)(document.querySelector("#trends .gap").getBBox())')
        for piece in self.path_of('#trends figure > svg .line'):
            self.assertFalse(piece[0][0] < gap < piece[-1][0])

    def printed(self, make, in_firefox):
        """The text of each page. Each names the run, and none has small print."""
        if not shutil.which('pdftotext'):
            self.skipTest('needs poppler-utils')
        summary = self.open(make)
        pdf = self.case.folder / 'printed.pdf'
        if in_firefox:
            print_in_firefox(self.case, self.url, pdf)
        else:
            self.page.print_a4(pdf)
        text = subprocess.run(['pdftotext', '-raw', pdf, '-'], check=True, capture_output=True, encoding='utf-8').stdout
        pages = [' '.join(page.split()) for page in text.split('\f')[:-1]]
        run, digest = self.page.texts('#signatures code')
        self.assertIn(f'Digest: {digest}', summary)
        for page in pages:
            self.assertIn(f'Run {run} Digest {digest}', page)
            self.assertIn('procedure.csv', page)
        fonts = subprocess.run(['pdftohtml', '-xml', '-i', '-zoom', '2', '-stdout', pdf], check=True,
                               capture_output=True).stdout
        sizes = [int(font.get('size')) / 2 for font in ElementTree.fromstring(fonts).iter('fontspec')]
        self.assertGreaterEqual(min(sizes), 7)
        return pages

    def check_printed_failures(self, in_firefox):
        pages = self.printed(report_runs.troubled, in_firefox)
        letters = [re.sub(r'\W', '', page) for page in pages]
        reasons = self.page.texts('#attention .words')
        self.assertGreater(len(reasons), 7)
        for reason in reasons:
            self.assertIn(re.sub(r'\W', '', reason), letters[0] + letters[1])
        for satellite in ('A', 'B'):
            page, = [page for page in pages if f'{satellite}, step load LOAD' in page]
            self.assertEqual(page.count(f'on {satellite}, step load'), 2)
        self.assertIn('step last ended with fail', pages[-1] + pages[-2])
        self.assertLessEqual(len(pages), 10)

    def test_chromium_prints_every_failure_whole(self):
        self.check_printed_failures(in_firefox=False)

    def test_firefox_prints_every_failure_whole(self):
        self.check_printed_failures(in_firefox=True)

    def test_a_clean_fleet_prints_briefly(self):
        pages = self.printed(report_runs.fleet, in_firefox=False)
        self.assertLessEqual(len(pages), 6)
        self.assertRegex(' '.join(pages), r'least 3 A on U-05 greatest 3.612 A on U-07')

    def test_the_odd_unit_is_found_and_linked(self):
        self.open(report_runs.fleet)
        found = [row for row in self.text('#odd tbody tr').split('\n') if 'response time' not in row]
        self.assertEqual([row.split()[:2] for row in found],
                         [['U-07', 'low'], ['U-07', 'mid'], ['U-07', 'high'], ['U-31', 'read']])
        self.assertIn('in 2 of 5 rounds', found[-1])
        self.assertRegex(self.text('#uncompared'), 'Counters.*HK.count')
        for words, value in (('HK.amps is 2.408', r'HK.amps .* 2.408 A'), ('8.4 A', r'U-31 round 4 HK.amps 8.4 A')):
            for section in ('#attention', '#odd'):
                self.follow(f'{section} tbody tr', words)
                self.assertRegex(self.text(':target'), f'^{value}')

    def test_what_worked_on_some_satellites_is_told_and_linked(self):
        self.open(report_runs.learning)
        self.assertRegex(self.text('#proposals tr'), r'HK.count inc 1 not proposed Held 2 of 3.*A, B. Never on C')
        self.follow('#proposals tr', 'HK.count inc 1')
        self.assertIn('HK.mode SAFE ARMED changed', self.text(':target .compared tr'))
        self.assertRegex(self.text('.compared tr'), r'HK.mode keeps changing; \w+ and \w+ were seen')
        self.assertNotRegex(self.text('.compared'), 'SAFE to ARMED|ARMED to SAFE')

    def test_delays_values_names_and_the_log_can_be_read(self):
        self.open(report_runs.troubled)
        self.follow('#attention tr', '0.3 A')
        met = re.search(r'HK.count .* met after (\S+) s', self.text(':target .finding'))
        read = re.search(r'HK.amps .* read at (\S+) s', self.text(':target .finding'))
        self.assertLess(float(met[1]), float(read[1]))
        self.assertIn('✓ 0.3333333 ', self.text('.finding'))
        self.assertNotRegex(self.text('#steps'), r'\.\d{9}')
        self.assertEqual(self.page.texts('#matrix thead a')[1:4], ['load', 'heat', 'drop'])
        self.assertIn(LONG_STEP, self.page.evaluate('document.querySelector("#matrix thead th").title'))
        self.assertIn(LONG_NAME, self.page.texts('#matrix tbody th'))
        self.assertRegex(self.text('#log'), 'A stopped step last ended with fail.*also has 200 routine lines')

    def test_a_phone_shows_the_causes(self):
        for make in (report_runs.troubled, report_runs.fleet):
            self.open(make, width=360)
            self.assertEqual(self.page.evaluate(
                '[document.documentElement, ...document.querySelectorAll("section")]'
                '.filter(part => part.scrollWidth > part.clientWidth).map(part => part.id)'), [])
            self.assertLess(self.page.evaluate('document.querySelector("#attention .words").getBoundingClientRect()'
                                               '.bottom'), 800)
