// Choosing a failed case, and moving through it in time.

const scenes = JSON.parse(byId("data").textContent).filter((scene) => scene.replays.length);
const fails = (replay, controller) => replay.tracks[controller].failures.length > 0;
let shown = null, playing = false, loads = 0;

function fill(select, choices, wanted) {
  select.replaceChildren(...choices.map(([value, text]) => new Option(text, value)));
  if (choices.some(([value]) => String(value) === wanted)) select.value = wanted;
}

// Each of these three takes what it can from `wanted`, which has the keys that `remember` saves.
function chooseScene(wanted = {}) {
  const { controllers, replays } = scenes[byId("scene").selectedIndex];
  const failures = controllers.map((_, index) => replays.filter((replay) => fails(replay, index)).length);
  const choices = controllers.map((name, index) => [index, `${name} (${failures[index]})`]);
  fill(byId("filter"), [["", `any (${replays.length})`], ...choices.filter(([index]) => failures[index])], wanted.filter);
  return chooseFilter(wanted);
}

function chooseFilter(wanted = {}) {
  const filter = byId("filter").value, { replays } = scenes[byId("scene").selectedIndex];
  const cases = replays.filter((replay) => filter === "" || fails(replay, filter)).map((replay) => replay.case);
  fill(byId("case"), cases.map((number) => [number, number]), wanted.case);
  return chooseCase(byId("case").value === wanted.case ? wanted : {});
}

// Opens at the first failure.
async function chooseCase(wanted = {}) {
  const load = ++loads, { controllers, colours, replays } = scenes[byId("scene").selectedIndex];
  const replay = replays.find((each) => each.case === Number(byId("case").value));
  const [picture, ...frames] = await Promise.all([loadPicture(replay.picture), ...replay.tracks.map(unpack)]);
  if (load !== loads) return;
  const panels = replay.tracks.map((track, at) => new Panel(controllers[at], colours[at], replay, track, frames[at], picture));
  const chosen = byId("filter").value === "" ? panels : [panels[byId("filter").value]];
  const failures = chosen.flatMap((panel) => panel.track.failures.map((each) => ({ ...each, panel }))).sort((a, b) => a.step - b.step);
  shown = { replay, panels, failures, zoom: new Zoom(replay.extent, draw), step: 0, failure: null };
  panels.forEach((panel) => shown.zoom.listenTo(panel.canvas));
  byId("panels").replaceChildren(...panels.map((panel) => panel.element));
  byId("panels").style.cssText = `--shape: ${replay.extent[0] / replay.extent[1]}; --count: ${panels.length}`;
  byId("time").max = Math.max(...replay.tracks.map((track) => track.steps.at(-1)));
  showMarks(colours);
  showKey(replay, panels);
  stopAt(/^\d+$/.test(wanted.step) ? Number(wanted.step) : failures[0].step);
  shown.failure = failures.find((failure) => failure.step === shown.step);
}

// Under the slider, a row per controller with a tick for each step at which a robot fails.
function showMarks(colours) {
  byId("marks").replaceChildren(...shown.panels.map(({ name, track }, index) => {
    const row = make("div", { title: name });
    row.style.setProperty("--colour", colours[index]);
    for (const failure of new Map(track.failures.map((each) => [each.step, each])).values()) {
      const tick = make("i", { title: failuresAt(failure.step), onclick: () => showFailure(failure) });
      tick.style.left = `${(100 * failure.step) / byId("time").max}%`;
      tick.style.background = FAILURES[track.outcomes[failure.robot]].colour;
      row.append(tick);
    }
    return row;
  }));
}

function failuresAt(step) {
  return shown.panels.flatMap(({ name, track }) => {
    const robots = track.failures.filter((failure) => failure.step === step).map((failure) => failure.robot);
    const outcomes = [...new Set(robots.map((robot) => outcomeName(track.outcomes[robot])))].join(" and ");
    const who = robots.length > 4 ? `${robots.length} robots` : `robot${robots.length > 1 ? "s" : ""} ${robots.join(", ")}`;
    return robots.length ? [`${name}: ${outcomes}${track.ends.length > 1 ? ` of ${who}` : ""}`] : [];
  }).join("; ");
}

function showFailure(failure) {
  shown.zoom.show(failure.place);
  stopAt(failure.step);
  shown.failure = failure;
  failure.panel?.element.style.setProperty("scroll-margin-top", `${byId("transport").offsetHeight}px`);
  failure.panel?.element.scrollIntoView({ block: "nearest" });
}

// Goes forwards for 1 and back for -1, and on into the next case when this one has no more.
async function skipToFailure(direction) {
  const inOrder = () => (direction > 0 ? shown.failures : [...shown.failures].reverse());
  const at = shown.failure?.step === shown.step ? inOrder().indexOf(shown.failure) : -1, cases = byId("case");
  const next = at >= 0 ? inOrder()[at + 1] : inOrder().find((failure) => direction * (failure.step - shown.step) > 0);
  if (next) return showFailure(next);
  const { factor } = shown.zoom;
  cases.selectedIndex = (cases.selectedIndex + direction + cases.length) % cases.length;
  await chooseCase();
  shown.zoom.factor = factor;
  showFailure(inOrder()[0]);
}

// From the whole view, zooming in heads for the failure that is nearest in time.
function zoomBy(factor) {
  const { zoom, failures, step } = shown;
  const nearer = (best, each) => (Math.abs(each.step - step) < Math.abs(best.step - step) ? each : best);
  const nearest = failures.reduce(nearer, shown.failure ?? failures[0]);
  zoom.show(zoom.factor === 1 || nearest.step === step ? nearest.place : zoom.centre, zoom.factor * factor);
}

function draw() {
  byId("panels").classList.toggle("zoomed", shown.zoom.factor > 1);
  shown.panels.forEach((panel) => panel.draw(shown.step, shown.zoom));
}

function seek(step) {
  shown.step = Math.min(step, byId("time").max);
  byId("time").value = Math.floor(shown.step);
  byId("clock").textContent = `${(shown.step * shown.replay.dt).toFixed(2)} s`;
  byId("event").textContent = playing ? "" : failuresAt(shown.step);
  draw();
}

function stopAt(step, remembers = true) {
  cancelAnimationFrame(playing);
  playing = false;
  byId("play").textContent = "Play";
  seek(Math.floor(step));
  if (remembers) remember();
}

function togglePlay() {
  if (playing) return stopAt(shown.step);
  const last = Number(byId("time").max), first = shown.step < last ? shown.step : 0, began = performance.now();
  byId("play").textContent = "Pause";
  playing = requestAnimationFrame(function advance() {
    const step = first + (performance.now() - began) / 1000 / shown.replay.dt;
    if (step >= last) return stopAt(last);
    seek(step);
    playing = requestAnimationFrame(advance);
  });
}

// In the address, so that a reload or a copied link shows the same moment.
function remember() {
  const address = new URL(location);
  for (const id of ["scene", "filter", "case"]) address.searchParams.set(id, byId(id).value);
  address.searchParams.set("step", shown.step);
  try {
    history.replaceState(null, "", address);
  } catch {
    // A page inside a notebook's frame may not change its address.
  }
}

function pressKey(event) {
  const buttons = { " ": "play", n: "next-failure", p: "previous-failure", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out" };
  const button = buttons[event.key.toLowerCase()], keepsSpace = event.target.matches?.("summary, [type=checkbox]:focus-visible");
  if (!button || !shown || event.ctrlKey || event.metaKey || event.altKey || (button === "play" && keepsSpace)) return;
  event.preventDefault();
  if (event.type === "keyup" || (event.repeat && button === "play")) return;
  const box = byId("panels").getBoundingClientRect();
  if (box.top > innerHeight - 150 || box.bottom < 150) byId("failed-cases").scrollIntoView();
  byId(button).click();
}

if (scenes.length) {
  const wanted = Object.fromEntries(new URLSearchParams(location.search));
  byId("player").hidden = false;
  fill(byId("scene"), scenes.map(({ name }) => [name, name]), wanted.scene);
  byId("scene").onchange = () => chooseScene();
  byId("filter").onchange = () => chooseFilter({ case: byId("case").value });
  byId("case").onchange = () => chooseCase();
  byId("play").onclick = togglePlay;
  byId("next-failure").onclick = () => skipToFailure(1);
  byId("previous-failure").onclick = () => skipToFailure(-1);
  byId("zoom-in").onclick = () => zoomBy(2);
  byId("zoom-out").onclick = () => zoomBy(1 / 2);
  byId("zoom-fit").onclick = () => zoomBy(0);
  byId("time").oninput = () => stopAt(byId("time").valueAsNumber, false); // browsers limit how often the address changes
  byId("time").onchange = remember;
  for (const layer of ["fan", "scores", "paths", "velocities"]) byId(layer).onchange = draw;
  for (const type of ["keydown", "keyup"]) addEventListener(type, pressKey);
  for (const link of all("a[data-scene]")) {
    link.onclick = () => {
      byId("scene").value = link.dataset.scene;
      chooseScene();
    };
  }
  addEventListener("resize", () => shown && draw());
  chooseScene(wanted.scene === byId("scene").value ? wanted : {});
}
