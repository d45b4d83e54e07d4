/* Dispositions and signatures. Each goes into the floor's log, and then into the run's folder. */
#include "report/page_review.h"
#include "floor/children.h"
#include "floor/copier.h"
#include "floor/layout.h"
#include "floor/pages.h"
#include "history/history_page.h"
#include "history/run_copy.h"
#include "report/format.h"
#include "report/page_markup.h"

enum { SEQUENCE, SATELLITE, STEP, VERDICT, REASON, TIMES };
enum { FAILURES_ON_A_PAGE = 50, LONGEST_TEXT = 2000 };

static Rows *read_failures(const Request *request)
{
    return sql_query(request->sql,
                     "SELECT sequence, satellite, step, verdict, reason, times FROM failures "
                     "WHERE run = $1 AND verdict <> 'retried' ORDER BY satellite, sequence",
                     request->run[RUN_ID]);
}

static bool is_signed(const GArray *review, const char *digest)
{
    for (guint i = 0; i < review->len; i++) {
        const ReviewEntry *entry = &g_array_index(review, ReviewEntry, i);
        if (entry->kind == REVIEW_SIGNATURE && review_holds(entry, digest))
            return true;
    }
    return false;
}

static bool is_reviewable(const char *outcome, const char *digest)
{
    return *digest && (g_str_equal(outcome, "passed") || g_str_equal(outcome, "failed"));
}

static void open_form(Request *request, const char *action)
{
    markup(request->out, "<form method=\"post\" action=\"/runs/%s/%s\">", request->run[RUN_ID], action);
    layout_hidden(request, "digest", request->run[RUN_DIGEST]);
}

static void write_failure(Request *request, const char *const *failure, const GArray *review, bool is_open)
{
    Draft *out = request->out;
    bool is_alarms = sql_integer(failure[SEQUENCE]) < 0;
    markup(
        out,
        "<div class=\"failure\"><p><b class=\"badge %s\">%s</b> <b>%s</b> <a href=\"/runs/%s/report.html#%s%s\">%s</a>",
        failure[VERDICT], _(failure[VERDICT]), failure[SATELLITE], request->run[RUN_ID], is_alarms ? "alarms" : "r",
        is_alarms ? "" : failure[SEQUENCE], history_step_name(failure[STEP]));
    if (sql_integer(failure[TIMES]) > 1)
        markup(out, " <small>%s</small>", COUNTED("%s time", "%s times", sql_integer(failure[TIMES])).text);
    g_autofree char *reason = reason_words((Reason){*failure[REASON] ? failure[REASON] : NULL});
    markup(out, "</p><p>%s</p>", is_alarms ? _("The report lists them.") : reason);
    const ReviewEntry *entry = review_disposition(review, sql_integer(failure[SEQUENCE]), request->run[RUN_DIGEST]);
    if (entry)
        markup(out, "<p><b class=\"badge skipped\">%s</b> <b>%s</b> %s</p>",
               history_word(DECISION_NAMES[entry->decision]), entry->reference, entry->reason);
    if (is_open) {
        markup(out, "<details%s><summary>%s</summary>", entry ? "" : " open",
               entry ? _("Change the disposition") : _("Disposition"));
        open_form(request, "disposition");
        layout_hidden(request, "failure", failure[SEQUENCE]);
        layout_select(request, _("Decision"), "decision", NULL, DECISION_NAMES);
        layout_input(request, _("Reference"), "reference", "text", true);
        layout_input(request, _("Reason"), "reason", "text", true);
        markup(out, "<button>%s</button></form></details>", _("Save"));
    }
    markup(out, "</div>");
}

void write_review(Request *request)
{
    const char *digest = request->run[RUN_DIGEST];
    g_autoptr(GArray) review = run_review(request->sql, request->run[RUN_ID], request->run[RUN_FOLDER]);
    bool reviewable = is_reviewable(request->run[RUN_OUTCOME], digest);
    bool may_review = reviewable && request->visitor.role == ROLE_LEAD;
    g_autoptr(Rows) failures = read_failures(request);
    size_t first = layout_skipped(request, FAILURES_ON_A_PAGE);
    if (failures->count)
        markup(request->out, "<h2>%s</h2>", _("Failures"));
    for (size_t i = first; i < MIN(failures->count, first + FAILURES_ON_A_PAGE); i++)
        write_failure(request, rows_at(failures, i), review, may_review && !is_signed(review, digest));
    layout_pager(request, failures->count > first + FAILURES_ON_A_PAGE);
    markup(request->out, "<h2>%s</h2>", _("Review"));
    review_write(request->out, review, reviewable ? digest : NULL);
    if (!reviewable)
        markup(request->out, "<p class=\"note\">%s</p>", _("Only a finished run with a sealed record can be signed."));
    else
        markup(request->out, "<p class=\"note\">%s <code>%s</code></p>", _("The record's digest:"), digest);
    if (!may_review)
        return;
    markup(request->out, "<p class=\"note\">%s</p>",
           _("To sign as reviewed or approved, first give each failure a disposition. After a signature, dispositions "
             "cannot change."));
    open_form(request, "sign");
    layout_select(request, _("Meaning"), "meaning", NULL, MEANING_NAMES);
    layout_input(request, _("Comment"), "reason", "text", false);
    layout_input(request, _("Your password"), "password", "current-password", true);
    markup(request->out, "<button>%s</button></form>", _("Sign"));
}

static bool check_disposition(const Request *request, const GArray *review, ReviewEntry *entry, char **subject,
                              GError **error)
{
    int decision = term_find(DECISION_NAMES, request_text(request, "decision"));
    entry->decision = MAX(decision, 0);
    entry->reference = request_text(request, "reference");
    entry->failure = sql_integer(request_text(request, "failure"));
    g_autoptr(Rows) failure = sql_query(request->sql,
                                        "SELECT satellite || ' ' || step FROM failures WHERE run = $1 "
                                        "AND sequence = $2 AND verdict <> 'retried'",
                                        request->run[RUN_ID], SQL_INTEGER(entry->failure));
    if (!failure->count || decision < 0 || !entry->reference[strspn(entry->reference, " ")] ||
        !entry->reason[strspn(entry->reason, " ")])
        return fail(error, "A disposition needs a failure of this run, a decision, a reference and a reason.");
    entry->subject = *subject = g_strdup(rows_at(failure, 0)[0]);
    return !is_signed(review, entry->digest) || fail(error, "The run is signed, so its dispositions stay as they are.");
}

static bool check_signature(const Request *request, const GArray *review, ReviewEntry *entry, GError **error)
{
    int meaning = term_find(MEANING_NAMES, request_text(request, "meaning"));
    entry->meaning = MAX(meaning, 0);
    g_autoptr(Rows) failures = read_failures(request);
    for (size_t i = 0; meaning != MEANING_REJECTED && i < failures->count; i++)
        if (!review_disposition(review, sql_integer(rows_at(failures, i)[SEQUENCE]), entry->digest))
            return fail(error, "Give each failure a disposition first. %s %s has none.",
                        rows_at(failures, i)[SATELLITE], history_step_name(rows_at(failures, i)[STEP]));
    return meaning >= 0 || fail(error, "A signature means reviewed, approved or rejected.");
}

/* Reads the record anew, with its seal: what is signed must be what the page showed. */
static GArray *read_unchanged(const Request *request, const char *digest, GError **error)
{
    if (!copier_copy(request->floor, request->sql, request->run[RUN_FOLDER], error))
        return NULL;
    g_autoptr(Rows) now =
        sql_query(request->sql, "SELECT outcome FROM runs WHERE id = $1 AND digest = $2", request->run[RUN_ID], digest);
    g_autoptr(Record) record = record_open_unchecked(request->run[RUN_FOLDER], NULL);
    if (now->count && is_reviewable(rows_at(now, 0)[0], digest) && record &&
        g_strcmp0(record_digest(record), digest) == 0)
        return run_review(request->sql, request->run[RUN_ID], request->run[RUN_FOLDER]);
    fail(error, "The run is not finished and sealed, or is no longer as that page showed it.");
    return NULL;
}

static bool add_entry(Request *request, ReviewKind kind, GError **error)
{
    static GMutex lock;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    ReviewEntry entry = {kind, request->visitor.name, floor_utc(), request_text(request, "digest"),
                         .reason = request_text(request, "reason")};
    if (strlen(entry.reason) > LONGEST_TEXT || strlen(request_text(request, "reference")) > LONGEST_TEXT)
        return fail(error, "A text has at most %d bytes.", LONGEST_TEXT);
    g_autoptr(GArray) review = read_unchanged(request, entry.digest, error);
    g_autofree char *subject = NULL;
    if (!review || !(kind == REVIEW_SIGNATURE ? check_signature(request, review, &entry, error)
                                              : check_disposition(request, review, &entry, &subject, error)))
        return false;
    g_autofree char *detail =
        kind == REVIEW_SIGNATURE
            ? g_strdup_printf("%s: %s (digest %s)", MEANING_NAMES[entry.meaning], entry.reason, entry.digest)
            : g_strdup_printf("%s: %s, %s: %s", subject, DECISION_NAMES[entry.decision], entry.reference, entry.reason);
    const char *folder = request->run[RUN_FOLDER];
    g_autofree char *text = review_entry_text(&entry);
    sql_begin(request->sql);
    floor_log_review(request->floor, request->sql, entry.account, REVIEW_KIND_NAMES[kind], folder, detail,
                     request->run[RUN_ID], text);
    if (!sql_commit(request->sql, error))
        return false;
    g_autoptr(GError) unwritten = NULL;
    review_add(folder, &entry, &unwritten);
    copier_copy(request->floor, request->sql, folder, NULL);
    if (unwritten)
        return fail(error, "It is saved in the floor's log, but not in the run's folder: %s", unwritten->message);
    g_autoptr(GPtrArray) arguments = child_arguments("report");
    child_add(arguments, "%s", folder);
    g_auto(ChildResult) result = child_call(request->floor, arguments);
    return !*result.errors || fail(error, "It is saved, but the report was not written again: %s", result.errors);
}

static void review_run(Request *request, ReviewKind kind)
{
    g_autoptr(GError) error = NULL;
    if (add_entry(request, kind, &error))
        request_redirect(request, "/runs/%s", request->run[RUN_ID]);
    else
        layout_refuse(request, STATUS_CONFLICT, "%s", error->message);
}

void do_dispose(Request *request)
{
    review_run(request, REVIEW_DISPOSITION);
}

void do_sign(Request *request)
{
    review_run(request, REVIEW_SIGNATURE);
}
