/* What is kept of each bot, and the scale at which the policy sees it. An observation holds only ratios, so any will do. */

#define NG_USUAL_RADIUS 0.3 /* lengths and times here are those that suit this body at 1 m/s */
#define NG_LEAST_RADIUS 0.1
#define NG_LEAST_STRIDE 0.05 /* metres in a step at top speed */
#define NG_USUAL_STRIDE 0.3
#define NG_LONGEST_STRIDE 0.4
#define NG_LEAST_TEMPO 0.4 /* seconds */
#define NG_ARRIVAL_TIME 0.2
#define NG_TOLERANCE 0.25 /* of the radius */
#define NG_HEADWAY 0.2    /* in the bot's size */
#define NG_NEW_GOAL 1.0   /* a goal that jumps this far begins a new trip */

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

static void ng_fit(navgym_member *bot, double scale, double dt) {
    const navgym_member_options *given = &bot->options;
    double acceleration = given->max_acceleration > 0 ? given->max_acceleration / scale : NG_UNLIMITED;
    navgym_body body = {given->radius / scale, given->max_speed / scale, acceleration, dt};
    bot->body = body;
    bot->told = ng_told_body(body, ng_max(given->margin, 0) / scale);
    bot->tolerance = (given->tolerance > 0 ? given->tolerance : NG_TOLERANCE * given->radius) / scale;
    bot->size = body.radius / NG_USUAL_RADIUS;
    bot->tempo = ng_max(bot->size / body.max_speed, ng_max(NG_LEAST_TEMPO, 2 * dt));
    bot->sluggishness = body.max_speed / acceleration;
    bot->arrival_time = ng_max(NG_ARRIVAL_TIME, ng_min(2 * dt, dt + NG_ARRIVAL_TIME));
}

static void ng_forget(navgym_member *bot) {
    bot->has_past = bot->has_fans = bot->is_pushed = false;
    bot->status = NAVGYM_MOVING;
    bot->command = ng_vec(0, 0);
    bot->contact_count = 0;
}

static void ng_set_off(navgym_member *bot) {
    bot->rests = bot->leaves_dead_end = false;
    bot->status = NAVGYM_MOVING;
    bot->ticket = bot->queued_at = bot->now;
    bot->effort = bot->turn_used = bot->gained = bot->stalled = 0;
    bot->owed = -NG_UNLIMITED;
    bot->wish = ng_scaled(bot->way, bot->body.max_speed); /* so that a block starts in step, before it sees itself move */
}

/* By the way left, where that measures the bot's own doing: a waypoint that flickers could pass for headway. */
static double ng_gain(const navgym_member *bot, navgym_vec position, double remaining, bool has_goal_moved) {
    double moved = ng_distance(position, bot->position);
    if (!has_goal_moved && !bot->leaves_dead_end) return ng_clamp(bot->remaining - remaining, -moved, moved);
    return ng_distance(bot->waypoint, bot->position) - ng_distance(bot->waypoint, position);
}

static void ng_watch_headway(navgym_member *bot, navgym_vec position, double gained) {
    bot->gained += gained;
    bot->owed -= gained;
    bot->out_in -= ng_distance(position, bot->position);
    bot->stalled += bot->elapsed;
    if (bot->is_pushed) bot->gained = ng_max(bot->gained, 0); /* it need not win back the ground that teammates took */
    if (bot->rests || bot->gained > NG_HEADWAY * bot->size) bot->gained = bot->stalled = 0;
}

/* For how many tempos it has made no headway, beyond what its body excuses. */
static inline double ng_stall(const navgym_member *bot) { return (bot->stalled - bot->sluggishness / 2) / bot->tempo; }

/* Take in a new order. Without a goal the bot stays where it is, and returns there after making way. */
static void ng_post(navgym_member *bot, const navgym_order *order, double per_unit, double now) {
    navgym_vec position = ng_scaled(order->position, per_unit), goal = bot->goal;
    bool has_goal = ng_is_point(order->goal);
    if (has_goal) goal = ng_scaled(order->goal, per_unit);
    else if (!bot->has_past || bot->has_goal || bot->status == NAVGYM_BLOCKED) goal = position;
    bot->elapsed = bot->has_past ? now - bot->now : bot->body.dt;
    bot->now = now;
    double moved = bot->has_past ? ng_distance(goal, bot->goal) : NG_UNLIMITED;
    bool has_waypoint = has_goal && order->waypoint && ng_is_point(*order->waypoint);
    navgym_vec waypoint = has_waypoint ? ng_scaled(*order->waypoint, per_unit) : goal;
    double remaining = ng_distance(position, waypoint) + ng_distance(waypoint, goal);
    if (has_goal && ng_is_usable(order->remaining)) remaining = ng_max(order->remaining * per_unit, remaining);
    if (bot->has_past) ng_watch_headway(bot, position, ng_gain(bot, position, remaining, moved > 0));
    bool is_unmoved = bot->has_past && ng_distance(position, bot->position) == 0;
    bot->is_stunned = is_unmoved && (bot->is_stunned || ng_length(bot->command) > 0);
    bool is_new_trip = moved >= NG_NEW_GOAL * bot->size;
    bot->goal_moves = moved > 0 && !is_new_trip;
    bot->has_past = true;
    bot->has_goal = has_goal;
    bot->position = position;
    bot->velocity = ng_scaled(order->velocity, per_unit);
    bot->goal = goal;
    bot->waypoint = waypoint;
    bot->remaining = remaining;
    bot->way = ng_unit(ng_subtract(waypoint, position));
    double speed = ng_max(bot->body.max_speed, ng_length(bot->velocity));
    bot->reach = speed * (bot->body.dt + speed / (2 * bot->body.max_acceleration));
    bot->steers = false;
    if (is_new_trip) {
        bot->has_rested = false;
        bot->held_at = -NG_UNLIMITED;
        ng_set_off(bot);
    }
}
