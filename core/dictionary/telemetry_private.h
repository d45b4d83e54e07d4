/* What the files that make up the telemetry dictionary share. */
#pragma once

#include "dictionary/names.h"
#include "dictionary/telemetry.h"

/* The order in which packets are tried, by id. */
enum { TELEMETRY_LONGEST_NAME = 1024 }; /* in bytes */

typedef struct Identifier Identifier;

typedef struct {
    Telemetry telemetry; /* first, so that a Telemetry is a Dictionary */
    const Names *names;
    const Identifier *identifier;
} Dictionary;

/* A packet whose rows are all there, and in which the names in `match` and in placements are now resolved. */
typedef struct {
    Input *input;
    const Names *names;
    Packet *packet;
    Parameter *parameters; /* the packet's */
} PacketSite;

/* The packet's parameter of that name, or NULL. */
const Parameter *site_parameter(const PacketSite *site, const char *name);
/* Reports that `cell` names a parameter that the packet lacks, and returns false. */
bool site_lacks(const PacketSite *site, Cell cell, const char *name);

typedef struct {
    Cell offset, length, count, step, part, expression, encoding, terminator;
} PlacementCells;

/* Reads where a row's field stands into parameter->field, whose type and order are set, and parameter->placement. */
bool placement_read(PlacementCells cells, Parameter *parameter);
/* Resolves the packet's placements, and sets its size. */
void placements_resolve(const PacketSite *site);
/* The raw value number `nth`, of a parameter that is not derived. */
Value parameter_raw(const Parameter *parameter, Bytes data, size_t nth);

/* Reads the packet's expressions, once its placements are resolved. */
void derived_resolve(const PacketSite *site);
/* Whether the packet holds all inputs of a derived parameter. If not, its value is none. */
bool derived_has_inputs(const Parameter *parameter, Bytes data);
/* Not-a-number where the expression fails. `fault` is then set if an input's conversion failed. */
Value derived_raw(const Parameter *parameter, Bytes data, const char **fault);

/* Sets the packet's conditions from its `match` cell. */
void match_read(const PacketSite *site, Cell cell);
/* Reports packets that cannot be told apart. It lives as long as the Input. */
const Identifier *identifier_new(Input *input, const Telemetry *telemetry);
