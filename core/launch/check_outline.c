#include "launch/check_outline.h"

#include "control/message.h"
#include "procedure/course.h"

#include <stdio.h>

static json_t *satellites_of(const Campaign *campaign)
{
    json_t *list = json_array();
    for (const Satellite *one = campaign->satellites; one < campaign->satellites + campaign->satellite_count; one++)
        if (!one->is_equipment)
            json_array_append_new(list, json_pack("{s:o, s:o}", "name", message_new_text(one->id), "serial",
                                                  message_new_text(one->serial)));
    return list;
}

static void note_case(void *cases, const CourseRow *row)
{
    if (row->case_name && !json_object_get(cases, row->case_name))
        json_object_set_new(cases, row->case_name, json_pack("{s:s}", "name", row->case_name));
}

static json_t *cases_of(const Program *program)
{
    g_autoptr(json_t) by_name = json_object();
    if (program)
        course_walk_to_end(&(Course){program, .visit = note_case, .context = by_name}, &POSITION_START);
    json_t *list = json_array();
    for (void *at = json_object_iter(by_name); at; at = json_object_iter_next(by_name, at))
        json_array_append(list, json_object_iter_value(at));
    return list;
}

static json_t *inputs_of(Input *input, const Program *program)
{
    json_t *list = json_array();
    if (!program)
        return list;
    for (const Instruction *row = program->rows + 1; row <= program->rows + program->count; row++) {
        g_auto(CellList) listed = {0};
        if (row->action == ACTION_INPUT && row->file == program->rows[1].file)
            cell_names_or_pairs(INSTRUCTION_CELL(input, row, arguments), &listed);
        for (size_t i = 0; i < listed.count; i++)
            json_array_append_new(list, json_pack("{s:o, s:o}", "name", message_new_text(listed.names[i]), "default",
                                                  message_new_text(listed.items[i].text)));
    }
    return list;
}

static json_t *approvals_of(const Plan *plan)
{
    json_t *list = json_array();
    size_t count = 0;
    const Approval *approvals = plan_approvals(plan, &count);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *place = g_strdup_printf("%s:%u", approvals[i].place.file, approvals[i].place.line);
        json_array_append_new(list, json_pack("{s:o, s:o, s:b, s:b, s:b, s:o}", "command",
                                              message_new_text(approvals[i].command), "place", message_new_text(place),
                                              "hazardous", approvals[i].hazardous, "two_people", approvals[i].needs_two,
                                              "in_cleanup", approvals[i].in_cleanup, "description",
                                              message_new_text(approvals[i].description)));
    }
    return list;
}

void check_outline_print(Input *input, const Plan *plan)
{
    const Program *program = plan_program(plan);
    g_autoptr(json_t) outline =
        json_pack("{s:o, s:o, s:o, s:o}", "satellites", satellites_of(plan_campaign(plan)), "cases", cases_of(program),
                  "inputs", inputs_of(input, program), "approvals", approvals_of(plan));
    g_autofree char *text = message_print(outline);
    puts(text);
}
