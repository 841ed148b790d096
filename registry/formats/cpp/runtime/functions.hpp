// ---- The built-in functions. Each takes the list of its arguments. ----

inline Value is_known(Value value) {
  if (value.is(Kind::List) || value.is(Kind::Ratio))
    for (Value item : value.items())
      if (is_known(item).is_false()) return false;
  return !value.is(Kind::Unknown) && !value.is(Kind::Symbolic);
}

inline Value need_number(Value x) { return x.is_number() ? x : fault("", {show(x), " is not a number"}); }
inline Value need_size(Value x) {
  return x.is_dim() || x.is(Kind::Unknown) ? plain(x) : fault("", {show(x), " is not an integer"});
}

inline Value checked_axis(Value axis, Int rank) {
  if (axis.is_int() && -rank <= axis.integer && axis.integer < rank) return floor_mod(axis.integer, rank);
  return fault("bad-axis", {"axis ", show(axis), " is outside rank ", show(rank)});
}

inline Value length_of(Value items) { return items.failed() ? items : Value(items.count()); }

inline Value folded(Value items, Sign sign, Value result) {
  for (Value item : items.items()) result = arithmetic(sign, result, item);
  return result;
}

inline Value extreme_of(Value arguments, bool greatest) {
  const Value items = arguments.count() == 1 ? as_list(arguments.item(0)) : arguments;
  if (items.failed() || !items.count()) return items.failed() ? items : fault("", {"the list is empty"});
  for (Value item : items.items())
    if (item.is(Kind::Unknown)) return unknown;
  Value result = need_number(items.item(0));
  for (Int i = 1; i < items.count(); ++i) result = extreme(greatest, result, need_number(items.item(i)));
  return result;
}

inline Value range_of(Value limits) {
  for (Value limit : limits.items())
    if (!limit.is_int()) return limit.is_number() ? unknown : need_number(limit);
  const Int end = limits.item(limits.count() > 1).integer, step = limits.count() > 2 ? limits.item(2).integer : 1;
  if (!step) return fault("", {"range() arg 3 must not be zero"});
  Values items;
  for (Int at = limits.count() > 1 ? limits.item(0).integer : 0; step > 0 ? at < end : at > end;) {
    if (!spend(1)) return too_much_work();
    items.push_back(at);
    if (!checked_add(at, step, at)) break;
  }
  return list_of(items);
}

inline Value zipped(Value lists) {
  Values rows;
  for (Int i = 0; lists.count(); ++i) {
    Values row;
    for (Value items : lists.items()) {
      if (i == items.count()) return list_of(rows);
      row.push_back(items.item(i));
    }
    rows.push_back(list_of(row));
  }
  return list_of(rows);
}

inline Value sorted_list(Value items) {
  if (is_known(items).is_false()) return unknown;
  Values result;
  for (Value item : items.items()) {
    auto at = result.end();
    for (; at != result.begin(); --at) {
      const bool strings = item.is(Kind::Str) && at[-1].is(Kind::Str);
      if (item.is(Kind::List) || !spend(1)) return item.is(Kind::List) ? unknown : too_much_work();
      const Value less = strings ? Value(item.text() < at[-1].text()) : item < at[-1];
      if (less.failed()) return less;
      if (!less.is_true()) break;
    }
    result.insert(at, item);
  }
  return list_of(result);
}

inline Value distinct_list(Value items) {
  if (is_known(items).is_false()) return unknown;
  Values kept;
  for (Value item : items.items()) {
    const Value seen = is_in(item, list_of(kept));
    if (seen.failed()) return seen;
    if (seen.is_false()) kept.push_back(item);
  }
  return list_of(kept);
}

inline Value put_items(Value dims, Value axes, Value items) {
  if (dims.is(Kind::Unknown)) return unknown;
  if (is_known(axes).is_false()) return unknowns(dims.count());
  if (items.is(Kind::Unknown)) items = unknowns(axes.count());
  if (items.count() != axes.count()) return fault("", {show(items), " and the axes ", show(axes), " differ in length"});
  Values result = dims.items();
  for (Int i = 0; i < axes.count(); ++i) {
    const Value axis = checked_axis(axes.item(i), dims.count());
    if (axis.failed()) return axis;
    result[static_cast<std::size_t>(axis.integer)] = items.item(i);
  }
  return list_of(result);
}

inline Value broadcast_sizes(Value a, Value b, Value shapes) {
  if (a.failed() || b.failed()) return a.failed() ? a : b;
  if (same(a, b) || same(b, 1)) return a;
  if (same(a, 1)) return b;
  if (any_true({a == b, a == 1, b == 1}).is_false())
    return fault("shape-mismatch", {show_all(shapes.items(), " and "), " don't broadcast: ", show(a), " and ", show(b),
                                    " differ, and neither is 1"});
  if (b.is_int()) return b;
  if ((a == 1).is_false() || (b == 1).is_false()) return (a == 1).is_false() ? a : b;
  return extreme(true, a, b) * extreme(false, extreme(false, a, b), 1);  // 0 with 1 gives 0, not their maximum
}

inline Value broadcast_shapes(Value shapes) {
  Int rank = 0;
  for (Value shape : shapes.items()) {
    if (shape.is(Kind::Unknown)) return unknown;
    if (shape.count() > rank) rank = shape.count();
  }
  Values result;
  for (Int back = rank; back > 0; --back) {
    Value size = 1;
    for (Value shape : shapes.items())
      if (back <= shape.count()) size = broadcast_sizes(size, need_size(shape.item(shape.count() - back)), shapes);
    result.push_back(size);
  }
  return list_of(result);
}

// An index counted from the start of the axis, and not yet clamped.
inline Value from_start(Value index, Value size) {
  if (index.is_int() && (index.integer >= INT32_MAX || index.integer <= -INT32_MAX))
    return index.integer > 0 ? size : -1;
  return index + size * extreme(false, extreme(true, -index, 0), 1);
}

// Clamps as ONNX Runtime does: an end of INT_MAX runs to the last element in either direction.
inline Value slice_length(Value arguments) {
  if ((arguments = each(arguments, [](Value x) { return need_size(x); })).failed()) return arguments;
  const Value size = arguments.item(0), first = from_start(arguments.item(1), size), end = arguments.item(2);
  Value step = arguments.item(3), low, high;
  if (same(step, 0)) return fault("unmet-condition", {"the step of a slice is 0"});
  if (at_most(0, step).is_true()) {
    low = extreme(true, first, 0);
    high = extreme(false, from_start(end, size), size);
  } else {
    if (!at_most(step, 0).is_true()) return unknown;
    high = extreme(false, extreme(true, first, 0), size - 1);
    low = same(end, INT32_MAX) || same(end, INT64_MAX) ? -1 : extreme(true, from_start(end, size), -1);
    step = same(step, INT64_MIN) ? Value(INT64_MAX) : -step;
  }
  return floordiv(extreme(true, high - low, 0) - 1, step) + 1;
}

// An Einsum term with "." for its ellipsis; false if it is no term.
inline bool einsum_term(String& term) {
  const std::size_t dots = term.find("...");
  if (dots != String::npos) term.erase(dots, 2);
  for (std::size_t i = 0; i < term.size(); ++i)
    if (i != dots && !((term[i] | 32) >= 'a' && (term[i] | 32) <= 'z')) return false;
  return true;
}

inline Value einsum_shape(Value equation, Value shapes) {
  String left, wanted;
  for (const char c : show(equation))
    if (c != ' ') left += c;
  const std::size_t arrow = left.find("->");
  if (arrow != String::npos) wanted = left.substr(arrow + 2), left.erase(arrow);
  std::vector<String> terms(1);
  for (const char c : left) c == ',' ? terms.push_back("") : terms.back().push_back(c);
  const std::vector<String> written = terms;
  bool sound = einsum_term(wanted);
  for (String& term : terms) sound = einsum_term(term) && sound;
  if (!sound) return fault("bad-attribute", {"`", show(equation), "` is no Einsum equation"});
  if (static_cast<Int>(terms.size()) != shapes.count())
    return fault("shape-mismatch", {"`", show(equation), "` has ", std::to_string(terms.size()),
                                    " operands, and the node has ", show(shapes.count())});
  Values found[128];
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Value shape = shapes.items()[i].is(Kind::Unknown) ? unknown : as_list(shapes.items()[i]);
    if (shape.failed()) return shape;
    const bool dots = terms[i].find('.') != String::npos;
    const Int spare = shape.is(Kind::List) ? shape.count() - static_cast<Int>(terms[i].size()) + dots : 0;
    if (spare < 0 || (spare && !dots))
      return fault("shape-mismatch", {"`", written[i], "` in `", show(equation), "` does not fit ", show(shape)});
    Int at = 0;
    for (const char letter : terms[i]) {
      const Int width = letter == '.' ? spare : 1;
      found[+letter].push_back(shape.is(Kind::List) || letter == '.' ? slice(shape, at, at + width) : unknowns(1));
      at += width;
    }
  }
  Value sizes[128], result = list_of({});
  for (int letter = '.'; letter <= 'z'; ++letter) {
    if ((sizes[letter] = broadcast_shapes(list_of(found[letter]))).failed()) return sizes[letter];
    if (arrow == String::npos && (letter == '.' || found[letter].size() == 1)) wanted += static_cast<char>(letter);
  }
  for (const char letter : wanted) {
    if (letter != '.' && found[+letter].empty())
      return fault("bad-attribute",
                   {"`", Text(&letter, 1), "` in the result of `", show(equation), "` is in no operand"});
    result = result + sizes[+letter];
  }
  return result;
}

inline Value positions_in(Value shape) {
  if (!shape.is(Kind::List) || is_known(shape).is_false()) return shape.failed() ? shape : unknown;
  for (Value size : shape.items())
    if (!size.is_int() || size.integer > most_elements) return size.is_int() ? unknown : need_size(size);
  const Value sizes = each(shape, [](Value size) { return Value(size.integer < 0 ? 0 : size.integer); });
  const Int total = tracked_size(none, sizes);
  Values indices;
  for (Int offset = 0; offset < total; ++offset) {
    Values index;
    for (Int axis = sizes.count(), rest = offset; axis--; rest /= sizes.item(axis).integer)
      index.insert(index.begin(), Value(rest % sizes.item(axis).integer));
    indices.push_back(list_of(index));
  }
  return total < 0 ? unknown : list_of(indices);
}

inline Value element_at(Value tensor, Value index) {
  if (!tensor.is(Kind::Tensor) || (tensor.item(1).is(Kind::List) && index.count() < tensor.item(1).count()))
    return fault("", {show(index), " is no index of ", show(tensor)});
  const Value shape = tensor.item(1), elements = tensor.item(2);
  if (!elements.is(Kind::List) || !elements.count() || !shape.is(Kind::List) || is_known(index).is_false())
    return unknown;
  Value offset = 0;
  for (Int i = 0; i < shape.count(); ++i)
    offset = offset * shape.item(i) + index.item(index.count() - shape.count() + i) % shape.item(i);
  return elements[offset];
}

inline Value paired(Value tensors) {
  const Value shapes = each(tensors, [](Value t) { return t.is(Kind::Tensor) ? t.item(1) : unknown; });
  return each(positions_in(perhaps(broadcast_shapes(shapes))),
              [&](Value index) { return each(tensors, [&](Value tensor) { return element_at(tensor, index); }); });
}

inline Value common_shape(Value shapes) {
  Value result = shapes.count() ? shapes.item(0) : unknown;
  for (Value shape : shapes.items()) result = agree(result, shape);
  return result;
}

inline Value truth_of_all(Value items, bool decisive) {
  items = each(items, [](Value item) { return truth(item); });
  return items.failed() ? items : combined(items.items(), decisive);
}

struct Builtin {
  Value operator()(Items parts) const {
    const Value all = list(parts);
    if (!all.is(Kind::List)) return all;
    Values arguments = all.items();
    if (arguments.size() < fewest || (!repeats && arguments.size() > takes.size()))
      return fault("", {"a function has the wrong number of arguments"});
    for (Value argument : arguments)
      if (total && argument.is(Kind::Unknown)) return unknown;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const char kind = takes[repeats ? 0 : i];
      if (kind == 'n') arguments[i] = need_number(arguments[i]);
      if (kind != 'l' || arguments[i].is(Kind::Unknown)) continue;
      if (!spend((arguments[i] = as_list(arguments[i])).count())) return too_much_work();
    }
    const Value checked = list_of(arguments);
    return checked.failed() ? checked : run(checked);
  }

  Text takes;  // for each argument: `l` a list, `n` a number, `a` anything
  std::size_t fewest;
  bool repeats;
  bool total;  // it is unknown once a whole argument is
  Value (*run)(Value);
};

namespace fn {
inline constexpr Builtin len{"a", 1, false, true, [](Value a) { return length_of(as_list(a.item(0))); }};
inline constexpr Builtin least{"a", 1, true, true, [](Value a) { return extreme_of(a, false); }};
inline constexpr Builtin greatest{"a", 1, true, true, [](Value a) { return extreme_of(a, true); }};
inline constexpr Builtin sum{"l", 1, false, true, [](Value a) { return folded(a.item(0), Sign::Add, 0); }};
inline constexpr Builtin prod{"l", 1, false, true, [](Value a) { return folded(a.item(0), Sign::Multiply, 1); }};
inline constexpr Builtin abs{"n", 1, false, true, [](Value a) { return extreme(true, a.item(0), -a.item(0)); }};
inline constexpr Builtin floor{"n", 1, false, true, [](Value a) { return rounded(a.item(0), false); }};
inline constexpr Builtin ceil{"n", 1, false, true, [](Value a) { return rounded(a.item(0), true); }};
inline constexpr Builtin range{"aaa", 1, false, true, range_of};
inline constexpr Builtin zip{"l", 0, true, true, zipped};
inline constexpr Builtin enumerate{"l", 1, false, true,
                                   [](Value a) { return zip({range({a.item(0).count()}), a.item(0)}); }};
inline constexpr Builtin all{"l", 1, false, true, [](Value a) { return truth_of_all(a.item(0), false); }};
inline constexpr Builtin any{"l", 1, false, true, [](Value a) { return truth_of_all(a.item(0), true); }};
inline constexpr Builtin sorted{"l", 1, false, true, [](Value a) { return sorted_list(a.item(0)); }};
inline constexpr Builtin reversed{"l", 1, false, true, [](Value a) { return slice(a.item(0), none, none, -1); }};
inline constexpr Builtin distinct{"l", 1, false, true, [](Value a) { return distinct_list(a.item(0)); }};
inline constexpr Builtin broadcast{"l", 0, true, true, broadcast_shapes};
inline constexpr Builtin put{"lll", 3, false, false,
                             [](Value a) { return put_items(a.item(0), a.item(1), a.item(2)); }};
inline constexpr Builtin slice_len{"aaaa", 4, false, true, slice_length};
inline constexpr Builtin einsum{"al", 2, false, true, [](Value a) { return einsum_shape(a.item(0), a.item(1)); }};
inline constexpr Builtin common{"l", 1, false, true, [](Value a) { return common_shape(a.item(0)); }};
inline constexpr Builtin pairs{"a", 0, true, true, paired};
inline constexpr Builtin positions{"l", 1, false, true, [](Value a) { return positions_in(a.item(0)); }};
inline constexpr Builtin element{"al", 2, false, true, [](Value a) { return element_at(a.item(0), a.item(1)); }};
inline constexpr Builtin cast{"aa", 2, false, true, [](Value a) { return converted(a.item(0), a.item(1)); }};
inline constexpr Builtin known{"a", 1, false, false, [](Value a) { return is_known(a.item(0)); }};
inline constexpr Builtin fresh{
    "a", 0, false, false,
    [](Value a) { return a.count() && a.item(0).is_dim() && at_most(a.item(0), 0).is_true() ? Value(0) : unnamed(); }};
// There is nowhere to report an assumption, so none is made: an open condition stays open.
inline constexpr Builtin assume{"a", 1, false, false, [](Value a) { return truth(a.item(0)); }};
}  // namespace fn
