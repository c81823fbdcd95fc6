/* Work put off until the loop runs, which is how no call comes back into its caller. */
#ifndef BASE_TASK_H
#define BASE_TASK_H

#include "base/list.h"

struct task {
	struct list link;
	void (*run)(struct task *task);
};

struct task_queue {
	struct list tasks;
	void (*wake)(struct task_queue *queue); /* if set, told when the queue stops being empty */
};

static inline void task_init(struct task *task, void (*run)(struct task *))
{
	list_init(&task->link);
	task->run = run;
}

/* A task that is already queued keeps its place. */
static inline void task_queue(struct task_queue *queue, struct task *task)
{
	if (!list_is_empty(&task->link))
		return;
	if (queue->wake && list_is_empty(&queue->tasks))
		queue->wake(queue);
	list_append(&queue->tasks, &task->link);
}

static inline void task_cancel(struct task *task)
{
	list_remove(&task->link);
}

#endif
