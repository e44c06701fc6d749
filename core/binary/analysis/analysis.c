/* Keeps the answers for each position. Most positions share one of a few layouts. */
#include "binary/analysis/analysis.h"

#include "binary/analysis/epilogue.h"
#include "binary/analysis/padding.h"
#include "binary/analysis/prologue.h"
#include "binary/analysis/starts.h"

#define INSTRUCTIONS_AHEAD 8
/* Each question is bounded, and this bounds their sum. Starting Chromium takes about a million. */
#define MOST_TOTAL_WORK 40000000

struct analysis {
	struct code *code;
	struct starts starts;
	GROUPS(struct answer) answers; /* by their hash */
	struct map questions;          /* -> 1 + the index of the answer */
};

struct analysis *analysis_open(const struct image *image)
{
	struct code *code = code_open(image);
	struct analysis *analysis = code ? NEW(struct analysis, .code = code) : NULL;
	if (!analysis)
		code_close(code);
	return analysis;
}

void analysis_close(struct analysis *analysis)
{
	if (!analysis)
		return;
	starts_free(&analysis->starts);
	code_close(analysis->code);
	GROUPS_FREE(&analysis->answers);
	map_free(&analysis->questions);
	free(analysis);
}

uint64_t analysis_function_start(struct analysis *analysis, uint64_t lowest, uint64_t address)
{
	uint64_t thumb_bit = code_image(analysis->code)->arch->thumb_bit;
	if (analysis_work(analysis) > MOST_TOTAL_WORK)
		return 0;
	return starts_find(&analysis->starts, analysis->code, lowest, address) & ~thumb_bit;
}

static uint64_t question(struct position position, enum layout_source source)
{
	return position.address << 3 | (uint64_t)position.follows_call << 2 | source;
}

const struct answer *analysis_recall(const struct analysis *analysis, struct position position,
				     enum layout_source source)
{
	uint64_t number = map_number(&analysis->questions, question(position, source));
	return number ? &analysis->answers.items[number - 1] : NULL;
}

static const struct answer *keep(struct analysis *analysis, uint64_t key, struct answer answer)
{
	static const struct answer unknown = { .outcome = LAYOUT_UNKNOWN };
	if (answer.outcome != LAYOUT_FOUND)
		answer.layout = unknown.layout;
	const struct answer *kept =
		GROUP_FOR(&analysis->answers, hash_bytes(0, &answer, sizeof(answer)), answer);
	if (kept)
		map_set_number(&analysis->questions, key,
			       1 + (uint64_t)(kept - analysis->answers.items));
	return kept ? kept : &unknown;
}

const struct answer *analysis_work_out(struct analysis *analysis, struct position position,
				       enum layout_source source, uint64_t start)
{
	struct code *code = analysis->code;
	uint64_t mode = position.address & code_image(code)->arch->thumb_bit;
	struct answer answer = { .outcome = LAYOUT_UNKNOWN };
	if (analysis_work(analysis) > MOST_TOTAL_WORK)
		return keep(analysis, question(position, source), answer);
	/* A function that begins by setting up its frame pointer still has it at each call. */
	if (source == FROM_EPILOGUE && position.follows_call &&
	    padding_find_start(code_image(code), 0, position.address - 1).is_own_with_frame_pointer)
		return analysis_set_frame_pointer(analysis, position);
	if (source != FROM_EPILOGUE && !start)
		start = analysis_function_start(analysis, 0,
						position.address - mode - position.follows_call);
	if (source == FROM_EPILOGUE)
		answer.outcome = epilogue_find(code, position, &answer.layout);
	else if (start)
		answer.outcome = prologue_find(code, start | mode, position,
					       source == FROM_PROLOGUE, &answer.layout);
	return keep(analysis, question(position, source), answer);
}

const struct answer *analysis_set_frame_pointer(struct analysis *analysis, struct position position)
{
	const struct arch *arch = code_image(analysis->code)->arch;
	const int32_t word_bytes = arch->word_bytes;
	struct answer answer = { LAYOUT_FOUND,
				 { .pc = { arch->fp, 1, { word_bytes } },
				   .sp = { arch->fp, 0, { 2 * word_bytes } } } };
	for (int i = 0; i < arch->saved_count; i++)
		answer.layout.saved[i] = arch->saved[i] == arch->fp
						 ? (struct value){ arch->fp, .loads = 1 }
						 : value_of_register(REGISTER_COUNT);
	return keep(analysis, question(position, FROM_EPILOGUE), answer);
}

struct position analysis_position(struct analysis *analysis, uint64_t address)
{
	return (struct position){ .address = code_guess_mode(analysis->code, address) };
}

enum ahead analysis_call_ahead(struct analysis *analysis, uint64_t address)
{
	for (int i = 0; i < INSTRUCTIONS_AHEAD; i++) {
		const struct instruction *instruction = code_decode(analysis->code, address);
		if (instruction->is_system_call || instruction->flow == FLOW_CALL)
			return instruction->is_system_call ? AHEAD_SYSTEM_CALL : AHEAD_CALL;
		if (instruction->flow != FLOW_NEXT && !instruction->is_conditional)
			break;
		address = instruction_next(instruction);
	}
	return AHEAD_NOTHING;
}

uint64_t analysis_work(const struct analysis *analysis)
{
	return code_work(analysis->code);
}
