#include "dictionary/commands.h"
#include "input/text.h"
#include "support/from_text.h"
#include "support/suite.h"

#define ARGUMENTS_HEADER \
    "command,argument,bit_offset,bit_length,type,byte_order,conversion,min,max,default,satellite,fixed,count," \
    "encoding\n"

static CommandFiles *load(Input *input, const char *commands, const char *arguments)
{
    Roster *roster = roster_new(input);
    for (const char *const *id = (const char *[]){"A", "B", "C", "D", NULL}; *id; id++)
        roster_add(roster, *id);
    g_autofree char *with_header = g_strconcat(ARGUMENTS_HEADER, arguments, NULL);
    input_supply(input, "c", (Bytes){(const uint8_t *)commands, strlen(commands)});
    input_supply(input, "a", (Bytes){(const uint8_t *)with_header, strlen(with_header)});
    return command_files_load(input, NOWHERE, "c", "a", roster, NULL);
}

static Cell cell_of(Input *input, const char *text)
{
    return (Cell){input, {"p", 1}, "arguments", text, false};
}

static void rows_join_into_commands(void)
{
    g_autoptr(Input) input = input_new();
    CommandFiles *files = load(input,
                               "command,command_id,data,timeout_s,parameter,method,value\n"
                               "ON,,,,heater,eq,ON\n*,,,,accepted,inc,1\nNEW,2\nON,0x10,A5,3,amps,gt,1\nON,16,a5\n",
                               "");
    const Commands *commands = command_files_for(files, "A");
    ASSERT_TEXT(messages_of(input), "");
    CU_ASSERT_EQUAL_FATAL(commands->count, 2);
    const Command *on = commands_find(commands, "ON"), *unconfigured = commands->items[1];
    CU_ASSERT(on->id == 16 && on->data.size == 1 && on->timeout == 3 * NANOS_PER_SECOND && on->criterion_count == 2);
    CU_ASSERT_EQUAL(on->criteria[1].place.line, 5);
    CU_ASSERT(unconfigured->criterion_count == 0 && unconfigured->timeout == 10 * NANOS_PER_SECOND);
    CU_ASSERT_EQUAL_FATAL(commands->common_count, 1);
    ASSERT_TEXT(commands->common->parameter, "accepted");
    CU_ASSERT_PTR_NULL(commands_resolve(commands, cell_of(input, "new")));
    ASSERT_CONTAINS(messages_of(input), "did you mean 'NEW'?");
}

static void own_rows_replace_blank_rows_but_not_the_hazard(void)
{
    g_autoptr(Input) input = input_new();
    CommandFiles *files =
        load(input, "satellite,command,command_id,data,hazardous\nA|B,FIRE,9,,no\n,FIRE,1,A5,yes\n,NOOP,2\n", "");
    const Commands *own = command_files_for(files, "A"), *shared = command_files_for(files, "C");
    CU_ASSERT_PTR_EQUAL(command_files_for(files, "B"), own);
    CU_ASSERT_PTR_EQUAL(command_files_for(files, "D"), shared);
    CU_ASSERT(own->count == 2 && own->items[0]->id == 9 && own->items[0]->data.size == 0 && own->items[0]->hazardous);
    CU_ASSERT(shared->items[0]->id == 1 && !shared->items[1]->hazardous);
}

static void faults_in_the_files(void)
{
    static const char *const CASES[][3] = {
        {"X,2", "", "c:3: command_id '2': an earlier row of X has another"},
        {"X,,02", "", "c:3: data '02': an earlier row"},
        {"X,,,2", "", "c:3: timeout_s '2': an earlier row"},
        {"Y,2,,0", "", "c:3: timeout_s '0': must be more than 0"},
        {"Y", "", "c:3: command 'Y': none of its rows has a command_id"},
        {"X,,,,A", "", "own rows replace"},
        {"Y,2,,,a", "", "c:3: satellite 'a': the campaign has no such satellite; did you mean 'A'?"},
        {"*,,,5", "", "c:3: warning: command '*': only its criteria count"},
        {"*,,,,,yes", "", "c:3: hazardous 'yes'"},
        {"", "Z,n,0,8,uint", "a:2: command 'Z': c has no such command"},
        {"", "X,n,0,,uint", "a:2: bit_length: an integer has 1 to 64 bits"},
        {"", "X,n,8388608,8,uint", "a:2: bit_length '8'"},
        {"", "X,n,0,8,uint\nX,n,8,8,uint", "a:3: argument 'n': the command has it already"},
        {"", "X,n,0,4,uint\nX,m,4,4,uint,le", "a:3: argument 'm': its bit_offset and bit_length overlap"},
        {"", "X,n,0,,bytes\nX,m,16,8,uint", "a:3: argument 'm': its bit_offset and bit_length overlap"},
        {"", "X,m,16,8,uint\nX,n,0,,bytes", "a:3: argument 'n': its bit_offset and bit_length overlap"},
        {"", "X,n,0,,bytes\nX,m,after(n),8\nX,k,after(n)+4,8", "a:4: argument 'k': its bit_offset"},
        {"", "X,n,after(m),8\nX,m,0,8", "a:2: bit_offset: after 'm': the command has no such argument above"},
        {"", "X,m,0,4\nX,n,after(m),,string", "a:3: bit_offset: after 'm': strings and bytes start at"},
        {"", "X,n,0,8,uint,,,,,size($m)", "a:2: default 'size($m)': the command has no argument 'm'"},
        {"", "X,n,0,8,uint,,,,,$m\nX,m,8,8,uint,,,,,$n", "a:2: default '$m': the default of 'm' is computed too"},
        {"", "X,n,0,8,uint,,,,,$m+1\nX,m,8,,string", "a:2: default '$m+1': + needs numbers"},
        {"", "X,n,0,32,uint,,,,,now()", "a default cannot read the clock"},
        {"", "X,n,0,8,uint,,,5,4", "a:2: min '5': above the max of 4"},
        {"", "X,n,0,8,uint,,,,4,5", "a:2: default '5': above the max of 4"},
        {"", "X,n,0,8,string,,,1", "a:2: min '1': only a number has a range"},
        {"", "X,n,0,8,uint\nX,m,8,8,uint,,,,,,A", "a:3: warning: command 'X': a satellite's own rows replace all"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Input) input = input_new();
        g_autofree char *commands =
            g_strconcat("command,command_id,data,timeout_s,satellite,hazardous\nX,1,01,1\n", CASES[i][0], NULL);
        command_files_for(load(input, commands, CASES[i][1]), "A");
        ASSERT_CONTAINS(messages_of(input), CASES[i][2]);
    }
}

static const Command *load_set(Input *input)
{
    CommandFiles *files = load(input, "command,command_id,data\nSET,1,FF\n",
                               "SET,mode,4,4,uint,,enum(1=SAFE|2=RUN|3=1),,,SAFE\n"
                               "SET,volts,8,16,uint,le,poly(0|0.01),1,5\n"
                               "SET,trim,24,8,int,,,,,-1\n"
                               "SET,tag,32,16,string,,,,,a\n"
                               "SET,rest,48,,bytes,,,,,EE\n");
    return command_files_for(files, "A")->items[0];
}

static void arguments_are_written_over_the_data_or_refused(void)
{
    static const char *const CASES[][2] = {
        {"volts=3.3", "F1 4A 01 FF 61 00 EE"},
        {"rest=01 02|tag=xy|trim=-128|mode=RUN|volts=5", "F2 F4 01 80 78 79 01 02"},
        {"volts=1|mode=1|tag=|rest=01", "F3 64 00 FF 00 00 01"},
        {"", "SET needs 'volts', which has no default"},
        {"volts=0.99", "p:1: arguments: volts of SET is '0.99': below the min of 1"},
        {"volts=5.01", "above the max of 5"},
        {"volts=3.305", "volts of SET is '3.305'"},
        {"volts=3.3+0.004|trim=-2*3", "F1 4A 01 FA 61 00 EE"},
        {"volts=5+0.001", "5.001: above the max of 5"},
        {"volts=1|trim=3/2", "trim of SET is '3/2'"},
        {"volts=1|tag=1+|rest=hex(01)", "F1 64 00 FF 31 2B 01"},
        {"volts=", "a value is needed"},
        {"volts=1|trim=128", "trim of SET is '128'"},
        {"volts=1|trim=1.5", "trim of SET is '1.5'"},
        {"volts=1|tag=abc", "tag of SET is 'abc'"},
        {"volts=1|mode=SAEF", "no such label; did you mean 'SAFE'?"},
        {"volts=1|mode=9", "mode of SET is '9'"},
        {"volts=1|volts=2", "'volts' is given twice"},
        {"volts=1|tirm=2", "SET has no argument 'tirm'; did you mean 'trim'?"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Input) input = input_new();
        const Command *set = load_set(input);
        Encoded encoded = {0};
        g_autoptr(GString) hex = g_string_new(NULL);
        if (arguments_encode(&set->arguments, set->name, set->data, cell_of(input, CASES[i][0]), NULL, &encoded)) {
            text_append_hex(hex, encoded.data);
            ASSERT_TEXT(hex->str, CASES[i][1]);
        } else {
            ASSERT_CONTAINS(messages_of(input), CASES[i][1]);
        }
    }
}

static void encoded_values_read_back(void)
{
    g_autoptr(Input) input = input_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    const Command *set = load_set(input);
    for (int round = 0; round < 500; round++) {
        g_autofree char *text = g_strdup_printf("volts=%d.%02d|trim=%d|mode=%s", g_rand_int_range(random, 1, 5),
                                                g_rand_int_range(random, 0, 100), g_rand_int_range(random, -128, 128),
                                                g_rand_boolean(random) ? "2" : "SAFE");
        Encoded encoded = {0};
        CU_ASSERT_FATAL(arguments_encode(&set->arguments, set->name, set->data, cell_of(input, text), NULL, &encoded));
        CU_ASSERT(encoded.values[0].kind == VALUE_TEXT && encoded.raws[0].kind == VALUE_INTEGER);
        for (size_t i = 0; i < set->arguments.count; i++)
            CU_ASSERT(value_same(field_read(&set->arguments.items[i].field, encoded.data), encoded.raws[i]));
    }
}

static void later_arguments_move_and_read_back(void)
{
    g_autoptr(Input) input = input_new();
    CommandFiles *files = load(input, "command,command_id\nCOPY,1\n",
                               "COPY,length,0,8,uint,,,,,size($from)\nCOPY,from,after(length),,string\n"
                               "COPY,to,after(from)+8,,string\nCOPY,sum,after(to),16,uint,,,,,crc16($to)\n");
    const Arguments *arguments = &command_files_for(files, "A")->items[0]->arguments;
    Encoded encoded = {0};
    CU_ASSERT_FATAL(
        arguments_encode(arguments, "COPY", (Bytes){0}, cell_of(input, "from=ab|to=123456789"), NULL, &encoded));
    g_autoptr(GString) text = g_string_new(NULL);
    text_append_hex(text, encoded.data);
    ASSERT_TEXT(text->str, "02 61 62 00 31 32 33 34 35 36 37 38 39 29 B1");
    arguments_append(g_string_truncate(text, 0), &encoded);
    ASSERT_TEXT(text->str, "length=2|from=ab|to=123456789|sum=10673");
    for (size_t i = 0; i < arguments->count; i++)
        CU_ASSERT(value_same(arguments_read(arguments, i, encoded.data), encoded.raws[i]));
    CU_ASSERT_EQUAL(arguments_read(arguments, 3, (Bytes){encoded.data.data, 5}).kind, VALUE_NONE);
}

static const char *encoded_text(Input *input, const Command *command, const char *given)
{
    Encoded encoded;
    if (!arguments_encode(&command->arguments, command->name, command->data, cell_of(input, given), NULL, &encoded))
        return messages_of(input);
    GString *text = g_string_new(NULL);
    text_append_hex(text, encoded.data);
    return input_own(input, g_string_free(text, FALSE), g_free);
}

static void groups_stand_as_often_as_a_step_says(void)
{
    static const char *const CASES[][2] = {
        {"", "A5 01 00 00 EE"},
        {"n=0", "A5 00 00 EE"},
        {"name=ab", "A5 01 00 02 61 62 EE"},
        {"name[1]=c|name[0]=ab", "A5 02 00 02 61 62 01 63 EE"},
        {"n=3|name[1]=c", "A5 03 00 00 01 63 00 EE"},
        {"n=1|name[1]=c", "LOAD has no argument 'name[1]'"},
        {"n=0|name=c", "LOAD has no argument 'name'"},
        {"name=a|name[0]=b", "given twice"},
        {"name[9]=c", "above the max of 9"},
        {"n=1+1", "takes a plain number"},
        {"name[1]=c|length[1]=2", "it is fixed"},
        {"end=1", "below the min of 238"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Input) input = input_new();
        CommandFiles *files =
            load(input, "command,command_id,data\nLOAD,1,A5\n",
                 "LOAD,n,8,8,uint,,,,9,1\nLOAD,length,24,8,uint,,,,,size($name),,yes,n\n"
                 "LOAD,name,32,,string,,,,,\"\"\"\"\"\",,,n\nLOAD,end,after(name),8,uint,,,,,0xEE,,yes\n");
        ASSERT_CONTAINS(encoded_text(input, command_files_for(files, "A")->items[0], CASES[i][0]), CASES[i][1]);
    }
}

static void texts_go_out_as_chosen_and_in_their_own_character_set(void)
{
    static const char *const CASES[][2] = {
        {"unit=MV", "32 B5 E7 75 35"}, {"unit=mV", "31 B5"}, {"unit=mv", "none of the choices"},
        {"unit=OFF", "78 B5"},         {"unit=x", "78 B5"},  {"unit=X", "33 B5"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Input) input = input_new();
        CommandFiles *files =
            load(input, "command,command_id\nC,1\n",
                 "C,unit,0,8,string,,choice(mV=1|MV=2|X=3|Off=x)\nC,name,8,16,string,,,,,电,,,,GB18030\n"
                 "C,copy,24,16,string,,,,,$name,,,,UTF-16BE\n");
        ASSERT_CONTAINS(encoded_text(input, command_files_for(files, "A")->items[0], CASES[i][0]), CASES[i][1]);
    }
}

static void faults_in_groups_and_texts(void)
{
    static const char *const CASES[][2] = {
        {"C,a,8,8,uint,,,,,,,,n\n", "write the name of an argument above"},
        {"C,n,8,32,float\nC,a,40,8,uint,,,,,,,,n\n", "a counter must be an integer"},
        {"C,n,8,8,uint\nC,a,16,8,uint,,,,,,,,n\nC,b,24,8,uint\nC,c,32,8,uint,,,,,,,,n\n", "must stand together"},
        {"C,a,0,8,uint,,,,,,,,*\n", "must start after the command's data"},
        {"C,a,8,8,uint,,,,,,,,*\nC,b,16,8,uint,,,,,$a\n", "only a default in its own group"},
        {"C,a,8,8,uint,,,,,,,yes\n", "a:2: default: a value is needed"},
        {"C,a,8,8,uint,,,,,,,,,GB18030\n", "only a string"},
        {"C,a,8,8,string,,,,,,,,,Klingon\n", "unknown character set"},
        {"C,a,8,16,string,,,,,,,,,UTF-16\n", "does not say the byte order"},
        {"C,a,8,8,string,,choice(A=1|A=2)\n", "'A' is given twice"},
        {"C,a,8,8,uint,,to_raw(1|0)\n", "a factor that is not 0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Input) input = input_new();
        command_files_for(load(input, "command,command_id,data\nC,1,A5\n", CASES[i][0]), "A");
        ASSERT_CONTAINS(messages_of(input), CASES[i][1]);
    }
}

static void bytes_spell_out_commands(void)
{
    static const struct {
        uint32_t id;
        const char *data, *hazard, *command;
    } CASES[] = {
        {1, "A5 07 01", "FIRE", "FIRE"},
        {1, "A5 09 01 FF", "FIRE", "FIRE"},
        {1, "A5 07 02", "", "POKE"},
        {1, "A5 07", "", "POKE"},
        {2, "A5 07 01", "", ""},
        {3, "05", "CUT", "CUT"},
        {3, "06", "", ""},
    };
    g_autoptr(Input) input = input_new();
    CommandFiles *files = load(input, "command,command_id,data,hazardous\nPOKE,1\nFIRE,1,A5 00 01,yes\nCUT,3,,yes\n",
                               "FIRE,channel,8,8,uint,,,0,7\nPOKE,word,0,24,uint\nCUT,code,0,8,uint,,,5,5,5\n");
    const Commands *commands = command_files_for(files, "A");
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        Bytes data = {0};
        cell_hex(cell_of(input, CASES[i].data), &data);
        g_autoptr(GPtrArray) hazards = g_ptr_array_new();
        commands_find_hazards(commands, CASES[i].id, data, hazards);
        CU_ASSERT(hazards->len <= 1);
        ASSERT_TEXT(hazards->len ? ((Command *)hazards->pdata[0])->name : "", CASES[i].hazard);
        const Command *command = commands_identify_on(commands, NULL, CASES[i].id, data);
        ASSERT_TEXT(command ? command->name : "", CASES[i].command);
    }
}

SUITE(TEST(rows_join_into_commands), TEST(own_rows_replace_blank_rows_but_not_the_hazard), TEST(faults_in_the_files),
      TEST(arguments_are_written_over_the_data_or_refused), TEST(encoded_values_read_back),
      TEST(later_arguments_move_and_read_back), TEST(groups_stand_as_often_as_a_step_says),
      TEST(texts_go_out_as_chosen_and_in_their_own_character_set), TEST(faults_in_groups_and_texts),
      TEST(bytes_spell_out_commands))
