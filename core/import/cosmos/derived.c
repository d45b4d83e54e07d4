/* A read conversion whose code is plain arithmetic becomes a derived parameter. Where it converts a field of the
 * packet, that field stays as NAME_raw. */
#include "dictionary/derived.h"
#include "import/cosmos/cosmos.h"

#include <string.h>

typedef struct {
    Import *import;
    const CosmosPacket *packet;
    GHashTable *placed;  /* from a CosmosItem to its field */
    GHashTable *results; /* from one with code to its Term, which has no text if there is none yet */
    int depth;
} Deriver;

typedef struct {
    Deriver *deriver;
    const CosmosItem *own;
} CodeScope;

static const Term *derive(Deriver *deriver, const CosmosItem *source);

static const char *read_item(Deriver *deriver, const CosmosItem *source, bool is_raw, Term *term)
{
    Import *import = deriver->import;
    const Item *field = g_hash_table_lookup(deriver->placed, source);
    if (!is_raw && source->states)
        return import_text(import, _("it reads the state of %s, which is text"), source->item.name);
    if (cosmos_has_code(source) && (!is_raw || !field))
        *term = *derive(deriver, source);
    else if (field && (is_raw || !field->unconverted))
        *term = derived_operand(import, field, is_raw);
    return term->text ? NULL
                      : import_text(import, _("it depends on %s, which is left out or keeps its raw value"),
                                    source->item.name);
}

/* `value`, or packet.read('NAME'), perhaps with :RAW or 'RAW' after the name. */
static void read_operand(void *context, const char **at, Term *term, const char **flaw)
{
    static GRegex *pattern;
    if (!pattern)
        pattern = g_regex_new("value\\b|(?:packet|myself)\\.read\\(\\s*(['\"])([^'\"#\\\\]+)\\1\\s*"
                              "(?:,\\s*[:'\"](RAW|CONVERTED)['\"]?\\s*)?\\)",
                              G_REGEX_ANCHORED | G_REGEX_RAW, 0, NULL);
    const CodeScope *scope = context;
    Deriver *deriver = scope->deriver;
    g_autoptr(GMatchInfo) match = NULL;
    int end;
    if (!g_regex_match_full(pattern, *at, (gssize)strnlen(*at, 2048), 0, 0, &match, NULL) ||
        !g_match_info_fetch_pos(match, 0, NULL, &end))
        return;
    *at += end;
    g_autofree char *name = g_match_info_fetch(match, 2);
    g_autofree char *view = g_match_info_fetch(match, 3);
    g_autofree char *key = g_ascii_strup(name ? name : "", -1);
    const CosmosItem *source = *key ? g_hash_table_lookup(deriver->packet->items_by_name, key) : scope->own;
    *flaw = source ? read_item(deriver, source, !*key || g_strcmp0(view, "RAW") == 0, term)
                   : import_text(deriver->import, _("it reads %s, which its packet does not define"), name);
}

static const Term *derive(Deriver *deriver, const CosmosItem *source)
{
    static const Term NONE;
    Import *import = deriver->import;
    Definition *definition = deriver->packet->definition;
    Term *result = g_hash_table_lookup(deriver->results, source), term;
    if (result || deriver->depth > DERIVED_MOST_READINGS)
        return result ? result : &NONE;
    g_hash_table_insert(deriver->results, (void *)source, result = import_alloc(import, sizeof *result));
    deriver->depth++;
    FormulaSource code = {source->language, &(CodeScope){deriver, source}, read_operand};
    const char *flaw = formula_translate(import, &code, source->code, &term);
    deriver->depth--;
    Item *field = g_hash_table_lookup(deriver->placed, source), item = source->item;
    CosmosItem meaning = *source;
    meaning.segments = NULL;
    meaning.lost_conversion = flaw;
    if (flaw && field)
        cosmos_give_meaning(import, &meaning, field, false);
    else if (flaw)
        import_lose(import, item.place, "%s is left out of %s: %s", item.name, definition->name, flaw);
    if (flaw)
        return result;
    if (field)
        field->name = import_text(import, "%s_raw", field->name);
    item.flaw = NULL;
    item.type = !term.is_float && (source->states || source->limits) ? FIELD_INT : FIELD_FLOAT;
    Item *added = derived_add(import, definition, &item, term.text);
    cosmos_give_meaning(import, &meaning, added, false);
    *result = derived_operand(import, added, false);
    result->is_float = term.is_float;
    return result;
}

bool cosmos_has_code(const CosmosItem *item)
{
    return item->code && item->lost_conversion && !item->is_array && !item->sizer && item_is_number(&item->item);
}

void cosmos_add_derived(Import *import, const CosmosPacket *packet, GHashTable *placed)
{
    g_autoptr(GHashTable) results = g_hash_table_new(NULL, NULL);
    Deriver deriver = {import, packet, placed, results, 0};
    for (guint i = 0; i < packet->items->len; i++) {
        const CosmosItem *item = packet->items->pdata[i];
        if (!item->deleted && cosmos_has_code(item) && import_step(import, item->item.place, 0))
            derive(&deriver, item);
    }
}
