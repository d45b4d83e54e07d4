"""Killing a run, and carrying it on."""
import contextlib
import os
import re
import resource
import shutil
import signal
import sqlite3
from pathlib import Path

from console_case import ControlClient
from harness import BUILD, LONG_LAG_S, wait_until
from harness.files import query
from harness.fleet import (DEAD, HOUSEKEEPING, MARK, NOOP, SAFE, FleetCase, children, events, is_alive, journal_of,
                           limited, stop)

CUT_OFF = ('action,command,on_fail\n'
           ',NOOP,\n'
           ',DEAD,warn\n'
           ',NOOP,\n'
           'cleanup,,\n'
           ',SAFE,\n')


class Resuming(FleetCase):
    def setUp(self):
        super().setUp()
        self.sat = self.add_satellite()

    def killed_run(self, **options):
        run = self.launch(CUT_OFF, **options)
        self.sat.wait_for_commands(2)
        self.wait_for_events(run, 'window', 2)
        self.kill(run)
        return run

    def assert_carried_on(self, resumed):
        self.assertEqual(resumed.wait(1).verdicts(), ['pass', 'error', 'pass', 'pass'])
        self.assertEqual([(command.id, command.number) for command in self.sat.commands],
                         [(NOOP, 1), (DEAD, 2), (NOOP, 3), (SAFE, 4)])

    def change_record(self, run, statement):
        with contextlib.closing(sqlite3.connect(run.folder / 'run.db')) as record, record:
            record.execute(statement)

    def test_goes_on_from_any_folder_and_only_once(self):
        run = self.killed_run()
        self.assert_carried_on(self.resume(run, cwd='/'))
        self.assertIn('has finished', self.resume(run).wait(2).stderr)

    def test_running_run_is_refused(self):
        run = self.launch(CUT_OFF)
        self.sat.wait_for_commands(2)
        self.assertIn('still going', self.resume(run).wait(2).stderr)

    def test_options_hold(self):
        other = self.add_satellite('B')
        self.write('commands.csv', (self.folder / 'commands.csv').read_text().replace('data,', 'hazardous,')
                   .replace(f'SAFE,{SAFE},', f'SAFE,{SAFE},yes').replace(',00,', ',,'))
        run = self.launch(CUT_OFF, '--only', 'A', '--allow', 'SAFE', '--record')
        self.sat.wait_for_commands(2)
        self.wait_for_events(run, 'result')
        self.kill(run)
        self.assert_carried_on(self.resume(run))
        self.assertEqual(other.commands, [])
        self.assertEqual(sorted(os.listdir(run.folder / 'traffic')), ['A-000001.pcap.zst', 'A.2-000001.pcap.zst'])

    def test_changed_input_is_refused_unless_told(self):
        run = self.killed_run()
        self.write('procedure.csv', CUT_OFF.replace('\n', '\n,MARK,\n', 1))
        self.assertIn('procedure.csv: has changed', self.resume(run).wait(2).stderr)
        # With a row put in above, the run would go on at a command that it has already sent.
        self.resume(run, '--inputs', 'current').wait(2)
        self.assert_carried_on(self.resume(run, '--inputs', 'recorded'))

    def test_changed_plugin_does_not_hold_up_cleanup(self):
        plugin = Path(shutil.copy(next(BUILD.glob('lib*/satrun/plugins/frame500.so')), self.folder))
        run = self.killed_run(plugins=(plugin,))
        with open(plugin, 'ab') as file:
            file.write(b'\0')
        self.assertIn('frame500.so: has changed', self.resume(run, '--inputs', 'recorded').wait(2).stderr)
        self.resume(run, '--cleanup').wait(1)
        self.assertEqual(self.sat.command_ids(), [NOOP, DEAD, SAFE])

    def test_corrected_dictionary_can_be_used(self):
        run = self.killed_run()
        commands = self.folder / 'commands.csv'
        commands.write_text(commands.read_text().replace(f'SAFE,{SAFE},', f'SAFE,{SAFE},5A'))
        self.assert_carried_on(self.resume(run, '--inputs', 'current'))
        self.assertEqual(self.sat.commands[-1].data, b'\x5A')

    def test_after_a_reboot_it_must_be_told_how_to_go_on(self):
        run = self.killed_run()
        self.change_record(run, "UPDATE sittings SET boot_id = 'earlier'")
        self.assertIn('--after-reboot', self.resume(run).wait(2).stderr)
        self.resume(run, '--after-reboot', 'cleanup').wait(1)
        self.assertEqual(self.sat.command_ids(), [NOOP, DEAD, SAFE])

    def power_cut(self):
        """A run that has sent three of its commands, and whose record knows of the first."""
        run = self.launch('step,action,command,value\n'
                          ',repeat,,2\n'
                          'ping,,NOOP,\n'
                          ',end,,\n'
                          'long,,DEAD,\n'
                          ',cleanup,,\n'
                          ',,SAFE,\n')
        self.sat.wait_for_commands(3)
        self.wait_for_events(run, 'window', 3)
        self.kill(run)
        self.change_record(run, f"DELETE FROM events WHERE sequence > {events(run.folder, 'result')[0]['sequence']}")
        self.change_record(run, "UPDATE sittings SET boot_id = 'earlier'")
        return run

    def answer(self, run, *choices):
        """Answers the next questions, and gives their texts."""
        console, asked = ControlClient(self, run.folder), []
        for choice in choices:
            question = console.wait_until(lambda: next((q for q in console.view['questions'] if q not in asked), None))
            asked.append(question)
            self.assertIsNone(console.request('answer', satellite=question['satellite'], question=question['question'],
                                              choice=choice))
        return [question['text'] for question in asked]

    def test_operator_is_told_what_is_in_doubt_and_says_where_to_go_on(self):
        run = self.power_cut()
        self.assertIn("A's after NOOP at step ping (round 1)", self.resume(run).wait(2).stderr)
        self.resume(run, '--after-reboot', 'review').wait(2)
        self.sat.on(DEAD, lambda command: self.sat.put(HOUSEKEEPING, 1, bytes([77])))
        resumed = self.resume(run, '--web')
        resumed.wait_for_output('Web console')
        texts = self.answer(run, 'review', 'skip', 'send')
        self.assertEqual([text.split()[0] for text in texts[1:]], ['NOOP', 'DEAD'])
        self.assertEqual(resumed.wait(1).verdicts(), ['pass', 'skipped', 'pass', 'pass'])
        self.assertEqual(self.sat.command_ids(), [NOOP, NOOP, DEAD, DEAD, SAFE])
        self.assertFalse((run.folder / 'record-incomplete').exists())

    def test_lost_end_of_the_record_sends_nothing_again(self):
        run = self.killed_run()
        log = run.folder / 'run.db-wal'
        os.truncate(log, log.stat().st_size - 1)
        (run.folder / 'run.db-shm').unlink()
        self.assertIn('In doubt', self.resume(run).wait(2).stderr)
        self.assertEqual(self.sat.command_ids(), [NOOP, DEAD])

    def test_lost_journal_sends_nothing_again(self):
        run = self.killed_run()
        journal_of(run.folder).unlink()
        self.assertIn('In doubt', self.resume(run).wait(2).stderr)

    def killed_in_a_held_cleanup(self):
        """Only the journal knows that MARK and DEAD have gone out."""
        self.links['A']['lag_s'] = LONG_LAG_S
        run = self.launch('action,command,delay_s\n'
                          ',NOOP,\n'
                          'wait,,600\n'
                          'cleanup,,\n'
                          ',MARK,\n'
                          ',DEAD,\n'
                          ',SAFE,\n')
        self.sat.wait_for_commands()
        self.wait_for_events(run, 'result')
        worker, = self.kill_supervisor(run)
        os.kill(worker, signal.SIGTERM)
        self.sat.wait_for_commands(3)
        self.kill(run)
        wait_until(lambda: not is_alive(worker), 'the worker to end')
        return run

    def test_journal_that_goes_while_resume_starts_sends_nothing_again(self):
        run = self.killed_in_a_held_cleanup()
        journal = journal_of(run.folder)
        with contextlib.closing(sqlite3.connect(run.folder / 'run.db', isolation_level=None)) as record:
            record.execute('BEGIN IMMEDIATE')
            resumed = self.resume(run, '--cleanup')
            lock = rf'FLOCK.*WRITE {resumed.pid} \S+:{run.folder.stat().st_ino} '
            wait_until(lambda: re.search(lock, Path('/proc/locks').read_text()), 'its lock on the folder')
            journal.unlink()
        wait_until(lambda: resumed.status is not None or len(self.sat.commands) > 3, 'its end')
        self.assertEqual(self.sat.command_ids(), [NOOP, MARK, DEAD])
        self.assertIn('lost just now', resumed.wait(2).stderr)

    def test_journal_outlasts_a_run_that_cannot_see_its_folder(self):
        run = self.killed_in_a_held_cleanup()
        hidden = run.folder.rename(self.folder / 'hidden')
        self.launch('action,delay_s\nwait,0.01\n').wait(0)
        hidden.rename(run.folder)
        self.assertLess(journal_of(run.folder).stat().st_blocks * 512, 100_000)
        self.resume(run, '--inputs', 'recorded').wait(1)
        self.assertEqual(self.sat.command_ids(), [NOOP, MARK, DEAD, SAFE])

    def killed_ahead_of_its_record(self):
        """None if NOOP was too late: a worker sends only cleanup once its supervisor is a second behind."""
        self.sat = self.add_satellite()
        run = self.launch('action,command,on_fail\n'
                          ',DEAD,\n'
                          ',NOOP,\n'
                          ',MARK,warn\n')
        self.sat.wait_for_commands()
        self.wait_for_events(run, 'window')
        stop(run.pid)
        self.sat.put(HOUSEKEEPING, 1, bytes([77]))
        too_late = self.sat.rounds + 100
        wait_until(lambda: self.sat.commands[1:] or self.sat.rounds > too_late, 'NOOP')
        self.kill(run)
        return run if self.sat.commands[1:] else None

    def test_commands_that_only_the_journal_knows_are_reported_and_not_repeated(self):
        run = wait_until(self.killed_ahead_of_its_record, 'a command that only the journal knows')
        self.satrun('report', run.folder)
        self.assertEqual([row['command'] for row in run.results()][:2], ['DEAD', 'NOOP'])
        self.resume(run).wait()
        self.assertEqual(self.sat.command_ids().count(NOOP), 1)
        self.assertFalse(journal_of(run.folder).exists())

    def test_pause_holds_until_it_is_ended(self):
        run = self.launch('action,command,value\n'
                          ',DEAD,\n'
                          ',NOOP,\n')
        self.sat.wait_for_commands()
        self.assertIsNone(ControlClient(self, run.folder).request('pause', satellite='A'))
        self.wait_for_events(run, 'order')
        self.sat.put(HOUSEKEEPING, 1, bytes([77]))
        self.wait_for_events(run, 'result')
        self.kill(run)
        resumed = self.resume(run)
        resumed.wait_for_output('stays paused')
        self.sat.wait_rounds(20)
        self.assertEqual(self.sat.command_ids(), [DEAD])
        self.assertIsNone(ControlClient(self, run.folder).request('continue', satellite='A'))
        self.assertEqual(resumed.wait(0).verdicts(), ['pass', 'pass'])

    def test_doubt_outlasts_a_resume_that_did_not_settle_it(self):
        run = self.power_cut()
        resumed = self.resume(run, '--web', '--after-reboot', 'review')
        resumed.wait_for_output('may have gone out already')
        self.kill(resumed)
        self.assertIn('In doubt', self.resume(run).wait(2).stderr)
        self.assertEqual(self.sat.command_ids(), [NOOP, NOOP, DEAD])

    def aborted_and_killed(self):
        run = self.launch(CUT_OFF)
        self.sat.wait_for_commands(2)
        stop(children(run.pid)[0])
        run.send_signal(signal.SIGINT)
        self.wait_for_events(run, 'order')
        self.kill(run)
        return run

    def test_abort_holds_though_the_kill_came_before_the_stop(self):
        self.resume(self.aborted_and_killed()).wait(1)
        self.assertEqual(self.sat.command_ids(), [NOOP, DEAD, SAFE])

    def test_abort_outlasts_a_resume_that_was_called_off(self):
        run = self.aborted_and_killed()
        (run.folder / 'record-incomplete').touch()
        asking = self.resume(run, '--attended')
        self.wait_for_events(run, 'question')
        asking.send_signal(signal.SIGINT)
        asking.wait(2)
        self.resume(run, '--after-reboot', 'continue').wait(1)
        self.assertEqual(self.sat.command_ids(), [NOOP, DEAD, SAFE])

    def test_cleanup_needs_no_room_on_the_disk(self):
        run = self.killed_in_a_held_cleanup()
        full = limited(resource.RLIMIT_FSIZE, 100_000, 100_000)
        self.assertRegex(self.resume(run, **full).wait(2).stderr, '(?is)file too large.*--cleanup')
        for _ in range(2):
            self.assertIn('cannot write the record', self.resume(run, '--cleanup', **full).wait(1).stderr)
            self.assertEqual(self.sat.command_ids(), [NOOP, MARK, DEAD, SAFE])
        results = self.resume(run).wait(1).results()
        self.assertEqual([row['command'] for row in results], ['NOOP', 'MARK', 'DEAD', 'SAFE'])
        self.assertEqual(self.sat.command_ids(), [NOOP, MARK, DEAD, SAFE])

    def test_resume_that_never_began_lends_its_files_to_no_other(self):
        run = self.killed_run()
        self.change_record(run, 'INSERT INTO sittings SELECT 2, version, user, host, boot_id, folder, command_line,'
                                ' campaign, procedure FROM sittings')
        self.change_record(run, 'INSERT INTO inputs SELECT 2, path, sha256 FROM inputs')
        commands = self.folder / 'commands.csv'
        commands.write_text(commands.read_text().replace('60,mode,eq,9', '2,mode,eq,8'))
        self.assertEqual(self.resume(run, '--inputs', 'current').wait(1).verdicts()[-1], 'fail')
        self.assertEqual(self.start_run('rejudge', run.folder).wait(1).verdicts()[-1], 'fail')

    def test_limit_set_holds_from_the_first_packet(self):
        self.write('limits.csv', 'parameter,set,red_high\nmode,,5\nmode,safe,50\n')
        self.add_satellite('B', self.front_end(period_s=0.002))
        run = self.launch('action,command,value,on_fail\n'
                          'limits,,safe,\n'
                          ',SAFE,,\n'
                          ',DEAD,,warn\n',
                          tables={'limits': 'limits.csv'})
        self.sat.wait_for_commands()
        self.wait_for_events(run, 'intent', 4)
        self.kill(run)
        self.resume(run).wait(1)
        self.assertEqual([alarm for alarm in events(run.folder, 'alarm') if 'mode' in alarm['name']], [])

    def test_clock_never_runs_back(self):
        run = self.killed_run()
        self.change_record(run, f'UPDATE events SET at = at + {3600 * 10**9}')
        self.assert_carried_on(self.resume(run))
        # The log's milliseconds are too coarse: the clock goes on from just after the last event.
        at = dict(query(run.folder / 'run.db', 'SELECT sequence, at FROM events'))
        self.assertGreater(at[events(run.folder, 'run_resumed')[0]['sequence']],
                           at[events(run.folder, 'intent')[1]['sequence']])
