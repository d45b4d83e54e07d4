"""`satrun history`: what counts, and that nothing looks better than it was."""
import itertools
import os
import re
import shutil
import sqlite3
from contextlib import closing
from urllib.parse import unquote

from floor_case import MARKUP, FloorCase
from harness import PROGRAM, read_csv, wait_until
from harness.fleet import HOUSEKEEPING, NOOP
from harness.workbook import workbook

# With `before`, the first packet decides a check, so one that fails need not last its window.
PROCEDURE = '''
    step,action,command,parameter,method,value,timeout_s,requirement,when
    level,case,,,,,,REQ-1
    high,check,,mode,between,10|20,60,,before
    alive,case,,,,,,REQ-2
    ping,send,NOOP,,,,,
    '''


class History(FloorCase):
    def setUp(self):
        super().setUp()
        self.satellite = self.add_satellite(lag_s=0.05)
        self.write_campaign(PROCEDURE)

    def measure(self, mode, phase, *options):
        self.satellite.put(HOUSEKEEPING, 1, bytes([mode]))
        return self.run_procedure('campaign.yaml', 'procedure.csv', '--phase', phase, *options)

    def history(self, status=0):
        self.satrun('history', '.', '--out', 'history', status=status)
        return (self.folder / 'history/index.html').read_text()

    def table(self, name, *columns):
        return [tuple(row[column] for column in columns) for row in read_csv(self.folder / 'history' / name)]

    def check_links(self, page):
        links = re.findall(r'href="([^"#]+)#(\w+)"', page)
        for path, anchor in links:
            self.assertIn(f'id="{anchor}"', (self.folder / 'history' / unquote(path)).read_text())
        return len(links)

    def test_yield_drift_margin_and_evidence(self):
        self.measure(25, 'ambient')
        self.measure(12, 'ambient')
        self.measure(19, 'hot')
        page = self.history()
        self.assertEqual(self.table('units.csv', 'serial', 'phase', 'runs', 'first', 'last'),
                         [('SN-A', 'ambient', '2', 'failed', 'passed'), ('SN-A', 'hot', '1', 'passed', 'passed')])
        self.assertEqual(re.findall(r'<b>(\d+)%', page), ['0', '100'])
        self.assertRegex(page, r'margin <b class="bad">-5</b> SN-A · Greatest drift <b>-6</b> SN-A')
        self.assertRegex(page, r'"bad">25</b></a> → <a[^>]*>12</a><td[^>]*><a[^>]*>19</a>')
        self.assertEqual(re.search(r'class="dots" d="([^"]*)', page)[1].count('M'), 3)
        cells = re.findall(r'"runs">(.*?)(?=<td|</table)', page)
        self.assertEqual([re.findall(r'title="(\w+)', cell) for cell in cells], [['failed', 'passed'], ['passed']])
        self.assertRegex(page, r'<th>high check.*<b>1</b>')
        self.assertEqual(self.check_links(page), 5)

    def test_a_copy_a_simulation_and_a_part_do_not_look_better(self):
        failed = self.measure(25, 'ambient')
        shutil.copytree(failed.folder, self.folder / 'backup')
        self.measure(25, 'ambient', '--case', 'alive')
        self.satrun('init', 'place', status=0)
        self.move_to_free_ports('place/campaign.yaml')
        self.simulator('place/campaign.yaml')
        self.run_procedure('place/campaign.yaml', 'place/procedure.csv', status=0)
        self.history()
        self.assertEqual(self.table('units.csv', 'runs', 'first', 'last', 'last_cases'),
                         [('2', 'failed', 'failed', 'some')])
        self.assertEqual(self.table('requirements.csv', 'requirement', 'status'),
                         [('REQ-1', 'failed'), ('REQ-2', 'verified')])
        self.assertEqual(self.table('measurements.csv', 'value').count(('25',)), 1)

    def test_one_case_does_not_clear_the_failure_of_another(self):
        self.write_campaign(PROCEDURE.replace('REQ-2', 'REQ-1'))
        for mode, options, status in ((25, [], 'failed'), (15, ['--case', 'alive'], 'failed'),
                                      (15, ['--case', 'level'], 'verified'), (25, ['--case', 'level'], 'failed')):
            self.measure(mode, 'ambient', *options)
            self.history()
            self.assertEqual(self.table('requirements.csv', 'status'), [(status,)], options)
        # A whole run replaces all before it, also if it is found first.
        self.write_campaign(PROCEDURE.replace('level', 'renamed'))
        self.measure(15, 'ambient').folder.rename(self.folder / 'a-newest')
        self.history()
        self.assertEqual(self.table('requirements.csv', 'status'), [('verified',)] * 2)

    def test_a_unit_passes_only_when_no_case_is_missing_or_failed(self):
        for mode, options, last, shares, status in (
                (15, ['--case', 'level'], 'failed', [], 'open'), (25, [], 'failed', ['0'], 'failed'),
                (15, ['--case', 'alive'], 'failed', ['0'], 'failed'),
                (15, ['--case', 'level'], 'passed', ['0'], 'verified')):
            self.measure(mode, 'ambient', *options)
            page = self.history()
            self.assertEqual(re.findall(r'<b>(\d+)%', page), shares)
            self.assertEqual('incomplete' in page, bool(options) and last == 'failed')
            self.assertEqual(self.table('units.csv', 'last'), [(last,)], options)
            self.assertEqual(self.table('requirements.csv', 'status')[0], (status,), options)

    def test_the_cases_after_a_broken_guard_are_owed_until_they_are_repeated(self):
        self.write_campaign('step,action,command,parameter,method,value,delay_s,on_fail,requirement\n'
                            'low,guard,,mode,lt,20,,warn,\nfirst,case,,,,,,,\n,,NOOP,,,,,,\n'
                            'soak,case,,,,,,,\n,wait,,,,,0.01,,\nlast,case,,,,,,,REQ-1\n,,NOOP,,,,,,\n')
        broken = self.measure(25, 'ambient')
        for options, last in (('--case', 'first'), 'failed'), (('--failed', broken.folder), 'passed'):
            self.measure(15, 'ambient', *options)
            self.assertEqual(re.findall(r'<b>(\d+)%', self.history()), ['0'])
            self.assertEqual(self.table('units.csv', 'last'), [(last,)])
            self.assertEqual(self.table('requirements.csv', 'status'), [('verified',)])

    def check_in(self, path, mode, *rows, when='before',
                 header='step,action,command,parameter,method,value,timeout_s,when\n'):
        self.write(path, header + ''.join(f'{row},60,{when}\n' for row in rows))
        self.satellite.put(HOUSEKEEPING, 1, bytes([mode]))
        return self.run_procedure('campaign.yaml', path)

    def units(self):
        self.history()
        return sorted(self.table('units.csv', 'procedure', 'runs', 'last'))

    def test_procedures_with_one_file_name_stay_apart(self):
        self.check_in('power/tests/functional.csv', 25, ',check,,mode,between,10|20')
        self.check_in('camera/tests/functional.csv', 25, ',check,,mode,between,20|30')
        self.assertEqual(self.units(), [('camera/tests/functional.csv', '1', 'passed'),
                                        ('power/tests/functional.csv', '1', 'failed')])
        self.assertEqual(self.history().count('<figure'), 2)

    def test_procedures_that_call_different_files_stay_apart(self):
        for folder, limits in (('power', '10|20'), ('camera', '20|30')):
            self.write(f'{folder}/steps.csv', f'action,parameter,method,value,when\ncheck,mode,between,{limits},before')
            self.check_in(f'{folder}/all.csv', 25, header='action,value\ncall,steps.csv\n')
        self.assertEqual(self.units(), [('camera/all.csv', '1', 'passed'), ('power/all.csv', '1', 'failed')])
        self.assertIn('<th>steps.csv: check mode<', self.history())

    def test_an_edit_and_a_copy_are_the_same_procedure_in_any_order(self):
        old, new = ',check,,mode,between,10|20', ',check,,mode,between,10|30'
        runs = [self.check_in(f'{folder}/test.csv', mode, row)
                for folder, mode, row in (('east', 25, old), ('west', 24, new), ('east', 22, new))]
        for order in itertools.permutations(run.folder for run in runs):
            self.satrun('history', *order, '--out', 'history', status=0)
            self.assertEqual(self.table('units.csv', 'procedure', 'runs', 'first', 'last'),
                             [('test.csv', '3', 'failed', 'passed')])
            self.assertRegex((self.folder / 'history/index.html').read_text(),
                             r'margin <b class="bad">-5</b> SN-A · Greatest drift <b>-3</b>.*3 values')

    def test_a_corrected_procedure_can_pass_a_unit_but_not_mend_its_first_run(self):
        self.check_in('test.csv', 25, 'wrong,check,,mode,lt,20')
        self.check_in('test.csv', 25, 'right,check,,mode,gt,20')
        self.assertIn('<th>wrong check<', self.history())
        self.assertEqual(self.table('units.csv', 'runs', 'first', 'last'), [('2', 'failed', 'passed')])

    def test_an_edit_between_two_runs_shows(self):
        self.check_in('test.csv', 25, ',check,,mode,lt,20')
        self.write_campaign(PROCEDURE, hold_s=100)
        self.check_in('test.csv', 25, ',check,,mode,lt,20')
        self.check_in('test.csv', 25, ',check,,mode,lt,30')
        self.write('commands.csv', (self.folder / 'commands.csv').read_text().replace('inc,1', 'inc_min,1'))
        self.check_in('test.csv', 25, ',check,,mode,lt,30')
        signs = re.search(r'"runs">(.*?)</table', self.history())[1]
        self.assertEqual(re.findall(r'failed|passed|edited', signs),
                         ['failed', 'failed', 'edited', 'passed', 'edited', 'passed'])
        self.assertEqual(self.table('units.csv', 'runs', 'versions'), [('4', '3')])

    def test_a_folder_that_cannot_be_read_is_named(self):
        stranger = {'user': 54321, 'group': 54321, 'extra_groups': []} if os.geteuid() == 0 else {}
        if stranger and not all(folder.stat().st_mode & 1 for folder in PROGRAM.parents):
            self.skipTest('other users cannot reach the build')
        self.folder.chmod(0o777)
        self.measure(15, 'ambient')
        failed = self.measure(25, 'ambient').folder
        (self.folder / 'lost+found').mkdir(0)
        self.addCleanup((self.folder / 'lost+found').rmdir)
        self.addCleanup(failed.chmod, 0o755)
        for mode in (0, 0o444, 0o111):
            failed.chmod(mode)
            history = self.start('history', '.', '--out', 'history', **stranger).wait(0 if mode == 0o111 else 1)
            self.assertEqual(history.stderr.count(failed.name), history.status, history.stderr)
            self.assertNotIn('lost+found', history.stderr)
        self.assertEqual(self.table('units.csv', 'last'), [('failed',)])

    def test_steps_without_a_label_keep_their_measurements_through_an_edit(self):
        low, high = ',check,,mode,ge,10', ',check,,mode,le,20'
        self.check_in('procedure.csv', 12, low, high, when='')
        self.check_in('procedure.csv', 13, ',send,NOOP,,,', high, low, when='')
        self.assertEqual(self.figures(), [('', 'check mode ge 10', '2', '1'), ('', 'check mode le 20', '7', '1')])

    def test_alike_steps_go_by_the_command_before_them(self):
        row = ',check,,mode,ge,10'
        self.check_in('procedure.csv', 12, row, ',send,NOOP,,,', row, when='')
        self.check_in('procedure.csv', 13, row, row, ',send,NOOP,,,', row, when='')
        self.assertEqual([(step, drift) for _, step, _, drift in self.figures()], [
            ('check mode ge 10', '–'), ('check mode ge 10 (1/2)', '–'), ('check mode ge 10 (2/2)', '–'),
            ('check mode ge 10 after NOOP', '1')])

    def test_steps_are_named_in_a_workbook_and_in_another_encoding(self):
        rows = [['action', 'parameter', 'method', 'value', 'description'], ['check', 'mode', 'ge', '10', '模式']]
        self.write_campaign(PROCEDURE, encoding='GBK')
        self.write('book.xlsx', workbook({'Steps': rows}))
        self.write('plain.csv', '\n'.join(map(','.join, rows)).encode('gbk'))
        self.satellite.put(HOUSEKEEPING, 1, bytes([12]))
        for path in ('book.xlsx', 'book.xlsx#Steps', 'plain.csv'):
            self.run_procedure('campaign.yaml', path, status=0)
        self.assertEqual(re.findall(r'<small>[^<]*, ([^<]*)</small></figcaption', self.history()), ['check mode'] * 3)

    def test_the_least_margin_on_the_floor_is_of_all_values(self):
        record = self.measure(11, 'ambient').folder / 'run.db'
        for number in range(200):
            self.add_satellite(f'S{number}', lag_s=0.05).put(HOUSEKEEPING, 1, bytes([14]))
        del self.links['A']
        self.write_campaign(PROCEDURE.split('alive')[0])
        self.run_procedure('campaign.yaml', 'procedure.csv', status=0)
        self.serve()
        wait_until(lambda: len(self.lead.runs()) == 2, 'both runs')
        self.assertRegex(self.lead.get('/history/measurements').text, r'margin <b class="">1</b> SN-A.*newest 200')
        record.chmod(0o644)
        record.write_text('no record')
        self.lead.wait_for_run('changed')
        self.assertRegex(self.lead.get('/history/measurements').text, r'margin <b class="">4</b> SN-S')

    def test_a_pass_after_a_resend_is_no_first_pass(self):
        self.write('commands.csv', f'''
            command,command_id,data,timeout_s,parameter,method,value
            NOOP,{NOOP},0x00,60,mode,eq,7
            NOOP,,,,count,unchanged,
            ''')
        self.write_campaign('step,action,command,on_fail\nping,send,NOOP,pause\n')
        self.serve()
        self.lead.start()
        run, question = self.lead.wait_for_question('pause')
        self.satellite.on(NOOP, lambda _: self.satellite.put(HOUSEKEEPING, 1, bytes([7])))
        self.lead.order(run, 'answer', choice='resend', **question)
        self.lead.wait_for_run('passed')
        self.assertRegex(self.history(), r'<b>0%</b>.*>1 of 1<(?s:.*)<th>ping NOOP(?s:.*)badge retried')
        self.assertEqual(self.table('units.csv', 'first', 'last'), [('failed', 'passed')])
        self.assertNotIn('Disposition', self.lead.get(f'/runs/{run}').text)

    def figures(self):
        """The unit, the step, the least margin and the greatest drift of each."""
        return sorted(re.findall(r'mode</b> ([^<]*)<br><small>procedure.csv, ([^<]*).*?'
                                 r'margin <b[^>]*>([^<]*).*?drift <b>([^<]*)', self.history()))

    def test_the_rounds_of_a_sweep_do_not_drift_into_each_other(self):
        self.write('commands.csv', f'command,command_id,parameter,method\nNOOP,{NOOP},,none\n')
        self.write_campaign('''
            step,action,command,arguments,parameter,method,value,tolerance,timeout_s
            ,for,,level,,,10|50,,
            ,send,NOOP,,,,,,
            sweep,check,,,mode,eq,$level,5,30
            ,end,,,,,,,
            ''')
        levels = iter((14, 50, 10, 53))
        self.satellite.on(NOOP, lambda _: self.satellite.put(HOUSEKEEPING, 1, bytes([next(levels)])))
        self.measure(0, 'ambient')
        self.measure(0, 'hot')
        self.assertEqual(self.figures(), [('', 'sweep', '1', '-4'), ('', 'sweep #2', '2', '3')])

    def test_a_relative_criterion_measures_the_change(self):
        self.write('commands.csv', f'command,command_id,parameter,method,value\nNOOP,{NOOP},mode,inc_min,2\n')
        self.write_campaign('step,action,command,timeout_s\nheat,send,NOOP,30\n')
        levels = iter((15, 103))
        self.satellite.on(NOOP, lambda _: self.satellite.put(HOUSEKEEPING, 1, bytes([next(levels)])))
        self.measure(10, 'ambient')
        self.measure(100, 'hot')
        self.assertEqual(self.figures(), [('Δ', 'heat', '1', '-2')])

    def test_new_limits_and_a_new_id_go_on_but_a_new_unit_does_not(self):
        self.measure(12, 'ambient')
        self.links['B'] = self.links.pop('A')
        self.write_campaign(PROCEDURE.replace('10|20', '5|30'), serials={'B': 'SN-A'})
        self.measure(25, 'hot')
        self.write('telemetry.csv', f'''
            packet,packet_id,parameter,bit_offset,bit_length,type,unit
            HK,{HOUSEKEEPING},count,0,8,counter,
            HK,{HOUSEKEEPING},mode,8,8,uint,mV
            ''')
        self.measure(6, 'cold')
        self.assertEqual(self.figures(), [('', 'level: high', '2', '13'), ('mV', 'level: high', '1', '–')])

    def test_the_worse_of_two_satellites_with_one_serial_decides(self):
        other = self.add_satellite('B', lag_s=0.05)
        self.write_campaign(PROCEDURE, serials={'B': 'SN-A'})
        for count, (first, second) in enumerate(((25, 15), (15, 25)), 1):
            other.put(HOUSEKEEPING, 1, bytes([second]))
            self.measure(first, 'ambient')
            self.history()
            self.assertEqual(self.table('units.csv', 'runs', 'first', 'last'), [(str(count), 'failed', 'failed')])
            self.assertEqual(self.table('requirements.csv', 'status')[0], ('failed',))

    def test_the_list_of_runs_does_not_blame_a_unit_that_passed(self):
        self.add_satellite('B', lag_s=0.05)
        self.write_campaign(PROCEDURE)
        self.measure(15, 'ambient')
        self.serve()
        self.lead.wait_for_run('failed')
        self.assertIn('<td>SN-B <small>and 1 more', self.lead.get('/runs').text)
        self.assertIn('<td>SN-A (passed)', self.lead.get('/runs', serial='SN-A').text)

    def kill_between_two_checks(self):
        procedure = '''
            step,action,parameter,method,value,timeout_s,requirement,description,when
            one,case,,,,,REQ-1,
            before,check,mode,lt,20,60,,,before
            ,prompt,,,,,,Go on?
            two,case,,,,,REQ-1,
            after,check,mode,gt,10,60,,,before
            '''
        self.write_campaign(procedure)
        self.satellite.put(HOUSEKEEPING, 1, bytes([15]))
        run = self.start_run('run', 'campaign.yaml', 'procedure.csv', '--phase', 'ambient', '--attended')
        run.wait_for_output('Go on?')
        self.wait_for_events(run, 'question')
        self.kill(run)
        self.write_campaign(procedure.replace(',prompt,,,,,,Go on?', ',check,mode,ge,1,30,,'))
        return run

    def resume_to_the_end(self, killed, status):
        resumed = self.resume(killed, '--inputs', 'recorded', '--attended')
        self.wait_for_events(killed, 'question', 2)
        self.serve()
        run, question = self.lead.wait_for_question('prompt')
        self.lead.order(run, 'answer', choice='continue', **question)
        resumed.wait(status)

    def standing(self):
        self.history()
        return self.table('units.csv', 'last')[0] + self.table('requirements.csv', 'status')[0]

    def test_a_case_that_a_killed_run_did_not_reach_stays_open(self):
        self.kill_between_two_checks()
        self.measure(15, 'ambient', '--case', 'one')
        self.assertEqual(self.standing(), ('failed', 'open'))

    def test_the_floor_names_the_satellite_of_an_interrupted_run(self):
        self.kill_between_two_checks()
        self.serve()
        run = self.lead.wait_for_run('interrupted')['id']
        self.assertRegex(self.lead.get('/idle').text, r'interrupted</b> <b>A</b>.*class="tile".*interrupted')
        self.assertNotIn('failed', self.lead.get('/idle').text + self.lead.get(f'/runs/{run}').text)

    def test_a_late_resume_does_not_clear_a_newer_failure(self):
        killed = self.kill_between_two_checks()
        self.measure(25, 'ambient')
        self.resume_to_the_end(killed, 0)
        self.assertEqual(self.standing(), ('failed', 'failed'))

    def test_a_failure_in_a_late_resume_counts(self):
        killed = self.kill_between_two_checks()
        self.measure(15, 'ambient')
        self.satellite.put(HOUSEKEEPING, 1, bytes([5]))
        self.resume_to_the_end(killed, 1)
        self.assertEqual(self.standing(), ('failed', 'failed'))

    def test_a_late_cleanup_does_not_undo_a_newer_pass(self):
        killed = self.kill_between_two_checks()
        self.measure(15, 'ambient')
        self.resume(killed, '--cleanup').wait(1)
        self.assertEqual(self.standing(), ('passed', 'verified'))

    def test_a_damaged_review_does_not_hide_its_run(self):
        self.measure(15, 'ambient')
        (self.measure(25, 'ambient').folder / 'review.json').write_text('[{')
        self.assertRegex(self.history(status=1), r'2 runs count.*class="notice">[^<]*review.json')
        self.assertEqual(self.table('units.csv', 'last'), [('failed',)])

    def test_a_record_that_becomes_unreadable_verifies_nothing_on_the_floor(self):
        record = self.measure(15, 'ambient').folder / 'run.db'
        self.serve()
        self.lead.wait_for_run('passed')
        self.assertIn('verified', self.lead.get('/history/unit?serial=SN-A').text)
        record.chmod(0o644)
        record.write_text('no record')
        self.lead.wait_for_run('changed')
        self.assertNotRegex(self.lead.get('/history/unit?serial=SN-A').text, 'verified|passed|<figure')
        self.assertRegex(self.lead.get('/history').text, r'<b>0%</b>.*>0 of 1<.*>0 of 1<')

    def test_a_forbidden_range_has_no_margin(self):
        self.write_campaign('step,action,parameter,method,value,tolerance,when\noff,check,mode,ne,5,2,before\n')
        for mode in (15, 5):
            self.measure(mode, 'ambient')
        self.assertNotIn('<figure', self.history())

    def test_links_land_in_a_report_that_leaves_results_out(self):
        self.write_campaign('''
            step,action,parameter,method,value,timeout_s,requirement
            ,repeat,,,70,,
            level,check,mode,between,10|20,5,REQ-1
            ,end,,,,,
            ''')
        self.measure(15, 'ambient')
        self.assertEqual(self.check_links(self.history()), 2)

    def test_a_killed_run_verifies_nothing(self):
        self.write_campaign('''
            step,action,command,delay_s,requirement
            soak,case,,,REQ-1
            ping,send,NOOP,,
            long,wait,,3600,
            again,send,NOOP,,
            ''')
        run = self.start_run('run', 'campaign.yaml', 'procedure.csv')
        self.satellite.wait_for_commands()
        self.wait_for_events(run, 'result')
        self.kill(run)
        self.assertEqual(self.check_links(self.history()), 1)
        self.assertEqual(self.table('requirements.csv', 'status'), [('open',)])
        self.assertEqual(self.table('units.csv', 'last'), [('failed',)])

    def test_a_changed_record_passes_nothing(self):
        run = self.measure(25, 'ambient')
        (run.folder / 'run.db').chmod(0o644)
        with closing(sqlite3.connect(run.folder / 'run.db')) as record, record:
            record.execute("UPDATE event_result SET verdict = 'pass'")
        self.assertRegex(self.history(status=1), '1 run counts.*class="notice"')
        self.assertEqual(self.table('units.csv', 'last'), [('failed',)])
        self.assertEqual({*self.table('requirements.csv', 'status')}, {('open',)})
        self.assertEqual(self.table('measurements.csv', 'value'), [])

    def test_text_stays_text(self):
        self.write_campaign(PROCEDURE, serials={'A': MARKUP})
        self.measure(15, '=1+' + MARKUP)
        self.assertNotIn('<img', self.history())
        self.assertEqual(self.table('units.csv', 'serial', 'phase'), [(MARKUP, "'=1+" + MARKUP)])

    def test_refusals(self):
        self.assertIn('no run was found', self.satrun('history', '.', status=2).stderr)
        self.assertIn('is not a folder', self.satrun('history', 'absent', status=2).stderr)
        run = self.measure(15, 'ambient')
        self.assertIn("run's own folder", self.satrun('history', '.', '--out', run.folder, status=2).stderr)
