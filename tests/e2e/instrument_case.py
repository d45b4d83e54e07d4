"""What the tests of scpi and modbus share. Each instrument is a satellite's only link here."""
import threading

from harness import TIMEOUT_S, Case, free_port, preloading, wait_until
from harness.fleet import events

HEAD = 'action,command,arguments,parameter,method,value,timeout_s,delay_s,on_fail\n'


class InstrumentCase(Case):
    serial = False

    def answer_times(self, shortest_s=1):
        """As `windows`, for an `answer_s` within which an instrument must answer. Gives that, and the window."""
        return ((0.3 * window_s, window_s) for window_s in self.windows(shortest_s))

    def describe(self, address, keys=''):
        for name in ('commands', 'arguments', 'telemetry'):
            self.write(f'{name}.csv', getattr(self, name.upper()))
        self.write('campaign.yaml', f'''
            plugins: [{self.ADAPTER}]
            satellites:
              - id: A
                commands: commands.csv
                arguments: arguments.csv
                telemetry: telemetry.csv
                links:
                  lan: {{adapter: {self.ADAPTER}, lag_s: 0, command: '{address}', telemetry: '{address}', {keys}}}
            ''')

    def begin(self, *rows):
        self.write('procedure.csv', HEAD + ''.join(row + '\n' for row in rows))
        return self.start_run('run', 'campaign.yaml', 'procedure.csv', '--record')

    def begin_with_line_errors(self, procedure):
        """Returns the run, and a file: its port reports a parity error for each byte of that."""
        errors = self.write('errors', b'old')
        self.write('procedure.csv', procedure)
        preload = preloading('line_error.so', LINE_ERRORS=str(errors))
        return self.start_run('run', 'campaign.yaml', 'procedure.csv', '--record', env=preload), errors

    def expect(self, verdicts, *rows):
        return self.assert_verdicts(self.begin(*rows).wait(), verdicts)

    def assert_verdicts(self, run, verdicts):
        """Also when it is judged again."""
        self.assertTrue((run.folder / 'results.csv').exists(), run.transcript())
        self.assertEqual(run.verdicts(), verdicts.split(), run.transcript())
        again = self.start_run('rejudge', run.folder).wait()
        self.assertEqual(again.verdicts(), verdicts.split(), again.transcript())
        return run

    def refused(self, words, *rows):
        self.write('procedure.csv', HEAD + ''.join(row + '\n' for row in rows))
        self.assertIn(words, self.satrun('check', 'campaign.yaml', 'procedure.csv', status=2).stderr)

    def simulated_address(self):
        return f'serial://{self.folder}/port?baud=9600' if self.serial else f'tcp://127.0.0.1:{free_port()}'

    def run_with_a_late_answer(self, instrument, slow, *rows):
        """Answers the first `slow` only once the last row's command is about to go out."""
        over = threading.Event()

        def before(request):
            if request == slow and instrument.heard.count(slow) == 1:
                over.wait(TIMEOUT_S)
        instrument.before = before
        self.addCleanup(over.set)
        run = self.begin(*rows)
        wait_until(lambda: run.status is not None or
                   slow in instrument.heard and len(events(run.folder, 'intent')) == len(rows), 'the last command')
        over.set()
        return run.wait()
