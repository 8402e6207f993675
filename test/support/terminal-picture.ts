// Draws a terminal's screen, given as text with colour codes, as a PNG.
import { launchBrowser } from "./editor.ts";

const BASIC = "000 c33 3b7 dd3 37d b4b 2ac ddd 777 f55 3d9 ff5 59f d7d 3cf fff".split(" ").map((hex) => `#${hex}`);
const DEFAULTS = { color: "var(--ink)", background: "var(--paper)" };
const PAGES = { dark: "--ink:#ddd;--paper:#181818", light: "--ink:#222;--paper:#fff" };
const SWITCHES = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  7: { inverse: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  27: { inverse: false },
  39: { color: DEFAULTS.color },
  49: { background: DEFAULTS.background },
};

function paletteColour(index) {
  if (index < 16) return BASIC[index];
  const cube = (step) => Math.floor((index - 16) / step) % 6;
  const levels = [36, 6, 1].map((step) => (index >= 232 ? index * 10 - 2312 : cube(step) && cube(step) * 40 + 55));
  return `rgb(${levels})`;
}

function applyCodes(style, [code, ...rest]) {
  if (code === undefined) return style;
  if (code === 0) return applyCodes(DEFAULTS, rest);
  if (SWITCHES[code] || code < 30) return applyCodes({ ...style, ...SWITCHES[code] }, rest);
  const layer = [4, 10].includes(Math.floor(code / 10)) ? "background" : "color";
  let colour = BASIC[(code % 10) + (code >= 90 ? 8 : 0)];
  if (code % 10 === 8) colour = rest.shift() === 5 ? paletteColour(rest.shift()) : `rgb(${rest.splice(0, 3)})`;
  return applyCodes({ ...style, [layer]: colour }, rest);
}

const css = ({ color, background, bold, dim, italic, underline, inverse }) => ({
  color: inverse ? background : color,
  background: inverse ? color : background,
  fontWeight: bold ? "bold" : "",
  fontStyle: italic ? "italic" : "",
  textDecoration: underline ? "underline" : "",
  opacity: dim ? "0.6" : "",
});

export async function drawTerminal(screen, path, theme = "dark") {
  let style = DEFAULTS;
  const runs = `0m${screen}`.split("\x1b[").map((run) => {
    const end = run.indexOf("m");
    style = applyCodes(style, run.slice(0, end).split(";").map(Number));
    return { text: run.slice(end + 1), style: css(style) };
  });
  await using browser = await launchBrowser();
  const page = await browser.newPage();
  await page.setContent(
    `<pre style="${PAGES[theme]};display:inline-block;padding:8px;background:${DEFAULTS.background}"></pre>`,
  );
  await page.locator("pre").evaluate((pre, runs) => {
    pre.style.font = "15px 'DejaVu Sans Mono', monospace";
    for (const { text, style } of runs) {
      const span = pre.appendChild(document.createElement("span"));
      span.textContent = text;
      Object.assign(span.style, style);
    }
  }, runs);
  await page.locator("pre").screenshot({ path });
}
