/* A command is in its user's journal before it comes here. It is framed and handed to its link at most once, and
 * nothing of it outlives this process. */
#include "procedure/equipment_service.h"

#include "procedure/equipment_turns.h"

/* A user that waits to hear of a command, which it knows by its own number. */
typedef struct {
    size_t user;
    uint64_t number;
} Recipient;

typedef struct {
    int link;
    uint32_t id;
    GBytes *data;
    bool safing;
    GArray *recipients;
    uint64_t sequence; /* once it is framed */
    Nanos left;
} Outgoing;

typedef struct {
    bool told, up;
    char *why;
    GHashTable *unclear; /* the ids of such streams */
    Outgoing *last;      /* that has left */
} LinkState;

struct EquipmentService {
    const RunnerSetup *setup;
    const Satellite *equipment;
    const Judge *judge;
    EquipmentTurns *turns;
    Outgoing **joining; /* by user: its part of a `together` */
    GQueue waiting;
    bool sends_safing;
    LinkState links[];
};

static void outgoing_free(void *object)
{
    Outgoing *outgoing = object;
    g_bytes_unref(outgoing->data);
    g_array_unref(outgoing->recipients);
    g_free(outgoing);
}

static Recipient *recipient_at(const Outgoing *outgoing, guint index)
{
    return &g_array_index(outgoing->recipients, Recipient, index);
}

static void tell(void *context, size_t user, const EquipmentMessage *message)
{
    const EquipmentService *service = context;
    service->setup->post.tell(service->setup->post.context, service->equipment->users[user]->index, message);
}

static void tell_all(EquipmentService *service, const EquipmentMessage *message)
{
    for (size_t user = 0; user < service->equipment->user_count; user++)
        tell(service, user, message);
}

static void tell_recipients(EquipmentService *service, const Outgoing *outgoing, EquipmentMessage message)
{
    message.link = outgoing->link;
    for (guint i = 0; i < outgoing->recipients->len; i++) {
        const Recipient *recipient = recipient_at(outgoing, i);
        message.number = recipient->number;
        tell(service, recipient->user, &message);
        if (message.kind == MESSAGE_DELIVERED || message.kind == MESSAGE_UNREACHABLE)
            equipment_turns_delivered(service->turns, recipient->user);
    }
}

/* Frees it. */
static void refuse(EquipmentService *service, Outgoing *outgoing, const char *why, Nanos now)
{
    tell_recipients(service, outgoing,
                    (EquipmentMessage){MESSAGE_DELIVERED, .detail = DELIVERY_NOT_SENT, .at = now,
                                       .data = equipment_message_data(why)});
    outgoing_free(outgoing);
}

/* True if the user was its last recipient. */
static bool remove_recipient(Outgoing *outgoing, size_t user)
{
    for (guint i = 0; outgoing && i < outgoing->recipients->len; i++)
        if (recipient_at(outgoing, i)->user == user)
            return g_array_remove_index(outgoing->recipients, i)->len == 0;
    return false;
}

/* The user no longer waits for its commands. Cleanup that has not left yet still goes: late is better than never. */
static void drop_commands(EquipmentService *service, size_t user, bool withdraws)
{
    const RunnerSender *sender = &service->setup->sender;
    g_clear_pointer(&service->joining[user], outgoing_free);
    for (GList *each = service->waiting.head, *next; each; each = next) {
        next = each->next;
        if (remove_recipient(each->data, user) && !((Outgoing *)each->data)->safing) {
            outgoing_free(each->data);
            g_queue_delete_link(&service->waiting, each);
        }
    }
    for (int link = 0; link < (int)service->equipment->link_count; link++) {
        if (!remove_recipient(service->links[link].last, user))
            continue;
        if (withdraws)
            sender->withdraw(sender->context, link);
        if (sender->finish)
            sender->finish(sender->context, link);
    }

    equipment_turns_delivered(service->turns, user);
}

static void on_revoke(void *context, size_t user)
{
    drop_commands(context, user, true);
}

static void on_joined(void *context, const size_t *users, size_t count, const Satellite *objector)
{
    EquipmentService *service = context;
    Outgoing *joint = g_steal_pointer(&service->joining[users[0]]);
    bool alike = true;
    for (size_t i = 1; i < count; i++) {
        Outgoing *part = g_steal_pointer(&service->joining[users[i]]);
        alike &= part->id == joint->id && g_bytes_equal(part->data, joint->data);
        g_array_append_vals(joint->recipients, part->recipients->data, 1);

        outgoing_free(part);
    }
    g_autofree char *objection =
        objector ? g_strdup_printf(_("the preconditions of %s hold it back"), objector->id) : NULL;
    if (objection)
        refuse(service, joint, objection, 0);
    else if (alike)
        g_queue_push_tail(&service->waiting, joint);
    else
        refuse(service, joint, _("the satellites that send it together have different values for it"), 0);
}

EquipmentService *equipment_service_new(const RunnerSetup *setup, const Judge *judge)
{
    const Satellite *equipment = setup->satellite;
    EquipmentService *service = g_malloc(sizeof *service + equipment->link_count * sizeof(LinkState));
    *service = (EquipmentService){setup, equipment, judge, .joining = g_new0(Outgoing *, equipment->user_count)};
    for (size_t i = 0; i < equipment->link_count; i++)
        service->links[i] = (LinkState){.unclear = g_hash_table_new(NULL, NULL)};

    service->turns =
        equipment_turns_new(setup->plan, equipment, (EquipmentTurnEvents){service, tell, on_joined, on_revoke});
    return service;
}

void equipment_service_free(EquipmentService *service)
{
    for (LinkState *link = service->links; link < service->links + service->equipment->link_count; link++) {
        g_free(link->why);
        g_hash_table_unref(link->unclear);
        g_clear_pointer(&link->last, outgoing_free);
    }
    for (size_t user = 0; user < service->equipment->user_count; user++)
        g_clear_pointer(&service->joining[user], outgoing_free);
    g_queue_clear_full(&service->waiting, outgoing_free);
    equipment_turns_free(service->turns);
    g_free((void *)service->joining);
    g_free(service);
}

static EquipmentMessage packet_message(const CachedPacket *cached)
{
    return (EquipmentMessage){MESSAGE_PACKET, cached->link, cached->packet->id, .at = cached->at, .data = cached->data};
}

/* Another user would take it for the answer to its own query, which may have had other arguments. */
static bool is_private(const EquipmentService *service, const CachedPacket *cached)
{
    return service->equipment->user_count > 1 &&
           judge_kind(service->judge, cached->link, cached->packet) == PACKET_ANSWER;
}

/* What a user has missed by connecting late. */
static void introduce(EquipmentService *service, size_t user, Nanos now)
{
    const Telemetry *telemetry = service->equipment->telemetry;
    for (int link = 0; link < (int)service->equipment->link_count; link++) {
        const LinkState *state = &service->links[link];
        for (size_t i = 0; i < telemetry->packet_count; i++) {
            const CachedPacket *cached = packet_cache_of(judge_cache(service->judge, link), telemetry->packets[i]);
            EquipmentMessage message = cached ? packet_message(cached) : (EquipmentMessage){0};
            if (cached && !is_private(service, cached))
                tell(service, user, &message);
            uint32_t id = telemetry->packets[i]->id;
            if (g_hash_table_contains(state->unclear, GUINT_TO_POINTER(id)))
                tell(service, user, &(EquipmentMessage){MESSAGE_STREAM, link, id, STREAM_UNCLEAR, .at = now});
        }
        if (state->told)
            tell(service, user,
                 &(EquipmentMessage){MESSAGE_LINK, link, .detail = state->up, .at = now,
                                     .data = equipment_message_data(state->why)});
    }
}

static void take_command(EquipmentService *service, size_t user, const EquipmentMessage *message, Nanos now)
{
    Outgoing *outgoing = g_new(Outgoing, 1);
    *outgoing = (Outgoing){message->link, message->id, g_bytes_new(message->data.data, message->data.size),
                           message->detail, .recipients = g_array_new(false, false, sizeof(Recipient))};
    g_array_append_vals(outgoing->recipients, &(Recipient){user, message->number}, 1);
    CommandTurn turn = equipment_turns_command(service->turns, user);
    if (turn == COMMAND_OUT_OF_TURN)
        refuse(service, outgoing, _("it had lost its turn on the equipment"), now);
    else if (turn == COMMAND_AWAITS_OTHERS)
        service->joining[user] = outgoing;
    else
        g_queue_push_tail(&service->waiting, outgoing);
}

static int compare_index(const void *index, const void *user)
{
    return (int)*(const size_t *)index - (int)(*(const Satellite *const *)user)->index;
}

void equipment_service_message(EquipmentService *service, size_t peer, const EquipmentMessage *message, Nanos now)
{
    const Satellite *equipment = service->equipment;
    const Satellite **found = bsearch(&peer, equipment->users, equipment->user_count, sizeof *found, compare_index);
    if (!found || message->link >= (int)equipment->link_count)
        return;
    size_t user = found - equipment->users;
    bool gives_up_turn = message->kind == MESSAGE_RELEASE || message->kind == MESSAGE_WANT;
    if (message->kind == MESSAGE_CONNECTED)
        introduce(service, user, now);
    else if (message->kind == MESSAGE_COMMAND)
        take_command(service, user, message, now);
    else if (message->kind == MESSAGE_WITHDRAW || message->kind == MESSAGE_FINISH || message->kind == MESSAGE_GONE)
        drop_commands(service, user, message->kind == MESSAGE_WITHDRAW);
    else if (gives_up_turn && service->joining[user])
        refuse(service, g_steal_pointer(&service->joining[user]), _("it had lost its turn on the equipment"), now);

    equipment_turns_message(service->turns, user, message, now);
}

void equipment_service_packet(EquipmentService *service, const CachedPacket *cached)
{
    EquipmentMessage message = packet_message(cached);
    const Outgoing *last = service->links[cached->link].last;
    if (!is_private(service, cached))
        tell_all(service, &message);
    else if (last && cached->at >= last->left) /* an instrument's late answer has the time of its own query */
        tell_recipients(service, last, message);
}

void equipment_service_news(EquipmentService *service, const EquipmentMessage *news)
{
    LinkState *state = &service->links[news->link];
    if (news->kind == MESSAGE_DELIVERED || news->kind == MESSAGE_UNREACHABLE) {
        if (state->last && state->last->sequence == news->number)
            tell_recipients(service, state->last, *news);
        return;
    }
    if (news->kind == MESSAGE_LINK) {
        g_free(state->why);
        *state = (LinkState){true, news->detail, g_strdup(equipment_message_text(news)), state->unclear, state->last};
    } else if (news->kind == MESSAGE_STREAM && news->detail == STREAM_UNCLEAR) {
        g_hash_table_add(state->unclear, GUINT_TO_POINTER(news->id));
    } else if (news->kind == MESSAGE_STREAM && news->detail == STREAM_CLEAR) {
        g_hash_table_remove(state->unclear, GUINT_TO_POINTER(news->id));
    }
    tell_all(service, news);
}

/* The first command that no layer makes wait; or NULL. The sender wakes the runner when a link is free again. */
static Outgoing *take_ready(EquipmentService *service)
{
    const RunnerSender *sender = &service->setup->sender;
    for (GList *each = service->waiting.head; each; each = each->next) {
        Outgoing *outgoing = each->data;
        if (outgoing->safing || !service->links[outgoing->link].up || !sender->is_busy ||
            !sender->is_busy(sender->context, outgoing->link)) {
            g_queue_delete_link(&service->waiting, each);
            return outgoing;
        }
    }
    return NULL;
}

static void send_command(EquipmentService *service, Outgoing *outgoing, Nanos now)
{
    const RunnerSender *sender = &service->setup->sender;
    LinkState *link = &service->links[outgoing->link];
    Bytes data = {0};
    data.data = g_bytes_get_data(outgoing->data, &data.size);
    g_autoptr(GError) error = NULL;
    Framed framed;
    service->sends_safing = outgoing->safing;
    if (!link->up || !sender->frame(sender->context, outgoing->link, outgoing->id, data, &framed, &error)) {
        refuse(service, outgoing, error ? error->message : link->why, now);
        return;
    }
    outgoing->sequence = framed.sequence;
    /* Its delivery may be told from within the call. */
    Outgoing *earlier = link->last;
    link->last = outgoing;
    Nanos left = framed.link_down ? -1 : sender->transmit(sender->context, outgoing->link);
    if (left < 0) {
        link->last = earlier;
        refuse(service, outgoing, _("the link went down"), now);
        return;
    }
    g_clear_pointer(&earlier, outgoing_free);
    outgoing->left = left;
    tell_recipients(service, outgoing, (EquipmentMessage){MESSAGE_LEFT, .at = left});
}

Nanos equipment_service_advance(EquipmentService *service, Nanos now)
{
    Nanos due = equipment_turns_advance(service->turns, now);
    Outgoing *outgoing = take_ready(service);
    if (!outgoing)
        return due;
    send_command(service, outgoing, now);
    return now;
}

bool equipment_service_sends_safing(const EquipmentService *service)
{
    return service->sends_safing;
}
