#include "tui/screen_private.h"

#include "control/keywords.h"
#include "link/clock.h"

Screen *screen_new(void)
{
    Screen *screen = g_new0(Screen, 1);
    screen->view = json_object();
    screen->items = g_array_new(FALSE, FALSE, sizeof(Item));
    screen->connected = true;
    screen->heard = clock_now();
    return screen;
}

void screen_free(Screen *screen)
{
    json_decref(screen->view);
    g_array_unref(screen->items);
    g_clear_pointer(&screen->prompt, prompt_free);
    json_decref(screen->order);
    json_decref(screen->answered);
    g_free(screen->notice);
    g_free(screen);
}

G_GNUC_PRINTF(2, 3) static void notify(Screen *screen, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(screen->notice);
    screen->notice = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static char *item_identity(const Item *item)
{
    if (!item)
        return NULL;
    return g_strdup_printf("%d|%s|%s", item->kind, message_text(item->json, "satellite"),
                           message_text(item->json, item->kind == ITEM_ALARM ? "name" : "at"));
}

/* The selection stays on its item while others come and go, so that a key does not act on one that slid under it. */
static void list_items(Screen *screen, const char *selected)
{
    const json_t *lists[] = {[ITEM_QUESTION] = view_questions(screen->view),
                             [ITEM_ALARM] = view_alarms(screen->view),
                             [ITEM_FAILURE] = view_failures(screen->view),
                             [ITEM_ACTION] = view_actions(screen->view)};
    g_array_set_size(screen->items, 0);
    for (ItemKind kind = 0; kind < G_N_ELEMENTS(lists); kind++)
        for (size_t i = 0; i < json_array_size(lists[kind]); i++) {
            Item item = {kind, json_array_get(lists[kind], i)};
            g_autofree char *identity = item_identity(&item);
            if (g_strcmp0(identity, selected) == 0)
                screen->item_list.selected = (int)screen->items->len;
            g_array_append_val(screen->items, item);
        }
    screen->in_items &= screen->items->len > 0;
    if (!screen->in_items)
        screen->item_list.selected = 0;
    scroll_fit(&screen->item_list, (int)screen->items->len, screen->item_list.shown);
}

static void open_prompt(Screen *screen, const json_t *question)
{
    screen->prompt = prompt_for_question(question, clock_now());
    prompt_follow(screen->prompt, view_questions(screen->view));
}

/* After a slip or a command, the operator is not done with that step. */
static void reopen_question(Screen *screen)
{
    const json_t *questions = view_questions(screen->view), *last = screen->answered;
    for (size_t i = 0; last && !screen->prompt && i < json_array_size(questions); i++) {
        const json_t *question = json_array_get(questions, i);
        if (g_str_equal(view_whose(question), view_whose(last)) &&
            g_str_equal(message_text(question, "step"), message_text(last, "step")) &&
            message_number(question, "question") != message_number(last, "question"))
            open_prompt(screen, question);
    }
}

char *screen_greet(Screen *screen)
{
    screen->greeting = true;
    g_autoptr(json_t) request =
        json_pack("{s:s, s:n, s:s}", "request", "watch", "satellite", "language", language_tag(language_now()));
    return message_print(request);
}

/* A refusal stays on the screen, whatever becomes of the requests after it. */
static void take_reply(Screen *screen, const json_t *reply)
{
    if (screen->greeting) {
        screen->greeting = false;
        return;
    }
    screen->unconfirmed--;
    if (json_object_get(reply, "error") && screen->refused++)
        notify(screen, _("%d refused. The last: %s."), screen->refused, message_text(reply, "error"));
    else if (json_object_get(reply, "error"))
        notify(screen, _("Refused: %s."), message_text(reply, "error"));
    else if (!screen->refused && !screen->unconfirmed && !screen->order)
        notify(screen, _("The run has taken it."));
}

static void send_request(Screen *screen, json_t *request, json_t *requests)
{
    /* Only what stops is right however late it comes. */
    const char *what = message_text(request, json_object_get(request, "choice") ? "choice" : "request");
    if (!g_strv_contains((const char *const[]){"abort", "pause", "no", NULL}, what)) {
        json_object_set(request, "seen", json_object_get(screen->view, "revision"));
        json_object_set_new(request, "deadline",
                            message_new_number(message_number(screen->view, "now") + 10 * NANOS_PER_SECOND));
    }
    json_array_append(requests, request);
    screen->unconfirmed++;
    notify(screen, _("Sent '%s'. Waiting for the run."), keyword_words(what));
}

void screen_receive(Screen *screen, json_t *message)
{
    screen->heard = clock_now();
    if (g_str_equal(message_text(message, "type"), "reply"))
        take_reply(screen, message);
    else if (screen->greeting && language_now() != LANGUAGE_ENGLISH)
        return; /* another snapshot will come */
    g_autofree char *selected = item_identity(screen_selected_item(screen));
    view_merge(screen->view, message);
    list_items(screen, selected);
    /* The prompt stays even so, to swallow the rest of an answer whose letters would otherwise be orders. */
    if (screen->prompt && !prompt_follow(screen->prompt, view_questions(screen->view)))
        notify(screen, _("This question is no longer waiting."));
    reopen_question(screen);
}

void screen_disconnect(Screen *screen)
{
    screen->connected = false;
    g_clear_pointer(&screen->prompt, prompt_free);
}

bool screen_is_waiting(const Screen *screen)
{
    return screen->prompt && !prompt_is_shown(screen->prompt);
}

static const char *selected_id(const Screen *screen)
{
    const json_t *satellite = screen->in_items
                                  ? screen_selected_item(screen)->json
                                  : json_array_get(view_satellites(screen->view), screen->satellite_list.selected);
    return json_string_value(json_object_get(satellite, screen->in_items ? "satellite" : "id"));
}

/* The selected satellite's question, or else the oldest. */
static void open_question(Screen *screen)
{
    const json_t *questions = view_questions(screen->view), *chosen = json_array_get(questions, 0);
    for (size_t i = 0; i < json_array_size(questions); i++)
        if (g_strcmp0(message_text(json_array_get(questions, i), "satellite"), selected_id(screen)) == 0)
            chosen = json_array_get(questions, i);
    if (!chosen) {
        notify(screen, _("No question is waiting."));
        return;
    }
    open_prompt(screen, chosen);
}

static void offer_order(Screen *screen, const char *order, bool all)
{
    const char *id = all ? NULL : selected_id(screen), *whom = id ? id : _("all satellites");
    if (!all && !id) {
        notify(screen, _("Select a satellite first."));
        return;
    }
    if (g_str_equal(order, "abort")) {
        g_autofree char *text = g_strdup_printf(_("Abort %s? The procedure stops, and its cleanup runs."), whom);
        screen->prompt = prompt_for_order(order, id, text, clock_now());
        return;
    }
    screen->order = json_pack("{s:s, s:s?}", "request", order, "satellite", id);
    const Item *item = screen_selected_item(screen);
    if (!all && screen->in_items && item->kind == ITEM_ALARM && g_str_equal(order, "acknowledge"))
        json_object_set(screen->order, "alarm", json_object_get(item->json, "name"));
    const char *alarm = message_text(screen->order, "alarm");
    g_autofree char *object = g_strchomp(g_strjoin(" ", whom, alarm, NULL));
    notify(screen, _("Enter to %s %s; Esc to go back."), keyword_words(order), object);
}

static void type_in_prompt(Screen *screen, int key, json_t *requests)
{
    if (key == WINDOW_ESCAPE || key == WINDOW_INTERRUPT) {
        g_clear_pointer(&screen->notice, g_free);
        g_clear_pointer(&screen->prompt, prompt_free);
        return;
    }
    char bytes[8];
    int count = key > 0 ? g_unichar_to_utf8(key, bytes) : 0;
    for (int i = 0; i < count && screen->prompt; i++) {
        g_autoptr(json_t) answers = prompt_key(screen->prompt, bytes[i], clock_now());
        if (!answers)
            continue;
        for (size_t n = 0; n < json_array_size(answers); n++)
            send_request(screen, json_array_get(answers, n), requests);
        if (json_object_get(json_array_get(answers, 0), "value"))
            screen->answered = json_deep_copy(prompt_question(screen->prompt));
        g_clear_pointer(&screen->prompt, prompt_free);
        window_discard_keys();
    }
}

/* An answer typed without opening its question must not be taken for orders: the s of "yes" would be a step. So an
 * order is one letter, pressed alone, and then Enter. */
static void take_letter(Screen *screen, int key, bool alone)
{
    static const struct {
        char key;
        const char *order;
    } ORDERS[] = {{'p', "pause"}, {'s', "step"}, {'c', "continue"}, {'x', "abort"}, {'a', "acknowledge"}};
    for (size_t i = 0; alone && i < G_N_ELEMENTS(ORDERS); i++)
        if (key == ORDERS[i].key || key == g_ascii_toupper(ORDERS[i].key)) {
            offer_order(screen, ORDERS[i].order, key != ORDERS[i].key);
            return;
        }
    screen->typing_until = clock_now() + NANOS_PER_SECOND;
    notify(screen, _("That was no order. To answer a question, press Enter first."));
}

bool screen_key(Screen *screen, int key, json_t *requests)
{
    g_clear_pointer(&screen->answered, json_decref);
    screen->refused = 0;
    if (screen->prompt) {
        type_in_prompt(screen, key, requests);
        return true;
    }
    g_clear_pointer(&screen->notice, g_free);
    g_autoptr(json_t) order = g_steal_pointer(&screen->order);
    bool alone = !order && clock_now() >= screen->typing_until;
    if (key == WINDOW_INTERRUPT || (alone && (key == 'q' || key == 'Q')))
        return false;
    if (key == '\t')
        screen->in_items = !screen->in_items && screen->items->len;
    Scroll *list = screen->in_items ? &screen->item_list : &screen->satellite_list;
    size_t count = screen->in_items ? screen->items->len : json_array_size(view_satellites(screen->view));
    if ((alone || key < 0) && scroll_key(list, key)) {
        scroll_fit(list, (int)count, list->shown);
    } else if (!screen->connected) {
        return true;
    } else if (key == '\n' && order) {
        send_request(screen, order, requests);
    } else if (key == '\n') {
        open_question(screen);
    } else if (key >= ' ') {
        take_letter(screen, key, alone);
    }
    return true;
}
