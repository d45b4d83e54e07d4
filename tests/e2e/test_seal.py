"""The seal, `satrun verify`, and measurements.csv."""
import contextlib
import hashlib
import re
import shutil
import signal
import sqlite3

from harness import query, read_csv
from harness.fleet import HOUSEKEEPING, FleetCase

FAILING = 'action,command,parameter,method,value,when\nsend,NOOP\ncheck,,mode,eq,5,before\n'
CHINESE = {'LANGUAGE': 'zh_CN', 'LC_ALL': 'C.UTF-8'}
ENDLESS = 'action,command,delay_s\nsend,NOOP\nwait,,600\ncleanup\nsend,SAFE\n'


def change(folder, statements):
    with contextlib.closing(sqlite3.connect(folder / 'run.db')) as record:
        record.executescript(statements)


def digest_in(process):
    return re.search('Digest: ([0-9a-f]{64})', process.stdout)[1]


class Seal(FleetCase):
    def setUp(self):
        super().setUp()
        self.sat = self.add_satellite()

    def copy(self, run):
        shutil.rmtree(self.folder / 'copy', ignore_errors=True)
        return shutil.copytree(run.folder, self.folder / 'copy')

    def test_a_copy_has_the_digest_that_the_manual_describes(self):
        run = self.launch(FAILING).wait(1)
        copy, digest = self.copy(run), digest_in(run)
        self.write('copy/photograph.jpg', b'')
        self.assertEqual(digest_in(self.satrun('verify', copy, '--digest', digest[:32].upper(), status=0)), digest)
        self.assertIn('not the digest', self.satrun('verify', copy, '--digest', '0' * 64, status=1).stdout)
        self.satrun('verify', copy, '--digest', digest[:8], status=2)
        self.satrun('verify', 'nowhere', status=2)
        pages = bytearray((copy / 'run.db').read_bytes())
        (own, size), = query(copy / 'run.db', 'SELECT rootpage, page_size FROM sqlite_master, pragma_page_size '
                                              "WHERE name = 'seal'")
        for start, end in (18, 20), (24, 28), (40, 44), (92, 100), ((own - 1) * size, own * size):
            pages[start:end] = bytes(end - start)
        self.assertEqual(hashlib.sha256(pages).hexdigest(), digest)

    def test_no_outcome_comes_from_a_changed_record(self):
        run = self.launch(FAILING).wait(1)
        for statements in ("UPDATE event_result SET verdict = 'pass'", 'DELETE FROM seal', 'DROP TABLE seal',
                           "UPDATE seal SET digest = ''", 'DROP VIEW results', "UPDATE run SET phase = 'other'",
                           'DROP TABLE seal; DROP TABLE traffic_files', f"UPDATE seal SET digest = '{'-' * 64}'",
                           'DROP TABLE seal; DROP TABLE traffic_files; ALTER TABLE run RENAME phase TO other'):
            change(self.copy(run), statements)
            self.assertIn('has changed since it was sealed', self.satrun('verify', 'copy', status=1).stdout)
            self.assertEqual(self.satrun('report', 'copy', status=2).stdout, '')
        for words in 'compare copy copy', 'rejudge copy --out again', 'learn copy', 'run --failed copy', 'resume copy':
            self.assertIn('has changed since it was sealed', self.satrun(*words.split(), status=2).stderr)

    def test_a_run_that_was_killed_while_sealing_opens_and_says_so(self):
        run = self.launch('command\nNOOP\n').wait(0)
        change(run.folder, f"PRAGMA journal_mode = WAL; UPDATE seal SET digest = '{'-' * 64}'")
        self.assertIn('Not sealed', self.satrun('report', run.folder, status=0).stdout)
        self.assertRegex((run.folder / 'report.html').read_text(), 'id="outcome".*Not sealed')

    def test_values_come_from_no_changed_file(self):
        run, other = (self.launch('command\nNOOP\n').wait(0) for _ in range(2))
        self.assertIn('HK.count', self.satrun('values', self.copy(run), 'count', status=0).stdout)
        shutil.copytree(other.folder / 'traffic', self.folder / 'copy/traffic', dirs_exist_ok=True)
        swapped = self.satrun('values', 'copy', 'count', status=0)
        self.assertNotIn('HK.count', swapped.stdout)
        self.assertIn('has changed since it was sealed', swapped.stderr)
        change(self.copy(run), "UPDATE contents SET bytes = replace(bytes, 'count,0', 'count,8')")
        self.assertIn('telemetry.csv is not as it was', self.satrun('values', 'copy', 'count', status=2).stderr)

    def test_a_change_that_is_still_in_the_log_shows(self):
        run = self.launch(FAILING).wait(1)
        with contextlib.closing(sqlite3.connect(run.folder / 'run.db')) as record:
            record.executescript("PRAGMA journal_mode = WAL; UPDATE event_result SET verdict = 'pass'")
            self.satrun('report', run.folder, status=2)

    def test_a_reader_that_stays_does_not_break_the_seal(self):
        run = self.launch(ENDLESS)
        self.sat.wait_for_commands()
        with contextlib.closing(sqlite3.connect(f'file:{run.folder}/run.db?mode=ro', uri=True)) as record:
            record.execute('SELECT * FROM run').fetchall()
            run.send_signal(signal.SIGINT)
            run.wait(1)
            self.satrun('verify', run.folder, status=0)
        query(run.folder / 'run.db', 'SELECT * FROM run')
        self.assertEqual(digest_in(self.satrun('verify', run.folder, status=0)), digest_in(run))

    def test_changed_reports_are_named_and_can_be_written_again(self):
        run = self.launch(FAILING).wait(1)
        self.satrun('report', run.folder, '--satellite', 'A', status=1)
        for name in 'results.csv', 'measurements.csv', 'junit.xml', 'report.html', 'report-A.html':
            path = self.copy(run) / name
            path.write_bytes(path.read_bytes().replace(b'fail', b'pass'))
            self.assertIn(name, self.satrun('verify', 'copy', status=1).stdout)
        self.satrun('report', 'copy', '--satellite', 'A', status=1)
        self.satrun('verify', 'copy', status=0)

    def test_reports_in_the_other_language_verify(self):
        run = self.launch(FAILING).wait(1)
        self.assertIn('没有任何改变', self.satrun('verify', run.folder, status=0, env=CHINESE).stdout)
        self.assertIn('未通过', self.satrun('report', run.folder, status=1, env=CHINESE).stdout)
        self.assertIn('<html lang="zh-CN">', (run.folder / 'report.html').read_text(encoding='utf-8'))
        self.assertEqual(run.verdicts(), ['pass', 'fail'])
        self.satrun('verify', run.folder, status=0)

    def test_traffic_is_under_the_seal(self):
        run = self.launch(FAILING, '--record').wait(1)
        path, = (self.copy(run) / 'traffic').iterdir()
        path.write_bytes(path.read_bytes()[:-1])
        self.assertIn(path.name, self.satrun('verify', 'copy', status=1).stdout)
        self.satrun('rejudge', 'copy', '--out', 'again', status=2)
        path.rename(path.with_name('B.pcap'))
        self.assertIn('B.pcap was added', self.satrun('verify', 'copy', status=1).stdout)
        shutil.rmtree(path.parent)
        self.assertIn('lacks 1 traffic file', self.satrun('verify', 'copy', status=1).stdout)
        self.satrun('report', 'copy', status=1)

    def test_a_run_is_sealed_only_when_it_has_ended(self):
        run = self.launch(ENDLESS, '--phase', '热真空')
        self.sat.wait_for_commands()
        self.assertIn('still going on', self.satrun('verify', run.folder, status=1).stdout)
        self.kill(run)
        self.assertIn('interrupted', self.satrun('verify', run.folder, status=1).stdout)
        self.assertIn('Not sealed', self.satrun('report', run.folder, status=1).stdout)
        resumed = self.resume(run, '--cleanup').wait(1)
        self.assertEqual(digest_in(self.satrun('verify', run.folder, status=0)), digest_in(resumed))
        self.assertEqual(query(run.folder / 'run.db', 'SELECT phase FROM run'), [('热真空',)])

    def unsafe_run(self):
        """A second signal ends it while its cleanup waits."""
        run = self.launch('action,command,delay_s\nsend,NOOP\ncleanup\nwait,,2\nsend,SAFE\n')
        self.sat.wait_for_commands()
        run.send_signal(signal.SIGINT)
        run.wait_for_output('cleanup has started')
        self.sat.wait_rounds(10)
        run.send_signal(signal.SIGINT)
        return run.wait(1)

    def test_a_resume_seals_again_and_keeps_the_earlier_digest(self):
        run = self.unsafe_run()
        resumed = self.resume(run, '--cleanup').wait()
        self.assertNotEqual(digest_in(resumed), digest_in(run))
        self.satrun('verify', run.folder, '--digest', digest_in(resumed), status=0)
        self.assertEqual(query(run.folder / 'run.db', 'SELECT digest FROM earlier_seals'), [(digest_in(run),)])

    def test_a_changed_record_still_gets_its_cleanup_but_no_new_seal(self):
        run = self.unsafe_run()
        change(run.folder, "UPDATE run SET phase = 'other'")
        self.assertIn('--cleanup', self.resume(run).wait(2).stderr)
        self.resume(run, '--cleanup').wait(1)
        self.assertEqual(len(self.sat.commands), 2)
        self.satrun('verify', run.folder, status=1)
        self.satrun('report', run.folder, status=2)


class Measurements(FleetCase):
    def test_each_criterion_and_recorded_value_is_a_row(self):
        self.add_satellite().put(HOUSEKEEPING, 0, b'\0\1\x21' + b'\xFF' * 8 + b'=SN')
        self.write('telemetry.csv', f'''
            packet,packet_id,parameter,bit_offset,bit_length,type,conversion,unit
            HK,{HOUSEKEEPING},count,0,8,counter,,
            HK,{HOUSEKEEPING},mode,8,8,uint,enum(1=IDLE|9=SAFE),
            HK,{HOUSEKEEPING},volts,16,8,uint,poly(0|0.1),V
            HK,{HOUSEKEEPING},wide,24,64,uint,,
            HK,{HOUSEKEEPING},name,88,24,string,,
            ''')
        for window_s in self.windows():
            run = self.launch(f'''
                step,action,parameter,method,value,tolerance,timeout_s,requirement,on_fail
                power,case,,,,,,EPS-1,
                bus,check,volts,eq,3.2,0.1,60,,
                both,check,volts,gt,3,,{window_s},EPS-2,warn
                ,and,mode,eq,SAFE,,,,
                wide,record,wide,,,,,,
                name,record,name,,,,,,
                ''').wait(1)
        columns = 'case', 'step', 'requirement', 'parameter', 'value', 'unit', 'low', 'high', 'verdict', 'step_verdict'
        rows = [[row[name] for name in columns] for row in read_csv(run.folder / 'measurements.csv')]
        self.assertEqual(rows, [
            ['power', 'bus', 'EPS-1', 'HK.volts', '3.3', 'V', '3.1', '3.3', 'pass', 'pass'],
            ['power', 'both', 'EPS-1|EPS-2', 'HK.volts', '3.3', 'V', '3', '', 'pass', 'fail'],
            ['power', 'both', 'EPS-1|EPS-2', 'HK.mode', 'IDLE', '', '9', '9', 'fail', 'fail'],
            ['power', 'wide', 'EPS-1', 'HK.wide', str(2**64 - 1), '', '', '', 'unjudged', ''],
            ['power', 'name', 'EPS-1', 'HK.name', "'=SN", '', '', '', 'unjudged', '']])
