// A sheet's sizes as TensorRT's expressions. It is a template over the builder, so it needs no header of TensorRT.
#pragma once

#include <stdexcept>
#include <utility>

#include "node.hpp"

namespace opsheet::native::tensorrt {

[[noreturn]] inline void fail(Items words) { throw std::runtime_error(std::string(message(words))); }

// The algebra of `Sizes`, for nvinfer1's IExprBuilder and DimensionOperation, or for anything with their members.
template <class Builder, class Operation>
class Expressions {
 public:
  using Expression = decltype(std::declval<Builder&>().constant(0));
  struct Dim {
    Expression expression;
    bool needs_data;  // It is computed from a size tensor.
  };

  explicit Expressions(Builder& builder) : builder_(builder) {}

  bool is_number(const Dim& dim, Int& number) {
    if (!dim.expression->isConstant()) return false;
    number = dim.expression->getConstantValue();
    return true;
  }
  bool same(const Dim& a, const Dim& b) { return a.expression == b.expression; }
  Dim number(Int size) { return made(builder_.constant(size), false); }

  Dim add(const Dim& a, const Dim& b) { return apply(Operation::kSUM, a, b); }
  Dim multiply(const Dim& a, const Dim& b) { return apply(Operation::kPROD, a, b); }
  Dim floor_divide(const Dim& a, const Dim& b) { return apply(Operation::kFLOOR_DIV, a, b); }
  Dim modulo(const Dim& a, const Dim& b) { return apply(Operation::kSUB, a, multiply(floor_divide(a, b), b)); }
  Dim least(const Dim& a, const Dim& b) { return apply(Operation::kMIN, a, b); }
  Dim greatest(const Dim& a, const Dim& b) { return apply(Operation::kMAX, a, b); }

  // TensorRT tunes for a typical size, of which a sheet says nothing. Half the bound stands in for it.
  Dim fresh(const Dim* most) {
    if (!most) fail({subject, " has no formula and no bound for these inputs, and TensorRT needs one. Give the inputs fixed sizes."});
    if (most->needs_data) fail({subject, " has a bound that the data decides, which TensorRT can't take"});
    if (size_tensor < 0) fail({subject, " is computed from a size that the data decides, and that is no axis of an output"});
    const Dim upper = greatest(*most, number(0)), typical = apply(Operation::kCEIL_DIV, upper, number(2));
    const auto output = static_cast<std::int32_t>(std::exchange(size_tensor, -1));
    return made(builder_.declareSizeTensor(output, *typical.expression, *upper.expression), true);
  }

  Text subject;          // the size that is being written, for messages
  Int size_tensor = -1;  // the output that holds the next fresh size, if one is expected

 private:
  Dim apply(Operation operation, const Dim& a, const Dim& b) {
    return made(builder_.operation(operation, *a.expression, *b.expression), a.needs_data || b.needs_data);
  }

  Dim made(Expression expression, bool needs_data) {
    if (!expression) fail({"TensorRT refuses the formula of ", subject});
    return {expression, needs_data};
  }

  Builder& builder_;
};

// A builder that computes at once, in the current arena. It tells what TensorRT's expressions come to in one run.
class Numbers {
 public:
  enum Operation { kSUM, kPROD, kMAX, kMIN, kSUB, kFLOOR_DIV, kCEIL_DIV };
  struct Number {
    bool isConstant() const { return true; }
    Int getConstantValue() const { return value; }
    Int value;
  };

  // `decided` has, by the place of each size tensor, what it holds.
  explicit Numbers(Span<Int> decided) : decided_(decided) {}

  const Number* constant(Int value) { return new (room<Number>()) Number{value}; }
  const Number* declareSizeTensor(Int output, const Number&, const Number&) { return constant(decided_[output]); }

  // Null if there is no result that fits 64 bits.
  const Number* operation(Operation operation, const Number& first, const Number& second) {
    const Int a = first.value, b = second.value;
    Int result = 0;
    switch (operation) {
      case kSUM: return checked_add(a, b, result) ? constant(result) : nullptr;
      case kPROD: return checked_multiply(a, b, result) ? constant(result) : nullptr;
      case kSUB: return checked_subtract(a, b, result) ? constant(result) : nullptr;
      case kMAX: return constant(a > b ? a : b);
      case kMIN: return constant(a < b ? a : b);
      default:
        if (!b || a == INT64_MIN) return nullptr;
        return constant(operation == kFLOOR_DIV ? floor_div(a, b) : -floor_div(-a, b));
    }
  }

 private:
  Span<Int> decided_;
};

}  // namespace opsheet::native::tensorrt
