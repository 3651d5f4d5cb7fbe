/* Background jobs, each on a thread of its own, that their owner can wait for. */
#pragma once

typedef struct Workers Workers;

Workers *workers_create(void);

/* Runs `job(data)` in the background. */
void workers_run(Workers *workers, void (*job)(void *data), void *data);

/* Waits until no job is running, those started meanwhile included. */
void workers_wait(Workers *workers);

/* Waits likewise, then frees. */
void workers_destroy(Workers *workers);
