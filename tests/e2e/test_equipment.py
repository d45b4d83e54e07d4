"""A satellite with a supply of its own: names, and what a failure of one part costs."""
import os
import re
import signal

from bench_case import CLEANUP, OFF, ON, SET, SLOW, STATE, Bench, guard, row, wait
from browser import open_browser
from harness import BUILD, outlast, wait_until
from harness.fleet import HOUSEKEEPING, NOOP, SAFE, events, is_alive, stop


class OwnSupply(Bench):
    def setUp(self):
        super().setUp()
        self.sat = self.add_satellite()
        self.psu = self.add_equipment('PSU', 'psu', 'A', serial='S-<7>', calibration_due='2001-02-03')

    def powered(self):
        run = self.bench(guard('psu.amps', 'lt', 5), row('psu.ON'), wait(600), CLEANUP,
                         row('SAFE', timeout_s=3600), row('psu.OFF'))
        self.psu.wait_for_commands()
        self.wait_for_events(run, 'result')
        return run

    def overload(self):
        self.psu.put(STATE, 2, b'\x09')
        wait_until(lambda: OFF in self.psu.command_ids(), 'OFF')

    def test_step_is_judged_on_both_and_again(self):
        def set_both(command):
            self.psu.put(STATE, 1, command.data[:1])
            self.sat.put(HOUSEKEEPING, 1, b'\x07')

        for window_s in self.windows():
            self.equipment.clear()
            self.sat, self.psu = self.add_satellite(lag_s=window_s / 4), self.add_equipment('PSU', 'psu', 'A')
            self.equipment[0]['links']['lan']['lag_s'] = window_s / 4
            self.psu.on(SET, set_both)
            run = self.bench(row('psu.SET', arguments='level=7'),
                             row(action='and', parameter='mode', method='eq', value='@psu.level'),
                             row('NOOP'), row('psu.SET', arguments='level=@count+@psu.level'),
                             row(action='check', parameter='mode', method='eq', value='@psu.level', timeout_s=window_s),
                             arguments=['--record']).wait(1)
        self.assertEqual(run.verdicts(), ['pass', 'pass', 'pass', 'fail'])
        self.assertIn('psu.level', run.results()[3]['reason'])
        self.assertEqual((self.psu.command_ids(), self.sat.command_ids()), ([SET, SET], [NOOP]))
        again = self.start_run('rejudge', run.folder).wait(1)
        self.assertIn('No verdict has changed', again.stdout)
        self.assertEqual(events(again.folder, 'alarm'), [])

    def test_off_does_not_wait_for_a_dead_satellite_link(self):
        run = self.powered()
        self.sat.front.stop_listening()
        self.overload()
        self.assertIsNone(run.status)

    def test_off_does_not_wait_for_a_front_end_that_hangs(self):
        run = self.powered()
        self.sat.on(SAFE, status=None)
        self.sat.silent = True
        self.overload()
        safe, = (result for result in run.wait(1).results() if result['command'] == 'SAFE')
        self.sat.wait_for_commands()
        self.assertEqual((safe['verdict'], safe['delivery'], self.sat.command_ids()), ('error', 'unknown', [SAFE]))
        self.assertIn('equipment could not wait', safe['reason'])
        self.assertEqual(self.start_run('rejudge', run.folder).wait(1).verdicts(), run.verdicts())

    def test_off_goes_out_after_a_crash_in_a_hold(self):
        run = self.powered()
        worker = self.worker_of(run, self.psu)
        self.kill_supervisor(run)
        self.wait_for_hold()
        os.kill(worker, signal.SIGABRT)
        wait_until(lambda: not is_alive(worker), 'the cleanup to end')
        self.sat.wait_for_commands()
        self.assertEqual((self.psu.command_ids(), self.sat.command_ids()), ([ON, OFF], [SAFE]))

    def test_off_needs_no_supervisor(self):
        run = self.powered()
        workers = self.kill_supervisor(run)
        self.wait_for_hold()
        outlast(1.5)  # after which commands other than cleanup would wait
        self.overload()
        wait_until(lambda: not any(map(is_alive, workers)), 'the workers to end')
        self.resume(run).wait(1)
        self.assertEqual(self.psu.command_ids(), [ON, OFF])

    def test_off_does_not_wait_for_a_stalled_supervisor(self):
        run = self.powered()
        stop(run.pid)
        self.overload()
        run.send_signal(signal.SIGCONT)
        run.wait(1)
        self.assertEqual(self.psu.command_ids(), [ON, OFF])

    def test_resume_takes_held_equipment_over(self):
        run = self.powered()
        self.kill_supervisor(run)
        resumed = self.resume(run)
        self.wait_for_events(run, 'guard', 2)
        self.assertEqual(self.psu.command_ids(), [ON])
        self.overload()
        self.assertEqual(resumed.wait(1).verdicts()[:2], ['pass', 'fail'])
        self.assertEqual(self.psu.command_ids(), [ON, OFF])

    def test_command_is_not_repeated_after_a_kill(self):
        run = self.bench(row('psu.SLOW', on_fail='warn'), row('psu.ON'))
        self.psu.wait_for_commands()
        self.kill(run)
        self.assertEqual(self.resume(run).wait(1).verdicts(), ['error', 'pass'])
        self.assertEqual(self.psu.command_ids(), [SLOW, ON])

    def test_off_goes_out_after_the_equipments_worker_has_died(self):
        run = self.powered()
        os.kill(self.worker_of(run, self.psu), signal.SIGKILL)
        self.assertEqual(run.wait(1).verdicts()[:2], ['pass', 'fail'])
        self.assertEqual(self.psu.command_ids(), [ON, OFF])

    def test_off_is_kept_while_the_equipments_worker_hangs(self):
        run = self.powered()
        worker = self.worker_of(run, self.psu)
        stop(worker)
        run.send_signal(signal.SIGINT)
        wait_until(lambda: any(event['command'] == 'SAFE' for event in events(run.folder, 'result')), 'SAFE')
        os.kill(worker, signal.SIGKILL)
        run.wait(1)
        self.assertEqual(self.psu.command_ids(), [ON, OFF])

    def test_off_goes_out_though_every_worker_of_the_satellite_dies(self):
        self.links['A'] = {'adapter': 'faulty', 'command': self.links['A']['command'],
                           'options': {'fault': 'crash in connected'}}
        run = self.bench(row('MARK'), CLEANUP, row('MARK', timeout_s=1), row('psu.OFF'), hold_s=1,
                         plugins=('frame500', BUILD / 'tests' / 'plugins' / 'faulty.so')).wait(1)
        self.assertEqual(self.psu.command_ids(), [OFF])
        self.assertIn('A is not safe: it was not sent MARK.', run.stdout)

    def test_command_whose_step_has_ended_is_not_sent_late(self):
        run = self.bench(row('psu.ON'), row(action='check', parameter='mode', method='eq', value=5, timeout_s=60),
                         row('psu.VENT', timeout_s=0.2, on_fail='warn'), row('psu.OFF'))
        self.psu.wait_for_commands()
        self.wait_for_events(run, 'result')
        worker = self.worker_of(run, self.psu)
        stop(worker)
        self.sat.put(HOUSEKEEPING, 1, b'\x05')
        self.wait_for_events(run, 'result', 3)
        os.kill(worker, signal.SIGCONT)
        self.assertEqual(run.wait(1).results()[2]['delivery'], 'unknown')
        self.assertEqual(self.psu.command_ids(), [ON, OFF])

    def test_failed_repeats_the_cases_in_which_the_equipments_limit_was_red(self):
        self.write('bench-limits.csv', 'parameter,red_high\namps,5\n')
        self.equipment[0]['limits'] = 'bench-limits.csv'
        self.add_satellite('B')
        self.psu.on(ON, lambda command: self.psu.put(STATE, 0, b'\x01\x00\x09'))
        first = self.bench(row(action='case', step='idle'), row('NOOP'),
                           row(action='case', step='load'), row('psu.ON', satellite='A'), row('NOOP'),
                           row(action='case', step='rest'), row('NOOP')).wait(1)
        self.assertEqual(set(first.verdicts()), {'pass'})
        self.psu.put(STATE, 0, bytes(3))
        again = self.run_procedure('campaign.yaml', 'procedure.csv', '--failed', first.folder)
        self.assertEqual({(result['satellite'], result['case']) for result in again.results()},
                         {('A', 'load'), ('A', 'rest')})

    def test_equipments_limits_are_watched_and_the_report_names_it(self):
        self.write('bench-limits.csv', 'parameter,red_high\namps,5\n')
        self.equipment[0]['limits'] = 'bench-limits.csv'
        self.psu.put(STATE, 2, b'\x09')
        run = self.bench(row('psu.ON')).wait(1)
        self.assertEqual(run.verdicts(), ['pass'])
        self.assertIn('PSU, STATE.amps', run.stdout)
        self.assertIn('(1 satellite', run.stdout)
        self.assertIn('Calibration overdue: PSU (2001-02-03)', run.stdout)
        page = (run.folder / 'report.html').read_text(encoding='utf-8')
        self.assertIn('S-&lt;7&gt;', page)
        self.assertLess(page.index('Calibration overdue'), page.index('<nav'))

    def test_monitor_shows_it(self):
        self.write_bench()
        self.psu.put(STATE, 2, b'\x09')
        for pattern, row_text in ('amps', r'PSU +STATE.amps'), ('psu.amps', r'A +psu.STATE.amps'):
            monitor = self.start('monitor', 'campaign.yaml', pattern)
            monitor.wait_for_output('9 A')
            self.assertRegex(monitor.stdout, row_text)
            monitor.send_signal(signal.SIGINT)
            monitor.wait(0)


class InTheConsole(Bench):
    def test_equipment_is_shown_apart_and_its_command_can_need_two_people(self):
        page = open_browser(self)
        self.add_satellite()
        supply = self.add_equipment('PSU', 'psu', 'A')
        self.write('bench-commands.csv', f'command,command_id,hazardous,parameter,method,value\nON,{ON},two,on,eq,1\n')
        self.write('bench-arguments.csv', 'command,argument,bit_offset,bit_length\n')
        run = self.bench(row('psu.ON'), arguments=('--web', '--allow', 'psu.ON'))
        run.wait_for_output('Watching only')
        page.visit(re.search(r'http://\S+', run.stdout)[0])
        page.wait_for_text('#questions', 'Two people must say yes')
        page.click('[data-order=pause]')
        page.wait_for_text('#satellites', 'pause pending')
        page.wait_for_text('#equipment tr', 'watching')
        self.assertRegex(page.texts('#equipment tr')[0], r'PSU\s+watching\s+Equipment')
        self.assertIn('1 of 1', page.texts('#totals')[0])
        self.assertEqual(page.evaluate("[...document.querySelector('#target').options].map(one => one.value)"),
                         ['', 'A'])
        self.assertEqual(supply.commands, [])
