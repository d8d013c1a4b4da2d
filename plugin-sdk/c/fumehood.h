/* Processes and executable bits, for WASI preview1 programs that run in fumehood.
 *
 * Each function returns 0, or an error number of <errno.h>. docs/reference/processes.md has the rules. */
#ifndef FUMEHOOD_H
#define FUMEHOOD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FUMEHOOD_IMPORT(name) __attribute__((import_module("fumehood"), import_name(#name)))

/* In place of a descriptor: a stdin that is empty, or a stdout or stderr that takes anything. */
#define FUMEHOOD_NONE (-1)

enum fumehood_outcome {
  FUMEHOOD_EXITED,
  FUMEHOOD_KILLED,
  FUMEHOOD_TRAPPED,
  FUMEHOOD_OUT_OF_FUEL,
  FUMEHOOD_OUT_OF_MEMORY,
  FUMEHOOD_OUT_OF_STACK,
  FUMEHOOD_QUOTA,
};

struct fumehood_ending {
  /* Its own status if it exited. Else 124 at a limit, 134 after a trap and 137 after a kill. */
  uint32_t exit_code;
  /* An enum fumehood_outcome. */
  uint32_t outcome;
  /* What it used, with the processes that it started. */
  uint64_t fuel;
  uint64_t peak_memory;
};

/* Makes a pipe. ends[0] reads it, and ends[1] writes it. */
FUMEHOOD_IMPORT(pipe) int fumehood_pipe(int ends[2]);

/* Starts a program, as a request in JSON says: {"program": "cat", "args": ["a.txt"]}. It gets copies
 * of three descriptors, and no others. *process is a descriptor, which poll() finds readable once
 * the process has ended. */
FUMEHOOD_IMPORT(start)
int fumehood_start(const char *request, size_t length, int in, int out, int err, int *process);

/* Waits for a process to end. */
FUMEHOOD_IMPORT(wait) int fumehood_wait(int process, struct fumehood_ending *ending);

/* Ends a process, and all that it has started. */
FUMEHOOD_IMPORT(kill) int fumehood_kill(int process);

/* The path is relative to the folder, which is a descriptor. */
FUMEHOOD_IMPORT(is_executable)
int fumehood_is_executable(int folder, const char *path, size_t length, int *executable);
FUMEHOOD_IMPORT(set_executable)
int fumehood_set_executable(int folder, const char *path, size_t length, int executable);

/* For a module with an embedded description, which makes it a plugin. Gives the length of
 * {"input": ..., "tool": ...}, and the text too if it fits. ENOENT if it was started as a program. */
FUMEHOOD_IMPORT(call_input) int fumehood_call_input(char *buffer, size_t room, size_t *length);

/* Sets that call's result, which is JSON, or else its error. */
FUMEHOOD_IMPORT(call_output) int fumehood_call_output(int is_error, const char *text, size_t length);

#undef FUMEHOOD_IMPORT

#ifdef __cplusplus
}
#endif

#endif
