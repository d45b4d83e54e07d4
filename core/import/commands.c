/* Makes a command's fields into an id, data and arguments. A command whose bytes are in doubt is left out whole. */
#include "dictionary/arguments.h"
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

static bool settle_item(const Packer *packer, Item *item, bool is_last, Value *raw)
{
    Import *import = packer->import;
    if (item->length.of && is_last) {
        import_lose(import, item->place, "%s: you must give the size of %s in %s", packer->command->name, item->name,
                    item->length.of->name);
        item->length.of->fallback = item->length.of->fixed ? item->length.of->fallback : NULL;
        item->fallback = NULL;
        item->length = amount_fixed(0);
        item->to_end = true;
    }
    if (item->at.anchor != AT_START || item->length.of || (item->to_end && (!is_last || item->length.constant)))
        return leave_out(packer, item, "its size or place varies");
    const char *flaw = item_flaw(import, item);
    Field field = item_field(item);
    if (flaw || field_end(&field) >= ARGUMENTS_MAX_END)
        return leave_out(packer, item, flaw ? flaw : "it ends beyond 1 MiB");
    if (item->fixed) {
        bool is_blank = item->fallback && !item->fallback[0] && !item_is_number(item);
        *raw = is_blank ? value_text("", 0) : item_raw(import, item, item->fallback ?: "");
        return raw->kind != VALUE_NONE ||
               leave_out(packer, item, import_text(import, "'%s' is no value for it", item->fallback ?: ""));
    }
    if (item->unconverted || (item->conversion && !item->parsed))
        take_raw_values(import, item);
    if (item->fallback && !item->fallback[0])
        import_lose_kind(import, item->place, "an empty default is left out, so a procedure must give this argument");
    flaw = item_try_as_argument(import, item, raw);
    if (!flaw)
        return true;
    item->fallback = NULL;
    const char *deeper = item_try_as_argument(import, item, raw);
    if (!deeper)
        import_lose(import, item->place, "argument %s loses its %s", item->name, flaw);
    return !deeper || leave_out(packer, item, deeper);
}

static bool is_in_header(const Item *item)
{
    return item->at.bits < PRIMARY_HEADER_BITS;
}

static void note_header_losses(const Packer *packer, const PrimaryHeader *header)
{
    const Definition *command = packer->command;
    bool segmented = (header->bytes[2] ^ UNSEGMENTED) & header->known[2] & UNSEGMENTED;
    if ((header->known[0] & ~header->bytes[0] & TYPE_COMMAND) || segmented)
        import_lose(packer->import, command->place,
                    "%s goes out as an unsegmented command packet, unlike its definition", command->name);
    for (guint i = 0; i < command->items->len; i++) {
        const Item *item = command->items->pdata[i];
        if (is_in_header(item) && !item->fixed)
            import_lose_kind(packer->import, item->place,
                             "this argument is left out: the adapter writes the primary header");
    }
}

/* Takes the id from the primary header. False if the command has none. */
static bool read_header(const Packer *packer)
{
    Definition *command = packer->command;
    PrimaryHeader header = {0};
    bool names_apid = false, whole = true;
    int64_t end = 0;
    for (guint i = 0; i < command->items->len; i++) {
        const Item *item = command->items->pdata[i];
        names_apid |= item->at.bits == APID_OFFSET && item->length.constant == APID_BITS;
        whole &= !is_in_header(item) || (!item->to_end && item->at.bits + item->length.constant <= PRIMARY_HEADER_BITS);
        end = MAX(end, item->at.bits + item->length.constant);
        header_learn(&header, item, packer->raws[i]);
    }
    /* Three 16-bit numbers are a header only if the first says "command". */
    bool says_command = header_apid(&header) >= 0 && (header.bytes[0] & TYPE_COMMAND);
    if (!layout_has_primary_header(command) || !whole || end < PRIMARY_HEADER_BITS || !(names_apid || says_command))
        return false;
    command->id = header_apid(&header);
    bool is_version_0 = header.bytes[0] >> 5 == 0;
    if (command->id < 0 && is_version_0)
        command->id = packer->import->assumed_apid;
    if (command->id < 0)
        definition_leave_out(command, is_version_0 ? "it has no fixed APID; --apid gives it one"
                                                   : "its packet version is not 0");
    else
        note_header_losses(packer, &header);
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

/* Writes the fixed items from bit `start` on into the data, and leaves only the arguments as items. */
static void pack(const Packer *packer, int64_t start)
{
    Definition *command = packer->command;
    size_t size = 0;
    for (guint i = 0; i < command->items->len; i++) {
        Item *item = command->items->pdata[i];
        item->at.bits -= start;
        Field field = item_field(item);
        if (item->fixed && item->at.bits >= 0)
            size = MAX(size, field_end(&field) + (item->to_end ? packer->raws[i].bytes.size : 0));
    }
    uint8_t *data = import_alloc(packer->import, size);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree Argument *arguments = g_new0(Argument, command->items->len + 1);
    guint count = 0;
    for (guint i = 0; i < command->items->len; i++) {
        Item *item = command->items->pdata[i];
        Field field = item_field(item);
        if (item->at.bits >= 0 && !item->fixed) {
            item_settle_name(packer->import, item, taken);
            arguments[count] = (Argument){.name = item->name, .field = field};
            command->items->pdata[count++] = item;
        } else if (item->at.bits >= 0 && (item_is_number(item) || packer->raws[i].bytes.size)) {
            field_write(&field, packer->raws[i], data);
        }
    }
    g_ptr_array_set_size(command->items, (int)count);
    command->data = (Bytes){data, size};
    arguments_lay_out(&(Arguments){.items = arguments, .count = count}, packer->import->scratch, 0);
    if (input_fault_count(packer->import->scratch))
        definition_leave_out(command, import_scratch_fault(packer->import));
}

void import_add_command(Import *import, Definition *command)
{
    g_autofree Value *raws = g_new0(Value, command->items->len + 1);
    const Packer packer = {import, command, raws};
    for (guint i = 0; i < command->items->len && !command->flaw; i++) {
        const Item *item = command->items->pdata[i];
        if (item->flaw || item->step)
            leave_out(&packer, item, item->flaw ? item->flaw : "the number of its values varies");
    }
    /* Backwards, since the last argument can take the default from the one that holds its size. */
    for (guint i = command->items->len; i-- && !command->flaw;)
        settle_item(&packer, command->items->pdata[i], i + 1 == command->items->len, &raws[i]);
    if (!command->flaw) {
        command->space_packet = read_header(&packer);
        command->id = command->space_packet ? command->id : first_identifier(&packer);
        pack(&packer, command->space_packet ? PRIMARY_HEADER_BITS : 0);
    }
    if (command->flaw)
        import_lose(import, command->place, "%scommand %s is left out: %s", command->hazardous ? "hazardous " : "",
                    command->name, command->flaw);
    else
        g_ptr_array_add(import->commands, command);
}

static bool is_beyond(const char *method, Value value, Value least, Value most)
{
    Ordering low = value_compare(value, least), high = value_compare(value, most);
    if (g_str_equal(method, "inc") || g_str_equal(method, "dec"))
        return value_compare(value, value_subtract(most, least)) == ORDER_GREATER;
    return (low == ORDER_LESS && method[0] != 'g' && method[0] != 'n') ||
           (high == ORDER_GREATER && method[0] != 'l' && method[0] != 'n') ||
           (low == ORDER_EQUAL && g_str_equal(method, "lt")) || (high == ORDER_EQUAL && g_str_equal(method, "gt"));
}

const char *expectation_flaw(Import *import, const Expectation *expectation)
{
    const Item *item = expectation->item;
    const char *text = expectation->value;
    if (item->owner->flaw)
        return import_text(import, "packet %s is not recognised", item->owner->name);
    const Item *other = expectation->other;
    if (item->unconverted || (other ? other->unconverted : !text))
        return import_text(import, "a conversion stands in the way of judging %s", item->name);
    if (other)
        return item_is_number(item) && item_is_number(other) ? NULL : "it compares two parameters that are not numbers";
    if (text[0] == '@' || text[0] == '$')
        return import_text(import, "'%s' would be taken for a name", text);
    bool is_equality = g_str_equal(expectation->method, "eq") || g_str_equal(expectation->method, "ne");
    Value value, least, most;
    Field field = item_field(item);
    bool sound;
    if (!item_is_number(item))
        sound = is_equality && item_raw(import, item, text).kind != VALUE_NONE;
    else if (!value_parse(text, &value))
        sound = is_equality && conversion_find_label(item->parsed, text);
    else if (is_equality && !item_is_calibrated(item) && !expectation->tolerance)
        sound = field_accepts(&field, value, NULL);
    else
        sound = (item->conversion && !item->parsed) || !conversion_range(item->parsed, &field, &least, &most) ||
                !is_beyond(expectation->method, value, least, most);
    return sound ? NULL : import_text(import, "%s cannot be %s '%s'", item->name, expectation->method, text);
}

bool expectation_of_arrival(const Definition *packet, const char *when, Expectation *expectation)
{
    for (guint i = 0; packet && !packet->flaw && i < packet->items->len; i++) {
        const Item *item = packet->items->pdata[i];
        if (item->kept && item->type == FIELD_UINT && !item_is_calibrated(item) && item->at.anchor == AT_START) {
            *expectation = (Expectation){item, "ge", "0", NULL, when, NULL};
            return true;
        }
    }
    return false;
}

void command_lose_precondition(Import *import, Definition *command, Place place, const char *why)
{
    command->hazardous = true;
    import_lose(import, place, "%s is marked hazardous, as a condition for sending it is left out: %s", command->name,
                why);
}

int64_t command_fix_counter(Import *import, const Definition *command, Item *counter)
{
    Value raw = counter->fallback && !counter->flaw ? item_raw(import, counter, counter->fallback) : value_none();
    bool has_own = raw.kind == VALUE_INTEGER && raw.integer >= !counter->fixed && raw.integer <= IMPORT_MAX_ELEMENTS;
    int64_t times = has_own ? (int64_t)raw.integer : 1;
    if (!has_own && counter->fixed)
        counter->flaw = "it is no count of up to 4,096";
    if (!counter->fixed)
        import_lose(import, counter->place, "%s of %s is fixed at %d: the length of a command cannot vary",
                    counter->name, command->name, (int)times);
    counter->fixed = true;
    counter->fallback = has_own ? counter->fallback : "1";
    return times;
}
