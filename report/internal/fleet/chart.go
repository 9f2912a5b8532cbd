package fleet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/words"
)

// A plot says how to draw days as a chart.
type plot struct {
	title  string
	legend []Span
	// values has one count for each entry of the legend. It is nil for a day that has no figure.
	values func(Day) []int
	// doubt, if set, says why a day's figures are incomplete, or nothing if they are whole.
	doubt   func(Day) string
	percent bool
}

// The area of a document.Drawing that the bars fill. The margins hold the labels.
const plotLeft, plotWidth, plotBottom, plotHeight = 38.0, 360.0, 114.0, 100.0

// charts draws each plot, and then gives all their values as tables.
func charts(days []Day, plots ...plot) (blocks []Block) {
	if len(days) == 0 {
		return nil
	}
	var tables []Block
	for _, p := range plots {
		spells := p.spells(days)
		blocks = append(blocks, Block{Chart: p.chart(days, spells)})
		if len(plots) > 1 {
			tables = append(tables, Block{Heading: p.title})
		}
		tables = append(tables, p.table(days, spells))
	}
	return append(blocks, fold("These figures as a table", tables...))
}

// A spell is consecutive days with the same figures. Most nights change nothing, so spells keep a page small.
type spell struct {
	first, last int
	values      []int
	doubt       string
}

func (p plot) spells(days []Day) (all []spell) {
	for i, d := range days {
		next := spell{first: i, last: i, values: p.values(d)}
		if p.doubt != nil {
			next.doubt = p.doubt(d)
		}
		if n := len(all) - 1; n >= 0 && slices.Equal(all[n].values, next.values) && all[n].doubt == next.doubt {
			all[n].last = i
		} else {
			all = append(all, next)
		}
	}
	return all
}

func (s spell) dates(days []Day) string {
	if s.first == s.last {
		return days[s.first].Date
	}
	return days[s.first].Date + " to " + days[s.last].Date
}

func sum(values []int) (total int) {
	for _, n := range values {
		total += n
	}
	return total
}

func (p plot) number(n int) string {
	if p.percent {
		return fmt.Sprint(n, "%")
	}
	return fmt.Sprint(n)
}

func (p plot) value(s spell, part int) string {
	if s.values == nil {
		return "no figure"
	}
	return p.number(s.values[part])
}

func (p plot) table(days []Day, spells []spell) Block {
	head := []string{"Day"}
	for _, entry := range p.legend {
		head = append(head, entry.Text)
	}
	var rows [][]Line
	for _, s := range spells {
		cells := []any{s.dates(days)}
		for part := range p.legend {
			cells = append(cells, p.value(s, part))
		}
		rows = append(rows, row(append(cells, s.doubt)...))
	}
	block := table(rows, append(head, "Incomplete")...)
	block.Table.Compact = true
	return block
}

func (p plot) chart(days []Day, spells []spell) *document.Chart {
	c := &document.Chart{Title: p.title, First: days[0].Date, Last: days[len(days)-1].Date, Top: 1, Legend: p.legend}
	for _, s := range spells {
		c.Top = max(c.Top, sum(s.values))
	}
	if p.percent {
		c.Top = 100
	}
	c.Top = roundTop(c.Top)
	c.Drawing = p.axes(days, spells, c.Top)
	const widestBar, filled = 8, 0.8 // percent of the width, and the share of a day's slot
	slot := 100 / float64(len(days))
	width, paths := min(slot*filled, widestBar), make([]strings.Builder, len(p.legend))
	for _, s := range spells {
		for i := s.first; i <= s.last; i++ {
			x, y := slot*float64(i)+(slot-width)/2, 100.0
			for part, n := range s.values {
				if n == 0 {
					continue
				}
				height := 100 * float64(n) / float64(c.Top)
				y -= height
				c.Bars = append(c.Bars, document.Bar{
					X: words.Rounded(x), Y: words.Rounded(max(y, 0)), Width: words.Rounded(width), Height: words.Rounded(height),
					Tone: p.legend[part].Tone, Label: days[i].Date + ": " + p.number(n) + " " + p.legend[part].Text,
				})
				fmt.Fprintf(&paths[part], "M%g %gh%gv%gh-%[3]gz", tenths(plotLeft+x*plotWidth/100), tenths(plotBottom-plotHeight+y),
					tenths(width*plotWidth/100), tenths(height))
			}
		}
	}
	for part, entry := range p.legend {
		c.Drawing.Series = append(c.Drawing.Series,
			document.Series{Name: entry.Text, Tone: entry.Tone, Path: paths[part].String(), Latest: p.value(spells[len(spells)-1], part)})
	}
	return c
}

// axes is a drawing with all but its bars.
func (p plot) axes(days []Day, spells []spell, top int) *document.Drawing {
	// A date is about 60 wide and a total about 25, so this many fit side by side.
	const mostDates, halfADate, mostTotals = 4, 30, 14
	d, slot := &document.Drawing{}, plotWidth/float64(len(days))
	middle := func(i int) float64 { return tenths(plotLeft + slot*(float64(i)+0.5)) }
	level := func(n int) float64 { return tenths(plotBottom - plotHeight*float64(n)/float64(top)) }
	for _, n := range []int{0, top / 2, top} {
		d.Levels = append(d.Levels, document.Label{Text: p.number(n), Y: level(n)})
	}
	step := max((len(days)+mostDates-2)/(mostDates-1)-1, len(days)/mostDates+1)
	for i := len(days) - 1; i >= 0; i -= step {
		d.Dates = append(d.Dates, document.Label{Text: days[i].Date, X: min(middle(i), plotLeft+plotWidth-halfADate)})
	}
	for _, s := range spells {
		var said []string
		for part, n := range s.values {
			if n > 0 {
				said = append(said, p.number(n)+" "+p.legend[part].Text)
			}
		}
		column := document.Label{X: tenths(plotLeft + slot*float64(s.first)), Width: tenths(slot * float64(s.last-s.first+1))}
		column.Text = s.dates(days) + ": " + cmp.Or(strings.Join(said, ", "), p.value(s, 0))
		if s.doubt != "" {
			column.Text += "; " + s.doubt
			d.Doubts += fmt.Sprintf("M%g %gh%g", column.X, plotBottom+4, column.Width)
		}
		d.Columns = append(d.Columns, column)
		for i := s.first; i <= s.last && len(days) <= mostTotals && s.values != nil && !p.percent; i++ {
			d.Totals = append(d.Totals, document.Label{Text: p.number(sum(s.values)), X: middle(i), Y: level(sum(s.values))})
		}
	}
	return d
}

// roundTop returns a round number of at least n whose half is whole.
func roundTop(n int) int {
	for scale := 1; ; scale *= 10 {
		for _, step := range []int{2, 4, 6, 8, 10} {
			if step*scale >= n {
				return step * scale
			}
		}
	}
}

func tenths(f float64) float64 { return math.Round(f*10) / 10 }
