file(GLOB stock_sources CONFIGURE_DEPENDS stock/*.cpp)
add_library(billow_stock STATIC ${stock_sources})
target_precompile_headers(billow_stock REUSE_FROM billow_parallel)
target_include_directories(billow_stock PUBLIC .)
target_link_libraries(billow_stock
  PUBLIC billow::host billow_warnings fmt::fmt ZLIB::ZLIB deflate::deflate zstd::zstd lz4::lz4
  PRIVATE snappy::snappy blosc::blosc)

add_executable(billow-demo demo.cpp)
target_compile_definitions(billow-demo PRIVATE BILLOW_SAMPLE_FOLDER="${fmt_DIR}/../../../include")
target_link_libraries(billow-demo PRIVATE billow_stock)
add_test(NAME demo COMMAND billow-demo)

add_executable(billow-bench
  main.cpp algorithms.cpp batches.cpp by_hand.cpp commands.cpp inputs.cpp measure.cpp runtime.cpp slow_inputs.cpp
  encode.cpp search.cpp streams.cpp)
billow_precompile(billow-bench)
add_dependencies(billow-bench billow-cli)
target_compile_definitions(billow-bench PRIVATE BILLOW_COMMAND="$<TARGET_FILE:billow-cli>")
target_link_libraries(billow-bench PRIVATE billow_stock CLI11::CLI11 nlohmann_json::nlohmann_json wgpu::wgpu)
if(nvcomp_FOUND)
  find_package(CUDAToolkit REQUIRED)
  add_custom_command(OUTPUT cub.o DEPENDS cub.cu cub.hpp
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -O2 -arch=sm_90 -Xcompiler -fPIC -c ${CMAKE_CURRENT_SOURCE_DIR}/cub.cu)
  target_sources(billow-bench PRIVATE nvcomp.cpp cub.o)
  target_link_libraries(billow-bench PRIVATE nvcomp::nvcomp CUDA::cudart_static)
else()
  target_sources(billow-bench PRIVATE cuda_absent.cpp)
endif()
add_test(NAME bench COMMAND billow-bench --corpus $<TARGET_FILE:billow-cli> --shrink 1024 --repeats 1)
