# The plugin library for TensorRT, with the kernels of kernels.cuh. It links the CUDA runtime, and nothing of TensorRT.
include(generated/tensorrt_ops.cmake)
if(NOT OPSHEET_TENSORRT_KERNELS)
  message(STATUS "Skipping ${OPSHEET_NAME}_tensorrt: TensorRT can express none of the ops.")
  return()
endif()

find_path(TENSORRT_INCLUDE_DIR NvInferPluginBase.h HINTS ${TENSORRT_ROOT} ENV TENSORRT_ROOT PATH_SUFFIXES include)
if(NOT TENSORRT_INCLUDE_DIR)
  message(STATUS "Skipping ${OPSHEET_NAME}_tensorrt: TensorRT's headers were not found. Set TENSORRT_ROOT.")
  return()
endif()

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "Skipping ${OPSHEET_NAME}_tensorrt: no CUDA compiler was found. Set CMAKE_CUDA_COMPILER.")
  return()
endif()
enable_language(CUDA)

opsheet_glue(${OPSHEET_NAME}_tensorrt generated/tensorrt.cpp)
target_sources(${OPSHEET_NAME}_tensorrt PRIVATE generated/tensorrt_kernels.cu)
target_include_directories(${OPSHEET_NAME}_tensorrt SYSTEM PRIVATE ${TENSORRT_INCLUDE_DIR} ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
set_target_properties(${OPSHEET_NAME}_tensorrt PROPERTIES CUDA_STANDARD 17 CUDA_STANDARD_REQUIRED ON CUDA_VISIBILITY_PRESET hidden)
# The other libraries export a table of the same name, with the CPU's kernels. This one must call its own.
target_link_options(${OPSHEET_NAME}_tensorrt PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic>)
