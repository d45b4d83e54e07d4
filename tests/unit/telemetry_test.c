#include "support/from_text.h"
#include "support/suite.h"

#define HEADER "packet,packet_id,parameter,bit_offset,bit_length,type,count,bit_step,match\n"

static const Telemetry *load(Input *input, const char *text)
{
    const Telemetry *telemetry = telemetry_for(telemetry_from(input, text), NULL);
    ASSERT_TEXT(messages_of(input), "");
    return telemetry;
}

/* All values in the first packet's parameters, as "a=1,2 b=". */
static const char *values_of(Input *input, const Telemetry *telemetry, Bytes data)
{
    GString *text = g_string_new(NULL);
    const Packet *packet = telemetry->packets[0];
    for (size_t i = 0; i < packet->parameter_count; i++) {
        const Parameter *parameter = &packet->parameters[i];
        if (parameter_count(parameter, data))
            g_string_append_printf(text, "%s%s=", text->len ? " " : "", parameter->name);
        for (size_t nth = 0; nth < parameter_count(parameter, data); nth++)
            value_append(g_string_append(text, nth ? "," : ""), parameter_read(parameter, data, nth).value);
    }
    return input_own(input, g_string_free(text, FALSE), g_free);
}

static void assert_one_fault(const char *header, const char *rows, const char *message)
{
    g_autoptr(Input) input = input_new();
    g_autofree char *text = g_strconcat(header, rows, NULL);
    telemetry_for(telemetry_from(input, text), NULL);
    ASSERT_CONTAINS(messages_of(input), message);
    CU_ASSERT_EQUAL(input_fault_count(input), 1);
}

static void names_may_be_short_full_or_dotted(void)
{
    g_autoptr(Input) input = input_new();
    const Telemetry *telemetry = load(input, HEADER "A,1,volts,0,8\nA,,mode,8,8\nB.x,2,mode,0,8\nB.x,2,A.volts,8,8\n"
                                                    "B.x,2,p.q,16,8\n");
    CU_ASSERT_PTR_EQUAL(telemetry_parameter(telemetry, "volts"), &telemetry->packets[0]->parameters[0]);
    CU_ASSERT_PTR_EQUAL(telemetry_parameter(telemetry, "A.volts"), &telemetry->packets[0]->parameters[0]);
    CU_ASSERT_PTR_EQUAL(telemetry_parameter(telemetry, "B.x.A.volts"), &telemetry->packets[1]->parameters[1]);
    CU_ASSERT_PTR_EQUAL(telemetry_parameter(telemetry, "p.q"), &telemetry->packets[1]->parameters[2]);
    const char *cases[][2] = {{"mode", "A.mode or B.x.mode"},
                              {"vlots", "did you mean 'volts'"},
                              {"A.vlots", "did you mean 'volts'"},
                              {"AA.volts", "did you mean 'A.volts'"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Input) asking = input_new();
        CU_ASSERT_PTR_NULL(telemetry_require_parameter(telemetry, (Cell){asking, NOWHERE, "c", cases[i][0], false}));
        ASSERT_CONTAINS(messages_of(asking), cases[i][1]);
    }
}

static const char *identified(const Telemetry *telemetry, uint32_t id, Bytes data)
{
    const Packet *packet = telemetry_identify_on(telemetry, NULL, id, data);
    return packet ? packet->name : "unknown";
}

static void the_narrowest_match_wins(void)
{
    g_autoptr(Input) input = input_new();
    const Telemetry *telemetry =
        load(input, HEADER "REST,1,s,0,8\n"
                           "HIGH,1,s,0,8,,,,s>=3|s!=3|s<200\n"
                           "HK,1,s,0,8\nHK,1,t,8,8,,,,s=5|t=25|t=0x1A\n"
                           "TAG,2,tag,0,16,string,,,tag=HK\nSYNC,2,sync,0,16,bytes,,,sync = 1A CF\n");
    ASSERT_TEXT(identified(telemetry, 1, BYTES(5, 26)), "HK");
    ASSERT_TEXT(identified(telemetry, 1, BYTES(5, 27)), "HIGH");
    ASSERT_TEXT(identified(telemetry, 1, BYTES(5)), "HIGH");
    ASSERT_TEXT(identified(telemetry, 1, BYTES(3, 25)), "REST");
    ASSERT_TEXT(identified(telemetry, 1, BYTES(200, 25)), "REST");
    ASSERT_TEXT(identified(telemetry, 2, BYTES(0x1A, 0xCF)), "SYNC");
    ASSERT_TEXT(identified(telemetry, 2, BYTES('H', 'X')), "unknown");
    ASSERT_TEXT(identified(telemetry, 3, BYTES(5, 26)), "unknown");
    for (size_t i = 0; i < telemetry->packet_count; i++) {
        const Packet *packet = telemetry->packets[i];
        uint8_t data[2] = {0};
        packet_write_match(packet, data, packet->size);
        CU_ASSERT_PTR_EQUAL(telemetry_identify_on(telemetry, NULL, packet->id, (Bytes){data, packet->size}), packet);
    }
}

static void fields_follow_a_length_from_the_packet(void)
{
    g_autoptr(Input) input = input_new();
    const Telemetry *telemetry = load(input, HEADER "P,1,n-1,0,8\nP,1,data,8,8*n-1-8,bytes\nP,1,size,after(data),8\n"
                                                    "P,1,name,after(size),size*8,string\nP,1,last,after(name)+4,4\n");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(3, 0xAA, 0xBB, 1, 'x', 0x17)),
                "n-1=3 data=AABB size=1 name=x last=7");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(1, 0, 0x17)), "n-1=1 data= size=0 name= last=7");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(0, 0, 0x17)), "n-1=0");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(200, 0, 0x17)), "n-1=200");
    CU_ASSERT_EQUAL(telemetry->packets[0]->size, 3);
}

static void fields_count_from_the_end(void)
{
    g_autoptr(Input) input = input_new();
    const Telemetry *telemetry = load(input, HEADER "P,1,body,8,end-16,bytes\nP,1,crc,end-16,16\nP,1,all,0,,bytes\n");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(1, 2, 3, 0, 5)), "body=0203 crc=5 all=0102030005");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(1)), "all=01");
    CU_ASSERT_EQUAL(telemetry->packets[0]->size, 3);
}

static void a_parameter_may_have_several_values(void)
{
    g_autoptr(Input) input = input_new();
    const Telemetry *telemetry = load(input, HEADER "P,1,n,0,8\nP,1,a,8,8,,n,16\nP,1,b,16,8,,n,16\nP,1,z,after(b),8\n"
                                                    "P,1,three,0,4,,3\nP,1,some,0|8|32,8\n");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(2, 16, 20, 11, 21, 9)),
                "n=2 a=16,11 b=20,21 z=9 three=0,2,1 some=2,16,21");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(0, 9)), "n=0 z=9 three=0,0,0 some=0,9");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(255, 1, 2, 3)), "n=255 a=1,3 b=2 three=15,15,0 some=255,1");
    ASSERT_TEXT(shown(parameter_read_last(telemetry_parameter(telemetry, "a"), BYTES(2, 1, 2, 3, 4)).value), "3");
}

static void the_depth_of_dependent_fields_is_bounded(void)
{
    for (int strings = 512; strings <= 513; strings++) {
        g_autoptr(Input) input = input_new();
        g_autoptr(GString) text = g_string_new(HEADER "P,1,n0,0,8\n");
        for (int i = 0; i < strings; i++)
            g_string_append_printf(text, "P,1,s%d,after(n%d),8*n%d,string\nP,1,n%d,after(s%d),8\n", i, i, i, i + 1, i);
        const Telemetry *telemetry = telemetry_for(telemetry_from(input, text->str), NULL);
        const uint8_t data[513] = {[512] = 7};
        if (strings == 512)
            ASSERT_TEXT(shown(parameter_read(telemetry_parameter(telemetry, "n512"), (Bytes){data, 513}, 0).raw), "7");
        else
            ASSERT_CONTAINS(messages_of(input), "at most 1024");
    }
}

static void own_rows_replace_blank_ones(void)
{
    g_autoptr(Input) input = input_new();
    TelemetryFile *file = telemetry_from(
        input, "satellite,packet,packet_id,parameter,bit_offset,bit_length,conversion,unit,stale_after_s,match\n"
               "B|C,P,1,volts,0,16,poly(0|0.5),V\n"
               ",P,1,volts,0,8,poly(0|0.1),V,0,volts>0\n,P,1,next,after(volts),8\n,Q,2,mode,0,8,enum(1=ON)\n"
               "D,R,3,mode,0,8\nE,Q,9,mode,0,8\n");
    const Telemetry *a = telemetry_for(file, "A"), *b = telemetry_for(file, "B"), *d = telemetry_for(file, "D");
    ASSERT_TEXT(identified(telemetry_for(file, "E"), 9, BYTES(0)), "Q");
    ASSERT_TEXT(messages_of(input), "");
    CU_ASSERT_PTR_EQUAL(a, telemetry_for(file, NULL));
    CU_ASSERT_PTR_EQUAL(b, telemetry_for(file, "C"));
    CU_ASSERT_PTR_EQUAL(a->packets[1], b->packets[1]);
    ASSERT_TEXT(values_of(input, a, BYTES(1, 2, 3)), "volts=0.1 next=2");
    ASSERT_TEXT(values_of(input, b, BYTES(1, 2, 3)), "volts=129 next=3");
    CU_ASSERT_EQUAL(b->packets[0]->stale_after, 0);
    CU_ASSERT_EQUAL(b->packets[1]->stale_after, STALE_AFTER_LINK);
    CU_ASSERT_PTR_EQUAL(telemetry_identify_on(b, NULL, 1, BYTES(0, 1)), b->packets[0]);
    ASSERT_TEXT(identified(b, 1, BYTES(0, 0)), "unknown");
    ASSERT_TEXT(identified(a, 3, BYTES(0)), "unknown");
    ASSERT_TEXT(identified(d, 3, BYTES(0)), "R");
    CU_ASSERT_PTR_NULL(telemetry_parameter(d, "mode"));

    g_autofree char *volts = parameter_describe_value(telemetry_parameter(a, "volts"), number("3.3"));
    g_autofree char *mode = parameter_describe_value(telemetry_parameter(a, "mode"), number("1"));
    ASSERT_TEXT(volts, "3.3 V");
    ASSERT_TEXT(mode, "ON");
}

static void own_rows_must_agree(void)
{
    g_autoptr(Input) input = input_new();
    TelemetryFile *file = telemetry_from(input, "satellite,packet,packet_id,parameter,bit_offset,bit_length\n"
                                                ",P,1,a,0,8\n,P,1,b,8,8\nA,P,1,a,0,4\nA|B,P,1,a,0,2\nC,P,2,a,0,8\n");
    telemetry_for(file, "B");
    ASSERT_TEXT(messages_of(input), "");
    telemetry_for(file, "A");
    telemetry_for(file, "C");
    ASSERT_CONTAINS(messages_of(input), "telemetry.csv:5: parameter 'a': packet P defines it twice");
    ASSERT_CONTAINS(messages_of(input), "telemetry.csv:6: packet_id '2'");
}

static void faults_name_their_line_column_and_value(void)
{
    const char *cases[][2] = {
        {"P,1,a,0,65", ":2: bit_length '65'"},
        {"P,1,a,0,0", ":2: bit_length '0'"},
        {"P,1,a,0,16,float", ":2: bit_length '16'"},
        {"P,1,a,-1,8", ":2: bit_offset '-1'"},
        {"P,1,a,,8", ":2: bit_offset"},
        {"P,1,a,x,8", ":2: bit_offset 'x'"},
        {"P,1,a,4,8,bytes", ":2: bit_offset '4'"},
        {"P,1,a,2147483648,8", "256 MiB"},
        {"P,1,a,0,8,unit", ":2: type 'unit'"},
        {"P,,a,0,8", ":2: packet_id"},
        {"P,1,a,0,8\nP,2,b,8,8", ":3: packet_id '2'"},
        {"P,1,a,0,8\nP,1,a,8,8", ":3: parameter 'a'"},
        {"P,1,a,0,8\nQ,1,b,0,8", "no match tells them apart"},
        {"P,1,a,0,8,,,,a=1\nQ,1,b,0,8,,,,b=1", "no match tells them apart"},
        {"P,1,a,0,8,,,,a=1\nP,1,b,8,8,,,,a=2", ":3: match 'a=2'"},
        {"P,1,a,0,8,,,,a=1\np,1,b,8,8", ":3: packet 'p': line 2 spells it 'P'"},
        {"P,1,a,0,8,,,,a=256", "never be true"},
        {"P,1,a,0,8,,,,a", "service=3"},
        {"P,1,kind,0,8,,,,kinds=1", "did you mean 'kind'"},
        {"P,1,a,after(b),8\nP,1,b,0,8", "earlier row"},
        {"P,1,a,after(a),8", "earlier row"},
        {"P,1,a,0,32,float\nP,1,b,32,a,bytes", "must be an integer"},
        {"P,1,a,end-4,8", "beyond the packet"},
        {"P,1,a,8|0,8", "must rise"},
        {"P,1,a,0,8,,,16", "needs a count"},
        {"P,1,a,0,8,,0", ":2: count '0'"},
        {"P,1,a,0,8,string,2,12", ":2: bit_step '12'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_one_fault(HEADER, cases[i][0], cases[i][1]);
}

#define DERIVED "satellite,packet,packet_id,parameter,bit_offset,bit_length,type,count,conversion,expression,match\n"

static void a_derived_parameter_follows_its_own_packet(void)
{
    g_autoptr(Input) input = input_new();
    const Telemetry *telemetry = load(input, DERIVED ",P,1,watts,,,,,,@volts * @P.amps\n"
                                                     ",P,1,volts,0,8,,,poly(0|0.1)\n,P,1,amps,8,8\n"
                                                     ",P,1,ohms,,,,,,@volts / @amps\n"
                                                     ",P,1,half,,,uint,,poly(1|1),@volts.raw / 2\n"
                                                     ",P,1,root,,,,,,sqrt(pow(@half.raw|2) + 0 * @watts)\n");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(34, 3)),
                "watts=10.2 volts=3.4 amps=3 ohms=1.1333333333333333 half=18 root=17");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(33, 0)), "watts=0 volts=3.3 amps=0 ohms=nan half=nan root=nan");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(34)), "volts=3.4 half=18");
    CU_ASSERT_EQUAL(parameter_read_last(telemetry_parameter(telemetry, "watts"), BYTES(34)).value.kind, VALUE_NONE);
    CU_ASSERT_EQUAL(telemetry->packets[0]->size, 2);
}

static void a_derived_parameter_uses_a_satellites_own_calibration(void)
{
    g_autoptr(Input) input = input_new();
    TelemetryFile *file = telemetry_from(input, DERIVED ",P,1,a,0,8\n,P,1,b,,,,,,@a + 1\nB,P,1,a,0,8,,,poly(0|2)\n");
    const Telemetry *usual = telemetry_for(file, "A"), *own = telemetry_for(file, "B");
    ASSERT_TEXT(values_of(input, usual, BYTES(5)), "a=5 b=6");
    ASSERT_TEXT(values_of(input, own, BYTES(5)), "a=10 b=11");
}

static void what_could_mix_moments_is_refused(void)
{
    const char *cases[][2] = {
        {",Q,2,other,0,8\n,P,1,d,,,,,,@a + @other", "two moments"},
        {",Q,2,other,0,8\n,P,1,d,,,,,,@a + @Q.other", "two moments"},
        {",P,1,many,8,8,,2\n,P,1,d,,,,,,@many", "single value"},
        {",P,1,text,8,8,string\n,P,1,d,,,,,,@text", "must be a number"},
        {",P,1,d,,,,,,now() - @a", "not on the time"},
        {",P,1,d,,,,,,@d + 1", "earlier row"},
        {",P,1,d,,,,,,$a", "no variables"},
        {",P,1,d,,,,,,a * 2", "such as @volts"},
        {",P,1,d,8,8,,,,@a", "has no bit_offset"},
        {",P,1,d,,,counter,,,@a", "float, int or uint"},
        {",P,1,d,,,,,,@a,d=1", "is derived"},
        {",P,1,d,,,uint,,,@a\n,P,1,e,8,d,bytes", "is derived"},
        {",P,1,b,,,,,,@a\n,P,1,c,,,,,,@b+@b+@b+@b+@b+@b\n,P,1,d,,,,,,@c+@c+@c+@c+@c", "more than 32 times"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_one_fault(DERIVED ",P,1,a,0,8\n", cases[i][0], cases[i][1]);
}

#define TEXTS "packet,packet_id,parameter,bit_offset,bit_length,type,encoding,terminator\n"

static void strings_end_at_their_terminator(void)
{
    g_autoptr(Input) input = input_new();
    const Telemetry *telemetry = load(input, TEXTS "P,1,room,0,24,string,,3B\nP,1,line,24,,string,,0D 0A\n"
                                                   "P,1,name,after(line),,string,,0x00\nP,1,last,after(name),8\n");
    ASSERT_TEXT(values_of(input, telemetry, BYTES('a', ';', 'x', 'b', 'c', 13, 10, 0, 7)),
                "room=a line=bc name= last=7");
    ASSERT_TEXT(values_of(input, telemetry, BYTES('a', 'b', 'c', 13, 10, 'd', 7)), "room=abc line=");
    CU_ASSERT_EQUAL(telemetry->packets[0]->size, 7);
    assert_one_fault(TEXTS, "P,1,a,0,8,uint,,3B", "only a string");
    assert_one_fault(TEXTS, "P,1,a,0,,string,UTF-16LE,0x00", "at least 2 bytes");
    assert_one_fault(TEXTS, "P,1,a,0,,string,Klingon", "unknown character set");
}

static void text_in_any_encoding_reads_as_utf8(void)
{
    g_autoptr(Input) input = input_new();
    const Telemetry *telemetry = load(input, TEXTS "P,1,han,0,32,string,GB18030\nP,1,wide,32,,string,UTF-16,00 00\n"
                                                   "P,1,latin,after(wide),,string,ISO-8859-1\n");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(0xD5, 0xFD, 0xB3, 0xA3, 1, 0, 0, 'A', 0, 0, 0xE9)),
                "han=正常 wide=ĀA latin=é");
    ASSERT_TEXT(values_of(input, telemetry, BYTES('O', 'K', 0xFF, 0, 0xFF, 0xFE, 'A', 0, 0, 0)),
                "han=OK\uFFFD wide=A latin=");
    /* A baseline is kept while newer packets are read. */
    const Parameter *han = telemetry_parameter(telemetry, "han");
    Bytes older = BYTES(0xD5, 0xFD, 0, 0), newer = BYTES(0xB3, 0xA3, 0, 0);
    Value baseline = parameter_read_last(han, older).value;
    CU_ASSERT_FALSE(value_same(baseline, parameter_read_last(han, newer).value));
    CU_ASSERT_PTR_EQUAL(parameter_read_last(han, older).value.bytes.data, baseline.bytes.data);
}

static void a_terminator_is_never_part_of_a_character(void)
{
    g_autoptr(Input) input = input_new();
    const Telemetry *telemetry = load(input, TEXTS "P,1,first,0,,string,GBK,0x7C\nP,1,then,after(first),8\n");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(0x96, '|', 'A', '|', 7)), "first=東A then=7");
    ASSERT_TEXT(values_of(input, telemetry, BYTES(0xD5, 0xFD, '|', 0x96)), "first=正 then=150");
    CU_ASSERT_EQUAL(parameter_count(telemetry_parameter(telemetry, "first"), BYTES(0x96, '|', 7)), 0);
}

SUITE(TEST(a_terminator_is_never_part_of_a_character), TEST(a_derived_parameter_follows_its_own_packet),
      TEST(a_derived_parameter_uses_a_satellites_own_calibration), TEST(what_could_mix_moments_is_refused),
      TEST(strings_end_at_their_terminator), TEST(text_in_any_encoding_reads_as_utf8),
      TEST(names_may_be_short_full_or_dotted), TEST(the_narrowest_match_wins),
      TEST(fields_follow_a_length_from_the_packet), TEST(fields_count_from_the_end),
      TEST(a_parameter_may_have_several_values), TEST(the_depth_of_dependent_fields_is_bounded),
      TEST(own_rows_replace_blank_ones), TEST(own_rows_must_agree), TEST(faults_name_their_line_column_and_value))
