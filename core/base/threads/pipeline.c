/* Passes the slots of a pipeline back and forth between its two threads. */
#include "base/threads/pipeline.h"

#include "base/system.h"

struct pipeline {
	const struct pipeline_stages *stages;
	bool has_thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t made, used; /* Both stay 0 without a thread, since one slot is then enough. */
	bool is_all_made, is_stopped;
};

size_t pipeline_slot(const struct pipeline *pipeline)
{
	return pipeline->made % PIPELINE_SLOTS;
}

bool pipeline_pass(struct pipeline *pipeline)
{
	const struct pipeline_stages *stages = pipeline->stages;
	if (!pipeline->has_thread) {
		pipeline->is_stopped = pipeline->is_stopped || !stages->use(stages->user, 0);
		return !pipeline->is_stopped;
	}
	pthread_mutex_lock(&pipeline->lock);
	pipeline->made++;
	pthread_cond_signal(&pipeline->changed);
	while (!pipeline->is_stopped && pipeline->made - pipeline->used == PIPELINE_SLOTS)
		pthread_cond_wait(&pipeline->changed, &pipeline->lock);
	bool wants_more = !pipeline->is_stopped;
	pthread_mutex_unlock(&pipeline->lock);
	return wants_more;
}

static void *make_items(void *argument)
{
	struct pipeline *pipeline = argument;
	pipeline->stages->make(pipeline->stages->user, pipeline);
	pthread_mutex_lock(&pipeline->lock);
	pipeline->is_all_made = true;
	pthread_cond_signal(&pipeline->changed);
	pthread_mutex_unlock(&pipeline->lock);
	return NULL;
}

static void use_items(struct pipeline *pipeline)
{
	const struct pipeline_stages *stages = pipeline->stages;
	pthread_mutex_lock(&pipeline->lock);
	while (!pipeline->is_stopped) {
		while (pipeline->used == pipeline->made && !pipeline->is_all_made)
			pthread_cond_wait(&pipeline->changed, &pipeline->lock);
		if (pipeline->used == pipeline->made)
			break;
		pthread_mutex_unlock(&pipeline->lock);
		bool wants_more = stages->use(stages->user, pipeline->used % PIPELINE_SLOTS);
		pthread_mutex_lock(&pipeline->lock);
		pipeline->used++;
		pipeline->is_stopped = !wants_more;
		pthread_cond_signal(&pipeline->changed);
	}
	pthread_mutex_unlock(&pipeline->lock);
}

void pipeline_run(const struct pipeline_stages *stages)
{
	struct pipeline pipeline = { stages, .has_thread = true, .lock = PTHREAD_MUTEX_INITIALIZER,
				     .changed = PTHREAD_COND_INITIALIZER };
	pthread_t thread;
	if (stages->thread_name &&
	    thread_start(&thread, stages->thread_name, make_items, &pipeline) == 0) {
		use_items(&pipeline);
		pthread_join(thread, NULL);
	} else {
		pipeline.has_thread = false;
		stages->make(stages->user, &pipeline);
	}
}
