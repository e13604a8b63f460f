// From what a bot sees to the velocity that the policy asks for.

const BRAKE_SHARE = 0.8; // of the free distance that one step may use
const BRAKE_SKIN = 1e-3; // of the fan's range, which is never used
const BRAKE_LEEWAY = 10; // how quickly a heading ceases to count as it turns away from the step

const NORMALISED = new Float32Array(POLICY.mean.length);

function normalised(observation) {
  for (let at = 0; at < NORMALISED.length; at++) NORMALISED[at] = (observation[at] - POLICY.mean[at]) / POLICY.scale[at];
  return NORMALISED;
}

/** It keeps four sums, so that no addition waits for the one before. */
function linear({ weight, bias }, inputs, outputs = new Float32Array(bias.length)) {
  const columns = inputs.length;
  for (let row = 0; row < bias.length; row++) {
    const at = row * columns;
    let a = bias[row], b = 0, c = 0, d = 0, column = 0;
    for (; column + 4 <= columns; column += 4) {
      a += weight[at + column] * inputs[column];
      b += weight[at + column + 1] * inputs[column + 1];
      c += weight[at + column + 2] * inputs[column + 2];
      d += weight[at + column + 3] * inputs[column + 3];
    }
    for (; column < columns; column++) a += weight[at + column] * inputs[column];
    outputs[row] = a + b + c + d;
  }
  return outputs;
}

/** The action, cut to the free distance along the headings on either side of it. */
function braked(action, observation) {
  const size = Math.sqrt(dot(action, action) + 1e-12);
  let allowed = size;
  DIRECTIONS.forEach((way, ray) => {
    const longest = Math.max(observation[ray], observation[OWN - RAYS + ray]);
    const freeSteps = (BRAKE_SHARE * Math.max(longest ** 2 - BRAKE_SKIN, 0)) / (observation[STRIDE] ** 2 + 1e-12);
    const aside = Math.max(size * Math.cos((2 * Math.PI) / RAYS) - dot(action, way), 0);
    allowed = Math.min(allowed, freeSteps + BRAKE_LEEWAY * aside);
  });
  return scaled(action, allowed / size);
}

function policyVelocity(bot) {
  const observation = sense(bot);
  const action = POLICY.brake ? braked(runNetwork(observation), observation) : runNetwork(observation);
  return scaled(turned(shortened(action, 1), bot.way), bot.maxSpeed);
}
