/* How far a body could walk along one heading, by sweeps and probes of the floor (after Champandard).
 * The body is swept a step above its feet. Where a sweep ends, it is lifted onto what lies under its front. */

#define NG_SWEEP_SKIN 0.01 /* of the radius, as are the next four */
#define NG_LEAST_ADVANCE 0.05
#define NG_SLOPE_PROBE 0.1
#define NG_FINEST 0.2
#define NG_SQUEEZED 0.85
#define NG_RESWEEP 0.3 /* of a step, by which the floor must change */
#define NG_MOST_STRETCHES 100

static const ng_tile ng_unknown_tile = {{0, 0, 0, 0}, 0, 0, false, true};

static double ng_sweep_on(navgym_trace_bot *bot, const navgym_stance *stance, navgym_vec way, double at, double reach,
                          double base) {
    navgym_vec start = ng_onward(stance->feet.place, way, at), end = ng_onward(stance->feet.place, way, reach);
    double share = ng_ask_sweep(bot, start, end, base + bot->options.step_height, stance->radius);
    return share >= 1 ? reach : at + ng_max(share * (reach - at) - NG_SWEEP_SKIN * bot->options.radius, 0);
}

/* A sweep that starts in touch goes nowhere. So it shrinks from a wall, or rises onto a ledge behind it. */
static navgym_stance ng_stance(navgym_trace_bot *bot, navgym_spot feet, navgym_vec way) {
    const double lifts[] = {0, 0, 0.3, 0.6, 1}, radius = bot->options.radius;
    for (int index = 0; index < 5; index++) {
        navgym_stance stance = {feet, feet.height + lifts[index] * bot->options.safe_drop, radius};
        if (index == 1) stance.radius *= NG_SQUEEZED;
        if (ng_sweep_on(bot, &stance, way, 0, radius, stance.base) > 0) return stance;
        if (ng_sweep_on(bot, &stance, ng_scaled(way, -1), 0, radius, stance.base) > 0) return stance;
    }
    navgym_stance plain = {feet, feet.height, radius};
    return plain;
}

/* A step beside the place is no slope, so a rise must show on both sides. */
static bool ng_is_steep(navgym_trace_bot *bot, navgym_vec place, double height) {
    const double step = bot->options.step_height, offset = NG_SLOPE_PROBE * bot->options.radius;
    double rises[2];
    for (int axis = 0; axis < 2; axis++) {
        navgym_vec aside = axis ? ng_vec(0, offset) : ng_vec(offset, 0);
        rises[axis] = fabs(ng_ask_floor(bot, ng_add(place, aside), height + step, 2 * step, false) - height);
        if (rises[axis] <= bot->gradient * offset / 2) continue;
        double other = ng_ask_floor(bot, ng_subtract(place, aside), height + step, 2 * step, false);
        rises[axis] = ng_min(rises[axis], fabs(other - height));
    }
    return hypot(rises[0], rises[1]) > 1.001 * bot->gradient * offset;
}

/* The floor's height, for a body that comes from `run` away and `from.height`. NG_NO_FLOOR if it cannot step there. */
static double ng_footing(navgym_trace_bot *bot, navgym_spot from, const ng_tile *tile, double base, double run) {
    double top = base + bot->options.step_height, bottom = from.height - bot->options.safe_drop;
    double found = tile->is_smooth ? ng_height_in(bot, tile, from.place) : NG_NO_FLOOR;
    if (found >= bottom && found <= top) return found;
    found = ng_ask_floor(bot, from.place, top, top - bottom, false);
    bool may_be_steep = tile->is_steep || found - from.height > run * bot->gradient;
    bool has_changed = found > NG_NO_FLOOR && fabs(found - from.height) > NG_ABOVE * bot->options.step_height;
    return may_be_steep && has_changed && ng_is_steep(bot, from.place, found) ? NG_NO_FLOOR : found;
}

/* The height of a step under its front, or else of its feet. */
static double ng_support(navgym_trace_bot *bot, navgym_spot feet, navgym_vec way, double base) {
    const double feelers[] = {0.95, 0.45}, step = bot->options.step_height; /* radii ahead */
    for (int index = 0; index < 2; index++) {
        double run = feelers[index] * bot->options.radius;
        navgym_spot under = {ng_onward(feet.place, way, run), feet.height};
        ng_tile tile = bot->is_fresh ? ng_unknown_tile : ng_probe_tile(bot, under, 0, 0, under.place, NULL);
        under.height = base;
        double found = ng_footing(bot, under, &tile, base, run);
        if (found > base + NG_ABOVE * step && found < base + (1 - NG_ABOVE) * step) return ng_max(found, feet.height);
    }
    return feet.height;
}

/* Finds the tile under a spot. The brinks of the nine round it shorten the trace. Returns whether steps may be near. */
static bool ng_probe_patch(navgym_trace_bot *bot, navgym_spot spot, double base, navgym_vec origin, navgym_trace *trace,
                           ng_tile *middle) {
    bool has_steps = false;
    for (int index = 0; index < 9; index++) {
        ng_tile tile = ng_probe_tile(bot, spot, index / 3 - 1, index % 3 - 1, origin, trace);
        if (index == 4) *middle = tile;
        for (int corner = 0; corner < 4; corner++) {
            double steps = (tile.heights[corner] - base) / bot->options.step_height;
            has_steps |= steps > NG_EVEN && steps < 2.5;
        }
    }
    return has_steps;
}

/* Whether the floor between may matter: as stairs up, or as a higher step from which the drop is too deep. */
static bool ng_is_abrupt(const navgym_trace_bot *bot, double height, double base, double found) {
    double step = bot->options.step_height, deepest = bot->options.safe_drop - (base > height ? 2 * step : 0);
    return found - height < -deepest || found - height > step;
}

/* One that stands in a hazard may leave it. */
static bool ng_walks_into_hazard(navgym_trace_bot *bot, navgym_spot feet, navgym_vec front, double height) {
    double above = NG_ABOVE * bot->options.step_height;
    if (!ng_ask_hazard(bot, front, height + above, false)) return false;
    return !ng_ask_hazard(bot, feet.place, feet.height + above, false) || bot->is_starved;
}

static navgym_trace ng_stopped_at(navgym_vec way, double distance, bool is_drop) {
    navgym_trace trace = {way, distance, true, is_drop};
    return trace;
}

/* With fresh queries it trusts no lattice, and takes shorter strides. */
static navgym_trace ng_trace(navgym_trace_bot *bot, const navgym_stance *stance, navgym_vec way, double reach) {
    const double radius = bot->options.radius, step = bot->options.step_height;
    const double longest = bot->is_fresh ? radius / 2 : bot->spacing;
    const navgym_vec origin = stance->feet.place;
    double at = 0, stride = longest, base = stance->base, free = ng_sweep_on(bot, stance, way, at, reach, base);
    navgym_trace at_brink = ng_stopped_at(way, NG_UNLIMITED, false), whole = {way, reach, false, false};
    navgym_spot spot = stance->feet;
    for (int stretch = 0; stretch < NG_MOST_STRETCHES; stretch++) {
        double end = ng_min(at + stride, free);
        ng_tile tile = ng_unknown_tile;
        spot.place = ng_onward(origin, way, end);
        bool has_steps = bot->is_fresh || ng_probe_patch(bot, spot, base, origin, &at_brink, &tile);
        if (at_brink.distance < end) return at_brink;
        double found = ng_footing(bot, spot, &tile, base, end - at);
        if (ng_is_abrupt(bot, spot.height, base, found) && end - at > NG_FINEST * radius) {
            stride = (end - at) / 2;
            continue;
        }
        if (found <= NG_NO_FLOOR) return ng_stopped_at(way, at, true);
        if (found > spot.height + step) return ng_stopped_at(way, ng_max(at - radius, 0), false);
        if (bot->is_fresh && ng_walks_into_hazard(bot, stance->feet, ng_onward(spot.place, way, radius), found)) break;
        at = end;
        spot.height = found;
        stride = ng_min(1.5 * stride, longest);
        if (at >= reach) return whole;

        bool is_stopped = at >= free;
        double level = is_stopped && has_steps ? ng_support(bot, spot, way, base) : spot.height;
        if (fabs(level - base) > (is_stopped ? NG_ABOVE : NG_RESWEEP) * step) {
            double further = ng_sweep_on(bot, stance, way, at, reach, level);
            if (further >= ng_min(at + NG_LEAST_ADVANCE * radius, reach)) {
                base = level;
                free = further;
                continue;
            }
            is_stopped |= level > base; /* else its back is still over the higher floor */
        }
        if (is_stopped) break;
    }
    return ng_stopped_at(way, at, false);
}
