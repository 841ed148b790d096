// ---- Memory, text and checked integers ----

using Int = std::int64_t;
using Text = std::string_view;

// All that one call of a shape function makes lies in its arena, and goes with it. The first block is on the stack, so a
// call allocates nothing unless it makes long lists or long messages.
class Arena {
 public:
  Arena() : outer_(current) { current = this; }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    current = outer_;
    while (blocks_) std::free(std::exchange(blocks_, *static_cast<void**>(blocks_)));
  }

  void* take(std::size_t bytes) {
    bytes = (bytes + 15) / 16 * 16;
    if (bytes > left_) grow(bytes);
    left_ -= bytes;
    return std::exchange(next_, next_ + bytes);
  }

  static inline thread_local Arena* current = nullptr;
  Int work = 0;     // list items and calls so far
  Int unnamed = 0;  // sizes with no name so far

 private:
  OPSHEET_RARE void grow(std::size_t bytes) {
    left_ = bytes + (1 << 16);
    void* const block = std::malloc(left_ + 16);
    if (!block) std::abort();  // There are no exceptions here, and no result would be right.
    *static_cast<void**>(block) = std::exchange(blocks_, block);
    next_ = static_cast<char*>(block) + 16;
  }

  alignas(16) char first_[1 << 15];
  char* next_ = first_;
  std::size_t left_ = sizeof first_;
  void* blocks_ = nullptr;
  Arena* outer_;
};

// Room for `count` things that need no destructor.
template <class T>
T* room(Int count = 1) {
  return static_cast<T*>(Arena::current->take(sizeof(T) * static_cast<std::size_t>(count)));
}

template <class T>
struct Span {
  constexpr Span() = default;
  constexpr Span(const T* first, Int length) : data(first), size(length) {}
  constexpr Span(const std::initializer_list<T>& items) : Span(items.begin(), static_cast<Int>(items.size())) {}
  constexpr const T* begin() const { return data; }
  constexpr const T* end() const { return data + size; }
  constexpr const T& operator[](Int index) const { return data[index]; }

  const T* data = nullptr;
  Int size = 0;
};

// A vector in the arena.
template <class T>
class Vector {
 public:
  Vector() = default;
  Vector(Span<T> items) { append(items); }
  Vector(std::initializer_list<T> items) { append(items); }
  Vector(const Vector& other) { append(other); }
  Vector& operator=(Vector other) {
    data_ = other.data_, size_ = other.size_, capacity_ = other.capacity_;
    return *this;
  }
  operator Span<T>() const { return Span<T>(data_, size_); }

  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  Int size() const { return size_; }
  T& operator[](Int index) const { return data_[index]; }
  T& back() const { return data_[size_ - 1]; }

  T& add(const T& item) {
    if (size_ == capacity_) grow();
    return *new (data_ + size_++) T(item);
  }
  void append(Span<T> items) {
    for (const T& item : items) add(item);
  }
  void insert(Int index, const T& item) {
    add(item);
    std::memmove(static_cast<void*>(data_ + index + 1), data_ + index, bytes(size_ - 1 - index));
    new (data_ + index) T(item);
  }
  void erase(Int index) { std::memmove(static_cast<void*>(data_ + index), data_ + index + 1, bytes(--size_ - index)); }

 private:
  static std::size_t bytes(Int count) { return sizeof(T) * static_cast<std::size_t>(count); }
  void grow() {
    capacity_ = 2 * capacity_ + 4;
    T* const larger = room<T>(capacity_);
    if (size_) std::memcpy(static_cast<void*>(larger), data_, bytes(size_));
    data_ = larger;
  }

  T* data_ = nullptr;
  Int size_ = 0, capacity_ = 0;
};

// The parts as one text in the arena. A null character follows it.
OPSHEET_RARE inline Text join(std::initializer_list<Text> parts) {
  std::size_t length = 0;
  for (Text part : parts) length += part.size();
  char* const first = room<char>(static_cast<Int>(length) + 1);
  char* next = first;
  for (Text part : parts)
    for (const char c : part) *next++ = c;
  *next = 0;
  return {first, length};
}

OPSHEET_RARE inline Text digits(Int number) {
  char buffer[24];
  std::snprintf(buffer, sizeof buffer, "%lld", static_cast<long long>(number));
  return join({buffer});
}

// `length` characters from `start`. Unlike `substr`, it can't throw.
inline Text piece(Text text, std::size_t start, std::size_t length = Text::npos) {
  return {text.data() + start, length < text.size() - start ? length : text.size() - start};
}

// Whether a list of words, divided by spaces, holds this one.
inline bool has_word(Text words, Text word) {
  for (std::size_t start = 0, end = 0; end < words.size(); start = ++end) {
    while (end < words.size() && words[end] != ' ') ++end;
    if (piece(words, start, end - start) == word) return true;
  }
  return false;
}

OPSHEET_RARE inline Text with_commas(Text words) {
  const std::size_t space = words.find(' ');
  if (space == Text::npos) return words;
  return join({piece(words, 0, space), ", ", with_commas(piece(words, space + 1))});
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
  if (a > 0 && (b > 0 ? a > INT64_MAX / b : b < INT64_MIN / a)) return false;
  if (a < 0 && (b > 0 ? a < INT64_MIN / b : b < INT64_MAX / a)) return false;
  result = a * b;
  return true;
}

// Python's `%` and `//`. `b` is not 0, and the quotient fits.
inline Int floor_mod(Int a, Int b) {
  const Int rest = b == -1 ? 0 : a % b;
  return rest && (rest < 0) != (b < 0) ? rest + b : rest;
}
inline Int floor_div(Int a, Int b) { return a / b - (a % b && (a < 0) != (b < 0)); }
