"""The traffic that every run keeps, and `satrun values`."""
import csv
import io
import json
import os
import random
import shutil
import signal
import unittest
from datetime import datetime, timedelta, timezone

from harness import LONG_LAG_S, wait_until
from harness.fleet import HOUSEKEEPING, NOOP, FleetCase, events

ENDLESS = 'action,command,delay_s\nsend,NOOP\nwait,,600\ncleanup\nsend,SAFE\n'
LONE, NOISE = 0x20, 0x21


class PastCase(FleetCase):
    """Only the test sends the packet LONE, so it knows each value."""

    def setUp(self):
        super().setUp()
        self.sat = self.add_satellite()
        self.dictionary = (self.folder / 'telemetry.csv').read_text().replace('type', 'type,conversion,unit')
        self.describe('poly(0|0.1)')

    def describe(self, conversion):
        self.write('telemetry.csv', f'{self.dictionary}LONE,{LONE},volts,0,16,uint,{conversion},V\n'
                                    f'LONE,{LONE},state,16,8,uint,enum(0=OFF|1==ON)\n')

    def send(self, *raws, satellite=None):
        for raw in raws:
            (satellite or self.sat).emit(LONE, raw.to_bytes(2, 'big') + bytes([raw % 2]))

    def rows(self, run, *arguments):
        return list(csv.DictReader(io.StringIO(self.satrun('values', run.folder, *arguments, status=0).stdout)))

    def values(self, run, *arguments):
        return [row['value'] for row in self.rows(run, *arguments)]

    def run_sending(self, *raws, **options):
        self.sat.on(NOOP, lambda command: (self.send(*raws), self.sat.add(HOUSEKEEPING, 0)))
        return self.launch('command\nNOOP\n', **options).wait(0)


class Values(PastCase):
    def test_values_come_from_the_runs_own_dictionary_in_any_folder(self):
        run = self.run_sending(33, 34)
        self.describe('poly(0|5)')
        run.folder = shutil.move(run.folder, self.folder / 'moved')
        self.assertEqual([[row[key] for key in ('satellite', 'parameter', 'value', 'unit')]
                          for row in self.rows(run, 'volts', 'LONE.state')],
                         [['A', 'LONE.volts', '3.3', 'V'], ['A', 'LONE.state', "'=ON", ''],
                          ['A', 'LONE.volts', '3.4', 'V'], ['A', 'LONE.state', 'OFF', '']])

    def test_a_plugins_conversion(self):
        self.describe('lua(raw * 2)')
        self.assertEqual(self.values(self.run_sending(21, plugins=('frame500', 'lua')), 'volts'), ['42'])

    def test_satellites_of_several_workers_are_in_the_order_of_time(self):
        self.add_satellite('B')
        run = self.launch('action,parameter,method,value,delay_s\ncheck,count,ge,0,0.3\n').wait(0)
        rows = self.rows(run, 'count')
        self.assertEqual({row['satellite'] for row in rows}, {'A', 'B'})
        self.assertEqual([row['utc'] for row in rows], sorted(row['utc'] for row in rows))
        self.assertEqual(self.rows(run, 'count', '--only', 'B'), [row for row in rows if row['satellite'] == 'B'])

    def test_times_in_a_zone(self):
        run = self.run_sending(10)
        row, = self.rows(run, 'volts')
        at = datetime.fromisoformat(row['utc']).replace(tzinfo=timezone.utc).astimezone(timezone(timedelta(hours=8)))
        times = '--from', f'{at:%H:%M}', '--to', f'{at + timedelta(minutes=1):%H:%M}'
        self.assertEqual([found['time'] for found in self.rows(run, 'volts', *times, '--zone', 'UTC+8')],
                         [at.isoformat(' ', 'milliseconds')])
        missed = self.satrun('values', run.folder, 'volts', *times, status=0)
        self.assertRegex(missed.stderr, '(?s)read as UTC.*No values were found. The run lasted from')

    def test_a_date_alone_is_the_whole_day(self):
        run = self.run_sending(10)
        day = self.rows(run, 'volts')[0]['utc'][:10]
        self.assertEqual(self.values(run, 'volts', '--from', day, '--to', day), ['1'])

    def test_refusals(self):
        run = self.run_sending()
        for words, complaint in (('vols', "did you mean 'volts'"), ('volts --only Z', 'no such satellite'),
                                 ('volts --from noon', "--from 'noon': write a time"), ('volts --zone CST', 'zone'),
                                 ('volts --from +2s --to +1s', 'is before --from')):
            refused = self.satrun('values', run.folder, *words.split(), status=2)
            self.assertIn(complaint, refused.stderr)
            self.assertEqual(refused.stdout, '')

    def test_a_live_run_and_its_resume_with_another_calibration(self):
        run = self.launch(ENDLESS)
        self.sat.wait_for_commands()
        self.send(10)
        wait_until(lambda: self.values(run, 'volts') == ['1'], 'the value')
        self.kill(run)
        self.describe('poly(0|5)')
        resumed = self.resume(run, '--inputs', 'current')
        wait_until(lambda: len([link for link in events(run.folder, 'link') if link['status'] == 'up']) > 1, 'links')
        self.send(10)
        wait_until(lambda: self.values(run, 'volts') == ['1', '50'], 'both values')
        resumed.send_signal(signal.SIGINT)
        resumed.wait(1)
        series, = json.loads(self.satrun('values', run.folder, 'volts', '--json', status=0).stdout)['series']
        self.assertEqual([value for _, value in series['points']], [1, None, 50])

    def test_thinning_keeps_the_extremes(self):
        run = self.run_sending(*[50] * 20, 900, *[50] * 20, 0, *[60] * 20)
        answer = json.loads(self.satrun('values', run.folder, 'volts', 'state', '--json', '--points', 1).stdout)
        self.assertEqual([value for _, value in answer['series'][0]['points']], [5, 90, 0, 6])
        self.assertEqual(answer['series'][1]['labels'], {'0': 'OFF'})

    def test_a_page_has_a_plot_for_each_parameter(self):
        run = self.run_sending(50, 901, 50)
        self.assertEqual(self.satrun('values', run.folder, 'volts', 'state', '--plot', 'p.html', status=0).stdout, '')
        page = (self.folder / 'p.html').read_text(encoding='utf-8')
        self.assertEqual(page.count('<figure'), 2)
        self.assertRegex(page, '(?s)LONE.state.*OFF.*LONE.volts')
        self.satrun('values', run.folder, 'volts', '--plot', run.folder / 'run.db', status=2)

    def test_a_held_satellites_traffic_is_kept(self):
        run = self.launch(ENDLESS)
        self.sat.wait_for_commands()
        self.send(10)
        self.kill_supervisor(run)
        self.send(20)
        wait_until(lambda: self.values(run, 'volts') == ['1', '2'], 'the values')


class Traffic(PastCase):
    def test_only_the_newest_is_kept_and_nothing_passes_without_its_evidence(self):
        run = self.launch(ENDLESS, '--traffic-mb', 1)
        self.sat.wait_for_commands()
        noise, sent = random.Random(1), []

        def flood():
            for _ in range(200):
                self.sat.emit(NOISE, noise.randbytes(400))
            sent.append(len(sent) + 1)
            self.send(10 * sent[-1])
            return any('being deleted' in note['text'] for note in events(run.folder, 'note'))
        wait_until(flood, 'old traffic to go')
        # After a stall, the whole flood may have come at once and be gone.
        wait_until(lambda: self.send(65530) or '6553' in self.values(run, 'volts'), 'a value after the flood')
        run.send_signal(signal.SIGINT)
        run.wait(1)
        self.assertLessEqual(sum(path.stat().st_size for path in (run.folder / 'traffic').iterdir()), 10**6)
        kept = self.satrun('values', run.folder, 'volts', status=0)
        self.assertIn('Values are missing', kept.stderr)
        self.assertNotIn('1', self.values(run, 'volts'))
        rows = self.rows(run, 'volts')
        last = rows[-1]['utc']
        self.assertEqual(self.rows(run, 'volts', '--from', last), [row for row in rows if row['utc'] == last])
        self.assertNotIn('pass', self.start_run('rejudge', run.folder).wait(1).verdicts())
        self.satrun('verify', run.folder, status=0)

    def test_traffic_that_cannot_be_written_fails_only_a_run_that_wanted_all(self):
        self.links['A']['lag_s'] = LONG_LAG_S
        for arguments, level, status in ((), 'warning', 0), (('--record',), 'alarm', 1):
            del self.sat.commands[:]
            self.sat.put(HOUSEKEEPING, 1, b'\0')
            run = self.launch('command\nNOOP\nDEAD\n', *arguments)
            self.sat.wait_for_commands(2)
            os.rename(run.folder / 'traffic', run.folder / 'gone')
            self.sat.put(HOUSEKEEPING, 1, bytes([77]))
            self.assertEqual(run.wait(status).verdicts(), ['pass', 'pass'])
            self.assertEqual([(alarm['name'], alarm['status']) for alarm in events(run.folder, 'alarm')],
                             [('traffic', level)])

    def test_a_damaged_file_is_named(self):
        run = self.run_sending(10)
        path, = (run.folder / 'traffic').iterdir()
        path.write_bytes(path.read_bytes()[:-9])
        self.assertIn(path.name, self.satrun('values', run.folder, 'volts', status=0).stderr)

    @unittest.skipUnless(shutil.which('tshark'), 'needs tshark')
    def test_wireshark_reads_a_part(self):
        run = self.run_sending(0x1234)
        shown = self.spawn('tshark', '-r', run.folder / 'traffic' / 'A-000001.pcap.zst', '-Y', 'udp', '-T', 'fields',
                           '-e', 'udp.payload').wait(0)
        self.assertIn('123400', shown.stdout)
