"""Tables as sheets of a workbook."""
import re

from harness import campaign
from harness.fleet import DEAD, HOUSEKEEPING, MARK, NOOP, SAFE, FleetCase
from harness.workbook import MAIN, RELATIONS, Stored, parts, workbook, zipped

COMMANDS = ['command,command_id,timeout_s,parameter,method,value', ['NOOP', NOOP, 60, 'count', 'inc', 1],
            ['MARK', MARK, 60, '', 'none'], ['DEAD', DEAD, 60, 'mode', 'eq', 77], ['SAFE', SAFE, 1]]


def number(stored, shown=0):
    return Stored(f'<v>{stored}</v>', shown=shown)


def inline(xml):
    return Stored(f'<is>{xml}</is>', 'inlineStr')


class Workbooks(FleetCase):
    def setUp(self):
        super().setUp()
        self.sat = self.add_satellite(lag_s=0)
        self.write('campaign.yaml', campaign(self.links, ('frame500',)))

    def use(self, **tables):
        text = campaign(self.links, ('frame500',), **tables)
        self.write('campaign.yaml', text.replace('commands.csv', 'book.xlsx#Commands'))

    def start_book(self, sheets, *arguments, **options):
        self.write('book.xlsx', workbook(sheets, **options))
        return self.start_run('run', 'campaign.yaml', 'book.xlsx#Steps', *arguments)

    def check(self, rows, status=2, **options):
        self.write('book.xlsx', workbook({'Steps': rows}, **options))
        return self.satrun('check', 'campaign.yaml', 'book.xlsx', status=status).stderr


class Cells(Workbooks):
    def test_a_cell_gives_what_was_typed(self):
        cases = [(3.3, '3.3'), (number('0.30000000000000004'), '0.3'), (number('1.0000000000000001E-5'), '1E-05'),
                 (999999999999999, '999999999999999'), (number(7, '000'), '007'), (number('0.07', 9), '7%'),
                 (number('-1234.5', '#,##0.00_);[Red]\\(#,##0.00\\)'), '-1234.5'), (number(12, '0.00E+00'), '12'),
                 (number(1.1, 2), '1.10'), (number(2, '0.0_ '), '2.0'), (number(-1.25, '00.0;[Red]-00.0'), '-01.25'),
                 (number(5, '_-"¥"* #,##0_-;\\-[$€-407]#,##0_-;_-* "-"??_-;_-@_-'), '5'),
                 (Stored('<v>a</v>', 'str', 'yyyy-mm-dd;@'), 'a'),
                 (Stored('<v>1</v>', 'b'), 'TRUE'), (Stored('<f>1+1</f><v>2</v>'), '2'),
                 (Stored('<f>A1</f><v>a&amp;b</v>', 'str'), 'a&b'), ('a,"b"\t;c', 'a,"b"\t;c'),
                 ('a_x000D_\nb_x005F_x0041__xD83D__xDE00_', 'a\r\nb_x0041_\U0001F600'),
                 (inline('<r><t>东</t></r><r><t> </t></r><r><rPr><strike val="0"/></rPr><t>京</t></r>'
                         '<rPh><t>dong</t></rPh>'), '东 京')]
        self.use(arguments='book.xlsx#Arguments')
        self.start_book({
            'Commands': ['command,command_id,method'] + [[f'C{n}', MARK, 'none'] for n in range(len(cases))],
            'Arguments': ['command,argument,bit_offset,bit_length,type,default'] + [
                [f'C{n}', 'a', 0, 160, 'string', stored] for n, (stored, _) in enumerate(cases)],
            'Steps': ['command'] + [f'C{n}' for n in range(len(cases))]}).wait(0)
        self.assertEqual([sent.data.rstrip(b'\0').decode() for sent in self.sat.commands], [text for _, text in cases])

    def test_a_cell_that_may_not_hold_what_was_meant_is_refused_by_name(self):
        cases = [('data', 12, 'as a number'), ('data', number(12, '0000'), 'as a number'),
                 ('command_id', 2.0**60, 'drops digits'), ('command_id', number(12, '"0x"00'), 'format shows'),
                 ('delay_s', number(500, '0\\ "ms"'), 'format shows'), ('delay_s', number(5000, '0,'), 'format shows'),
                 *[('delay_s', number(5, code), 'format shows')
                   for code in ('0"%"', '0\\%', '-0', '0\\.0', '"≥"0', '0[$ms-409]', ';;;')],
                 ('command_id', Stored('<v>12</v>', 'str', '"0x"@'), 'format shows'),
                 ('requirement', number(7, '"REQ-"000'), 'format shows'),
                 ('delay_s', number(0.5, '[h]'), 'date or a time'), ('delay_s', number(46082, 58), '2026-03-01'),
                 ('delay_s', Stored('<v>2026-03-01</v>', 'd'), 'date'), ('delay_s', number(0.5, 9), "'50%'"),
                 ('delay_s', Stored('<v>#SPILL!</v>', 'e'), "spreadsheet's error"),
                 ('arguments', 'a_x0000_', "spreadsheet's error"),
                 ('delay_s', Stored('<f>1</f><v/>'), 'no stored result'),
                 ('delay_s', Stored('<f>1</f>', 'str'), 'no stored result'),
                 ('delay_s', Stored('<v>1</v>', struck=True), 'struck through'),
                 ('delay_s', inline('<r><rPr><strike/></rPr><t>1</t></r><r><t>2</t></r>'), 'struck through')]
        columns = ['command_id', 'data', 'delay_s', 'arguments', 'requirement']
        rows = [[{'command_id': MARK, column: stored}.get(name, '')
                 for name in columns] + ['none', 'two\nlines'] for column, stored, _ in cases]
        faults = self.check([columns + ['method', 'description']] + rows)
        for line, (column, _, words) in enumerate(cases, 2):
            letter = 'ABCDE'[columns.index(column)]
            self.assertRegex(faults, f'book.xlsx:{line}: {letter}{line}: .*{re.escape(words)}')

    def test_results_that_were_never_calculated_are_refused(self):
        rows = ['action,delay_s', ['wait', Stored('<f>2*3</f><v>0</v>')]]
        self.check(rows, 0)
        for settings in '<calcPr fullCalcOnLoad="1"/>', '<calcPr calcMode="manual" calcOnSave="0"/>':
            self.assertIn('no stored result', self.check(rows, settings=settings))

    def test_stored_numbers_are_clear_beside_decimal_commas_and_text_keeps_its_zeros(self):
        self.check(['action,delay_s', ['wait', '0,5'], ['wait', 1.234]], 0)
        self.check(['command_id,data,method', [MARK, '12', 'none'], [MARK, '1234', 'none']], 0)

    def test_notes_may_hold_anything(self):
        odd = [Stored('<f>1</f>'), Stored('<v>#N/A</v>', 'e'), number(46082, 14), Stored('<v>1</v>', struck=True)]
        self.check(['Remarks,备注,Note 2,序号,step,description,command', odd + ['', odd[3], 'NOOP']], 0)

    def test_a_note_is_no_row_and_hides_no_column(self):
        rows = ['备注,序号,action,command,description', 'a remark,1,note,,the text', ',2', 'a heading,3', ',4,,NOOP']
        self.write('p.csv', '\n'.join(rows))
        self.assertIn('the text', self.start_book({'Steps': rows}).wait(0).stdout)
        self.assertIn('the text', self.start_run('run', 'campaign.yaml', 'p.csv').wait(0).stdout)
        self.check(['command,备注', 'NOOP', ',a heading'], 0)
        self.assertIn('needs a command', self.check(['command,说明', 'NOOP', ',switch it off']))

    def test_merged_cells_repeat_in_a_dictionary_but_never_a_command(self):
        self.write('t.xlsx', workbook({'T': [
            'Issue B', 'packet,packet_id,parameter,bit_offset,bit_length,type', '',
            ['HK', HOUSEKEEPING, 'count', 0, 8, 'counter'], ['unseen', '', 'mode', 8, '', 'uint']]},
            merged=['A1:F1', 'A2:A3', 'A4:A5', 'B4:B9', 'E4:E5']))
        self.write('campaign.yaml', campaign(self.links, ('frame500',)).replace('telemetry.csv', 't.xlsx'))
        self.start_book({'Steps': ['command,Notes', 'NOOP,a', ',b', 'SAFE']}, merged=['A2:A3']).wait(0)
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])
        rows = ['command,parameter,method,value', 'NOOP,count,ge,0', ',mode,ge,0']
        self.assertIn("A3: command 'NOOP': it is merged", self.check(rows, merged=['A2:A3']))
        self.assertIn('D2: value: it is merged', self.check(rows, merged=['C2:D2']))

    def test_hidden_rows_count(self):
        run = self.start_book({'Steps': ['command', 'NOOP', 'SAFE']}, hidden=[3]).wait(0)
        self.assertIn('book.xlsx#Steps:3: warning: this row is hidden', run.stderr)
        self.assertEqual(self.sat.command_ids(), [NOOP, SAFE])

    def test_a_number_in_a_table_of_cases_is_no_hex_data(self):
        self.use(arguments='book.xlsx#Arguments')
        sheets = {'Commands': COMMANDS,
                  'Arguments': ['command,argument,bit_offset,bit_length,type', 'MARK,a,0,16,bytes'],
                  'Steps': ['action,arguments,value,command', 'for,row,rows(#Cases)', ',a=$row.bytes,,MARK', 'end']}
        self.start_book({**sheets, 'Cases': ['name,bytes', 'a,0012']}).wait(0)
        self.assertIn('is a number', self.start_book({**sheets, 'Cases': ['name,bytes', ['a', 1234]]}).wait(2).stderr)
        self.assertEqual([sent.data for sent in self.sat.commands], [b'\0\x12'])


class Files(Workbooks):
    def refusal(self, content, name='book.xlsx', sheet=''):
        self.write(name, content)
        return self.satrun('check', 'campaign.yaml', name + sheet, status=2).stderr

    def test_other_files_are_refused_with_their_cause(self):
        files = parts({'A': ['command', 'NOOP'], 'B': []})
        book = zipped(files)
        self.assertIn("write # and one of 'A', 'B'", self.refusal(book))
        self.assertIn("no such sheet; it has 'A', 'B'", self.refusal(book, sheet='#C'))
        self.assertIn('is empty', self.refusal(book, sheet='#B'))
        self.assertIn('not a whole', self.refusal(book[:-30]))
        self.assertIn('password', self.refusal(b'\xD0\xCF\x11\xE0', 'old.xls', '#A'))
        self.assertIn('save it as .xlsx', self.refusal(zipped({'content.xml': '<a/>'}), 'open.ods', '#A'))
        sheet = files['xl/0.xml']
        for damaged in sheet[:-20], '<!DOCTYPE a>' + sheet, sheet.replace('>1<', '>9<'), sheet.replace('A2', 'A1'):
            self.assertIn('is damaged', self.refusal(zipped({**files, 'xl/0.xml': damaged}), sheet='#A'))

    def test_the_limit_holds_for_what_is_unpacked(self):
        self.assertIn('256 MiB', self.refusal(workbook({'A': [['x' * 2**20]] * 257})))
        files = parts({'A': ['command', 'NOOP']})
        self.assertIn('256 MiB', self.refusal(zipped({**files, 'xl/0.xml': bytes(2**28)})))

    def test_names_with_backslashes(self):
        files = parts({'A': ['command', 'NOOP']})
        self.write('book.xlsx', zipped({name.replace('/', '\\'): text for name, text in files.items()}))
        self.satrun('check', 'campaign.yaml', 'book.xlsx', status=0)

    def test_the_strict_form_and_odd_names(self):
        files = parts({'Steps': ['action,value', 'call,#part #2 (new)'], 'Part #2 (new) ': ['command', 'NOOP']})
        strict = 'http://purl.oclc.org/ooxml/'
        self.write('a b.XLSX', zipped({
            name: re.sub(' r="[A-Z]*[0-9]+"', '', text).replace(MAIN, strict + 'spreadsheetml/main').replace(
                RELATIONS, strict + 'officeDocument/relationships') for name, text in files.items()}))
        run = self.start_run('run', 'campaign.yaml', 'a b.XLSX#Steps').wait(0)
        self.assertIn('a b.XLSX#part #2 (new):2', (run.folder / 'results.csv').read_text())


class StoredRuns(Workbooks):
    def test_rejudge_takes_each_sheet_from_the_record_or_as_corrected(self):
        self.use()
        steps = ['action,command,parameter,method,value', 'send,NOOP', 'check,,mode,eq,0']
        run = self.start_book({'Commands': COMMANDS, 'Steps': steps}).wait(0)
        self.satrun('verify', run.folder, status=0)
        stricter = [COMMANDS[0], ['NOOP', NOOP, 60, 'mode', 'eq', 5]]
        self.write('book.xlsx', workbook({'Commands': stricter, 'Steps': steps}))
        self.start_run('rejudge', run.folder).wait(0)
        self.start_run('rejudge', run.folder, '--procedure', 'book.xlsx#Steps').wait(0)
        self.start_run('rejudge', run.folder, '--campaign', 'campaign.yaml').wait(1)
        self.write('book.xlsx', workbook({'Commands': COMMANDS, 'Steps': steps[:2] + ['check,,mode,eq,5']}))
        self.start_run('rejudge', run.folder, '--campaign', 'campaign.yaml').wait(0)
        self.start_run('rejudge', run.folder, '--procedure', 'book.xlsx#Steps').wait(1)

    def test_resume_compares_the_workbook(self):
        self.use()
        run = self.start_book({'Commands': COMMANDS, 'Steps': ['action,command', ',DEAD', 'cleanup', ',MARK']})
        self.sat.wait_for_commands(1)
        self.kill(run)
        book = (self.folder / 'book.xlsx').read_bytes()
        self.write('book.xlsx', workbook({'Commands': COMMANDS}))
        self.assertIn('book.xlsx#Steps: has changed', self.resume(run).wait(2).stderr)
        self.write('book.xlsx', book)
        self.resume(run).wait(1)
        self.assertEqual(self.sat.command_ids(), [DEAD, MARK])

    def test_learn_gives_rows_that_work_when_pasted(self):
        for window_s in self.windows():
            self.add_satellite(lag_s=0)
            self.use()
            sheets = {'Commands': [['Notes', 'command', 'command_id', 'timeout_s'], ['', 'SAFE', SAFE, window_s]],
                      'Steps': ['action,command,parameter,method,value', 'check,,mode,ge,0', ',SAFE']}
            run = self.start_book(sheets, '--learn').wait()
        run.wait(0)
        before = (self.folder / 'book.xlsx').read_bytes()
        said = self.satrun('learn', run.folder, '--accept', 'SAFE', status=0).stdout
        self.assertEqual([path.read_bytes() for path in self.folder.glob('book*')], [before])
        rows = sheets['Commands']
        for letter, line, text in re.findall(r'Set cell (.)(\d) to (.*)', said):
            rows[int(line) - 1][ord(letter) - 65:ord(letter) - 64] = [text]
        rows += [line.split('\t') for line in said.splitlines() if '\t' in line]
        self.assertEqual(rows[2][4:], ['HK.mode', 'eq', '9'])
        self.write('book.xlsx', workbook(sheets))
        self.assertIn('already', self.satrun('learn', run.folder, '--accept', 'SAFE', status=0).stdout)


class Words(Workbooks):
    def test_chinese_comparisons_in_methods_and_matches(self):
        self.write('telemetry.csv', f'''
            packet,packet_id,match,parameter,bit_offset,bit_length,type
            HK,{HOUSEKEEPING},高于门限不大于 0|mode≥0,count,0,8,counter
            HK,{HOUSEKEEPING},,mode,8,8,uint
            HK,{HOUSEKEEPING},,高于门限,8,1,uint
            OTHER,{HOUSEKEEPING},x大于或等于1,x,8,1,uint
            ''')
        run = self.launch('action,parameter,method,value\ncheck,mode,不小于,0\ncheck,mode,不超过,0\ncheck,mode,低于,1\n')
        self.assertEqual(run.wait(0).verdicts(), ['pass'] * 3)

    def test_one_cell_may_hold_the_method_and_the_value(self):
        run = self.launch('''
            action,parameter,method,value,when,on_fail
            check,mode,,不小于0
            check,mode,不大于　0
            check,mode,,<=0
            check,mode,,大于0,before,warn
            ''')
        self.assertEqual(run.wait(1).verdicts(), ['pass'] * 3 + ['fail'])
        self.assertIn('without a comparison', self.check(['action,parameter,method,value', 'check,mode,eq,不小于0']))
