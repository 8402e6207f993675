import { workerData } from "node:worker_threads";
import { Disk } from "../fs/disk.ts";
import type { Listed, ListerData } from "./lister.ts";
import { readListing } from "./listing.ts";

const { root, platform, mostNames, port } = workerData as ListerData;
const disk = new Disk(root, platform, 0);

port.on("message", (folders: string[]) => {
  port.postMessage(folders.map((folder): Listed => [folder, readListing(disk, folder, mostNames)]));
});
