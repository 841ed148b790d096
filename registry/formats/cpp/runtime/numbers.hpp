// ---- Arithmetic and comparisons ----
// A truth is true, false or unknown. An open condition on names is unknown.

enum class Sign { Add, Subtract, Multiply, Divide, FloorDivide, Modulo, Power };
Value arithmetic(Sign sign, Value a, Value b);
inline Value operator+(Value a, Value b) { return arithmetic(Sign::Add, a, b); }
inline Value operator-(Value a, Value b) { return arithmetic(Sign::Subtract, a, b); }
inline Value operator*(Value a, Value b) { return arithmetic(Sign::Multiply, a, b); }
inline Value operator/(Value a, Value b) { return arithmetic(Sign::Divide, a, b); }
inline Value operator%(Value a, Value b) { return arithmetic(Sign::Modulo, a, b); }
inline Value floordiv(Value a, Value b) { return arithmetic(Sign::FloorDivide, a, b); }
inline Value power(Value a, Value b) { return arithmetic(Sign::Power, a, b); }
inline Value with_sign(Value a, Int sign) {
  if (a.is_number() || a.is(Kind::Unknown) || a.failed()) return a * sign;
  return fault("", {sign < 0 ? "-" : "+", a, " has no meaning"});
}
inline Value operator-(Value a) { return with_sign(a, -1); }
inline Value operator+(Value a) { return with_sign(a, 1); }

inline Value negated(Value truth) { return truth.is(Kind::Bool) ? Value(!truth.integer) : truth; }

// `any` if `decisive` is true, and `all` if it is false.
inline Value combined(Span<Value> truths, bool decisive) {
  Value result = !decisive;
  for (Value truth : truths) {
    if (truth.failed()) return truth;
    if (same(truth, decisive)) result = decisive;
    else if (truth.is(Kind::Unknown) && !same(result, decisive)) result = unknown;
  }
  return result;
}
inline Value all_true(Span<Value> truths) { return combined(truths, false); }
inline Value any_true(Span<Value> truths) { return combined(truths, true); }

inline Value on_integers(Sign sign, Int a, Int b) {
  Int result = 0;
  switch (sign) {
    case Sign::Add: return checked_add(a, b, result) ? Value(result) : overflow();
    case Sign::Subtract: return checked_subtract(a, b, result) ? Value(result) : overflow();
    case Sign::Multiply: return checked_multiply(a, b, result) ? Value(result) : overflow();
    case Sign::Modulo: return floor_mod(a, b);
    default:
      if (sign == Sign::Divide && floor_mod(a, b)) return compound(Kind::Ratio, {a, b});
      return a == INT64_MIN && b == -1 ? overflow() : Value(floor_div(a, b));
  }
}

// `/`, `//` or `%`. Common factors cancel, which is right wherever `b` is not 0.
OPSHEET_RARE inline Value divided(Sign sign, Value a, Value b) {
  const Terms divisor = terms_of(b);
  Terms whole, rest = terms_of(a);
  if (divisor.terms.size() == 1) rest = rest.divide(divisor.terms[0], whole);
  else if (same(a, b)) whole = terms_of(1), rest = Terms();
  if (!rest.terms.size()) return sign == Sign::Modulo ? Value(0) : from_terms(whole);
  if (sign == Sign::Divide) return compound(Kind::Ratio, {a, b});
  const bool modulo = sign == Sign::Modulo;
  Value part;
  if (rest.is_constant() && b.is_int()) {
    part = on_integers(sign, rest.constant(), b.integer);
  } else if (const Value top = from_terms(rest); top.is_dim()) {
    part = from_atom({modulo ? AtomKind::Modulo : AtomKind::FloorDivide,
                      join({"(", rest.operand(), modulo ? " % " : "//", divisor.operand(), ")"}),
                      divisor.natural() && (modulo || rest.natural()), rest.hidden() || divisor.hidden(), top, b});
  } else {
    return unknown;
  }
  return modulo ? part : from_terms(whole) + part;
}

inline Value raised(Value a, Value b) {
  if (!b.is_int() || (b.integer < 0 && same(a, 0))) return unknown;
  Value result = 1;
  for (Int left = b.integer; left; left /= 2) {
    if (left % 2) result = result * a;
    if (left / 2) a = a * a;
  }
  return b.integer < 0 ? 1 / result : result;
}

inline Value plain(Value dim) { return dim.is(Kind::Bool) ? Value(dim.integer) : dim; }

OPSHEET_RARE inline Value on_polynomials(Sign sign, Value a, Value b) {
  if (sign == Sign::Multiply) return from_terms(terms_of(a).times(terms_of(b)));
  return from_terms(terms_of(a).plus(terms_of(b), sign == Sign::Add ? 1 : -1));
}

inline Value on_dims(Sign sign, Value a, Value b) {
  if (sign == Sign::Power) return raised(a, b);
  const bool divides = sign == Sign::Divide || sign == Sign::FloorDivide || sign == Sign::Modulo;
  if (divides && same(b, 0)) return fault("", {a, " is divided by 0"});
  if (a.is_int() && b.is_int()) return on_integers(sign, a.integer, b.integer);
  return divides ? divided(sign, a, b) : on_polynomials(sign, a, b);
}

OPSHEET_RARE inline Value on_ratios(Sign sign, Value a, Value b) {
  if (sign == Sign::Power) return raised(a, b);
  const Value p = a.is_dim() ? a : a.item(0), q = a.is_dim() ? Value(1) : a.item(1);
  const Value r = b.is_dim() ? b : b.item(0), s = b.is_dim() ? Value(1) : b.item(1);
  if (sign == Sign::Multiply) return (p * r) / (q * s);
  const Value combined = arithmetic(sign, p * s, r * q);  // Over their common bottom, the two are whole.
  return sign == Sign::Divide || sign == Sign::FloorDivide ? combined : combined / (q * s);
}

// A name is unknown as a float: past 2**24 the float is another number.
inline Value to_float(Value number, Int bits) {
  if (number.is(Kind::Ratio)) return to_float(number.item(0), bits) / to_float(number.item(1), bits);
  if (number.is(Kind::Float)) return real(number.real, bits);
  return number.is_int() ? real(static_cast<double>(number.integer), bits) : unknown;
}

// numpy's `//` and `%` of floats.
inline double float_division(double x, double y, Int bits, bool modulo) {
  double rest = std::fmod(x, y);
  if (y == 0) return modulo ? rest : x * std::copysign(HUGE_VAL, y);
  double quotient = narrowed(narrowed(x - rest, bits) / y, bits);
  if (rest != 0 && (y < 0) != (rest < 0)) rest += y, quotient = narrowed(quotient - 1, bits);
  return modulo ? rest : std::floor(quotient) + (quotient - std::floor(quotient) > 0.5);
}

// A double holds enough digits that rounding its result gives the result of the narrower type.
OPSHEET_RARE inline Value on_floats(Sign sign, Value a, Value b) {
  const Int left = a.is(Kind::Float) ? a.integer : 0, right = b.is(Kind::Float) ? b.integer : 0;
  const Int bits = left > right ? left : right;
  a = to_float(a, bits), b = to_float(b, bits);
  if (!a.is(Kind::Float) || !b.is(Kind::Float)) return unknown;
  const double x = a.real, y = b.real;
  switch (sign) {
    case Sign::Add: return real(x + y, bits);
    case Sign::Subtract: return real(x - y, bits);
    case Sign::Multiply: return real(x * y, bits);
    case Sign::Divide: return real(y == 0 ? x * std::copysign(HUGE_VAL, y) : x / y, bits);
    case Sign::Power:
      if (y == 0.5 || bits == 64) return real(y == 0.5 ? std::sqrt(x) : std::pow(x, y), bits);
      return real(std::pow(static_cast<float>(x), static_cast<float>(y)), bits);
    default: return real(float_division(x, y, bits == 16 ? 32 : bits, sign == Sign::Modulo), bits);
  }
}

inline Value repeated(Value list, Value times) {
  if (!times.is_int()) return unknown;
  Int total = 0;
  if (!checked_multiply(list.count(), times.integer < 0 ? 0 : times.integer, total) || !spend(total))
    return too_much_work();
  Values items;
  for (Int i = 0; i < total; ++i) items.add(list.item(i % list.count()));
  return list_of(items);
}

OPSHEET_SHARED inline Value arithmetic(Sign sign, Value a, Value b) {
  if (a.failed() || b.failed()) return a.failed() ? a : b;
  if (a.is_dim() && b.is_dim()) return on_dims(sign, plain(a), plain(b));
  if (a.is_number() && b.is_number())
    return a.is(Kind::Float) || b.is(Kind::Float) ? on_floats(sign, a, b) : on_ratios(sign, a, b);
  if (a.is(Kind::Unknown) || b.is(Kind::Unknown)) return unknown;
  if (sign == Sign::Add && a.kind == b.kind && (a.is(Kind::List) || a.is(Kind::Str))) {
    if (!spend(a.count() + b.count())) return too_much_work();
    if (a.is(Kind::Str)) return join({a.text(), b.text()});
    Values items = a.items();
    items.append(b.items());
    return list_of(items);
  }
  if (sign == Sign::Multiply && a.is(Kind::List) && b.is_dim()) return repeated(a, b);
  if (sign == Sign::Multiply && b.is(Kind::List) && a.is_dim()) return repeated(b, a);
  const char* const signs[] = {" + ", " - ", " * ", " / ", " // ", " % ", " ** "};
  return fault("", {a, signs[static_cast<int>(sign)], b, " has no meaning"});
}

inline bool fits_integer(double x) { return x >= -0x1p63 && x < 0x1p63; }

inline Value rounded(Value number, bool up) {
  if (number.is(Kind::Ratio)) {
    const Value top = number.item(0), bottom = number.item(1);
    if (!up) return floordiv(top, bottom);
    if (top.is_int() && bottom.is_int()) return floordiv(top, bottom) + (floor_mod(top.integer, bottom.integer) != 0);
    return terms_of(bottom).natural() ? floordiv(top + bottom - 1, bottom) : -floordiv(-top, bottom);
  }
  if (!number.is(Kind::Float)) return plain(number);
  if (!std::isfinite(number.real)) return unknown;
  const double whole = up ? std::ceil(number.real) : std::floor(number.real);
  return fits_integer(whole) ? Value(static_cast<Int>(whole)) : overflow();
}

// `a <= b`, for two numbers.
OPSHEET_SHARED inline Value at_most(Value a, Value b) {
  if (!a.is_number() || !b.is_number()) return a.failed() ? a : b.failed() ? b : unknown;
  if (a.is(Kind::Ratio) || b.is(Kind::Ratio)) {
    const Value gap = b - a;
    if (!gap.is(Kind::Ratio)) return at_most(0, gap);
    if (at_most(0, gap.item(1)).is_true()) return at_most(0, gap.item(0));
    return at_most(gap.item(1), 0).is_true() ? at_most(gap.item(0), 0) : unknown;
  }
  if (a.is(Kind::Float) && b.is(Kind::Float)) return a.real <= b.real;
  if (a.is(Kind::Float)) return fits_integer(a.real) ? at_most(rounded(a, true), b) : Value(a.real < 0);
  if (b.is(Kind::Float)) return fits_integer(b.real) ? at_most(a, rounded(b, false)) : Value(b.real > 0);
  if (a.is_int() && b.is_int()) return a.integer <= b.integer;
  const Terms gap = terms_of(b).plus(terms_of(a), -1);
  return gap.natural() ? Value(true) : gap.leans(-1) && gap.constant() < 0 ? Value(false) : unknown;
}

inline Value extreme(bool greatest, Value a, Value b) {
  if (at_most(a, b).is_true()) return greatest ? b : a;
  if (at_most(b, a).is_true()) return greatest ? a : b;
  if (!a.is_dim() || !b.is_dim()) return a.failed() ? a : b.failed() ? b : unknown;
  if (a.is_int() || (!b.is_int() && b.polynomial->text < a.polynomial->text)) std::swap(a, b);
  const Terms p = terms_of(a), q = terms_of(b);
  const bool natural = greatest ? p.natural() || q.natural() : p.natural() && q.natural();
  return from_atom({greatest ? AtomKind::Greatest : AtomKind::Least,
                    join({greatest ? "max(" : "min(", p.text(), ", ", q.text(), ")"}), natural,
                    p.hidden() || q.hidden(), a, b});
}

OPSHEET_SHARED inline Value operator==(Value a, Value b) {
  if (a.failed() || b.failed()) return a.failed() ? a : b;
  if (a.is_int() && b.is_int()) return a.integer == b.integer;
  if (a.is(Kind::Unknown) || b.is(Kind::Unknown)) return unknown;
  if (a.is_number() && b.is_number()) return all_true({at_most(a, b), at_most(b, a)});
  if (!a.is(Kind::List) || !b.is(Kind::List) || a.count() != b.count()) return same(a, b);
  if (!spend(a.count())) return too_much_work();
  Values truths;
  for (Int i = 0; i < a.count(); ++i) truths.add(a.item(i) == b.item(i));
  return all_true(truths);
}
inline Value operator!=(Value a, Value b) { return negated(a == b); }

inline bool is_nan(Value number) { return number.is(Kind::Float) && std::isnan(number.real); }

inline Value ordered(Value a, Text sign, Value b) {
  if (a.failed() || b.failed()) return a.failed() ? a : b;
  if (a.is(Kind::Unknown) || b.is(Kind::Unknown)) return unknown;
  if (!a.is_number() || !b.is_number()) return fault("", {a, " ", sign, " ", b, " has no meaning"});
  if (sign[0] == '>') std::swap(a, b);
  if (sign.size() == 2) return at_most(a, b);
  return is_nan(a) || is_nan(b) ? Value(false) : negated(at_most(b, a));
}
inline Value operator<(Value a, Value b) { return ordered(a, "<", b); }
inline Value operator<=(Value a, Value b) { return ordered(a, "<=", b); }
inline Value operator>(Value a, Value b) { return ordered(a, ">", b); }
inline Value operator>=(Value a, Value b) { return ordered(a, ">=", b); }

// Rounded towards 0.
inline Value truncated(Value number) {
  const Value down = rounded(number, false);
  if (number.is_dim() || at_most(0, down).is_true()) return down;
  return extreme(true, down, extreme(false, rounded(number, true), 0));
}

OPSHEET_RARE inline Value shifted(Value a, Value count, Sign sign) {
  if (a.failed() || count.failed()) return a.failed() ? a : count;
  if (a.is(Kind::Unknown) || count.is(Kind::Unknown)) return unknown;
  if (!a.is_dim() || !count.is_dim()) return fault("", {sign == Sign::Multiply ? "`<<`" : "`>>`", " takes integers"});
  if (count.is_int() && count.integer < 0) return fault("", {"a shift by ", count, " is negative"});
  return arithmetic(sign, a, power(2, count));
}
inline Value operator<<(Value a, Value count) { return shifted(a, count, Sign::Multiply); }
inline Value operator>>(Value a, Value count) { return shifted(a, count, Sign::FloorDivide); }

inline Value to_integer_type(Value number, bool is_signed, int bits) {
  const Int high = bits == 64 ? INT64_MAX : (Int(1) << (bits - is_signed)) - 1, low = is_signed ? -high - 1 : 0;
  if (number.is_int() && bits >= 8 && bits < 64) {
    const Int wrapped = floor_mod(number.integer, Int(1) << bits);
    return wrapped > high ? wrapped - (Int(1) << bits) : wrapped;
  }
  const Value whole = perhaps(truncated(number));
  if (whole.is(Kind::Symbolic)) return bits == 64 && (is_signed || whole.polynomial->terms.natural()) ? whole : unknown;
  return whole.is_int() && low <= whole.integer && whole.integer <= high && (bits >= 8 || number.is_int()) ? whole
                                                                                                           : unknown;
}

// `value` as an element of a tensor of this dtype.
inline Value converted(Value value, Value dtype) {
  dtype = canonical(dtype);
  if (!dtype.is(Kind::Str)) return unknown;
  const Text name = dtype.text();
  if (!value.is_number()) return name == "string" && value.is(Kind::Str) ? value : unknown;
  if (name == "bool") return value != 0;
  if (has_word("float16 float32 float64", name)) return to_float(value, width_of(name));
  const bool is_signed = has_word("int2 int4 int8 int16 int32 int64", name);
  if (!is_signed && !has_word("uint2 uint4 uint8 uint16 uint32 uint64", name)) return unknown;
  return to_integer_type(value, is_signed, width_of(name));
}
