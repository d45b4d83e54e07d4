"""Messages follow the locale, and the record does not."""
import contextlib
import gettext
import re
import signal
import sqlite3
import subprocess
from collections import Counter
from operator import eq, ge, gt, le, lt, ne

from console_case import FIRE, ConsoleCase
from harness import BUILD, Case, campaign, free_port, read_csv
from harness.fleet import HOUSEKEEPING, FleetCase

CHINESE = {'LANGUAGE': 'zh_CN', 'LC_ALL': 'C.UTF-8'}
HAN = '[\u4e00-\u9fff]'


def record_text(run):
    with contextlib.closing(sqlite3.connect(run.folder / 'run.db')) as record:
        return '\n'.join(record.iterdump())


class Catalogue(Case):
    def setUp(self):
        super().setUp()
        with next(BUILD.glob('share/locale/zh_CN/LC_MESSAGES/satrun.mo')).open('rb') as file:
            entries = gettext.GNUTranslations(file)._catalog
        self.messages = {(key if isinstance(key, str) else key[0]).split('\x04')[-1]: text
                         for key, text in entries.items() if key}

    def test_a_translation_has_the_values_and_the_markup_of_its_message(self):
        def parts(text):
            slots = Counter(re.findall(r'\{(?:[a-z]+|\d|\*)\}|</?[a-z][a-z0-9]*(?=[ >])', text))
            return slots, text.startswith('{*}'), text.endswith('{*}')
        self.assertGreater(len(self.messages), 1000)
        self.assertEqual([english for english, text in self.messages.items() if parts(english) != parts(text)], [])

    def test_one_thing_has_one_term(self):
        other_terms = re.compile('守护|告警|门限集|模拟(?!量)')
        self.assertEqual([text for text in self.messages.values() if other_terms.search(text)], [])

    def test_a_question_names_its_choices_as_they_are_typed(self):
        question, = (text for english, text in self.messages.items() if 'With later it is observed' in english)
        for choice in ('later', 'quiet'):
            self.assertIn(f'“{self.messages[choice]}”', question)

    def test_each_message_is_a_whole_text_of_the_program(self):
        """One that a macro makes longer would never be found."""
        built = b''.join(path.read_bytes() for path in [BUILD / 'bin/satrun', *BUILD.glob('lib*/satrun/**/*.so')])
        ends = {text[-20:] for text in re.split(b'["\0]', built)}
        absent = [english for english in self.messages
                  if english.encode()[-20:] not in ends and english.encode() + b'\0' not in built]
        # The compiler may turn a short text into numbers, and drop one that only marks what the system says.
        self.assertEqual([english for english in absent if '%' in english.rstrip('\n')], [])


class Locale(FleetCase):
    def test_help_and_faults(self):
        self.assertRegex(self.satrun('run', '--help', env=CHINESE, status=0).stdout, f'--only=SATELLITE +{HAN}')
        self.assertIn('没有那个文件或目录', self.satrun('check', 'absent.yaml', env=CHINESE, status=2).stderr)
        for english in ({'LANGUAGE': 'de:en:zh_CN', 'LC_ALL': 'C.UTF-8'}, {'LANGUAGE': 'zh_CN', 'LC_ALL': 'C'}):
            self.assertNotRegex(self.satrun('--help', env=english, status=0).stdout, HAN)

    def test_a_plugin_refuses_in_the_users_language(self):
        link = {'adapter': 'ccsds', 'command': f'udp://127.0.0.1:{free_port()}', 'options': {'colour': 1}}
        self.add_satellite()
        self.write('campaign.yaml', campaign({'SAT': link}, ('ccsds',)))
        self.assertIn("未知选项 'colour'", self.satrun('check', 'campaign.yaml', env=CHINESE, status=2).stderr)

    def test_the_record_is_in_english_and_is_reported_in_either_language(self):
        self.add_satellite()
        run = self.launch('action,command,parameter,method,value,when,on_fail\nsend,NOOP\n'
                          'check,,mode,eq,5,before,abort\nsend,NOOP\n', env=CHINESE).wait(1)
        self.assertRegex(run.stdout, '未通过.*mode：期望')
        self.assertIn('mode: wanted', record_text(run))
        self.assertNotRegex(record_text(run), HAN)
        page = run.folder / 'report.html'
        self.assertIn('mode：期望', page.read_text(encoding='utf-8'))
        self.satrun('report', run.folder, status=1)
        self.assertNotRegex(page.read_text(encoding='utf-8'), HAN)

    def test_a_comparison_in_chinese_holds_exactly_where_its_sign_does(self):
        self.add_satellite().put(HOUSEKEEPING, 1, b'\x05')
        meanings = {'等于': eq, '不等于': ne, '大于 高于 多于 超过': gt, '小于 低于 少于': lt,
                    '大于等于 大于或等于 不小于 不低于 不少于': ge, '小于等于 小于或等于 不大于 不高于 不多于 不超过': le}
        wanted = {f'{cells},before,warn': 'pass' if holds(5, value) else 'fail'
                  for words, holds in meanings.items() for word in words.split() for value in (4, 5, 6)
                  for cells in (f'{word},{value}', f',{word}{value}')}
        run = self.launch('action,parameter,method,value,when,on_fail\ncheck,mode,eq,5,,abort\n' +
                          ''.join(f'check,mode,{cells}\n' for cells in wanted)).wait(1)
        self.assertEqual(dict(zip(wanted, run.verdicts()[1:])), wanted)


class Resume(ConsoleCase):
    def locale_with_a_decimal_comma(self):
        if subprocess.run(['localedef', '-i', 'de_DE', '-f', 'UTF-8', self.folder / 'de_DE.UTF-8'],
                          capture_output=True, check=False).returncode:
            self.skipTest('needs the sources of locales')
        return {'LANGUAGE': 'zh_CN', 'LC_ALL': 'de_DE.UTF-8', 'LOCPATH': str(self.folder)}

    def answer(self, choice):
        script = self.attach()
        question, = script.wait_until(lambda: script.view['questions'])
        self.assertIsNone(script.request('answer', satellite='A', question=question['question'], choice=choice))

    def test_a_run_goes_on_in_the_other_language_and_its_numbers_follow_neither(self):
        chinese = self.locale_with_a_decimal_comma()
        self.prepare('action,command,parameter,method,value\ncheck,,volts,between,27.5|28.5\nsend,FIRE\n', 'A')
        run = self.start_procedure('--attended')
        script = self.attach()
        script.wait_until(lambda: script.view['questions'])
        run.send_signal(signal.SIGKILL)
        run.wait()
        resumed = self.start('resume', run.folder, '--attended', folder=run.folder, env=chinese)
        resumed.wait_for_output('是否发送 FIRE')
        self.answer('yes')
        resumed.wait(0)
        self.assertEqual(self.satellites['A'].command_ids(), [FIRE])
        self.assertNotRegex(record_text(run), HAN)
        page = (run.folder / 'report.html').read_text(encoding='utf-8')
        for text in ('是|否|中止', '<b>是</b>', '<b>恢复运行</b>'):
            self.assertIn(text, page)

        def figures():
            junit = re.findall(r'(?:name|time|tests)="[^"]*"', (run.folder / 'junit.xml').read_text(encoding='utf-8'))
            return ([{**row, 'reason': ''} for row in resumed.results()], junit,
                    read_csv(run.folder / 'measurements.csv'))
        in_chinese = figures()
        self.assertEqual(in_chinese[2][0]['low'], '27.5')
        self.satrun('verify', run.folder, status=0)
        self.satrun('report', run.folder, status=0)
        self.assertEqual(figures(), in_chinese)
