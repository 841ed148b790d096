// ---- A caller's own tensors and dims ----

// The element at `index` of dense data; unknown for a dtype whose elements formulas don't read.
inline Value element_of(const void* data, int code, Int index) {
  const auto at = [&](auto element) {
    std::memcpy(&element, static_cast<const char*>(data) + sizeof element * static_cast<std::size_t>(index), sizeof element);
    return element;
  };
  switch (code) {
    case 1: return real(at(float()), 32);
    case 2: return Int(at(std::uint8_t()));
    case 3: return Int(at(std::int8_t()));
    case 4: return Int(at(std::uint16_t()));
    case 5: return Int(at(std::int16_t()));
    case 6: return Int(at(std::int32_t()));
    case 7: return at(Int());
    case 9: return at(std::uint8_t()) != 0;
    case 10: {
      const int half = at(std::uint16_t()), exponent = half >> 10 & 31, fraction = half & 1023;
      double size = std::ldexp(exponent ? 1024 + fraction : 2 * fraction, exponent - 25);
      if (exponent == 31) size = fraction ? NAN : HUGE_VAL;
      return {half >> 15 ? -size : size, 16};
    }
    case 11: return real(at(double()), 64);
    case 12: return Int(at(std::uint32_t()));
    case 13: return at(Int()) < 0 ? unknown : Value(at(Int()));
    case 16: {
      const std::uint32_t word = std::uint32_t(at(std::uint16_t())) << 16;
      return element_of(&word, 1, 0);
    }
    default: return unknown;
  }
}

// A tensor, from ONNX's code of its dtype (0 if unknown), a list of sizes (or `unknown`), and its data if that is at hand.
inline Value tensor_from(int code, Value shape, const void* data = nullptr) {
  const Value dtype = dtype_of_code(code);
  const Int count = data ? tracked_size(dtype, shape) : 0;
  Values elements;
  while (elements.size() < count) elements.add(element_of(data, code, elements.size()));
  return tensor_of(dtype, shape, count > 0 ? list_of(elements) : unknown);
}

inline Value shape_from(const Int* sizes, Int rank) {
  Values items;
  while (items.size() < rank) items.add(sizes[items.size()]);
  return list_of(items);
}

// Carries sizes between a caller's dim type and a shape function, so that one function serves every dim type. A dim that
// is no number goes in as a symbol. What comes out is simplified first, and then computed in the caller's own terms.
//
// `Algebra` has these, for its `Dim`:
//
//   bool is_number(const Dim&, Int& number);      bool same(const Dim&, const Dim&);  // surely one size
//   Dim number(Int);                              Dim fresh(const Dim* most);         // unknown; `most` may be null
//   Dim add, multiply, floor_divide, modulo, least, greatest(const Dim&, const Dim&);  // `//` and `%` are Python's
template <class Algebra>
class Sizes {
 public:
  using Dim = typename Algebra::Dim;

  explicit Sizes(Algebra& algebra) : algebra_(algebra) {}
  Sizes(const Sizes&) = delete;
  ~Sizes() {
    for (const Known& each : known_) each.dim->~Dim();
  }

  Value read(const Dim& dim) {
    if (Int number = 0; algebra_.is_number(dim, number)) return number;
    for (const Known& each : known_)
      if (each.size.is(Kind::Symbolic) && algebra_.same(*each.dim, dim)) return each.size;
    const Dim* const kept = new (room<Dim>()) Dim(dim);
    const Text text = join({"?", digits(Arena::current->unnamed++)});
    return known_.add({kept, from_atom({AtomKind::Given, text, true, true, none, none, kept})}).size;
  }

  // A size that the data decides is one dim wherever it stands: `fresh` is called once for it.
  Dim write(Value size) {
    if (size.is_int()) return algebra_.number(size.integer);
    if (!size.is(Kind::Symbolic)) return algebra_.fresh(nullptr);
    const Span<Term> terms = size.polynomial->terms.terms;
    Dim total = product(terms[0]);
    for (Int i = 1; i < terms.size; ++i) total = algebra_.add(total, product(terms[i]));
    return total;
  }

 private:
  struct Known {
    const Dim* dim;
    Value size;  // of a fresh one, its number
  };

  Dim product(const Term& term) {
    if (!term.atoms.size()) return algebra_.number(term.factor);
    Dim total = write(*term.atoms[0]);
    for (Int i = 1; i < term.atoms.size(); ++i) total = algebra_.multiply(total, write(*term.atoms[i]));
    return term.factor == 1 ? total : algebra_.multiply(total, algebra_.number(term.factor));
  }

  Dim write(const Atom& atom) {
    if (atom.kind == AtomKind::Given) return atom.given ? *static_cast<const Dim*>(atom.given) : algebra_.fresh(nullptr);
    if (atom.kind == AtomKind::Fresh) return write_fresh(atom);
    const Dim a = write(atom.a), b = write(atom.b);
    if (atom.kind == AtomKind::FloorDivide) return algebra_.floor_divide(a, b);
    if (atom.kind == AtomKind::Modulo) return algebra_.modulo(a, b);
    return atom.kind == AtomKind::Least ? algebra_.least(a, b) : algebra_.greatest(a, b);
  }

  Dim write_fresh(const Atom& atom) {
    for (const Known& each : known_)
      if (same(each.size, atom.a)) return *each.dim;
    Dim* const dim = room<Dim>();
    if (atom.b.is(Kind::None)) {
      new (dim) Dim(algebra_.fresh(nullptr));
    } else {
      const Dim most = write(atom.b);
      new (dim) Dim(algebra_.fresh(&most));
    }
    return *known_.add({dim, atom.a}).dim;
  }

  Algebra& algebra_;
  Vector<Known> known_;
};

// If a size is one that the data decides, and nothing more: the most that it can be, or None. Else unknown.
inline Value bound_of(Value size) {
  const Atom* const atom = size.is(Kind::Symbolic) ? size.polynomial->terms.lone_atom() : nullptr;
  return atom && atom->kind == AtomKind::Fresh ? atom->b : unknown;
}
