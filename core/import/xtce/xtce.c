/* Reads XTCE: indexes the space systems, resolves names, and lists every element that nothing has looked at. */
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

static void index_system(Xtce *xtce, Element *system)
{
    system->seen = true;
    define(xtce, system->parent, XTCE_SYSTEM, system);
    const Element *sections[] = {xml_child(system, "TelemetryMetaData"), xml_child(system, "CommandMetaData")};
    for (size_t s = 0; s < G_N_ELEMENTS(sections); s++)
        for (size_t i = 0; i < G_N_ELEMENTS(SETS); i++)
            XML_EACH (set, sections[s], SETS[i].element)
                index_set(xtce, system, set, SETS[i].kind);
    XML_EACH (child, system, "SpaceSystem")
        index_system(xtce, child);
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

/* A container that allows several APIDs becomes a packet for each. Returns how many it allows. */
static guint read_packet(Xtce *xtce, Element *container, bool is_base, guint choice)
{
    g_auto(Builder) builder = {0};
    builder_start(&builder, xtce, container);
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    xtce_container_chain(xtce, container, chain);
    builder_add_containers(&builder, chain);
    xtce_restrict_packet(&builder);
    guint choices = packet_choose_apid(xtce->import, builder.definition, choice);
    builder.definition->is_fallback = is_base;
    import_add_packet(xtce->import, builder.definition);
    if (choices <= 1 && (!is_base || !builder.definition->flaw))
        g_hash_table_insert(xtce->packets, container, builder.definition);
    return choices;
}

typedef struct {
    Element *container;
    guint height; /* how many generations derive from it */
    bool included;
} Role;

static int compare_heights(const void *left, const void *right)
{
    return (int)((const Role *)left)->height - (int)((const Role *)right)->height;
}

static void find_roles(Xtce *xtce, const Element *container)
{
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    xtce_container_chain(xtce, (Element *)container, chain);
    for (guint i = 1; i < chain->len && chain->pdata[i]; i++) {
        Role *base = ((Element *)chain->pdata[i])->data;
        if (base)
            base->height = MAX(base->height, i);
    }
    for (const Element *list = container->child; list; list = list->next)
        for (const Element *entry = xml_is(list, "EntryList") ? list->child : NULL; entry; entry = entry->next) {
            const Element *part = xml_is(entry, "ContainerRefEntry") ? xtce_container(xtce, entry) : NULL;
            if (part && part->data)
                ((Role *)part->data)->included = true;
        }
}

/* Derived containers come before their bases, since of two packets that fit equally the first wins. */
static void read_packets(Xtce *xtce)
{
    const GPtrArray *containers = xtce->all[XTCE_CONTAINER];
    g_autoptr(GArray) roles = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Role)), containers->len);
    for (guint i = 0; i < containers->len; i++) {
        Role *role = &g_array_index(roles, Role, i);
        role->container = containers->pdata[i];
        role->container->data = role;
    }
    for (guint i = 0; i < containers->len; i++)
        find_roles(xtce, containers->pdata[i]);
    g_array_sort(roles, compare_heights);
    for (guint i = 0; i < roles->len; i++) {
        const Role *role = &g_array_index(roles, Role, i);
        bool is_part = role->included && !xml_child(role->container, "BaseContainer");
        if (!xml_flag(role->container, "abstract", false) && !is_part)
            for (guint choice = 0, choices = 1; choice < choices; choice++)
                choices = read_packet(xtce, role->container, role->height > 0, choice);
        else if (!role->height && !role->included)
            import_lose(xtce->import, role->container->place,
                        "container %s is left out: it is abstract, and no packet derives from it",
                        xtce_name(role->container));
    }
}

/* For people or for displays, so one line covers all of a kind. */
static const char *const NOTES[] = {"Header",
                                    "AliasSet",
                                    "AncillaryDataSet",
                                    "LongDescription",
                                    "ParameterProperties",
                                    "ToString",
                                    "ReferenceTime",
                                    "DefaultRateInStream",
                                    "RateInStreamSet",
                                    "SystemName",
                                    "TimeAssociation",
                                    "ValidRange",
                                    "Unit",
                                    NULL};

static bool is_empty(const Element *node)
{
    return !node->child && !node->attributes[0] && !(node->text && node->text[0]);
}

static void list_unseen(Xtce *xtce, const Element *parent, const Element *owner)
{
    for (const Element *node = parent->child; node; node = node->next) {
        const char *name = xml_attribute(node, "name");
        if (node->seen)
            list_unseen(xtce, node, name ? node : owner);
        else if (is_empty(node) || g_str_has_suffix(parent->name, "TypeSet"))
            continue;
        else if (g_strv_contains(NOTES, node->name))
            import_lose_kind(xtce->import, node->place, import_text(xtce->import, "%s is left out", node->name));
        else if (xml_is(node, "Parameter"))
            import_lose(xtce->import, node->place, "parameter %s is left out: it is in no packet", name);
        else if (xml_is(parent, "AlgorithmSet") || name)
            import_lose(xtce->import, node->place, "%s %s is left out", node->name, xtce_name(node));
        else
            import_lose(xtce->import, node->place, "%s of %s is left out", node->name, xtce_name(owner));
        if (!node->seen && xml_is(node, "AlgorithmSet"))
            list_unseen(xtce, node, owner);
    }
}

static void read_xtce(Import *import, const GPtrArray *paths)
{
    const char *none = NULL;
    g_autoptr(GHashTable) packets = g_hash_table_new(NULL, NULL);
    Xtce xtce = {.import = import, .top = {.name = "SpaceSystem", .attributes = &none}, .packets = packets};
    for (int kind = 0; kind < XTCE_KINDS; kind++)
        xtce.all[kind] = input_own(import->input, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    Element **last = &xtce.top.child;
    for (guint i = 0; i < paths->len; i++) {
        Element *root = xml_read(import, paths->pdata[i]);
        if (root && !xml_is(root, "SpaceSystem")) {
            input_fault(import->input, root->place, "this is not XTCE: it starts with %s, not SpaceSystem", root->name);
        } else if (root) {
            root->parent = &xtce.top;
            *last = root;
            last = &root->next;
            index_system(&xtce, root);
        }
    }
    if (input_fault_count(import->input))
        return;
    read_packets(&xtce);
    for (guint i = 0; i < xtce.all[XTCE_COMMAND]->len; i++)
        xtce_read_command(&xtce, xtce.all[XTCE_COMMAND]->pdata[i]);
    list_unseen(&xtce, &xtce.top, NULL);
}

static bool wants_xtce(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_str_has_suffix(lower, ".xml") || g_str_has_suffix(lower, ".xtce");
}

const ImportFormat XTCE_FORMAT = {"xtce", wants_xtce, read_xtce, NULL, ".xml or .xtce files"};
