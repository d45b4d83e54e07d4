/* READ_CONVERSION names a Ruby or Python class in a lib folder. If its constructor only keeps its arguments, then the
 * body of `call`, with those filled in, is a formula like any other. Nothing is run. */
#include "import/cosmos/cosmos.h"

#include <string.h>

enum { LONGEST_FILE = 1 << 14 };

typedef struct {
    Import *import;
    const CosmosLine *line;
    GHashTable *arguments, *members; /* from a name to a literal */
} ClassReader;

/* The groups, after the whole match; NULL if there is no match. */
static char **match(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_ANCHORED | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    return g_regex_match(regex, text, 0, &found) ? g_match_info_fetch_all(found) : NULL;
}

static bool matches(const char *pattern, const char *text)
{
    g_auto(GStrv) groups = match(pattern, text);
    return groups;
}

static const char *find_text(Import *import, const CosmosLine *line)
{
    static const char *const FOLDERS[] = {"lib", "../../lib", "../../../lib"};
    g_autofree char *target = cosmos_target_of(line->place.file);
    g_autofree char *name = g_path_get_basename(cosmos_word(line, 0));
    for (size_t i = 0; target && i < G_N_ELEMENTS(FOLDERS); i++) {
        const char *path = import_text(import, "%s/%s/%s", target, FOLDERS[i], name);
        const InputFile *file = input_read_plain(import->input, path, LONGEST_FILE, NULL);
        if (file)
            return (const char *)file->bytes.data;
    }
    return NULL;
}

/* COSMOS hands over each word of the line as text. */
static bool bind_arguments(ClassReader *reader, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, ",", 0);
    guint word = 1;
    for (char **each = names; *each; each++) {
        g_auto(GStrv) parts = match("\\s*(\\w+)\\s*(?:=\\s*(\\S+))?\\s*$", *each);
        if (parts && g_str_equal(parts[1], "self"))
            continue;
        bool is_given = word < reader->line->words->len;
        if (!parts || (!is_given && !parts[2]) || strpbrk(cosmos_word(reader->line, word), "'\\"))
            return false;
        const char *literal = is_given ? import_text(reader->import, "'%s'", cosmos_word(reader->line, word++))
                                       : import_text(reader->import, "%s", parts[2]);
        g_hash_table_insert(reader->arguments, g_strdup(parts[1]), (char *)literal);
    }
    return word >= reader->line->words->len;
}

/* NULL unless it is a literal or an argument, which may be made a number. */
static const char *evaluate(const ClassReader *reader, const char *text)
{
    g_auto(GStrv) method = match("(\\w+)\\.to_([fi])$", text);
    g_auto(GStrv) function = match("(?i)([fi])(?:loat|nt|nteger)\\((\\w+)\\)$", text);
    const char *name = method ? method[1] : function ? function[2] : text;
    const char *literal = g_hash_table_lookup(reader->arguments, name) ?: name;
    int kind = method ? method[2][0] : function ? g_ascii_tolower(function[1][0]) : 0;
    if (!kind && matches("'[^']*'$|\"[^\"]*\"$", literal))
        return import_text(reader->import, "%s", literal);
    g_auto(GStrv) number =
        match(kind == 'i' ? "'?(-?(?:0|[1-9]\\d*))'?$" : "'?(-?\\d+(?:\\.\\d+)?(?:[eE][-+]?\\d+)?)'?$", literal);
    return number ? import_text(reader->import, "%s(%s)", kind == 'f' ? "float" : "", number[1]) : NULL;
}

static bool read_constructor_line(ClassReader *reader, const char *text)
{
    if (matches("super(\\(\\)(\\.__init__\\(\\))?)?$|(@|self\\.)(converted_\\w+|params)\\s*=", text))
        return true;
    g_auto(GStrv) parts = match("(?:@|self\\.)(\\w+)\\s*=\\s*([^#]*?)\\s*(#.*)?$", text);
    const char *literal = parts ? evaluate(reader, parts[2]) : NULL;
    if (literal)
        g_hash_table_insert(reader->members, g_strdup(parts[1]), (char *)literal);
    return literal;
}

static gboolean fill_member(const GMatchInfo *found, GString *out, void *members)
{
    g_autofree char *whole = g_match_info_fetch(found, 0);
    g_autofree char *name = g_match_info_fetch(found, 1);
    g_string_append(out, g_hash_table_lookup(members, name) ?: whole);
    return out->len > (gsize)4 * LONGEST_FILE;
}

static bool read_class(ClassReader *reader, const char *text, GString *body)
{
    enum { OUTSIDE, IN_CONSTRUCTOR, IN_CALL } part = OUTSIDE;
    int classes = 0, calls = 0;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **each = lines; *each; each++) {
        const char *line = g_strstrip(*each);
        if (!*line || *line == '#')
            continue;
        g_auto(GStrv) constructor = g_str_has_prefix(line, "def ")
                                        ? match("def (?:initialize|__init__)\\b\\s*\\(?([^()]*)\\)?:?$", line)
                                        : NULL;
        if (g_str_has_prefix(line, "class ")) {
            part = OUTSIDE;
            if (classes++ || !matches("class \\w+\\s*[<(]\\s*(\\w+::)?Conversion\\b", line))
                return false;
        } else if (constructor) {
            part = IN_CONSTRUCTOR;
            if (!bind_arguments(reader, constructor[1]))
                return false;
        } else if (g_str_has_prefix(line, "def ") || g_str_equal(line, "end")) {
            part = matches("def call\\((self,\\s*)?_?value,\\s*_?packet,\\s*_?buffer\\):?$", line) ? IN_CALL : OUTSIDE;
            calls += part == IN_CALL;
        } else if (part == IN_CALL) {
            g_string_append_c(g_string_append(body, line), '\n');
        } else if (part == IN_CONSTRUCTOR && !read_constructor_line(reader, line)) {
            return false;
        }
    }
    return classes == 1 && calls == 1;
}

void cosmos_read_conversion_class(Import *import, const CosmosLine *line, CosmosItem *item)
{
    bool is_python = g_str_has_suffix(cosmos_word(line, 0), ".py");
    const char *text = is_python || g_str_has_suffix(cosmos_word(line, 0), ".rb") ? find_text(import, line) : NULL;
    g_autoptr(GHashTable) arguments = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    if (!text || !read_class(&(ClassReader){import, line, arguments, members}, text, body))
        return;
    g_autoptr(GRegex) member = g_regex_new("(?:@|\\bself\\.)(\\w+)", G_REGEX_RAW, 0, NULL);
    g_autofree char *code = g_regex_replace_eval(member, body->str, -1, 0, 0, fill_member, members, NULL);
    item->code = code ? import_copy(import, code, strlen(code)) : NULL;
    item->language = is_python ? LANGUAGE_PYTHON : LANGUAGE_RUBY;
}
