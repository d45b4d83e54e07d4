#include "report/review_file.h"

#include "event/terms.h"

#include <jansson.h>

const char *const REVIEW_KIND_NAMES[] = {"start", "disposition", "signature", NULL};
const char *const DECISION_NAMES[] = {N_("rework"), N_("retest"), N_("test fault"), N_("waived"), NULL};
const char *const MEANING_NAMES[] = {N_("reviewed"), N_("approved"), N_("rejected"), NULL};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static json_t *load(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return json_array();
    bool plain = g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
    g_autoptr(json_t) list = plain ? json_load_file(path, 0, NULL) : NULL;
    return json_is_array(list) || fail(error, "%s is damaged", path) ? g_steal_pointer(&list) : NULL;
}

static void entry_clear(void *data)
{
    ReviewEntry *entry = data;
    const char *texts[] = {entry->account, entry->digest, entry->reason, entry->subject, entry->reference};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free((char *)texts[i]);
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static GArray *entries_new(void)
{
    GArray *entries = g_array_new(false, false, sizeof(ReviewEntry));
    g_array_set_clear_func(entries, entry_clear);
    return entries;
}

/* False if it is damaged. */
static bool append(GArray *entries, const json_t *one, bool is_unlogged)
{
    int kind = term_find(REVIEW_KIND_NAMES, text_of(one, "kind"));
    int meaning = kind == REVIEW_SIGNATURE ? term_find(MEANING_NAMES, text_of(one, "meaning")) : 0;
    int decision = kind == REVIEW_DISPOSITION ? term_find(DECISION_NAMES, text_of(one, "decision")) : 0;
    if (kind < 0 || meaning < 0 || decision < 0)
        return false;
    ReviewEntry entry = {.kind = kind,
                         .account = g_strdup(text_of(one, "account")),
                         .at = json_integer_value(json_object_get(one, "at")),
                         .digest = g_strdup(text_of(one, "digest")),
                         .reason = g_strdup(text_of(one, "reason")),
                         .meaning = meaning,
                         .decision = decision,
                         .failure = json_integer_value(json_object_get(one, "failure")),
                         .subject = g_strdup(text_of(one, "subject")),
                         .reference = g_strdup(text_of(one, "reference")),
                         .is_unlogged = is_unlogged};
    g_array_append_val(entries, entry);
    return true;
}

GArray *review_read(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, REVIEW_FILE, NULL);
    g_autoptr(json_t) list = load(path, error);
    g_autoptr(GArray) entries = entries_new();
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!append(entries, json_array_get(list, i), false)) {
            fail(error, "%s is damaged, in entry %zu", path, i + 1);
            return NULL;
        }
    }
    return list ? g_steal_pointer(&entries) : NULL;
}

GArray *review_read_against(const char *folder, const GPtrArray *logged)
{
    g_autofree char *path = g_build_filename(folder, REVIEW_FILE, NULL);
    g_autoptr(json_t) list = load(path, NULL);
    GArray *entries = entries_new();
    bool has_start = g_str_equal(text_of(json_array_get(list, 0), "kind"), REVIEW_KIND_NAMES[REVIEW_START]);
    if (has_start)
        append(entries, json_array_get(list, 0), false);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < logged->len; i++) {
        g_autoptr(json_t) one = json_loads(logged->pdata[i], 0, NULL);
        append(entries, one, false);
        g_hash_table_add(known, logged->pdata[i]);
    }
    for (size_t i = has_start; i < json_array_size(list); i++) {
        g_autofree char *text = json_dumps(json_array_get(list, i), JSON_SORT_KEYS);
        if (text && !g_hash_table_contains(known, text))
            append(entries, json_array_get(list, i), true);
    }
    return entries;
}

/* NULL if a text is not UTF-8. */
static json_t *to_json(const ReviewEntry *entry)
{
    bool disposes = entry->kind == REVIEW_DISPOSITION;
    return json_pack("{s:s, s:s, s:I, s:s*, s:s*, s:s*, s:o*, s:s*, s:s*, s:s*}", "kind",
                     REVIEW_KIND_NAMES[entry->kind], "account", entry->account, "at", (json_int_t)entry->at, "digest",
                     entry->digest, "meaning", entry->kind == REVIEW_SIGNATURE ? MEANING_NAMES[entry->meaning] : NULL,
                     "decision", disposes ? DECISION_NAMES[entry->decision] : NULL, "failure",
                     disposes ? json_integer(entry->failure) : NULL, "subject", entry->subject, "reference",
                     entry->reference, "reason", entry->reason);
}

char *review_entry_text(const ReviewEntry *entry)
{
    g_autoptr(json_t) one = to_json(entry);
    return json_dumps(one, JSON_SORT_KEYS);
}

bool review_add(const char *folder, const ReviewEntry *entry, GError **error)
{
    g_autofree char *path = g_build_filename(folder, REVIEW_FILE, NULL);
    g_autoptr(json_t) list = load(path, error);
    if (!list)
        return false;
    if (json_array_append_new(list, to_json(entry)) != 0)
        return fail(error, "the text is not UTF-8");
    g_autofree char *text = json_dumps(list, JSON_INDENT(1));
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0666,
                                    error);
}

bool review_holds(const ReviewEntry *entry, const char *digest)
{
    return !entry->is_unlogged && g_strcmp0(entry->digest, digest) == 0;
}

const ReviewEntry *review_disposition(const GArray *entries, int64_t failure, const char *digest)
{
    for (guint i = entries->len; i-- > 0;) {
        const ReviewEntry *entry = &g_array_index(entries, ReviewEntry, i);
        if (entry->kind == REVIEW_DISPOSITION && entry->failure == failure && review_holds(entry, digest))
            return entry;
    }
    return NULL;
}
