"""A command whose `hazardous` is `two`."""
import fcntl
import grp
import json
import os
import pwd
import signal
import sys
import unittest
import urllib.error
import urllib.request
from pathlib import Path

from console_case import AS_ANOTHER, FIRE, HOLD, PING, ConsoleCase

IN_CLEANUP = HOLD.replace('SAFE', 'FIRE')
LOGIN = Path('/proc/self/loginuid')
IS_PLAIN_ROOT = os.geteuid() == 0 and LOGIN.exists() and int(LOGIN.read_text()) == 2 ** 32 - 1


class OnePerson(ConsoleCase):
    def test_the_yes_for_the_cleanup_covers_no_other_row(self):
        self.prepare(IN_CLEANUP.replace('PING', 'FIRE'), 'A')
        run = self.start_procedure('--attended')
        control = self.attach()
        for satellite, choice in (None, 'yes'), ('A', 'abort'):
            question, = control.wait_until(
                lambda: [one for one in control.view['questions'] if one['satellite'] == satellite])
            self.assertIsNone(control.request('answer', satellite=satellite, question=question['question'],
                                              choice=choice))
        run.wait(1)
        self.assertEqual(self.satellites['A'].command_ids(), [FIRE])


class TwoPeople(ConsoleCase):
    HAZARD = 'two'

    def become_the_service(self):
        lock = open(self.folder / 'relay.lock', 'w')
        self.addCleanup(lock.close)
        fcntl.lockf(lock, fcntl.LOCK_EX)

    def asked(self, control, kind, choice='yes'):
        """Waits for a question of this kind, and gives the members of an answer."""
        question, = control.wait_until(lambda: [one for one in control.view['questions'] if one['kind'] == kind])
        return {'satellite': question['satellite'], 'question': question['question'], 'choice': choice}

    def say(self, control, kind, choice='yes', **members):
        return control.request('answer', **self.asked(control, kind, choice), **members)

    def test_allow_does_not_stand_for_it_even_in_other_words(self):
        for procedure in ('command\nFIRE\n', IN_CLEANUP, 'command\nALIAS\n'):
            self.prepare(procedure, 'A')
            with open(self.folder / 'commands.csv', 'a') as commands:
                commands.write(f'ALIAS,{FIRE},,60,count,inc,1,\n')
            run = self.run_procedure('campaign.yaml', 'procedure.csv', '--allow', 'FIRE', '--allow', 'ALIAS', status=2)
            self.assertIn('two people must say yes', run.stderr)
            self.assertEqual(self.satellites['A'].commands, [])
        run = self.start_run('send', 'campaign.yaml', 'FIRE', '--allow', 'FIRE').wait(2)
        self.assertIn('two people must say yes', run.stderr)
        self.assertEqual(self.satellites['A'].commands, [])

    def test_one_person_cannot_be_two(self):
        self.prepare('command\nFIRE\n', 'A')
        self.serve('--allow', 'FIRE')
        control = self.attach()
        self.assertIsNone(self.say(control, 'first_person'))
        self.assertIn('has said yes already', self.say(control, 'second_person'))
        self.assertIn('can vouch', self.say(control, 'second_person', account='wu'))
        typed = json.dumps({'request': 'answer', **self.asked(control, 'second_person')}).encode()
        with self.assertRaises(urllib.error.HTTPError) as refusal:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                f'http://127.0.0.1:{self.port}/request?token={self.acting}&user=wu', typed)
        with refusal.exception as reply:
            self.assertIn(b'a typed name cannot', reply.read())
        self.become_the_service()
        self.assertIn('came from a system user', self.say(self.attach(), 'second_person', account='wu'))
        self.assertIsNone(self.say(control, 'second_person', 'no'))
        self.assertEqual(self.verdicts(), {'A': ['skipped']})
        self.assertEqual(self.satellites['A'].commands, [])

    def test_two_accounts_send_it_once_and_are_asked_each_time(self):
        self.prepare('command\nFIRE\nFIRE\n', 'A')
        self.become_the_service()
        self.start_procedure('--attended')
        control = self.attach()
        self.assertIn('may only watch', self.say(control, 'first_person', account=None))
        self.assertIsNone(self.say(control, 'first_person', account='li'))
        self.assertIn('has said yes already', self.say(control, 'second_person', account='li'))
        self.assertIn('li (account) has said yes', control.view['questions'][0]['text'])
        self.assertEqual(self.satellites['A'].commands, [])
        self.assertIsNone(self.say(control, 'second_person', account='wu'))
        self.assertIsNone(self.say(control, 'first_person', 'no', account='wu'))
        self.assertEqual(self.verdicts(), {'A': ['pass', 'skipped']})
        self.assertEqual(self.satellites['A'].command_ids(), [FIRE])
        self.assertEqual(self.operator_actions()[:2], [('yes', 'li (account)', None), ('yes', 'wu (account)', None)])

    def test_a_resend_and_an_operators_command_need_two_as_well(self):
        self.prepare('command,timeout_s,on_fail,parameter,method,value\n'
                     'FIRE,60,pause,volts,unchanged,\n', 'A')
        satellite = self.satellites['A']
        satellite.on(FIRE, lambda _: (satellite.add(0x10, 0), satellite.add(0x10, 1)))
        self.become_the_service()
        self.start_procedure('--attended', '--allow', 'FIRE')
        control = self.attach()
        for sent, (choice, typed) in enumerate([('resend', {}), ('command', {'value': 'FIRE'}), ('abort', {})]):
            self.assertIsNone(self.say(control, 'first_person', account='li'))
            self.assertIn('has said yes already', self.say(control, 'second_person', account='li'))
            self.assertEqual(self.satellites['A'].command_ids(), [FIRE] * sent)
            self.assertIsNone(self.say(control, 'second_person', account='wu'))
            self.assertIsNone(self.say(control, 'pause', choice, account='li', **typed))

    @unittest.skipUnless(IS_PLAIN_ROOT, 'only root, without a sign-in, can be a second user')
    def test_two_system_users(self):
        other = pwd.getpwnam('nobody')
        self.prepare('command\nFIRE\n', 'A')
        run = self.start_procedure('--attended', '--operators', grp.getgrgid(other.pw_gid).gr_name)
        control = self.attach()
        self.assertIsNone(self.say(control, 'first_person'))
        yes = json.dumps({'request': 'answer', **self.asked(control, 'second_person')})
        script = f'import os; os.chdir({str(run.folder)!r})' + AS_ANOTHER
        outsider = self.spawn(sys.executable, '-c', script, other.pw_uid, 54321, yes)
        self.assertIn('PermissionError', outsider.wait(1).stderr)
        self.spawn(sys.executable, '-c', script, other.pw_uid, other.pw_gid, yes).wait(0)
        run.wait(0)
        self.assertEqual(self.operator_actions(), [('yes', 'root', None), ('yes', 'nobody', None)])

    @unittest.skipUnless(IS_PLAIN_ROOT, 'only root, without a sign-in, can be a second user')
    def test_a_user_with_sudo_is_one_person(self):
        user = pwd.getpwnam('nobody')
        self.prepare('command\nFIRE\n', 'A')
        run = self.start_procedure('--attended', '--operators', grp.getgrgid(user.pw_gid).gr_name)
        control = self.attach()
        script = f'import os; os.chdir({str(run.folder)!r}); print({user.pw_uid}, file=open("{LOGIN}", "w"))'
        for kind, uid in (('first_person', user.pw_uid), ('second_person', 0)):
            yes = json.dumps({'request': 'answer', **self.asked(control, kind)})
            reply = self.spawn(sys.executable, '-c', script + AS_ANOTHER, uid, user.pw_gid, yes).wait(0).stdout
        self.assertIn('nobody has said yes already', reply)
        self.assertEqual(self.satellites['A'].commands, [])

    def test_cleanup_is_approved_before_the_run_and_holds_after_a_resume(self):
        self.prepare(IN_CLEANUP, 'A')
        self.assertIn('does not start until two people', self.satrun('check', 'campaign.yaml', 'procedure.csv').stdout)
        self.become_the_service()
        run = self.start_procedure('--attended')
        control = self.attach()
        self.assertIsNone(self.say(control, 'first_person', account='li'))
        self.asked(control, 'second_person')
        run.send_signal(signal.SIGKILL)
        run.wait()
        self.assertIn('two people must say yes', self.start('resume', 'out', '--allow', 'FIRE').wait(2).stderr)

        run = self.start('resume', 'out', '--attended')
        control = self.attach()
        self.assertIsNone(self.say(control, 'first_person', account='li'))
        self.assertEqual(self.satellites['A'].commands, [])
        self.assertIsNone(self.say(control, 'second_person', account='wu'))
        control.wait_until(lambda: 'soak' in control.satellites['A']['step'])
        run.send_signal(signal.SIGKILL)
        run.wait()
        run = self.start('resume', 'out')
        self.assertIsNone(self.attach().request('abort', satellite=None, account='li'))
        run.wait(1)
        self.assertEqual(self.satellites['A'].command_ids(), [PING, FIRE])

    def test_the_yes_for_the_cleanup_covers_no_other_row(self):
        self.prepare(IN_CLEANUP.replace('PING', 'FIRE'), 'A')
        self.become_the_service()
        run = self.start_procedure('--attended')
        control = self.attach()
        self.assertIsNone(self.say(control, 'first_person', account='li'))
        self.assertIsNone(self.say(control, 'second_person', account='wu'))
        self.assertIsNone(self.say(control, 'first_person', 'abort', account='li'))
        run.wait(1)
        self.assertEqual(self.satellites['A'].command_ids(), [FIRE])
