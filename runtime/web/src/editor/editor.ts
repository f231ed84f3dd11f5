// CodeMirror, set up for modes. It is a bundle of its own, which the console loads when it needs it.

import {
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  completeAnyWord,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import {
  defaultKeymap,
  history,
  historyField,
  historyKeymap,
  indentWithTab,
} from "@codemirror/commands";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  StreamLanguage,
  syntaxHighlighting,
  syntaxTree,
} from "@codemirror/language";
import { json } from "@codemirror/legacy-modes/mode/javascript";
import { lua } from "@codemirror/legacy-modes/mode/lua";
import { xml } from "@codemirror/legacy-modes/mode/xml";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { unifiedMergeView } from "@codemirror/merge";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { Annotations } from "./annotations.js";

export interface Problem {
  line: number;
  message: string;
}

const LOOK = [
  EditorView.theme(
    {
      "&": { height: "100%", fontSize: "13px" },
      "&.cm-focused": { outline: "none" },
      ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.55" },
      ".cm-gutters": { background: "var(--panel)", border: "none", color: "var(--faint)" },
      ".cm-activeLine": { background: "#ffffff08" },
      ".cm-tooltip, .cm-panels": { background: "var(--raised)", color: "var(--text)" },
      ".cm-completionInfo": { whiteSpace: "pre-wrap" },
      "&.cm-editor .cm-collapsedLines": { background: "var(--raised)", color: "var(--faint)" },
    },
    { dark: true },
  ),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.atom, tags.tagName], color: "#d59bff" },
      { tag: tags.string, color: "var(--accent)" },
      { tag: tags.number, color: "var(--moon)" },
      { tag: tags.comment, color: "var(--faint)", fontStyle: "italic" },
      { tag: [tags.standard(tags.variableName), tags.propertyName], color: "#8fb8ff" },
    ]),
  ),
  lineNumbers(),
  EditorView.lineWrapping,
];

const LUA = StreamLanguage.define(lua);

function languageOf(file: string): Extension {
  if (file.endsWith(".lua")) return LUA;
  if (/\.(json|tmj|tsj|tj)$/.test(file)) return StreamLanguage.define(json);
  return /\.(tmx|tsx|tx|svg)$/.test(file) ? StreamLanguage.define(xml) : [];
}

let annotations = new Annotations({});

/** `files` are those of scripts/lib. */
export function learn(files: Record<string, string>): void {
  annotations = new Annotations(files);
}

async function complete(context: CompletionContext): Promise<CompletionResult | null> {
  const required = context.matchBefore(/require[ (]*["'][\w.]*/);
  if (required) {
    const from = required.from + required.text.search(/["']/) + 1;
    return { from, options: annotations.modules.map((label) => ({ label, type: "namespace" })) };
  }
  const typed = context.matchBefore(/[A-Za-z_]\w*(?:\.\w+)*(?:[.:]\w*)?/);
  if (!typed || /comment|string/.test(syntaxTree(context.state).resolveInner(context.pos, -1).name))
    return null;
  const chain = typed.text.split(/[.:]/);
  const word = chain.pop() ?? "";
  // Enter after `end` or `then` is a new line, not a choice.
  if (chain.length === 0 && /^(do|else|end|false|nil|repeat|return|then|true)$/.test(word))
    return null;
  const from = context.pos - word.length;
  const owner =
    chain.length > 0 ? annotations.ownerOf(chain, context.state.sliceDoc(0, from)) : undefined;
  const isCall = typed.text.includes(":");
  // After the colon of something unknown, it is most likely a player or an entity.
  const owners = chain.length === 0 || owner ? [owner] : isCall ? ["Entity", "Player"] : [];
  const options = owners
    .flatMap((each) => annotations.membersOf(each))
    .filter(({ kind }) => (kind === "method") === isCall)
    .map(({ name, kind, detail, about }) => ({
      label: name,
      type: kind,
      detail,
      info: about || undefined,
      boost: 1,
    }));
  const words = owner ? [] : ((await completeAnyWord(context))?.options ?? []);
  const unknown = words.filter((each) => !options.some(({ label }) => label === each.label));
  return { from, options: [...options, ...unknown] };
}

/** In a shadow root CodeMirror needs no <style>, which the pages' content policy forbids. */
function mount(host: HTMLElement, state: EditorState): EditorView {
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  return new EditorView({ state, parent: root, root });
}

/**
 * Several lines that come as one input, as from dictation. CodeMirror would read them back from the
 * page, and can then lose an empty line at the top of what it has drawn.
 */
const LINES_AT_ONCE = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || !data?.includes("\n")) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input", scrollIntoView: true });
    return true;
  },
});

const KEPT_FIELDS = { history: historyField };

/** By file: the cursor and what can be undone, which outlast a look at another file or page. */
const left = new Map<string, EditorState>();

function stateOf(file: string, text: string, extensions: Extension): EditorState {
  const earlier = left.get(file);
  return earlier?.doc.toString() === text
    ? EditorState.fromJSON(earlier.toJSON(KEPT_FIELDS), { extensions }, KEPT_FIELDS)
    : EditorState.create({ doc: text, extensions });
}

export class Editor {
  private readonly view: EditorView;

  constructor(
    host: HTMLElement,
    private readonly file: string,
    text: string,
    onChange: (text: string) => void,
  ) {
    const extensions = [
      LOOK,
      languageOf(file),
      file.endsWith(".lua") ? autocompletion({ override: [complete] }) : [],
      history(),
      drawSelection(),
      highlightActiveLine(),
      highlightSelectionMatches(),
      indentOnInput(),
      bracketMatching(),
      closeBrackets(),
      lintGutter(),
      LINES_AT_ONCE,
      keymap.of([
        ...closeBracketsKeymap,
        ...defaultKeymap,
        ...historyKeymap,
        ...searchKeymap,
        indentWithTab,
      ]),
      EditorView.contentAttributes.of({ "aria-label": file }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged) onChange(state.doc.toString());
      }),
    ];
    this.view = mount(host, stateOf(file, text, extensions));
    const cursor = this.view.state.selection.main;
    this.view.dispatch({ effects: EditorView.scrollIntoView(cursor, { y: "center" }) });
  }

  /** As an edit, so that it can be undone. */
  setText(text: string): void {
    const { doc, selection } = this.view.state;
    if (text === doc.toString()) return;
    const anchor = Math.min(selection.main.head, text.length);
    this.view.dispatch({
      changes: { from: 0, to: doc.length, insert: text },
      selection: { anchor },
    });
  }

  showProblems(problems: Problem[]): void {
    const marks = problems.map(({ line, message }) => {
      const { from, to, text } = this.line(line);
      return {
        from: from + Math.max(0, text.search(/\S/)),
        to,
        message,
        severity: "error" as const,
      };
    });
    this.view.dispatch(setDiagnostics(this.view.state, marks));
  }

  goTo(line: number): void {
    const anchor = this.line(line).from;
    this.view.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: "center" }),
    });
    this.view.focus();
  }

  destroy(): void {
    left.set(this.file, this.view.state);
    this.view.destroy();
  }

  private line(number: number) {
    const { doc } = this.view.state;
    return doc.line(Math.min(Math.max(number, 1), doc.lines));
  }
}

/** Returns how to take it away. */
export function showDifference(
  host: HTMLElement,
  file: string,
  before: string,
  after: string,
): () => void {
  const extensions = [
    LOOK,
    languageOf(file),
    EditorState.readOnly.of(true),
    EditorView.editable.of(false),
    unifiedMergeView({ original: before, mergeControls: false, collapseUnchanged: { margin: 3 } }),
  ];
  const view = mount(host, EditorState.create({ doc: after, extensions }));
  return () => view.destroy();
}
