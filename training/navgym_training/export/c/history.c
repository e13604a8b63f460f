/* For a policy with a history: how each heading's reading has changed since earlier steps. */

#if NAVGYM_HISTORY > 1
#define NG_EARLY 0.999 /* of a step, after which a fan is kept */

static double ng_angle_between(navgym_vec from, navgym_vec to) { return atan2(ng_cross(from, to), ng_dot(from, to)); }

static void ng_keep_fan(navgym_member *bot, const float *observation) {
    if (bot->has_fans && bot->now - bot->fans[0].time < NG_EARLY * bot->told.dt) return;
    for (int age = NAVGYM_HISTORY - 1; age >= 0; age--) {
        if (bot->has_fans && age > 0) {
            bot->fans[age] = bot->fans[age - 1];
            continue;
        }
        memcpy(bot->fans[age].readings, observation, sizeof bot->fans[age].readings);
        bot->fans[age].way = bot->way;
        bot->fans[age].time = bot->now - age * bot->told.dt;
    }
    bot->has_fans = true;
}

/* The reading at a place between two headings, or `otherwise` outside the fan. */
static double ng_reading_between(const float *readings, double place, double otherwise) {
    if (!NG_IS_FULL_CIRCLE && (place < -1e-6 || place > NG_RAYS - 1 + 1e-6)) return otherwise;
    int ray = ((int)floor(place) % NG_RAYS + NG_RAYS) % NG_RAYS;
    return (double)readings[ray] + (place - floor(place)) * (double)(readings[(ray + 1) % NG_RAYS] - readings[ray]);
}

/* Where calls are not a step apart, each change is scaled as if they were. */
static void ng_add_changes(navgym_member *bot, float *observation) {
    double spacing = ng_angle_between(ng_direction(0), ng_direction(1 % NG_RAYS));
    if (spacing <= 0) spacing += NG_TAU;
    ng_keep_fan(bot, observation);
    for (int age = 1; age < NAVGYM_HISTORY; age++) {
        const navgym_past_fan *fan = &bot->fans[age];
        double shift = ng_angle_between(fan->way, bot->way) / spacing;
        double share = ng_min(age * bot->told.dt / (bot->now - fan->time), 1);
        for (int ray = 0; ray < NG_RAYS; ray++) {
            double present = (double)observation[ray];
            double change = present - ng_reading_between(fan->readings, ray + shift, present);
            observation[(NG_CHANNELS + age - 1) * NG_RAYS + ray] = (float)(share * change);
        }
    }
}
#else
#define ng_add_changes(bot, observation) ((void)0)
#endif
