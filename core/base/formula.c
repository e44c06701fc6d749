/* Evaluates a formula by recursive descent. Spaces separate the words of a formula. */
#include "base/formula.h"

#include "base/text.h"
#include "base/units.h"

#define DEEPEST 32

struct parser {
	const char *rest;
	char word[256];
	int depth;
	double (*value)(void *user, const char *name);
	void *user;
};

/* At the end of the formula, the word becomes empty. */
static void advance(struct parser *parser)
{
	text_split(&parser->rest, " ", parser->word, sizeof(parser->word));
}

static bool take(struct parser *parser, const char *word)
{
	bool matches = strcmp(parser->word, word) == 0;
	if (matches)
		advance(parser);
	return matches;
}

static double sum(struct parser *parser);

static double factor(struct parser *parser)
{
	double result = NAN;
	if (parser->depth < DEEPEST && take(parser, "(")) {
		parser->depth++;
		result = sum(parser);
		parser->depth--;
		return take(parser, ")") ? result : NAN;
	}
	if (!parse_decimal(parser->word, &result))
		result = parser->word[strspn(parser->word, "+-*/()")]
				 ? parser->value(parser->user, parser->word)
				 : NAN;
	advance(parser);
	return result;
}

static double product(struct parser *parser)
{
	for (double result = factor(parser);;)
		if (take(parser, "*")) {
			result *= factor(parser);
		} else if (take(parser, "/")) {
			double divisor = factor(parser);
			result = divisor != 0 ? result / divisor : NAN;
		} else {
			return result;
		}
}

static double sum(struct parser *parser)
{
	for (double result = product(parser);;)
		if (take(parser, "+"))
			result += product(parser);
		else if (take(parser, "-"))
			result -= product(parser);
		else
			return result;
}

double formula_evaluate(const char *formula, double (*value)(void *user, const char *name),
			void *user)
{
	struct parser parser = { formula, .value = value, .user = user };
	advance(&parser);
	double result = sum(&parser);
	return parser.word[0] || isinf(result) ? NAN : result;
}
