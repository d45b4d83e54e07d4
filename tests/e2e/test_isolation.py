"""A broken plugin costs only the satellites that use it, and never looks like success."""
from harness import BUILD, Case, campaign, free_port

PLUGINS = BUILD / 'tests' / 'plugins'
FAULTY = PLUGINS / 'faulty.so'


class Isolation(Case):
    def prepare(self, plugin=FAULTY, link=None, conversion='', step=',,,'):
        """GOOD and BAD each get one command. BAD has the link, the conversion and the step's cells that are given."""
        links = self.links = {}
        self.satellites = {}
        for name in ('GOOD', 'BAD'):
            front = self.front_end()
            satellite = self.satellites[name] = front.satellite(1, {0x10: bytes(1)})
            satellite.on(1, lambda command, satellite=satellite: satellite.add(0x10, 0))
            links[name] = front.link(1)
        self.write('campaign.yaml', campaign({**links, **({'BAD': link} if link else {})}, ('frame500', plugin)))
        self.write('telemetry.csv', f'''
            satellite,packet,packet_id,parameter,bit_offset,bit_length,type,conversion
            ,OBC,0x10,count,0,8,uint,
            BAD,OBC,0x10,count,0,8,uint,{conversion}
            ''')
        self.write('commands.csv', 'command,command_id,parameter,method,value\nGO,1,count,gt,0\n')
        self.write('steps.csv', 'satellite,command,transform,parameter,method,value\n'
                                'GOOD,GO,,,,\n'
                                f'BAD,GO,{step}\n')

    def assert_only_bad_suffers(self, *words):
        # At a worker's exit, LeakSanitizer would count what the main process's other threads held when it forked.
        env = {'ASAN_OPTIONS': 'detect_leaks=0'} if 'exit(0)' in words else None
        run = self.run_procedure('campaign.yaml', 'steps.csv', status=1, env=env)
        self.assertEqual((run.verdicts('GOOD'), run.verdicts('BAD')[:1]), (['pass'], ['error']), run.transcript())
        for word in words:
            self.assertIn(word, run.results('BAD')[0]['reason'])
        self.assertTrue((run.folder / 'report.html').exists())

    @staticmethod
    def link(adapter, **options):
        return {'adapter': adapter, 'command': f'udp://127.0.0.1:{free_port()}', 'lag_s': 0, 'options': options,
                'telemetry': f'udp://127.0.0.1:{free_port()}'}

    def test_plugin_that_ends_while_loading(self):
        for name, ending in (('crash_at_load.so', 'SIGSEGV'), ('exit_at_load.so', 'exit(0)')):
            with self.subTest(name):
                self.prepare(PLUGINS / name, self.link('acme'))
                self.assertIn(ending, self.satrun('check', 'campaign.yaml', 'steps.csv', status=2).stderr)
                self.assert_only_bad_suffers(name, ending)

    def test_plugin_that_nobody_needs_is_still_no_success(self):
        self.prepare(PLUGINS / 'exit_at_load.so')
        run = self.run_procedure('campaign.yaml', 'steps.csv', status=1)
        self.assertEqual(run.verdicts(), ['pass', 'pass'])
        self.assertIn('exit_at_load.so', run.stderr)

    def test_adapter(self):
        for fault, ending in (('abort in open', 'SIGABRT'), ('exit in connected', 'exit(0)'),
                              ('crash in connected', 'SIGSEGV'), ('nonsense in tick', 'not in the future')):
            with self.subTest(fault):
                self.prepare(link=self.link('faulty', fault=fault))
                self.assert_only_bad_suffers('faulty.so', ending)

    def test_rule(self):
        for fault, ending in (('crash in sample', 'SIGSEGV'), ('exit in begin', 'exit(0)'), ('hang in sample', ''),
                              ('nonsense in sample', 'unknown verdict'), ('abort in open', 'SIGABRT')):
            with self.subTest(fault):
                self.prepare(step=f',count,faulty,{fault}')
                self.assert_only_bad_suffers('faulty.so', ending)

    def test_missing_rule_that_would_have_named_its_own_inputs(self):
        self.prepare(PLUGINS / 'crash_at_load.so', step=',,acme,count > 0')
        self.assert_only_bad_suffers('crash_at_load.so', 'SIGSEGV')

    def test_conversion(self):
        for fault, ending in (('abort in convert', 'SIGABRT'), ('nonsense in convert', 'no number'),
                              ('exit in open', 'exit(0)')):
            with self.subTest(fault):
                self.prepare(conversion=f'faulty({fault})')
                self.assert_only_bad_suffers('faulty.so', ending)

    def test_inverse_that_ends_while_arguments_are_encoded(self):
        for default, given in (('', 'level=1'), ('1', '')):
            with self.subTest(default=default):
                self.prepare()
                self.write('campaign.yaml', campaign(self.links, ('frame500', FAULTY), arguments='arguments.csv'))
                self.write('commands.csv', 'command,command_id,parameter,method,value\nGO,1,count,gt,0\nSET,2,,none,\n')
                self.write('arguments.csv', 'command,argument,bit_offset,bit_length,type,conversion,default\n'
                                            f'SET,level,0,8,uint,faulty(abort in invert),{default}\n')
                self.write('steps.csv', 'action,satellite,command,arguments\n'
                                        ',,GO,\n'
                                        'cleanup,,,\n'
                                        f',BAD,SET,{given}\n'
                                        ',BAD,GO,\n')
                self.assertIn('SIGABRT', self.satrun('check', 'campaign.yaml', 'steps.csv', status=2).stderr)
                self.assert_only_bad_suffers('faulty.so', 'SIGABRT', 'Not sent')
                # Only the part of its cleanup that could be made.
                self.assertEqual(self.satellites['BAD'].command_ids(), [1])

    def test_sim_does_not_take_an_exit_for_success(self):
        self.prepare()
        self.write('campaign.yaml', campaign({'BAD': self.link('faulty', fault='vanish in encode')}, [FAULTY]))
        self.assertIn('faulty.so called exit(0)', self.satrun('sim', 'campaign.yaml', status=1).stderr)

    def test_transform(self):
        for fault, ending in (('exit in apply', 'exit(0)'), ('fail in apply', 'failing on purpose')):
            with self.subTest(fault):
                self.prepare(step=f'faulty({fault}),,,')
                self.assert_only_bad_suffers('faulty.so', ending)

    def test_plugin_built_on_frozen_headers_judges_a_step(self):
        self.prepare(PLUGINS / 'frozen.so', step='faulty,count,faulty,')
        self.assertEqual(self.run_procedure('campaign.yaml', 'steps.csv', status=0).verdicts(), ['pass', 'pass'])

    def test_decode_does_not_take_an_exit_for_success(self):
        self.write('packets.bin', bytes.fromhex('0810 c001 0000 05'))
        for fault, ending in (('exit in convert', 'called exit'), ('abort in convert', 'SIGABRT'),
                              ('nonsense in convert', 'no number'), ('vanish in convert', 'called exit'),
                              ('hang in convert', 'hung')):
            with self.subTest(fault):
                self.write('telemetry.csv', f'''
                    packet,packet_id,parameter,bit_offset,bit_length,type,conversion
                    OBC,0x10,count,48,8,uint,faulty({fault})
                    ''')
                decoding = self.satrun('decode', 'telemetry.csv', 'packets.bin', '--plugin', FAULTY)
                self.assertNotEqual(decoding.status, 0)
                self.assertRegex(decoding.stderr, f'faulty.so.*{ending}')
