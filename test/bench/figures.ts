import { setTimeout as sleep } from "node:timers/promises";

/** The shortest pause that a person makes between two things. */
const pause = () => sleep(400);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const rounded = (value) => Number(value.toFixed(value < 10 ? 1 : 0));

/** A table of measurements. A cell that is measured several times shows the median. */
export function createFigures() {
  const samples = {};
  const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, change(v)]));
  return {
    column(name) {
      function add(row, value) {
        samples[row] ??= {};
        samples[row][name] ??= [];
        samples[row][name].push(value);
      }
      async function time(row, action) {
        const start = performance.now();
        const result = await action();
        add(`${row}, ms`, performance.now() - start);
        return result;
      }
      async function afterPause(row, action) {
        await pause();
        return time(row, action);
      }
      return { add, time, pause, afterPause };
    },
    table: () => mapValues(samples, (row) => mapValues(row, (values) => rounded(median(values)))),
  };
}
