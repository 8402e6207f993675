import { type MessagePort, parentPort } from "node:worker_threads";
import { Channel } from "../../core/rpc.ts";
import type { Host } from "./api.ts";
import { Engine } from "./engine.ts";

// A buffer that shares a pool cannot be freed alone, and keeps the whole pool alive. This holds for our thread only.
Buffer.poolSize = 1024;

const channel: Channel<Host> = new Channel(parentPort as MessagePort, () => engine);
const engine = new Engine(channel.remote);
