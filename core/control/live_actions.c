/* Who did what, and why. */
#include "control/live_state_private.h"
#include "control/message.h"

#define ONE_ACTION (5 * NANOS_PER_SECOND)

void live_action_free(void *data)
{
    OperatorAction *action = data;
    g_free(action->subject);
    g_free(action->user);
    g_free(action->causes);
    g_free(action);
}

static OperatorAction *action_of(const LiveSatellite *own, const Event *event)
{
    OperatorAction *action = g_new0(OperatorAction, 1);
    action->at = event->at;
    action->is_answer = event->kind == EVENT_ANSWER;
    if (action->is_answer) {
        action->what = CHOICE_NAMES[event->answer.choice];
        action->subject = g_strdup(event->answer.value);
        if (own->question.number == event->answer.question)
            action->label = own->question.label ? *own->question.label : (StepLabel){0};
        action->user = g_strdup(event->answer.user);
    } else {
        action->what = ORDER_NAMES[event->order.kind];
        action->subject = g_strdup(event->order.subject);
        action->user = g_strdup(event->order.user);
    }
    live_text_keep_reason(&action->causes, action->is_answer ? event->answer.reason : event->order.reason);
    return action;
}

static bool continues(const OperatorAction *action, const OperatorAction *last, const char *id)
{
    for (size_t i = 0; i < MIN(last->count, ACTION_MOST_NAMED); i++)
        if (last->satellites[i] == id)
            return false;
    return id && last->count && action->at - ONE_ACTION < last->at && action->is_answer == last->is_answer &&
           g_str_equal(action->what, last->what) && !g_strcmp0(action->subject, last->subject) &&
           live_text_same_label(&action->label, &last->label) && !g_strcmp0(action->user, last->user) &&
           !g_strcmp0(action->causes, last->causes);
}

void live_actions_add(LiveState *live, const LiveSatellite *own, const Event *event)
{
    if (event->kind == EVENT_ANSWER && event->answer.choice == CHOICE_WITHDRAWN)
        return;
    OperatorAction *action = action_of(own, event), *last = g_queue_peek_head(&live->actions);
    if (last && continues(action, last, own->id)) {
        last->at = action->at;
        live_action_free(action);
        action = last;
    } else {
        g_queue_push_head(&live->actions, action);
    }
    if (action->count < ACTION_MOST_NAMED)
        action->satellites[action->count] = own->id;
    action->count += own->id != NULL;
    if (live->actions.length > LIVE_STATE_ACTIONS)
        live_action_free(g_queue_pop_tail(&live->actions));
    live->changed |= PART_ACTIONS;
}

/* "A", "A, B and 20 more", "all satellites" */
static json_t *whom_json(const OperatorAction *action)
{
    g_autoptr(GString) text = g_string_new(action->count ? "" : action->is_answer ? _("the run") : _("all satellites"));
    for (size_t i = 0; i < MIN(action->count, ACTION_MOST_NAMED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", action->satellites[i]);
    if (action->count <= ACTION_MOST_NAMED)
        return message_new_text(text->str);
    g_autofree char *many = g_strdup_printf(_("%s and %zu more"), text->str, action->count - ACTION_MOST_NAMED);
    return message_new_text(many);
}

json_t *live_actions_json(const LiveState *live)
{
    json_t *list = json_array();
    for (const GList *link = live->actions.head; link; link = link->next) {
        const OperatorAction *action = link->data;
        json_array_append_new(list,
                              json_pack("{s:o, s:s, s:o, s:o, s:o, s:o, s:o}", "user", message_new_text(action->user),
                                        "what", action->what, "subject", message_new_text(action->subject), "whom",
                                        whom_json(action), "step", live_text_label_json(&action->label, true), "reason",
                                        live_text_reason_json(action->causes), "at", message_new_number(action->at)));
    }
    return list;
}
