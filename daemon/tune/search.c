#include "daemon/tune/search.h"

#include <string.h>

/* A move raises one parameter, lowers one, or does both. */
enum { MOVES = (2 + PARAMETER_COUNT) * PARAMETER_COUNT };

static const double gain_min = 1.01;

void search_start(struct recipe_search *search, const struct recipe *recipe, double rate) {
    *search = (struct recipe_search){.best = *recipe, .best_rate = rate, .tried_count = 1};
    search->tried[0] = *recipe;
}

static void shift(struct recipe *recipe, size_t parameter, bool up) {
    unsigned *value = &recipe->values[parameter];
    const unsigned stride = variant_stages_step(recipe->variant);
    if (parameter == STAGES)
        *value = up ? *value + stride : *value - stride;
    else
        *value = up ? *value * 2 : *value / 2;
}

/* The moves of one parameter come first, then those that trade one against another. */
static struct recipe moved(struct recipe recipe, size_t move) {
    const size_t singles = (size_t)2 * PARAMETER_COUNT;
    if (move < singles) {
        shift(&recipe, move / 2, move % 2 == 0);
    } else {
        const size_t up = (move - singles) / PARAMETER_COUNT;
        const size_t down = (move - singles) % PARAMETER_COUNT;
        /* The order of the tiles has no bearing on the rest. */
        if (up != down && up != STRIP && down != STRIP) {
            shift(&recipe, up, true);
            shift(&recipe, down, false);
        }
    }
    return recipe;
}

static bool was_tried(const struct recipe_search *search, const struct recipe *recipe) {
    for (size_t i = 0; i < search->tried_count; i++)
        if (memcmp(search->tried[i].values, recipe->values, sizeof recipe->values) == 0)
            return true;
    return false;
}

bool search_next(struct recipe_search *search, struct recipe *recipe) {
    for (size_t n = 0; n < MOVES && search->tried_count < SEARCH_TRIED_MAX; n++) {
        *recipe = moved(search->best, search->move++ % MOVES);
        if (recipe_is_valid(recipe) && !was_tried(search, recipe)) {
            search->tried[search->tried_count++] = *recipe;
            return true;
        }
    }
    return false;
}

bool search_is_gain(const struct recipe_search *search, double rate) {
    return rate > search->best_rate * gain_min;
}
