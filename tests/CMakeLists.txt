file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(billow-tests ${sources})
add_dependencies(billow-tests billow-cli)
target_include_directories(billow-tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(billow-tests PRIVATE
  billow_stock GTest::gmock_main rapidcheck nlohmann_json::nlohmann_json wgpu::wgpu xxhash::xxhash ${CMAKE_DL_LIBS})

# One process a shard, so that its tests share the kernels that it compiles.
foreach(shard 0 1)
  add_test(NAME library.${shard} COMMAND billow-tests --gtest_brief=1)
  set_tests_properties(library.${shard} PROPERTIES
    ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${shard}")
endforeach()
