/* XTCE's MetaCommands: inheritance, assignments and significance. */
#include "import/xtce/xtce.h"

#include <string.h>

/* False if a base is missing. */
static bool command_chain(Xtce *xtce, Element *command, GPtrArray *chain)
{
    while (command && import_step(xtce->import, command->place, (int)chain->len)) {
        command->seen = true;
        g_ptr_array_add(chain, command);
        const Element *base = xml_child(command, "BaseMetaCommand");
        if (!base)
            return true;
        command = xtce_resolve(xtce, XTCE_COMMAND, base, "metaCommandRef", true);
    }
    return false;
}

/* Containers inside commands often share a name, so those of the base commands are tried first. */
static bool names_base_container(Xtce *xtce, const Element *reference, const GPtrArray *commands, guint first)
{
    for (int resolves = 0; resolves <= 1; resolves++) {
        const Element *named = resolves ? xtce_container(xtce, reference) : NULL;
        for (guint i = first; i < commands->len; i++) {
            const Element *own = xml_child(commands->pdata[i], "CommandContainer");
            if (own && (own == named || g_str_equal(xml_attribute_or(reference, "containerRef", ""), xtce_name(own))))
                return true;
        }
    }
    return false;
}

/* A command starts with the containers of all its base commands, even those that its own container passes over. */
static void container_chain(Builder *builder, const GPtrArray *commands, GPtrArray *chain)
{
    const Element *wanted = NULL;
    for (guint i = 0; i < commands->len; i++) {
        Element *container = xml_child(commands->pdata[i], "CommandContainer");
        if (!container)
            continue;
        if (wanted && !names_base_container(builder->xtce, wanted, commands, i))
            definition_leave_out(builder->definition, _("its base container is not that of its base command"));
        g_ptr_array_add(chain, container);
        wanted = xml_child(container, "BaseContainer");
    }
    if (wanted)
        xtce_container_chain(builder->xtce, xtce_container(builder->xtce, wanted), chain);
}

static bool is_significant(const Element *significance)
{
    const char *level = xml_attribute_or(significance, "consequenceLevel", "normal");
    return g_ascii_strcasecmp(level, "normal") != 0 && g_ascii_strcasecmp(level, "none") != 0;
}

/* Any level but the lowest, in any context, of the command or of any base. */
static void read_significance(Builder *builder, const Element *command)
{
    Definition *definition = builder->definition;
    definition->hazardous |= is_significant(xml_child(command, "DefaultSignificance"));
    XML_EACH (context, xml_child(command, "ContextSignificanceList"), "ContextSignificance") {
        xml_see_all(context);
        if (!is_significant(xml_child(context, "Significance")))
            continue;
        definition->hazardous = true;
        import_lose(builder->import, context->place, "%s is always hazardous, not only in this context",
                    definition->name);
    }
}

static void read_arguments(Builder *builder, const Element *command)
{
    XML_EACH (argument, xml_child(command, "ArgumentList"), "Argument")
        if (!g_hash_table_insert(builder->arguments, (char *)xtce_name(argument), argument))
            definition_leave_out(builder->definition,
                                 import_text(builder->import, _("it has two arguments named %s"), xtce_name(argument)));
    XML_EACH (assignment, xml_child(xml_child(command, "BaseMetaCommand"), "ArgumentAssignmentList"),
              "ArgumentAssignment") {
        const char *name = xml_attribute_or(assignment, "argumentName", ""),
                   *value = xml_attribute(assignment, "argumentValue");
        const char *earlier = g_hash_table_lookup(builder->assignments, name);
        if (earlier && g_strcmp0(earlier, value) != 0)
            definition_leave_out(builder->definition,
                                 import_text(builder->import, _("it assigns two values to %s"), name));
        else if (value && g_hash_table_contains(builder->arguments, name))
            g_hash_table_insert(builder->assignments, (char *)name, (char *)value);
        else
            definition_leave_out(
                builder->definition,
                import_text(builder->import, _("its assignment to '%s' lacks a value or an argument"), name));
    }
}

static void list_unplaced_arguments(const Builder *builder, const Element *command)
{
    XML_EACH (argument, xml_child(command, "ArgumentList"), "Argument")
        if (argument->data != builder->definition)
            import_lose(builder->import, argument->place, "argument %s is left out: it has no place in the command",
                        xtce_name(argument));
}

void xtce_read_command(Xtce *xtce, Element *command)
{
    if (xml_flag(command, "abstract", false))
        return;
    g_auto(Builder) builder = {0};
    builder_start(&builder, xtce, command);
    builder.arguments = g_hash_table_new(g_str_hash, g_str_equal);
    builder.assignments = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) commands = g_ptr_array_new();
    g_autoptr(GPtrArray) containers = g_ptr_array_new();
    if (!command_chain(xtce, command, commands))
        definition_leave_out(builder.definition, _("its base command is not defined"));
    for (guint i = commands->len; i--;) {
        read_significance(&builder, commands->pdata[i]);
        read_arguments(&builder, commands->pdata[i]);
    }
    container_chain(&builder, commands, containers);
    builder_add_containers(&builder, containers);
    if (!builder.definition->items->len)
        definition_leave_out(builder.definition, _("nothing says what bytes it has"));
    for (guint i = 0; i < commands->len && !builder.definition->flaw; i++)
        list_unplaced_arguments(&builder, commands->pdata[i]);
    xtce_read_verifiers(xtce, commands, builder.definition);
    import_add_command(xtce->import, builder.definition);
}
