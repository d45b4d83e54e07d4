#include "support/plugin_bench.h"
#include "support/suite.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEY "feffe9928665731c6d6a8f9467308308"
#define AAD "aad=feedfacedeadbeeffeedfacedeadbeefabaddad2"
#define NONCE "CAFEBABEFACEDBADDECAF888"
#define PLAIN \
    "D9313225F88406E5A55909C5AFF5269A86A7A9531534F7DA2E4C303D8A318A72" \
    "1C3C0C95956809532FCF0E2449A6B525B16AEDF5AA0DE657BA637B39"
#define SEALED \
    NONCE "42831EC2217774244B7221B784D0D49CE3AA212F2C02A4E035C17E2329ACA12E" \
          "21D514B25466931C7D8F6A5AAC84AA051BA30B396A0AAC973D58E091" \
          "5BC94FBC3221A5DB94FAE95AE7121A47"

/* The nonce cannot be chosen, so a vector pins down the inverse, and the inverse pins down the transform. */
static void check_vector(const char *name, const char *key, const char *aad, const char *plain, const char *sealed)
{
    g_setenv("TEST_KEY", key, TRUE);
    g_auto(PluginBench) bench = bench_start("[{name: cipher, options: {key_env: TEST_KEY}}]");
    ASSERT_TEXT(bench_transform(&bench, name, aad, true, sealed), plain);
    const char *own = bench_transform(&bench, name, aad, false, plain);
    CU_ASSERT_EQUAL(strlen(own), strlen(sealed));
    ASSERT_TEXT(bench_transform(&bench, name, aad, true, own), plain);
}

/* Test cases 1, 4, 8 and 16 of McGrew and Viega, "The Galois/Counter Mode of Operation". */
static void aes_gcm_gives_published_vectors(void)
{
    check_vector("aes-gcm", "00000000000000000000000000000000", "", "",
                 "000000000000000000000000"
                 "58E2FCCEFA7E3061367F1D57A4E7455A");
    check_vector("aes-gcm", KEY, AAD, PLAIN, SEALED);
    check_vector("aes-gcm", "000000000000000000000000000000000000000000000000", "", "00000000000000000000000000000000",
                 "000000000000000000000000"
                 "98E7247C07F0FE411C267E4384B0F600"
                 "2FF58D80033927AB8EF4D4587514F0FB");
    check_vector("aes-gcm", KEY KEY, AAD, PLAIN,
                 NONCE "522DC1F099567D07F47F37A32A84427D643A8CDCBFE5C0C97598A2BD2555D1AA"
                       "8CB08E48590DBB3DA7B08B1056828838C5F61E6393BA7A0ABCC9F662"
                       "76FC6ECE0F4E1768CDDF8853BB2D551B");
}

/* RFC 8998, appendix A.1. */
static void sm4_gcm_gives_its_published_vector_where_it_is_offered(void)
{
    g_auto(PluginBench) bench = bench_start("[cipher]");
    const PluginInfo *plugin = host_plugins(bench.host)->pdata[0];
    if (plugin->offer_count == 1) {
        ASSERT_CONTAINS(bench_transform(&bench, "sm4-gcm", "throwaway", false, "00"), "sm4-gcm");
        return;
    }
    check_vector("sm4-gcm", "0123456789ABCDEFFEDCBA9876543210", AAD,
                 "AAAAAAAAAAAAAAAABBBBBBBBBBBBBBBBCCCCCCCCCCCCCCCCDDDDDDDDDDDDDDDD"
                 "EEEEEEEEEEEEEEEEFFFFFFFFFFFFFFFFEEEEEEEEEEEEEEEEAAAAAAAAAAAAAAAA",
                 "00001234567800000000ABCD"
                 "17F399F08C67D5EE19D0DC9969C4BB7D5FD46FD3756489069157B282BB200735"
                 "D82710CA5C22F0CCFA7CBF93D496AC15A56834CBCF98C397B4024A2691233B8D"
                 "83DE3541E4C2B58177E065A9BF7B62EC");
    scratch_file("long.key", KEY KEY);
    ASSERT_CONTAINS(bench_transform(&bench, "sm4-gcm", "key_file=long.key", false, "00"), "32 hex digits");
}

static void key_files_are_read_as_people_save_them(void)
{
    static const char *const texts[] = {(KEY "\n"), ("\xEF\xBB\xBF" KEY "\r\n"), ("0x" KEY),
                                        "FE FF E9 92 86 65 73 1C\n6D 6A 8F 94 67 30 83 08\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        scratch_file("uplink.key", texts[i]);
        g_auto(PluginBench) bench = bench_start("[{name: cipher, options: {key_file: uplink.key}}]");
        ASSERT_TEXT(bench_transform(&bench, "aes-gcm", AAD, true, SEALED), PLAIN);
    }
}

static void a_setting_has_its_own_key_and_damage_is_noticed(void)
{
    scratch_file("usual.key", KEY KEY);
    scratch_file("own.key", KEY);
    g_auto(PluginBench) bench = bench_start("[{name: cipher, options: {key_file: usual.key}}]");
    ASSERT_TEXT(bench_transform(&bench, "aes-gcm", "key_file = own.key | " AAD, true, SEALED), PLAIN);
    ASSERT_CONTAINS(bench_transform(&bench, "aes-gcm", AAD, true, SEALED), "tag is wrong");
    ASSERT_CONTAINS(bench_transform(&bench, "aes-gcm", "key_file=own.key", true, SEALED), "tag is wrong");
    ASSERT_CONTAINS(bench_transform(&bench, "aes-gcm", "", true, NONCE), "too short");
}

static void no_refusal_shows_a_key(void)
{
    static const struct {
        const char *options, *setting, *reason;
    } cases[] = {
        {"{key_file: " KEY "}", NULL, "never the key itself"},
        {"{key_env: " KEY "}", NULL, "never the key itself"},
        {"{key: " KEY "}", NULL, "never goes in the campaign"},
        {"{" KEY ": }", NULL, "never goes in the campaign"},
        {"{key_file: [" KEY "]}", NULL, "never goes in the campaign"},
        {KEY, NULL, "options"},
        {"{key_file: odd.key}", NULL, "32, 48 or 64 hex digits"},
        {"{key_env: ODD_KEY}", NULL, "32, 48 or 64 hex digits"},
        {"{key_file: odd.key, key_env: ODD_KEY}", NULL, "not both"},
        {"{key_file: pipe.key}", NULL, "Not a plain file"},
        {"{}", KEY, "never goes in a procedure"},
        {"{}", "key=" KEY, "never goes in a procedure"},
        {"{}", "key_file=" KEY, "never the key itself"},
        {"{}", "key_env=" KEY, "never the key itself"},
        {"{}", "", "it has no key"},
    };
    scratch_file("odd.key", KEY "0");
    g_setenv("ODD_KEY", KEY "xy", TRUE);
    CU_ASSERT_EQUAL(mkfifo(scratch_path("pipe.key"), 0600), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *list = g_strdup_printf("[{name: cipher, options: %s}]", cases[i].options);
        g_auto(PluginBench) bench = bench_start(list);
        if (cases[i].setting)
            host_use_transform(bench.host, bench.place, "aes-gcm", cases[i].setting);
        const char *faults = bench_faults(&bench);
        ASSERT_CONTAINS(faults, cases[i].reason);
        ASSERT_TEXT(strstr(faults, "feffe992") ? faults : "", "");
    }
}

static void nonces_differ_across_forks(void)
{
    enum { WORKERS = 20, NONCE_DIGITS = 24 };
    g_auto(PluginBench) bench = bench_start("[cipher]");
    g_autoptr(GHashTable) nonces = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int ends[2];
    CU_ASSERT_EQUAL_FATAL(pipe(ends), 0);
    for (int i = 0; i < WORKERS; i++) {
        char nonce[NONCE_DIGITS];
        g_hash_table_add(nonces, g_strndup(bench_transform(&bench, "aes-gcm", "throwaway", false, ""), NONCE_DIGITS));
        pid_t child = fork();
        if (child == 0)
            _exit(write(ends[1], bench_transform(&bench, "aes-gcm", "throwaway", false, ""), NONCE_DIGITS) < 0);
        int status = -1;
        CU_ASSERT_FATAL(waitpid(child, &status, 0) == child && status == 0);
        CU_ASSERT_EQUAL(read(ends[0], nonce, NONCE_DIGITS), NONCE_DIGITS);
        g_hash_table_add(nonces, g_strndup(nonce, NONCE_DIGITS));
    }
    CU_ASSERT_EQUAL(g_hash_table_size(nonces), 2 * WORKERS);
    close(ends[0]);
    close(ends[1]);
}

/* Zeros encrypt to the key stream, in which a block would repeat if a counter did. */
static void long_data_never_repeats_its_key_stream(void)
{
    enum { BLOCKS = 1000, BLOCK_DIGITS = 32 };
    g_auto(PluginBench) bench = bench_start("[cipher]");
    g_autofree char *zeros = g_strnfill(BLOCKS * BLOCK_DIGITS, '0');
    const char *sealed = bench_transform(&bench, "aes-gcm", "throwaway", false, zeros);
    g_autoptr(GHashTable) blocks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    CU_ASSERT_FATAL(strlen(sealed) > strlen(zeros));
    for (size_t i = 0; i < BLOCKS; i++)
        g_hash_table_add(blocks, g_strndup(sealed + strlen(NONCE) + i * BLOCK_DIGITS, BLOCK_DIGITS));
    CU_ASSERT_EQUAL(g_hash_table_size(blocks), BLOCKS);
    ASSERT_TEXT(bench_transform(&bench, "aes-gcm", "throwaway", true, sealed), zeros);
}

SUITE(TEST(aes_gcm_gives_published_vectors), TEST(sm4_gcm_gives_its_published_vector_where_it_is_offered),
      TEST(key_files_are_read_as_people_save_them), TEST(a_setting_has_its_own_key_and_damage_is_noticed),
      TEST(no_refusal_shows_a_key), TEST(nonces_differ_across_forks), TEST(long_data_never_repeats_its_key_stream))
