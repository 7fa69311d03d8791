# Builds the C library and the tools with Cargo, and installs them with what C projects need to find them.
cmake_minimum_required(VERSION 3.20)

cmake_path(SET checkout NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../..")
file(STRINGS "${checkout}/Cargo.toml" version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${checkout}/Cargo.toml")
project(gcn VERSION "${version}" LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" OR CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "This builds only for the machine that it runs on, with ELF files. See docs/c.md for others.")
endif()

option(GCN_TOOLS "Also build and install the command-line tools" ON)
set(GCN_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
find_program(GCN_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)

# Before 1.0, each minor version may break programs.
if(PROJECT_VERSION_MAJOR EQUAL 0)
  set(soname "libgcn.so.0.${PROJECT_VERSION_MINOR}")
  set(compatibility SameMinorVersion)
else()
  set(soname "libgcn.so.${PROJECT_VERSION_MAJOR}")
  set(compatibility SameMajorVersion)
endif()
# What Rust's standard library needs beyond the C library.
set(system_libraries -lpthread -ldl -lm)

set(cargo_options --locked --target-dir "${GCN_CARGO_TARGET_DIR}")
set(built "${GCN_CARGO_TARGET_DIR}/release")
add_custom_target(gcn_library ALL
  COMMAND "${GCN_CARGO}" rustc --release ${cargo_options} --package gcn-c --crate-type cdylib,staticlib
          -- "-Clink-arg=-Wl,-soname,${soname}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/libgcn.so" "${built}/libgcn.a" "${PROJECT_BINARY_DIR}"
  COMMAND "${CMAKE_COMMAND}" -E create_symlink "${soname}" "${PROJECT_BINARY_DIR}/link/libgcn.so"
  WORKING_DIRECTORY "${checkout}" USES_TERMINAL VERBATIM)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/link")
install(PROGRAMS "${PROJECT_BINARY_DIR}/libgcn.so" DESTINATION "${CMAKE_INSTALL_LIBDIR}" RENAME "${soname}")
install(FILES "${PROJECT_BINARY_DIR}/link/libgcn.so" "${PROJECT_BINARY_DIR}/libgcn.a" TYPE LIB)
install(FILES include/gcn.h TYPE INCLUDE)

if(GCN_TOOLS)
  add_custom_target(gcn_tools ALL
    COMMAND "${GCN_CARGO}" install ${cargo_options} --path tools --root "${PROJECT_BINARY_DIR}/tools" --no-track --force
    WORKING_DIRECTORY "${checkout}" USES_TERMINAL VERBATIM)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/tools/bin/" TYPE BIN USE_SOURCE_PERMISSIONS)
endif()

# Both descriptions find the files from their own places, so an installed copy can be moved.
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/gcn")
configure_package_config_file(cmake/gcn-config.cmake.in gcn-config.cmake INSTALL_DESTINATION "${package}"
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(gcn-config-version.cmake COMPATIBILITY ${compatibility})
install(FILES "${PROJECT_BINARY_DIR}/gcn-config.cmake" "${PROJECT_BINARY_DIR}/gcn-config-version.cmake"
  "${checkout}/tools/cmake/Gcn.cmake" DESTINATION "${package}")

file(RELATIVE_PATH way_to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(JOIN system_libraries " " system_flags)
configure_file(cmake/gcn.pc.in gcn.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/gcn.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
