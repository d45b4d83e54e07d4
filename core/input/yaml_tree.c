#include "input/yaml_tree.h"

#include "input/input_private.h"
#include "input/text.h"

#include <string.h>
#include <yaml.h>

typedef struct {
    Node node;
    uint32_t size; /* nodes that a walk meets, through aliases too */
    uint8_t depth; /* of the deepest of them */
    bool merges;   /* it is the key << */
} Built;

typedef struct {
    Input *input;
    const InputFile *file;
    yaml_parser_t parser;
    yaml_event_t event;
    GHashTable *anchors;
    size_t size;
} Reader;

static Place event_place(const Reader *reader)
{
    return (Place){reader->file->path, reader->event.start_mark.line + 1};
}

/* These look like the characters that YAML wants, so libyaml's message alone leaves people puzzled. */
static const char *syntax_advice(const char *text)
{
    static const char *const LOOKALIKES[][2] = {
        {"\t", N_("; note that YAML is indented with spaces, never tabs")},
        {"\u00A0", N_("; the file has a no-break space, which YAML does not take for a space")},
        {"\u3000", N_("; the file has a full-width space, which YAML does not take for a space")},
        {"：", N_("; the file has a full-width colon, which YAML does not take for a colon")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(LOOKALIKES); i++)
        if (strstr(text, LOOKALIKES[i][0]))
            return _(LOOKALIKES[i][1]);
    return "";
}

static void report_syntax(const Reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *text = (const char *)reader->file->bytes.data;
    Place place = {reader->file->path, parser->problem_mark.line + 1};
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < MIN(parser->problem_offset, reader->file->bytes.size); i++)
            place.line += text[i] == '\n';
        input_fault(reader->input, place, "not UTF-8 text (%s); save it as UTF-8, as `encoding` is for the CSV files",
                    parser->problem);
        return;
    }
    const char *advice = syntax_advice(text);
    if (parser->context)
        input_fault(reader->input, place, "not valid YAML: %s, %s that starts on line %zu%s", parser->problem,
                    parser->context, parser->context_mark.line + 1, advice);
    else
        input_fault(reader->input, place, "not valid YAML: %s%s", parser->problem, advice);
}

static bool advance(Reader *reader)
{
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    report_syntax(reader);
    return false;
}

static Built *read_node(Reader *reader, size_t depth);

static bool read_scalar(Reader *reader, Built *built)
{
    static const char *const NULLS[] = {"~", "null", "Null", "NULL", NULL};
    char *text = (char *)reader->event.data.scalar.value;
    size_t length = reader->event.data.scalar.length;
    if (!g_utf8_validate_len(text, length, NULL)) {
        input_fault(reader->input, built->node.place, "a value holds a NUL or is not valid text");
        return false;
    }
    if (length > YAML_MAX_SCALAR) {
        input_fault(reader->input, built->node.place, "a value is longer than %d KiB", YAML_MAX_SCALAR >> 10);
        return false;
    }
    bool plain = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (plain)
        text = text_trim(text, length);
    built->merges = plain && strcmp(text, "<<") == 0;
    built->node.text = plain && g_strv_contains(NULLS, text) ? "" : input_intern(reader->input, text);
    built->size = node_weight(&built->node);
    reader->size += built->size - 1;
    return true;
}

static const Node *const *keep_nodes(Input *input, GPtrArray *nodes)
{
    size_t size = nodes->len * sizeof(Node *);
    return size ? memcpy(input_allocate(input, size), (void *)nodes->pdata, size) : NULL;
}

typedef struct {
    GPtrArray *keys, *values;
    GHashTable *key_by_text;
} Pairs;

/* The earlier key of that name, if there is one; then nothing is added. */
static const Node *pairs_add(Pairs *pairs, const Node *key, const Node *value)
{
    const Node *earlier = g_hash_table_lookup(pairs->key_by_text, key->text);
    if (!earlier) {
        g_hash_table_insert(pairs->key_by_text, (char *)key->text, (Node *)key);
        g_ptr_array_add(pairs->keys, (Node *)key);
        g_ptr_array_add(pairs->values, (Node *)value);
    }
    return earlier;
}

/* A map's own keys win, and then those of the earlier source. */
static void pairs_merge(Input *input, Pairs *pairs, const Node *value)
{
    bool is_list = value->kind == NODE_LIST;
    for (size_t i = 0; i < (is_list ? value->count : 1); i++) {
        const Node *source = is_list ? value->items[i] : value;
        if (!node_expect(input, source, "<<", NODE_MAP))
            continue;
        for (size_t j = 0; j < source->count; j++)
            pairs_add(pairs, source->keys[j], source->items[j]);
    }
}

/* `children` holds keys and values in turn. */
static void build_map(Input *input, Node *map, const GPtrArray *children)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    g_autoptr(GHashTable) key_by_text = g_hash_table_new(g_str_hash, g_str_equal);
    Pairs pairs = {keys, values, key_by_text};
    const Node *merged = NULL;
    for (guint i = 0; i + 1 < children->len; i += 2) {
        const Built *key = children->pdata[i];
        const Node *value = children->pdata[i + 1], *earlier = NULL;
        if (key->node.kind != NODE_SCALAR)
            input_fault(input, key->node.place, "a key must be plain text");
        else if (key->merges && !merged)
            merged = value;
        else if ((earlier = key->merges ? merged : pairs_add(&pairs, &key->node, value)))
            input_fault(input, key->node.place, "key '%s' stands twice; it is also on line %u", key->node.text,
                        earlier->place.line);
    }
    if (merged)
        pairs_merge(input, &pairs, merged);
    map->count = keys->len;
    map->keys = keep_nodes(input, keys);
    map->items = keep_nodes(input, values);
}

static bool read_children(Reader *reader, Built *built, size_t depth)
{
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    for (;;) {
        if (!advance(reader))
            return false;
        if (reader->event.type == YAML_SEQUENCE_END_EVENT || reader->event.type == YAML_MAPPING_END_EVENT)
            break;
        Built *child = read_node(reader, depth + 1);
        if (!child)
            return false;
        built->size += child->size;
        built->depth = MAX(built->depth, child->depth + 1);
        g_ptr_array_add(children, child);
    }
    if (built->node.kind == NODE_MAP) {
        build_map(reader->input, &built->node, children);
    } else {
        built->node.count = children->len;
        built->node.items = keep_nodes(reader->input, children);
    }
    return true;
}

static bool is_within_limits(Reader *reader, const Built *built, size_t depth)
{
    reader->size += built->size;
    if (depth + built->depth > YAML_MAX_DEPTH)
        input_fault(reader->input, event_place(reader), "nested more than %d deep", YAML_MAX_DEPTH);
    else if (reader->size > YAML_MAX_NODES)
        input_fault(reader->input, event_place(reader), "more than %d keys and values, with aliases spelt out",
                    YAML_MAX_NODES);
    else
        return true;
    return false;
}

static Built *read_alias(Reader *reader, size_t depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    Built *built = g_hash_table_lookup(reader->anchors, name);
    if (!built)
        input_fault(reader->input, event_place(reader), "alias '*%s' follows no finished anchor of that name%s", name,
                    hint_among_keys(reader->input, name, reader->anchors));
    return built && is_within_limits(reader, built, depth) ? built : NULL;
}

/* Reads the node that starts with the current event. */
static Built *read_node(Reader *reader, size_t depth)
{
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);
    Built *built = input_allocate(reader->input, sizeof(Built));
    *built = (Built){.node = {.place = event_place(reader), .text = ""}, .size = 1, .depth = 1};
    const yaml_char_t *anchor = NULL;
    if (event->type == YAML_SCALAR_EVENT) {
        anchor = event->data.scalar.anchor;
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = event->data.sequence_start.anchor;
        built->node.kind = NODE_LIST;
    } else {
        anchor = event->data.mapping_start.anchor;
        built->node.kind = NODE_MAP;
    }
    const char *name = anchor ? input_keep(reader->input, (const char *)anchor) : NULL;
    if (!is_within_limits(reader, built, depth) ||
        !(built->node.kind == NODE_SCALAR ? read_scalar(reader, built) : read_children(reader, built, depth)))
        return NULL;
    if (name)
        g_hash_table_insert(reader->anchors, (char *)name, built);
    return built;
}

static const Node *read_stream(Reader *reader)
{
    const Node *root = NULL;
    while (reader->event.type != YAML_STREAM_END_EVENT) {
        bool document_starts = reader->event.type == YAML_DOCUMENT_START_EVENT;
        if (!advance(reader))
            return NULL;
        if (!document_starts)
            continue;
        const Built *built = read_node(reader, 0);
        if (!built)
            return NULL;
        if (built->node.kind == NODE_SCALAR && !built->node.text[0])
            continue;
        if (root)
            input_fault(reader->input, built->node.place, "a second YAML document starts here; remove the ---");
        else
            root = &built->node;
    }
    if (!root)
        input_fault(reader->input, (Place){reader->file->path, 1}, N_("the file is empty"));
    return root;
}

const Node *node_load(Input *input, Place from, const char *path)
{
    const InputFile *file = input_read(input, from, path);
    if (!file)
        return NULL;
    g_autoptr(GHashTable) anchors = g_hash_table_new(g_str_hash, g_str_equal);
    Reader reader = {.input = input, .file = file, .anchors = anchors};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, file->bytes.data, file->bytes.size);
    const Node *root = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}

size_t node_weight(const Node *node)
{
    return 1 + strlen(node->text) / YAML_NODE_BYTES;
}

bool node_is_null(const Node *node)
{
    return !node || (node->kind == NODE_SCALAR && !node->text[0]);
}

const char *name_keep(Input *input, const char *name)
{
    g_autofree char *composed = text_compose(name);
    return input_intern(input, composed);
}

const Node *node_get(const Node *map, const char *key)
{
    for (size_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++)
        if (strcmp(map->keys[i]->text, key) == 0)
            return map->items[i];
    return NULL;
}

bool node_expect(Input *input, const Node *node, const char *key, NodeKind kind)
{
    static const char *const KINDS[] = {N_("a single value is needed"), N_("a list is needed"),
                                        N_("a mapping (key: value) is needed")};
    static const char *const INSTEAD[][3] = {
        [NODE_SCALAR] = {[NODE_LIST] = N_("a single value is needed, not a list"),
                         [NODE_MAP] = N_("a single value is needed, not a mapping (key: value)")},
        [NODE_LIST] = {[NODE_MAP] = N_("a list is needed, not a mapping (key: value)")},
        [NODE_MAP] = {[NODE_LIST] = N_("a mapping (key: value) is needed, not a list")},
    };
    if (node->kind == kind)
        return true;
    if (node->kind == NODE_SCALAR)
        return cell_fault((Cell){input, node->place, key, node->text, false}, "%s", _(KINDS[kind]));
    input_fault(input, node->place, "%s: %s", key, _(INSTEAD[kind][node->kind]));
    return false;
}

void node_check_keys(Input *input, const Node *map, const char *const *known)
{
    for (size_t i = 0; map->kind == NODE_MAP && i < map->count; i++) {
        const Node *key = map->keys[i];
        if (g_strv_contains(known, key->text))
            continue;
        const char *hint = hint_among_words(input, key->text, known);
        g_autofree char *choices = g_strjoinv(", ", (char **)known);
        if (*hint)
            input_fault(input, key->place, "unknown key '%s'%s", key->text, hint);
        else
            input_fault(input, key->place, "unknown key '%s'; the keys here are %s", key->text, choices);
    }
}

Cell node_cell(Input *input, const Node *map, const char *key)
{
    const Node *node = node_get(map, key);
    if (!node)
        return (Cell){input, map ? map->place : NOWHERE, key, "", false};
    node_expect(input, node, key, NODE_SCALAR);
    return (Cell){input, node->place, key, node->text, false};
}
