/* Embedded Ruby (ERB). satrun fills in the target's name and drops comments by itself. All else is a program, which
 * Ruby runs only if the user asks for it. */
#include "import/cosmos/cosmos.h"
#include "input/text.h"

#include <string.h>

extern const char EXPAND_ERB[];

/* Each tag costs a look at its line. */
enum { LONGEST_LINE = 4096 };

/* Whether a comment starts in the line before `tag`, outside quotes. */
static bool is_in_comment(const char *line, const char *tag)
{
    char quote = '\0';
    for (const char *at = line; at < tag; at++) {
        bool starts_word = at == line || g_ascii_isspace(at[-1]);
        if (quote && *at == '\\')
            at++;
        else if (quote ? *at == quote : starts_word && (*at == '"' || *at == '\''))
            quote = (char)(quote ? '\0' : *at);
        else if (!quote && starts_word && *at == '#')
            return true;
    }
    return false;
}

/* COSMOS ignores a tag in a line that is all comment. After a keyword's words it runs one, which is harmless if that
 * only adds a value to the comment. */
static bool is_idle(const char *line, const char *tag, const char *inside)
{
    const char *first = line + strspn(line, " \t");
    bool adds_value = inside[0] == '=' && !strstr(inside, "render") && !strpbrk(inside, "\r\n");
    return inside[0] == '#' || (*first == '#' && strchr(first, '%') == tag + 1) ||
           (adds_value && is_in_comment(line, tag));
}

static bool is_target_name(const char *inside)
{
    return g_regex_match_simple("^=\\s*target_name\\s*$", inside, 0, 0);
}

char *cosmos_fill_erb(Import *import, const char *path, const char *text, unsigned *code_line)
{
    g_autofree char *target = cosmos_target_of(path);
    g_autofree char *name = target ? g_path_get_basename(target) : NULL;
    g_autoptr(GString) plain = g_string_new(NULL);
    unsigned number = 1;
    const char *idle_until = text; /* the rest of a line's tags share the first one's fate, if it is all comment */
    for (const char *at = text, *line = text, *tag_end = text; *at; at++) {
        if (at >= tag_end && at[0] == '<' && at[1] == '%') {
            const char *close = strstr(at + 2, "%>");
            g_autofree char *inside = close ? g_strndup(at + 2, close - at - 2) : NULL;
            bool is_long = at - line > LONGEST_LINE;
            if (close && !is_long && (at < idle_until || is_idle(line, at, inside))) {
                idle_until =
                    line[strspn(line, " \t")] == '#' && inside[0] != '#' ? at + strcspn(at, "\r\n") : idle_until;
            } else if (close && name && is_target_name(inside) && g_utf8_validate(name, -1, NULL)) {
                g_string_append(plain, name);
            } else {
                *code_line = number;
                return NULL;
            }
            tag_end = close + 2;
        }
        bool ends_line = *at == '\n' || (*at == '\r' && at[1] != '\n');
        if (at >= tag_end || ends_line)
            g_string_append_c(plain, *at);
        number += ends_line;
        line = ends_line ? at + 1 : line;
    }
    return (char *)import_copy(import, plain->str, plain->len);
}

GHashTable *cosmos_run_erb(Import *import, const GPtrArray *paths)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    const char *start[] = {"ruby", "-EUTF-8", "-e", EXPAND_ERB, "--", input_encoding(import->input)};
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
        g_ptr_array_add(command, (char *)start[i]);
    for (char *const *setting = import->erb_settings; *setting; setting++)
        g_ptr_array_add(command, *setting);
    g_ptr_array_add(command, "--");
    g_ptr_array_extend(command, (GPtrArray *)paths, NULL, NULL);
    g_ptr_array_add(command, NULL);

    GHashTable *texts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GError) error = NULL;
    g_autofree char *out = NULL;
    g_autofree char *messages = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)command->pdata, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &messages, &status,
                      &error)) {
        input_fault(import->input, NOWHERE, "--erb needs the program ruby: %s", error->message);
        return texts;
    }
    /* Each file's lines end with a record separator. */
    char *rest = g_utf8_validate(out, -1, NULL) ? (char *)import_copy(import, out, strlen(out)) : NULL;
    for (guint i = 0; rest && strchr(rest, '\x1E') && i < paths->len; i++)
        g_hash_table_insert(texts, paths->pdata[i], strsep(&rest, "\x1E"));
    guint done = g_hash_table_size(texts);
    if (done < paths->len || status) {
        g_autofree char *said = g_utf8_make_valid(g_strstrip(messages), -1);
        const char *last = strrchr(said, '\n');
        input_fault(import->input, (Place){paths->pdata[MIN(done, paths->len - 1)], 0},
                    "Ruby could not expand this file: %.500s", last ? last + 1 : said);
    }
    return texts;
}
