/* Reads XTCE: finds its packets and commands, and lists every element that nothing has looked at. */
#include "import/xtce/xtce.h"

#include <string.h>

/* A container that allows several APIDs becomes a packet for each. Returns how many it allows. */
static guint read_packet(Xtce *xtce, Element *container, bool is_base, guint choice)
{
    g_auto(Builder) builder = {0};
    builder_start(&builder, xtce, container);
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    xtce_container_chain(xtce, container, chain);
    builder_add_containers(&builder, chain);
    xtce_restrict_packet(&builder);
    xtce_add_algorithms(&builder);
    xtce_add_alarm_conditions(&builder);
    builder.definition->is_fallback = is_base;
    guint choices = packet_choose_apid(xtce->import, builder.definition, choice);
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
        if (role->included && role->height)
            import_lose(xtce->import, role->container->place,
                        "where an entry names %s, the containers that derive from it are not read",
                        xtce_name(role->container));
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
            import_lose_kind(xtce->import, node->place, import_text(xtce->import, _("%s is left out"), node->name));
        else if (xml_is(node, "Parameter"))
            import_lose(xtce->import, node->place, "parameter %s is left out: it is in no packet", name);
        else if (xml_is(node, "MathAlgorithm"))
            import_lose(xtce->import, node->place,
                        "MathAlgorithm %s is left out: it is more than arithmetic on the present values of one packet",
                        xtce_name(node));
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
    g_autoptr(GHashTable) algorithms = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    Xtce xtce = {.import = import,
                 .top = {.name = "SpaceSystem", .attributes = &none},
                 .packets = packets,
                 .algorithms = algorithms};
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
            xtce_index_system(&xtce, root);
        }
    }
    if (input_fault_count(import->input))
        return;
    xtce_index_algorithms(&xtce);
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

const ImportFormat XTCE_FORMAT = {"xtce", wants_xtce, read_xtce, NULL, N_("this folder has no .xml or .xtce files")};
