/* The input is what a browser sends to a floor of the target's own, in an empty folder. VIEWER stands for a viewer's
 * token, and nothing in it can lead to a lead's. */
#include "floor/accounts.h"
#include "floor/serve.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/event.h>
#include <glib/gstdio.h>
#include <unistd.h>

enum { MOST_TURNS = 100 };

static Floor *service;
static Sql *sql;
static char *token;
static struct sockaddr_in port = {.sin_family = AF_INET};

static void remove_folder(void)
{
    g_spawn_sync(NULL, (char *[]){"rm", "-r", service->folder, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                 NULL, NULL);
}

static void start(void)
{
    g_autofree char *folder = g_dir_make_tmp("satrun-fuzz-XXXXXX", NULL);
    const char *address;
    service = serve_start(folder, &(FloorOptions){.listen = "0"}, &address, NULL);
    g_assert(service && atexit(remove_folder) == 0);
    port.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    port.sin_port = htons(sql_integer(strrchr(address, ':') + 1));
    sql = floor_borrow(service);
    g_assert(account_save(service, sql, "", "viewer", "viewer", "a long password", NULL));
    token = credentials_add(sql, "viewer", "fuzz");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!service)
        start();
    g_autofree char *hash = secret_hash(token);
    if (!credentials_find(service->credentials, hash).role) {
        g_free(token);
        token = credentials_add(sql, "viewer", "fuzz");
        credentials_reload(service->credentials, sql, NULL);
    }
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    g_string_replace(text, "VIEWER", token, 0);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    g_assert(TEMP_FAILURE_RETRY(connect(fd, (const struct sockaddr *)&port, sizeof port)) == 0);
    send(fd, text->str, text->len, MSG_DONTWAIT);
    char reply[1 << 16];
    ssize_t got = -1;
    for (int turn = 0; turn < MOST_TURNS && (got = recv(fd, reply, sizeof reply - 1, MSG_DONTWAIT)) < 0; turn++) {
        event_base_loop(service->base, EVLOOP_NONBLOCK);
        g_usleep(100);
    }
    close(fd);
    reply[MAX(got, 0)] = '\0';
    g_assert(!strstr(reply, "<img"));
    g_autoptr(Rows) accounts = sql_query(sql, "SELECT name FROM accounts");
    g_assert(accounts->count == 2);
    return 0;
}
