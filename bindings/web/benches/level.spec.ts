// Pans a map of 400 by 200 cells, with tiles of 16 by 16 pixels.

import { noise, test } from "../tests/bench";
import { timeFrames } from "./frames";

const RULES = `version = 1
[[asset]]
path = "TILES"
kind = "picture"
layout = "rows"
width = 256
[[asset]]
path = "LEVEL"
kind = "map"
width = 400
tile = [16, 16]
tiles = "TILES"
`;

test("a large level", async ({ bench, page }) => {
  bench.pack("game/TILES", noise(256 * 256));
  bench.pack("game/LEVEL", noise(400 * 200));
  bench.run("zip", "-r game.zip game");
  await bench.open("game.zip");
  await bench.useRules(RULES);
  await bench.choose("LEVEL");
  await bench.says("of 400 × 200", "#editor");
  await bench.ready();
  const map = page.locator("#level-map");
  for (const zoom of [2, 4, 8, 16]) {
    await map.press("+");
    await map.hover();
    await page.mouse.down({ button: "middle" });
    await timeFrames(`At ${zoom} times the size that fits`, map, "drag");
    await page.mouse.up({ button: "middle" });
  }
});
