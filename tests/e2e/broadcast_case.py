"""What the tests of a shared broadcast port have in common."""

from harness.fleet import HOUSEKEEPING, NOOP, FleetCase, events

BROADCAST = '127.255.255.255'


class BroadcastCase(FleetCase):
    """A and its neighbour B broadcast to one port. B sends only when A gets NOOP: 50 packets."""

    def setUp(self):
        super().setUp()
        fronts = [self.front_end(period_s=0.02, telemetry_host=BROADCAST) for _ in range(2)]
        fronts[1].telemetry_port = fronts[0].telemetry_port
        self.sat, self.neighbour = self.add_satellite('A', fronts[0]), self.add_satellite('B', fronts[1])
        self.neighbour.silent = True
        self.sat.on(NOOP, self._crowd)

    def _crowd(self, _):
        for _ in range(50):
            self.neighbour.emit(HOUSEKEEPING)
        self.sat.add(HOUSEKEEPING, 0)

    def run_until_an_error(self, command):
        """Ten times CROWD must pass on A, and then `command` be an error. Gives the run, and its re-judging."""
        run = self.launch('satellite,command\n' + 'A,CROWD\n' * 10 + f'A,{command}\n').wait(1)
        both = run, self.rejudge(run)
        for each in both:
            self.assertEqual(each.verdicts('A'), ['pass'] * 10 + ['error'], each.transcript())
        return both

    def strays(self, run):
        """How many of B's frames A's worker has read."""
        return [event['number'] for event in events(run.folder, 'counter')
                if (event['satellite'], event['name']) == ('A', 'stray frames')][-1]
