/* Shared receive queues. */
#include <rdma/ib_user_ioctl_verbs.h>

#include "server/uverbs/file.h"

enum { SRQ_RESIZE = 1, SRQ_LIMIT = 2 };

static bool is_size(uint32_t requests)
{
	return requests && requests < MAX_WORK_REQUESTS;
}

static int create(struct command *command, const struct ib_uverbs_create_srq *request)
{
	struct ib_uverbs_create_srq_resp *response = command->response;
	struct uverbs_file *file = command->file;
	struct pd *pd = handle_find(file, HANDLE_PD, request->pd_handle);
	struct user_srq *srq;
	int error;

	if (!pd || !is_size(request->max_wr))
		return -EINVAL;
	srq = handle_reserve(file, HANDLE_SRQ, sizeof(*srq), &response->srq_handle);
	if (!srq)
		return -ENOMEM;
	error = work_ring_open_receives(&srq->receives, file, request->max_wr, request->max_sge);
	if (!error) {
		srq_open(&srq->srq, pd, &srq->receives.queue);
		event_source_init(&srq->events, request->user_handle);
		response->max_wr = work_ring_capacity(&srq->receives);
		response->max_sge = srq->receives.max_segments;
		((struct rxe_create_srq_resp *)command->driver_response)->mi =
			srq->receives.ring.place;
	}
	return handle_settle(file, HANDLE_SRQ, &srq->srq.object, error);
}

int create_srq(struct command *command)
{
	return create(command, command->request);
}

int create_srq_extended(struct command *command)
{
	const struct ib_uverbs_create_xsrq *request = command->request;

	if (request->srq_type != IB_UVERBS_SRQT_BASIC)
		return -EOPNOTSUPP;
	return create(command, &(struct ib_uverbs_create_srq){ .user_handle = request->user_handle,
							       .pd_handle = request->pd_handle,
							       .max_wr = request->max_wr,
							       .max_sge = request->max_sge });
}

/*
 * It has no response, but the driver's part of the request says where the new ring is to be told.
 */
int modify_srq(struct command *command)
{
	const struct ib_uverbs_modify_srq *request = command->request;
	const struct rxe_modify_srq_cmd *driver_request = (const void *)request->driver_data;
	struct user_srq *srq = handle_find(command->file, HANDLE_SRQ, request->srq_handle);
	bool resizes = request->attr_mask & SRQ_RESIZE;
	struct ring *ring;
	uint32_t limit;

	if (!srq || (resizes && (!is_size(request->max_wr) || !driver_request->mmap_info_addr)))
		return -EINVAL;
	ring = &srq->receives.ring;
	limit = request->attr_mask & SRQ_LIMIT ? request->srq_limit : srq->srq.limit;
	if (limit > (resizes ? request->max_wr : ring->mask))
		return -EINVAL;
	if (resizes) {
		int kept = ring_resize(ring, &command->file->arena, request->max_wr, ring->own,
				       ring_load(&ring->shared->producer_index));

		if (kept < 0)
			return kept;
		command->response_address = driver_request->mmap_info_addr;
		*(struct mminfo *)command->driver_response = ring->place;
	}
	srq->srq.limit = limit;
	return 0;
}

int query_srq(struct command *command)
{
	const struct ib_uverbs_query_srq *request = command->request;
	const struct user_srq *srq = handle_find(command->file, HANDLE_SRQ, request->srq_handle);

	if (!srq)
		return -EINVAL;
	*(struct ib_uverbs_query_srq_resp *)command->response = (struct ib_uverbs_query_srq_resp){
		.max_wr = work_ring_capacity(&srq->receives),
		.max_sge = srq->receives.max_segments,
		.srq_limit = srq->srq.limit,
	};
	return 0;
}

int destroy_srq(struct command *command)
{
	const struct ib_uverbs_destroy_srq *request = command->request;
	struct user_srq *srq;
	int error = handle_find_unused(command->file, HANDLE_SRQ, request->srq_handle, &srq);

	if (!error)
		error = events_withdraw(command->file->events, &srq->events, ASYNC_EVENT_SIZE);
	if (error)
		return error;
	((struct ib_uverbs_destroy_srq_resp *)command->response)->events_reported =
		srq->events.sent;
	handle_close(command->file, HANDLE_SRQ, request->srq_handle);
	return 0;
}
