/* Traces all round one place, and the posts that stand in for what stopped them. */

#define NG_TOUCHES 17     /* places on its front at which a body may have touched */
#define NG_LEDGE_ROOM 0.3 /* of the radius, which the centre keeps from a drop */
#define NG_POST_TIE 1e-6  /* of the radius */

static navgym_vec ng_way_at(double angle) { return ng_vec(cos(angle), sin(angle)); }

/* With a small budget, it takes several calls. Returns whether it is complete. */
static bool ng_survey_on(navgym_trace_bot *bot, navgym_survey *survey) {
    survey->calls++;
    survey->stance = ng_stance(bot, survey->stance.feet, survey->way);
    while (!bot->is_starved && survey->count < NAVGYM_TRACES) {
        navgym_vec way = ng_turned(survey->way, ng_way_at(NG_TAU * survey->count / NAVGYM_TRACES));
        survey->traces[survey->count] = ng_trace(bot, &survey->stance, way, bot->range);
        survey->count += !bot->is_starved;
    }
    return survey->count == NAVGYM_TRACES;
}

static double ng_walkable(const navgym_trace *trace, double radius) {
    return ng_max(trace->distance - (trace->is_drop ? NG_LEDGE_ROOM * radius : 0), 0);
}

static double ng_room_round(const navgym_survey *survey, navgym_vec post, double radius) {
    double room = radius;
    for (const navgym_trace *trace = survey->traces; trace < survey->traces + NAVGYM_TRACES; trace++) {
        navgym_vec offset = ng_turned_back(post, trace->way);
        room = ng_min(room, ng_distance(offset, ng_vec(ng_clamp(offset.x, 0, ng_walkable(trace, radius)), 0)));
    }
    return room;
}

static navgym_segment ng_post_at(navgym_vec place) {
    navgym_segment post = {place.x, place.y, place.x, place.y};
    return post;
}

/* A trace does not say where the body touched. So its post is put where the other traces least rule it out. */
static navgym_segment ng_post_of(const navgym_survey *survey, const navgym_trace *trace, double radius) {
    navgym_vec tried[NG_TOUCHES], end = ng_vec(ng_walkable(trace, radius), 0);
    double rooms[NG_TOUCHES], most = 0;
    for (int touch = 0; touch < NG_TOUCHES; touch++) { /* most nearly ahead first */
        int tens = touch % 2 ? (touch + 1) / 2 : -touch / 2;
        tried[touch] = ng_turned(trace->way, ng_onward(end, ng_way_at(tens * NG_TAU / 36), radius));
        rooms[touch] = ng_room_round(survey, tried[touch], radius);
        most = ng_max(most, rooms[touch]);
    }
    int best = 0;
    while (rooms[best] < most - NG_POST_TIE * radius) best++;
    return ng_post_at(ng_add(survey->stance.feet.place, tried[best]));
}
