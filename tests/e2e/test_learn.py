"""Learning criteria in a run, and `satrun learn`."""
import os
import re
import signal

from harness import campaign, read_csv, wait_until
from harness.fleet import HOUSEKEEPING, NOOP, FleetCase, children
from tmux import Tmux

HEAT = 7
PLAIN = f'command,command_id,timeout_s\nHEAT,{HEAT},1\n'
OBSERVED = ('action,command,parameter,method,value,timeout_s\n'
            'check,,count,ge,0,60\n'
            ',HEAT,,,,{window_s}\n')


class Learning(FleetCase):
    """HEAT raises `count` and switches `heater` on."""

    def setUp(self):
        super().setUp()
        self.write('telemetry.csv', f'''
            packet,packet_id,parameter,bit_offset,bit_length,type,conversion
            HK,{HOUSEKEEPING},count,0,8,counter,
            HK,{HOUSEKEEPING},heater,8,8,uint,enum(0=OFF|1=ON)
            ''')
        self.dictionary = self.write('commands.csv', PLAIN)

    def heated(self, name='A'):
        satellite = self.add_satellite(name, lag_s=0)

        def heat(command):
            satellite.put(HOUSEKEEPING, 1, b'\x01')
            satellite.add(HOUSEKEEPING, 0)
        satellite.on(HEAT, heat)
        return satellite

    def observe(self, procedure=OBSERVED, *arguments):
        """The procedure has `{window_s}` for each command that is to be observed."""
        for window_s in self.windows(0.5):
            self.heated()
            run = self.launch(procedure.format(window_s=window_s), '--learn', *arguments).wait()
        return run.wait(0)

    def timeout(self, run):
        return read_csv(run.folder / 'proposals.csv')[0]['timeout_s']

    def accept(self, run, status=0, command='HEAT'):
        return self.satrun('learn', run.folder, '--accept', command, status=status)


class WritingBack(Learning):
    def test_it_is_listed_then_written_once_with_a_backup_and_then_judges(self):
        target = self.folder / 'shared.csv'
        self.dictionary.rename(target)
        self.dictionary.symlink_to(target.name)
        target.chmod(0o664)
        run = self.observe()
        self.assertIn('HK.heater eq ON', (run.folder / 'report.html').read_text(encoding='utf-8'))
        self.assertIn('HK.count inc 1', self.satrun('learn', run.folder, status=0, cwd='/').stdout)
        self.assertIn("did you mean 'HEAT'", self.accept(run, 2, 'HAET').stderr)
        self.assertEqual(target.read_text(), PLAIN)

        self.accept(run)
        self.assertIn('already', self.accept(run).stdout)
        self.assertEqual(target.read_text(), 'command,command_id,timeout_s,parameter,method,value\n'
                         f'HEAT,{HEAT},{self.timeout(run)},HK.heater,eq,ON\nHEAT,,,HK.count,inc,1\n')
        self.assertTrue(self.dictionary.is_symlink())
        self.assertEqual(target.stat().st_mode & 0o777, 0o664)
        self.assertEqual([path.read_text() for path in self.folder.glob('*.bak')], [PLAIN])
        self.assertEqual(self.launch('command,timeout_s\n'
                                     'HEAT,60\n').wait(0).verdicts(), ['pass'])

    def test_the_rest_of_the_file_stays_as_it_was(self):
        run = self.observe()
        telemetry = (self.folder / 'telemetry.csv').read_text()
        head = 'Prüfung;;\n\n Command ;# note;command_id;timeout_s;hazardous;parameter;method;value;when\n'
        other = '"OTHER"; "a;\nb" ;9;0,5;;;none'
        before = head + f'HEAT;weiß;{HEAT};0,5;yes;count;lt;200;before\n;;\n{other}\nHEAT;;;0,5'
        after = (head + f'HEAT;weiß;{HEAT};T;yes;count;lt;200;before\nHEAT;;;T;;HK.heater;eq;ON;\n'
                 f'HEAT;;;;;HK.count;inc;1;\n;;\n{other}\nHEAT;;;T;;;;;').replace(';T;', f';{self.timeout(run)};')
        original = (self.folder / 'campaign.yaml').read_text()
        for name, codec, mark, end in (('UTF-8', 'utf-8', '\ufeff', '\r\n'), ('CP1252', 'cp1252', '', '\r'),
                                       ('UTF-16', 'utf-16-be', '\ufeff', '\r\n'), ('GB18030', 'gb18030', '', '\n'),
                                       ('UTF-16', 'utf-16-le', '\ufeff', '\n')):
            with self.subTest(codec):
                self.write('moved.yaml', original.replace('{', f'{{"encoding": "{name}",', 1))
                self.write('telemetry.csv', (mark + telemetry).encode(codec))
                self.write('commands.csv', (mark + before.replace('\n', end)).encode(codec))
                self.satrun('learn', run.folder, '--campaign', 'moved.yaml', '--accept', 'HEAT', status=0)
                self.assertEqual(self.dictionary.read_bytes().decode(codec), mark + after.replace('\n', end))

    def test_a_satellite_with_rows_of_its_own_learns_apart(self):
        self.write('commands.csv', 'satellite,command,command_id,timeout_s,hazardous\n'
                   f',HEAT,{HEAT},1,yes\nB,HEAT,{NOOP},1,\n')
        self.add_satellite('B', lag_s=0)
        self.accept(self.observe(OBSERVED, '--allow', 'HEAT'))
        self.assertEqual([(row['satellite'], row['hazardous'], row['parameter']) for row in read_csv(self.dictionary)],
                         [('', 'yes', 'HK.heater'), ('', '', 'HK.count'), ('B', '', 'HK.count')])

    def test_a_command_that_was_spelled_out_is_added_for_those_that_got_it(self):
        self.add_satellite('B')
        run = self.observe('satellite,action,command,command_id,data,timeout_s,parameter\n'
                           'A,record,,,,60,count\n'
                           f'A,send,WARM,{HEAT},AB,{{window_s}},\n')
        self.accept(run, command='WARM')
        for path, first in ((run.folder / 'proposals.csv', 0), (self.dictionary, 1)):
            row = read_csv(path)[first]
            self.assertEqual([row[key] for key in ('satellite', 'command', 'command_id', 'data', 'value')],
                             ['A', 'WARM', '0x0007', '0xAB', 'ON'])

    def test_nothing_is_written_once_the_dictionaries_no_longer_fit(self):
        run = self.observe()
        self.write('commands.csv', 'command,command_id\nHEAT,8\n')
        self.assertIn('learn it again', self.accept(run, 2).stderr)
        self.write('commands.csv', PLAIN)
        telemetry = self.folder / 'telemetry.csv'
        telemetry.write_text(telemetry.read_text().replace('=ON', '=WARM'))
        self.assertIn('no such label', self.accept(run, 2).stderr)
        self.assertEqual(self.dictionary.read_text(), PLAIN)
        self.assertFalse([name for name in os.listdir(self.folder) if name.startswith('commands.csv.')])


class AtATerminal(Learning):
    def test_a_person_edits_and_rejects(self):
        self.write('commands.csv', PLAIN.replace(',', ';'))
        run = self.observe()
        terminal = Tmux(self, 120, 40)
        terminal.enter(f'satrun learn {run.folder}; echo "status $?"')
        terminal.wait_for('HK.heater eq ON: accept')
        terminal.enter('edit\r\r\rHOT\r\r')
        terminal.wait_for('no such label')
        terminal.enter('e\r\rne\rOFF\r\r\rreject\rsoon\r2.5')
        terminal.wait_for('above 0', 'status 0')
        self.assertEqual(self.dictionary.read_text().splitlines()[1:], [f'HEAT;{HEAT};2,5;HK.heater;ne;OFF'])

    def test_what_is_confirmed_in_a_run_still_judges_after_a_resume(self):
        for window_s in self.windows(0.5):
            satellite = self.heated()
            self.write('campaign.yaml', campaign(self.links))
            self.write('procedure.csv', 'action,command,parameter,timeout_s,description\n'
                                        'record,,count,60,\n'
                                        f',HEAT,,{window_s},\n'
                                        'prompt,,,,Go on?\n'
                                        ',HEAT,,60,\n')
            folder = self.folder / f'run-{window_s}'
            terminal = Tmux(self, 120, 40)
            terminal.enter(f'satrun run campaign.yaml procedure.csv --out {folder.name} --learn; echo "status $?"')
            wait_until(lambda: re.search(r'Type|status \d', terminal.text()), 'a question or the end')
        terminal.wait_for('Judge HEAT in the rest of this run by HK.heater eq ON; HK.count inc 1', 'Type accept')
        terminal.enter('accept')
        terminal.wait_for('Go on?')
        shell = terminal.tmux('display-message', '-p', '#{pane_pid}')
        os.kill(children(int(shell))[0], signal.SIGKILL)
        terminal.wait_for('status 137')
        terminal = Tmux(self, 120, 40)  # the old screen still shows the question
        terminal.enter(f'satrun resume {folder.name}; echo "resumed $?"')
        terminal.wait_for('Go on?', 'Type')
        terminal.enter('continue')
        terminal.wait_for('resumed 0')
        self.assertEqual([row['verdict'] for row in read_csv(folder / 'results.csv')], ['unjudged', 'pass'])
        self.assertEqual(satellite.command_ids(), [HEAT, HEAT])
