// Reads a node from each line of stdin, and prints the result as JSON. Text travels as hex.
#include <cstring>

#include "builtin.hpp"
#include "own.hpp"
#include "own.hpp"

int check_api();

static std::string word() {
  char buffer[4096];
  if (std::scanf("%4095s", buffer) != 1) std::exit(0);
  return buffer;
}
static long long number() { return std::atoll(word().c_str()); }

static std::string unhex(const std::string& hex) {
  std::string text;
  for (std::size_t i = 1; i < hex.size(); i += 2) text += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
  return text;
}

static opsheet::Element element() {
  const std::string token = word();
  if (token[0] == 'i') return std::atoll(token.c_str() + 1);
  if (token[0] == 'f') return std::atof(token.c_str() + 1);
  return token[0] == 's' ? opsheet::Element(unhex(token)) : opsheet::Element();
}

static std::vector<opsheet::Element> elements() {
  std::vector<opsheet::Element> items;
  for (auto count = number(); count--;) items.push_back(element());
  return items;
}

static opsheet::Tensor tensor() {
  const std::string kind = word();
  if (kind == "absent") return opsheet::Tensor::absent();
  const std::string dtype = unhex(word());
  if (kind == "unranked") return opsheet::Tensor(dtype);
  opsheet::Shape shape;
  for (const auto& size : elements()) shape.push_back(size.dim);
  return {dtype, shape, elements()};
}

static void print(char kind, const std::string& text) {
  std::printf("\"%c", kind);
  for (const char c : text) std::printf("%02x", static_cast<unsigned char>(c));
  std::printf("\",");
}

static void print(const opsheet::Element& item) {
  if (item.real) std::printf("\"f%.17g\",", *item.real);
  else if (item.dim.is_integer()) std::printf("\"i%s\",", item.dim.text().c_str());
  else print(item.dim.is_name() ? 's' : item.dim.is_expression() ? 'e' : '?', item.dim.text());
}

// A list ends in a 0, so that each item can end in a comma.
static void print(const opsheet::Result& result) {
  std::printf("[");
  print('s', result.code);
  print('s', result.error);
  std::printf("[");
  for (const auto& warning : result.warnings) print('s', warning);
  std::printf("0],[");
  for (const auto& output : result.outputs) {
    std::printf("[");
    print('s', output.dtype);
    std::printf(output.shape ? "[" : "null,[");
    if (output.shape) {
      for (const auto& size : *output.shape) print(size);
      std::printf("0],[");
    }
    for (const auto& item : output.values) print(item);
    std::printf("0],0],");
  }
  std::printf("0],0]\n");
}

int main(int count, char**) {
  if (count > 1) return check_api();
  for (;;) {
    const std::string domain = unhex(word()), name = unhex(word());
    const auto op = opsheet::find(domain, name, number());
    opsheet::Inputs inputs;
    opsheet::Attributes attributes;
    std::vector<bool> outputs;
    for (auto left = number(); left--;) inputs.push_back(tensor());
    for (auto left = number(); left--;) {
      const std::string key = unhex(word()), kind = word();
      attributes[key] = kind == "tensor" ? opsheet::Attribute(tensor())
                        : kind == "list" ? opsheet::Attribute(elements())
                                         : opsheet::Attribute(element());
    }
    for (auto left = number(); left--;) outputs.push_back(number());
    print(op ? (*op)(inputs, attributes, outputs) : opsheet::Result{{}, "not-found", "", {}});
  }
}
