// The yard of tests/agents/pilot/yard.py. Reads numbers: a budget, a fault, the lava, the boxes and the calls.
import { readFileSync } from "node:fs";
import { TraceBot } from "./bot.mjs";

const numbers = readFileSync(0, "utf8").trim().split(/\s+/).map(Number);
const take = (count) => numbers.splice(0, count);
const rows = (width) => Array.from({ length: take(1)[0] }, () => take(width));
const [[budget, fault], lava, boxes] = [take(2), take(4), rows(6)];
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function floor([x, y, z], depth) {
  const under = boxes.filter((box) => box[0] <= x && x <= box[3] && box[1] <= y && y <= box[4] && box[2] < z);
  const distance = Math.max(z - Math.max(...under.map((box) => box[5])), 0);
  return fault === 3 ? NaN : distance <= depth ? distance : null;
}

function sweep(from, to, radius, height) {
  let free = 1;
  for (const [left, bottom, low, right, top, high] of boxes) {
    for (let share = 0; low < from[2] + height && high > from[2] && share < free; ) {
      const [x, y] = [0, 1].map((axis) => from[axis] + share * (to[axis] - from[axis]));
      const [dx, dy] = [clamp(x, left, right) - x, clamp(y, bottom, top) - y];
      const [apart, closing] = [Math.hypot(dx, dy), dx * (to[0] - from[0]) + dy * (to[1] - from[1])];
      if (apart - radius < 1e-6) free = share;
      else share += closing > 0 ? ((apart - radius) * apart) / closing : Infinity;
    }
  }
  return [free, NaN, 1.5, free][fault];
}

const hazard = ([x, y, z]) => lava[0] < x && x < lava[2] && lava[1] < y && y < lava[3] && z < 0.3;
const bot = new TraceBot({ radius: 0.35, height: 1.8, maxSpeed: 3.5, up: "z", sweep, floor, hazard, budget });
while (numbers.length) {
  const [position, velocity, goal, waypoint] = [take(3), take(3), take(3), take(3)];
  const result = bot.steer({ position, velocity, goal, waypoint, discs: rows(8) });
  console.log(...result, bot.queries, bot.fan[0]?.distance ?? 0);
}
