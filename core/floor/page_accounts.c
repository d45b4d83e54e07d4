#include "floor/accounts.h"
#include "floor/layout.h"
#include "floor/pages.h"
#include "floor/password_tries.h"
#include "history/history_page.h"
#include "history/schema.h"
#include "report/format.h"
#include "report/page_markup.h"

enum { MOST_TOKENS = 20, LONGEST_TOKEN_NAME = 64 };

static void log_own(Request *request, const char *account, const char *action, const char *subject)
{
    floor_log(request->floor, request->sql, account, action, subject, request->address);
}

static void commit_credentials(Request *request)
{
    if (layout_commit(request))
        credentials_reload(request->floor->credentials, request->sql, NULL);
}

bool confirm_password(Request *request, const char *account)
{
    g_autofree char *password = g_strdup(request_text(request, "password"));
    json_object_del(request->form, "password");
    if (!password_tries_count(account, request->address)) {
        layout_refuse(request, STATUS_TOO_MANY, "Too many wrong passwords. Try again in five minutes.");
        return false;
    }
    if (account_has_password(request->sql, account, password)) {
        password_tries_forgive(account, request->address);
        return true;
    }
    /* A name without an account may be a password in the wrong field. */
    g_autoptr(Rows) known = sql_query(request->sql, "SELECT name FROM accounts WHERE name = $1", account);
    sql_begin(request->sql);
    log_own(request, known->count ? account : "", "wrong password", "");
    if (layout_commit(request))
        layout_refuse(request, STATUS_FORBIDDEN, "The name or the password is wrong.");
    return false;
}

static void write_sign_in_form(Request *request)
{
    markup(request->out, "<form id=\"sign-in\" class=\"column\" method=\"post\" action=\"/sign-in\">");
    layout_hidden(request, "next", request->is_post ? request_text(request, "next") : request->path);
    layout_input(request, _("Name"), "name", "text", true);
    layout_input(request, _("Password"), "password", "current-password", true);
    markup(request->out, "<button>%s</button></form>", _("Sign in"));
}

void show_sign_in(Request *request)
{
    layout_begin(request, _("Sign in"));
    write_sign_in_form(request);
}

/* Phones start a name with a capital letter. */
static char *typed_name(const Request *request)
{
    return g_strstrip(g_utf8_strdown(request_text(request, "name"), -1));
}

void do_sign_in(Request *request)
{
    g_autofree char *name = typed_name(request);
    g_autoptr(Rows) before = sql_query(request->sql, "SELECT password FROM accounts WHERE name = $1", name);
    if (!confirm_password(request, name)) {
        write_sign_in_form(request);
        return;
    }
    sql_begin(request->sql);
    /* A password that was changed while it was checked must not leave a sign-in behind. */
    schema_take_turn(request->sql, "accounts");
    g_autoptr(Rows) same = sql_query(request->sql, "SELECT name FROM accounts WHERE name = $1 AND password = $2", name,
                                     before->count ? rows_at(before, 0)[0] : NULL);
    if (same->count) {
        request->session = credentials_add(request->sql, name, NULL);
        log_own(request, name, "sign in", "");
    }
    /* A colleague's link to a run leads on to that run. */
    request_redirect(request, "%s",
                     g_str_has_prefix(request_text(request, "next"), "/runs/") ? request_text(request, "next") : "/");
    commit_credentials(request);
}

void do_sign_out(Request *request)
{
    credentials_end(request->floor->credentials, request->visitor.hash);
    if (!g_atomic_int_get(&request->floor->database_is_down)) {
        sql_begin(request->sql);
        log_own(request, request->visitor.name, "sign out", "");
        commit_credentials(request);
    }
    request->session = g_strdup("");
    request_redirect(request, "/sign-in");
}

void show_account(Request *request)
{
    Draft *out = request->out;
    layout_begin(request, request->visitor.name);
    markup(out,
           "<h2>%s</h2><p class=\"note\">%s</p><form id=\"password\" method=\"post\" action=\"/account/password\">",
           _("Password"),
           phrase_format(_("A new one has at least %d characters. It ends all your sign-ins and tokens."),
                         PASSWORD_LEAST_CHARACTERS)
               .text);
    layout_input(request, _("Password"), "password", "current-password", true);
    layout_input(request, _("New password"), "new", "new-password", true);
    layout_input(request, _("New password once more"), "again", "new-password", true);
    markup(out, "<button>%s</button></form><h2>%s</h2><p class=\"note\">%s</p>", _("Change the password"),
           _("Tokens for scripts"), _("A script with a token acts in your name, for 90 days."));
    g_autoptr(Rows) tokens =
        sql_query(request->sql,
                  "SELECT token, expires, hash FROM credentials WHERE account = $1 AND token <> '' "
                  "ORDER BY expires",
                  request->visitor.name);
    for (size_t i = 0; i < tokens->count; i++) {
        markup(out,
               "<form class=\"token\" method=\"post\" action=\"/account/revoke\"><p><b>%s</b> <small>%s</small></p>",
               rows_at(tokens, i)[0],
               phrase_format(_("until %s UTC"), layout_time(sql_integer(rows_at(tokens, i)[1])).text).text);
        layout_hidden(request, "hash", rows_at(tokens, i)[2]);
        markup(out, "<button class=\"danger\">%s</button></form>", _("Revoke"));
    }
    markup(out, "<form id=\"token\" method=\"post\" action=\"/account/token\">");
    layout_input(request, _("What it is for"), "token", "text", true);
    layout_input(request, _("Password"), "password", "current-password", true);
    markup(out, "<button>%s</button></form>", _("Make a token"));
}

static void save(Request *request, const char *name, const char *role, const char *password, const char *next)
{
    g_autoptr(GError) error = NULL;
    if (account_save(request->floor, request->sql, request->visitor.name, name, role, password, &error))
        request_redirect(request, "%s", next);
    else
        layout_refuse(request, STATUS_BAD, "%s", error->message);
}

void do_change_password(Request *request)
{
    if (g_str_equal(request_text(request, "new"), request_text(request, "again")))
        save(request, request->visitor.name, NULL, request_text(request, "new"), "/sign-in");
    else
        layout_refuse(request, STATUS_BAD, "The two new passwords differ.");
}

void do_make_token(Request *request)
{
    const char *account = request->visitor.name, *name = request_text(request, "token");
    g_autoptr(Rows) all =
        sql_query(request->sql, "SELECT hash FROM credentials WHERE account = $1 AND token <> ''", account);
    if (!*name || strlen(name) > LONGEST_TOKEN_NAME || all->count >= MOST_TOKENS) {
        layout_refuse(request, STATUS_BAD,
                      "A token needs a name of at most %d bytes. An account has at most %d tokens.", LONGEST_TOKEN_NAME,
                      MOST_TOKENS);
        return;
    }
    sql_begin(request->sql);
    /* A password that was changed while it was checked must not leave a token behind. */
    schema_take_turn(request->sql, "accounts");
    g_autoptr(Rows) own =
        sql_query(request->sql, "SELECT hash FROM credentials WHERE hash = $1", request->visitor.hash);
    if (!own->count) {
        request_redirect(request, "/sign-in");
        layout_commit(request);
        return;
    }
    g_autofree char *secret = credentials_add(request->sql, account, name);
    log_own(request, account, "make token", name);
    layout_begin(request, _("Your new token"));
    markup(request->out, "<p>%s</p><pre id=\"secret\">%s</pre>", _("Copy it now. It is not shown again."), secret);
    commit_credentials(request);
}

void do_revoke_token(Request *request)
{
    const char *account = request->visitor.name, *hash = request_text(request, "hash");
    sql_begin(request->sql);
    g_autoptr(Rows) own =
        sql_query(request->sql, "SELECT token FROM credentials WHERE account = $1 AND hash = $2", account, hash);
    if (own->count) {
        sql_run(request->sql, "DELETE FROM credentials WHERE hash = $1", hash);
        log_own(request, account, "revoke token", rows_at(own, 0)[0]);
    }
    request_redirect(request, "/account");
    commit_credentials(request);
}

void show_accounts(Request *request)
{
    layout_begin(request, _("Accounts"));
    g_autoptr(Rows) accounts = sql_query(request->sql, "SELECT name, role FROM accounts ORDER BY name");
    page_table(request->out, "", _("Name|Role"));
    for (size_t i = 0; i < accounts->count; i++)
        markup(request->out, "<tr><th>%s<td>%s", rows_at(accounts, i)[0], history_word(rows_at(accounts, i)[1]));
    markup(request->out,
           "</table><h2>%s</h2><p class=\"note\">%s</p><form id=\"account\" method=\"post\" action=\"/accounts\" "
           "autocomplete=\"off\">",
           _("Add or change an account"),
           _("A viewer sees all. An operator also starts and steers runs. A lead also reviews and signs them, and "
             "keeps the accounts. A closed account cannot sign in."));
    layout_input(request, _("Name"), "name", "text", true);
    layout_select(request, _("Role"), "role", _("as it is"),
                  (const char *const[]){"viewer", "operator", "lead", "closed", NULL});
    layout_input(request, _("New password, if any"), "new", "new-password", false);
    layout_input(request, _("Your own password"), "password", "current-password", true);
    markup(request->out, "<button>%s</button></form>", _("Save"));
}

void do_save_account(Request *request)
{
    g_autofree char *name = typed_name(request);
    const char *role = request_text(request, "role"), *password = request_text(request, "new");
    save(request, name, *role ? role : NULL, *password ? password : NULL, "/accounts");
}
