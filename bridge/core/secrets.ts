import { createHash, timingSafeEqual } from "node:crypto";

const digest = (text: string) => createHash("sha256").update(text).digest();

/** Whether a header holds the secret. The time that it takes says nothing of how near a guess came. */
export const isSecret = (header: string | string[] | undefined, secret: string) =>
  typeof header === "string" && timingSafeEqual(digest(header), digest(secret));
