#include <cstdlib>

#include "commands.hpp"
#include "input.hpp"
#include "output.hpp"

namespace billow::cli {

int run_wgsl(DeviceOptions device, const WgslArguments& arguments) {
  const std::string text = read_text("the shader", arguments.shader);
  const std::vector<std::byte> input = read_whole("the input", arguments.input);
  // The best device of all may be one that has no WGSL.
  if (device.select == "auto" ||
      (device.select.empty() && std::getenv("BILLOW_DEVICE") == nullptr)) {
    device.select = "wgpu";
  }
  OutputFile("-", false)
      .write(Device::open(device).dispatch_wgsl(text, input, arguments.output_size,
                                                arguments.workgroup_size));
  return exit_ok;
}

}  // namespace billow::cli
