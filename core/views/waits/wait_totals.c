#include "views/waits/wait_totals.h"

#include "base/text.h"
#include "query/waiting.h"

static bool merge(struct ledger *ledger, uint64_t detail, const struct charge *charge)
{
	struct map_slot *slot =
		map_insert(&ledger->index, hash_bytes(charge->group, &detail, sizeof(detail)));
	if (!slot || !slot->number) {
		if (slot && VEC_PUSH(&ledger->charges, *charge))
			slot->number = ledger->charges.count;
		return slot && slot->number;
	}
	struct charge *sum = &ledger->charges.items[slot->number - 1];
	sum->ns += charge->ns;
	sum->count += charge->count;
	sum->borrowed_ns += charge->borrowed_ns;
	sum->late_ns += charge->late_ns;
	sum->max_ns = MAX(sum->max_ns, charge->max_ns);
	sum->label = sum->label ? sum->label : charge->label;
	sum->address = sum->address == charge->address ? sum->address : 0;
	if (charge->stack_ns > sum->stack_ns) {
		sum->stack = charge->stack;
		sum->stack_ns = charge->stack_ns;
	}
	return true;
}

bool ledger_add(struct ledger *ledger, const struct charge *charge)
{
	return merge(ledger, charge->stack, charge);
}

static int by_time(const void *left, const void *right)
{
	const struct charge *a = left;
	const struct charge *b = right;
	return a->ns != b->ns     ? ORDER(b->ns, a->ns)
	       : a->tid != b->tid ? ORDER(a->tid, b->tid)
				  : ORDER(a->address, b->address);
}

bool ledger_by_site(struct ledger *ledger)
{
	struct ledger by_stack = { .charges = ledger->charges };
	struct frames *frames = &ledger->frames;
	map_free(&ledger->index);
	memset(&ledger->charges, 0, sizeof(ledger->charges));
	bool whole = true;
	VEC_EACH(charge, &by_stack.charges) {
		if (!(whole = whole && frames_expand(frames, charge->stack)) ||
		    !frames_are_chosen(frames, true))
			continue;
		charge->site = frames_own_site(frames);
		charge->stack_ns = charge->ns;
		whole = merge(ledger, pair_key(charge->site.function, (uint32_t)charge->site.line),
			      charge);
	}
	VEC_FREE(&by_stack.charges);
	map_free(&ledger->index);
	VEC_SORT(&ledger->charges, by_time);
	return whole;
}

void ledger_free(struct ledger *ledger)
{
	frames_free(&ledger->frames);
	map_free(&ledger->index);
	VEC_FREE(&ledger->charges);
}

void ledger_put_object(const struct ledger *ledger, const struct charge *charge,
		       struct table *table)
{
	struct label room;
	table_put_text(table,
		       object_name(ledger->frames.store, charge->label, charge->address, &room));
}

void ledger_put_address(const struct charge *charge, struct table *table)
{
	table_put_text(table, charge->address ? address_label(charge->address).text : NULL);
}

void ledger_put_site(const struct ledger *ledger, const struct charge *charge, struct table *table)
{
	table_put_text(table, charge->stack ? frames_function(&ledger->frames, charge->site)->symbol
					    : NULL);
}

void ledger_put_stack(struct ledger *ledger, const struct charge *charge, struct table *table)
{
	struct buffer text = { 0 };
	if (charge->site.file)
		buffer_printf(&text, "%s:%d", text_base_name(charge->site.file), charge->site.line);
	table_put_text(table, text.data);
	buffer_truncate(&text, 0);
	if (charge->stack &&
	    frames_expand(&ledger->frames,
			  stack_without_kernel(ledger->frames.store, charge->stack)))
		frames_fold(&ledger->frames, &text);
	table_put_text(table, text.size ? text.data : NULL);
	buffer_free(&text);
}

void ledger_note_borrowed(const struct ledger *ledger, struct table *table)
{
	int64_t borrowed_ns = 0;
	int64_t all_ns = 0;
	VEC_EACH(charge, &ledger->charges) {
		borrowed_ns += charge->borrowed_ns;
		all_ns += charge->ns;
	}
	if (borrowed_ns <= all_ns / 20)
		return;
	table_mark_estimated(table, "site");
	table_note(table,
		   "%.0f%% of this time came too fast for stacks, and has the site of a like event "
		   "before it; raise locks.stacks.",
		   100 * (double)borrowed_ns / (double)all_ns);
}
