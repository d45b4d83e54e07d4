#include "launch/case_choice.h"

#include "procedure/course.h"
#include "record/progress.h"

static bool check_repeatable(const LaunchOptions *options, const Record *earlier, const RunProgress *progress,
                             GError **error)
{
    for (char **id = options->only; id && *id; id++)
        if (record_find_satellite(earlier, *id) == NO_SATELLITE)
            return fail(error, "the run in %s has no satellite '%s'", options->failed, *id);
    /* What held satellites have left out is listed only by a resume. */
    for (size_t i = 0; i < progress->satellite_count; i++)
        if (!progress->satellites[i].finished || !progress->ended)
            return fail(error, "the run in %s has not finished, so it does not say what is left: see 'satrun resume'",
                        options->failed);
    return true;
}

/* NULL if --case leaves nothing of it. */
static char *repeat_word(const LaunchOptions *options, const char *satellite, GHashTable *cases)
{
    g_autoptr(GString) word = g_string_append_uri_escaped(g_string_new(NULL), satellite, NULL, true);
    size_t bare = word->len;
    GHashTableIter each;
    g_hash_table_iter_init(&each, cases);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        if (!options->cases || g_strv_contains((const char *const *)options->cases, name))
            g_string_append_uri_escaped(g_string_append_c(word, ','), name, NULL, true);
    return options->cases && word->len == bare ? NULL : g_strdup(word->str);
}

bool case_choice_from_failures(LaunchOptions *options, Record *earlier, GError **error)
{
    g_autoptr(RunProgress) progress = run_progress_read(earlier, error);
    if (!progress || !check_repeatable(options, earlier, progress, error))
        return false;
    bool is_narrowed = options->cases || options->only;
    GPtrArray *only = g_ptr_array_new(), *repeats = g_ptr_array_new();
    for (size_t i = 0; i < progress->satellite_count; i++) {
        const char *id = record_facts(earlier)->satellites[i].id;
        GHashTable *cases = progress->satellites[i].cases_to_repeat;
        char *word = cases && (!options->only || g_strv_contains((const char *const *)options->only, id))
                         ? repeat_word(options, id, cases)
                         : NULL;
        if (word) {
            g_ptr_array_add(only, g_strdup(id));
            g_ptr_array_add(repeats, word);
        }
    }
    g_ptr_array_add(only, NULL);
    g_ptr_array_add(repeats, NULL);
    g_strfreev(options->only);
    options->only = (char **)g_ptr_array_free(only, false);
    options->repeats = (char **)g_ptr_array_free(repeats, false);
    return options->repeats[0] ||
           fail(error,
                is_narrowed ? N_("nothing is left to repeat: every step that you chose in %s passed")
                            : N_("nothing is left to repeat: every step of the run in %s passed"),
                options->failed);
}

static void note_name(void *names, const CourseRow *row)
{
    if (row->case_name)
        g_hash_table_add(names, (char *)row->case_name);
}

static GHashTable *name_set(char *const *names, GHashTable *known, Input *input)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    for (; names && *names; names++) {
        char *name = g_hash_table_lookup(known, *names);
        if (name)
            g_hash_table_add(set, name);
        else
            input_fault(input, NOWHERE, "--case '%s': the procedure has no such case%s", *names,
                        hint_among_keys(input, *names, known));
    }
    return set;
}

GPtrArray *case_choice_sets(const LaunchOptions *options, const Plan *plan, Input *input)
{
    const Campaign *campaign = plan_campaign(plan);
    if ((!options->cases && !options->repeats) || plan_program(plan)->broken)
        return NULL;
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    course_walk_to_end(&(Course){plan_program(plan), .visit = note_name, .context = known}, &POSITION_START);
    g_autoptr(GHashTable) chosen = name_set(options->cases, known, input);
    GPtrArray *sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (size_t i = 0; i < campaign->satellite_count; i++)
        g_ptr_array_add(sets, g_hash_table_ref(chosen));
    for (char **word = options->repeats; word && *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, ",", -1);
        for (char **part = parts; *part; part++) {
            g_autofree char *escaped = *part;
            *part = g_uri_unescape_string(escaped, NULL);
            *part = *part ? *part : g_strdup("");
        }
        const Satellite *satellite = parts[0] ? campaign_find(campaign, parts[0]) : NULL;
        if (satellite) {
            g_hash_table_unref(sets->pdata[satellite->index]);
            sets->pdata[satellite->index] = name_set(parts + 1, known, input);
        }
    }
    return sets;
}
