# What `cmake --install` and CPack deliver: the program, the libraries and their CMake package.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/reaxis)
set_target_properties(reaxis_core PROPERTIES EXPORT_NAME core)
set_target_properties(reaxis_text PROPERTIES EXPORT_NAME text)
set_target_properties(reaxis_passes PROPERTIES EXPORT_NAME passes)
set_target_properties(reaxis_frontends PROPERTIES EXPORT_NAME reaxis)
set_target_properties(reaxis PROPERTIES EXPORT_NAME program)

install(TARGETS reaxis EXPORT reaxis-passes-targets)
install(TARGETS reaxis_core reaxis_text reaxis_passes EXPORT reaxis-passes-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS reaxis_frontends EXPORT reaxis-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY core/include/ passes/include/ frontends/include/ TYPE INCLUDE)
install(DIRECTORY docs/ TYPE DOC)
# `make package` gathers these.
install(FILES ${PROJECT_BINARY_DIR}/NOTICES.txt TYPE DOC OPTIONAL)
install(EXPORT reaxis-passes-targets NAMESPACE reaxis:: DESTINATION ${package_folder})
install(EXPORT reaxis-targets NAMESPACE reaxis:: DESTINATION ${package_folder})
write_basic_package_version_file(reaxis-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/reaxis-config.cmake
              ${CMAKE_CURRENT_LIST_DIR}/reaxis-ir-tests.cmake
              ${PROJECT_BINARY_DIR}/reaxis-config-version.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The Reaxis project")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # The program runs without these; find_package(reaxis) needs them.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
      "flatbuffers-compiler-dev, libflatbuffers-dev, libfmt-dev, libprotobuf-dev, libspdlog-dev")
  include(CPack)
endif()
