#include "past/values.h"

#include "input/csv_out.h"
#include "input/exit_status.h"
#include "past/plot_page.h"
#include "past/typed_time.h"
#include "plugin/active_plugin.h"
#include "report/format.h"

#include <errno.h>
#include <stdio.h>

enum { USUAL_POINTS = 600, MOST_POINTS = 100000 };

typedef struct {
    GTimeZone *zone; /* NULL for none but UTC */
    GString *line, *cell;
    size_t count;
} Rows;

void values_options_clear(ValuesOptions *options)
{
    g_strfreev(options->only);
    g_free(options->from);
    g_free(options->to);
    g_free(options->zone);
    g_free(options->plot);
}

/* "2027-03-01 11:12:00.250+08:00". The caller frees it. */
static char *time_in(GTimeZone *zone, Nanos at)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(at / NANOS_PER_SECOND);
    g_autoptr(GDateTime) time = g_date_time_to_timezone(utc, zone);
    return g_date_time_format(time,
                              words_format("%%F %%T.%03d%%:z", (int)(at % NANOS_PER_SECOND / NANOS_PER_MILLI)).text);
}

static void write_row(void *context, const PastValue *value)
{
    Rows *table = context;
    g_string_assign(table->cell, value->reading.label ? value->reading.label : "");
    if (value->reading.value.kind == VALUE_BYTES)
        csv_append_hex(table->cell, value->reading.value.bytes);
    else if (!value->reading.label)
        value_append(table->cell, value->reading.value);
    g_autofree char *local = table->zone ? time_in(table->zone, value->at) : NULL;
    const char *cells[] = {value->series->satellite, value->series->name, table->cell->str,
                           value->parameter->unit,   value->series->link, local};
    g_string_assign(table->line, words_time(value->at).text);
    for (size_t i = 0; i < G_N_ELEMENTS(cells) - !local; i++)
        csv_append_report_cell(g_string_append_c(table->line, ','), cells[i]);
    puts(table->line->str);
    table->count++;
}

/* Returns how many values there were. */
static size_t write_table(Past *past, GTimeZone *zone)
{
    g_autoptr(GString) line = g_string_new(NULL), cell = g_string_new(NULL);
    Rows table = {zone, line, cell, 0};
    printf("utc,satellite,parameter,value,unit,link%s\n", zone ? ",time" : "");
    past_read(past, write_row, &table);
    return table.count;
}

static bool read_time(const char *option, const char *text, const TimeContext *context, Nanos *time, GError **error)
{
    if (!text || typed_time(text, context, time, error))
        return true;
    g_prefix_error(error, "%s '%s': ", option, text);
    return false;
}

static bool read_times(const ValuesOptions *options, const StoredRun *run, GTimeZone *zone, PastQuery *query,
                       GError **error)
{
    TimeContext context = {zone, run->start, run->end, 0, false};
    if (!read_time("--from", options->from, &context, &query->from, error))
        return false;
    context.after = query->from;
    context.is_last = true;
    return read_time("--to", options->to, &context, &query->to, error) &&
           (query->from <= query->to || fail(error, "--to (%s UTC) is before --from (%s UTC)",
                                             words_time(query->to).text, words_time(query->from).text));
}

static void tell(const char *line)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    words_append_line(safe, "%s", line);
    fputs(safe->str, stderr);
}

static void tell_times(const ValuesOptions *options, const StoredRun *run, const PastQuery *query)
{
    Words from = words_time(options->from ? query->from : run->start),
          to = words_time(options->to ? query->to : run->end);
    g_autofree char *line =
        options->zone
            ? g_strdup_printf(_("From %s to %s UTC. A time without a zone is read as %s time."), from.text, to.text,
                              options->zone)
            : g_strdup_printf(_("From %s to %s UTC. A time without a zone is read as UTC; --zone changes that."),
                              from.text, to.text);
    tell(line);
}

static void tell_notes(const Past *past, const StoredRun *run, bool found)
{
    for (guint i = 0; i < past_notes(past)->len; i++)
        tell(past_notes(past)->pdata[i]);
    g_autofree char *none = g_strdup_printf(_("No values were found. The run lasted from %s to %s UTC."),
                                            words_time(run->start).text, words_time(run->end).text);
    if (!found)
        tell(none);
}

static bool write_values(Past *past, const StoredRun *run, const PastQuery *query, const ValuesOptions *options,
                         GTimeZone *zone, GError **error)
{
    Nanos from = MAX(query->from, run->start), to = MAX(MIN(query->to, run->end), from);
    g_autoptr(GArray) thinned = options->json || options->plot
                                    ? past_thin(past, from, to, options->points ? options->points : USUAL_POINTS)
                                    : NULL;
    if (options->plot && !plot_page_write(options->plot, run, past, thinned, from, to, error))
        return false;
    if (options->json) {
        json_t *all = past_json(past, thinned, from, to);
        json_dumpf(all, stdout, JSON_COMPACT);
        json_decref(all);
        putchar('\n');
    } else {
        tell_notes(past, run, thinned ? thinned->len : write_table(past, options->zone ? zone : NULL));
    }
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(error, "cannot write the values: %s", translate_errno(errno));
}

int values_show(const char *folder, char **parameters, const ValuesOptions *options)
{
    if (options->points < 0 || options->points > MOST_POINTS || (options->points && !options->json))
        return print_error(EXIT_REFUSED, "--points goes with --json, and takes a number from 1 to %d", MOST_POINTS);
    g_autoptr(GError) error = NULL;
    if (options->plot && !g_str_has_suffix(options->plot, ".html"))
        return print_error(EXIT_REFUSED, "--plot '%s': it writes a page, so give a name that ends in .html",
                           options->plot);
    g_autoptr(GTimeZone) zone = typed_zone(options->zone ? options->zone : "UTC", &error);
    if (!zone)
        return print_error(EXIT_REFUSED, "--zone '%s': %s", options->zone, error->message);
    g_autoptr(StoredRun) run = stored_run_open(folder, &error);
    PastQuery query = {parameters, options->only, 0, NANOS_NEVER};
    g_autoptr(Past) past = run && read_times(options, run, zone, &query, &error) ? past_new(run, &query, &error) : NULL;
    if (!past)
        return print_error(EXIT_REFUSED, "%s", error->message);
    if (past_plugin_host(past))
        active_plugin_guard_process(past_plugin_host(past));
    if (!options->json && (options->from || options->to))
        tell_times(options, run, &query);
    return write_values(past, run, &query, options, zone, &error) ? EXIT_CLEAN
                                                                  : print_error(EXIT_FAILED, "%s", error->message);
}
