// Draws pending changes in the ordinary editor: a tint on their lines, what they removed, and buttons above each.
import {
  CodeLens,
  type DecorationOptions,
  DecorationRangeBehavior,
  Disposable,
  EventEmitter,
  languages,
  MarkdownString,
  OverviewRulerLane,
  Range,
  type TextDocument,
  type TextEditor,
  ThemeColor,
  window,
  workspace,
} from "vscode";
import { type PendingHunk, type PendingItem, pick } from "../../core/review/pending.ts";
import { sizeOf } from "../../core/text/hunks.ts";
import { changedWhile, clip, count, firstLine, printable } from "../../core/words.ts";
import { capitalised, joined, UNSURE_DETAIL } from "../shared/format.ts";
import { asPlainText } from "../shared/messages.ts";
import type { Decisions, RejectState } from "./decisions.ts";
import { describePrompts, fileItemsOf, type ListedFile, lasting, placesOf } from "./listed-file.ts";
import type { PendingFiles } from "./pending-files.ts";

const SETTING = "piTimeline.reviewMarks";

/** VS Code makes a style rule for each text after a line, so only this many, from the top, are spelled out. */
const MOST_EXCERPTS = 200;
const EXCERPT_LENGTH = 80;
const HOVER_LINES = 40;

const color = (id: string) => new ThemeColor(id);

function createStyles() {
  const create = window.createTextEditorDecorationType;
  const lines = { isWholeLine: true, overviewRulerLane: OverviewRulerLane.Left };
  const removal = (borderWidth: string) =>
    create({
      ...lines,
      borderWidth,
      borderStyle: "solid",
      borderColor: color("editorGutter.deletedBackground"),
      overviewRulerColor: color("editorOverviewRuler.deletedForeground"),
    });
  return {
    added: create({
      ...lines,
      backgroundColor: color("diffEditor.insertedLineBackground"),
      // High-contrast themes have a border colour in place of the background.
      borderWidth: "0 0 0 3px",
      borderStyle: "solid",
      borderColor: color("diffEditor.insertedTextBorder"),
      overviewRulerColor: color("editorOverviewRuler.addedForeground"),
    }),
    rejected: create({ isWholeLine: true, opacity: "0.5", textDecoration: "line-through" }),
    removedAbove: removal("1px 0 0 0"),
    removedBelow: removal("0 0 1px 0"),
    excerpt: create({
      rangeBehavior: DecorationRangeBehavior.ClosedOpen,
      after: {
        margin: "0 0 0 3ch",
        color: color("foreground"),
        backgroundColor: color("diffEditor.removedLineBackground"),
      },
    }),
  };
}

type Marks = Record<keyof ReturnType<typeof createStyles>, DecorationOptions[]>;

/**
 * What a hunk removed, as text after its lines, or after the line above the gap. The last has a count of those that did
 * not fit, and each has them all in its hover.
 */
function excerptsOf({ removed, after }: PendingHunk, document: TextDocument, room: number): DecorationOptions[] {
  const shown = removed.slice(0, HOVER_LINES).map((one) => `-${printable(clip(one.replaceAll("\t", "  "), 200))}`);
  const hoverMessage = new MarkdownString().appendCodeblock(shown.join("\n"), "diff");
  if (removed.length > shown.length) hoverMessage.appendText(`and ${removed.length - shown.length} more`);
  const first = Math.max(0, after.start - Number(sizeOf(after) === 0));
  const texts = removed.slice(0, Math.max(1, Math.min(sizeOf(after), HOVER_LINES, room)));
  return texts.map((text, at) => {
    const { end } = document.lineAt(Math.min(first + at, document.lineCount - 1)).range;
    const more = at === texts.length - 1 && removed.length > texts.length && `… ${removed.length - texts.length} more`;
    const words = room > 0 ? joined(" ", firstLine(text, EXCERPT_LENGTH) || "(blank line)", more) : "…";
    return {
      range: new Range(end, end),
      hoverMessage,
      renderOptions: { after: { contentText: `\u00a0− ${words}\u00a0` } },
    };
  });
}

function marksOf(file: ListedFile | undefined, document: TextDocument, decisions: Decisions): Marks {
  const marks: Marks = { added: [], rejected: [], removedAbove: [], removedBelow: [], excerpt: [] };
  const lines = (start: number, end: number) => ({ range: new Range(start, 0, end - 1, Number.MAX_SAFE_INTEGER) });
  if (!file) return marks;
  const [rejects, selections] = [decisions.rejectsIn(file), decisions.selectionsIn(file)];
  const mark = (style: keyof Marks, start: number, end: number) => end > start && marks[style].push(lines(start, end));
  const tint = ({ id }: PendingItem, start: number, end: number) => {
    const only = selections.get(id) ?? { start, end };
    mark("added", start, only.start);
    mark(rejects.has(id) ? "rejected" : "added", Math.max(start, only.start), Math.min(end, only.end));
    mark("added", only.end, end);
  };
  if (file.whole) tint(file.whole, 0, file.counts?.added ?? 0);
  for (const hunk of file.hunks) {
    const { start, end } = hunk.after;
    tint(hunk, start, end);
    if (hunk.removed.length === 0) continue;
    marks.excerpt.push(...excerptsOf(hunk, document, MOST_EXCERPTS - marks.excerpt.length));
    if (end > start) continue;
    if (start === 0) marks.removedAbove.push(lines(0, 1));
    else marks.removedBelow.push(lines(start - 1, start));
  }
  return marks;
}

function lensesOf(file: ListedFile, document: TextDocument, rejects: Map<string, RejectState>, session?: string) {
  const labels = new Map(fileItemsOf(file).map(({ item, label }) => [item, label]));
  const hunks = new Map<PendingItem, PendingHunk>(file.hunks.map((hunk) => [hunk, hunk]));
  return placesOf(file).flatMap(({ item, line }) => {
    const lens = (title: string, tooltip: string, command?: string, ...args: unknown[]) =>
      new CodeLens(new Range(line, 0, line, 0), {
        // A lens drops an ordinary space after an icon.
        title: title.replace(/^(\$\(.+?\)) /, "$1\u00a0"),
        tooltip,
        command: command ? `piTimeline.${command}` : "",
        arguments: args,
      });
    const target = { picks: [lasting(file, pick(file, [item]))] };
    const [label, hunk, state] = [labels.get(item), hunks.get(item), rejects.get(item.id)];
    const heading = label ? [lens(asPlainText(printable(label)), "")] : [];
    if (state === "running") return [...heading, lens("$(loading~spin) Rejecting…", "")];
    if (state === "waiting") {
      const waiting = lens("$(watch) Reject is waiting for Pi to finish", "");
      return [...heading, waiting, lens("Cancel", "Leave this change pending", "cancelRejects", target)];
    }
    const last = hunk ? Math.max(line, hunk.after.end - 1) : line;
    const lines = document.validateRange(new Range(line, 0, last, Number.MAX_SAFE_INTEGER));
    const removed = hunk?.removed.length ?? 0;
    const titles = item.prompts.map(({ title }) => capitalised(title)).join("\n");
    return [
      ...heading,
      lens("$(check) Keep", "Keep this change", "keep", target),
      lens("$(discard) Reject", "Take this change out of the file", "reject", target),
      lens("$(comment) Comment", "Write a comment for Pi on these lines", "comment", document.uri, lines),
      removed > 1 &&
        lens(`${count(removed, "line")} removed`, "Show them here", "peekRemoved", document.uri, last, item.id),
      item.unsure !== undefined && lens(`$(unverified) ${asPlainText(changedWhile(item.unsure))}`, UNSURE_DETAIL),
      lens(asPlainText(describePrompts(item, session)), titles, "showPromptsOfChange", item.prompts, file.path),
    ].filter((one) => one !== false);
  });
}

export function registerMarks(files: PendingFiles, decisions: Decisions): Disposable {
  const styles = createStyles();
  const lensesChanged = new EventEmitter<void>();
  const isOn = (document: TextDocument) => workspace.getConfiguration(undefined, document).get(SETTING, true);
  /** What each editor's marks were drawn from. */
  const drawn = new WeakMap<TextEditor, { file: ListedFile | undefined; details: string }>();

  /** Returns whether anything changed. */
  function draw(editor: TextEditor): boolean {
    const { document } = editor;
    // The sides of a diff have no column, and have colours of their own.
    if (editor.viewColumn === undefined || !files.isInStep(document)) return false;
    const pending = files.get(files.pathOf(document.uri));
    const file = pending && isOn(document) ? pending : undefined;
    const rejects = file ? decisions.rejectsIn(file) : new Map();
    const details = file ? JSON.stringify([document.version, ...rejects]) : "";
    const last = drawn.get(editor);
    if (last?.file === file && (last?.details ?? "") === details) return false;
    drawn.set(editor, { file, details });
    const marks = marksOf(file, document, decisions);
    for (const [name, style] of Object.entries(styles)) editor.setDecorations(style, marks[name as keyof Marks]);
    return true;
  }

  function drawAll(): void {
    if (window.visibleTextEditors.filter(draw).length > 0) lensesChanged.fire();
  }

  async function provideCodeLenses(document: TextDocument): Promise<CodeLens[]> {
    const file = isOn(document) ? await files.inDocument(document) : undefined;
    return file ? lensesOf(file, document, decisions.rejectsIn(file), files.session?.id) : [];
  }

  return Disposable.from(
    ...Object.values(styles),
    lensesChanged,
    languages.registerCodeLensProvider(
      { scheme: "file" },
      { provideCodeLenses, onDidChangeCodeLenses: lensesChanged.event },
    ),
    files.onDidChange(drawAll),
    decisions.onDidChange(drawAll),
    // VS Code asks for the lenses of a file that it opens, and would put that off if it were told of a change.
    window.onDidChangeVisibleTextEditors((editors) => editors.filter(draw)),
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration(SETTING) && drawAll()),
  );
}
