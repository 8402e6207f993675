import { type MessagePort, parentPort } from "node:worker_threads";
import type { Host } from "./api.ts";
import { Channel } from "./channel.ts";
import { Engine } from "./engine.ts";

const channel: Channel<Host> = new Channel(parentPort as MessagePort, () => engine);
const engine = new Engine(channel.remote);
