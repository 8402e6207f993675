import { randomUUID } from "node:crypto";
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/words.ts";
import { COMMANDS, type Command, type CommandName, type CommandParts } from "./commands.ts";
import { tell } from "./display.ts";

/** Puts our commands into Pi, out of the way of another package's that have the same names. */
export class CommandRegistry {
  readonly #pi: ExtensionAPI;
  readonly #names = new Map<CommandName, string>();
  readonly #jobs = new Map<string, (ctx: ExtensionCommandContext) => Promise<void>>();

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  nameOf(command: CommandName): string {
    return `/${this.#names.get(command) ?? command}`;
  }

  /** Pi would rename two commands of one name, and send the plain name to the model as text. */
  register(parts: CommandParts): void {
    const others = this.#pi.getCommands().filter(({ source }) => source === "extension");
    const clashes: { command: CommandName; owner: string }[] = [];
    for (const command of Object.keys(COMMANDS) as CommandName[]) {
      const other = others.find(({ name }) => name.replace(/:\d+$/, "") === command)?.sourceInfo;
      if (other)
        clashes.push({
          command,
          owner: other.origin === "package" && other.source !== "cli" ? other.source : other.path,
        });
      const name = other ? `timeline-${command}` : command;
      this.#names.set(command, name);
      const { description, complete }: Command = COMMANDS[command];
      this.#pi.registerCommand(name, {
        description,
        ...(complete && { getArgumentCompletions: (typed) => complete(typed, parts).catch(() => null) }),
        handler: (args, ctx) => this.#handle(command, args.trim(), ctx, parts),
      });
    }
    for (const [owner, taken] of Map.groupBy(clashes, (clash) => clash.owner)) {
      const theirs = taken.map(({ command }) => `/${command}`).join(", ");
      const ours = taken.map(({ command }) => this.nameOf(command)).join(", ");
      parts.timeline.warnOnce(`${owner} also has ${theirs}. For Pi Timeline's, use ${ours}, or remove that package.`);
    }
  }

  async #handle(command: CommandName, args: string, ctx: ExtensionCommandContext, parts: CommandParts): Promise<void> {
    const job = this.#jobs.get(args);
    this.#jobs.delete(args);
    if (job) return job(ctx);
    try {
      await parts.timeline.offered;
      parts.timeline.catchUp();
      if (!parts.timeline.isBusy) parts.timeline.reopenIfBroken();
      await parts.dialogs.asOurOwn(() => COMMANDS[command].run(args, ctx, parts));
    } catch (error) {
      if (!parts.timeline.isClosed) tell(ctx, `${this.nameOf(command)} failed: ${messageOf(error)}.`, "warning");
    }
  }

  /** Only a command's context can move in the tree or fork, so a window's request goes through one of ours. */
  inCommand<T>(work: (ctx: ExtensionCommandContext) => Promise<T>): Promise<T> {
    const rewind = this.#pi.getCommands().find(({ description }) => description === COMMANDS.rewind.description);
    if (!rewind) return Promise.reject(new Error("Pi has not registered the /rewind command"));
    const ticket = randomUUID();
    return new Promise((resolve, reject) => {
      this.#jobs.set(ticket, (ctx) => work(ctx).then(resolve, reject));
      this.#pi.sendUserMessage(`/${rewind.name} ${ticket}`, { expandPromptTemplates: true });
    });
  }
}
