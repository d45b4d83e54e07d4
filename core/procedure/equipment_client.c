#include "procedure/equipment_client.h"

#include "plugin/secrets.h"

static Nanos tell(const EquipmentClient *client, const EquipmentUse *use, EquipmentMessage message)
{
    return client->post.tell ? client->post.tell(client->post.context, use->equipment->index, &message) : -1;
}

static Nanos tell_of_link(const EquipmentClient *client, int link, EquipmentMessage message)
{
    const EquipmentUse *use = client->satellite->links[link].borrowed;
    message.link = link - use->first_link;
    return tell(client, use, message);
}

/* The equipment's adapter does the real framing. */
static bool frame(void *context, int link, uint32_t id, Bytes data, Framed *framed, G_GNUC_UNUSED GError **error)
{
    EquipmentClient *client = context;
    g_byte_array_append(g_byte_array_set_size(client->data, 0), data.data, data.size);
    client->link = link;
    client->id = id;
    client->number = ++client->numbers;
    client->handed_at = client->left_at = 0;
    g_free(client->hidden);
    client->hidden = secrets_hide(data);
    *framed = (Framed){{client->hidden ? client->hidden : client->data->data, data.size}, .sequence = client->number};
    return true;
}

static Nanos transmit(void *context, int link)
{
    EquipmentClient *client = context;
    Nanos at =
        tell_of_link(client, link,
                     (EquipmentMessage){MESSAGE_COMMAND, .id = client->id, .detail = client->safing,
                                        .number = client->number, .data = {client->data->data, client->data->len}});
    client->handed_at = MAX(at, 0);
    client->left_at = at < 0 ? 0 : NANOS_NEVER;
    return at;
}

static void withdraw(void *context, int link)
{
    EquipmentClient *client = context;
    client->left_at = MIN(client->left_at, client->handed_at);
    tell_of_link(client, link, (EquipmentMessage){.kind = MESSAGE_WITHDRAW});
}

static void finish(void *context, int link)
{
    tell_of_link(context, link, (EquipmentMessage){.kind = MESSAGE_FINISH});
}

EquipmentClient *equipment_client_new(const RunnerSetup *setup)
{
    EquipmentClient *client = g_new(EquipmentClient, 1);
    *client = (EquipmentClient){
        setup->satellite,
        setup->post,
        {.context = client, .frame = frame, .transmit = transmit, .withdraw = withdraw, .finish = finish},
        .position = plan_program(setup->plan)->has_together ? g_string_new(setup->position) : NULL,
        .data = g_byte_array_new()};
    return client;
}

void equipment_client_free(EquipmentClient *client)
{
    if (client->position)
        g_string_free(client->position, TRUE);
    g_byte_array_unref(client->data);
    g_free(client->hidden);
    g_free(client);
}

static void tell_position(const EquipmentClient *client, const EquipmentUse *use)
{
    if (client->position && use->equipment->user_count > 1)
        tell(client, use,
             (EquipmentMessage){MESSAGE_POSITION, .detail = true,
                                .data = equipment_message_data(client->position->len ? client->position->str : NULL)});
}

void equipment_client_position(EquipmentClient *client, const char *position)
{
    if (!client->position)
        return;
    g_string_assign(client->position, position);
    for (size_t i = 0; i < client->satellite->equipment_count; i++)
        tell_position(client, &client->satellite->equipment[i]);
}

void equipment_client_want(EquipmentClient *client, int link, TurnNeed need, bool together, Nanos now)
{
    Turn *turn = &client->turn;
    if (turn->stage != TURN_NONE && need <= turn->need)
        return;
    if (turn->stage == TURN_NONE)
        *turn = (Turn){TURN_ASKED, client->satellite->links[link].borrowed, ++client->numbers,
                       .with_others = together && need == NEED_ORDINARY};
    turn->need = need;
    turn->urgent_since = need == NEED_URGENT ? now : NANOS_NEVER;
    tell(client, turn->use, (EquipmentMessage){MESSAGE_WANT, .id = together, .detail = need, .number = turn->request});
}

void equipment_client_ready(EquipmentClient *client)
{
    if (client->turn.stage != TURN_GRANTED)
        return;
    client->turn.stage = TURN_READY;
    tell(client, client->turn.use, (EquipmentMessage){.kind = MESSAGE_READY});
}

void equipment_client_object(EquipmentClient *client)
{
    if (client && client->turn.stage == TURN_MAY_SEND && client->turn.with_others)
        tell(client, client->turn.use, (EquipmentMessage){.kind = MESSAGE_OBJECT});
}

void equipment_client_release(EquipmentClient *client)
{
    if (!client || client->turn.stage == TURN_NONE)
        return;
    client->turn.stage = TURN_NONE;
    tell(client, client->turn.use, (EquipmentMessage){.kind = MESSAGE_RELEASE});
}

static void take_answer(Turn *turn, const EquipmentMessage *message)
{
    if (message->kind == MESSAGE_REVOKE) {
        turn->stage = TURN_NONE;
    } else if (message->kind == MESSAGE_VALUES) {
        turn->left_values = g_intern_string(equipment_message_text(message));
    } else if (message->kind == MESSAGE_GO) {
        turn->stage = TURN_MAY_SEND;
    } else {
        turn->stage = message->kind == MESSAGE_PASS ? TURN_PASSED : turn->with_others ? TURN_GRANTED : TURN_MAY_SEND;
        turn->other = g_intern_string(equipment_message_text(message));
    }
}

void equipment_client_message(EquipmentClient *client, const EquipmentUse *use, EquipmentMessage *message)
{
    EquipmentMessageKind kind = message->kind;
    bool is_handed = client->handed_at && client->satellite->links[client->link].borrowed == use;
    bool is_of_command = kind >= MESSAGE_DELIVERED && kind <= MESSAGE_LEFT && message->number == client->number;
    if (is_handed && kind == MESSAGE_PACKET && message->at < client->left_at)
        message->at = MIN(message->at, client->handed_at - 1);
    else if (is_handed && (is_of_command || kind == MESSAGE_GONE))
        client->left_at = MIN(client->left_at, MAX(message->at, client->handed_at));

    Turn *turn = &client->turn;
    if (kind == MESSAGE_CONNECTED)
        tell_position(client, use);
    else if (kind >= MESSAGE_GRANT && kind <= MESSAGE_REVOKE && turn->stage != TURN_NONE &&
             message->number == turn->request)
        take_answer(turn, message);
}
