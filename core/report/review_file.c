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

GArray *review_read(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, REVIEW_FILE, NULL);
    g_autoptr(json_t) list = load(path, error);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(ReviewEntry));
    g_array_set_clear_func(entries, entry_clear);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *one = json_array_get(list, i);
        int kind = term_find(REVIEW_KIND_NAMES, text_of(one, "kind"));
        int meaning = kind == REVIEW_SIGNATURE ? term_find(MEANING_NAMES, text_of(one, "meaning")) : 0;
        int decision = kind == REVIEW_DISPOSITION ? term_find(DECISION_NAMES, text_of(one, "decision")) : 0;
        if (kind < 0 || meaning < 0 || decision < 0) {
            fail(error, "%s is damaged, in entry %zu", path, i + 1);
            return NULL;
        }
        ReviewEntry entry = {.kind = kind,
                             .account = g_strdup(text_of(one, "account")),
                             .at = json_integer_value(json_object_get(one, "at")),
                             .digest = g_strdup(text_of(one, "digest")),
                             .reason = g_strdup(text_of(one, "reason")),
                             .meaning = meaning,
                             .decision = decision,
                             .failure = json_integer_value(json_object_get(one, "failure")),
                             .subject = g_strdup(text_of(one, "subject")),
                             .reference = g_strdup(text_of(one, "reference"))};
        g_array_append_val(entries, entry);
    }
    return list ? g_steal_pointer(&entries) : NULL;
}

bool review_add(const char *folder, const ReviewEntry *entry, GError **error)
{
    g_autofree char *path = g_build_filename(folder, REVIEW_FILE, NULL);
    g_autoptr(json_t) list = load(path, error);
    if (!list)
        return false;
    bool disposes = entry->kind == REVIEW_DISPOSITION;
    json_t *one = json_pack(
        "{s:s, s:s, s:I, s:s*, s:s*, s:s*, s:o*, s:s*, s:s*, s:s*}", "kind", REVIEW_KIND_NAMES[entry->kind], "account",
        entry->account, "at", (json_int_t)entry->at, "digest", entry->digest, "meaning",
        entry->kind == REVIEW_SIGNATURE ? MEANING_NAMES[entry->meaning] : NULL, "decision",
        disposes ? DECISION_NAMES[entry->decision] : NULL, "failure", disposes ? json_integer(entry->failure) : NULL,
        "subject", entry->subject, "reference", entry->reference, "reason", entry->reason);
    if (json_array_append_new(list, one) != 0)
        return fail(error, "the text is not UTF-8");
    g_autofree char *text = json_dumps(list, JSON_INDENT(1));
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0666,
                                    error);
}

const ReviewEntry *review_disposition(const GArray *entries, int64_t failure, const char *digest)
{
    for (guint i = entries->len; i-- > 0;) {
        const ReviewEntry *entry = &g_array_index(entries, ReviewEntry, i);
        if (entry->kind == REVIEW_DISPOSITION && entry->failure == failure && g_str_equal(entry->digest, digest))
            return entry;
    }
    return NULL;
}
