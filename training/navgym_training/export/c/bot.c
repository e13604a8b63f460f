/* The bot, and the scale at which the policy sees it. An observation holds only ratios, so any scale will do. */

#define NG_LEAST_RADIUS 0.1
#define NG_LEAST_STRIDE 0.05 /* metres in a step at top speed */
#define NG_USUAL_STRIDE 0.3
#define NG_LONGEST_STRIDE 0.4
#define NG_TOLERANCE 0.25 /* of the radius */

/* The scale at which the radius is the familiar one, unless a step would then be too long. */
static double ng_choose_units_per_metre(double radius, double stride) {
    const navgym_body *only = &ng_only_body;
    double usual_radius = only->radius > 0 ? only->radius : NG_USUAL_RADIUS;
    double usual_stride = only->radius > 0 ? only->max_speed * only->dt : NG_USUAL_STRIDE;
    return ng_min(ng_max(radius / usual_radius, stride / usual_stride), radius / ng_min(NG_LEAST_RADIUS, usual_radius));
}

/* The body that the policy is told of: wider by the margin, and with a step like those that it was trained on. */
static navgym_body ng_told_body(navgym_body real, double margin) {
    const navgym_body *only = &ng_only_body;
    navgym_body told = real;
    told.radius += margin;
    if (only->radius > 0) {
        double tempo = real.max_speed / only->max_speed;
        told.max_acceleration = only->max_acceleration > 0 ? only->max_acceleration * (tempo * tempo) : NG_UNLIMITED;
        told.dt = only->dt / tempo;
    } else {
        told.dt = ng_clamp(real.dt, NG_LEAST_STRIDE / real.max_speed, NG_LONGEST_STRIDE / real.max_speed);
    }
    return told;
}

static bool ng_is_positive(double value) { return value > 1 / NG_LARGEST && ng_is_usable(value); }
static bool ng_is_optional(double value) { return value == 0 || ng_is_positive(value); }

bool navgym_init(navgym_bot *bot, navgym_options options) {
    memset(bot, 0, sizeof *bot);
    bot->status = NAVGYM_BLOCKED;
    if (options.max_acceleration >= NG_LARGEST) options.max_acceleration = 0;
    if (!ng_is_positive(options.radius) || !ng_is_positive(options.max_speed) || !ng_is_optional(options.dt) ||
        !ng_is_optional(options.max_acceleration) || !ng_is_optional(options.tolerance) ||
        !(ng_is_optional(options.margin) || options.margin == -1)) {
        return false;
    }
    double dt = options.dt > 0 ? options.dt : 0.1;
    double scale = ng_choose_units_per_metre(options.radius, options.max_speed * dt);
    double acceleration = options.max_acceleration > 0 ? options.max_acceleration / scale : NG_UNLIMITED;
    double tolerance = options.tolerance > 0 ? options.tolerance : NG_TOLERANCE * options.radius;
    navgym_body real = {options.radius / scale, options.max_speed / scale, acceleration, dt};
    bot->status = NAVGYM_MOVING;
    bot->units_per_metre = scale;
    bot->told = ng_told_body(real, ng_max(options.margin, 0) / scale);
    bot->rules = ng_new_rules(real, tolerance / scale);
    return true;
}

void navgym_reset(navgym_bot *bot) {
    if (bot->units_per_metre <= 0) return;
    bot->status = NAVGYM_MOVING;
    bot->rules = ng_new_rules(bot->rules.body, bot->rules.tolerance);
    bot->last_command = ng_vec(0, 0);
}

navgym_vec navgym_steer(navgym_bot *bot, navgym_scene scene) {
    bot->status = NAVGYM_BLOCKED;
    if (bot->units_per_metre <= 0 || !ng_is_point(scene.position) || !ng_is_point(scene.velocity)) return ng_vec(0, 0);
    const navgym_body *real = &bot->rules.body, *told = &bot->told;
    ng_view view = ng_read_view(scene, bot->units_per_metre, NG_RANGE + told->radius);
    ng_apply_rules(&bot->rules, &view);
    navgym_vec command = bot->rules.steers ? bot->rules.velocity : ng_policy_velocity(&view, told, bot->last_command);
    if (NG_SHIELD) command = ng_shielded(&view, real, command);
    bot->status = bot->rules.status;
    bot->last_command = ng_is_point(ng_scaled(command, bot->units_per_metre)) ? command : ng_vec(0, 0);
    return ng_scaled(bot->last_command, bot->units_per_metre);
}
