#include "report/order.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    double weight;
    json_t *row;
} Weighed;

static int compare_heaviest_first(const void *a, const void *b)
{
    double first = ((const Weighed *)a)->weight;
    double second = ((const Weighed *)b)->weight;
    return (first < second) - (first > second);
}

void order_by_weight(json_t *rows, double (*weigh)(const json_t *row))
{
    g_autoptr(GArray) weighed = g_array_new(false, false, sizeof(Weighed));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_incref(json_array_get(rows, i));
        g_array_append_vals(weighed, &(Weighed){weigh(row), row}, 1);
    }
    g_array_sort(weighed, compare_heaviest_first);
    for (size_t i = 0; i < weighed->len; i++) {
        json_array_set_new(rows, i, g_array_index(weighed, Weighed, i).row);
    }
}

json_t *order_values(json_t *object)
{
    json_t *values = json_array();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        json_array_append(values, value);
    }
    return values;
}
