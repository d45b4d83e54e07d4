/* The conformance checks of adapters, and of layers beneath one. */
#include "conformance/check_link.h"
#include "plugin/signature.h"

enum {
    MESSAGE_ID = 1,
    REFUSAL_CODE = 3,
    PLAIN_SIZE = 12,
    JUNK_ROUNDS = 1500,
    LONGEST_CUT_FRAME = 2048,
    MOST_TICKS = 10000
};

static const char *const KIND_NAMES[] = {
    [SATRUN_TELEMETRY] = "packet", [SATRUN_COMMAND] = "command", [SATRUN_REPLY] = "reply"};

static uint32_t last_kind(const CheckedItem *item)
{
    return item->use->traits.replies ? SATRUN_REPLY : SATRUN_COMMAND;
}

static bool link_cycle(CheckedItem *item, GError **error)
{
    g_auto(CheckedLink) link = {0};
    if (!checked_link_open(&link, item, false, error))
        return false;
    Adapter *adapter = link.ground.adapter;
    for (int i = 0; i < 3 && adapter_next_tick(adapter) != NANOS_NEVER; i++)
        if (!adapter_tick(adapter, link.now = adapter_next_tick(adapter), error))
            return false;
    const SatrunMessage command = {
        .kind = SATRUN_COMMAND, .id = MESSAGE_ID, .data = {(uint8_t[PLAIN_SIZE]){0}, PLAIN_SIZE}};
    Frames frames;
    g_autoptr(GError) refusal = NULL;
    adapter_encode(adapter, &command, &frames, &refusal);
    return check_refused_properly(refusal, error) &&
           adapter_connected(adapter, COMMAND_CHANNEL, false, link.now, error) &&
           adapter_connected(adapter, COMMAND_CHANNEL, true, link.now, error);
}

static bool check_life_cycle(CheckedItem *item, GError **error)
{
    return check_without_leaks(item, link_cycle, error);
}

static bool pass_time(CheckedLink *link, Nanos span, GError **error)
{
    Adapter *adapter = link->ground.adapter;
    Nanos end = link->now + span;
    for (int i = 0; i < MOST_TICKS && adapter_next_tick(adapter) <= end; i++)
        if (!adapter_tick(adapter, link->now = MAX(link->now, adapter_next_tick(adapter)), error))
            return false;
    link->now = end;
    return true;
}

/* A command gets no reply, or never leaves. In a run satrun would refuse a late repeat, if it knows it for one. */
static bool ends_command(CheckedItem *item, bool leaves, GError **error)
{
    g_auto(CheckedLink) link = {0};
    g_autoptr(GByteArray) data = g_byte_array_new();
    g_autoptr(GError) refusal = NULL;
    if (!checked_link_open(&link, item, false, error))
        return false;
    check_fill_randomly(item, data, PLAIN_SIZE);
    const SatrunMessage command = {
        .kind = SATRUN_COMMAND, .id = MESSAGE_ID, .time = link.now, .data = {data->data, data->len}};
    Adapter *adapter = link.ground.adapter;
    if (!adapter_encode(adapter, &command, &(Frames){0}, &refusal))
        return check_refused_properly(refusal, error);
    if (leaves)
        adapter_command_left(adapter, 0, link.now);
    if (leaves && !pass_time(&link, NANOS_PER_SECOND, error))
        return false;
    adapter_command_over(adapter, 0, link.now);
    return pass_time(&link, 60 * NANOS_PER_SECOND, error) &&
           (!link.ground.refused_repeats ||
            fail(error, "it tries to send a command again that %s; forget the command in command_changed",
                 leaves ? N_("has expired") : N_("was withdrawn")));
}

static bool check_ends_of_commands(CheckedItem *item, GError **error)
{
    return ends_command(item, true, error) && ends_command(item, false, error);
}

/* Whether the adapter takes `copies` links with these options. */
static bool takes_links(const PluginUse *use, int copies, GError **refusal)
{
    g_autoptr(Adapter) adapter = adapter_open(use, SATRUN_GROUND, &(AdapterEvents){0}, NULL, refusal);
    for (int i = 0; adapter && i < copies; i++)
        if (!adapter_add(adapter, use, COMMAND_CHANNEL, TELEMETRY_CHANNEL, refusal))
            return false;
    return adapter != NULL;
}

/* Puts junk in place of each option in turn, however deep it lies. */
static bool survives_junk_options(const PluginUse *use, const SatrunOption *first, GError **error)
{
    static const char *const texts[] = {"", "-1", "0", "99999999999999999999", "%s%n", NULL};
    for (SatrunOption *option = (SatrunOption *)first; option; option = (SatrunOption *)option->next) {
        const SatrunOption saved = *option;
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
            g_autoptr(GError) refusal = NULL;
            option->kind = texts[i] ? SATRUN_SCALAR : SATRUN_LIST;
            option->text = texts[i] ? texts[i] : "";
            option->first = NULL;
            takes_links(use, 1, &refusal);
            if (!check_refused_properly(refusal, error))
                return false;
        }
        *option = saved;
        if (!survives_junk_options(use, option->first, error))
            return false;
    }
    return true;
}

static bool check_bad_options(CheckedItem *item, GError **error)
{
    g_autoptr(GError) unknown = NULL;
    g_autoptr(GError) twins = NULL;
    PluginUse *use = item->use;
    const SatrunOption *options = check_own_use(use, item)->options->first;
    if (!survives_junk_options(use, options, error))
        return false;
    if (takes_links(use, 2, &twins))
        return fail(error, "it takes two satellites with the same options, and cannot tell them apart");
    PluginUse *stranger = check_use(item, "no_such_option: 1");
    ((SatrunOption *)check_own_use(stranger, item)->options->first)->next = options;
    if (takes_links(stranger, 1, &unknown))
        return fail(error, "it accepts an unknown option; a typing error would go unnoticed");
    return check_refused_properly(twins, error) && check_refused_properly(unknown, error);
}

/* The adapter may fill in its header, and pad. */
static bool same_data(SatrunBytes sent, SatrunBytes got, const SatrunLinkTraits *traits)
{
    for (size_t i = traits->header_bytes; i < got.size; i++)
        if (got.data[i] != (i < sent.size ? sent.data[i] : traits->pad))
            return false;
    return got.size >= sent.size;
}

static bool check_arrival(const End *receiver, const SatrunMessage *sent, GError **error)
{
    const char *kind = KIND_NAMES[sent->kind];
    if (receiver->messages->len != 1)
        return fail(error, "a %s of %zu bytes is delivered %u times", kind, sent->data.size, receiver->messages->len);
    const SatrunMessage *got = &g_array_index(receiver->messages, SatrunMessage, 0);
    if (got->kind != sent->kind || (sent->kind != SATRUN_REPLY && got->id != sent->id))
        return fail(error, "a %s with id %u is delivered as a %s with id %u", kind, sent->id, KIND_NAMES[got->kind],
                    got->id);
    if (sent->kind != SATRUN_TELEMETRY && got->sequence != sent->sequence)
        return fail(error, "a %s with sequence %ju is delivered with %ju", kind, sent->sequence, got->sequence);
    if (!got->refusal != !sent->refusal)
        return fail(error, "a reply that %s is delivered as one that does not", sent->refusal ? "refuses" : "accepts");
    return sent->kind == SATRUN_REPLY || same_data(sent->data, got->data, adapter_link_traits(receiver->adapter, 0)) ||
           fail(error, "a %s of %zu bytes is delivered with other data", kind, sent->data.size);
}

static bool check_signature(const CheckedLink *link, const Frames *frames, GError **error)
{
    SatrunSignature signature = adapter_link_traits(link->ground.adapter, 0)->signature;
    const uint8_t *frame = frames->bytes.data;
    for (size_t i = 0; i < frames->count; frame += frames->sizes[i++])
        if (frames->sizes[i] == signature.frame_size &&
            (!signature_is_usable(signature) || signature_read(signature, frame) != signature.value))
            return fail(error, "a telemetry frame lacks its satellite's signature, so a broadcast port would drop it");
    return true;
}

/* Sends a message across, in pieces of which the first ends at `cut`, or frame by frame if that is 0.
 * `size` is what it took on the wire; 0 if the adapter refused it. */
static bool carry(CheckedLink *link, SatrunMessage *message, size_t cut, size_t *size, GError **error)
{
    End *receiver = checked_link_receiver(link, message->kind);
    g_autoptr(GError) refusal = NULL;
    Frames frames;
    *size = 0;
    if (!adapter_encode(checked_link_sender(link, message->kind)->adapter, message, &frames, &refusal))
        return check_refused_properly(refusal, error);
    if (message->kind == SATRUN_TELEMETRY && !check_signature(link, &frames, error))
        return false;
    *size = frames.bytes.size;
    cut = MIN(cut, *size);
    if (message->kind == SATRUN_COMMAND) {
        message->sequence = frames.sequence;
        adapter_command_left(link->ground.adapter, 0, link->now);
    }
    g_array_set_size(receiver->messages, 0);
    bool fed = cut ? checked_link_feed(link, message->kind, (Bytes){frames.bytes.data, cut}, error) &&
                         checked_link_feed(link, message->kind, (Bytes){frames.bytes.data + cut, *size - cut}, error)
                   : checked_link_feed_frames(link, message->kind, &frames, error);
    return fed && check_arrival(receiver, message, error);
}

/* As `carry`, with a new message. A reply answers a command that goes first, and no command is left unanswered. */
static bool carry_new(CheckedItem *item, CheckedLink *link, uint32_t kind, size_t data_size, size_t cut, size_t *size,
                      GError **error)
{
    g_autoptr(GByteArray) data = g_byte_array_new();
    check_fill_randomly(item, data, data_size);
    SatrunMessage message = {
        .kind = kind == SATRUN_REPLY ? SATRUN_COMMAND : kind, .id = MESSAGE_ID, .data = {data->data, data->len}};
    if (!carry(link, &message, kind == SATRUN_REPLY ? 0 : cut, size, error))
        return false;
    if (kind == SATRUN_TELEMETRY || !item->use->traits.replies || !*size)
        return true;
    message.kind = SATRUN_REPLY;
    message.data = (SatrunBytes){0};
    message.refusal = g_rand_boolean(item->random) ? REFUSAL_CODE : 0;
    return kind == SATRUN_REPLY ? carry(link, &message, cut, size, error)
                                : carry(link, &message, 0, &(size_t){0}, error);
}

static bool round_trips(CheckedItem *item, bool datagrams, GError **error)
{
    static const size_t sizes[] = {0, 1, 2, 7, PLAIN_SIZE, 255, 256, 499, 500, 501, 1000, 4000, 20000};
    g_auto(CheckedLink) link = {0};
    if (!checked_link_open(&link, item, datagrams, error))
        return false;
    for (uint32_t kind = SATRUN_TELEMETRY; kind <= last_kind(item); kind++) {
        size_t carried = 0, size;
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++, carried += size)
            if (!carry_new(item, &link, kind, sizes[i], 0, &size, error))
                return false;
        if (!carried)
            return fail(error, "it refuses to encode a %s of any size", KIND_NAMES[kind]);
    }
    return true;
}

static bool check_round_trips(CheckedItem *item, GError **error)
{
    item->skipped = item->use->traits.asks            ? N_("its frames hold no ids")
                    : item->use->traits.has_front_end ? NULL
                                                      : N_("it cannot play a front end");
    return item->skipped ||
           (round_trips(item, true, error) && (item->use->traits.needs_datagrams || round_trips(item, false, error)));
}

/* What a new instance makes of a stream that comes in two pieces, in words. NULL if it fails. */
static char *digest_stream(CheckedItem *item, uint32_t kind, const GByteArray *stream, size_t cut, GError **error)
{
    g_auto(CheckedLink) link = {0};
    if (!checked_link_open(&link, item, false, error) ||
        !checked_link_feed(&link, kind, (Bytes){stream->data, cut}, error) ||
        !checked_link_feed(&link, kind, (Bytes){stream->data + cut, stream->len - cut}, error))
        return NULL;
    const Adapter *adapter = link.ground.adapter;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < link.ground.messages->len; i++) {
        SatrunBytes data = g_array_index(link.ground.messages, SatrunMessage, i).data;
        g_checksum_update(sum, data.data, (gssize)data.size);
    }
    return g_strdup_printf("%u messages (hash %.8s), %" G_GUINT64_FORMAT " stray frames and %zu bytes left over",
                           link.ground.messages->len, g_checksum_get_string(sum),
                           adapter_counters(adapter).stray_frames,
                           adapter_leftover(adapter, kind == SATRUN_REPLY ? COMMAND_CHANNEL : TELEMETRY_CHANNEL));
}

/* Without a front end, commands are the only good frames to be had. */
static bool cut_own_commands(CheckedItem *item, GError **error)
{
    g_auto(CheckedLink) link = {0};
    g_autoptr(GByteArray) data = g_byte_array_new();
    g_autoptr(GByteArray) stream = g_byte_array_new();
    if (!checked_link_open(&link, item, false, error))
        return false;
    for (int i = 0; i < 2; i++) {
        check_fill_randomly(item, data, PLAIN_SIZE);
        const SatrunMessage command = {.kind = SATRUN_COMMAND, .id = MESSAGE_ID, .data = {data->data, data->len}};
        Frames frames;
        Bytes bytes = adapter_encode(link.ground.adapter, &command, &frames, NULL) ? frames.bytes
                                                                                   : (Bytes){data->data, data->len};
        g_byte_array_append(stream, bytes.data, MIN(bytes.size, LONGEST_CUT_FRAME));
    }
    const uint32_t kinds[] = {SATRUN_TELEMETRY, SATRUN_REPLY};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *whole = digest_stream(item, kinds[i], stream, stream->len, error);
        for (size_t cut = 1; whole && cut < stream->len; cut++) {
            g_autofree char *parted = digest_stream(item, kinds[i], stream, cut, error);
            if (g_strcmp0(whole, parted) != 0)
                return parted && fail(error, "cut after byte %zu, a stream gives %s, but uncut %s", cut, parted, whole);
        }
        if (!whole)
            return false;
    }
    return true;
}

static bool check_cut_streams(CheckedItem *item, GError **error)
{
    static const size_t sizes[] = {PLAIN_SIZE, 700};
    const PluginTraits *traits = &item->use->traits;
    item->skipped = traits->needs_datagrams ? N_("it needs datagrams") : NULL;
    if (!item->skipped && (!traits->has_front_end || traits->asks))
        return cut_own_commands(item, error);
    g_auto(CheckedLink) link = {0};
    if (item->skipped || !checked_link_open(&link, item, false, error))
        return item->skipped != NULL;
    for (uint32_t kind = SATRUN_TELEMETRY; kind <= last_kind(item); kind++) {
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
            for (size_t cut = 1, size = 2; cut < size; cut++) {
                if (!carry_new(item, &link, kind, sizes[i], cut, &size, error)) {
                    g_prefix_error(error, "cut after byte %zu, ", cut);
                    return false;
                }
            }
        }
    }
    return true;
}

/* Random bytes, or a good frame with some bytes changed, perhaps cut short. */
static void make_junk(CheckedItem *item, CheckedLink *link, uint32_t kind, GByteArray *junk)
{
    GRand *random = item->random;
    check_fill_randomly(item, junk, g_rand_int_range(random, 1, g_rand_boolean(random) ? 30 : 1200));
    Adapter *sender =
        checked_link_sender(link, kind)->adapter ? checked_link_sender(link, kind)->adapter : link->ground.adapter;
    const SatrunMessage message = {.kind = link->front.adapter ? kind : SATRUN_COMMAND,
                                   .id = MESSAGE_ID,
                                   .data = {junk->data, kind == SATRUN_REPLY ? 0 : junk->len}};
    Frames frames;
    if (g_rand_int_range(random, 0, 4) == 0 || !adapter_encode(sender, &message, &frames, NULL) || !frames.count)
        return;
    g_byte_array_append(g_byte_array_set_size(junk, 0), frames.bytes.data, frames.sizes[0]);
    for (int changes = g_rand_int_range(random, 0, 3); changes; changes--)
        junk->data[g_rand_int_range(random, 0, MIN(junk->len, 32))] =
            g_rand_boolean(random) ? 0xFF : g_rand_int(random);
    if (g_rand_boolean(random))
        g_byte_array_set_size(junk, g_rand_int_range(random, 0, junk->len));
}

static bool survives_junk(CheckedItem *item, bool datagrams, GError **error)
{
    g_auto(CheckedLink) link = {0};
    g_autoptr(GByteArray) junk = g_byte_array_new();
    if (!checked_link_open(&link, item, datagrams, error))
        return false;
    for (int round = 0; round < JUNK_ROUNDS; round++) {
        uint32_t kind = SATRUN_TELEMETRY + round % last_kind(item);
        if (!checked_link_receiver(&link, kind)->adapter)
            continue;
        make_junk(item, &link, kind, junk);
        if (!checked_link_feed(&link, kind, (Bytes){junk->data, junk->len}, error))
            return false;
    }
    size_t size;
    link.now += 2 * item->use->link.stale_after;
    if (!datagrams || !link.front.adapter || carry_new(item, &link, SATRUN_TELEMETRY, PLAIN_SIZE, 0, &size, error))
        return true;
    g_prefix_error(error, "after junk, ");
    return false;
}

static bool check_junk(CheckedItem *item, GError **error)
{
    return survives_junk(item, true, error) && (item->use->traits.needs_datagrams || survives_junk(item, false, error));
}

const Check ADAPTER_CHECKS[] = {{N_("life cycle"), check_life_cycle},
                                {N_("bad options"), check_bad_options},
                                {N_("ends of commands"), check_ends_of_commands},
                                {N_("round trips"), check_round_trips},
                                {N_("streams cut at every byte"), check_cut_streams},
                                {"junk", check_junk},
                                {NULL, NULL}};
