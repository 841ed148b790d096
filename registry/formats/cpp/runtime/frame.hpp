// What shape functions compute with. It is the same in all that one version of opsheet writes, so a program holds it once.
#ifndef OPSHEET_RUNTIME_$digest
#ifdef OPSHEET_RUNTIME
#error "These headers come from different versions of opsheet. Export them again with one."
#endif
#define OPSHEET_RUNTIME
#define OPSHEET_RUNTIME_$digest

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <new>
#include <string_view>
#include <utility>

// Code that seldom runs, or that many places call, is kept in one piece. That makes it much quicker to compile.
#ifdef __GNUC__
#define OPSHEET_RARE [[gnu::cold, gnu::noinline]]
#define OPSHEET_SHARED [[gnu::noinline]]
#else
#define OPSHEET_RARE
#define OPSHEET_SHARED
#endif

namespace opsheet {
inline namespace runtime_$digest {
namespace shape {

$tables

$parts
}  // namespace shape
}  // namespace runtime_$digest
}  // namespace opsheet
#endif
