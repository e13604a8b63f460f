// The buttons, the mouse or fingers, and the frame loop.

const GRIP = { mouse: 9, pen: 12, touch: 18 }; // CSS pixels within which a pointer takes hold of a thing
const TAP = 5; // CSS pixels that a pointer may move and still be a tap
const LONGEST_FRAME = 0.1; // seconds; a slower device runs the world slower

const element = (id) => document.getElementById(id);
const isPressed = (id) => element(id).getAttribute("aria-pressed") === "true";
const press = (id, pressed) => element(id).setAttribute("aria-pressed", pressed);

const canvas = document.querySelector("canvas");
const picture = new Picture(canvas);
const aspect = () => clamp(canvas.clientWidth / canvas.clientHeight || 1, 0.4, 3);
const newWorld = () => new World(aspect());
const drags = new Map(); // by pointer
let world = newWorld();

function setGoal(point) {
  const inside = (value, size) => clamp(value, 2 * RADIUS, size - 2 * RADIUS);
  world.goal = point && vec(inside(point.x, world.size.x), inside(point.y, world.size.y));
  for (const bot of world.bots) bot.deadline = 0;
  press("roam", !point);
}

/** The one of `things` with the least gap, if that is within reach. */
function nearestOf(things, gapTo, reach) {
  return things.filter((thing) => gapTo(thing) < reach).sort((one, other) => gapTo(one) - gapTo(other))[0];
}

/** A second finger means a pinch, so whatever the first has done to the goal is taken back. */
function endPinched() {
  for (const drag of drags.values()) if (world.goal !== drag.goalBefore) setGoal(drag.goalBefore);
  drags.clear();
}

canvas.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  if (!event.isPrimary) return endPinched();
  const point = picture.pointOf(event);
  const reach = (GRIP[event.pointerType] ?? GRIP.mouse) / picture.scale;
  const gapToBot = (bot) => distanceBetween(bot.position, point) - RADIUS;
  const bot = nearestOf(world.bots, gapToBot, reach / 3);
  const wall = nearestOf(world.walls, (each) => distanceBetween(nearestOnWall(each, point), point), reach);
  // The middle of a short wall stays free to take hold of, unless the wall has shrunk to a point.
  const endReach = wall && clamp(distanceBetween(...wall) / 4, reach / 3, reach);
  const end = wall && nearestOf([0, 1], (index) => distanceBetween(wall[index], point), endReach);
  const ends = end === undefined ? [0, 1] : [end];
  drags.set(event.pointerId, { bot, wall, ends, last: point, hasMoved: false, goalBefore: world.goal });
  canvas.setPointerCapture(event.pointerId);
});

canvas.addEventListener("pointermove", (event) => {
  const drag = drags.get(event.pointerId);
  if (!drag) return;
  const point = picture.pointOf(event);
  drag.hasMoved ||= distanceBetween(point, drag.last) * picture.scale > TAP;
  if (!drag.hasMoved) return;
  if (drag.wall) for (const end of drag.ends) drag.wall[end] = add(drag.wall[end], subtract(point, drag.last));
  else setGoal(point);
  drag.last = point;
});

canvas.addEventListener("pointerup", (event) => {
  const drag = drags.get(event.pointerId);
  if (!drags.delete(event.pointerId)) return;
  if (!drag.hasMoved && drag.bot) world.selected = drag.bot;
  else if (!drag.hasMoved) setGoal(drag.last);
  else if (drag.ends.length === 2 && !world.contains(drag.last)) {
    world.walls = world.walls.filter((wall) => wall !== drag.wall);
  }
});

canvas.addEventListener("pointercancel", endPinched);

const ACTIONS = {
  "add-bot": () => world.addBot(),
  "add-bots": () => Array.from({ length: 10 }, () => world.addBot()),
  "add-walker": () => world.addWalker(),
  "add-wall": () => world.addWall(),
  roam: () => setGoal(world.goal ? null : world.selected.goal),
  "show-fan": () => press("show-fan", !isPressed("show-fan")),
  pause: () => press("pause", !isPressed("pause")),
  reset() {
    world = newWorld();
    setGoal(null);
  },
};
for (const [id, action] of Object.entries(ACTIONS)) element(id).addEventListener("click", action);

function showCounts(framesPerSecond) {
  const count = (list, word) => `${list.length} ${word}${list.length === 1 ? "" : "s"}`;
  const having = (...statuses) => world.bots.filter((bot) => statuses.includes(bot.status)).length;
  element("moving").textContent = having("moving", "waiting");
  element("arrived").textContent = having("arrived");
  element("blocked").textContent = having("blocked");
  element("touches").textContent = world.touches;
  const rate = `${Math.round(framesPerSecond)} frames a second`;
  element("counts").textContent = [count(world.bots, "bot"), count(world.walkers, "walker"), rate].join(" · ");
  element("add-bot").disabled = element("add-bots").disabled = world.bots.length >= MOST.bots;
  element("add-walker").disabled = world.walkers.length >= MOST.walkers;
  element("add-wall").disabled = world.walls.length >= MOST.walls;
}

const clock = { last: performance.now(), owed: 0, countedSince: performance.now(), frames: 0 };

/** Whether the floor would be drawn much larger with its sides swapped. */
function shouldTurn() {
  const scale = (width, height) => Math.min(aspect() / width, 1 / height);
  return scale(world.size.y, world.size.x) > 1.2 * scale(world.size.x, world.size.y);
}

function frame(now) {
  if (shouldTurn()) {
    drags.clear();
    world.turn();
  }
  if (!isPressed("pause")) clock.owed += clamp((now - clock.last) / 1000, 0, LONGEST_FRAME);
  clock.last = now;
  for (; clock.owed > TICK / 2; clock.owed -= TICK) world.step();
  const fan = isPressed("show-fan") ? world.crowd.fan(world.bots.indexOf(world.selected), world.scene()) : [];
  picture.draw(world, fan);
  element("score-key").hidden = !fan.some((ray) => ray.score !== null);
  clock.frames++;
  if (now - clock.countedSince > 500) {
    showCounts((1000 * clock.frames) / (now - clock.countedSince));
    Object.assign(clock, { countedSince: now, frames: 0 });
  }
  requestAnimationFrame(frame);
}

showCounts(0);
frame(clock.last);
globalThis.playground = { picture, get world() { return world; } }; // for the browser's console
