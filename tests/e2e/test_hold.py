"""Satellites stay safe while their supervisor is stalled or dead, and stay watched after their last row."""
import contextlib
import os
import signal
import sqlite3
from pathlib import Path

from harness import LONG_LAG_S, Message, frames, outlast, wait_until
from harness.fleet import DEAD, HOUSEKEEPING, MARK, NOOP, SAFE, FleetCase, children, events, is_alive, journal_of, stop
from harness.frame500 import COMMAND

HEATING = ('step,action,command,parameter,method,value,on_fail,delay_s\n'
           'hot,guard,,count,lt,100,{on_fail},\n'
           'on,,NOOP,,,,,\n'
           ',wait,,,,,,{wait}\n'
           'next,,MARK,,,,,\n'
           ',cleanup,,,,,,\n'
           'off,,SAFE,,,,,\n')


class Heating(FleetCase):
    def setUp(self):
        super().setUp()
        self.sat = self.add_satellite()

    def heating(self, *arguments, on_fail='', hold_s=600):
        run = self.launch(HEATING.format(on_fail=on_fail, wait=600), *arguments, tables={'hold_s': hold_s})
        self.sat.wait_for_commands()
        self.wait_for_events(run, 'result')
        return run

    def heating_without_effect(self, wait):
        """Its first step stays open until the test adds to `count`."""
        self.sat.on(NOOP)
        run = self.launch(HEATING.format(on_fail='', wait=wait), tables={'hold_s': 600})
        self.sat.wait_for_commands()
        return run

    def overheat(self):
        self.sat.put(HOUSEKEEPING, 0, bytes([200]))
        self.sat.wait_for_commands(2)

    def wait_for_end(self, workers):
        wait_until(lambda: not any(map(is_alive, workers)), 'the workers to end')


class StalledSupervisor(Heating):
    def test_guard_acts(self):
        self.links['A']['lag_s'] = LONG_LAG_S
        run = self.heating('--record')
        stop(run.pid)
        self.overheat()
        run.send_signal(signal.SIGCONT)
        self.assertEqual(run.wait(1).verdicts(), ['pass', 'fail', 'not_run', 'pass'])
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])

    def test_ctrl_c_acts(self):
        run = self.heating()
        stop(run.pid)
        os.killpg(run.pid, signal.SIGINT)
        self.sat.wait_for_commands(2)
        run.send_signal(signal.SIGCONT)
        run.wait(1)
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])

    def test_no_other_command_goes_out_while_no_pause_could_arrive(self):
        run = self.heating_without_effect(wait=2)
        stop(run.pid)
        self.sat.add(HOUSEKEEPING, 0)
        outlast(3)
        self.assertEqual(self.sat.command_ids(), [NOOP])
        run.send_signal(signal.SIGCONT)
        run.wait(0)
        self.assertEqual(self.sat.command_ids(), [NOOP, MARK, SAFE])

    def test_abort_all_reaches_other_workers(self):
        other = self.add_satellite('B')
        run = self.heating(on_fail='abort_all')
        self.wait_for_events(run, 'result', 2)
        stop(run.pid)
        self.overheat()
        other.wait_for_commands(2)
        self.assertEqual(other.command_ids(), [NOOP, SAFE])

    def test_lock_on_the_record_loses_no_result(self):
        self.links['A']['lag_s'] = LONG_LAG_S
        run = self.heating()
        with contextlib.closing(sqlite3.connect(run.folder / 'run.db', isolation_level=None, timeout=60)) as record:
            record.execute('BEGIN IMMEDIATE')
            self.overheat()
            self.assertEqual(run.wait(1).verdicts(), ['pass', 'fail', 'pass'])
        self.resume(run).wait(1)
        self.assertEqual((len(events(run.folder, 'result')), self.sat.command_ids()), (4, [NOOP, SAFE]))

    def crash_while_a_commit_waits(self, run, once_journalled=b''):
        """Ends the first step, whose result the record cannot take yet. A commit fails after some seconds of that."""
        self.wait_for_events(run, 'window')
        with contextlib.closing(sqlite3.connect(run.folder / 'run.db', isolation_level=None, timeout=60)) as record:
            record.execute('BEGIN IMMEDIATE')
            self.sat.add(HOUSEKEEPING, 0)
            self.sat.wait_rounds(15)
            wait_until(lambda: once_journalled in journal_of(run.folder).read_bytes(), 'the intent')
            os.kill(children(run.pid)[0], signal.SIGSEGV)
            self.sat.wait_for_commands(2)
            return children(run.pid)

    def test_worker_is_replaced_while_a_commit_waits(self):
        run = self.heating_without_effect(wait=600)
        self.crash_while_a_commit_waits(run)
        self.assertNotIn('cannot write the record', run.wait(1).stderr)
        self.assertEqual((self.sat.command_ids(), run.results()[-1]['delivery']), ([NOOP, SAFE], 'accepted'))

    def test_answer_to_a_dead_workers_intent_does_not_reach_the_next(self):
        self.links['A']['lag_s'] = LONG_LAG_S
        self.write('commands.csv', 'command,command_id,timeout_s,parameter,method,value,hazardous\n'
                                   f'NOOP,{NOOP},60,count,inc,1,\n'
                                   f'MARK,{MARK},60,,none,,yes\n'
                                   f'SAFE,{SAFE},60,mode,eq,9,\n')
        self.sat.on(NOOP)
        self.sat.on(SAFE)
        run = self.launch(HEATING.format(on_fail='', wait=0.01), '--allow', 'MARK')
        self.sat.wait_for_commands()
        header = frames(Message(COMMAND, self.sat.number, MARK, 0))[0][:8]
        workers = self.crash_while_a_commit_waits(run, header)
        self.wait_for_events(run, 'intent', 3)
        self.sat.wait_rounds(5)
        self.assertEqual((self.sat.command_ids(), children(run.pid)), ([NOOP, SAFE], workers))


class DeadSupervisor(Heating):
    def test_any_guard_that_breaks_runs_the_cleanup_and_resume_records_it(self):
        self.links['A']['lag_s'] = LONG_LAG_S
        run = self.heating('--record', on_fail='warn')
        workers = self.kill_supervisor(run)
        self.wait_for_hold()
        self.overheat()
        self.wait_for_end(workers)
        self.assertEqual((journal_of(run.folder).exists(), (run.folder / 'run.journal').exists()), (False, True))
        self.satrun('report', run.folder)
        self.assertEqual(run.verdicts(), ['pass', 'fail', 'pass'])
        self.assertEqual(self.resume(run).wait(1).verdicts(), ['pass', 'fail', 'not_run', 'pass'])
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])
        self.assertFalse((run.folder / 'run.journal').exists())

    def test_no_row_runs_until_resume_takes_over(self):
        run = self.heating_without_effect(wait=0.1)
        workers = self.kill_supervisor(run)
        self.wait_for_hold()
        self.sat.add(HOUSEKEEPING, 0)
        outlast(1)
        self.assertEqual((self.sat.command_ids(), is_alive(workers[0])), ([NOOP], True))
        self.assertEqual(self.resume(run).wait(0).verdicts(), ['pass', 'unjudged', 'pass'])
        self.assertEqual(self.sat.command_ids(), [NOOP, MARK, SAFE])
        self.assertFalse(is_alive(workers[0]))

    def test_cleanup_runs_when_nobody_resumes(self):
        run = self.heating(hold_s=1)
        self.wait_for_end(self.kill_supervisor(run))
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])
        self.assertIn('nobody resumed it', self.resume(run).wait(1).stdout)

    def test_signal_runs_the_cleanup(self):
        workers = self.kill_supervisor(self.heating())
        os.kill(workers[0], signal.SIGTERM)
        self.wait_for_end(workers)
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])

    def test_new_run_is_told_how_to_release_the_satellite(self):
        run = self.heating()
        self.kill_supervisor(run)
        self.assertRegex(self.wait_for_hold(), f"satrun resume '{run.folder}' --cleanup")
        self.resume(run, '--cleanup').wait(1)
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])

    def test_refused_resume_leaves_the_guard_in_force(self):
        run = self.heating()
        self.kill_supervisor(run)
        self.write('procedure.csv', 'command\nNOOP\n')
        self.resume(run).wait(2)
        self.overheat()
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])

    def test_worker_that_does_not_end_is_killed_by_resume(self):
        run = self.heating()
        for worker in self.kill_supervisor(run):
            stop(worker)
        self.resume(run, '--cleanup').wait(1)
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])

    def test_crash_in_a_hold_runs_the_cleanup(self):
        run = self.heating()
        worker, = self.kill_supervisor(run)
        self.wait_for_hold()
        os.kill(worker, signal.SIGSEGV)
        self.wait_for_end([worker])
        self.assertEqual((self.sat.command_ids(), run.verdicts()[:2]), ([NOOP, SAFE], ['pass', 'not_run']))
        self.assertIn('a worker crashed', events(run.folder, 'stopped')[0]['text'])

    def held_with_a_standby(self):
        run = self.heating()
        worker, = self.kill_supervisor(run)
        standby, = wait_until(lambda: children(worker), 'the standby')
        return run, worker, standby

    def test_cleanup_runs_once_when_a_holding_worker_is_killed_or_crashes_later(self):
        for number in signal.SIGKILL, signal.SIGSEGV:
            with self.subTest(number):
                self.sat.commands.clear()
                run, worker, standby = self.held_with_a_standby()
                os.kill(worker, number)
                self.wait_for_end([worker, standby])
                self.assertEqual((self.sat.command_ids(), len(events(run.folder, 'run_resumed'))), ([NOOP, SAFE], 1))

    def test_hold_begins_although_a_thread_of_the_killed_supervisor_keeps_its_sockets_open(self):
        """No kill ends a thread that waits for the disk. The worker then gets only its parent's death signal."""
        run = self.heating()
        worker, = children(run.pid)
        stop(run.pid)
        os.kill(worker, signal.SIGUSR1)
        standby, = wait_until(lambda: children(worker), 'the standby')
        self.overheat()
        self.wait_for_end([worker, standby])
        self.kill_supervisor(run)
        self.resume(run).wait(1)
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])

    def test_cleanup_after_a_killed_worker_goes_by_the_name_that_a_shutdown_waits_for(self):
        self.links['A']['lag_s'] = LONG_LAG_S
        self.sat.on(SAFE)
        run, worker, standby = self.held_with_a_standby()
        os.kill(worker, signal.SIGKILL)
        self.sat.wait_for_commands(2)
        name = Path(f'/proc/{standby}/comm').read_text()
        self.sat.put(HOUSEKEEPING, 1, b'\x09')
        self.wait_for_end([standby])
        self.assertEqual(name, 'satrun\n')

    def test_standby_ends_with_a_worker_that_is_taken_over_or_has_done_its_cleanup(self):
        run, worker, standby = self.held_with_a_standby()
        stop(worker)
        resumed = self.resume(run)
        self.wait_for_end([worker, standby])
        self.wait_for_events(run, 'link', 2)
        self.assertEqual(self.sat.command_ids(), [NOOP])
        worker, = self.kill_supervisor(resumed)
        standby, = wait_until(lambda: children(worker), 'the standby')
        self.overheat()
        self.wait_for_end([worker, standby])
        self.assertEqual((self.sat.command_ids(), len(events(run.folder, 'run_resumed'))), ([NOOP, SAFE], 1))

    def test_worker_with_nothing_to_hold_ends(self):
        run = self.launch('command\n'
                          'DEAD\n'
                          'NOOP\n')
        self.sat.wait_for_commands()
        self.wait_for_end(self.kill_supervisor(run))
        self.assertEqual(self.sat.command_ids(), [DEAD])


class FinishedSatellite(FleetCase):
    def setUp(self):
        super().setUp()
        self.early, self.late = self.add_satellite('A'), self.add_satellite('B')
        self.write('limits.csv', 'parameter,red_high\nmode,100\n')

    def one_has_finished(self):
        run = self.launch('command,satellite,on_fail\n'
                          'NOOP,,\n'
                          'DEAD,B,warn\n'
                          'DEAD,B,warn\n', '--record', tables={'limits': 'limits.csv'})
        self.late.wait_for_commands(2)
        self.wait_for_events(run, 'finished')
        return run

    def assert_alarm_is_raised_and_rejudged(self, run):
        def alarms(folder):
            return [(alarm['satellite'], alarm['status']) for alarm in events(folder, 'alarm')
                    if 'mode' in alarm['name']]
        self.early.put(HOUSEKEEPING, 1, bytes([200]))
        wait_until(lambda: alarms(run.folder), 'the alarm')
        run.send_signal(signal.SIGINT)
        run.wait(1)
        self.satrun('rejudge', run.folder, '--out', self.folder / 'again')
        self.assertEqual([alarms(run.folder), alarms(self.folder / 'again')], [[('A', 'alarm')]] * 2)

    def test_limits_go_on(self):
        self.assert_alarm_is_raised_and_rejudged(self.one_has_finished())

    def test_limits_go_on_after_a_resume(self):
        run = self.one_has_finished()
        self.kill(run)
        self.assert_alarm_is_raised_and_rejudged(self.resume(run))

    def test_limited_packet_that_never_came_is_named(self):
        self.links['A']['lag_s'] = LONG_LAG_S
        with open(self.folder / 'telemetry.csv', 'a') as telemetry:
            telemetry.write('BATTERY,99,temp,0,8,uint\n')
        self.write('limits.csv', 'parameter,red_high\nmode,100\ntemp,50\n')
        run = self.launch('command\n'
                          'NOOP\n', tables={'limits': 'limits.csv'}).wait(0)
        self.assertEqual({alarm['name'] for alarm in events(run.folder, 'alarm')}, {'BATTERY'})
        self.assertRegex(run.stdout, 'BATTERY.*never came')

    def test_limited_packet_that_was_overdue_all_along_is_an_alarm(self):
        self.write('telemetry.csv', f'''
            packet,packet_id,parameter,bit_offset,bit_length,type,stale_after_s
            HK,{HOUSEKEEPING},count,0,8,counter,
            HK,{HOUSEKEEPING},mode,8,8,uint,
            BATTERY,99,temp,0,8,uint,0.3
            ''')
        self.write('limits.csv', 'parameter,red_high,set\ntemp,,\ntemp,50,on\n')
        for chosen, status in ('on', 1), ('default', 0):
            run = self.launch('action,command,value,delay_s\n'
                              f'limits,,{chosen},\n'
                              'wait,,,0.5\n'
                              'limits,,default,\n'
                              'send,NOOP,,\n', tables={'limits': 'limits.csv'}).wait(status)
            again = self.folder / f'again-{chosen}'
            self.satrun('rejudge', run.folder, '--out', again)
            for folder in run.folder, again:
                alarms = {alarm['name'] for alarm in events(folder, 'alarm') if alarm['status'] == 'alarm'}
                self.assertEqual(alarms, {'BATTERY'} if status else set())
