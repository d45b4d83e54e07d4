#include "procedure/settings.h"

#include "input/text.h"
#include "procedure/declarations.h"

struct Settings {
    GHashTable *given; /* Datum, by name */
    Datum *own;        /* for each satellite, `own_count` of them */
    int own_count;
};

/* Each name has its input's row, or else its first ask's. */
static GHashTable *settable_names(Input *input, const Program *program)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (const Instruction *row = program->rows + 1; row <= program->rows + program->count; row++) {
        g_auto(CellList) listed = {0};
        if (row->action == ACTION_ASK || (row->action == ACTION_INPUT && row->file == program->rows[1].file))
            cell_names_or_pairs(INSTRUCTION_CELL(input, row, arguments), &listed);
        for (size_t i = 0; i < listed.count; i++)
            if (row->action == ACTION_INPUT || !g_hash_table_contains(names, listed.names[i]))
                g_hash_table_insert(names, (char *)input_intern(input, listed.names[i]), (void *)row);
    }
    return names;
}

static bool read_given(Settings *settings, Input *input, GHashTable *settable, const char *word)
{
    if (!g_utf8_validate(word, -1, NULL))
        return cell_fault((Cell){input, NOWHERE, "--set", "", false}, "this is not UTF-8");
    char *text = input_own(input, text_compose(word), g_free), *sign = strchr(text, '=');
    Cell cell = {input, NOWHERE, "--set", word, false};
    if (!sign || !sign[1])
        return cell_fault(cell, "write NAME=VALUE");
    Cell value = cell_with(cell, text_trim(sign + 1, strlen(sign + 1)));
    char *name = text_trim(text, sign - text);
    if (!g_hash_table_contains(settable, name))
        return cell_fault(cell, "no input of the procedure's top file, and no ask, has this name%s",
                          hint_among_keys(input, name, settable));
    if (g_hash_table_contains(settings->given, name))
        return cell_fault(cell, "'%s' is given twice", name);
    Datum *datum = input_own(input, g_new0(Datum, 1), g_free);
    g_hash_table_insert(settings->given, name, datum);
    return expression_read_literal(value, datum);
}

/* A set point that is given as an input must not pass for a called file's reading of the same name. */
static void check_asks(const Settings *settings, Input *input, const Program *program, GHashTable *settable)
{
    for (const Instruction *row = program->rows + 1; row <= program->rows + program->count; row++) {
        if (row->action != ACTION_ASK || !g_hash_table_contains(settings->given, row->arguments))
            continue;
        const Instruction *named = g_hash_table_lookup(settable, row->arguments);
        if (named->action == ACTION_INPUT && named->file != row->file)
            input_fault(input, row->place, "--set %s is for an input, and would answer this ask too: rename one",
                        row->arguments);
    }
}

/* `vars` also serve addresses and options, so one that is no sound number is text, and no fault. */
static Datum read_own(Input *input, Input *ignored, Place place, const char *text)
{
    Datum datum;
    if (g_str_has_prefix(text, "file(") && expression_read_literal((Cell){input, place, "vars", text, false}, &datum))
        return datum;
    bool is_number = datum_read((Cell){ignored, place, "", text, false}, false, &datum) && value_is_number(datum.value);
    return (Datum){is_number ? datum.value : value_text(text, strlen(text)), text, .lasting = true};
}

static void read_satellite(Input *input, const Program *program, const Satellite *satellite, Datum *own)
{
    g_autoptr(Input) ignored = input_new();
    const Node *vars = satellite->vars;
    for (size_t i = 0; vars && i < vars->count; i++)
        own[declarations_find(&program->own, vars->keys[i]->text)] =
            read_own(input, ignored, vars->items[i]->place, vars->items[i]->text);
    own[declarations_find(&program->own, "id")] = read_own(input, ignored, satellite->place, satellite->id);
    if (satellite->serial)
        own[declarations_find(&program->own, "serial")] = read_own(input, ignored, satellite->place, satellite->serial);
}

const Settings *settings_load(Input *input, const Campaign *campaign, const Program *program)
{
    Settings *settings = input_own(input, g_new(Settings, 1), g_free);
    int count = program->own.variable_count;
    *settings =
        (Settings){input_own(input, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref),
                   input_own(input, g_new0(Datum, campaign->satellite_count * count + 1), g_free), count};
    for (size_t i = 0; i < campaign->satellite_count; i++)
        read_satellite(input, program, &campaign->satellites[i], settings->own + i * count);
    g_autoptr(GHashTable) settable = campaign->settings ? settable_names(input, program) : NULL;
    for (char **word = campaign->settings; word && *word; word++)
        read_given(settings, input, settable, *word);
    check_asks(settings, input, program, settable);
    return settings;
}

Datum settings_given(const Settings *settings, const char *name)
{
    const Datum *datum = g_hash_table_lookup(settings->given, name);
    return datum ? *datum : (Datum){0};
}

Datum settings_own(const Settings *settings, size_t satellite, int slot)
{
    return settings->own[satellite * settings->own_count + slot];
}
