"""Runs that satrun 0.1 recorded, in the folder format_1, with what it reported of them."""
import contextlib
import shutil
import sqlite3

from harness import SOURCE, campaign, query, read_csv
from harness.fleet import MARK, SAFE, FleetCase, events

FIXTURES = SOURCE / 'tests/e2e/format_1'
VIEWS = ('results', 'sent', 'samples', 'alarms', 'log')


class Format1(FleetCase):
    def unpack(self, name):
        """Makes the run's folder, and writes the files that the run read."""
        self.run_folder = shutil.copytree(FIXTURES / name, self.folder / name)
        self.record = self.run_folder / 'run.db'
        with contextlib.closing(sqlite3.connect(self.record)) as record:
            record.executescript((self.run_folder / 'run.sql').read_text(encoding='utf-8'))
        self.original = self.record.read_bytes()
        for path, content in query(self.record, 'SELECT path, bytes FROM inputs JOIN contents USING (sha256)'):
            self.write(path, content)


class Whole(Format1):
    """It has guards that hold and break, a lock, limit sets, a proposal, and TCP telemetry that drops in a check."""

    def setUp(self):
        super().setUp()
        self.unpack('whole')

    def tearDown(self):
        self.assertEqual(self.record.read_bytes(), self.original)
        self.assertEqual([path.name for path in self.run_folder.glob('*.db*')], ['run.db'])

    def rejudge_whole(self, *arguments):
        again = self.start_run('rejudge', 'whole', *arguments).wait(1)
        return again, {row['step']: row['verdict'] for row in again.results()}

    def limit_alarms(self, run):
        return [alarm['status'] for alarm in events(run.folder, 'alarm') if alarm['name'] == 'link status.mode']

    def test_reports_are_as_they_were(self):
        (self.run_folder / 'results.csv').unlink()
        summary = self.satrun('report', 'whole', status=1).stdout
        self.assertIn('4 pass, 2 unjudged, 2 fail; 1 alarm; 3 warnings', summary)
        self.assertEqual(read_csv(self.run_folder / 'results.csv'),
                         [{**row, 'case': '', 'requirement': '', 'arguments': '', 'serial': ''}
                          for row in read_csv(FIXTURES / 'whole/results.csv')])
        self.assertIn('link status.count,inc,1', (self.run_folder / 'proposals.csv').read_text(encoding='utf-8'))
        self.satrun('compare', 'whole', 'whole', status=0)

    def test_the_history_knows_a_repeat_of_single_rows(self):
        repeat = shutil.copytree(self.run_folder, self.folder / 'repeat')
        with contextlib.closing(sqlite3.connect(repeat / 'run.db')) as record, record:
            record.execute("INSERT INTO options VALUES (1, '--rows=A,2')")
        for folder, cases in (('whole', 'all'), ('repeat', 'some')):
            self.satrun('history', folder, '--out', 'history', status=0)
            self.assertEqual({(row['last'], row['last_cases']) for row in read_csv(self.folder / 'history/units.csv')},
                             {('failed', cases)})

    def test_rejudging_changes_nothing(self):
        again, verdicts = self.rejudge_whole()
        self.assertEqual(verdicts, {row['step']: row['verdict'] for row in read_csv(FIXTURES / 'whole/results.csv')})
        self.assertEqual(self.limit_alarms(again), ['alarm', 'cleared'])
        for view in VIEWS:
            columns = f"SELECT name FROM pragma_table_info('{view}')"
            self.assertEqual(query(again.folder / 'run.db', columns), query(self.record, columns))

    def test_corrected_limit_clears_the_alarm_of_a_packet_named_like_a_link(self):
        self.correct('limits.csv', 'mode,8', 'mode,10')
        self.assertEqual(self.limit_alarms(self.rejudge_whole('--campaign', 'campaign.yaml')[0]), [])

    def test_guard_that_broke_still_ends_at_its_unguard(self):
        self.correct('procedure.csv', 'count,lt,1', 'mode,lt,5')
        self.assertNotIn('breaks', self.rejudge_whole('--procedure', 'procedure.csv')[1])

    def test_loss_in_a_checks_window_still_counts(self):
        self.correct('procedure.csv', 'count,eq,1,,,5', 'mode,eq,7,always,,0.6')
        again, verdicts = self.rejudge_whole('--procedure', 'procedure.csv')
        self.assertEqual(verdicts['radio'], 'error', again.transcript())


class Interrupted(Format1):
    """It was killed in the window of DEAD, in the second of two rounds, with a guard in force."""

    def test_resume_sends_nothing_twice_and_keeps_the_guard(self):
        self.unpack('interrupted')
        before = {view: query(self.record, f'SELECT * FROM {view}') for view in VIEWS[:-1]}
        satellite = self.add_satellite()
        self.write('campaign.yaml', campaign(self.links))
        resumed = self.start('resume', 'interrupted', '--inputs', 'current', '--after-reboot', 'continue',
                             folder=self.run_folder).wait(1)
        self.assertEqual(satellite.command_ids(), [SAFE, MARK], resumed.transcript())
        self.assertEqual(sorted((row['step'], row['round'], row['verdict']) for row in resumed.results()),
                         [('dead', '1', 'fail'), ('dead', '2', 'error'), ('g', '', 'fail'), ('last', '', 'unjudged'),
                          ('noop', '1', 'pass'), ('noop', '2', 'pass'), ('safe', '', 'pass')])
        for view, rows in before.items():
            self.assertEqual(query(self.run_folder / 'run-format-1.db', f'SELECT * FROM {view}'), rows)
            migrated = query(self.record, f'SELECT * FROM {view}')[:len(rows)]
            self.assertEqual([row[1:] for row in migrated], [row[1:] for row in rows])
