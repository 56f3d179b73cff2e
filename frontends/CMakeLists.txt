find_package(Boost REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Protobuf REQUIRED)

# Text IR needs no other format's libraries, so it comes with the passes.
set(text_folders syntax text)
reaxis_add_layer(reaxis_text ${text_folders})
reaxis_join_folders(${text_folders})
target_link_libraries(reaxis_text PUBLIC reaxis_core PRIVATE $<BUILD_INTERFACE:Boost::headers>)
target_link_libraries(reaxis_passes INTERFACE reaxis_text)

file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *)
list(REMOVE_ITEM folders CMakeLists.txt package ${text_folders})
reaxis_add_layer(reaxis_frontends ${folders})
target_link_libraries(reaxis_frontends PUBLIC reaxis_passes
                      PRIVATE $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:CLI11::CLI11>
                      protobuf::libprotobuf spdlog::spdlog)
# A program that opens no file can still name the formats' targets in its pipelines.
target_link_options(reaxis_frontends INTERFACE
                    LINKER:-u,$<$<PLATFORM_ID:Darwin>:_>kReaxisTargetsAreRegistered)

# The report's page, with its style and script, as one string literal.
find_package(nlohmann_json REQUIRED)
file(READ report/page.css style)
file(READ report/page.js script)
file(READ report/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT generated/report_page.inc CONTENT "R\"page(@page@)page\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             report/page.css report/page.js report/page.html)
target_link_libraries(reaxis_frontends PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# The built-in rules for custom ops, likewise.
file(READ onnx/built_in.rules rules)
file(CONFIGURE OUTPUT generated/built_in_rules.inc CONTENT "R\"rules(@rules@)rules\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS onnx/built_in.rules)

add_executable(reaxis cli/main.cpp)
reaxis_configure(reaxis)
target_link_libraries(reaxis PRIVATE reaxis_frontends)
include(package/program.cmake)
set_target_properties(reaxis PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(FlatBuffers REQUIRED)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/schema_generated.h ${generated}/schema_bfbs_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums --bfbs-gen-embed -o ${generated}
          ${CMAKE_CURRENT_SOURCE_DIR}/tflite/schema.fbs
  DEPENDS tflite/schema.fbs)
target_sources(reaxis_frontends PRIVATE ${generated}/schema_generated.h)
target_include_directories(reaxis_frontends SYSTEM PRIVATE ${generated})
# Debian's static FlatBuffers cannot go into a shared library, such as the Python module.
target_link_libraries(reaxis_frontends PRIVATE flatbuffers::flatbuffers_shared)

# ONNX's schema, compiled in a namespace of our own so that a program may link ONNX's library too.
find_file(REAXIS_ONNX_SCHEMA onnx/onnx.proto REQUIRED)
find_program(REAXIS_PROTOC protoc REQUIRED)
file(READ ${REAXIS_ONNX_SCHEMA} schema)
string(REPLACE "\npackage onnx;" "\npackage reaxis.onnx.pb;" schema "${schema}")
file(CONFIGURE OUTPUT ${generated}/onnx_schema.proto CONTENT "@schema@" @ONLY)
add_custom_command(
  OUTPUT ${generated}/onnx_schema.pb.cc ${generated}/onnx_schema.pb.h
  COMMAND ${REAXIS_PROTOC} --proto_path=${generated} --cpp_out=lite:${generated} onnx_schema.proto
  DEPENDS ${generated}/onnx_schema.proto)
target_sources(reaxis_frontends PRIVATE ${generated}/onnx_schema.pb.cc)
set_source_files_properties(${generated}/onnx_schema.pb.cc PROPERTIES COMPILE_OPTIONS -w)
