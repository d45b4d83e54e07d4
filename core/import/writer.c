/* Writes the model as CSV, with a campaign that uses it. */
#include "import/meaning.h"
#include "input/csv_out.h"
#include "input/draft.h"
#include "input/folder.h"

#include <string.h>

enum { MOST_COLUMNS = 20 };

typedef struct {
    Import *import;
    ImportSummary *counts;
    CsvOut *out;
    size_t columns;
} CsvFile;

static void put_row(const CsvFile *file, const char *const *cells)
{
    csv_out_row(file->out, cells, file->columns);
}

typedef char Numeral[VALUE_NUMBER_SIZE];

static const char *numeral(Numeral text, int64_t number)
{
    value_format_number(value_integer(number), text);
    return text;
}

static const char *plus(Import *import, const char *text, int64_t number)
{
    return number ? import_text(import, "%s%+" G_GINT64_FORMAT, text, number) : text;
}

static const char *amount_text(Import *import, Amount amount, Numeral room)
{
    if (!amount.of)
        return numeral(room, amount.constant);
    const char *name = amount.of->name;
    return plus(import, amount.factor == 1 ? name : import_text(import, "%s*%s", numeral(room, amount.factor), name),
                amount.constant);
}

static const char *offset_text(Import *import, const Item *item, Numeral room)
{
    if (item->at.anchor == AT_ITEM_END)
        return plus(import, import_text(import, "after(%s)", item->at.item->name), item->at.bits);
    if (item->at.anchor == AT_PACKET_END)
        return plus(import, "end", item->at.bits);
    numeral(room, item->at.bits);
    return item->later_offsets ? import_text(import, "%s%s", room, item->later_offsets->str) : room;
}

static const char *length_text(Import *import, const Item *item, Numeral room)
{
    if (item->to_end)
        return item->length.constant ? plus(import, "end", item->length.constant) : NULL;
    return amount_text(import, item->length, room);
}

static const char *order_text(const Item *item)
{
    return item->order == FIELD_BE ? NULL : FIELD_ORDER_NAMES[item->order];
}

/* Each row names its packet's id, so that the file can be sorted and filtered. */
static void put_telemetry(const CsvFile *file)
{
    Import *import = file->import;
    for (guint p = 0; p < import->packets->len; p++) {
        const Definition *packet = import->packets->pdata[p];
        for (guint i = 0; i < packet->items->len; i++) {
            const Item *item = packet->items->pdata[i];
            Numeral id, offset, length, count, step;
            put_row(file, (const char *[]){
                              packet->name, numeral(id, packet->id), item->name,
                              item->expression ? NULL : offset_text(import, item, offset),
                              item->expression ? NULL : length_text(import, item, length), FIELD_TYPE_NAMES[item->type],
                              order_text(item), item->step ? amount_text(import, item->count, count) : NULL,
                              item->step && item->step != item->length.constant ? numeral(step, item->step) : NULL,
                              item->conversion, item->unconverted ? "raw" : item->unit, i ? NULL : packet->match,
                              !i && packet->is_event ? "0" : NULL, item->expression, item->terminator, item->encoding,
                              item->description, i ? NULL : packet->description});
        }
        file->counts->packets++;
        file->counts->parameters += packet->items->len;
    }
}

static const char *full_name(Import *import, const Item *item)
{
    return import_text(import, "%s.%s", item->owner->name, item->name);
}

static void put_bounds(const CsvFile *file, const Item *item, const Bounds *bounds)
{
    Numeral texts[BOUND_COUNT] = {""}, persistence;
    for (int i = 0; i < BOUND_COUNT; i++)
        if (bounds->values[i].kind != VALUE_NONE)
            value_format_number(bounds->values[i], texts[i]);
    put_row(file, (const char *[]){full_name(file->import, item), texts[RED_LOW], texts[YELLOW_LOW], texts[YELLOW_HIGH],
                                   texts[RED_HIGH], numeral(persistence, bounds->persistence), bounds->set});
    file->counts->limits++;
}

static void put_limits(const CsvFile *file)
{
    for (guint p = 0; p < file->import->packets->len; p++) {
        const Definition *packet = file->import->packets->pdata[p];
        for (guint i = 0; i < packet->items->len; i++) {
            const Item *item = packet->items->pdata[i];
            for (const Bounds *bounds = item->bounds; bounds; bounds = bounds->next)
                put_bounds(file, item, bounds);
        }
    }
}

static void put_command(const CsvFile *file, const Definition *command)
{
    Import *import = file->import;
    Numeral id;
    const char *cells[MOST_COLUMNS] = {command->name,
                                       numeral(id, command->id),
                                       import_hex(import, command->data),
                                       command->hazardous ? "yes" : NULL,
                                       command->timeout > 0 ? import_number(import, value_decimal(command->timeout, -9))
                                                            : NULL,
                                       [10] = command->description};
    for (guint i = 0; i < command->expectations->len; i++) {
        const Expectation *expectation = &g_array_index(command->expectations, Expectation, i);
        const char *value =
            expectation->other ? import_text(import, "@%s", full_name(import, expectation->other)) : expectation->value;
        const char *criterion[] = {full_name(import, expectation->item), expectation->method, value,
                                   expectation->tolerance, expectation->when};
        memcpy(&cells[5], criterion, sizeof criterion);
        put_row(file, cells);
        cells[1] = cells[2] = cells[4] = cells[10] = NULL;
    }
    if (!command->expectations->len)
        put_row(file, cells);
    file->counts->criteria += command->expectations->len;
}

static void put_commands(const CsvFile *file)
{
    for (guint i = 0; i < file->import->commands->len; i++) {
        const Definition *command = file->import->commands->pdata[i];
        put_command(file, command);
        file->counts->commands++;
        file->counts->hazardous += command->hazardous;
    }
}

static void put_arguments(const CsvFile *file)
{
    for (guint c = 0; c < file->import->commands->len; c++) {
        const Definition *command = file->import->commands->pdata[c];
        for (guint i = 0; i < command->items->len; i++) {
            const Item *item = command->items->pdata[i];
            const char *cells[MOST_COLUMNS] = {command->name, [1 + ARGUMENT_COLUMN_COUNT] = item->unit,
                                               item->description};
            item_argument_cells(file->import, item, cells + 1);
            put_row(file, cells);
        }
        file->counts->arguments += command->items->len;
    }
}

static void put_losses(const CsvFile *file)
{
    for (guint i = 0; i < file->import->losses->len; i++) {
        const Loss *loss = &g_array_index(file->import->losses, Loss, i);
        Numeral line, places;
        put_row(file, (const char *[]){loss->place.file, numeral(line, loss->place.line), loss->text,
                                       numeral(places, (int64_t)loss->others + 1)});
    }
}

typedef struct {
    const char *file;
    void (*put)(const CsvFile *file);
    const char *columns[MOST_COLUMNS];
} CsvFileKind;

static const CsvFileKind CSV_FILES[] = {
    {"telemetry.csv",
     put_telemetry,
     {"packet", "packet_id", "parameter", "bit_offset", "bit_length", "type", "byte_order", "count", "bit_step",
      "conversion", "unit", "match", "stale_after_s", "expression", "terminator", "encoding", "description",
      "#packet"}},
    {"limits.csv", put_limits, {"parameter", "red_low", "yellow_low", "yellow_high", "red_high", "persistence", "set"}},
    {"commands.csv",
     put_commands,
     {"command", "command_id", "data", "hazardous", "timeout_s", "parameter", "method", "value", "tolerance", "when",
      "description"}},
    {"arguments.csv",
     put_arguments,
     {"command", "argument", "bit_offset", "bit_length", "type", "byte_order", "conversion", "min", "max", "default",
      "fixed", "count", "encoding", "unit", "description"}},
    {IMPORT_LOSSES, put_losses, {"file", "line", "what", "places"}},
};

static bool write_csv(CsvFile file, const CsvFileKind *kind, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, kind->file, NULL);
    g_autoptr(CsvOut) out = file.out = (kind->put == put_losses ? csv_out_create_report : csv_out_create)(path, error);
    if (!out)
        return false;
    file.columns = g_strv_length((char **)kind->columns);
    put_row(&file, kind->columns);
    kind->put(&file);
    return csv_out_finish(out, error);
}

static int compare_losses(const void *left, const void *right)
{
    Place a = ((const Loss *)left)->place, b = ((const Loss *)right)->place;
    int order = g_strcmp0(a.file, b.file);
    return order ? order : (a.line > b.line) - (a.line < b.line);
}

bool import_write(Import *import, const char *folder, ImportSummary *summary, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CSV_FILES); i++)
        if (!folder_lacks(folder, CSV_FILES[i].file, error))
            return false;
    if (!folder_lacks(folder, IMPORT_CAMPAIGN, error) || !folder_make(folder, error))
        return false;

    const char *campaign = import_plan_campaign(import);
    g_array_sort(import->losses, compare_losses);
    *summary = (ImportSummary){.losses = (const Loss *)import->losses->data, .loss_count = import->losses->len};
    for (size_t i = 0; i < G_N_ELEMENTS(CSV_FILES); i++)
        if (!write_csv((CsvFile){import, summary, NULL, 0}, &CSV_FILES[i], folder, error))
            return false;
    g_autofree char *path = g_build_filename(folder, IMPORT_CAMPAIGN, NULL);
    g_autoptr(Draft) draft = draft_create(path, error);
    if (draft)
        g_string_append(draft_text(draft), campaign);
    return draft && draft_finish(draft, error);
}
