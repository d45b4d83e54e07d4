"""The tests of scpi again, on a serial line."""
import test_scpi
from instrument_case import HEAD


class ScpiOnSerialLine(test_scpi.Scpi):
    serial = True

    def test_an_answer_that_has_lost_a_byte_is_not_read(self):
        supply = self.supply('')
        supply.answers['TEMP?'] = '81'

        def before(line):
            if line == 'TEMP?' and supply.heard.count(line) == 1:
                (self.folder / 'errors').write_bytes(b'old, new')
                return b'8\n'
        supply.before = before
        run, _ = self.begin_with_line_errors(HEAD + 'send,TEMP,,,,,1,,warn\n' + 'send,TEMP,,,,,2\n')
        self.assertEqual(run.wait().verdicts(), ['error', 'fail'])
        self.assertEqual(self.start_run('rejudge', run.folder).wait().verdicts(), ['error', 'fail'])
