// A second translation unit, with the calls as a kernel writer spells them. It prints what they give.
#include "own.hpp"

static void print(const opsheet::Result& result) {
  std::string text = result ? "" : result.code + ": " + result.error.substr(0, result.error.find('\n'));
  for (const opsheet::Tensor& output : result.outputs) text += (text.empty() ? "" : " ") + output.text();
  std::puts(text.c_str());
}

int check_api() {
  using opsheet::Dim;
  namespace acme = opsheet::ops::acme;
  print(acme::Pad({{"float32", {"N", 3, "H"}}}, {{"pads", {0, 1, 2}}}));
  print(acme::Pad({{opsheet::dtype_name(10), {Dim(), 3}}}, {{"pads", std::vector<std::int64_t>{1, 0}}}, 2));
  print(acme::Pad({{"float", {4}}}, {{"pads", {1}}}, {false, true}));
  print(acme::Pad({{"float32", {}}}, {{"pads", {}}}));
  print(acme::Pad.at(2)({{"float32", {"N"}}}, {{"pads", {1}}}));
  print(acme::Pad(acme::Pad({{"int8", {"a b"}}}, {{"pads", {1}}}).outputs, {{"pads", {2}}}));
  print(acme::Pad({opsheet::Tensor("float32")}, {{"pads", {1}}}));
  print(acme::Pad({{"float32", {"N"}}}, {{"pads", {1, 2}}}));
  print(acme::Pad({{"float32", {-1}}}, {{"pads", {1}}}));
  print(acme::Pad({{"flaot", {1}}}, {{"pads", {1}}}));
  print(acme::Pad({{"int8", {2}, {1, 2, 3}}}, {{"pads", {1}}}));
  print(acme::Pad.at(0)({}));
  print(opsheet::ops::class_::delete_({{"int64", {2}, {"N", 7}}}, {{"int", "x"}}));
  print(acme::Parts({{"int8", {6}}}));
  // This sheet is in the header of the other translation unit.
  print((*opsheet::find("com.microsoft", "Gelu"))({{"float32", {"N", "M"}}}));
  print(acme::Rival({{"float32", {1}}}));
  return 0;
}
