import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { windowsFolder } from "../../core/locations.ts";
import type { WindowFile } from "../../core/protocol.ts";

/** The file by which bridges find this window. */
export class PublishedWindow {
  readonly #folder: string;
  readonly #path: string;

  constructor(agentDir: string) {
    this.#folder = windowsFolder(agentDir);
    this.#path = join(this.#folder, `${process.pid}-${randomBytes(4).toString("hex")}.json`);
  }

  write(content: WindowFile): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    this.#removeStale();
    const draft = `${this.#path}.draft`;
    writeFileSync(draft, JSON.stringify(content), { mode: 0o600 });
    renameSync(draft, this.#path);
  }

  remove(): void {
    rmSync(this.#path, { force: true });
  }

  /** A window that crashed leaves its file behind. */
  #removeStale(): void {
    for (const name of readdirSync(this.#folder)) {
      const path = join(this.#folder, name);
      try {
        const { pid } = JSON.parse(readFileSync(path, "utf8"));
        process.kill(pid, 0);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === "ESRCH") rmSync(path, { force: true });
      }
    }
  }
}
