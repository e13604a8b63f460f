/* Answers the requests of runtimes.py, which describes them. */
#include <stdio.h>
#include <stdlib.h>

#define NAVGYM_IMPLEMENTATION
#include "bot.h"

static navgym_bot made[1000];

static double given(double option) { return isnan(option) ? 0 : option; }

/* Of the exact size, so that the sanitizer sees any read past the end. */
static void *read_rows(size_t count, size_t size) {
    void *rows = count ? malloc(count * size) : NULL;
    if (count && fread(rows, size, count, stdin) != count) exit(1);
    return rows;
}

static void steer_crowd(const double *head) {
    static navgym_crowd crowd;
    static navgym_member members[200];
    static navgym_order orders[200];
    static navgym_vec waypoints[200], velocities[200];
    int count = (int)head[3];
    if (head[0] > 0) navgym_crowd_init(&crowd, members, 200, head[1]);
    if (head[2] >= 0 && !navgym_crowd_remove(&crowd, (int)head[2])) exit(1);
    for (int index = 0; index < count; index++) {
        double n[15];
        if (fread(n, sizeof n, 1, stdin) != 1) exit(1);
        navgym_member_options options = {n[0], n[1], n[2], 0, 0, n[3], n[4] > 0, (int)n[5]};
        if (!navgym_crowd_set(&crowd, index, options) && navgym_crowd_add(&crowd, options) != index) exit(1);
        waypoints[index] = (navgym_vec){n[12], n[13]};
        orders[index] = (navgym_order){{n[6], n[7]}, {n[8], n[9]}, {n[10], n[11]}, &waypoints[index], n[14]};
    }
    navgym_segment *segments = read_rows((size_t)head[4], sizeof *segments);
    navgym_disc *discs = read_rows((size_t)head[5], sizeof *discs);
    navgym_crowd_scene scene = {orders, (size_t)count, segments, (size_t)head[4], discs, (size_t)head[5]};
    if (!navgym_crowd_steer(&crowd, scene, velocities)) exit(1);
    for (int index = 0; index < count; index++) {
        double answer[3] = {velocities[index].x, velocities[index].y, members[index].status};
        fwrite(answer, sizeof answer, 1, stdout);
    }
    fflush(stdout);
    free(segments);
    free(discs);
}

int main(void) {
    double n[20];
    while (fread(n, sizeof n, 1, stdin) == 1) {
        if (n[0] < 0) {
            steer_crowd(n + 1);
            continue;
        }
        navgym_bot *bot = &made[(int)n[0]];
        navgym_options options = {n[2], n[3], given(n[4]), given(n[5]), n[6] == 0 ? -1 : given(n[6]), given(n[7])};
        if (n[1] > 0 && !navgym_init(bot, options)) return 1;
        navgym_segment *segments = read_rows((size_t)n[17], sizeof *segments);
        navgym_disc *discs = read_rows((size_t)n[18], sizeof *discs);
        navgym_disc *bots = read_rows((size_t)n[19], sizeof *bots);
        navgym_vec waypoint = {n[14], n[15]};
        navgym_vec v = navgym_steer(bot, (navgym_scene){
            .position = {n[8], n[9]}, .velocity = {n[10], n[11]}, .goal = {n[12], n[13]},
            .segments = segments, .segment_count = (size_t)n[17], .discs = discs, .disc_count = (size_t)n[18],
            .bots = bots, .bot_count = (size_t)n[19], .waypoint = &waypoint, .remaining = n[16]});
        double answer[3] = {v.x, v.y, bot->status};
        fwrite(answer, sizeof answer, 1, stdout);
        fflush(stdout);
        free(segments);
        free(discs);
        free(bots);
    }
    return 0;
}
