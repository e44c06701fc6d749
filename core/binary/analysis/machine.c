/* Applies the effects of instructions to symbolic registers and a symbolic stack. */
#include "binary/analysis/machine.h"

void machine_reset(struct machine *machine, const struct arch *arch)
{
	machine->arch = arch;
	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		machine->registers[reg] = value_of_register(reg);
	machine->store_count = 0;
	machine->next_origin = REGISTER_COUNT;
	machine->has_called = machine->has_popped = false;
}

struct value machine_unknown(struct machine *machine)
{
	machine->next_origin += machine->next_origin < UINT16_MAX;
	return value_of_register(machine->next_origin);
}

static struct stored_value *find_store(struct machine *machine, struct value address)
{
	for (size_t i = 0; i < machine->store_count; i++)
		if (value_equals(machine->stores[i].address, address))
			return &machine->stores[i];
	return NULL;
}

struct value machine_load(struct machine *machine, struct value address)
{
	const struct stored_value *store = find_store(machine, address);
	if (store)
		return store->value;
	if (address.loads == MOST_LOADS || !value_is_known(address))
		return machine_unknown(machine);
	address.loads++;
	return address;
}

/* Only the stack is followed. A store through any other pointer is taken to leave it alone. */
static void store(struct machine *machine, struct value address, struct value value)
{
	const struct arch *arch = machine->arch;
	struct stored_value *known = find_store(machine, address);
	int64_t distance;
	if (known)
		known->value = value;
	else if (machine->store_count < MOST_STORES &&
		 (value_distance(address, machine->registers[arch->sp], &distance) ||
		  value_distance(address, value_of_register(arch->sp), &distance)))
		machine->stores[machine->store_count++] = (struct stored_value){ address, value };
}

static struct value result_of(struct machine *machine, const struct effect *effect)
{
	struct value base = machine->registers[effect->base];
	int64_t constant;
	switch (effect->kind) {
	case EFFECT_SET:
		return value_plus(base, effect->offset);
	case EFFECT_LOAD:
		return machine_load(machine, value_plus(base, effect->offset));
	case EFFECT_ADD:
	case EFFECT_SUBTRACT:
		if (value_distance(machine->registers[effect->offset],
				   value_of_register(REGISTER_ZERO), &constant))
			return value_plus(base, effect->kind == EFFECT_ADD ? constant : -constant);
		return machine_unknown(machine);
	default:
		return machine_unknown(machine);
	}
}

void machine_run(struct machine *machine, const struct instruction *instruction)
{
	const struct arch *arch = machine->arch;
	struct value *registers = machine->registers;
	for (int i = 0; i < instruction->effect_count; i++) {
		const struct effect *effect = &instruction->effects[i];
		if (effect->kind == EFFECT_STORE) {
			store(machine, value_plus(registers[effect->base], effect->offset),
			      registers[effect->reg]);
			continue;
		}
		struct value result = result_of(machine, effect);
		if (effect->reg == arch->sp)
			machine->has_popped = value_is_known(result) &&
					      !value_is_below(result, registers[arch->sp]);
		registers[effect->reg] = result;
	}
	if (instruction->flow != FLOW_CALL)
		return;
	machine->has_called = true;
	machine->has_popped = false;
	if (arch->link != NO_REGISTER)
		registers[arch->link] = machine_unknown(machine);
}
