/* A Lua state that can only compute: no files, no clock, no patterns, and a cap on steps and memory. */
#pragma once

#include <lauxlib.h>
#include <satrun/plugin.h>
#include <stdbool.h>

enum { MAX_STEPS = 1000000, MAX_MEMORY_MIB = 16 };

typedef struct {
    lua_State *lua;
    size_t memory;
    bool counts_steps; /* counting halves Lua's speed, so it is only for code that can loop */
    bool exhausted;    /* the last call ran out of steps, memory or an integer's bits */
} Sandbox;

/* `sandbox` is all zeros, and must not move afterwards. */
bool sandbox_open(Sandbox *sandbox);
void sandbox_close(Sandbox *sandbox);
Sandbox *sandbox_of(lua_State *lua);
/* Like lua_pcall, with a fresh allowance of steps. False leaves the error on the stack, for sandbox_error. */
bool sandbox_call(Sandbox *sandbox, int arguments, int results);
/* The text of the error at `index`. */
const char *sandbox_error(const Sandbox *sandbox, int index);
/* Pushes a table of all that formulas may use, by name. May raise an error. */
void sandbox_push_library(lua_State *lua);
