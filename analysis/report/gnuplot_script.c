#include <math.h>

#include "analysis/report/gnuplot.h"
#include "stctrace/text.h"
#include "stctrace/units.h"

enum { TITLE_COLUMNS = 70 };

static const char *const colours[] = {"#8a919c", "#2166ac", "#d6452b", "#00797f", "#e67e00",
                                      "#2166ac", "#e67e00", "#8c564b", "#7b4fb5", "#d62f6c",
                                      "#8a919c", "#17a5c4", "#2e9440", "#d6452b", "#a39400",
                                      "#d77fd0", "#000000"};

_Static_assert(COUNT_OF(colours) == COLOUR_POLICIES + POLICY_COUNT, "a colour for each policy");

/* Shapes that stay apart in grey. */
static const int point_types[] = {7, 6, 4, 8, 10, 12, 1, 2, 5, 9, 11, 13};

/* Octal escapes are read after gnuplot has looked for backquotes, macros and the closing quote. */
static void write_quoted(FILE *stream, const char *text)
{
    struct buffer line = {0};
    text_fit(&line, text, TITLE_COLUMNS);
    fputc('"', stream);
    for (const char *c = buffer_string(&line); *c; c++)
        fprintf(stream, strchr("\"\\`@$'#", *c) ? "\\%04o" : "%c", *c);
    fputc('"', stream);
    buffer_free(&line);
}

static void write_cells(FILE *stream, const struct access_map *map, double blocks, int write)
{
    fprintf(stream, "# %s: x, block, references\n", write ? "writes" : "reads");
    for (uint32_t column = 0; column < map->columns; column++) {
        for (uint32_t row = 0; row < map->rows; row++) {
            uint32_t count = map->cells[column * map->rows + row].references[write];
            if (count)
                fprintf(stream, "%.9g %.9g %u\n", (column + 0.5) * map->span / map->columns,
                        (row + 0.5) * blocks / map->rows - 0.5, count);
        }
    }
    fputs("\n\n", stream);
}

void gnuplot_write_data(FILE *stream, const struct figure *figure,
                        const struct block_results *results)
{
    if (figure->map && results->answers.read_references)
        write_cells(stream, figure->map, (double)results->answers.distinct, false);
    if (figure->map && results->answers.write_references)
        write_cells(stream, figure->map, (double)results->answers.distinct, true);
    for (size_t i = 0; i < figure->series.count; i++) {
        const struct series *series = &figure->series.items[i];
        fprintf(stream, "# %s %s\n", series->name, series->panel_name);
        for (size_t j = 0; j < series->points.count; j++)
            fprintf(stream, "%.10g %.10g\n", series->points.items[j].x, series->points.items[j].y);
        fputs("\n\n", stream);
    }
}

struct bounds {
    struct point least, highest; /* The least that are above 0. */
};

/* Of one panel, or of all if that is 0. */
static struct bounds bounds_of(const struct figure *figure, int panel)
{
    struct bounds bounds = {{INFINITY, 1}, {0, 0}};
    for (size_t i = 0; i < figure->series.count; i++) {
        const struct series *series = &figure->series.items[i];
        for (size_t j = 0; (!panel || series->panel == panel) && j < series->points.count; j++) {
            struct point point = series->points.items[j];
            bounds.highest.x = fmax(bounds.highest.x, point.x);
            bounds.highest.y = fmax(bounds.highest.y, point.y);
            bounds.least.x = point.x > 0 ? fmin(bounds.least.x, point.x) : bounds.least.x;
            bounds.least.y = point.y > 0 ? fmin(bounds.least.y, point.y) : bounds.least.y;
        }
    }
    return bounds;
}

/* Its tics are powers of two, each with its own unit. */
static void write_logarithmic_bytes(FILE *stream, char name, const char *label, double low,
                                    double high)
{
    enum { MOST_TICS = 6 };
    int first = (int)ceil(log2(low)), last = (int)fmin(floor(log2(high)), 62);
    int step = (last - first) / MOST_TICS + 1;
    fprintf(stream, "%c_unit = 1.0\nset %clabel '%s'\nset logscale %c\nset %crange [%.9g:%.9g]\n",
            name, name, label, name, name, low / 1.15, high * 1.15);
    fprintf(stream, "set %ctics (", name);
    for (int power = first + (last - first) % step; power <= last; power += step)
        fprintf(stream, "'%s' %.1f%s", human_bytes(UINT64_C(1) << power).text, exp2(power),
                power < last ? ", " : "");
    fputs(")\n", stream);
}

/* gnuplot's own choice of tics crowds an axis that is short. */
static double tic_step(double high, int most)
{
    double rough = high / most, decade = pow(10, floor(log10(rough)));
    return decade * (rough <= decade ? 1 : rough <= 2 * decade ? 2 : rough <= 5 * decade ? 5 : 10);
}

static void write_axis(FILE *stream, char name, const struct axis *axis, double low, double high,
                       int most_tics)
{
    static const char *const byte_units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    if (axis->unit == UNIT_BYTES && axis->logarithmic) {
        write_logarithmic_bytes(stream, name, axis->label, low, high);
        return;
    }
    size_t power = 0;
    high = high > 0 ? high : 1;
    while (axis->unit == UNIT_BYTES && high >= 1024 && power + 1 < COUNT_OF(byte_units)) {
        high /= 1024;
        low /= 1024;
        power++;
    }
    const char *unit = axis->unit == UNIT_BYTES     ? byte_units[power]
                       : axis->unit == UNIT_SECONDS ? "s"
                                                    : "%";
    fprintf(stream, "%c_unit = %.1f\n", name, pow(1024, (double)power));
    if (axis->unit == UNIT_COUNT)
        fprintf(stream, "set %clabel '%s'\n", name, axis->label);
    else
        fprintf(stream, "set %clabel '%s (%s)'\n", name, axis->label, unit);
    if (axis->logarithmic) {
        fprintf(stream, "set logscale %c\nset format %c '10^{%%L}'\nset %crange [%g:%g]\n", name,
                name, name, low, fmax(1.5 * high, 10));
        return;
    }
    double step = tic_step(high, most_tics);
    bool whole = axis->unit == UNIT_COUNT && name == 'x';
    fprintf(stream, "set %crange [%g:%.9g]\nset %ctics %g\n", name, low, high, name,
            whole ? fmax(step, 1) : step);
}

static void write_axes(FILE *stream, const struct figure *figure,
                       const struct block_results *results, size_t panels)
{
    struct bounds bounds = bounds_of(figure, 0);
    struct point high = bounds.highest, low = {0, 0};
    if (figure->map) {
        high = (struct point){figure->map->span, (double)results->answers.distinct};
        low.y = -0.5;
    } else if (figure->series.items[0].style == STYLE_BARS) {
        double width = fmax(high.x / fmax((double)figure->series.items[0].points.count - 1, 1), 1);
        fprintf(stream, "set boxwidth %g\n", width > 1 ? width : 0.9);
        low.x = -width;
        high.x += width;
    } else if (figure->y.unit == UNIT_PERCENT) {
        high.y = 100;
    } else {
        high.y *= 1.05;
    }
    if (figure->series.count && figure->series.items[0].style == STYLE_DOTS)
        high.x *= 1.01;
    if (figure->x.logarithmic)
        low.x = figure->x.unit == UNIT_BYTES ? bounds.least.x : 0.8;
    write_axis(stream, 'x', &figure->x, low.x, high.x, panels > 1 && !figure->stacked ? 5 : 7);
    if (!figure->stacked)
        write_axis(stream, 'y', &figure->y, figure->y.logarithmic ? 0.6 * bounds.least.y : low.y,
                   high.y, 10);
}

/* Side by side, since writes would hide the reads of the same cells. */
static void plot_map(FILE *stream, const struct block_answers *answers)
{
    int index = 0;
    for (int kind = READ_REFERENCES; kind <= WRITE_REFERENCES; kind++)
        if (kind == READ_REFERENCES ? answers->read_references : answers->write_references)
            fprintf(stream,
                    "set title '%s' offset 0,-0.5\n"
                    "plot data index %d with points pt 5 ps %g * mark lc '%s' notitle\n",
                    kind == READ_REFERENCES ? "reads" : "writes", index++,
                    answers->references < 2000 ? 0.5 : 0.2, colours[kind]);
}

static void plot_series(FILE *stream, const struct series *series, size_t index)
{
    static const char *const styles[] = {
        [STYLE_LINE] = "lines lw 2.2",
        [STYLE_DASHES] = "lines lw 1.5 dt 2",
        [STYLE_MARKED_LINE] = "linespoints lw 1.2",
        [STYLE_POINTS] = "points",
        [STYLE_DOTS] = "points",
        [STYLE_BARS] = "boxes fs transparent solid 0.75 noborder",
    };
    enum series_style style =
        series->points.count == 1 && series->style < STYLE_POINTS ? STYLE_POINTS : series->style;
    size_t shape = (size_t)series->colour % COUNT_OF(point_types);
    fprintf(stream, "data index %zu using ($1 / x_unit):($2 / y_unit) with %s", index,
            styles[style]);
    if (style == STYLE_POINTS || style == STYLE_MARKED_LINE)
        fprintf(stream, " pt %d ps 0.7 * mark", point_types[shape]);
    if (style == STYLE_DOTS) /* In grey, too, reads and writes differ. */
        fprintf(stream, " pt %d ps %g * mark", series->colour == READ_REFERENCES ? 7 : 2,
                (series->points.count < 200 ? 0.6 : 0.25) *
                    (series->colour == READ_REFERENCES ? 1 : 1.4));
    fprintf(stream, " lc '%s' title '%s'", colours[series->colour],
            style == STYLE_DOTS ? "" : series->name);
}

static size_t count_panels(const struct figure *figure, const struct block_answers *answers)
{
    size_t panels = figure->map && answers->read_references && answers->write_references ? 2 : 1;
    for (size_t i = 1; i < figure->series.count; i++)
        panels += figure->series.items[i].panel != figure->series.items[i - 1].panel;
    return panels;
}

/* Where the panels go, in inches. */
#define ROW_HEIGHT 1.65
#define ROW_TITLE 0.4
#define ROWS_TOP 0.35
#define ROWS_BOTTOM 0.9

static double height_of(const struct figure *figure, size_t panels)
{
    if (figure->stacked && panels > 1)
        return ROWS_TOP + ROW_HEIGHT * (double)panels + ROWS_BOTTOM;
    return panels > 1 ? 3.8 : 4.2;
}

/* A row's axis reaches 1 at least, so that a bar for blocks of which few were used is low. */
static void begin_row(FILE *stream, const struct figure *figure, int panel, size_t row, size_t rows)
{
    double height = height_of(figure, rows), high = fmax(bounds_of(figure, panel).highest.y, 1);
    double each = (height - ROWS_TOP - ROWS_BOTTOM) / (double)rows;
    double top = height - ROWS_TOP - each * (double)row;
    bool dots = figure->series.items[0].style == STYLE_DOTS;
    fprintf(stream, "set lmargin at screen 0.13\nset rmargin at screen 0.95\n");
    fprintf(stream, "set tmargin at screen %.4f\nset bmargin at screen %.4f\n",
            (top - ROW_TITLE) / height, (top - each) / height);
    write_axis(stream, 'y', &figure->y, dots ? -0.03 * high : 0, 1.05 * high, rows > 1 ? 4 : 8);
    fputs(row + 1 < rows ? "set format x ''\nset xlabel tc '#ffffffff'\n"
                         : "set format x '% h'\nset xlabel tc default\n",
          stream);
}

static void plot_panels(FILE *stream, const struct figure *figure, size_t panels)
{
    for (size_t i = 0, done = 0; i < figure->series.count; i++) {
        const struct series *series = &figure->series.items[i];
        if (i && series->panel == series[-1].panel) {
            fputs(", \\\n    ", stream);
        } else if (series->panel) {
            fputs(i ? "\nunset key\nunset label\n" : "", stream);
            if (figure->stacked)
                begin_row(stream, figure, series->panel, done++, panels);
            fputs("set title ", stream);
            write_quoted(stream, series->caption);
            fprintf(stream, " noenhanced offset 0,-0.6%s\nplot ",
                    figure->stacked ? " font ',10'" : "");
            if (!i && series->style == STYLE_DOTS) /* One key serves all rows, in larger marks. */
                fprintf(stream,
                        "NaN with points pt 7 ps 0.7 * mark lc '%s' title 'reads', "
                        "NaN with points pt 2 ps 0.7 * mark lc '%s' title 'writes', \\\n    ",
                        colours[READ_REFERENCES], colours[WRITE_REFERENCES]);
        } else {
            fputs("plot ", stream);
        }
        plot_series(stream, series, i);
    }
    fputc('\n', stream);
}

/* No key is inside the axes, where it could cover data. */
static void write_key(FILE *stream, const struct figure *figure)
{
    const struct series *first = figure->series.items;
    if (figure->map || first->style == STYLE_BARS)
        fputs("unset key\n", stream);
    else if (first->panel)
        fputs(
            "set key at screen 0.02,0.005 left bottom horizontal maxrows 1 Left reverse samplen 1 "
            "font ',10'\n",
            stream);
    else
        fputs("set key outside right center Left reverse samplen 2 font ',10'\n", stream);
}

static void write_marker(FILE *stream, const struct figure *figure)
{
    fprintf(
        stream,
        "marker = %.9g / x_unit\n"
        "set arrow from first marker, graph 0 to first marker, graph 1 nohead dt 3 lc '#444444'\n"
        "set label '%s' at first marker, graph 1.035 center font ',9'\nset tmargin 2.2\n",
        figure->marker, figure->marker_label);
}

static void write_terminal(FILE *stream, const char *format, const struct figure *figure,
                           size_t panels)
{
    double width = panels > 1 && !figure->stacked ? 2 + 3 * (double)panels : 6.4;
    double height = height_of(figure, panels);
    if (strcmp(format, "png") == 0)
        fprintf(stream,
                "set terminal pngcairo size %.0f,%.0f font 'sans,11' fontscale 2.6 "
                "linewidth 2.6\nmark = 2.6\n",
                250 * width, 250 * height);
    else if (strcmp(format, "svg") == 0)
        fprintf(stream,
                "set terminal svg size %.0f,%.0f font 'sans-serif,11' fontscale 1.25 background "
                "'white'\n"
                "mark = 0.8\n",
                110 * width, 110 * height);
    else
        fprintf(stream,
                "set terminal pdfcairo size %gin,%gin font 'sans,11' fontscale 0.62\nmark = 0.7\n",
                width, height);
}

void gnuplot_write_script(FILE *stream, const struct figure *figure,
                          const struct block_results *results)
{
    const struct analysis_options *given = results->options->given;
    size_t panels = count_panels(figure, &results->answers);
    fprintf(stream, "# gnuplot %s.gp > %s.%s\nset encoding utf8\n", figure->name, figure->name,
            given->figures);
    write_terminal(stream, given->figures, figure, panels);
    fprintf(stream, "data = '%s.dat'\nheading = ", figure->name);
    write_quoted(stream, given->title ? given->title : figure->title);
    fputc('\n', stream);
    if (!figure->map && !figure->series.count) {
        fprintf(stream,
                "set title heading noenhanced\nunset border\nunset tics\n"
                "set label '%s' at graph 0.5,0.5 center\nplot [0:1] [0:1] 2 notitle\n",
                figure->note[0] ? figure->note : "No block of a file was read or written.");
        return;
    }
    fputs("set border 3 lc '#444444'\nset tics out nomirror scale 0.7\n"
          "set grid back lt 1 lw 0.5 lc '#dddddd'\n",
          stream);
    write_key(stream, figure);
    write_axes(stream, figure, results, panels);
    fprintf(stream, "set multiplot layout %zu,%zu title heading noenhanced font ',13'\n",
            figure->stacked ? panels : 1, figure->stacked ? 1 : panels);
    if (figure->marker > 0)
        write_marker(stream, figure);
    if (figure->note[0])
        fprintf(stream,
                "set bmargin 4.6\nset label '%s' at screen 0.99,0.025 right font ',8' "
                "tc '#555555'\n",
                figure->note);
    if (figure->map)
        plot_map(stream, &results->answers);
    else
        plot_panels(stream, figure, panels);
    fputs("unset multiplot\n", stream);
}
