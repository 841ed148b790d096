# Written by `opsheet export --to native`, and written again by each export. Put settings of your own in kernels.cmake.
cmake_minimum_required(VERSION 3.18)
project(@name LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Two such libraries in one process must share nothing.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
include_directories(generated)

# Your kernels, compiled once for all the libraries.
add_library(opsheet-kernels OBJECT generated/kernels.cpp)

# The glue gains little from more optimisation, and compiles much faster without.
function(opsheet_glue library source)
  add_library(${library} SHARED ${source})
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Og>)
endfunction()

set(OPSHEET_NAME @name)
opsheet_glue(${OPSHEET_NAME} generated/onnxruntime.cpp)
target_link_libraries(${OPSHEET_NAME} PRIVATE opsheet-kernels)

include(generated/openvino.cmake)
include(generated/tensorrt.cmake)
include(kernels.cmake OPTIONAL)
