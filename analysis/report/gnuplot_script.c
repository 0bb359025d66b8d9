#include <math.h>

#include "analysis/report/gnuplot.h"
#include "stctrace/text.h"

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
        fprintf(stream, "# %s %s\n", series->name, series->panel ? series->panel : "");
        for (size_t j = 0; j < series->points.count; j++)
            fprintf(stream, "%.10g %.10g\n", series->points.items[j].x, series->points.items[j].y);
        fputs("\n\n", stream);
    }
}

/* The highest x and y. Lowers `*least` to the least y above 0. */
static struct point highest(const struct figure *figure, double *least)
{
    struct point high = {0, 0};
    for (size_t i = 0; i < figure->series.count; i++) {
        for (size_t j = 0; j < figure->series.items[i].points.count; j++) {
            struct point point = figure->series.items[i].points.items[j];
            high = (struct point){fmax(high.x, point.x), fmax(high.y, point.y)};
            *least = point.y > 0 ? fmin(*least, point.y) : *least;
        }
    }
    return high;
}

static void write_axis(FILE *stream, char name, const struct axis *axis, double low, double high)
{
    static const char *const byte_units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t power = 0;
    while (axis->unit == UNIT_BYTES && high >= 1024 && power + 1 < COUNT_OF(byte_units)) {
        high /= 1024;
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
    if (axis->logarithmic)
        fprintf(stream, "set logscale %c\nset format %c '10^{%%L}'\nset %crange [%g:%g]\n", name,
                name, name, low, fmax(1.5 * high, 10));
    else
        fprintf(stream, "set %crange [%g:%.9g]\n", name, low, high);
    if (axis->unit == UNIT_COUNT && !axis->logarithmic && high < 8)
        fprintf(stream, "set %ctics 1\n", name);
}

static void write_axes(FILE *stream, const struct figure *figure,
                       const struct block_results *results)
{
    double least = 1;
    struct point high = highest(figure, &least), low = {0, 0};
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
    write_axis(stream, 'x', &figure->x, figure->x.logarithmic ? 0.8 : low.x, high.x);
    write_axis(stream, 'y', &figure->y, figure->y.logarithmic ? 0.6 * least : low.y, high.y);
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
        [STYLE_BARS] = "boxes fs transparent solid 0.75 noborder",
    };
    enum series_style style =
        series->points.count == 1 && series->style != STYLE_BARS ? STYLE_POINTS : series->style;
    size_t shape = (size_t)series->colour % COUNT_OF(point_types);
    fprintf(stream, "data index %zu using ($1 / x_unit):($2 / y_unit) with %s", index,
            styles[style]);
    if (style == STYLE_POINTS || style == STYLE_MARKED_LINE)
        fprintf(stream, " pt %d ps 0.7 * mark", point_types[shape]);
    fprintf(stream, " lc '%s' title '%s'", colours[series->colour], series->name);
}

static size_t count_panels(const struct figure *figure, const struct block_answers *answers)
{
    size_t panels = figure->map && answers->read_references && answers->write_references ? 2 : 1;
    for (size_t i = 1; i < figure->series.count; i++)
        panels += figure->series.items[i].panel != figure->series.items[i - 1].panel;
    return panels;
}

static void plot_panels(FILE *stream, const struct figure *figure)
{
    for (size_t i = 0; i < figure->series.count; i++) {
        const struct series *series = &figure->series.items[i];
        if (i && series->panel == series[-1].panel)
            fputs(", \\\n    ", stream);
        else if (series->panel)
            fprintf(stream, "%sset title '%s' offset 0,-0.5\nplot ",
                    i ? "\nunset key\nunset label\n" : "", series->panel);
        else
            fputs("plot ", stream);
        plot_series(stream, series, i);
    }
    fputc('\n', stream);
}

static void write_terminal(FILE *stream, const char *format, size_t panels)
{
    double width = panels > 1 ? 2 + 3 * (double)panels : 6.4, height = panels > 1 ? 3.8 : 4.2;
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
    write_terminal(stream, given->figures, panels);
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
    if (figure->map || figure->series.items[0].style == STYLE_BARS)
        fputs("unset key\n", stream);
    else
        fprintf(stream, "set key %s Left reverse samplen 2 font ',10'\n",
                figure->series.items[0].panel ? "bottom left" : "outside right center");
    write_axes(stream, figure, results);
    fprintf(stream, "set multiplot layout 1,%zu title heading noenhanced font ',13'\n", panels);
    if (figure->note[0])
        fprintf(stream,
                "set bmargin 4.6\nset label '%s' at screen 0.99,0.025 right font ',8' "
                "tc '#555555'\n",
                figure->note);
    if (figure->map)
        plot_map(stream, &results->answers);
    else
        plot_panels(stream, figure);
    fputs("unset multiplot\n", stream);
}
