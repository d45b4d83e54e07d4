"""Values over real sockets: files, the record, re-judging, and the operator's values and commands in each console."""
import hashlib
import re
import sqlite3
import zlib
from contextlib import closing

from browser import open_browser
from console_case import MARKUP, ConsoleCase
from harness import LONG_LAG_S
from harness.fleet import FleetCase
from tmux import Tmux

PUT, LOAD, SUM, FIRE, DEAD = 1, 2, 3, 4, 5
HK = 0x10


class ValuesCase(ConsoleCase):
    """PUT sets HK.volts. LOAD writes to a memory, and SUM puts that memory's CRC in HK.crc. DEAD is refused."""

    def prepare(self, procedure, *names, **link):
        super().prepare(procedure, *names, **link)
        self.write('telemetry.csv', f"""
            packet,packet_id,parameter,bit_offset,bit_length,type,unit
            HK,{HK},count,0,8,counter,
            HK,{HK},volts,8,8,uint,V
            HK,{HK},crc,16,32,uint,
            HK,{HK},dump,48,320,bytes,
            """)
        self.write('commands.csv', f"""
            command,command_id,hazardous,timeout_s,parameter,method,value
            PUT,{PUT},,60,volts,eq,$to
            LOAD,{LOAD},,60,count,inc,1
            SUM,{SUM},,60,crc,changed,
            FIRE,{FIRE},yes,60,count,inc,1
            DEAD,{DEAD},,60,count,inc,1
            """)
        self.write('arguments.csv', """
            command,argument,bit_offset,bit_length,type,max
            PUT,to,0,8,uint,99
            FIRE,seconds,0,8,uint,
            LOAD,at,0,32,uint,
            LOAD,bytes,32,,bytes,
            """)
        campaign = self.folder / 'campaign.yaml'
        campaign.write_text(campaign.read_text().replace('"limits":', '"arguments": "arguments.csv", "limits":'))
        self.memory = bytearray()
        self.satellite = satellite = self.satellites[names[0]]
        satellite.on(PUT, lambda command: satellite.put(HK, 1, command.data[:1]))
        satellite.on(LOAD, self.load)
        satellite.on(SUM, lambda _: satellite.put(HK, 2, zlib.crc32(self.memory).to_bytes(4, 'big')))
        satellite.on(FIRE, lambda _: satellite.add(HK, 0))
        satellite.on(DEAD, status=5)

    def load(self, command):
        self.memory[int.from_bytes(command.data[:4], 'big'):] = command.data[4:]
        self.satellite.add(HK, 0)

    def run_it(self, *arguments, status):
        return self.run_procedure('campaign.yaml', 'procedure.csv', *arguments, status=status)


UPLOAD = """
    action,command,arguments,parameter,method,value,requirement
    input,,image,,,,
    for,,part,,,chunks($image|100),
    ,LOAD,at=$part.offset|bytes=$part,,,,
    end,,,,,,
    ,SUM,,crc,eq,crc32($image),MEM-1
    """
RAISE = """
    action,command,arguments,parameter,method,value
    set,,old=@volts,,,
    guard,,,volts,lt,$old+10
    ,PUT,to=@volts+2,,,
    check,,,@volts-$old,eq,2
    cleanup,,,,,
    ,PUT,to=$old,,,
    """


class Records(ValuesCase):
    def test_an_uploaded_file_is_an_input_and_is_judged_again_without_the_disk(self):
        self.prepare(UPLOAD, 'A')
        image = bytes(range(250))
        path = self.write('image.bin', image)
        self.assertIn("input 'image' has no value", self.run_it(status=2).stderr)
        run = self.run_it('--set', 'image=file(image.bin)', '--record', status=0)
        self.assertEqual(self.memory, image)
        self.assertEqual([row['arguments'].partition('|')[0] for row in run.results()],
                         ['at=0', 'at=100', 'at=200', ''])
        self.assertEqual(run.results()[-1]['requirement'], 'MEM-1')
        page = (run.folder / 'report.html').read_text(encoding='utf-8')
        for text in ('image.bin', hashlib.sha256(image).hexdigest(), 'at=200|', '$part.offset'):
            self.assertIn(text, page)
        path.unlink()
        for corrections in ((), ('--campaign', 'campaign.yaml'), ('--procedure', 'procedure.csv')):
            self.assertEqual(self.rejudge(run, *corrections, status=0).verdicts(), ['pass'] * 4)

    def test_corrected_criteria_get_the_values_of_the_run(self):
        self.prepare(RAISE, 'A', lag_s=LONG_LAG_S)
        run = self.run_it('--record', status=0)
        self.assertEqual([row['arguments'] for row in run.results()], ['to=30', '', 'to=28'])
        for old, new, verdicts in (('eq,2', 'le,2', ['pass', 'pass', 'pass']),
                                   ('$old+10', '$old+1', ['fail', 'pass', 'pass', 'pass']),
                                   ('@volts+2', '@volts+3', ['error', 'error', 'unproven'])):
            self.write('corrected.csv', RAISE.replace(old, new))
            again = self.rejudge(run, '--procedure', 'corrected.csv', status=None)
            self.assertEqual(sorted(again.verdicts()), verdicts, again.transcript())
        self.write('corrected.csv', RAISE.replace('old=@volts', 'old=5'))
        self.assertIn('corrected.csv:2', self.rejudge(run, '--procedure', 'corrected.csv', status=2).stderr)

    def test_send_takes_a_file(self):
        self.prepare(UPLOAD, 'A')
        self.write('my table.bin', b'table')
        self.start_run('send', 'campaign.yaml', 'LOAD', 'at=0', 'bytes=file(my table.bin)').wait(0)
        self.assertEqual(self.memory, b'table')

    def test_failed_needs_the_settings_again(self):
        self.prepare('action,arguments,description\n'
                     'input,level=1,\n'
                     'fail,,at $level\n', 'A')
        run = self.run_it('--set', 'level=7', status=1)
        self.assertIn('had --set level=7', self.start_run('run', '--failed', run.folder).wait(2).stderr)

    def test_long_bytes_name_their_first_difference(self):
        self.prepare('action,parameter,method,value,when,timeout_s\n'
                     'check,dump,eq,file(table.bin),before,60\n', 'A')
        self.write('table.bin', bytes(33) + b'\7' + bytes(6))
        reason = self.run_it(status=1).results()[0]['reason']
        self.assertIn('the first difference is at offset 33', reason)
        self.assertNotIn('00' * 30, reason.replace(' ', ''))


class Resuming(ValuesCase):
    kill, resume = FleetCase.kill, FleetCase.resume

    def test_resume_refuses_a_change_to_what_the_run_has_used(self):
        files = {'procedure.csv': 'action,command,arguments,value,on_fail\n'
                                  ',PUT,to=1,,\n'
                                  'for,,row,rows(table.csv),\n'
                                  'for,,part,chunks(image.bin|$size),\n'
                                  ',LOAD,at=$row.at+$part.offset|bytes=$part,,warn\n'
                                  'end,,,,\n'
                                  'end,,,,\n'
                                  ',LOAD,at=8|bytes=file(later.bin),,\n',
                 'table.csv': 'at\n0\n9\n', 'image.bin': 'abcd', 'later.bin': 'x'}
        self.prepare(files['procedure.csv'], 'A')
        campaign = (self.folder / 'campaign.yaml').read_text()
        files['campaign.yaml'] = campaign.replace('"limits":', '"vars": {"size": 2}, "limits":')
        for name, text in files.items():
            (self.folder / name).write_text(text)
        self.satellite.on(LOAD, lambda _: None)
        run = self.start_run('run', 'campaign.yaml', 'procedure.csv')
        self.satellite.wait_for_commands(2)
        self.kill(run)
        self.satellite.on(LOAD, self.load)
        for name, old, new, place in (('image.bin', 'ab', 'AB', 'image.bin'),
                                      ('table.csv', '0', '7\n0', 'procedure.csv:3: rows(table.csv)'),
                                      ('procedure.csv', 'to=1', 'to=2', 'procedure.csv:2'),
                                      ('procedure.csv', '$size', '1', 'procedure.csv:4'),
                                      ('campaign.yaml', '"size": 2', '"size": 1', 'size')):
            (self.folder / name).write_text(files[name].replace(old, new))
            self.assertIn(f'{place} has changed', self.resume(run, '--inputs', 'current').wait(2).stderr)
            (self.folder / name).write_text(files[name])
        (self.folder / 'table.csv').write_text('at\n0\n4\n')
        (self.folder / 'later.bin').write_text('y')
        self.resume(run, '--inputs', 'current').wait(1)
        self.assertEqual([(command.data[3], command.data[4:]) for command in self.satellite.commands[1:]],
                         [(0, b'ab'), (2, b'cd'), (4, b'ab'), (6, b'cd'), (8, b'y')])

    def killed_in_cleanup(self):
        self.prepare('action,command,arguments,value\nset,,held=file(held.bin)\n,PUT,to=size(file(used.bin))\n'
                     'cleanup\ncall,,,called.csv\nrepeat,,,1\n,LOAD,at=0|bytes=file(safe.bin)\nend\n'
                     ',PUT,to=size($held)-1\n', 'A')
        self.write('called.csv', 'action,arguments\nreturn,length=size(file(called.bin))\n')
        for name in 'held', 'used', 'safe', 'called':
            self.write(f'{name}.bin', 'a')
        self.satellite.on(LOAD, lambda _: None)
        run = self.start_run('run', 'campaign.yaml', 'procedure.csv')
        self.satellite.wait_for_commands(2)
        self.kill(run)
        self.write('used.bin', 'b')
        return run

    def test_a_change_that_cannot_affect_the_rest_of_the_cleanup_does_not_hold_it_up(self):
        run = self.killed_in_cleanup()
        self.write('procedure.csv', (self.folder / 'procedure.csv').read_text().replace('=size(f', '=1+size(f'))
        self.resume(run, '--inputs', 'current').wait(1)
        self.assertEqual(self.satellite.command_ids(), [PUT, LOAD, PUT])

    def test_cleanup_does_not_go_on_with_another_file_than_it_began_with(self):
        run = self.killed_in_cleanup()
        for name in 'held.bin', 'safe.bin', 'called.bin':
            self.write(name, 'b')
            self.assertIn(f'{name} has changed', self.resume(run, '--inputs', 'current').wait(2).stderr)
            self.write(name, 'a')
        self.assertEqual(self.satellite.command_ids(), [PUT, LOAD])

    def test_a_record_that_has_lost_its_inputs_does_not_hold_up_cleanup(self):
        run = self.killed_in_cleanup()
        with closing(sqlite3.connect(run.folder / 'run.db')) as record, record:
            record.execute('DELETE FROM contents')
        self.resume(run, '--inputs', 'current', '--cleanup').wait(1)
        self.assertEqual(self.satellite.command_ids(), [PUT, LOAD, PUT])


OPERATE = """
    step,action,command,arguments,method,value,unit,on_fail,description
    meter,ask,,volts,between,27..29,V,,Read the bus
    dead,,DEAD,,,,,pause,
    """


class Consoles(ValuesCase):
    def setUp(self):
        super().setUp()
        self.prepare(OPERATE, 'A')

    def assert_operated(self):
        self.assertEqual(self.verdicts()['A'], ['pass', 'pass', 'skipped'])
        self.assertEqual([(command.id, command.data[:1]) for command in self.satellite.commands][1:], [(FIRE, b'\x38')])

    def operate(self, terminal, open_question):
        last = ''
        for shown, typed in ((('Read the bus (in V)', '27', '29'), '2B'),
                             (("'2B' is not a number",), '28 V'),
                             (('did not pass',), 'command FIRE second=1'),
                             (("did you mean 'seconds'",), 'command FIRE seconds=$volts*2'),
                             (('Send FIRE seconds=56?',), 'yes'),
                             (('Your FIRE ended with pass',), 'skip')):
            self.assertNotIn('satrun:', terminal.wait_for(*shown))
            if last not in ('2B', 'command FIRE second=1'):  # after a slip, it opens again by itself
                open_question()
            terminal.wait_for('Type ')
            terminal.enter(last := typed)
        self.assert_operated()

    def test_at_the_terminal(self):
        terminal = Tmux(self, 200)
        self.start_in(terminal)
        self.operate(terminal, lambda: None)

    def test_in_satrun_console(self):
        self.start_procedure('--web')
        terminal = Tmux(self, 200)
        terminal.enter('satrun console out')
        self.operate(terminal, lambda: terminal.press('Enter'))

    def test_in_the_browser(self):
        page = open_browser(self)
        run = self.start_procedure('--web', '--record')
        run.wait_for_output('Watching only')
        page.visit(re.search(r'http://\S+', run.stdout)[0])
        page.type('#user', 'Li')
        for shown, typed, choice in (('Read the bus (in V)', MARKUP, 'value'),
                                     (MARKUP, '28', 'value'),
                                     ('did not pass', 'FIRE seconds=56', 'command'),
                                     ('Send FIRE seconds=56?', '', 'yes'),
                                     ('Your FIRE ended with pass', '', 'skip')):
            page.wait_for_text('#questions', shown)
            if not page.texts('#dialog'):  # after a slip, it opens again by itself
                page.click('#questions button:enabled')
            if typed:
                page.type('#typed', typed)
            page.click(f'#choices button[value={choice}]:enabled')
        self.assert_operated()
        self.assertEqual(page.errors(), [])
        page.click('#close')
        run.wait(1)
        self.assertEqual(self.rejudge(run, status=1).verdicts(), run.verdicts())

    def test_a_value_goes_only_with_a_choice_that_takes_one(self):
        self.start_procedure('--web')
        client = self.attach()
        client.wait_until(lambda: client.view['questions'])
        question = {'satellite': 'A', 'question': client.view['questions'][0]['question']}
        self.assertIn("'value' goes with", client.request('answer', choice='abort', value='28', **question))
        self.assertIn("'value' goes with", client.request('answer', choice='value', **question))
        self.assertIsNone(client.request('answer', value='28', **question))
