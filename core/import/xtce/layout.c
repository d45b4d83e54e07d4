/* Lays out the entries of XTCE containers, for packets and commands alike. */
#include "import/xtce/xtce.h"

#include <string.h>

void builder_start(Builder *builder, Xtce *xtce, const Element *owner)
{
    *builder = (Builder){.xtce = xtce,
                         .import = xtce->import,
                         .definition = definition_new(xtce->import, owner->place, xtce_name(owner), xtce_scope(owner)),
                         .latest = g_hash_table_new(g_str_hash, g_str_equal),
                         .restrictions = g_array_new(FALSE, FALSE, sizeof(Comparison)),
                         .alarms = g_ptr_array_new()};
    builder->definition->description = xtce_description(owner);
}

void builder_clear(Builder *builder)
{
    g_clear_pointer(&builder->latest, g_hash_table_unref);
    g_clear_pointer(&builder->restrictions, g_array_unref);
    g_clear_pointer(&builder->alarms, g_ptr_array_unref);
    g_clear_pointer(&builder->arguments, g_hash_table_unref);
    g_clear_pointer(&builder->assignments, g_hash_table_unref);
}

Element *xtce_container(Xtce *xtce, const Element *from)
{
    const Element *section = from;
    while (section && !xml_is(section, "CommandMetaData"))
        section = section->parent;
    XtceKind own = section ? XTCE_COMMAND_CONTAINER : XTCE_CONTAINER,
             other = section ? XTCE_CONTAINER : XTCE_COMMAND_CONTAINER;
    Element *container = xtce_resolve(xtce, own, from, "containerRef", false);
    return container ? container : xtce_resolve(xtce, other, from, "containerRef", true);
}

void xtce_container_chain(Xtce *xtce, Element *container, GPtrArray *chain)
{
    while (container && import_step(xtce->import, container->place, (int)chain->len)) {
        container->seen = true;
        g_ptr_array_add(chain, container);
        const Element *base = xml_child(container, "BaseContainer");
        if (!base)
            return;
        container = xtce_container(xtce, base);
    }
    g_ptr_array_add(chain, NULL);
}

static void add_entries(Builder *builder, const Element *container, Position start, int depth);

static void add_container_entry(Builder *builder, Element *entry, int depth)
{
    Element *container = xtce_container(builder->xtce, entry);
    if (builder->arguments)
        import_lose(builder->import, entry->place,
                    "%s has the bytes of this entry, as XTCE says; Yamcs leaves them out", builder->definition->name);
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    xtce_container_chain(builder->xtce, container, chain);
    Position start = builder->cursor;
    for (guint i = chain->len; i--;)
        add_entries(builder, chain->pdata[i], start, depth + 1);
}

static void add_parameter_entry(Builder *builder, Element *entry, int depth)
{
    Target target = xtce_target(builder->xtce, entry);
    Element *parameter = target.parameter;
    Element *type =
        parameter ? xtce_resolve(builder->xtce, XTCE_PARAMETER_TYPE, parameter, "parameterTypeRef", false) : NULL;
    if (parameter)
        parameter->seen = true;
    if (!parameter || target.name != xtce_name(parameter)) {
        builder_give_up(builder, entry, target.name, _("there is no such parameter"));
        return;
    }
    Subject subject = {.owner = parameter,
                       .name = target.name,
                       .description = xtce_description(parameter),
                       .entry = entry,
                       .depth = depth};
    subject.value = xml_attribute(parameter, "initialValue");
    builder_add_value(builder, subject, type);
}

static void add_argument_entry(Builder *builder, Element *entry, int depth)
{
    const char *reference = xml_attribute_or(entry, "argumentRef", xml_attribute_or(entry, "parameterRef", ""));
    const char *name = strrchr(reference, '/') ? strrchr(reference, '/') + 1 : reference;
    Element *argument = builder->arguments ? g_hash_table_lookup(builder->arguments, name) : NULL;
    Element *type =
        argument ? xtce_resolve(builder->xtce, XTCE_ARGUMENT_TYPE, argument, "argumentTypeRef", false) : NULL;
    if (argument && !type)
        type = xtce_resolve(builder->xtce, XTCE_PARAMETER_TYPE, argument, "argumentTypeRef", false);
    if (!argument) {
        builder_give_up(builder, entry, name, _("there is no such argument"));
        return;
    }
    argument->data = builder->definition;
    const char *assigned = g_hash_table_lookup(builder->assignments, name);
    builder_add_value(builder,
                      (Subject){.owner = argument,
                                .name = name,
                                .description = xtce_description(argument),
                                .value = assigned ? assigned : xml_attribute(argument, "initialValue"),
                                .entry = entry,
                                .depth = depth,
                                .assigned = assigned != NULL},
                      type);
}

/* Goes in as numbers of up to 64 bits, which can start at any bit. The value fills the field from its low end. */
static void add_fixed_entry(Builder *builder, Element *entry, int depth)
{
    const char *hex = xml_attribute_or(entry, "binaryValue", ""), *name = xml_attribute_or(entry, "name", entry->name);
    hex += g_str_has_prefix(hex, "0x") ? 2 : 0;
    int64_t digits = (int64_t)strlen(hex);
    int64_t left = xtce_integer(builder->xtce, entry, xml_attribute(entry, "sizeInBits"), 4 * digits);
    if (!digits || hex[strspn(hex, "0123456789abcdefABCDEF")] || left <= 0)
        builder_give_up(builder, entry, name, _("its binaryValue is not hex, or it has no size"));
    while (left > 0 && import_step(builder->import, entry->place, depth)) {
        int64_t bits = (left - 1) % 64 + 1;
        left -= bits;
        uint64_t number = 0;
        for (int64_t i = MAX(digits - left / 4 - 16, 0); i < digits - left / 4; i++)
            number = number << 4 | (g_ascii_xdigit_value(hex[i]) & 0xF);
        number &= UINT64_MAX >> (64 - bits);
        layout_add(builder->import, builder->definition, &builder->cursor,
                   &(Item){.name = name,
                           .place = entry->place,
                           .length = amount_fixed(bits),
                           .fixed = true,
                           .fallback = import_number(builder->import, value_integer(number))});
    }
}

static void add_once(Builder *builder, Element *entry, int depth)
{
    static const struct {
        const char *element;
        void (*add)(Builder *builder, Element *entry, int depth);
    } KINDS[] = {{"ParameterRefEntry", add_parameter_entry},    {"ArrayParameterRefEntry", add_parameter_entry},
                 {"ContainerRefEntry", add_container_entry},    {"ArgumentRefEntry", add_argument_entry},
                 {"ArrayArgumentRefEntry", add_argument_entry}, {"FixedValueEntry", add_fixed_entry}};
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++)
        if (xml_is(entry, KINDS[i].element)) {
            KINDS[i].add(builder, entry, depth);
            return;
        }
    Position start = builder->cursor;
    int64_t bits = xtce_integer(builder->xtce, entry, xml_attribute(entry, "sizeInBits"), 0);
    builder_give_up(builder, entry, xml_attribute_or(entry, "parameterRef", entry->name),
                    import_text(builder->import, _("satrun has no %s"), entry->name));
    xml_see_all(entry);
    if (bits > 0)
        builder->cursor = (Position){start.anchor, start.item, start.bits + bits};
}

static void add_repeated(Builder *builder, Element *entry, Amount count, int64_t gap, int depth)
{
    Definition *definition = builder->definition;
    guint first = definition->items->len;
    Position start = builder->cursor;
    if (!count.of && count.constant <= 0)
        return;
    add_once(builder, entry, depth);
    if (!count.of && count.constant == 1)
        return;
    if (layout_repeat(definition, first, start, &builder->cursor, count, gap))
        return;
    if (count.of)
        layout_abandon(definition, first, &builder->cursor, _("it is repeated or optional, and its size varies"));
    for (int64_t i = 1; !count.of && i < count.constant && import_step(builder->import, entry->place, depth); i++) {
        builder->cursor.bits += gap;
        add_once(builder, entry, depth);
    }
}

/* Whether the packet's own restrictions settle that a parameter equals a value: 1, 0, or -1 if they do not. */
static int settled_by_restrictions(const Builder *builder, Item *item, const char *raw)
{
    for (guint i = 0; i < builder->restrictions->len; i++) {
        const Comparison *each = &g_array_index(builder->restrictions, Comparison, i);
        bool is_choice = each->alternative || (i + 1 < builder->restrictions->len && each[1].alternative);
        Condition known;
        if (!is_choice && builder_find(builder, each->target) == item &&
            !xtce_raw_condition(builder->import, each, item, &known) && known.sign[0] == '=')
            return xtce_is_same_value(known.raw, raw);
    }
    return item->fixed && item->fallback && !item->conversion ? xtce_is_same_value(item->fallback, raw) : -1;
}

/* A parameter that no packet carries, such as a setting of the mission, keeps its initial value. */
static bool read_setting(Builder *builder, const Comparison *comparison, Amount *included)
{
    Element *parameter = comparison->target.parameter;
    const Element *type = xtce_resolve(builder->xtce, XTCE_PARAMETER_TYPE, parameter, "parameterTypeRef", false);
    const char *value =
        xml_attribute_or(parameter, "initialValue", xtce_type_attribute(builder->xtce, type, "initialValue"));
    const char *source = xml_attribute_or(xml_child(parameter, "ParameterProperties"), "dataSource", "telemetered");
    if (!value || g_str_equal(source, "telemetered") || !comparison->value || !comparison->calibrated ||
        strpbrk(comparison->sign, "<>"))
        return false;
    import_lose(builder->import, comparison->node->place, "%s is taken to keep its initial value, %s",
                comparison->target.name, value);
    *included = amount_fixed(xtce_is_same_value(value, comparison->value) == (comparison->sign[0] == '='));
    return true;
}

/* An IncludeCondition as a count of 0 or 1. That works if it is settled, or asks for a one-bit flag to be set. */
static const char *read_include_condition(Builder *builder, Element *criteria, Amount *included)
{
    g_autoptr(GArray) comparisons = g_array_new(FALSE, FALSE, sizeof(Comparison));
    const char *flaw = xtce_read_criteria(builder->xtce, criteria, comparisons);
    const char *beyond = _("its IncludeCondition decides whether it is there");
    if (flaw || comparisons->len != 1)
        return beyond;
    const Comparison *comparison = (const Comparison *)comparisons->data;
    if (!builder_find(builder, comparison->target))
        return read_setting(builder, comparison, included) ? NULL : beyond;
    Condition test;
    if (xtce_raw_condition(builder->import, comparison, builder_find(builder, comparison->target), &test) ||
        strpbrk(test.sign, "<>"))
        return beyond;
    bool negated = test.sign[0] == '!';
    int equal = settled_by_restrictions(builder, test.item, test.raw);
    *included = equal >= 0 ? amount_fixed(equal != negated) : (Amount){test.item, 1, 0};
    bool is_flag = test.item->type == FIELD_UINT && test.item->length.constant == 1 &&
                   xtce_is_same_value(test.raw, negated ? "0" : "1");
    return equal >= 0 || is_flag ? NULL : beyond;
}

static const char *read_count(Builder *builder, Element *entry, Amount *count, Amount *gap)
{
    Element *repeat = xml_child(entry, "RepeatEntry"), *condition = xml_child(entry, "IncludeCondition");
    Element *offset = xml_child(repeat, "Offset");
    Amount included = amount_fixed(1);
    const char *flaw = condition ? read_include_condition(builder, condition, &included) : NULL;
    xml_see_all(condition);
    if (!flaw && repeat)
        flaw = builder_amount(builder, xml_child(repeat, "Count"), count);
    if (!flaw && builder->arguments && (count->of || count->constant != 1 || included.of || !included.constant))
        flaw = _("it is repeated or optional, and systems differ in what they then send");
    if (!flaw && offset && offset->child)
        flaw = builder_amount(builder, offset, gap);
    if (!flaw && (gap->of || (repeat && included.of)))
        flaw = _("the way that it repeats varies");
    if (included.of || !included.constant)
        *count = included;
    return flaw;
}

/* With containerEnd, the location is that of the entry's end, so its start is known only afterwards. */
static void move_to_end(Builder *builder, guint first, int64_t margin)
{
    Definition *definition = builder->definition;
    if (builder->cursor.anchor != AT_START) {
        layout_abandon(definition, first, &builder->cursor, _("it is placed from the end, and its size varies"));
        return;
    }
    for (guint i = first; i < definition->items->len; i++) {
        Item *item = definition->items->pdata[i];
        item->at = (Position){AT_PACKET_END, NULL, item->at.bits - builder->cursor.bits - margin};
    }
    builder->cursor = (Position){AT_PACKET_END, NULL, -margin};
}

static void add_entry(Builder *builder, Element *entry, Position start, int depth)
{
    Element *location = xml_child(entry, "LocationInContainerInBits");
    const char *from = xml_attribute_or(location, "referenceLocation", "previousEntry");
    Amount shift = amount_fixed(0), count = amount_fixed(1), gap = amount_fixed(0);
    const char *flaw = location ? builder_amount(builder, location, &shift) : NULL;
    bool from_start = g_str_equal(from, "containerStart"), from_end = g_str_equal(from, "containerEnd") && !depth;
    if (!flaw && (shift.of || !(from_start || from_end || g_str_equal(from, "previousEntry"))))
        flaw = shift.of ? _("its location varies") : import_text(builder->import, _("it is placed from %s"), from);
    if (!flaw && from_start && builder->has_moved)
        flaw = _("it is placed from the start, after something whose size varies");
    flaw = flaw ? flaw : read_count(builder, entry, &count, &gap);
    if (!flaw && !count.of && count.constant <= 0)
        return;
    guint first = builder->definition->items->len;
    if (from_start || from_end)
        builder->cursor = from_start ? start : (Position){0};
    builder->cursor.bits += from_end ? 0 : shift.constant;
    add_repeated(builder, entry, flaw ? amount_fixed(1) : count, gap.constant, depth);
    if (flaw)
        layout_abandon(builder->definition, first, &builder->cursor, flaw);
    else if (from_end)
        move_to_end(builder, first, shift.constant);
}

static void add_entries(Builder *builder, const Element *container, Position start, int depth)
{
    if (!container) {
        builder->cursor.anchor = AT_UNKNOWN;
        if (builder->arguments)
            definition_leave_out(builder->definition, _("one of its containers is not defined"));
    }
    if (builder->arguments)
        definition_leave_out(builder->definition,
                             xtce_computed_bytes(builder->import, xml_child(container, "BinaryEncoding")));
    const Element *list = xml_child(container, "EntryList");
    for (Element *entry = list ? list->child : NULL; entry && import_step(builder->import, entry->place, depth);
         entry = entry->next) {
        entry->seen = true;
        add_entry(builder, entry, start, depth);
    }
}

void builder_add_containers(Builder *builder, const GPtrArray *chain)
{
    for (guint i = chain->len; i--;) {
        Element *criteria = xml_child(xml_child(chain->pdata[i], "BaseContainer"), "RestrictionCriteria");
        definition_leave_out(builder->definition, xtce_read_criteria(builder->xtce, criteria, builder->restrictions));
    }
    for (guint i = chain->len; i--;)
        add_entries(builder, chain->pdata[i], (Position){0}, 0);
}
