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
# For SQLite and PostgreSQL alike.
FILL = '''
    CREATE TEMP TABLE n AS WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < 10000)
        SELECT i FROM c;
    CREATE TEMP TABLE s AS SELECT i FROM n WHERE i < {series};
    INSERT INTO runs SELECT (10000000 + i) || '{uuid_end}', '{station}', './runs/' || i, '{stamp}', i, 'test.csv',
        'phase ' || (i / {units} % {phases}), i * 1000000000000, CASE i % 7 WHEN 0 THEN 'failed' ELSE 'passed' END,
        0, '', '', '' FROM n WHERE i < {runs};
    INSERT INTO units SELECT id, 'A', 'SN-' || (1000 + sequence % {units}), procedure, phase, started, outcome, 1, 1,
        started FROM runs;
    INSERT INTO failures SELECT run, i, 'A', serial, procedure, 'step ' || ((started / 1000000000000 + i) % 200),
        'fail', 'why', 1, 1 FROM units, s WHERE outcome = 'failed' AND i < 5;
    INSERT INTO measurements SELECT id, i, 'A', 4 + (sequence * i) % 1999 / 1e3, 3, 7, i, 1 FROM runs CROSS JOIN s;
    INSERT INTO series SELECT i, 'test.csv', 'step ' || i, 'volts', 'V', i * 37 % 100, 0, 1e18, 1, 'SN-1000', ''
        FROM s;
    INSERT INTO standings SELECT serial, procedure, phase, count(*), min(started), min(outcome), max(outcome),
        max(run), 1, 0 FROM units GROUP BY serial, procedure, phase;
    INSERT INTO satellites SELECT serial, 'A', max(run), max(started) FROM units GROUP BY serial;
    INSERT INTO requirements SELECT serial, 'REQ-' || i, 'verified', run, 1 FROM satellites, s
        WHERE i < {requirements};
    '''
UUID_END = '-0000-4000-8000-000000000000'


def serve(leaving, folder, *options):
    """Gives the address."""
    said = Path(folder, '.said').resolve()
    service = leaving.enter_context(satrun('serve', folder, '--listen', '0', *options, output=said))
    service.wait_until(lambda: 'Ctrl-C' in said.read_text())
    return re.search(r'is at (\S+)', said.read_text())[1]


def sign_in(address, folder='.'):
    return Visitor(address).sign_in('lead', Path(folder, '.satrun-floor/first-password').read_text().strip())


def fill_statements(scale, station=''):
    """Also makes a folder for each run, with a file that the service takes for a record which it has copied."""
    record = Path('.record')
    record.write_text('.')
    for i in range(1000 * scale):
        Path(f'runs/{i}').mkdir(parents=True)
        os.link(record, f'runs/{i}/run.db')
    stamp = '1 %d.%d ' % divmod(record.stat().st_ctime_ns, 10 ** 9)
    Path('campaign.yaml').touch()
    Path('test.csv').touch()
    return FILL.format(runs=1000 * scale, units=100 * scale, series=SERIES, requirements=REQUIREMENTS, phases=PHASES,
                       uuid_end=UUID_END, station=station, stamp=stamp)


def time_pages(*options):
    with contextlib.ExitStack() as leaving:
        lead = sign_in(serve(leaving, '.', *options))
        for path, wanted in (('/', 'Running'), ('/idle', '99</small>'), ('/start', 'test.csv'), ('/runs', '99<td>'),
                             ('/runs?serial=1042&outcome=failed', 'SN-1042'), ('/runs?phase=none', 'No run'),
                             ('/runs/10000007' + UUID_END, 'why'), ('/history', 'SN-1042'),
                             ('/history/requirements', 'REQ-99'), ('/history/measurements', 'newest 200'),
                             ('/history/unit?serial=SN-1042', ' 10 values<'), ('/log', 'sign in')):
            times = []
            for _ in range(5):
                start = time.monotonic()
                text = lead.get(path).text
                times.append(time.monotonic() - start)
                demand(wanted in text, f'{path} lacks {wanted}')
            yield f'{path[:36]}, median, ms', 1000 * statistics.median(times)


def pages(scale, random):
    """the floor's pages, with 1,000 runs of 1,000 measurements each, put straight into its tables"""
    with contextlib.ExitStack() as leaving:
        serve(leaving, '.')
    with contextlib.closing(sqlite3.connect('.satrun-floor/floor.db')) as database:
        database.executescript('PRAGMA journal_mode = OFF;' + fill_statements(scale))
    yield from time_pages()


def postgres(scale, random):
    """the same pages, from PostgreSQL"""
    demand(find_programs(), 'this needs PostgreSQL and libpq')
    with contextlib.closing(PostgreSQL()) as database:
        options = '--database', database.address, '--station', 'one'
        with contextlib.ExitStack() as leaving:
            serve(leaving, '.', *options)
        filled = database.query(fill_statements(scale, 'one') + 'ANALYZE')
        demand(filled.returncode == 0, filled.stderr)
        yield from time_pages(*options)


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
