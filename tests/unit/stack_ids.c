/* A stack has one id, however its nodes are found, and the id leads back to the stack. */
#include "ingest/journal.h"
#include "tests/unit/unit.h"
#include "unwind/module.h"

#define SOURCE 1
#define STACKS 2000

struct fixture {
	struct store *store;
	struct modules *modules;
	struct journal *journal;
	struct stack stack;
};

static int set_up(void **state)
{
	static const struct symbol_paths paths = { "", "", false };
	struct fixture *fixture = *state = calloc(1, sizeof(*fixture));
	assert_int_equal(
		store_new(&(struct store_options){ .limit_bytes = 64 * MIB }, &fixture->store), 0);
	assert_non_null(fixture->modules = modules_new());
	assert_int_equal(journal_new(fixture->store, &paths, &fixture->journal), 0);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;
	journal_free(fixture->journal);
	modules_free(fixture->modules);
	store_free(fixture->store);
	free(fixture);
	return 0;
}

/* The lowest bit says whether the stack is cut. Each further digit in base 4 is a frame. */
static const struct stack *stack_of(struct fixture *fixture, uint32_t number)
{
	struct stack *stack = &fixture->stack;
	struct module *module = modules_special(fixture->modules, MODULE_ANONYMOUS);
	stack->cut = number & 1 ? CUT_BY_CODE : CUT_NOT;
	stack->count = 0;
	for (uint32_t rest = number / 2 + 1; rest; rest /= 4)
		stack->frames[stack->count++] = (struct stack_frame){ module, rest % 4 };
	return stack;
}

static void assert_leads_to(struct stack_ids *ids, uint32_t id, const struct stack *expected)
{
	const struct stack *found = stack_ids_look_up(ids, SOURCE, id);
	assert_non_null(found);
	assert_int_equal(found->count, expected->count);
	assert_memory_equal(found->frames, expected->frames,
			    found->count * sizeof(found->frames[0]));
}

TEST(a_stack_has_one_id_in_an_epoch_and_a_kept_one_outlasts_it)
{
	struct fixture *fixture = *state;
	struct stack_ids *ids = journal_stack_ids(fixture->journal);
	uint32_t id_of[STACKS] = { 0 };
	SCOPED(map_free) struct map taken = { 0 };
	uint64_t seed = 1;
	for (int i = 0; i < 2 * STACKS; i++) {
		uint32_t number = random_below(&seed, STACKS);
		const struct stack *stack = stack_of(fixture, number);
		uint32_t id = stack_ids_add(ids, stack);
		assert_int_equal(stack_ids_find(ids, stack), id);
		assert_leads_to(ids, id, stack);
		assert_true(id_of[number] ? id == id_of[number] : !map_find(&taken, id));
		assert_non_null(map_insert(&taken, id_of[number] = id));
		assert_int_equal(stack_ids_keep(ids, SOURCE, id), 0);
	}
	assert_int_equal(stack_ids_find(ids, stack_of(fixture, STACKS)), 0);

	stack_ids_limit(ids, 0);
	for (uint32_t number = 0; number < STACKS; number++) {
		if (!id_of[number])
			continue;
		const struct stack *stack = stack_of(fixture, number);
		uint32_t id = stack_ids_current(ids, SOURCE, id_of[number]);
		assert_int_not_equal(id, id_of[number]);
		assert_int_equal(stack_ids_add(ids, stack), id);
		assert_leads_to(ids, id_of[number], stack);
	}
}

GROUP(stack_ids,
      cmocka_unit_test_setup_teardown(a_stack_has_one_id_in_an_epoch_and_a_kept_one_outlasts_it,
				      set_up, tear_down));
