#include "launch/floor_claims.h"

#include "codec/said.h"
#include "input/text.h"
#include "procedure/position.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SILENT _("the floor's service does not answer")

enum {
    START_WAIT_MILLISECONDS = 15000,
    SHORT_WAIT_MILLISECONDS = 2000,
    CLEANUP_WAIT_MILLISECONDS = 500,
    LOCK_PERIOD_MICROSECONDS = 100000,
    /* Longer than a restart of the service. */
    MOST_SILENT_PERIODS = 10 * G_USEC_PER_SEC / LOCK_PERIOD_MICROSECONDS
};

/* In a folder such as /tmp anybody can make the mark, so there it must be the user's or the folder's owner's. */
static bool is_floor(const char *folder)
{
    g_autofree char *mark = g_build_filename(folder, FLOOR_FOLDER, NULL);
    struct stat own, above;
    return stat(mark, &own) == 0 && stat(folder, &above) == 0 &&
           (!(above.st_mode & S_ISVTX) || own.st_uid == above.st_uid || own.st_uid == geteuid());
}

static bool is_station(const char *folder)
{
    g_autofree char *mark = g_build_filename(folder, FLOOR_SHARED_MARK, NULL);
    return is_floor(folder) && g_file_test(mark, G_FILE_TEST_EXISTS);
}

static char *find_above(const char *path, bool (*fits)(const char *folder))
{
    g_autofree char *folder = realpath(path, NULL);
    for (char *slash; folder && (slash = strrchr(folder, '/')) > folder;) {
        *slash = '\0';
        if (fits(folder))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

/* A station comes first: a folder in it that was once served by itself must not spare a run its claims. */
static char *find_floor(const char *folder, const char *campaign)
{
    char *found = find_above(folder, is_station);
    found = found ? found : find_above(campaign, is_station);
    found = found ? found : find_above(folder, is_floor);
    return found ? found : find_above(campaign, is_floor);
}

/* Gives the connection for the answer, or -1. The way through /proc keeps the socket's path short. */
static int ask(const FloorClaims *claims, json_t *units, json_t *locks)
{
    int floor = claims->floor ? open(claims->floor, O_PATH | O_CLOEXEC) : -1;
    if (floor < 0)
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" FLOOR_SOCKET, floor);
    g_autoptr(json_t) question = json_pack("{s:o, s:O*, s:O*, s:b}", "folder", message_new_text(claims->folder),
                                           "units", units, "locks", locks, "is_new", units && !claims->resumes);
    /* Two runs that took the same names in different orders would wait for each other. */
    g_autofree char *text = json_dumps(question, JSON_SORT_KEYS);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool asked = connection >= 0 && connect(connection, (const struct sockaddr *)&address, sizeof address) == 0 &&
                 send(connection, text, strlen(text), MSG_NOSIGNAL) == (ssize_t)strlen(text) &&
                 shutdown(connection, SHUT_WR) == 0;
    close(floor);
    if (!asked && connection >= 0)
        close(connection);
    return asked ? connection : -1;
}

/* False while more is to come. */
static bool read_answer(int connection, GString *text)
{
    char part[4096];
    ssize_t size;
    while ((size = read(connection, part, sizeof part)) > 0)
        g_string_append_len(text, part, size);
    return size == 0 || errno != EAGAIN;
}

static json_t *ask_and_wait(const FloorClaims *claims, json_t *units, json_t *locks, int milliseconds)
{
    int connection = ask(claims, units, locks);
    if (connection < 0)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    while (poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, milliseconds) > 0 &&
           !read_answer(connection, text)) {
    }
    close(connection);
    return json_loads(text->str, 0, NULL);
}

/* Why the answer does not grant all; NULL if it does. */
static char *describe_refusal(const json_t *answer)
{
    json_t *taken = json_object_get(answer, "taken");
    void *first = json_object_iter(taken);
    if (!first)
        return taken ? NULL : answer ? said_translated(message_text(answer, "error")) : g_strdup(SILENT);
    const char *station = message_text(json_object_iter_value(first), "station");
    const char *name = json_object_iter_key(first), *folder = message_text(json_object_iter_value(first), "folder");
    return *station ? g_strdup_printf(_("%s is held by the run in %s on the station %s"), name, folder, station)
                    : g_strdup_printf(_("%s is held by the run in %s"), name, folder);
}

static void say(FloorClaims *claims, const char *lead, const char *text)
{
    g_autofree char *safe = text_safe(text);
    g_autofree char *line = g_strdup_printf("%s: %s\n", lead, safe);
    if (g_strcmp0(line, claims->said) != 0)
        consoles_print(claims->launch->consoles, line);
    g_free(claims->said);
    claims->said = g_steal_pointer(&line);
}

/* One station alone needs no claims on satellites: see run/claims.h. */
static json_t *units_of(const FloorClaims *claims)
{
    const Campaign *campaign = claims->launch->campaign;
    bool shared = claims->floor && is_station(claims->floor);
    json_t *units = json_object();
    for (const Satellite *one = campaign->satellites; one < campaign->satellites + campaign->satellite_count; one++) {
        if (campaign_is_floors(campaign, one->id))
            json_object_set_new(units, one->id, json_true());
        if (shared && !one->is_equipment)
            json_object_set_new(units, one->serial ? one->serial : one->id, json_true());
    }
    return units;
}

/* A lead may have released them since, and a resumed satellite does not ask for its lock again. */
static json_t *locks_held(const Launch *launch, const char *folder)
{
    const Program *program = plan_program(launch->plan);
    g_autoptr(Record) record = record_open_unchecked(folder, NULL);
    g_autoptr(RunProgress) progress = record ? run_progress_read(record, NULL) : NULL;
    json_t *locks = json_object();
    for (size_t i = 0; progress && i < progress->satellite_count; i++) {
        Position position;
        if (!progress->satellites[i].finished &&
            position_read(progress->satellites[i].position, program, &position, NULL, NULL) && position.lock &&
            campaign_is_floors(launch->campaign, program->rows[position.lock].value))
            json_object_set_new(locks, program->rows[position.lock].value, json_true());
    }
    return locks;
}

bool floor_claims_take(FloorClaims *claims, const Launch *launch, const char *folder, bool resumes, GError **error)
{
    claims->launch = launch;
    claims->resumes = resumes;
    claims->folder = realpath(folder, NULL);
    claims->floor = find_floor(folder, launch->campaign->path);
    g_autoptr(json_t) units = units_of(claims);
    /* As after any stop, safing goes on without a lock. */
    bool safes = resumes && launch->options->only_cleanup;
    int wait = safes ? CLEANUP_WAIT_MILLISECONDS : resumes ? SHORT_WAIT_MILLISECONDS : START_WAIT_MILLISECONDS;
    g_autoptr(json_t) locks = resumes && !safes && launch->campaign->floor ? locks_held(launch, folder) : NULL;
    claims->has_claims =
        !launch->options->no_claims && !launch->demo && (json_object_size(units) || launch->campaign->floor);
    g_autoptr(json_t) answer =
        !claims->has_claims ? ask_and_wait(claims, NULL, NULL, 0) : ask_and_wait(claims, units, locks, wait);
    g_autofree char *why = claims->has_claims ? describe_refusal(answer) : NULL;
    if (!why)
        return true;
    if (json_object_get(answer, "taken") && safes)
        return fail(error, "%s.\nTo send the cleanup although that run may be commanding too, give --no-claims.", why);
    if (json_object_get(answer, "taken"))
        return fail(error, "%s.\nEnd that run, or have a lead release its claims on the floor's page.", why);
    if (resumes)
        say(claims, _("The run's claims could not be checked"), why);
    return resumes || fail(error,
                           "cannot claim what the run needs: %s.\nIf you are sure that no other run uses it, give "
                           "--no-claims.",
                           claims->floor ? why : _("the campaign has the key 'floor', but is in no served folder"));
}

static void grant(const FloorClaims *claims, json_t *locks, const json_t *taken)
{
    for (void *at = json_object_iter(locks); at; at = json_object_iter_next(locks, at))
        if (!json_object_get(taken, json_object_iter_key(at)))
            coordinator_grant(supervisor_coordinator(claims->supervisor), json_object_iter_key(at));
}

static void take_lock_answer(FloorClaims *claims)
{
    close(claims->asking);
    g_autoptr(json_t) locks = g_steal_pointer(&claims->question);
    g_autoptr(json_t) answer = json_loads(claims->answer->str, 0, NULL);
    g_autofree char *why = describe_refusal(answer);
    if (json_object_get(answer, "taken")) {
        claims->silent_periods = 0;
        grant(claims, locks, json_object_get(answer, "taken"));
    }
    if (!why)
        claims->held = g_steal_pointer(&locks);
    else if (json_object_size(locks))
        say(claims, _("The floor's locks"), why);
}

/* One question at a time, however long it takes: a late one could release a lock that a newer one had got. */
static void on_timer(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    FloorClaims *claims = data;
    Coordinator *coordinator = supervisor_coordinator(claims->supervisor);
    if (claims->question && read_answer(claims->asking, claims->answer))
        take_lock_answer(claims);
    if (claims->silent_periods < MOST_SILENT_PERIODS)
        claims->silent_periods++;
    else if (coordinator)
        coordinator_tell_of_silence(coordinator);
    if (!coordinator || claims->question)
        return;
    g_autoptr(GPtrArray) names = coordinator_floor_locks(coordinator);
    g_autoptr(json_t) locks = json_object();
    for (guint i = 0; i < names->len; i++)
        json_object_set_new(locks, names->pdata[i], json_true());
    if (!claims->has_claims || json_equal(locks, claims->held)) {
        claims->silent_periods = 0;
        grant(claims, locks, NULL);
    } else if ((claims->asking = ask(claims, NULL, locks)) >= 0) {
        g_clear_pointer(&claims->held, json_decref);
        g_string_truncate(claims->answer, 0);
        claims->question = g_steal_pointer(&locks);
    } else if (names->len) {
        say(claims, _("The floor's locks"), SILENT);
    }
}

void floor_claims_follow(FloorClaims *claims, Supervisor *supervisor)
{
    if (!claims->launch->campaign->floor || !plan_program(claims->launch->plan)->has_lock)
        return;
    claims->supervisor = supervisor;
    claims->answer = g_string_new(NULL);
    claims->timer = event_new(supervisor_base(supervisor), -1, EV_PERSIST, on_timer, claims);
    event_add(claims->timer, &(struct timeval){.tv_usec = LOCK_PERIOD_MICROSECONDS});
}

void floor_claims_end(FloorClaims *claims)
{
    if (claims->timer) {
        event_free(claims->timer);
        g_string_free(claims->answer, true);
    }
    if (claims->question)
        close(claims->asking);
    json_decref(ask_and_wait(claims, NULL, NULL, claims->has_claims ? SHORT_WAIT_MILLISECONDS : 0));
    json_decref(claims->question);
    json_decref(claims->held);
    g_free(claims->said);
    g_free(claims->floor);
    g_free(claims->folder);
    *claims = (FloorClaims){0};
}
