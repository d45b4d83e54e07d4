#include "procedure/cleanup_ahead.h"

#include "procedure/course.h"

enum { MOST_NAMED = 50 };

typedef struct {
    const Runner *runner;
    GString *names;
    size_t count;
    LinkSet links;
} Ahead;

static void note_command(void *context, const CourseRow *row)
{
    Ahead *ahead = context;
    const RunnerSetup *setup = &ahead->runner->setup;
    if (!row->safing || ahead->runner->program->rows[row->row].action != ACTION_SEND)
        return;
    StepOutline outline = plan_outline(setup->plan, setup->satellite->index, row->row);
    /* The link of a command with a variable in its name is not known yet. */
    ahead->links |= outline.link && !strchr(outline.command, '$')
                        ? LINK_BIT(satellite_find_link(setup->satellite, outline.link))
                        : LINK_BIT(setup->satellite->link_count) - 1;
    if (ahead->names && ++ahead->count <= MOST_NAMED + 1)
        g_string_append_printf(ahead->names, "%s%s", ahead->count > 1 ? ", " : "",
                               ahead->count > MOST_NAMED ? "..." : outline.command);
}

LinkSet cleanup_ahead(const Runner *runner, GString *names)
{
    Ahead ahead = {runner, .names = names};
    Course course = {runner->program, runner->setup.satellite->id, runner->setup.cases, note_command, &ahead};
    course_walk_to_end(&course, &runner->position);
    return ahead.links;
}
