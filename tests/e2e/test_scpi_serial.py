"""The tests of scpi again, on a serial line."""
import test_scpi
from instrument_case import HEAD


class ScpiOnSerialLine(test_scpi.Scpi):
    serial = True

    def test_an_answer_that_has_lost_a_byte_is_not_read(self):
        def before(line):
            if line == 'TEMP?' and supply.heard.count(line) == 1:
                (self.folder / 'errors').write_bytes(b'old, new')
                return b'8\n'

        for window_s in self.windows():
            supply = self.supply('')
            supply.answers['TEMP?'] = '81'
            supply.before = before
            run, _ = self.begin_with_line_errors(f'{HEAD}send,TEMP,,,,,{window_s},,warn\nsend,TEMP,,,,,{2 * window_s}')
            run.wait()
        self.assert_verdicts(run, 'error fail')
