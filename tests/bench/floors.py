"""Measures of the floor's service."""
import contextlib
import os
import re
import sqlite3
import statistics
import time
from pathlib import Path

import inputs
from fleets import Site, demand_passes, start_run
from floor_case import Visitor
from postgresql import PostgreSQL, find_programs
from programs import cost, demand, satrun

SERIES, REQUIREMENTS, PHASES = 1000, 100, 4
FILL = '''
    CREATE TEMP TABLE n AS WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c LIMIT 10000) SELECT i FROM c;
    INSERT INTO runs SELECT printf('%08d-0000-4000-8000-000000000000', i), '', './r' || i, '', 1, 'test.csv',
        'phase ' || (i / {units} % {phases}), i * 1e12, i * 1e12, iif(i % 7, 'passed', 'failed'), 0, '', ''
        FROM n WHERE i < {runs};
    INSERT INTO units SELECT id, 'A', printf('SN-%04d', (rowid - 1) % {units}), procedure, phase, started, outcome, 1, 1
        FROM runs;
    INSERT INTO failures SELECT run, i, 'A', serial, procedure, 'step ' || (abs(random()) % 200), 'fail', 'why', 1, 1
        FROM units, n WHERE outcome = 'failed' AND i < 5;
    INSERT INTO measurements SELECT id, i, 'A', 5 + random() % 1000 / 1e3, 3, 7, i FROM runs CROSS JOIN n
        WHERE i < {series} AND n.rowid <= {series};
    INSERT INTO series SELECT i, 'test.csv', 'step ' || i, 'volts', 'V', random() % 100, 0, 1e18 FROM n
        WHERE i < {series};
    INSERT INTO standings SELECT serial, procedure, phase, count(*), min(started), outcome, outcome, run, 1 FROM units
        GROUP BY serial, procedure, phase;
    INSERT INTO satellites SELECT serial, 'A', run, max(started) FROM units GROUP BY serial;
    INSERT INTO requirements SELECT serial, 'REQ-' || i, 'verified', 0, run, 1 FROM satellites, n
        WHERE i < {requirements};
    '''


def serve(leaving, folder, *options):
    """Gives the address."""
    said = Path(folder, '.said').resolve()
    service = leaving.enter_context(satrun('serve', folder, '--listen', '0', *options, output=said))
    service.wait_until(lambda: 'Ctrl-C' in said.read_text())
    return re.search(r'is at (\S+)', said.read_text())[1]


def sign_in(address, folder='.'):
    return Visitor(address).sign_in('lead', Path(folder, '.satrun-floor/first-password').read_text().strip())


def pages(scale, random):
    """the floor's pages, with 1,000 runs of 1,000 measurements each, put straight into its tables"""
    with contextlib.ExitStack() as leaving:
        serve(leaving, '.')
    with contextlib.closing(sqlite3.connect('.satrun-floor/floor.db')) as database:
        database.executescript('PRAGMA journal_mode = OFF;' + FILL.format(
            runs=1000 * scale, units=100 * scale, series=SERIES, requirements=REQUIREMENTS, phases=PHASES))
    with contextlib.ExitStack() as leaving:
        lead = sign_in(serve(leaving, '.'))
        for path, wanted in (('/', 'Running'), ('/idle', 'SN-0099'), ('/runs', 'SN-0099'),
                             ('/runs?serial=0042&outcome=failed', 'SN-0042'), ('/runs?phase=none', 'No run'),
                             ('/runs/00000007-0000-4000-8000-000000000000', 'why'), ('/history', 'SN-0042'),
                             ('/history/requirements', 'REQ-99'), ('/history/measurements', 'newest 200'),
                             ('/history/unit?serial=SN-0042', '10 values')):
            times = []
            for _ in range(5):
                start = time.monotonic()
                text = lead.get(path).text
                times.append(time.monotonic() - start)
                demand(wanted in text, f'{path} lacks {wanted}')
            yield f'{path[:36]}, median, ms', 1000 * statistics.median(times)


def served(scale, random):
    """turnaround in a served folder, beside none: 1,000 commands"""
    count = 1000 * scale
    inputs.write_procedure(*inputs.pings(count))

    def once(with_service):
        with Site(random) as site, contextlib.ExitStack() as leaving:
            if with_service:
                serve(leaving, '.')
            cost(start_run())
            demand_passes(count)
            return site.heard().median_us
    rounds = [(once(True), once(False)) for _ in range(7)]
    yield 'median, µs', statistics.median(own for own, _ in rounds)
    yield 'median, times that without the service', statistics.median(own / plain for own, plain in rounds)


def shared(scale, random):
    """from a result to another station's page: 2 stations of 50 satellites, each with a result a second"""
    demand(find_programs(), 'this needs PostgreSQL and libpq')
    names, top, rounds = [f'station-{i}' for i in range(2 * scale)], Path.cwd(), 20
    with contextlib.ExitStack() as leaving:
        database = leaving.enter_context(contextlib.closing(PostgreSQL()))
        runs = []
        for name in names:
            Path(name).mkdir()
            address = serve(leaving, name, '--database', database.address, '--station', name)
        lead = sign_in(address, names[0])
        for name in names:
            os.chdir(top / name)
            leaving.enter_context(Site(random, satellites=50, period_ms=1000))
            inputs.write_procedure(*inputs.pings(rounds))
            # The stations' satellites have the same ids.
            runs.append(leaving.enter_context(start_run('--no-claims')))
        shown = {}
        while any(run.process.poll() is None for run in runs):
            stations = lead.get('/api/floor').json()['stations']
            now = time.time_ns()
            for station in stations[1:]:
                for run in station.get('runs', []):
                    for one in run['satellites']:
                        for count in range(int(one['counts'].get('pass', 0))):
                            shown.setdefault((station['name'], one['id'], count), now)
            time.sleep(0.1)
        delays = []
        for name in names[:-1]:
            demand_passes(50 * rounds, top / name / 'out')
            with contextlib.closing(sqlite3.connect(f'file:{top / name}/out/run.db?mode=ro', uri=True)) as record:
                delays += [shown[name, one, count - 1] - at for one, count, at in record.execute(
                    "SELECT id, row_number() OVER (PARTITION BY id ORDER BY sequence), at FROM events JOIN satellites "
                    "USING (satellite) WHERE kind = 'result'") if (name, one, count - 1) in shown]
        os.chdir(top)
    demand(len(delays) > 40 * rounds * (len(names) - 1), 'too few results were shown while their runs were live')
    yield 'median, ms', statistics.median(delays) / 1e6
    yield '99th percentile, ms', statistics.quantiles(delays, n=100)[-1] / 1e6
