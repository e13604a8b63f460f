/* The floor, probed on a lattice that is fixed in the world, so that an answer serves many headings and many calls.
 * Each storey has a lattice of its own. Only the answers are kept, and tiles are made from them when needed. */

#define NG_PROBE_HEIGHT 0.75 /* of the body's height */
#define NG_EVEN 0.15         /* of a step: heights that count as the same, */
#define NG_ABOVE 0.02        /* and that over the floor at which a hazard is felt */
#define NG_BRINK_HALVINGS 6  /* to find a point of a brink, */
#define NG_BENDS 8           /* and to follow it round a corner */
#define NG_BULGE 0.012       /* of a tile, by which a brink may bulge unnoticed */
#define NG_PIT_SKIN 0.03     /* of the radius */
#define NG_HAZARD_SKIN 0.03

typedef struct {
    double heights[4]; /* NG_NO_FLOOR over a pit, and within a wall */
    double lowest, highest;
    bool is_smooth; /* its corners tell the height anywhere in it */
    bool is_steep;
} ng_tile;

/* A search for the brinks of pits or of hazards in one tile. Each shortens `trace`, which starts at `origin`. */
typedef struct {
    bool is_pit;
    double top, depth, bottom; /* for a hazard, `top` is where it is felt */
    navgym_vec origin;
    navgym_trace *trace;
} ng_brinks;

static navgym_vec ng_middle(navgym_vec one, navgym_vec other) { return ng_scaled(ng_add(one, other), 0.5); }

static navgym_vec ng_onward(navgym_vec place, navgym_vec way, double distance) {
    return ng_add(place, ng_scaled(way, distance));
}

static bool ng_is_bad(navgym_trace_bot *bot, const ng_brinks *brinks, navgym_vec place) {
    if (!brinks->is_pit) return ng_ask_hazard(bot, place, brinks->top, true);
    return ng_ask_floor(bot, place, brinks->top, brinks->depth, true) < brinks->bottom;
}

static navgym_vec ng_last_safe(navgym_trace_bot *bot, const ng_brinks *brinks, navgym_vec safe, navgym_vec bad) {
    for (int halving = 0; halving < NG_BRINK_HALVINGS; halving++) {
        navgym_vec middle = ng_middle(safe, bad);
        if (ng_is_bad(bot, brinks, middle)) bad = middle;
        else safe = middle;
    }
    return safe;
}

/* How far a disc at the origin gets along +x, from the safe side. The pit or hazard lies to a brink's right. */
static double ng_distance_to_brink(navgym_vec start, navgym_vec end, double radius) {
    navgym_vec span = ng_subtract(end, start), tips[] = {start, end};
    double distance = NG_UNLIMITED;
    if (ng_cross(span, start) > 0) return distance;
    for (const navgym_vec *tip = tips; tip < tips + 2; tip++) {
        if (fabs(tip->y) >= radius || tip->x <= 0) continue;
        distance = ng_min(distance, ng_max(tip->x - sqrt(radius * radius - tip->y * tip->y), 0));
    }
    start = ng_onward(start, ng_left_of(ng_unit(span)), radius);
    if (span.y <= 0 || start.y > 0 || start.y + span.y < 0) return distance;
    return ng_min(distance, ng_max(start.x - start.y * span.x / span.y, 0));
}

/* The chord is bent out round what pokes through it. */
static void ng_meet_brink(navgym_trace_bot *bot, const ng_brinks *brinks, navgym_vec start, navgym_vec end, int bends) {
    navgym_vec outwards = ng_left_of(ng_subtract(end, start));
    navgym_vec beside = ng_onward(ng_middle(start, end), ng_unit(outwards), NG_BULGE * bot->spacing);
    if (bends && !bot->is_starved && ng_is_bad(bot, brinks, beside)) {
        navgym_vec apex = ng_last_safe(bot, brinks, ng_onward(beside, outwards, 1.5), beside);
        ng_meet_brink(bot, brinks, start, apex, bends - 1);
        ng_meet_brink(bot, brinks, apex, end, bends - 1);
        return;
    }
    navgym_trace *trace = brinks->trace;
    double radius = bot->options.radius * (brinks->is_pit ? NG_PIT_SKIN : 1 + NG_HAZARD_SKIN);
    start = ng_turned_back(ng_subtract(start, brinks->origin), trace->way);
    end = ng_turned_back(ng_subtract(end, brinks->origin), trace->way);
    double distance = ng_distance_to_brink(start, end, radius);
    if (distance >= trace->distance) return;
    trace->distance = distance;
    trace->is_drop = brinks->is_pit;
}

/* Marching squares. */
static void ng_meet_brinks(navgym_trace_bot *bot, const ng_brinks *brinks, const navgym_vec *corners, const bool *bad) {
    for (int first = 0; brinks->trace && first < 4; first++) {
        if (!bad[first] || bad[(first + 3) % 4]) continue;
        int last = first;
        while (bad[(last + 1) % 4]) last = (last + 1) % 4;
        navgym_vec start = ng_last_safe(bot, brinks, corners[(first + 3) % 4], corners[first]);
        navgym_vec end = ng_last_safe(bot, brinks, corners[(last + 1) % 4], corners[last]);
        ng_meet_brink(bot, brinks, start, end, NG_BENDS);
    }
}

static void ng_judge_slope(navgym_trace_bot *bot, ng_tile *tile, const ng_brinks *pits, navgym_vec centre) {
    const double *at = tile->heights, even = NG_EVEN * bot->options.step_height;
    bool is_whole = true;
    for (int corner = 0; corner < 4; corner++) {
        is_whole &= at[corner] > NG_NO_FLOOR;
        if (at[corner] <= NG_NO_FLOOR) continue;
        tile->lowest = ng_min(tile->lowest, at[corner]);
        tile->highest = ng_max(tile->highest, at[corner]);
    }
    tile->is_smooth = tile->highest >= tile->lowest && tile->highest - tile->lowest <= even;
    if (tile->is_smooth || !is_whole || fabs(at[0] + at[2] - at[1] - at[3]) > 2 * even) return;
    double mean = (at[0] + at[1] + at[2] + at[3]) / 4;
    if (fabs(ng_ask_floor(bot, centre, pits->top, pits->depth, true) - mean) > even) return;
    double climb = hypot(at[1] + at[2] - at[0] - at[3], at[2] + at[3] - at[0] - at[1]) / 2;
    tile->is_steep = climb > bot->gradient * bot->spacing;
    tile->is_smooth = !tile->is_steep;
}

/* The tile so many across and along from that under a spot. Unless `trace` is NULL, the tile's brinks shorten it. */
static ng_tile ng_probe_tile(navgym_trace_bot *bot, navgym_spot spot, int across, int along, navgym_vec origin,
                             navgym_trace *trace) {
    const double step = bot->options.step_height, rise = NG_PROBE_HEIGHT * bot->options.height, above = NG_ABOVE * step;
    double column = floor(spot.place.x / bot->spacing) + across, row = floor(spot.place.y / bot->spacing) + along;
    double top = floor(spot.height / step + 0.5) * step + rise, ledge = NG_UNLIMITED;
    ng_brinks pits = {true, top, rise + bot->options.safe_drop + 2 * step, NG_NO_FLOOR / 2, origin, trace};
    ng_tile tile = {{0, 0, 0, 0}, NG_UNLIMITED, -NG_UNLIMITED, false, false};
    navgym_vec corners[4];
    bool bad[4];
    for (int corner = 0; corner < 4; corner++) {
        corners[corner] = ng_scaled(ng_vec(column + (corner == 1 || corner == 2), row + (corner >= 2)), bot->spacing);
        tile.heights[corner] = ng_ask_floor(bot, corners[corner], top, pits.depth, true);
        if (fabs(tile.heights[corner] - top + rise) <= 2 * step) ledge = ng_min(ledge, tile.heights[corner]);
    }
    if (ledge < NG_UNLIMITED) pits.bottom = ledge - bot->options.safe_drop; /* below which it is surely a pit */
    for (int corner = 0; corner < 4; corner++) {
        bad[corner] = tile.heights[corner] < pits.bottom;
        if (bad[corner] || tile.heights[corner] >= top - above) tile.heights[corner] = NG_NO_FLOOR;
    }
    ng_meet_brinks(bot, &pits, corners, bad);

    ng_brinks hazards = {false, NG_NO_FLOOR, 0, 0, origin, trace};
    for (int corner = 0; corner < 4; corner++) {
        double height = tile.heights[corner];
        bad[corner] = height > NG_NO_FLOOR && ng_ask_hazard(bot, corners[corner], height + above, true);
        if (bad[corner] && hazards.top <= NG_NO_FLOOR) hazards.top = height + above;
    }
    ng_meet_brinks(bot, &hazards, corners, bad);
    ng_judge_slope(bot, &tile, &pits, ng_middle(corners[0], corners[2]));
    return tile;
}

/* In a smooth tile. */
static double ng_height_in(const navgym_trace_bot *bot, const ng_tile *tile, navgym_vec place) {
    if (tile->highest - tile->lowest <= NG_EVEN * bot->options.step_height) return tile->highest;
    double across = place.x / bot->spacing, along = place.y / bot->spacing;
    const double *at = tile->heights;
    across -= floor(across);
    along -= floor(along);
    return (at[0] + (at[1] - at[0]) * across) * (1 - along) + (at[3] + (at[2] - at[3]) * across) * along;
}
