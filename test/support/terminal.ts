// A real Pi with its terminal UI, in a private tmux server. It is stopped when the test ends.
//
//   const terminal = await startTerminal(project, { columns: 80 });   // also the options of startPi
//   await terminal.prompt("Add a file", write("a.txt", "one\n"));
//   await terminal.submit("/rewind");
//   await terminal.waitFor(/Add a file/);
//   terminal.press("Down", "Enter");                                  // tmux's key names: F8, Escape, C-c, BTab
//   await terminal.screenshot("/tmp/rewind.png");
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { piArguments } from "./pi.ts";
import { findProgram } from "./programs.mjs";
import { teach } from "./script.ts";
import { shows, until } from "./wait.ts";

let started = 0;

export async function startTerminal(project, options = {}) {
  const { columns = 100, rows = 30, cwd = project.cwd } = options;
  const base = join(project.root, `tmux-${++started}`);
  const env = { ...project.env, COLORTERM: "truecolor", MODEL_SETTLED_LOG: `${base}.settled`, ...options.env };
  const tmux = (...args) =>
    execFileSync(findProgram("tmux"), ["-u", "-S", base, "-f", `${base}.conf`, ...args], { env, encoding: "utf8" });
  const settledPrompts = () => readFileSync(env.MODEL_SETTLED_LOG).length;

  project.settings({ quietStartup: true, ...options.settings });
  project.write({
    [env.MODEL_SETTLED_LOG]: "",
    [`${base}.conf`]: "set -g status off\nset -g remain-on-exit on\nset -s extended-keys on\nset -s escape-time 0\n",
  });
  const size = (x, y) => ["-x", String(x), "-y", String(y)];
  tmux("new-session", "-d", "-c", cwd, ...size(columns, rows), "env", "pi", ...piArguments(options));
  const pane = (field) => Number(tmux("display-message", "-p", `#{pane_${field}}`));
  project.defer(async () => {
    if (!pane("dead")) process.kill(pane("pid"), "SIGKILL");
    await until(() => pane("dead"));
    tmux("kill-server");
  });

  const terminal = {
    screen: () => tmux("capture-pane", "-p"),
    /** With the codes of its colours. */
    styledScreen: () => tmux("capture-pane", "-p", "-e", "-N"),
    type: (text) => void tmux("send-keys", "-l", "--", text),
    press: (...keys) => void tmux("send-keys", ...keys),
    resize: (x, y) => void tmux("resize-window", ...size(x, y)),

    /** Waits for a string or a regular expression, and returns the screen. It is read twice, as a frame comes in parts. */
    waitFor: (wanted) =>
      until(
        () => [terminal.screen()].find((screen) => shows(screen, wanted) && screen === terminal.screen()),
        () => `${wanted} on this screen:\n${terminal.screen()}`,
      ),
    waitForGone: (unwanted) =>
      until(
        () => !shows(terminal.screen(), unwanted),
        () => `${unwanted} to leave this screen:\n${terminal.screen()}`,
      ),

    /** Pastes a line, which opens no completion menu, and presses Enter. */
    async submit(text) {
      terminal.type(`\x1b[200~${text}\x1b[201~`);
      terminal.press("Enter");
    },

    /** Runs a prompt to its end. */
    async prompt(text, ...turns) {
      teach(project, text, ...turns);
      const before = settledPrompts();
      await terminal.submit(text);
      await until(
        () => settledPrompts() > before,
        () => `the end of "${text}":\n${terminal.screen()}`,
      );
    },

    async screenshot(path) {
      const { drawTerminal } = await import("./terminal-picture.ts");
      await drawTerminal(terminal.styledScreen(), path, options.settings?.theme);
    },
  };
  await terminal.waitFor("scripted-model");
  return terminal;
}
