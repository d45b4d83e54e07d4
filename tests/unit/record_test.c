#include "event/fields.h"
#include "event/pack.h"
#include "record/database.h"
#include "record/progress.h"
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

static Event random_event(GRand *random)
{
    static const char *const TEXTS[] = {NULL, "", "pass", "007", "1e5", "加热器", "\xFF'\"\n"};
    static const double REALS[] = {0, NAN, -INFINITY, 0.1, 1e300, 3};
    static const int64_t INTEGERS[] = {0, 1, -1, INT64_MAX, INT64_MIN};
    Event event = {.kind = g_rand_int_range(random, 0, EVENT_PROGRESS), .satellite = g_rand_int_range(random, -1, 2)};
    for (const EventField *field = EVENT_FIELDS; field < EVENT_FIELDS + EVENT_FIELD_COUNT; field++) {
        guint32 choice = g_rand_int(random);
        if (field->type == MEMBER_INTEGER)
            EVENT_MEMBER(int64_t, &event, field) = INTEGERS[choice % G_N_ELEMENTS(INTEGERS)];
        else if (field->type == MEMBER_REAL)
            EVENT_MEMBER(double, &event, field) = REALS[choice % G_N_ELEMENTS(REALS)];
        else if (field->type == MEMBER_TEXT)
            EVENT_MEMBER(const char *, &event, field) = TEXTS[choice % G_N_ELEMENTS(TEXTS)];
        else
            EVENT_MEMBER(Bytes, &event, field) = (Bytes){BLOCK, choice % 2 ? choice % 600 : 0};
    }
    return event;
}

static bool same_member(const Event *a, const Event *b, const EventField *field)
{
    if (field->type == MEMBER_TEXT)
        return g_strcmp0(EVENT_MEMBER(const char *, a, field), EVENT_MEMBER(const char *, b, field)) == 0;
    if (field->type == MEMBER_BYTES)
        return a->data.size == b->data.size && (!a->data.size || memcmp(a->data.data, b->data.data, a->data.size) == 0);
    return memcmp(&EVENT_MEMBER(char, a, field), &EVENT_MEMBER(char, b, field), sizeof(int64_t)) == 0;
}

static bool same_event(const Event *a, const Event *b)
{
    bool same = a->kind == b->kind && a->satellite == b->satellite;
    for (int i = 0; i < EVENT_FIELD_COUNT; i++)
        same &= same_member(a, b, &EVENT_FIELDS[i]);
    return same;
}

static void the_table_covers_the_whole_event(void)
{
    size_t size = sizeof(EventKind) + sizeof(int);
    for (int i = 0; i < EVENT_FIELD_COUNT; i++)
        size += EVENT_FIELDS[i].type == MEMBER_BYTES ? sizeof(Bytes) : sizeof(int64_t);
    CU_ASSERT_EQUAL(size, sizeof(Event));
}

static void packed_events_come_back_and_cut_ones_wait(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 300; i++) {
        Event event = random_event(random), back;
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
    event_pack(bytes, &(Event){EVENT_NOTE, .text = "abc"});
    /* The size's top byte, the fields' bits, the kind, the text's size and its terminator. */
    const size_t places[] = {3, 7, 8, 16, bytes->len - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        bytes->data[places[i]] ^= 0xC0;
        CU_ASSERT_EQUAL(event_unpack((Bytes){bytes->data, bytes->len}, &(Event){0}), -1);
        bytes->data[places[i]] ^= 0xC0;
    }
}

static void expect_random(void *random, int64_t sequence, const Event *event)
{
    if (sequence > 1) {
        Event wanted = random_event(random);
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
        Event event = random_event(random);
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

static void facts_come_back(void)
{
    const char *folder = scratch_path("facts");
    g_mkdir(folder, 0777);
    const char *const first[] = {"ON", NULL}, *const equal[] = {"ON", NULL}, *const options[] = {"--learn", NULL};
    const RecordedSatellite satellites[] = {{"A", false, first}, {"B", true, equal}, {"C", false, NULL}};
    const RecordedInput inputs[] = {{"a.csv", {(const uint8_t *)"a\0c", 3}, NULL}, {.path = "empty.csv"}};
    const RecordedPlugin plugin = {"acme", "1.2", scratch_file("acme.so", "abc"), NULL};
    RecordWriter *writer =
        record_create(folder, &(RunFacts){NULL, true, "earlier", satellites, 3},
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
    made_up_record_add(&made_up, (Event){EVENT_NOTE, .text = "not committed"});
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
                           (Event){EVENT_INTENT, .attempt = 9, .row = 4, .status = "hazardous", .position = "at 4"});
        made_up_record_add(&made_up, (Event){EVENT_FINISHED, .satellite = 1});
        record_commit(made_up.writer, NULL);
        made_up_record_add(&made_up, (Event){EVENT_POSITION, .position = "at 5"});
        raise(SIGKILL);
    }
    waitpid(child, NULL, 0);
    g_autoptr(Record) record = record_open(folder, NULL);
    g_autoptr(RunProgress) standing = run_progress_read(record, NULL);
    CU_ASSERT(!record_is_live(record) && !standing->ended);
    CU_ASSERT(!standing->satellites[0].finished && standing->satellites[1].finished);
    ASSERT_TEXT(standing->satellites[0].position, "at 4");
    GHashTable *rows = standing->satellites[0].failed_rows;
    CU_ASSERT(g_hash_table_size(rows) == 2 && g_hash_table_contains(rows, GINT_TO_POINTER(1)) &&
              g_hash_table_contains(rows, GINT_TO_POINTER(4)));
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
        made_up_record_add(&made_up, (Event){EVENT_PACKET, .data = {BLOCK, sizeof BLOCK}});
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
    enum { COMMITS = 25000, MOST_BYTES = 140 << 20 };
    MadeUpRecord made_up = made_up_record_begin("constant", 1);
    for (int i = 0; i < COMMITS; i++) {
        made_up_record_add(&made_up, (Event){EVENT_PACKET, .data = {BLOCK, sizeof BLOCK}});
        CU_ASSERT(record_commit(made_up.writer, NULL));
    }
    /* Each commit wrote at least three pages, so without checkpoints it would be twice this. */
    CU_ASSERT(file_size(made_up.folder, "run.db-wal") < MOST_BYTES);
    made_up_record_break_off(&made_up);
    CU_ASSERT_EQUAL(count_events(made_up.folder, EVENT_BIT(EVENT_PACKET)), COMMITS);
}

static void assert_refused(const char *folder, const char *words)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = record_open(folder, &error);
    g_autoptr(RunProgress) standing = record ? run_progress_read(record, &error) : NULL;
    CU_ASSERT_PTR_NULL(standing);
    ASSERT_CONTAINS(error ? error->message : "", words);
}

static void other_files_are_refused(void)
{
    static const char *const EDITS[][2] = {
        {"PRAGMA user_version = 2", "has format 2"},
        {"PRAGMA application_id = 7", "is not the record"},
        {"DELETE FROM events WHERE sequence = 2", "events are missing"},
        {"UPDATE events SET satellite = 1", "damaged"},
        {"UPDATE events SET kind = 'other'", "damaged"},
        {"DELETE FROM sittings", "damaged"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(EDITS); i++) {
        MadeUpRecord made_up = made_up_record_begin(EDITS[i][0], 1);
        made_up_record_end(&made_up);
        g_autofree char *path = g_build_filename(made_up.folder, RECORD_FILE, NULL);
        g_autoptr(sqlite3) database = database_open(path, SQLITE_OPEN_READWRITE, "", NULL);
        CU_ASSERT(database_run(database, EDITS[i][0], NULL));
        assert_refused(made_up.folder, EDITS[i][1]);
    }
    assert_refused(scratch_path("nowhere"), "is not the folder of a run");
    g_autofree char *folder = g_path_get_dirname(scratch_file(RECORD_FILE, "satellite,step,verdict\nA,1,pass\n"));
    assert_refused(folder, "is not the record");
}

SUITE(TEST(the_table_covers_the_whole_event), TEST(packed_events_come_back_and_cut_ones_wait),
      TEST(spoilt_packing_is_refused), TEST(recorded_events_come_back), TEST(facts_come_back),
      TEST(a_live_record_is_read_and_has_one_writer), TEST(a_killed_writer_loses_nothing_that_it_committed),
      TEST(a_failure_names_its_cause_and_keeps_what_was_committed), TEST(the_log_stays_short_under_constant_writes),
      TEST(other_files_are_refused))
