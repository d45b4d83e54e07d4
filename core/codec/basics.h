/* The few types that every layer speaks. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A span of time, or a time on the run's clock: monotonic, and equal to UTC since 1970 when the run starts. */
typedef int64_t Nanos;

#define NANOS_PER_SECOND INT64_C(1000000000)
#define NANOS_PER_MILLI INT64_C(1000000)
/* Later than any time, with room to add a span to it. Its negative is earlier than any. */
#define NANOS_NEVER (INT64_MAX / 2)

/* Borrowed bytes. */
typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

/* Faults in users' files go to an Input (input/input.h). Every other failure is a GError of this domain. */
#define SATRUN_ERROR g_quark_from_static_string("satrun")

/* Translates `format`, sets `error` and returns false, so that a function can `return fail(error, ...)`. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
