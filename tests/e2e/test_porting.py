"""Follows docs/porting.md to the letter, but for its ports."""
import os
import re

from harness import PROGRAM, SOURCE, Case, read_csv


class Porting(Case):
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
