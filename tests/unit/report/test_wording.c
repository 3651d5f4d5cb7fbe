/* What people read: names, quantities, CSV and pages. */
#include <math.h>

#include "report/analysis/finding.h"
#include "report/format.h"
#include "report/names.h"
#include "report/present/csv.h"
#include "report/present/page.h"
#include "tests/unit/report/as_json.h"
#include "tests/unit/report/expect.h"

static void names_lose_their_types(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"void Sobel<double>(uchar4 *, uchar4 *, int, int)", "Sobel"},
        {"scale(float *)", "scale"},
        {"ampere_sgemm_128x64_nn", "ampere_sgemm_128x64_nn"},
        {"void a::<unnamed>::b<c::d<(int)4>>(T1)", "b"},
        {"void (anonymous namespace)::warp_sum<float>(float*)", "warp_sum"},
        {"std::enable_if<!T7, void>::type internal::gemvx::kernel<int, float>(P<T2>)",
         "gemvx::kernel"},
        {"void at::native::vectorized_elementwise_kernel<(int)4, "
         "at::native::CUDAFunctor_add<float>, "
         "std::array<char *, (unsigned long)3>>(int, T2, T3)",
         "vectorized_elementwise_kernel<CUDAFunctor_add>"},
        {"void at::native::elementwise_kernel<(int)128, void at::native::gpu_kernel_impl<"
         "at::native::BinaryFunctor<float, at::native::MulFunctor<float>>>>(int, T3)",
         "elementwise_kernel<MulFunctor>"},
        {"[CUDA memcpy Host-to-Device]", "[CUDA memcpy Host-to-Device]"},
        {"step (warm-up)", "step (warm-up)"},
        {"open<<(", "open"},
        {"(<>", "(<>"},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = name_shorten(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
    }
}

static void quantities_have_three_figures(void **state G_GNUC_UNUSED)
{
    assert_string_equal(format_ns(999).text, "999 ns");
    assert_string_equal(format_ns(9996).text, "10.0 µs");
    assert_string_equal(format_ns(999600).text, "1.00 ms");
    assert_string_equal(format_ns(-419596496).text, "-420 ms");
    assert_string_equal(format_ns(INT64_MAX).text, "9223372037 s");
    assert_string_equal(format_bytes(1500000).text, "1.50 MB");
    assert_string_equal(format_count(-123456).text, "-123,456");
    assert_string_equal(format_count(INT64_MIN).text, "-9,223,372,036,854,775,808");
    assert_string_equal(format_share(34, 1000).text, "3.4%");
    assert_string_equal(format_share(997, 1000).text, "99.7%");
    assert_string_equal(format_share(1, 0).text, "0%");
    assert_string_equal(format_change(197, 10).text, "19.7x faster");
    assert_string_equal(format_change(100, 125).text, "1.25x slower");
}

typedef struct {
    const char *name;
    int64_t n;
    double share;
} Sample;
static const Shape sample_shape =
    SHAPE(Sample, FIELD(Sample, name), FIELD(Sample, n), FIELD(Sample, share));

static char *csv_of(const Sample *samples, guint count)
{
    g_autoptr(Pool) pool = pool_create();
    Document *document = document_create(pool);
    csv_write(document, &sample_shape,
              g_array_append_vals(pool_list(pool, sizeof(Sample)), samples, count));
    return document_text(document);
}

static void an_empty_table_s_csv_has_its_header(void **state G_GNUC_UNUSED)
{
    g_autofree char *csv = csv_of(NULL, 0);
    assert_string_equal(csv, "name,n,share\r\n");
}

static void long_lists_are_written_as_they_are_read(void **state G_GNUC_UNUSED)
{
    const int64_t count = 20000;
    g_autoptr(Pool) pool = pool_create();
    GArray *rows = pool_list(pool, sizeof(Sample));
    for (int64_t n = 0; n < count; n++) {
        g_array_append_vals(rows, &(Sample){"\"\xff", n, NAN}, 1);
    }
    Document *document = document_create(pool);
    for (size_t i = 0; i < 2; i++) {
        document_add(document, i == 0 ? "[" : ",");
        json_write_list(document, &sample_shape, rows);
    }
    document_add(document, "]");
    assert_null(document_take_written(document));

    g_autoptr(json_t) lists = document_json(document);
    for (size_t i = 0; i < 2; i++) {
        const json_t *list = json_array_get(lists, i);
        assert_int_equal(json_array_size(list), count);
        assert_holds(json_array_get(list, count - 1),
                     "{'name': '\\u0022�', 'n': 19999, 'share': null}");
    }
}

static void a_finding_says_nothing_twice(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][3] = {
        {"The GPU is idle for 2.00 ms.", "The GPU is idle", "for 2.00 ms."},
        {"It waits for 2.00 ms.", "The GPU is idle.", "It waits for 2.00 ms."},
        {"It waits.", "The GPU is idle (2.00 ms).", "It waits."},
    };
    g_autoptr(Pool) pool = pool_create();
    GArray *findings = pool_list(pool, sizeof(Finding));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        findings_add(
            pool, findings,
            (Finding){.title = "The GPU is idle", .message = cases[i][0], .cost_ns = 2000000});
        const Finding *finding = list_item(findings, i);
        assert_string_equal(finding->lead, cases[i][1]);
        assert_string_equal(finding->detail, cases[i][2]);
    }
}

static void no_csv_cell_is_a_formula(void **state G_GNUC_UNUSED)
{
    const Sample samples[] = {
        {"=1+1", -5, NAN},      {" @sum", NO_NUMBER, NAN}, {"\t+a", NO_NUMBER, NAN},
        {"-b", NO_NUMBER, 0.5}, {"a;=1", NO_NUMBER, NAN},  {"f(\"x\", y)\n=2", NO_NUMBER, NAN},
    };
    g_autofree char *csv = csv_of(samples, G_N_ELEMENTS(samples));
    assert_string_equal(csv, "name,n,share\r\n"
                             "'=1+1,-5,\r\n"
                             "' @sum,,\r\n"
                             "\"'\t+a\",,\r\n"
                             "'-b,,0.5\r\n"
                             "\"a;=1\",,\r\n"
                             "\"f(\"\"x\"\", y)\n=2\",,\r\n");
}

static void names_stay_text_on_a_page(void **state G_GNUC_UNUSED)
{
    const char *name = "<img src=x>\"\033[2J\n\xff";
    g_auto(Page) page = {0};
    page_init(&page, name, "tool");
    page_figures(&page, &(Figure){name, "1 s", name}, 1);
    page_callout(&page, TONE_BAD, name, name, name);
    page_note(&page, "%s", name);
    PageTable *table = page_table_create((PageRow){.name = "Ranges", .values = {"Time"}});
    page_table_add(table, (PageRow){.name = name, .full_name = name, .share = 7, .values = {name}});
    page_table(&page, table, 0);
    page_button(&page, "Open", "command", json_pack("{s:s}", "id", "\"><img>"));

    g_autoptr(json_t) bundle = page_bundle(&page);
    const char *html = json_get_text(bundle, "text/html");
    assert_null(strstr(html, "<img"));
    assert_non_null(strstr(html, "title=\"&lt;img src=x&gt;&quot; [2J �\""));
    assert_non_null(strstr(html, "width:100%;background"));
    assert_null(strchr(json_get_text(bundle, "text/plain"), '\033'));
}

static void a_fix_shows_its_code_as_code(void **state G_GNUC_UNUSED)
{
    const char *fix = "Run `a <b>` or `c`, not `d.";
    g_auto(Page) page = {0};
    page_init(&page, "run", "tool");
    page_callout(&page, TONE_BAD, "Slow.", "Very.", fix);
    assert_non_null(strstr(page.html->str,
                           "Run <code>a &lt;b&gt;</code> or <code>c</code>, not `d.</div></div>"));
    assert_non_null(strstr(page.text->str, fix));
}

static void a_text_table_lines_up(void **state G_GNUC_UNUSED)
{
    g_auto(Page) page = {0};
    page_init(&page, "run", "tool");
    page_table(&page, page_table_create((PageRow){.name = "Empty"}), 0);
    PageTable *table = page_table_create((PageRow){.name = "Kernels", .values = {"Time", "Count"}});
    page_table_add(table, (PageRow){.name = "gemm", .values = {"12.0 µs", "1"}});
    page_table(&page, table, 2);
    assert_string_equal(page.text->str, "run (tool)\n\n"
                                        "     Time  Count  Kernels\n"
                                        "  12.0 µs      1  gemm\n"
                                        "  and 2 more\n");
}

static void a_column_of_blanks_is_left_out(void **state G_GNUC_UNUSED)
{
    g_auto(Page) page = {0};
    page_init(&page, "run", "tool");
    PageTable *table = page_table_create((PageRow){.name = "Ranges", .values = {"A", "B", "C"}});
    page_table_add(table, (PageRow){.name = "x", .values = {PAGE_BLANK, PAGE_BLANK, "1"}});
    page_table_add(table, (PageRow){.name = "y", .values = {PAGE_BLANK, "2", "3"}});
    page_table(&page, table, 0);
    assert_string_equal(page.text->str, "run (tool)\n\n  B  C  Ranges\n  –  1  x\n  2  3  y\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_their_types),
        cmocka_unit_test(quantities_have_three_figures),
        cmocka_unit_test(an_empty_table_s_csv_has_its_header),
        cmocka_unit_test(long_lists_are_written_as_they_are_read),
        cmocka_unit_test(a_finding_says_nothing_twice),
        cmocka_unit_test(no_csv_cell_is_a_formula),
        cmocka_unit_test(names_stay_text_on_a_page),
        cmocka_unit_test(a_fix_shows_its_code_as_code),
        cmocka_unit_test(a_text_table_lines_up),
        cmocka_unit_test(a_column_of_blanks_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
