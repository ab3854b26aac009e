# billow_import(TARGET LIBRARY HEADER) finds a library that ships no CMake package.
function(billow_import target library header)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  find_path(${library}_INCLUDE ${header} PATH_SUFFIXES webgpu REQUIRED)
  add_library(${target} SHARED IMPORTED)
  # wgpu-native has no SONAME, and its absolute path would otherwise end up in every binary.
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION ${${library}_LIBRARY}
    IMPORTED_NO_SONAME ON
    INTERFACE_INCLUDE_DIRECTORIES ${${library}_INCLUDE})
endfunction()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
billow_import(wgpu::wgpu wgpu_native wgpu.h)
billow_import(xxhash::xxhash xxhash xxhash.h)

if(BILLOW_COMMAND OR BILLOW_DEVELOP)
  find_package(CLI11 REQUIRED)
  find_package(indicators REQUIRED)
endif()

# Other decoders serve the tests, the demo and the benchmark only.
if(BILLOW_DEVELOP)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  find_package(ZLIB REQUIRED)
  billow_import(deflate::deflate deflate libdeflate.h)
  billow_import(zstd::zstd zstd zstd.h)
  billow_import(lz4::lz4 lz4 lz4frame.h)
  find_package(nvcomp QUIET)
endif()
