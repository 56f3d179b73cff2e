# reaxis_add_ir_tests(NAME FOLDER [PROGRAM TARGET])
#
# Makes each .rx file below FOLDER a CTest test, such as NAME/layout/conv, with the label NAME, and
# adds the build target NAME_bless. TARGET is an executable that calls reaxis::runDriver; the
# default is the `reaxis` command.
function(reaxis_add_ir_tests name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" PROGRAM "")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "expected reaxis_add_ir_tests(NAME FOLDER [PROGRAM TARGET])")
  endif()
  if(NOT DEFINED arg_PROGRAM)
    set(arg_PROGRAM reaxis::program)
  endif()

  get_filename_component(folder "${folder}" ABSOLUTE)
  # The folder's name is no pattern.
  string(REGEX REPLACE "([][*?])" "[\\1]" pattern "${folder}")
  file(GLOB_RECURSE files RELATIVE "${folder}" "${pattern}/*.[rR][xX]")
  list(FILTER files EXCLUDE REGEX "(^|/)\\.")
  if(files STREQUAL "")
    message(FATAL_ERROR "reaxis_add_ir_tests: expected .rx files in ${folder}, found none")
  endif()

  # A new file changes its folder. The glob's own CONFIGURE_DEPENDS would read names as code.
  file(GLOB_RECURSE inner_folders LIST_DIRECTORIES true "${pattern}/*.only-folders")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}" ${inner_folders})

  foreach(file IN LISTS files)
    cmake_path(REMOVE_EXTENSION file LAST_ONLY OUTPUT_VARIABLE case)
    # A file's name is no generator expression.
    string(REPLACE "$<" "$<1:$><" path "${folder}/${file}")
    add_test(NAME "${name}/${case}" COMMAND ${arg_PROGRAM} test "${path}")
    set_tests_properties("${name}/${case}" PROPERTIES LABELS "${name}")
  endforeach()
  add_custom_target(${name}_bless COMMAND ${arg_PROGRAM} test --bless .
                    WORKING_DIRECTORY "${folder}" VERBATIM)
endfunction()
