#include "report/order.h"

typedef struct {
    double (*weigh)(const void *row);
} Scale;

static int compare_heaviest_first(const void *a, const void *b, void *data)
{
    const Scale *scale = data;
    double first = scale->weigh(a);
    double second = scale->weigh(b);
    return (first < second) - (first > second);
}

void order_by_weight(GArray *rows, double (*weigh)(const void *row))
{
    g_array_sort_with_data(rows, compare_heaviest_first, &(Scale){weigh});
}
