// node build.js pages|library|tests FOLDER
//
// MOONTICK_CORE names moontick-core.wasm, unless that is in the usual build folder.
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";

const TEST_FOLDERS = ["../../tests/unit/web", "../../tests/e2e/browser"];

function tests(outdir) {
  // The packages stay unbundled, and Node looks for them beside the tests.
  mkdirSync(outdir, { recursive: true });
  rmSync(join(outdir, "node_modules"), { force: true });
  symlinkSync(resolve("node_modules"), join(outdir, "node_modules"));
  const files = TEST_FOLDERS.flatMap((folder) =>
    readdirSync(folder).map((name) => join(folder, name)),
  );
  return {
    entryPoints: files.filter((file) => /(_test|_bench|\/pictures)\.ts$/.test(file)),
    entryNames: "[name]",
    outExtension: { ".js": ".mjs" },
    platform: "node",
    packages: "external",
    sourcemap: "inline",
  };
}

const targets = {
  pages: () => ({
    entryPoints: {
      play: "src/play/main.tsx",
      console: "src/console/main.tsx",
      editor: "src/editor/editor.ts",
    },
    minify: true,
  }),
  library: () => ({ entryPoints: ["src/client/index.ts"], packages: "external" }),
  tests,
};

const [target, outdir] = process.argv.slice(2);
if (!Object.hasOwn(targets, target) || !outdir) {
  console.error(`usage: node build.js ${Object.keys(targets).join("|")} FOLDER`);
  process.exit(2);
}
const core = resolve(process.env.MOONTICK_CORE ?? "../../build/moontick-core.wasm");
if (!existsSync(core)) {
  console.error(
    `${core} is missing. Run \`./dev build\`, or set MOONTICK_CORE to that file's path.`,
  );
  process.exit(1);
}
await build({
  alias: { "moontick-core.wasm": core },
  loader: { ".wasm": "binary" },
  bundle: true,
  format: "esm",
  target: "es2022",
  outdir,
  ...targets[target](outdir),
});
