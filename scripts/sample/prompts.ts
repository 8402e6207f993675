// What the scripted model does in the sample: each prompt's text, then its turns.
import { bash, edit, read, say, write } from "../../test/support/script.ts";

const discounts = `import { percentOf } from "./utils.js";

const CODES = new Map([
  ["WELCOME", 10],
  ["REGULAR", 15],
]);

export function discount(cents, code) {
  return percentOf(cents, CODES.get(code) ?? 0);
}
`;

const discountTest = `
test("takes a discount off before tax", () => {
  assert.equal(total([beans], "WELCOME"), 1616);
});
`;

const raisePrices = `#!/bin/sh
# Usage: raise-prices.sh PERCENT
awk -F, -v OFS=, -v percent="$1" 'NR > 1 { $2 = int($2 * (100 + percent) / 100) } 1' data/prices.csv > data/prices.new
mv data/prices.new data/prices.csv
`;

/** Played by themselves when Pi first starts. */
export const played = [
  [
    "How is a total worked out?",
    [read("src/cart.js"), read("src/utils.js")],
    say("`total` adds up the items, then adds 8% tax and $4.50 for delivery."),
  ],
  [
    "Add discount codes",
    [say("I'll keep the codes in a module of their own."), write("src/discounts.js", discounts)],
    edit("src/cart.js", "import {", 'import { discount } from "./discounts.js";\nimport {'),
    edit(
      "src/cart.js",
      "total(items) {\n  const goods = subtotal(items);",
      "total(items, code) {\n  const full = subtotal(items);\n  const goods = full - discount(full, code);",
    ),
    edit("src/cart.js", "  return sum;", '  console.log("sum", sum);\n  return sum;'),
    edit("test/cart.test.js", "1746);\n});\n", `1746);\n});\n${discountTest}`),
    bash("node --test"),
    say("`total` now takes a code, and the discount comes off before tax. The tests pass."),
  ],
  [
    "Raise prices by 5%",
    write("scripts/raise-prices.sh", raisePrices),
    bash("chmod +x scripts/raise-prices.sh && scripts/raise-prices.sh 5"),
    say("Prices are up by 5%. `scripts/raise-prices.sh` will do it again next time."),
  ],
  [
    "Rename utils to money",
    bash("mv src/utils.js src/money.js"),
    [edit("src/cart.js", "./utils.js", "./money.js"), edit("src/discounts.js", "./utils.js", "./money.js")],
    say("Renamed it to `src/money.js`, and updated both imports."),
  ],
  [
    "Deliver free over $30",
    edit("src/cart.js", "const DELIVERY = 450;", "const DELIVERY = 450;\nconst FREE_DELIVERY_OVER = 3000;"),
    edit(
      "src/cart.js",
      "  return goods + tax + DELIVERY;",
      "  const delivery = goods > FREE_DELIVERY_OVER ? 0 : DELIVERY;\n  return goods + tax + delivery;",
    ),
    edit("src/cart.js", '"sum", sum', '"subtotal", sum'),
    edit("README.md", "in cents.\n", "in cents.\nDelivery is free for orders over $30.\n"),
    say("Delivery is now free when the goods cost more than $30 after any discount."),
  ],
];

/** Left for the user to type. */
export const suggested = [
  "Remove the old checkout",
  bash("grep -rn old-checkout src test || echo 'No imports.'"),
  bash("rm src/old-checkout.js"),
  say("Nothing imported `src/old-checkout.js`, so I deleted it."),
];
