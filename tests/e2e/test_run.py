"""Starting and stopping a run, and the faults of the machine that it runs on."""
import fcntl
import os
import resource
import select
import signal
import subprocess
import termios

from harness import LONG_LAG_S, TIMEOUT_S, campaign, outlast, read_csv, wait_until
from harness.fleet import DEAD, HOUSEKEEPING, MARK, NOOP, SAFE, FleetCase, children, events, is_alive, limited, stalled

WAITS_THEN_SAFE = ('action,command,delay_s\n'
                   ',NOOP,\n'
                   'wait,,600\n'
                   ',NOOP,\n'
                   'cleanup,,\n'
                   ',SAFE,\n')


class Starting(FleetCase):
    def test_each_run_gets_a_folder_of_its_own(self):
        self.add_satellite()
        self.launch('command\n'
                    'NOOP\n').wait(0)
        for _ in range(2):
            said = self.satrun('run', 'campaign.yaml', 'procedure.csv', status=0).stdout
            self.assertTrue(said.startswith('Folder: satrun-runs/'), said)
        self.assertEqual(len(list(self.folder.glob('satrun-runs/*/results.csv'))), 2)

    def test_earlier_run_is_kept(self):
        satellite = self.add_satellite()
        folder = self.launch('command\n'
                             'NOOP\n').wait(0).folder
        again = self.satrun('run', 'campaign.yaml', 'procedure.csv', '--out', folder, status=2)
        self.assertIn('never overwritten', again.stderr)
        self.assertEqual(satellite.command_ids(), [NOOP])

    def test_only(self):
        first, second = self.add_satellite('A'), self.add_satellite('B')
        self.launch('command\n'
                    'NOOP\n', '--only', 'B').wait(0)
        self.assertEqual((first.command_ids(), second.command_ids()), ([], [NOOP]))

    def test_unattended_run_that_needs_answers_is_refused(self):
        satellite = self.add_satellite()
        self.write('commands.csv', 'command,command_id,hazardous,method\nFIRE,1,yes,none\nNEW,2,,\n')
        run = self.launch('action,command,description\n'
                          ',FIRE,\n'
                          ',NEW,\n'
                          'prompt,,Ready?\n', '--allow', 'FIER').wait(2)
        for words in ("procedure.csv:2: command 'FIRE'", "procedure.csv:3: command 'NEW'", 'procedure.csv:4:',
                      "--allow 'FIER': no such command; did you mean 'FIRE'?"):
            self.assertIn(words, run.stderr)
        self.assertEqual(satellite.front.connections_seen, 0)

    def test_a_satellite_takes_one_run_at_a_time_whatever_it_is_called(self):
        satellite = self.add_satellite('A')
        neighbour = self.add_satellite('B', satellite.front)
        first = self.launch('command\n'
                            'DEAD\n', '--only', 'A')
        satellite.wait_for_commands()
        for link in self.links.values():
            del link['telemetry']
        self.links = {'OTHER': self.links['A'], 'B': self.links['B']}
        self.assertIn('already commanding OTHER', self.launch('command\n'
                                                              'MARK\n').wait(2).stderr)
        self.launch('command\n'
                    'MARK\n', '--only', 'B').wait(0)
        self.kill(first)
        self.launch('command\n'
                    'MARK\n').wait(0)
        self.assertEqual((satellite.command_ids(), neighbour.command_ids()), ([DEAD, MARK], [MARK, MARK]))

    def test_a_run_raises_its_priority_unless_the_user_chose_one(self):
        own = os.getpriority(os.PRIO_PROCESS, 0)

        def allowed(level, otherwise):
            reached = subprocess.run(['nice', '-n', str(level), 'nice'], capture_output=True).stdout
            return level if own == 0 and int(reached) == level else otherwise
        raised = allowed(-5, own)
        self.add_satellite('A')
        for added, wanted in (0, [raised, allowed(-10, raised)]), (3, [min(own + 3, 19)] * 2):
            run = self.launch(WAITS_THEN_SAFE, preexec_fn=lambda: os.nice(added))
            run.wait_for_output('pass')
            family = [run.pid, *children(run.pid)]
            self.assertEqual([os.getpriority(os.PRIO_PROCESS, pid) for pid in family], wanted)
            run.send_signal(signal.SIGINT)
            run.wait(1)

    def test_too_few_descriptors(self):
        satellites = [self.add_satellite(f'S{i}') for i in range(12)]
        refused = self.launch('command\n'
                              'NOOP\n', **limited(resource.RLIMIT_NOFILE, 24, 24)).wait(2)
        self.assertIn('too few file descriptors', refused.stderr)
        self.assertEqual(sum(satellite.front.connections_seen for satellite in satellites), 0)
        self.launch('command\n'
                    'NOOP\n', **limited(resource.RLIMIT_NOFILE, 24, 200)).wait(0)

    def test_failed_repeats_the_whole_of_each_case_that_did_not_pass(self):
        good, bad = self.add_satellite('A'), self.add_satellite('B')
        bad.on(MARK, status=7)
        procedure = ('action,command,step\n'
                     'case,,passes\n'
                     ',NOOP\n'
                     'case,,fails\n'
                     ',NOOP\n'
                     ',MARK\n'
                     ',NOOP\n'
                     'cleanup,\n'
                     ',SAFE\n')
        first = self.launch(procedure).wait(1)
        bad.on(MARK)
        bad.put(HOUSEKEEPING, 1, b'\x00')
        del good.commands[:], bad.commands[:]
        self.assertIn('procedure.csv', self.launch(procedure + ',MARK\n', '--failed', first.folder).wait(2).stderr)
        self.write('procedure.csv', procedure)
        second = self.start_run('run', '--failed', first.folder, cwd='/').wait(0)
        self.assertEqual((good.command_ids(), bad.command_ids()), ([], [NOOP, MARK, NOOP, SAFE]))
        self.assertEqual([row['case'] for row in second.results()], ['fails', 'fails', 'fails', ''])
        self.assertIn('nothing is left', self.launch(procedure, '--failed', second.folder).wait(2).stderr)

    def test_failed_repeats_a_case_that_broke_a_limit(self):
        sat = self.add_satellite()
        sat.on(MARK, status=7)
        self.write('limits.csv', 'parameter,red_high\nmode,5\n')
        first = self.launch('step,action,command,on_fail\n'
                            'good,case,,\n'
                            ',,NOOP,\n'
                            'hot,case,,\n'
                            ',,SAFE,\n'
                            ',,NOOP,\n'
                            'bad,case,,\n'
                            ',,MARK,warn\n', tables={'limits': 'limits.csv'}).wait(1)
        sat.on(MARK)
        sat.put(HOUSEKEEPING, 1, b'\x00')
        second = self.start_run('run', '--failed', first.folder).wait(1)
        self.assertEqual([row['case'] for row in second.results()], ['hot', 'hot', 'bad'])

    def test_two_criteria_on_a_parameter_share_a_plot(self):
        self.add_satellite()
        run = self.launch('action,parameter,method,value,timeout_s\n'
                          'check,mode,gt,1,3\n'
                          'and,mode,lt,5,\n').wait(1)
        self.assertEqual((run.folder / 'report.html').read_text().count('<figure'), 1)

    def test_max_failures(self):
        self.add_satellite().on(MARK, status=7)
        run = self.launch('command,on_fail\n' + 'MARK,warn\n' * 4, '--max-failures', 2).wait(1)
        self.assertEqual(run.verdicts(), ['error', 'error', 'not_run', 'not_run'])


class Approving(FleetCase):
    def asked_about_cleanup(self):
        """Starts a run of two satellites on a terminal, and returns the run and the keyboard once it asks."""
        self.satellites = [self.add_satellite('A'), self.add_satellite('B')]
        self.write('commands.csv', f'command,command_id,hazardous,method\nMARK,{MARK},,none\nSAFE,{SAFE},yes,none\n')
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        run = self.launch('action,command\n'
                          ',MARK\n'
                          'cleanup,\n'
                          ',SAFE\n', stdin=terminal, stdout=terminal,
                          preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(terminal)
        shown = b''
        while b'Allow it' not in shown:
            self.assertTrue(select.select([keyboard], [], [], TIMEOUT_S)[0], shown)
            shown += os.read(keyboard, 4096)
        self.assertEqual([satellite.front.connections_seen for satellite in self.satellites], [0, 0])
        return run, keyboard

    def test_cleanup_is_approved_once_for_all(self):
        run, keyboard = self.asked_about_cleanup()
        os.write(keyboard, b'yes\n')
        run.wait(0)
        self.assertEqual([satellite.command_ids() for satellite in self.satellites], [[MARK, SAFE]] * 2)
        self.assertEqual([answer['status'] for answer in events(run.folder, 'answer')], ['yes'])

    def test_nothing_is_sent_after_a_no(self):
        run, keyboard = self.asked_about_cleanup()
        os.write(keyboard, b'no\n')
        self.assertIn('SAFE was not approved', run.wait(2).stderr)
        self.assertEqual([satellite.commands for satellite in self.satellites], [[], []])


class Sending(FleetCase):
    def send(self, *arguments, **keys):
        self.write('campaign.yaml', campaign(self.links, **keys))
        return self.start_run('send', 'campaign.yaml', *arguments)

    def test_command_is_judged(self):
        self.add_satellite()
        self.assertEqual(self.send('NOOP').wait(0).verdicts(), ['pass'])
        self.assertEqual(self.send('DEAD', '--timeout', 2).wait(1).verdicts(), ['fail'])

    def test_arguments_reach_the_satellite_as_typed(self):
        satellite = self.add_satellite()
        self.write('arguments.csv', 'command,argument,bit_offset,bit_length,type\n'
                                    'MARK,level,0,8,int\nMARK,note,8,,string\n')
        self.send('MARK', 'level=-2', 'note=a|b, (c', arguments='arguments.csv').wait(0)
        self.assertEqual(satellite.commands[0].data, b'\xFEa|b, (c')
        self.assertIn('NAME=VALUE', self.send('MARK', '3', arguments='arguments.csv').wait(2).stderr)

    def test_several_satellites_must_be_chosen(self):
        first, second = self.add_satellite('A'), self.add_satellite('B')
        self.assertIn('--all', self.send('NOOP').wait(2).stderr)
        self.send('NOOP', '--only', 'B').wait(0)
        self.send('MARK', '--all').wait(0)
        self.assertEqual((first.command_ids(), second.command_ids()), ([MARK], [NOOP, MARK]))


class Stopping(FleetCase):
    def waiting_run(self, **options):
        run = self.launch(WAITS_THEN_SAFE, **options)
        wait_until(lambda: self.sat.commands, 'the first command')
        self.wait_for_events(run, 'result')
        return run

    def setUp(self):
        super().setUp()
        self.sat = self.add_satellite()

    def test_signal_to_the_whole_group_runs_the_cleanup(self):
        self.links['A']['lag_s'] = LONG_LAG_S
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT):
            with self.subTest(number):
                self.sat.commands.clear()
                self.sat.put(HOUSEKEEPING, 1, b'\0')
                run = self.waiting_run()
                os.killpg(run.pid, number)
                self.assertEqual(run.wait(1).verdicts(), ['pass', 'not_run', 'pass'])
                self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])
                junit = (run.folder / 'junit.xml').read_text()
                self.assertEqual([junit.count(text) for text in ('<testcase', '<error', 'errors="1"')], [3, 1, 2])

    def test_second_signal_stops_at_once_and_says_what_is_undone(self):
        self.links['A']['lag_s'] = LONG_LAG_S
        run = self.launch('action,command\n'
                          ',DEAD\n'
                          'cleanup,\n'
                          ',DEAD\n'
                          ',SAFE\n')
        self.sat.wait_for_commands(1)
        workers = children(run.pid)
        run.send_signal(signal.SIGINT)
        self.sat.wait_for_commands(2)
        self.sat.wait_rounds(10)
        run.send_signal(signal.SIGINT)
        self.assertIn('A was not sent SAFE', run.wait(1).stderr)
        self.assertEqual((run.verdicts()[-1], self.sat.command_ids()), ('not_run', [DEAD, DEAD]))
        self.assertFalse(any(map(is_alive, workers)))

    def test_hang_up_changes_nothing(self):
        run = self.launch('command\n'
                          'DEAD\n'
                          'NOOP\n')
        self.sat.wait_for_commands()
        os.killpg(run.pid, signal.SIGHUP)
        self.sat.put(HOUSEKEEPING, 1, bytes([77]))
        self.assertEqual(run.wait(0).verdicts(), ['pass', 'pass'])

    def test_stopping_the_whole_family_is_no_hang(self):
        run = self.launch('command\n'
                          'DEAD\n'
                          'NOOP\n')
        self.sat.wait_for_commands()
        with stalled(run):
            self.sat.put(HOUSEKEEPING, 1, bytes([77]))
            outlast(6)  # a hang is 5 s
        self.assertEqual(run.wait(0).verdicts(), ['pass', 'pass'])

    def test_killed_worker_is_replaced_for_the_cleanup(self):
        run = self.waiting_run()
        os.kill(children(run.pid)[0], signal.SIGKILL)
        rows = run.wait(1).results()
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])
        self.assertEqual([command.number for command in self.sat.commands], [1, 2])
        self.assertTrue(any(row['verdict'] == 'error' and 'SIGKILL' in row['reason'] for row in rows), rows)

    def test_closed_or_blocked_output_does_not_stop_the_run(self):
        procedure = 'step,command,on_fail\n' + f'{"long" * 50},MARK,warn\n' * 600
        self.sat.on(MARK, status=7)
        for closed in (True, False):
            with self.subTest(closed=closed):
                reading, writing = os.pipe()
                self.addCleanup(os.close, writing)
                if closed:
                    os.close(reading)
                else:
                    self.addCleanup(os.close, reading)
                self.assertEqual(len(self.launch(procedure, stdout=writing).wait(1).results()), 600)

    def test_no_standard_streams_at_all(self):
        run = self.launch('command\n'
                          'NOOP\n', preexec_fn=lambda: os.closerange(0, 3))
        self.assertEqual(run.wait(0).verdicts(), ['pass'])

    def test_record_that_cannot_be_started_fails_the_run(self):
        run = self.launch('command\n'
                          'NOOP\n', **limited(resource.RLIMIT_FSIZE, 30_000, 30_000)).wait(1)
        self.assertRegex(run.stderr, '(?i)file too large')
        self.assertEqual(self.sat.command_ids(), [])

    def test_full_record_lets_only_cleanup_out(self):
        size = 400_000
        run = self.launch('action,command,value\n'
                          'repeat,,100000\n'
                          ',MARK,\n'
                          'end,,\n'
                          'cleanup,,\n'
                          ',SAFE,\n',
                          **limited(resource.RLIMIT_FSIZE, size, size)).wait(1)
        self.assertRegex(run.stderr, '(?i)file too large')
        *marks, last = self.sat.command_ids()
        self.assertEqual((set(marks), last), ({MARK}, SAFE))
        # The journal has what the record could not take.
        self.satrun('report', run.folder)
        self.assertEqual(sum(row['delivery'] != 'not_sent' for row in read_csv(run.folder / 'results.csv')),
                         len(marks) + 1)
        self.resume(run).wait(1)
        # The stop may find one command waiting for room in the journal. Its result then withdraws its intent.
        intents = [intent['attempt'] for intent in events(run.folder, 'intent')]
        withdrawn = {result['attempt'] for result in events(run.folder, 'result')
                     if result['delivery'] == 'not_sent' and result['attempt'] in intents}
        self.assertIn(withdrawn, [set(), {intents[-2]}])
        self.assertEqual(len(intents) - len(withdrawn), len(marks) + 1)
        self.assertEqual(self.sat.command_ids(), [*marks, last])
