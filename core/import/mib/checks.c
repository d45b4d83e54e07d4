/* A MIB's pre-transmission checks and verification stages, as criteria. */
#include "import/mib/mib.h"

enum { CHECK_PARNAM = 1, CHECK_INTER, CHECK_VAL, CVE_TOL, CVE_CHECK }; /* PTV and CVE start alike */
enum { CVS_TYPE = 1, CVS_SOURCE, CVS_START, CVS_INTERVAL };
enum { CVP_TYPE = 1, CVP_CVSID };

/* Service 1 reports a stage's success under this subtype, and its failure under the next. */
static const struct {
    char stage;
    int64_t subtype, ack_flag;
} STAGES[] = {{'A', 1, 1}, {'S', 3, 2}, {'C', 7, 8}};

/* The only report of that subtype from that APID, or else the only one from any. */
static const MibReport *find_report(const Mib *mib, int64_t subtype, int64_t apid)
{
    const MibReport *own = NULL, *any = NULL;
    guint own_count = 0, count = 0;
    for (guint i = 0; i < mib->reports->len; i++) {
        const MibReport *report = mib->reports->pdata[i];
        if (report->subtype != subtype)
            continue;
        any = report;
        count++;
        own = report->apid == apid ? report : own;
        own_count += report->apid == apid;
    }
    return own_count == 1 ? own : count == 1 ? any : NULL;
}

static const char *add_report_stage(const Mib *mib, const MibRow *ccf, const MibRow *stage, Definition *command)
{
    for (size_t i = 0; i < G_N_ELEMENTS(STAGES); i++) {
        if (STAGES[i].stage != mib_letter(stage, CVS_TYPE, ' '))
            continue;
        if (!(mib_integer(mib, ccf, CCF_ACK, -1) & STAGES[i].ack_flag))
            return _("the command does not ask for its report");
        int64_t apid = mib_integer(mib, ccf, CCF_RAPID, mib_integer(mib, ccf, CCF_APID, -1));
        const MibReport *success = find_report(mib, STAGES[i].subtype, apid);
        const MibReport *failure = find_report(mib, STAGES[i].subtype + 1, apid);
        if (!success)
            return _("no one packet with a PID_DFHSIZE is its report");
        Expectation both[] = {{success->sequence, "eq", "$sequence", NULL, "once", NULL},
                              {failure ? failure->sequence : NULL, "eq", "$sequence", NULL, "never", NULL}};
        g_array_append_vals(command->expectations, both, failure ? 2 : 1);
        if (!failure)
            import_lose_kind(
                mib->import, stage->place,
                _("no one packet is this stage's failure report, so a failure shows only as a lack of success"));
        return NULL;
    }
    return _("it is a stage of progress");
}

static const char *read_check(const Mib *mib, const MibRow *row, const char *when, GArray *found)
{
    Import *import = mib->import;
    const char *name = mib_text(row, CHECK_PARNAM), *value = mib_text(row, CHECK_VAL),
               *tolerance = mib_text(row, CVE_TOL);
    const GPtrArray *namesakes = import_items_named(import, name);
    char form = mib_letter(row, CHECK_INTER, 'R');
    if (!namesakes || form == 'C' || !value[0])
        return import_text(import, namesakes ? _("the value for %s is not a constant") : _("%s is in no packet"), name);
    const Item *item = namesakes->pdata[0];
    Value margin = value_integer(0);
    if (tolerance[0] && (!value_parse(tolerance, &margin) || value_to_double(margin) < 0 ||
                         (form == 'R' && item_is_calibrated(item) && value_to_double(margin) > 0)))
        return import_text(import, _("the tolerance for %s does not convert"), name);
    if (namesakes->len > 1)
        import_lose(import, row->place, "this check looks only at %s, of the %u packets that have %s",
                    item->owner->name, namesakes->len, name);
    Expectation expectation = {item,
                               "eq",
                               form == 'R' && !item->decoding ? item_converted_text(import, item, value) : value,
                               value_to_double(margin) > 0 ? tolerance : NULL,
                               when,
                               NULL};
    g_array_append_val(found, expectation);
    return expectation_flaw(import, &expectation);
}

static const char *add_value_stage(const Mib *mib, const MibRow *stage, Definition *command)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Expectation));
    const char *flaw = NULL, *when = mib_letter(stage, CVS_TYPE, 'C') == 'C' ? NULL : "once";
    for (const MibRow *row = mib_find(mib, CVE, mib_text(stage, 0)); row && !flaw; row = row->next)
        if (mib_letter(row, CVE_CHECK, 'B') != 'S')
            flaw = read_check(mib, row, when, found);
    if (!flaw)
        g_array_append_vals(command->expectations, found->data, found->len);
    return flaw || found->len ? flaw : _("it checks no value");
}

void mib_add_checks(const Mib *mib, const MibRow *row, Definition *command)
{
    for (const MibRow *use = mib_find(mib, CVP, command->name); use; use = use->next) {
        if (mib_letter(use, CVP_TYPE, 'C') != 'C')
            continue;
        const MibRow *stage = mib_find(mib, CVS, mib_text(use, CVP_CVSID));
        const char *flaw = !stage                                      ? _("cvs.dat lacks it")
                           : mib_letter(stage, CVS_SOURCE, 'R') == 'R' ? add_report_stage(mib, row, stage, command)
                                                                       : add_value_stage(mib, stage, command);
        int64_t seconds = mib_integer(mib, stage, CVS_START, 0) + mib_integer(mib, stage, CVS_INTERVAL, 0);
        if (flaw)
            import_lose_kind(
                mib->import, use->place,
                import_text(mib->import, _("verification stage %s is left out: %s"), mib_text(use, CVP_CVSID), flaw));
        else
            command->timeout = MAX(command->timeout, CLAMP(seconds, 0, IMPORT_LONGEST_TIMEOUT_S) * NANOS_PER_SECOND);
    }
    for (const MibRow *check = mib_find(mib, PTV, command->name); check; check = check->next) {
        guint before = command->expectations->len;
        const char *flaw = read_check(mib, check, "before", command->expectations);
        if (flaw) {
            g_array_set_size(command->expectations, before);
            command_lose_precondition(mib->import, command, check->place, flaw);
        }
    }
}
