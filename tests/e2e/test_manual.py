"""The manual page and the completion say what the program's help does, the tutorials work, and links lead somewhere."""
import re
import shutil
import unittest

from harness import BUILD, PROGRAM, SOURCE, Case, wait_until
from tmux import Tmux


class Help(Case):
    def options_by_subcommand(self):
        names = re.findall(r'(?m)^  ([a-z]+) ', self.satrun('--help', status=0).stdout)
        self.assertIn('run', names)
        return {name: re.findall(r'(?m)^  (?:-., )?(--[\w-]+)', self.satrun(name, '--help', status=0).stdout)
                for name in names}

    def complete(self, *words):
        script = '''source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                    _satrun "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'''
        shell = self.spawn('bash', '-c', script, SOURCE / 'packaging/completion.bash', PROGRAM, *words).wait(0)
        self.assertEqual(shell.stderr, '')
        return shell.stdout.split()

    @unittest.skipUnless(shutil.which('groff'), 'needs groff')
    def test_manual_has_each_option_under_its_subcommand(self):
        page = self.spawn('groff', '-man', '-ww', '-Tascii', '-P-cbou', '-rLL=200n',
                          BUILD / 'share/man/man1/satrun.1').wait(0)
        self.assertEqual(page.stderr, '')
        sections = dict(re.findall(r'(?ms)^   (\w+)\n(.*?)(?=^ {0,3}\w)', page.stdout))
        for name, options in self.options_by_subcommand().items():
            self.assertEqual(['--help', *re.findall(r'(?m)^ +(?:-., )?(--[\w-]+)', sections[name])], options)
        self.assertIn('satrun run [OPTION]... CAMPAIGN PROCEDURE', sections['run'])
        self.assertRegex(page.stdout, r'EXIT STATUS\s+0 nothing failed')

    def test_completion_knows_each_subcommand_and_option(self):
        known = self.options_by_subcommand()
        self.assertEqual(self.complete(''), [*known, '--help', '--version'])
        for name, options in known.items():
            self.assertEqual(self.complete(name, '--'), options)

    def test_completion_offers_choices_and_leaves_files_to_bash(self):
        for words, offered in ((('resume', '--inputs', ''), 'recorded current'),
                               (('resume', '--inputs', '=', 'r'), 'recorded'),
                               (('plugin', ''), 'list new test'), (('plugin', 'new', 'r'), 'rule'),
                               (('plugin', 'test', ''), ''), (('run', ''), ''), (('run', '--out', ''), ''),
                               (('unknown', '-'), '')):
            with self.subTest(words):
                self.assertEqual(self.complete(*words), offered.split())

    def test_spec_has_the_programs_version(self):
        version = self.satrun('--version', status=0).stdout.split()[1]
        self.assertRegex((SOURCE / 'packaging/satrun.spec').read_text(), rf'Version: +{re.escape(version)}\n')


class Tutorial(Case):
    def follow(self, name):
        """Types each `sh` block of the page into a terminal, and compares what it prints with the next block."""
        page = (SOURCE / 'docs' / name).read_text(encoding='utf-8')
        steps = re.findall(r'(?s)```sh\n(.*?)```\n\n```text\n(.*?)```', page)
        self.assertEqual(len(steps), page.count('```sh'))
        terminal = Tmux(self, width=250, height=150)
        for number, (commands, shown) in enumerate(steps):
            mark = f'[step {number} is done]'
            terminal.enter(f'PS1=; clear; . {self.write(f"step-{number}", f"{commands}echo {mark!r}")}')
            terminal.wait_for(mark)
            if commands.endswith('&\n'):
                wait_until(lambda: printed(terminal), 'the simulator')
            self.assertRegex(printed(terminal), pattern_of(shown), commands)
            if number == 0:
                self.move_to_free_ports('first-test/campaign.yaml')
        files = [path.read_text(encoding='utf-8') for path in self.folder.glob('first-test/*.csv')]
        for quoted in re.findall(r'(?s)```csv\n(.*?)```', page):
            self.assertTrue(any(text.startswith(quoted) for text in files), quoted)

    def test_english(self):
        self.follow('tutorial.md')

    def test_chinese(self):
        self.follow('tutorial.zh-CN.md')


def printed(terminal):
    """Without empty lines, and those in brackets: the test's marks, and the shell's notes on its jobs."""
    return ''.join(f'{line}\n' for line in terminal.text().splitlines() if line and line[0] != '[')


def pattern_of(shown):
    """`...` stands for any text in a line, and by itself for any lines."""
    lines = (r'(?:.*\n)*' if line == '...' else '.*'.join(map(re.escape, line.split('...'))) + r'\n'
             for line in shown.splitlines())
    return rf'\A{"".join(lines)}\Z'


def anchors(page):
    headings = re.findall(r'(?m)^#+ (.*)', page.read_text(encoding='utf-8'))
    return [re.sub(r'[^\w -]', '', heading).lower().replace(' ', '-') for heading in headings]


class Pages(unittest.TestCase):
    def test_relative_links_resolve_and_reach_every_page(self):
        pages, reached = {*SOURCE.glob('docs/*.md')}, set()
        for page in [*SOURCE.glob('*.md'), *pages]:
            prose = re.sub(r'(?s)```.*?```|`[^`]*`', '', page.read_text(encoding='utf-8'))
            for path, anchor in re.findall(r'\]\((?!\w+:)([^)#]*)#?([^)]*)\)', prose):
                target = page.parent / path if path else page
                reached.add(target)
                with self.subTest(page=page.name, link=f'{path}#{anchor}'):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))
        self.assertEqual(pages - reached, set())

    def test_architecture_names_files_that_exist_and_every_folder(self):
        page = (SOURCE / 'docs/architecture.md').read_text(encoding='utf-8')
        files = re.findall(r'`([\w/]+\.[ch])`', page)
        self.assertIn('procedure/runner.c', files)
        self.assertEqual([name for name in files if not (SOURCE / 'core' / name).is_file()], [])
        self.assertCountEqual(re.findall(r'(?m)^\| `(\w+)` \|', page),
                              [path.name for path in (SOURCE / 'core').iterdir() if path.is_dir()])
