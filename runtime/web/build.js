// node build.js pages|library FOLDER
import { build } from "esbuild";

const targets = {
  pages: {
    entryPoints: { play: "src/play/main.tsx", console: "src/console/main.tsx" },
    minify: true,
  },
  library: { entryPoints: ["src/client/index.ts"], packages: "external" },
};

const [target, outdir] = process.argv.slice(2);
if (!Object.hasOwn(targets, target) || !outdir) {
  console.error(`usage: node build.js ${Object.keys(targets).join("|")} FOLDER`);
  process.exit(2);
}
await build({ bundle: true, format: "esm", target: "es2022", outdir, ...targets[target] });
