"""Writes .xlsx files piece by piece, so that a test can store what no library would."""
import io
import zipfile
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

MAIN = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main'
RELATIONS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships'


class Stored(NamedTuple):
    """A cell as XML. `shown` is a built-in format's number, or a format's code."""
    inside: str
    type: str = 'n'
    shown: object = 0
    struck: bool = False


def relations(**targets):
    links = ''.join(f'<Relationship Id="{name}" Type="{RELATIONS}/{name.rstrip("0123456789")}" Target="{target}"/>'
                    for name, target in targets.items())
    return f'<Relationships>{links}</Relationships>'


def parts(sheets, settings='', merged=(), hidden=()):
    """The files of a workbook. `sheets` has the rows of each by its name; a row is a list, or text with commas."""
    strings, styles = {}, {(0, False): 0}

    def cell(address, value):
        if isinstance(value, str):
            value = Stored(f'<v>{strings.setdefault(value, len(strings))}</v>', 's')
        elif not isinstance(value, Stored):
            value = Stored(f'<v>{value:.17g}</v>')
        style = styles.setdefault((value.shown, value.struck), len(styles))
        return f'<c r="{address}" s="{style}" t="{value.type}">{value.inside}</c>'

    def row(number, values):
        values = values.split(',') if isinstance(values, str) else values
        cells = ''.join(cell(f'{chr(65 + index)}{number}', value) for index, value in enumerate(values) if value != '')
        return f'<row r="{number}" hidden="{int(number in hidden)}">{cells}</row>'

    merges = ''.join(f'<mergeCell ref="{cells}"/>' for cells in merged)
    files = {f'xl/{index}.xml': f'<worksheet xmlns="{MAIN}"><sheetData>{"".join(row(*r) for r in enumerate(rows, 1))}'
             f'</sheetData><mergeCells>{merges}</mergeCells></worksheet>' for index, rows in enumerate(sheets.values())}
    codes = {shown: 200 + index for index, (shown, _) in enumerate(styles) if isinstance(shown, str)}
    formats = ''.join(f'<numFmt numFmtId="{number}" formatCode={quoteattr(code)}/>' for code, number in codes.items())
    uses = ''.join(f'<xf numFmtId="{codes.get(shown, shown)}" fontId="{int(struck)}"/>' for shown, struck in styles)
    listed = ''.join(f'<sheet name={quoteattr(name)} r:id="worksheet{index}"/>' for index, name in enumerate(sheets))
    return {
        '_rels/.rels': relations(officeDocument='xl/workbook.xml'),
        'xl/_rels/workbook.xml.rels': relations(sharedStrings='/xl/strings.xml', styles='styles.xml', **{
            f'worksheet{index}': f'{index}.xml' for index in range(len(sheets))}),
        'xl/workbook.xml':
            f'<workbook xmlns="{MAIN}" xmlns:r="{RELATIONS}"><sheets>{listed}</sheets>{settings}</workbook>',
        'xl/styles.xml': f'<styleSheet><numFmts>{formats}</numFmts><fonts><font/><font><strike/></font></fonts>'
                         f'<cellXfs>{uses}</cellXfs></styleSheet>',
        'xl/strings.xml': '<sst>' + ''.join(f'<si><t>{escape(text)}</t></si>' for text in strings) + '</sst>',
        **files}


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return out.getvalue()


def workbook(sheets, **options):
    return zipped(parts(sheets, **options))
