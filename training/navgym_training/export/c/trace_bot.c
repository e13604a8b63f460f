/* The calls of a bot that walks by traces. Its `posts` hold its surprises first, and then those of its survey. */

#define NG_STEP_HEIGHT (0.35 / 1.8) /* of the height */
#define NG_SAFE_DROP (1.5 / 1.8)
#define NG_STEEPEST 1.5
#define NG_SPACING 0.5 /* metres at the policy's scale: of the lattice, */
#define NG_LEASH 0.75  /* and that it goes during one survey */
#define NG_LEAST_BUDGET 12
#define NG_CHECK_BUDGET 16   /* the most queries of a call that are kept for checking the step */
#define NG_SURPRISE_CALLS 30 /* for which it keeps a place that only that check found */
#define NG_STIRRED 0.05      /* of the radius, by which a bot or its goal moves before it wakes */

bool navgym_trace_init(navgym_trace_bot *bot, navgym_trace_options options) {
    if (options.step_height == 0) options.step_height = NG_STEP_HEIGHT * options.height;
    if (options.safe_drop == 0) options.safe_drop = NG_SAFE_DROP * options.height;
    if (options.max_slope == 0) options.max_slope = NG_TAU / 8;
    if (options.budget == 0) options.budget = INT_MAX;
    if (options.dt == 0) options.dt = 0.1;
    navgym_options body = {
        options.radius, options.max_speed, options.dt, options.max_acceleration, options.margin, options.tolerance};
    memset(bot, 0, sizeof *bot);
    bot->status = NAVGYM_BLOCKED;
    bool has_engine = options.sweep && options.floor && (!options.up || options.up == 'y' || options.up == 'z');
    bool has_stature = ng_is_positive(options.height) && ng_is_positive(options.step_height) &&
                       options.step_height < options.height && ng_is_positive(options.safe_drop) &&
                       ng_is_positive(options.max_slope) && options.max_slope <= NG_STEEPEST;
    if (!NG_SWEEPS_BODY || !has_engine || !has_stature || options.budget < NG_LEAST_BUDGET) return false;
    if (!navgym_init(&bot->bot, body)) return false;
    if (options.max_acceleration == 0) options.max_acceleration = NG_UNLIMITED;
    double scale = ng_choose_units_per_metre(options.radius, options.max_speed * options.dt);
    bot->options = options;
    bot->gradient = tan(options.max_slope);
    bot->range = NG_RANGE * scale;
    bot->spacing = NG_SPACING * scale;
    bot->leash = NG_LEASH * scale;
    bot->status = NAVGYM_MOVING;
    return true;
}

void navgym_trace_reset(navgym_trace_bot *bot) {
    if (bot->range > 0) navgym_trace_init(bot, bot->options);
}

int navgym_trace_fan(const navgym_trace_bot *bot, navgym_ray *rays) {
    const navgym_survey *survey = &bot->survey;
    for (int index = 0; index < survey->count; index++) {
        rays[index].start = ng_point_at(bot, survey->stance.feet.place, survey->stance.feet.height);
        rays[index].direction = ng_point_at(bot, survey->traces[index].way, 0);
        rays[index].distance = survey->traces[index].distance;
    }
    return survey->count;
}

static bool ng_is_spot(navgym_spot spot) { return ng_is_point(spot.place) && ng_is_usable(spot.height); }

static bool ng_is_within(navgym_spot one, navgym_spot other, double near) {
    return ng_distance(one.place, other.place) <= near && fabs(one.height - other.height) <= near;
}

static void ng_look_round(navgym_trace_bot *bot, navgym_spot feet, navgym_vec way) {
    navgym_survey *next = &bot->next_survey;
    int budget = bot->options.budget;
    if (!next->calls) {
        bot->age++;
        next->count = 0;
        next->stance.feet = feet;
        next->way = way;
    }
    ng_allow(bot, budget - (budget / 2 < NG_CHECK_BUDGET ? budget / 2 : NG_CHECK_BUDGET), false);
    if (!ng_survey_on(bot, next)) return;
    bot->survey = *next;
    bot->post_count = next->calls = 0;
    for (const navgym_trace *trace = next->traces; trace < next->traces + NAVGYM_TRACES; trace++) {
        if (!trace->is_blocked) continue;
        bot->posts[NAVGYM_SURPRISES + bot->post_count++] = ng_post_of(next, trace, bot->options.radius);
    }
}

/* The newest is the last of their posts, and the first of `surprise_left`. */
static void ng_add_surprise(navgym_trace_bot *bot, navgym_vec place) {
    memmove(bot->posts, bot->posts + 1, (NAVGYM_SURPRISES - 1) * sizeof *bot->posts);
    memmove(bot->surprise_left + 1, bot->surprise_left, (NAVGYM_SURPRISES - 1) * sizeof *bot->surprise_left);
    bot->posts[NAVGYM_SURPRISES - 1] = ng_post_at(place);
    bot->surprise_left[0] = NG_SURPRISE_CALLS;
}

/* The fan has gaps, and may be old. So the step itself is traced, with the braking after it. */
static navgym_vec ng_checked(navgym_trace_bot *bot, navgym_spot feet, navgym_vec wanted) {
    const navgym_trace_options *options = &bot->options;
    navgym_vec way = ng_unit(wanted);
    double speed = ng_min(ng_length(wanted), bot->leash / (bot->survey.calls * options->dt));
    double needed = speed * (options->dt + speed / (2 * options->max_acceleration)), radius = options->radius;
    ng_allow(bot, options->budget, true);
    navgym_stance stance = bot->survey.stance;
    if (!ng_is_within(stance.feet, feet, 0)) stance = ng_stance(bot, feet, way);
    navgym_trace trace = ng_trace(bot, &stance, way, needed);
    if (trace.is_blocked && !bot->is_starved) {
        double beyond = radius * (trace.is_drop ? 1 - NG_LEDGE_ROOM : 1);
        ng_add_surprise(bot, ng_onward(feet.place, way, ng_max(trace.distance + beyond, radius)));
    }
    return ng_scaled(way, speed * trace.distance / needed);
}

static size_t ng_widest(const double *gaps) {
    size_t widest = 0;
    for (size_t index = 1; index < NAVGYM_MOST_SEEN; index++) widest = gaps[index] > gaps[widest] ? index : widest;
    return widest;
}

/* The nearest of the discs whose heights overlap its own, on the ground. Returns their number. */
static size_t ng_discs_beside(const navgym_trace_bot *bot, navgym_spot feet, const navgym_trace_scene *scene,
                              navgym_disc *discs) {
    double gaps[NAVGYM_MOST_SEEN];
    size_t count = 0;
    for (size_t index = 0; scene->discs && index < scene->disc_count; index++) {
        const navgym_cylinder *given = &scene->discs[index];
        navgym_spot spot = ng_spot_of(bot, given->position);
        navgym_vec velocity = ng_spot_of(bot, given->velocity).place;
        double above = spot.height - feet.height, height = given->height > 0 ? given->height : bot->options.height;
        if (!ng_is_spot(spot) || above <= -height || above >= bot->options.height) continue;
        double gap = ng_distance(spot.place, feet.place) - given->radius;
        bool is_full = count == NAVGYM_MOST_SEEN;
        size_t slot = is_full ? ng_widest(gaps) : count++;
        if (is_full && gap >= gaps[slot]) continue;
        navgym_disc disc = {spot.place.x, spot.place.y, given->radius, velocity.x, velocity.y};
        discs[slot] = disc;
        gaps[slot] = gap;
    }
    return count;
}

static navgym_vec ng_steer_by_posts(navgym_trace_bot *bot, navgym_spot feet, navgym_spot goal, navgym_vec corner,
                                    const navgym_trace_scene *given) {
    navgym_disc discs[NAVGYM_MOST_SEEN];
    navgym_scene scene;
    int surprises = 0;
    while (surprises < NAVGYM_SURPRISES && bot->surprise_left[surprises] > 0) bot->surprise_left[surprises++]--;
    memset(&scene, 0, sizeof scene);
    scene.position = feet.place;
    scene.velocity = ng_spot_of(bot, given->velocity).place;
    scene.goal = goal.place;
    scene.waypoint = &corner;
    /* On the last leg, a navmesh's height would keep it from arriving. */
    if (ng_distance(corner, goal.place) > bot->options.radius) scene.remaining = given->remaining;
    scene.segments = bot->posts + NAVGYM_SURPRISES - surprises;
    scene.segment_count = (size_t)(surprises + bot->post_count);
    scene.discs = discs;
    scene.disc_count = ng_discs_beside(bot, feet, given, discs);
    navgym_vec wanted = navgym_steer(&bot->bot, scene);
    bool is_on_other_floor = fabs(goal.height - feet.height) > bot->options.height;
    bot->status = bot->bot.status == NAVGYM_ARRIVED && is_on_other_floor ? NAVGYM_BLOCKED : bot->bot.status;
    return wanted;
}

static navgym_vec ng_trace_decide(navgym_trace_bot *bot, const navgym_trace_scene *scene) {
    navgym_spot feet = ng_spot_of(bot, scene->position), goal = ng_spot_of(bot, scene->goal);
    navgym_spot corner = scene->waypoint ? ng_spot_of(bot, *scene->waypoint) : goal;
    navgym_vec zero = {0, 0};
    double near = NG_STIRRED * bot->options.radius;
    bool is_placed = ng_is_spot(feet) && ng_is_spot(ng_spot_of(bot, scene->velocity));
    bool is_sent = is_placed && ng_is_spot(goal);
    if (!ng_is_spot(corner)) corner = goal;
    if (is_sent) bot->rests &= ng_is_within(feet, bot->rested_at, near) && ng_is_within(goal, bot->rested_for, near);
    if (!is_sent || bot->rests) {
        bot->next_survey.calls = 0;
        bot->age++;
    } else {
        ng_look_round(bot, feet, ng_unit(ng_subtract(corner.place, feet.place)));
    }
    bot->status = is_sent ? NAVGYM_WAITING : is_placed ? NAVGYM_ARRIVED : NAVGYM_BLOCKED;
    bool has_looked = bot->survey.count && ng_distance(feet.place, bot->survey.stance.feet.place) <= 3 * bot->leash;
    if (!is_sent || !has_looked) return zero;

    navgym_vec wanted = ng_steer_by_posts(bot, feet, goal, corner.place, scene);
    if (ng_length(wanted) > 0) {
        bot->rests = false;
        return ng_checked(bot, feet, wanted);
    }
    if (bot->status == NAVGYM_ARRIVED && !bot->rests) {
        bot->rests = true;
        bot->rested_at = feet;
        bot->rested_for = goal;
    }
    return zero;
}

navgym_point navgym_trace_steer(navgym_trace_bot *bot, navgym_trace_scene scene) {
    navgym_point zero = {0, 0, 0};
    if (bot->range <= 0) return zero;
    if (bot->age > INT32_MAX / 2) navgym_trace_reset(bot);
    bot->queries = 0;
    bot->has_failed = false;
    navgym_vec velocity = ng_trace_decide(bot, &scene);
    if (!bot->has_failed) return ng_point_at(bot, velocity, 0);
    bot->status = NAVGYM_BLOCKED;
    return zero;
}
