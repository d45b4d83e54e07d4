/* Feeds a runner what the other side of equipment_message.h has said. */
#include "campaign/equipment.h"
#include "procedure/emit.h"
#include "procedure/runner_private.h"

/* A shorter wait is within what any link takes, and not worth an event. */
#define NOTABLE_WAIT (20 * NANOS_PER_MILLI)

static void lose_equipment(Runner *runner, const EquipmentUse *use, Nanos at)
{
    for (int i = 0; i < (int)use->equipment->link_count; i++) {
        runner_loss(runner, use->first_link + i, at);
        runner_link(runner, use->first_link + i, false, N_("the process that serves it has ended"), at);
    }
}

/* What is measured must settle from when the command really left. */
static void note_departure(Runner *runner, int link, const EquipmentMessage *left)
{
    if (!runner_sends_on(runner, link) || left->number != runner->sequence || left->at - runner->sent_at < NOTABLE_WAIT)
        return;
    judgement_note_departure(runner->judgement, left->at);
    emit(runner, &(Event){EVENT_WINDOW, .at = left->at, .window = {runner->position.attempt, false}});
}

/* It counts even if the turn is no longer wanted, as it is not said twice. */
static void note_grant(Runner *runner, const char *equipment, const EquipmentMessage *grant)
{
    if (grant->detail) {
        g_autofree char *name = g_strconcat("turn on ", equipment, NULL);
        emit_alarm(runner, SOURCE_SAFING, name, LEVEL_ALARM,
                   reason_add(NULL, CAUSE_TURN_TAKEN, equipment, words_span(LONGEST_TURN_WAIT).text));
    }
    if (!equipment_message_text(grant))
        return;
    judge_note_other_command(runner->tracker->judge, grant->at);
    g_autoptr(GString) note = reason_add(NULL, CAUSE_EQUIPMENT_USED, equipment, equipment_message_text(grant));
    emit(runner, &(Event){EVENT_NOTE, .at = grant->at, .note = {reason_in(note)}});
}

/* What it would see from now on could be the other command's doing. */
static void lose_turn(Runner *runner, const EquipmentUse *use, const EquipmentMessage *revoke)
{
    g_autoptr(GString) why = reason_add(reason_add(NULL, CAUSE_CUT_OFF), CAUSE_TURN_LOST,
                                        equipment_message_text(revoke), use->equipment->id);
    if (runner->judgement && judgement_can_reopen(runner->judgement))
        judgement_cut(runner->judgement, MAX(runner->now, revoke->at), reason_in(why));
}

static void take_from_equipment(Runner *runner, const EquipmentUse *use, EquipmentMessage *message)
{
    int link = use->first_link + message->link;
    bool had_turn = runner->client->turn.stage != TURN_NONE;
    equipment_client_message(runner->client, use, message);
    runner->has_news |= message->kind >= MESSAGE_GRANT;
    switch (message->kind) {
    case MESSAGE_GONE:
        lose_equipment(runner, use, message->at);
        break;
    case MESSAGE_PACKET:
        runner_packet(runner, link, message->id, message->data, message->at);
        break;
    case MESSAGE_LOSS:
        runner_loss(runner, link, message->at);
        break;
    case MESSAGE_STREAM:
        runner_stream(runner, link, message->id, message->detail, message->at);
        break;
    case MESSAGE_LINK:
        runner_link(runner, link, message->detail, equipment_message_text(message), message->at);
        break;
    case MESSAGE_DELIVERED:
        runner_delivered(runner, link, message->number, message->detail, equipment_message_text(message), message->at);
        break;
    case MESSAGE_UNREACHABLE:
        runner_unreachable(runner, link, message->number, equipment_message_text(message), message->at);
        break;
    case MESSAGE_LEFT:
        note_departure(runner, link, message);
        break;
    case MESSAGE_GRANT:
        note_grant(runner, use->equipment->id, message);
        break;
    case MESSAGE_REVOKE:
        if (had_turn && runner->client->turn.stage == TURN_NONE)
            lose_turn(runner, use, message);
        break;
    default:
        break;
    }
}

void runner_message(Runner *runner, size_t peer, EquipmentMessage *message, Nanos now)
{
    if (runner->service) {
        equipment_service_message(runner->service, peer, message, now);
        runner->has_news = true;
        return;
    }
    const EquipmentUse *use =
        satellite_use_of(runner->setup.satellite, &plan_campaign(runner->setup.plan)->satellites[peer]);
    if (use && message->link < (int)use->equipment->link_count)
        take_from_equipment(runner, use, message);
}
