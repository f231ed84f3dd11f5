/** build.js puts the file's bytes into the bundle, so there is nothing to fetch or to host. */
declare module "moontick-core.wasm" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
