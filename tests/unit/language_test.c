#include "codec/page_language.h"
#include "codec/said.h"
#include "event/reason.h"
#include "support/suite.h"

static void use_chinese(void)
{
    static bool started;
    if (!started)
        language_start(BUILD_DIR "/" SATRUN_LOCALE_DIR);
    started = true;
    language_use(LANGUAGE_CHINESE);
}

static void assert_said(const char *english, const char *wanted)
{
    g_autofree char *words = said_translated(english);
    ASSERT_TEXT(words, wanted);
}

static void assert_reason(GString *reason, const char *wanted)
{
    g_autofree char *words = reason_words(reason_in(reason));
    ASSERT_TEXT(words, wanted);
    reason_free(reason);
}

static void the_first_known_language_of_a_list_is_taken(void)
{
    CU_ASSERT_EQUAL(language_among("zh-CN,zh;q=0.9,en;q=0.8"), LANGUAGE_CHINESE);
    CU_ASSERT_EQUAL(language_among("de, ZH"), LANGUAGE_CHINESE);
    CU_ASSERT_EQUAL(language_among("en-GB,zh-CN"), LANGUAGE_ENGLISH);
    CU_ASSERT_EQUAL(language_among("zha,,"), LANGUAGE_ENGLISH);
    CU_ASSERT_EQUAL(language_among(NULL), LANGUAGE_ENGLISH);
}

static void a_text_without_a_translation_stays(void)
{
    use_chinese();
    ASSERT_TEXT(translate("Not sent"), "未发送");
    ASSERT_TEXT(translate("Not in the catalogue"), "Not in the catalogue");
    ASSERT_TEXT(translate(""), "");
    ASSERT_TEXT(translate_counted("%zu satellite", "%zu satellites", 2), "%zu 颗卫星");
    language_use(LANGUAGE_ENGLISH);
    ASSERT_TEXT(translate_counted("%zu satellite", "%zu satellites", 2), "%zu satellites");
}

static void a_cause_keeps_each_value_with_its_name(void)
{
    use_chinese();
    assert_reason(reason_add(NULL, CAUSE_PACKET_TOO_OLD, "HK", "ttc", "9 s", "3 s"),
                  "ttc 上最新的 HK 包已是 9 s 之前的，超过 3 s 即过期：如果它的周期比这更长，请加大 `stale_after_s`");
    assert_reason(reason_add(NULL, CAUSE_STEP_ENDED, "pass", "fail"), "步骤 pass 的结果为未通过");
    assert_reason(reason_add(NULL, CAUSE_LINK_DOWN, "ttc", "Connection refused"),
                  "未发送：链路 ttc 已断开：连接被拒绝");
    assert_reason(reason_add(NULL, CAUSE_STATED, "the port has gone"), "the port has gone");
}

static void recorded_words_find_their_message(void)
{
    use_chinese();
    assert_said("the telemetry has a gap at 3.5 s", "遥测在 3.5 s 处有中断");
    assert_said("code 5 (device busy)", "代码 5（设备忙）");
    assert_said("the campaign no longer has link ttc of FM 1", "测试配置中已没有 FM 1 的链路 ttc");
    assert_said("x.csv:3: the port has gone", "x.csv:3: 串口已消失");
    assert_said("it was 2 at 1 s, having held for 0.5 s and 3 packets", "其值为 2（1 s 时），已保持 0.5 s、3 个包");
    assert_said("'the port has gone' is not a number", "'the port has gone' 不是数值");
    assert_said("a vendor's own words, 100% so", "a vendor's own words, 100% so");
    assert_said("error", "error");
}

static void any_recorded_words_keep_their_numbers(void)
{
    static const char *const PIECES[] = {"plugin ", "code ", ": ", ", ", "'", " (", ")", "it was ", " at ", " s", "%s"};
    use_chinese();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        int count = g_rand_int_range(random, 1, 12);
        for (int i = 0; i < count; i++)
            g_string_append_printf(text, "%s%d", PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))], 7000 + i);
        g_autofree char *words = said_translated(text->str);
        CU_ASSERT_TRUE(g_utf8_validate(words, -1, NULL));
        for (int i = 0; i < count; i++)
            ASSERT_CONTAINS(words, words_integer(7000 + i).text);
    }
}

static void pages_and_scripts_have_their_marked_texts_replaced(void)
{
    use_chinese();
    g_autofree char *page = translate_page("<b title='_(\"Not sent\")'>Not sent</b>");
    ASSERT_TEXT(page, "<b title='未发送'>Not sent</b>");
    g_autofree char *script = translate_script("show(_(\"Not sent\", n));");
    ASSERT_TEXT(script, "show(_(\"未发送\", n));");
}

SUITE(TEST(the_first_known_language_of_a_list_is_taken), TEST(a_text_without_a_translation_stays),
      TEST(a_cause_keeps_each_value_with_its_name), TEST(recorded_words_find_their_message),
      TEST(any_recorded_words_keep_their_numbers), TEST(pages_and_scripts_have_their_marked_texts_replaced))
