#include "record/committer.h"

#include "event/pack.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CALLER, THREAD };

struct Committer {
    RecordWriter *record;
    Bytes events;
    GError *failure;
    int ends[2]; /* a byte passes the record from one side to the other */
    pthread_t thread;
};

static void pass_record(int end)
{
    while (send(end, "", 1, MSG_NOSIGNAL) < 0 && errno == EINTR) {
    }
}

/* False once the other side has ended. */
static bool await_record(int end)
{
    ssize_t size;
    while ((size = recv(end, &(char){0}, 1, 0)) < 0 && errno == EINTR) {
    }
    return size > 0;
}

static void append_all(RecordWriter *record, Bytes events)
{
    Event event;
    for (ssize_t size; (size = event_unpack(events, &event)) > 0; events.data += size, events.size -= size)
        record_append(record, &event);
}

static void *commit_groups(void *context)
{
    Committer *committer = context;
    language_use(LANGUAGE_ENGLISH);
    while (await_record(committer->ends[THREAD])) {
        append_all(committer->record, committer->events);
        record_commit(committer->record, &committer->failure);
        pass_record(committer->ends[THREAD]);
    }
    return NULL;
}

static void close_and_free(Committer *committer)
{
    close(committer->ends[CALLER]);
    close(committer->ends[THREAD]);
    g_free(committer);
}

Committer *committer_new(RecordWriter *record)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    Committer *committer = g_new(Committer, 1);
    *committer = (Committer){record, .ends = {ends[0], ends[1]}};
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    if (pthread_create(&committer->thread, NULL, commit_groups, committer) != 0)
        g_clear_pointer(&committer, close_and_free);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return committer;
}

void committer_free(Committer *committer)
{
    shutdown(committer->ends[CALLER], SHUT_WR);
    pthread_join(committer->thread, NULL);
    close_and_free(committer);
}

void committer_start(Committer *committer, Bytes events)
{
    committer->events = events;
    pass_record(committer->ends[CALLER]);
}

int committer_descriptor(const Committer *committer)
{
    return committer->ends[CALLER];
}

bool committer_finish(Committer *committer, GError **error)
{
    await_record(committer->ends[CALLER]);
    if (!committer->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&committer->failure));
    return false;
}
