# What `find_package(billow)` reads. The library is static, so a program links what it uses too.
include(CMakeFindDependencyMacro)
include(${CMAKE_CURRENT_LIST_DIR}/Import.cmake)
find_dependency(Threads)
find_dependency(fmt)
billow_import(wgpu::wgpu wgpu_native)
billow_import(xxhash::xxhash xxhash)
include(${CMAKE_CURRENT_LIST_DIR}/billowTargets.cmake)
