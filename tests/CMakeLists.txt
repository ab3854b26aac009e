file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /misuse/)
add_executable(billow-tests ${sources})
billow_precompile(billow-tests <gmock/gmock.h>)
target_compile_options(billow-tests PRIVATE -O0)  # Their time goes to the library and the device.
add_dependencies(billow-tests billow-cli)
target_include_directories(billow-tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(billow-tests PRIVATE
  billow_stock GTest::gmock_main rapidcheck nlohmann_json::nlohmann_json wgpu::wgpu xxhash::xxhash ${CMAKE_DL_LIBS})
set_property(SOURCE conform/certify_test.cpp PROPERTY COMPILE_DEFINITIONS
  BILLOW_FIRST_CERTIFICATE="${CMAKE_CURRENT_SOURCE_DIR}/conform/certificate-0.1.json")
set_property(SOURCE codec/compress_test.cpp PROPERTY COMPILE_DEFINITIONS
  BILLOW_SHARED_CORPUS="${PROJECT_SOURCE_DIR}/../shared/corpus/corpus.tar.zst")

# One process a shard, so that its tests share the kernels that it compiles.
foreach(shard 0 1)
  add_test(NAME library.${shard} COMMAND billow-tests --gtest_brief=1)
  set_tests_properties(library.${shard} PROPERTIES
    ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${shard}" COST 1)  # The longest start first.
endforeach()

add_test(NAME command_on_host COMMAND billow-tests --gtest_brief=1
  --gtest_filter=Command.*:Grep.*-*Certifies*:*Explains*:*RawShader)
set_tests_properties(command_on_host PROPERTIES ENVIRONMENT BILLOW_DEVICE=host)

add_library(billow_misuse OBJECT misuse/misuse.cpp)
target_link_libraries(billow_misuse PRIVATE billow::billow)
add_test(NAME misuse COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/misuse/check.py
  ${CMAKE_CXX_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/include)

add_test(NAME python COMMAND Python::Interpreter -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR}/python)
set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
