#include "floor/routes.h"

#include "floor/forwarding.h"
#include "floor/layout.h"
#include "floor/pages.h"
#include "history/history_page.h"

enum { THREADS = 8, URGENT_THREADS = 4, MOST_WAITING = 200 };

enum {
    POST = 1,
    ON_LOOP = 2,    /* it needs no database, and does not wait */
    AT_STATION = 4, /* it needs the files of the run's station, or of the form's */
    IN_PERSON = 8,  /* a script's token will not do */
    PASSWORD = 16,  /* the form must have the account's password */
    EVEN_DOWN = 32, /* it works without the database too */
    URGENT = 64,    /* safing may depend on it, so it does not wait behind pages */
};

typedef struct {
    const char *path; /* RUN stands for /runs/ID */
    Role role;
    int flags;
    void (*serve)(Request *request);
} Route;

static const Route ROUTES[] = {
    {"/floor.css", ROLE_CLOSED, ON_LOOP, serve_style},
    {"/floor.js", ROLE_CLOSED, ON_LOOP, serve_script},
    {"/icon.svg", ROLE_CLOSED, ON_LOOP, serve_icon},
    {"/sign-in", ROLE_CLOSED, ON_LOOP, show_sign_in},
    {"/sign-in", ROLE_CLOSED, POST, do_sign_in},
    {"/sign-out", ROLE_VIEWER, POST | EVEN_DOWN, do_sign_out},
    {"/account", ROLE_VIEWER, IN_PERSON, show_account},
    {"/account/password", ROLE_VIEWER, POST | IN_PERSON | PASSWORD, do_change_password},
    {"/account/token", ROLE_VIEWER, POST | IN_PERSON | PASSWORD, do_make_token},
    {"/account/revoke", ROLE_VIEWER, POST | IN_PERSON, do_revoke_token},
    {"/accounts", ROLE_LEAD, IN_PERSON, show_accounts},
    {"/accounts", ROLE_LEAD, POST | IN_PERSON | PASSWORD, do_save_account},
    {"/", ROLE_VIEWER, ON_LOOP, show_front},
    {"/live", ROLE_VIEWER, ON_LOOP, show_live},
    {"/idle", ROLE_VIEWER, 0, show_idle},
    {"/release", ROLE_LEAD, POST | IN_PERSON, do_release},
    {"/log", ROLE_VIEWER, 0, show_log},
    {"/history", ROLE_VIEWER, 0, show_history},
    {"/history/unit", ROLE_VIEWER, 0, show_unit},
    {"/history/measurements", ROLE_VIEWER, 0, show_measurements},
    {"/history/requirements", ROLE_VIEWER, 0, show_requirements},
    {"/start", ROLE_OPERATOR, AT_STATION, show_start},
    {"/start", ROLE_OPERATOR, POST | AT_STATION, do_start},
    {"/runs", ROLE_VIEWER, 0, show_runs},
    {"/api/floor", ROLE_VIEWER, ON_LOOP, show_live_json},
    {"/api/runs", ROLE_VIEWER, 0, show_runs_json},
    {"RUN", ROLE_VIEWER, AT_STATION, show_run},
    {"RUN/", ROLE_VIEWER, 0, show_ended_console},
    {"RUN/report.html", ROLE_VIEWER, AT_STATION, show_report},
    {"RUN/plot", ROLE_VIEWER, AT_STATION, show_plot},
    {"RUN/past", ROLE_VIEWER, AT_STATION, show_past_json},
    {"RUN/learn", ROLE_VIEWER, AT_STATION, show_proposals},
    {"RUN/learn", ROLE_LEAD, POST | AT_STATION, do_accept_proposals},
    {"RUN/resume", ROLE_OPERATOR, POST | AT_STATION | URGENT, do_resume},
    {"RUN/disposition", ROLE_LEAD, POST | AT_STATION | IN_PERSON, do_dispose},
    {"RUN/sign", ROLE_LEAD, POST | AT_STATION | IN_PERSON | PASSWORD, do_sign},
};

typedef struct {
    Request *request;
    const Route *route;
    char *run, *station; /* the last if it must go there */
} Job;

static GThreadPool *usual_pool, *urgent_pool;

static GThreadPool *pool_of(const Route *route)
{
    return route->flags & URGENT ? urgent_pool : usual_pool;
}

static void job_free(Job *job)
{
    g_free(job->run);
    g_free(job->station);
    g_free(job);
}

static void finish(G_GNUC_UNUSED Floor *floor, void *data)
{
    Job *job = data;
    job->request->finish(job->request);
    job_free(job);
}

static void forward(G_GNUC_UNUSED Floor *floor, void *data)
{
    Job *job = data;
    forwarding_ask(job->request, job->station);
    job_free(job);
}

static void make_page(Job *job)
{
    Request *request = job->request;
    if (job->route->flags & PASSWORD && !request->is_forwarded && !confirm_password(request, request->visitor.name))
        return;
    g_autoptr(Rows) run = NULL;
    if (job->run) {
        run = sql_query(request->sql,
                        "SELECT id, station, folder, procedure, phase, started, outcome, remark, digest "
                        "FROM runs WHERE id = $1",
                        job->run);
        if (!run->count) {
            layout_refuse(request, STATUS_NOT_FOUND, "There is no such run.");
            return;
        }
        request->run = rows_at(run, 0);
        if (!*request->run[RUN_FOLDER] && job->route->flags & AT_STATION) {
            show_removed_run(request);
            return;
        }
    }
    const char *station = run ? request->run[RUN_STATION] : request_text(request, "station");
    if (!(job->route->flags & AT_STATION) || !*station || g_str_equal(station, request->floor->station))
        job->route->serve(request);
    else if (request->is_forwarded)
        layout_refuse(request, STATUS_NOT_FOUND, "That is not on this station.");
    else
        job->station = g_strdup(station);
}

static void work(void *data, void *floor)
{
    Job *job = data;
    Request *request = job->request;
    language_use(request->language);
    request->sql = floor_borrow(floor);
    make_page(job);
    g_autoptr(GError) error = NULL;
    if (!sql_check(request->sql, &error) && !(job->route->flags & EVEN_DOWN))
        layout_refuse(request, STATUS_UNAVAILABLE, "%s", error->message);
    floor_give_back(floor, request->sql);
    floor_post(floor, job->station ? forward : finish, job);
}

static void find_route(Job *job)
{
    const char *path = job->request->path;
    g_autofree char *general = NULL;
    if (g_str_has_prefix(path, "/runs/")) {
        const char *id = path + strlen("/runs/");
        job->run = g_strndup(id, strcspn(id, "/"));
        general = g_strconcat("RUN", id + strlen(job->run), NULL);
        path = general;
    }
    for (const Route *route = ROUTES; *job->request->path == '/' && route < ROUTES + G_N_ELEMENTS(ROUTES); route++)
        if (g_str_equal(route->path, path) && !(route->flags & POST) == !job->request->is_post)
            job->route = route;
}

static bool admit(const Job *job)
{
    Request *request = job->request;
    const Route *route = job->route;
    if (request->visitor.role == ROLE_CLOSED && (!route || route->role != ROLE_CLOSED)) {
        show_sign_in(request);
        request->status = STATUS_SIGN_IN;
    } else if (!route) {
        layout_refuse(request, STATUS_NOT_FOUND, "There is no such page.");
    } else if (request->visitor.role < route->role) {
        layout_refuse(request, STATUS_FORBIDDEN, "This needs the role %s.", history_word(ROLE_NAMES[route->role]));
    } else if (request->visitor.is_script && route->flags & IN_PERSON) {
        layout_refuse(request, STATUS_FORBIDDEN, "A script's token cannot do this. Sign in with a browser.");
    } else if (!(route->flags & (ON_LOOP | EVEN_DOWN)) && g_atomic_int_get(&request->floor->database_is_down)) {
        layout_refuse(request, STATUS_UNAVAILABLE,
                      "The database does not answer. Runs go on, and the consoles of "
                      "this station's runs still work.");
    } else if (!(route->flags & ON_LOOP) && g_thread_pool_unprocessed(pool_of(route)) >= MOST_WAITING) {
        layout_refuse(request, STATUS_UNAVAILABLE, "The service is busy. Try again soon.");
    }
    return request->status == STATUS_OK;
}

void routes_serve(Request *request)
{
    Job *job = g_memdup2(&(Job){.request = request}, sizeof(Job));
    find_route(job);
    bool admitted = admit(job);
    if (admitted && !(job->route->flags & ON_LOOP)) {
        g_thread_pool_push(pool_of(job->route), job, NULL);
        return;
    }
    if (admitted)
        job->route->serve(request);
    finish(request->floor, job);
}

void routes_start(Floor *floor)
{
    usual_pool = g_thread_pool_new(work, floor, THREADS, true, NULL);
    urgent_pool = g_thread_pool_new(work, floor, URGENT_THREADS, true, NULL);
    forwarding_start(floor, routes_serve);
}
