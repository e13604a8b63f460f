/* The yard of tests/agents/pilot/yard.py. Reads numbers: a budget, a fault, the lava, the boxes and the calls. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define NAVGYM_IMPLEMENTATION
#include "bot.h"

static double lava[4], boxes[32][6];
static int box_count, fault;

static double next(void) {
    double number;
    if (scanf("%lf", &number) != 1) exit(0);
    return number;
}

static navgym_point next_point(void) {
    navgym_point point;
    point.x = next();
    point.y = next();
    point.z = next();
    return point;
}

static double floor_under(void *user, navgym_point at, double depth) {
    double highest = -1e9;
    (void)user;
    for (int index = 0; index < box_count; index++) {
        const double *box = boxes[index];
        bool is_under = box[0] <= at.x && at.x <= box[3] && box[1] <= at.y && at.y <= box[4] && box[2] < at.z;
        if (is_under) highest = fmax(highest, box[5]);
    }
    return fault == 3 ? nan("") : at.z - highest <= depth ? fmax(at.z - highest, 0) : -1;
}

static double sweep(void *user, navgym_point from, navgym_point to, double radius, double height) {
    double clear = 1;
    (void)user;
    for (int index = 0; index < box_count; index++) {
        const double *box = boxes[index];
        for (double share = 0; box[2] < from.z + height && box[5] > from.z && share < clear;) {
            double x = from.x + share * (to.x - from.x), y = from.y + share * (to.y - from.y);
            double dx = fmin(fmax(x, box[0]), box[3]) - x, dy = fmin(fmax(y, box[1]), box[4]) - y;
            double apart = hypot(dx, dy), closing = dx * (to.x - from.x) + dy * (to.y - from.y);
            if (apart - radius < 1e-6) clear = share;
            else share += closing > 0 ? (apart - radius) * apart / closing : 9;
        }
    }
    return fault == 1 ? nan("") : fault == 2 ? 1.5 : clear;
}

static bool hazard(void *user, navgym_point at) {
    (void)user;
    return lava[0] < at.x && at.x < lava[2] && lava[1] < at.y && at.y < lava[3] && at.z < 0.3;
}

int main(void) {
    static navgym_trace_bot bot;
    navgym_trace_options options = {
        .radius = 0.35, .height = 1.8, .max_speed = 3.5, .sweep = sweep, .floor = floor_under, .hazard = hazard, .up = 'z'};
    options.budget = (int)next();
    fault = (int)next();
    for (int index = 0; index < 4; index++) lava[index] = next();
    box_count = (int)next();
    for (int index = 0; index < 6 * box_count; index++) boxes[index / 6][index % 6] = next();
    if (!navgym_trace_init(&bot, options)) return 1;
    for (;;) {
        navgym_cylinder discs[64];
        navgym_ray rays[NAVGYM_TRACES];
        navgym_trace_scene scene = {.discs = discs};
        scene.position = next_point();
        scene.velocity = next_point();
        scene.goal = next_point();
        navgym_point waypoint = next_point();
        scene.waypoint = &waypoint;
        scene.disc_count = (size_t)next();
        for (size_t index = 0; index < scene.disc_count; index++) {
            discs[index].position = next_point();
            discs[index].radius = next();
            discs[index].height = next();
            discs[index].velocity = next_point();
        }
        navgym_point result = navgym_trace_steer(&bot, scene);
        double ahead = navgym_trace_fan(&bot, rays) ? rays[0].distance : 0;
        printf("%.9g %.9g %.9g %d %.9g\n", result.x, result.y, result.z, bot.has_failed ? -1 : bot.queries, ahead);
    }
}
