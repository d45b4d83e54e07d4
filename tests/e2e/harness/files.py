"""Making satrun's input and reading its output."""
import contextlib
import csv
import json
import sqlite3


def campaign(links, plugins=('frame500',), hold_s=None, **keys):
    """A campaign's text. `links` maps each satellite's id to its link, or to its links by name.

    `keys` go to every satellite, beside commands.csv and telemetry.csv: `limits='limits.csv'`.
    """
    satellites = [{'id': name, 'commands': 'commands.csv', 'telemetry': 'telemetry.csv', **keys,
                   'links': {'umbilical': own} if 'adapter' in own else own} for name, own in links.items()]
    # JSON is YAML too.
    return json.dumps({'plugins': list(plugins), 'satellites': satellites, **({'hold_s': hold_s} if hold_s else {})},
                      indent=1, ensure_ascii=False, default=str)


def read_csv(path):
    """The rows, each a dict by header."""
    with open(path, encoding='utf-8-sig', newline='') as file:
        return list(csv.DictReader(file))


def query(database, statement):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(statement).fetchall()
