import { createViewer } from "./diff/viewer.ts";
import { mount } from "./host.ts";
import { createTranscript } from "./transcript.ts";

if (document.body.dataset.page === "transcript") mount(createTranscript());
else mount(createViewer());
