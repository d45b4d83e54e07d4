/* Whenever a run is killed, its record and its journal together hold each event once, or the loss is told. */
#include "record/journal_tail.h"
#include "record/journal_trim.h"
#include "record/journal_writer.h"
#include "support/suite.h"

#include <glib/gstdio.h>
#include <sys/file.h>

typedef struct {
    RunFacts run;
    const char *folder;
    Journal *journal;
    JournalWriter *writer;
    /* Events are numbered from 1, in their time. */
    int64_t written, read, recorded, last_safing;
} Bench;

static Bench bench_new(void)
{
    Bench bench = {{.id = g_uuid_string_random(), .satellite_count = 1}, .folder = scratch_path("run")};
    g_mkdir(bench.folder, 0700);
    bench.journal = journal_new((size_t[]){1}, 1, NULL);
    CU_ASSERT_FATAL(bench.journal && journal_install(bench.journal, bench.run.id, bench.folder, 0, NULL));
    bench.writer = journal_writer_new(bench.journal, 0);
    journal_head(bench.journal)->workers = 1;
    return bench;
}

static void bench_clear(Bench *bench)
{
    journal_writer_free(bench->writer);
    journal_free(bench->journal, true);
    g_free((char *)bench->run.id);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_clear)

static size_t capacity(const Bench *bench)
{
    return journal_head(bench->journal)->rings[0].capacity;
}

static void write_intent(Bench *bench, size_t size, bool safing)
{
    g_autofree uint8_t *bytes = g_malloc0(size);
    journal_write(bench->writer,
                  &(Event){EVENT_INTENT, 0, ++bench->written, .intent = {.safing = safing, .bytes = {bytes, size}}});
    bench->last_safing = safing ? bench->written : bench->last_safing;
}

static void count_read(void *context, const Event *event)
{
    Bench *bench = context;
    CU_ASSERT_EQUAL(event->at, ++bench->read);
}

static void read_ring(Bench *bench)
{
    CU_ASSERT(journal_read(bench->journal, 0, (EventSink){count_read, bench}));
}

/* The number of the last event that a resume would know of now, or -1 if it would be in doubt. */
static int64_t known_after_a_kill(const Bench *bench)
{
    g_autoptr(GPtrArray) tail = g_ptr_array_new_with_free_func(g_free);
    TailState state = journal_tail_read(bench->folder, &bench->run, bench->recorded, tail);
    for (guint i = 0; i < tail->len; i++)
        CU_ASSERT_EQUAL(((const Event *)tail->pdata[i])->at, bench->recorded + 1 + i);
    return state == TAIL_WHOLE ? bench->recorded + tail->len : -1;
}

static void commit(Bench *bench, bool works)
{
    int64_t before = known_after_a_kill(bench);
    journal_begin_commit(bench->journal, bench->read);
    CU_ASSERT_EQUAL(known_after_a_kill(bench), before);
    bench->recorded = works ? bench->read : bench->recorded;
    CU_ASSERT(before < 0 || known_after_a_kill(bench) == before);
    journal_end_commit(bench->journal, works);
}

static void a_kill_at_any_moment_loses_no_command_unnoticed(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(Bench) bench = bench_new();
    int64_t last_sent = 0, whole = 0, moves = 3000;
    for (int move = 0; move < moves; move++) {
        int choice = g_rand_int_range(random, 0, 100);
        if (choice < 60) {
            write_intent(&bench, g_rand_int_range(random, 0, (int)capacity(&bench) * (choice ? 1 : 40) / 20),
                         choice % 7 == 1);
            last_sent = journal_writer_has_filled(bench.writer, 2) ? bench.last_safing : bench.written;
        } else if (choice < 80) {
            read_ring(&bench);
        } else {
            commit(&bench, true);
            journal_writer_flush(bench.writer);
        }
        int64_t known = known_after_a_kill(&bench);
        CU_ASSERT(known < 0 || known >= last_sent);
        whole += known >= 0;
    }
    CU_ASSERT(whole > moves / 2 && whole < moves);
}

static void a_record_that_has_lost_its_end_is_in_doubt(void)
{
    g_auto(Bench) bench = bench_new();
    write_intent(&bench, 10, false);
    read_ring(&bench);
    commit(&bench, true);
    CU_ASSERT_EQUAL(known_after_a_kill(&bench), 1);
    bench.recorded = 0;
    CU_ASSERT_EQUAL(known_after_a_kill(&bench), -1);
}

static void a_resume_that_is_killed_around_its_first_commit_leaves_no_doubt(void)
{
    g_auto(Bench) bench = bench_new();
    write_intent(&bench, 10, false);
    write_intent(&bench, 10, true);
    journal_tail_retire(bench.folder, &bench.run, 2);
    CU_ASSERT_EQUAL(known_after_a_kill(&bench), 2);
    bench.recorded = 2;
    CU_ASSERT_EQUAL(known_after_a_kill(&bench), 2);
    bench.recorded = 1;
    CU_ASSERT_EQUAL(known_after_a_kill(&bench), -1);
}

static void events_outlast_a_failed_record_until_the_ring_is_full(void)
{
    g_auto(Bench) bench = bench_new();
    for (int i = 1; i <= 4; i++) {
        write_intent(&bench, capacity(&bench) / 4, true);
        read_ring(&bench);
        commit(&bench, false);
        CU_ASSERT_EQUAL(known_after_a_kill(&bench), i < 4 ? i : -1);
    }
    CU_ASSERT_EQUAL(bench.read, 4);
}

static void a_filling_ring_asks_for_room_once_for_each_commit(void)
{
    g_auto(Bench) bench = bench_new();
    write_intent(&bench, 10, false);
    CU_ASSERT_FALSE(journal_writer_asks_for_room(bench.writer));
    read_ring(&bench);
    write_intent(&bench, capacity(&bench) / 3, false);
    for (int commits = 0; commits < 2; commits++) {
        CU_ASSERT(journal_writer_asks_for_room(bench.writer));
        CU_ASSERT_FALSE(journal_writer_asks_for_room(bench.writer));
        commit(&bench, true);
        read_ring(&bench);
    }
    CU_ASSERT_FALSE(journal_writer_asks_for_room(bench.writer));
}

static void a_worker_left_alone_saves_what_did_not_fit(void)
{
    g_auto(Bench) bench = bench_new();
    write_intent(&bench, capacity(&bench) * 2, false);
    write_intent(&bench, 10, true);
    CU_ASSERT_EQUAL(known_after_a_kill(&bench), -1);
    journal_writer_leave(bench.writer);
    CU_ASSERT_EQUAL(known_after_a_kill(&bench), 2);
    g_autofree char *saved = g_build_filename(bench.folder, SAVED_JOURNAL, NULL);
    CU_ASSERT_EQUAL(g_unlink(saved), 0);
    CU_ASSERT_EQUAL(known_after_a_kill(&bench), -1);
}

static void a_new_worker_needs_no_commit_after_one_that_left_half_an_event(void)
{
    g_auto(Bench) bench = bench_new();
    write_intent(&bench, 10, false);
    write_intent(&bench, capacity(&bench), false);
    read_ring(&bench);
    journal_begin_commit(bench.journal, 1);
    CU_ASSERT(journal_reset(bench.journal, 0));
    journal_writer_free(bench.writer);
    bench.writer = journal_writer_new(bench.journal, 0);
    bench.written = 1;
    write_intent(&bench, 10, true);
    read_ring(&bench);
    CU_ASSERT_EQUAL(known_after_a_kill(&bench), 2);
    bench.recorded = 1;
    journal_end_commit(bench.journal, true);
    CU_ASSERT_EQUAL(known_after_a_kill(&bench), 2);
    /* What was read during the commit still needs its room. */
    write_intent(&bench, capacity(&bench), false);
    CU_ASSERT_EQUAL(known_after_a_kill(&bench), 2);
}

static void trimming_keeps_the_unrecorded_events_wherever_they_lie_in_the_ring(void)
{
    for (size_t fifths = 0; fifths < 5; fifths++) {
        g_auto(Bench) bench = bench_new();
        write_intent(&bench, capacity(&bench) * fifths / 5, false);
        read_ring(&bench);
        commit(&bench, true);
        write_intent(&bench, capacity(&bench) / 4, false);
        write_intent(&bench, 10, true);
        flock(journal_descriptor(bench.journal), LOCK_UN);
        journal_trim_abandoned();
        CU_ASSERT_EQUAL(known_after_a_kill(&bench), 3);
        struct stat status;
        CU_ASSERT(fstat(journal_descriptor(bench.journal), &status) == 0 &&
                  status.st_blocks * S_BLKSIZE < status.st_size / 3);
    }
}

static void the_lag_counts_only_while_events_wait(void)
{
    g_auto(Bench) bench = bench_new();
    CU_ASSERT_EQUAL(journal_writer_lag(bench.writer, 100), 0);
    write_intent(&bench, 10, false);
    CU_ASSERT_EQUAL(journal_writer_lag(bench.writer, 200), 0);
    CU_ASSERT_EQUAL(journal_writer_lag(bench.writer, 250), 50);
    read_ring(&bench);
    commit(&bench, true);
    CU_ASSERT_EQUAL(journal_writer_lag(bench.writer, 300), 0);
}

SUITE(TEST(a_kill_at_any_moment_loses_no_command_unnoticed), TEST(a_record_that_has_lost_its_end_is_in_doubt),
      TEST(events_outlast_a_failed_record_until_the_ring_is_full), TEST(a_worker_left_alone_saves_what_did_not_fit),
      TEST(the_lag_counts_only_while_events_wait), TEST(a_filling_ring_asks_for_room_once_for_each_commit),
      TEST(trimming_keeps_the_unrecorded_events_wherever_they_lie_in_the_ring),
      TEST(a_new_worker_needs_no_commit_after_one_that_left_half_an_event),
      TEST(a_resume_that_is_killed_around_its_first_commit_leaves_no_doubt))
