"""A sealed run that satrun 0.2 recorded, in the folder format_2. Never change it to suit the code.

It reads the thermostat into $old, powers the satellite from a supply, sets $old+5 and puts it back.
The step `wrong` fails.
"""
import csv
import itertools
import shutil

from harness import SOURCE, Case, read_csv

FIXTURE = SOURCE / 'tests/e2e/format_2'
DIGEST = '3a95b7bfa2840891a4051b0563d31024627084b9746de6289dee92e0cea05aa4'


def verdicts(rows):
    return {row['step']: row['verdict'] for row in rows}


class Format2(Case):
    def setUp(self):
        super().setUp()
        self.run_folder = shutil.copytree(FIXTURE / 'run', self.folder / 'run')
        self.results = read_csv(FIXTURE / 'results.csv')

    def tearDown(self):
        self.satrun('verify', 'run', '--digest', DIGEST, status=0)

    def test_reports_are_as_they_were(self):
        summary = self.satrun('report', 'run', status=1).stdout
        self.assertIn('5 pass, 1 fail; 1 warning', summary)
        self.assertIn(DIGEST, (self.run_folder / 'report.html').read_text(encoding='utf-8'))
        # A later satrun may add columns.
        self.assertEqual([{column: row[column] for column in self.results[0]}
                          for row in read_csv(self.run_folder / 'results.csv')], self.results)

    def test_seal_covers_the_traffic(self):
        changed = shutil.copytree(self.run_folder, self.folder / 'changed')
        with open(changed / 'traffic/PSU-1-000001.pcap.zst', 'ab') as file:
            file.write(b'\0')
        self.assertIn('PSU-1-000001.pcap.zst', self.satrun('verify', 'changed', status=1).transcript())

    def test_rejudging_changes_nothing(self):
        self.assertEqual(verdicts(self.start_run('rejudge', 'run').wait(1).results()), verdicts(self.results))

    def test_corrected_criterion_is_judged_on_the_equipments_traffic(self):
        self.write('procedure.csv', (FIXTURE / 'procedure.csv').read_text().replace('gt,12.5', 'gt,11.5'))
        again = self.start_run('rejudge', 'run', '--procedure', 'procedure.csv').wait(0)
        self.assertEqual(verdicts(again.results()), {**verdicts(self.results), 'wrong': 'pass'})

    def test_values_come_from_the_traffic(self):
        for parameter, course in ('setpoint', ['15', '20', '15']), ('psu.output', ['OFF', 'ON', 'OFF']):
            rows = csv.DictReader(self.satrun('values', 'run', parameter, status=0).stdout.splitlines())
            self.assertEqual([value for value, _ in itertools.groupby(row['value'] for row in rows)], course)
