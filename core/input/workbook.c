#include "input/workbook.h"

#include "input/rich_text.h"
#include "input/text.h"

#include <string.h>

enum { MOST_SHEETS = 10000, MOST_NAMES_SHOWN = 30 };

typedef struct {
    const char *name, *folded_name, *part;
    Sheet *sheet; /* once it is read, unless there is an error */
    GError *error;
} ListedSheet;

typedef struct {
    Workbook *book;
    char *folder; /* of the part whose relationships are read */
    const char *main_part, *strings_part, *styles_part;
    GHashTable *sheet_parts; /* by the relationship's id */
    GHashTable *formats;     /* NumberFormat, by id */
    GArray *struck_fonts;    /* bool */
    RichText string;
} Loader;

static char *keep(const Loader *loader, const char *text)
{
    return g_string_chunk_insert(loader->book->texts, text);
}

/* Spreadsheets do not tell names apart by their letter case. */
static char *fold(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *composed = text_compose(text_trim(valid, strlen(valid)));
    return g_utf8_casefold(composed, -1);
}

static bool start_relationship(void *context, XmlElement *element, GError **error G_GNUC_UNUSED)
{
    Loader *loader = context;
    if (!xml_named(element->name, "Relationship"))
        return true;
    g_autofree char *type = xml_value_copy(element, "Type"), *target = xml_value_copy(element, "Target");
    g_autofree char *whole = g_canonicalize_filename(g_strdelimit(target, "\\", '/'), loader->folder);
    const char *part = keep(loader, whole + 1);
    if (g_str_has_suffix(type, "/officeDocument"))
        loader->main_part = part;
    else if (g_str_has_suffix(type, "/sharedStrings"))
        loader->strings_part = part;
    else if (g_str_has_suffix(type, "/styles"))
        loader->styles_part = part;
    else if (g_str_has_suffix(type, "/worksheet"))
        g_hash_table_insert(loader->sheet_parts, xml_value_copy(element, "Id"), (char *)part);
    return true;
}

/* Those of the whole file, if `part` is "". */
static bool read_relationships(Loader *loader, const char *part, GError **error)
{
    const char *slash = strrchr(part, '/'), *name = slash ? slash + 1 : part;
    g_autofree char *folder = loader->folder = g_strdup_printf("/%.*s", (int)(name - part), part);
    g_autofree char *path = g_strdup_printf("%s_rels/%s.rels", folder + 1, name);
    return zipped_xml_read(loader->book->archive, path, (XmlReader){start_relationship, NULL}, loader, error);
}

static bool start_in_main(void *context, XmlElement *element, GError **error)
{
    Loader *loader = context;
    Workbook *book = loader->book;
    if (xml_named(element->name, "workbookPr")) {
        book->dates_from_1904 |= xml_value_flag(element, "date1904", false);
    } else if (xml_named(element->name, "calcPr")) {
        book->wants_calculation = xml_value_flag(element, "fullCalcOnLoad", false);
        book->results_are_stale =
            xml_value_is(element, "calcMode", "manual") && !xml_value_flag(element, "calcOnSave", true);
    } else if (xml_named(element->name, "sheet")) {
        g_autofree char *id = xml_value_copy(element, "id");
        const char *part = g_hash_table_lookup(loader->sheet_parts, id);
        if (!part) /* a chart */
            return true;
        Bytes written = xml_value(element, "name");
        g_string_append_len(loader->string.text, (const char *)written.data, (gssize)written.size);
        const char *name = rich_text_take(&loader->string, book->texts).text;
        g_autofree char *folded = fold(name);
        g_array_append_vals(book->sheets, &(ListedSheet){name, keep(loader, folded), .part = part}, 1);
    }
    return book->sheets->len <= MOST_SHEETS || fail(error, "the workbook has more than %d sheets", MOST_SHEETS);
}

static bool start_in_strings(void *context, XmlElement *element, GError **error G_GNUC_UNUSED)
{
    rich_text_start(&((Loader *)context)->string, element);
    return true;
}

static bool end_in_strings(void *context, const char *name, GError **error G_GNUC_UNUSED)
{
    Loader *loader = context;
    rich_text_end(&loader->string, name);
    if (xml_named(name, "si")) {
        SheetValue value = rich_text_take(&loader->string, loader->book->texts);
        g_array_append_val(loader->book->strings, value);
    }
    return true;
}

static bool start_in_styles(void *context, XmlElement *element, GError **error G_GNUC_UNUSED)
{
    Loader *loader = context;
    GArray *fonts = loader->struck_fonts;
    const char *name = element->name, *section = element->section;
    unsigned id = xml_value_number(element, "numFmtId", 0);
    if (xml_named(section, "numFmts") && xml_named(name, "numFmt")) {
        g_autofree char *code = xml_value_copy(element, "formatCode");
        NumberFormat format = number_format_read(code);
        g_hash_table_insert(loader->formats, GUINT_TO_POINTER(id), g_memdup2(&format, sizeof format));
    } else if (xml_named(section, "fonts") && xml_named(name, "font")) {
        g_array_set_size(fonts, fonts->len + 1);
    } else if (xml_named(section, "fonts") && xml_named(name, "strike") && fonts->len) {
        g_array_index(fonts, bool, fonts->len - 1) = xml_value_flag(element, "val", true);
    } else if (xml_named(section, "cellXfs") && xml_named(name, "xf")) {
        const NumberFormat *own = g_hash_table_lookup(loader->formats, GUINT_TO_POINTER(id));
        unsigned font = xml_value_number(element, "fontId", 0);
        CellStyle style = {own ? *own : number_format_built_in(id),
                           font < fonts->len && g_array_index(fonts, bool, font)};
        g_array_append_val(loader->book->styles, style);
    }
    return true;
}

static bool read_part(Loader *loader, const char *part, XmlReader reader, GError **error)
{
    return !part || zipped_xml_read(loader->book->archive, part, reader, loader, error);
}

static bool load(Loader *loader, GError **error)
{
    if (zipped_xml_has(loader->book->archive, "_rels/.rels") && !read_relationships(loader, "", error))
        return false;
    const char *part = loader->main_part;
    if (!part || !g_str_has_suffix(part, ".xml"))
        return fail(error, "this workbook has another format, such as .ods or .xlsb; save it as .xlsx");
    return read_relationships(loader, part, error) &&
           read_part(loader, part, (XmlReader){start_in_main, NULL}, error) &&
           (loader->book->sheets->len || fail(error, "this file has no sheets")) &&
           read_part(loader, loader->styles_part, (XmlReader){start_in_styles, NULL}, error) &&
           read_part(loader, loader->strings_part, (XmlReader){start_in_strings, end_in_strings}, error);
}

static void listed_sheet_clear(void *object)
{
    ListedSheet *listed = object;
    sheet_free(listed->sheet);
    g_clear_error(&listed->error);
}

Workbook *workbook_open(Bytes bytes)
{
    Workbook *book = g_new(Workbook, 1);
    *book = (Workbook){.bytes = bytes,
                       .sheets = g_array_new(FALSE, FALSE, sizeof(ListedSheet)),
                       .strings = g_array_new(FALSE, FALSE, sizeof(SheetValue)),
                       .styles = g_array_new(FALSE, FALSE, sizeof(CellStyle)),
                       .texts = g_string_chunk_new(1 << 16)};
    g_array_set_clear_func(book->sheets, listed_sheet_clear);
    g_autoptr(GHashTable) sheet_parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) formats = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) fonts = g_array_new(FALSE, TRUE, sizeof(bool));
    g_autoptr(GString) text = g_string_new(NULL);
    Loader loader = {book, .sheet_parts = sheet_parts, .formats = formats, .struck_fonts = fonts, .string.text = text};
    if ((book->archive = zipped_xml_open(bytes, INPUT_MAX_FILE_SIZE, &book->error)))
        load(&loader, &book->error);
    return book;
}

void workbook_free(Workbook *book)
{
    g_clear_error(&book->error);
    zipped_xml_free(book->archive);
    g_array_unref(book->sheets);
    g_array_unref(book->strings);
    g_array_unref(book->styles);
    g_string_chunk_free(book->texts);
    g_free(book);
}

/* The very name wins over one that differs in its spaces or letter case, which must be the only such one. Else -1. */
static int find_listed(const Workbook *book, const char *name)
{
    g_autofree char *folded = name ? fold(name) : NULL;
    int alike = -1;
    size_t count = 0;
    for (guint i = 0; i < book->sheets->len; i++) {
        const ListedSheet *listed = &g_array_index(book->sheets, ListedSheet, i);
        if (name && g_str_equal(name, listed->name))
            return (int)i;
        if (!name || g_str_equal(folded, listed->folded_name)) {
            alike = (int)i;
            count++;
        }
    }
    return count == 1 ? alike : -1;
}

static void fail_to_find(const Workbook *book, const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < MIN(book->sheets->len, MOST_NAMES_SHOWN); i++)
        g_string_append_printf(names, "%s'%.200s'", i ? ", " : "", g_array_index(book->sheets, ListedSheet, i).name);
    g_string_append(names, book->sheets->len > MOST_NAMES_SHOWN ? ", ..." : "");
    if (name)
        fail(error, "the workbook has no such sheet; it has %s", names->str);
    else
        fail(error, "the workbook has several sheets; after its name, write # and one of %s", names->str);
}

Sheet *workbook_sheet(Workbook *book, const char *name, GError **error)
{
    if (book->error) {
        g_propagate_error(error, g_error_copy(book->error));
        return NULL;
    }
    int index = find_listed(book, name);
    if (index < 0) {
        fail_to_find(book, name, error);
        return NULL;
    }
    ListedSheet *listed = &g_array_index(book->sheets, ListedSheet, index);
    if (!listed->sheet && !listed->error)
        listed->sheet = sheet_read(book, listed->part, &listed->error);
    if (listed->error)
        g_propagate_error(error, g_error_copy(listed->error));
    return listed->sheet;
}
