/* The FIELD=VALUE operands that describe a record of the SA. Bad usage ends the process. */
#ifndef CLI_SURVEY_FIELD_H
#define CLI_SURVEY_FIELD_H

#include "cli/options.h"
#include "madloom/wire.h"

/* Sets the field of @data that a FIELD=VALUE operand names, and its component in @mask. */
void operand_field(const struct command *command, const struct mdl_attribute *attribute,
		   const char *operand, void *data, uint64_t *mask);

#endif
