/* Answers the text of one MCP message or batch, whatever transport it came by. */
#pragma once

#include "handler/bridge.h"
#include "handler/mcp/reply.h"

/* Finishes the reply. A run that was answered early is seen to its end before this returns. */
void mcp_answer(struct bridge *, const char *text, size_t length, struct reply *);
