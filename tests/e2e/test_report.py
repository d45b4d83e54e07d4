"""Reports of real runs, as files and in a browser."""
import contextlib
import sqlite3
from xml.etree import ElementTree

from browser import open_browser
from harness import SOURCE, Case, campaign, read_csv

HOSTILE = '=1+1<img src=x>\x1b[2J&'


class Reports(Case):
    def setUp(self):
        super().setUp()
        self.volts = {'A': 28, 'B': 28, 'C': 28, '<i>D/': 28}
        self.write('telemetry.csv', '''
            packet,packet_id,parameter,bit_offset,bit_length,type,unit
            POWER,0x10,volts,0,8,uint,V
            POWER,0x10,note,8,256,string,
            ''')
        self.write('commands.csv', '''
            command,command_id,data,timeout_s,parameter,method,value
            ON,1,C0 DE,60,volts,gt,10
            OFF,2,,60,volts,lt,1
            SPARE,3,,60,,none,
            ''')

    def run_with(self, window_s=60, lag_s=0.2):
        front = self.front_end()
        for number, volts in enumerate(self.volts.values(), 1):
            satellite = front.satellite(number, {0x10: bytes(1) + HOSTILE.encode().ljust(32, b'\0')})
            satellite.on(1, lambda command, satellite=satellite, volts=volts: satellite.put(0x10, 0, bytes([volts])))
            satellite.on(2, lambda command, satellite=satellite: satellite.put(0x10, 0, bytes(1)))
        self.write('campaign.yaml', campaign({name: front.link(number, lag_s=lag_s, stale_after_s=60)
                                              for number, name in enumerate(self.volts, 1)}))
        self.write('procedure.csv', f'''
            step,action,command,parameter,method,value,timeout_s,on_fail,description
            first,check,,volts,lt,1,60,,
            on,send,ON,,,,{window_s},warn,<script>alert(1)</script>
            note,record,,note,,,60,,
            off,send,OFF,,,,,,
            ''')
        return self.run_procedure('campaign.yaml', 'procedure.csv')

    def failed_run(self):
        """B fails, and C is odd. The lag grows with the window, so that no response counts as slow."""
        self.volts.update(B=5, C=14)
        for window_s in self.windows():
            run = self.run_with(window_s, lag_s=window_s / 2)
        return run.wait(1)

    def test_a_failed_run_reads_without_scripts(self):
        run = self.failed_run()
        page = open_browser(self, 1280, 800, scripts=False)
        page.visit((run.folder / 'report.html').as_uri())
        self.assertEqual(page.texts('#outcome strong'), ['Failed'])
        self.assertRegex(page.texts('#attention tr')[0], r'(?s)fail.*on ON.*B.*volts')
        self.assertRegex(page.texts('#attention tr')[1], r'(?s)odd.*on ON.*C.*14 V.*28 V')
        self.assertEqual(page.texts('#matrix tbody th'), list(self.volts))
        self.assertEqual(''.join(page.texts('#matrix tbody td')), '✓✓✓' '✓✕✓' '✓◆✓' '✓✓✓')
        self.assertTrue(page.evaluate('document.querySelector("#matrix").getBoundingClientRect().bottom < innerHeight'))

        page.click('#matrix .fail a')
        page.wait_for_text(':target .sent', 'C0 DE')
        self.assertEqual(page.texts(':target text.limit'), ['10 V'])
        self.assertIn('ON', page.texts(':target svg text'))
        self.assertIn('=1+1<img src=x>\\x1B[2J&', page.evaluate('document.querySelector("#samples").textContent'))
        self.assertEqual(page.evaluate('document.querySelectorAll("img, script, [src]").length'), 0)
        self.assertEqual(page.evaluate('[...document.links].filter(a => !document.querySelector(a.hash)).length'), 0)
        self.assertEqual(page.errors(), [])

    def test_the_record_alone_gives_the_same_reports(self):
        run = self.run_with().wait(0)
        self.write('archive/run.db', (run.folder / 'run.db').read_bytes())
        again = self.satrun('report', 'archive', status=0)
        self.assertIn('Passed: 12 pass', again.stdout)
        for name in ('results.csv', 'junit.xml', 'report.html'):
            self.assertEqual((self.folder / 'archive' / name).read_bytes(), (run.folder / name).read_bytes())
        self.assertEqual(len(ElementTree.parse(run.folder / 'junit.xml').findall('.//testcase')), 12)
        with contextlib.closing(sqlite3.connect(run.folder / 'run.db')) as record:
            self.assertEqual(record.execute('PRAGMA journal_mode').fetchone(), ('delete',))
            self.assertEqual(record.execute("SELECT count(*) FROM results WHERE verdict = 'pass'").fetchone(), (12,))
            self.assertEqual(record.execute("SELECT count(*) FROM sent WHERE bytes LIKE '%C0DE00%'").fetchone(), (4,))

    def test_units_have_their_own_reports_and_runs_are_compared(self):
        before, after = self.run_with().wait(0), self.failed_run()
        self.satrun('report', after.folder, '--satellite', 'B', status=1)
        self.satrun('report', after.folder, '--satellite', '<i>D/', status=0)
        self.assertEqual(sorted(path.name for path in after.folder.glob('report-*')),
                         ['report-%3Ci%3ED%2F.html', 'report-B.html'])
        self.assertIn("'E' took no part", self.satrun('report', after.folder, '--satellite', 'E', status=2).stderr)
        compared = self.satrun('compare', before.folder, after.folder, status=1)
        self.assertIn('B, on ON: pass -> fail', compared.stdout)
        self.assertIn('C, on ON: POWER.volts 28 V -> 14 V', compared.stdout)


class Records(Case):
    def test_format_1_still_opens(self):
        with contextlib.closing(sqlite3.connect(self.folder / 'run.db')) as record:
            record.executescript((SOURCE / 'tests/e2e/format_1/small.sql').read_text(encoding='utf-8'))
        self.satrun('report', '.', status=1)
        rows = read_csv(self.folder / 'results.csv')
        self.assertEqual([(row['command'], row['verdict']) for row in rows],
                         [('ON', 'pass'), ('OFF', 'fail'), ('ON', 'not_run')])
        self.assertIn('<figure', (self.folder / 'report.html').read_text(encoding='utf-8'))

    def test_a_newer_format_is_refused_and_left_alone(self):
        with contextlib.closing(sqlite3.connect(self.folder / 'run.db')) as record:
            record.executescript((SOURCE / 'tests/e2e/format_1/small.sql').read_text(encoding='utf-8'))
            record.execute('PRAGMA user_version = 99')
        before = (self.folder / 'run.db').read_bytes()
        for words in ('report .', 'resume .', 'compare . .', 'learn .', 'run --failed .'):
            self.assertRegex(self.satrun(*words.split(), status=2).stderr, 'has format 99.*use a newer satrun')
        self.assertEqual([path.read_bytes() for path in self.folder.iterdir()], [before])

    def test_a_folder_without_a_record_is_refused(self):
        self.assertIn('not the folder of a run', self.satrun('report', '.', status=2).stderr)
        self.assertIn('not the folder of a run', self.satrun('compare', '.', '.', status=2).stderr)
        self.assertEqual(list(self.folder.iterdir()), [])
