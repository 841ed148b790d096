// Asks a Layer what TensorRT would: `program QUESTION OP [attribute=int]... [tensor]...`. A tensor is numbers or names with commas.
#include "generated/tensorrt_layer.hpp"

#include <deque>
#include <iostream>
#include <sstream>

using namespace opsheet::native;
using namespace opsheet::native::tensorrt;
using Words = std::vector<std::string>;

// Has the members of nvinfer1::IExprBuilder, and writes each expression in Python.
struct Writer {
  enum class Operation { kSUM, kPROD, kMAX, kMIN, kSUB, kFLOOR_DIV, kCEIL_DIV };
  struct Expression {
    bool isConstant() const { return std::isdigit(text[0]); }
    Int getConstantValue() const { return std::stoll(text); }
    std::string text;
  };

  const Expression* of(const std::string& text) {
    for (const Expression& each : made)
      if (each.text == text) return &each;
    return &made.emplace_back(Expression{text});
  }
  const Expression* constant(Int value) { return of(std::to_string(value)); }
  const Expression* operation(Operation operation, const Expression& a, const Expression& b) {
    const char* const names[] = {"add", "mul", "max", "min", "sub", "floordiv", "ceildiv"};
    return of(names[int(operation)] + ("(" + a.text + ", " + b.text + ")"));
  }
  const Expression* declareSizeTensor(int output, const Expression& typical, const Expression& upper) {
    std::cout << "size" << output << " = " << typical.text << ", " << upper.text << "\n";
    return of("size" + std::to_string(output));
  }

  std::deque<Expression> made;
};

struct Host final : Device {
  void* stream() override { return this; }
  void copy(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes), std::cout << "copied\n"; }
  void write(void* to, Int size) override { *static_cast<Int*>(to) = size; }
};

template <class Item>
std::vector<Item> items(const Words& words) {
  std::vector<Item> found;
  for (const std::string& word : words) found.push_back(static_cast<Item>(std::stoll(word)));
  return found;
}

void shapes(const Layer& layer, const std::vector<Words>& tensors) {
  Arena arena;
  Writer writer;
  std::vector<std::vector<const Writer::Expression*>> inputs;
  for (const Words& tensor : tensors) {
    inputs.emplace_back();
    for (const std::string& dim : tensor) inputs.back().push_back(writer.of(dim));
  }
  for (const auto& shape : layer.output_shapes<Writer::Operation>(writer, inputs, {})) {
    std::cout << "[";
    for (const Writer::Expression* dim : shape) std::cout << dim->text << ",";
    std::cout << "]\n";
  }
}

// The first tensor has the elements of a float32 vector. Each other one is an output's dtype, and then its shape.
void run(const Layer& layer, const std::vector<Words>& tensors) {
  std::vector<float> elements = items<float>(tensors[0]);
  const Int length = Int(elements.size());
  std::deque<std::vector<Int>> described, buffers;
  Tensors outputs;
  for (std::size_t place = 1; place < tensors.size(); ++place) {
    const std::vector<Int>& type = described.emplace_back(items<Int>(tensors[place]));
    outputs.push_back({buffers.emplace_back(64).data(), type.data() + 1, int(type.size()) - 1, int(type[0])});
  }
  Host host;
  layer.run({{elements.data(), &length, 1, 1}}, outputs, host);
  for (const opsheet_tensor& output : outputs) {
    float first[2];
    std::memcpy(first, output.data, sizeof first);
    if (output.dtype == 1) std::cout << first[0] << " " << first[1] << "\n";
    else std::cout << *static_cast<Int*>(output.data) << "\n";
  }
}

void answer(const std::string& question, const Layer& layer, const std::vector<Words>& tensors) {
  if (question == "shapes") shapes(layer, tensors);
  if (question == "run") run(layer, tensors);
  if (question == "takes") std::cout << layer.takes(items<int>(tensors[1]), items<int>(tensors[0])[0]) << "\n";
  if (question == "dtypes")
    for (const int code : layer.output_dtypes(items<int>(tensors[0]))) std::cout << code << "\n";
  if (question == "check") {
    const std::vector<Int> shape = items<Int>(tensors[0]);
    layer.check({{nullptr, shape.data(), int(shape.size()), 1}});
  }
}

int main(int count, char** words) {
  std::vector<Attribute> attributes;
  std::optional<Int> outputs;
  std::vector<Words> tensors;
  for (const std::string& word : Words(words + 3, words + count)) {
    if (const std::size_t sign = word.find('='); sign != word.npos) {
      const Int number = std::stoll(word.substr(sign + 1));
      if (word.substr(0, sign) == outputs_field) outputs = number;
      else attributes.push_back({word.substr(0, sign), Attribute::OneInt, {number}, {}, {}});
      continue;
    }
    std::istringstream parts(word);
    tensors.emplace_back();
    for (std::string part; std::getline(parts, part, ',');) tensors.back().push_back(part);
  }
  try {
    for (const NativeOp& op : ops)
      if (Text(op.name) == words[2]) answer(words[1], Layer(op, attributes, outputs), tensors);
  } catch (const std::runtime_error& error) {
    std::cout << "error: " << error.what() << "\n";
  }
}
