// What scripts/lib offers, as its LuaLS annotations tell it: enough to complete `room:` or `health.`.

export interface Member {
  name: string;
  kind: "function" | "method" | "property";
  /** Its parameters, or its type. */
  detail: string;
  about: string;
  type?: string;
}

const FUNCTION = /^function ([\w.]+)([.:])(\w+)(\(.*?\))/;
const GLOBAL_FUNCTION = /^function (\w+)(\(.*?\))/;
const FIELD = /^---@field (\w+)\?? ((?:fun\(.*\)|[\w.]+)\S*) ?(.*)/;
const CLASS = /^---@class ([\w.]+)(?:: ([\w.]+))?/;
const TABLE = /^(local )?([\w.]+) = /;
/** A function that is made by another, as lib.ui's widgets are. */
const FUNCTION_TYPE = /^@type fun(\(.*\))/m;
const GLOBALS = "_G";

/** A line of a comment, without its marks. */
function inWords(line: string): string {
  return line
    .replace(/^--- ?/, "")
    .replace(/^@param (\S+)/, "$1:")
    .replace(/^@return/, "Returns");
}

export class Annotations {
  /** By the name of a class, of a global table, or of a module, as "lib.health". */
  private readonly members = new Map<string, Member[]>();
  private readonly parents = new Map<string, string>();
  readonly modules: string[] = [];

  /** `files` has each file's text by its name, as "lib/meta/room.lua". */
  constructor(files: Record<string, string>) {
    for (const [file, text] of Object.entries(files)) {
      const module = file.replace(/\.lua$/, "").replaceAll("/", ".");
      if (file.endsWith(".lua") && !file.includes("/meta/")) this.modules.push(module);
      this.read(module, text);
    }
  }

  private add(owner: string, member: Member): void {
    const known = this.members.get(owner) ?? [];
    if (!known.some(({ name }) => name === member.name))
      this.members.set(owner, [...known, member]);
  }

  private read(module: string, text: string): void {
    const owners = new Map([[/^return (\w+)\s*$/m.exec(text)?.[1], module]]);
    let comment: string[] = [];
    let within: string | undefined;
    for (const line of text.split(/\r?\n/)) {
      const about = comment.join("\n");
      const [, declared, parent] = CLASS.exec(line) ?? [];
      const [, field, fieldType = "", note = ""] = FIELD.exec(line) ?? [];
      const [, table, separator, name, parameters = ""] = FUNCTION.exec(line) ?? [];
      const [, global, globalParameters = ""] = GLOBAL_FUNCTION.exec(line) ?? [];
      const [, local, variable] = TABLE.exec(line) ?? [];
      if (declared) within = declared;
      if (declared && parent) this.parents.set(declared, parent);
      if (within && field)
        this.add(within, {
          name: field,
          kind: "property",
          detail: fieldType,
          about: note,
          type: /^\w+/.exec(fieldType)?.[0],
        });
      if (table && name)
        this.add(owners.get(table) ?? table, {
          name,
          kind: separator === ":" ? "method" : "function",
          detail: parameters,
          about,
        });
      const [holder = "", member] = variable?.split(".") ?? [];
      const [, signature] = FUNCTION_TYPE.exec(about) ?? [];
      if (member && signature)
        this.add(owners.get(holder) ?? holder, {
          name: member,
          kind: "function",
          detail: signature,
          about,
        });
      if (global)
        this.add(GLOBALS, { name: global, kind: "function", detail: globalParameters, about });
      if (variable && within && !owners.has(variable)) owners.set(variable, within);
      if (variable && !local && !variable.includes("."))
        this.add(GLOBALS, {
          name: variable,
          kind: "property",
          detail: "",
          about,
          type: within ?? variable,
        });
      if (!line.startsWith("---")) [comment, within] = [[], undefined];
      else if (!declared && !field) comment.push(inWords(line));
    }
  }

  membersOf(owner = GLOBALS): Member[] {
    const parent = this.parents.get(owner);
    return [...(this.members.get(owner) ?? []), ...(parent ? this.membersOf(parent) : [])];
  }

  /** The class or module of a chain such as `player.avatar`, from the text before it. */
  ownerOf(chain: string[], before: string): string | undefined {
    const [first = "", ...rest] = chain;
    let owner = this.typeOfVariable(first, before);
    for (const [index, part] of rest.entries()) {
      const path = chain.slice(0, index + 2).join(".");
      const member =
        owner === undefined ? undefined : this.membersOf(owner).find(({ name }) => name === part);
      owner = this.members.has(path) ? path : member?.type;
    }
    return owner;
  }

  private typeOfVariable(name: string, before: string): string | undefined {
    const last = (pattern: string) =>
      Array.from(before.matchAll(new RegExp(pattern, "g"))).at(-1)?.[1];
    const spawned = last(`\\b${name} = (room:spawn|\\w+\\.avatar)\\b`) && "Entity";
    const byName = [...this.members.keys()].find((owner) => owner.toLowerCase() === name);
    return (
      last(`local ${name} = require[ (]*["']([\\w.]+)`) ??
      last(`---@param ${name}\\?? (\\w+)`) ??
      this.membersOf().find((global) => global.name === name)?.type ??
      spawned ??
      byName
    );
  }
}
