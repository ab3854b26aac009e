file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(billow-cli ${sources})
billow_precompile(billow-cli)
set_target_properties(billow-cli PROPERTIES OUTPUT_NAME billow)
target_compile_definitions(billow-cli PRIVATE BILLOW_VERSION="${PROJECT_VERSION}")
target_link_libraries(billow-cli PRIVATE
  billow::host billow_standalone billow_warnings
  fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json indicators::indicators)
