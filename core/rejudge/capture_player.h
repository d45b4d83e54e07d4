/* Plays one worker's capture through adapters that are wired as its own were, in the order of arrival. */
#pragma once

#include "rejudge/schedule.h"

typedef struct CapturePlayer CapturePlayer;

/* `lifetime` is an index into the capture file's. */
typedef struct {
    /* `now` is later than the message's time if it had to wait. */
    void (*packet)(void *context, size_t lifetime, int link, const SatrunMessage *message, Nanos now);
    void (*loss)(void *context, size_t lifetime, int link, Nanos at);
    void (*stream)(void *context, size_t lifetime, int link, uint32_t id, StreamChange change, Nanos at);
    void *context;
} CapturePlayerEvents;

/* Never NULL: a file that cannot be read gives a recording that ends before it starts. `listed` is as for
 * capture_open_listed. */
CapturePlayer *capture_player_open(const char *folder, GHashTable *listed, const CaptureFile *capture,
                                   CapturePlayerEvents events);
void capture_player_free(CapturePlayer *player);

/* Hands on all that came before `until`. */
void capture_player_play(CapturePlayer *player, Nanos until);
/* All that came before this time is in the recording. A plugin's fault brings it forward. */
Nanos capture_player_end(const CapturePlayer *player);
/* Why the recording ends early, if that is known; or NULL. */
const char *capture_player_damage(const CapturePlayer *player);
