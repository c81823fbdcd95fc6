/* What the client can be asked to do. Each prints what it saw; @variant may be empty. */
#ifndef CLIENTS_SCENARIOS_H
#define CLIENTS_SCENARIOS_H

/* readiness.c */
void lone_reader(const char *variant);
void many_readers(const char *variant);
void blocked_readers(const char *variant);
void killed_siblings(const char *variant);

/* lifetime.c */
void own_descriptors(const char *variant);
void killed_strangers(const char *variant);
void number_reuse(const char *variant);
void racing_close(const char *variant);
void cancellation(const char *variant);

/* signals.c */
void busy_handler(const char *variant);
void interrupted_read(const char *variant);
void abandoned_call(const char *variant);

#endif
