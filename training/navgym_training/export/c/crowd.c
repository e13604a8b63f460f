/* The calls of a crowd. */

static bool ng_is_positive(double value) { return value > 1 / NG_LARGEST && ng_is_usable(value); }
static bool ng_is_optional(double value) { return value == 0 || ng_is_positive(value); }

/* False if they are bad. */
static bool ng_fill_in(navgym_member_options *options) {
    if (options->max_acceleration >= NG_LARGEST) options->max_acceleration = 0;
    if (options->priority == 0) options->priority = 1;
    return ng_is_positive(options->radius) && ng_is_positive(options->max_speed) && ng_is_positive(options->priority) &&
           ng_is_optional(options->max_acceleration) && ng_is_optional(options->tolerance) &&
           (ng_is_optional(options->margin) || options->margin == -1);
}

bool navgym_crowd_init(navgym_crowd *crowd, navgym_member *members, size_t room, double dt) {
    memset(crowd, 0, sizeof *crowd);
    if (!members || !ng_is_optional(dt)) return false;
    crowd->members = members;
    crowd->room = (int)(room < INT_MAX ? room : INT_MAX);
    crowd->dt = dt > 0 ? dt : 0.1;
    return true;
}

bool navgym_crowd_set(navgym_crowd *crowd, int index, navgym_member_options options) {
    if (index < 0 || index >= crowd->count || !ng_fill_in(&options)) return false;
    crowd->members[index].options = options;
    if (crowd->units_per_metre > 0) ng_fit(&crowd->members[index], crowd->units_per_metre, crowd->dt);
    return true;
}

int navgym_crowd_add(navgym_crowd *crowd, navgym_member_options options) {
    if (crowd->count == crowd->room || !ng_fill_in(&options)) return -1;
    int index = crowd->count++;
    memset(&crowd->members[index], 0, sizeof *crowd->members);
    crowd->members[index].by_x = index;
    navgym_crowd_set(crowd, index, options);
    return index;
}

bool navgym_crowd_remove(navgym_crowd *crowd, int index) {
    if (index < 0 || index >= crowd->count) return false;
    navgym_member *members = crowd->members;
    for (int slot = 0, kept = 0; slot < crowd->count; slot++) {
        int other = members[slot].by_x;
        if (other != index) members[kept++].by_x = other - (other > index);
    }
    crowd->count--;
    for (int slot = 0; slot < crowd->count; slot++) {
        int by_x = members[slot].by_x;
        if (slot >= index) members[slot] = members[slot + 1];
        members[slot].by_x = by_x;
        members[slot].contact_count = 0; /* they name indices that have moved */
    }
    return true;
}

bool navgym_crowd_reset(navgym_crowd *crowd, int index) {
    if (index < 0 || index >= crowd->count) return false;
    ng_forget(&crowd->members[index]);
    return true;
}

static double ng_radius_of(const navgym_member *bot) { return bot->options.radius; }
static double ng_speed_of_member(const navgym_member *bot) { return bot->options.max_speed; }

/* The value at this place among the members' sorted ones. It goes from value to value, as there is no room to sort. */
static double ng_sorted_at(const navgym_crowd *crowd, double (*value_of)(const navgym_member *), int place) {
    for (double passed = 0;;) {
        double next = NG_UNLIMITED;
        int up_to_next = 0;
        for (int index = 0; index < crowd->count; index++) {
            double value = value_of(&crowd->members[index]);
            if (value > passed) next = ng_min(next, value);
        }
        for (int index = 0; index < crowd->count; index++) up_to_next += value_of(&crowd->members[index]) <= next;
        if (up_to_next > place) return next;
        passed = next;
    }
}

static double ng_median(const navgym_crowd *crowd, double (*value_of)(const navgym_member *)) {
    return (ng_sorted_at(crowd, value_of, (crowd->count - 1) / 2) + ng_sorted_at(crowd, value_of, crowd->count / 2)) / 2;
}

static void ng_choose_scale(navgym_crowd *crowd) {
    double stride = ng_median(crowd, ng_speed_of_member) * crowd->dt;
    crowd->units_per_metre = ng_choose_units_per_metre(ng_median(crowd, ng_radius_of), stride);
    for (int index = 0; index < crowd->count; index++) ng_fit(&crowd->members[index], crowd->units_per_metre, crowd->dt);
}

/* A game may call more often than `dt` says, which shows in how far the bots have come. */
static void ng_keep_time(navgym_crowd *crowd, const navgym_order *orders) {
    double total = 0, per_unit = 1 / crowd->units_per_metre;
    int count = 0;
    for (int index = 0; index < crowd->count; index++) {
        const navgym_member *bot = &crowd->members[index];
        navgym_vec velocity = ng_scaled(orders[index].velocity, per_unit);
        if (bot->is_lost || !bot->has_past || ng_length(velocity) <= 0.2 * bot->body.max_speed) continue;
        navgym_vec moved = ng_turned_back(ng_subtract(ng_scaled(orders[index].position, per_unit), bot->position), velocity);
        if (fabs(moved.y) >= 0.3 * moved.x) continue;
        total += moved.x / ng_dot(velocity, velocity);
        count++;
    }
    if (count) {
        double seconds = ng_clamp(total / count, 0.01 * crowd->dt, crowd->dt);
        crowd->interval = seconds + (crowd->interval > 0 ? 0.7 * (crowd->interval - seconds) : 0);
    }
    crowd->now += crowd->interval > 0 ? crowd->interval : crowd->dt;
}

/* One decision. Of `world`, only the segments and discs need be given. */
static void ng_decide(navgym_crowd *crowd, const navgym_order *orders, ng_world *world, navgym_vec *velocities) {
    navgym_member *members = world->members = crowd->members;
    int count = world->count = crowd->count, lost = 0;
    if (crowd->units_per_metre <= 0) ng_choose_scale(crowd);
    world->per_unit = 1 / crowd->units_per_metre;
    for (int index = 0; index < count; index++) {
        members[index].is_lost = !ng_is_point(orders[index].position) || !ng_is_point(orders[index].velocity);
        lost += members[index].is_lost;
    }
    if (lost < count) ng_keep_time(crowd, orders);
    for (int index = 0; index < count; index++) {
        if (members[index].is_lost) members[index].status = NAVGYM_BLOCKED;
        else ng_post(&members[index], &orders[index], world->per_unit, crowd->now);
        if (!members[index].is_lost) ng_find_wall_gap(world, &members[index]);
    }
    ng_rank(world);
    for (int rank = 0; rank < count; rank++) ng_find_nearest(world, rank);
    for (navgym_member *bot = members; bot < members + count; bot++) {
        if (bot->is_lost) continue;
        ng_arrive(world, bot);
        if (bot->steers && NAVGYM_HISTORY > 1) ng_policy_velocity(world, bot); /* to keep its history */
        if (!bot->steers) bot->wanted = ng_policy_velocity(world, bot);
        bot->command = bot->wanted;
    }
    if (NG_SHIELD) ng_shield(world);
    for (int index = 0; index < count; index++) {
        navgym_member *bot = &members[index];
        if (!ng_is_point(ng_scaled(bot->command, crowd->units_per_metre))) bot->command = ng_vec(0, 0);
        velocities[index] = bot->is_lost ? ng_vec(0, 0) : ng_scaled(bot->command, crowd->units_per_metre);
    }
}

static ng_world ng_world_of(const navgym_segment *segments, size_t segment_count, const navgym_disc *discs,
                            size_t disc_count) {
    ng_world world;
    memset(&world, 0, sizeof world);
    world.segments = segments;
    world.segment_count = segments ? segment_count : 0;
    world.discs = discs;
    world.disc_count = discs ? disc_count : 0;
    return world;
}

bool navgym_crowd_steer(navgym_crowd *crowd, navgym_crowd_scene scene, navgym_vec *velocities) {
    for (size_t index = 0; index < scene.bot_count; index++) velocities[index] = ng_vec(0, 0);
    if (scene.bot_count != (size_t)crowd->count || (crowd->count && !scene.bots)) return false;
    ng_world world = ng_world_of(scene.segments, scene.segment_count, scene.discs, scene.disc_count);
    if (crowd->count) ng_decide(crowd, scene.bots, &world, velocities);
    return true;
}
