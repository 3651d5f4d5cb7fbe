/* Captures with Nsight Systems: one nsys session for each launch. */
#pragma once

#include "capture/backend.h"

extern const Backend nsys_backend;
