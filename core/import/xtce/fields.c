/* Turns one XTCE parameter or argument into fields: one for each member and element. */
#include "dictionary/text_form.h"
#include "import/xtce/xtce.h"

#include <string.h>

void builder_give_up(Builder *builder, const Element *node, const char *name, const char *why)
{
    layout_add(builder->import, builder->definition, &builder->cursor,
               &(Item){.name = name, .place = node->place, .flaw = why});
}

/* A member of an aggregate may name another by the last part of its name. */
static Item *find_member(const Builder *builder, const char *name)
{
    g_autofree char *whole = g_strdup(builder->at_hand ? builder->at_hand : "");
    Item *found = NULL;
    for (char *dot; !found && (dot = strrchr(whole, '.'));) {
        *dot = '\0';
        g_autofree char *member = g_strconcat(whole, ".", name, NULL);
        found = g_hash_table_lookup(builder->latest, member);
    }
    return found;
}

static const char *dynamic_amount(Builder *builder, const Element *dynamic, Amount *amount)
{
    const Element *parameter = xml_child(dynamic, "ParameterInstanceRef"),
                  *argument = xml_child(dynamic, "ArgumentInstanceRef");
    const Element *line = xml_child(dynamic, "LinearAdjustment");
    Target target = parameter ? xtce_target(builder->xtce, parameter)
                              : (Target){NULL, xml_attribute_or(argument, "argumentRef", "")};
    Item *of = (argument ? find_member(builder, target.name) : NULL) ?: builder_find(builder, target);
    if (!of)
        return import_text(builder->import, _("it depends on %s, which does not come before it"), target.name);
    if (xtce_is_earlier(builder->xtce, parameter))
        return import_text(builder->import, _("it depends on an earlier value of %s"), target.name);
    if ((of->unconverted || item_is_calibrated(of)) &&
        xml_flag(parameter ? parameter : argument, "useCalibratedValue", true))
        return import_text(builder->import, _("it depends on the converted value of %s"), target.name);
    Value terms[2];
    Wide factor, constant;
    if (!value_parse(xml_attribute_or(line, "slope", "1"), &terms[0]) ||
        !value_parse(xml_attribute_or(line, "intercept", "0"), &terms[1]) || !value_to_integer(terms[0], &factor) ||
        !value_to_integer(terms[1], &constant) || !is_modest(factor) || !is_modest(constant))
        return _("its LinearAdjustment is not in whole numbers");
    *amount = (Amount){of, (int64_t)factor, (int64_t)constant};
    Value known = of->fixed && of->fallback ? item_raw(builder->import, of, of->fallback) : value_none();
    if (known.kind == VALUE_INTEGER && is_modest(known.integer * factor + constant))
        *amount = amount_fixed((int64_t)(known.integer * factor + constant));
    return NULL;
}

const char *builder_amount(Builder *builder, Element *holder, Amount *amount)
{
    const char *fixed = xml_child_text(holder, "FixedValue");
    const Element *dynamic = xml_child(holder, "DynamicValue");
    xml_see_all(holder);
    if (dynamic)
        return dynamic_amount(builder, dynamic, amount);
    if (!fixed)
        return _("its size or count is neither a FixedValue nor a DynamicValue");
    *amount = amount_fixed(xtce_integer(builder->xtce, holder, fixed, 0));
    return NULL;
}

static Item *add_item(Builder *builder, const Item *model)
{
    Item *item = layout_add(builder->import, builder->definition, &builder->cursor, model);
    g_hash_table_insert(builder->latest, (char *)item->name, item);
    return item;
}

/* Text that starts with its own size, in a buffer of `item`'s fixed length if it has one. */
static void add_sized_text(Builder *builder, Item item, const Element *leading)
{
    Position end = builder->cursor;
    end.bits += item.length.constant;
    bool has_buffer = item.length.constant > 0;
    Item size = {.name = import_text(builder->import, "%s_size", item.name),
                 .place = item.place,
                 .length = amount_fixed(
                     xtce_integer(builder->xtce, leading, xml_attribute(leading, "sizeInBitsOfSizeTag"), 16))};

    item.length = (Amount){add_item(builder, &size), 8, 0};
    add_item(builder, &item);
    if (has_buffer)
        builder->cursor = end;
}

/* A string ends at a NUL anyway, so that needs saying only where it gives the field's length. */
static void set_text_form(Import *import, Item *item, const Element *end, bool is_open)
{
    const char *hex = end && end->text && end->text[0] ? end->text : "00",
               *charset = item->encoding ? item->encoding : "";
    if (hex[strspn(hex, "0")])
        item->terminator = import_text(import, "0x%s", hex);
    else if (end && is_open)
        item->terminator = strstr(charset, "UTF-32") ? "00 00 00 00" : strstr(charset, "UTF-16") ? "00 00" : "0x00";
    if ((item->terminator || item->encoding) &&
        !text_form_read(
            (Cell){import->scratch, NOWHERE, "encoding", charset, false},
            (Cell){import->scratch, NOWHERE, "TerminationChar", item->terminator ? item->terminator : "", false}))
        item->flaw = import_scratch_fault(import);
}

static void add_packet_text(Builder *builder, Item item, const Element *leading, const Element *end, bool is_open)
{
    if (item.type == FIELD_STRING)
        set_text_form(builder->import, &item, leading ? NULL : end, is_open);
    if (leading && item.length.of) {
        /* What follows stands after the buffer, so that is a field too. */
        Position start = builder->cursor;
        Item *buffer = add_item(builder, &(Item){.name = import_text(builder->import, "%s_buffer", item.name),
                                                 .place = item.place,
                                                 .type = FIELD_BYTES,
                                                 .length = item.length});
        builder->cursor = start;
        item.length = amount_fixed(0);
        add_sized_text(builder, item, leading);
        builder->cursor = (Position){AT_ITEM_END, buffer, 0};
        return;
    }
    if (leading) {
        add_sized_text(builder, item, leading);
        return;
    }
    item.to_end = is_open;
    Item *added = add_item(builder, &item);
    if (is_open)
        builder->cursor = item.terminator ? (Position){AT_ITEM_END, added, 0} : (Position){.anchor = AT_UNKNOWN};
}

static void add_text(Builder *builder, Item item, const Element *encoding)
{
    Element *size = xml_child(encoding, "SizeInBits");
    size = size ? size : xml_child(encoding, "Variable");
    Element *fixed = xml_child(size, "Fixed");
    const Element *leading = xml_child(size, "LeadingSize"), *end = xml_child(size, "TerminationChar");
    const char *reference =
        xml_attribute(xml_child(xml_child(size, "DynamicValue"), "ParameterInstanceRef"), "parameterRef");
    /* Yamcs writes this name where the schema demands a size that the text does not have. */
    bool is_open = (!fixed && !xml_child(size, "FixedValue") && (leading || end) && !xml_child(size, "DynamicValue")) ||
                   g_strcmp0(reference, "_yamcs_ignore") == 0;
    if (!is_open)
        item.flaw = builder_amount(builder, fixed ? fixed : size, &item.length);
    xml_see_all(size);
    add_packet_text(builder, item, leading, end, is_open);
}

/* In a command, a parameter has the value that the containers are restricted to. */
static void give_value(const Builder *builder, Subject subject, const Element *type, Item *item)
{
    const char *value = subject.value ? subject.value : xtce_type_attribute(builder->xtce, type, "initialValue");
    item->fallback = subject.is_blank ? NULL : xtce_value(builder->import, item, value);
    item->fixed = subject.assigned;
    for (guint i = 0; i < builder->restrictions->len; i++) {
        const Comparison *each = &g_array_index(builder->restrictions, Comparison, i);
        if (each->target.parameter != subject.owner || !g_str_equal(each->target.name, subject.name) ||
            each->sign[0] != '=' || !each->value || each->alternative)
            continue;
        value = xtce_value(builder->import, item, each->value);
        item->fallback = each->calibrated ? value : item_converted_text(builder->import, item, value);
        item->fixed = true;
    }
    item->identifies = item->fixed;
    if (!item->fixed && xml_is(subject.owner, "Parameter"))
        import_lose(builder->import, subject.owner->place,
                    "%s is now an argument: satrun sends no parameter's present value", subject.name);
}

static void add_simple(Builder *builder, Subject subject, Element *type)
{
    Item item = *xtce_simple_type(builder->xtce, type, subject.name);
    if (item.unconverted && item.name != subject.name)
        import_lose(builder->import, subject.owner->place, "%s keeps its raw value, as %s does", subject.name,
                    item.name);
    item.name = subject.name;
    if (item.source && !item.unconverted && (item.source != subject.owner || subject.name != xtce_name(subject.owner)))
        item_keep_raw(builder->import, &item, subject.owner->place, _("another parameter selects its calibrator"));
    item.description = subject.description ? subject.description : item.description;
    item.scope = xtce_scope(subject.owner);
    item.source = subject.owner;
    item.place = subject.owner->place;
    if (builder->arguments) {
        give_value(builder, subject, type, &item);
        builder_add_argument(builder, item, type);
    } else if (item_is_number(&item))
        xtce_note_alarm_conditions(builder, type, add_item(builder, &item));
    else
        add_text(builder, item, xtce_encoding(builder->xtce, type));
}

static Element *part_type(const Builder *builder, const Element *type, const Element *from, const char *attribute)
{
    bool of_argument = xml_is(type->parent, "ArgumentTypeSet");
    Element *found = of_argument ? xtce_resolve(builder->xtce, XTCE_ARGUMENT_TYPE, from, attribute, false) : NULL;
    return found ? found : xtce_resolve(builder->xtce, XTCE_PARAMETER_TYPE, from, attribute, true);
}

static void add_members(Builder *builder, Subject whole, const Element *type)
{
    XML_EACH (member, xtce_type_child(builder->xtce, type, "MemberList"), "Member") {
        const char *description = xtce_description(member);
        builder_add_value(builder,
                          (Subject){.owner = whole.owner,
                                    .name = import_text(builder->import, "%s.%s", whole.name, xtce_name(member)),
                                    .description = description ? description : whole.description,
                                    .value = xml_attribute(member, "initialValue"),
                                    .depth = whole.depth + 1,
                                    .is_blank = whole.is_blank},
                          part_type(builder, type, member, "typeRef"));
    }
}

static void add_dimension(Builder *builder, Subject subject, Element *element, Element *dimension)
{
    if (!dimension) {
        builder_add_value(builder, subject, element);
        return;
    }
    Amount low = amount_fixed(0), count = low;
    Element *from = xml_child(dimension, "StartingIndex");
    const char *flaw = from ? builder_amount(builder, from, &low) : NULL;
    bool is_size = xml_is(dimension, "Size");
    flaw = flaw ? flaw : builder_amount(builder, is_size ? dimension : xml_child(dimension, "EndingIndex"), &count);
    if (flaw || low.of) {
        builder_give_up(builder, dimension, subject.name, flaw ? flaw : _("its first index varies"));
        return;
    }
    count.constant += is_size ? 0 : 1 - low.constant;
    subject.depth++;
    Definition *definition = builder->definition;
    if (count.of || count.constant > IMPORT_MAX_ELEMENTS) {
        guint first = definition->items->len;
        Position start = builder->cursor;
        add_dimension(builder, subject, element, xml_next(dimension));
        if (builder->arguments && count.of) {
            command_repeat(builder->import, definition, first, count.of, value_integer(count.factor),
                           value_integer(count.constant));
            builder->has_moved = true;
        } else if (!layout_repeat(definition, first, start, &builder->cursor, count, 0))
            layout_abandon(definition, first, &builder->cursor, _("it is in an array whose elements vary in size"));
        return;
    }
    const char *name = subject.name;
    for (int64_t i = 0; i < count.constant && import_step(builder->import, dimension->place, subject.depth); i++) {
        subject.name = import_text(builder->import, "%s[%" G_GINT64_FORMAT "]", name, low.constant + i);
        add_dimension(builder, subject, element, xml_next(dimension));
    }
}

static void add_array(Builder *builder, Subject subject, const Element *type)
{
    Element *of_type = xml_child(type, "DimensionList"), *of_entry = xml_child(subject.entry, "DimensionList");
    const Element *list = of_entry ? of_entry : of_type;
    Element *dimension = xml_child(list, "Dimension") ?: xml_child(list, "Size");
    xml_see_all(of_type);
    subject.entry = NULL;
    subject.value = NULL;
    if (dimension)
        add_dimension(builder, subject, part_type(builder, type, type, "arrayTypeRef"), dimension);
    else
        builder_give_up(builder, type, subject.name, _("its array has no DimensionList"));
}

void builder_add_value(Builder *builder, Subject subject, Element *type)
{
    if (!import_step(builder->import, subject.owner->place, subject.depth))
        return;
    if (!type) {
        builder_give_up(builder, subject.owner, subject.name, _("its type is not defined"));
        return;
    }
    bool is_array = g_str_has_prefix(type->name, "Array"), is_aggregate = g_str_has_prefix(type->name, "Aggregate");
    if ((is_array || is_aggregate) && subject.assigned) {
        builder_give_up(builder, subject.owner, subject.name, _("satrun cannot assign a whole array or aggregate"));
        return;
    }
    if ((is_array || is_aggregate) && builder->arguments &&
        (subject.value || xtce_type_attribute(builder->xtce, type, "initialValue"))) {
        import_lose(builder->import, subject.owner->place, "the initialValue of the whole of %s is left out",
                    subject.name);
        subject.is_blank = true;
    }
    builder->at_hand = subject.name;
    if (is_array)
        add_array(builder, subject, type);
    else if (is_aggregate)
        add_members(builder, subject, type);
    else
        add_simple(builder, subject, type);
}
