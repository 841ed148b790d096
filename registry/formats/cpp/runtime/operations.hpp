// ---- Lists, branches and comprehensions ----

// A value, or a lambda that gives one when it is needed.
class Lazy {
 public:
  Lazy(Value value) : value_(value) {}
  Lazy(int value) : value_(value) {}
  template <class F, class = decltype(&F::operator())>
  Lazy(const F& lambda) : lambda_(&lambda), run_(run<F>) {}
  Value operator()() const { return run_ ? run_(lambda_) : value_; }

 private:
  template <class F>
  static Value run(const void* lambda) {
    return (*static_cast<const F*>(lambda))();
  }
  Value value_;
  const void* lambda_ = nullptr;
  Value (*run_)(const void*) = nullptr;
};

// The lambda of a comprehension.
class Turn {
 public:
  template <class F>
  Turn(const F& lambda) : lambda_(&lambda), run_(run<F>) {}
  Value operator()(Value item) const { return run_(lambda_, item); }

 private:
  template <class F>
  static Value run(const void* lambda, Value item) {
    return (*static_cast<const F*>(lambda))(item);
  }
  const void* lambda_;
  Value (*run_)(const void*, Value);
};

// A `let` that is computed on first use, once the names that it reads are bound.
template <class F>
class Let {
 public:
  explicit Let(F compute) : compute_(compute) {}
  Value get() { return is_unbound(value_) ? value_ = compute_() : value_; }

 private:
  F compute_;
  Value value_ = unbound;
};

OPSHEET_SHARED inline Value truth(Value value) {
  if (value.failed() || value.is(Kind::Unknown)) return value;
  if (value.is_number()) return value != 0;
  if (value.is(Kind::List) || value.is(Kind::Str)) return value.count() != 0;
  return !value.is(Kind::None);
}
inline Value operator!(Value value) { return negated(truth(value)); }
inline Value is_unknown(Value value) { return value.failed() ? value : Value(value.is(Kind::Unknown)); }

// `*items`, inside a list or a call.
inline Value star(Value items) { return compound(Kind::Star, {items}); }

OPSHEET_SHARED inline Value list(Items parts) {
  Values items;
  for (Value part : parts) {
    if (part.failed()) return part;
    if (!part.is(Kind::Star)) {
      items.add(part);
      continue;
    }
    if (part.item(0).is(Kind::Unknown)) return unknown;
    if ((part = as_list(part.item(0))).failed()) return part;
    for (Value item : part.items()) items.add(item);
  }
  return spend(items.size()) ? list_of(items) : too_much_work();
}

inline Value is_in(Value item, Value items) {
  if (item.failed() || items.failed()) return item.failed() ? item : items;
  if (items.is(Kind::Unknown) || (item.is(Kind::Unknown) && items.is(Kind::Str))) return unknown;
  if (items.is(Kind::Str) && !item.is(Kind::Str)) return fault("", {item, " is no text, and can't be in ", items});
  if (items.is(Kind::Str)) return items.text().find(item.text()) != Text::npos;
  if ((items = as_list(items)).failed()) return items;
  Values truths;
  for (Value other : items.items()) truths.add(item == other);
  return spend(items.count()) ? any_true(truths) : too_much_work();
}

// `a < b <= c`, as {a, "<", b, "<=", c}.
inline Value chain(Items parts) {
  Values truths;
  for (const Value* at = parts.begin(); at + 1 != parts.end(); at += 2) {
    const Text sign = at[1].text();
    if (sign[0] == '<' || sign[0] == '>') {
      truths.add(ordered(at[0], sign, at[2]));
    } else {
      const Value holds = sign == "in" || sign == "not in" ? is_in(at[0], at[2]) : at[0] == at[2];
      truths.add(sign == "==" || sign == "is" || sign == "in" ? holds : negated(holds));
    }
  }
  return all_true(truths);
}

// What is known of a value that is one of these two.
inline Value agree(Value a, Value b) {
  if (a.failed() || b.failed()) return a.failed() ? a : b;
  if (!a.is(Kind::List) || !b.is(Kind::List) || a.count() != b.count()) return same(a, b) ? a : unknown;
  Values items;
  for (Int i = 0; i < a.count(); ++i) items.add(agree(a.item(i), b.item(i)));
  return list_of(items);
}

// `yes if test else no`
inline Value when(Value test, Lazy yes, Lazy no) {
  if ((test = truth(test)).failed()) return test;
  if (test.is(Kind::Bool)) return test.integer ? yes() : no();
  const Value first = perhaps(yes());
  return agree(first, perhaps(no()));
}

inline Value short_circuit(Value a, Lazy right, bool stop) {
  const Value test = truth(a);
  if (test.failed()) return test;
  if (test.is(Kind::Bool)) return same(test, stop) ? a : right();
  const Value b = perhaps(right());
  // `and` gives its left side only where that is 0, which is false. `or` may give any size.
  return b.is(Kind::Bool) && (!stop || a.is(Kind::Unknown)) ? combined({test, b}, stop) : agree(a, b);
}
inline Value both(Value a, Lazy b) { return short_circuit(a, b, false); }
inline Value either(Value a, Lazy b) { return short_circuit(a, b, true); }

inline Value Value::operator[](Value index) const {
  if (failed() || index.failed()) return failed() ? *this : index;
  if (is(Kind::Unknown)) return unknown;
  const Value all = as_list(*this);
  if (all.failed()) return all;
  if (index.is(Kind::Unknown) || index.is(Kind::Symbolic)) {
    for (Value other : all.items())
      if (!same(other, all.item(0))) return unknown;
    return all.count() ? all.item(0) : unknown;
  }
  if (!index.is_int()) return fault("", {index, " is not an index"});
  if (index.integer < -all.count() || index.integer >= all.count())
    return fault("", {"index ", index, " is outside ", all});
  return all.item(floor_mod(index.integer, all.count()));
}

// `items[start:end:step]`
inline Value slice(Value items, Value start, Value end, Value step = none) {
  for (Value part : {items, start, end, step})
    if (part.failed()) return part;
  for (Value limit : {start, end, step})
    if (items.is(Kind::Unknown) || limit.is(Kind::Unknown) || limit.is(Kind::Symbolic)) return unknown;
  const Value all = as_list(items);
  if (all.failed()) return all;
  for (Value limit : {start, end, step})
    if (!limit.is_int() && !limit.is(Kind::None)) return fault("", {limit, " is not an index"});
  const Int size = all.count(), stride = step.is(Kind::None) ? 1 : step.integer;
  if (!stride) return fault("", {"slice step cannot be zero"});
  const Int low = stride < 0 ? -1 : 0, high = size + low;
  const auto clamped = [&](Value limit, Int otherwise) {
    const Int at = limit.is(Kind::None) ? otherwise : limit.integer < 0 ? limit.integer + size : limit.integer;
    return at < low ? low : at > high ? high : at;
  };
  Values part;
  const Int last = clamped(end, stride < 0 ? low : high);
  for (Int at = clamped(start, stride < 0 ? high : low); stride < 0 ? at > last : at < last;) {
    part.add(all.item(at));
    if (!checked_add(at, stride, at)) break;
  }
  if (!spend(part.size())) return too_much_work();
  return items.is(Kind::Str) ? Value(show_all(part, "")) : list_of(part);
}

// Every field of what is absent is absent, and of what is unknown, unknown.
inline Value field(Value owner, Kind kind, Int part, Text name) {
  if (owner.is(kind)) return owner.item(part);
  if (owner.failed() || owner.is(Kind::None) || owner.is(Kind::Unknown)) return owner;
  return fault("", {owner, " has no `.", name, "`"});
}
inline Value Value::op() const { return field(*this, Kind::Node, 0, "op"); }
inline Value Value::opset() const { return field(*this, Kind::Node, 1, "opset"); }
inline Value Value::outputs() const { return field(*this, Kind::Node, 2, "outputs"); }
inline Value Value::dtype() const { return field(*this, Kind::Tensor, 0, "dtype"); }
inline Value Value::shape() const { return field(*this, Kind::Tensor, 1, "shape"); }
inline Value Value::ramp() const { return is(Kind::Tensor) ? unknown : field(*this, Kind::Tensor, 0, "ramp"); }
inline Value Value::length() const { return is(Kind::Tensor) ? unknown : field(*this, Kind::Tensor, 0, "length"); }

inline Value Value::rank() const {
  const Value sizes = field(*this, Kind::Tensor, 1, "rank");
  return sizes.is(Kind::List) ? Value(sizes.count()) : sizes;
}

inline Value Value::value() const {
  const Value elements = field(*this, Kind::Tensor, 2, "value");
  if (!is(Kind::Tensor) || elements.is(Kind::List)) return elements;
  const Int size = tracked_size(item(0), item(1));
  return size < 0 ? unknown : unknowns(size);
}

// `x.kind` and `x.item`. A thing of which nothing is known may be a container.
inline Value Value::tensor_kind() const {
  if (!is(Kind::Tensor)) return field(*this, Kind::Tensor, 0, "kind");
  return same(*this, nothing_known()) ? unknown : "tensor";
}
inline Value Value::content() const {
  if (!is(Kind::Tensor)) return field(*this, Kind::Tensor, 0, "item");
  return same(*this, nothing_known()) ? unknown : none;
}

// `{key: item, ...}[wanted]`. Only the items that may be chosen are computed.
inline Value lookup(Value wanted, Items keys, std::initializer_list<Lazy> items) {
  const Value known = list(keys);
  if (wanted.failed() || known.failed()) return wanted.failed() ? wanted : known;
  Vector<const Lazy*> options;
  for (Int i = 0; i < known.count(); ++i) {
    const Value is_chosen = wanted == known.item(i);
    if (!is_chosen.is_false()) options.add(items.begin() + i);
    if (is_chosen.is_true()) break;
  }
  if (!options.size()) return fault("", {wanted, " is not among the keys ", known});
  if (options.size() == 1) return (*options[0])();
  Value result = perhaps((*options[0])());
  for (Int i = 1; i < options.size(); ++i) result = agree(result, perhaps((*options[i])()));
  return result;
}

inline Value comprehend(Value items, Turn turn, bool flat) {
  if (items.is(Kind::Unknown) || (items = as_list(items)).failed()) return items;
  if (!spend(items.count())) return too_much_work();
  Values results;
  for (Value item : items.items()) {
    const Value result = turn(item);
    if (result.failed() || (flat && result.is(Kind::Unknown))) return result;
    if (!flat) results.add(result);
    for (Int i = 0; flat && i < result.count(); ++i) results.add(result.item(i));
  }
  return list_of(results);
}
inline Value each(Value items, Turn turn) { return comprehend(items, turn, false); }
// Each turn gives a list, and these are joined.
inline Value gather(Value items, Turn turn) { return comprehend(items, turn, true); }

// The `if` of a comprehension.
inline Value only(Value test, Lazy items) {
  test = truth(test);
  return test.is_true() ? items() : test.is_false() ? list_of({}) : test;
}

// The body of `for a, b in ...`, once the item is known to have as many parts.
inline Value unpack(Value item, Int count, Lazy body) {
  if (item.is(Kind::Unknown)) return body();
  const Value parts = as_list(item);
  if (parts.failed()) return parts;
  return parts.count() == count ? body() : fault("", {item, " does not have ", count, " items"});
}

// The body of a sheet's function, once its arguments are known to be sound.
inline Value given(Items arguments, Lazy body) {
  for (Value argument : arguments)
    if (argument.failed()) return argument;
  return spend(1) ? body() : too_much_work();
}
