/* The alarms of the live state. */
#include "control/keywords.h"
#include "control/live_state_private.h"
#include "control/message.h"

#include <math.h>

void live_alarm_free(void *data)
{
    ListedAlarm *alarm = data;
    g_free(alarm->name);
    g_free(alarm->causes);
    g_free(alarm);
}

static ListedAlarm *find_alarm(const LiveSatellite *own, const char *name)
{
    for (guint i = 0; i < own->alarms->len; i++) {
        ListedAlarm *alarm = own->alarms->pdata[i];
        if (g_str_equal(alarm->name, name))
            return alarm;
    }
    return NULL;
}

/* An alarm is latched: it leaves only once it has both cleared and been acknowledged. */
static void drop_settled_alarms(LiveState *live, LiveSatellite *own)
{
    for (guint i = own->alarms->len; i-- > 0;) {
        const ListedAlarm *alarm = own->alarms->pdata[i];
        if (alarm->acknowledged && !alarm->active)
            g_ptr_array_remove_index(own->alarms, i);
    }
    live->changed |= PART_ALARMS;
}

static uint64_t link_bit(const LiveState *live, const LiveSatellite *own, const char *link)
{
    int index = link && own->id ? satellite_find_link(&live->campaign->satellites[own - live->satellites], link) : -1;
    return UINT64_C(1) << (index + 1) % 64;
}

static int direction_of(Cause cause)
{
    return cause == CAUSE_ABOVE_YELLOW || cause == CAUSE_ABOVE_RED   ? 1
           : cause == CAUSE_BELOW_YELLOW || cause == CAUSE_BELOW_RED ? -1
                                                                     : 0;
}

static void raise_alarm(LiveState *live, LiveSatellite *own, const Event *event, const char *name)
{
    ListedAlarm *alarm = find_alarm(own, name);
    if (!alarm && own->alarms->len >= LIVE_STATE_SATELLITE_ALARMS) {
        name = "(others)";
        alarm = find_alarm(own, name);
    }
    if (!alarm) {
        alarm = g_new0(ListedAlarm, 1);
        alarm->satellite = own->id;
        alarm->name = g_strdup(name);
        alarm->worst = NAN;
        g_ptr_array_add(own->alarms, alarm);
    }
    bool red = event->alarm.level == LEVEL_ALARM;
    if (!alarm->revision || alarm->acknowledged || red > alarm->red)
        alarm->revision = ++live->revision;
    /* A warning must not cover up an alarm that nobody has seen yet. */
    if (red || !alarm->red || alarm->acknowledged) {
        alarm->red = red;
        alarm->at = event->at;
        live_text_keep_reason(&alarm->causes, event->alarm.reason);
        alarm->has_value = event->alarm.source == SOURCE_LIMIT && name == event->alarm.name;
        int direction = direction_of(reason_cause(event->alarm.reason));
        /* If it rises again before anybody has seen it, they must still see the worst. */
        if (direction != alarm->direction)
            alarm->worst = NAN;
        alarm->direction = direction;
    }
    alarm->active |= link_bit(live, own, event->alarm.link);
    alarm->acknowledged = false;
    live->changed |= PART_ALARMS;
}

void live_alarms_change(LiveState *live, LiveSatellite *own, const Event *event)
{
    const char *name = event->alarm.name ? event->alarm.name : "";
    if (event->alarm.level != LEVEL_CLEARED) {
        raise_alarm(live, own, event, name);
        return;
    }
    ListedAlarm *alarm = find_alarm(own, name);
    if (alarm) {
        alarm->active &= ~link_bit(live, own, event->alarm.link);
        alarm->cleared = event->at;
        *alarm->latest = '\0';
        drop_settled_alarms(live, own);
    }
}

static void take_extremes(LiveState *live, ListedAlarm *alarm, double low, double high, const char *unit)
{
    double value = alarm->direction > 0 ? high : low;
    if (!alarm->direction || isnan(value) || alarm->direction * value <= alarm->direction * alarm->worst)
        return;
    alarm->worst = value;
    KEEP(alarm->unit, unit);
    live->changed |= PART_ALARMS;
}

/* Values come quickly, but only while a console is open. Trends come late, but always. */
void live_alarms_follow(LiveState *live, LiveSatellite *own, const Event *event)
{
    bool is_trend = event->kind == EVENT_TREND;
    const char *name = is_trend ? event->trend.parameter : event->value.parameter;
    ListedAlarm *alarm = name ? find_alarm(own, name) : NULL;
    if (!alarm || !alarm->has_value || (!alarm->active && event->at > alarm->cleared))
        return;
    if (is_trend) {
        if (event->trend.span >= alarm->at - event->at)
            take_extremes(live, alarm, event->trend.low, event->trend.high, event->trend.unit);
        return;
    }
    take_extremes(live, alarm, event->value.low, event->value.high, event->value.unit);
    if (alarm->active && g_strcmp0(alarm->latest, event->value.observed) != 0) {
        KEEP(alarm->latest, event->value.observed);
        live->changed |= PART_ALARMS;
    }
}

void live_alarms_acknowledge(LiveState *live, LiveSatellite *own, const char *name)
{
    for (guint i = 0; i < own->alarms->len; i++) {
        ListedAlarm *alarm = own->alarms->pdata[i];
        alarm->acknowledged |= !name || g_str_equal(alarm->name, name);
    }
    drop_settled_alarms(live, own);
}

bool live_alarms_any_unseen(const LiveSatellite *own, const char *name, int64_t seen)
{
    for (guint i = 0; i < own->alarms->len; i++) {
        const ListedAlarm *alarm = own->alarms->pdata[i];
        if (!alarm->acknowledged && alarm->revision > seen && (!name || g_str_equal(alarm->name, name)))
            return true;
    }
    return false;
}

void live_alarms_clear(LiveState *live, LiveSatellite *own, Nanos at)
{
    for (guint i = 0; i < own->alarms->len; i++) {
        ListedAlarm *alarm = own->alarms->pdata[i];
        alarm->cleared = alarm->active ? at : alarm->cleared;
        alarm->active = 0;
    }
    drop_settled_alarms(live, own);
}

void live_state_find_breaches(const LiveState *live, size_t most, GArray *watches)
{
    for (size_t i = 0; i < live->satellite_count && watches->len < most; i++)
        for (guint n = 0; n < live->satellites[i].alarms->len && watches->len < most; n++) {
            const ListedAlarm *alarm = live->satellites[i].alarms->pdata[n];
            if (alarm->active && alarm->has_value)
                g_array_append_vals(watches, &(Watch){(int)i, g_strdup(alarm->name)}, 1);
        }
}

void live_state_forget_latest(LiveState *live, const Watch *watch)
{
    ListedAlarm *alarm = find_alarm(&live->satellites[watch->satellite], watch->parameter);
    if (alarm && *alarm->latest) {
        *alarm->latest = '\0';
        live->changed |= PART_ALARMS;
    }
}

/* "Latest 71 V. Highest 90 V." */
static json_t *course_json(const ListedAlarm *alarm)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (*alarm->latest)
        g_string_append_printf(text, _("Latest %s. "), alarm->latest);
    if (!isnan(alarm->worst)) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(number, sizeof number, fabs(alarm->worst) < 1e6 ? "%.7g" : "%.15g", alarm->worst);
        g_autofree char *worst = g_strchomp(g_strjoin(" ", number, alarm->unit, NULL));
        g_string_append_printf(text, alarm->direction > 0 ? _("Highest %s.") : _("Lowest %s."), worst);
    }
    return message_new_text(g_strchomp(text->str));
}

static json_t *title_json(const ListedAlarm *alarm)
{
    g_autofree char *title = keyword_alarm_title(alarm->name);
    return message_new_text(title);
}

static int alarm_urgency(const ListedAlarm *alarm)
{
    return 2 * !alarm->acknowledged + alarm->red;
}

static int most_urgent_first(const void *left, const void *right)
{
    const ListedAlarm *a = *(ListedAlarm *const *)left, *b = *(ListedAlarm *const *)right;
    int order = alarm_urgency(b) - alarm_urgency(a);
    return order ? order : (b->at > a->at) - (b->at < a->at);
}

json_t *live_alarms_json(const LiveState *live)
{
    g_autoptr(GPtrArray) alarms = g_ptr_array_new();
    for (size_t i = 0; i <= live->satellite_count; i++)
        g_ptr_array_extend(alarms, live->satellites[i].alarms, NULL, NULL);
    g_ptr_array_sort(alarms, most_urgent_first);
    json_t *list = json_array();
    int unacknowledged = 0;
    for (guint i = 0; i < alarms->len; i++) {
        const ListedAlarm *alarm = alarms->pdata[i];
        unacknowledged += !alarm->acknowledged;
        if (i < LIVE_STATE_LISTED_ALARMS)
            json_array_append_new(
                list,
                json_pack("{s:o, s:o, s:o, s:s, s:o, s:o, s:o, s:b, s:b, s:o}", "title", title_json(alarm), "satellite",
                          message_new_text_or_null(alarm->satellite), "name", message_new_text(alarm->name), "level",
                          alarm->red ? "alarm" : "warning", "text", live_text_reason_json(alarm->causes), "course",
                          course_json(alarm), "at", message_new_number(alarm->at), "active", alarm->active != 0,
                          "acknowledged", alarm->acknowledged, "causes", message_new_text(alarm->causes)));
    }
    return json_pack("{s:i, s:i, s:o}", "count", (int)alarms->len, "unacknowledged", unacknowledged, "list", list);
}
