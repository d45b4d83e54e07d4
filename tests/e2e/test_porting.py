"""Follows docs/porting.md to the letter, but for its ports."""
import os
import re

from harness import PROGRAM, SOURCE, Case, read_csv


class Porting(Case):
    def test_each_line_of_the_table_is_a_link_that_loads(self):
        page = (SOURCE / 'docs/porting.md').read_text(encoding='utf-8')
        rows = re.findall(r'^\|[^|]+\| `(.+?)` \| `(adapter: .+?)` \|', page, re.MULTILINE)
        self.assertGreater(len(rows), 12)
        self.write('telemetry.csv', 'packet,packet_id,parameter,bit_offset,bit_length\n')
        self.write('commands.csv', 'command,command_id\n')
        for plugins, link in rows:
            satellite = '{field: satellite, bits: 8}, ' if 'satellite' in link else ''
            protocol = ('{frame: [%s{field: id, bits: 8}, {field: length, bits: 8}, {field: data, max_bytes: 99}]}'
                        % satellite)
            self.write('campaign.yaml', f'''
                plugins: [{plugins}]
                satellites:
                  - id: A
                    commands: commands.csv
                    telemetry: telemetry.csv
                    links:
                      bus: {{{link.replace('NAME', protocol)},
                            command: 'tcp://127.0.0.1:9', telemetry: 'tcp://127.0.0.1:9'}}
                ''')
            with self.subTest(link):
                self.satrun('check', 'campaign.yaml', status=0)

    def test_walk_through_ends_with_judged_commands(self):
        page = (SOURCE / 'docs/porting.md').read_text(encoding='utf-8')
        for name, text in re.findall(r'Save this as `(.+?)`:\n\n```\w+\n(.*?)```', page, re.DOTALL):
            self.write(name, text)
        self.move_to_free_ports('campaign.yaml')
        commands = ''.join(re.findall(r'```sh\n(.*?)```', page, re.DOTALL))
        # The trap ends the simulator if a command before `kill` fails.
        script = self.write('walk.sh', f"trap 'kill $! 2>/dev/null || true; wait' EXIT\n{commands}")
        self.spawn('sh', '-ex', script, env={'PATH': f'{PROGRAM.parent}:{os.environ["PATH"]}'}).wait(0, 300)

        self.assertIn('MOST_DATA = 256', (self.folder / 'heron/heron.c').read_text())
        results = read_csv(self.folder / 'rehearsal/results.csv')
        self.assertEqual([(row['verdict'], row['delivery']) for row in results], [('pass', 'accepted')] * 2)
