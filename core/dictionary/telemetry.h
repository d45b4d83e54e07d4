/* A satellite's telemetry dictionary: which packet some bytes are, and what its parameters hold. */
#pragma once

#include "dictionary/conversion.h"
#include "dictionary/link_names.h"
#include "dictionary/scope.h"

typedef struct Packet Packet;
typedef struct Placement Placement;

typedef struct {
    const char *name;
    const Packet *packet;
    uint32_t index; /* in its packet */
    unsigned line;  /* of its row */
    /* Always gives the type, the byte order and a number's length. With a placement, see parameter_field. */
    Field field;
    const Placement *placement; /* NULL if it has one value, at a fixed place, and is not derived */
    uint32_t part;              /* its `field` in a packet of text, or 0. It then has a placement too, and no bits. */
    const Conversion *conversion;
    const char *unit, *description; /* "" if none */
} Parameter;

typedef enum { MATCH_EQ, MATCH_NE, MATCH_LT, MATCH_LE, MATCH_GT, MATCH_GE } MatchMethod;

/* A condition on a raw value. Several MATCH_EQ on one parameter are alternatives. */
typedef struct {
    uint32_t parameter; /* its index */
    MatchMethod method;
    Value raw;
} Match;

enum { STALE_AFTER_LINK = -1 };

typedef enum { PACKET_PERIODIC, PACKET_EVENT, PACKET_ANSWER, PACKET_HELD } PacketKind;

struct Packet {
    uint32_t index; /* from 0 within the dictionary, for arrays that hold something for each packet */
    uint32_t id;
    const char *name;
    Place place; /* of its first row */
    PacketKind kind;
    Nanos stale_after;  /* STALE_AFTER_LINK if the link's applies; 0 for an event or an answer, which need not come */
    Nanos readable_for; /* of an answer; NANOS_NEVER unless it has a `stale_after_s` */
    LinkNames links;
    const Match *match;
    size_t match_count;
    const Parameter *parameters; /* in the order of their rows */
    size_t parameter_count;
    size_t size;       /* bytes that hold every parameter, with each length and count that is not fixed at 0 */
    const char *alias; /* NULL, or what the satellite calls the equipment whose packet this is; see aliases.h */
};

typedef struct Telemetry {
    const Packet *const *packets;
    size_t packet_count;
    const void *kin; /* equal for dictionaries in which every name has the same indexes */
    /* See aliases.h. */
    const char *alias;
    const struct Telemetry *const *parts;
    size_t part_count;
} Telemetry;

/* Loading. All of it lives as long as the Input. */

typedef struct TelemetryFile TelemetryFile;

/* Reads a file once for all its satellites. NULL if it cannot be read at all. `roster` and `host` may be NULL. */
TelemetryFile *telemetry_load(Input *input, Place from, const char *path, Roster *roster, Host *host);
/* One satellite's dictionary; `satellite` may be NULL. Satellites without rows of their own get the same pointer.
 * NULL for a NULL file. It may report further faults, and after any fault it is fit only for looking up names. */
const Telemetry *telemetry_for(TelemetryFile *file, const char *satellite);

/* Names. A NULL dictionary has none, and reports no further fault. */

/* Takes a full name, or one without its `PACKET.`. NULL if unknown or ambiguous. */
const Parameter *telemetry_parameter(const Telemetry *telemetry, const char *name);
const Packet *telemetry_packet(const Telemetry *telemetry, const char *name);
/* The part with this alias; the dictionary itself for NULL. */
const Telemetry *telemetry_part(const Telemetry *telemetry, const char *alias);
/* The same for the text of a cell. NULL after a fault, which offers the nearest name or lists the candidates. */
const Parameter *telemetry_require_parameter(const Telemetry *telemetry, Cell cell);
const Packet *telemetry_require_packet(const Telemetry *telemetry, Cell cell);
/* `PACKET.name`, which the caller frees. */
char *parameter_full_name(const Parameter *parameter);

/* Packets as they come. Nothing here allocates, short of a fault, or text in another encoding. */

/* NULL for a packet that the dictionary does not know on that link. A NULL link is any. */
const Packet *telemetry_identify_on(const Telemetry *telemetry, const char *link, uint32_t id, Bytes data);

typedef struct {
    Value raw, value;  /* both none if the packet does not hold it; text and bytes point into the packet */
    const char *label; /* NULL, or an enum's label; `value` is then the raw number */
    const char *fault; /* NULL, or how a plugin's conversion failed; `value` is then NaN */
} Reading;

/* How many values of the parameter these bytes hold: 0 in a short packet, more than 1 only with a placement. */
size_t parameter_count(const Parameter *parameter, Bytes data);
/* Whether it is a list whose packet gives the number of values, which may be 0. */
bool parameter_may_be_empty(const Parameter *parameter);
/* Its value number `nth`, from 0. */
Reading parameter_read(const Parameter *parameter, Bytes data, size_t nth);
/* Its last value, which is the newest. */
Reading parameter_read_last(const Parameter *parameter, Bytes data);
/* Where that value stands, for those who write it. False if `data` does not hold it, or if it has no bits. */
bool parameter_field(const Parameter *parameter, Bytes data, size_t nth, Field *field);

/* Words a converted value: "3.3 V", "SAFE", "\"text\"", "not a number", "no value". */
void parameter_append_value(GString *out, const Parameter *parameter, Value value);
/* The same as a new string. */
char *parameter_describe_value(const Parameter *parameter, Value value);

/* For the simulator: writes raw values that satisfy the packet's `match` over `size` bytes, at least packet->size. */
void packet_write_match(const Packet *packet, uint8_t *data, size_t size);
/* Whether its packet's `match` names it. */
bool parameter_selects_packet(const Parameter *parameter);
/* For the simulator: writes a string that has an encoding or a terminator. False for any other parameter. */
bool parameter_write_text(const Parameter *parameter, Bytes text, GByteArray *packet);
