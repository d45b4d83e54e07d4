"""What the tests of `satrun import` share."""
import csv
import io
import struct

from harness import SOURCE, Case, read_csv

SEEDS = SOURCE / 'tests/fuzz/seeds'
HEADER = '''
    <SequenceContainer name="P"><EntryList>
      <ParameterRefEntry parameterRef="flags"/><ParameterRefEntry parameterRef="apid"/>
      <ParameterRefEntry parameterRef="rest"/>{entries}
    </EntryList></SequenceContainer>
'''


def packet(apid, data):
    return struct.pack('>HHH', 0x0800 | apid, 0xC000, len(data) - 1) + data


def xtce(encodings, entries=None, types='', containers=''):
    """One packet without an APID, which has a parameter for each encoding."""
    sizes = {'flags': 5, 'apid': 11, 'rest': 32}
    every = {**{name: f'<IntegerDataEncoding sizeInBits="{bits}"/>' for name, bits in sizes.items()}, **encodings}
    types += ''.join(f'<FloatParameterType name="{name}">{text}</FloatParameterType>' for name, text in every.items())
    parameters = ''.join(f'<Parameter name="{name}" parameterTypeRef="{name}"/>' for name in every)
    entries = entries or ''.join(f'<ParameterRefEntry parameterRef="{name}"/>' for name in encodings)
    return (f'<SpaceSystem name="S"><TelemetryMetaData><ParameterTypeSet>{types}</ParameterTypeSet>'
            f'<ParameterSet>{parameters}</ParameterSet><ContainerSet>{HEADER.format(entries=entries)}{containers}'
            '</ContainerSet></TelemetryMetaData></SpaceSystem>')


class Importing(Case):
    def convert(self, kind, path, *options, status=0):
        return self.satrun('import', kind, str(path), '--out', 'out', *options, status=status)

    def convert_mib(self, **tables):
        """Rows end with a semicolon, and their fields with a comma."""
        for name, rows in {'pid': '0,0,9,0,0,1,,,1,6', **tables}.items():
            self.write(f'mib/{name}.dat', rows.replace(',', '\t').replace(';', '\n'))
        return self.convert('mib', 'mib')

    def table(self, name, *columns):
        return [tuple(row[column] for column in columns) for row in read_csv(self.folder / 'out' / f'{name}.csv')]

    def decoded(self, data):
        self.write('packets.bin', data)
        values = {}
        for row in csv.DictReader(io.StringIO(self.satrun('decode', 'out/telemetry.csv', 'packets.bin',
                                                          status=0).stdout)):
            values.setdefault(f"{row['packet']}.{row['parameter']}", []).append(row['value'])
        return {name: ' '.join(each) for name, each in values.items()}

    def assert_values(self, data, wanted):
        values = self.decoded(data)
        self.assertEqual({name: values.get(name) for name in wanted}, wanted)

    def assert_refused(self, kind, name, text, message):
        self.assertIn(message, self.convert(kind, self.write(name, text), status=2).stderr)
        self.assertFalse((self.folder / 'out').exists())
