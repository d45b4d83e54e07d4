/* The pages and actions in the table of routes.c, which has already checked the role. */
#pragma once

#include "floor/request.h"

/* page_front.c */
void serve_style(Request *request);
void serve_script(Request *request);
void serve_icon(Request *request);
void show_front(Request *request);
void show_live(Request *request);
void show_live_json(Request *request);

/* page_idle.c */
void show_idle(Request *request);
void do_release(Request *request);

/* page_accounts.c */
void show_sign_in(Request *request);
void do_sign_in(Request *request);
void do_sign_out(Request *request);
void show_account(Request *request);
void do_change_password(Request *request);
void do_make_token(Request *request);
void do_revoke_token(Request *request);
void show_accounts(Request *request);
void do_save_account(Request *request);
/* Checks the form's `password`, and takes it out. If it is wrong, it refuses. */
bool confirm_password(Request *request, const char *account);

/* page_history.c */
void show_history(Request *request);
void show_unit(Request *request);
void show_measurements(Request *request);
void show_requirements(Request *request);

/* page_search.c */
void show_runs(Request *request);
void show_runs_json(Request *request);
void show_log(Request *request);

/* page_start.c */
void show_start(Request *request);
void do_start(Request *request);
void do_resume(Request *request);

/* page_run.c */
void show_run(Request *request);
void show_removed_run(Request *request);
void show_ended_console(Request *request);
void show_report(Request *request);

/* page_review.c */
void write_review(Request *request);
void do_dispose(Request *request);
void do_sign(Request *request);

/* page_plot.c */
void show_plot(Request *request);
void show_past_json(Request *request);

/* page_proposals.c */
void show_proposals(Request *request);
void do_accept_proposals(Request *request);
