#include "views/graphics/operations.h"

#include <spirv/unified1/GLSL.std.450.h>

#include "base/frames/spirv.h"
#include "base/map.h"
#include "base/text.h"

#define DEEPEST_CALL 64
#define LARGEST_COUNT INT32_MAX

struct function {
	struct operations own;
	VEC(uint64_t) callees;
	bool is_totalled; /* `own` then includes the callees. */
};

static struct operations total_of(const struct map *functions, uint64_t key, int depth)
{
	struct function *function = map_pointer(functions, key);
	if (!function || function->is_totalled || depth == DEEPEST_CALL)
		return function ? function->own : (struct operations){ 0 };
	function->is_totalled = true;
	struct operations *own = &function->own;
	VEC_EACH(callee, &function->callees) {
		struct operations more = total_of(functions, *callee, depth + 1);
		*own = (struct operations){ MIN(own->arithmetic + more.arithmetic, LARGEST_COUNT),
					    MIN(own->special + more.special, LARGEST_COUNT),
					    MIN(own->texture + more.texture, LARGEST_COUNT) };
	}
	return *own;
}

static void count_instruction(struct instruction at, uint32_t standard_set,
			      struct function *function)
{
	bool is_standard = at.op == SpvOpExtInst && operand(at, 2) == standard_set;
	uint32_t which = operand(at, 3);
	if (at.op == SpvOpFunctionCall)
		(void)VEC_PUSH(&function->callees, operand(at, 2));
	else if (is_standard && ((which >= GLSLstd450Sin && which <= GLSLstd450InverseSqrt) ||
				 which == GLSLstd450Length || which == GLSLstd450Distance ||
				 which == GLSLstd450Normalize))
		function->own.special++;
	else if (is_standard || (at.op >= SpvOpSNegate && at.op <= SpvOpSMulExtended))
		function->own.arithmetic++;
	else if ((at.op >= SpvOpImageSampleImplicitLod && at.op <= SpvOpImageWrite) ||
		 (at.op >= SpvOpImageSparseSampleImplicitLod &&
		  at.op <= SpvOpImageSparseDrefGather))
		function->own.texture++;
}

/* Each of the two readers fills the map, and returns the key of the entry point. */
static uint64_t read_spirv(struct spirv code, struct map *functions)
{
	uint32_t entry = 0;
	uint32_t standard_set = 0;
	struct function *function = NULL;
	SPIRV_EACH(at, code)
		if (at.op == SpvOpEntryPoint && !entry)
			entry = operand(at, 1);
		else if (at.op == SpvOpExtInstImport &&
			 strcmp(operand_text(at, 1), "GLSL.std.450") == 0)
			standard_set = operand(at, 0);
		else if (at.op == SpvOpFunction)
			function =
				map_find_or_allocate(functions, operand(at, 1), sizeof(*function));
		else if (function)
			count_instruction(at, standard_set, function);
	return entry;
}

static void count_call(const char *name, struct function *function)
{
	static const char special[] =
		"sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh pow exp log exp2 log2 "
		"sqrt inversesqrt length distance normalize";
	static const char arithmetic[] = "abs sign floor ceil trunc round roundEven fract mod modf "
					 "min max clamp mix step smoothstep fma dot cross "
					 "reflect refract faceforward radians degrees determinant "
					 "inverse outerProduct matrixCompMult ldexp frexp";
	bool only_asks = strstr(name, "Size") || strstr(name, "Query") || strstr(name, "Samples");
	if (text_list_has(special, " ", name))
		function->own.special++;
	else if (text_list_has(arithmetic, " ", name))
		function->own.arithmetic++;
	else if (!only_asks &&
		 (text_starts_with(name, "texture") || text_starts_with(name, "texelFetch") ||
		  text_starts_with(name, "shadow2D") ||
		  text_list_has("imageLoad imageStore", " ", name)))
		function->own.texture++;
	else
		(void)VEC_PUSH(&function->callees, hash_text(0, name));
}

/* Skips blanks, comments and the preprocessor's lines. */
static const char *skip_blanks(const char *at)
{
	for (;;) {
		at += strspn(at, " \t\r\n\\");
		if (*at == '#' || text_starts_with(at, "//"))
			while (*++at && (*at != '\n' || at[-1 - (at[-1] == '\r')] == '\\'))
				;
		else if (text_starts_with(at, "/*"))
			at = strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : "";
		else
			return at;
	}
}

static const char *skip_word(const char *at)
{
	bool is_number = isdigit((unsigned char)*at) || *at == '.';
	const char *end = at + 1;
	while (isalnum((unsigned char)*end) || *end == '_' ||
	       (is_number && (*end == '.' || ((*end == '-' || *end == '+') &&
					      tolower((unsigned char)end[-1]) == 'e'))))
		end++;
	return end;
}

/* Functions of the same name count as one. */
static uint64_t read_glsl(const char *at, struct map *functions)
{
	struct function *function = NULL;
	char called[64] = "";
	int depth = 0;
	for (char last = ';'; *(at = skip_blanks(at)); last = at[-1]) {
		const char *start = at;
		bool is_word = isalnum((unsigned char)*at) || *at == '_' ||
			       (*at == '.' && isdigit((unsigned char)at[1]));
		at = is_word ? skip_word(at) : at + 1 + (strchr("+-", *at) && at[1] == *at);
		bool follows_value = isalnum((unsigned char)last) || strchr("_.)]", last);
		if (is_word && *skip_blanks(at) == '(') {
			snprintf(called, sizeof(called), "%.*s", (int)MIN(at - start, 63), start);
			if (function)
				count_call(called, function);
		} else if (*start == '{' && !depth++ && last == ')') {
			function = map_find_or_allocate(functions, hash_text(0, called),
							sizeof(*function));
		} else if (*start == '}' && depth && !--depth) {
			function = NULL;
		} else if (function &&
			   strchr("+-*/%", *start)) { /* The sign of a number is no operation. */
			function->own.arithmetic +=
				follows_value || !strchr("0123456789.", *skip_blanks(at));
		}
	}
	return hash_text(0, "main");
}

struct operations operations_count(const struct buffer *code)
{
	SCOPED(map_free_pointers) struct map functions = { 0 };
	struct spirv spirv = spirv_open(code->data, code->size);
	uint64_t entry = spirv.count ? read_spirv(spirv, &functions)
				     : read_glsl(buffer_text(code), &functions);
	struct operations total = total_of(&functions, entry, 0);
	MAP_EACH_POINTER(struct function, function, &functions)
		VEC_FREE(&function->callees);
	return total;
}
