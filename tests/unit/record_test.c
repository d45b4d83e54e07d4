#include "event/fields.h"
#include "event/pack.h"
#include "record/database.h"
#include "record/progress.h"
#include "support/made_up_event.h"
#include "support/made_up_record.h"
#include "support/suite.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const uint8_t BLOCK[4000] = {0xEB, 0x90};

static Event random_recorded_event(GRand *random)
{
    return random_event(random, g_rand_int_range(random, 0, EVENT_PROGRESS));
}

static bool same_event(const Event *a, const Event *b)
{
    if (a->kind != b->kind || a->satellite != b->satellite || a->at != b->at ||
        g_strcmp0(a->position, b->position) != 0)
        return false;
    g_autoptr(GString) first = g_string_new(NULL), second = g_string_new(NULL);
    FOR_EACH_FIELD (field, a->kind) {
        event_append_field(g_string_append_c(first, '|'), a, field);
        event_append_field(g_string_append_c(second, '|'), b, field);
        if (field->type == MEMBER_TEXT &&
            !EVENT_MEMBER(const char *, a, field) != !EVENT_MEMBER(const char *, b, field))
            return false;
    }
    return g_string_equal(first, second);
}

static void the_manual_gives_every_table_and_column(void)
{
    g_autofree char *manual = NULL;
    CU_ASSERT_FATAL(g_file_get_contents(SOURCE_DIR "/docs/record.md", &manual, NULL, NULL));
    for (EventKind kind = 0; event_is_recorded(kind); kind++) {
        g_autofree char *start = g_strdup_printf("\n| `%s` |", EVENT_TYPES[kind].name);
        const char *row = strstr(manual, start);
        g_autofree char *line = row ? g_strndup(row + 1, strcspn(row + 1, "\n")) : g_strdup(start);
        CU_ASSERT_PTR_NOT_NULL(row);
        bool has_step = strstr(line, "the step's columns");
        FOR_EACH_FIELD (field, kind) {
            static const char *const OF_STEP[] = {"row",  "place", "step",      "action",    "command",
                                                  "link", "round", "arguments", "case_name", NULL};
            g_autofree char *column = g_strdup_printf("`%s`", field->column);
            if (!has_step || !g_strv_contains(OF_STEP, field->column))
                ASSERT_CONTAINS(line, column);
        }
    }
}

static void a_reason_is_made_of_its_causes_when_shown(void)
{
    g_autoptr(GString) reason = reason_add(NULL, CAUSE_CUT_OFF);
    reason_add(reason_add(reason, CAUSE_USER_ABORTED, "li"), CAUSE_DETAIL, "a\tb\n{c}\\");
    reason_add(reason_add(reason, CAUSE_CRITERION, "volts"), CAUSE_WANT_BETWEEN, "1 V", NULL);
    CU_ASSERT_EQUAL(reason_cause(reason_in(reason)), CAUSE_CUT_OFF);
    ASSERT_TEXT(words_of(reason_in(reason)),
                "Cut off in its window: li aborted it: a\tb\n{c}\\. volts: wanted between 1 V and ");
    ASSERT_TEXT(words_of((Reason){"EDITED\tby hand\nHUNG\t5 s\\"}), "EDITED by hand. hung for 5 s and was killed");
    CU_ASSERT_EQUAL(reason_cause((Reason){0}), CAUSE_NONE);
}

static void packed_events_come_back_and_cut_ones_wait(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 300; i++) {
        Event event = random_recorded_event(random), back;
        g_autoptr(GByteArray) bytes = g_byte_array_set_size(g_byte_array_new(), 1);
        event_pack(bytes, &event);
        Bytes packed = {bytes->data + 1, bytes->len - 1};
        CU_ASSERT(event_unpack(packed, &back) == (ssize_t)packed.size && same_event(&event, &back));
        CU_ASSERT_EQUAL(event_unpack((Bytes){packed.data, g_rand_int_range(random, 0, packed.size)}, &back), 0);
        g_autofree Event *copy = event_copy(&event);
        CU_ASSERT(same_event(&event, copy));
    }
}

static void spoilt_packing_is_refused(void)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    event_pack(bytes, &(Event){EVENT_LOCK, .lock.name = "abc"});
    /* The size's top byte, the kind, the position's size, the name's terminator and the state. */
    const size_t places[] = {3, 4, 16, bytes->len - 5, bytes->len - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        bytes->data[places[i]] ^= 0xC0;
        CU_ASSERT_EQUAL(event_unpack((Bytes){bytes->data, bytes->len}, &(Event){0}), -1);
        bytes->data[places[i]] ^= 0xC0;
    }
}

static void expect_random(void *random, int64_t sequence, const Event *event)
{
    if (sequence > 1) {
        Event wanted = random_recorded_event(random);
        CU_ASSERT(same_event(&wanted, event));
    }
}

static void count_event(void *count, G_GNUC_UNUSED int64_t sequence, G_GNUC_UNUSED const Event *event)
{
    ++*(int64_t *)count;
}

static int64_t count_events(const char *folder, EventKinds kinds)
{
    g_autoptr(Record) record = record_open(folder, NULL);
    int64_t count = 0;
    return record && record_each(record, kinds, count_event, &count, NULL) ? count : -1;
}

static int64_t file_size(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    GStatBuf status;
    return g_stat(path, &status) == 0 ? status.st_size : -1;
}

static void recorded_events_come_back(void)
{
    MadeUpRecord made_up = made_up_record_begin("odd ?#% folder", 2);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < 20000; i++) {
        Event event = random_recorded_event(random);
        CU_ASSERT_EQUAL(record_append(made_up.writer, &event), i + 2);
    }
    CU_ASSERT_EQUAL(record_append(made_up.writer, &(Event){.kind = EVENT_PROGRESS}), 0);
    made_up_record_break_off(&made_up);
    CU_ASSERT_EQUAL(count_events(made_up.folder, ALL_EVENTS), 20001);
    CU_ASSERT(file_size(made_up.folder, "run.db-wal") < 0 && file_size(made_up.folder, "run.db-shm") < 0);
    g_autoptr(Record) record = record_open(made_up.folder, NULL);
    g_rand_set_seed(random, 2);
    CU_ASSERT(record_each(record, ALL_EVENTS, expect_random, random, NULL));
}

typedef struct {
    int64_t next;
    GPtrArray *copies;
} Copying;

static void copy_in_order(void *context, int64_t sequence, const Event *event)
{
    Copying *copying = context;
    CU_ASSERT_EQUAL(sequence, copying->next++);
    g_ptr_array_add(copying->copies, event_copy(event));
}

static void expect_copy(void *copies, int64_t sequence, const Event *event)
{
    CU_ASSERT(same_event(((GPtrArray *)copies)->pdata[sequence - 1], event));
}

/* So many events are read by two threads, and the results are then picked from memory. */
static void a_large_record_reads_the_same_when_events_are_kept(void)
{
    MadeUpRecord made_up = made_up_record_begin("large", 2);
    for (int i = 0; i < 20000; i++)
        made_up_record_step(&made_up, (MadeUpStep){i % 2, 1 + i % 7, "ON", VERDICT_PASS, .volts = i});
    made_up_record_end(&made_up);
    g_autoptr(Record) kept = record_open(made_up.folder, NULL), plain = record_open(made_up.folder, NULL);
    CU_ASSERT_FATAL(kept && record_digest(kept) && record_last_sequence(kept) > 50000);
    record_keep(kept, EVENT_BIT(EVENT_RESULT));
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    CU_ASSERT_FATAL(record_each(kept, ALL_EVENTS, copy_in_order, &(Copying){1, copies}, NULL));
    CU_ASSERT_EQUAL_FATAL(copies->len, record_last_sequence(plain));
    CU_ASSERT(record_each(plain, ALL_EVENTS, expect_copy, copies, NULL));
    for (int64_t sequence = copies->len; sequence > 0; sequence -= 97)
        CU_ASSERT(record_pick(kept, &sequence, 1, expect_copy, copies, NULL));
}

static void facts_come_back(void)
{
    const char *folder = scratch_path("facts");
    g_mkdir(folder, 0777);
    const char *const first[] = {"ON", NULL}, *const equal[] = {"ON", NULL}, *const options[] = {"--learn", NULL};
    const RecordedSatellite satellites[] = {
        {"A", false, .commands = first}, {"B", true, .commands = equal}, {.id = "C"}};
    const RecordedInput inputs[] = {{"a.csv", {(const uint8_t *)"a\0c", 3}, NULL}, {.path = "empty.csv"}};
    const RecordedPlugin plugin = {"acme", "1.2", scratch_file("acme.so", "abc"), NULL};
    RecordWriter *writer =
        record_create(folder, &(RunFacts){NULL, true, false, "earlier", satellites, 3, NULL},
                      &(Sitting){"satrun run", "c.yaml", NULL, options, inputs, 2, &plugin, .plugin_count = 1}, NULL);
    CU_ASSERT(record_close(writer, NULL));

    g_autoptr(Record) record = record_open(folder, NULL);
    const RunFacts *facts = record_facts(record);
    size_t count;
    const Sitting *sitting = record_sittings(record, &count);
    CU_ASSERT(g_uuid_string_is_valid(facts->id));
    ASSERT_TEXT(facts->rejudged_from, "earlier");
    CU_ASSERT(facts->simulated && facts->satellites[1].left_out && record_find_satellite(record, "C") == 2);
    CU_ASSERT(facts->satellites[0].commands == facts->satellites[1].commands && !facts->satellites[2].commands[0]);
    CU_ASSERT(count == 1 && !sitting->procedure && g_strv_equal(sitting->options, options));
    ASSERT_TEXT(sitting->plugins->sha256, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    g_autoptr(GBytes) text = record_input(record, &sitting->inputs[0], NULL);
    g_autoptr(GBytes) empty = record_input(record, &sitting->inputs[1], NULL);
    CU_ASSERT(g_bytes_get_size(text) == 3 && memcmp(g_bytes_get_data(text, NULL), "a\0c", 3) == 0);
    CU_ASSERT_EQUAL(g_bytes_get_size(empty), 0);
}

static void a_live_record_is_read_and_has_one_writer(void)
{
    MadeUpRecord made_up = made_up_record_begin("live", 1);
    CU_ASSERT(record_commit(made_up.writer, NULL));
    made_up_record_add(&made_up, (Event){EVENT_NOTE, .note = {stated("not committed")}});
    g_autoptr(Record) record = record_open(made_up.folder, NULL);
    CU_ASSERT(record_is_live(record) && record_last_sequence(record) == 1);
    g_autoptr(GError) error = NULL;
    CU_ASSERT_PTR_NULL(record_continue(made_up.folder, &(Sitting){0}, &error));
    ASSERT_CONTAINS(error->message, "still going on");
    made_up_record_break_off(&made_up);
    CU_ASSERT_PTR_NULL(record_create(made_up.folder, &(RunFacts){0}, &(Sitting){0}, NULL));
    CU_ASSERT_EQUAL(count_events(made_up.folder, EVENT_BIT(EVENT_NOTE)), 1);
}

static void a_killed_writer_loses_nothing_that_it_committed(void)
{
    const char *folder = scratch_path("killed");
    pid_t child = fork();
    if (child == 0) {
        MadeUpRecord made_up = made_up_record_begin("killed", 2);
        made_up_record_step(&made_up, (MadeUpStep){.row = 1, .verdict = VERDICT_FAIL});
        int64_t failed = made_up_record_step(&made_up, (MadeUpStep){.row = 2, .verdict = VERDICT_FAIL});
        made_up_record_step(&made_up, (MadeUpStep){.row = 2, .replaces = failed});
        made_up_record_step(&made_up, (MadeUpStep){.row = 3, .command = "ON"});
        made_up_record_add(&made_up,
                           (Event){EVENT_INTENT, .position = "at 4", .intent = {9, {.row = 4}, .hazardous = true}});
        made_up_record_add(&made_up, (Event){EVENT_FINISHED, .satellite = 1});
        record_commit(made_up.writer, NULL);
        made_up_record_add(&made_up, (Event){EVENT_POSITION, .position = "at 5"});
        raise(SIGKILL);
    }
    waitpid(child, NULL, 0);
    g_autoptr(Record) record = record_open(folder, NULL);
    g_autoptr(RunProgress) progress = run_progress_read(record, NULL);
    CU_ASSERT(!record_is_live(record) && !progress->ended);
    CU_ASSERT(!progress->satellites[0].finished && progress->satellites[1].finished);
    ASSERT_TEXT(progress->satellites[0].position, "at 4");
    CU_ASSERT(progress->satellites[0].cases_to_repeat && !progress->satellites[1].cases_to_repeat);
    int64_t last = record_last_sequence(record);
    g_clear_pointer(&record, record_free);

    MadeUpRecord made_up = {.folder = folder};
    made_up_record_resume(&made_up);
    CU_ASSERT_EQUAL(record_append(made_up.writer, &(Event){.kind = EVENT_NOTE}), last + 2);
    made_up_record_break_off(&made_up);
}

static void a_failure_names_its_cause_and_keeps_what_was_committed(void)
{
    MadeUpRecord made_up = made_up_record_begin("limited", 1);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 19, before.rlim_max});
    g_autoptr(GError) error = NULL;
    int64_t committed = -1;
    do {
        made_up_record_add(&made_up, (Event){EVENT_PACKET, .packet.bytes = {BLOCK, sizeof BLOCK}});
    } while (++committed < 1000 && record_commit(made_up.writer, &error));
    setrlimit(RLIMIT_FSIZE, &before);
    ASSERT_CONTAINS(error ? error->message : "", g_strerror(EFBIG));
    made_up_record_add(&made_up, (Event){.kind = EVENT_PACKET});
    CU_ASSERT_FALSE(record_commit(made_up.writer, NULL));
    CU_ASSERT_FALSE(record_close(made_up.writer, NULL));
    CU_ASSERT(committed > 10 && count_events(made_up.folder, EVENT_BIT(EVENT_PACKET)) == committed);
}

static void the_log_stays_short_under_constant_writes(void)
{
    enum { COMMITS = 1400, MOST_BYTES = 8 << 20 };
    MadeUpRecord made_up = made_up_record_begin("constant", 1);
    for (int i = 0; i < COMMITS; i++) {
        made_up_record_add(&made_up, (Event){EVENT_PACKET, .packet.bytes = {BLOCK, sizeof BLOCK}});
        CU_ASSERT(record_commit(made_up.writer, NULL));
    }
    /* Each commit wrote at least three pages, so without checkpoints it would be twice this. */
    CU_ASSERT(file_size(made_up.folder, "run.db-wal") < MOST_BYTES);
    made_up_record_break_off(&made_up);
    CU_ASSERT_EQUAL(count_events(made_up.folder, EVENT_BIT(EVENT_PACKET)), COMMITS);
}

static void columns_that_came_later_are_added(void)
{
    MadeUpRecord made_up = made_up_record_begin("earlier", 1);
    made_up_record_step(&made_up, (MadeUpStep){.row = 1});
    made_up_record_break_off(&made_up);
    g_autofree char *path = g_build_filename(made_up.folder, RECORD_FILE, NULL);
    sqlite3 *database = database_open(path, SQLITE_OPEN_READWRITE, "", NULL);
    CU_ASSERT(database_run(
        database, "DROP VIEW log; DROP TABLE event_note; ALTER TABLE event_result RENAME cut_off TO other", NULL));
    sqlite3_close(database);
    CU_ASSERT_EQUAL(count_events(made_up.folder, ALL_EVENTS), 3);
    made_up_record_resume(&made_up);
    made_up_record_step(&made_up, (MadeUpStep){.row = 2});
    made_up_record_add(&made_up, (Event){.kind = EVENT_NOTE});
    made_up_record_break_off(&made_up);
    CU_ASSERT_EQUAL(count_events(made_up.folder, ALL_EVENTS), 7);
}

static void assert_refused(const char *folder, const char *words)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = record_open(folder, &error);
    g_autoptr(RunProgress) progress = record ? run_progress_read(record, &error) : NULL;
    CU_ASSERT_PTR_NULL(progress);
    ASSERT_CONTAINS(error ? error->message : "", words);
}

static void other_files_are_refused(void)
{
    static const char *const EDITS[][2] = {
        {"PRAGMA user_version = 3", "has format 3"},
        {"PRAGMA application_id = 7", "is not the record"},
        {"DELETE FROM events WHERE sequence = 2", "events are missing"},
        {"UPDATE events SET satellite = 1", "damaged"},
        {"UPDATE events SET kind = 'other'", "damaged"},
        {"DELETE FROM sittings", "damaged"},
        {"DELETE FROM event_finished", "events are missing"},
        {"UPDATE event_finished SET ending = 'other'", "damaged"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(EDITS); i++) {
        MadeUpRecord made_up = made_up_record_begin(EDITS[i][0], 1);
        made_up_record_end(&made_up);
        g_autofree char *path = g_build_filename(made_up.folder, RECORD_FILE, NULL);
        g_autoptr(sqlite3) database = database_open(path, SQLITE_OPEN_READWRITE, "", NULL);
        CU_ASSERT(database_run(database, EDITS[i][0], NULL));
        assert_refused(made_up.folder, i < 2 ? EDITS[i][1] : "has changed since it was sealed");
        CU_ASSERT(database_run(
            database, "PRAGMA journal_mode = WAL; UPDATE seal SET digest = replace(hex(zeroblob(32)), '0', '-')",
            NULL));
        assert_refused(made_up.folder, EDITS[i][1]);
    }
    assert_refused(scratch_path("nowhere"), "is not the folder of a run");
    g_autofree char *folder = g_path_get_dirname(scratch_file(RECORD_FILE, "satellite,step,verdict\nA,1,pass\n"));
    assert_refused(folder, "is not the record");
}

SUITE(TEST(the_manual_gives_every_table_and_column), TEST(a_reason_is_made_of_its_causes_when_shown),
      TEST(columns_that_came_later_are_added), TEST(packed_events_come_back_and_cut_ones_wait),
      TEST(spoilt_packing_is_refused), TEST(recorded_events_come_back), TEST(facts_come_back),
      TEST(a_large_record_reads_the_same_when_events_are_kept), TEST(a_live_record_is_read_and_has_one_writer),
      TEST(a_killed_writer_loses_nothing_that_it_committed),
      TEST(a_failure_names_its_cause_and_keeps_what_was_committed), TEST(the_log_stays_short_under_constant_writes),
      TEST(other_files_are_refused))
