// ---- Building outputs ----

// An item of an output's pattern, with its text for messages. One that can't be at fault needs none.
struct Part {
  Part(Value size, Text spelling = "") : value(size), text(spelling) {}
  Part(int size) : value(size) {}

  Value value;
  Text text;
  bool is_star = false;
};

// A starred item.
inline Part dims(Value sizes, Text text = "") {
  Part part(sizes, text);
  part.is_star = true;
  return part;
}

using Parts = std::initializer_list<Part>;

class [[maybe_unused]] Output {
 public:
  Output(Node& node, const Port& port, Int place) : node_(node), port_(port), place_(place) {}

  // The output's `rank`, which is used where the dims can't be known.
  void has_rank(Value rank) { rank_ = rank.is(Kind::Integer) || rank.failed() ? rank : none; }

  // Each `set` gives false if the node is refused. An output that the node leaves out can't refuse it.
  bool set(Value dtype, Parts parts) { return !is_wanted() || set(tensor(dtype, parts)); }

  bool set(Value result) {
    if (!is_wanted()) return true;
    if (node_.fails(rank_) || node_.fails(result)) return false;
    if (result.item(1).is(Kind::List) && obstacle(result.item(1).items()).is(Kind::Unknown)) {
      const Value sizes = each(result.item(1), [](Value size) { return size.is(Kind::Unknown) ? unnamed() : size; });
      result = tensor_of(result.item(0), sizes, result.item(2));
    }
    node_.results[place_] = result;
    return true;
  }

  // For `updates`: the elements that the input had are gone.
  bool set_like(Value input) { return set(input.is(Kind::Tensor) ? tensor_of(input.item(0), input.item(1)) : whole(input, "")); }

  // The output's `value`. A fault here is only a warning, since the shape is still right.
  void has_elements(Lazy compute, Text text) {
    if (!is_wanted()) return;
    const Value result = node_.results[place_], dtype = result.item(0);
    const Int size = tracked_size(dtype, result.item(1));
    const Value elements = size > 0 ? formula(compute(), text) : none;
    if (elements.failed()) return node_.warn({message_of(elements)});
    if (elements.is(Kind::None) || elements.is(Kind::Unknown)) return;
    if (!elements.is(Kind::List) || elements.count() != size)
      return node_.warn({"`value` gives ", elements, ", and ", result, " needs a flat list of ", size});
    const Value cast = each(elements, [&](Value item) { return converted(item, dtype); });
    if (cast.is(Kind::List)) node_.results[place_] = tensor_of(dtype, result.item(1), cast);
  }

  // -- The forms of a pattern

  // A head that an attribute or a `let` gives.
  static Value dtype(Value head, Text text) {
    if (head.failed() || head.is(Kind::None) || head.is(Kind::Unknown)) return head;
    if (canonical(head).is(Kind::Str)) return canonical(head);
    return fault("bad-dtype", {"`", text, "` is ", head, ", which is no dtype"});
  }

  // A head with no dims, which may be a whole tensor.
  Value whole(Value head, Text text) const {
    return head.is(Kind::Tensor) ? head : tensor(dtype(head, text), {dims(unknown)});
  }

  Value tensor(Value dtype, Parts parts) const {
    if (dtype.failed()) return dtype;
    if (!dtype.is(Kind::Str)) dtype = sole(port_.dtypes, unknown);
    else if (!code_of_dtype(dtype)) dtype = unknown;  // Only a vendor has it.
    Values before, after;  // the first part of unknown length, and the last
    bool has_gaps = false;
    Int count = 0;
    for (const Part& part : parts) {
      const Value value = formula(part.value, part.text);
      if (value.failed()) return value;
      if (part.is_star && value.is(Kind::Unknown)) {
        has_gaps = true, after = Values();
        continue;
      }
      if (part.is_star && !value.is(Kind::List))
        return fault("bad-dim", {"`", part.text, "` is ", value, ", where a list belongs"});
      for (const Value& size : part.is_star ? value.items() : Span<Value>(&value, 1)) {
        if (!size.is(Kind::Unknown) && (!size.is_dim() || at_most(0, size).is_false())) return bad_size(size, part);
        (has_gaps ? after : before).add(plain(size));
        ++count;
      }
    }
    const Int rank = rank_.is_int() ? rank_.integer : count;
    if (count > most_axes || rank > most_axes) return fault("too-large", {"the rank is over ", most_axes});
    if (count > rank || (count < rank && !has_gaps))
      return fault("rank-mismatch", {"`", port_.name, "` has rank ", count, " by its `type`, and ", rank, " by its `rank`"});
    if (has_gaps && !rank_.is_int()) return tensor_of(dtype, unknown);
    while (before.size() + after.size() < rank) before.add(unknown);
    before.append(after);
    return tensor_of(dtype, list_of(before));
  }

  // `yes if test else no`. Where the test is not decided, it is what both agree on. None stands for an absent form.
  static Value choose(Value test, Lazy yes, Lazy no) {
    if ((test = truth(test)).failed()) return test;
    const Value a = test.is_false() ? none : yes(), b = test.is_true() ? none : no();
    if (a.is(Kind::None) && b.is(Kind::None)) return nothing_known();
    if (a.is(Kind::None) || b.is(Kind::None)) return a.is(Kind::None) ? b : a;
    if (a.failed() || b.failed()) return nothing_known();
    const Value dtype = agree(a.item(0), b.item(0));
    const bool are_alike = dtype.is(Kind::Str) && same(a.item(1), b.item(1));
    return tensor_of(dtype, agree(a.item(1), b.item(1)), are_alike ? agree(a.item(2), b.item(2)) : unknown);
  }

 private:
  bool is_wanted() const { return place_ >= 0 && node_.given.outputs[place_]; }

  OPSHEET_RARE Value bad_size(Value size, const Part& part) const {
    return fault("bad-dim", {"`", port_.name, "` would have a size of ", size, ", from `", part.text, "`, which ",
                             size.is_dim() ? "is negative or too large" : "is no integer",
                             part.text == "-1" ? "\nWrite `?` for a size that depends on the data, or a formula." : ""});
  }

  Node& node_;
  const Port& port_;
  Int place_;  // among the node's outputs; -1 if it has too few
  Value rank_;
};

inline Output Node::output(Int index, Int item) {
  const Places places = output_places[index];
  return {*this, signature.outputs.begin()[index], item < places.size() ? places.start + item : -1};
}
