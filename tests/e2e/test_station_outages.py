"""Two stations, with each part killed, cut off or stalled in turn."""
import signal

from floor_case import kill_runs_in, wait_for_no_runs_in
from harness import wait_until
from harness.fleet import NOOP, SAFE, events
from station_case import StationCase


class Outages(StationCase):
    def test_a_claim_outlasts_its_station_and_its_run(self):
        self.east.start()
        run = self.west.wait_for_step('soak')
        self.services['east'].kill()
        kill_runs_in(self.folder)
        wait_until(lambda: 'The station east has not answered' in self.west.get('/live').text, 'the notice')
        self.west.order(run, 'abort', 503)
        self.west.post(f'/runs/{run}/resume', 503)
        self.assertIn('SN-A is held', self.run_at('west', 'short.csv').wait(2).stderr)
        self.services['east'].start()
        self.west.wait_for_run('interrupted')
        self.assertIn('SN-A is held', self.run_at('west', 'short.csv').wait(2).stderr)
        self.west.post('/release', holder='east', folder='./satrun-runs/one', reason='It has moved')
        holder = self.run_at('west', 'procedure.csv')
        self.satellites['west'].wait_for_commands()
        self.wait_until_fresh()
        self.assertIn('on the station west', self.west.post(f'/runs/{run}/resume', 409).text)
        holder.send_signal(signal.SIGINT)
        holder.wait(1)
        self.west.post(f'/runs/{run}/resume', cleanup='yes')
        self.satellites['east'].wait_for_commands(2)
        self.assertEqual(self.satellites['east'].command_ids(), [NOOP, SAFE])

    def test_runs_go_on_through_each_outage_and_are_copied_once(self):
        cable = self.cables['east']
        outages = {'cut': (lambda: setattr(cable, 'state', 'cut'), lambda: setattr(cable, 'state', 'whole')),
                   'stalled': (lambda: setattr(cable, 'state', 'stalled'), lambda: setattr(cable, 'state', 'whole')),
                   'crashed': (self.database.crash, self.database.start)}
        for name, (begin, end) in outages.items():
            self.east.start(name, phase=name)
            run = self.east.wait_for_step('soak')
            begin()
            wait_until(lambda: 'The database has not answered' in self.east.get('/').text, 'the notice')
            wait_until(lambda: 'stale' in self.west.get('/live').text, "the other station's notice")
            self.east.order(run, 'abort')
            wait_for_no_runs_in(self.folder)
            self.assertIn('--no-claims', self.run_at('east', 'short.csv').wait(2).stderr)
            end()
            self.west.wait_for_run('failed', phase=name)
            self.wait_until_fresh()
        self.assertEqual(self.satellites['east'].command_ids(), [NOOP, SAFE] * 3)
        self.assertEqual(self.database.query('SELECT count(*), sum(runs) FROM standings').stdout, '3|3\n')
        wait_until(lambda: 'Claims' not in self.west.get('/idle').text, 'the claim to end')
        self.run_at('west', 'short.csv').wait(0)

    def test_a_stalled_database_holds_back_no_cleanup_and_revives_no_sign_in(self):
        self.east.start()
        self.west.wait_for_step('soak')
        kill_runs_in(self.folder)
        self.cables['east'].state = 'stalled'
        resumed = self.start('resume', 'east/satrun-runs/one', '--cleanup').wait(1)
        self.assertIn('claims could not be checked', resumed.stdout)
        self.assertEqual(self.satellites['east'].command_ids(), [NOOP, SAFE])
        self.cables['east'].state = 'cut'
        self.east.post('/sign-out')
        self.services['east'].kill()
        self.cables['east'].state = 'whole'
        self.services['east'].start()
        self.east.get('/', 401)

    def test_an_order_that_was_held_up_is_dropped(self):
        self.east.start()
        run = self.west.wait_for_step('soak')
        self.cables['east'].state = 'stalled'
        self.west.order(run, 'abort', 503)
        wait_until(lambda: self.east.get('/api/floor').json()['database_stale_s'] > 6, 'the order to be late')
        self.cables['east'].state = 'whole'
        self.wait_until_fresh()
        self.west.order(run, 'pause')
        orders = wait_until(lambda: events(self.folder / 'east/satrun-runs/one', 'order'), 'the order')
        self.assertEqual([one['status'] for one in orders], ['pause'])
