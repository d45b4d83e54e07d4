#include "input/keywords.h"

#include "input/text.h"

#include <string.h>

/* A word may stand twice, but not for two columns of one file or two keywords of one column. */
const Keyword KEYWORDS[] = {
    /* Headers */
    {"satellite", "卫星 卫星代号"},
    {"description", "说明 描述 备注"},
    {"packet", "遥测包 包名"},
    {"packet_id", "包标识 包号"},
    {"match", "匹配条件"},
    {"parameter", "遥测量 遥测参数"},
    {"bit_offset", "位偏移 起始位"},
    {"bit_length", "位长 位长度"},
    {"type", "类型 数据类型"},
    {"byte_order", "字节序"},
    {"count", "个数 重复次数"},
    {"bit_step", "位间隔"},
    {"conversion", "转换 转换公式"},
    {"expression", "表达式"},
    {"encoding", "字符编码"},
    {"terminator", "结束符"},
    {"unit", "单位"},
    {"stale_after_s", "失效时间"},
    {"kind", "包类型"},
    {"field", "字段序号"},
    {"text", "指令文本"},
    {"command", "指令 指令名称"},
    {"command_id", "指令码 指令标识"},
    {"data", "数据 指令数据"},
    {"hazardous", "危险 危险指令"},
    {"restarts", "重启 导致重启"},
    {"timeout_s", "超时 超时时间"},
    {"method", "判定方法 判据"},
    {"value", "期望值 判定值 值"},
    {"tolerance", "容差 误差"},
    {"when", "判定时机 时机"},
    {"argument", "指令参数"},
    {"min", "最小值"},
    {"max", "最大值"},
    {"default", "默认值"},
    {"fixed", "固定"},
    {"set", "门限组 赋值"},
    {"red_low", "红色下限"},
    {"yellow_low", "黄色下限"},
    {"yellow_high", "黄色上限"},
    {"red_high", "红色上限"},
    {"persistence", "连续次数"},
    {"step", "步骤 序号"},
    {"action", "动作 操作"},
    {"arguments", "指令参数"},
    {"link", "链路"},
    {"judge_link", "判定链路"},
    {"together", "一起"},
    {"transform", "变换"},
    {"delay_s", "延时 延时时间"},
    {"on_fail", "失败处理"},
    {"watch", "观察包"},
    {"requirement", "需求 需求编号"},
    {"dictionary_criteria", "字典判据"},
    /* Types, byte orders and conversions */
    {"uint", "无符号整数"},
    {"int", "有符号整数"},
    {"counter", "计数器"},
    {"float", "浮点数"},
    {"string", "字符串"},
    {"bytes", "字节串"},
    {"be", "大端"},
    {"le", "小端 小于等于 小于或等于 不大于 不高于 不多于 不超过"},
    {"be_swapped", "大端字交换"},
    {"le_swapped", "小端字交换"},
    {"poly", "多项式"},
    {"table", "插值表"},
    {"enum", "枚举"},
    /* Kinds of packet */
    {"periodic", "周期"},
    {"event", "事件"},
    {"answer", "应答"},
    {"held", "保持"},
    /* Methods */
    {"eq", "等于"},
    {"ne", "不等于"},
    {"gt", "大于 高于 多于 超过"},
    {"ge", "大于等于 大于或等于 不小于 不低于 不少于"},
    {"lt", "小于 低于 少于"},
    {"between", "介于 区间"},
    {"inc", "增加"},
    {"dec", "减少"},
    {"inc_min", "至少增加"},
    {"dec_min", "至少减少"},
    {"changed", "变化"},
    {"unchanged", "不变"},
    {"none", "无"},
    /* When */
    {"after", "之后 发送后"},
    {"once", "一次"},
    {"always", "始终"},
    {"never", "从不"},
    {"before", "之前 发送前"},
    /* Actions */
    {"send", "发送"},
    {"check", "检查"},
    {"and", "并且"},
    {"wait", "等待"},
    {"repeat", "重复 循环"},
    {"end", "结束"},
    {"if", "如果"},
    {"else", "否则"},
    {"call", "调用"},
    {"guard", "监护"},
    {"unguard", "解除监护"},
    {"sync", "同步"},
    {"lock", "加锁"},
    {"unlock", "解锁"},
    {"prompt", "提示"},
    {"record", "记录"},
    {"limits", "门限"},
    {"cleanup", "收尾 清理"},
    {"case", "用例 测试用例"},
    {"break", "跳出"},
    {"for", "遍历"},
    {"input", "输入"},
    {"return", "返回"},
    {"ask", "询问"},
    {"note", "注记"},
    {"fail", "失败"},
    /* On failure */
    {"abort", "中止"},
    {"abort_all", "全部中止"},
    {"pause", "暂停"},
    {"alarm", "报警"},
    {"warn", "警告"},
    /* Yes and no */
    {"yes", "是"},
    {"no", "否"},
    {NULL, NULL},
};

static bool matches_english(const char *text, const char *english)
{
    for (; *text && *english; text = g_utf8_next_char(text), english++) {
        if (*text == *english)
            continue;
        char letter = g_ascii_tolower(text_ascii(text));
        bool joins = *english == '_' && (letter == '-' || g_ascii_isspace(letter));
        if (letter != *english && !joins)
            return false;
    }
    return !*text && !*english;
}

static bool is_among(const char *text, const char *words)
{
    size_t length = strlen(text);
    while (*words) {
        size_t word = strcspn(words, " ");
        if (word == length && memcmp(words, text, length) == 0)
            return true;
        words += word + (words[word] == ' ');
    }
    return false;
}

bool keyword_matches(const char *text, const char *english)
{
    if (matches_english(text, english))
        return true;
    if ((uint8_t)text[0] < 0x80)
        return false;
    for (const Keyword *keyword = KEYWORDS; keyword->english; keyword++)
        if (keyword->english[0] == english[0] && strcmp(keyword->english, english) == 0)
            return is_among(text, keyword->chinese);
    return false;
}

bool keyword_may_be_note(const char *header)
{
    return is_among(header, "备注 序号");
}

bool keyword_is_note(const char *header)
{
    static const char *const NOTES[] = {"remark",      "remarks", "note",   "notes",    "comment",   "comments",
                                        "description", "no",      "author", "reviewer", "rationale", "备注",
                                        "備註",        "注",      "注释",   "附注",     "说明",      "描述",
                                        "备注说明",    "序号",    "序號",   "编写人",   "审核人"};
    char word[24];
    if (g_strlcpy(word, header, sizeof word) >= sizeof word)
        return false;
    char *end = word + strlen(word);
    while (end > word && strchr("0123456789 _.:", text_ascii(g_utf8_prev_char(end))))
        *(end = g_utf8_prev_char(end)) = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(NOTES); i++)
        if (g_str_equal(word, NOTES[i]) || matches_english(word, NOTES[i]))
            return true;
    return false;
}

const char *keyword_comparison(const char *text)
{
    static const char *const SIGNS[][2] = {
        {"=", "eq"}, {"==", "eq"}, {"!=", "ne"}, {"<>", "ne"}, {"~=", "ne"}, {"≠", "ne"},
        {">", "gt"}, {"<", "lt"},  {">=", "ge"}, {"=>", "ge"}, {"≥", "ge"},  {"≧", "ge"},
        {"⩾", "ge"}, {"<=", "le"}, {"=<", "le"}, {"≤", "le"},  {"≦", "le"},  {"⩽", "le"},
    };
    for (size_t i = 0; !g_ascii_isalnum(*text) && i < G_N_ELEMENTS(SIGNS); i++)
        if (g_str_equal(text, SIGNS[i][0]) || matches_english(text, SIGNS[i][0]))
            return SIGNS[i][1];
    static const char *const METHODS[] = {"eq", "ne", "gt", "ge", "lt", "le"};
    for (size_t i = 0; (uint8_t)*text >= 0x80 && i < G_N_ELEMENTS(METHODS); i++)
        if (keyword_matches(text, METHODS[i]))
            return METHODS[i];
    return NULL;
}

const char *keyword_comparison_at(const char *text, const char **rest)
{
    char start[sizeof "大于或等于"] = "";
    const char *method = NULL;
    for (const char *end = text; *end && !g_ascii_isalnum(*end);) {
        end = g_utf8_next_char(end);
        if ((size_t)(end - text) >= sizeof start)
            break;
        memcpy(start, text, end - text);
        const char *longer = keyword_comparison(start);
        if (longer) {
            method = longer;
            *rest = end;
        }
    }
    return method;
}
