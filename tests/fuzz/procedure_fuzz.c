/* The input is a procedure, which is compiled for two satellites and, if it is accepted, run without any telemetry.
 * The second has an operator. */
#include "procedure/runner.h"

#include <string.h>

enum { MOST_TURNS = 50 };

static const char *const FILES[][2] = {
    {"campaign.yaml", "satellites:\n"
                      "- {id: A, commands: c.csv, arguments: a.csv, telemetry: t.csv, limits: l.csv, links: {}}\n"
                      "- {id: B, commands: c.csv, arguments: a.csv, telemetry: t.csv, links: {}}\n"},
    {"t.csv", "packet,packet_id,parameter,bit_offset,bit_length,type,conversion,stale_after_s\n"
              "P,1,n,0,8,counter\n"
              "P,1,v,8,12,int,poly(1|0.5)\n"
              "P,1,e,20,4,uint,enum(0=OFF|1=ON)\n"
              "P,1,f,24,32,float\n"
              "P,1,s,56,32,string\n"
              "P,1,b,88,16,bytes\n"
              "P,1,t,104,8,uint,table(0=1|9=2)\n"
              "E,2,code,0,8,uint,,0\n"},
    {"c.csv", "command,command_id,hazardous,parameter,method,value\n"
              "*,,,n,inc,1\n"
              "GO,1,,e,eq,$to\n"
              "NEW,2\n"
              "LOAD,4,,,none\n"
              "FIRE,3,yes,,none\n"},
    {"a.csv", "command,argument,bit_offset,bit_length,type,conversion,default,fixed,count,encoding\n"
              "GO,to,0,8,uint,enum(0=OFF|1=ON),ON\n"
              "LOAD,rows,0,8,uint,,1\n"
              "LOAD,size,8,8,uint,,size($name),yes,rows\n"
              "LOAD,name,16,,string,,a,,rows,UTF-16LE\n"
              "LOAD,cells,after(name),4,uint,,0,,rows\n"
              "LOAD,cell,after(cells),12,int,to_raw(1|0.5),0,,cells\n"
              "LOAD,mode,after(cell),16,string,choice(ON=1|OFF=0),OFF\n"},
    {"l.csv", "parameter,set,red_high\n"
              "v,,5\n"
              "v,hot,9\n"},
    {"inner.csv", "action,command\n"
                  ",GO\n"
                  "cleanup\n"
                  ",GO\n"},
};

static Question question; /* the last */

static void check_position(void *context, const Event *event)
{
    const RunnerSetup *setup = context;
    if (event->kind == EVENT_QUESTION)
        question = event->question;
    g_assert(!event->position || runner_position_fits(setup->plan, setup->satellite, event->position, NULL));
}

/* Takes each choice in turn. */
static void answer(Runner *runner, int turn)
{
    static const char *const TYPED[] = {"1", "GO to=OFF", "text", "GO to=$a", "NEW"};
    Choice choice = turn % CHOICE_ABORT;
    while (!choices_offer(question.choices, choice))
        choice++;
    Order order = {ORDER_ANSWER, question.number, choice, .value = TYPED[turn % G_N_ELEMENTS(TYPED)]};
    question.choices = 0;
    runner_order(runner, &order, 1);
}

static void run(const Plan *plan, const Satellite *satellite)
{
    RunnerSetup setup = {plan, satellite, &(RunnerPolicy){.attended = satellite->index, .learn = true},
                         .events = {check_position, &setup}};
    g_autoptr(Runner) runner = runner_new(&setup, 1, NULL);
    question.choices = 0;
    for (int turn = 0; turn < MOST_TURNS && runner_deadline(runner) < NANOS_NEVER / 2; turn++) {
        runner_advance(runner, runner_deadline(runner));
        if (question.choices & OFFER(ABORT))
            answer(runner, turn);
    }
    g_autoptr(GString) death = reason_add(NULL, CAUSE_STATED, "its worker died");
    setup.death = reason_in(death);
    runner_abandon(&setup, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Link link = {.name = "main",
                        .command.transport = TRANSPORT_TCP,
                        .telemetry.transport = TRANSPORT_UDP,
                        .stale_after = NANOS_PER_SECOND};
    g_autoptr(Input) loading = input_new();
    g_autoptr(Input) input = input_new();
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++)
        input_supply(i + 1 < G_N_ELEMENTS(FILES) ? loading : input, FILES[i][0],
                     (Bytes){(const uint8_t *)FILES[i][1], strlen(FILES[i][1])});
    input_supply(input, "procedure.csv", (Bytes){data, size});
    input_forbid_disk(input);

    /* The links are put in afterwards, as checking an adapter would cost a process for each input. */
    Campaign *campaign = campaign_load(loading, "campaign.yaml", NULL);
    campaign->host = host_new(input);
    for (size_t i = 0; i < campaign->satellite_count; i++) {
        campaign->satellites[i].links = &link;
        campaign->satellites[i].link_count = 1;
    }
    g_autoptr(Plan) plan = plan_load(input, campaign, "procedure.csv");
    for (size_t i = 0; i < campaign->satellite_count && !input_fault_count(input); i++)
        run(plan, &campaign->satellites[i]);
    return 0;
}
