/* Finds and reads a key. No reason ever quotes a path or a variable's name, which could be a key that was pasted. */
#pragma once

#include <satrun/plugin.h>
#include <stdbool.h>

enum { KEY_MAX_SIZE = 32 };

typedef struct {
    uint8_t bytes[KEY_MAX_SIZE];
    size_t size;
} Key;

typedef struct {
    const char *file, *variable; /* either may be NULL */
    const char *folder;          /* that `file` is relative to */
    const SatrunOption *blame;   /* or NULL */
} KeySource;

/* The source that the plugin's options name, which may be none. */
SatrunStatus key_source_from_options(const SatrunHost *host, KeySource *source);
/* Gives 16, 24 or 32 bytes. The caller wipes `key`, even after a failure. */
SatrunStatus key_read(const SatrunHost *host, const KeySource *source, Key *key);
/* Reads hex digits, skipping white space and a leading 0x. False for anything else, or for more than fits. */
bool hex_read(const char *text, size_t length, uint8_t *bytes, size_t capacity, size_t *size);
