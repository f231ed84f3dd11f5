// The sliders of a room or a mode.

import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../ui/parts.js";
import { SettingRow } from "../ui/setting.js";
import { ServerContext, useApi, type Api, type Report, type Setting } from "./api.js";
import { findDefaults, replaceLiteral } from "./defaults.js";
import {
  folderOf,
  readFile,
  reloadAfterSaving,
  textOf,
  writeFile,
  type ServedFile,
} from "./documents.js";
import { summarize } from "./report.js";

/** Changes the number in the script that declares it, and returns that file's name. */
async function writeDefault(
  api: Api,
  folders: string[],
  setting: Setting,
  value: number,
): Promise<string> {
  const [, mod, name = ""] = /^(?:(.*)\.)?([^.]*)$/.exec(setting.name) ?? [];
  const searched = mod ? [mod] : folders;
  const { files } = await api.request<{ files: ServedFile[] }>("GET", "files");
  const scripts = files.filter(
    ({ file }) => searched.includes(folderOf(file)) && /(?<!_test)\.lua$/.test(file),
  );
  const places = await Promise.all(
    scripts.map(async ({ file }) => {
      const content = await readFile(api, file);
      const text = textOf(content) ?? "";
      return findDefaults(text, mod ? "mod_settings" : "settings", name)
        .filter((literal) => literal.value === setting.default)
        .map((literal) => ({ file, hash: content.hash, text, literal }));
    }),
  );
  const [place, another] = places.flat();
  const sought = `${setting.name} with the default ${String(setting.default)}`;
  if (!place)
    throw new Error(
      `No script of ${searched.join(" or ")} declares ${sought} as a plain number. Change it in Files.`,
    );
  if (another)
    throw new Error(
      `Both ${place.file} and ${another.file} declare ${sought}. Change it in Files.`,
    );
  await writeFile(api, place.file, replaceLiteral(place.text, place.literal, value), place.hash);
  return place.file;
}

/** Changes apply as a slider moves. Each reloads the room, so only the newest waits its turn. */
export function Settings({
  path,
  settings,
  folders,
}: {
  path: string;
  settings: Setting[];
  /** The mode's, and its mods'. */
  folders: string[];
}) {
  const api = useApi();
  const canEdit = useContext(ServerContext)?.edit;
  const [ahead, setAhead] = useState<Record<string, unknown>>({});
  const queue = useRef({ waiting: new Map<string, unknown>(), busy: false }).current;
  // A plain effect waits for a frame, by when a change that these settings lack may have ended.
  useLayoutEffect(() => {
    if (!queue.busy) setAhead({});
  }, [settings]);

  const change = async (setting: Setting, value: unknown) => {
    setAhead((old) => ({ ...old, [setting.name]: value ?? setting.reset }));
    queue.waiting.set(setting.name, value);
    if (queue.busy) return;
    queue.busy = true;
    while (queue.waiting.size > 0) {
      const changes = Object.fromEntries(queue.waiting);
      queue.waiting.clear();
      const reply = await api.act<Report | object>("PATCH", path, changes);
      const outcome = reply && "modes" in reply ? summarize(reply) : undefined;
      if (outcome?.tone === "bad") api.tell(outcome.text, outcome.tone);
    }
    queue.busy = false;
  };

  const makeDefault = async (setting: Setting, value: number) => {
    try {
      const { text, tone } = await reloadAfterSaving(
        api,
        await writeDefault(api, folders, setting, value),
      );
      // An override that stayed would hide the script's next change.
      if (tone !== "bad" && setting.reset === setting.default)
        await api.act("PATCH", path, { [setting.name]: null });
      api.tell(text, tone);
    } catch (error) {
      api.tell(messageOf(error), "bad");
    }
  };

  if (settings.length === 0) return <p class="faint">It declares no settings.</p>;
  return (
    <>
      {settings.map((setting) => (
        <div key={setting.name}>
          <SettingRow
            setting={setting}
            reset={setting.reset}
            value={Object.hasOwn(ahead, setting.name) ? ahead[setting.name] : setting.value}
            onChange={(value) => void change(setting, value)}
          />
          {canEdit && typeof setting.value === "number" && setting.value !== setting.default && (
            <button
              class="small make-default"
              onClick={() =>
                void makeDefault(setting, Number(ahead[setting.name] ?? setting.value))
              }
            >
              Save as default
            </button>
          )}
        </div>
      ))}
    </>
  );
}
