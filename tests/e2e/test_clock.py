"""Setting the machine's time changes no verdict. A preloaded library shows satrun the step."""
import struct
import time

from harness import outlast, preloading, wait_until
from harness.fleet import HOUSEKEEPING, FleetCase, stalled
from harness.waiting import WINDOWS_S

DAY_S = 86400


class Steps(FleetCase):
    def set_clock(self, seconds):
        with open(self.folder / 'step', 'r+b') as file:
            file.write(struct.pack('qq', time.time_ns(), seconds))

    def launch_stepped(self, procedure):
        self.write('step', struct.pack('qq', 2**62, 0))
        return self.launch(procedure, env=preloading('clock_step.so', CLOCK_STEP_FILE=str(self.folder / 'step')))

    def test_no_window_ends_and_nothing_goes_stale(self):
        satellite = self.add_satellite()
        for seconds in (DAY_S, -DAY_S):
            with self.subTest(seconds):
                satellite.commands.clear()
                satellite.put(HOUSEKEEPING, 1, b'\0')
                run = self.launch_stepped('action,command,parameter,method,value\n'
                                          'guard,,mode,lt,99\n'
                                          ',DEAD,,,\n'
                                          ',NOOP,,,\n')
                satellite.wait_for_commands()
                self.set_clock(seconds)
                satellite.wait_rounds(10)
                satellite.put(HOUSEKEEPING, 1, bytes([77]))
                self.assertEqual(run.wait(0).verdicts(), ['pass', 'pass'])
                self.assertLess(max(float(row['elapsed_ms']) for row in run.results()), 60000)

    def stall_through_a_step(self, seconds, window_s):
        """Gives the run, or None if the machine kept `in_time` from acting within the window."""
        in_time, late = self.add_satellite('A'), self.add_satellite('B')
        earliest_end = time.monotonic() + window_s
        run = self.launch_stepped('command,timeout_s\n'
                                  f'DEAD,{window_s}\n')
        wait_until(lambda: in_time.commands and late.commands or time.monotonic() > earliest_end, 'the commands')
        late.wait_rounds(3)
        with stalled(run):
            in_time.put(HOUSEKEEPING, 1, bytes([77]))
            in_time.wait_rounds(3)
            was_in_time = time.monotonic() < earliest_end
            self.set_clock(seconds)
            outlast(window_s)
            late.put(HOUSEKEEPING, 1, bytes([77]))
            late.wait_rounds(3)
        run.wait()
        return run if was_in_time else None

    def test_packets_that_wait_through_a_step_keep_their_times(self):
        for seconds in (DAY_S, -DAY_S):
            with self.subTest(seconds):
                runs = (self.stall_through_a_step(seconds, window_s) for window_s in WINDOWS_S[1:])
                self.assertEqual(next(filter(None, runs)).verdicts(), ['pass', 'fail'])
