# OpenVINO's libraries have versioned names, so the extension serves the release that it is built with.
if(NOT OpenVINO_DIR)
  find_program(OPSHEET_PYTHON NAMES python3 python HINTS ENV VIRTUAL_ENV ENV CONDA_PREFIX PATH_SUFFIXES bin)
  execute_process(
    COMMAND "${OPSHEET_PYTHON}" -c "import importlib.util as u; print(u.find_spec('openvino').submodule_search_locations[0])"
    OUTPUT_VARIABLE openvino_package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_package(OpenVINO QUIET CONFIG COMPONENTS Runtime ONNX HINTS "${openvino_package}/cmake")

if(TARGET openvino::runtime AND TARGET openvino::frontend::onnx)
  opsheet_glue(${OPSHEET_NAME}_openvino generated/openvino.cpp)
  target_compile_definitions(${OPSHEET_NAME}_openvino PRIVATE IMPLEMENT_OPENVINO_EXTENSION_API)
  target_link_libraries(${OPSHEET_NAME}_openvino PRIVATE opsheet-kernels openvino::runtime openvino::frontend::onnx)
else()
  message(STATUS "Skipping ${OPSHEET_NAME}_openvino: OpenVINO was not found. Install its wheel, or set OpenVINO_DIR.")
endif()
