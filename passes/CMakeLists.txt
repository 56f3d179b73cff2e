find_package(Boost REQUIRED)
find_package(nlohmann_json REQUIRED)

reaxis_add_layer(reaxis_passes)
reaxis_join_folders(manager target cleanup registry)
reaxis_join_folders(recognise fuse quantize restructure)
target_link_libraries(reaxis_passes PUBLIC reaxis_core
                      PRIVATE $<BUILD_INTERFACE:Boost::headers> spdlog::spdlog
                      $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# Older versions of Boost derive from a class that libc++ has dropped.
target_compile_definitions(reaxis_passes PRIVATE BOOST_NO_CXX98_FUNCTION_BASE)

# The built-in profiles, as a list of names and string literals.
file(GLOB profiles CONFIGURE_DEPENDS profile/builtin/*.json)
set(entries)
foreach(profile IN LISTS profiles)
  cmake_path(GET profile STEM name)
  file(READ ${profile} text)
  string(APPEND entries "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/builtin_profiles.inc CONTENT "@entries@" @ONLY)
file(READ profile/schema.json schema)
file(CONFIGURE OUTPUT generated/profile_schema.inc CONTENT "R\"json(@schema@)json\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles} profile/schema.json)
target_include_directories(reaxis_passes PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
set_source_files_properties(profile/builtin_profiles.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
