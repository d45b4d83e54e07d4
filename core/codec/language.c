#include "codec/language.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* The start of a .mo file. `texts` and `translations` are the offsets of two tables of Entry, sorted by text. */
typedef struct {
    uint32_t magic, revision, count, texts, translations;
} Catalogue;

typedef struct {
    uint32_t length, offset;
} Entry;

#define CATALOGUE_MAGIC 0x950412deU

static GMappedFile *file;
static const Catalogue *chinese;
static _Thread_local Language current;

void language_start(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "zh_CN", "LC_MESSAGES", "satrun.mo", NULL);
    file = g_mapped_file_new(path, FALSE, NULL);
    const Catalogue *mapped = file ? (const void *)g_mapped_file_get_contents(file) : NULL;
    chinese = mapped && mapped->magic == CATALOGUE_MAGIC ? mapped : NULL;

    /* Only the character set follows the locale: numbers in files always have a decimal point. satrun writes UTF-8, so
     * a locale that is known to have another character set, such as C, gets English. */
    bool readable = !setlocale(LC_CTYPE, "") || g_get_charset(NULL);
    g_autofree char *wanted = g_strjoinv(",", (char **)g_get_language_names());
    current = readable ? language_among(wanted) : LANGUAGE_ENGLISH;
}

Language language_use(Language language)
{
    Language before = current;
    current = language;
    return before;
}

Language language_now(void)
{
    return current;
}

const char *language_tag(Language language)
{
    return language == LANGUAGE_CHINESE ? "zh-CN" : "en";
}

Language language_among(const char *list)
{
    for (const char *at = list; at; at = strchr(at, ',')) {
        at += strspn(at, ", ");
        if (!g_ascii_strncasecmp(at, "en", 2) && !g_ascii_isalpha(at[2]))
            break;
        if (!g_ascii_strncasecmp(at, "zh", 2) && !g_ascii_isalpha(at[2]))
            return LANGUAGE_CHINESE;
    }
    return LANGUAGE_ENGLISH;
}

static const char *at_offset(uint32_t offset)
{
    return (const char *)chinese + offset;
}

static int compare_text(const void *text, const void *entry)
{
    return strcmp(text, at_offset(((const Entry *)entry)->offset));
}

static const Entry *table_at(uint32_t offset)
{
    return (const void *)at_offset(offset);
}

bool language_message(size_t index, const char **english, const char **translation)
{
    if (!chinese || index >= chinese->count)
        return false;
    *english = at_offset(table_at(chinese->texts)[index].offset);
    *translation = at_offset(table_at(chinese->translations)[index].offset);
    return true;
}

static const char *look_up(const char *key, const char *english)
{
    /* The empty text is the key of the catalogue's own header. */
    if (current == LANGUAGE_ENGLISH || !chinese || !key || !*key)
        return english;
    const Entry *texts = table_at(chinese->texts), *translations = table_at(chinese->translations);
    const Entry *found = bsearch(key, texts, chinese->count, sizeof *texts, compare_text);
    return found ? at_offset(translations[found - texts].offset) : english;
}

const char *translate(const char *text)
{
    return look_up(text, text);
}

/* Chinese has one form for every count. */
const char *translate_counted(const char *one, const char *many, uint64_t count)
{
    return look_up(one, count == 1 ? one : many);
}

const char *translate_in(const char *context, const char *text)
{
    g_autofree char *key = g_strconcat(context, "\004", text, NULL);
    return look_up(key, text);
}

/* The C library translates these only where the system has the locale, and for the whole process. */
G_GNUC_UNUSED static const char *const USUAL_SYSTEM_ERRORS[] = {N_("No such file or directory"),
                                                                N_("Permission denied"),
                                                                N_("Is a directory"),
                                                                N_("Not a directory"),
                                                                N_("File exists"),
                                                                N_("No space left on device"),
                                                                N_("Read-only file system"),
                                                                N_("Input/output error"),
                                                                N_("Too many open files"),
                                                                N_("Connection refused"),
                                                                N_("Connection reset by peer"),
                                                                N_("Connection timed out"),
                                                                N_("No route to host"),
                                                                N_("Network is unreachable"),
                                                                N_("Address already in use"),
                                                                N_("Cannot assign requested address"),
                                                                N_("Broken pipe"),
                                                                N_("Device or resource busy")};

const char *translate_errno(int number)
{
    return translate(g_strerror(number));
}
