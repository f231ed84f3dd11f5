// Finds where a script gives a setting its default, so that only that number is changed.

const TOKEN =
  /--\[(=*)\[[^]*?\]\1\]|--.*|\[(=*)\[[^]*?\]\2\]|"(?:\\[^]|[^"\\])*"|'(?:\\[^]|[^'\\])*'|0[xX][\da-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|\w+|\S/g;

export interface Literal {
  from: number;
  to: number;
  value: number;
}

/** Each number that stands alone as `name = 5` or `name = { default = 5 }` in `game.CALL { }`. */
export function findDefaults(source: string, call: string, name: string): Literal[] {
  const tokens = Array.from(source.matchAll(TOKEN)).filter(([text]) => !text.startsWith("--"));
  const at = (index: number) => tokens[index]?.[0] ?? "";

  /** Where the value of that key starts, in the table that opens at `open`. */
  const valueOf = (open: number, key: string): number | undefined => {
    for (let index = open + 1, depth = 1; depth > 0 && index < tokens.length; index++) {
      depth += Number(at(index) === "{") - Number(at(index) === "}");
      if (
        depth === 1 &&
        /^[{,;]$/.test(at(index - 1)) &&
        at(index) === key &&
        at(index + 1) === "="
      )
        return index + 2;
    }
    return undefined;
  };

  const literalAt = (first: number | undefined): Literal[] => {
    if (first === undefined) return [];
    const last = first + Number(at(first) === "-");
    const value = Number(at(last)) * (last > first ? -1 : 1);
    if (!/^\.?\d/.test(at(last)) || !/^[,;}]$/.test(at(last + 1))) return [];
    return [
      { from: tokens[first]?.index ?? 0, to: (tokens[last]?.index ?? 0) + at(last).length, value },
    ];
  };

  return tokens.flatMap(([text], index) => {
    const open = index + 1 + Number(at(index + 1) === "(");
    if (text !== call || at(index - 2) + at(index - 1) !== "game." || at(open) !== "{") return [];
    const entry = valueOf(open, name);
    return literalAt(entry !== undefined && at(entry) === "{" ? valueOf(entry, "default") : entry);
  });
}

/** A float stays one, since Lua prints 6 and 6.0 differently. */
export function replaceLiteral(source: string, { from, to }: Literal, value: number): string {
  const staysFloat = source.slice(from, to).includes(".") && /^-?\d+$/.test(String(value));
  return source.slice(0, from) + (staysFloat ? value.toFixed(1) : String(value)) + source.slice(to);
}
