/* A synthetic parameter has its formula, in the language OL, in the file synthetic/NAME. One that is plain arithmetic
 * becomes a derived parameter of each packet that holds all its operands. */
#include "import/derived.h"
#include "import/mib/mib.h"

#include <string.h>

enum { PCF_NATUR = 10, LONGEST_FILE = 1 << 16 };

static const char NAME_CHARACTERS[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_";

typedef struct {
    MibRow *row;
    const char *code, *flaw;
    bool is_carried;
} Synthetic;

typedef struct {
    const Mib *mib;
    GHashTable *items; /* of the packet, by name */
    bool lacks_operand;
} Scope;

static void index_synthetic(Mib *mib, Synthetic *synthetic)
{
    for (const char *at = synthetic->code; *at; at += MAX(strspn(at, NAME_CHARACTERS), 1)) {
        g_autofree char *word = g_strndup(at, strspn(at, NAME_CHARACTERS));
        MibRow *operand = g_hash_table_lookup(mib->by_key[PCF], word);
        GPtrArray *readers = g_hash_table_lookup(mib->synthetic_readers, operand);
        if (operand && !readers)
            g_hash_table_insert(mib->synthetic_readers, operand, readers = g_ptr_array_new());
        if (operand && (!readers->len || readers->pdata[readers->len - 1] != synthetic))
            g_ptr_array_add(readers, synthetic);
    }
}

void mib_read_synthetics(Mib *mib)
{
    Import *import = mib->import;
    for (guint i = 0; i < mib->rows[PCF]->len; i++) {
        MibRow *row = mib->rows[PCF]->pdata[i];
        const char *name = mib_text(row, 0);
        if (mib_letter(row, PCF_NATUR, 'R') != 'D' || name[strspn(name, NAME_CHARACTERS)])
            continue;
        const char *path = input_path(import->input, row->place, import_text(import, "synthetic/%s", name));
        const InputFile *file = input_read_plain(import->input, path, LONGEST_FILE, NULL);
        Synthetic *synthetic = import_alloc(import, sizeof *synthetic);
        *synthetic = (Synthetic){
            row, file ? (const char *)file->bytes.data : "",
            file ? _("no packet holds all that it depends on") : _("the folder synthetic has no file for it"), false};
        g_ptr_array_add(mib->synthetics, synthetic);
        index_synthetic(mib, synthetic);
    }
}

/* NAME, NAME.raw or NAME.eng. */
static void read_operand(void *context, const char **at, Term *term, const char **flaw)
{
    Scope *scope = context;
    Import *import = scope->mib->import;
    g_autofree char *name = g_strndup(*at, strspn(*at, NAME_CHARACTERS));
    if (!g_hash_table_contains(scope->mib->by_key[PCF], name))
        return;
    *at += strlen(name);
    bool is_raw = g_str_has_prefix(*at, ".raw"), has_view = is_raw || g_str_has_prefix(*at, ".eng");
    *at += has_view ? strlen(".raw") : 0;
    const Item *item = g_hash_table_lookup(scope->items, name);
    scope->lacks_operand = !item;
    if (!item)
        *flaw = "";
    else if (!is_raw && (item->unconverted || conversion_kind(item->parsed) == CONVERSION_ENUM))
        *flaw = import_text(import, _("it depends on %s, which is no number or keeps its raw value"), name);
    else if (!has_view && item->conversion)
        *flaw = import_text(import, _("it reads %s, which is calibrated, without .raw or .eng"), name);
    else
        *term = derived_operand(import, item, is_raw);
}

static void add_synthetic(Scope scope, Definition *packet, Synthetic *synthetic)
{
    Import *import = scope.mib->import;
    Term term;
    const char *flaw =
        formula_translate(import, &(FormulaSource){LANGUAGE_OL, &scope, read_operand}, synthetic->code, &term);
    const Item *model = flaw ? NULL : mib_parameter(scope.mib, synthetic->row);
    if (model &&
        (model->flaw || model->decoding || !item_is_number(model) || (item_is_integer(model) && term.is_float)))
        flaw = _("its formula does not suit its type");
    if (flaw || !model) {
        synthetic->flaw = scope.lacks_operand ? synthetic->flaw : flaw;
        return;
    }
    synthetic->is_carried = true;
    g_hash_table_insert(scope.items, (char *)model->name, derived_add(import, packet, model, term.text));
}

void mib_add_synthetics(const Mib *mib, Definition *packet)
{
    g_autoptr(GHashTable) items = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = packet->items->len; mib->synthetics->len && i--;)
        g_hash_table_insert(items, (char *)((const Item *)packet->items->pdata[i])->name, packet->items->pdata[i]);
    for (guint i = 0; i < packet->items->len; i++) {
        const GPtrArray *readers =
            g_hash_table_lookup(mib->synthetic_readers, ((const Item *)packet->items->pdata[i])->source);
        for (guint r = 0; readers && r < readers->len && import_step(mib->import, packet->place, 0); r++)
            if (!g_hash_table_contains(items, mib_text(((const Synthetic *)readers->pdata[r])->row, 0)))
                add_synthetic((Scope){mib, items, false}, packet, readers->pdata[r]);
    }
}

void mib_list_synthetics(const Mib *mib)
{
    for (guint i = 0; i < mib->synthetics->len; i++) {
        const Synthetic *synthetic = mib->synthetics->pdata[i];
        if (!synthetic->is_carried)
            import_lose(mib->import, synthetic->row->place, "%s is left out: %s", mib_text(synthetic->row, 0),
                        synthetic->flaw);
        synthetic->row->used = true;
    }
}
