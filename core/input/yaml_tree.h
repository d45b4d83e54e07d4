/* A YAML file as a small tree that knows its places. Aliases and merge keys are already resolved. */
#pragma once

#include "input/cell.h"

enum { YAML_MAX_DEPTH = 32, YAML_MAX_NODES = 2000000, YAML_NODE_BYTES = 128, YAML_MAX_SCALAR = 64 << 10 };

typedef enum { NODE_SCALAR, NODE_LIST, NODE_MAP } NodeKind;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    Place place;
    const char *text; /* of a scalar; "" for null, a list or a map */
    size_t count;
    const Node *const *items; /* a list's items, or a map's values */
    const Node *const *keys;  /* a map's keys: scalars, all different */
};

/* The tree lives as long as the Input. NULL after a fault that leaves no tree. */
const Node *node_load(Input *input, Place from, const char *path);

/* What a node counts towards YAML_MAX_NODES, without its children: long text counts as several. */
size_t node_weight(const Node *node);
/* True for NULL too. */
bool node_is_null(const Node *node);
/* A name in the form that the cells of CSV files have, interned. A path must stay as it is written. */
const char *name_keep(Input *input, const char *name);

/* NULL if `map` is NULL, is no map or lacks the key. */
const Node *node_get(const Node *map, const char *key);
/* Whether `node`, the value of `key`, is of that kind. If not, a fault. */
bool node_expect(Input *input, const Node *node, const char *key, NodeKind kind);
/* A fault for each key of `map` that is not among `known`, which ends with NULL. */
void node_check_keys(Input *input, const Node *map, const char *const *known);
/* The scalar under `key`. Blank, at the map's place, if absent; blank after a fault if it is a list or a map. */
Cell node_cell(Input *input, const Node *map, const char *key);
