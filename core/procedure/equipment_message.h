/* What the runner of a piece of equipment and those of its *users*, the satellites that have it, tell each other.
 * They may be in different processes. No message passes through the supervisor, so that cleanup does not need it. */
#pragma once

#include "codec/basics.h"

#include <sys/types.h>

/* Traffic files hold the first six by number. */
typedef enum {
    /* From the driver, about the other side. */
    MESSAGE_CONNECTED,
    MESSAGE_GONE,

    /* To a user: what the runner_ function of the same name was given. */
    MESSAGE_PACKET,      /* link, id, data */
    MESSAGE_LOSS,        /* link */
    MESSAGE_STREAM,      /* link, id, detail */
    MESSAGE_LINK,        /* link, detail; data: why */
    MESSAGE_DELIVERED,   /* link, number, detail; data: text */
    MESSAGE_UNREACHABLE, /* link, number; data: text */
    MESSAGE_LEFT,        /* link, number: the command went to the link, before any later packet came */
    /* To a user, about its MESSAGE_WANT with this number. `data` is another satellite's id. */
    MESSAGE_GRANT,  /* With `data`, that one has used the equipment since, until `at`. With `detail`, it still did. */
    MESSAGE_GO,     /* all who send together are ready */
    MESSAGE_PASS,   /* that one will send this cleanup command */
    MESSAGE_VALUES, /* before a grant; its `data` is what one of them has left for this row: see left_values.h */
    MESSAGE_REVOKE, /* that one's cleanup has taken the turn */

    /* From a user. */
    MESSAGE_POSITION, /* data; detail: whether it is known to be the newest */
    MESSAGE_WANT,     /* number; detail: a TurnNeed; id: whether it is `together`. Again, to raise the need. */
    MESSAGE_READY,
    MESSAGE_OBJECT, /* its preconditions hold the `together` command back */
    MESSAGE_RELEASE,
    MESSAGE_COMMAND,  /* link, number, id, data; detail: whether it is cleanup */
    MESSAGE_WITHDRAW, /* link */
    MESSAGE_FINISH,   /* link: the command's step is over */
    MESSAGE_KIND_COUNT
} EquipmentMessageKind;

typedef enum { NEED_ORDINARY, NEED_CLEANUP, NEED_URGENT } TurnNeed;

/* For how long urgent cleanup waits for a turn that another satellite has. */
#define LONGEST_TURN_WAIT (2 * NANOS_PER_SECOND)

typedef struct {
    EquipmentMessageKind kind;
    int link; /* among the equipment's own */
    uint32_t id;
    int detail;
    uint64_t number;
    Nanos at;
    Bytes data;
} EquipmentMessage;

typedef struct {
    void *context;
    /* `peer` is the other side's index in the campaign. Returns the clock, read before the message could leave, or -1
     * if that side is not connected. It must not call any runner. */
    Nanos (*tell)(void *context, size_t peer, const EquipmentMessage *message);
} EquipmentPost;

/* For `data`: a text with its NUL, or nothing for NULL. */
static inline Bytes equipment_message_data(const char *text)
{
    return (Bytes){(const uint8_t *)text, text ? strlen(text) + 1 : 0};
}

static inline const char *equipment_message_text(const EquipmentMessage *message)
{
    return message->data.size && !message->data.data[message->data.size - 1] ? (const char *)message->data.data : NULL;
}

void equipment_message_pack(GByteArray *out, const EquipmentMessage *message);
/* The message points into `bytes`. Returns the size taken, 0 if more bytes are needed, or -1 for nonsense. */
ssize_t equipment_message_unpack(Bytes bytes, EquipmentMessage *message);
