/* Arrival means as near as the bot can get: to a goal that is free, by a wall, under a disc, or shared by many.
 * Lengths are in the bot's `size`, and times in its `tempo`. */

#define NG_APPROACH 0.5   /* training ends before the goal, so no policy has learned to stop on it */
#define NG_WALL_SKIN 0.04 /* of the radius */
#define NG_BODY_SKIN 0.17
#define NG_LEAST_GAIN 0.04 /* for which a bot keeps moving */
#define NG_WAKING_GAIN 0.5 /* and for which it leaves its rest */
#define NG_WAKING_TIME 0.4
#define NG_SLACK 1.5     /* times the tolerance, by which a resting bot may be off its goal */
#define NG_PACKING 0.5   /* the share of its circle that a group covers */
#define NG_SETTLING 1.0  /* without headway, after which a bot that cannot have its goal may rest */
#define NG_LAST_RESORT 4.0 /* and after which it does */
#define NG_TAKE_OVER 1.0 /* without headway, after which a lone bot heads straight for its waypoint */
#define NG_LANE 1.8      /* if this much of the way is free of walls; and it does so for this far */
#define NG_GIVE_UP 10.0  /* without headway, after which it is blocked */
#define NG_STANDING 0.1  /* of top speed */
#define NG_WARINESS 3.5  /* the gap within which a disc that moves may be why the policy waits */
#define NG_WARNING 1.2   /* before a stranger would run into it, when a resting bot steps aside */
#define NG_CORNERING 2.0 /* the effort of a teammate at which a bot with its back to the wall is in a dead end */
#define NG_CLEAR_OF_LANE 1.5 /* how far it then goes beyond the lane */
#define NG_LETTING_IN 3.0    /* and for how long it waits there */

static double ng_free_of_walls(const ng_world *world, const navgym_member *bot, navgym_vec way, double reach) {
    return ng_sweep_walls(world, bot, way, reach, bot->body.radius * (1 + NG_WALL_SKIN));
}

static double ng_sight(const ng_world *world, const navgym_member *bot, navgym_vec offset) {
    return ng_sweep_walls(world, bot, ng_unit(offset), ng_length(offset), 1e-4);
}

static bool ng_sees(const ng_world *world, const navgym_member *bot, navgym_vec offset) {
    return ng_sight(world, bot, offset) >= ng_length(offset);
}

static double ng_meets(const navgym_member *bot, const ng_disc *disc) {
    return ng_distance_to_circle(disc->offset, disc->contact + NG_BODY_SKIN * bot->body.radius, bot->way);
}

static bool ng_can_be_pushed(const ng_disc *disc) { return disc->mate && !disc->mate->options.hold; }

static bool ng_is_in_queue(const ng_world *world, const navgym_member *bot) {
    ng_disc disc;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) {
        if (ng_can_be_pushed(&disc)) return true;
    }
    return false;
}

static bool ng_is_direct(const navgym_member *bot) {
    return bot->remaining < ng_distance(bot->goal, bot->position) + bot->body.radius;
}

static bool ng_is_returning(const navgym_member *bot) {
    return bot->has_rested && ng_distance(bot->goal, bot->rested_for) <= bot->tolerance;
}

/* Whether the two goals are too near for both bots to stand on them. */
static bool ng_shares_goal(const navgym_member *bot, const navgym_member *mate) {
    return ng_distance(bot->goal, mate->goal) < (bot->body.radius + mate->body.radius) * (1 + NG_BODY_SKIN / 2);
}

static bool ng_goes_before(const navgym_member *mate, const navgym_member *bot) {
    return mate->remaining < bot->remaining && ng_shares_goal(bot, mate);
}

static double ng_approach(const navgym_member *bot) {
    double stopping = bot->body.max_speed * ng_max(bot->arrival_time, bot->sluggishness);
    return ng_max(ng_max(stopping, NG_APPROACH * bot->size), bot->tolerance);
}

/* How far the bot can go towards its waypoint, if all others stand. */
static double ng_free_ahead(const ng_world *world, const navgym_member *bot, double reach) {
    ng_disc disc;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) reach = ng_min(reach, ng_meets(bot, &disc));
    return ng_free_of_walls(world, bot, bot->way, reach);
}

static bool ng_is_behind_mover(const ng_world *world, const navgym_member *bot, double reach) {
    ng_disc disc;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) {
        if (ng_length(disc.velocity) > NG_STANDING * bot->body.max_speed && ng_meets(bot, &disc) < reach) return true;
    }
    return false;
}

/* Towards the waypoint, at a speed from which the bot can stop within `distance` with room to spare. */
static navgym_vec ng_straight_velocity(const navgym_member *bot, double distance) {
    double braking = sqrt(bot->body.max_acceleration * ng_max(distance, 1e-12));
    return ng_scaled(bot->way, ng_min(ng_min(bot->body.max_speed, distance / bot->arrival_time), braking));
}

static void ng_head_on(navgym_member *bot, double distance) {
    bot->steers = true;
    bot->wanted = ng_straight_velocity(bot, distance);
}

static bool ng_is_wary(const ng_world *world, const navgym_member *bot) {
    ng_disc disc;
    for (size_t index = 0; index < world->disc_count; index++) {
        if (!ng_read_given(world, bot, index, &disc)) continue;
        if (ng_length(disc.velocity) > 0 && disc.gap < NG_WARINESS * bot->size) return true;
    }
    return false;
}

/* Whether nothing but teammates is between the bot and its goal. */
static bool ng_is_way_free(const ng_world *world, const navgym_member *bot) {
    double needed = bot->remaining - bot->tolerance;
    ng_disc disc;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) {
        if (!ng_can_be_pushed(&disc) && ng_meets(bot, &disc) < needed) return false;
    }
    return ng_free_of_walls(world, bot, bot->way, bot->remaining) >= needed;
}

/* Only the policy knows how to get round a disc that cannot be pushed, or a wall that no path avoids.
 * A bot that `insists` heeds only the discs that have no shield, which might run into it. */
static bool ng_may_go_straight(const ng_world *world, const navgym_member *bot, bool insists) {
    if (ng_is_wary(world, bot)) return false;
    double to_waypoint = ng_distance(bot->waypoint, bot->position), ahead = ng_min(to_waypoint, NG_LANE * bot->size);
    ng_disc disc;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) {
        bool stands_aside = ng_length(disc.velocity) == 0 && ng_meets(bot, &disc) > to_waypoint;
        if (!(ng_can_be_pushed(&disc) || stands_aside || (insists && disc.has_shield))) return false;
    }
    bool is_guided = bot->remaining > to_waypoint + 1e-6;
    return insists || is_guided || ng_free_of_walls(world, bot, bot->way, ahead) >= ahead - bot->tolerance;
}

static bool ng_is_in_passage(const ng_world *world, const navgym_member *bot, navgym_vec way, double room) {
    static const navgym_vec sides[] = {{0, 1}, {0.6, 0.8}, {-0.6, 0.8}}; /* it may be just before or beyond one */
    double left = room, right = room;
    for (int index = 0; index < 3; index++) {
        left = ng_free_of_walls(world, bot, ng_turned(way, sides[index]), left);
        right = ng_free_of_walls(world, bot, ng_turned(ng_scaled(way, -1), sides[index]), right);
    }
    return left + right < room;
}

/* Whether a teammate with the same goal rests close by: nearer to it, or anywhere if the bot stands over it. */
static bool ng_is_beside_group(const ng_world *world, const navgym_member *bot) {
    ng_disc disc;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) {
        if (!disc.mate || !disc.mate->rests) continue;
        bool is_over_goal = bot->remaining < bot->body.radius && ng_shares_goal(bot, disc.mate);
        if ((is_over_goal || ng_goes_before(disc.mate, bot)) && ng_sees(world, bot, disc.offset)) return true;
    }
    return false;
}

/* From the bot's goal to the nearest wall, up to `most`. */
static double ng_room_at_goal(const ng_world *world, const navgym_member *bot, double most) {
    navgym_vec offset = ng_subtract(bot->goal, bot->position);
    double reach = ng_length(offset) + most;
    ng_wall wall;
    for (size_t index = 0; index < ng_walls_within(world, bot, reach); index++) {
        if (!ng_read_wall(world, bot, index, reach, &wall)) continue;
        most = ng_min(most, ng_distance(ng_nearest_on(&wall, offset), offset));
    }
    return most;
}

/* Whether the bot is as near as a round group would reach. A wall by the goal takes up to half of its ground. */
static bool ng_is_in_circle(const ng_world *world, const navgym_member *bot) {
    double radius = bot->body.radius, covered = radius * radius;
    for (int index = 0; index < world->count; index++) {
        const navgym_member *mate = &world->members[index];
        if (mate->is_lost || !mate->rests || mate->options.team != bot->options.team) continue;
        if (ng_shares_goal(bot, mate)) covered += mate->body.radius * mate->body.radius;
    }
    double reach = sqrt(covered / NG_PACKING);
    double open_share = (1 + ng_room_at_goal(world, bot, reach) / reach) / 2;
    return bot->remaining <= reach / sqrt(open_share) + radius / 2;
}

/* To the nearest disc that cannot be pushed, and leaves the bot no room on its goal. NG_MISS if there is none. */
static double ng_distance_to_taker(const ng_world *world, const navgym_member *bot) {
    double distance = NG_MISS;
    ng_disc disc;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) {
        if (ng_can_be_pushed(&disc)) continue;
        double off_goal = ng_distance(ng_add(bot->position, disc.offset), bot->goal);
        if (off_goal > 1.1 * disc.contact || !ng_is_direct(bot)) continue;
        bool stays = ng_length(disc.velocity) < NG_STANDING * bot->body.max_speed;
        bool is_followed = bot->goal_moves && off_goal < disc.radius / 2;
        if ((stays || is_followed) && ng_sees(world, bot, disc.offset)) {
            distance = ng_min(distance, ng_max(disc.gap - NG_BODY_SKIN * bot->body.radius, 0));
        }
    }
    return distance;
}

/* Whether a wall close by leaves the bot no room on its goal. */
static bool ng_is_walled_in(const ng_world *world, const navgym_member *bot) {
    navgym_vec offset = ng_subtract(bot->goal, bot->position);
    double distance = ng_length(offset), radius = bot->body.radius;
    if (distance > ng_approach(bot) + 2 * radius || !ng_is_direct(bot)) return false;
    double seen = ng_sight(world, bot, offset);
    if (seen < distance) return seen > distance - radius;
    return ng_room_at_goal(world, bot, 2 * radius) < 1.1 * radius;
}

/* A bot that was kept from its goal a moment ago waits, and then moves again. */
static navgym_status ng_status_at_rest(const ng_world *world, navgym_member *bot) {
    if (bot->remaining <= NG_SLACK * bot->tolerance) return NAVGYM_ARRIVED;
    if (!ng_is_returning(bot)) return NAVGYM_MOVING;
    double worthwhile = ng_min(NG_WAKING_GAIN * bot->size, bot->remaining - bot->tolerance);
    bool is_taken =
        ng_is_beside_group(world, bot) || ng_distance_to_taker(world, bot) < NG_MISS || ng_is_walled_in(world, bot);
    bool is_shut_out = is_taken && ng_free_ahead(world, bot, worthwhile) < worthwhile;
    if (bot->is_pushed || is_shut_out) bot->held_at = ng_max(bot->held_at, bot->now);
    if (is_shut_out) return ng_is_behind_mover(world, bot, worthwhile) ? NAVGYM_WAITING : NAVGYM_ARRIVED;
    return bot->now - bot->held_at < NG_WAKING_TIME * bot->tempo + bot->sluggishness ? NAVGYM_WAITING : NAVGYM_MOVING;
}

/* Whether a wall stands before the waypoint, as it may for a bot that has no path. */
static bool ng_is_hidden(const ng_world *world, const navgym_member *bot) {
    navgym_vec offset = ng_subtract(bot->waypoint, bot->position);
    return ng_sight(world, bot, offset) < ng_length(offset) - bot->body.radius;
}

static bool ng_is_out_of_the_way(const ng_world *world, const navgym_member *bot) {
    bool has_company = false;
    ng_disc disc;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) has_company |= disc.member != NULL;
    bool is_in_doorway = has_company && ng_is_in_passage(world, bot, bot->way, 4 * bot->body.radius);
    return ng_is_direct(bot) && !(is_in_doorway || ng_is_hidden(world, bot));
}

/* Whether a bot that gets no further may rest. Not while it queues, and only as a last resort in a doorway. */
static bool ng_has_settled(const ng_world *world, navgym_member *bot) {
    ng_disc disc;
    for (size_t cursor = 0; ng_next_near(world, bot, &cursor, &disc);) {
        if (disc.mate && !disc.mate->rests && ng_goes_before(disc.mate, bot)) bot->queued_at = bot->now;
    }
    double stall = ng_stall(bot), as_next = (bot->now - bot->queued_at) / bot->tempo;
    if (ng_min(stall, as_next) > NG_LAST_RESORT) return true;
    return stall > NG_SETTLING && as_next > NG_SETTLING / 4 && ng_is_out_of_the_way(world, bot);
}

/* If not, this steers it over the last stretch. */
static bool ng_has_arrived(const ng_world *world, navgym_member *bot) {
    if (bot->remaining <= bot->tolerance) return true;
    double to_taker = ng_distance_to_taker(world, bot);
    bool has_group = ng_is_beside_group(world, bot);
    if (!(has_group || to_taker < NG_MISS || ng_is_walled_in(world, bot))) {
        bool returns_alone = ng_is_returning(bot) && !ng_is_wary(world, bot);
        bool is_near = (bot->remaining < ng_approach(bot) || returns_alone) && ng_is_direct(bot);
        if (!bot->has_goal || (is_near && ng_is_way_free(world, bot))) ng_head_on(bot, bot->remaining);
        bot->queued_at = bot->now;
        return false;
    }
    if (!ng_is_hidden(world, bot)) ng_head_on(bot, ng_min(bot->remaining, to_taker));
    bool is_there = to_taker < NG_LEAST_GAIN * bot->size || ng_has_settled(world, bot);
    if (has_group && !is_there && ng_free_ahead(world, bot, bot->size) < NG_WAKING_GAIN * bot->size / 2) {
        /* Any other pushes on, which keeps the group round. */
        bool is_before_corner = bot->remaining > ng_distance(bot->waypoint, bot->position) + 4 * bot->body.radius;
        bool is_near_enough = (ng_is_returning(bot) || ng_is_in_circle(world, bot)) && !is_before_corner;
        is_there = is_near_enough && ng_is_out_of_the_way(world, bot);
    }
    if (!is_there || bot->goal_moves) return false;
    bot->held_at = bot->now;
    return true;
}

/* Takes a resting bot out of the way of a disc that is no bot. False if there is no need. */
static bool ng_sidestep(const ng_world *world, navgym_member *bot) {
    ng_disc disc;
    for (size_t cursor = 0; world->disc_count && ng_next_near(world, bot, &cursor, &disc);) {
        double speed = ng_length(disc.velocity), top_speed = bot->body.max_speed;
        if (disc.has_shield || speed < 2 * NG_STANDING * top_speed) continue;
        navgym_vec along = ng_unit(disc.velocity);
        double ahead = -ng_dot(disc.offset, along), aside = ng_cross(disc.offset, along);
        bool is_soon = ahead > 0 && ahead < disc.contact + speed * (NG_WARNING * bot->tempo + bot->sluggishness);
        bool is_in_line = fabs(aside) < disc.contact + 2 * NG_BODY_SKIN * bot->body.radius;
        if (is_soon && is_in_line && ng_sees(world, bot, disc.offset)) {
            bot->held_at = bot->now;
            bot->wanted = ng_scaled(ng_left_of(along), aside < 0 ? -top_speed : top_speed);
            return true;
        }
    }
    return false;
}

static void ng_notice_dead_end(const ng_world *world, navgym_member *bot, const ng_disc *disc) {
    if (!disc->mate || disc->mate->effort < NG_CORNERING || ng_shares_goal(bot, disc->mate)) return;
    navgym_vec way = ng_unit(disc->offset);
    double radius = bot->body.radius;
    bool is_on_its_goal = disc->mate->remaining < 2 * disc->contact;
    if (!(bot->rests || is_on_its_goal)) return;
    if (ng_free_of_walls(world, bot, ng_scaled(way, -1), radius) >= radius / 2) return;
    ng_set_off(bot);
    bot->leaves_dead_end = true;
    bot->way_out = way;
    bot->out_in = NG_CLEAR_OF_LANE * bot->size;
    bot->ticket = disc->mate->ticket - bot->tempo;
}

/* A bot that is cornered at rest, or on a teammate's goal, leads the way out, and then waits for the other. */
static bool ng_leaves_dead_end(const ng_world *world, navgym_member *bot) {
    ng_disc disc;
    bool looks = !bot->leaves_dead_end && bot->is_pushed && !bot->options.hold;
    for (size_t cursor = 0; looks && ng_next_near(world, bot, &cursor, &disc); looks = bot->rests) {
        ng_notice_dead_end(world, bot, &disc);
    }
    if (!bot->leaves_dead_end) return false;
    if (ng_is_in_passage(world, bot, bot->way_out, 2.5 * bot->body.radius)) bot->out_in = NG_CLEAR_OF_LANE * bot->size;
    if (bot->out_in <= 0 || ng_stall(bot) > NG_GIVE_UP) {
        ng_set_off(bot);
        bot->rests = bot->has_rested = true;
        bot->rested_for = bot->goal;
        bot->held_at = bot->now + NG_LETTING_IN * bot->tempo + bot->sluggishness;
        return false;
    }
    bot->way = bot->way_out;
    bot->waypoint = ng_add(bot->position, ng_scaled(bot->way, NG_LANE * bot->size));
    bot->status = NAVGYM_WAITING;
    ng_head_on(bot, NG_MISS);
    return true;
}

/* Sets the bot's `status`, and what is `wanted` if it `steers`. */
static void ng_arrive(const ng_world *world, navgym_member *bot) {
    if (ng_leaves_dead_end(world, bot)) return;
    bot->status = bot->rests ? ng_status_at_rest(world, bot) : NAVGYM_MOVING;
    if (bot->rests && bot->status == NAVGYM_MOVING) ng_set_off(bot);
    if (!bot->rests && ng_has_arrived(world, bot)) {
        bot->rests = bot->has_rested = true;
        bot->rested_for = bot->goal;
        bot->status = NAVGYM_ARRIVED;
    }
    if (bot->rests) {
        bot->steers = true;
        bot->wanted = ng_vec(0, 0);
        if (!bot->options.hold && ng_sidestep(world, bot)) bot->status = NAVGYM_WAITING;
        return;
    }
    double stall = ng_stall(bot);
    if (stall > NG_SETTLING / 2 && bot->is_pushed && ng_is_in_queue(world, bot)) {
        bot->status = NAVGYM_WAITING;
        return;
    }
    bool has_given_up = stall > (bot->has_goal ? NG_GIVE_UP : 3 * NG_SETTLING);
    bool is_taken_over = has_given_up || bot->owed > 0;
    bot->status = has_given_up ? NAVGYM_BLOCKED : NAVGYM_MOVING;
    if (!bot->steers && (is_taken_over || stall > NG_TAKE_OVER) && ng_may_go_straight(world, bot, is_taken_over)) {
        if (stall > NG_TAKE_OVER) bot->owed = NG_LANE * bot->size;
        ng_head_on(bot, bot->remaining);
    }
}
