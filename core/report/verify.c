#include "report/verify.h"

#include "report/format.h"
#include "report/report.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

/* Fewer digits than these could be matched by trying. */
enum { LEAST_DIGITS = 32, DIGITS = 64 };

static bool have_same_bytes(const char *one, const char *other)
{
    g_autoptr(GMappedFile) a = g_mapped_file_new(one, FALSE, NULL);
    g_autoptr(GMappedFile) b =
        g_file_test(other, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(other, FALSE, NULL) : NULL;
    g_autoptr(GBytes) a_bytes = a ? g_mapped_file_get_bytes(a) : NULL;
    g_autoptr(GBytes) b_bytes = b ? g_mapped_file_get_bytes(b) : NULL;
    return a && b && g_bytes_equal(a_bytes, b_bytes);
}

/* Notes of each file in `fresh` whether the run's of that name, if there is one, is the same; and removes it. */
static void compare_reports(const char *fresh, const char *folder, GHashTable *same)
{
    g_autoptr(GDir) directory = g_dir_open(fresh, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *made = g_build_filename(fresh, name, NULL), *kept = g_build_filename(folder, name, NULL);
        if (g_file_test(kept, G_FILE_TEST_EXISTS) && !g_hash_table_lookup(same, name))
            g_hash_table_insert(same, g_strdup(name), GINT_TO_POINTER(have_same_bytes(made, kept)));
        g_unlink(made);
    }
}

static bool has_own_page(const char *folder, const RecordedSatellite *satellite)
{
    g_autofree char *page = report_page_path(folder, satellite->id);
    return !satellite->left_out && g_file_test(page, G_FILE_TEST_EXISTS);
}

/* Reports carry the digest, so they cannot be under it. They are made again instead. */
static bool make_and_compare(Record *record, const char *folder, GHashTable *same, GError **error)
{
    g_autofree char *fresh = g_dir_make_tmp("satrun-XXXXXX", error);
    if (!fresh)
        return false;
    const RunFacts *facts = record_facts(record);
    bool written = true;
    for (size_t i = 0; written && i <= facts->satellite_count; i++) {
        const RecordedSatellite *satellite = i < facts->satellite_count ? &facts->satellites[i] : NULL;
        g_auto(Outcome) outcome = {0};
        if (!satellite || has_own_page(folder, satellite))
            written = report_write_from(record, fresh, satellite ? satellite->id : NULL, &outcome, error);
    }
    compare_reports(fresh, folder, same);
    g_rmdir(fresh);
    return written;
}

static void list_differing(GHashTable *same, GString *differing)
{
    g_string_truncate(differing, 0);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(same), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        if (!g_hash_table_lookup(same, name->data))
            g_string_append_printf(differing, "%s%s", differing->len ? ", " : "", (const char *)name->data);
}

/* Each report may have been written in either language. */
static bool find_differing_reports(Record *record, const char *folder, GString *differing, GError **error)
{
    g_autoptr(GHashTable) same = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool written = make_and_compare(record, folder, same, error);
    list_differing(same, differing);
    if (written && differing->len) {
        Language own = language_use(language_now() == LANGUAGE_ENGLISH ? LANGUAGE_CHINESE : LANGUAGE_ENGLISH);
        written = make_and_compare(record, folder, same, error);
        language_use(own);
        list_differing(same, differing);
    }
    return written;
}

/* False after adding a line for each fault. */
static bool check_sealed(Record *record, const char *folder, const char *expected, GString *out, GError **error)
{
    const char *digest = record_digest(record);
    words_append_line(out, _("Digest: %s"), digest);
    size_t sound = out->len;
    if (expected && g_ascii_strncasecmp(digest, expected, strlen(expected)) != 0)
        words_append_line(
            out, _("Changed: that is not the digest that you gave. This is another run, or it was sealed again."));
    if (record_missing_files(record))
        words_append_line(out, "%s",
                          COUNTED("Changed: the folder lacks %s traffic file. The record itself is as it was sealed.",
                                  "Changed: the folder lacks %s traffic files. The record itself is as it was sealed.",
                                  record_missing_files(record))
                              .text);
    g_autoptr(GString) differing = g_string_new(NULL);
    if (!find_differing_reports(record, folder, differing, error))
        return false;
    if (differing->len)
        words_append_line(out,
                          _("Changed, or written by another version of satrun: %s. The record itself is as it was "
                            "sealed, and 'satrun report' writes the reports again."),
                          differing->str);
    return out->len == sound;
}

static bool check_digits(const char *expected, GError **error)
{
    size_t length = strlen(expected);
    return (length >= LEAST_DIGITS && length <= DIGITS && strspn(expected, "0123456789abcdefABCDEF") == length) ||
           fail(error, "--digest: give the digest's %d hex digits, or at least the first %d", DIGITS, LEAST_DIGITS);
}

char *verify_run(const char *folder, const char *expected, bool *unchanged, GError **error)
{
    if (expected && !check_digits(expected, error))
        return NULL;
    g_autoptr(GError) fault = NULL;
    g_autoptr(Record) record = record_open(folder, &fault);
    g_autofree char *path = g_build_filename(folder, RECORD_FILE, NULL);
    if (!record && g_access(path, R_OK) != 0) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return NULL;
    }
    GString *out = g_string_new(NULL);
    *unchanged = record && record_digest(record) && check_sealed(record, folder, expected, out, &fault);
    if (fault)
        words_append_line(out, _("Not verified: %s"), fault->message);
    else if (!record_digest(record))
        words_append_line(out, "%s",
                          record_is_live(record)
                              ? _("Not sealed: the run is still going on.")
                              : _("Not sealed: the run was interrupted, or is from a satrun that did not seal."));
    else if (*unchanged)
        words_append_line(
            out, "%s",
            expected
                ? _("Nothing has changed since the run was sealed.")
                : _("Nothing has changed since the run was sealed. Compare the digest with the one that was signed."));
    return g_string_free(out, FALSE);
}
