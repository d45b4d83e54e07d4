"""What the stations' tests share: two services on a real PostgreSQL."""
import unittest

from floor_case import HOLD, PASSWORD, FloorCase, Service, Visitor
from harness import wait_until
from postgresql import Cable, PostgreSQL, find_programs

SHORT = '''
    step,action,command,parameter,method,value,requirement,timeout_s
    ping,send,NOOP,,,,REQ-1,
    level,check,,mode,between,0|20,REQ-2,60
    '''


@unittest.skipUnless(find_programs(), 'needs PostgreSQL and libpq: packaging/bootstrap install build test')
class StationCase(FloorCase):
    """Each station has a front end of its own, on which the satellite has the same serial."""

    def setUp(self):
        super().setUp()
        self.database = PostgreSQL()
        self.addCleanup(self.database.close)
        self.satellites, self.cables, self.services, self.people = {}, {}, {}, {}
        for name in ('east', 'west'):
            self.links = {}
            self.satellites[name] = self.add_satellite(lag_s=0.05)
            self.write_campaign(HOLD, name)
            self.write(f'{name}/short.csv', SHORT)
            self.cables[name] = Cable(self.database)
            self.addCleanup(self.cables[name].close)
            self.services[name] = Service(self, self.folder / name, '--database', self.cables[name].address,
                                          '--station', name)
        self.services['east'].first_lead().save_account('kim', 'lead', PASSWORD)
        self.east, self.west = (Visitor(service.address).sign_in('kim') for service in self.services.values())
        self.wait_until_fresh()

    def wait_until_fresh(self):
        for person in (self.east, self.west):
            wait_until(lambda: [one['stale_s'] for one in person.get('/api/floor').json()['stations']] == [0, 0]
                       and person.get('/runs', None).status == 200, 'both stations')

    def run_at(self, station, procedure, *options):
        return self.start('run', 'campaign.yaml', procedure, *options, cwd=self.folder / station)
