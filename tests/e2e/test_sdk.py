"""`satrun plugin`, the installed SDK and the ABI, as a vendor meets them."""
import re
import shlex
import shutil

from harness import BUILD, SANITIZED, SOURCE, Case, campaign, free_port

PLUGINS = BUILD / 'tests' / 'plugins'
KINDS = ('adapter', 'layer', 'rule', 'conversion', 'transform')
BUILD_TIMEOUT_S = 300


class Conformance(Case):
    def test_list_shows_versions_and_options(self):
        listing = self.satrun('plugin', 'list', status=0).stdout
        for text in ('Plugin ABI 1.', 'frame500 1.0.0', 'adapter cfs:', 'secondary_header: true'):
            self.assertIn(text, listing)

    def test_list_names_a_broken_plugin_and_goes_on(self):
        shutil.copy(PLUGINS / 'exit_at_load.so', self.folder / 'a.so')
        listing = self.satrun('plugin', 'list', status=1, env={'SATRUN_PLUGIN_PATH': str(self.folder)}).stdout
        self.assertRegex(listing, r'(?s)BROKEN: .*a\.so called exit\(0\).*frame500')

    def test_healthy_plugins_conform(self):
        for plugin in ('frame500', 'ccsds', 'cfs', 'frames', 'stuffing', PLUGINS / 'faulty.so', PLUGINS / 'frozen.so'):
            with self.subTest(plugin):
                self.assertNotIn('skipped', self.satrun('plugin', 'test', plugin, status=0).stdout)
        for plugin in 'scpi', 'modbus':
            tested = self.satrun('plugin', 'test', plugin, status=0).stdout
            self.assertEqual(re.findall('(?m)^skipped.*: (.*):', tested), ['round trips'])
        self.satrun('plugin', 'test', 'ccsds', '--example', 'ccsds={crc: true, secondary_header: true}', status=0)
        self.satrun('plugin', 'test', PLUGINS / 'faulty.so', '--example=adapter=fault: log in connected', status=0)

    def test_each_flaw_is_found(self):
        flaws = {
            'fault: overread in receive': 'adapter faulty: (streams|junk).*(SIGSEGV|exit|more bytes)',
            'fault: hurry in receive': 'adapter faulty: streams cut at every byte: cut after byte 1, ',
            'fault: lie in receive': 'adapter faulty: round trips: a reply that refuses',
            'fault: lie in traits': "adapter faulty: round trips: a telemetry frame lacks its satellite's signature",
            'fault: exit in encode': r'adapter faulty: round trips: called exit\(',
            'fault: nonsense in tick': 'adapter faulty: life cycle: .*not in the future',
            'lie in begin': 'rule faulty: missing and odd values: it says TRUE',
            'remember in begin': 'rule faulty: one window after another: .*must forget',
            'abort in gap': r'rule faulty: missing and odd values: crashed \(SIGABRT\)',
            'lie in invert': 'conversion faulty: round trips: raw 1 gives',
            'fail_silently in convert': 'conversion faulty: .*without a reason',
            'lie in undo': 'transform faulty: round trips: `undo` does not give back',
        }
        if not SANITIZED:
            flaws['leak in open'] = 'transform faulty: life cycle: about 1.. bytes leak'
        for example, finding in flaws.items():
            with self.subTest(example):
                kind = finding.split()[0]
                tested = self.satrun('plugin', 'test', PLUGINS / 'faulty.so', f'--example={kind}={example}', status=1)
                self.assertRegex(tested.stdout, f'FAILED +{finding}')

    def test_an_adapter_that_plays_no_front_end_still_gets_cut_streams_and_junk(self):
        plugin = PLUGINS / 'ground_only.so'
        skipped = re.findall('skipped +(.*)', self.satrun('plugin', 'test', plugin, status=0).stdout)
        self.assertEqual(skipped, ['adapter faulty: round trips: it cannot play a front end'])
        for kind, check in (('hurry', 'streams cut at every byte: cut after'), ('overread', 'junk')):
            tested = self.satrun('plugin', 'test', plugin, f'--example=adapter=fault: {kind} in receive', status=1)
            self.assertRegex(tested.stdout, f'FAILED +adapter faulty: {check}')

    def test_what_cannot_load_or_is_asked_wrongly_is_no_success(self):
        self.assertIn('ABI 2.2', self.satrun('plugin', 'test', PLUGINS / 'next_major.so', status=1).stderr)
        self.assertIn('absent.so', self.satrun('plugin', 'test', 'absent.so', status=2).stderr)
        self.assertIn('acme=1', self.satrun('plugin', 'test', 'cfs', '--example', 'acme=1', status=2).stderr)
        self.satrun('plugin', 'test', 'frame500', '--example', 'frame500=satellite: x', status=1)
        self.satrun('plugin', 'remove', 'cfs', status=2)


class Hazards(Case):
    def test_bytes_that_an_adapter_fills_in_do_not_disguise_a_command(self):
        self.write('telemetry.csv', 'packet,packet_id,parameter,bit_offset,bit_length,type\nHK,1,count,48,8,uint\n')
        for adapter, listed, spelt, hazardous in (('cfs', '02 00', '02', True), ('cfs', '02 00', '03 00', False),
                                                  ('ccsds', '00', '', True), ('ccsds', '02 00', '02 FF', False)):
            with self.subTest(adapter=adapter, spelt=spelt):
                link = {'adapter': adapter, 'command': f'udp://127.0.0.1:{free_port()}'}
                self.write('campaign.yaml', campaign({'A': link}, [adapter]))
                self.write('commands.csv', f'command,command_id,data,hazardous,method\nFIRE,5,{listed},yes,none\n')
                self.write('steps.csv', 'command_id,data,method\n'
                                        f'5,{spelt},none\n')
                checked = self.satrun('check', 'campaign.yaml', 'steps.csv', status=0)
                self.assertEqual('FIRE' in checked.stdout + checked.stderr, hazardous, checked.transcript())

    def test_nor_does_the_padding_of_framing(self):
        self.write('telemetry.csv', 'packet,packet_id,parameter,bit_offset,bit_length,type\nHK,1,count,0,8,uint\n')
        self.write('arguments.csv', 'command,argument,bit_offset,bit_length,type,min,max\nCUT,code,8,8,uint,0,0\n')
        self.write('commands.csv', 'command,command_id,data,hazardous,method\nFIRE,5,02 FF,yes,none\n'
                                   'LONG,6,01 02 03 04 05 00,yes,none\nCUT,7,03,yes,none\n')
        fields = [{'field': name, 'bits': 8} for name in ('id', 'sequence', 'index', 'count')]
        for pad, spelt, hazards in ((0xFF, '5,02', ['FIRE']), (0, '5,02', []), (0, '6,01 02 03 04 05', ['LONG']),
                                    (0, '7,03', ['CUT']), (0xFF, '7,03', [])):
            with self.subTest(pad=pad, spelt=spelt):
                protocol = {'frame': [*fields, {'field': 'data', 'bytes': 4, 'pad': pad}]}
                link = {'adapter': 'framing', 'command': f'udp://127.0.0.1:{free_port()}',
                        'options': {'protocol': protocol}}
                self.write('campaign.yaml', campaign({'A': link}, ['framing'], arguments='arguments.csv'))
                self.write('steps.csv', 'command_id,data,method\n'
                                        f'{spelt},none\n')
                checked = self.satrun('check', 'campaign.yaml', 'steps.csv', status=0)
                self.assertEqual([name for name in ('FIRE', 'LONG', 'CUT') if name in checked.stdout + checked.stderr],
                                 hazards)


class Abi(Case):
    def test_layout_is_that_of_the_frozen_header(self):
        frozen, current = (self.spawn(PLUGINS / f'layout_{name}').wait(0).stdout for name in ('frozen', 'current'))
        self.assertIn('SatrunMessage.sequence 16 8', frozen)
        self.assertEqual(current, frozen)

    def test_each_header_stands_alone_in_c99_and_cxx(self):
        languages = [('cc', 'c', 'c99'), ('c++', 'c++', 'c++11')]
        for header in sorted((SOURCE / 'sdk/include/satrun').glob('*.h')):
            source = self.write('user.c', f'#include <satrun/{header.name}>\n')
            for compiler, language, standard in languages:
                with self.subTest(header=header.name, language=language):
                    if not shutil.which(compiler):
                        self.skipTest(f'needs {compiler}')
                    self.spawn(compiler, '-x', language, f'-std={standard}', '-pedantic', '-Wall', '-Wextra', '-Werror',
                               '-fsyntax-only', f'-I{SOURCE}/sdk/include', source).wait(0)


class Templates(Case):
    def tool(self, *command, **options):
        return self.spawn(*command, **options).wait(0, BUILD_TIMEOUT_S).stdout

    def test_each_kind_builds_and_passes_on_an_installation_that_was_moved(self):
        self.tool('cmake', '--install', BUILD, '--prefix', self.folder / 'first')
        prefix = (self.folder / 'first').rename(self.folder / 'moved here')
        program = prefix / 'bin/satrun'
        for kind in KINDS:
            with self.subTest(kind):
                name = f'my-{kind}'
                self.assertIn(str(prefix), self.tool(program, 'plugin', 'new', kind, name))
                self.tool('cmake', '-S', name, '-B', f'{name}/b', f'-DCMAKE_PREFIX_PATH={prefix}',
                          '-DCMAKE_C_FLAGS=-Werror')
                self.tool('cmake', '--build', f'{name}/b')
                tested = self.tool('ctest', '--test-dir', f'{name}/b', '--output-on-failure')
                self.assertIn('0 tests failed out of 2', tested)
                self.tool('cmake', '--install', f'{name}/b')
                self.assertIn(f'{kind} {name}:', self.tool(program, 'plugin', 'list'))

    def test_pkg_config_is_enough(self):
        self.satrun('plugin', 'new', 'transform', 'acme', status=0)
        folder = next(BUILD.glob('lib*/**/satrun.pc')).parent
        flags = self.tool('pkg-config', '--cflags', 'satrun', env={'PKG_CONFIG_PATH': str(folder)})
        self.tool('cc', '-shared', '-fPIC', *shlex.split(flags), 'acme/acme.c', '-o', 'acme.so')
        self.satrun('plugin', 'test', 'acme.so', status=0)

    def test_new_refuses_bad_names_and_keeps_what_is_there(self):
        kept = self.write('acme/acme.c', 'mine')
        for kind, name in (('rule', 'acme'), ('rule', '../up'), ('rule', 'a"b'), ('rule', ''), ('filter', 'fine')):
            self.satrun('plugin', 'new', kind, name, status=2)
        self.assertEqual(kept.read_text(), 'mine')
        self.assertEqual([path.name for path in self.folder.iterdir()], ['acme'])
