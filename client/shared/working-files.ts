import { join, relative } from "node:path";
import { Uri, workspace } from "vscode";
import { realPath } from "../../core/locations.ts";
import { contains } from "../../core/paths.ts";

// History holds real paths, but a window's folder may have been opened through a link.

const realPaths = new Map<string, string>();

function folders(): { shown: string; real: string }[] {
  return (workspace.workspaceFolders ?? []).map(({ uri: { fsPath: shown } }) => {
    const real = realPaths.get(shown) ?? realPath(shown);
    realPaths.set(shown, real);
    return { shown, real };
  });
}

function respell(file: string, from: "shown" | "real", to: "shown" | "real"): string {
  const folder = folders().find((spellings) => contains(spellings[from], file));
  return folder ? join(folder[to], relative(folder[from], file)) : file;
}

/** The URI by which this window knows the file at a real path. */
export const windowUri = (file: string) => Uri.file(respell(file, "real", "shown").toWellFormed());

/** The way back from `windowUri`. */
export const realPathOf = (uri: Uri) => respell(uri.fsPath, "shown", "real");
