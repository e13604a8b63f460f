/* Arrival means as near as the bot can get: to a goal that is free, by a wall, or under a disc.
 * Lengths are in the bot's `size`, and times in its `tempo`. */

#define NG_APPROACH 0.5 /* training ends before the goal, so no policy has learned to stop on it */
#define NG_LOOK 1.5
#define NG_LEAST_GAIN 0.04 /* for which a bot keeps moving */
#define NG_WAKING_GAIN 0.5 /* and for which it leaves its rest */
#define NG_WAKING_TIME 0.4
#define NG_SLACK 1.5    /* times the tolerance, by which a resting bot may be off its goal */
#define NG_STANDING 0.1 /* of top speed */

static bool ng_rest(navgym_rules *bot, navgym_vec goal) {
    ng_stand(bot, NAVGYM_ARRIVED);
    bot->rested_for = goal;
    bot->tempted = 0;
    return true;
}

/* Whether the bot is close to a wall or a disc that leaves it no room on the goal. */
static bool ng_is_taken(const navgym_rules *bot, const ng_view *view, navgym_vec offset, double approach) {
    double radius = bot->body.radius, distance = ng_length(offset);
    bool has_moved = !bot->has_past || ng_distance(view->goal, bot->last_goal) > 0;
    for (size_t index = 0; index < view->disc_count; index++) {
        ng_disc disc;
        if (!ng_read_disc(view, index, &disc)) continue;
        double contact = radius + disc.radius, off_goal = ng_distance(disc.offset, offset);
        if (off_goal >= 1.1 * contact || ng_length(disc.offset) >= contact + approach + radius) continue;
        bool stays = ng_length(disc.velocity) < NG_STANDING * bot->body.max_speed;
        if ((stays || (has_moved && off_goal < disc.radius / 2)) && ng_sees(view, disc.offset)) return true;
    }
    if (distance > approach + 2 * radius) return false;
    if (!ng_sees(view, offset)) return ng_sight(view, offset) > distance - radius;
    for (size_t index = 0; index < view->scene.segment_count; index++) {
        ng_wall wall;
        if (ng_read_wall(view, index, view->reach, &wall) && ng_gap_to_wall(&wall, offset) < 1.1 * radius) return true;
    }
    return false;
}

/* Steer the last stretch, or rest. False if the bot is not that near yet. */
static bool ng_arrive(navgym_rules *bot, const ng_view *view) {
    navgym_vec goal = view->goal;
    bool has_arrived = bot->status == NAVGYM_ARRIVED;
    if (view->remaining <= bot->tolerance * (has_arrived ? NG_SLACK : 1)) return ng_rest(bot, goal);
    navgym_vec offset = ng_subtract(goal, view->position);
    double distance = ng_length(offset);
    if (view->remaining >= distance + bot->body.radius) return false;
    double stopping = bot->body.max_speed * ng_max(bot->arrival_time, bot->sluggishness);
    double approach = ng_max(ng_max(stopping, NG_APPROACH * bot->size), bot->tolerance);
    if (distance < approach && ng_free_distance(bot, view, ng_unit(offset), distance) >= distance - bot->tolerance) {
        ng_go(bot, ng_unit(offset), distance);
        bot->status = NAVGYM_MOVING;
        return true;
    }
    if (!ng_is_taken(bot, view, offset, approach)) return false;

    ng_move move = ng_best_move(bot, view, offset, NG_LOOK * bot->size);
    if (has_arrived && ng_distance(goal, bot->rested_for) <= bot->tolerance) {
        bool opens = move.gain > ng_min(NG_WAKING_GAIN * bot->size, distance - bot->tolerance);
        bot->tempted = opens ? bot->tempted + bot->elapsed : 0;
        if (bot->tempted < NG_WAKING_TIME * bot->tempo) {
            ng_stand(bot, NAVGYM_ARRIVED);
            return true;
        }
    }
    if (move.gain <= ng_min(NG_LEAST_GAIN * bot->size, distance - bot->tolerance)) return ng_rest(bot, goal);
    ng_go(bot, move.way, move.length);
    bot->status = NAVGYM_MOVING;
    bot->tempted = 0;
    return true;
}
