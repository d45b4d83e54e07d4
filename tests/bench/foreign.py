"""One dictionary in the formats that satrun imports. Each function returns the path to import."""
from pathlib import Path

PACKETS_PER_APID = 100


def _packets(layouts):
    """(number, APID, value of the byte that tells packets of that APID apart, fields with their names)"""
    for number, fields in enumerate(layouts, 1):
        apid, kind = divmod(number, PACKETS_PER_APID)
        yield number, apid + 1, kind, [(f'k{number}_{field.name}', field) for field in fields]


def _xtce_type(name, field):
    terms = ''.join(f'<Term coefficient="{term}" exponent="{power}"/>' for power, term in enumerate(field.terms))
    curve = terms and f'<DefaultCalibrator><PolynomialCalibrator>{terms}</PolynomialCalibrator></DefaultCalibrator>'
    alarm = ('<DefaultAlarm><StaticAlarmRanges><WarningRange minInclusive="{1}" maxInclusive="{2}"/>'
             '<CriticalRange minInclusive="{0}" maxInclusive="{3}"/></StaticAlarmRanges></DefaultAlarm>'
             .format(*field.bounds)) if field.bounds else ''
    raw, encoding = {'float': ('Float', 'IEEE754_1985'), 'uint': ('Integer', 'unsigned'),
                     'int': ('Integer', 'twosComplement')}[field.type]
    kind = 'Float' if field.terms else raw
    return (f'<{kind}ParameterType name="{name}_type"><{raw}DataEncoding sizeInBits="{field.bits}" '
            f'encoding="{encoding}">{curve}</{raw}DataEncoding>{alarm}</{kind}ParameterType>\n')


def _xtce_entries(named):
    entries = ''.join(f'<ParameterRefEntry parameterRef="{name}"/>\n' for name, _ in named)
    return f'<EntryList>{entries}</EntryList>'


def xtce(layouts):
    blank = layouts[0][0]._replace(type='uint', terms=(), bounds=())
    header = [(name, blank._replace(bits=bits)) for name, bits in (
        ('VERSION', 3), ('TYPE', 1), ('SEC_HDR_FLG', 1), ('PKT_APID', 11), ('SEQ_FLGS', 2), ('SRC_SEQ_CTR', 14),
        ('PKT_LEN', 16), ('KIND', 8))]
    named, containers = list(header), [
        f'<SequenceContainer name="HEADER" abstract="true">{_xtce_entries(header)}</SequenceContainer>']
    for number, apid, kind, own in _packets(layouts):
        named += own
        containers.append(
            f'<SequenceContainer name="K{number}">{_xtce_entries(own)}<BaseContainer containerRef="HEADER">'
            f'<RestrictionCriteria><ComparisonList><Comparison parameterRef="PKT_APID" value="{apid}"/>'
            f'<Comparison parameterRef="KIND" value="{kind}"/></ComparisonList></RestrictionCriteria>'
            '</BaseContainer></SequenceContainer>\n')
    Path('bench.xml').write_text(''.join([
        '<SpaceSystem xmlns="http://www.omg.org/spec/XTCE/20180204" name="BENCH"><TelemetryMetaData>',
        '<ParameterTypeSet>', *(_xtce_type(*each) for each in named), '</ParameterTypeSet><ParameterSet>',
        *(f'<Parameter name="{name}" parameterTypeRef="{name}_type"/>\n' for name, _ in named),
        '</ParameterSet><ContainerSet>', *containers, '</ContainerSet></TelemetryMetaData></SpaceSystem>\n']))
    return 'bench.xml'


def cosmos(layouts):
    lines = []
    for number, apid, kind, own in _packets(layouts):
        lines += [f'TELEMETRY BENCH K{number} BIG_ENDIAN', f'  ID_ITEM APID 5 11 UINT {apid}',
                  f'  ID_ITEM KIND 48 8 UINT {kind}']
        for name, field in own:
            lines.append(f'  ITEM {name} {field.offset + 8} {field.bits} {field.type.upper()}')
            if field.terms:
                lines.append('    POLY_READ_CONVERSION {} {} {}'.format(*field.terms))
            if field.bounds:
                lines.append('    LIMITS DEFAULT 1 ENABLED {} {} {} {}'.format(*field.bounds))
    Path('tlm.txt').write_text('\n'.join(lines) + '\n')
    return 'tlm.txt'


def _mib_type(field):
    """PTC and PFC. Integers of up to 16 bits can have any length as enumerations, but signed ones start at 4."""
    if field.type == 'float':
        return 5, 1
    if field.type == 'uint' and field.bits < 4:
        return 2, field.bits
    return 3 if field.type == 'uint' else 4, 14 if field.bits == 32 else field.bits - 4


def mib(layouts):
    tables = {name: [] for name in ('pid', 'tpcf', 'pcf', 'plf', 'mcf', 'ocf', 'ocp')}
    tables['pic'] = [(3, 25, 9, 8, -1, 0)]
    for number, apid, kind, own in _packets(layouts):
        tables['pid'].append((3, 25, apid, kind, 0, number, '', '', -1, 10, 'N', '', 'Y', 0))
        tables['tpcf'].append((number, f'K{number}'))
        for name, field in own:
            tables['pcf'].append((name, '', '', '', *_mib_type(field), '', '', '', 'N', 'R', name * bool(field.terms)))
            tables['plf'].append((name, number, field.offset // 8 + 4, field.offset % 8, 1))
            if field.terms:
                tables['mcf'].append((name, '', *field.terms))
            if field.bounds:
                tables['ocf'].append((name, 1, 2, 'U', 'R'))
                tables['ocp'] += [(name, 1, 'S', *field.bounds[1:3]), (name, 2, 'H', *field.bounds[::3])]
    Path('mib').mkdir()
    for name, rows in tables.items():
        Path('mib', f'{name}.dat').write_text(''.join('\t'.join(map(str, row)) + '\n' for row in rows))
    return 'mib'
