#include "input/sheet.h"

#include "input/workbook.h"

#include <string.h>

struct OpenSheets {
    GPtrArray *workbooks;
    GHashTable *by_path;
};

const char *sheet_mark(const char *path)
{
    /* The last three are here to be refused with a reason. A sheet's name has no slash, but may have a #. */
    static const char *const ENDINGS[] = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"};
    const char *slash = strrchr(path, '/');
    for (const char *dot = slash ? slash : path; (dot = strchr(dot, '.')); dot++)
        for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
            size_t length = strlen(ENDINGS[i]);
            if (g_ascii_strncasecmp(dot, ENDINGS[i], length) == 0 && (!dot[length] || dot[length] == '#'))
                return dot + length;
        }
    return NULL;
}

char *sheet_file(const char *path)
{
    const char *mark = sheet_mark(path);
    return mark ? g_strndup(path, mark - path) : g_strdup(path);
}

static bool is_zip(const InputFile *file)
{
    return g_str_has_prefix((const char *)file->bytes.data, "PK\3\4");
}

/* The container of .xls files, and of every encrypted workbook. */
static bool is_compound_file(const InputFile *file)
{
    return g_str_has_prefix((const char *)file->bytes.data, "\xD0\xCF\x11\xE0");
}

bool sheet_is_meant(const InputFile *file)
{
    const char *mark = sheet_mark(file->path);
    return (mark && *mark) || is_zip(file) || is_compound_file(file);
}

static void open_sheets_free(void *object)
{
    OpenSheets *open = object;
    g_ptr_array_unref(open->workbooks);
    g_hash_table_unref(open->by_path);
    g_free(open);
}

static OpenSheets *open_sheets(Input *input)
{
    OpenSheets **open = input_open_sheets(input);
    if (!*open) {
        *open = input_own(input_whole(input), g_new(OpenSheets, 1), open_sheets_free);
        **open = (OpenSheets){g_ptr_array_new_with_free_func((GDestroyNotify)workbook_free),
                              g_hash_table_new(g_str_hash, g_str_equal)};
    }
    return *open;
}

/* By content, since a record gives each sheet its own copy, and a rejudge may mix two versions of one file. */
static Workbook *workbook_of(OpenSheets *open, Bytes bytes)
{
    for (guint i = 0; i < open->workbooks->len; i++) {
        Workbook *book = open->workbooks->pdata[i];
        if (book->bytes.data == bytes.data || value_same(value_bytes(book->bytes), value_bytes(bytes)))
            return book;
    }
    Workbook *book = workbook_open(bytes);
    g_ptr_array_add(open->workbooks, book);
    return book;
}

static Sheet *find_sheet(Input *input, const InputFile *file, GError **error)
{
    const char *mark = sheet_mark(file->path);
    if (is_compound_file(file))
        fail(error, "this workbook has a password, or the old .xls format; save it as .xlsx, without a password");
    else if (!mark)
        fail(error, "this is a workbook, not CSV text; save it as .xlsx, with a name that ends so, or as CSV UTF-8");
    else
        return workbook_sheet(workbook_of(open_sheets(input), file->bytes), *mark ? mark + 1 : NULL, error);
    return NULL;
}

Sheet *sheet_open(Input *input, const InputFile *file)
{
    g_autoptr(GError) error = NULL;
    Sheet *sheet = find_sheet(input, file, &error);
    if (!sheet) {
        input_fault(input, (Place){file->path, sheet_mark(file->path) ? 0 : 1}, "%s", error->message);
        return NULL;
    }
    g_hash_table_insert(open_sheets(input)->by_path, (char *)file->path, sheet);
    Place hidden = {file->path, sheet->first_hidden_row};
    if (hidden.line)
        input_warning(input, hidden,
                      "this row is hidden, but hidden rows count like all others; delete those that must not count");
    return sheet;
}

static const Sheet *sheet_of(Cell cell)
{
    const OpenSheets *open = cell.input && cell.place.line && cell.place.file ? *input_open_sheets(cell.input) : NULL;
    return open ? g_hash_table_lookup(open->by_path, cell.place.file) : NULL;
}

/* From 1; 0 if the sheet has no such cell. */
static size_t position_of(const Sheet *sheet, Cell cell)
{
    bool has_row = sheet && cell.place.line <= sheet->row_starts->len;
    return has_row ? GPOINTER_TO_SIZE(g_hash_table_lookup(sheet->fields, cell.column)) : 0;
}

CellName sheet_cell_name(size_t field, unsigned row)
{
    char letters[4] = "", *first = letters + 3;
    for (size_t rest = field + 1; rest && first > letters; rest = (rest - 1) / 26)
        *--first = (char)('A' + (rest - 1) % 26);
    CellName name;
    g_snprintf(name.text, sizeof name.text, "%s%u", first, row);
    return name;
}

CellName cell_name(Cell cell)
{
    size_t position = position_of(sheet_of(cell), cell);
    return position ? sheet_cell_name(position - 1, cell.place.line) : (CellName){""};
}

bool cell_is_in_sheet(Cell cell)
{
    return sheet_of(cell) != NULL;
}

bool cell_is_stored_number(Cell cell)
{
    const Sheet *sheet = sheet_of(cell);
    size_t position = position_of(sheet, cell);
    if (!position)
        return false;
    const char *at = sheet->text->str + g_array_index(sheet->row_starts, uint32_t, cell.place.line - 1);
    while (--position && *(at += strcspn(at, "\t\n")) == '\t')
        at++;
    return (*at & ~KIND_MERGED_UP) == KIND_NUMBER;
}
