/* Makes a command's fields into an id, data and arguments. A command whose bytes are in doubt is left out whole. */
#include "dictionary/commands.h"
#include "import/meaning.h"

#include <string.h>

enum { TYPE_COMMAND = 0x10, SECONDARY_HEADER_FLAG = 0x08, UNSEGMENTED = 0xC0 };

typedef struct {
    Import *import;
    Definition *command;
    Value *raws; /* of each item's fallback */
} Packer;

static bool leave_out(const Packer *packer, const Item *item, const char *flaw)
{
    definition_leave_out(packer->command, import_text(packer->import, "%s: %s", item->name, flaw));
    return false;
}

/* Nobody should type an engineering value where a raw one is sent, so such an argument says what it is. */
static void take_raw_values(Import *import, Item *item)
{
    import_lose(import, item->place, "argument %s is now %s_raw, and takes raw values, without a range or default",
                item->name, item->name);
    item->name = import_text(import, "%s_raw", item->name);
    item->conversion = item->unit = item->least = item->most = item->fallback = NULL;
    item->parsed = NULL;
}

/* Which of them the source would send is not known. */
static bool repeats_a_label(const Item *item)
{
    size_t count = 0;
    const Label *labels = conversion_labels(item->parsed, &count);
    for (size_t i = 0; i < count; i++)
        if (conversion_find_label(item->parsed, labels[i].name) != &labels[i])
            return true;
    return false;
}

/* Has the argument that holds the item's size worked out from the item. */
static void open_item(const Packer *packer, Item *item)
{
    Item *sizer = item->length.of;
    if (!item->copies && (sizer->measure.of || sizer->fixed || !item_is_integer(sizer) || item->length.factor <= 0))
        leave_out(packer, item, _("its size cannot be written into the argument that holds it"));
    if (!item->copies) {
        sizer->measure = (Amount){item, item->length.factor, item->length.constant};
        if (sizer->unconverted || item_is_calibrated(sizer))
            sizer->least = sizer->most = NULL;
        sizer->conversion = NULL;
        sizer->parsed = NULL;
        sizer->unconverted = false;
    }
    item->length = amount_fixed(0);
    item->to_end = true;
}

static bool settle_item(const Packer *packer, Item *item, Value *raw)
{
    Import *import = packer->import;
    if ((item->at.anchor != AT_START && item->at.anchor != AT_ITEM_END) || (item->to_end && item->length.constant))
        return leave_out(packer, item, _("its size or place varies"));
    const char *flaw = item_flaw(import, item);
    Field field = item_field(item);
    if (flaw || field_end(&field) >= ARGUMENTS_MAX_END)
        return leave_out(packer, item, flaw ? flaw : _("it ends beyond 1 MiB"));
    item->kept = true;
    if (!item->fixed && repeats_a_label(item))
        return leave_out(packer, item, _("one of its labels stands for several numbers"));
    if (item->fixed) {
        *raw = item_raw(import, item, item->fallback ?: "");
        return raw->kind != VALUE_NONE ||
               leave_out(packer, item, import_text(import, _("'%s' is no value for it"), item->fallback ?: ""));
    }
    if (item->unconverted || (item->conversion && !item->parsed))
        take_raw_values(import, item);
    if (item->copies || item->measure.of)
        item->fallback = NULL;
    flaw = item_try_as_argument(import, item, raw);
    if (!flaw)
        return true;
    item->fallback = NULL;
    const char *deeper = item_try_as_argument(import, item, raw);
    if (!deeper)
        import_lose(import, item->place, "argument %s loses its default: %s", item->name, flaw);
    return !deeper || leave_out(packer, item, deeper);
}

static bool is_in_header(const Item *item)
{
    return item->at.anchor == AT_START && item->at.bits < PRIMARY_HEADER_BITS;
}

static bool repeats(const Item *item)
{
    return item->counter || item->uncounted;
}

/* Whether an adapter would write these flags, and add no byte. */
static bool suits_adapter(const Packer *packer, const PrimaryHeader *header, bool has_data)
{
    bool segmented = (header->bytes[2] ^ UNSEGMENTED) & header->known[2] & UNSEGMENTED;
    if (!(header->known[0] & ~header->bytes[0] & TYPE_COMMAND) && !segmented &&
        (has_data || packer->import->command_crc))
        return true;
    import_lose(packer->import, packer->command->place,
                "%s keeps its primary header in its data: an adapter writes only that of an unsegmented command "
                "packet which is not empty",
                packer->command->name);
    return false;
}

static void note_header_losses(const Packer *packer)
{
    for (guint i = 0; i < packer->command->items->len; i++) {
        const Item *item = packer->command->items->pdata[i];
        if (is_in_header(item) && !item->fixed)
            import_lose_kind(packer->import, item->place,
                             _("this argument is left out: the adapter writes the primary header"));
    }
}

/* Takes the id from the primary header. False if the command has none. */
static bool read_header(const Packer *packer)
{
    Definition *command = packer->command;
    PrimaryHeader header = {0};
    bool names_apid = false, whole = true, has_data = false;
    int64_t end = 0;
    for (guint i = 0; i < command->items->len; i++) {
        const Item *item = command->items->pdata[i];
        has_data |= !is_in_header(item);
        names_apid |= is_in_header(item) && item->at.bits == APID_OFFSET && item->length.constant == APID_BITS;
        whole &= !is_in_header(item) ||
                 (!item->to_end && !repeats(item) && item->at.bits + item->length.constant <= PRIMARY_HEADER_BITS);
        end = MAX(end, item->at.bits + item->length.constant);
        header_learn(&header, item, packer->raws[i]);
    }
    /* Three 16-bit numbers are a header only if the first says "command". */
    bool says_command = header_apid(&header) >= 0 && (header.bytes[0] & TYPE_COMMAND);
    if (!layout_has_primary_header(command) || !whole || end < PRIMARY_HEADER_BITS || !(names_apid || says_command) ||
        !suits_adapter(packer, &header, has_data))
        return false;
    command->id = header_apid(&header);
    bool is_version_0 = header.bytes[0] >> 5 == 0;
    if (command->id < 0 && !(is_version_0 && packer->import->given_apids->len))
        definition_leave_out(command, is_version_0 ? _("it has no fixed APID; --apid gives it one")
                                                   : _("its packet version is not 0"));
    else
        note_header_losses(packer);
    command->secondary_header = header.bytes[0] & SECONDARY_HEADER_FLAG;
    return true;
}

static int64_t first_identifier(const Packer *packer)
{
    for (guint i = 0; i < packer->command->items->len; i++) {
        Value raw = packer->raws[i];
        if (((const Item *)packer->command->items->pdata[i])->identifies && raw.kind == VALUE_INTEGER &&
            raw.integer >= 0 && raw.integer < IMPORT_FIRST_SPARE_ID)
            return (int64_t)raw.integer;
    }
    return 0;
}

/* Whether its bits can be part of the command's data, which ends where the layout starts to vary. */
static bool has_settled_place(const Item *item, bool is_after_group)
{
    return item->at.anchor == AT_START && item->at.bits >= 0 && !is_after_group;
}

/* A fixed item stays an argument if a size is worked out from it. */
static bool is_data(const Item *item)
{
    return item->fixed && !item->referenced;
}

static void fill_bits(const Item *item, uint8_t *mask, bool ones)
{
    Field field = item_field(item);
    field.type = item_is_number(item) ? FIELD_UINT : FIELD_BYTES;
    if (item_is_number(item))
        field_write(&field, value_integer(ones ? ((Wide)1 << field.bit_length) - 1 : 0), mask);
    else
        memset(mask + field.bit_offset / 8, ones ? 0xFF : 0, field.bit_length / 8);
}

/* `own` has the bits on which an argument is the last item; `defaults` what all items together would send. */
static void settle_overlap(const Packer *packer, Item *item, Bytes own, Bytes defaults)
{
    Field field = item_field(item), bits = field;
    bits.type = item_is_number(item) ? FIELD_UINT : FIELD_BYTES;
    Value kept = field_read(&bits, own);
    bool is_whole = !item_is_number(item) || kept.integer == ((Wide)1 << field.bit_length) - 1;
    for (size_t i = 0; !item_is_number(item) && i < field.bit_length / 8; i++)
        is_whole &= kept.bytes.data[i] == 0xFF;
    if (is_whole || (packer->command->given_wins && !item->fallback))
        return;
    if (packer->command->given_wins && item_is_integer(item) && !item->conversion)
        item->fallback = import_number(packer->import, field_read(&field, defaults));
    else
        leave_out(packer, item, _("a fixed value lies on its bits"));
}

/* Writes the fixed items that have a settled place into the data, and takes them and the header off the list. */
static void pack_data(const Packer *packer)
{
    Definition *command = packer->command;
    GPtrArray *items = command->items;
    g_autofree bool *settled = g_new0(bool, items->len + 1);
    size_t size = 0, room = 0;
    bool is_after_group = false;
    for (guint i = 0; i < items->len; i++) {
        const Item *item = items->pdata[i];
        Field field = item_field(item);
        is_after_group |= repeats(item);
        settled[i] =
            has_settled_place(item, is_after_group) && (!item->to_end || (is_data(item) && items->len == i + 1));
        size_t end = settled[i] ? field_end(&field) + (item->to_end ? packer->raws[i].bytes.size : 0) : 0;
        room = MAX(room, end);
        size = is_data(item) ? MAX(size, end) : size;
    }
    uint8_t *data = import_alloc(packer->import, size);
    g_autofree uint8_t *own = g_malloc0(room + 1), *defaults = g_malloc0(room + 1);
    for (guint i = 0; i < items->len; i++) {
        const Item *item = items->pdata[i];
        Field field = item_field(item);
        if (settled[i])
            fill_bits(item, own, !is_data(item));
        if (settled[i] && packer->raws[i].kind != VALUE_NONE)
            field_write(&field, packer->raws[i], defaults);
        if (settled[i] && is_data(item))
            field_write(&field, packer->raws[i], data);
    }
    guint count = 0;
    for (guint i = 0; i < items->len; i++) {
        Item *item = items->pdata[i];
        if (settled[i] && !is_data(item))
            settle_overlap(packer, item, (Bytes){own, room}, (Bytes){defaults, room});
        if (!(settled[i] && is_data(item)) && (item->at.anchor != AT_START || item->at.bits >= 0))
            items->pdata[count++] = item;
    }
    g_ptr_array_set_size(items, (int)count);
    command->data = (Bytes){data, size};
}

/* Names the arguments, and reads them back as a run would. */
static void check_arguments(Import *import, Definition *command)
{
    guint count = command->items->len;
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < count; i++) {
        Item *item = command->items->pdata[i];
        if (item->copies || (item->fixed && !item->identifies))
            item->name = import_text(import, "%s_%u", item->copies ? item->copies->name : "fixed", i + 1);
        item->least = item->fixed || item->copies ? NULL : item->least;
        item->most = item->fixed || item->copies ? NULL : item->most;
        item_settle_name(import, item, taken);
    }
    g_autofree Argument *arguments = g_new0(Argument, count + 1);
    for (guint i = 0; i < count; i++)
        item_read_as_argument(import, command->items->pdata[i], &arguments[i]);
    arguments_lay_out(&(Arguments){.items = arguments, .count = count}, import->scratch, command->data.size);
    if (input_fault_count(import->scratch))
        definition_leave_out(command, import_scratch_fault(import));
    if (count > ARGUMENTS_MOST)
        definition_leave_out(command, _("it has too many arguments"));
}

void command_lose(Import *import, const Definition *command, const char *why)
{
    import->lost_commands = true;
    import_lose(import, command->place,
                command->hazardous ? N_("hazardous command %s is left out: %s") : N_("command %s is left out: %s"),
                command->name, why);
}

/* With several, each gets a command NAME_APID. */
static void add_for_given_apids(Import *import, const Definition *command)
{
    const GArray *apids = import->given_apids;
    if (apids->len > 1)
        import_lose(import, command->place, "%s becomes a command for each --apid", command->name);
    for (guint i = 0; i < apids->len && import_step(import, command->place, 0); i++) {
        Definition *copy = memcpy(import_alloc(import, sizeof *copy), command, sizeof *copy);
        copy->id = g_array_index(apids, int, i);
        copy->name = apids->len > 1 ? import_text(import, "%s_%d", command->name, (int)copy->id) : command->name;
        g_ptr_array_add(import->commands, copy);
    }
}

void import_add_command(Import *import, Definition *command)
{
    g_autofree Value *raws = g_new0(Value, command->items->len + 1);
    const Packer packer = {import, command, raws};
    for (guint i = 0; i < command->items->len && !command->flaw; i++) {
        Item *item = command->items->pdata[i];
        if (item->flaw || item->step)
            leave_out(&packer, item, item->flaw ? item->flaw : _("the number of its values varies"));
        else if (item->length.of)
            open_item(&packer, item);
    }
    for (guint i = 0; i < command->items->len && !command->flaw; i++) {
        Item *item = command->items->pdata[i];
        if (item->measure.of)
            item->measure.of->referenced = true;
        settle_item(&packer, item, &raws[i]);
    }
    if (!command->flaw) {
        command->space_packet = read_header(&packer);
        command->id = command->space_packet ? command->id : first_identifier(&packer);
        for (guint i = 0; i < command->items->len && command->space_packet; i++) {
            Item *item = command->items->pdata[i];
            item->at.bits -= item->at.anchor == AT_START ? PRIMARY_HEADER_BITS : 0;
        }
        pack_data(&packer);
        check_arguments(import, command);
    }
    if (command->flaw)
        command_lose(import, command, command->flaw);
    else if (command->id < 0)
        add_for_given_apids(import, command);
    else
        g_ptr_array_add(import->commands, command);
}

/* The value of a counter is the number of rounds. If its raw value is not, it gets a name that says so. */
static void convert_counter(Import *import, Item *counter, Value factor, Value constant)
{
    Polynomial line = {.terms = {constant, factor}, .count = 2};
    import_lose(import, counter->place, "argument %s is now %s_count, and takes the number of elements", counter->name,
                counter->name);
    counter->name = import_text(import, "%s_count", counter->name);
    item_convert_polynomial(import, counter, counter->place, &line);
    counter->least = item_converted_text(import, counter, counter->least);
    counter->most = item_converted_text(import, counter, counter->most);
    counter->fallback = item_converted_text(import, counter, counter->fallback);
}

void command_repeat(Import *import, Definition *command, guint first, Item *counter, Value factor, Value constant)
{
    if (counter->counts || value_to_double(factor) <= 0 || counter->unconverted || item_is_calibrated(counter))
        counter->flaw = _("it cannot count the values that depend on it");
    else if (value_to_double(factor) != 1 || value_to_double(constant) != 0)
        convert_counter(import, counter, factor, constant);
    counter->counts = true;
    for (guint i = first; i < command->items->len; i++) {
        Item *item = command->items->pdata[i];
        /* A group within this one must have its counter here too, and that has just got one itself. */
        if (item->counter && !item->counter->counter)
            item->flaw = _("it repeats by two counters that stand side by side");
        item->counter = item->counter ? item->counter : counter;
    }
}
