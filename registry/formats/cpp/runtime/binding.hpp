// ---- Matching inputs to patterns ----
// A step gives None where all is well, and else a fault.

class Binder {
 public:
  explicit Binder(Node& of) : node(of) {}

  Value bind() {
    std::vector<const Port*> waiting;
    for (const Port& port : node.inputs)
      if (!node.names[port.name].is(Kind::None)) waiting.push_back(&port);
    while (!waiting.empty()) {
      std::vector<const Port*> later;
      for (const Port* port : waiting) {
        const Value outcome = bind_input(*port);
        if (is_early(outcome)) later.push_back(port);
        else if (outcome.failed()) return outcome;
      }
      if (later.size() == waiting.size()) {
        last_chance = true;
        if (const Value outcome = bind_input(*later[0]); outcome.failed()) return outcome;
        last_chance = false;
        later.erase(later.begin());
      }
      waiting = later;
    }
    for (Text name : node.bound)
      if (!node.names.count(name)) node.names[name] = sole(node.dtypes_of(name), none);
    for (const Fit& fit : fits)
      if (const Value outcome = settle(fit); outcome.failed()) return outcome;
    return none;
  }

 private:
  struct Check {
    const Item* item;
    Value size, expected;  // None: what the item's formula gives
  };
  // How a tensor fits one form: the names that it binds, and the sizes that are still to be compared.
  struct Match {
    Bindings names;
    std::vector<Check> checks;
    bool sure = true;  // of the rank and the dtype
  };
  struct Fit {
    const Port* port;
    String label;
    Value tensor;
    std::vector<Match> matches;
    Values misfits;
    Bindings own;
  };

  static bool is_early(Value outcome) { return outcome.failed() && outcome.integer == NotYetBound; }

  Value now(const Formula& formula) const {
    const Value value = formula();
    return last_chance && is_early(value) ? unknown : value;
  }

  Value bind_input(const Port& port) {
    const Value value = node.names[port.name];
    if (!value.is(Kind::List)) return bind_tensor(port, String(port.outside), value);
    const std::size_t before = fits.size();
    for (Int i = 0; i < value.count(); ++i) {
      const Value part = value.item(i).is(Kind::None) ? nothing_known() : value.item(i);
      if (const Value outcome = bind_tensor(port, join({port.outside, "[", show(i), "]"}), part); outcome.failed()) {
        fits.resize(before);
        return outcome;
      }
    }
    for (Text name : port.own) {
      Values items;
      for (std::size_t i = before; i < fits.size(); ++i) items.push_back(lookup(fits[i].own, name, none));
      node.names[name] = list_of(items);
    }
    return none;
  }

  Value bind_tensor(const Port& port, const String& label, Value tensor) {
    const Value dtype = tensor.item(0);
    if (!port.slot.dtypes.empty() && dtype.is(Kind::Str) && !has_word(port.slot.dtypes, dtype.text()))
      return fault("dtype-mismatch", {"`", label, "` is ", show(tensor), ", and its dtype must be one of ",
                                      with_commas(port.slot.dtypes)});
    Fit fit{&port, label, tensor, {}, {}, {}};
    if (const Value outcome = try_form(port.form, true, fit); outcome.failed()) return outcome;
    if (fit.matches.empty())
      return refusal(fit,
                     fit.misfits.empty() ? Values{fault("shape-mismatch", {"it must be absent here"})} : fit.misfits);
    if (fit.matches.size() > 1) {
      std::vector<Match> viable;
      for (const Match& match : fit.matches)
        if (String why; !verdict(match, why).is_false()) viable.push_back(match);
      if (!viable.empty()) fit.matches.swap(viable);
    }
    Bindings names;
    for (const Match& match : fit.matches)
      for (const auto& entry : match.names) names[entry.first] = entry.second;
    for (auto& [name, value] : names) {
      for (const Match& match : fit.matches)
        if (!same(lookup(match.names, name, unknown), value)) value = unknown;
      if (holds(port.own, name)) {
        fit.own[name] = value;
      } else if (!value.is(Kind::Unknown) || !node.names.count(name)) {
        node.names[name] = value;
        if (!owners.count(name)) owners[name] = label;
      }
    }
    fits.push_back(fit);
    return none;
  }

  // True once a form surely fits.
  Value try_form(const Form* form, bool certain, Fit& fit) {
    if (!form) return false;
    if (form->options.empty()) {
      Match match;
      const Value outcome = match_tensor(*form, fit.tensor, match);
      if (outcome.failed() && outcome.integer != Misfit) return outcome;
      outcome.failed() ? fit.misfits.push_back(outcome) : fit.matches.push_back(match);
      return !outcome.failed() && certain && match.sure && match.checks.empty();
    }
    const Value test = form->test ? truth(now(form->test)) : none;
    if (test.failed()) return test;
    if (test.is(Kind::Bool)) return try_form(form->options[!test.integer], certain, fit);
    for (const Form* option : form->options)
      if (const Value done = try_form(option, certain && !form->test, fit); !done.is_false()) return done;
    return false;
  }

  Value match_tensor(const Form& form, Value tensor, Match& match) {
    if (form.head.text == "_" && !form.shaped) return none;
    const Value outcome = match_dtype(form.head, tensor.item(0), match);
    return outcome.failed() || !form.shaped ? outcome : match_shape(form, tensor.item(1), match);
  }

  Value match_dtype(const Head& head, Value dtype, Match& match) {
    const bool known = dtype.is(Kind::Str);
    Value wanted = head.dtypes.empty() ? unknown : Value(head.dtypes);
    if (head.named && holds(node.bound, head.text)) {
      const Text allowed = node.dtypes_of(head.text);
      if (known && !allowed.empty() && !has_word(allowed, dtype.text()))
        return fault("dtype-mismatch", {head.text, " must be one of ", with_commas(allowed)}, Misfit);
      wanted = lookup(node.names, head.text, unknown);
      if (wanted.is(Kind::Unknown)) match.names[head.text] = known ? dtype : sole(allowed, unknown);
    } else if (head.named) {
      if ((wanted = now({head.text, nullptr})).failed()) return wanted;
      if (wanted.is_int()) wanted = canonical(wanted);
    }
    match.sure = match.sure && known;
    if (!known || !wanted.is(Kind::Str) || wanted.text().empty() || has_word(wanted.text(), dtype.text())) return none;
    const String owner = owners.count(head.text) ? ", as `" + owners[head.text].text() + "` is" : "";
    return fault("dtype-mismatch", {"it must be ", sole(wanted.text(), head.text).text(), owner}, Misfit);
  }

  bool is_bound(const Item& item) const { return item.formula.is_name() && holds(node.bound, item.formula.text); }

  Value match_shape(const Form& form, Value shape, Match& match) {
    const Value widths = shape.is(Kind::List) ? widths_of(form.items, shape.count()) : unknown;
    if (widths.failed()) return widths;
    match.sure = match.sure && widths.is(Kind::List);
    Int at = 0, index = 0;
    for (const Item& item : form.items) {
      const Text name = item.formula.text;
      if (!widths.is(Kind::List)) {
        if (is_bound(item) && !node.names.count(name)) match.names[name] = unknown;
        continue;
      }
      const Int width = widths.item(index++).integer;
      const Value size = item.star ? slice(shape, at, at + width) : shape.item(at);
      if (size.failed()) return size;
      at += width;
      if (!is_bound(item)) {
        if (!item.formula.is_blank()) match.checks.push_back({&item, size, none});
        continue;
      }
      const Value old = lookup(match.names, name, lookup(node.names, name, unknown));
      if (same(old, size) && !old.is(Kind::Unknown)) continue;
      if (!old.is(Kind::Unknown)) match.checks.push_back({&item, size, old});
      match.names[name] = plainer(old, size);
    }
    return none;
  }

  // Of two sizes that must be equal, the one that says more.
  static Value plainer(Value old, Value size) {
    if (old.is(Kind::List) && size.is(Kind::List) && old.count() == size.count()) {
      Values sizes;
      for (Int i = 0; i < old.count(); ++i) sizes.push_back(plainer(old.item(i), size.item(i)));
      return list_of(sizes);
    }
    const bool says_less = old.is(Kind::Symbolic) && size.is_dim() && (size.is_int() || old.box->terms.hidden());
    return old.is(Kind::Unknown) || says_less ? size : old;
  }

  // How many axes each item takes.
  Value widths_of(const std::vector<Item>& items, Int rank) {
    if (items.size() == 3 && items[1].axis) {
      Value axis = now(items[1].axis);
      if (axis.failed() || axis.is(Kind::Unknown) || axis.is(Kind::Symbolic)) return axis.failed() ? axis : unknown;
      axis = checked_axis(axis, rank);
      return list({axis, 1, rank - axis - 1});
    }
    Int stars = 0, open = 0, fixed = 0;
    for (const Item& item : items) stars += item.star;
    Values widths;
    for (const Item& item : items) {
      const Value sizes = item.star && stars > 1 ? item.formula() : unknown;
      if (sizes.failed() && !is_early(sizes)) return sizes;
      widths.push_back(!item.star ? Value(1) : sizes.is(Kind::List) ? Value(sizes.count()) : unknown);
      open += widths.back().is(Kind::Unknown);
      fixed += widths.back().integer;
    }
    if (open > 1) return last_chance ? unknown : fault("unbound", {}, NotYetBound);
    if (rank < fixed || (rank > fixed && !open))
      return fault("rank-mismatch", {"its rank is ", show(rank), ", not ", show(fixed), open ? " or more" : ""},
                   Misfit);
    for (Value& width : widths)
      if (width.is(Kind::Unknown)) width = rank - fixed;
    return list_of(widths);
  }

  Value verdict(const Match& match, String& why) {
    Values truths;
    for (const Check& check : match.checks) {
      const Formula& formula = check.item->formula;
      const Value expected = check.expected.is(Kind::None) ? formula() : check.expected;
      if (expected.is(Kind::None)) continue;  // a formula over something absent asks nothing
      const Value equal = truths.emplace_back(check.size == expected);
      if (equal.failed()) return equal;
      if (!equal.is_false()) continue;
      const String text = formula.written(), wanted = show(expected);
      why = join({"it has ", show(check.size), " in place of ", text == wanted ? "" : "`" + text + "`, which is ",
                  wanted, owners.count(text) ? " in `" + owners[text].text() + "`" : ""});
      return false;
    }
    return all_true(truths);
  }

  Value settle(const Fit& fit) {
    Bindings shared;
    for (const auto& [name, value] : fit.own) shared[name] = std::exchange(node.names[name], value);
    Values verdicts, misfits;
    for (const Match& match : fit.matches) {
      String why;
      verdicts.push_back(verdict(match, why));
      misfits.push_back(fault("shape-mismatch", {why}));
    }
    for (const auto& [name, value] : shared) node.names[name] = value;
    const Value fitting = any_true(verdicts);
    return fitting.is_false() ? refusal(fit, misfits) : fitting;
  }

  static Value refusal(const Fit& fit, const Values& misfits) {
    Values reasons;
    for (Value misfit : misfits)
      if (is_in(misfit.text(), list_of(reasons)).is_false()) reasons.push_back(misfit.text());
    return fault(misfits[0].box->code, {"`", fit.label, "` is ", show(fit.tensor), ", which does not fit ",
                                        fit.port->pattern, ": ", show_all(reasons, "; ")});
  }

  Node& node;
  std::vector<Fit> fits;
  Bindings owners;
  bool last_chance = false;
};
