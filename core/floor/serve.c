#include "floor/serve.h"

#include "control/relay.h"
#include "floor/accounts.h"
#include "floor/children.h"
#include "floor/claim_service.h"
#include "floor/copier.h"
#include "floor/live_runs.h"
#include "floor/roster.h"
#include "floor/routes.h"
#include "floor/server.h"
#include "input/exit_status.h"
#include "launch/floor_claims.h"

#include <event2/event.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_PASSWORD_FILE FLOOR_FOLDER "/first-password"

/* The password is printed only for a person, and not into a system's log. */
static bool make_first_account(Floor *floor, Sql *sql, GError **error)
{
    g_autofree char *password = secret_new(MADE_PASSWORD_LENGTH);
    g_autofree char *line = g_strconcat(password, "\n", NULL);
    if (!g_file_set_contents_full(FIRST_PASSWORD_FILE, line, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error) ||
        !account_save(floor, sql, "", FIRST_ACCOUNT, ROLE_NAMES[ROLE_LEAD], password, error)) {
        if (!account_has_password(sql, FIRST_ACCOUNT, password))
            unlink(FIRST_PASSWORD_FILE);
        return false;
    }
    if (floor->options.demo || isatty(STDOUT_FILENO))
        printf(_("Sign in as %s with the password %s\n"), FIRST_ACCOUNT, password);
    printf(_("The first password of the account %s is in %s/%s\n"), FIRST_ACCOUNT, floor->folder, FIRST_PASSWORD_FILE);
    return true;
}

static bool has_accounts(Sql *sql)
{
    g_autoptr(Rows) accounts = sql_query(sql, "SELECT name FROM accounts LIMIT 1");
    return accounts->count;
}

/* Of stations that start together, one makes the first account. */
static bool load_accounts(Floor *floor, Sql *sql, GError **error)
{
    bool had_some = has_accounts(sql);
    if (!sql_check(sql, error) || (!had_some && !make_first_account(floor, sql, error) && !has_accounts(sql)))
        return false;
    g_clear_error(error);
    return credentials_reload(floor->credentials, sql, error);
}

/* An operator could give it to a run as an input, and read it in the report. */
static bool check_key(const char *folder, const char *key, GError **error)
{
    g_autofree char *absolute = realpath(folder, NULL);
    g_autofree char *below = key && absolute ? input_path_below(absolute, key) : NULL;
    return !below || fail(error, "runs can read the key %s, as it is in the served folder: move it out of that", key);
}

/* Without the file, the runs would refuse every order from the service. */
static void keep_lock(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    int *lock = data;
    struct stat file;
    int renewed = fstat(*lock, &file) == 0 && !file.st_nlink ? relay_claim(".", NULL) : -1;
    if (renewed >= 0) {
        close(*lock);
        *lock = renewed;
    }
}

Floor *serve_start(const char *folder, const FloorOptions *options, const char **address, GError **error)
{
    signal(SIGPIPE, SIG_IGN);
    g_ptr_array_unref(child_arguments("run"));
    static Listener listener;
    static int lock;
    bool listens = check_key(folder, options->key, error) && (lock = relay_claim(folder, error)) >= 0 &&
                   listener_open(&listener, options, error);
    Floor *floor = listens ? floor_open(folder, options, error) : NULL;
    if (!floor)
        return NULL;
    floor->credentials = credentials_new();
    floor->live = live_runs_new();
    g_autoptr(Sql) sql = floor_borrow(floor);
    if (!load_accounts(floor, sql, error))
        return NULL;
    floor->copier = copier_start(floor);
    if (!claim_service_start(floor, error))
        return NULL;
    roster_start(floor);
    routes_start(floor);
    server_start(floor, &listener);
    event_add(event_new(floor->base, -1, EV_PERSIST, keep_lock, &lock), &(struct timeval){.tv_sec = 1});
    *address = listener.address;
    return floor;
}

/* The threads may be waiting for a database, and hold nothing that must be saved. */
static void stop(G_GNUC_UNUSED int signal_number)
{
    _exit(EXIT_CLEAN);
}

int serve(const char *folder, const FloorOptions *options)
{
    g_autoptr(GError) error = NULL;
    const char *address;
    signal(SIGINT, stop);
    signal(SIGTERM, stop);
    Floor *floor = serve_start(folder, options, &address, &error);
    if (!floor)
        return print_error(EXIT_REFUSED, "%s", error->message);
    printf(_("The floor is at %s\n"), address);
    puts(options->demo ? _("Ctrl-C stops the demo.") : _("Ctrl-C stops the service. Runs go on."));
    fflush(stdout);
    event_base_dispatch(floor->base);
    return print_error(EXIT_FAILED, "the service's event loop failed");
}

int serve_reset_password(const char *folder, const FloorOptions *options, const char *account)
{
    g_autoptr(GError) error = NULL;
    Floor *floor = floor_open(folder, options, &error);
    if (!floor)
        return print_error(EXIT_REFUSED, "%s", error->message);
    floor->credentials = credentials_new();
    g_autoptr(Sql) sql = floor_borrow(floor);
    g_autofree char *password = secret_new(MADE_PASSWORD_LENGTH);
    g_autofree char *by = g_strdup_printf("%s (system user)", g_get_user_name());
    if (!account_save(floor, sql, by, account, NULL, password, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    printf(_("The password of %s is now %s\n"), account, password);
    return EXIT_CLEAN;
}
