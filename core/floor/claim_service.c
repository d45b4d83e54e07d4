#include "floor/claim_service.h"

#include "floor/copier.h"
#include "floor/live_runs.h"
#include "history/run_copy.h"
#include "launch/floor_claims.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define MOST_CLOCK_ERROR (30 * NANOS_PER_SECOND)

enum { REVIEW_MILLISECONDS = 5000, LOOK_MILLISECONDS = 250, LONGEST_QUESTION = 4 << 20 };

typedef struct {
    Floor *floor;
    int listener;
} ClaimService;

/* A run without a record has ended if its process has. Otherwise the record tells, as workers may outlive that. */
static bool has_ended(const char *folder, pid_t process, pid_t leaving)
{
    g_autofree char *path = g_build_filename(folder, RECORD_FILE, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return process == leaving || (kill(process, 0) != 0 && errno == ESRCH);
    g_autoptr(Record) record = record_is_being_written(folder) ? NULL : record_open_unchecked(folder, NULL);
    return record && run_is_over(record);
}

static void release_ended(const Floor *floor, Sql *sql, pid_t leaving)
{
    g_autoptr(Rows) holders =
        sql_query(sql, "SELECT folder, max(process) FROM claims WHERE station = $1 GROUP BY folder", floor->station);
    for (size_t i = 0; i < holders->count; i++) {
        const char *const *holder = rows_at(holders, i);
        if (!has_ended(holder[0], (pid_t)sql_integer(holder[1]), leaving))
            continue;
        sql_begin(sql);
        sql_run(sql, "DELETE FROM claims WHERE station = $1 AND folder = $2", floor->station, holder[0]);
        sql_run(sql, "COMMIT");
    }
}

static void release_unwanted_locks(const Floor *floor, Sql *sql, const char *folder, const json_t *wanted)
{
    g_autoptr(Rows) held = sql_query(
        sql, "SELECT name FROM claims WHERE kind = 'lock' AND station = $1 AND folder = $2", floor->station, folder);
    for (size_t i = 0; i < held->count; i++)
        if (!json_object_get(wanted, rows_at(held, i)[0]))
            sql_run(sql, "DELETE FROM claims WHERE kind = 'lock' AND name = $1 AND station = $2 AND folder = $3",
                    rows_at(held, i)[0], floor->station, folder);
}

/* The update waits for any transaction that was cut off on its way to release the same claim. */
static void take(const Floor *floor, Sql *sql, const char *kind, const char *name, const char *folder, pid_t process,
                 json_t *taken)
{
    sql_run(sql,
            "INSERT INTO claims VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (kind, name) DO UPDATE "
            "SET process = excluded.process WHERE claims.station = $3 AND claims.folder = $4",
            kind, name, floor->station, folder, SQL_INTEGER(process), SQL_INTEGER(floor_utc()));
    g_autoptr(Rows) other = sql_query(
        sql, "SELECT station, folder FROM claims WHERE kind = $1 AND name = $2 AND (station <> $3 OR folder <> $4)",
        kind, name, floor->station, folder);
    if (other->count)
        json_object_set_new(taken, name,
                            json_pack("{s:s, s:s}", "station", rows_at(other, 0)[0], "folder", rows_at(other, 0)[1]));
}

static void take_each(const Floor *floor, Sql *sql, const char *kind, json_t *names, const char *folder, pid_t process,
                      json_t *taken)
{
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at))
        take(floor, sql, kind, json_object_iter_key(at), folder, process, taken);
}

/* The history orders a unit's runs by their stations' clocks, so a wrong one could put a failure before an older pass.
 */
static bool has_wrong_clock(Sql *sql)
{
    Nanos before = floor_utc();
    g_autoptr(Rows) clock = sql_query(sql, sql_driver(sql)->clock);
    Nanos shared = clock->count ? sql_integer(rows_at(clock, 0)[0]) : before;
    return shared < before - MOST_CLOCK_ERROR || shared > floor_utc() + MOST_CLOCK_ERROR;
}

static json_t *decide(Floor *floor, const char *folder, pid_t process, const json_t *question)
{
    json_t *locks = json_object_get(question, "locks"), *units = json_object_get(question, "units");
    bool under_way = locks && !units;
    if (!under_way)
        copier_notice(floor->copier, folder);
    if (g_atomic_int_get(&floor->database_is_down))
        return json_pack("{s:s}", "error", N_("the floor's database does not answer"));
    Sql *sql = floor_borrow(floor);
    if (json_is_true(json_object_get(question, "is_new")) && has_wrong_clock(sql)) {
        floor_give_back(floor, sql);
        return json_pack("{s:s}", "error",
                         N_("this station's clock differs from the database's by more than 30 s; set both right"));
    }
    g_autoptr(json_t) taken = json_object();
    if (!under_way)
        release_ended(floor, sql, units ? 0 : process);
    sql_begin(sql);
    if (under_way)
        release_unwanted_locks(floor, sql, folder, locks);
    take_each(floor, sql, "unit", units, folder, process, taken);
    take_each(floor, sql, "lock", locks, folder, process, taken);
    /* A run that starts gets all, or nothing. */
    sql_run(sql, !under_way && json_object_size(taken) ? "ROLLBACK" : "COMMIT");
    g_autoptr(GError) error = NULL;
    json_t *answer = sql_check(sql, &error) ? json_pack("{s:O}", "taken", taken)
                                            : json_pack("{s:o}", "error", message_new_text(error->message));
    floor_give_back(floor, sql);
    return answer;
}

/* As the copier spells it; NULL unless it is the asker's own, and on this floor. */
static char *own_folder(const Floor *floor, const char *given, uid_t user)
{
    g_autofree char *path = input_path_below(floor->folder, given);
    struct stat status;
    bool fits = path && stat(path, &status) == 0 && (status.st_uid == user || user == geteuid() || user == 0);
    return fits ? g_steal_pointer(&path) : NULL;
}

static void serve(Floor *floor, int connection)
{
    struct ucred peer = {.uid = (uid_t)-1};
    struct timeval longest = {.tv_sec = 1};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &longest, sizeof longest);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &longest, sizeof longest);
    g_autoptr(GString) text = g_string_new(NULL);
    char part[4096];
    /* Other runs are waiting. */
    Nanos end = floor_clock() + NANOS_PER_SECOND;
    for (ssize_t size;
         text->len < LONGEST_QUESTION && floor_clock() < end && (size = read(connection, part, sizeof part)) > 0;)
        g_string_append_len(text, part, size);
    g_autoptr(json_t) question = json_loads(text->str, 0, NULL);
    g_autofree char *folder = own_folder(floor, message_text(question, "folder"), peer.uid);
    g_autoptr(json_t) answer =
        folder ? decide(floor, folder, peer.pid, question)
               : json_pack("{s:s}", "error", N_("the run's folder must be your own, and within the floor's folder"));
    g_autofree char *line = message_print(answer);
    send(connection, line, strlen(line), MSG_NOSIGNAL);
}

static void *work(void *data)
{
    const ClaimService *service = data;
    Floor *floor = service->floor;
    for (Nanos next_review = 0;;) {
        if (g_atomic_int_get(&floor->database_is_down)) {
            next_review = 0;
        } else if (floor_clock() >= next_review) {
            Sql *sql = floor_borrow(floor);
            release_ended(floor, sql, 0);
            floor_give_back(floor, sql);
            next_review = floor_clock() + REVIEW_MILLISECONDS * NANOS_PER_MILLI;
        }
        if (poll(&(struct pollfd){.fd = service->listener, .events = POLLIN}, 1, LOOK_MILLISECONDS) <= 0)
            continue;
        int connection = accept4(service->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection >= 0) {
            serve(floor, connection);
            close(connection);
        }
    }
    return NULL;
}

bool claim_service_start(Floor *floor, GError **error)
{
    struct sockaddr_un address = {AF_UNIX, FLOOR_SOCKET};
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    unlink(FLOOR_SOCKET);
    if (listener < 0 || bind(listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
        chmod(FLOOR_SOCKET, 0666) != 0 || listen(listener, SOMAXCONN) != 0)
        return fail(error, "cannot listen at %s/%s: %s", floor->folder, FLOOR_SOCKET, translate_errno(errno));
    g_thread_unref(g_thread_new("claims", work, g_memdup2(&(ClaimService){floor, listener}, sizeof(ClaimService))));
    return true;
}
