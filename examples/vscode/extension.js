// @ts-check
// All the debugging is in `moontick debug`. This only starts it, and fills in what F5 leaves out.

const { execFile } = require("node:child_process");
const { existsSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { promisify } = require("node:util");
const vscode = require("vscode");

/**
 * The nearest folder above a script that has an init.lua.
 * @param {string} path
 * @returns {string | undefined}
 */
function modeOf(path) {
  const folder = dirname(path);
  if (folder === path) return undefined;
  return existsSync(join(folder, "init.lua")) ? folder : modeOf(folder);
}

/**
 * With no launch.json: the open test file's tests, or else bots in the open script's mode.
 * @returns {vscode.DebugConfiguration | undefined}
 */
function forOpenFile() {
  const file = vscode.window.activeTextEditor?.document.fileName;
  const mode = file && modeOf(file);
  if (!file || !mode) {
    void vscode.window.showErrorMessage(
      "Open a script of a Moontick mode, and then start debugging.",
    );
    return undefined;
  }
  const what = file.endsWith("_test.lua")
    ? { test: mode, filter: file.slice(mode.length) }
    : { sim: mode };
  return { type: "moontick", request: "launch", name: "Moontick", ...what };
}

/**
 * The link holds the admin token, so it is asked for rather than kept in launch.json.
 * @param {vscode.DebugConfiguration} configuration
 * @returns {Promise<vscode.DebugConfiguration | undefined>}
 */
async function withServer(configuration) {
  if (
    configuration.url ||
    configuration.token ||
    configuration.config ||
    process.env.MOONTICK_ADMIN_TOKEN
  )
    return configuration;
  const url = await vscode.window.showInputBox({
    prompt: "The console's link, as the server printed it",
    password: true,
  });
  return url ? { ...configuration, url } : undefined;
}

/**
 * It is tried first, since VS Code may say nothing of an adapter that can't be started.
 * @param {vscode.DebugSession} session
 * @returns {Promise<vscode.DebugAdapterExecutable>}
 */
async function createDebugAdapterDescriptor({ workspaceFolder }) {
  const settings = vscode.workspace.getConfiguration("moontick", workspaceFolder);
  const program = settings.get("program", "moontick");
  const cwd = workspaceFolder?.uri.fsPath;
  await promisify(execFile)(program, ["--version"], { cwd }).catch(() => {
    throw new Error(
      `"${program}" doesn't run. In Settings, set moontick.program to the full path of moontick.`,
    );
  });
  return new vscode.DebugAdapterExecutable(program, ["debug"], { cwd });
}

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("moontick", {
      createDebugAdapterDescriptor,
    }),
    vscode.debug.registerDebugConfigurationProvider("moontick", {
      resolveDebugConfiguration(_folder, configuration) {
        if (!configuration.request) return forOpenFile();
        return configuration.request === "attach" ? withServer(configuration) : configuration;
      },
    }),
  );
};
