/* A cell's outputs, gathered from its messages as a notebook would store them. */
#pragma once

#include "capture/wire/message.h"

typedef struct Outputs Outputs;

Outputs *outputs_create(void);
void outputs_destroy(Outputs *outputs);

/* Applies one iopub message. Past LIMIT_CELL_OUTPUT_BYTES, output is counted and left out. */
void outputs_add(Outputs *outputs, const Message *message);

/* nbformat's list, ending with a note if anything was left out. */
json_t *outputs_to_json(Outputs *outputs);
