"""A rehearsal against `satrun sim` never looks like a test of a real satellite."""
import contextlib
import signal
import sqlite3
from xml.etree import ElementTree

from harness import campaign, free_port
from harness.fleet import FleetCase

NOOP = 'command\nNOOP\n'


class SimulatedMark(FleetCase):
    def add_simulated(self, name, **link):
        self.links[name] = {'adapter': 'frame500', 'command': f'tcp://127.0.0.1:{free_port()}',
                            'telemetry': f'udp://127.0.0.1:{free_port()}', 'lag_s': 0.2, 'stale_after_s': 60,
                            'options': {'satellite': len(self.links) + 1}, **link}
        self.write('campaign.yaml', campaign(self.links))

    def assert_marked(self, run, wanted=True):
        with contextlib.closing(sqlite3.connect(run.folder / 'run.db')) as record:
            self.assertEqual(record.execute('SELECT simulated FROM run').fetchall(), [(wanted,)])
        self.assertEqual('simulated satellite' in run.stdout, wanted, run.stdout)
        self.assertEqual('Simulated satellites' in (run.folder / 'report.html').read_text(encoding='utf-8'), wanted)

    def test_only_the_satellites_that_are_played(self):
        self.add_satellite('A')
        self.add_simulated('B', telemetry=self.links['A']['telemetry'])
        self.simulator('campaign.yaml', '--only', 'B')
        self.assert_marked(self.launch(NOOP, '--only', 'A').wait(0), False)
        self.assert_marked(self.launch(NOOP, '--only', 'B').wait(0))
        self.assert_marked(self.launch(NOOP).wait(0))

    def test_simulator_that_starts_later_and_ends_sooner(self):
        self.add_satellite('A')
        self.add_simulated('B')
        run = self.launch('action,command,parameter,method,value,timeout_s\n'
                          'check,,mode,eq,0,60\n'
                          'sync,,,,,\n'
                          'check,,count,eq,1,60\n')
        run.wait_for_output('A pass')
        simulator = self.simulator('campaign.yaml', '--only', 'B')
        run.wait_for_output('B pass')
        simulator.send_signal(signal.SIGTERM)
        simulator.wait(0)
        run.send_signal(signal.SIGINT)
        self.assert_marked(run.wait(1))

    def test_it_can_be_resumed_and_repeated(self):
        self.add_simulated('A')
        ignoring = self.simulator('campaign.yaml', '--ignore', 'SAFE')
        run = self.launch('command,on_fail\n'
                          'SAFE,warn\n'
                          'NOOP,\n')
        run.wait_for_output('is up')
        self.wait_for_events(run, 'intent')
        self.kill(run)
        resumed = self.resume(run).wait(1)
        self.assertEqual(resumed.verdicts(), ['error', 'pass'])
        self.assert_marked(resumed)
        ignoring.close()
        self.simulator('campaign.yaml')
        self.assert_marked(self.start_run('run', '--failed', run.folder).wait(0))

    def test_unproven_is_skipped_in_junit(self):
        for window_s in self.windows():
            self.add_satellite()
            run = self.launch('command,parameter,method,value,when,timeout_s\n'
                              'NOOP,,,,,\n'
                              'MARK,,,,,\n'
                              f'MARK,mode,eq,0,after,{window_s}\n').wait()
        self.assertEqual(run.wait(0).verdicts(), ['pass', 'unjudged', 'unproven'])
        suite = ElementTree.parse(run.folder / 'junit.xml').find('testsuite')
        self.assertEqual([[child.tag for child in case] for case in suite], [[], ['system-out'], ['skipped']])
        self.assertEqual([suite.get(key) for key in ('tests', 'failures', 'errors', 'skipped')], ['3', '0', '0', '1'])
