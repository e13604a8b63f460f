/* The engine's three queries: checked, counted against a budget, and remembered. From here on, lengths are in the
 * caller's units. Once the budget is spent, every answer is the worst, and `is_starved` says that none is true. */

#define NG_GENERATION 40 /* surveys. A lasting answer is kept for one or two of these */
#define NG_ANSWER_ROUNDING 1e-4
#define NG_ANSWER_SLOTS 16          /* in which a question may be kept */
#define NG_NO_FLOOR (-NG_UNLIMITED) /* a height */

static navgym_point ng_point_at(const navgym_trace_bot *bot, navgym_vec place, double height) {
    navgym_point z_up = {place.x, place.y, height}, y_up = {place.x, height, place.y};
    return bot->options.up == 'z' ? z_up : y_up;
}

static navgym_spot ng_spot_of(const navgym_trace_bot *bot, navgym_point point) {
    navgym_spot z_up = {{point.x, point.y}, point.z}, y_up = {{point.x, point.z}, point.y};
    return bot->options.up == 'z' ? z_up : y_up;
}

static void ng_allow(navgym_trace_bot *bot, int limit, bool is_fresh) {
    bot->limit = limit;
    bot->is_fresh = is_fresh;
    bot->is_starved = bot->has_failed;
}

static uint64_t ng_hash(const double *numbers, uint64_t count) {
    uint64_t hash = count, bits;
    for (uint64_t index = 0; index < count; index++) {
        memcpy(&bits, &numbers[index], sizeof bits);
        hash = (hash ^ bits ^ bits >> 32) * 0x9E3779B97F4A7C15u;
        hash ^= hash >> 29;
    }
    return hash;
}

/* Of keeping it. */
static int32_t ng_worth(const navgym_trace_bot *bot, const navgym_answer *answer) {
    return answer->until > bot->age ? answer->used_at : -1;
}

/* False if `*answer` now holds the known answer, or still the worst. Else it must be asked, and written to `*slot`. */
static bool ng_must_ask(navgym_trace_bot *bot, uint64_t question, bool lasts, double *answer, navgym_answer **slot) {
    navgym_answer *first = &bot->answers[question % (NAVGYM_ANSWERS / NG_ANSWER_SLOTS) * NG_ANSWER_SLOTS];
    *slot = first;
    for (navgym_answer *each = first; each < first + NG_ANSWER_SLOTS; each++) {
        if (each->question == question && each->until > bot->age) {
            *slot = each;
            each->used_at = bot->age;
            if (bot->is_fresh) break;
            *answer = each->answer;
            return false;
        }
        if (ng_worth(bot, each) < ng_worth(bot, *slot)) *slot = each;
    }
    bot->is_starved |= bot->queries >= bot->limit;
    if (bot->is_starved) return false;
    bot->queries++;
    (*slot)->question = question;
    (*slot)->used_at = bot->age;
    (*slot)->until = lasts ? (bot->age / NG_GENERATION + 2) * NG_GENERATION : bot->age + 1;
    return true;
}

static double ng_fail(navgym_trace_bot *bot, navgym_answer *slot, double worst) {
    slot->until = 0;
    bot->has_failed = bot->is_starved = true;
    return worst;
}

static double ng_ask_sweep(navgym_trace_bot *bot, navgym_vec start, navgym_vec end, double base, double radius) {
    const navgym_trace_options *options = &bot->options;
    double question[] = {start.x, start.y, end.x, end.y, base, radius}, share = 0;
    navgym_answer *slot;
    if (!ng_must_ask(bot, ng_hash(question, 6), false, &share, &slot)) return share;
    navgym_point from = ng_point_at(bot, start, base), to = ng_point_at(bot, end, base);
    share = options->sweep(options->user, from, to, radius, options->height - options->step_height);
    if (!(share >= -NG_ANSWER_ROUNDING && share <= 1 + NG_ANSWER_ROUNDING)) return ng_fail(bot, slot, 0);
    return slot->answer = ng_clamp(share, 0, 1);
}

/* Its height, or NG_NO_FLOOR. */
static double ng_ask_floor(navgym_trace_bot *bot, navgym_vec place, double top, double depth, bool lasts) {
    double question[] = {place.x, place.y, top, depth}, height = NG_NO_FLOOR;
    navgym_answer *slot;
    if (!ng_must_ask(bot, ng_hash(question, 4), lasts, &height, &slot)) return height;
    double distance = bot->options.floor(bot->options.user, ng_point_at(bot, place, top), depth);
    if (distance < -NG_ANSWER_ROUNDING || distance > depth) return slot->answer = NG_NO_FLOOR;
    if (!ng_is_usable(distance)) return ng_fail(bot, slot, NG_NO_FLOOR);
    return slot->answer = top - distance;
}

static bool ng_ask_hazard(navgym_trace_bot *bot, navgym_vec place, double height, bool lasts) {
    double question[] = {place.x, place.y, height}, answer = 1;
    navgym_answer *slot;
    if (!bot->options.hazard) return false;
    if (ng_must_ask(bot, ng_hash(question, 3), lasts, &answer, &slot)) {
        answer = slot->answer = bot->options.hazard(bot->options.user, ng_point_at(bot, place, height));
    }
    return answer > 0;
}
