include(${CMAKE_CURRENT_LIST_DIR}/Import.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
billow_import(wgpu::wgpu wgpu_native wgpu.h)
billow_import(xxhash::xxhash xxhash xxhash.h)

if(BILLOW_COMMAND OR BILLOW_DEVELOP)
  find_package(CLI11 REQUIRED)
  find_package(indicators REQUIRED)
endif()

if(BILLOW_PYTHON OR BILLOW_DEVELOP)
  find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
  find_package(nanobind 2.10 CONFIG REQUIRED HINTS ${Python_SITELIB}/nanobind/cmake)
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
