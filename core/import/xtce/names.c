/* Indexes XTCE's space systems, and finds what a name refers to. */
#include "import/xtce/xtce.h"

#include <string.h>

/* The `data` of a SpaceSystem. */
typedef struct {
    GHashTable *names[XTCE_KINDS];
} System;

static const struct {
    const char *element;
    XtceKind kind;
} SETS[] = {{"ParameterSet", XTCE_PARAMETER}, {"ParameterTypeSet", XTCE_PARAMETER_TYPE},
            {"ContainerSet", XTCE_CONTAINER}, {"ArgumentTypeSet", XTCE_ARGUMENT_TYPE},
            {"MetaCommandSet", XTCE_COMMAND}, {"CommandContainerSet", XTCE_COMMAND_CONTAINER}};

const char *xtce_name(const Element *node)
{
    return xml_attribute_or(node, "name", "");
}

static Element *system_of(const Element *node)
{
    Element *system = node->parent;
    while (system && !xml_is(system, "SpaceSystem"))
        system = system->parent;
    return system;
}

const char *xtce_scope(const Element *node)
{
    return xtce_name(system_of(node));
}

const char *xtce_description(const Element *node)
{
    const char *brief = xml_attribute_or(node, "shortDescription", "");
    /* Not in the schema, but missions write it. */
    brief = brief[0] ? brief : xml_child_text(node, "ShortDescription") ?: "";
    const char *text = brief[0] ? brief : xml_child_text(node, "LongDescription");
    return text && text[0] ? text : NULL;
}

int64_t xtce_integer(Xtce *xtce, const Element *node, const char *text, int64_t fallback)
{
    Value value;
    Wide whole;
    if (!text)
        return fallback;
    if (value_parse(text, &value) && value_to_integer(value, &whole) && is_modest(whole))
        return (int64_t)whole;
    input_fault(xtce->import->input, node->place, "%s: '%s' is not a whole number of at most 2^31", node->name, text);
    return fallback;
}

static Element *look_up(const Element *system, XtceKind kind, const char *name)
{
    GHashTable *names = system && system->data ? ((const System *)system->data)->names[kind] : NULL;
    return names ? g_hash_table_lookup(names, name) : NULL;
}

static void define(Xtce *xtce, Element *system, XtceKind kind, Element *node)
{
    if (!system->data)
        system->data = import_alloc(xtce->import, sizeof(System));
    GHashTable **names = &((System *)system->data)->names[kind];
    if (!*names)
        *names = input_own(xtce->import->input, g_hash_table_new(g_str_hash, g_str_equal),
                           (GDestroyNotify)g_hash_table_unref);
    const Element *first = g_hash_table_lookup(*names, xtce_name(node));
    if (!first)
        g_hash_table_insert(*names, (char *)xtce_name(node), node);
    else if (kind <= XTCE_PARAMETER_TYPE || kind == XTCE_ARGUMENT_TYPE)
        import_lose(xtce->import, node->place, "this %s is left out: %s is defined at line %u already", node->name,
                    xtce_name(node), first->place.line);
    g_ptr_array_add(xtce->all[kind], node);
}

static void index_set(Xtce *xtce, Element *system, const Element *set, XtceKind kind)
{
    for (Element *node = set->child; node; node = node->next) {
        if (!xml_attribute(node, "name") || xml_is(node, "BlockMetaCommand"))
            continue;
        define(xtce, system, kind, node);
        Element *container = kind == XTCE_COMMAND ? xml_child(node, "CommandContainer") : NULL;
        if (container)
            define(xtce, system, XTCE_COMMAND_CONTAINER, container);
    }
}

void xtce_index_system(Xtce *xtce, Element *system)
{
    system->seen = true;
    define(xtce, system->parent, XTCE_SYSTEM, system);
    const Element *sections[] = {xml_child(system, "TelemetryMetaData"), xml_child(system, "CommandMetaData")};
    for (size_t s = 0; s < G_N_ELEMENTS(sections); s++)
        for (size_t i = 0; i < G_N_ELEMENTS(SETS); i++)
            XML_EACH (set, sections[s], SETS[i].element)
                index_set(xtce, system, set, SETS[i].kind);
    XML_EACH (child, system, "SpaceSystem")
        xtce_index_system(xtce, child);
}

static Element *follow(const Element *system, XtceKind kind, const char *path)
{
    for (const char *slash; system && (slash = strchr(path, '/')); path = slash + 1) {
        g_autofree char *step = g_strndup(path, slash - path);
        if (g_str_equal(step, ".."))
            system = system_of(system);
        else if (step[0] && !g_str_equal(step, "."))
            system = look_up(system, XTCE_SYSTEM, step);
    }
    return look_up(system, kind, path);
}

/* A relative path is tried from each enclosing system in turn. A file that is meant to be loaded below another
 * system gives absolute paths with a start that is not known here, so that is cut off if nothing else fits. */
static Element *find(Xtce *xtce, XtceKind kind, const Element *from, const char *path)
{
    Element *found = NULL;
    if (path[0] != '/')
        for (const Element *system = system_of(from); system && !found;
             system = path[0] == '.' ? NULL : system_of(system))
            found = follow(system, kind, path);
    else
        for (int cuts = 0; path && !found && cuts < IMPORT_MAX_DEPTH; path = strchr(path + 1, '/'), cuts++)
            found = follow(&xtce->top, kind, path);
    return found;
}

Element *xtce_resolve(Xtce *xtce, XtceKind kind, const Element *from, const char *attribute, bool required)
{
    const char *path = xml_attribute(from, attribute);
    Element *found = path ? find(xtce, kind, from, path) : NULL;
    if (found)
        found->seen = true;
    else if (required)
        import_lose(xtce->import, from->place, "%s '%s' names nothing; if another file defines it, import their folder",
                    attribute, path ? path : "");
    return found;
}

Target xtce_target(Xtce *xtce, const Element *from)
{
    const char *reference = xml_attribute_or(from, "parameterRef", "");
    g_autofree char *path = g_strdup(reference);
    /* Names hold dots too, so the longest one that exists is the parameter, and the rest its member. */
    for (size_t end = strlen(path), cuts = 0; end > 0 && cuts < IMPORT_MAX_DEPTH; end--) {
        if (path[end] && !strchr("./[", path[end]))
            continue;
        cuts++;
        path[end] = '\0';
        Element *parameter = find(xtce, XTCE_PARAMETER, from, path);
        if (parameter && !reference[end])
            return (Target){parameter, xtce_name(parameter)};
        if (parameter)
            return (Target){parameter, g_strdelimit((char *)import_text(xtce->import, "%s%s", xtce_name(parameter),
                                                                        reference + end),
                                                    "/", '.')};
    }
    return (Target){NULL, reference};
}

Element *xtce_base_type(Xtce *xtce, const Element *type)
{
    if (!xml_attribute(type, "baseType"))
        return NULL;
    return xtce_resolve(xtce, xml_is(type->parent, "ArgumentTypeSet") ? XTCE_ARGUMENT_TYPE : XTCE_PARAMETER_TYPE, type,
                        "baseType", true);
}

Element *xtce_type_child(Xtce *xtce, const Element *type, const char *name)
{
    Element *child = NULL;
    for (int depth = 0; type && !(child = xml_child(type, name)) && depth < IMPORT_MAX_DEPTH; depth++)
        type = xtce_base_type(xtce, type);
    return child;
}

const char *xtce_type_attribute(Xtce *xtce, const Element *type, const char *name)
{
    const char *text = NULL;
    for (int depth = 0; type && !(text = xml_attribute(type, name)) && depth < IMPORT_MAX_DEPTH; depth++)
        type = xtce_base_type(xtce, type);
    return text;
}

Item *builder_find(const Builder *builder, Target target)
{
    Item *item = g_hash_table_lookup(builder->latest, target.name);
    if (!item || !target.parameter || item->source == target.parameter)
        return item;
    /* Another space system has a parameter of that name in this packet. */
    const GPtrArray *items = builder->definition->items;
    for (guint i = items->len; i--;) {
        item = items->pdata[i];
        if (item->source == target.parameter && g_str_equal(item->name, target.name))
            return item;
    }
    return NULL;
}
