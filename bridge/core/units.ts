export const MB = 1024 * 1024;
export const DAY_MS = 24 * 60 * 60 * 1000;
