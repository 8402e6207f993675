// The keys of the changes screen that keep, reject, revert, take, rewind or switch. Which there are depends on the scope.
import type { Action, Picked } from "../../../core/protocol.ts";
import { count, listNames } from "../../../core/words.ts";
import type { BrowserScope, Listing } from "../../engine/browsing/browsing.ts";
import type { FileRow } from "../../engine/browsing/listings.ts";
import type { ShownChange } from "./diff-rows.ts";
import type { Frame, Key } from "./screen.ts";

/** What the cursor is on. */
interface Target {
  listing: Listing;
  file: FileRow | undefined;
  change: ShownChange | undefined;
}

/** A keep's key, or that of the step that a restore made, and the file that it was done in. */
type Done = { path: string | undefined } & ({ keep: string } | { step: string | undefined });

const NO_CHANGE = "The cursor is not in a change. Press n to go to the next one.";

export class Actions {
  readonly #frame: Frame;
  readonly #scope: BrowserScope;
  /** Loads the screen again, and shows the file at `path` or else the next change. */
  readonly #moveOn: (path?: string) => Promise<void>;
  readonly #done: Done[] = [];

  constructor(frame: Frame, scope: BrowserScope, moveOn: (path?: string) => Promise<void>) {
    this.#frame = frame;
    this.#scope = scope;
    this.#moveOn = moveOn;
  }

  keys(target: Target): Key[] {
    const undo: Key[] = this.#done.length > 0 ? [{ keys: ["u"], hint: ["u", "undo"], run: () => this.#undo() }] : [];
    return [...this.#keysOfPlace(target), ...undo];
  }

  #keysOfPlace(target: Target): Key[] {
    const { attempt, prompts } = this.#scope;
    const { listing, file } = target;
    const { prompt } = listing;
    const take = (from: Extract<Action, { op: "take" }>["from"]): Key[] =>
      file
        ? [
            {
              keys: ["t"],
              hint: ["t", "take file"],
              run: () => this.#restore({ op: "take", path: file.path, from }, file),
            },
          ]
        : [];
    if (attempt !== undefined) {
      const run = () => this.#frame.close({ switchTo: attempt });
      return [...take({ attempt }), { keys: ["s"], hint: ["s", "switch to the attempt"], run }];
    }
    if (!prompts) return file ? this.#reviewKeys(target, file) : [];
    if (!prompt) return [];
    if (!prompt.isOnBranch) return take({ key: prompt.key, name: prompt.title });
    const canRevert = file && listing.status !== "undone" && listing.status !== "reverted";
    return [
      ...(canRevert ? this.#revertKeys(prompt.key, file, target.change) : []),
      { keys: ["w"], hint: ["w", "rewind"], run: () => this.#frame.close({ rewind: prompt }) },
    ];
  }

  #reviewKeys({ listing, change }: Target, file: FileRow): Key[] {
    const name = listNames([file.path]);
    const one = change?.item && [{ path: file.path, items: [change.item.id] }];
    const picksOf = (files: FileRow[]) => files.flatMap(({ picked }) => picked ?? []);
    const keep = (picks: Picked[] | undefined, what: string) =>
      picks ? this.#keep(picks, what, file) : this.#frame.say(NO_CHANGE);
    const reject = (files: Picked[] | undefined, asksFirst = false) =>
      files ? this.#restore({ op: "reject", files }, file, asksFirst) : this.#frame.say(NO_CHANGE);
    const all = `the changes to ${count(listing.files.length, "file")}`;
    return [
      { keys: ["k"], hint: ["k/K/A", "keep change/file/all"], run: () => keep(one, `a change to ${name}`) },
      { keys: ["shift+k"], run: () => keep(picksOf([file]), `the changes to ${name}`) },
      { keys: ["shift+a"], run: () => keep(picksOf(listing.files), all) },
      { keys: ["r"], hint: ["r/R/X", "reject change/file/all"], run: () => reject(one) },
      { keys: ["shift+r"], run: () => reject(picksOf([file])) },
      { keys: ["shift+x"], run: () => reject(picksOf(listing.files), true) },
    ];
  }

  #revertKeys(prompt: string, file: FileRow, change: ShownChange | undefined): Key[] {
    const revert = (part: Pick<Extract<Action, { op: "revert" }>, "paths" | "lines">) =>
      this.#restore({ op: "revert", prompt, ...part }, file, !part.paths);
    const paths = [file.path];
    const revertChange = () => {
      if (!change) return this.#frame.say(NO_CHANGE);
      const isAllOfFile = file.picked?.items.length === 1;
      // A file's only hunk is reverted as the file, so that the prompt can show as reverted.
      if (change.lines && !(isAllOfFile && file.kind === "modified")) return revert({ paths, lines: change.lines });
      return isAllOfFile ? revert({ paths }) : this.#frame.say("A name or a mode is reverted with its file. Press R.");
    };
    return [
      { keys: ["r"], hint: ["r/R/X", "revert change/file/prompt"], run: revertChange },
      { keys: ["shift+r"], run: () => revert({ paths }) },
      { keys: ["shift+x"], run: () => revert({}) },
    ];
  }

  async #keep(picks: Picked[], what: string, { path }: FileRow): Promise<void> {
    try {
      this.#done.push({ path, keep: await this.#frame.host.engine.keep(picks) });
      this.#frame.say(`Kept ${what}.`, true);
    } finally {
      await this.#moveOn();
    }
  }

  async #restore(action: Action, { path }: FileRow, asksFirst = false): Promise<void> {
    if (await this.#run(action, asksFirst)) this.#done.push({ path, step: await this.#lastStep() });
    await this.#moveOn();
  }

  async #run(action: Action, asksFirst: boolean): Promise<boolean> {
    const notice = await this.#frame.host.restore(action, asksFirst);
    if (notice) this.#frame.say(notice.text, notice.isDone);
    return notice?.isDone === true;
  }

  async #lastStep(): Promise<string | undefined> {
    return (await this.#frame.host.engine.nextSteps()).undo?.key;
  }

  /** Takes back the last thing that was done on this screen, and never a step that has come since. */
  async #undo(): Promise<void> {
    const { host } = this.#frame;
    const done = this.#done.at(-1);
    if (!done) return;
    if ("keep" in done) {
      this.#frame.say(`Took back the keep in ${listNames(await host.engine.takeBackKeep(done.keep), 2)}.`, true);
    } else {
      if (host.isBusy()) return this.#frame.say("Files cannot be restored while Pi is working.");
      if (done.step !== (await this.#lastStep())) return this.#frame.say("That is no longer the last step.");
      if (!(await this.#run({ op: "undo", count: 1 }, false))) return;
    }
    this.#done.pop();
    await this.#moveOn(done.path);
  }
}
