/* The rules steer in place of the policy while the bot arrives or has stalled. Unlike Pilot's, they never step aside
 * for a disc: bots that cannot tell each other their claims would dodge each other's dodges for ever. */

#define NG_USUAL_RADIUS 0.3 /* the rules' lengths and times are those that suit this body at 1 m/s */
#define NG_LEAST_TEMPO 0.4  /* seconds */
#define NG_ARRIVAL_TIME 0.2 /* seconds */
#define NG_HEADWAY 0.2
#define NG_LANE 1.8     /* how far ahead the rules look */
#define NG_STRANGER_REACH 4
#define NG_NEW_GOAL 1.0 /* a goal that jumps this far begins a new trip */
#define NG_PATIENCE 0.5 /* without headway, after which a bot is held up */
#define NG_TAKE_OVER 1  /* and after which the rules drive it */
#define NG_GIVE_UP 10   /* and after which it stands until the way opens */
#define NG_CLEAR_OF_HOLD_UP 1.5 /* that it must then gain */
#define NG_PAST_PASSAGE 2.0     /* and after a narrow place */

/* The state of a bot with no past. */
static navgym_rules ng_new_rules(navgym_body body, double tolerance) {
    navgym_rules bot;
    memset(&bot, 0, sizeof bot);
    bot.body = body;
    bot.tolerance = tolerance;
    bot.size = body.radius / NG_USUAL_RADIUS;
    bot.tempo = ng_max(bot.size / body.max_speed, ng_max(NG_LEAST_TEMPO, 2 * body.dt));
    bot.sluggishness = body.max_speed / body.max_acceleration;
    bot.arrival_time = ng_max(NG_ARRIVAL_TIME, ng_min(2 * body.dt, body.dt + NG_ARRIVAL_TIME));
    return bot;
}

/* A game may call more often than `dt` says, which shows in how far the bot has come. */
static void ng_keep_time(navgym_rules *bot, const ng_view *view) {
    double dt = bot->body.dt;
    if (bot->has_past && ng_length(view->velocity) > 0.2 * bot->body.max_speed) {
        navgym_vec moved = ng_turned_back(ng_subtract(view->position, bot->last_position), view->velocity);
        if (fabs(moved.y) < 0.3 * moved.x) {
            double seconds = ng_clamp(moved.x / ng_dot(view->velocity, view->velocity), 0.01 * dt, dt);
            bot->interval = seconds + (bot->interval > 0 ? 0.7 * (bot->interval - seconds) : 0);
        }
    }
    bot->elapsed = bot->interval > 0 ? bot->interval : dt;
}

static void ng_watch_headway(navgym_rules *bot, const ng_view *view) {
    navgym_vec waypoint = bot->last_waypoint;
    double gained = ng_distance(waypoint, bot->last_position) - ng_distance(waypoint, view->position);
    bot->gained += gained;
    bot->owed -= gained;
    bot->stalled += bot->elapsed;
    bool is_new_trip = ng_distance(view->goal, bot->last_goal) >= NG_NEW_GOAL * bot->size;
    if (is_new_trip || bot->gained > NG_HEADWAY * bot->size) bot->gained = bot->stalled = 0;
}

/* Whether the walls leave no room for another to pass. */
static bool ng_is_in_passage(const navgym_rules *bot, const ng_view *view, navgym_vec way) {
    double room = 3 * bot->body.radius;
    double left = ng_free_of_walls(bot, view, ng_vec(-way.y, way.x), room);
    return left + ng_free_of_walls(bot, view, ng_vec(way.y, -way.x), room) < room;
}

/* Whether a disc that is no bot is in sight, and moves or is close. */
static bool ng_has_stranger_near(const navgym_rules *bot, const ng_view *view) {
    for (size_t index = 0; index < view->disc_count; index++) {
        ng_disc disc;
        if (!ng_read_disc(view, index, &disc) || disc.is_bot) continue;
        bool moves = ng_length(disc.velocity) > NG_STANDING * bot->body.max_speed;
        double reach = moves ? NG_STRANGER_REACH * bot->size : bot->body.radius + disc.radius + NG_LANE * bot->size;
        if (ng_length(disc.offset) < reach && ng_sees(view, disc.offset)) return true;
    }
    return false;
}

static void ng_go_on(navgym_rules *bot, const ng_view *view) {
    navgym_vec offset = ng_subtract(view->waypoint, view->position), way = ng_unit(offset);
    double distance = ng_length(offset), stalled = (bot->stalled - bot->sluggishness / 2) / bot->tempo;
    if (!bot->is_held_up) {
        bot->is_held_up = stalled > NG_PATIENCE;
        bot->owed = NG_CLEAR_OF_HOLD_UP * bot->size;
    } else if (ng_is_in_passage(bot, view, way)) {
        bot->owed = ng_max(bot->owed, NG_PAST_PASSAGE * bot->size);
    } else if (bot->owed <= 0) {
        bot->is_held_up = bot->takes_over = false;
    }
    bot->status = NAVGYM_MOVING;
    if (ng_has_stranger_near(bot, view)) {
        bot->takes_over = false; /* only the policy knows how to get past a stranger */
        if (stalled > NG_GIVE_UP) bot->status = NAVGYM_BLOCKED;
        return;
    }
    bot->takes_over = bot->takes_over || stalled > NG_TAKE_OVER;
    if (!bot->takes_over) return;

    ng_move move = ng_best_move(bot, view, offset, NG_LANE * bot->size);
    bool has_given_up = stalled > NG_GIVE_UP;
    double least = ng_min(NG_HEADWAY * bot->size * (has_given_up ? 2 : 0.15), distance / 2);
    double ahead = ng_min(distance, NG_LANE * bot->size);
    /* With only the goal to go by, the policy may be right to back away from a wall. */
    bool is_walled = ng_free_of_walls(bot, view, way, ahead) < ahead - bot->tolerance;
    bool is_guided = !is_walled || view->remaining > distance + 1e-6;
    if (move.gain > least && (is_guided || has_given_up)) {
        ng_go(bot, move.way, move.length + (move.gain >= distance ? view->remaining - distance : 0));
    } else if (has_given_up) {
        ng_stand(bot, NAVGYM_BLOCKED);
    }
}

/* Sets the bot's `status`, and its `velocity` if the rules steer. */
static void ng_apply_rules(navgym_rules *bot, const ng_view *view) {
    ng_keep_time(bot, view);
    if (bot->has_past) ng_watch_headway(bot, view);
    bot->steers = false;
    if (ng_arrive(bot, view)) {
        bot->gained = bot->stalled = 0;
        bot->takes_over = false;
        bot->is_held_up = bot->is_held_up && bot->status != NAVGYM_ARRIVED;
    } else {
        ng_go_on(bot, view);
    }
    bot->has_past = true;
    bot->last_position = view->position;
    bot->last_goal = view->goal;
    bot->last_waypoint = view->waypoint;
}
