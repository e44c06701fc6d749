/* Demangling, and the shortening of readable names. */
#include "base/names/demangle.h"
#include "base/names/shorten.h"
#include "tests/unit/unit.h"

struct example {
	const char *name, *expected;
};

static void check_shortened(const struct example *examples, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct buffer out = { 0 };
		shorten_to_scope(&out, examples[i].name);
		assert_string_equal(buffer_text(&out), examples[i].expected);
		buffer_free(&out);
	}
}

TEST(cxx_names_keep_their_nearest_scope)
{
	static const struct example examples[] = {
		{ "geo::mesh<float, (geo::precision)0>::turn(geo::vec<(geo::precision)0> const&)",
		  "mesh::turn" },
		{ "geo::dot<float, (geo::precision)0>", "geo::dot" },
		{ "a::b::f<((1)>(2)), (3)<(4), &a::operator<(int)>(int)", "b::f" },
		{ "(anonymous namespace)::a<b>::operator()(c<d>) const &&", "a::operator()" },
		{ "n::(anonymous namespace)::parse[abi:cxx11](char const*)", "n::parse" },
		{ "n::a::operator<< <int>(b<c>)", "a::operator<<" },
		{ "n::a<b>::operator->() const", "a::operator->" },
		{ "n::a::operator std::vector<int>() const", "a::operator std::vector" },
		{ "operator delete[](void*)", "operator delete[]" },
		{ "n::operators::run()", "operators::run" },
		{ "n::a<int>::~a()", "a::~a" },
		{ "n::a::run(int)::{lambda(n::b<c>&)#2}::operator()(n::b<c>&) const",
		  "a::run::{lambda#2}" },
		{ "n::a::run()::$_3::operator()() const", "a::run::$_3" },
		{ "std::pair<int, int> const& n::a<int>::get<0>(void (*)(int))", "a::get" },
		{ "non-virtual thunk to n::a::run()", "a::run [thunk]" },
		{ "n::a::run(int) [clone .isra.0] [clone .cold]", "a::run.cold" },
		{ "n::a::run(int) [clone ._omp_fn.1]", "a::run._omp_fn.1" },
		{ "n::a::run(int)@plt", "a::run@plt" },
		{ "n::a::run(int) [shared with n::b::walk(int) and 2 more]", "a::run [shared]" },
		{ "sort.constprop.0.isra.0", "sort" },
		{ "sort.part.0.cold", "sort.cold" },
	};
	check_shortened(examples, COUNT_OF(examples));
}

TEST(rust_go_and_java_names_keep_their_nearest_scope)
{
	static const struct example examples[] = {
		{ "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "Vec::drop" },
		{ "<&mut shop::Cart<fn() -> u8>>::add::<[u8; 32]>", "Cart::add" },
		{ "<[T] as shop::Total>::sum", "Total::sum" },
		{ "core::fmt::num::<impl core::fmt::Debug for u64>::fmt", "u64::fmt" },
		{ "shop::cart::total::{{closure}}::{{closure}}",
		  "cart::total::{{closure}}::{{closure}}" },
		{ "<shop::Cart>::total::{closure#1}", "Cart::total::{closure#1}" },
		{ "shop::Größe::new", "Größe::new" },
		{ "example.com/shop/cart.Total", "cart.Total" },
		{ "net/http.(*conn).serve.func1", "http.(*conn).serve.func1" },
		{ "example.com/l.(*List[go.shape.int]).Push", "l.(*List).Push" },
		{ "slices.Sort[go.shape.[]example.com/a.B]", "slices.Sort" },
		{ "runtime.asmcgocall.abi0", "runtime.asmcgocall.abi0" },
		{ "java.lang.String[] com.shop.Cart$Line.split(java.lang.String, int)",
		  "Cart$Line.split" },
		{ "void com.shop.Cart.<init>()", "Cart.<init>" },
		{ "void com.shop.Cart$$Lambda$7/0x0000000801001000.run()", "Cart$$Lambda$7.run" },
	};
	check_shortened(examples, COUNT_OF(examples));
}

TEST(other_text_is_not_shortened)
{
	static const char *const texts[] = { "",
					     "[unknown]",
					     "libz.so.1.2.13+0x4a20",
					     "JS:*run /srv/a.b.js:3:14",
					     "py::Cart.total:/srv/shop.py",
					     "StubRoutines (1)",
					     "a::b<c",
					     "a::b(c",
					     "_ZN4core3ptr13drop$LT$a..b$GT$17h0123456789abcdefE",
					     "::" };
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		check_shortened(&(struct example){ texts[i], texts[i] }, 1);
}

TEST(a_name_in_a_sentence_is_shortened_step_by_step)
{
	const char *name = "std::vector<int, std::allocator<int> >::push_back(int const&)";
	const char *const steps[] = { name,
				      "std::vector<int, std::allocator<int> >::push_back",
				      "std::vector::push_back",
				      "vector::push_back",
				      "push_back",
				      "push_back" };
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		struct buffer out = { 0 };
		shorten_name(&out, name, i ? strlen(steps[i - 1]) - 1 : strlen(name));
		assert_string_equal(buffer_text(&out), steps[i]);
		buffer_free(&out);
	}
}

TEST(no_escape_or_hash_of_rust_is_left)
{
	static const struct example examples[] = {
		{ "_ZN4shop18sum$LT$a..Cart$GT$17h5a0b1c2d3e4f6789E.llvm.A53",
		  "shop::sum<a::Cart>" },
		{ "_ZN4shop18sum$LT$a..Cart$GT$17h0000000000000001E", "shop::sum<a::Cart>" },
		{ "_ZN4shop18sum$LT$a..Cart$GT$17h5a0b1c2d3e4f6789E@plt",
		  "shop::sum<a::Cart>@plt" },
		{ "_ZN31_$LT$a..K$ue9$$C$b..$u8eca$$GT$3new17h5a0b1c2d3e4f6789E",
		  "<a::Ké,b::車>::new" },
		{ "_RNvCs1234_4shop3sum.llvm.123", "shop::sum" },
		{ "_ZN1a1fEv [shared with _RNvCs1234_4shop3sum]",
		  "a::f() [shared with shop::sum]" },
		{ "plain [shared with _ZN1a1fEv and 2 more]",
		  "plain [shared with a::f() and 2 more]" },
	};
	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		char *readable = demangle(examples[i].name);
		assert_non_null(readable);
		assert_string_equal(readable, examples[i].expected);
		free(readable);
	}
}

static char *demangle_repeated(const char *start, const char *piece, size_t count, const char *end)
{
	SCOPED(buffer_free) struct buffer name = { 0 };
	buffer_add_text(&name, start);
	while (count--)
		buffer_add_text(&name, piece);
	buffer_add_text(&name, end);
	return demangle(name.data);
}

TEST(a_long_name_is_demangled_unless_it_could_overflow_the_stack)
{
	char *readable = demangle_repeated("_ZN1a1fI", "9long_name", 300, "EEvv");
	assert_non_null(readable);
	assert_int_equal(strlen(readable),
			 strlen("a::f<long_name>()") + 299 * strlen(", long_name"));
	free(readable);
	assert_null(demangle_repeated("_Z1f", "P", 1000000, "i"));
	assert_null(demangle_repeated("_Z1fIiEv", "1aIRT_E", 570, ""));
}

GROUP(readable_names, cmocka_unit_test(cxx_names_keep_their_nearest_scope),
      cmocka_unit_test(rust_go_and_java_names_keep_their_nearest_scope),
      cmocka_unit_test(other_text_is_not_shortened),
      cmocka_unit_test(a_name_in_a_sentence_is_shortened_step_by_step),
      cmocka_unit_test(no_escape_or_hash_of_rust_is_left),
      cmocka_unit_test(a_long_name_is_demangled_unless_it_could_overflow_the_stack));
