// ---- Sizes that are no numbers ----
// Such a size is an expanded polynomial over atoms, so that equal sizes mostly have one spelling: (2*n + 4)//2 is n + 2.

enum class AtomKind { Given, Fresh, FloorDivide, Modulo, Least, Greatest };

// A size of an input, one that the data decides, or a `// % min max` that can't be worked out.
struct Atom {
  AtomKind kind;
  Text text;     // safe as a factor. Atoms with one text are one size.
  bool natural;  // never negative
  bool hidden;   // it depends on a size that has no name
  Value a, b;    // the operands. Of a given size, its name, if any; of a fresh one, its number and its bound, if any.
  const void* given = nullptr;  // the caller's own dim
};

struct Term {
  Int factor;
  Vector<const Atom*> atoms;  // in the order of their text; none in the constant term
};

struct Terms {
  Vector<Term> terms;  // the constant comes last
  bool lost = false;   // it grew too large to keep

  static int order(const Term& a, const Term& b) {
    if (a.atoms.size() != b.atoms.size()) return a.atoms.size() > b.atoms.size() ? -1 : 1;
    for (Int i = 0; i < a.atoms.size(); ++i)
      if (const int sign = a.atoms[i]->text.compare(b.atoms[i]->text)) return sign;
    return 0;
  }

  OPSHEET_RARE void add(Term term, Int times = 1) {
    lost = lost || !checked_multiply(term.factor, times, term.factor) || terms.size() > 256 || term.atoms.size() > 64;
    if (lost || !term.factor) return;
    Int at = 0;
    while (at < terms.size() && order(terms[at], term) < 0) ++at;
    if (at == terms.size() || order(terms[at], term) > 0) terms.insert(at, term);
    else if (!checked_add(terms[at].factor, term.factor, terms[at].factor)) lost = true;
    else if (!terms[at].factor) terms.erase(at);
  }

  OPSHEET_RARE Terms plus(const Terms& other, Int times) const {
    Terms sum = *this;
    sum.lost = lost || other.lost;
    for (const Term& term : other.terms) sum.add(term, times);
    return sum;
  }

  OPSHEET_RARE Terms times(const Terms& other) const {
    Terms product;
    for (const Term& left : terms) {
      for (const Term& right : other.terms) {
        if (product.lost) return product;
        Term term = left;
        for (const Atom* atom : right.atoms) {
          Int at = 0;
          while (at < term.atoms.size() && term.atoms[at]->text < atom->text) ++at;
          term.atoms.insert(at, atom);
        }
        product.add(term, right.factor);
      }
    }
    return product;
  }

  // Moves the terms that `divisor` divides into `quotient`, and gives the others.
  OPSHEET_RARE Terms divide(const Term& divisor, Terms& quotient) const {
    Terms rest;
    for (const Term& term : terms) {
      Term part{term.factor, {}};
      Int found = 0;
      for (const Atom* atom : term.atoms) {
        if (found < divisor.atoms.size() && divisor.atoms[found]->text == atom->text) ++found;
        else part.atoms.add(atom);
      }
      if (found < divisor.atoms.size() || term.factor == INT64_MIN || term.factor % divisor.factor) {
        rest.add(term);
      } else {
        part.factor /= divisor.factor;
        quotient.add(part);
      }
    }
    return rest;
  }

  bool is_constant() const { return !terms.size() || !terms[0].atoms.size(); }
  Int constant() const { return terms.size() && !terms.back().atoms.size() ? terms.back().factor : 0; }
  const Atom* lone_atom() const {
    return terms.size() == 1 && terms[0].factor == 1 && terms[0].atoms.size() == 1 ? terms[0].atoms[0] : nullptr;
  }

  // Whether it is surely no less (for 1) or no greater (for -1) than its constant.
  bool leans(int sign) const {
    for (const Term& term : terms)
      for (const Atom* atom : term.atoms)
        if (!atom->natural || (term.factor > 0) != (sign > 0)) return false;
    return !lost;
  }
  bool natural() const { return leans(1) && constant() >= 0; }

  bool hidden() const {
    for (const Term& term : terms)
      for (const Atom* atom : term.atoms)
        if (atom->hidden) return true;
    return false;
  }

  // An integer expression in Python's syntax.
  OPSHEET_RARE Text text() const {
    const Atom* lone = lone_atom();
    if (lone && lone->text[0] == '(') return piece(lone->text, 1, lone->text.size() - 2);
    Text sum;
    for (const Term& term : terms) {
      Text product = piece(digits(term.factor), term.factor < 0);
      if (product == "1" && term.atoms.size()) product = "";
      for (const Atom* atom : term.atoms) product = join({product, product.empty() ? "" : "*", atom->text});
      if (sum.empty()) sum = join({term.factor < 0 ? "-" : "", product});
      else sum = join({sum, term.factor < 0 ? " - " : " + ", product});
    }
    return sum.empty() ? "0" : sum;
  }

  OPSHEET_RARE Text operand() const {
    if (lone_atom()) return lone_atom()->text;
    return is_constant() && constant() >= 0 ? text() : join({"(", text(), ")"});
  }
};

struct Polynomial {
  Terms terms;
  Text text;
};
inline Text text_of(const Polynomial& size) { return size.text; }

OPSHEET_RARE inline Terms terms_of(Value dim) {
  if (dim.is(Kind::Symbolic)) return dim.polynomial->terms;
  Terms terms;
  terms.add({dim.integer, {}});
  return terms;
}

OPSHEET_RARE inline Value from_terms(const Terms& terms) {
  if (terms.lost) return unknown;
  if (terms.is_constant()) return terms.constant();
  Value value(Kind::Symbolic);
  value.polynomial = new (room<Polynomial>()) Polynomial{terms, terms.text()};
  const bool is_given = terms.lone_atom() && terms.lone_atom()->kind == AtomKind::Given;
  return value.polynomial->text.size() > 600 && !is_given ? unknown : value;
}

OPSHEET_RARE inline Value from_atom(const Atom& atom) {
  Terms terms;
  terms.add({1, {new (room<Atom>()) Atom(atom)}});
  return from_terms(terms);
}

// A size with no name, which is equal only to itself. `most` is its bound, or None.
OPSHEET_RARE inline Value unnamed(Value most = none) {
  const Int number = Arena::current->unnamed++;
  return from_atom({AtomKind::Fresh, join({"?", digits(number)}), true, true, number, most});
}

// A name as it stands in an expression: itself if it is an identifier, else dim("...").
OPSHEET_RARE inline Text spelt(Text name) {
  bool is_plain = !has_word(python_keywords, name) && !(name[0] >= '0' && name[0] <= '9');
  Vector<char> quoted;
  for (const char c : name) {
    is_plain = is_plain && (c == '_' || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z'));
    char escape[8] = {c};
    if (static_cast<unsigned char>(c) < 32) std::snprintf(escape, sizeof escape, "\\u%04x", c);
    if (c == '"' || c == '\\') quoted.add('\\');
    quoted.append(Span<char>(escape, static_cast<Int>(std::strlen(escape))));
  }
  return is_plain ? join({name}) : join({"dim(\"", {quoted.begin(), static_cast<std::size_t>(quoted.size())}, "\")"});
}

// The size that has this name, which is not empty.
OPSHEET_RARE inline Value named(Text name) {
  return from_atom({AtomKind::Given, spelt(name), true, false, join({name}), none});
}

// Whether a size is just a name.
inline bool is_name(Value size) {
  const Atom* const atom = size.is(Kind::Symbolic) ? size.polynomial->terms.lone_atom() : nullptr;
  return atom && atom->kind == AtomKind::Given && atom->a.is(Kind::Str);
}

// Whether a size can be written down: it is a number, or made of names.
inline bool is_nameable(Value size) {
  return size.is_int() || (size.is(Kind::Symbolic) && !size.polynomial->terms.hidden());
}

OPSHEET_RARE inline Text shown_size(Value size) {
  if (!is_nameable(size)) return "?";
  return is_name(size) ? size.polynomial->terms.lone_atom()->a.text() : size.polynomial->text;
}
