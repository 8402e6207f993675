// A real VS Code (code-server in Chromium) with pi-timeline.vsix installed. A boot takes seconds: share one per file.
//
//   const project = createProject({ after }, { "a.txt": "one\n" });      // `after` from node:test
//   const editor = await startEditor(project, { settings: { … } });
//   test("…", async (t) => {
//     const pi = await startPi(project);                                 // same home, so it finds this window
//     await pi.prompt("Change it", write("a.txt", "two\n"));
//     await editor.showContainer("Pi Timeline");
//     await editor.row("Timeline", /Change it/).click();
//     await editor.command("Pi Timeline: Undo");
//   });
//
// `pi` in the editor's terminals is the real Pi with the scripted model: see `teach` in script.ts. For a clean
// workspace in one test: `await editor.open(createProject(t, files, { home: project.home }))`.
// Names are strings (a part of the text) or regular expressions. `editor.page` is Playwright's page.

import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { chromium } from "playwright-core";
import { createProfile, startCodeServer } from "./code-server.ts";
import { findProgram } from "./programs.mjs";
import { eventually, PATIENCE_MS, shows, until } from "./wait.ts";

/** Built-in extensions that no test uses, and whose start takes seconds. One that must run in the browser does not run. */
const UNUSED = [
  "typescript-language-features",
  "json-language-features",
  "emmet",
  "github",
  "github-authentication",
  "debug-auto-launch",
  "merge-conflict",
];
const FEWER_EXTENSIONS = {
  "remote.extensionKind": Object.fromEntries(UNUSED.map((name) => [`vscode.${name}`, ["ui"]])),
};

const exactly = (text) => new RegExp(`^${RegExp.escape(text)}$`, "i");
const encodeAsEditor = (name) =>
  encodeURIComponent(name).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
const tidy = (text) => text.replace(/\s+/g, " ").trim();

/** Runs in the page. */
function paste(element, text) {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  element.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}

/** Runs in the page. A user moves the pointer off a tooltip that covers their target; Playwright would wait for ever. */
function letClicksThroughTooltips() {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(".context-view:has(.workbench-hover), .context-view .workbench-hover { pointer-events: none }");
  document.adoptedStyleSheets.push(sheet);
}

/** Options: `settings` (VS Code's) or a whole `profile`, `env`, and those of `openWindow`. */
export async function startEditor(project, options = {}) {
  const { settings, env, profile = createProfile(project, { ...FEWER_EXTENSIONS, ...settings }) } = options;
  const server = await startCodeServer(project, profile, { ...project.env, ...env });
  return openWindow(project, { ...options, ...server, profile });
}

/** Logs in to a running server and opens the project. `scale` is that of screenshots. */
export async function openWindow(project, { url, password, profile, width = 1400, height = 900, scale = 1 }) {
  const browser = await launchBrowser();
  project.defer(() => browser.close());
  const context = await browser.newContext({
    viewport: { width, height },
    deviceScaleFactor: scale,
    permissions: ["clipboard-read", "clipboard-write"],
  });
  context.setDefaultTimeout(PATIENCE_MS);
  await context.request.post(`${url}login`, { form: { password }, maxRedirects: 0 });
  await context.addInitScript(letClicksThroughTooltips);
  const page = await context.newPage();
  page.on("dialog", (dialog) => dialog.accept());

  const quickInput = page.locator(".quick-input-widget input[type=text]");
  const quickRows = page.locator(".quick-input-list .monaco-list-row");
  const quickRow = (name) => quickRows.filter({ has: page.locator(".label-name", { hasText: name }) }).first();
  const terminal = page.locator(".terminal-wrapper.active").filter({ visible: true }).last();
  const ready = () => page.locator(".monaco-workbench .statusbar-item#status\\.problems").waitFor();

  /** Pi's keyboard protocol reports keys, so a capital without its Shift would arrive as a small letter. */
  const pressKey = (key) => (/[A-Z]/.test(key) ? page.keyboard.press(`Shift+${key}`) : page.keyboard.type(key));

  /** Typed text would go into a file if the palette lost the focus meanwhile. */
  async function setQuickInput(text) {
    await quickInput.waitFor({ timeout: 2000 });
    await quickInput.evaluate(
      (input, value) => Object.assign(input, { value }).dispatchEvent(new Event("input")),
      text,
    );
  }

  /** Opens the palette with a text. Tries again, as a starting terminal or webview may take the focus away. */
  async function search(text, name) {
    await until(
      async () => {
        if (!(await quickInput.isVisible())) await page.keyboard.press("F1");
        await setQuickInput("?");
        await setQuickInput(text);
        await quickRow(name).waitFor({ timeout: 2000 });
        await quickRow(name).click({ timeout: 5000 });
        return true;
      },
      () => `"${text}" in the palette`,
    );
  }

  const editor = {
    page,
    /** Changes settings; they apply shortly after. */
    configure: profile.configure,
    screenshot: (path) => page.screenshot({ path }),

    /** Shows another project's folder in this window. */
    async open({ cwd }) {
      await page.goto(`${url}?folder=${encodeURIComponent(cwd)}`);
      await ready();
    },
    async reload() {
      await Promise.all([page.waitForEvent("load"), editor.command("Developer: Reload Window")]);
      await ready();
    },

    /** Runs the palette's command with exactly this title, waiting until it is offered. */
    command: (title) => search(`>${title}`, exactly(title)),
    /** The titles that the palette offers now for a text. */
    async commands(text) {
      await page.keyboard.press("F1");
      await quickInput.fill(`>${text}`);
      await quickRow(new RegExp(`${RegExp.escape(text)}|No matching`, "i")).waitFor();
      const titles = await quickRows.locator(".label-name").allInnerTexts();
      await page.keyboard.press("Escape");
      return titles.filter((title) => title.includes(text));
    },
    /** Chooses in an open quick pick. */
    pick: (name) => quickRows.filter({ hasText: name }).first().click(),
    /** Opens a text file by "Go to File". */
    async openFile(path) {
      await search(path, exactly(basename(path)));
      await editor.activeTab(basename(path)).waitFor();
      const file = `.monaco-editor[data-uri$="/${encodeAsEditor(basename(path))}"]`;
      await page.locator(`.editor-group-container.active ${file} .view-line`).first().waitFor();
    },
    activeTab: (name) => page.locator(".editor-group-container.active .tab.active", { hasText: name }),

    /** Opens a container of the activity bar, if it is not open. */
    async showContainer(name) {
      const tab = page.locator(".activitybar").getByRole("tab", { name });
      if ((await tab.getAttribute("aria-selected")) !== "true") await tab.click();
    },
    /** The view with this title in the side bar. */
    view: (title) => page.locator(".sidebar .pane", { has: page.locator("h3.title", { hasText: exactly(title) }) }),
    row: (view, name) => editor.view(view).getByRole("treeitem").filter({ hasText: name }).first(),
    /** The label and description of each row that is in sight, from the top. */
    async rows(view) {
      const rows = await editor
        .view(view)
        .getByRole("treeitem")
        .evaluateAll((all) =>
          all.map((row) => ({
            index: Number(row.dataset.index),
            text: [...row.querySelectorAll(".label-name, .label-description")].map((e) => e.textContent).join(" "),
          })),
        );
      return rows.sort((a, b) => a.index - b.index).map(({ text }) => tidy(text));
    },
    /** Clicks a button that shows when the pointer is over a row or a view. */
    async clickAction(rowOrView, name) {
      await rowOrView.hover();
      await rowOrView.getByRole("button", { name }).first().click();
    },
    /** Chooses from the context menu of a locator. A menu is as of when it opened, so it is opened until it has the item. */
    async contextMenu(target, name) {
      await eventually(async () => {
        if (await page.getByRole("menu").first().isVisible()) await page.keyboard.press("Escape");
        await target.click({ button: "right" });
        await page.getByRole("menuitem", { name }).first().hover({ timeout: 3000 });
      });
      // A menu ignores clicks just after it opens, but not keys.
      await page.keyboard.press("Enter");
    },

    toast: (text) => page.locator(".notification-toast", { hasText: text }).first(),
    dialog: () => page.locator(".monaco-dialog-box"),
    answerDialog: (name) => editor.dialog().getByRole("button", { name }).first().click(),
    statusItem: (text) => page.locator(".statusbar-item", { hasText: text }).first(),
    webview: () => page.frameLocator("iframe.webview.ready").frameLocator("#active-frame"),

    /** The lines in sight in a text editor. Sides of a diff: ".editor.original", ".editor.modified". */
    async lines(selector = ".editor-group-container.active") {
      const lines = await page
        .locator(`${selector} .lines-content > .view-lines > .view-line`)
        .evaluateAll((all) => all.map((line) => ({ top: line.offsetTop, text: line.textContent })));
      return lines.sort((a, b) => a.top - b.top).map(({ text }) => text.replaceAll("\u00a0", " "));
    },

    terminalText: async () =>
      (await terminal.locator(".xterm-rows > div").allTextContents()).join("\n").replaceAll("\u00a0", " "),
    waitForTerminal: (wanted) =>
      until(
        async () => shows(await editor.terminalText(), wanted),
        async () => `${wanted} in this terminal:\n${await editor.terminalText()}`,
      ),
    /** Types a line into the terminal in sight. Pi is ready for it once it shows "scripted-model". */
    async typeInTerminal(line) {
      await terminal.locator("textarea").focus();
      // A slash command is pasted: typed this fast, Enter may take a suggestion for its first letters.
      if (line.startsWith("/")) await terminal.locator("textarea").evaluate(paste, line);
      else for (const key of line) await pressKey(key);
      await page.keyboard.press("Enter");
    },

    /** "dark", "light" or "high-contrast". */
    async theme(kind) {
      const [name, marker] = {
        dark: ["Dark Modern", "vs-dark"],
        light: ["Light Modern", "vs"],
        "high-contrast": ["Default High Contrast", "hc-black"],
      }[kind];
      profile.configure({ "workbench.colorTheme": name });
      await page.locator(`.monaco-workbench.${marker}`).waitFor();
    },

    /** The text of the log files whose path contains `name`, such as an output channel's or "remoteexthost". */
    log(name) {
      const folder = join(profile.folder, "data/logs");
      const files = readdirSync(folder, { recursive: true }).filter((f) => f.includes(name) && f.endsWith(".log"));
      return files.map((file) => readFileSync(join(folder, file), "utf8")).join("\n");
    },
  };
  await editor.open(project);
  return editor;
}

/** A headless Chromium that can reach only this machine. */
export const launchBrowser = () =>
  chromium.launch({
    executablePath: findProgram("chromium"),
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
