// Answers the requests of runtimes.py, which describes them.
import { readSync, writeSync } from "node:fs";
import { Bot, Crowd } from "./bot.mjs";

const STATUSES = ["moving", "arrived", "blocked", "waiting"];

function read(count) {
  const numbers = new Float64Array(count);
  for (let done = 0; done < numbers.byteLength; ) {
    const got = readSync(0, numbers, done, numbers.byteLength - done);
    if (!got) process.exit(0);
    done += got;
  }
  return Array.from(numbers);
}

function readRows(count, width) {
  const numbers = read(count * width);
  return Array.from({ length: count }, (_, row) => numbers.slice(row * width, (row + 1) * width));
}

let crowd;

function steerCrowd([isNew, dt, leaving, count, segmentCount, discCount]) {
  const rows = readRows(count, 15);
  if (isNew) crowd = new Crowd({ dt });
  if (leaving >= 0) crowd.remove(leaving);
  rows.forEach(([radius, maxSpeed, maxAcceleration, priority, hold, team], index) => {
    const options = { radius, maxSpeed, maxAcceleration, priority, hold: hold > 0, team };
    index < crowd.status.length ? crowd.set(index, options) : crowd.add(options);
  });
  const bots = rows.map((row) => {
    const [position, velocity, goal, waypoint] = [6, 8, 10, 12].map((at) => row.slice(at, at + 2));
    return { position, velocity, goal, waypoint, remaining: row[14] };
  });
  const velocities = crowd.steer({ bots, segments: readRows(segmentCount, 4), discs: readRows(discCount, 5) });
  const statuses = crowd.status.map((status) => STATUSES.indexOf(status));
  writeSync(1, Float64Array.from(velocities.flatMap((velocity, index) => [...velocity, statuses[index]])));
}

const made = [];
for (;;) {
  const head = read(20);
  if (head[0] < 0) {
    steerCrowd(head.slice(1));
    continue;
  }
  const [id, isNew, radius, maxSpeed, dt, maxAcceleration, margin, tolerance, ...rest] = head;
  const [position, velocity, goal, waypoint] = [0, 2, 4, 6].map((at) => rest.slice(at, at + 2));
  const [remaining, segments] = [rest[8], readRows(rest[9], 4)];
  const [discs, bots] = [readRows(rest[10], 5), readRows(rest[11], 5)];
  const given = Object.entries({ dt, maxAcceleration, margin, tolerance }).filter(([, value]) => !Number.isNaN(value));
  if (isNew) made[id] = new Bot({ radius, maxSpeed, ...Object.fromEntries(given) });
  const [vx, vy] = made[id].steer({ position, velocity, goal, segments, discs, bots, waypoint, remaining });
  writeSync(1, Float64Array.of(vx, vy, STATUSES.indexOf(made[id].status)));
}
