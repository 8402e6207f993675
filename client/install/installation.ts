import { randomUUID } from "node:crypto";
import { lstat, mkdir, readdir, readFile, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as Type from "bundled-typebox";
import { Check } from "bundled-typebox/value";

/** This file marks the folder as our copy, and lists the files in it that are ours. */
const RECEIPT = "installed-by-vscode.json";
const Receipt = Type.Object({
  version: Type.String(),
  files: Type.Array(Type.String({ pattern: "^\\w[\\w.-]*$" })),
});

/** Pi finds an extension by these files, so they are written last and removed first. */
const isEntryPoint = (name: string) => Number(name === "index.js" || name === "package.json");

/** The copy of the bridge in Pi's extensions folder, which a plain `pi` loads. */
export class Installation {
  readonly folder: string;
  readonly #source: string;
  readonly #version: string;

  constructor(agentDir: string, source: string, version: string) {
    this.folder = join(agentDir, "extensions", "pi-timeline");
    this.#source = source;
    this.#version = version;
  }

  async isInstalled(): Promise<boolean> {
    return (await this.#receipt()) !== undefined;
  }

  /** Makes the copy, or brings it up to date. Leaves a newer one as it is. */
  async install(): Promise<void> {
    const receipt = await this.#receipt();
    if (receipt && receipt.version.localeCompare(this.#version, "en", { numeric: true }) > 0) return;
    await mkdir(this.folder, { recursive: true });
    if (!receipt && (await readdir(this.folder)).length > 0) {
      throw new Error(`${this.folder} holds files that this extension did not put there. Move them away first`);
    }
    const files = (await readdir(this.#source)).sort((a, b) => isEntryPoint(a) - isEntryPoint(b));
    await this.#put(RECEIPT, Buffer.from(JSON.stringify({ version: this.#version, files })));
    for (const name of files) await this.#put(name, await readFile(join(this.#source, name)));
    await this.#remove(receipt?.files.filter((name) => !files.includes(name)) ?? []);
  }

  /** Removes our files, and the folder if nothing else is in it. */
  async uninstall(): Promise<void> {
    const receipt = await this.#receipt();
    if (!receipt) return;
    await this.#remove([...receipt.files.toReversed(), RECEIPT]);
    const isLink = (await lstat(this.folder)).isSymbolicLink();
    if (!isLink && (await readdir(this.folder)).length === 0) await rmdir(this.folder);
  }

  async #receipt() {
    const receipt: unknown = await readFile(join(this.folder, RECEIPT), "utf8")
      .then(JSON.parse)
      .catch(() => undefined);
    return Check(Receipt, receipt) ? receipt : undefined;
  }

  /** Writes by rename, so that a Pi that is starting never reads half a file. */
  async #put(name: string, bytes: Buffer): Promise<void> {
    const path = join(this.folder, name);
    if ((await readFile(path).catch(() => undefined))?.equals(bytes)) return;
    const draft = `${path}.${randomUUID()}.draft`;
    try {
      await writeFile(draft, bytes);
      await rename(draft, path);
    } finally {
      await rm(draft, { force: true });
    }
  }

  async #remove(names: string[]): Promise<void> {
    for (const name of names) await rm(join(this.folder, name), { force: true });
  }
}
