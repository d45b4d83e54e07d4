/* The way from a console to a run's control interface, wherever that run is. */
#pragma once

#include "control/control.h"

/* All of it is borrowed for the call to `open`. */
typedef struct {
    const json_t *request; /* an object; may be NULL with `follow` */
    const char *user;      /* NULL for one who may only watch */
    bool follow;           /* the snapshot and the updates are wanted, besides the reply */
    /* Gets each message as one line without its end, perhaps before `open` returns. NULL says that the run cannot be
     * reached, and is the last. It must not call `close`. */
    void (*receive)(void *receiver, const char *text);
    void *receiver;
    bool nameless; /* `user` says only where they are */
} ControlCall;

typedef struct {
    /* Never waits. Unless it returns NULL, the caller gives that to `close`, after which nothing is received. */
    void *(*open)(void *context, const ControlCall *call);
    void (*close)(void *opened);
    void *context;
} ControlSource;

/* The run of this process. A `user` is a name that somebody typed. */
ControlSource control_source_of(Control *control);

typedef struct {
    struct event_base *base;
    const char *folder;
} RunAddress;

/* Another process's run, through its socket. A `user` is an account, for which this process vouches as the run's relay
 * (control/relay.h). The address need last only until `open` returns. */
ControlSource control_source_of_folder(const RunAddress *address);
