// ---- The built-in functions, under the names that formulas call them by ----
// But `min` and `max`, which are macros on Windows, are `least` and `greatest`, and `int` is `to_int`.

// What a function gives without looking further: the first fault among its arguments, else unknown if one is. Else None.
inline Value obstacle(Span<Value> arguments) {
  Value found = none;
  for (const Value& argument : arguments) {
    if (argument.failed()) return argument;
    if (argument.is(Kind::Unknown)) found = unknown;
  }
  return found;
}

// An argument as a list that is about to be walked. Anything else that it gives is the function's result.
inline Value walked(Value items) {
  if (items.is(Kind::Unknown) || (items = as_list(items)).failed()) return items;
  return spend(items.count()) ? items : too_much_work();
}

// An argument as a number. Anything else that it gives is the function's result.
inline Value numeric(Value x) {
  return x.is_number() || x.failed() || x.is(Kind::Unknown) ? x : fault("", {x, " is not a number"});
}
inline Value as_size(Value x) {
  return x.is_dim() || x.failed() || x.is(Kind::Unknown) ? plain(x) : fault("", {x, " is not an integer"});
}

// The arguments of a function that takes any number of lists.
inline Value several_lists(Items arguments) {
  const Value lists = list(arguments);
  if (!lists.is(Kind::List)) return lists;
  if (const Value stop = obstacle(lists.items()); !stop.is(Kind::None)) return stop;
  return each(lists, [](Value items) { return walked(items); });
}

inline Value known(Value value) {
  if (value.is(Kind::List) || value.is(Kind::Ratio))
    for (Value item : value.items())
      if (known(item).is_false()) return false;
  return value.failed() ? value : Value(!value.is(Kind::Unknown) && !value.is(Kind::Symbolic));
}

inline Value checked_axis(Value axis, Int rank) {
  if (axis.is_int() && -rank <= axis.integer && axis.integer < rank) return floor_mod(axis.integer, rank);
  return fault("bad-axis", {"axis ", axis, " is outside rank ", rank});
}

// -- Numbers

inline Value extreme_of(Items arguments, bool is_greatest) {
  Value items = list(arguments);
  if (items.is(Kind::List) && items.count() == 1) items = walked(items.item(0));
  if (!items.is(Kind::List)) return items;
  if (!items.count()) return fault("", {"the list is empty"});
  if (obstacle(items.items()).is(Kind::Unknown)) return unknown;
  Value result = numeric(items.item(0));
  for (Int i = 1; i < items.count(); ++i) result = extreme(is_greatest, result, numeric(items.item(i)));
  return result;
}
inline Value least(Items arguments) { return extreme_of(arguments, false); }
inline Value greatest(Items arguments) { return extreme_of(arguments, true); }

inline Value folded(Value items, Sign sign, Value result) {
  if (!(items = walked(items)).is(Kind::List)) return items;
  for (Value item : items.items()) result = arithmetic(sign, result, item);
  return result;
}
inline Value sum(Value items) { return folded(items, Sign::Add, 0); }
inline Value prod(Value items) { return folded(items, Sign::Multiply, 1); }

inline Value abs(Value x) {
  if (x.is(Kind::Float)) return {std::fabs(x.real), x.integer};
  return (x = numeric(x)).is_number() ? extreme(true, x, -x) : x;
}
inline Value floor(Value x) { return (x = numeric(x)).is_number() ? rounded(x, false) : x; }
inline Value ceil(Value x) { return (x = numeric(x)).is_number() ? rounded(x, true) : x; }

// A half goes to the even side.
inline Value round(Value x) {
  if (x.is(Kind::Float)) return rounded(real(std::nearbyint(x.real), 64), false);
  if (!(x = numeric(x)).is(Kind::Ratio)) return plain(x);
  return floor(x / 2 + Value(1) / 4) + ceil(x / 2 - Value(1) / 4);
}

// As Python reads it: there may be space around it, a sign, and a `_` between two digits.
OPSHEET_RARE inline Value spelt_integer(Text written) {
  constexpr Text space = " \t\n\v\f\r";
  Text text = written;
  while (!text.empty() && space.find(text.front()) != Text::npos) text.remove_prefix(1);
  while (!text.empty() && space.find(text.back()) != Text::npos) text.remove_suffix(1);
  const int sign = piece(text, 0, 1) == "-" ? -1 : 1;
  if (sign < 0 || piece(text, 0, 1) == "+") text.remove_prefix(1);
  Value number = 0;
  bool follows_digit = false;
  for (const char c : text) {
    const bool is_underscore = follows_digit && c == '_';
    follows_digit = c >= '0' && c <= '9';
    if (follows_digit) number = number * 10 + sign * (c - '0');
    else if (!is_underscore) break;
  }
  return follows_digit ? number : fault("", {"invalid literal for int() with base 10: '", written, "'"});
}

inline Value to_int(Value x) {
  if (x.is(Kind::Str)) return spelt_integer(x.text());
  return (x = numeric(x)).is_number() ? truncated(x) : x;
}

// -- Lists

inline Value len(Value items) {
  return items.is(Kind::Unknown) || (items = as_list(items)).failed() ? items : Value(items.count());
}

inline Value range(Value start, Value stop = none, Value step = none) {
  if (const Value result = obstacle({start, stop, step}); !result.is(Kind::None)) return result;
  if (stop.is(Kind::None) && step.is(Kind::None)) stop = std::exchange(start, 0);
  if (step.is(Kind::None)) step = 1;
  for (Value limit : {start, stop, step})
    if (!limit.is_int()) return limit.is_number() ? unknown : numeric(limit);
  if (!step.integer) return fault("", {"range() arg 3 must not be zero"});
  Values items;
  for (Int at = start.integer; step.integer > 0 ? at < stop.integer : at > stop.integer;) {
    if (!spend(1)) return too_much_work();
    items.add(at);
    if (!checked_add(at, step.integer, at)) break;
  }
  return list_of(items);
}

inline Value zip(Items arguments) {
  const Value lists = several_lists(arguments);
  if (!lists.is(Kind::List)) return lists;
  Values rows;
  for (Int i = 0; lists.count(); ++i) {
    Values row;
    for (Value items : lists.items()) {
      if (i == items.count()) return list_of(rows);
      row.add(items.item(i));
    }
    rows.add(list_of(row));
  }
  return list_of(rows);
}

inline Value enumerate(Value items) { return zip({range(len(items)), items}); }
inline Value reversed(Value items) { return slice(walked(items), none, none, -1); }

inline Value truth_of_all(Value items, bool decisive) {
  items = each(items, [](Value item) { return truth(item); });
  return items.is(Kind::List) ? combined(items.items(), decisive) : items;
}
inline Value all(Value items) { return truth_of_all(items, false); }
inline Value any(Value items) { return truth_of_all(items, true); }

inline Value sorted(Value items) {
  if (!(items = walked(items)).is(Kind::List)) return items;
  if (known(items).is_false()) return unknown;
  Values result;
  for (Value item : items.items()) {
    Int at = result.size();
    for (; at; --at) {
      if (item.is(Kind::List)) return unknown;
      if (!spend(1)) return too_much_work();
      const Value before = result[at - 1];
      const Value is_less = item.is(Kind::Str) && before.is(Kind::Str) ? item.text() < before.text() : item < before;
      if (is_less.failed()) return is_less;
      if (!is_less.is_true()) break;
    }
    result.insert(at, item);
  }
  return list_of(result);
}

inline Value distinct(Value items) {
  if (!(items = walked(items)).is(Kind::List)) return items;
  if (known(items).is_false()) return unknown;
  Values kept;
  for (Value item : items.items()) {
    const Value seen = is_in(item, list_of(kept));
    if (seen.failed()) return seen;
    if (seen.is_false()) kept.add(item);
  }
  return list_of(kept);
}

// -- Shapes

inline Value put(Value dims, Value axes, Value items) {
  if (const Value stop = obstacle({dims, axes, items}); stop.failed()) return stop;
  if (!(dims = walked(dims)).is(Kind::List)) return dims;
  if (known(axes).is_false()) return unknowns(dims.count());
  if ((axes = as_list(axes)).failed()) return axes;
  if ((items = items.is(Kind::Unknown) ? unknowns(axes.count()) : as_list(items)).failed()) return items;
  if (items.count() != axes.count()) return fault("", {items, " and the axes ", axes, " differ in length"});
  Values result = dims.items();
  for (Int i = 0; i < axes.count(); ++i) {
    const Value axis = checked_axis(axes.item(i), dims.count());
    if (axis.failed()) return axis;
    result[axis.integer] = items.item(i);
  }
  return list_of(result);
}

inline Value broadcast_sizes(Value a, Value b, Value shapes) {
  if (a.failed() || b.failed()) return a.failed() ? a : b;
  if (same(a, b) || same(b, 1)) return a;
  if (same(a, 1)) return b;
  if (any_true({a == b, a == 1, b == 1}).is_false())
    return fault("shape-mismatch",
                 {show_all(shapes.items(), " and "), " don't broadcast: ", a, " and ", b, " differ, and neither is 1"});
  if (b.is_int()) return b;
  if ((a == 1).is_false() || (b == 1).is_false()) return (a == 1).is_false() ? a : b;
  return extreme(true, a, b) * extreme(false, extreme(false, a, b), 1);  // 0 with 1 gives 0, not their maximum
}

inline Value broadcast(Items arguments) {
  const Value shapes = several_lists(arguments);
  if (!shapes.is(Kind::List)) return shapes;
  Int rank = 0;
  for (Value shape : shapes.items())
    if (shape.count() > rank) rank = shape.count();
  Values result;
  while (result.size() < rank) result.add(1);
  for (Value shape : shapes.items()) {
    for (Int i = 0; i < shape.count(); ++i) {
      Value& size = result[rank - shape.count() + i];
      if ((size = broadcast_sizes(size, as_size(shape.item(i)), shapes)).failed()) return size;
    }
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
inline Value slice_len(Value size, Value start, Value end, Value step) {
  if (const Value stop = obstacle({size, start, end, step}); !stop.is(Kind::None)) return stop;
  if (const Value stop = obstacle({as_size(size), as_size(start), as_size(end), as_size(step)}); stop.failed()) return stop;
  if (same(step = plain(step), 0)) return fault("unmet-condition", {"the step of a slice is 0"});
  const Value first = from_start(start, size);
  Value low, high;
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
inline bool einsum_term(Text& term) {
  const std::size_t dots = term.find("...");
  if (dots != Text::npos) term = join({piece(term, 0, dots), piece(term, dots + 2)});
  for (std::size_t i = 0; i < term.size(); ++i)
    if (i != dots && !((term[i] | 32) >= 'a' && (term[i] | 32) <= 'z')) return false;
  return true;
}

// As in ONNX Runtime, the sizes of one letter broadcast between operands.
OPSHEET_RARE inline Value einsum(Value equation, Value shapes) {
  if (const Value stop = obstacle({equation, shapes}); !stop.is(Kind::None)) return stop;
  if ((shapes = walked(shapes)).failed()) return shapes;
  Text left = show(equation), wanted;
  for (std::size_t at; (at = left.find(' ')) != Text::npos;) left = join({piece(left, 0, at), piece(left, at + 1)});
  const std::size_t arrow = left.find("->");
  if (arrow != Text::npos) wanted = piece(left, arrow + 2), left = piece(left, 0, arrow);
  Vector<Text> written;
  for (std::size_t at; (at = left.find(',')) != Text::npos; left.remove_prefix(at + 1)) written.add(piece(left, 0, at));
  written.add(left);
  const Vector<Text> terms = written;
  bool is_sound = einsum_term(wanted);
  for (Text& term : terms) is_sound = einsum_term(term) && is_sound;
  if (!is_sound) return fault("bad-attribute", {"`", equation, "` is no Einsum equation"});
  if (terms.size() != shapes.count())
    return fault("shape-mismatch", {"`", equation, "` has ", terms.size(), " operands, and the node has ", shapes.count()});
  Values found[128];  // for each letter, its sizes in each operand
  for (Int i = 0; i < terms.size(); ++i) {
    const Value shape = walked(shapes.item(i));
    if (shape.failed()) return shape;
    const bool has_dots = terms[i].find('.') != Text::npos;
    const Int spare = shape.is(Kind::List) ? shape.count() - static_cast<Int>(terms[i].size()) + has_dots : 0;
    if (spare < 0 || (spare && !has_dots))
      return fault("shape-mismatch", {"`", written[i], "` in `", equation, "` does not fit ", shape});
    Int at = 0;
    for (const char letter : terms[i]) {
      const Int width = letter == '.' ? spare : 1;
      found[+letter].add(shape.is(Kind::List) || letter == '.' ? slice(shape, at, at + width) : unknowns(1));
      at += width;
    }
  }
  Value sizes[128], result = list({});
  for (char letter = '.'; letter <= 'z'; ++letter) {
    if ((sizes[+letter] = broadcast({star(list_of(found[+letter]))})).failed()) return sizes[+letter];
    if (arrow == Text::npos && (letter == '.' || found[+letter].size() == 1)) wanted = join({wanted, {&letter, 1}});
  }
  for (const char& letter : wanted) {
    if (letter != '.' && !found[+letter].size())
      return fault("bad-attribute", {"`", Text(&letter, 1), "` in the result of `", equation, "` is in no operand"});
    result = result + sizes[+letter];
  }
  return result;
}

inline Value common(Value shapes) {
  if (!(shapes = walked(shapes)).is(Kind::List)) return shapes;
  Value result = shapes.count() ? shapes.item(0) : unknown;
  for (Value shape : shapes.items()) result = agree(result, shape);
  return result;
}

// -- Elements and dtypes

inline Value positions(Value shape) {
  if (!(shape = walked(shape)).is(Kind::List)) return shape;
  if (known(shape).is_false()) return unknown;
  for (Value size : shape.items())
    if (!size.is_int() || size.integer > most_elements) return size.is_int() ? unknown : as_size(size);
  const Value sizes = each(shape, [](Value size) { return Value(size.integer < 0 ? 0 : size.integer); });
  const Int total = tracked_size(none, sizes);
  Values indices;
  for (Int offset = 0; offset < total; ++offset) {
    Values index;
    for (Int axis = sizes.count(), rest = offset; axis--; rest /= sizes.item(axis).integer)
      index.insert(0, rest % sizes.item(axis).integer);
    indices.add(list_of(index));
  }
  return total < 0 ? unknown : list_of(indices);
}

inline Value element(Value tensor, Value index) {
  if (const Value stop = obstacle({tensor, index}); !stop.is(Kind::None)) return stop;
  if ((index = as_list(index)).failed()) return index;
  if (!tensor.is(Kind::Tensor) || (tensor.item(1).is(Kind::List) && index.count() < tensor.item(1).count()))
    return fault("", {index, " is no index of ", tensor});
  const Value shape = tensor.item(1), elements = tensor.item(2);
  if (!elements.is(Kind::List) || !elements.count() || !shape.is(Kind::List) || known(index).is_false()) return unknown;
  Value offset = 0;
  for (Int i = 0; i < shape.count(); ++i)
    offset = offset * shape.item(i) + index.item(index.count() - shape.count() + i) % shape.item(i);
  return elements[offset];
}

inline Value pairs(Items arguments) {
  const Value tensors = list(arguments);
  if (!tensors.is(Kind::List)) return tensors;
  const Value shapes = each(tensors, [](Value tensor) { return tensor.shape(); });
  return each(positions(perhaps(broadcast({star(shapes)}))),
              [&](Value index) { return each(tensors, [&](Value tensor) { return element(tensor, index); }); });
}

inline Value cast(Value value, Value dtype) {
  const Value stop = obstacle({value, dtype});
  return stop.is(Kind::None) ? converted(value, dtype) : stop;
}

inline Value as_dtype(Value value) {
  if (value.failed() || value.is(Kind::Unknown)) return value;
  return canonical(value).is(Kind::Str) ? canonical(value) : fault("", {value, " is no dtype"});
}

inline Value bits(Value dtype) {
  if (!(dtype = as_dtype(dtype)).is(Kind::Str)) return dtype;
  if (same(dtype, "bool")) return 8;
  return width_of(dtype.text()) ? Value(width_of(dtype.text())) : fault("", {dtype, " has no fixed width"});
}

inline Value promote(Items arguments) {
  const Value dtypes = list(arguments);
  if (!dtypes.is(Kind::List)) return dtypes;
  if (obstacle(dtypes.items()).is(Kind::Unknown)) return unknown;
  Value result = none;
  for (Value dtype : dtypes.items()) {
    if (dtype.is(Kind::None)) continue;
    if ((dtype = as_dtype(dtype)).failed()) return dtype;
    if (result.is(Kind::None) || same(result, dtype)) {
      result = dtype;
      continue;
    }
    const int code = promotions[code_of_dtype(result)][code_of_dtype(dtype)] - 'A';
    if (!code) return fault("", {result, " and ", dtype, " have no common dtype"});
    result = dtype_of_code(code);
  }
  return result;
}

// -- What is known

inline Value fresh(Value most = none) {
  if (most.failed()) return most;
  if (most.is_dim() && at_most(most, 0).is_true()) return 0;
  return unnamed(most.is_dim() ? plain(most) : none);
}

// There is nowhere to report an assumption, so none is made: an open condition stays open.
inline Value assume(Value condition) { return truth(condition); }
