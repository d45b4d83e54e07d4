"""The floor's folder as the package sets it up, with the service and a member of its group as two system users."""
import grp
import json
import os
import pwd
import shutil
import signal
import sys
import unittest

from console_case import AS_ANOTHER
from floor_case import HOLD, PASSWORD, FloorCase, Service
from harness import PROGRAM, SOURCE, wait_until
from harness.fleet import NOOP, SAFE


@unittest.skipUnless(os.geteuid() == 0 and shutil.which('systemd-tmpfiles'), 'needs root and systemd-tmpfiles')
@unittest.skipUnless(all(folder.stat().st_mode & 1 for folder in PROGRAM.parents), 'other users cannot reach the build')
class Users(FloorCase):
    def setUp(self):
        super().setUp()
        user = pwd.getpwnam('nobody')
        rules = (SOURCE / 'packaging/floor/satrun-floor.tmpfiles').read_text().replace(
            '/var/lib/satrun', str(self.folder)).replace('satrun satrun', f'nobody {grp.getgrgid(user.pw_gid).gr_name}')
        self.spawn('systemd-tmpfiles', '--create', self.write('.rules.conf', rules)).wait(0)
        self.satellite = self.add_satellite(lag_s=0.05)
        self.write_campaign(HOLD, floor=['chamber'])
        self.service = Service(self, self.folder, user=user.pw_uid, group=user.pw_gid, extra_groups=[], umask=0o007)
        self.lead = self.service.first_lead()
        self.ann = {'user': 54321, 'group': 54321, 'extra_groups': [user.pw_gid], 'umask': 0o022}

    def test_a_members_run_is_steered_and_signed_in_the_browser(self):
        process = self.start('run', 'campaign.yaml', 'procedure.csv', **self.ann)
        run = self.lead.wait_for_step('soak')
        self.lead.order(run, 'abort')
        process.wait(1)
        self.account('kim', 'lead').post(f'/runs/{run}/sign', digest=self.lead.wait_for_run('failed')['digest'],
                                         meaning='rejected', password=PASSWORD)
        self.lead.start()
        for name in ('floor.db', 'floor.db-wal', 'first-password'):
            self.assertIn('Permission denied', self.spawn('cat', f'.satrun-floor/{name}', **self.ann).wait(1).stderr)

    def test_a_member_aborts_a_run_of_the_service_while_that_is_down(self):
        self.lead.start()
        self.lead.wait_for_step('soak')
        self.service.kill()
        self.spawn(sys.executable, '-c', AS_ANOTHER, 54321, *self.ann['extra_groups'],
                   json.dumps({'request': 'abort', 'satellite': None}), cwd=self.folder / 'satrun-runs/one').wait(0)
        self.satellite.wait_for_commands(2)
        self.assertEqual(self.satellite.command_ids(), [NOOP, SAFE])

    def test_the_cleanup_of_a_members_killed_run_is_sent_from_the_browser(self):
        process = self.start('run', 'campaign.yaml', 'procedure.csv', **self.ann)
        run = self.lead.wait_for_step('soak')
        os.killpg(process.pid, signal.SIGKILL)
        self.lead.wait_for_run('interrupted')
        self.lead.post(f'/runs/{run}/resume', cleanup='yes')
        self.satellite.wait_for_commands(2)
        self.assertEqual(self.satellite.command_ids(), [NOOP, SAFE])

    def test_a_members_held_run_is_left_whole_for_her_to_resume(self):
        process = self.start('run', 'campaign.yaml', 'procedure.csv', '--out', 'out', **self.ann)
        run = self.lead.wait_for_step('soak')
        os.kill(process.pid, signal.SIGKILL)
        self.lead.wait_for_run('interrupted')
        wait_until(lambda: '#54321' in self.lead.post(f'/runs/{run}/resume', 409, cleanup='yes').text, 'the advice')
        self.start('resume', 'out', **self.ann)
        self.lead.wait_for_step('soak')
        self.lead.order(run, 'abort')
        self.satellite.wait_for_commands(2)
        self.assertEqual(self.satellite.command_ids(), [NOOP, SAFE])
