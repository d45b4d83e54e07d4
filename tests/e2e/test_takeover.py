"""What a hold and its resume must not cost: a guard, the cleanup, or the truth of the record."""
import shutil
import signal
import socket

from harness import wait_until
from harness.fleet import HOUSEKEEPING, NOOP, SAFE, FleetCase, events, is_alive, stop

HEATING = ('step,action,command,parameter,method,value,delay_s\n'
           'hot,guard,,count,lt,100,\n'
           'on,,NOOP,,,,\n'
           ',wait,,,,,600\n'
           ',cleanup,,,,,\n'
           'off,,SAFE,,,,\n')


class Takeover(FleetCase):
    def setUp(self):
        super().setUp()
        self.sat = self.add_satellite()

    def heating(self):
        run = self.launch(HEATING)
        self.sat.wait_for_commands()
        self.wait_for_events(run, 'result')
        return run

    def assert_guard_acts(self):
        self.sat.put(HOUSEKEEPING, 0, bytes([200]))
        self.sat.wait_for_commands(2)
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])

    def test_new_port_that_is_taken_refuses_before_the_hold_ends(self):
        run = self.heating()
        self.kill_supervisor(run)
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
            other.bind(('127.0.0.1', 0))
            campaign = self.folder / 'campaign.yaml'
            campaign.write_text(campaign.read_text().replace(f':{self.sat.front.telemetry_port}',
                                                             f':{other.getsockname()[1]}'))
            self.assertIn('cannot listen', self.resume(run, '--inputs', 'current').wait(2).stderr)
        self.assert_guard_acts()

    def test_no_question_about_the_cleanup_is_asked_without_guards(self):
        run = self.heating()
        self.kill_supervisor(run)
        self.write('commands.csv', (self.folder / 'commands.csv').read_text() + 'VENT,9,,,,,,\n')
        self.write('procedure.csv', HEATING + 'vent,,VENT,,,,\n')
        self.assertRegex(self.resume(run, '--inputs', 'current', '--web').wait(2).stderr, 'held.*VENT: give --learn')
        self.assert_guard_acts()

    def test_no_question_about_lost_commands_is_asked_without_guards(self):
        run = self.heating()
        self.kill_supervisor(run)
        (run.folder / 'record-incomplete').touch()
        self.assertRegex(self.resume(run, '--web').wait(2).stderr, 'held.*give --after-reboot')
        self.assert_guard_acts()

    def test_failed_wants_a_resume_first_as_rows_that_were_left_out_are_not_listed_yet(self):
        run = self.heating()
        workers = self.kill_supervisor(run)
        self.assert_guard_acts()
        wait_until(lambda: not any(map(is_alive, workers)), 'the workers to end')
        self.assertIn('has not finished', self.start_run('run', '--failed', run.folder).wait(2).stderr)

    def test_wait_starts_when_the_step_before_it_ends_in_a_hold(self):
        self.sat.on(NOOP)
        run = self.launch(HEATING.replace('600', '1'), tables={'hold_s': 600})
        self.sat.wait_for_commands()
        self.kill_supervisor(run)
        self.wait_for_hold()
        self.sat.add(HOUSEKEEPING, 0)
        self.sat.wait_for_commands(2)
        self.assertEqual(self.resume(run).wait(0).verdicts(), ['pass', 'pass'])

    def test_copy_of_the_folder_gets_the_journal(self):
        run = self.heating()
        self.kill_supervisor(run)
        copy = self.folder / 'copy'
        shutil.copytree(run.folder, copy, ignore=shutil.ignore_patterns('*.sock'))
        self.satrun('resume', copy, '--cleanup', status=1)
        self.assertIn('unrecorded', self.resume(run).wait(2).stderr)
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])


class CleanupWithALock(FleetCase):
    def setUp(self):
        super().setUp()
        self.sat = self.add_satellite()
        self.sat.on(NOOP)
        self.process = self.launch('action,command,value\n'
                                   ',NOOP,\n'
                                   'cleanup,,\n'
                                   'lock,,supply\n'
                                   ',SAFE,\n'
                                   'unlock,,supply\n', tables={'hold_s': 600})
        self.sat.wait_for_commands()

    def test_it_waits_for_no_dead_supervisor(self):
        self.kill_supervisor(self.process)
        self.sat.add(HOUSEKEEPING, 0)
        self.sat.wait_for_commands(2)
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])

    def test_it_waits_for_no_stalled_supervisor(self):
        stop(self.process.pid)
        self.sat.add(HOUSEKEEPING, 0)
        self.sat.wait_for_commands(2)
        self.process.send_signal(signal.SIGCONT)
        self.assertEqual(self.process.wait().verdicts(), ['pass', 'pass'])


class GuardsThroughAResume(FleetCase):
    def setUp(self):
        super().setUp()
        self.sat = self.add_satellite()

    def guarded(self, guard):
        run = self.launch('step,action,command,parameter,method,value,on_fail,delay_s\n'
                          f'g,guard,,mode,{guard},warn,\n'
                          ',,NOOP,,,,,\n'
                          ',wait,,,,,,600\n', '--record')
        self.sat.wait_for_commands()
        self.wait_for_events(run, 'result')
        return run

    def resume_for_a_while(self, run, window_s=1):
        self.kill(run)
        resumed = self.resume(run)
        self.wait_for_events(run, 'link', 2)
        self.sat.wait_rounds(30 * window_s)
        resumed.send_signal(signal.SIGINT)
        return resumed.wait(1)

    def test_baseline_is_kept(self):
        for window_s in self.windows():  # an effect that is slower than the lag would add an alarm
            self.sat = self.add_satellite(lag_s=window_s / 4)
            run = self.resume_for_a_while(self.guarded('unchanged,'), window_s)
        self.assertEqual((run.verdicts(), events(run.folder, 'alarm')), (['pass'], []))

    def test_change_during_the_gap_breaks_it_when_judged_again_too(self):
        run = self.guarded('unchanged,')
        self.kill(run)
        self.sat.put(HOUSEKEEPING, 1, bytes([200]))
        self.sat.wait_rounds(2)
        resumed = self.resume(run)
        self.wait_for_events(run, 'result', 2)
        resumed.send_signal(signal.SIGINT)
        resumed.wait(1)
        again = self.start_run('rejudge', run.folder).wait(1)
        self.assertEqual([resumed.verdicts(), again.verdicts()], [['pass', 'fail']] * 2)

    def test_guard_that_has_broken_breaks_only_once_when_judged_again(self):
        run = self.guarded('lt,100')
        self.sat.put(HOUSEKEEPING, 1, bytes([200]))
        self.wait_for_events(run, 'result', 2)
        self.resume_for_a_while(run)
        again = self.start_run('rejudge', run.folder).wait(1)
        self.assertEqual([run.verdicts(), again.verdicts()], [['pass', 'fail']] * 2)
