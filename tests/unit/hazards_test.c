#include "dictionary/commands.h"
#include "support/suite.h"

static Commands *load(Input *input, const char *commands, const char *arguments)
{
    g_autofree char *with_header = g_strconcat("command,argument,type,bit_offset,bit_length\n", arguments, NULL);
    input_supply(input, "c", (Bytes){(const uint8_t *)commands, strlen(commands)});
    input_supply(input, "a", (Bytes){(const uint8_t *)with_header, strlen(with_header)});
    const Commands *loaded = command_files_for(command_files_load(input, NOWHERE, "c", "a", NULL, NULL), NULL);
    CU_ASSERT_EQUAL(input_fault_count(input), 0);
    return (Commands *)loaded;
}

/* Each case is the hazards' names, a colon, and the line or the hex bytes. */
static void assert_hazards(const Commands *commands, bool is_hex, const char *const *cases)
{
    g_autoptr(Input) input = input_new();
    for (; *cases; cases++) {
        const char *sent = strchr(*cases, ':') + 1;
        Bytes data = {(const uint8_t *)sent, strlen(sent)};
        if (is_hex)
            cell_hex((Cell){input, NOWHERE, "data", sent, false}, &data);
        g_autoptr(GPtrArray) found = g_ptr_array_new();
        g_autoptr(GString) names = g_string_new(NULL);
        commands_find_hazards(commands, 1, data, found);
        for (guint i = 0; i < found->len; i++)
            g_string_append(names, ((const Command *)found->pdata[i])->name);
        ASSERT_TEXT(g_string_append(g_string_append_c(names, ':'), sent)->str, *cases);
    }
}

static void any_spelling_of_a_line_is_known(void)
{
    g_autoptr(Input) input = input_new();
    Commands *commands = load(input,
                              "command\tcommand_id\ttext\thazardous\n"
                              "ON\t2\tOUTP ON;*OPC?\tyes\n"
                              "HIGH\t3\tSOURce:VOLTage:LEVel 30\tyes\n"
                              "TRIP\t4\tCURR:PROT:STAT OFF\tyes\n"
                              "RELAY\t5\tROUT:CLOS (@103)\tyes\n"
                              "RF\t6\tSOUR${port}:POW $dbm\tyes\n"
                              "TEST\t7\t*TST?\tyes\n"
                              "ODD\t8\tHV=$volts\tyes\n",
                              "RF,port,int\nRF,dbm\nODD,volts\n");
    commands->ids_stay_behind = true;
    /* clang-format off */
    assert_hazards(commands, false, (const char *[]){
        "ON:outp on", "ON:OUTPUT 1", "ON::OUTPut1:STATe   +1.0", "ON:VOLT 5;:OUTP:STAT ON; *WAI", "ON:OUTP ON,(@2)",
        "ON:OUTP:DEL 1;STAT ON", ":OUTP OFF", ":OUTP 0", ":OUTP?", ":OUTP:STAT?", ":OUTP2 ON", ":OUTP:PROT ON",
        ":DISP:TEXT 'a;OUTPUT 1'", ":*OPC?",
        "HIGH:VOLT 3E1", "HIGH:volt:imm:ampl 30 V", "HIGH:SOUR:VOLT 30000mV", "HIGH:SOUR:CURR 1;VOLT #H1E", ":VOLT 3",
        ":VOLT 30mV", ":SENS:VOLT 30", ":VOLT:PROT 30", ":SOUR2:VOLT 30",
        "TRIP:CURRENT:PROTECTION:LEVEL 2;*CLS;STATE 0", ":CURR:PROT:STAT 1",
        "RELAY:CLOSE(@101:105)", "RELAY:ROUTE:CLOSE (@7,103)", ":ROUT:CLOS (@104,106:109)", ":ROUT:OPEN (@103)",
        "RF:POWER MAX", "RF:SOURCE2:POW:LEV -3", ":SOUR2:POW?",
        "TEST:*rst;*tst?", "ODD:hv=900", ":HV?", "ONHIGH:VOLTAGE 30.0;:OUTPUT ON", ":", ":;:;'", NULL});
    /* clang-format on */
}

static void a_modbus_write_is_known_under_either_function(void)
{
    g_autoptr(Input) input = input_new();
    Commands *commands =
        load(input,
             "command,command_id,data,hazardous\nVENT,2,06 01 2C 00 01,yes\nPUMP,3,05 00 09 FF 00,yes\n"
             "HEAT,4,10 00 05 00 01 02,yes\n",
             "HEAT,level,uint,48,16\n");
    commands->ids_stay_behind = true;
    assert_hazards(commands, true,
                   (const char *[]){"VENT:10 01 2B 00 02 04 00 00 00 01", ":10 01 2B 00 02 04 00 01 00 00",
                                    "PUMP:0F 00 00 00 0A 02 00 02", ":0F 00 00 00 0A 02 FF 01", "HEAT:06 00 05 12 34",
                                    ":03 00 05 00 01", ":10 01 2C 00 02 04 00 01", NULL});
}

static void a_command_inside_another_is_known(void)
{
    g_autoptr(Input) input = input_new();
    Commands *commands = load(input, "command,command_id,data,hazardous\nFIRE,9,2F 19 02,yes\nCUT,0x123,,yes\n", "");
    commands->are_space_packets = true;
    assert_hazards(commands, true,
                   (const char *[]){"FIRE:2F 0B 04 00 18 09 FF FF 00 05 2F 19 02 01 AB CD",
                                    "FIRECUT:18 09 C0 00 00 02 2F 19 02 77 11 23 C0 01 00 00 00",
                                    ":2F 0B 04 00 18 09 FF FF 00 05 2F 19 01 01 AB CD", ":18 08 C0 00 00 02 2F 19 02",
                                    ":08 09 C0 00 00 02 2F 19 02", ":18 09 C0 00 00 03 2F 19 02",
                                    ":11 23 C0 01 00 03 01 02 03 04", NULL});
}

SUITE(TEST(any_spelling_of_a_line_is_known), TEST(a_modbus_write_is_known_under_either_function),
      TEST(a_command_inside_another_is_known))
