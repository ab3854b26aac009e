cmake_minimum_required(VERSION 3.25)
project(billow VERSION 0.1.0 LANGUAGES CXX)

if(WIN32)
  message(FATAL_ERROR "Billow does not build on Windows: it uses POSIX calls throughout.")
endif()

option(BILLOW_COMMAND "Build the billow command" ${PROJECT_IS_TOP_LEVEL})
option(BILLOW_HOST "Build the host engine, billow::host" ${PROJECT_IS_TOP_LEVEL})
option(BILLOW_PYTHON "Build the Python module" OFF)
option(BILLOW_DEVELOP "Build the tests, the examples and the benchmark" OFF)
if(BILLOW_COMMAND OR BILLOW_PYTHON OR BILLOW_DEVELOP)
  set(BILLOW_HOST ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# `./dev package` makes its wheel from a build that is done.
if(BILLOW_PREBUILT)
  install(DIRECTORY ${BILLOW_PREBUILT}/python/billow DESTINATION . FILES_MATCHING PATTERN *.so)
  install(PROGRAMS ${BILLOW_PREBUILT}/bin/billow DESTINATION billow/bin)
  install(PROGRAMS packaging/launcher.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME billow)
  install(DIRECTORY ${BILLOW_PREBUILT}/packages/licenses DESTINATION ${SKBUILD_METADATA_DIR})
  return()
endif()

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_library(billow_warnings INTERFACE)
if(BILLOW_DEVELOP)
  target_compile_options(billow_warnings INTERFACE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
endif()

# For what goes into a wheel: the development compiler's library is newer than most systems'.
# Linked in, it would hide a sanitizer's `new` and `delete`.
add_library(billow_standalone INTERFACE)
if(BILLOW_DEVELOP AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize")
  target_link_options(billow_standalone INTERFACE -static-libstdc++ LINKER:--exclude-libs,libstdc++.a)
endif()

add_library(billow STATIC)
add_library(billow::billow ALIAS billow)
target_include_directories(billow PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(billow PUBLIC cxx_std_20)

billow_layer(ir)
billow_layer(lang USES ir)
billow_layer(passes USES ir)
billow_layer(emit USES lang passes LINKS xxhash::xxhash)
billow_layer(runtime USES lang LINKS Threads::Threads HEADERS nlohmann_json::nlohmann_json)
billow_layer(backends USES emit runtime LINKS wgpu::wgpu xxhash::xxhash ${CMAKE_DL_LIBS})
billow_layer(conform USES backends LINKS xxhash::xxhash HEADERS nlohmann_json::nlohmann_json)
billow_layer(open USES conform)
# These use the public headers alone, as any program would.
billow_layer(parallel)
billow_layer(io)
billow_layer(codec USES parallel LINKS xxhash::xxhash)
billow_layer(seek USES codec LINKS xxhash::xxhash)
billow_layer(search USES parallel)
billow_layer(array USES codec)
billow_layer(parquet USES io array)
billow_layer(catalog USES codec search array parquet)

# A library of its own, so that no call which is given a `Device` can reach it.
if(BILLOW_HOST)
  add_library(host_engine STATIC)
  add_library(billow::host ALIAS host_engine)
  set_target_properties(host_engine PROPERTIES EXPORT_NAME host OUTPUT_NAME billow_host)
  target_link_libraries(host_engine PUBLIC billow)
  billow_layer(host INTO host_engine USES codec seek search
    LINKS zlib-ng::zlib-ng zstd::zstd lz4::lz4 snappy::snappy blosc::blosc crc32c::crc32c xxhash::xxhash)
endif()

if(BILLOW_COMMAND OR BILLOW_DEVELOP)
  add_subdirectory(cli)
endif()
if(BILLOW_PYTHON OR BILLOW_DEVELOP)
  add_subdirectory(python)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(cmake/Install.cmake)
endif()
if(BILLOW_DEVELOP)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(tools)
endif()
