"""Judging a recorded run again."""
import contextlib
import os
import shutil
import signal
import sqlite3
import struct

from console_case import ConsoleCase
from harness import BUILD, campaign, query
from harness.fleet import DEAD, HOUSEKEEPING, NOOP, SAFE, FleetCase, events, stalled

COLUMNS = 'step,action,command,parameter,method,value,when,timeout_s,delay_s,on_fail\n'
FAULTY = ('frame500', BUILD / 'tests' / 'plugins' / 'faulty.so')


class Rejudging:
    def assert_same(self, run, *arguments):
        def rows(process):
            return [[row[key] for key in ('satellite', 'step', 'command', 'verdict', 'delivery')]
                    for row in process.results()]

        def alarms(process):
            return sorted((alarm['satellite'], alarm['name'], alarm['status'])
                          for alarm in events(process.folder, 'alarm'))
        again = self.rejudge(run, *arguments, status=run.status)
        self.assertEqual(rows(again), rows(run), again.transcript())
        self.assertEqual(alarms(again), alarms(run))
        self.assertIn('No verdict has changed', again.stdout)
        return again


class Recorded(Rejudging, FleetCase):
    def setUp(self):
        super().setUp()
        self.sat = self.add_satellite()

    def record(self, rows, *arguments, **options):
        return self.launch(COLUMNS + rows.replace(' ', ''), '--record', *arguments, **options)

    def record_in_a_window(self, rows, status, shortest_s=1):
        """The rows have `{0}` for a window that needs packets, and `{1}` for half as long again."""
        for window_s in self.windows(shortest_s):
            self.sat = self.add_satellite()
            run = self.record(rows.format(window_s, 1.5 * window_s)).wait()
        return run.wait(status)

    def corrected(self, run, status):
        return self.rejudge(run, '--campaign', 'campaign.yaml', status=status)


class Unchanged(Recorded):
    def test_every_kind_of_step_on_shared_sockets(self):
        self.add_satellite('B', self.sat.front).on(NOOP, status=5)
        self.add_satellite('C').on(DEAD, status=None)
        run = self.record('''\
            g,guard,,mode,lt,5,,,,warn
            ,repeat,,,,3,,,,
            ,,NOOP,,,,,,,warn
            ,end,,,,,,,,
            ,record,,count,,,,,,
            ,check,,mode,eq,0,,,,
            ,check,,mode,eq,3,never,0.5,,
            ,if,,mode,eq,1,,,,
            ,,NOOP,,,,,,,
            ,end,,,,,,,,
            ,,DEAD,,,,,0.5,,alarm
            ,,MARK,,,,,,,
            ,,SAFE,,,,,,0.3,
            ,,SAFE,mode,eq,9,after,0.5,,warn
            ,,NOOP,mode,eq,1,before,,,
            ,,NOOP,,,,,,,
            ,cleanup,,,,,,,,
            ,,NOOP,,,,,,,
            ''').wait(1)
        self.assertLessEqual({'pass', 'fail', 'error', 'unjudged', 'not_run'}, set(run.verdicts()))
        connections = self.sat.front.connections_seen
        self.assert_same(run, '--campaign', 'campaign.yaml', '--procedure', 'procedure.csv')
        for name in ('campaign.yaml', 'commands.csv', 'telemetry.csv', 'procedure.csv'):
            os.remove(self.folder / name)
        again = self.assert_same(run)
        self.assertEqual(self.sat.front.connections_seen, connections)
        self.assertEqual(*(sorted((one['satellite'], one['value']) for one in events(process.folder, 'sample'))
                           for process in (run, again)))
        self.assertIn('re-judged', (again.folder / 'report.html').read_text().lower())

    def test_demo_from_another_folder(self):
        run = self.start_run('demo', '--faults', '--record').wait(1)
        self.assertEqual(self.rejudge(run, cwd='/', status=1).verdicts(), run.verdicts())
        self.copy_examples()
        self.assert_same(run, '--campaign', 'configs/demo/campaign.yaml')

    def test_step_cut_off_by_a_stop_stays_an_error(self):
        # The check waits the lag out, and after a stop it bears no longer a silence than that.
        for window_s in self.windows(0.5):
            self.sat = self.add_satellite(lag_s=window_s / 2)
            run = self.record(',,DEAD,,,,,,,\n'
                              ',,NOOP,,,,,,,\n'
                              ',cleanup,,,,,,,,\n'
                              ',check,,mode,eq,77,,60,,\n')
            self.sat.wait_for_commands(1)
            run.send_signal(signal.SIGINT)
            self.wait_for_events(run, 'stopped')
            self.sat.put(HOUSEKEEPING, 1, bytes([77]))
            run.wait()
        self.assertEqual(run.wait(1).verdicts(), ['error', 'not_run', 'pass'])
        self.assert_same(run)

    def test_killed_and_resumed(self):
        run = self.record('g,guard,,mode,lt,5,,,,warn\n'
                          ',,NOOP,,,,,,,\n'
                          ',,DEAD,,,,,,,warn\n'
                          ',,NOOP,,,,,,,\n'
                          ',,SAFE,,,,,,1,\n')
        self.sat.wait_for_commands(2)
        self.wait_for_events(run, 'result')
        self.kill(run)
        self.assertEqual(self.rejudge(run, status=1).verdicts(), ['pass', 'error'])
        resumed = self.resume(run).wait(1)
        self.assertEqual(sorted(resumed.verdicts()), ['error', 'fail', 'pass', 'pass', 'pass'])
        self.assert_same(resumed)

    def test_each_sitting_is_judged_by_its_own_inputs(self):
        run = self.record(',,DEAD,,,,,3600,,warn\n' * 3 + ',check,,mode,eq,5,,60,,\n')
        for count, arguments in ((1, ()), (2, ('--inputs', 'current')), (3, ())):
            self.sat.wait_for_commands(count)
            self.kill(run)
            if arguments:
                procedure = self.folder / 'procedure.csv'
                procedure.write_text(procedure.read_text().replace('eq,5', 'eq,0'))
            run = self.resume(run, *arguments)
        self.assertEqual(run.wait(1).verdicts(), ['error'] * 3 + ['pass'])
        self.assert_same(run)

    def test_cleanup_whose_delay_had_no_value(self):
        run = self.launch('action,command,arguments,delay_s\n'
                          'set,,zero=@mode\n'
                          'set,,pause=1/$zero\n'
                          'cleanup\n'
                          ',MARK,,$pause\n').wait(1)
        for each in (run, self.assert_same(run)):
            self.assertIn('its delay_s or timeout_s has no value', each.results()[-1]['reason'])

    def test_worker_that_died(self):
        run = self.launch('action,command,transform\n'
                          ',NOOP,\n'
                          ',MARK,faulty(crash in apply)\n'
                          'cleanup,,\n'
                          ',MARK,\n',
                          '--record', plugins=FAULTY).wait(1)
        self.assertEqual(run.verdicts(), ['pass', 'error', 'unjudged'])
        self.assert_same(run)

    def test_second_link_with_telemetry_over_tcp_that_drops(self):
        other = self.front_end(period_s=0.02)
        other.send_datagram = other.send_stream
        listener = other.satellite(1, {HOUSEKEEPING: b'\0\7'})
        radio = other.link(1, stale_after_s=60)
        radio['telemetry'] = radio['command']
        self.write('campaign.yaml', campaign({'A': {'wire': self.links['A'], 'radio': radio}}))
        self.write('procedure.csv', '''
            action,command,link,parameter,method,value,when,on_fail,timeout_s
            check,,radio,mode,eq,7,,,60
            ,NOOP,wire,,,,,,
            ,MARK,radio,mode,eq,7,always,warn,60
            check,,radio,mode,eq,7,,,60
            ''')
        run = self.start_run('run', 'campaign.yaml', 'procedure.csv', '--record')
        listener.wait_for_commands(1)
        self.sat.wait_rounds(10)
        other.hang_up()
        self.assertEqual(run.wait(1).verdicts(), ['pass', 'pass', 'error', 'pass'])
        self.assert_same(run)

    def test_links_that_were_read_out_of_order(self):
        other = self.front_end(period_s=0.02)
        other.satellite(1, {HOUSEKEEPING: bytes(2)})
        links = {'wire': self.sat.front.link(1, stale_after_s=1.5), 'radio': other.link(1, stale_after_s=1.5)}
        self.write('campaign.yaml', campaign({'A': links}))
        self.write('procedure.csv', '''
            step,action,command,link,parameter,method,value
            g,guard,,wire,mode,lt,100
            h,guard,,radio,mode,lt,100
            ,,DEAD,wire,,,
            ''')
        run = self.start_run('run', 'campaign.yaml', 'procedure.csv', '--record')
        self.sat.wait_for_commands(1)
        with stalled(run):
            self.sat.wait_rounds(90)
        self.sat.put(HOUSEKEEPING, 1, bytes([77]))
        self.assert_same(run.wait())


class Operator(Rejudging, ConsoleCase):
    def operate(self, lag_s):
        """DEAD fails at once, by the note that it leaves."""
        dead = ('send,DEAD,pause,count,inc,1,,60\n'
                'and,,,note,eq,x,never,\n')
        self.prepare(f'action,command,on_fail,parameter,method,value,when,timeout_s\n{dead}send,PING\n{dead}', 'A',
                     lag_s=lag_s)
        satellite = self.satellites['A']
        satellite.on(4, lambda _: satellite.put(0x10, 2, b'x'))
        shutil.rmtree(self.folder / 'out', ignore_errors=True)
        run = self.start_procedure('--record', '--web', '--web-listen', '127.0.0.1:0')
        client, asked = self.attach(), set()
        self.set_volts('A', 250)
        for choice in ('resend', 'judge', 'skip'):
            client.wait_until(lambda: any(one['question'] not in asked for one in client.view.get('questions', [])))
            question = client.view['questions'][-1]
            asked.add(question['question'])
            if choice == 'judge':
                satellite.put(0x10, 2, b'\0')
                satellite.add(0x10, 0)
            self.assertIsNone(client.request('answer', satellite='A', question=question['question'], choice=choice,
                                             reason='as agreed'))
        return run.wait()

    def test_retries_and_limits(self):
        for window_s in self.windows():  # an effect that is slower than the lag would add an alarm
            run = self.operate(lag_s=window_s / 4)
        self.assertIn('skipped', run.wait(1).verdicts())
        again = self.assert_same(run)
        self.assertEqual([answer['text'] for answer in events(again.folder, 'answer')], ['as agreed'] * 3)
        self.assertEqual([alarm['name'] for alarm in events(again.folder, 'alarm')], ['HK.volts'])
        self.assertTrue(events(again.folder, 'trend'))
        self.correct('limits.csv', '100,200', '251,252')
        self.assertEqual(events(self.rejudge(run, '--campaign', 'campaign.yaml').folder, 'alarm'), [])


class Corrected(Recorded):
    def test_wrong_criterion_is_mended(self):
        self.correct('commands.csv', 'eq,9', 'eq,8')
        run = self.record_in_a_window('s,,SAFE,,,,,{0},,warn\n'
                                      ',,NOOP,,,,,,,\n', 1)
        self.correct('commands.csv', 'eq,8', 'eq,9')
        self.write('procedure.csv', 'not this one')
        again = self.corrected(run, 0)
        self.assertEqual((run.verdicts(), again.verdicts()), (['fail', 'pass'], ['pass', 'pass']))
        self.assertIn('A, step s SAFE: fail -> pass', again.stdout)
        self.assert_same(run)

    def test_a_stop_counts_only_if_it_left_something_out(self):
        for rest, status in ((',,\n', 0), (',,\n,cleanup\n,check,,mode,lt,5\n', 0), (',9,\n', 1),
                             (',,\n,wait,,,,,,,9\n', 1)):
            with self.subTest(rest):
                run = self.record('s,check,,mode,eq,77,before,' + rest).wait(1)
                self.correct('procedure.csv', 'eq,77', 'ne,77')
                again = self.rejudge(run, '--procedure', 'procedure.csv', status=status)
                self.assertEqual(set(again.verdicts()), {'pass'})
                self.assertEqual('Cut short' in again.stdout, status == 1)

    def test_a_result_that_is_dated_before_its_window_is_judged_again(self):
        run = self.record('s,check,,mode,eq,77,before,,,\n').wait(1)
        with contextlib.closing(sqlite3.connect(run.folder / 'run.db')) as record, record:
            record.execute('PRAGMA journal_mode = WAL')
            record.execute('UPDATE seal SET digest = ?', ('-' * 64,))
            record.execute("UPDATE events SET at = (SELECT at - 1000 FROM events WHERE kind = 'window') "
                           "WHERE kind IN ('finding', 'result', 'stopped', 'position', 'finished')")
        self.correct('procedure.csv', 'eq,77', 'ne,77')
        self.assertEqual(self.rejudge(run, '--procedure', 'procedure.csv').verdicts(), ['pass'])

    def test_evidence_ends_at_the_next_command(self):
        self.correct('commands.csv', 'DEAD,', '*,,,,count,inc,1,\nDEAD,')
        self.sat.on(SAFE, lambda _: (self.sat.put(HOUSEKEEPING, 1, b'\x09'), self.sat.add(HOUSEKEEPING, 0)))
        self.sat.on(DEAD, lambda _: (self.sat.put(HOUSEKEEPING, 1, bytes([77])), self.sat.add(HOUSEKEEPING, 0)))
        run = self.record(',,SAFE,,,,,,,\n'
                          ',,DEAD,,,,,,,\n'
                          ',,NOOP,,,,,,,\n').wait(0)
        self.correct('commands.csv', 'eq,9', 'eq,77')
        again = self.corrected(run, 1)
        self.assertEqual(again.verdicts(), ['error', 'pass', 'pass'])
        self.assertIn('next command went out', again.results()[0]['reason'])

    def test_whole_window_can_fail(self):
        run = self.record_in_a_window(',,SAFE,,,,,{0},{1},\n'
                                      ',,NOOP,,,,,,,\n', 0)
        self.correct('commands.csv', 'eq,9', 'eq,8')
        again = self.corrected(run, 1)
        self.assertEqual(again.verdicts(), ['fail', 'pass'])

    def test_other_bytes_are_no_pass(self):
        run = self.record(',,SAFE,,,,,,,\n'
                          ',,NOOP,,,,,,,\n').wait(0)
        self.correct('commands.csv', f'SAFE,{SAFE},', f'SAFE,{SAFE},01')
        again = self.corrected(run, 1)
        self.assertEqual(again.verdicts(), ['error', 'pass'])
        self.assertIn('other bytes', again.results()[0]['reason'])

    def test_baseline_must_have_settled(self):
        self.links['A']['lag_s'] = 50
        run = self.record(',,MARK,,,,,,,\n'
                          ',,SAFE,,,,,,,\n').wait(0)
        self.correct('commands.csv', 'eq,9,once', 'inc,9,')
        again = self.corrected(run, 1)
        self.assertEqual(again.verdicts(), ['unjudged', 'error'])
        self.assertEqual(again.results()[1]['delivery'], 'accepted')
        self.assertNotIn('Not sent', again.results()[1]['reason'])

    def test_guard_is_judged_over_its_own_span(self):
        run = self.record('''\
            g,guard,,mode,gt,0,,,,warn
            ,,SAFE,,,,,,0.3,
            ,unguard,,,,g,,,,
            ,,NOOP,,,,,,0.3,
            ''').wait(1)
        for criterion, verdicts in (('count,eq,0', ['pass', 'pass']), ('mode,lt,5', ['fail', 'pass', 'pass'])):
            with self.subTest(criterion):
                self.write('new.csv', (self.folder / 'procedure.csv').read_text().replace('mode,gt,0', criterion))
                self.assertEqual(sorted(self.rejudge(run, '--procedure', 'new.csv').verdicts()), verdicts)

    def test_plugin_that_exits_is_no_success(self):
        # The first check waits for a packet, which the rule then has as its baseline.
        run = self.record(',check,,count,lt,5,,,,\n'
                          ',check,,count,eq,0,,,,\n', plugins=FAULTY).wait(0)
        self.correct('procedure.csv', 'eq,0', 'faulty,exit in sample')
        # The exit leaves a capture open, and LeakSanitizer cannot see what such a stream still holds.
        again = self.rejudge(run, '--procedure', 'procedure.csv', status=1, env={'ASAN_OPTIONS': 'detect_leaks=0'})
        self.assertIn('called exit', again.stderr)


class Damaged(Recorded):
    def test_no_cut_of_the_capture_gives_a_pass_without_evidence(self):
        run = self.record_in_a_window('g,guard,,mode,lt,5,,,,\n'
                                      ',,NOOP,,,,,,,\n'
                                      ',check,,mode,eq,3,never,{0},,\n', 0, shortest_s=0.5)
        (check_opened,), = query(run.folder / 'run.db', "SELECT max(at) FROM events WHERE kind = 'window'")
        with contextlib.closing(sqlite3.connect(run.folder / 'run.db')) as record, record:
            record.execute('PRAGMA journal_mode = WAL')
            record.execute('UPDATE seal SET digest = ?', ('-' * 64,))  # as in a run that was killed
        path = run.folder / 'traffic' / 'A.pcap'
        self.spawn('zstd', '-d', '--rm', path.with_name('A-000001.pcap.zst'), '-o', path).wait(0)
        whole, cut = path.read_bytes(), 24
        while (head := struct.unpack_from('<3I', whole, cut))[:2] <= divmod(check_opened, 10**9):
            cut += 16 + head[2]
        cut += 16 + head[2]  # after the first record of the check's window
        for size in (0, 24, cut, cut + 5):
            with self.subTest(size):
                path.write_bytes(whole[:size])
                verdicts = self.rejudge(run, status=1).verdicts()
                self.assertEqual(sorted(verdicts), ['error', 'error', 'pass' if size > 24 else 'error'])
        shutil.rmtree(path.parent)
        again = self.rejudge(run, status=1)
        self.assertEqual(again.verdicts(), ['error'] * 3)
        self.assertIn('A.pcap', (again.folder / 'report.html').read_text())

    def test_refusals(self):
        run = self.record(',,NOOP,,,,,,,\n').wait(0)
        self.assertIn('--out', self.satrun('rejudge', run.folder, status=2).stderr)
        self.assertIn('never overwritten', self.satrun('rejudge', run.folder, '--out', run.folder, status=2).stderr)
        self.assertIn('itself re-judged', self.rejudge(self.rejudge(run, status=0), status=2).stderr)
        self.correct('procedure.csv', 'NOOP', 'SAFE')
        refused = self.rejudge(run, '--procedure', 'procedure.csv', status=2)
        self.assertIn('procedure.csv:2', refused.stderr)
        self.assertFalse(refused.folder.exists())
        self.write('other.yaml', campaign({'Z': self.links['A']}))
        self.assertIn("'A'", self.rejudge(run, '--campaign', 'other.yaml', status=2).stderr)

    def test_an_end_can_neither_gain_nor_lose_its_criterion(self):
        run = self.record(',repeat,,,,1,,,,\n,,NOOP,,,,,,,\nplain,end,,,,,,,,\n'
                          ',repeat,,,,1,,,,\nuntil,end,,mode,ne,99,,,,\n').wait(0)
        procedure = (self.folder / 'procedure.csv').read_text()
        for old, new, line in ('plain,end,,,,', 'plain,end,,mode,eq,99', 4), ('mode,ne,99', ',,', 6):
            (self.folder / 'procedure.csv').write_text(procedure.replace(old, new))
            self.assertIn(f'procedure.csv:{line}: this is not what the run did',
                          self.rejudge(run, '--procedure', 'procedure.csv', status=2).stderr)

    def test_decode_reads_the_capture(self):
        run = self.record(',,SAFE,,,,,,,\n').wait(0)
        decoded = self.satrun('decode', 'telemetry.csv', run.folder / 'traffic' / 'A.pcap', '--adapter', 'frame500',
                              status=0)
        self.assertRegex(decoded.stdout, r'mode,9\b')
        self.assertEqual(decoded.stderr, '')
