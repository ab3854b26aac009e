// Compiles the WGSL of every built-in kernel with Dawn, whose checks are stricter than wgpu's.
// usage: node dawn.cjs BILLOW, with npm's package `webgpu` on NODE_PATH

const { execFileSync } = require("node:child_process");

async function main(billow) {
  const { create } = await import(require.resolve("webgpu"));
  const explain = (...words) =>
    execFileSync(billow, ["explain", ...words], { encoding: "utf8", maxBuffer: 1 << 26 });
  const gpu = create(["backend=null"]);
  const adapter = await gpu.requestAdapter();
  const device = await adapter.requestDevice({ requiredFeatures: ["subgroups"] });

  let errors = 0;
  const kernels = explain().trim().split("\n");
  for (const kernel of kernels) {
    // Dawn requires this line, and wgpu rejects it.
    const code = "enable subgroups;\n" + explain(kernel);
    device.pushErrorScope("validation");
    const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
    await device.popErrorScope();
    for (const { type, lineNum, message } of messages) {
      errors += type === "error" ? 1 : 0;
      console.log(`${kernel}:${lineNum - 1}: ${type}: ${message}`);
    }
  }
  console.log(`${kernels.length} kernels, ${errors} errors`);
  process.exit(errors === 0 && gpu ? 0 : 1);
}

main(process.argv[2]);
