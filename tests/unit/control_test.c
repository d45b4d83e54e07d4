#include "control/backlog.h"
#include "control/control_socket.h"
#include "support/control_bench.h"
#include "support/made_up_event.h"
#include "support/suite.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <poll.h>
#include <unistd.h>

static const Requester OPERATOR = {.user = "li"};

/* Requests are written with apostrophes for quotes. */
static json_t *ask(ControlBench *bench, const Requester *requester, const char *request)
{
    g_autofree char *text = g_strdelimit(g_strdup(request), "'", '"');
    g_string_truncate(bench->orders, 0);
    return control_request_text(bench->control, requester, text, strlen(text));
}

static void expect_orders(ControlBench *bench, const Requester *requester, const char *request, const char *orders)
{
    g_autoptr(json_t) reply = ask(bench, requester, request);
    ASSERT_TEXT(message_text(reply, "error"), "");
    ASSERT_TEXT(bench->orders->str, orders);
}

static void expect_refusal(ControlBench *bench, const Requester *requester, const char *request, const char *why)
{
    g_autoptr(json_t) reply = ask(bench, requester, request);
    ASSERT_CONTAINS(message_text(reply, "error"), why);
    ASSERT_TEXT(bench->orders->str, "");
}

static void gives_orders_in_the_users_name(void)
{
    static const char *const CASES[][2] = {
        {"{'request':'pause','satellite':'B','reason':'door open'}", "pause 1 0 - li door open\n"},
        {"{'request':'step','satellite':'A'}", "step 0 0 - li -\n"},
        {"{'request':'continue','satellite':null}", "continue -1 0 - li -\n"},
        {"{'request':'abort','satellite':null}", "abort -1 0 - li -\n"},
        {"{'request':'acknowledge','satellite':'A','alarm':'volts'}", "acknowledge 0 0 volts li -\n"},
    };
    g_autoptr(ControlBench) bench = control_bench_new();
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        expect_orders(bench, &OPERATOR, CASES[i][0], CASES[i][1]);
        expect_refusal(bench, &(Requester){0}, CASES[i][0], "may only watch");
    }
}

static void refuses_what_is_unclear(void)
{
    static const char *const CASES[][2] = {
        {"{'request':'abort'}", "'satellite' must be"},
        {"{'request':'abort','satellite':0}", "'satellite' must be"},
        {"{'request':'abort','satellite':''}", "no satellite"},
        {"{'request':'abort','satellite':null,'satelite':'A'}", "no member 'satelite'"},
        {"{'request':'abort','satellite':'A','satellite':null}", "duplicate"},
        {"{'request':'abort','satellite':'A','user':'someone'}", "no member 'user'"},
        {"{'request':'acknowledge','satellite':'A','alarm':5}", "'alarm' must be text"},
        {"{'request':'proceed','satellite':'A'}", "unknown request"},
        {"{'request':'search','text':'a b c d e f g h i'}", "at most 8 words"},
        {"{'request':'watch','satellite':'A','parameters':'volts'}", "needs a connection"},
        {"[]", "unknown request"},
        {"\xFF", "not JSON"},
        {"", "not JSON"},
    };
    g_autoptr(ControlBench) bench = control_bench_new();
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        expect_refusal(bench, &OPERATOR, CASES[i][0], CASES[i][1]);
}

#define ANSWER(satellite, question, choice) \
    "{'request':'answer','satellite':" satellite ",'question':'" question "','choice':'" choice "'}"

static void only_the_first_fitting_answer_counts(void)
{
    g_autoptr(ControlBench) bench = control_bench_new();
    control_bench_ask(bench);
    expect_refusal(bench, &(Requester){0}, ANSWER("'A'", "7", "yes"), "may only watch");
    expect_refusal(bench, &OPERATOR, ANSWER("'B'", "7", "yes"), "no longer waiting");
    expect_refusal(bench, &OPERATOR, ANSWER("null", "7", "yes"), "no longer waiting");
    expect_refusal(bench, &OPERATOR, ANSWER("'A'", "6", "yes"), "no longer waiting");
    expect_refusal(bench, &OPERATOR, ANSWER("'A'", "7x", "yes"), "number");
    expect_refusal(bench, &OPERATOR, ANSWER("'A'", "7", "y"), "yes|no");
    expect_orders(bench, &OPERATOR, ANSWER("'A'", "7", "no"), "answer 0 7 no li -\n");
    expect_refusal(bench, &OPERATOR, ANSWER("'A'", "7", "yes"), "no longer waiting: li answered no for A");
}

static void an_order_counts_once_and_never_late(void)
{
    g_autoptr(ControlBench) bench = control_bench_new();
    const char *step = "{'request':'step','satellite':'A','id':'1','deadline':'9000000000000000000'}";
    expect_refusal(bench, &(Requester){0}, step, "may only watch");
    expect_orders(bench, &OPERATOR, step, "step 0 0 - li -\n");
    expect_orders(bench, &OPERATOR, step, "");
    expect_refusal(bench, &OPERATOR, "{'request':'step','satellite':'A','deadline':'1'}", "too late");
    expect_refusal(bench, &OPERATOR, "{'request':'step','satellite':'A','deadline':'soon'}", "must be a time");
    live_state_apply(bench->live_state, &(Event){.kind = EVENT_FINISHED});
    expect_refusal(bench, &OPERATOR, "{'request':'abort','satellite':'A'}", "A has finished");
    live_state_apply(bench->live_state, &(Event){.kind = EVENT_RUN_ENDED, .satellite = NO_SATELLITE});
    expect_refusal(bench, &OPERATOR, "{'request':'abort','satellite':null}", "the run is over");
}

static void note_type(void *types, Update *update)
{
    g_string_append(types, message_text(update->json, "type"));
}

static void watches_end_with_their_console(void)
{
    g_autoptr(ControlBench) bench = control_bench_new();
    g_autoptr(GString) types = g_string_new(NULL);
    Requester watcher = {.subscription = control_subscribe(bench->control, note_type, types)};
    expect_orders(bench, &watcher, "{'request':'watch','satellite':null,'parameters':'volts'}",
                  "watch 0 0 POWER.volts - -\nwatch 1 0 POWER.volts - -\n");
    expect_refusal(bench, &watcher, "{'request':'watch','satellite':null,'parameters':'ohms'}", "'ohms'");
    g_autoptr(GString) many = g_string_new("{'request':'watch','satellite':null,'parameters':'");
    for (int i = 0; i < CONTROL_MOST_WATCHED / 2; i++)
        g_string_append(many, "p1|");
    expect_refusal(bench, &watcher, g_string_append(many, "p1'}")->str, "can watch 2000");
    expect_orders(bench, &watcher, "{'request':'watch','satellite':'B','parameters':'ohms|amps'}",
                  "watch 1 0 POWER.amps - -\nunwatch 0 0 POWER.volts - -\nunwatch 1 0 POWER.volts - -\n");
    control_publish(bench->control);
    ASSERT_TEXT(types->str, "snapshotupdate");
    g_string_truncate(bench->orders, 0);
    control_unsubscribe(watcher.subscription);
    ASSERT_TEXT(bench->orders->str, "unwatch 1 0 POWER.amps - -\n");
}

static void searches_names_by_words(void)
{
    g_autoptr(ControlBench) bench = control_bench_new();
    g_autoptr(json_t) one = ask(bench, &OPERATOR, "{'request':'search','text':'VOLT pow'}");
    g_autofree char *text = message_print(json_object_get(one, "names"));
    ASSERT_TEXT(text, "[\"POWER.volts\"]");
    g_autoptr(json_t) many = ask(bench, &OPERATOR, "{'request':'search','text':''}");
    CU_ASSERT_EQUAL(json_array_size(json_object_get(many, "names")), CONTROL_MOST_FOUND);
}

/* Reads all that has come. */
static bool is_dropped(int fd)
{
    char bytes[65536];
    ssize_t count;
    while ((count = read(fd, bytes, sizeof bytes)) > 0) {
    }
    return count == 0 || errno != EAGAIN;
}

static void the_socket_is_private_in_a_folder_of_any_length(void)
{
    g_autoptr(ControlBench) bench = control_bench_new();
    g_autofree char *name = g_strnfill(200, 'x');
    g_autofree char *path = g_build_filename(scratch_path(name), "control.sock", NULL);
    g_mkdir(scratch_path(name), 0777);
    g_file_set_contents(path, "left behind", -1, NULL);
    mode_t mask = umask(0);
    ControlSocket *server = control_socket_new(bench->control, bench->base, scratch_path(name), NULL);
    umask(mask);
    GStatBuf status = {0};
    CU_ASSERT_FATAL(server && g_stat(path, &status) == 0);
    CU_ASSERT_EQUAL(status.st_mode, S_IFSOCK | 0600);

    int fd = control_socket_connect(scratch_path(name));
    dprintf(fd, "nonsense\n{\"request\":\"pause\",\"satellite\":\"A\"}\n");
    control_bench_turn(bench);
    g_autofree char *order = g_strdup_printf("pause 0 0 - %s -\n", g_get_user_name());
    ASSERT_TEXT(bench->orders->str, order);
    CU_ASSERT_FALSE(is_dropped(fd));
    control_socket_free(server);
    CU_ASSERT(is_dropped(fd));
    CU_ASSERT_FALSE(g_file_test(path, G_FILE_TEST_EXISTS));
    close(fd);
}

static void expect_only_the_slow_one_dropped(ControlBench *bench, int slow, int quick)
{
    /* Well beyond the backlog, since the kernel holds some megabytes too. */
    enum { TEXT_SIZE = 10000, UPDATES = 6 * BACKLOG_MOST_BYTES / TEXT_SIZE };
    g_autofree char *text = g_strnfill(TEXT_SIZE, 'x');
    for (int i = 0; i < UPDATES; i++) {
        live_state_apply(bench->live_state,
                         &(Event){.kind = EVENT_QUESTION, .question = {.text = stated(text), .choices = OFFER(YES)}});
        control_publish(bench->control);
        control_bench_turn(bench);
        CU_ASSERT_FALSE(is_dropped(quick));
    }
    while (!is_dropped(slow))
        CU_ASSERT_FATAL(poll(&(struct pollfd){.fd = slow, .events = POLLIN}, 1, 60000) == 1);
}

static void drops_consoles_that_are_slow_wordy_or_too_many(void)
{
    g_autoptr(ControlBench) bench = control_bench_new();
    ControlSocket *server = control_socket_new(bench->control, bench->base, scratch_path("."), NULL);
    int fds[CONTROL_MOST_CONSOLES + 1];
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
        fds[i] = control_socket_connect(scratch_path("."));
        control_bench_turn(bench);
        CU_ASSERT_EQUAL(is_dropped(fds[i]), i == CONTROL_MOST_CONSOLES);
    }
    for (size_t i = 3; i < G_N_ELEMENTS(fds); i++)
        close(fds[i]);
    int wordy = fds[0], slow = fds[1], quick = fds[2];
    dprintf(wordy, "%*s", CONTROL_LONGEST_REQUEST, "");
    control_bench_turn(bench);
    CU_ASSERT(is_dropped(wordy));

    expect_only_the_slow_one_dropped(bench, slow, quick);
    control_socket_free(server);
    for (size_t i = 0; i < 3; i++)
        close(fds[i]);
}

static int watch_in_browser(const ControlBench *bench, const Web *web)
{
    g_autofree char *address = web_address(web, false);
    int fd = control_bench_browse(web);
    dprintf(fd, "GET /events?token=%s&parameters=volts HTTP/1.1\r\nHost: localhost\r\n\r\n", strchr(address, '#') + 1);
    while (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 1) == 0)
        control_bench_turn(bench);
    return fd;
}

static void drops_a_slow_browser_and_holds_a_watcher_to_its_rate(void)
{
    g_autoptr(ControlBench) bench = control_bench_new();
    Web *web = web_new(NULL, NULL);
    web_start(web, bench->control, bench->base, NULL);
    int slow = watch_in_browser(bench, web), quick = watch_in_browser(bench, web);
    expect_only_the_slow_one_dropped(bench, slow, quick);
    ASSERT_CONTAINS(bench->orders->str, "unwatch 0 0 POWER.volts");
    char status[sizeof "HTTP/1.1 429"] = "";
    for (int i = 0; i < 1000 && !strstr(status, "429"); i++) {
        int fd = watch_in_browser(bench, web);
        CU_ASSERT(read(fd, status, sizeof status - 1) > 0);
        close(fd);
    }
    ASSERT_TEXT(status, "HTTP/1.1 429");
    web_stop(web);
    web_free(web);
    close(slow);
    close(quick);
}

SUITE(TEST(drops_a_slow_browser_and_holds_a_watcher_to_its_rate), TEST(gives_orders_in_the_users_name),
      TEST(refuses_what_is_unclear), TEST(an_order_counts_once_and_never_late),
      TEST(only_the_first_fitting_answer_counts), TEST(watches_end_with_their_console), TEST(searches_names_by_words),
      TEST(the_socket_is_private_in_a_folder_of_any_length), TEST(drops_consoles_that_are_slow_wordy_or_too_many))
