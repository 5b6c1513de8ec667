package render

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/fqstream/fqstream/schema"
)

const (
	screeRows   = 14
	screeMargin = 8
)

// scree draws a spectrum of two or more points, over a logarithmic axis of dimensions.
// The first value is mostly the mean, and would flatten the rest, so it may pass the top.
func scree(d *schema.Dimensions, width int) []string {
	columns, last := max(width-screeMargin-6, 20), d.Scree[len(d.Scree)-1].Dimension
	columnOf := func(dimension int) int {
		return int(math.Round(float64(columns-1) * math.Log(float64(dimension)) / math.Log(float64(last))))
	}
	top := d.Scree[0].Value
	if second := d.Scree[1].Value; second > 0 {
		top = min(top, 1.25*second)
	}
	grid := make([][]rune, screeRows)
	for row := range grid {
		grid[row] = []rune(strings.Repeat(" ", columns))
	}
	rowOf := func(value float64) int { return int(math.Round((screeRows - 1) * (1 - value/top))) }

	cuts := []axisLabel{{columnOf(d.PL), "pl"}, {columnOf(d.AMDL), "amdl"}, {columnOf(d.PA), "pa"}}
	for _, cut := range cuts {
		for row := range grid {
			grid[row][cut.column] = '┊'
		}
	}
	for column := range columns {
		value, null := screeAt(d.Scree, math.Pow(float64(last), float64(column)/float64(columns-1)))
		if row := rowOf(null); row >= 0 {
			grid[row][column] = '·'
		}
		if row := rowOf(value); row >= 0 {
			grid[row][column] = '●'
		}
	}

	margin := strings.Repeat(" ", screeMargin+1)
	var lines []string
	for _, line := range labelLines(cuts) {
		lines = append(lines, margin+line)
	}
	for row, cells := range grid {
		label := ""
		if row == 0 || row == screeRows/2 || row == screeRows-1 {
			label = fmt.Sprintf("%.3g ", top*(1-float64(row)/(screeRows-1)))
		}
		lines = append(lines, fmt.Sprintf("%*s│%s", screeMargin, label, string(cells)))
	}
	axis := []rune(strings.Repeat("─", columns))
	var ticks []axisLabel
	for dimension := 1; dimension <= last; dimension *= 10 {
		axis[columnOf(dimension)], ticks = '┬', append(ticks, axisLabel{columnOf(dimension), strconv.Itoa(dimension)})
	}
	return append(lines, margin[1:]+"└"+string(axis), margin+labelLines(ticks)[0], margin+"● the corpus   · its entries in random cells")
}

// screeAt interpolates between the points on either side of a dimension.
func screeAt(points []schema.ScreePoint, dimension float64) (value, null float64) {
	i := 1 + sort.Search(len(points)-2, func(i int) bool { return float64(points[i+1].Dimension) >= dimension })
	before, after := points[i-1], points[i]
	share := min((dimension-float64(before.Dimension))/float64(after.Dimension-before.Dimension), 1)
	return before.Value + share*(after.Value-before.Value), before.Null + share*(after.Null-before.Null)
}

type axisLabel struct {
	column int
	text   string
}

// labelLines begins each label at its column, on the first line that has room.
func labelLines(labels []axisLabel) []string {
	var lines []string
	for _, label := range slices.SortedStableFunc(slices.Values(labels), func(a, b axisLabel) int { return a.column - b.column }) {
		at := slices.IndexFunc(lines, func(line string) bool { return len(line) < label.column })
		if at < 0 {
			at, lines = len(lines), append(lines, "")
		}
		lines[at] += strings.Repeat(" ", label.column-len(lines[at])) + label.text
	}
	return lines
}
