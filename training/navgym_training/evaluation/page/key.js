// The key to a case: only what its panels show, drawn by the same pen. The entries for terrain come with the page.

const SWATCH = 24; // pixels

function showKey(replay, panels) {
  const { tracks } = replay, middle = [0, 0], across = [[-10, 0], [10, 0]];
  const anyFrame = (test) => panels.some((panel) => panel.frames.some(test));
  const robots = tracks[0].ends.length, outcomes = new Set(tracks.flatMap((track) => track.outcomes));
  const box = [[9, 6], [-9, 6], [-9, -6], [9, -6]];
  const robot = (colour) => (pen) => (replay.outline ? pen.polygon(box, colour, INK) : pen.circle(middle, 7, colour, INK));
  const entries = [
    [true, robots > 1 ? "the robot whose fan is shown" : "robot", robot(ROBOT)],
    [robots > 1, "other robots", robot(TEAMMATE)],
    [anyFrame((frame) => frame.present.slice(robots).includes(1)), "walker", (pen) => pen.circle(middle, 7, WALKER, INK)],
    ...Object.keys(FAILURES).map((outcome) => [
      outcomes.has(outcome),
      ["hazard", "fall"].includes(outcome) ? `${outcome} (counts as a collision)` : outcomeName(outcome),
      (pen) => { pen.halo(middle, 4, outcome); pen.sign(middle, outcome); },
    ]),
    [
      tracks.some((track) => track.failures.some((failure) => failure.step < track.ends[failure.robot])),
      "an earlier collision, after which the robot went on",
      (pen) => pen.sign(middle, "collision"),
    ],
    [robots > 1, "the number of a robot that has failed", (pen) => pen.number(3, [-8, -8], 0)],
    [true, "where a body has been", (pen) => pen.line(across, `${ROBOT}aa`, 2)],
    [replay.goals.length, "goal", (pen) => pen.circle(middle, 7, `${GOAL}33`, GOAL)],
    [replay.goals.length, "route", (pen) => pen.line(across, GOAL, 1.2, 4)],
    [true, "waypoint", (pen) => pen.circle(middle, 3, GOAL)],
    [true, "one second of travel", (pen) => pen.arrow([-9, 0], [18, 0])],
    [true, replay.arcs ? "how far it could drive along an arc" : "how far it could go with all else still", (pen) => pen.line(across, RAY, 2)],
    [true, "free as far as it senses", (pen) => pen.line(across, FREE_RAY, 2)],
    [anyFrame((frame) => frame.moving_less_still.some(Boolean)), "how far if the others keep moving", (pen) => pen.circle(middle, 2.5, MOVING)],
    [anyFrame((frame) => frame.scores.some(Boolean)), `${replay.arcs ? "an arc" : "a heading"}'s score: longer is better`, (pen) => pen.line(across, SCORE, 3)],
  ];
  all("#key li:not([data-terrain])").forEach((item) => item.remove());
  all("#key li").forEach((item) => (item.hidden = !replay.terrain.includes(item.dataset.terrain)));
  byId("key").prepend(...entries.filter(([isShown]) => isShown).map(([, words, draw]) => {
    const item = make("li"), canvas = make("canvas");
    draw(new Pen(canvas, middle, SWATCH, [SWATCH, SWATCH]));
    item.append(canvas, words);
    return item;
  }));
}
