/* Calls to another station, over the messages of stations.h. A call is a question, and any number of answers in order.
 * It ends when either side closes it, when an answer is lost, or when the other station is silent. A question is never
 * sent again, so nothing is done twice. These functions belong to the loop. */
#pragma once

#include "floor/stations.h"

typedef struct RemoteCalls RemoteCalls;
typedef struct RemoteCall RemoteCall;

/* Answers a question from another station, now or later. */
typedef void (*QuestionReceiver)(Floor *floor, RemoteCall *call, const json_t *question);

/* Also starts the stations. */
void remote_calls_start(Floor *floor, QuestionReceiver receive);

/* Takes the question. `receive` gets each answer, and NULL if the call has ended. It must not close the call. */
RemoteCall *remote_call_open(Floor *floor, const char *station, json_t *question,
                             void (*receive)(void *receiver, const char *text), void *receiver);
/* For the side that was asked: `on_end` is called if the call ends before this side closes it. It may close the call.
 */
void remote_call_on_end(RemoteCall *call, void (*on_end)(void *receiver, const char *none), void *receiver);
/* NULL ends the call. */
void remote_call_answer(RemoteCall *call, const char *text);
/* Each side closes each call once. */
void remote_call_close(void *call);
