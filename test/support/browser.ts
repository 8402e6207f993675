import { chromium } from "playwright-core";
import { findProgram } from "../../scripts/programs.mjs";

/** A headless Chromium that can reach only this machine. */
export const launchBrowser = () =>
  chromium.launch({
    executablePath: findProgram("chromium"),
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
