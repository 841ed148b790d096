// Calls shape functions as a runtime's plugin does: with its own dim type, and with every allocation counted.
#include <string>

#include "shapes.hpp"

using namespace opsheet::shape;

// The linker sends `malloc` here: --wrap=malloc.
static int allocations = 0;
extern "C" void* __real_malloc(std::size_t);
extern "C" void* __wrap_malloc(std::size_t bytes) { return ++allocations, __real_malloc(bytes); }
void* operator new(std::size_t bytes) { return __wrap_malloc(bytes); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }

// Its dims are Python expressions.
struct Spelling {
  using Dim = std::string;

  bool is_number(const Dim& dim, Int& number) { return number = std::atoll(dim.c_str()), dim[0] <= '9'; }
  bool same(const Dim& a, const Dim& b) { return a == b; }
  Dim number(Int size) { return std::to_string(size); }
  Dim fresh(const Dim* most) { return "fresh(" + number(count++) + ", " + (most ? *most : "None") + ")"; }
  Dim add(const Dim& a, const Dim& b) { return "(" + a + " + " + b + ")"; }
  Dim multiply(const Dim& a, const Dim& b) { return "(" + a + " * " + b + ")"; }
  Dim floor_divide(const Dim& a, const Dim& b) { return "(" + a + " // " + b + ")"; }
  Dim modulo(const Dim& a, const Dim& b) { return "(" + a + " % " + b + ")"; }
  Dim least(const Dim& a, const Dim& b) { return "min(" + a + ", " + b + ")"; }
  Dim greatest(const Dim& a, const Dim& b) { return "max(" + a + ", " + b + ")"; }

  Int count = 0;
};

// The sizes of the one output of a node with one input.
static Value sizes_of(Text op, Value input, Span<Setting> settings) {
  const bool wanted = true;
  const Arguments arguments{1, Span<Value>(&input, 1), settings, Span<bool>(&wanted, 1)};
  const Span<Entry> known(entries().data(), static_cast<Int>(entries().size()));
  const Sheet& sheet = *find_entry(known, "acme", op, arguments).entry->sheet;
  Node node(sheet.signature(op, 1), arguments);
  if (!infer(sheet, node)) std::abort();
  return node.results[0].shape();
}

static void count_allocations() {
  const int before = allocations;
  Arena arena;
  const Int shape[] = {2, 3, 8, 6};
  const Value sizes = sizes_of("PixelUnshuffle", tensor_from(1, shape_from(shape, 4)), {{"factor", 2}});
  const int by_infer = allocations - before;
  arena.take(1 << 20);  // to show that the count works
  std::printf("%s\n%d %d\n", show(sizes).data(), by_infer, allocations - before);
}

// A line for each size, with its bound.
static void print_sizes(std::initializer_list<std::string> shape) {
  Arena arena;
  Spelling algebra;
  Sizes<Spelling> sizes(algebra);
  Values given;
  for (const std::string& dim : shape) given.add(sizes.read(dim));
  for (Value size : sizes_of("Sized", tensor_from(1, list_of(given)), {}).items()) {
    const Value bound = bound_of(size);
    const std::string most = bound.is_dim() ? sizes.write(bound) : std::string(show(bound));
    std::printf("%s; %s\n", sizes.write(size).c_str(), most.c_str());
  }
}

int main(int count, char** words) {
  if (count == 4) print_sizes({words[1], words[2], words[3]});
  else count_allocations();
}
