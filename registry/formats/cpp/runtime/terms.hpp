// ---- Checked integers, and sizes with names ----

using Int = std::int64_t;
using Text = std::string_view;
using String = std::string;

inline String join(std::initializer_list<Text> parts) {
  String joined;
  for (Text part : parts) joined += part;
  return joined;
}

// These give false where the result does not fit.
inline bool checked_add(Int a, Int b, Int& result) {
  if (b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b) return false;
  result = a + b;
  return true;
}

inline bool checked_subtract(Int a, Int b, Int& result) {
  if (b < 0 ? a > INT64_MAX + b : a < INT64_MIN + b) return false;
  result = a - b;
  return true;
}

inline bool checked_multiply(Int a, Int b, Int& result) {
  if (a > 0 ? (b > 0 ? a > INT64_MAX / b : b < INT64_MIN / a)
            : a < 0 && (b > 0 ? a < INT64_MIN / b : b < INT64_MAX / a))
    return false;
  result = a * b;
  return true;
}

// Python's `%` and `//`. `b` is not 0, and the quotient fits.
inline Int floor_mod(Int a, Int b) {
  const Int rest = b == -1 ? 0 : a % b;
  return rest && (rest < 0) != (b < 0) ? rest + b : rest;
}
inline Int floor_div(Int a, Int b) { return a / b - (a % b && (a < 0) != (b < 0)); }

// A name, or a `// % min max` that can't be worked out. Atoms with one text are one size.
struct Atom {
  String text;   // safe as a factor
  String name;   // where it is a name
  bool natural;  // never negative
  bool hidden;   // it depends on a size that has no name
};

struct Term {
  Int factor;
  std::vector<const Atom*> atoms;  // in the order of their text; none in the constant term
};

// An expanded polynomial, so that equal sizes mostly have one spelling.
struct Terms {
  std::vector<Term> terms;  // the constant comes last
  bool lost = false;        // it grew too large to keep

  static int order(const Term& a, const Term& b) {
    if (a.atoms.size() != b.atoms.size()) return a.atoms.size() > b.atoms.size() ? -1 : 1;
    for (std::size_t i = 0; i < a.atoms.size(); ++i)
      if (const int sign = a.atoms[i]->text.compare(b.atoms[i]->text)) return sign;
    return 0;
  }

  void add(Term term, Int times = 1) {
    lost = lost || !checked_multiply(term.factor, times, term.factor) || terms.size() > 256 || term.atoms.size() > 64;
    if (lost || !term.factor) return;
    auto at = terms.begin();
    while (at != terms.end() && order(*at, term) < 0) ++at;
    if (at == terms.end() || order(*at, term) > 0) terms.insert(at, term);
    else if (!checked_add(at->factor, term.factor, at->factor)) lost = true;
    else if (!at->factor) terms.erase(at);
  }

  Terms plus(const Terms& other, Int times) const {
    Terms sum = *this;
    sum.lost = lost || other.lost;
    for (const Term& term : other.terms) sum.add(term, times);
    return sum;
  }

  Terms times(const Terms& other) const {
    Terms product;
    for (const Term& left : terms) {
      for (const Term& right : other.terms) {
        Term term = left;
        for (const Atom* atom : right.atoms) {
          auto at = term.atoms.begin();
          while (at != term.atoms.end() && (*at)->text < atom->text) ++at;
          term.atoms.insert(at, atom);
        }
        product.add(term, right.factor);
      }
    }
    return product;
  }

  // Moves the terms that `divisor` divides into `quotient`, and gives the others.
  Terms divide(const Term& divisor, Terms& quotient) const {
    Terms rest;
    for (const Term& term : terms) {
      Term part{term.factor, {}};
      std::size_t found = 0;
      for (const Atom* atom : term.atoms) {
        if (found < divisor.atoms.size() && divisor.atoms[found]->text == atom->text) ++found;
        else part.atoms.push_back(atom);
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

  bool is_constant() const { return terms.empty() || terms[0].atoms.empty(); }
  Int constant() const { return !terms.empty() && terms.back().atoms.empty() ? terms.back().factor : 0; }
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

  String text() const {
    const Atom* lone = lone_atom();
    if (lone && lone->text[0] == '(') return lone->text.substr(1, lone->text.size() - 2);
    String sum;
    for (const Term& term : terms) {
      String product = std::to_string(term.factor).substr(term.factor < 0);
      if (product == "1" && !term.atoms.empty()) product.clear();
      for (const Atom* atom : term.atoms) product += (product.empty() ? "" : "*") + atom->text;
      sum += (sum.empty() ? (term.factor < 0 ? "-" : "") : term.factor < 0 ? " - " : " + ") + product;
    }
    return sum.empty() ? "0" : sum;
  }

  String operand() const {
    return lone_atom() ? lone_atom()->text : is_constant() && constant() >= 0 ? text() : "(" + text() + ")";
  }
};

// Whether a list of words, divided by spaces, holds this one.
inline bool has_word(Text words, Text word) {
  return word.find(' ') == Text::npos && join({" ", words, " "}).find(join({" ", word, " "})) != String::npos;
}

// A name as it stands in an expression: itself if it is an identifier, else dim("...").
inline String spelt(const String& name) {
  bool plain = !has_word(python_keywords, name) && !(name[0] >= '0' && name[0] <= '9');
  String quoted;
  for (const char c : name) {
    plain = plain && (c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'));
    const unsigned char byte = static_cast<unsigned char>(c);
    if (byte < 32) quoted += String(byte < 16 ? "\\u000" : "\\u001") + "0123456789abcdef"[byte % 16];
    else quoted += String(c == '"' || c == '\\' ? "\\" : "") + c;
  }
  return plain ? name : "dim(\"" + quoted + "\")";
}
