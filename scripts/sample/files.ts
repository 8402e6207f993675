// The sample project, as it is before the first prompt.
export const files = {
  "package.json": `{
  "name": "coffee-cart",
  "type": "module",
  "scripts": { "test": "node --test" }
}
`,
  "README.md": `# Coffee cart

Prices an order from a small coffee shop. All amounts are in cents.

Run the tests with \`npm test\`.
`,
  "data/prices.csv": `item,cents
espresso,300
flat white,420
filter,360
beans 250 g,1200
`,
  "src/utils.js": `export function formatMoney(cents) {
  return \`$\${(cents / 100).toFixed(2)}\`;
}

export function percentOf(cents, percent) {
  return Math.round((cents * percent) / 100);
}
`,
  "src/cart.js": `import { formatMoney, percentOf } from "./utils.js";

const TAX_PERCENT = 8;
const DELIVERY = 450;

export function subtotal(items) {
  let sum = 0;
  for (const item of items) sum += item.cents * item.count;
  return sum;
}

export function total(items) {
  const goods = subtotal(items);
  const tax = percentOf(goods, TAX_PERCENT);
  return goods + tax + DELIVERY;
}

export function receipt(items) {
  const lines = items.map((item) => \`\${item.count} x \${item.name}\`);
  return [...lines, formatMoney(total(items))].join("\\n");
}
`,
  "src/old-checkout.js": `// Replaced by cart.js.
export const checkout = (prices) => prices.reduce((sum, price) => sum + price, 0);
`,
  "test/cart.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "../src/cart.js";

const beans = { name: "beans 250 g", cents: 1200, count: 1 };

test("adds tax and delivery", () => {
  assert.equal(total([beans]), 1746);
});
`,
};
